"""From inputs and options to results."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from benchlog.analyze.configs import selection, usable
from benchlog.analyze.configs.derived import check_per, with_derived_metrics
from benchlog.analyze.configs.pooling import configs_of
from benchlog.analyze.configs.ranking import ranked
from benchlog.analyze.configs.speedup import with_speedups
from benchlog.analyze.runs.disambiguate import with_facts_as_labels
from benchlog.analyze.runs.jobs import Outcomes
from benchlog.analyze.runs.study import runs_of_logs, with_saved
from benchlog.discover.jobs import find_jobs
from benchlog.discover.layouts import compile_layout
from benchlog.discover.walk import common_parent, walk
from benchlog.formats.registry import Formats
from benchlog.model.results import Run, Skipped
from benchlog.pipeline.inputs import Inputs
from benchlog.pipeline.pool import Workers, run_jobs
from benchlog.results import Origin, Results
from benchlog.settings import Options, Settings, settings_from
from benchlog.store.load import Saved
from benchlog.store.method import inherited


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
    runs, unused = runs_of_logs(outcomes)
    return runs, sorted([*skipped, *unused])


def check_usable(inputs: Inputs, results: Results) -> None:
    usable.check_usable(inputs.given, results.configs, results.skipped, results.settings)


def gather(
    inputs: Inputs, options: Options, workers: Workers, *, speedups: bool = False, beside: Sequence[Saved] = ()
) -> Results:
    """Reads the inputs as the documents `beside` them were read. `speedups` adds what only `speedup` reports."""
    settings = settings_from(inherited(inputs.saved, beside, options, is_one_input=len(inputs.given) == 1))
    runs, skipped = _read_logs(inputs, settings, workers)
    runs = with_saved(runs, inputs.saved, options)
    skipped = list(dict.fromkeys([*skipped, *(entry for document in inputs.saved for entry in document.skipped)]))
    if not runs:
        raise usable.nothing_recognised(inputs.given, runs, skipped)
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
