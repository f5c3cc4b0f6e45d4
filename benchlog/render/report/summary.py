"""The few lines that a report of results opens with."""

from collections import Counter
from collections.abc import Iterator, Sequence

from benchlog import stats
from benchlog.analyze.configs.ranking import figure_named
from benchlog.model import labels
from benchlog.model.metrics import SCORE, THROUGHPUT, Metric
from benchlog.model.notes import CATALOGUE
from benchlog.model.results import Config, unit_kind
from benchlog.render.report.page import Finding, row_anchor
from benchlog.render.tables.columns import figure_column
from benchlog.render.tables.footnotes import Footnote
from benchlog.render.tables.names import names_of
from benchlog.render.tables.shown import shown_metric
from benchlog.settings import Settings
from benchlog.wording import counted, joined, listing

_MOST_UNITS = 2
_LONGEST_TITLE_NAME = 60


def _kind(config: Config) -> str:
    if config.is_serving:
        return "serving"
    if config.kind == "collective":
        return "collectives"
    return "inference" if config.phase == "eval" else "training"


def _values(configs: Sequence[Config], name: str) -> list[str]:
    return list(dict.fromkeys(str(config.labels[name]) for config in configs if name in config.labels))


def _hardware(configs: Sequence[Config]) -> str:
    """Words the GPUs: `1 to 32 A100 and V100 GPUs`."""
    counts = sorted(map(int, _values(configs, "gpus")))
    devices = _values(configs, "device")
    amount = " to ".join(f"{count:,}" for count in dict.fromkeys(counts[:1] + counts[-1:]))
    noun = "GPU" if counts == [1] else "GPUs"
    return joined(" ", amount, listing(devices) if len(devices) <= 3 else "", noun) if counts or devices else ""


def title_of(configs: Sequence[Config]) -> str:
    """Words a page's title: `r50 training on 1 to 16 GPUs`."""
    models = _values(configs, "model")
    subject = listing(models) if len(models) <= 2 and len("".join(models)) <= _LONGEST_TITLE_NAME else ""
    kinds = listing(dict.fromkeys(_kind(config) for config in configs if config.phase)) or "runs"
    if not subject:
        kinds = joined(" of ", kinds.capitalize(), counted(len(models), "model") if models else "")
    return joined(" on ", joined(" ", subject, kinds), _hardware(configs))


def _worded(config: Config, metric: Metric) -> str:
    (text,) = figure_column(metric.name, {metric.name: metric}).cells([config.value(metric.name)])
    return joined(" ", text, config.unit if metric.name.startswith(THROUGHPUT.name) else metric.unit)


def _extremes(configs: Sequence[Config], names: Sequence[str], metric: Metric) -> Iterator[Finding]:
    measured = [index for index, config in enumerate(configs) if config.value(metric.name) is not None]
    measured = [index for index in measured if configs[index].rests_on_ok_runs(metric.name)]
    by_unit = stats.grouped((unit_kind(configs[index]), index) for index in measured)
    for group in sorted(by_unit.values(), key=len, reverse=True)[:_MOST_UNITS]:
        group.sort(key=lambda index: configs[index].value(metric.name) or 0, reverse=metric.better == "higher")
        shown = shown_metric(metric, [configs[index] for index in group])
        ends = {"Best": group[0], "Worst": group[-1]} if len(group) > 1 else {"Result": group[0]}
        for lead, index in ends.items():
            lead += "" if shown == THROUGHPUT else f" {shown.title}"
            yield Finding(lead, joined(", by ", _worded(configs[index], shown), names[index]), row_anchor(index))


def _scaling(configs: Sequence[Config], names: Sequence[str]) -> Iterator[Finding]:
    scaled = [index for index, one in enumerate(configs) if one.efficiency and one.has_other_base]
    scaled = [index for index in scaled if configs[index].rests_on_ok_runs("efficiency")]
    if scaled:
        worst = min(scaled, key=lambda index: configs[index].efficiency or 0)
        best = max(configs[index].efficiency or 0 for index in scaled)
        extent = f"Efficiency is {best:.0%} at best, and" if len(scaled) > 1 else "Efficiency is"
        yield Finding("Scaling", f"{extent} {configs[worst].efficiency:.0%} for {names[worst]}", row_anchor(worst))


def _failures(configs: Sequence[Config], names: Sequence[str]) -> Finding:
    failed = [(index, run) for index, config in enumerate(configs) for run in config.members if run.status == "failed"]
    empty = sum(run.status == "empty" for config in configs for run in config.members)
    stepless = f"{counted(empty, 'run')} printed no step" if empty else ""
    if not failed:
        return Finding("Failed", stepless or "Nothing", "warnings" if stepless else "", is_bad=bool(stepless))
    index, first = failed[0]
    example = joined(": ", names[index], (first.cause or "")[:100])
    text = joined(", such as " if len(failed) > 1 else ", in ", counted(len(failed), "run"), example.rstrip("."))
    return Finding("Failed", joined("; ", text, stepless), row_anchor(index), is_bad=True)


def doubts(marks: Sequence[Sequence[int]], footnotes: Sequence[Footnote], noun: str = "config") -> Finding:
    """Sums up the warnings, other than for a missing baseline. `marks` has each row's footnote numbers."""
    warnings = [note for note in footnotes if note.is_warning and note.title != CATALOGUE["no-baseline"].title]
    titles = {note.number: note.title.lower() for note in warnings}
    of_rows = [{titles[mark] for mark in own if mark in titles} for own in marks]
    counts = Counter(title for own in of_rows for title in sorted(own))
    if not counts:
        return Finding("Doubtful", "Nothing")
    kinds = listing((f"{title} ({count})" for title, count in counts.most_common()), 3)
    text = f"{sum(map(bool, of_rows))} of {counted(len(marks), noun)}: {kinds}"
    return Finding("Doubtful", text, "warnings", True)


def findings(configs: Sequence[Config], settings: Settings) -> list[Finding]:
    shared, names = names_of([config.labels_with_phase for config in configs])
    metric = figure_named(settings.ranks_by or settings.metric, configs, "--metric")
    runs = counted(sum(len(config.members) for config in configs), "run")
    varying = labels.differing(config.labels for config in configs)
    varying = [name.replace("_", " ") for name in varying if name not in ("nodes", "gpus")]
    measured = joined(" of ", f"{runs} in {counted(len(configs), 'config')}", shared)
    result = [Finding("Measured", joined(", which differ in ", measured, listing(varying, 4)))]
    for one in dict.fromkeys([metric, SCORE]):
        result += _extremes(configs, names, one)
    return [*result, *_scaling(configs, names), _failures(configs, names)]
