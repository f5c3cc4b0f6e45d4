"""What a gate was asked to judge: its metrics, and the threshold of each for each config."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from benchlog.errors import BenchlogError
from benchlog.model.load import TELLING_LATENCIES
from benchlog.model.metric_lookup import metric_named, or_stand_in
from benchlog.model.metrics import ALIASES, THROUGHPUT, Metric
from benchlog.model.results import Config, Run
from benchlog.settings import ANY_METRIC, Settings
from benchlog.wording import listing


class Terms(NamedTuple):
    """Thresholds are in percent, by a metric's name or `ANY_METRIC`."""

    metrics: Mapping[str, Metric]
    """By the names to report them under."""
    thresholds: Mapping[str, float] = {}
    settings: Settings = Settings()
    """Their `[[runs]]` rules may hold thresholds for some configs."""
    seeks_hidden_losses: bool = False
    """Whether no metric was named, so that any real loss counts."""

    stand_ins: Sequence[Metric] = ()
    """Those of the metrics that only take the throughput's place, for configs that have none."""

    def applies(self, metric: Metric, configs: Sequence[Config | None]) -> bool:
        """Whether a config, as its sides have it, gets a row for this metric."""
        if self.stand_ins and metric in (THROUGHPUT, *self.stand_ins):
            return metric == or_stand_in(THROUGHPUT, configs)
        return True

    def _of_rules(self, runs: Iterable[Run]) -> list[Mapping[str, float]]:
        """The thresholds of each rule that fits one of these runs, the last first."""
        rules = self.settings.rules_for(*(path for run in runs for path in (run.path, *run.files)))
        tables = (rule.get("threshold", {}) for rule in reversed(rules))
        return [{ALIASES.get(name, name): percent for name, percent in table.items()} for table in tables]

    def percent_for(self, metric: Metric, runs: Iterable[Run], least: float = 0) -> float | None:
        """The threshold of these runs, or None for the default. The flag wins over a rule, as every flag does.

        One that names no metric is raised to `least`.
        """
        for given in (self.thresholds, *self._of_rules(runs)):
            if metric.name in given:
                return given[metric.name]
            if ANY_METRIC in given:
                return max(given[ANY_METRIC], least)
        return None


def as_fraction(percent: float | None) -> float | None:
    return None if percent is None else percent / 100


def check_rules(settings: Settings, configs: Sequence[Config]) -> None:
    """Refuses a misspelt metric in the threshold of a rule that fits some run, since it would never apply."""
    paths = (path for config in configs for run in config.members for path in (run.path, *run.files))
    for rule in settings.rules_for(*paths):
        for name in sorted(rule.get("threshold", {}).keys() - {ANY_METRIC}):
            metric_named(name, configs, "[[runs]] threshold")


def terms_of(
    names: Sequence[str],
    thresholds: Mapping[str, float],
    settings: Settings,
    look_up: Callable[[str], Metric],
    stand_ins: Sequence[Metric] = (),
) -> Terms:
    """Checks what `--metric` and `--threshold` ask for. A score may stand in for `throughput`, under its own name."""
    name_by_metric: dict[Metric, str] = {}
    for name in names or [THROUGHPUT.name]:
        metric = look_up(name)
        name_by_metric.setdefault(metric, metric.name if name == THROUGHPUT.name else name)
    stand_ins = [metric for metric in stand_ins if THROUGHPUT in name_by_metric and metric not in name_by_metric]
    name_by_metric |= {metric: metric.name for metric in stand_ins}
    judged = [metric.name for metric in name_by_metric] + ([] if names else list(TELLING_LATENCIES))
    by_metric = {}
    for name, percent in thresholds.items():
        own_name = look_up(name).name if name == THROUGHPUT.name else ALIASES.get(name, name)
        if own_name not in (*judged, ANY_METRIC):
            gated = listing(name_by_metric.values())
            raise BenchlogError(f"--threshold names {name}, and the gate is on {gated}. Add --metric {name}.")
        by_metric[own_name] = percent
    metrics = {name: metric for metric, name in name_by_metric.items()}
    return Terms(metrics, by_metric, settings, seeks_hidden_losses=not names, stand_ins=stand_ins)
