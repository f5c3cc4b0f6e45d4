"""The first lines of a difference: which of throughput, GPUs, step time and work moved."""

from collections.abc import Iterator

from benchlog.analyze.configs.phases import OTHER
from benchlog.model.collectives import size_in_words
from benchlog.model.difference import Difference, DiffSide
from benchlog.model.metrics import MLPERF_LATENCY, SCORE, TIME_TO_TRAIN
from benchlog.model.traits import of_unit
from benchlog.wording import counted, joined, with_article

_SAME = 0.01  # a judgement: two runs of one config differ by as much
_SAME_WORK = 0.02  # a judgement: batches of tokens vary a little
_APART_FROM_THE_PEAK = 0.25  # single sizes of real healthy logs differ by up to as much


def _ratio(a: float | None, b: float | None) -> float | None:
    return b / a if a and b else None


def _by_how_much(ratio: float, more: str, less: str, times: str) -> str:
    """Words a ratio, as `12.5% longer` or `2.13× as long`."""
    if round(ratio, 2) >= 2:
        return f"{ratio:.2f}× {times}"
    return f"{abs(ratio - 1):.1%} {more if ratio > 1 else less}"


def _of_throughput(a: DiffSide, b: DiffSide, change: float) -> str:
    whose = "B's throughput per device" if b.scope == "device" else "B's throughput"
    moved = _by_how_much(1 + change, "above A's", "below A's", "A's") if abs(change) >= _SAME else "within 1% of A's"
    per_gpu = _ratio(a.throughput_per_gpu, b.throughput_per_gpu)
    if a.gpus == b.gpus or not per_gpu or b.scope == "device":
        return f"{whose} is {moved}"
    each = _by_how_much(per_gpu, "more", "less", "as much") if abs(per_gpu - 1) >= _SAME else "the same"
    return f"{whose} is {moved} on {counted(b.gpus or 0, 'GPU')} against {a.gpus}, which is {each} per GPU"


def _of_step(a: DiffSide, b: DiffSide, *, is_same_unit: bool) -> str:
    time = _ratio(a.step_ms, b.step_ms)
    noun = of_unit(b.unit).noun
    if not time or of_unit(a.unit).noun != noun:
        return ""
    subject = with_article(noun)
    takes = _by_how_much(time, "longer", "less time", "as long") if abs(time - 1) >= _SAME else "as long"
    work = _ratio(a.work_per_step, b.work_per_step) if is_same_unit else None
    if not work:
        return f"{subject} takes {takes}"
    if abs(work - 1) < _SAME_WORK:
        return f"{subject} takes {takes} for the same work"
    link = "but" if (time > 1) == (work > 1) else "and"
    return f"{subject} takes {takes}, {link} does {_by_how_much(work, 'more work', 'less work', 'the work')}"


def _without_throughput(a: DiffSide, b: DiffSide) -> str:
    for metric in (SCORE, TIME_TO_TRAIN, MLPERF_LATENCY):
        if time := _ratio(a.metrics.get(metric.name), b.metrics.get(metric.name)):
            return f"B's {metric.title} is {_by_how_much(time, 'longer', 'shorter', 'as long')}"
    if not a.throughput and not b.throughput:
        return "Neither has a throughput"
    if not a.throughput or not b.throughput:
        return f"{'B' if a.throughput else 'A'} has no throughput"
    kinds = (f"{side.unit} of one device" if side.scope == "device" else side.unit for side in (a, b))
    return "The throughputs cannot be compared, since A's is in {} and B's in {}".format(*kinds)


def _where_the_time_went(found: Difference) -> str:
    """Names the phase that moved most in the direction in which the step's time did."""
    a_ms, b_ms = found.a.step_ms, found.b.step_ms
    if not found.phases or found.timers_overlap or not a_ms or not b_ms or abs(b_ms / a_ms - 1) < _SAME:
        return ""
    largest = max(found.phases, key=lambda phase: (phase.b_ms - phase.a_ms) / (b_ms - a_ms))
    where = "outside the log's timers" if largest.name == OTHER else f"in {largest.name}"
    moved_ms = largest.b_ms - largest.a_ms
    return f"The largest change is {where}: {moved_ms:+,.1f} ms, where the step's is {b_ms - a_ms:+,.1f} ms."


def _away_from_the_peak(found: Difference) -> str:
    """Names the message size that moved most, where the peak does not show it."""
    if not found.sizes or found.change is None:
        return ""
    size = found.sizes[0]
    if abs(size.b / size.a - 1 - found.change) < _APART_FROM_THE_PEAK:
        return ""
    moved = _by_how_much(size.b / size.a, "above A's", "below A's", "A's")
    return f"That is the peak. At {size_in_words(size.bytes)}, B's bus bandwidth is {moved}."


def _failures(found: Difference) -> Iterator[str]:
    for letter, side in (("A", found.a), ("B", found.b)):
        if side.status == "failed":
            crash = next((note for note in side.notes if note.code == "failed" and note.file), None)
            yield joined(" ", f"{letter} failed, and is compared as far as it got.", crash.finding if crash else "")


def _may_differ_in_work(a: DiffSide, b: DiffSide) -> bool:
    """Whether both sides time steps, and one does not know how much work they are."""
    time_steps = all(side.step_ms and of_unit(side.unit).times_steps for side in (a, b))
    return time_steps and any(of_unit(side.unit).may_differ_in_work for side in (a, b))


def answer(found: Difference) -> list[str]:
    a, b, change = found.a, found.b, found.change
    if change is None and _may_differ_in_work(a, b):
        first = (
            f"In B, {_of_step(a, b, is_same_unit=False)}. It may be other work, so the throughputs cannot be compared"
        )
    elif change is None:
        first = joined("; in B, ", _without_throughput(a, b), _of_step(a, b, is_same_unit=False))
    else:
        first = joined(": ", _of_throughput(a, b, change), _of_step(a, b, is_same_unit=True))
    return list(filter(None, [f"{first}.", _where_the_time_went(found), _away_from_the_peak(found), *_failures(found)]))
