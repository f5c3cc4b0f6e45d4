"""Whether two files hold the same results."""

from collections.abc import Sequence

from benchlog.analyze.configs.pooling import figure_kind
from benchlog.analyze.runs.assembly import Candidate
from benchlog.model.results import Run

_SAME_READING = 0.002
_SAME_RUN = 0.1


def _ratio(one: float | None, other: float | None) -> float | None:
    return one / other if one and other else None


def _same_result(one: Run, other: Run) -> bool:
    """Two formats time a run a little differently, and so do a whole log and a part of it."""
    if one.phase != other.phase:
        return False
    if one.basis == other.basis == "summary" and not one.figure("median") and not other.figure("median"):
        return one.metrics.keys() == other.metrics.keys()
    if figure_kind(one) == figure_kind(other):
        ratio = _ratio(one.figure("median"), other.figure("median"))
    else:
        ratio = _ratio(one.latency_ms["p50"], other.latency_ms["p50"])
    is_read_alike = (one.format, one.window.records) == (other.format, other.window.records)
    return ratio is not None and abs(ratio - 1) <= (_SAME_READING if is_read_alike else _SAME_RUN)


def same_results(first: Sequence[Candidate], second: Sequence[Candidate]) -> bool:
    if len(first) != len(second):
        return False
    return all(_same_result(one.run, other.run) for one, other in zip(first, second, strict=True))
