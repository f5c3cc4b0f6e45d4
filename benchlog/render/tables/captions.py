"""The sentence under a table that says how its figures were taken."""

from collections.abc import Sequence

from benchlog import units
from benchlog.analyze.configs.ranking import figure_named
from benchlog.analyze.configs.workloads import workloads
from benchlog.model.metric_lookup import metric_named
from benchlog.model.metrics import SCORE, THROUGHPUT
from benchlog.model.results import Config, Run
from benchlog.model.traits import of_unit
from benchlog.render.tables.names import names_of_workloads
from benchlog.settings import WINDOW_KEYS, Settings
from benchlog.wording import counted, joined, listing, printable

_MOST_WORKLOADS_NAMED = 3
_STAT_WORDS = {"sustained": "Sustained", "mean": "Mean", "median": "P50", "trimmed": "Trimmed"}


def window_words(settings: Settings) -> str:
    cut = settings.cut_for()
    text = "after automatic warm-up" if cut.is_automatic and cut.until is None else f"with {cut}"
    if any(rule.keys() & WINDOW_KEYS for rule in settings.runs):
        text += " or a [[runs]] window"
    return f"{text}, as logged" if settings.as_logged else text


def baselines(configs: Sequence[Config]) -> list[str]:
    return list(dict.fromkeys(config.baseline for config in configs if config.baseline))


def scalings(configs: Sequence[Config]) -> list[str]:
    """The kinds of scaling, or none unless it is known for every row that has a speedup."""
    kinds = dict.fromkeys(one.scaling for one in configs if one.has_other_base)
    return [] if None in kinds else [f"{kind} scaling" for kind in kinds]


def of_runs(runs: Sequence[Run], settings: Settings) -> str:
    if not any(run.window.records for run in runs):
        return "The figures that each run reports."
    times = listing(dict.fromkeys(of_unit(run.unit).noun for run in runs if run.unit), conjunction="or")
    return f'Throughput and {times} time of each run, {window_words(settings)}. "from" is the first record that counts.'


def _method(configs: Sequence[Config], settings: Settings) -> str:
    measured = [config for config in configs if config.throughput["median"]]
    if not measured:
        return ""
    caption = measured[0].traits.caption
    if caption and all(config.traits.caption == caption for config in measured):
        counted = dict.fromkeys("requests" if one.unit == units.REQUESTS else "output tokens" for one in measured)
        method = caption.format(work=listing(counted, conjunction="or"))
    elif all(run.basis == "summary" for config in measured for run in config.used):
        method = "Throughput as each log reports it"
    else:
        method = f"{_STAT_WORDS[settings.stat]} throughput {window_words(settings)}"
        if any(config.traits.is_taken_as_printed for config in measured):
            method += " where a log has steps, and else as its result reports it"
    return method + (", the median over runs." if any(config.runs > 1 for config in measured) else ".")


def _speedup(configs: Sequence[Config], settings: Settings) -> str:
    if not baselines(configs):
        return ""
    metric = metric_named(settings.metric, configs, "--metric")
    subject = "Speedup" if metric == THROUGHPUT else f"Speedup, by the {metric.title},"
    kinds = f" ({listing(scalings(configs))})" if scalings(configs) else ""
    return f"{subject} is over {listing(baselines(configs), conjunction='or')}{kinds}."


def of_unmet_workloads(kept: Sequence[Config], beyond_bounds: Sequence[Config]) -> str:
    """Names the workloads in which no config meets the limits of `--where`."""
    groups = workloads([config for config in (*kept, *beyond_bounds) if config.runs]) if beyond_bounds else []
    if not groups:
        return ""
    names = names_of_workloads([[config.shown_labels for config in group] for group in groups]).workloads
    kept_ids = set(map(id, kept))
    unmet = [own.shared for group, own in zip(groups, names, strict=True) if kept_ids.isdisjoint(map(id, group))]
    if len(unmet) > _MOST_WORKLOADS_NAMED or "" in unmet:
        return f"No config meets the limit in {len(unmet):,} of {counted(len(groups), 'workload')}."
    return f"No config meets the limit for {listing(unmet, conjunction='or')}." if unmet else ""


def of_configs(configs: Sequence[Config], settings: Settings, *, speedups: bool) -> str:
    sentences = [_method(configs, settings)]
    if any(SCORE.name in config.metrics for config in configs):
        sentences.append(
            "The score is the mean time to train without the fastest and the slowest, scaled as published."
        )
    if speedups:
        sentences.append(_speedup(configs, settings))
    if bounds := settings.bounds():
        sentences.append(f"Only configs with {listing(bounds)}.")
    if settings.ranks_by:
        extent = f"The best {settings.top}" if settings.top else "Best first,"
        sentences.append(f"{extent} by {figure_named(settings.ranks_by, configs, '--sort').title}.")
    return printable(joined(" ", *sentences))
