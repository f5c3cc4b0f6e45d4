"""Old configs paired with new ones, and a verdict on each pair."""

from collections.abc import Sequence
from dataclasses import replace

from benchlog import labels, stats, units
from benchlog.analyze import gate
from benchlog.analyze.configs import could_be, label_names
from benchlog.errors import BenchlogError
from benchlog.model import Change, Config, Verdict
from benchlog.notes import note

Pair = tuple[Config | None, Config | None]


def _key(config: Config) -> tuple[object, ...]:
    return *config.labels.items(), config.phase, units.kind(config.unit), config.scope


def _same_but_stepless(one: Config, other: Config) -> bool:
    return any(a.unit is None and could_be(a.labels, b.labels) for a, b in ((one, other), (other, one)))


def _pairs(old: Sequence[Config], new: Sequence[Config]) -> list[Pair]:
    waiting = {_key(config): config for config in new}
    exact = [(config, waiting.pop(_key(config), None)) for config in old]
    pairs: list[Pair] = []
    for before, after in exact:
        if after is None:
            key = next((key for key, other in waiting.items() if _same_but_stepless(before, other)), None)
            after = waiting.pop(key) if key else None
        pairs.append((before, after))
    return pairs + [(None, config) for config in waiting.values()]


def _values(config: Config | None, metric: str) -> list[float]:
    if config is None or metric == "throughput":
        return config.figures() if config else []
    return [value for run in config.used if (value := run.latency_ms[metric.removeprefix("latency_")])]


def _failures(config: Config) -> int:
    return sum(run.status == "failed" for run in config.members)


def _plain_verdict(old: Config | None, new: Config | None, sides: gate.Sides) -> Verdict | None:
    """The verdict where it needs no statistics."""
    if old is None or new is None:
        return "added" if old is None else "missing"
    if _failures(new) > _failures(old) or (sides[0] and not sides[1]):
        return "failed"
    return None if sides[0] else "added" if sides[1] else "inconclusive"


def _change(pair: Pair, sides: gate.Sides, judged: gate.Judgement | None, metric: str) -> Change:
    old, new = pair
    present = [config for config in pair if config]
    named = next((config for config in present if config.unit), present[0])
    verdict = _plain_verdict(old, new, sides) or (judged.verdict if judged else "inconclusive")
    notes = [own for config in present for own in config.all_notes() if own.level == "warning"]
    notes = [own for own in dict.fromkeys(notes) if own.code not in ("no-baseline", "implausible-speedup")]
    if verdict == "inconclusive":
        why = "The change is beyond the threshold but within the noise." if judged else f"Neither side has a {metric}."
        notes.append(note("inconclusive", why))
    if judged and judged.p_value is None:
        notes.append(note("single-run", "A side has a single run, so the threshold alone decides."))
    change = Change(
        named.labels,
        named.phase,
        named.unit if metric == "throughput" else "ms",
        stats.geometric_mean(sides[0]) if sides[0] else None,
        stats.geometric_mean(sides[1]) if sides[1] else None,
        len(sides[0]),
        len(sides[1]),
        verdict,
        notes=tuple(notes),
    )
    return replace(change, change=judged.change, ci95=judged.ci95, p_value=judged.p_value) if judged else change


def changes(old: Sequence[Config], new: Sequence[Config], metric: str, threshold: float | None) -> list[Change]:
    """`threshold` is a fraction, or None for the defaults."""
    pairs = _pairs(old, new)
    sides = [(_values(before, metric), _values(after, metric)) for before, after in pairs]
    if not any(map(any, sides)):
        way_out = "Compare throughput instead." if metric != "throughput" else "`benchlog parse` shows why."
        raise BenchlogError(f"no run on either side has a {metric}. {way_out}")
    both = [index for index, row in enumerate(sides) if all(row)]
    judged = dict(zip(both, gate.judge([sides[i] for i in both], threshold, metric == "throughput"), strict=True))
    rows = [_change(pair, sides[index], judged.get(index), metric) for index, pair in enumerate(pairs)]
    names = label_names([*old, *new])
    return sorted(rows, key=lambda row: labels.sort_key(row.labels, names))
