"""What a path says of its run."""

from msgspec import Struct

from benchlog.model.labels import Labels


class Naming(Struct, frozen=True):
    labels: Labels
    """From a layout or from tokens."""
    words: Labels
    """`model` and `variant`, made of what is left."""
    sources: dict[str, str]
    marks: tuple[str, ...]
    """The repeat marks, innermost first."""
    is_run: bool
    """Whether the path alone shows that this is a run, even if it has no steps."""
