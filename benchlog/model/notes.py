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
        """The catalogue's title, or else the code, since a saved document may hold one that this release lacks."""
        return CATALOGUE[self.code].title if self.code in CATALOGUE else self.code

    @property
    def finding(self) -> str:
        return self.seen or self.message


class NoteType(Struct, frozen=True):
    title: str
    advice: str
    level: str = "warning"


OF_THE_FIGURE = frozenset(
    (
        *("failed", "short", "clock-mismatch", "witness-mismatch", "unconfirmed", "level-change", "no-steady-state"),
        *("batch-change", "skipped-updates", "failed-requests", "lost-tokens", "several-runs", "impossible-flops"),
    )
)
"""The warnings that a figure may be far off. Whatever rests on that figure carries them."""

OF_SPEEDUPS = ("no-baseline", "doubtful-baseline", "implausible-speedup", "equal-work", "shared-baseline", "load-bound")
"""They say nothing where a config is held against another than its baseline."""

CATALOGUE = {
    # How a run ended, and what could be read of it
    "failed": NoteType("Failed", "A crashed run may not have reached full speed; fix the cause and run it again."),
    "short": NoteType("Short", "The run was stopped early or logs rarely; run it longer, or narrow the window."),
    "empty": NoteType("Empty", "The job may not have started; if the file does have a speed, name it with --field."),
    "ended-early": NoteType("Ended early", "It was stopped, is still running, or the log is cut short.", "info"),
    "restart": NoteType(
        "Restart", "A rerun or a resume was appended; only the last attempt counts, so split the log to see the others."
    ),
    "crashed-restart": NoteType(
        "Crashed restart", "The figures are of the earlier run, and the gates count the crash; fix it and run again."
    ),
    "several-runs": NoteType("Several runs", "The figure mixes them; give each job a file or a folder of its own."),
    "bad-lines": NoteType(
        "Unreadable lines", "They are cut off, over-long or hold no usable number; check that the log is whole."
    ),
    "unreadable-file": NoteType("Unreadable file", "The figures rest on the run's other files; copy this one again."),
    "running-average": NoteType("Running averages", "--as-logged gives the logged values, as most scripts do.", "info"),
    "summary": NoteType("Summary only", "No window applies, so warm-up is trimmed only if the log did so.", "info"),
    "resumed": NoteType("Resumed", "The closing figure still includes loading, evaluation and saving.", "info"),
    "corrected": NoteType("Corrected", "The log's own figure is wrong; `benchlog explain` shows the line.", "info"),
    "inferred": NoteType("Inferred", "No format describes this log; `benchlog explain` says why.", "info"),
    "with-validation": NoteType("With validation", "The training alone is quicker, and may scale better.", "info"),
    # Labels and units
    "unknown-gpus": NoteType(
        "Unknown GPU count", "Neither the path nor the header gives the count; add --set gpus=N for the whole job."
    ),
    "unknown-batch": NoteType("Unknown batch", "", "info"),
    "unknown-seq-len": NoteType("Unit not converted", "The sequence length is unknown; add --set seq_len=N."),
    "label-conflict": NoteType(
        "Label conflict", "The name may be stale, or mean something else; rename it, or settle it with --set."
    ),
    "guessed": NoteType("Guessed", "--layout overrules it.", "info"),
    "unconfirmed": NoteType("Unconfirmed", "Nothing else in the log decides it; see `benchlog explain`."),
    "batch-change": NoteType("Batch change", "The steps are not alike; measure one stretch with --steps."),
    # Witnesses
    "clock-mismatch": NoteType(
        "Clock mismatch",
        "The log's timer misses part of the loop, or a step is not the batch assumed; see `benchlog explain`.",
    ),
    "witness-mismatch": NoteType(
        "Figures disagree", "The GPU count, the batch or the rate's scope may be wrong; see `benchlog explain`."
    ),
    # The window
    "stalls": NoteType(
        "Stalls",
        "Checkpoints, evaluation, I/O or leftover warm-up are the usual causes; --stat median leaves them out.",
    ),
    "drift": NoteType(
        "Drift", "Warm-up, throttling or a changing workload; see `benchlog explain` and choose --warmup and --until."
    ),
    "level-change": NoteType("Change of speed", "No one figure describes this run; measure each stretch with --steps."),
    "long-warmup": NoteType("Long warm-up", "The figures leave that out; --warmup 0 keeps it."),
    "slow-end": NoteType(
        "Slow end", "The figures leave that out; check why the run slowed, or keep it with --warmup N."
    ),
    "few-records": NoteType(
        "Few records", "They are too few to show a steady speed; run it longer, or log more often."
    ),
    "no-steady-state": NoteType(
        "No steady state", "It is still warming up or is erratic; run it longer, or choose --warmup yourself."
    ),
    "input-bound": NoteType(
        "Input-bound", "This measures the data loader too; add loader workers, or benchmark on synthetic data."
    ),
    "straggler": NoteType("Straggler", "A slow GPU, link or data shard holds the job back; check that rank's host."),
    "skipped-updates": NoteType(
        "Skipped updates", "A skipped update does less work, so this is no measure of training; fix the overflow."
    ),
    "impossible-mfu": NoteType("MFU over 100%", "It assumes the peak of another device, or the rate is wrong."),
    "impossible-flops": NoteType(
        "Impossible TFLOP/s", "Its timer may stop before the device is done, or the figure is the whole job's."
    ),
    "assumed-peak": NoteType("Assumed peak", "The throughput is sound; --set peak_tflops=N gives the true MFU."),
    "no-flops": NoteType("No TFLOP/s", "Give params=8e9, gpus=N and seq_len=N with --set.", "info"),
    "no-cost": NoteType("No cost", "Give gpu_hour_price=2.5, gpus=N and global_batch=N with --set.", "info"),
    # Serving
    "failed-requests": NoteType("Failed requests", "The figures cover only the rest, so they flatter the server."),
    "lost-tokens": NoteType(
        "Tokens not returned", "The server counted tokens that it never sent, so the rate is too high."
    ),
    "load-bound": NoteType("Load-bound", "Its throughput measures the load, and its latency the server.", "info"),
    "cut-off": NoteType("Cut off", "It gives the figures that are left; copy the file again."),
    "no-throughput": NoteType("No throughput", "The result's other figures are kept.", "info"),
    # Configs
    "no-score": NoteType("No score", "--metric time_to_train_min compares the runs that did converge."),
    "left-out": NoteType("Incomplete", "The figures rest on the other runs; run these again."),
    "noisy-repeats": NoteType(
        "Noisy repeats", "The machine was busy, or these are different experiments; `benchlog diff` compares two."
    ),
    "merged": NoteType("Merged", "They may be different experiments; change --by or --ignore to keep them apart."),
    "no-baseline": NoteType("No baseline", ""),
    "doubtful-baseline": NoteType("Doubtful baseline", "The speedup is as doubtful; mend that, or change --baseline."),
    "equal-work": NoteType("Equal work", "", "info"),
    "shared-baseline": NoteType("Shared baseline", "", "info"),
    "joined": NoteType("Joined", "A [[runs]] rule that gives it labels settles it either way."),
    "implausible-speedup": NoteType(
        "Implausible speedup",
        "`benchlog diff` shows what differs from the baseline, and `benchlog explain` where the GPU count is from.",
    ),
    # Comparisons
    "inconclusive": NoteType("Inconclusive", "More runs on each side would settle it."),
    "hidden-loss": NoteType("Hidden loss", "The peak cannot show that; `benchlog diff` lists the sizes that moved."),
    "wide-interval": NoteType("Wide interval", "More runs on each side would narrow it.", "info"),
    "beyond-limit": NoteType("Beyond the limit", "A config that leaves the limits of --where fails the gate."),
    "broken-points": NoteType("Broken points", "A point with no ok run has no value; run those again."),
    "reordered": NoteType("Reordered", "A shell sorts names as text; pad the numbers with zeros, or list the PATHs."),
    "single-run": NoteType("Single run", "Noise cannot be estimated; use two or more runs a side.", "info"),
    "unlike-runs": NoteType("Unlike runs", "The change may come from that; measure both the same way."),
    "labels-differ": NoteType("Labels differ", "They were paired by their paths or their other labels.", "info"),
    "averaged": NoteType("Averaged records", "", "info"),
    # Outliers
    "no-peers": NoteType("No peers", "Its runs failed, or their labels are its own; `benchlog table` shows them."),
    "inseparable": NoteType("Inseparable", "Any of them may be at fault; test each with another partner."),
    "fewer-gpus": NoteType(
        "Fewer GPUs", "Check it with nvidia-smi; if it is a smaller node, leave it out with --where."
    ),
    "far-above": NoteType("Far above", "The others may all be slow, which hides them; or it is other hardware."),
    "within-noise": NoteType("Within noise", "Its peers vary as much, or its partners or links explain it.", "info"),
    "slow-link": NoteType("Slow together", "No one member explains these; check the links between them.", "info"),
    "not-judged": NoteType("Not judged", "`benchlog table` shows their labels.", "info"),
}


def note(code: str, seen: str, file: str | None = None, line: int | None = None, *, advice: str = "") -> Note:
    """Makes a note from the catalogue. `advice` replaces the catalogue's."""
    entry = CATALOGUE[code]
    advice = advice or entry.advice
    return Note(code, entry.level, joined(" ", seen, advice), file, line, seen, advice)
