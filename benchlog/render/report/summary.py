"""The few lines that a report of results opens with."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from benchlog.analyze.configs.ranking import figure_named
from benchlog.analyze.configs.workloads import Ranking, rankings
from benchlog.analyze.verdicts.sides import identity
from benchlog.model import labels
from benchlog.model.metric_lookup import metric_named
from benchlog.model.metrics import OF_CONFIGS, THROUGHPUT, Metric
from benchlog.model.notes import Note
from benchlog.model.results import Config, Run, sorted_by_labels
from benchlog.render.report.page import MOST_LINES, Finding
from benchlog.render.report.sections import row_anchor
from benchlog.render.tables.columns import figure_column
from benchlog.render.tables.footnotes import warning_titles
from benchlog.render.tables.names import Names, names_of, names_of_workloads
from benchlog.render.tables.shown import doubt_of, shown_metric, unit_of
from benchlog.settings import Settings
from benchlog.wording import counted, joined, listing

_LONGEST_TITLE_NAME = 60


class Cuts(NamedTuple):
    """What was read, beside what the table shows of it."""

    everything: Sequence[Config]
    """The configs that there would be without `--where` and `--top`."""
    below_top: Sequence[Config] = ()
    beyond_bounds: Sequence[Config] = ()


class _Anchors:
    """Finds the row that shows a run, if any does."""

    def __init__(self, shown: Sequence[Config]) -> None:
        self._of_runs = {identity(run): row_anchor(index) for index, one in enumerate(shown) for run in one.members}

    def of_run(self, run: Run) -> str:
        return self._of_runs.get(identity(run), "")

    def of(self, config: Config) -> str:
        return self.of_run(config.members[0])


def _kind(config: Config) -> str:
    is_evaluation = config.phase == "eval" and not config.traits.is_finished_result
    return "inference" if is_evaluation else config.traits.noun


def _values_of_all(configs: Sequence[Config], name: str) -> list[str]:
    """A label's values, or none unless every config has one."""
    if any(name not in config.labels for config in configs):
        return []
    return list(dict.fromkeys(str(config.labels[name]) for config in configs))


def _hardware(configs: Sequence[Config]) -> str:
    """Words the GPUs: `1 to 32 A100 GPUs`."""
    counts = sorted(map(int, _values_of_all(configs, "gpus")))
    devices = _values_of_all(configs, "device")
    device = devices[0] if len(devices) == 1 else ""
    amount = " to ".join(f"{count:,}" for count in dict.fromkeys(counts[:1] + counts[-1:]))
    noun = "GPU" if counts == [1] else "GPUs"
    return joined(" ", amount, device, noun) if amount or device else ""


def title_of(configs: Sequence[Config]) -> str:
    """Words a page's title, from what holds for every config: `r50 training on 1 to 16 GPUs`."""
    models = _values_of_all(configs, "model")
    kinds = listing(dict.fromkeys(_kind(config) for config in configs if not config.is_stepless)) or "runs"
    if len(models) == 1 and len(models[0]) <= _LONGEST_TITLE_NAME:
        subject = f"{models[0]} {kinds}"
    else:
        subject = joined(" of ", kinds.capitalize(), counted(len(models), "model") if len(models) > 1 else "")
    return joined(" on ", subject, _hardware(configs))


def _count_of_runs(configs: Sequence[Config]) -> int:
    return sum(len(config.members) for config in configs)


def _measured(everything: Sequence[Config]) -> Finding:
    shared, _ = names_of([config.shown_labels for config in everything])
    extent = f"{counted(_count_of_runs(everything), 'run')} in {counted(len(everything), 'config')}"
    varying = [name.replace("_", " ") for name in labels.telling(config.labels for config in everything)]
    return Finding("Measured", joined(", which differ in ", joined(" of ", extent, shared), listing(varying, 4)))


def _where(settings: Settings) -> str:
    return " ".join(f"--where {test}" for test in settings.where_as_typed())


def chosen_by(settings: Settings) -> Iterator[Finding]:
    """Says what `--where` chose, for a page of verdicts, which cover only those configs."""
    if settings.where:
        yield Finding("Judged", f"Only what meets {_where(settings)}")


def _shown(shown: Sequence[Config], cuts: Cuts, settings: Settings) -> Iterator[Finding]:
    """Says what --where and --top cut."""
    runs, all_runs = _count_of_runs(shown), _count_of_runs(cuts.everything)
    if runs == all_runs:
        return
    causes = []
    if cut := all_runs - runs - _count_of_runs(cuts.below_top):
        causes.append(f"{_where(settings)} cut {counted(cut, 'run')}, which count only as measured, failed or doubtful")
    if cuts.below_top:
        metric = figure_named(str(settings.ranks_by), cuts.everything, "--sort")
        causes.append(f"--top {settings.top} by {metric.title} cut {counted(len(cuts.below_top), 'config')}")
    extent = f"{runs:,} of the {all_runs:,} runs, in {counted(len(shown), 'config')}"
    yield Finding("Shown", f"The tables and pictures have {extent}. {'; '.join(causes)}")


def _worded(config: Config, metric: Metric) -> str:
    (text,) = figure_column(metric.name, {metric.name: metric}).cells([config.value(metric.name)])
    return joined(" ", text, unit_of([config]) if metric.name.startswith(THROUGHPUT.name) else metric.unit)


def _headlines(ranking: Ranking, *, with_worst: bool) -> dict[str, int]:
    """Chooses the configs to name as best and worst, by their places.

    Where the best is doubtful, the best without doubt follows.
    """
    sound = [index for index, one in enumerate(ranking.configs) if one.rests_on_ok_runs(ranking.metric.name)]
    places = {"Best": sound[0]} if sound else {}
    trusted = [index for index in sound if not ranking.configs[index].doubts()]
    if trusted and trusted[0] != sound[0]:
        places["Next"] = trusted[0]
    if with_worst and sound and sound[-1] not in places.values():
        places["Worst"] = sound[-1]
    return places


def _of_workload(
    whole: Ranking, names: Names, beyond_bounds: Collection[int], anchors: _Anchors, *, is_alone: bool
) -> Iterator[Finding]:
    """Names the best of a workload, among the configs whose ids are not `beyond_bounds`."""
    metric = shown_metric(whole.metric, whole.configs)
    title = "" if metric == THROUGHPUT else metric.title
    models = {config.labels.get("model") for config in whole.configs if config.traits.runs_a_model}
    about = joined(", ", names.shared, "across models" if len(models) > 1 else "")
    name_of = dict(zip(map(id, whole.configs), names.own, strict=True))
    ranking = whole._replace(configs=[config for config in whole.configs if id(config) not in beyond_bounds])
    if not ranking.configs:
        yield Finding("Best", "None, since no config meets the limit", about=about)
        return
    places = _headlines(ranking, with_worst=is_alone)
    if not places:
        yield Finding("Best", "None, since no figure rests on ok runs", anchors.of(ranking.configs[0]), about=about)
    for lead, index in places.items():
        config = ranking.configs[index]
        text = joined(", by ", joined(" ", title, _worded(config, metric)), name_of[id(config)])
        if lead == "Next":
            lead, text = "Best", f"Without that doubt, {text}"
        elif len(whole.configs) == 1:
            lead, text = ("Result", text) if is_alone else (lead, f"{text}, its only config")
        yield Finding(lead, text, anchors.of(config), doubt=doubt_of(config, metric), about=about)


def _bests(configs: Sequence[Config], cuts: Cuts, settings: Settings, anchors: _Anchors) -> Iterator[Finding]:
    """Names the best config of each workload, or says that none meets the limit.

    Among many workloads, those with one config are only counted.
    """
    everything = rankings(sorted_by_labels([*configs, *cuts.beyond_bounds]), settings)
    if not everything:
        return
    beyond_bounds = set(map(id, cuts.beyond_bounds))
    names = names_of_workloads([[config.shown_labels for config in one.configs] for one in everything])
    named = list(zip(everything, names.workloads, strict=True))
    named.sort(key=lambda pair: beyond_bounds.issuperset(map(id, pair[0].configs)))
    unnamed = 0
    for ranking, own in named:
        if len(ranking.configs) > 1 or len(everything) <= MOST_LINES:
            yield from _of_workload(ranking, own, beyond_bounds, anchors, is_alone=len(everything) == 1)
        elif id(ranking.configs[0]) not in beyond_bounds:
            unnamed += 1
    if unnamed:
        yield Finding("Unranked", f"{counted(unnamed, 'config')} with no other in the same workload")


def _scaling(configs: Sequence[Config], settings: Settings, anchors: _Anchors) -> Iterator[Finding]:
    scaled = [one for one in configs if one.efficiency and one.has_other_base and one.rests_on_ok_runs("efficiency")]
    if not scaled:
        return
    scaled.sort(key=lambda config: config.efficiency or 0, reverse=True)
    bases = [config.base for config in scaled if config.base]
    _, names = names_of([config.shown_labels for config in (*scaled, *bases, *configs)])
    ends = (
        {"Efficiency is": 0} if len(scaled) == 1 else {"At best, efficiency is": 0, "At worst, it is": len(scaled) - 1}
    )
    metric = metric_named(settings.metric, configs, "--metric")
    about = "" if metric == THROUGHPUT else f"by the {metric.title}"
    for words, index in ends.items():
        config = scaled[index]
        text = f"{words} {config.efficiency:.0%} for {names[index]}"
        doubt = doubt_of(config, OF_CONFIGS["efficiency"])
        yield Finding("Scaling", text, anchors.of(config), doubt=doubt, about=about)


def _failures(configs: Sequence[Config], anchors: _Anchors) -> Finding:
    _, names = names_of([config.shown_labels for config in configs])
    named = [(name, run) for name, config in zip(names, configs, strict=True) for run in config.members]
    failed = [(name, run) for name, run in named if run.status == "failed"]
    empty = sum(run.status == "empty" for _, run in named)
    stepless = f"{counted(empty, 'run')} printed no step" if empty else ""
    if not failed:
        return Finding("Failed", stepless or "Nothing", "warnings" if stepless else "", is_bad=bool(stepless))
    name, first = failed[0]
    example = joined(": ", name, (first.cause or "")[:100])
    text = joined(", such as " if len(failed) > 1 else ", in ", counted(len(failed), "run"), example.rstrip("."))
    return Finding("Failed", joined("; ", text, stepless), anchors.of_run(first), is_bad=True)


def doubts_of_row(notes: Iterable[Note]) -> list[Note]:
    """The warnings that make a row doubtful. A missing baseline and a hidden loss leave its figures as they are."""
    return [note for note in notes if note.is_warning and note.code not in ("no-baseline", "hidden-loss")]


def doubts(rows: Sequence[Iterable[Note]], noun: str = "config") -> Finding:
    """Sums up the warnings. `rows` has each one's notes."""
    of_rows = [warning_titles(doubts_of_row(notes)) for notes in rows]
    counts = Counter(title for own in of_rows for title in own)
    if not counts:
        return Finding("Doubtful", "Nothing")
    kinds = listing((f"{title} ({count})" for title, count in counts.most_common()), 3)
    text = f"{sum(map(bool, of_rows))} of {counted(len(rows), noun)}: {kinds}"
    return Finding("Doubtful", text, "warnings", is_bad=True)


def findings(shown: Sequence[Config], cuts: Cuts, settings: Settings) -> list[Finding]:
    """Makes the lines of the summary.

    They cover all that was read; only the best and the scaling are among what `--where` keeps.
    """
    chosen = [*shown, *cuts.below_top]
    anchors = _Anchors(shown)
    return [
        _measured(cuts.everything),
        *_shown(shown, cuts, settings),
        *_bests(chosen, cuts, settings, anchors),
        *_scaling(chosen, settings, anchors),
        _failures(cuts.everything, anchors),
        doubts([config.all_notes() for config in cuts.everything]),
    ]
