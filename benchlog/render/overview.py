"""A whole study on one screen, however large it is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from benchlog.model import labels
from benchlog.model.fleet import LEAST_MEMBERS
from benchlog.model.results import Config, Run
from benchlog.model.skipping import Skipped
from benchlog.render.tables.footnotes import warning_titles
from benchlog.render.tables.invocation import Invocation
from benchlog.render.tables.table import LONG_TABLE_ROWS
from benchlog.wording import clipped, counted, printable

_MOST_LABELS = 9
_LONGEST_VALUE = 32
_LONGEST_TITLE = 16
_NARROWEST = 60


def _clipped(text: str, most: int) -> str:
    return clipped(printable(text), most)


def _fitted(items: Sequence[str], room: int) -> str:
    """Lists as many of the items as fit, and counts the rest."""
    text = ""
    for shown in range(1, len(items) + 1):
        rest = f" and {len(items) - shown:,} more" if shown < len(items) else ""
        longer = ", ".join(items[:shown]) + rest
        if text and len(longer) > room:
            break
        text = longer
    return _clipped(text, room)


def _tally(values: Iterable[object]) -> list[str]:
    """Counts each value, the commonest first."""
    counts = Counter(str(value) for value in values if value is not None)
    ordered = sorted(counts, key=lambda value: (-counts[value], labels.natural(value)))
    return [f"{_clipped(value, _LONGEST_VALUE)} ({counts[value]:,})" for value in ordered]


def _varying(runs: Sequence[Run]) -> list[str]:
    """The labels that vary, those that most runs have first."""
    names = labels.telling(run.labels for run in runs)
    return sorted(names, key=lambda name: -sum(name in run.labels for run in runs))


def _warnings(*items: Run | Config) -> set[str]:
    return set(warning_titles(note for item in items for note in item.notes))


def _facts(runs: Sequence[Run], configs: Sequence[Config], skipped: Sequence[Skipped]) -> dict[str, list[str]]:
    of_runs = [title for run in runs for title in _warnings(run)]
    of_configs = [title for config in configs for title in _warnings(config) - _warnings(*config.members)]
    shared = labels.without(runs[0].labels, labels.differing(run.labels for run in runs))
    guessed = sum(any(note.code == "guessed" for note in run.notes) for run in runs)
    return {
        "status": _tally(run.status for run in runs),
        "formats": _tally(run.format for run in runs),
        "units": _tally(run.unit for run in runs),
        "warnings": _tally([*of_runs, *of_configs]) or ["none"],
        "skipped": _tally(entry.why.summary for entry in skipped),
        "guessed": [f"the names of {counted(guessed, 'run')}; `benchlog table` shows how"] if guessed else [],
        "all runs": [labels.describe(shared)] if shared else [],
    }


def _suggestions(runs: Sequence[Run], configs: Sequence[Config], invocation: Invocation) -> Iterator[str]:
    narrowing = []
    if len(configs) > LONG_TABLE_ROWS and (names := _varying(runs)):
        ((value, _),) = Counter(run.labels[names[0]] for run in runs if names[0] in run.labels).most_common(1)
        narrowing = ["--where", f"{names[0]}={value}"]
    if len({run.labels.get(labels.HOSTS) for run in runs} - {None}) >= LEAST_MEMBERS:
        yield invocation.command("outliers")
    if any(config.runs for config in configs):
        yield invocation.command("table", *narrowing)
    if any(config.speedup for config in configs):
        yield invocation.command("speedup", *narrowing)
    if any(run.status == "failed" for run in runs):
        yield invocation.command("parse", "--where", "status=failed")
    yield invocation.command("report", *narrowing, "-o", "report.html")


def overview(
    runs: Sequence[Run], configs: Sequence[Config], skipped: Sequence[Skipped], invocation: Invocation, width: int
) -> str:
    names = _varying(runs)
    facts = {title: items for title, items in _facts(runs, configs, skipped).items() if items}
    values = {
        _clipped(name, _LONGEST_TITLE): _tally(run.labels.get(name) for run in runs) for name in names[:_MOST_LABELS]
    }
    if len(names) > _MOST_LABELS:
        values["other labels"] = [printable(name) for name in names[_MOST_LABELS:]]
    indent = max(map(len, [*facts, *values]))

    def block(rows: dict[str, list[str]]) -> list[str]:
        room = max(width, _NARROWEST) - indent - 4
        return [f"  {title:{indent}}  {_fitted(items, room)}" for title, items in rows.items()]

    lines = [f"{counted(len(runs), 'run')} in {counted(len(configs), 'config')}", *block(facts)]
    if values:
        lines += ["Labels that vary, with the runs that have each value", *block(values)]
    commands = list(_suggestions(runs, configs, invocation))[:3]
    return "\n".join([*lines, "Try next", *(f"  {command}" for command in commands)]) + "\n"
