"""The burden of proof: an inferred figure stands if nothing else in the log could be it, or if a witness confirms it.

While a log is read, its `Deduction` gathers the rivals of each field that is used. `judge` then gives the outcome.
"""

import numpy as np

from benchlog import agreement, stats
from benchlog.model.traits import of_unit
from benchlog.read.infer.counting import Counting, with_role
from benchlog.read.infer.deduction import CannotInfer, Deduction, Rows, Use
from benchlog.read.infer.times import pace_s
from benchlog.stats import Floats
from benchlog.wording import listing

SLOWEST_USUAL_STEP_S = 20  # a judgement: a larger number without a unit is as likely in ms
# Beyond these, a time that has no unit and was taken for seconds is unlikely.
_LONGEST_USUAL_S = {
    Use.STEP_TIME: SLOWEST_USUAL_STEP_S,
    Use.CLOCK: 300,  # a judgement: few clocks count ms, and few steps take five minutes
}
_LONGEST_USUAL_EPOCH_S = 3600  # a public study has epochs of 2,000 s
_SHORTEST_USUAL_S = 0.002  # a judgement: launching the kernels of a small model takes longer
_MOST_SERIES = 4  # a judgement: more rows for one count are the steps of an epoch, or ranks


class Undecided(CannotInfer):
    """The log has several accounts of its speed, and nothing shows which is right. No other way to read it is tried."""


def are_alike(values: Floats, others: Floats) -> bool:
    """Whether two fields give the same speed, so that it does not matter which is used."""
    return agreement.is_near(stats.median(values[values > 0]) / stats.median(others[others > 0]))


def _check_rivals(deduction: Deduction) -> None:
    for use, rivals in deduction.rivals.items():
        if rivals and use in deduction.used:
            titles = listing(field.title for field in (deduction.used[use], *rivals))
            raise Undecided(f"has {titles}, which disagree, and nothing shows which is {use}")


def _mixes_series(measure: Floats, counting: Counting) -> bool:
    """Whether each count has a few rows, of which the first and the last are of different speeds."""
    known = (measure > 0) & ~np.isnan(counting.step)
    measure, is_new = measure[known], stats.changes(counting.step[known], np.nan) != 0
    firsts = np.flatnonzero(is_new)
    lasts = np.append(firsts[1:], len(measure)) - 1
    if not len(firsts) or not 1 < stats.median(lasts - firsts + 1.0) <= _MOST_SERIES:
        return False
    return not are_alike(measure[firsts], measure[lasts])


def _check_series(deduction: Deduction) -> None:
    measure = deduction.columns.get("rate", deduction.columns.get("step_time_s"))
    if measure is not None and _mixes_series(measure, deduction.counting):
        raise Undecided("has several speeds for each count, as of two phases or models; keep the lines of one")


def _usual_step_s(deduction: Deduction) -> float:
    if "step_time_s" in deduction.columns:
        return float(np.nanmedian(deduction.columns["step_time_s"]))
    assert deduction.clock
    return pace_s(deduction.clock, deduction.counting)


def _weigh_unit(deduction: Deduction) -> None:
    """Says that a time was taken for seconds, where no field shows that. It is a doubt if the result is unlikely."""
    timers = {use: deduction.used[use] for use in (Use.STEP_TIME, Use.EPOCH_TIME, Use.CLOCK) if use in deduction.used}
    if not timers or any(field.has_unit_of_time for field in timers.values()):
        return
    use, field = next(iter(timers.items()))
    traits, usual_s = of_unit(deduction.meaning.unit), _usual_step_s(deduction)
    longest_s = _LONGEST_USUAL_S[use] if traits.times_steps else _LONGEST_USUAL_EPOCH_S
    title = deduction.used.get(Use.CLOCK, field).title
    assumed = f"With no unit, {title} was taken for seconds"
    if deduction.meaning.counts_work or _SHORTEST_USUAL_S <= usual_s <= longest_s:
        deduction.assumptions.append(f"{assumed}.")
    else:
        deduction.doubts.append(f"{assumed}, which gives {usual_s:,.3g} s for each {traits.noun}.")


def _weigh_plain_time(deduction: Deduction, rows: Rows) -> None:
    """Doubts that the time in `Epoch 3 [500/500] time 0.25` is the epoch's. It may be the last step's."""
    field = deduction.used.get(Use.EPOCH_TIME)
    if not field or deduction.clock or field.quantity.role == "epoch_time":
        return
    steps = next((one.total for one in with_role(rows.fields, "step") if one.total == np.nanmin(one.values)), None)
    if steps and _usual_step_s(deduction) / steps < _SHORTEST_USUAL_S:
        deduction.doubts.append(f"As an epoch's time, {field.title} leaves under 2 ms for each of {steps:,.0f} steps.")


def judge(deduction: Deduction, rows: Rows) -> None:
    """Gives the outcome: no figure where rivals are left, and else a figure with its doubts and assumptions."""
    deduction.check_used(rows.fields)
    _check_rivals(deduction)
    if "step" not in deduction.columns and not rows.has_ranks:  # steps that come twice are seen when they are merged
        _check_series(deduction)
    _weigh_unit(deduction)
    _weigh_plain_time(deduction, rows)
