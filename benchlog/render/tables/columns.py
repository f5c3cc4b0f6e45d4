"""How each column is titled and worded. "Median" is always over runs; over the steps of a run it is "p50"."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from benchlog.model import labels
from benchlog.model.metrics import LATENCIES, Metric
from benchlog.render.tables.table import Cells, Column, each, quantities, words
from benchlog.wording import printable


class _Look(NamedTuple):
    title: str
    cells: Cells = quantities
    numeric: bool = True


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


_whole = each("{:,}".format)
_LOOKS = {
    **{f"throughput_{name}": _Look(name) for name in ("sustained", "trimmed", "min", "max", "stdev")},
    **{metric.name: _Look(metric.heading) for metric in LATENCIES.values()},
    **{name: _Look(name.replace("_", " "), _whole) for name in ("runs", "records", "record", "step")},
    **{name: _Look(name.replace("_", " "), _whole) for name in ("old_runs", "new_runs")},
    **{name: _Look(name.replace("_", " ")) for name in ("old", "new", "latest", "throughput", "latency_ms")},
    "throughput_median": _Look("throughput"),
    "throughput_mean": _Look("mean of runs"),
    "throughput_per_gpu": _Look("per GPU"),
    "window_start": _Look("from", _whole),
    "window_stop": _Look("to", _whole),
    "tflops_per_gpu": _Look("TFLOP/s", each("{:,.1f}".format)),
    "spread": _Look("±", each("{:.1%}".format)),
    "mfu": _Look("MFU", each("{:.1%}".format)),
    "efficiency": _Look("efficiency", each("{:.0%}".format)),
    "speedup": _Look("speedup", each("{:,.2f}×".format)),
    "geomean": _Look("geomean", each("{:,.2f}×".format)),
    "speedup_ci95": _Look("95% interval", each(lambda bounds: "{:,.2f}–{:,.2f}".format(*bounds))),
    "speedup_ci95_low": _Look("95% low", each("{:,.2f}".format)),
    "speedup_ci95_high": _Look("95% high", each("{:,.2f}".format)),
    "change": _Look("change", each("{:+.1%}".format)),
    "ci95": _Look("95% interval", each(lambda bounds: "{:+.1%} to {:+.1%}".format(*bounds))),
    "limit": _Look("threshold", each("{:g}%".format, "default"), numeric=False),
    "failed_at": _Look("where", words, numeric=False),
    "scaling_factor": _Look("scaling factor", each("{:.4f}".format)),
    "main_shift": _Look("main shift", each(lambda shift: printable(shift.text), ""), numeric=False),
    "p_value": _Look("p", each(_p_value)),
}
_LOOKS_FOR_A_RUN = {"throughput_median": _Look("p50 rate"), "throughput_mean": _Look("mean rate")}
_SAID_ONCE = ("unit", "phase", "stat", "format", "scope", "basis", "baseline", "path")


def _counts_or_quantities(values: Sequence[float | None]) -> list[str]:
    if all(value is None or value % 1 == 0 for value in values):
        return each("{:,.0f}".format)(values)
    return quantities(values)


def label_column(key: str) -> Column:
    """The column of a label. The topology stays beside the figures, even where every row has the same."""
    cells = each(lambda value: printable(labels.shown(key, value)), "")
    return Column(key, printable(labels.spoken(key)), cells, numeric=False, is_label=key != "topology", optional=True)


def figure_column(key: str, metrics: Mapping[str, Metric], *, of_runs: bool = False) -> Column:
    if of_runs and key in _LOOKS_FOR_A_RUN:
        return Column(key, *_LOOKS_FOR_A_RUN[key])
    if key in _LOOKS:
        return Column(key, *_LOOKS[key])
    if metric := metrics.get(key):
        return Column(key, printable(metric.heading), quantities if metric.unit else _counts_or_quantities)
    return Column(key, printable(key.replace("_", " ")), words, numeric=False, is_label=key in _SAID_ONCE)
