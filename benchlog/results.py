"""What the API returns."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from benchlog.analyze.configs.rows import rows_of
from benchlog.analyze.verdicts.sides import Side, identity
from benchlog.errors import BenchlogError
from benchlog.files import PAGE_SUFFIXES, replace_file, uncompressed
from benchlog.masking import masked
from benchlog.model.difference import ONLY_FOR_THE_TEXT, Difference, DiffSide
from benchlog.model.fields import FileFields
from benchlog.model.fleet import BLAMED, Fleet, Member
from benchlog.model.notes import Note
from benchlog.model.results import Config, Run
from benchlog.model.skipping import Skipped
from benchlog.model.verdicts import FAILING_VERDICTS, Change, ConfigTrend, geomean_of
from benchlog.render.tables import flat
from benchlog.settings import Settings
from benchlog.store.document import Document, as_dict, document_of, stated_settings, verdict_document
from benchlog.versions import SCHEMA_VERSION
from benchlog.wording import joined, unknown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from benchlog.render.report.page import Recipe
    from benchlog.render.tables.views import View


def _frame(table: flat.Flat) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(list(table.rows), columns=table.names)
    empty = [name for name in table.figures if name not in flat.TEXT_COLUMNS and frame[name].isna().all()]
    return frame.astype(dict.fromkeys(empty, float))


def _in_a_cell(view: "View") -> str:
    from benchlog.render.tables.notebook import as_html

    return as_html(view.table)


class Origin(Struct, frozen=True):
    paths: tuple[str, ...] = ()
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
    """Internal: the configs that a limit of `where` left out, which the gates still pair."""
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

    def plot(self, kind: str | None = None) -> "Figure":
        """The figure that `benchlog plot --kind KIND` saves. With no kind, it is one that these results can fill."""
        from benchlog.render.plots import as_figure
        from benchlog.render.plots.kinds import plot_of

        kind, drawn = for_plot(self, kind)
        return as_figure(plot_of(kind, drawn.configs, drawn.settings))

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Writes the page of `benchlog report`. Its rows have timelines if these results have records."""
        from benchlog.render.report.page import Recipe

        name = os.fspath(path)
        if not uncompressed(name).lower().endswith(PAGE_SUFFIXES):
            raise BenchlogError(f"cannot write a page to {name}. End the name in .html.")
        recipe = Recipe(title, _as_a_call(self), None, "", self.settings)
        replace_file(name, page_of(self, recipe).encode("utf-8", "backslashreplace"))

    def _repr_html_(self) -> str:
        from benchlog.render.tables.views import runs_view

        has_figures = any(config.runs for config in self.configs)
        return _in_a_cell(view_of(self) if has_figures else runs_view(self.runs, self.settings))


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

    def _repr_html_(self) -> str:
        from benchlog.render.tables.verdicts import changes_view

        return _in_a_cell(changes_view(self.comparisons, passed=self.passed))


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

    def _repr_html_(self) -> str:
        from benchlog.render.tables.verdicts import trends_view

        return _in_a_cell(trends_view(self.trends, self.points, passed=self.passed))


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

    def _repr_html_(self) -> str:
        from benchlog.render.tables.fleet import members_view

        return _in_a_cell(members_view(self.fleets, passed=self.passed, in_full=True))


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


def as_results_of(results: Results, *, speedups: bool) -> Results:
    """Gives the results that `speedup`, or else `table`, would have made of the same runs."""
    if results.has_speedups == speedups:
        return results
    return results_of(results.all_runs, results.skipped, results.settings, results.origin, speedups=speedups)


def for_plot(results: Results, kind: str | None) -> tuple[str, Results]:
    """Chooses a kind of plot if none is given, and the results to draw. Only scaling needs those of `speedup`."""
    from benchlog.render.plots.kinds import fitting_kind

    kind = kind or fitting_kind(as_results_of(results, speedups=True).configs, results.settings)
    return kind, as_results_of(results, speedups=kind == "scaling")


def _as_a_call(results: Results) -> str:
    """Words the call that reads these results again, for a page to show."""
    stated = stated_settings(results.settings)
    options = {name: value for name, value in stated.items() if value != Settings._field_defaults[name]}
    arguments = [repr(list(results.origin.paths)), *(f"{name}={value!r}" for name, value in options.items())]
    return masked(f"benchlog.parse({', '.join(arguments)})")


def page_of(results: Results, recipe: "Recipe") -> str:
    """Makes the report, whose summary also covers what `where` and `top` left out."""
    from benchlog.render.report import results_page
    from benchlog.render.report.summary import Cuts

    results = as_results_of(results, speedups=True)
    everything: Sequence[Config] = results.configs
    if results.settings.where or results.settings.ranks_by:
        uncut = results.settings._replace(where={}, sort=None, top=None)
        everything = rows_of(results.all_runs, uncut, _scheme_of, in_full=True).shown
    cuts = Cuts(everything, results.below_top, results.beyond_bounds)
    return results_page.of_configs(results.configs, cuts, results.skipped, recipe)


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
        name=" ".join(origin.paths),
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
