"""What a page is made of, and how it becomes HTML. The template escapes all that is not `Markup`."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from benchlog import units
from benchlog.model.notes import Note
from benchlog.model.results import Skipped
from benchlog.render.report.pictures import Pictures, themed
from benchlog.render.tables.footnotes import Footnote, place
from benchlog.render.tables.table import Column, Grid, Line, Table, grids, with_one_name_column
from benchlog.settings import Settings
from benchlog.wording import printable

_MOST_SKIPPED = 200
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
    "gap": ("gap", "the median of a member's figures, against that of all the figures in its worst workload"),
    "ci95": ("95% interval", "where the true change lies, given the noise between runs"),
    "p_value": ("p", "the chance of such a change from noise alone"),
    "main_shift": ("shift", "a lasting change of level, named by its first point: the loss, or else the largest"),
}


class Recipe(NamedTuple):
    title: str | None
    command: str
    settings_path: str | None
    settings_text: str
    settings: Settings
    version: str


class Finding(NamedTuple):
    lead: str
    text: str
    anchor: str = ""
    is_bad: bool = False


class Detail(NamedTuple):
    """What a row opens."""

    facts: str = ""
    runs: Sequence[Sequence[str]] = ()
    """The first is the heading."""
    chart: Markup = Markup()
    chart_caption: str = ""
    notes: Sequence[Note] = ()
    is_bad: bool = False


class Cell(NamedTuple):
    text: str
    sort_value: object


class PageRow(NamedTuple):
    anchor: str
    name: str
    cells: list[Cell]
    marks: tuple[int, ...]
    detail: Detail


class Section(NamedTuple):
    """The table of one unit."""

    anchor: str
    title: str
    shared: str
    name_title: str
    columns: list[Column]
    rows: list[PageRow]
    terms: list[tuple[str, str]]


class Page(NamedTuple):
    title: str
    findings: Sequence[Finding]
    sections: Sequence[Section]
    main_keys: Sequence[str]
    """The columns that a phone keeps in view."""
    table: Table
    recipe: Recipe
    pictures: Sequence[Pictures] = ()
    method: Sequence[str] = ()
    skipped: Sequence[Skipped] = ()


def row_anchor(index: int) -> str:
    return f"row-{index + 1}"


def _sort_value(column: Column, line: Line) -> object:
    value = line.values.get(column.key) if column.numeric else None
    return value[0] if isinstance(value, tuple) else value


def _title(grid: Grid) -> str:
    spellings = {line.values.get("unit") for line in grid.lines} - {None}
    if not spellings:
        return "Figures"
    unit = spellings.pop()
    return f"Figures in {units.kind(unit) if spellings else unit}"


def _section(number: int, grid: Grid, index_of: Mapping[int, int], details: Sequence[Detail]) -> Section:
    title = _title(grid)
    keys = {column.key for column in grid.columns}
    has_topology = any(line.values.get("topology") for line in grid.lines)
    terms = [term for key, term in _TERMS.items() if key in keys or (key == "topology" and has_topology)]
    if all(line.values.get("unit") == units.BANDWIDTH for line in grid.lines):
        terms = [(term, _OF_A_COLLECTIVE if term == "throughput" else meaning) for term, meaning in terms]
    columns = [column._replace(is_label=column.is_label or column.key == "topology") for column in grid.columns]
    if grid.columns[0].key != "name":  # a member has one already
        grid = with_one_name_column(grid._replace(columns=columns), least=0)
    rows = []
    for line, (name, *texts) in zip(grid.lines, zip(*grid.cells, strict=True), strict=True):
        cells = [Cell(text, _sort_value(column, line)) for column, text in zip(grid.columns[1:], texts, strict=True)]
        index = index_of[id(line)]
        rows.append(PageRow(row_anchor(index), name or grid.heading or "the run", cells, line.marks, details[index]))
    return Section(f"table-{number}", title, grid.heading, grid.columns[0].title, grid.columns[1:], rows, terms)


def sections_of(table: Table, details: Sequence[Detail]) -> list[Section]:
    """Makes a section for each unit. `details` has one for each of the table's lines."""
    index_of = {id(line): index for index, line in enumerate(table.lines)}
    unit_grids = grids(table._replace(closing=None))
    return [_section(number, grid, index_of, details) for number, grid in enumerate(unit_grids, 1)]


def _with_code(advice: str) -> Markup:
    """Sets flags and commands as code, so that a line does not break at their hyphens."""
    return Markup(re.sub(r"`([^`]+)`|(--[a-z-]+)", r"<code>\1\2</code>", str(escape(advice))))


def _breakable(name: str) -> Markup:
    return Markup("<wbr>").join(re.split(r"(?<=[_/])(?=[^_/])", printable(name)))


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.expandtabs(4).splitlines()))


def html(page: Page) -> str:
    def source(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        printable=printable, with_code=_with_code, breakable=_breakable, lines=_lines, place=place, themed=themed
    )
    notes: Sequence[Footnote] = page.table.footnotes
    return environment.from_string(source("page.html")).render(
        page=page,
        title=printable(page.recipe.title or page.title),
        warnings=[note for note in notes if note.is_warning],
        remarks=[note for note in notes if not note.is_warning],
        skipped=page.skipped[:_MOST_SKIPPED],
        style=Markup(source("page.css")),
        script=Markup(source("page.js")),
    )
