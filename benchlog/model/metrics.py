"""A metric is a number that describes a run. One name serves JSON, CSV and every option."""

from typing import Literal

from msgspec import Struct

THROUGHPUT_FIGURES = ("sustained", "mean", "median", "trimmed", "min", "max", "stdev")
SPREAD_FIGURES = ("mean", "median", "stdev", "min", "max")
LATENCY_FIGURES = ("mean", "p50", "p90", "p95", "p99", "max")

Better = Literal["higher", "lower"]
Reduction = Literal["last", "max", "mean", "median"]
"""The last or the highest of all a run's records; or, inside the window, the mean over time or the median."""


class Metric(Struct, frozen=True, cache_hash=True):
    name: str
    title: str
    unit: str
    better: Better
    over: Reduction = "mean"
    column: int = 0
    """Its place among the metrics of the default table, or 0 to stay out of it."""

    @property
    def heading(self) -> str:
        return f"{self.title} {self.unit}".strip()


THROUGHPUT = Metric("throughput", "throughput", "", "higher")
FIRST_STEP = Metric("first_step_s", "first step", "s", "lower")
DATA_TIME = Metric("data_time_ms", "data", "ms", "lower")
LATENCIES = {figure: Metric(f"latency_{figure}_ms", figure, "ms", "lower") for figure in LATENCY_FIGURES}
TFLOPS = Metric("tflops_per_gpu", "TFLOP/s", "", "higher")
MFU = Metric("mfu", "MFU", "", "higher")
TIME_TO_TRAIN = Metric("time_to_train_min", "time to train", "min", "lower", column=2)
SCORE = Metric("mlperf_score_min", "score", "min", "lower", column=1)
MLPERF_LATENCY = Metric("mlperf_latency_ms", "MLPerf latency", "ms", "lower", column=1)
EPOCH_TIME = Metric("epoch_time_s", "epoch time", "s", "lower", column=1)
RUN_TIME = Metric("run_time_s", "run time", "s", "lower", column=1)
COST = Metric("cost_per_million", "cost per million", "", "lower", column=99)
REQUESTS_SERVED = Metric("requests_per_s", "requests/s", "", "higher")
MEAN_REQUEST_RATE = "mean_request_rate"
"""The fact with the requests a second that a ramp of rates sends on average."""
MEAN_LENGTHS = {"input": "mean_input_len", "output": "mean_output_len"}
"""The facts with the tokens that a request was measured to have."""

WITH_A_FIELD = (TFLOPS, MFU)
"""The document has a field for each of these, so they are not repeated in `metrics`."""

PER_GPU = Metric("throughput_per_gpu", "throughput per GPU", "", "higher")
ALWAYS_KNOWN = {metric.name: metric for metric in (THROUGHPUT, PER_GPU, *LATENCIES.values(), *WITH_A_FIELD)}
OF_CONFIGS = {
    metric.name: metric
    for metric in (
        *(Metric(f"throughput_{figure}", f"{figure} throughput", "", "higher") for figure in ("mean", "min", "max")),
        Metric("speedup", "speedup", "", "higher"),
        Metric("efficiency", "efficiency", "", "higher"),
        Metric("spread", "spread", "", "lower"),
    )
}
"""Figures that configs can be ranked by, and that no single run has."""
ALIASES = {"throughput_median": THROUGHPUT.name} | {f"latency_{name}": one.name for name, one in LATENCIES.items()}
