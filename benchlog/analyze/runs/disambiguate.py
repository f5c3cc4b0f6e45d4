"""Holding runs against each other, so that different experiments never pool."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.runs.assembly import Candidate
from benchlog.analyze.runs.labelling import with_labels
from benchlog.model import labels
from benchlog.model.facts import Fact, Source
from benchlog.model.labels import HOSTS
from benchlog.model.results import Run


def _with_label(candidate: Candidate, name: str, fact: Fact) -> Candidate:
    return replace(candidate, run=with_labels(candidate.run, {name: fact}))


def _with_variant(candidate: Candidate, words: str) -> Candidate:
    variant = "/".join(filter(None, [str(candidate.run.labels.get("variant", "")), words]))
    fact = Fact(variant, Source.WORDS, "the part of the path that tells it from another run")
    return _with_label(candidate, "variant", fact)


def _alike(runs: Iterable[Run], also: Callable[[int], Hashable] = lambda _: None) -> list[list[int]]:
    """Finds the groups of runs that would pool, since they have equal labels and an equal `also`.

    Gives their indices.
    """
    groups = stats.grouped(((*run.labels.items(), run.phase, also(index)), index) for index, run in enumerate(runs))
    return [group for group in groups.values() if len(group) > 1]


def _with_overruled_words(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Keeps runs apart whose paths differed only in a word that `--set` or the log overruled.

    The word becomes the variant.
    """
    if not any(candidate.overruled_words for candidate in candidates):
        return list(candidates)
    clashing_models = {
        candidates[group[0]].run.labels.get("model")
        for group in _alike(candidate.run for candidate in candidates)
        if len({candidates[index].overruled_words for index in group}) > 1
    }
    result = list(candidates)
    for index, candidate in enumerate(candidates):
        if candidate.overruled_words and candidate.run.labels.get("model") in clashing_models:
            result[index] = _with_variant(candidate, candidate.overruled_words)
    return result


def _with_settings(candidates: Sequence[Candidate], source: Source) -> list[Candidate]:
    """Makes labels of the settings that tell otherwise equal results apart, such as `num_prompts`, and of no others."""
    result = list(candidates)
    settings = [candidate.facts.of(source) for candidate in candidates]
    values_by_name = stats.grouped(setting for own in settings for setting in own.items())
    for name in [name for name, values in values_by_name.items() if len(set(values)) > 1]:
        for group in _alike(candidate.run for candidate in result):
            values = {index: settings[index][name] for index in group if name in settings[index]}
            if len(set(values.values())) > 1 and name not in result[group[0]].run.labels:
                for index, value in values.items():
                    result[index] = _with_label(result[index], name, Fact(value, source))
    return result


def _with_hosts(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Labels runs by their hosts, where one test at one size ran on different ones, or did not start on them."""

    def test_of(run: Run) -> Hashable:
        return run.labels.get("collective"), run.labels.get("topology")

    hosts = stats.grouped((test_of(one.run), one.run.facts[HOSTS]) for one in candidates if HOSTS in one.run.facts)
    on_several = {test for test, own in hosts.items() if len(set(own)) > 1}

    def needs_hosts(run: Run) -> bool:
        return test_of(run) in on_several or run.is_stepless

    return [replace(one, run=_with_facts(one.run, [HOSTS])) if needs_hosts(one.run) else one for one in candidates]


def _with_places_in_file(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Numbers the results of one file that nothing else tells apart, since they are never repeats."""
    result = list(candidates)
    if len({candidate.run.files for candidate in candidates}) == len(candidates):
        return result
    for group in _alike((candidate.run for candidate in result), lambda index: result[index].run.files):
        for number, index in enumerate(group, 1):
            fact = Fact(str(number), Source.SETTING, "its place in the file")
            result[index] = _with_label(result[index], "result", fact)
    return result


def disambiguate_labels(candidates: Sequence[Candidate]) -> list[Run]:
    """Gives different labels to all runs but repeats. The last resort is what their paths differ in, as `variant`."""
    result = _with_settings(_with_overruled_words(candidates), Source.SETTING)
    result = _with_places_in_file(_with_hosts(_with_settings(result, Source.MEASURED)))
    marks = [(candidate.marks, candidate.run.repeat) for candidate in result]
    for group in _alike((candidate.run for candidate in result), marks.__getitem__):
        paths = [result[index].run.path.split(os.sep) for index in group]
        common = set.intersection(*map(set, paths))
        for index, names in zip(group, paths, strict=True):
            distinct = [name for name in names if name not in common]
            result[index] = _with_variant(result[index], "/".join(distinct or names))
    return [candidate.run for candidate in result]


def _with_facts(run: Run, names: Collection[str]) -> Run:
    wanted = [name for name in run.facts if name in names and name not in run.labels]
    return with_labels(run, {name: Fact(str(run.facts[name]), Source.HEADER) for name in wanted}) if wanted else run


def with_facts_as_labels(runs: Sequence[Run], wanted: Collection[str]) -> list[Run]:
    """Makes labels of the `wanted` facts, and of those such as `tp` that shape the speed and differ between repeats."""
    present = {name for run in runs for name in run.facts}
    shaping = present & {*labels.SHAPING_FACTS, HOSTS}
    if not shaping and present.isdisjoint(wanted):
        return list(runs)
    needed = defaultdict(set)
    for group in _alike(runs):
        members = [runs[index] for index in group]
        for name in shaping:
            if len({run.facts[name] for run in members if name in run.facts}) > 1:
                needed[members[0].labels.get("model")].add(name)
    return [_with_facts(run, {*wanted, *needed[run.labels.get("model")]}) for run in runs]


def _series_of_repeats(candidate: Candidate) -> Hashable:
    name = re.sub(r"\d+", "", os.path.basename(candidate.run.path)).removesuffix(".gz")
    return *candidate.facts.of_path().items(), *candidate.facts.of(Source.WORDS).items(), name


def broken_repeats(stepless: Sequence[Candidate], measured: Sequence[Candidate]) -> list[Candidate]:
    """Finds the files without steps that are named as one more repeat of a run: `run3.log` beside `run2.log`."""
    if not stepless:
        return []
    marks = defaultdict(set)
    for candidate in measured:
        if candidate.marks:
            marks[_series_of_repeats(candidate)].add(candidate.marks)
    return [one for one in stepless if (known := marks.get(_series_of_repeats(one))) and one.marks not in known]
