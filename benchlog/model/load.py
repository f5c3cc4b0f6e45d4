"""Serving results whose throughput only repeats the rate at which requests were sent."""

from collections.abc import Sequence

from benchlog.model import labels
from benchlog.model.facts import numeric_fact
from benchlog.model.metric_lookup import known_metrics
from benchlog.model.metrics import LATENCIES, MEAN_REQUEST_RATE, REQUESTS_SERVED, Metric
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, Run

# A judgement. A server that keeps up still falls a little short, since its time includes the wait for the last answer.
_KEEPS_UP = 0.9
TELLING_LATENCIES = ("tpot_p50_ms", LATENCIES["p50"].name)
"""The metrics that show such a server's speed, the better first."""


def load_bound_note(run: Run) -> Note | None:
    sent = numeric_fact(run.facts, MEAN_REQUEST_RATE) or labels.amount(run.labels, "request_rate")
    served = run.metrics.get(REQUESTS_SERVED.name)
    if not run.traits.has_load or not sent or not served or served < _KEEPS_UP * sent:
        return None
    return note("load-bound", "It served the requests as fast as they were sent.")


def is_load_bound(config: Config) -> bool:
    return any(map(load_bound_note, config.used))


def follows_the_load(metric: Metric) -> bool:
    return metric.name.startswith("throughput") or metric.name.endswith("_per_s")


def telling_latency(configs: Sequence[Config]) -> Metric | None:
    """The first of `TELLING_LATENCIES` that all these configs have."""
    names = (name for name in TELLING_LATENCIES if all(config.value(name) for config in configs))
    return next((known_metrics(configs)[name] for name in names), None)
