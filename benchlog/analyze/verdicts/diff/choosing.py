"""The one config of a side, and the `--where` that chooses it among several."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from benchlog.analyze.configs.selection import keep_wanted
from benchlog.analyze.verdicts.sides import Side, check_any_meets
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.results import Config
from benchlog.settings import Settings
from benchlog.wording import counted, listing, shell_words


def candidates(configs: Sequence[Config]) -> list[Config]:
    """Leaves out the configs of files with no steps and no crash."""
    return [config for config in configs if any(run.status != "empty" for run in config.members)]


def _kept(configs: Sequence[Config], where: Labels) -> list[Config]:
    runs = [run for config in configs for run in config.members]
    with suppress(BenchlogError):
        settings = Settings(where={name: [value] for name, value in where.items()})
        kept = set(map(id, keep_wanted(runs, settings, configs)))
        return [config for config in configs if any(id(run) in kept for run in config.members)]
    return []


def where_for(wanted: Sequence[tuple[Config, Sequence[Config]]]) -> Labels | None:
    """Finds a few `--where` labels that leave only the wanted config on each side. None if no labels do."""
    config = wanted[0][0]
    tests = labels.without(config.labels, ("nodes", "gpus")) | ({"phase": config.phase} if config.phase else {})
    where: Labels = {}
    left = [candidates(configs) for _, configs in wanted]
    for name in sorted(tests, key=lambda name: name != "topology"):
        narrowed = [_kept(configs, {name: tests[name]}) for configs in left]
        keeps_wanted = all(any(one is own for one in kept) for (own, _), kept in zip(wanted, narrowed, strict=True))
        if keeps_wanted and sum(map(len, narrowed)) < sum(map(len, left)):
            where[name], left = tests[name], narrowed
    return where if all(len(configs) == 1 for configs in left) else None


def as_flags(where: Labels) -> list[str]:
    return [word for name, value in where.items() for word in ("--where", f"{name}={value}")]


def _way_to_choose(own: Sequence[Config], others: Sequence[Config]) -> str:
    """Words how to choose one config. It prefers a `--where` that leaves one on the other side too."""
    twins = ((one, other) for one in own for other in others if one.labels == other.labels)
    tries = [[(one, own), (other, others)] for one, other in islice(twins, 1)] + [[(own[0], own)]]
    if where := next(filter(None, map(where_for, tries)), None):
        return f"Choose one with {shell_words(as_flags(where))}, or give the logs of two runs."
    return f"Give the logs of two runs, such as {own[0].members[0].path}."


def only_config(side: Side, other: Side) -> Config:
    check_any_meets([side])
    own, others = (list(filter(one.meets, candidates(one.configs))) for one in (side, other))
    if not own:
        raise BenchlogError(f"{side.name} holds no run with steps or a crash. `benchlog parse` shows what it holds.")
    if len(own) == 1:
        return own[0]
    differing = labels.differing(config.labels_with_phase for config in own)
    names = [labels.describe(labels.only(one.labels_with_phase, differing)) or one.members[0].path for one in own]
    found = f"{side.name} holds {counted(len(own), 'config')}: {listing(names, 4)}."
    raise BenchlogError(f"{found} {_way_to_choose(own, others)}")
