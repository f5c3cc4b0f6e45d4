"""What the API returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from benchlog.analyze.configs.rows import rows_of
from benchlog.analyze.verdicts.sides import Side, identity
from benchlog.errors import BenchlogError
from benchlog.model.difference import ONLY_FOR_THE_TEXT, Difference, DiffSide
from benchlog.model.fields import FileFields
from benchlog.model.fleet import BLAMED, Fleet, Member
from benchlog.model.notes import Note
from benchlog.model.results import Config, Run
from benchlog.model.skipping import Skipped
from benchlog.model.verdicts import FAILING_VERDICTS, Change, ConfigTrend, geomean_of
from benchlog.render.tables import flat
from benchlog.settings import Settings
from benchlog.store.document import Document, as_dict, document_of, verdict_document
from benchlog.versions import SCHEMA_VERSION
from benchlog.wording import joined, unknown

if TYPE_CHECKING:
    import pandas as pd

    from benchlog.render.report.summary import Cuts
    from benchlog.render.tables.views import View


def _frame(table: flat.Flat) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(list(table.rows), columns=table.names)
    empty = [name for name in table.figures if name not in flat.TEXT_COLUMNS and frame[name].isna().all()]
    return frame.astype(dict.fromkeys(empty, float))


class Origin(Struct, frozen=True):
    name: str = ""
    root: str | None = None
    is_one_log: bool = False
    are_logs_at_hand: bool = False


@dataclass(frozen=True, repr=False)
class Results:
    """Runs and configs. Their attributes are named as in the results document."""

    runs: tuple[Run, ...]
    configs: tuple[Config, ...]
    skipped: tuple[Skipped, ...]
    settings: Settings = field(compare=False)
    """Internal, like `origin`. `to_dict()["settings"]` is the public form."""
    origin: Origin = field(default=Origin(), compare=False)
    beyond_bounds: tuple[Config, ...] = field(default=(), compare=False)
    """Internal: the configs that a threshold left out, which the gates still pair."""
    below_top: tuple[Config, ...] = field(default=(), compare=False)
    """Internal: the configs that `top` left out."""
    all_runs: tuple[Run, ...] = field(default=(), compare=False)
    """Internal: every run that was read, whatever `where` and `top` say."""
    has_speedups: bool = field(default=False, compare=False)
    """Internal: whether these are the results of `speedup`, with its intervals, joins and hints."""
    fields: Mapping[str, FileFields] = field(default_factory=dict, compare=False)
    """Internal: each file's fields, for `explain`."""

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


class _Verdicts:
    metrics: tuple[str, ...]

    @property
    def metric(self) -> str:
        """The first of the metrics, and mostly the only one."""
        return self.metrics[0]


@dataclass(frozen=True)
class Comparison(_Verdicts):
    """The gate's verdict on each config."""

    metrics: tuple[str, ...]
    threshold: float | None
    comparisons: tuple[Change, ...]
    fails_strict: bool = False
    """Internal: `strict` is set, and there are warnings."""

    @property
    def passed(self) -> bool:
        return not self.fails_strict and not any(row.verdict in FAILING_VERDICTS for row in self.comparisons)

    @property
    def geomean(self) -> float | None:
        """The geometric mean of the changes in the first metric."""
        return geomean_of([row for row in self.comparisons if row.metric == self.metric])

    def to_dict(self) -> dict[str, Any]:
        rows = list(self.comparisons)
        document = verdict_document(self.metrics, self.threshold, self.passed, comparisons=rows, geomean=self.geomean)
        return as_dict(document)

    def to_frame(self) -> "pd.DataFrame":
        return _frame(flat.of_changes(self.comparisons))


@dataclass(frozen=True)
class Trend(_Verdicts):
    """Each config's history, and the verdict on it."""

    metrics: tuple[str, ...]
    threshold: float | None
    points: tuple[str, ...]
    trends: tuple[ConfigTrend, ...]
    fails_strict: bool = False
    """Internal: `strict` is set, and there are warnings."""

    @property
    def passed(self) -> bool:
        return not self.fails_strict and not any(row.verdict in FAILING_VERDICTS for row in self.trends)

    def to_dict(self) -> dict[str, Any]:
        rows = {"points": list(self.points), "trends": list(self.trends)}
        return as_dict(verdict_document(self.metrics, self.threshold, self.passed, **rows))

    def to_frame(self) -> "pd.DataFrame":
        return _frame(flat.of_trends(self.trends, self.points))


@dataclass(frozen=True)
class Outliers(_Verdicts):
    """The verdict on each member of a fleet, the worst first."""

    across: str
    metrics: tuple[str, ...]
    threshold: float
    members: tuple[Member, ...]
    notes: tuple[Note, ...]
    fleets: tuple[Fleet, ...] = field(compare=False, repr=False)
    """Internal: the workloads behind the verdicts, for each metric."""
    fails_strict: bool = False
    """Internal: `strict` is set, and there are warnings."""

    @property
    def passed(self) -> bool:
        return not self.fails_strict and not any(member.verdict in BLAMED for member in self.members)

    def to_dict(self) -> dict[str, Any]:
        rows = {"across": self.across, "members": list(self.members), "notes": list(self.notes)}
        return as_dict(verdict_document(self.metrics, self.threshold, self.passed, **rows))

    def to_frame(self) -> "pd.DataFrame":
        return _frame(flat.of_members(self.members))


def _public_fields(item: Difference | DiffSide) -> dict[str, Any]:
    return {name: value for name, value in asdict(item).items() if name not in ONLY_FOR_THE_TEXT}


class Diff(Difference, frozen=True, kw_only=True):
    """What differs between two configs. Its attributes are named as in the JSON of `benchlog diff`."""

    def to_dict(self) -> dict[str, Any]:
        fields = _public_fields(self) | {"a": _public_fields(self.a), "b": _public_fields(self.b)}
        return as_dict({"schema_version": SCHEMA_VERSION, **fields})


def _scheme_of(name: str) -> frozenset[str]:
    from benchlog.discover.siblings.fields import scheme_of  # only a config with no baseline needs its patterns

    return scheme_of(name)


def results_of(
    runs: Sequence[Run], skipped: Sequence[Skipped], settings: Settings, origin: Origin, *, speedups: bool
) -> Results:
    rows = rows_of(runs, settings, _scheme_of, in_full=speedups)
    return Results(
        runs=tuple(rows.runs),
        configs=tuple(rows.shown),
        skipped=tuple(skipped),
        settings=settings,
        origin=origin,
        beyond_bounds=tuple(rows.beyond_bounds),
        below_top=tuple(rows.below_top),
        all_runs=tuple(runs),
        has_speedups=speedups,
    )


def cuts_of(results: Results) -> "Cuts":
    """Gathers what `where` and `top` left out, for a page whose summary covers all that was read."""
    from benchlog.render.report.summary import Cuts

    everything = [*results.configs, *results.below_top, *results.beyond_bounds]
    if results.settings.where or results.settings.ranks_by:
        uncut = results.settings._replace(where={}, sort=None, top=None)
        everything = list(rows_of(results.all_runs, uncut, _scheme_of, in_full=True).shown)
    return Cuts(everything, results.below_top, results.beyond_bounds)


def view_of(results: Results, columns: Sequence[str] = (), pivot: str | None = None) -> "View":
    """Makes the table of `speedup` or of `table`, whichever these results are of."""
    from benchlog.render.tables import captions, views

    if pivot:
        view = views.pivot_view(results.configs, results.settings, pivot, columns, speedups=results.has_speedups)
    else:
        view = views.configs_view(results.configs, results.settings, columns, speedups=results.has_speedups)
    unmet = captions.of_unmet_workloads([*results.configs, *results.below_top], results.beyond_bounds)
    return view._replace(table=view.table._replace(caption=joined(" ", view.table.caption, unmet)))


def document(results: Results) -> Document:
    return document_of(
        results.runs, results.configs, results.skipped, settings=results.settings, root=results.origin.root
    )


def side_of(results: Results) -> Side:
    origin = results.origin
    return Side(
        name=origin.name,
        configs=(*results.configs, *results.beyond_bounds),
        skipped=results.skipped,
        settings=results.settings,
        root=origin.root,
        is_one_log=origin.is_one_log,
        beyond_bounds=frozenset(identity(run) for config in results.beyond_bounds for run in config.members),
        are_logs_at_hand=origin.are_logs_at_hand,
    )


def warnings_of(results: Results) -> Iterator[Note]:
    everything: tuple[Run | Config, ...] = (*results.runs, *results.configs)
    return (note for item in everything for note in item.notes if note.is_warning)
