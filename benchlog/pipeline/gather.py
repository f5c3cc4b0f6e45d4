"""From inputs and options to results."""

from collections.abc import Sequence
from dataclasses import replace

from benchlog.analyze.configs import selection, usable
from benchlog.analyze.configs.derived import check_per
from benchlog.analyze.configs.ranking import none_within
from benchlog.analyze.runs.disambiguate import with_facts_as_labels
from benchlog.analyze.runs.study import with_saved
from benchlog.pipeline.fields import offering_fields
from benchlog.pipeline.inputs import Inputs
from benchlog.pipeline.logs import Read, read_logs
from benchlog.pipeline.pool import Workers
from benchlog.results import Origin, Results, results_of
from benchlog.settings import Options, Settings, settings_from
from benchlog.store.load import Saved
from benchlog.store.method import inherited


def check_usable(inputs: Inputs, results: Results) -> None:
    with offering_fields(inputs, results.settings):
        usable.check_usable(inputs.given, results.configs or results.beyond_bounds, results.skipped, results.settings)


def _settings(inputs: Inputs, options: Options, beside: Sequence[Saved] = ()) -> Settings:
    return settings_from(inherited(inputs.saved, beside, options, is_one_input=len(inputs.given) == 1))


def _results(inputs: Inputs, read: Read, options: Options, settings: Settings, *, speedups: bool) -> Results:
    runs = with_saved(read.runs, inputs.saved, options)
    skipped = list(dict.fromkeys([*read.skipped, *(entry for document in inputs.saved for entry in document.skipped)]))
    if not runs:
        with offering_fields(inputs, settings):
            raise usable.nothing_recognised(inputs.given, runs, skipped)
    selection.check_grouping(runs, options)
    origin = Origin(tuple(inputs.given), inputs.root(), inputs.is_one_log, not inputs.saved and not inputs.streams)
    runs = with_facts_as_labels(runs, settings.named_labels())
    results = results_of(runs, skipped, settings, origin, speedups=speedups)
    judged = (*results.configs, *results.below_top, *results.beyond_bounds)
    check_per([run for config in judged for run in config.members], options.get("per", ()))
    return replace(results, fields=read.fields)


def gather(inputs: Inputs, options: Options, workers: Workers, *, speedups: bool = False) -> Results:
    """Reads the inputs and makes their results.

    `speedups` adds the intervals, joins and hints that only `speedup` reports.
    """
    settings = _settings(inputs, options)
    (read,) = read_logs([(inputs, settings)], workers)
    results = _results(inputs, read, options, settings, speedups=speedups)
    if not results.configs:
        raise none_within(results.beyond_bounds, settings.bounds())
    return results


def gather_sides(sides: Sequence[Inputs], options: Options, workers: Workers) -> list[Results]:
    """Makes the results of each side of a gate.

    Their names are read together, and all by the method of the first saved one.
    """
    first_saved = [document for inputs in sides for document in inputs.saved][:1]
    given = [(inputs, _settings(inputs, options, first_saved)) for inputs in sides]
    reads = zip(given, read_logs(given, workers), strict=True)
    return [_results(inputs, read, options, settings, speedups=False) for (inputs, settings), read in reads]
