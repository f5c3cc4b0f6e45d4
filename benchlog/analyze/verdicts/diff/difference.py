"""Two configs to all that differs between them. It gathers evidence, and claims no cause."""

from collections.abc import Sequence

from benchlog import stats, units
from benchlog.analyze.configs.likeness import have_unlike_steps, unlike_work
from benchlog.analyze.configs.phases import OTHER, phases_of, timed_step
from benchlog.analyze.verdicts.diff.choosing import only_config
from benchlog.analyze.verdicts.diff.settings import setting_changes
from benchlog.analyze.verdicts.hidden import LEAST_SIZE
from benchlog.analyze.verdicts.sides import Side
from benchlog.model import labels
from benchlog.model.difference import Difference, DiffSide, PhaseChange, SidedClue, SizeChange, timed_shares
from benchlog.model.evidence import Clue, Evidence
from benchlog.model.metric_lookup import definitions_of, or_stand_in
from benchlog.model.metrics import LATENCIES, THROUGHPUT
from benchlog.model.notes import OF_SPEEDUPS, Note
from benchlog.model.results import Config, Run
from benchlog.model.traits import of_unit

# A judgement. Each timer is the slowest rank's, so even those that run one after another add up to a little more.
_OVERLAP = 1.1


def _runs(config: Config) -> Sequence[Run]:
    """The runs that give a config's figures, or all its runs if none does."""
    return config.used or config.members


def _evidence(config: Config) -> list[Evidence]:
    return [run.evidence or Evidence() for run in _runs(config)]


def _step_ms(config: Config) -> float | None:
    """A config's mean step time. A server has none, since its latency is a request's. A timed batch is a step."""
    is_a_batch = or_stand_in(THROUGHPUT, [config]) == LATENCIES["mean"]
    return None if config.traits.is_taken_as_printed and not is_a_batch else config.latency_ms["mean"]


def _work_per_step(config: Config) -> float | None:
    if not _step_ms(config) or not of_unit(config.unit).counts_work:
        return None
    return stats.median_of_known(run.work_of_step for run in config.used)


def _side(name: str, config: Config, more_notes: Sequence[Note] = ()) -> DiffSide:
    first = _runs(config)[0]
    shaping = {name: str(value) for name, value in first.facts.items() if name in labels.SHAPING_FACTS}
    notes = [note for note in config.all_notes() if note.is_warning and note.code not in OF_SPEEDUPS]
    return DiffSide(
        path=name,
        throughput=config.throughput["median"],
        step_ms=_step_ms(config),
        gpus=labels.count(config.labels, "gpus"),
        unit=config.unit,
        scope=config.scope,
        throughput_per_gpu=config.throughput_per_gpu,
        work_per_step=_work_per_step(config),
        runs=len(_runs(config)),
        status="failed" if any(run.status == "failed" for run in _runs(config)) else first.status,
        has_timers=any(evidence.timers.ms for evidence in _evidence(config)),
        labels=labels.completed(shaping | config.labels_with_phase),
        metrics=config.metrics,
        notes=(*notes, *more_notes),
    )


def _phases(a: Config, b: Config) -> list[PhaseChange]:
    """Pairs the two sides' timers. The one that grew most comes first, and `other` last."""
    of_a, of_b = phases_of([timed_step(a.used), timed_step(b.used)])
    changes = (PhaseChange(name, of_a[name], of_b[name]) for name in of_a)
    return sorted(changes, key=lambda phase: (phase.name == OTHER, phase.a_ms - phase.b_ms))


def _sizes(a: Config, b: Config) -> list[SizeChange]:
    """Pairs two collectives' message sizes. The large ones come first, in the order of how far they moved."""
    of_a = dict(a.curve)
    changes = (SizeChange(size, of_a[size], busbw) for size, busbw in b.curve if of_a.get(size))
    return sorted(changes, key=lambda size: (size.bytes < LEAST_SIZE, -abs(size.b / size.a - 1)))


def _clues_by_code(config: Config) -> dict[str, Clue]:
    return {clue.code: clue for evidence in reversed(_evidence(config)) for clue in evidence.clues}


def _clues(a: Config, b: Config) -> list[SidedClue]:
    of_a, of_b = _clues_by_code(a), _clues_by_code(b)
    return [
        *(SidedClue(code, "b", one.file, one.line, one.message) for code, one in of_b.items() if code not in of_a),
        *(SidedClue(code, "a", one.file, one.line, one.message) for code, one in of_a.items() if code not in of_b),
        *(SidedClue(code, "both", one.file, one.line, one.message) for code, one in of_b.items() if code in of_a),
    ]


def _change(a: DiffSide, b: DiffSide) -> float | None:
    """The relative change in throughput, if both count the same thing, and both for the job or both for one device."""
    if not a.throughput or not b.throughput or (units.kind(a.unit), a.scope) != (units.kind(b.unit), b.scope):
        return None
    return b.throughput / a.throughput - 1


def difference(side_a: Side, side_b: Side, *, in_full: bool) -> Difference:
    """Finds all that differs between the one config of each side. `in_full` lists every setting, noise included."""
    config_a, config_b = only_config(side_a, side_b), only_config(side_b, side_a)
    a = _side(side_a.name, config_a)
    b = _side(side_b.name, config_b, list(unlike_work(config_a, config_b, "A's")))
    dumps = ([evidence.dumps for evidence in _evidence(config)] for config in (config_a, config_b))
    settings = setting_changes(*dumps, in_full=in_full)
    change = _change(a, b)
    are_unlike = change is None and a.throughput and b.throughput
    if have_unlike_steps(config_a, config_b):
        change = None
    phases = _phases(config_a, config_b)
    return Difference(
        unit=None if are_unlike else a.unit or b.unit,
        change=change,
        a=a,
        b=b,
        phases=phases,
        timers_overlap=any(share > _OVERLAP for share in timed_shares(phases, a, b)),
        sizes=_sizes(config_a, config_b),
        settings=settings.listed,
        hidden=settings.hidden,
        noise=settings.noise,
        names_of_noise=settings.names_of_noise,
        compared=settings.compared,
        clues=_clues(config_a, config_b),
        definitions=tuple(definitions_of([*config_a.used, *config_b.used]).values()),
    )
