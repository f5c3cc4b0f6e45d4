"""Why a config has no baseline."""

from collections.abc import Sequence

from benchlog import units
from benchlog.analyze.configs.baselines import Baseline, scaling_of
from benchlog.model import labels
from benchlog.model.labels import TOPOLOGY
from benchlog.model.results import Config, figure_kind
from benchlog.wording import listing


def obstacles(config: Config, other: Config, baseline: Baseline) -> list[str]:
    """What keeps two configs from being one series."""
    names = [name for name in labels.differing([config.labels, other.labels]) if name not in baseline.free_in(config)]
    if baseline.scales and not scaling_of(config, other):
        names.append("global_batch")
    if figure_kind(config) != figure_kind(other):
        names.append("unit")
    return names


def _could_be_partner(config: Config, other: Config, baseline: Baseline) -> bool:
    name = "topology" if baseline.scales else baseline.name
    if not baseline.figure(other) or other.phase != config.phase or other.labels.get(name) == config.labels.get(name):
        return False
    return baseline.admits(other) or (baseline.value is not None and baseline.admits(config))


def why_none(config: Config, neighbours: Sequence[Config], baseline: Baseline) -> str:
    if not baseline.can_place(config):
        return "Its GPU count is unknown; add --set gpus=N, or name a label, as in --baseline precision=fp32."
    if baseline.scales and config.unit == units.STEPS:
        return "Steps per second cannot be compared across GPU counts; add --set global_batch=N."
    others = [other for other in neighbours if _could_be_partner(config, other, baseline)]
    relatives = [other for other in others if other.labels.get("model") == config.labels.get("model")]
    if not others:
        return f"No config with figures has another {labels.spoken('topology' if baseline.scales else baseline.name)}."
    names = min((obstacles(config, other, baseline) for other in relatives or others), key=len)
    if not names:
        return f"Its series has no {baseline.text or 'baseline'} with figures."
    if "unit" in names:
        return f"The nearest series differs in {listing(names)}."
    if "model" in names:
        return f"The nearest series differs in {listing(names)}; if it is the same model, say so with --set model=NAME."
    shared = [name for name in config.labels if name not in (*names, *TOPOLOGY, "dp")]
    return f"The nearest series differs in {listing(names)}; try --by {','.join(shared) or 'topology'}."
