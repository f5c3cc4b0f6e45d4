"""A table as a page shows it: a section for each unit, whose rows open a list of all their figures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchlog import units
from benchlog.model.labels import Labels
from benchlog.model.limit_units import LimitUnits, limit_units
from benchlog.model.metrics import LATENCIES, THROUGHPUT, Metric
from benchlog.model.notes import Note
from benchlog.render.report.charts import Bars, Chart
from benchlog.render.tables.flat import Row
from benchlog.render.tables.table import Column, Grid, Table, grids, with_one_name_column
from benchlog.wording import joined, printable

_OF_A_COLLECTIVE = "the highest bus bandwidth of any message size; with several runs, their median"
_TERMS = {
    "topology": ("1n8g", "one node with 8 GPUs; 32g is 32 GPUs on any number of nodes, and 4n is 4 nodes"),
    "throughput_median": ("throughput", "the whole job's work per second; with several runs, their median"),
    "spread": ("±", "the standard deviation between runs"),
    "speedup": ("speedup", "how many times faster than the baseline of its series"),
    "efficiency": ("efficiency", "speedup ÷ the ratio of GPUs"),
    "latency_p50_ms": ("p50, p99", "the time that half, and 99%, of the steps or requests stay under"),
    "ttft_p50_ms": ("TTFT", "the time to a request's first token"),
    "tpot_p50_ms": ("TPOT", "a request's mean time for each later token"),
    "itl_p50_ms": ("ITL", "the gap between two chunks of an answer"),
    "tflops_per_gpu": ("TFLOP/s", "of one GPU"),
    "mfu": ("MFU", "TFLOP/s as a share of the GPU's peak"),
    "mlperf_score_min": ("score", "the mean time without the fastest and the slowest run, times the scaling factor"),
    "time_to_train_min": ("time to train", "the median of the runs that converged, as they ran"),
    "gap": ("gap", "the median of a member's figures, against that of all the members in its worst workload"),
    "ci95": ("95% interval", "where the true change lies, given the noise between runs"),
    "p_value": ("p", "the chance of such a change from noise alone"),
    "main_shift": ("shift", "a lasting change of level, named by its first point: the loss, or else the largest"),
}

_TITLES_IN_A_LIST = {
    **{metric.name: f"latency {figure}" for figure, metric in LATENCIES.items()},
    "spread": "± between runs",
    "throughput_per_gpu": "throughput per GPU",
    "speedup_ci95": "speedup, 95% interval",
    "value": "figure",
}
_IN_THE_ROWS_UNIT = ("throughput_median", "throughput_per_gpu", "old", "new", "latest", "value", "median")

# Widths are in characters.
_WIDEST_NAME = 30
_WIDEST_TEXT = 24
_PADDING = 2
_MARK = 4
_MOST_MARKS = 3
_ALWAYS_IN_VIEW = 2
"""So many columns stand beside the name at any width."""


class Detail(NamedTuple):
    """What a row opens, besides its figures."""

    labels: Labels
    """What the row is filtered by."""
    facts: str
    runs: Sequence[Sequence[str]] = ()
    """The first is the heading."""
    series: Bars | None = None
    chart: Chart | None = None
    notes: Sequence[Note] = ()
    is_bad: bool = False
    is_doubtful: bool = False
    tag: str = ""
    """What the page's pictures call it."""


class Figure(NamedTuple):
    name: str
    """What a limit calls it."""
    title: str
    text: str
    value: float | None
    units: LimitUnits


class PageColumn(NamedTuple):
    name: str
    title: str
    numeric: bool
    width: int
    shown_from: int
    """The least width of the table at which it has room."""


class PageRow(NamedTuple):
    anchor: str
    name: str
    cells: Sequence[str]
    figures: list[Figure]
    marks: tuple[int, ...]
    detail: Detail


class Section(NamedTuple):
    """The table of one unit."""

    anchor: str
    title: str
    shared: str
    name_column: PageColumn
    columns: list[PageColumn]
    marks: int
    """How many stand side by side."""
    full_width: int
    rows: list[PageRow]
    terms: list[tuple[str, str]]


class Choice(NamedTuple):
    """Which figures a page shows where."""

    main_keys: Sequence[str]
    """The columns that a narrow screen keeps longest, the most wanted first."""
    listed: Sequence[Column] = ()
    """What an opened row lists, besides the table's columns."""
    metrics: Mapping[str, Metric] = {}


def row_anchor(index: int) -> str:
    return f"row-{index + 1}"


def figure_name(key: str) -> str:
    """The name of a column's figure, as --where spells it."""
    return THROUGHPUT.name if key == "throughput_median" else key


def _figure(column: Column, values: Row, metric: Metric | None) -> Figure:
    value = values[column.key]
    title, unit = (metric.title, metric.unit) if metric and metric.unit else (column.title, "")
    scope = ""
    if column.key in _IN_THE_ROWS_UNIT:
        unit = values.get("unit") or values.get("its_unit") or ""
        scope = "per device" if values.get("scope") == "device" else ""
    number = value[0] if isinstance(value, tuple) else value  # an interval goes by its start, and a shift by its size
    return Figure(
        name=figure_name(column.key),
        title=printable(_TITLES_IN_A_LIST.get(column.key, title)),
        text=printable(joined(" ", *column.cells([value]), unit, scope)),
        value=None if isinstance(number, str) else number,
        units=limit_units(column.key, printable(unit)),
    )


def _width(title: str, cells: Sequence[str], most: int) -> int:
    """Estimates the characters that a column needs.

    A title wraps between its words, and so does a text beyond `most`.
    """
    return _PADDING + min(most, max(map(len, [*title.split(), *cells])))


def _marks(grid: Grid) -> int:
    return min(_MOST_MARKS, max(len(line.marks) for line in grid.lines))


def _fitted(grid: Grid, main_keys: Sequence[str]) -> tuple[list[PageColumn], int]:
    """Gives each column the width from which it is shown, and returns the width of them all too."""
    name, *others = grid.columns
    name_width = _width(name.title, grid.cells[0], _WIDEST_NAME) + _PADDING
    widths = {one.key: _width(one.title, own, _WIDEST_TEXT) for one, own in zip(others, grid.cells[1:], strict=True)}
    taken = name_width + _PADDING + _MARK * _marks(grid)
    shown_from = {}
    for place, key in enumerate(key for key in dict.fromkeys([*main_keys, *widths]) if key in widths):
        taken += widths[key]
        shown_from[key] = 0 if place < _ALWAYS_IN_VIEW else taken
    columns = [
        PageColumn(figure_name(one.key), one.title, one.numeric, widths[one.key], shown_from[one.key]) for one in others
    ]
    return [PageColumn("name", name.title, False, name_width, 0), *columns], taken


def _title(grid: Grid) -> str:
    if name := grid.lines[0].group or printable(grid.lines[0].contest):
        return name
    spellings = {line.values.get("unit") for line in grid.lines} - {None}
    if not spellings:
        return "Figures"
    unit = spellings.pop()
    return f"Figures in {units.kind(unit) if spellings else unit}"


def _terms(grid: Grid) -> list[tuple[str, str]]:
    keys = {column.key for column in grid.columns}
    has_topology = any(line.values.get("topology") for line in grid.lines)
    terms = [term for key, term in _TERMS.items() if key in keys or (key == "topology" and has_topology)]
    if all(line.values.get("unit") == units.BANDWIDTH for line in grid.lines):
        return [(term, _OF_A_COLLECTIVE if term == "throughput" else meaning) for term, meaning in terms]
    return terms


def _with_names(grid: Grid) -> Grid:
    if grid.columns[0].key == "name":  # a member has one already
        return grid
    columns = [column._replace(is_label=column.is_label or column.key == "topology") for column in grid.columns]
    return with_one_name_column(grid._replace(columns=columns), least=0)


def _section(number: int, grid: Grid, places: Sequence[int], details: Sequence[Detail], choice: Choice) -> Section:
    """Makes the section of one unit. `places` has the index of each of the grid's lines in the whole table."""
    listed = {column.key: column for column in (*choice.listed, *grid.columns[1:]) if column.key != "unit"}
    rows = []
    for line, place, (name, *cells) in zip(grid.lines, places, zip(*grid.cells, strict=True), strict=True):
        known = [column for column in listed.values() if line.values.get(column.key) is not None]
        figures = [_figure(column, line.values, choice.metrics.get(column.key)) for column in known]
        name = name or grid.heading or "the run"
        rows.append(PageRow(row_anchor(place), name, cells, figures, line.marks, details[place]))
    (name_column, *columns), full_width = _fitted(grid, choice.main_keys)
    return Section(
        anchor=f"table-{number}",
        title=_title(grid),
        shared=grid.heading.removeprefix(f"{grid.lines[0].group}: "),
        name_column=name_column,
        columns=columns,
        marks=_marks(grid),
        full_width=full_width,
        rows=rows,
        terms=_terms(grid),
    )


def sections_of(table: Table, details: Sequence[Detail], choice: Choice) -> list[Section]:
    """Makes a section for each unit. `details` has one for each of the table's lines."""
    place_of = {id(line): place for place, line in enumerate(table.lines)}
    return [
        _section(number, _with_names(grid), [place_of[id(line)] for line in grid.lines], details, choice)
        for number, grid in enumerate(grids(table._replace(closings={})), 1)
    ]
