"""How each figure of a run came about, as text."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchlog.errors import counted, listing, printable
from benchlog.model import Figures, Rank, Records, Run, Trace, Window
from benchlog.notes import entry_of
from benchlog.render import text
from benchlog.render.footnotes import place, wrapped
from benchlog.render.table import Column, Line, Table, each, quantities, words

_MARGIN = 12
_CHART_ROWS = 6
_BARS = " ▁▂▃▄▅▆▇█"
_RANK_COLUMNS = [
    Column("name", "rank", words, numeric=False),
    Column("records", "records", each("{:,}".format)),
    Column("rate", "logged rate", quantities),
    Column("step_time_ms", "step ms", quantities),
    Column("slowness", "time vs rest", each(lambda ratio: f"{ratio - 1:+.1%}")),
    Column("file", "file", each(lambda path: printable(path.rpartition("/")[2])[-40:]), numeric=False),
]


def _entry(title: str, paragraphs: Sequence[str], width: int) -> Iterator[str]:
    for index, paragraph in enumerate(paragraphs):
        yield from wrapped(printable(paragraph.expandtabs(1)), width, ("" if index else title).ljust(_MARGIN))


def _chart(records: Records, window: Window, width: int) -> Iterator[str]:
    """A column shows the slowest of its records, so that no stall is lost."""
    count, room = len(records.step), max(10, width - _MARGIN - 2)
    starts = np.arange(room) * count // room if count > room else np.repeat(np.arange(count), min(4, room // count))
    lowest = np.minimum.reduceat(records.throughput, starts) if count > room else records.throughput[starts]
    kept = records.throughput[window.start : window.stop]
    top = float(kept.max() if len(kept) else lowest.max())
    heights = np.clip(np.ceil(lowest / top * 8 * _CHART_ROWS), 1, 8 * _CHART_ROWS).astype(int)
    for row in reversed(range(_CHART_ROWS)):
        tick = quantities([top])[0] if row == _CHART_ROWS - 1 else "0" if row == 0 else ""
        yield f"{tick:>{_MARGIN - 1}} │{''.join(_BARS[part] for part in np.clip(heights - 8 * row, 0, 8))}".rstrip()
    ends = np.append(starts[1:], count) if count > room else starts + 1
    ruler = np.where(starts < window.start, "w", np.where(ends > window.stop, "x", "─"))
    yield f"{'':{_MARGIN}}└{''.join(ruler)}"
    yield from wrapped(
        f"Throughput of steps {records.step[0]:.0f} to {records.step[-1]:.0f}. w: warm-up, ─: window, x: after it.",
        width,
        " " * _MARGIN,
    )


def _figures(figures: Figures, unit: str) -> list[str]:
    known = [f"{name} {value:,.6g}" for name, value in figures.items() if value is not None]
    return [f"{', '.join(known)} {unit}"] if known else []


def _rank_table(ranks: Sequence[Rank], width: int) -> Iterator[str]:
    columns = [column for column in _RANK_COLUMNS if any(getattr(rank, column.key) is not None for rank in ranks)]
    table = Table(columns, [Line(rank._asdict()) for rank in ranks], "Medians inside the window, as logged.")
    for index, line in enumerate(filter(None, text.write(table, width - _MARGIN).plain.splitlines())):
        yield ("" if index else "ranks").ljust(_MARGIN) + line


def _lines(run: Run, width: int) -> Iterator[str]:
    trace = run.trace or Trace({}, {})
    sources = {"topology": "nodes and gpus", "nodes": "a single GPU"} | trace.label_sources if run.trace else {}
    yield from wrapped(printable(run.path), width)
    yield ""
    yield from _entry("status", [", ".join(filter(None, [run.status, run.phase]))], width)
    if len(run.files) > 1:
        yield from _entry("files", [listing(file.removeprefix(run.path + "/") for file in run.files)], width)
    told = [
        f"{name} = {value}" + (f", from {sources[name]}" if name in sources else "")
        for name, value in run.labels.items()
    ]
    yield from _entry("labels", [*told, *[f"repeat {run.repeat}"] * bool(run.repeat)] or ["none"], width)
    stored = {"format": f"{run.format}; basis {run.basis}", "scope": str(run.scope)} if run.format else {}
    reasons = stored | trace.reasons
    yield from _entry("format", [reasons["format"]] if run.format else [], width)
    yield from _entry("a line", trace.line.split("\n") if trace.line else [], width)
    for title, key in (("rate", "throughput"), ("scope", "scope"), ("unit", "unit"), ("step time", "step time")):
        yield from _entry(title, [reasons[key]] if key in reasons else [], width)
    window = run.window
    extent = [f"records [{window.start}:{window.stop}] of {window.records:,}, after a warm-up of {window.start:,}"]
    yield from _entry("window", extent * bool(window.records) + [reasons.get("window", "")], width)
    if run.records:
        yield from ["", *_chart(run.records, window, width), ""]
    yield from _entry("sustained", [reasons.get("sustained", "")], width)
    yield from _entry("throughput", _figures(run.throughput, run.unit or ""), width)
    yield from _entry("latency", _figures(run.latency_ms, "ms"), width)
    yield from _entry("reported", _figures(dict(run.reported), ""), width)
    if trace.ranks:
        yield from _rank_table(trace.ranks, width)
    notes = [f"{entry_of(note).title}: {note.message}" + f" ({place(note)})" * bool(note.file) for note in run.notes]
    yield from _entry("notes", notes or ["none"], width)


def explain(runs: Sequence[Run], width: int) -> str:
    closing = "`benchlog parse --records --format csv` lists every record behind these figures."
    if untraced := sum(not run.trace for run in runs):
        closing = f"{counted(untraced, 'run')} came from saved results, which keep no reasons. Give the logs for those."
    blocks = ["\n".join(_lines(run, width)) for run in runs]
    return f"\n\n{'─' * min(width, 100)}\n".join(blocks) + "\n\n" + "\n".join(wrapped(closing, width)) + "\n"
