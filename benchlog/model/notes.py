"""The note catalogue. A message is what was seen, followed by the likely cause and what to do."""

from msgspec import Struct

from benchlog.wording import joined


class Note(Struct, frozen=True):
    """Something doubtful or worth knowing. `level` is `warning` or `info`."""

    code: str
    level: str
    message: str
    file: str | None = None
    line: int | None = None
    seen: str = ""
    advice: str = ""
    """`seen` and `advice` are the two parts of `message`. Results saved by release 1 have only the whole."""

    @property
    def is_warning(self) -> bool:
        return self.level == "warning"

    @property
    def title(self) -> str:
        """A saved document may hold a code that this release lacks."""
        return CATALOGUE[self.code].title if self.code in CATALOGUE else self.code

    @property
    def finding(self) -> str:
        return self.seen or self.message


class Entry(Struct, frozen=True):
    title: str
    advice: str
    level: str = "warning"


CATALOGUE = {
    # How a run ended, and what could be read of it
    "failed": Entry("Failed", "A crashed run may not have reached full speed; fix the cause and run it again."),
    "short": Entry("Short", "The run was stopped early or logs rarely; run it longer, or narrow the window."),
    "empty": Entry(
        "No steps", "The job may not have started; if the log does have steps, see --pattern and --encoding."
    ),
    "ended-early": Entry("Ended early", "It was stopped, is still running, or the log is cut short.", "info"),
    "restart": Entry(
        "Restart", "A rerun or a resume was appended; only the last attempt counts, so split the log to see the others."
    ),
    "bad-lines": Entry(
        "Unreadable lines", "They are cut off, over-long or hold no usable number; check that the log is whole."
    ),
    "unreadable-file": Entry("Unreadable file", "The figures rest on the run's other files; copy this one again."),
    "running-average": Entry("Running averages", "--as-logged gives the logged values, as most scripts do.", "info"),
    "summary": Entry("Summary only", "No window applies, so warm-up is trimmed only if the log did so.", "info"),
    "resumed": Entry("Resumed", "The closing figure still includes loading, evaluation and saving.", "info"),
    "inferred": Entry("Inferred", "No format describes this log; `benchlog explain` says why.", "info"),
    # Labels and units
    "unknown-gpus": Entry(
        "Unknown GPU count", "Neither the path nor the header gives the count; add --set gpus=N for the whole job."
    ),
    "unknown-batch": Entry(
        "Unknown batch", "For samples per second, add --set global_batch=N or put gbsN in the name.", "info"
    ),
    "unknown-seq-len": Entry("Unit not converted", "The sequence length is unknown; add --set seq_len=N."),
    "label-conflict": Entry(
        "Label conflict", "The name may be stale, or mean something else; rename it, or settle it with --set."
    ),
    "unconfirmed": Entry("Unconfirmed", "Nothing else in the log decides it; see `benchlog explain`."),
    "batch-change": Entry("Batch change", "The steps are not alike; measure one stretch with --steps."),
    # Witnesses
    "clock-mismatch": Entry(
        "Clock mismatch",
        "The log's timer misses part of the loop, or a step is not the batch assumed; see `benchlog explain`.",
    ),
    "witness-mismatch": Entry(
        "Figures disagree", "The GPU count, the batch or the rate's scope may be wrong; see `benchlog explain`."
    ),
    # The window
    "stalls": Entry(
        "Stalls",
        "Checkpoints, evaluation, I/O or leftover warm-up are the usual causes; --stat median leaves them out.",
    ),
    "drift": Entry(
        "Drift", "Warm-up, throttling or a changing workload; see `benchlog explain` and choose --warmup and --until."
    ),
    "level-change": Entry("Change of speed", "No one figure describes this run; measure each stretch with --steps."),
    "long-warmup": Entry("Long warm-up", "The figures leave that out; --warmup 0 keeps it."),
    "slow-end": Entry("Slow end", "The figures leave that out; check why the run slowed, or keep it with --warmup N."),
    "few-records": Entry("Few records", "They are too few to show a steady speed; run it longer, or log more often."),
    "no-steady-state": Entry(
        "No steady state", "It is still warming up or is erratic; run it longer, or choose --warmup yourself."
    ),
    "input-bound": Entry(
        "Input-bound", "This measures the data loader too; add loader workers, or benchmark on synthetic data."
    ),
    "straggler": Entry("Straggler", "A slow GPU, link or data shard holds the job back; check that rank's host."),
    "skipped-updates": Entry(
        "Skipped updates", "A skipped update does less work, so this is no measure of training; fix the overflow."
    ),
    "impossible-mfu": Entry("MFU over 100%", "It assumes the peak of another device, or the rate is wrong."),
    "no-flops": Entry("No TFLOP/s", "Give params=8e9, gpus=N and seq_len=N with --set.", "info"),
    # Inference
    "failed-requests": Entry("Failed requests", "The figures cover only the rest, so they flatter the server."),
    "lost-tokens": Entry(
        "Tokens not returned", "The server counted tokens that it never sent, so the rate is too high."
    ),
    "cut-off": Entry("Cut off", "It gives the figures that are left; copy the file again."),
    "no-throughput": Entry("No throughput", "The result's other figures are kept.", "info"),
    # Configs
    "no-score": Entry("No score", "--metric time_to_train_min compares the runs that did converge."),
    "left-out": Entry("Incomplete", "The figures rest on the other runs; run these again."),
    "noisy-repeats": Entry(
        "Noisy repeats", "The machine was busy, or these are different experiments; compare them with `benchlog parse`."
    ),
    "merged": Entry("Merged", "They may be different experiments; change --by or --ignore to keep them apart."),
    "no-baseline": Entry("No baseline", "Where labels differ in name only, pair the rows with --by or --ignore."),
    "implausible-speedup": Entry(
        "Implausible speedup",
        "The rate's scope or the GPU count is probably wrong; see `benchlog explain` and --scope.",
    ),
    # Comparisons
    "inconclusive": Entry("Inconclusive", "More runs on each side would settle it."),
    "single-run": Entry("Single run", "Noise cannot be estimated; use two or more runs a side.", "info"),
    "unlike-runs": Entry("Unlike runs", "The change may come from that; measure both the same way."),
    "labels-differ": Entry("Labels differ", "They were paired by their paths or their other labels.", "info"),
    "averaged": Entry("Averaged records", "", "info"),
}


def note(code: str, seen: str, file: str | None = None, line: int | None = None, *, advice: str = "") -> Note:
    """`advice` replaces the catalogue's."""
    entry = CATALOGUE[code]
    advice = advice or entry.advice
    return Note(code, entry.level, joined(" ", seen, advice), file, line, seen, advice)
