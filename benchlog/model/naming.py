"""What a path says of its run."""

from msgspec import Struct

from benchlog.model.facts import Facts


class Naming(Struct, frozen=True):
    facts: Facts
    """Labels from a layout or from tokens, and `model` and `variant` from the words that are left."""
    marks: tuple[str, ...]
    """The repeat marks, innermost first."""
    is_run: bool
    """Whether the path alone shows that this is a run, even if it has no steps."""
