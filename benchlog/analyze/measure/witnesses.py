"""Holding a run's figure against everything else that its log says of its speed."""

from collections.abc import Sequence

from benchlog import stats, units
from benchlog.agreement import BURST_SHARE, FAR_APART, TOLERANCE, agrees_with_clock, is_near
from benchlog.analyze.measure.clock import ClockedSpans
from benchlog.analyze.measure.diagnose import WindowedRun
from benchlog.analyze.measure.scale import Scale, is_about_one_batch
from benchlog.analyze.measure.timeline import Timeline
from benchlog.analyze.measure.work import RateContext, device_batch, work_to_check_by
from benchlog.model.facts import numeric_fact
from benchlog.model.notes import note
from benchlog.model.readings import Claim, Reading, Witness
from benchlog.model.results import CrossCheck, Figures
from benchlog.model.traits import of_unit

_MOST_ABOVE_STEPS = 1.25  # a judgement: well over the tolerance, since both figures are rounded


def micro_steps(clocked: ClockedSpans, window: Timeline, context: RateContext) -> float:
    """Counts the log's steps in one update: the stated accumulation, if only that fits the clock, or else 1."""
    if window.records.step_time_s is not None:
        return 1
    passes = numeric_fact(context.facts, "accumulation") or 1
    ratio = clocked.claimed_s / clocked.elapsed_s
    return passes if abs(ratio / passes - 1) < abs(ratio - 1) and ratio / passes <= 1 + TOLERANCE else 1


def check_clock(clocked: ClockedSpans, run: WindowedRun) -> CrossCheck | None:
    """Holds the window's steps against its timestamps, unless those were all printed in one burst."""
    claimed_s, elapsed_s = clocked.claimed_s, clocked.elapsed_s
    time_is_logged = run.window.records.step_time_s is not None
    if time_is_logged and elapsed_s < BURST_SHARE * claimed_s:
        return None
    source = f"its {run.noun} times" if time_is_logged else "its rate and batch"
    ratio = elapsed_s / claimed_s
    says = f"By {source}, the {run.noun}s took {claimed_s:,.1f} s; by its clock, {elapsed_s:,.1f} s ({ratio:.2f}×)."
    agrees = agrees_with_clock(claimed_s, elapsed_s, clocked.error_s)
    has_more_between = not of_unit(run.unit).times_steps or (clocked.includes_pauses and ratio < FAR_APART)
    if agrees is False and has_more_between and ratio > 1:
        return CrossCheck("clock", f"{says} The clock includes what is done between them.", None)
    if agrees is False:
        return CrossCheck("clock", says, False, note("clock-mismatch", says, *run.place(clocked.first)))
    return CrossCheck("clock", says, agrees)


def check_step_time(run: WindowedRun, context: RateContext, scale: Scale) -> CrossCheck | None:
    """Holds rate × step time against the work of a step, in a log that gives both."""
    window = run.window
    if window.records.rate is None or window.records.step_time_s is None:
        return None
    gpus = context.gpus if scale.scope == "global" else 1
    batch = device_batch(context)
    if context.meaning.check_scope and batch and gpus:
        amount, reason, is_sure = batch * gpus, f"batch {batch:,g} × {gpus} GPUs", True
    elif scale.scope == "global" and (work := work_to_check_by(context)):
        amount, reason, is_sure = work
    else:
        return None
    assert window.step_time_s is not None
    ratio = stats.median(window.throughput * window.step_time_s) / (amount * scale.conversion)
    witness: Witness = "clock" if window.is_timed_by_clock else "step_time"
    source = "clock's" if window.is_timed_by_clock else "logged"
    says = f"The figure is {ratio:.2f}× what {reason} ÷ the {source} step time gives."
    if is_near(ratio):
        return CrossCheck(witness, says, True)
    counts_tokens = units.kind(context.meaning.unit) == units.TOKENS
    if is_about_one_batch(ratio) or not is_sure or (counts_tokens and context.meaning.check_scope):
        return CrossCheck(witness, says, None)
    return CrossCheck(witness, says, False, note("witness-mismatch", says, *run.place(0)))


def _check_closing(claim: Claim, rates: Sequence[float], scale: Scale, file: str) -> CrossCheck | None:
    if scale.scope == "device" or not rates or not claim.rate:
        return None
    rate = claim.rate * scale.conversion
    subject = "The log's total is" if claim.witness == "total" else f"By its clock, {claim.source} grows at"
    says = f"{subject} {rate:,.6g} {scale.unit}, {rate / rates[0]:.2f}× the figure."
    if is_near(rate / rates[0]):
        return CrossCheck(claim.witness, says, True)
    least = 0 if claim.includes_pauses else (1 - TOLERANCE) * min(rates)
    if least <= rate <= (1 + TOLERANCE) * max(rates):
        return CrossCheck(claim.witness, f"{says} It covers more than the window does.", None)
    return CrossCheck(claim.witness, says, False, note("witness-mismatch", says, file))


def check_summary(lead: Reading, throughput: Figures, context: RateContext, scale: Scale) -> CrossCheck | None:
    """Holds a closing rate against the log's bar or step lines.

    Set-up time may make it lower, but nothing makes it higher.
    """
    claim = next((one for one in lead.claims if one.step_time_s), None)
    work, rate = work_to_check_by(context), throughput["sustained"] or throughput["mean"]
    if not claim or not claim.step_time_s or not work or not rate or scale.scope == "device":
        return None
    ratio = rate / (work.amount * scale.conversion / claim.step_time_s)
    says = f"The closing rate is {ratio:.2f}× what {work.reason} ÷ the step time of {claim.source} gives."
    if ratio <= _MOST_ABOVE_STEPS:
        return CrossCheck(claim.witness, says, is_near(ratio) or None)
    advice = "It may count steps that were not taken, or the batch is wrong; see `benchlog explain`."
    return CrossCheck(claim.witness, says, False, note("witness-mismatch", says, lead.source.path, advice=advice))


def check_claim(
    claim: Claim, throughput: Figures, latency_ms: Figures, scale: Scale, *, rates: Sequence[float], file: str
) -> CrossCheck | None:
    """Holds a second statement of the speed against the figures.

    Only a closing one can refute them; others are smoothed.

    `rates` has the figure first, and then the other averages of the run that a closing total could be.
    """
    if claim.is_closing:
        return _check_closing(claim, rates, scale, file)
    if claim.step_time_s:
        value, unit, figures = 1000 * claim.step_time_s, "ms a step", [latency_ms["p50"], latency_ms["mean"]]
    else:
        value, unit = (claim.rate or 0) * scale.factor, scale.unit
        figures = [throughput["sustained"], throughput["median"]]
    if not value > 0 or not any(figures):
        return None
    confirms = any(figure and is_near(value / figure) for figure in figures)
    return CrossCheck(claim.witness, f"By {claim.source}: {value:,.5g} {unit}.", confirms or None)
