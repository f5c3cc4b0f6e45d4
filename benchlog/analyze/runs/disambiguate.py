"""Holding runs against each other, so that different experiments never pool."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.runs.assembly import Candidate
from benchlog.analyze.runs.labelling import with_labels
from benchlog.model import labels
from benchlog.model.facts import OF_FIELDS, Fact, Source
from benchlog.model.labels import HOSTS, Value
from benchlog.model.results import Run
from benchlog.wording import joined

_OF_EVERY_RUN = ("topology", "repeat", "status", "format", "phase")
"""`--where` means the run's own by these names, so no field may take one."""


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

    The word becomes the variant. So it does where two tools measured one model, since it then names the server.
    """
    if not any(candidate.overruled_words for candidate in candidates):
        return list(candidates)
    clashing_models = {
        candidates[group[0]].run.labels.get("model")
        for group in _alike(candidate.run for candidate in candidates)
        if len({candidates[index].overruled_words for index in group}) > 1
    }
    tools = stats.grouped(
        (one.run.labels.get("model"), one.run.format) for one in candidates if one.run.traits.has_load
    )
    clashing_models |= {model for model, own in tools.items() if len(set(own)) > 1}
    result = list(candidates)
    for index, candidate in enumerate(candidates):
        if candidate.overruled_words and candidate.run.labels.get("model") in clashing_models:
            result[index] = _with_variant(candidate, candidate.overruled_words)
    return result


def _family_of(candidate: Candidate, results_in_file: int) -> Hashable:
    """The results that a setting labels together: those of one file, or the files that are named alike."""
    return candidate.run.files if results_in_file > 1 else tuple(candidate.facts.of(Source.WORDS).items())


def _with_setting(candidate: Candidate, settings: Mapping[str, Fact]) -> Candidate:
    """Makes labels of settings. One that is named like a label of the path, such as `variant`, is added to that."""
    added = {}
    for name, fact in settings.items():
        in_path = candidate.run.labels.get(name, fact.value)
        added[name] = fact if in_path == fact.value else replace(fact, value=f"{in_path}/{fact.value}")
    return replace(candidate, run=with_labels(candidate.run, added)) if added else candidate


def _settings_to_try(
    candidates: Sequence[Candidate], having: Sequence[int], sources: Sequence[Source]
) -> list[tuple[Source, str, dict[int, Value]]]:
    """Lists the settings that vary, each with its value by the index of its result. A format's keep their order."""
    values: dict[tuple[Source, str], dict[int, Value]] = defaultdict(dict)
    for source in sources:
        for index in having:
            for name, value in candidates[index].facts.of(source).items():
                values[source, name][index] = value

    def order(key: tuple[Source, str]) -> tuple[Source, int]:
        is_home_made = candidates[next(iter(values[key]))].run.traits.is_home_made
        return key[0], len(set(values[key].values())) if is_home_made else 0

    return [(*key, values[key]) for key in sorted(values, key=order) if len(set(values[key].values())) > 1]


def _with_settings(candidates: Sequence[Candidate], *sources: Source) -> list[Candidate]:
    """Makes labels of the settings that tell otherwise equal results apart, such as `num_prompts`, and of no others.

    Of home-made results, the fields with the fewest values are tried first, and one that is needed labels a whole
    family.
    """
    having = [index for index, one in enumerate(candidates) if any(map(one.facts.of, sources))]
    sizes = Counter(candidates[index].run.files for index in having)
    home_made = (index for index in having if candidates[index].run.traits.is_home_made)
    families = stats.grouped((_family_of(candidates[one], sizes[candidates[one].run.files]), one) for one in home_made)
    family_of = {index: family for family in families.values() for index in family}
    groups = list(stats.grouped((tuple(candidates[index].run.labels.items()), index) for index in having).values())
    added: dict[int, dict[str, Fact]] = defaultdict(dict)
    for source, name, values in _settings_to_try(candidates, having, sources):
        marks = {index: candidates[index].run.repeat if source is Source.DETAIL else None for index in values}
        needing = set()
        for group in groups:
            by_mark = stats.grouped((marks[index], values[index]) for index in group if index in values)
            if any(len(set(own)) > 1 for own in by_mark.values()):
                needing |= {index for index in group if index in family_of or name not in candidates[index].run.labels}
        for family in {id(family_of[index]): family_of[index] for index in needing & family_of.keys()}.values():
            needing.update(family)
        for index in needing & values.keys():
            added[index] |= {name: Fact(values[index], source)} if values[index] else {}
        parts = (stats.grouped((index in needing and values.get(index), index) for index in group) for group in groups)
        groups = [group for part in parts for group in part.values() if len(group) > 1]
    return [_with_setting(candidate, added.get(index, {})) for index, candidate in enumerate(candidates)]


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
    """Numbers the results of one file that nothing else tells apart. Home-made ones and a log's runs are repeats."""
    result = list(candidates)
    if len({candidate.run.files for candidate in candidates}) == len(candidates):
        return result
    for group in _alike((candidate.run for candidate in result), lambda index: result[index].run.files):
        has_marks = len({result[index].run.repeat for index in group}) == len(group)
        for number, index in enumerate(group, 1):
            candidate, run = result[index], result[index].run
            if run.traits.is_finished_result and not run.traits.is_home_made:
                fact = Fact(str(number), Source.SETTING, "its place in the file")
                result[index] = _with_label(candidate, "result", fact)
            elif not has_marks:
                result[index] = replace(candidate, run=replace(run, repeat=joined("/", run.repeat, str(number))))
    return result


def disambiguate_labels(candidates: Sequence[Candidate]) -> list[Run]:
    """Gives different labels to all runs but repeats. The last resort is what their paths differ in, as `variant`."""
    result = _with_settings(_with_overruled_words(candidates), Source.SETTING, Source.DETAIL)
    result = _with_places_in_file(_with_hosts(_with_settings(result, Source.MEASURED)))
    marks = [(candidate.marks, candidate.run.repeat) for candidate in result]
    for group in _alike((candidate.run for candidate in result), marks.__getitem__):
        paths = [result[index].run.path.split(os.sep) for index in group]
        common = set.intersection(*map(set, paths))
        logs = [index for index in group if not result[index].run.traits.is_home_made]
        for index, names in zip(group, paths, strict=True):
            if logs == [index]:  # a summary beside a log leaves that log's labels alone
                continue
            distinct = [name for name in names if name not in common]
            result[index] = _with_variant(result[index], "/".join(distinct or names))
    return [candidate.run for candidate in result]


def with_fields_as_facts(candidate: Candidate, wanted: Collection[str]) -> Candidate:
    """Keeps those fields of a result that the options name. No other is stored, since settings hold keys."""
    if not wanted or not candidate.run.traits.is_home_made:
        return candidate
    fields = {name: value for source in OF_FIELDS for name, value in candidate.facts.of(source).items()}
    facts = {}
    for name in wanted:
        spelled = labels.name_of_field(name)
        value = fields.get(spelled) or fields.get(spelled.rpartition(".")[2])
        if value and name not in (*labels.INTEGERS, *_OF_EVERY_RUN):
            facts[name] = value
    return replace(candidate, run=replace(candidate.run, facts=facts | candidate.run.facts))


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
