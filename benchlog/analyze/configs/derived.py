"""Metrics that follow from a run's throughput and labels: epoch time, cost, throughput per watt, TFLOP/s and MFU."""

from collections.abc import Sequence

from msgspec.structs import replace

from benchlog import units
from benchlog.errors import BenchlogError
from benchlog.model import labels
from benchlog.model.facts import numeric_fact
from benchlog.model.metrics import COST, PER_GPU, Metric
from benchlog.model.notes import note
from benchlog.model.results import Run
from benchlog.model.traits import of_unit
from benchlog.settings import Settings
from benchlog.wording import unknown

_FLOPS_A_PARAMETER_AND_TOKEN = 6  # a multiplication and an addition going forward, and twice that going backward
_FROM_PARAMS = "tflops_from_params"
_PRICE = "gpu_hour_price"
_SECONDS_AN_HOUR = 3600  # a price is given for an hour


def _tokens_per_gpu(run: Run, stat: str) -> float | None:
    rate = run.value(PER_GPU.name, stat)
    if not rate or units.kind(run.unit) == units.TOKENS:
        return rate
    length = numeric_fact(run.facts, "tokens_per_sample") or labels.count(run.labels, "seq_len")
    return rate * length if length and units.kind(run.unit) == units.SAMPLES else None


def _with_tflops(run: Run, stat: str) -> Run:
    """Derives TFLOP/s from the label `params`, unless the log gives them. Saved ones are derived again."""
    is_logged = run.tflops_per_gpu and _FROM_PARAMS not in run.facts
    if "params" not in run.labels or is_logged or run.phase != "train":
        return run
    params, tokens = labels.amount(run.labels, "params"), _tokens_per_gpu(run, stat)
    if params and tokens:
        tflops = _FLOPS_A_PARAMETER_AND_TOKEN * params * tokens / 1e12
        return replace(run, tflops_per_gpu=tflops, facts=run.facts | {_FROM_PARAMS: params})
    lack = "The GPU count or the tokens a second are unknown." if params else "The label params is no number."
    return replace(run, notes=tuple(dict.fromkeys((*run.notes, note("no-flops", lack)))))


def _with_mfu(run: Run) -> Run:
    if not run.tflops_per_gpu or not (peak := labels.amount(run.labels, "peak_tflops")):
        return run
    mfu = run.tflops_per_gpu / peak
    notes = [one for one in run.notes if one.code not in ("impossible-mfu", "assumed-peak")]
    if mfu > 1:
        notes.append(note("impossible-mfu", f"A peak of {peak:,g} TFLOP/s gives an MFU of {mfu:.0%}.", run.path))
    return replace(run, mfu=mfu, notes=tuple(notes))


def _with_metric(run: Run, metric: Metric, value: float) -> Run:
    definitions = tuple(dict.fromkeys((*run.definitions, metric)))
    return replace(run, metrics=run.metrics | {metric.name: value}, definitions=definitions)


def _with_cost(run: Run, stat: str) -> Run:
    """Derives what a million units of work cost on all the run's GPUs."""
    if _PRICE not in run.labels or not run.figure(stat):
        return run
    price, rate = labels.amount(run.labels, _PRICE), run.value(PER_GPU.name, stat)
    if price and rate:
        return _with_metric(run, COST, price / (rate * _SECONDS_AN_HOUR) * 1e6)
    lack = "The GPU count or the work of a step is unknown." if price else f"The label {_PRICE} is no number."
    return replace(run, notes=tuple(dict.fromkeys((*run.notes, note("no-cost", lack)))))


def _with_time(run: Run, stat: str) -> Run:
    """Adds the time that a rate is shown as: 40 s for 0.025 epochs/s."""
    rate, metric = run.figure(stat), of_unit(run.unit).shown_as
    return _with_metric(run, metric, 1 / rate) if rate and metric else run


def _with_rate_per(run: Run, name: str, stat: str) -> Run:
    amount, rate = labels.amount(run.labels, name), run.figure(stat)
    if not amount or not rate:
        return run
    metric = Metric(f"throughput_per_{name}", f"throughput per {name}", "", "higher")
    return _with_metric(run, metric, rate / amount)


def check_per(runs: Sequence[Run], names: Sequence[str]) -> None:
    for name in names:
        having = [run for run in runs if name in run.labels]
        if not having:
            known = labels.names_in(run.labels for run in runs)
            raise BenchlogError(f"--per: {unknown('label', name, known)} Give it with --set {name}=NUMBER.")
        if odd := next((run for run in having if not labels.amount(run.labels, name)), None):
            raise BenchlogError(f"--per: {odd.path} has {name}={odd.labels[name]}. Make it a number above 0.")


def with_derived_metrics(run: Run, settings: Settings) -> Run:
    run = _with_mfu(_with_tflops(run, settings.stat))
    run = _with_time(_with_cost(run, settings.stat), settings.stat)
    for name in settings.per:
        run = _with_rate_per(run, name, settings.stat)
    return run
