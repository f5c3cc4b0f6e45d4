"""A verdict on each pair of an old and a new config."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.configs.likeness import unlike_work
from benchlog.analyze.verdicts import gate, hidden
from benchlog.analyze.verdicts.gate import Case, Judgement, Samples
from benchlog.analyze.verdicts.overruling import Rules, Ruling, is_comparable
from benchlog.analyze.verdicts.pairing import Pair, pairs
from benchlog.analyze.verdicts.sides import Side, check_any_meets, check_read_alike
from benchlog.analyze.verdicts.terms import Terms, as_fraction
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.load import follows_the_load, load_bound_note
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.notes import OF_SPEEDUPS, Note, note
from benchlog.model.results import Config, Run, sorted_by_labels
from benchlog.model.traits import of_unit
from benchlog.model.verdicts import Change
from benchlog.wording import listing

_WITNESS_WORDS = {"rate": "logged rates", "step_time": "logged step times", "clock": "its clock", "total": "a summary"}
_LEAST_SHARE_OF_LENGTH = 0.5  # a judgement: a run that is much shorter was cut off, or is another workload

Key = TypeVar("Key")


class _Row(NamedTuple):
    """One pair of configs, to be judged by one metric."""

    pair: Pair
    name: str
    """Of the metric, as it was asked for."""
    metric: Metric
    threshold_percent: float | None


def runs_of(configs: Sequence[Config | None]) -> list[Run]:
    return [run for config in configs if config for run in config.members]


def _samples(pair: Pair, metric: Metric) -> Samples:
    return Samples(*(config.values_of_runs(metric.name) if config else [] for config in pair))


def _steps(run: Run) -> float:
    """About how many steps the whole run took."""
    window = run.window
    if window.steps and window.stop > window.start:
        return window.records * window.steps / (window.stop - window.start)
    return window.records


def _witnesses(config: Config) -> set[str]:
    """Names the witnesses that a config's figures come from. Results of release 1 say only whether it was a summary."""
    return {run.measured_by or ("total" if run.basis == "summary" else "steps") for run in config.used}


def _unlike_witnesses(old: Config, new: Config) -> Note | None:
    before, after = _witnesses(old), _witnesses(new)
    are_alike = ("total" in before) == ("total" in after) if "steps" in before | after else before == after
    if are_alike:
        return None
    old_words, new_words = (listing(sorted(_WITNESS_WORDS.get(one, one) for one in side)) for side in (before, after))
    return note("unlike-runs", f"OLD's figure comes from {old_words}, and NEW's from {new_words}.")


def _unlike_lengths(old: Config, new: Config) -> Iterator[Note]:
    for config, other, name in ((new, old, "OLD"), (old, new, "NEW")):
        usual = stats.median_of_known(map(_steps, other.used)) or 0
        shortest = min(config.used, key=_steps)
        if 0 < _steps(shortest) < _LEAST_SHARE_OF_LENGTH * usual:
            length = f"{_steps(shortest):,.0f} {of_unit(shortest.unit).noun}s"
            seen = f"It ends after {length}, and its counterpart in {name} after {usual:,.0f}."
            yield note("unlike-runs", seen, shortest.path)


def _row_labels(pair: Pair, *, of_single_logs: bool) -> tuple[Labels, Labels | None]:
    """Gives a row's new labels, and the old ones where they differ. The names of two single logs are no labels."""
    with_steps = [config for config in pair if config and not config.is_stepless]
    named = with_steps or [config for config in pair if config]
    old, new = named[0].labels, named[-1].labels
    if of_single_logs:
        old, new = (labels.without(side, labels.MADE_OF_WORDS) for side in (old, new))
    return new, None if old == new else old


def unit_of(config: Config, metric: Metric) -> str | None:
    return config.unit if metric.name.startswith(THROUGHPUT.name) else metric.unit or None


def warnings_on(pair: Pair) -> Iterator[Note]:
    """Gives the warnings of both sides, how their labels were guessed, and what makes the two unlike."""
    for config in filter(None, pair):
        notes = (one for one in config.all_notes() if one.code not in OF_SPEEDUPS)
        yield from (one for one in notes if one.is_warning or one.code == "guessed")
    if pair.old and pair.new and pair.old.used and pair.new.used and not pair.new.traits.is_scored:
        yield from filter(None, [_unlike_witnesses(pair.old, pair.new), *_unlike_lengths(pair.old, pair.new)])
        yield from unlike_work(pair.old, pair.new, "OLD's")


def on_the_load(pair: Pair, metric: Metric) -> Note | None:
    """Says that a row's figure is only the rate of requests, whatever its verdict."""
    notes = map(load_bound_note, runs_of(pair) if follows_the_load(metric) else ())
    return next(filter(None, notes), None)


def _notes(row: _Row, ruling: Ruling, judged: Judgement | None) -> Iterator[Note | None]:
    yield from warnings_on(row.pair)
    yield ruling.note
    yield on_the_load(row.pair, row.metric)
    if judged and judged.verdict == ruling.verdict and judged.remark:
        yield note("wide-interval", judged.remark)
    if judged and judged.p_value is None and ruling.verdict != "failed":
        yield note("single-run", "A side has a single run, so the threshold alone decides.")


def _change(row: _Row, ruling: Ruling, judged: Judgement | None, *, of_single_logs: bool) -> Change:
    pair, metric = row.pair, row.metric
    present = [config for config in pair if config]
    named = next((config for config in present if not config.is_stepless), present[0])
    samples = _samples(pair, metric)
    row_labels, old_labels = _row_labels(pair, of_single_logs=of_single_logs)
    notes = list(dict.fromkeys(filter(None, _notes(row, ruling, judged))))
    if old_labels is not None:
        names = labels.differing([old_labels, row_labels])
        notes.append(note("labels-differ", f"The sides differ in {listing(map(labels.spoken, names))}."))
    change = Change(
        labels=row_labels,
        phase=named.phase,
        kind=named.kind,
        unit=unit_of(named, metric),
        old=gate.centre(samples.old) if samples.old else None,
        new=gate.centre(samples.new) if samples.new else None,
        old_runs=len(samples.old),
        new_runs=len(samples.new),
        verdict=ruling.verdict,
        notes=tuple(notes),
        old_labels=old_labels,
        comparable=is_comparable(pair, metric),
        metric=row.name,
        threshold=row.threshold_percent,
    )
    return replace(change, change=judged.change, ci95=judged.ci95, p_value=judged.p_value) if judged else change


def _judged(cases: Mapping[Key, Case]) -> dict[Key, Judgement]:
    """Judges together the cases that have figures on both sides."""
    whole = {key: case for key, case in cases.items() if all(case.samples)}
    return dict(zip(whole, gate.judge(list(whole.values())), strict=True))


def _loss_of_bandwidth(old: Config, new: Config, terms: Terms) -> Note | None:
    before, after = hidden.large_messages(old.used), hidden.large_messages(new.used)
    sizes = (size for size in after if min(before.get(size, [0])) > 0)
    changes = {size: gate.centre(after[size]) / gate.centre(before[size]) - 1 for size in sizes}
    return hidden.loss_of_bandwidth(changes, hidden.bandwidth_threshold(terms, runs_of([old, new])))


def _hidden_losses(paired: Sequence[Pair], terms: Terms) -> dict[int, Note | None]:
    """Looks for losses that the throughput cannot show. The keys are indices of the pairs."""
    losses, latencies = {}, {}
    for index, (old, new) in enumerate(paired):
        if not (old and new and old.has_ok_run and new.has_ok_run):
            continue
        losses[index] = _loss_of_bandwidth(old, new, terms)
        if latency := hidden.watched_latency([old, new]):
            threshold = hidden.latency_threshold(terms, latency, runs_of([old, new]))
            latencies[index] = Case(_samples(Pair(old, new), latency), latency, threshold)
    for index, judged in _judged(latencies).items():
        if judged.verdict == "regressed" and judged.change:
            samples, latency, _ = latencies[index]
            losses[index] = hidden.loss_of_latency(latency, judged.change, gate.centre(samples.new))
    return losses


def _check_any_has(paired: Sequence[Pair], metric: Metric) -> None:
    if paired and not any(any(_samples(pair, metric)) for pair in paired):
        way_out = "`benchlog parse` shows why." if metric == THROUGHPUT else "Compare throughput instead."
        raise BenchlogError(f"no run on either side has a {metric.name}. {way_out}")


def changes(old: Side, new: Side, terms: Terms) -> list[Change]:
    """Judges each config by each metric. The rows of one metric stand together."""
    check_read_alike(old, new)
    check_any_meets([old, new])
    paired = [pair for pair in pairs(old, new) if old.meets(pair.old) or new.meets(pair.new)]
    rows, cases = {}, {}
    for name, metric in terms.metrics.items():
        own = {index: pair for index, pair in enumerate(paired) if terms.applies(metric, pair)}
        _check_any_has(list(own.values()), metric)
        for index, pair in own.items():
            percent = terms.percent_for(metric, runs_of(pair))
            rows[name, index] = _Row(pair, name, metric, percent)
            cases[name, index] = Case(_samples(pair, metric), metric, as_fraction(percent))
    judgements = _judged(cases)
    losses = _hidden_losses(paired, terms) if terms.seeks_hidden_losses else {}
    rules = {name: Rules(old, new, metric) for name, metric in terms.metrics.items()}
    found = []
    for (name, index), row in rows.items():
        judged = judgements.get((name, index))
        ruling = rules[name].ruling(row.pair, cases[name, index].samples, judged.verdict if judged else "inconclusive")
        ruling = ruling.or_else(losses.get(index))
        found.append(_change(row, ruling, judged, of_single_logs=old.is_one_log and new.is_one_log))
    return sorted(sorted_by_labels(found), key=lambda change: list(terms.metrics).index(change.metric))
