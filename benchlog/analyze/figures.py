"""The figures of a window."""

import numpy as np

from benchlog import stats
from benchlog.model import LATENCY_FIGURES, Columns, Figures

_LOGGED = {f"latency_{name}": name for name in LATENCY_FIGURES}


def throughput(window: Columns) -> Figures:
    return stats.throughput_figures(window["throughput"], window["duration"])


def latency_ms(window: Columns) -> Figures:
    """Where the log gives each record's own percentiles, their median is nearer the truth than those of averages."""
    figures: Figures = dict.fromkeys(LATENCY_FIGURES)
    if "step_time" in window:
        figures = stats.latency_figures(window["step_time"], window["steps"])
    for field in _LOGGED.keys() & window.keys():
        if len(known := window[field][~np.isnan(window[field])]):
            name = _LOGGED[field]
            figures[name] = 1000 * (float(known.max()) if name == "max" else stats.median(known))
    return figures


def sustained(window: Columns, field: str) -> float | None:
    """The mean over time of another logged rate, such as TFLOP/s."""
    if field not in window or not (known := ~np.isnan(window[field])).any():
        return None
    return stats.weighted_mean(window[field][known], window["duration"][known])
