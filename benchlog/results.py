"""What the API returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from benchlog.errors import BenchlogError, unknown
from benchlog.model import Change, Config, Note, Run, Skipped
from benchlog.render import document, flat
from benchlog.settings import Settings

if TYPE_CHECKING:
    import pandas as pd


def _frame(table: flat.Flat) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(list(table.rows), columns=table.names)


@dataclass(frozen=True, repr=False)
class Results:
    """Runs and configs. Their attributes are named as in the results document."""

    runs: tuple[Run, ...]
    configs: tuple[Config, ...]
    skipped: tuple[Skipped, ...]
    settings: Settings = field(compare=False)
    """Internal. `to_dict()["settings"]` is the public form."""

    def __repr__(self) -> str:
        return f"<Results: {len(self.runs)} runs, {len(self.configs)} configs, {len(self.skipped)} files skipped>"

    def to_dict(self) -> dict[str, Any]:
        """The results document."""
        return document.results(self.runs, self.configs, self.skipped, self.settings)

    def to_frame(self, level: Literal["configs", "runs", "records"] = "configs") -> "pd.DataFrame":
        """A row for each config, run or record, with the columns of the CSV."""
        if level == "configs":
            return _frame(flat.of_configs(self.configs))
        if level not in ("runs", "records"):
            raise BenchlogError(unknown("level", level, ("configs", "runs", "records")))
        return _frame(flat.of_runs(self.runs) if level == "runs" else flat.of_records(self.runs))


@dataclass(frozen=True)
class Comparison:
    """The gate's verdict on each config."""

    metric: str
    threshold: float | None
    comparisons: tuple[Change, ...]

    @property
    def passed(self) -> bool:
        return not any(row.verdict in ("regressed", "missing", "failed") for row in self.comparisons)

    def to_dict(self) -> dict[str, Any]:
        return document.comparison(self.metric, self.threshold, self.passed, self.comparisons)

    def to_frame(self) -> "pd.DataFrame":
        return _frame(flat.of_changes(self.comparisons))


def warnings_of(results: Results) -> Iterator[Note]:
    everything: tuple[Run | Config, ...] = (*results.runs, *results.configs)
    return (note for item in everything for note in item.notes if note.level == "warning")
