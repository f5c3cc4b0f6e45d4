"""From inputs and options to results."""

import os
from collections import Counter
from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from benchlog.analyze.configs import selection
from benchlog.analyze.configs.derived import check_per, with_derived_metrics
from benchlog.analyze.configs.pooling import configs_of
from benchlog.analyze.configs.ranking import ranked
from benchlog.analyze.configs.speedup import with_speedups
from benchlog.analyze.runs.disambiguate import broken_repeats, disambiguate_labels, with_facts_as_labels
from benchlog.analyze.runs.side_files import with_side_files
from benchlog.discover.jobs import find_jobs
from benchlog.discover.layouts import compile_layout
from benchlog.discover.walk import common_parent, walk
from benchlog.errors import BenchlogError
from benchlog.formats.registry import Formats
from benchlog.model.results import FOREIGN, NO_STEPS, Run, Skipped
from benchlog.pipeline.inputs import Inputs
from benchlog.pipeline.job import Outcomes
from benchlog.pipeline.pool import Workers, run_jobs
from benchlog.pipeline.saved import inherited, runs_of
from benchlog.results import Origin, Results
from benchlog.settings import Options, Settings, settings_from
from benchlog.store.load import Saved
from benchlog.wording import counted, listing


def _read_logs(inputs: Inputs, settings: Settings, workers: Workers) -> tuple[list[Run], list[Skipped]]:
    Formats(settings)  # a wrong pattern or layout is refused here, before any worker starts
    if settings.layout:
        compile_layout(settings.layout)
    files, skipped = walk(inputs.logs)
    outcomes = Outcomes()
    if files:
        parent = common_parent(map(os.path.abspath, inputs.logs))
        outcomes.extend(run_jobs(find_jobs(files), parent, settings, workers))
    for stream in inputs.streams:
        unnamed = settings._replace(layout=None)
        outcomes.extend(run_jobs(find_jobs([stream]), stream.location, unnamed, replace(workers, executor=None)))
    adopted = broken_repeats(outcomes.possible_repeats, outcomes.candidates)
    adopted_files = {file for candidate in adopted for file in candidate.run.files}
    skipped += [entry for entry in outcomes.skipped if entry.path not in adopted_files]
    return disambiguate_labels([*with_side_files(outcomes.candidates), *adopted]), sorted(skipped)


def _nothing_recognised(inputs: Inputs, runs: Sequence[Run], skipped: Sequence[Skipped]) -> BenchlogError:
    named = {entry.path for entry in skipped}
    looked_at = [*skipped, *(Skipped(file, NO_STEPS) for run in runs for file in run.files if file not in named)]
    examples = {entry.reason: entry.path for entry in reversed(looked_at)}
    cases = []
    counts = Counter(entry.reason for entry in looked_at).most_common()
    for reason, count in sorted(counts, key=lambda case: case[0] in FOREIGN)[:3]:
        others = f" and {count - 1} more" if count > 1 else ""
        cases.append(f"{examples[reason]}{others}: {reason}")
    detail = f" ({'; '.join(cases)})" if cases else ""
    return BenchlogError(
        f"no log recognised in {listing(inputs.given, 3)}. Looked at {counted(len(looked_at), 'file')}{detail}. "
        "For another format give --pattern, and for text that is not UTF-8 give --encoding."
    )


def check_usable(inputs: Inputs, results: Results) -> None:
    """Runs that crashed are a result. Runs that were not recognised, or that the options leave nothing of, are not."""
    runs, settings = results.runs, results.settings
    if all(run.status == "empty" for run in runs) and "status" not in settings.where:
        raise _nothing_recognised(inputs, runs, results.skipped)
    if not any(config.runs for config in results.configs) and (most := max(run.window.records for run in runs)):
        raise BenchlogError(
            f"the window {settings.cut_for(runs[0].path)} is empty in every run. "
            f"The longest has {counted(most, 'record')}; choose a window inside them, or give none."
        )
    measured = [run for run in runs if run.unit]
    if measured and all(any(note.code == "unknown-seq-len" for note in run.notes) for run in measured):
        raise BenchlogError(f"--unit {settings.unit} needs a sequence length and a batch. Add --set seq_len=N.")


def _fingerprint(run: Run) -> Hashable:
    """The same run may have been given by another path, but two runs do not agree in every digit of every figure."""
    has_own_digits = bool(run.throughput["stdev"])
    name = os.path.basename(run.path) if has_own_digits else os.path.normpath(run.path)
    return name, run.repeat, run.phase, run.window.records, *run.throughput.values()


def _with_saved(runs: list[Run], documents: Sequence[Saved], options: Options) -> list[Run]:
    """A run given twice counts once, as it was saved."""
    saved_runs: list[Run] = []
    seen: set[Hashable] = set()
    for document in documents:
        unseen = [run for run in runs_of(document, options) if _fingerprint(run) not in seen]
        saved_runs += unseen
        seen.update(map(_fingerprint, unseen))
    if not seen:
        return runs
    return [run for run in runs if _fingerprint(run) not in seen] + saved_runs


def gather(
    inputs: Inputs, options: Options, workers: Workers, *, speedups: bool = False, beside: Sequence[Saved] = ()
) -> Results:
    """`speedups` adds what only `speedup` reports. Logs are read as the documents `beside` them were."""
    settings = settings_from(inherited(inputs, beside, options))
    runs, skipped = _read_logs(inputs, settings, workers)
    runs = _with_saved(runs, inputs.saved, options)
    skipped = list(dict.fromkeys([*skipped, *(entry for document in inputs.saved for entry in document.skipped)]))
    if not runs:
        raise _nothing_recognised(inputs, runs, skipped)
    selection.check_grouping(runs, options)
    runs = with_facts_as_labels(runs, settings.named_labels())
    runs = selection.in_order(selection.keep_wanted(runs, settings))
    check_per(runs, options.get("per", ()))
    runs = [with_derived_metrics(run, settings) for run in runs]
    configs = with_speedups(configs_of(runs, settings), settings, in_full=speedups)
    if settings.ranks_by or settings.bounds():
        configs = ranked(configs, settings)
        runs = [run for config in configs for run in config.members]
    origin = Origin(" ".join(inputs.given), inputs.root(), inputs.is_one_log)
    return Results(tuple(runs), tuple(configs), tuple(skipped), settings, origin)
