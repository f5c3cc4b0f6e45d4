"""Why a config has no baseline. A flag is named only after it was tried, and gave the config a speedup."""

from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.configs.baselines import Baseline, bases_of, scaling_of
from benchlog.analyze.configs.following import with_following
from benchlog.analyze.configs.pooling import named_part
from benchlog.model import labels
from benchlog.model.notes import Note, note
from benchlog.model.results import Config, figure_kind
from benchlog.model.traits import of_unit
from benchlog.settings import Settings
from benchlog.wording import listing, shell_words

_NEIGHBOURS_TO_SEARCH = 30  # bounds the work. Configs are sorted by their labels, so similar ones are near
_MOST_TRIALS = 8  # bounds the work, since each trial of a flag pairs all the configs again
_NEVER_JOINED = ("device", "framework", "precision", "model")


def _obstacles(config: Config, other: Config, baseline: Baseline) -> list[str]:
    """What keeps two configs from being one series."""
    names = [name for name in labels.differing([config.labels, other.labels]) if name not in baseline.free_in(config)]
    if baseline.scales and not scaling_of(config, other):
        names.append("global_batch")
    if baseline.scales and labels.axis(config.labels) != labels.axis(other.labels):
        names.append("whether the GPUs are known")
    if figure_kind(config) != figure_kind(other):
        names.append("unit")
    return names


def _varied(baseline: Baseline) -> list[str]:
    """Names the labels in which a config differs from its baseline."""
    return list(dict.fromkeys("topology" if name in labels.TOPOLOGY else name for name in baseline.names))


def _could_be_partner(config: Config, other: Config, baseline: Baseline) -> bool:
    is_alike = all(other.labels.get(name) == config.labels.get(name) for name in _varied(baseline))
    if not baseline.figure(other) or other.phase != config.phase or is_alike:
        return False
    return baseline.admits(other) or (bool(baseline.wanted) and baseline.admits(config))


def _are_different_things(series: Sequence[Config]) -> bool:
    return any(len({one.labels[name] for one in series if name in one.labels}) > 1 for name in _NEVER_JOINED)


class Hints:
    """The notes for the configs of one table that have no baseline."""

    def __init__(self, configs: Sequence[Config], baseline: Baseline, settings: Settings) -> None:
        self._configs, self._baseline, self._settings = configs, baseline, settings
        self._paired_without: dict[tuple[str, ...], set[int]] = {}
        self._alike = stats.grouped((self._experiment(config), config) for config in configs)
        self._stepless = stats.grouped((self._name(config), config) for config in configs if config.is_stepless)

    def _experiment(self, config: Config) -> Hashable:
        return config.phase, *labels.without(config.labels, self._baseline.free_in(config)).items()

    def _name(self, config: Config) -> Hashable:
        return named_part(config.labels, self._settings)

    def _other_sizes(self, config: Config) -> list[Config]:
        """Finds the same experiment at other sizes, whether or not they have figures."""
        alike = [*self._alike[self._experiment(config)], *self._stepless[self._name(config)]]
        return [other for other in alike if other.labels.get("topology") != config.labels.get("topology")]

    def _try_without(self, names: tuple[str, ...]) -> set[int]:
        """Finds the configs that would have a baseline if these labels were ignored.

        None do if that mixes up experiments.
        """
        tried = [
            replace(one, labels=labels.without(one.labels, names), following={}, joined=None, shares=None)
            for one in self._configs
        ]
        if len({(*one.labels.items(), figure_kind(one)) for one in tried}) < len(tried):
            return set()
        bases = bases_of(with_following(tried, self._baseline), self._baseline)
        series = stats.grouped((id(base), one) for one, base in zip(self._configs, bases, strict=True) if base)
        if any(map(_are_different_things, series.values())):
            return set()
        return {index for index, base in enumerate(bases) if base}

    def _flag(self, index: int, names: tuple[str, ...]) -> str | None:
        """Words the flag that ignores these labels, if it would give this config a baseline."""
        if names not in self._paired_without and len(self._paired_without) < _MOST_TRIALS:
            self._paired_without[names] = self._try_without(names)
        if index not in self._paired_without.get(names, ()):
            return None
        if self._settings.by:
            kept = [name for name in self._settings.by if name not in names]
            return shell_words(["--by", ",".join(kept) or "topology"])
        return shell_words(["--ignore", ",".join([*self._settings.ignore, *names])])

    def _nearest(self, index: int) -> list[str] | None:
        """Names the labels in which a config differs from the nearest that could be its baseline.

        None if none could.
        """
        config, baseline = self._configs[index], self._baseline
        neighbours = self._configs[max(0, index - _NEIGHBOURS_TO_SEARCH) : index + _NEIGHBOURS_TO_SEARCH]
        others = [other for other in neighbours if _could_be_partner(config, other, baseline)]
        relatives = [other for other in others if other.labels.get("model") == config.labels.get("model")]
        return min((_obstacles(config, other, baseline) for other in relatives or others), key=len, default=None)

    def _why(self, index: int, other_sizes: Sequence[Config]) -> str:
        config, baseline = self._configs[index], self._baseline
        if not baseline.can_place(config):
            return "Its GPU count is unknown; give it with {gpus} in --layout, --field gpus=NAME or --set gpus=N."
        has_twin = any(one.unit == config.unit for one in other_sizes)
        if baseline.scales and of_unit(config.unit).may_differ_in_work and has_twin:
            return (
                "Steps per second cannot be compared across GPU counts, as the batch is unknown; "
                "give the whole job's with --set global_batch=N, or one GPU's with --set batch_size=N."
            )
        names = self._nearest(index)
        if names is None:
            varied = listing(map(labels.spoken, _varied(baseline)), conjunction="or")
            return f"No config with figures has another {varied}."
        if not names:
            return f"Its series has no {baseline.text or 'baseline'} with figures."
        flag = self._flag(index, tuple(names))
        way_out = f"; if it is the same experiment, add {flag}" if flag else ""
        return f"The nearest series differs in {listing(names)}{way_out}."

    def note_for(self, index: int) -> Note:
        """Says why a config has no baseline.

        That is mere information if it was tried at one size only, or is a collective.
        """
        config = self._configs[index]
        other_sizes = self._other_sizes(config)
        is_expected = self._baseline.text is None and (not other_sizes or not config.traits.grows_with_gpus)
        return replace(note("no-baseline", self._why(index, other_sizes)), level="info" if is_expected else "warning")
