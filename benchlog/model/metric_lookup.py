"""Which metrics a set of runs has, and which of them a name means."""

from collections.abc import Iterable, Mapping, Sequence

from benchlog.errors import BenchlogError
from benchlog.model import metrics as catalogue
from benchlog.model.metrics import Metric
from benchlog.model.results import Config, Run
from benchlog.wording import unknown


def definitions_of(runs: Iterable[Run]) -> dict[str, Metric]:
    """The metrics that any of these runs has, by name."""
    definitions: dict[str, Metric] = {}
    for run in runs:
        is_scored = run.traits.is_scored and catalogue.TIME_TO_TRAIN.name in run.metrics
        definitions |= {metric.name: metric for metric in (*run.definitions, *([catalogue.SCORE] if is_scored else []))}
    return dict(sorted(definitions.items()))


def known_metrics(configs: Iterable[Config]) -> dict[str, Metric]:
    return catalogue.ALWAYS_KNOWN | definitions_of(run for config in configs for run in config.members)


def or_stand_in(metric: Metric, configs: Iterable[Config | None]) -> Metric:
    """Puts a latency in place of the throughput, for configs whose benchmark states only that."""
    present = list(filter(None, configs))
    if metric != catalogue.THROUGHPUT or any(config.value(metric.name) for config in present):
        return metric
    return next((own for config in present if (own := config.traits.stand_in) and config.value(own.name)), metric)


def stand_ins_among(configs: Iterable[Config]) -> list[Metric]:
    figures = dict.fromkeys(or_stand_in(catalogue.THROUGHPUT, [config]) for config in configs)
    return [metric for metric in figures if metric != catalogue.THROUGHPUT]


def metric_named(name: str, configs: Sequence[Config], flag: str, also: Mapping[str, Metric] = {}) -> Metric:
    """Looks up a metric. Where only MLPerf results have figures, `throughput` means the score or the time to train.

    Where all have one stand-in for it, it means that.
    """
    if name == catalogue.THROUGHPUT.name and not any(one.value(name) for one in configs if not one.traits.is_scored):
        choices = [catalogue.SCORE, catalogue.TIME_TO_TRAIN, catalogue.THROUGHPUT]
        if len(stand_ins := stand_ins_among(configs)) == 1:
            choices += stand_ins
        return next((one for one in choices if any(config.value(one.name) for config in configs)), catalogue.THROUGHPUT)
    name = catalogue.ALIASES.get(name, name)
    if name == catalogue.THROUGHPUT.name:
        return catalogue.THROUGHPUT
    known = known_metrics(configs) | dict(also)
    if name not in known:
        raise BenchlogError(f"{flag}: {unknown('metric', str(name), known)}")
    return known[name]
