"""What the API returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from benchlog.errors import BenchlogError
from benchlog.model.metrics import ALIASES, ALWAYS_KNOWN, Metric
from benchlog.model.notes import Note
from benchlog.model.results import FAILING_VERDICTS, Change, Config, Run, Skipped, definitions_of
from benchlog.render import flat
from benchlog.settings import Settings
from benchlog.store.document import Document, as_dict, comparison_document, document_of
from benchlog.wording import unknown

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
    """Internal, like the two that follow. `to_dict()["settings"]` is the public form."""
    root: str | None = field(default=None, compare=False)
    is_one_log: bool = field(default=False, compare=False)

    def __repr__(self) -> str:
        return f"<Results: {len(self.runs)} runs, {len(self.configs)} configs, {len(self.skipped)} files skipped>"

    def to_dict(self) -> dict[str, Any]:
        """The results document."""
        return as_dict(document(self))

    def to_frame(self, level: Literal["configs", "runs", "records"] = "configs") -> "pd.DataFrame":
        """A row for each config, run or record, with the columns of the CSV."""
        if level == "configs":
            return _frame(flat.of_configs(self.configs))
        if level == "runs":
            return _frame(flat.of_runs(self.runs))
        if level == "records":
            return _frame(flat.of_records(self.runs))
        raise BenchlogError(unknown("level", level, ("configs", "runs", "records")))


@dataclass(frozen=True)
class Comparison:
    """The gate's verdict on each config."""

    metric: str
    threshold: float | None
    comparisons: tuple[Change, ...]

    @property
    def passed(self) -> bool:
        return not any(row.verdict in FAILING_VERDICTS for row in self.comparisons)

    def to_dict(self) -> dict[str, Any]:
        return as_dict(comparison_document(self.metric, self.threshold, self.passed, self.comparisons))

    def to_frame(self) -> "pd.DataFrame":
        return _frame(flat.of_changes(self.comparisons))


def document(results: Results) -> Document:
    return document_of(results.runs, results.configs, results.skipped, settings=results.settings, root=results.root)


def warnings_of(results: Results) -> Iterator[Note]:
    everything: tuple[Run | Config, ...] = (*results.runs, *results.configs)
    return (note for item in everything for note in item.notes if note.is_warning)


def metric_named(name: str, *sides: Results) -> Metric:
    known = ALWAYS_KNOWN | definitions_of(run for results in sides for run in results.runs)
    if metric := known.get(ALIASES.get(name, name)):
        return metric
    raise BenchlogError(f"--metric: {unknown('metric', str(name), known)}")
