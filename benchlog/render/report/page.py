"""What a page is made of, and how it becomes HTML. The template escapes all that is not `Markup`."""

import re
from collections.abc import Sequence
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

import jinja2
from markupsafe import Markup, escape

from benchlog.model import labels
from benchlog.model.limit_units import LimitUnits, limit_units
from benchlog.model.metrics import ALIASES
from benchlog.model.skipping import Skipped
from benchlog.render.report.pictures import Pictures, themed
from benchlog.render.report.sections import PageRow, Section
from benchlog.render.tables.footnotes import Footnote, place
from benchlog.render.tables.table import NO_VALUE, Table
from benchlog.settings import Settings
from benchlog.versions import RELEASE
from benchlog.wording import printable

MOST_LINES = 5
"""Of one lead in the summary, or of one note. Any more are folded away."""
_MOST_SKIPPED = 200


class Recipe(NamedTuple):
    title: str | None
    command: str
    settings_path: str | None
    settings_text: str
    settings: Settings


class Finding(NamedTuple):
    """A line of the summary. Neighbours with one lead stand under it together."""

    lead: str
    text: str
    anchor: str = ""
    is_bad: bool = False
    doubt: str = ""
    about: str = ""
    """The workload, where there are several."""


class Page(NamedTuple):
    title: str
    findings: Sequence[Finding]
    sections: Sequence[Section]
    table: Table
    recipe: Recipe
    asked: Sequence[str] = ()
    """The figures that the command sorted or limited by, which stay in view."""
    pictures: Sequence[Pictures] = ()
    method: Sequence[str] = ()
    warnings_left_out: Sequence[Footnote] = ()
    """Those of the configs that `--where` or `--top` cut."""
    skipped: Sequence[Skipped] = ()


class _Menu(NamedTuple):
    name: str
    title: str
    options: dict[str, str]


def _menus(rows: Sequence[PageRow]) -> list[_Menu]:
    """A menu for each label that varies."""
    group = [row.detail.labels for row in rows]
    menus = []
    for name in labels.telling(group):
        values = sorted({str(own[name]) for own in group if name in own}, key=labels.natural)
        options = {printable(value): printable(labels.shown(name, value)) for value in values}
        if any(name not in own for own in group):
            options[NO_VALUE] = "(none)"
        menus.append(_Menu(printable(name), printable(labels.spoken(name)), options))
    return menus


def _as_text(own: labels.Labels) -> dict[str, str]:
    return {printable(name): printable(str(value)) for name, value in own.items()}


def _example_of_a_limit(section: Section) -> str:
    """Words a limit for the filter's hint, such as `throughput>1200`, that the first row meets."""
    figures = {figure.name: figure.value for figure in section.rows[0].figures if figure.value is not None}
    name = "ttft_p99_ms" if "ttft_p99_ms" in figures else next(iter(figures), None)
    return f"{name}<{10 ** len(str(int(figures[name])))}" if name else ""


def _distinct_units(rows: Sequence[PageRow]) -> dict[str, LimitUnits]:
    """The units of all figures, each once, by their advice. A figure refers to its own by their place among these."""
    return {figure.units.advice: figure.units for row in rows for figure in row.figures}


def _vocabulary(rows: Sequence[PageRow]) -> dict[str, object]:
    """What the script needs to read a filter."""
    figures = [figure for row in rows for figure in row.figures]
    label_names = labels.names_in(row.detail.labels for row in rows)
    return {
        "spoken": {printable(name): printable(labels.spoken(name)) for name in label_names},
        "aliases": ALIASES | {figure.name.lower(): figure.name for figure in figures},
        "units": [units._asdict() for units in _distinct_units(rows).values()],
        "plainUnits": limit_units("", "")._asdict(),
    }


def _with_code(advice: str) -> Markup:
    """Sets flags and commands as code, so that a line does not break at their hyphens."""
    return Markup(re.sub(r"`([^`]+)`|(--[a-z-]+)", r"<code>\1\2</code>", str(escape(advice))))


def _breakable(name: str) -> Markup:
    return Markup("<wbr>").join(re.split(r"(?<=[_/])(?=[^_/])", printable(name)))


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.expandtabs(4).splitlines()))


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def html(page: Page) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(printable=printable, with_code=_with_code, breakable=_breakable, lines=_lines)
    environment.filters.update(place=place, themed=themed, as_text=_as_text)
    rows = [row for section in page.sections for row in section.rows]
    return environment.from_string(_source("page.html")).render(
        page=page,
        version=RELEASE,
        title=printable(page.recipe.title or page.title),
        findings=[list(own) for _, own in groupby(page.findings, lambda finding: finding.lead)],
        most_lines=MOST_LINES,
        terms=list(dict.fromkeys(term for section in page.sections for term in section.terms)),
        menus=_menus(rows),
        vocabulary=_vocabulary(rows),
        places_of_units={advice: place for place, advice in enumerate(_distinct_units(rows))},
        figure_titles={figure.name: figure.title for row in rows for figure in row.figures},
        example=_example_of_a_limit(page.sections[0]),
        widths=sorted({column.shown_from for section in page.sections for column in section.columns} - {0}),
        warnings=[note.in_full() if note.more else note for note in page.table.footnotes if note.is_warning],
        remarks=[note for note in page.table.footnotes if not note.is_warning],
        skipped=page.skipped[:_MOST_SKIPPED],
        style=Markup(_source("page.css")),
        script=Markup(_source("page.filter.js") + _source("page.js")),
    )
