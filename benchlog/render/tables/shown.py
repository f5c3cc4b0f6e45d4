"""Configs as people see them. JSON, CSV and frames keep the configs' own order and labels."""

from collections.abc import Sequence

from msgspec.structs import replace

from benchlog.model import labels
from benchlog.model.results import Config
from benchlog.settings import Settings


def _by_series(configs: Sequence[Config]) -> list[Config]:
    """Keeps a series together and in order of size, though a label follows that size or a config was joined."""
    names = labels.names_in(config.series_labels for config in configs)
    return sorted(configs, key=lambda config: (config.phase == "eval", labels.sort_key(config.series_labels, names)))


def as_shown(configs: Sequence[Config], settings: Settings) -> list[Config]:
    """Puts each series in order, and gives a config that was joined the labels of its series."""
    if not settings.ranks_by and any(config.following or config.joined for config in configs):
        configs = _by_series(configs)
    return [replace(config, labels=config.joined) if config.joined else config for config in configs]
