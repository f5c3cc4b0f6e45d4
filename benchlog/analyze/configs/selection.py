"""Which runs the user wants, and by which labels."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from benchlog import stats
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.labels import TOPOLOGY, Labels, Value
from benchlog.model.results import Config, Run, sorted_by_labels
from benchlog.settings import Options, Settings
from benchlog.wording import listing, unknown


def _properties(run: Run) -> Labels:
    """All that `--where` may name. A label wins over the rest."""
    fields = {"repeat": run.repeat, "status": run.status, "format": run.format, "phase": run.phase}
    facts = {name: str(value) for name, value in run.facts.items()}
    return facts | {name: value for name, value in fields.items() if value} | run.labels


def _matching(value: Value, present: Sequence[str]) -> list[str]:
    """The values that a glob stands for, unless a run has that very text. Only `*` and `?` are special."""
    if not labels.is_glob(value) or labels.folded(value) in map(labels.folded, present):
        return []
    glob = labels.folded(value).replace("[", "[[]")
    return [one for one in present if fnmatchcase(labels.folded(one), glob)]


def _names_of_rows(rows: Sequence[Config]) -> dict[int, list[Labels]]:
    """Gives the labels under which a table shows each run, by the run's id.

    They are not its own where its config was joined to a series, or where it crashed before it printed its size.
    """
    return {id(run): list(filter(None, [row.labels, row.joined])) for row in rows for run in row.members}


def keep_wanted(runs: Sequence[Run], settings: Settings, rows: Sequence[Config] = ()) -> list[Run]:
    """Applies `--where`: for every label named, a run or its row must have one of the values given."""
    of_rows = _names_of_rows(rows)
    for name, wanted in settings.wanted_values().items():
        properties = [(run, own) for run in runs for own in (_properties(run), *of_rows.get(id(run), ()))]
        present = sorted({str(own[name]) for _, own in properties if name in own}, key=labels.natural)
        if not present:
            raise BenchlogError(f"--where: {unknown('label', name, labels.names_in(own for _, own in properties))}")
        matching = {value for given in wanted for value in _matching(given, present)}
        fitting = {
            id(run)
            for run, own in properties
            if str(own.get(name, "")) in matching or any(labels.has(own, name, value) for value in wanted)
        }
        runs = [run for run in runs if id(run) in fitting]
        if not runs:
            raise BenchlogError(
                f"no run has {name}={wanted[0]}. Found {listing(present)}; try --where {name}={present[0]}."
            )
    return list(runs)


def check_grouping(runs: Sequence[Run], options: Options) -> None:
    """Refuses an unknown label in `--by` or `--ignore`. `options` hold none that saved results brought."""
    known = {*(name for run in runs for name in run.labels | run.facts), *TOPOLOGY, *labels.MADE_OF_WORDS}
    for key in ("by", "ignore"):
        for name in options.get(key, ()):
            if name not in known:
                raise BenchlogError(f"--{key}: {unknown('label', name, known)}")


def in_order(runs: Sequence[Run]) -> list[Run]:
    """Sorts runs by their labels. Those of one log then share out their places in the order in which they ran."""
    ordered = sorted_by_labels(sorted(runs, key=lambda run: (labels.natural(run.repeat or ""), run.path)))
    of_logs = stats.grouped((run.path, place) for place, run in enumerate(ordered) if run.attempt)
    for places in of_logs.values():
        in_turn = sorted((ordered[place] for place in places), key=lambda run: run.attempt)
        for place, run in zip(places, in_turn, strict=True):
            ordered[place] = run
    return ordered
