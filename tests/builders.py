"""Small pieces of data for tests that call one function."""

import numpy as np
from msgspec.structs import replace

from benchlog.analyze.configs.pooling import config_of
from benchlog.analyze.measure.diagnose import FileLine, WindowedRun
from benchlog.analyze.measure.timeline import derive
from benchlog.analyze.measure.window import WindowChoice
from benchlog.analyze.measure.work import RateContext
from benchlog.analyze.runs.assembly import Candidate, RunLength
from benchlog.analyze.verdicts.sides import Side
from benchlog.analyze.verdicts.terms import Terms
from benchlog.model import labels as label_rules
from benchlog.model.facts import Facts
from benchlog.model.metrics import LATENCY_FIGURES, THROUGHPUT, THROUGHPUT_FIGURES
from benchlog.model.readings import Meaning, Reading, Stamp
from benchlog.model.records import Records
from benchlog.model.results import Run, Window
from benchlog.read.infer.counting import Field, counting_of
from benchlog.read.infer.names import quantity_of
from benchlog.settings import ANY_METRIC, Settings


def floats(values):
    return np.array(values, np.float64)


def records(rank="", metrics=None, **columns):
    """A single number fills its column. Positions count from 0."""
    count = max(np.size(values) for values in columns.values())
    filled = {name: floats(np.broadcast_to(values, count)) for name, values in columns.items() if values is not None}
    metrics = {metric: floats(values) for metric, values in (metrics or {}).items()}
    return Records(rank=rank, metrics=metrics, **{"position": floats(range(count))} | filled)


def context(labels=None, facts=None, closing_rate=None, given_scope=None, wanted_unit=None, **meaning):
    return RateContext(Meaning(**meaning), labels or {}, facts or {}, closing_rate, given_scope, wanted_unit)


def timeline(times_s, rate_context=None, by_clock=False, **columns):
    """Of steps from 1 that took these times. With no batch, the throughput is in steps/s."""
    own = records(**{"step": range(1, len(times_s) + 1), "step_time_s": times_s} | columns)
    return derive(own, rate_context or context(), by_clock=by_clock)[0]


def windowed(times_s, start=0, stop=None, automatic=True, steady=True, **columns):
    """Record N stands in line N + 1."""
    whole = timeline(times_s, **columns)
    choice = WindowChoice(start, len(whole) if stop is None else stop, "", is_steady=steady)
    window = whole.between(choice.start, choice.stop)
    return WindowedRun(whole, window, choice, automatic, "steps/s", lambda index: FileLine("a.log", index + 1))


class FakeLog:
    """Position N is line N + 1."""

    def __init__(self, path="a.log", stamps_s=(), resolution_s=0.001, pauses=()):
        self.path = path
        self._stamps = [Stamp(seconds, resolution_s) for seconds in stamps_s]
        self._pauses = list(pauses)

    def line_number(self, position):
        return position + 1

    def excerpt(self, position):
        return f"line {position + 1}"

    def stamps(self, positions):
        return [self._stamps[position] if self._stamps else Stamp(np.nan, np.nan) for position in positions]

    def pauses(self):
        return self._pauses


def reading(*ranks, **fields):
    usual = {"source": FakeLog(), "format": "toy", "title": "", "trust": 0, "kind": "training", "phase": "train"}
    return Reading(**usual | {"meaning": Meaning(), "ranks": list(ranks)} | fields)


def run(rate=100.0, labels=None, step_ms=None, path="a.log", **fields):
    """A run whose rates are all equal. With no rate, it printed no step."""
    plain = Run(path=path, files=(path,), format=None, phase=None, status="failed", repeat=None, labels={})
    if rate:
        plain = replace(plain, format="toy", phase="train", status="ok", kind="training", unit="samples/s")
        plain = replace(plain, scope="global", basis="step", measured_by="rate", window=Window(20, 0, 20, 20))
    throughput = dict.fromkeys(THROUGHPUT_FIGURES, rate) | {"stdev": None}
    figures = {"throughput": throughput, "latency_ms": dict.fromkeys(LATENCY_FIGURES, step_ms)}
    return replace(plain, labels=label_rules.completed(labels or {}), **figures | fields)


def candidate(rate=100.0, last_step=100, samples_of_step=None, facts=None, **fields):
    return Candidate(run(rate, **fields), facts or Facts(), length=RunLength(last_step, samples_of_step))


def pooled(*runs):
    return config_of(runs[0].labels, runs, "sustained")


def config(*rates, fields=None, **labels):
    return pooled(*(run(rate, labels, **fields or {}) for rate in rates))


def side(*configs, root="", is_one_log=False, skipped=(), name="side"):
    return Side(name, configs, skipped, Settings(), root, is_one_log)


def field(name, values, **options):
    return Field(name, quantity_of(name), floats(values), **options)


def counting(steps, *others, pauses=()):
    """`pauses` has the indices of the rows that follow one."""
    return counting_of([field("step", steps), *others], np.isin(range(len(steps)), pauses))


def said(note):
    """What a note saw and at which line, or None."""
    return note and (note.seen, note.line)


def terms(metric=THROUGHPUT, percent=None, **settings):
    """Of a gate on one metric, which was named."""
    return Terms({metric.name: metric}, {} if percent is None else {ANY_METRIC: percent}, Settings(**settings))
