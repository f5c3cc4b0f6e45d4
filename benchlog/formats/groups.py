"""The named groups of a format's patterns, and the column of `Records` that each one fills."""

from msgspec import Struct

from benchlog.model.metrics import MFU, TFLOPS

COLUMNS = {
    "step": "step",
    "epoch": "epoch",
    "clock": "clock_s",
    "throughput": "rate",
    "step_time": "step_time_s",
    "data_time": "data_time_s",
    "mean_throughput": "mean_rate",
    "mean_step_time": "mean_step_time_s",
    "mean_data_time": "mean_data_time_s",
    "samples": "samples",
    "global_batch": "global_batch",
    "skipped": "skipped",
}


class Scaled(Struct, frozen=True):
    """A group that gives another group, or a metric, in a different unit."""

    group: str
    divisor: float


SCALED = {
    "step_time_ms": Scaled("step_time", 1000),
    "clock_ms": Scaled("clock", 1000),
    "tflops": Scaled(TFLOPS.name, 1),
    "mfu_percent": Scaled(MFU.name, 100),
    "memory_mib": Scaled("memory_gib", 1024),
}
MEASURES = ("throughput", "step_time", "step_time_ms", "clock", "clock_ms")
"""A step line must give one of these."""
FIXED = (*COLUMNS, *SCALED, "unit", "median", "steps_per_s", "skipped_total")
"""Any other group of a user's format must be a metric."""
JOB_TOKENS = "job_tokens"
"""In a built-in format, the tokens of the whole job's step."""
LOADING_MS = "loading_ms"
"""In a built-in format, `data_time` in ms. A user's format may have a metric called `data_time_ms`."""
PART = "part_"
"""In a built-in format with no step time, the groups whose names start so add up to it, in seconds."""
DEVICE_THROUGHPUT = "device_throughput"
"""In a built-in format, one device's rate beside the job's. Their ratio is the GPU count."""
