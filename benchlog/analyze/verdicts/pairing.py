"""Which old config is which new one: by labels, then by paths, then by the labels that both sides know."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import filterfalse
from pathlib import PurePath
from typing import NamedTuple

from benchlog import stats
from benchlog.analyze.configs.pooling import config_of, could_be, named_part
from benchlog.analyze.verdicts.converting import are_of_one_kind, in_terms_of
from benchlog.analyze.verdicts.sides import Side
from benchlog.model import labels
from benchlog.model.results import Config, Run, figure_kind
from benchlog.model.skipping import NO_RUN_OF_ITS_OWN
from benchlog.model.traits import of_unit

Parts = tuple[str, ...]
_OF_A_LOAD = ("test", "collective", "batch_size", "input_len", "output_len", "concurrency", "request_rate")


class Pair(NamedTuple):
    old: Config | None
    new: Config | None


def _parts(path: str) -> Parts:
    return PurePath(path.replace("\\", "/")).parts


def _files(side: Side) -> list[Parts]:
    return [_parts(file) for config in side.configs for run in config.members for file in run.files]


def _possible_depths(side: Side, files: Sequence[Parts]) -> range:
    """Lists how many leading names of its paths may be a side's PATH. Results of release 1 do not store that."""
    if side.root is not None:
        return range(len(_parts(side.root)), len(_parts(side.root)) + 1)
    return range(len(os.path.commonprefix([file[:-1] for file in files])), -1, -1)


class Depths(NamedTuple):
    old: int
    new: int


def root_depths(old: Side, new: Side) -> Depths:
    """Finds how many leading names are each side's PATH. If that is not stored, as many as match most paths."""
    old_files, new_files = _files(old), _files(new)
    choices = [
        Depths(one, other) for one in _possible_depths(old, old_files) for other in _possible_depths(new, new_files)
    ]

    def meetings(depths: Depths) -> int:
        return len({file[depths.old :] for file in old_files} & {file[depths.new :] for file in new_files})

    return max(choices, key=meetings)


def below_root(path: str, depth: int) -> Parts:
    return _parts(path)[depth:]


def _may_be_compared(old: Config, new: Config) -> bool:
    """Whether figures are of one kind, or both time steps and can be made so."""
    have_steps = all(of_unit(one.unit).times_steps and one.scope == "global" for one in (old, new))
    return are_of_one_kind(old, new) or (have_steps and all(in_terms_of(new, run) for run in old.used))


def _converted(old: Config, new: Config) -> Config:
    if are_of_one_kind(old, new) or not _may_be_compared(old, new):
        return old
    return config_of(old.labels, [in_terms_of(new, run) or run for run in old.members], old.stat)


def _may_pool(runs: Sequence[Run], new: Config) -> bool:
    """Whether old runs differ only in the words of their names, or in labels that the new config lacks."""
    with_steps = [run.labels for run in runs if not run.is_stepless]
    differing = labels.differing(with_steps) if with_steps else []
    return all(name in labels.MADE_OF_WORDS or name not in new.labels for name in differing)


def _is_numbered(config: Config) -> bool:
    """Whether only its place in a file tells it from another result."""
    return "result" in config.labels and config.traits.is_taken_as_printed


def _is_another_load(old: Run, new: Config) -> bool:
    """Whether two finished results were run under different loads. Lengths that were only measured do not count."""
    measured = {name for run in (old, *new.members) for name in run.measured_labels}
    stated = [name for name in _OF_A_LOAD if name in old.labels and name in new.labels and name not in measured]
    return old.traits.is_taken_as_printed and any(old.labels[name] != new.labels[name] for name in stated)


def _index_by_file(side: Side, depth: int) -> dict[Parts, int]:
    """Maps each file to its config.

    A file with several results is left out, since its path does not say which is which.
    """
    indices = defaultdict(set)
    for index, config in enumerate(side.configs):
        for file in (file for run in config.members for file in run.files):
            indices[below_root(file, depth)].add(index)
    return {file: min(own) for file, own in indices.items() if len(own) == 1}


def _index_of_last_runs(side: Side, depth: int) -> dict[Parts, int]:
    """Maps each log with several runs to the config of its last, which is all that is read of a log with restarts."""
    runs = ((run, index) for index, config in enumerate(side.configs) for run in config.used if run.attempt)
    in_order = sorted(runs, key=lambda pair: pair[0].attempt)
    return {below_root(run.path, depth): index for run, index in in_order}


def _names_by_model(side: Side) -> dict[object, set[str]]:
    names: dict[object, set[str]] = defaultdict(set)
    for config in side.configs:
        names[config.labels.get("model")].update(config.labels)
    return names


def _figures(config: Config) -> tuple[float, ...]:
    return config.throughput["median"] or 0, *config.metrics.values()


class _Pairing:
    def __init__(self, old: Side, new: Side) -> None:
        self._old, self._new = old, new
        self.waiting = list(old.configs)
        self.partners: dict[int, Config] = {}
        """The old config of each new one, by the new one's index."""

    def _by_key(
        self, key: Callable[[Config], Hashable], fits: Callable[[Config, Config], bool] = lambda old, new: True
    ) -> None:
        """Pairs the configs of equal keys that fit each other and no other."""
        new_by_key, claims = defaultdict(list), defaultdict(list)
        for index, config in enumerate(self._new.configs):
            if index not in self.partners and not _is_numbered(config):
                new_by_key[key(config)].append(index)
        for config in filterfalse(_is_numbered, self.waiting):
            fitting = [index for index in new_by_key[key(config)] if fits(config, self._new.configs[index])]
            if len(fitting) == 1:
                claims[fitting[0]].append(config)
        self._add({index: configs[0] for index, configs in claims.items() if len(configs) == 1})

    def _add(self, partners: dict[int, Config]) -> None:
        self.partners |= {index: _converted(old, self._new.configs[index]) for index, old in partners.items()}
        paired = set(map(id, partners.values()))
        self.waiting = [config for config in self.waiting if id(config) not in paired]

    def by_labels(self) -> None:
        self._by_key(lambda config: (*config.labels.items(), figure_kind(config)))

    def single_logs(self) -> None:
        """Pairs two single logs, whatever their names."""
        sides = self._old, self._new
        have_one_run = all(len(side.configs) == 1 and len(side.configs[0].members) == 1 for side in sides)
        if have_one_run and any(side.is_one_log for side in sides):
            self._by_key(lambda _: None, _may_be_compared)

    def _runs_by_new_config(self, config: Config, index_by_file: dict[Parts, int], depth: int) -> dict[int, list[Run]]:
        """Sorts an old config's runs by the new config that has their files. Lost runs follow the others."""
        by_new_config, gone = defaultdict(list), []
        for run in config.members:
            found = (index_by_file.get(below_root(file, depth)) for file in run.files)
            new_index = next((index for index in found if index is not None), None)
            if new_index is None or _is_another_load(run, self._new.configs[new_index]):
                gone.append(run)
            elif comparable := in_terms_of(self._new.configs[new_index], run):
                by_new_config[new_index].append(comparable)
            else:
                gone.append(run)
        if len(by_new_config) == 1:
            next(iter(by_new_config.values())).extend(gone)
        return by_new_config

    def by_paths(self, depths: Depths) -> None:
        """Pairs configs whose runs have the same paths below each side's PATH, however their labels were read."""
        old_files = _index_by_file(self._old, depths.old)
        new_files = _index_of_last_runs(self._new, depths.new) | _index_by_file(self._new, depths.new)
        index_by_file = {file: one for file, one in new_files.items() if file in old_files}
        still_waiting = []
        for config in self.waiting:
            by_new_config = self._runs_by_new_config(config, index_by_file, depths.old)
            for index, runs in by_new_config.items():
                if index in self.partners:
                    by_new_config[index] = [*self.partners[index].members, *runs]
            if by_new_config and all(
                _may_pool(runs, self._new.configs[index]) for index, runs in by_new_config.items()
            ):
                for index, runs in by_new_config.items():
                    shared = labels.without(config.labels, labels.differing(run.labels for run in runs))
                    self.partners[index] = config_of(shared, runs, config.stat)
            else:
                still_waiting.append(config)
        self.waiting = still_waiting

    def _key_of_shared_labels(self) -> Callable[[Config], Hashable]:
        old_names, new_names = _names_by_model(self._old), _names_by_model(self._new)

        def key(config: Config) -> Hashable:
            model = config.labels.get("model")
            return model, *labels.only(config.labels, old_names[model] & new_names[model] - {"result"}).items()

        return key

    def by_shared_labels(self) -> None:
        """Pairs configs that agree in the labels that both sides have."""
        key = self._key_of_shared_labels()
        self._by_key(key, are_of_one_kind)
        self._by_key(key, _may_be_compared)

    def by_figures(self) -> None:
        """Pairs numbered results in the order of their figures, where both sides have as many that look alike."""
        key, configs = self._key_of_shared_labels(), self._new.configs
        unpaired = stats.grouped((key(one), index) for index, one in enumerate(configs) if index not in self.partners)
        partners: dict[int, Config] = {}
        for shared, old in stats.grouped((key(config), config) for config in self.waiting).items():
            new = sorted(unpaired[shared], key=lambda index: _figures(configs[index]))
            if len(old) == len(new) and any(map(_is_numbered, [*old, *(configs[index] for index in new)])):
                partners |= dict(zip(new, sorted(old, key=_figures), strict=True))
        self._add(partners)

    def drop_copies(self, depths: Depths) -> None:
        """Forgets old configs from a summary or a warm-up that the new side skips, as older saved results have."""
        skipped = (entry.path for entry in self._new.skipped if entry.reason in NO_RUN_OF_ITS_OWN)
        copies = {below_root(path, depths.new) for path in skipped}
        self.waiting = [one for one in self.waiting if below_root(one.members[0].path, depths.old) not in copies]

    def stepless(self) -> None:
        """Pairs the configs that died before their header, and so lack the labels that it gives."""

        def fits(old: Config, new: Config) -> bool:
            if old.is_stepless and could_be(old.labels, new.labels):
                return True
            return new.is_stepless and could_be(new.labels, old.labels)

        self._by_key(lambda config: named_part(config.labels, self._new.settings), fits)


def pairs(old: Side, new: Side) -> list[Pair]:
    pairing = _Pairing(old, new)
    pairing.by_labels()
    if pairing.waiting:
        pairing.single_logs()
        depths = root_depths(old, new)
        pairing.drop_copies(depths)
        pairing.by_paths(depths)
        pairing.stepless()
        pairing.by_shared_labels()
        pairing.by_figures()
    paired = [Pair(pairing.partners.get(index), config) for index, config in enumerate(new.configs)]
    return paired + [Pair(config, None) for config in pairing.waiting]
