"""Configs that lack a speedup only because they are named differently, and the rule that would join them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from benchlog import stats
from benchlog.analyze.configs.baselines import Baseline
from benchlog.analyze.configs.hints import obstacles
from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.results import Config
from benchlog.settings import Settings

_NAMES = ("model", "variant")
_MOST_CANDIDATES = 200


class Join(NamedTuple):
    nearest: Config
    """The largest config of the nearest series."""
    labels: Labels
    """What the config's runs must be given."""


def _words(config: Config) -> set[str]:
    names = " ".join(str(config.labels.get(name, "")) for name in _NAMES)
    return set(re.findall(r"[a-z][a-z0-9.]{2,}", names.lower()))


def _join(config: Config, other: Config, baseline: Baseline) -> Join | None:
    """The labels that would put a config in another's series, if a rule may give them: a name, or a missing label."""
    names = obstacles(config, other, baseline)
    can_be_given = all(name in other.labels and (name in _NAMES or name not in config.labels) for name in names)
    changes_figures = any(name in labels.FROM_HEADER for name in names)
    if not names or not can_be_given or changes_figures or other.labels["gpus"] == config.labels["gpus"]:
        return None
    return Join(other, labels.only(other.labels, names))


def joins(configs: Sequence[Config], settings: Settings) -> dict[int, Join]:
    """The best join of each config without a baseline, by its index. It must share a word with the series."""
    baseline = Baseline(settings)
    if not baseline.scales:
        return {}
    in_series = stats.grouped((word, config) for config in configs if config.base for word in _words(config))
    result = {}
    for index, config in enumerate(configs):
        if config.base or not config.runs or "gpus" not in config.labels:
            continue
        words = _words(config)
        others = [other for word in sorted(words) for other in in_series[word][:_MOST_CANDIDATES]]
        if possible := [join for other in others if (join := _join(config, other, baseline))]:
            result[index] = max(
                possible,
                key=lambda join: (len(words & _words(join.nearest)), -len(join.labels), join.nearest.labels["gpus"]),
            )
    return result
