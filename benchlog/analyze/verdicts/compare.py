"""A verdict on each pair of an old and a new config."""

from collections.abc import Iterator

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.configs.likeness import unlike_work
from benchlog.analyze.verdicts import gate
from benchlog.analyze.verdicts.gate import Judgement, Samples
from benchlog.analyze.verdicts.overruling import Rules, Ruling, is_comparable
from benchlog.analyze.verdicts.pairing import Pair, pairs
from benchlog.analyze.verdicts.sides import Side, check_any_meets, check_read_alike
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.labels import Labels
from benchlog.model.metrics import THROUGHPUT, Metric
from benchlog.model.notes import OF_SPEEDUPS, Note, note
from benchlog.model.results import Change, Config, Run, sorted_by_labels
from benchlog.model.traits import of_unit
from benchlog.wording import listing

_WITNESS_WORDS = {"rate": "logged rates", "step_time": "logged step times", "clock": "its clock", "total": "a summary"}
_LEAST_SHARE_OF_LENGTH = 0.5  # a judgement: a run that is much shorter was cut off, or is another workload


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


def _notes(pair: Pair, ruling: Ruling, judged: Judgement | None) -> Iterator[Note]:
    yield from warnings_on(pair)
    if ruling.note:
        yield ruling.note
    if judged and judged.p_value is None:
        yield note("single-run", "A side has a single run, so the threshold alone decides.")


def _change(pair: Pair, ruling: Ruling, judged: Judgement | None, metric: Metric, *, of_single_logs: bool) -> Change:
    present = [config for config in pair if config]
    named = next((config for config in present if not config.is_stepless), present[0])
    samples = _samples(pair, metric)
    row_labels, old_labels = _row_labels(pair, of_single_logs=of_single_logs)
    notes = list(dict.fromkeys(_notes(pair, ruling, judged)))
    if old_labels is not None:
        names = labels.differing([old_labels, row_labels])
        notes.append(note("labels-differ", f"The sides differ in {listing(map(labels.spoken, names))}."))
    change = Change(
        labels=row_labels,
        phase=named.phase,
        unit=unit_of(named, metric),
        old=gate.centre(samples.old) if samples.old else None,
        new=gate.centre(samples.new) if samples.new else None,
        old_runs=len(samples.old),
        new_runs=len(samples.new),
        verdict=ruling.verdict,
        notes=tuple(notes),
        old_labels=old_labels,
        comparable=is_comparable(pair, metric),
    )
    return replace(change, change=judged.change, ci95=judged.ci95, p_value=judged.p_value) if judged else change


def changes(old: Side, new: Side, metric: Metric, threshold: float | None) -> list[Change]:
    """Judges each config. `threshold` is a fraction, or None for the defaults."""
    check_read_alike(old, new)
    check_any_meets([old, new])
    paired = [pair for pair in pairs(old, new) if old.meets(pair.old) or new.meets(pair.new)]
    samples = [_samples(pair, metric) for pair in paired]
    if not any(row.old or row.new for row in samples):
        way_out = "`benchlog parse` shows why." if metric == THROUGHPUT else "Compare throughput instead."
        raise BenchlogError(f"no run on either side has a {metric.name}. {way_out}")
    on_both_sides = [index for index, row in enumerate(samples) if row.old and row.new]
    judgements = gate.judge([samples[index] for index in on_both_sides], threshold, metric.better)
    judged_by_index = dict(zip(on_both_sides, judgements, strict=True))
    rules = Rules(old, new, metric)
    rows = []
    for index, pair in enumerate(paired):
        judged = judged_by_index.get(index)
        ruling = rules.ruling(pair, samples[index], judged.verdict if judged else "inconclusive")
        rows.append(_change(pair, ruling, judged, metric, of_single_logs=old.is_one_log and new.is_one_log))
    return sorted_by_labels(rows)
