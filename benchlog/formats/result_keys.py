"""The `[result]` table of a built-in format, which describes a benchmark tool's results."""

import os
from typing import Any

from msgspec import Struct

from benchlog import units
from benchlog.formats.patterns import builtin_pattern

Names = str | tuple[str, ...]


class Case(Struct, frozen=True, forbid_unknown_fields=True):
    """Values that replace a result's own where a field has one of the values in `among`."""

    field: str
    among: tuple[Any, ...]
    gives: dict[str, Any]


class ResultKeys(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Where a tool's results lie, and which of its fields is what. The format's `header` finds what has no field."""

    objects_with: tuple[str, ...] = ()
    """A result is a JSON object, at any depth, that has one of these keys and one of the fields in `needs`."""
    needs: tuple[str, ...] = ()
    settings_under: tuple[str, ...] = ()
    """The keys that hold its settings, for `diff` and `--label`. Without any, all its text does."""
    start: str = ""
    """Or it is the text between this pattern and `end`. A `start` with named groups is a whole result."""
    end: str = ""
    fields: dict[str, Names] = {}
    """For each of benchlog's names, the tool's. The first that has a value wins.

    Figures: `throughput` in output tokens a second, `requests_per_s`, `total_tokens_per_s`, `completed`, `failed`,
    `duration_s`, `input_tokens`, `output_tokens`, `mean_input_len`, `mean_output_len`. Labels: `model`, `concurrency`,
    `request_rate`, `input_len`, `output_len`, `batch_size`, `tp`, `pp`, `dp`.
    """
    times: dict[str, Names] = {}
    """For `latency`, `ttft`, `tpot` and `itl`, the tool's name with `{stat}` for the statistic, and `:UNIT`."""
    settings: tuple[str, ...] = ()
    """The names that become labels where they tell two results apart. No other is kept, since settings hold keys."""
    facts: tuple[str, ...] = ()
    """The numbers that are stored, and are never labels."""
    same_names: tuple[str, ...] = ()
    """The fields that the tool calls what benchlog does. A setting or a fact that is not in `fields` is one of them."""
    unit_of_requests: str = units.REQUESTS
    """That of the throughput where no tokens are counted."""
    cases: tuple[Case, ...] = ()
    """One that gives a `failure`, such as `was cancelled`, fails the run. A label of 0 is none."""
    labels_mean_lengths: bool = False
    """The tool states no lengths, so the mean ones are always labels."""
    byproducts_at: tuple[str, ...] = ()
    """Patterns for the paths of what the tool writes beside a result: copies, parts, and each request's record."""
    byproducts_with: tuple[str, ...] = ()
    """Or a text in the start of such a file, if it holds no result."""

    def is_path_of_byproduct(self, location: str) -> bool:
        return any(builtin_pattern(one).search(location.replace(os.sep, "/")) for one in self.byproducts_at)

    def all_fields(self) -> dict[str, Names]:
        return {name: name for name in (*self.same_names, *self.settings, *self.facts)} | self.fields
