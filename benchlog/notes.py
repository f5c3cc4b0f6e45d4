"""The note catalogue. A message is what was seen, followed by the catalogue's likely cause and what to do."""

from typing import NamedTuple

from benchlog.model import Note


class Entry(NamedTuple):
    title: str
    advice: str
    level: str = "warning"


CATALOGUE = {
    "failed": Entry("Failed", "A crashed run may not have reached full speed; fix the cause and run it again."),
    "short": Entry("Short", "The run was stopped early or logs rarely; run it longer, or narrow the window."),
    "empty": Entry(
        "No steps", "The job may not have started; if the log does have steps, see --pattern and --encoding."
    ),
    "restart": Entry(
        "Restart", "A rerun or a resume was appended; only the last attempt counts, so split the log to see the others."
    ),
    "bad-lines": Entry(
        "Unreadable lines", "They are cut off, over-long or hold no usable number; check that the log is whole."
    ),
    "left-out": Entry("Incomplete", "The figures rest on the other runs; run these again."),
    "noisy-repeats": Entry(
        "Noisy repeats", "The machine was busy, or these are different experiments; compare them with `benchlog parse`."
    ),
    "merged": Entry("Merged", "They may be different experiments; change --by or --ignore to keep them apart."),
    "no-baseline": Entry("No baseline", "Where labels differ in name only, pair the rows with --by or --ignore."),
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
    "implausible-speedup": Entry(
        "Implausible speedup",
        "The rate's scope or the GPU count is probably wrong; see `benchlog explain` and --scope.",
    ),
    "stalls": Entry(
        "Stalls",
        "Checkpoints, evaluation, I/O or leftover warm-up are the usual causes; --stat median leaves them out.",
    ),
    "drift": Entry(
        "Drift", "Warm-up, throttling or a changing workload; see `benchlog explain` and choose --warmup and --until."
    ),
    "no-steady-state": Entry(
        "No steady state", "It is still warming up or is erratic; run it longer, or choose --warmup yourself."
    ),
    "input-bound": Entry(
        "Input-bound", "This measures the data loader too; add loader workers, or benchmark on synthetic data."
    ),
    "straggler": Entry("Straggler", "A slow GPU, link or data shard holds the job back; check that rank's host."),
    "clock-mismatch": Entry(
        "Clock mismatch",
        "The log's timer misses part of the loop, or a step is not the batch assumed; see `benchlog explain`.",
    ),
    "running-average": Entry("Running averages", "--as-logged gives the logged values, as most scripts do.", "info"),
    "summary": Entry("Summary only", "No window applies, so warm-up is trimmed only if the log did so.", "info"),
    "inconclusive": Entry("Inconclusive", "More runs on each side would settle it."),
    "single-run": Entry("Single run", "Noise cannot be estimated; use two or more runs a side.", "info"),
}


def note(code: str, seen: str, file: str | None = None, line: int | None = None) -> Note:
    entry = CATALOGUE[code]
    return Note(code, entry.level, f"{seen} {entry.advice}", file, line)


def entry_of(found: Note) -> Entry:
    """A saved document may hold a code that this release lacks."""
    return CATALOGUE.get(found.code) or Entry(found.code, "", found.level)


def seen_in(found: Note) -> str:
    """The message without its advice."""
    return found.message.removesuffix(entry_of(found).advice).strip()
