"""From PATHs and options to results."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from benchlog import labels
from benchlog.analyze.configs import check_grouping, configs_of, keep_wanted, label_names
from benchlog.analyze.speedup import with_speedups
from benchlog.discover.jobs import find_jobs
from benchlog.discover.layouts import compile_layout
from benchlog.discover.walk import File, common_parent, walk
from benchlog.errors import BenchlogError, counted, listing
from benchlog.files import reason
from benchlog.model import Run, Skipped
from benchlog.pipeline.labelling import Candidate, told_apart
from benchlog.pipeline.pool import Progress, run_jobs
from benchlog.pipeline.saved import inherited, runs_of
from benchlog.read.document import Saved, is_results, read_document
from benchlog.read.schema import Formats
from benchlog.results import Results
from benchlog.settings import Options, Settings, settings_from

if TYPE_CHECKING:
    from concurrent.futures import Executor

STDIN = "-"
_STREAM_FOLDERS = ("/dev", "/dev/fd", "/proc/self/fd")


class Inputs(NamedTuple):
    """The PATHs, by what they turned out to be."""

    given: Sequence[str]
    logs: list[str]
    streams: list[File]
    saved: list[Saved]


def _spooled(path: str, folder: str) -> File:
    """A stream can be read only once, and a log may be needed twice."""
    import shutil

    from xopen import xopen

    location = os.path.join(folder, "stdout")
    try:
        with (
            open(location, "wb") as copy,
            xopen(sys.stdin.buffer if path == STDIN else path, "rb", threads=0) as stream,
        ):
            shutil.copyfileobj(stream, copy)
    except Exception as error:  # each decompressor has errors of its own
        raise BenchlogError(f"cannot read {path}: {reason(error)}. Save it to a file and give that.") from None
    return File(path, location, os.path.getsize(location))


@contextmanager
def opened(paths: Sequence[str], options: Options) -> Iterator[Inputs]:
    paths = paths or options.get("paths") or ["logs"]
    if list(paths) == ["logs"] and not os.path.lexists("logs"):
        raise BenchlogError("./logs does not exist. Give a PATH, or set `paths` in benchlog.toml.")
    inputs = Inputs(paths, [], [], [])
    with ExitStack() as stack:
        for path in dict.fromkeys(paths):
            stream = None
            if path == STDIN or (os.path.dirname(path) in _STREAM_FOLDERS and os.path.exists(path)):
                import tempfile

                stream = _spooled(path, stack.enter_context(tempfile.TemporaryDirectory()))
            location = stream.location if stream else path
            if os.path.isfile(location) and is_results(location):
                inputs.saved.append(read_document("standard input" if path == STDIN else path, location))
            elif stream:
                inputs.streams.append(stream)
            else:
                inputs.logs.append(path)
        yield inputs


def _read_logs(
    inputs: Inputs, settings: Settings, executor: "Executor | None", progress: Progress | None
) -> tuple[list[Run], list[Skipped]]:
    Formats(settings)  # a wrong pattern or layout is refused here, before any worker starts
    if settings.layout:
        compile_layout(settings.layout)
    files, skipped = walk(inputs.logs)
    outcomes = run_jobs(find_jobs(files), common_parent(inputs.logs), settings, executor, progress) if files else []
    for stream in inputs.streams:
        outcomes += run_jobs(find_jobs([stream]), stream.location, settings._replace(layout=None), None, progress)
    skipped += [outcome for outcome in outcomes if isinstance(outcome, Skipped)]
    return told_apart([outcome for outcome in outcomes if isinstance(outcome, Candidate)]), sorted(skipped)


def nothing_recognised(inputs: Inputs, runs: Sequence[Run], skipped: Sequence[Skipped]) -> BenchlogError:
    looked_at = [*skipped, *(Skipped(file, "no known step lines") for run in runs for file in run.files)]
    reasons = Counter(entry.reason for entry in looked_at)
    examples = {entry.reason: entry.path for entry in reversed(looked_at)}
    told = [
        f"{examples[why]}{f' and {count - 1} more' if count > 1 else ''}: {why}"
        for why, count in reasons.most_common(3)
    ]
    detail = f" ({'; '.join(told)})" if told else ""
    return BenchlogError(
        f"no log recognised in {listing(inputs.given, 3)}. Looked at {counted(len(looked_at), 'file')}{detail}. "
        "For another format give --pattern, and for text that is not UTF-8 give --encoding."
    )


def check_usable(inputs: Inputs, results: Results) -> None:
    """Runs that crashed are a result. Runs that were not recognised, or that the options leave nothing of, are not."""
    runs, settings = results.runs, results.settings
    if all(run.status == "empty" for run in runs):
        raise nothing_recognised(inputs, runs, results.skipped)
    if not any(config.runs for config in results.configs) and (most := max(run.window.records for run in runs)):
        raise BenchlogError(
            f"the window {settings.cut_for(runs[0].path)} is empty in every run. "
            f"The longest has {counted(most, 'record')}; choose a window inside them, or give none."
        )
    measured = [run for run in runs if run.unit]
    if measured and all(any(note.code == "unknown-seq-len" for note in run.notes) for run in measured):
        raise BenchlogError(f"--unit {settings.unit} needs a sequence length and a batch. Add --set seq_len=N.")


def gather(
    inputs: Inputs,
    options: Options,
    *,
    speedups: bool = False,
    beside: Sequence[Saved] = (),
    executor: "Executor | None" = None,
    progress: Progress | None = None,
) -> Results:
    """`speedups` adds what only `speedup` reports. Logs are read as the documents `beside` them were."""
    settings = settings_from(inherited([*beside, *inputs.saved], options))
    runs, skipped = _read_logs(inputs, settings, executor, progress)
    seen = set()
    for saved in inputs.saved:
        own = runs_of(saved, options)
        keys = [(run.path, run.phase, *run.throughput.values()) for run in own]
        runs += [run for run, key in zip(own, keys, strict=True) if key not in seen]
        seen.update(keys)
        skipped += saved.skipped
    if not runs:
        raise nothing_recognised(inputs, runs, skipped)
    check_grouping(runs, Settings(by=options.get("by", ()), ignore=options.get("ignore", ())))
    runs = keep_wanted(runs, settings)
    names = label_names(runs)
    places = {own: labels.sort_key(dict(own), names) for own in {tuple(run.labels.items()) for run in runs}}
    runs.sort(key=lambda run: (places[tuple(run.labels.items())], labels.natural(run.repeat or ""), run.path))
    configs = with_speedups(configs_of(runs, settings), settings.baseline, speedups)
    return Results(tuple(runs), tuple(configs), tuple(skipped), settings)
