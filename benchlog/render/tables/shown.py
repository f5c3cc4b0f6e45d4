"""Results as people see them. JSON, CSV and frames keep their own order, labels and figures."""

from collections.abc import Collection, Sequence
from typing import TypeVar

from msgspec.structs import replace

from benchlog import units
from benchlog.model import labels
from benchlog.model.metrics import SCORE, THROUGHPUT, TIME_TO_TRAIN, Metric
from benchlog.model.notes import OF_SPEEDUPS
from benchlog.model.results import Config, Run, Window
from benchlog.model.traits import of_unit
from benchlog.render.tables.footnotes import doubt_in_words
from benchlog.settings import Settings
from benchlog.wording import joined

_Measured = TypeVar("_Measured", Run, Config)


def _by_series(configs: Sequence[Config]) -> list[Config]:
    """Keeps a series together and in order of size, though a label follows that size or a config was joined."""
    names = labels.names_in(config.series_labels for config in configs)
    return sorted(configs, key=lambda config: (config.phase == "eval", labels.sort_key(config.series_labels, names)))


def as_shown(configs: Sequence[Config], settings: Settings) -> list[Config]:
    """Puts each series in order, and gives a config that was joined the labels of its series."""
    if not settings.ranks_by and any(config.following or config.joined for config in configs):
        configs = _by_series(configs)
    return [replace(config, labels=config.joined) if config.joined else config for config in configs]


def _without_steps(run: Run) -> Run:
    warnings = tuple(note for note in run.notes if note.is_warning)
    return replace(run, basis="summary", window=Window(), notes=warnings)


def led_by_scores(configs: Sequence[Config], asked: Collection[str]) -> list[Config]:
    """Leaves out the step figures of MLPerf results, where only their score or time to train is asked for."""
    if not set(asked) <= {SCORE.name, TIME_TO_TRAIN.name}:
        return list(configs)
    return [
        replace(
            config,
            unit=None,
            scope=config.scope and "global",
            throughput=dict.fromkeys(config.throughput),
            latency_ms=dict.fromkeys(config.latency_ms),
            tflops_per_gpu=None,
            mfu=None,
            used=tuple(map(_without_steps, config.used)),
        )
        for config in configs
    ]


def shown_metric(metric: Metric, configs: Sequence[Config]) -> Metric:
    """Chooses the figure to show. Where every config counts epochs, seconds an epoch stand for the throughput."""
    times = {of_unit(config.unit).shown_as for config in configs if config.unit}
    time = times.pop() if len(times) == 1 else None
    return time if time and metric == THROUGHPUT else metric


def unit_of(configs: Sequence[Config]) -> str:
    """Words the unit of configs with one kind of throughput: `images/s`, or `samples/s per device`."""
    spellings = {config.unit for config in configs}
    unit = configs[0].unit if len(spellings) == 1 else units.kind(configs[0].unit)
    return joined(" ", unit, "per device" if all(config.scope == "device" for config in configs) else "")


def title_with_unit(metric: Metric, configs: Sequence[Config]) -> str:
    """Words what an axis counts: `throughput images/s`, or `TTFT p99 ms`."""
    return joined(" ", metric.title, unit_of(configs)) if metric.name.startswith(THROUGHPUT.name) else metric.heading


def doubt_of(config: Config, metric: Metric) -> str:
    """Words the warnings that bear on one of its figures: `doubtful: stalls and drift`. It is empty without any."""
    is_of_speedup = metric.name in ("speedup", "efficiency")
    return doubt_in_words(note for note in config.all_notes() if is_of_speedup or note.code not in OF_SPEEDUPS)


def with_telling_percentiles(item: _Measured, runs: Sequence[Run]) -> _Measured:
    """Leaves out the percentiles of a single record, and those of epochs, whose time has a column in seconds."""
    if not of_unit(item.unit).times_steps:
        return replace(item, latency_ms=dict.fromkeys(item.latency_ms))
    if not runs or any(run.window.stop - run.window.start != 1 for run in runs):
        return item
    return replace(item, latency_ms={name: None if name[0] == "p" else ms for name, ms in item.latency_ms.items()})
