"""Losses that a throughput cannot show: in the latency of a server that keeps up, and away from a collective's peak."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from benchlog import stats
from benchlog.analyze.verdicts.terms import Terms
from benchlog.model.collectives import size_in_words
from benchlog.model.load import is_load_bound, telling_latency
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, Run
from benchlog.wording import joined, listing

LATENCY_PERCENT = 10.0  # a judgement: twice the threshold for single runs, since nobody asked for this metric
BANDWIDTH_PERCENT = 40.0  # in real healthy logs of nccl-tests, single sizes are 25% apart, and none of these 40%
LEAST_SIZE = 1 << 20  # a smaller message takes mostly its latency, which is far noisier


def watched_latency(ends: Sequence[Config]) -> Metric | None:
    """The latency to judge beside the throughput, where that repeats the load at either end of a comparison."""
    return telling_latency(ends) if any(map(is_load_bound, ends)) else None


def latency_threshold(terms: Terms, latency: Metric, runs: Iterable[Run]) -> float:
    percent = terms.percent_for(latency, runs, least=LATENCY_PERCENT)
    return (LATENCY_PERCENT if percent is None else percent) / 100


def bandwidth_threshold(terms: Terms, runs: Iterable[Run]) -> float:
    return max(BANDWIDTH_PERCENT, terms.percent_for(THROUGHPUT, runs) or 0) / 100


def advice_on(latency: Metric) -> str:
    return f"The throughput only repeats the rate of requests; --metric {latency.name} shows the loss."


def loss_of_latency(latency: Metric, change: float, now_ms: float, when: str = "") -> Note:
    rose = joined(" ", f"Its {latency.title} rose by {change:.0%}", when)
    seen = f"{rose}, from {now_ms / (1 + change):,.4g} to {now_ms:,.4g} ms."
    return note("hidden-loss", seen, advice=advice_on(latency))


def large_messages(runs: Iterable[Run]) -> dict[int, list[float]]:
    """The bus bandwidths of these runs at each size that is large enough to be judged."""
    return stats.grouped((size, busbw) for run in runs for size, busbw in run.curve if size >= LEAST_SIZE)


def loss_of_bandwidth(changes: Mapping[int, float], threshold: float, when: Mapping[int, str] = {}) -> Note | None:
    """Finds a loss at the largest message, or at two sizes in a row.

    `changes` has the relative change at each size, and `when` words the point of a trend at which that came.
    """
    sizes = sorted(changes)
    lower = {size for size in sizes if changes[size] <= -threshold + 1e-12}
    lost = lower.intersection(sizes[-1:]).union(*(pair for pair in pairwise(sizes) if lower.issuperset(pair)))
    if not lost:
        return None
    worst = min(lost, key=changes.__getitem__)
    seen = joined(" ", f"Its bus bandwidth at {size_in_words(worst)} fell by {-changes[worst]:.0%}", when.get(worst))
    if others := [size_in_words(size) for size in sorted(lost - {worst})]:
        seen += f". It also lost {threshold:.0%} or more at {listing(others, 3)}"
    return note("hidden-loss", f"{seen}.")
