"""How each figure of a run came about, as text."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from benchlog.analyze.configs.phases import OTHER, phases_of, timed_step
from benchlog.model.fields import FileFields
from benchlog.model.notes import Note
from benchlog.model.results import CrossCheck, History, Rank, Run, Trace, Window
from benchlog.model.traits import of_unit
from benchlog.render.tables import text
from benchlog.render.tables.footnotes import place, wrapped
from benchlog.render.tables.table import Column, Line, Table, each, quantities, words
from benchlog.wording import clipped, counted, joined, listing, printable

_MARGIN = 12
_CHART_ROWS = 6
_WIDEST_RECORD = 4
_MOST_FIELDS = 40
_MOST_FILES = 5
_LONGEST_NAME = 40
_LONGEST_VALUE = 24
_LEAST_ROOM_FOR_VALUES = 12
_GAP = "  "
_NARROWEST = 60
_BARS = " ▁▂▃▄▅▆▇█"
_RANK_COLUMNS = [
    Column("name", "rank", words, numeric=False),
    Column("records", "records", each("{:,}".format)),
    Column("rate", "logged rate", quantities),
    Column("step_time_ms", "step ms", quantities),
    Column("slowness", "time vs rest", each(lambda ratio: f"{ratio - 1:+.1%}")),
    Column("file", "file", each(lambda path: printable(path.rpartition("/")[2])[-40:]), numeric=False),
]
_REASON_TITLES = {"throughput": "rate", "scope": "scope", "unit": "unit", "step time": "step time", "steps": "steps"}
_STANCES = {True: "agrees", False: "disagrees", None: "cannot tell"}


def _entry(title: str, paragraphs: Sequence[str | None], width: int) -> Iterator[str]:
    """Wraps paragraphs beside a title. Without any text, it gives no line."""
    for index, paragraph in enumerate(filter(None, paragraphs)):
        lead = "" if index else title
        yield from wrapped(printable(paragraph.expandtabs(1)), width, lead.ljust(_MARGIN))


def _chart(history: History, window: Window, noun: str, width: int) -> Iterator[str]:
    """Draws the throughput in text. A column shows the slowest of its records, so that no stall is lost."""
    count, room = len(history.step), max(10, width - _MARGIN - 2)
    if count > room:
        starts = np.arange(room) * count // room
        ends = np.append(starts[1:], count)
        lowest = np.minimum.reduceat(history.throughput, starts)
    else:
        starts = np.repeat(np.arange(count), min(_WIDEST_RECORD, room // count))
        ends = starts + 1
        lowest = history.throughput[starts]
    kept = history.throughput[window.start : window.stop]
    top = float(kept.max() if len(kept) else lowest.max())
    eighths = np.clip(np.ceil(lowest / top * 8 * _CHART_ROWS), 1, 8 * _CHART_ROWS).astype(int)
    ticks = {_CHART_ROWS - 1: quantities([top])[0], 0: "0"}
    for row in reversed(range(_CHART_ROWS)):
        bars = "".join(_BARS[part] for part in np.clip(eighths - 8 * row, 0, 8))
        yield f"{ticks.get(row, ''):>{_MARGIN - 1}} │{bars}".rstrip()
    ruler = np.select([starts < window.start, ends > window.stop], ["w", "x"], "─")
    yield f"{'':{_MARGIN}}└{''.join(ruler)}"
    extent = f"{noun}s {history.step[0]:.0f} to {history.step[-1]:.0f}"
    legend = f"Throughput of {extent}. w: warm-up, ─: window, x: after it."
    yield from wrapped(legend, width, " " * _MARGIN)


def _figures(figures: Mapping[str, float | None], unit: str | None = None) -> str:
    known = ", ".join(f"{name} {value:,.6g}" for name, value in figures.items() if value is not None)
    return joined(" ", known, unit) if known else ""


def _rank_table(ranks: Sequence[Rank], width: int) -> Iterator[str]:
    columns = [column for column in _RANK_COLUMNS if any(getattr(rank, column.key) is not None for rank in ranks)]
    table = Table(columns, [Line(rank._asdict()) for rank in ranks], "Each rank's p50 inside the window, as logged.")
    for index, line in enumerate(filter(None, text.write(table, width - _MARGIN).plain.splitlines())):
        yield ("" if index else "ranks").ljust(_MARGIN) + line


def _labels(run: Run) -> list[str]:
    sources = {"topology": "nodes and gpus", "nodes": "a single GPU"} | run.trace.label_sources if run.trace else {}
    lines = [joined(", from ", f"{name} = {value}", sources.get(name)) for name, value in run.labels.items()]
    if run.repeat:
        lines.append(f"repeat {run.repeat}")
    return lines or ["none"]


def _witnesses(run: Run, checks: Sequence[CrossCheck]) -> list[str]:
    if not run.measured_by:
        return []
    lines = [f"{one.witness} {_STANCES[one.agrees]}. {one.says}" for one in checks]
    lines = lines or [f"{witness} agrees." for witness in run.checked_by]
    return [f"{run.measured_by} gives the figure.", *(lines or ["Nothing else in the log can check it."])]


def _timers(run: Run) -> list[str]:
    step = timed_step([run])
    (phases,) = phases_of([step])
    longest_first = sorted(phases.items(), key=lambda phase: (phase[0] == OTHER, -phase[1]))
    return [f"{name} {ms:,.2f} ms, {ms / step.step_ms:.1%} of the step" for name, ms in longest_first]


def _clues(run: Run) -> list[str]:
    return [f"{clue.message} ({clue.file}:{clue.line})" for clue in run.evidence.clues] if run.evidence else []


def _worded(note: Note) -> str:
    return joined(" ", f"{note.title}: {note.message}", f"({place(note)})" if note.file else "")


def _field_lines(file: FileFields, width: int) -> Iterator[str]:
    """Lists a file's fields, those with a role first. In a narrow terminal, the values make room for the roles."""
    fields = sorted(file.fields, key=lambda one: not one.role)
    shown = fields[:_MOST_FIELDS]
    names = [clipped(printable(one.name), _LONGEST_NAME) for one in shown]
    values = [printable(", ".join(clipped(own, _LONGEST_VALUE) for own in one.values)) for one in shown]
    name_width = max(map(len, names), default=0)
    role_width = max((len(one.role) for one in shown), default=0)
    room = max(_LEAST_ROOM_FOR_VALUES, width - _MARGIN - name_width - role_width - 2 * len(_GAP))
    value_width = min(room, max((len(own) for one, own in zip(shown, values, strict=True) if one.role), default=0))
    lines = [
        _GAP.join([name.ljust(name_width), clipped(own, room).ljust(value_width), one.role])
        for one, name, own in zip(shown, names, values, strict=True)
    ]
    lines += [f"and {len(fields) - len(shown):,} more"] if len(fields) > len(shown) else []
    for index, line in enumerate(lines):
        yield clipped((("" if index else "fields").ljust(_MARGIN) + line).rstrip(), max(width, _NARROWEST))


def _how_telling(file: FileFields) -> tuple[bool, int]:
    return any(one.role for one in file.fields), len(file.fields)


def files_without_a_run(fields: Mapping[str, FileFields], width: int) -> str:
    """Lists the fields of the files that gave no run, those that may hold a speed first."""
    paths = sorted((path for path in fields if fields[path].fields), key=lambda path: not fields[path].ways_out)
    blocks = [
        "\n".join([*wrapped(f"{printable(path)} gave no run.", width), "", *_field_lines(fields[path], width)])
        for path in paths[:_MOST_FILES]
    ]
    if len(paths) > _MOST_FILES:
        blocks.append(f"For the fields of {counted(len(paths) - _MOST_FILES, 'more file')}, give one as the PATH.")
    return "".join(f"{block}\n\n" for block in blocks)


def _lines(run: Run, fields: FileFields | None, width: int) -> Iterator[str]:
    trace, window = run.trace or Trace(), run.window
    stored = {"format": f"{run.format}; basis {run.basis}", "scope": run.scope} if run.basis else {}
    reasons = stored | trace.reasons
    yield from wrapped(printable(run.path), width)
    yield ""
    yield from _entry(
        "status", [joined(", ", run.status, run.phase if run.traits.has_phases else ""), run.cause], width
    )
    if len(run.files) > 1:
        yield from _entry("files", [listing(file.removeprefix(run.path + "/") for file in run.files)], width)
    yield from _entry("labels", _labels(run), width)
    yield from _entry("format", [reasons.get("format")], width)
    yield from _entry("a line", [trace.place, trace.line], width)
    yield from _field_lines(fields, width) if fields else ()
    yield from _entry("inferred", trace.deductions, width)
    for key, title in _REASON_TITLES.items():
        yield from _entry(title, [reasons.get(key)], width)
    extent = f"records [{window.start}:{window.stop}] of {window.records:,}, after a warm-up of {window.start:,}"
    yield from _entry("window", [extent if window.records else "", reasons.get("window")], width)
    if run.records:
        yield from ["", *_chart(run.records, window, of_unit(run.unit).noun, width), ""]
    yield from _entry("sustained", [reasons.get("sustained")], width)
    yield from _entry("throughput", [_figures(run.throughput, run.unit)], width)
    yield from _entry("latency", [_figures(run.latency_ms, "ms")], width)
    yield from _entry("metrics", [_figures(run.metrics)], width)
    yield from _entry("timers", _timers(run), width)
    yield from _entry("witnesses", _witnesses(run, trace.checks), width)
    yield from _entry("reported", [_figures(run.reported)], width)
    if trace.ranks:
        yield from _rank_table(trace.ranks, width)
    yield from _entry("clues", _clues(run), width)
    yield from _entry("notes", [_worded(note) for note in run.notes] or ["none"], width)


def explain(runs: Sequence[Run], fields: Mapping[str, FileFields], skipped: Collection[str], width: int) -> str:
    closing = "`benchlog parse --records --format csv` lists every record behind these figures."
    closing = closing if any(run.window.records for run in runs) else "`--field ROLE=NAME` gives a field another role."
    if untraced := sum(not run.trace for run in runs):
        closing = f"{counted(untraced, 'run')} came from saved results, which keep no reasons. Give the logs for those."
    unshown = dict(fields)  # a file with many runs lists its fields once
    blocks = []
    for run in runs:
        own = [unshown.pop(file) for file in run.files if file in unshown]
        blocks.append("\n".join(_lines(run, max(own, key=_how_telling, default=None), width)))
    if others := files_without_a_run(
        {path: own for path, own in unshown.items() if path in skipped and own.ways_out}, width
    ):
        blocks.append(others.rstrip("\n"))
    return f"\n\n{'─' * min(width, 100)}\n".join(blocks) + "\n\n" + "\n".join(wrapped(closing, width)) + "\n"
