import re

import pytest
from helpers import codes, error_of, one_run, phases_in, write
from pytest import approx
from samples.formats import CASES, log_of

import benchlog
from benchlog.formats.registry import Formats
from benchlog.settings import Settings


@pytest.mark.parametrize("prefix", ["", "9: [default3]:", "[1,0]<stdout>:"])
@pytest.mark.parametrize("case", CASES)
def test_step_lines(case, prefix):
    header, _, name, unit, rate, latency, gpus = CASES[case]
    steps = log_of(case).removeprefix(header)
    run = one_run(header + "".join(prefix + line + "\n" for line in steps.split("\n")[:-1]), "a.log")
    assert (run.format, run.unit, run.scope, run.labels.get("gpus")) == (name, unit, "global", gpus)
    assert (run.window.records, run.throughput["sustained"], run.latency_ms["p50"]) == approx((12, rate, latency))
    assert codes(run) == set()


@pytest.mark.parametrize("log_format", list(Formats(Settings())), ids=lambda log_format: log_format.title)
def test_each_format_reads_its_samples_and_no_other_claims_them(log_format):
    assert log_format.samples or log_format.name == "events"  # which are binary, and have tests of their own
    for sample in log_format.samples:
        results = benchlog.parse(write(sample.name, sample.text), records=True, warmup=0)
        run, row = results.runs[-1], results.to_frame("runs").iloc[-1]
        assert log_format.title in run.trace.reasons["format"]
        for name, value in sample.gives.items():
            assert row[name] == (value if isinstance(value, str) else approx(value, rel=1e-4)), name


@pytest.mark.parametrize(
    "sample", [sample for log_format in Formats(Settings()) for sample in log_format.samples if sample.timers]
)
def test_the_timers_of_each_sample(sample):
    assert phases_in(sample.text, sample.name, warmup=0) == approx(sample.timers)


@pytest.mark.parametrize(
    "line", ["ips: 127.0.0.1", "ips: None", "chips: 8", "throughput: 364.8 TFLOP/s/GPU", "throughput: 9 tokens/s/GPU"]
)
def test_lines_that_are_no_steps(line):
    assert "no log recognised" in error_of("parse", write("a.log", (line + "\n") * 3))


def test_flops_and_utilisation():
    run = one_run(log_of("torchtitan"), "a.log")
    assert (run.tflops_per_gpu, run.mfu) == approx((300, 0.3))
    assert one_run(log_of("nanogpt")).mfu is None


@pytest.mark.parametrize(("case", "latency"), [("timm", 1707), ("mmengine", 9000), ("torchvision", 9000)])
def test_evaluation_does_not_borrow_the_training_batch(case, latency):
    run = one_run(log_of(case), "a.log", phase="eval")
    assert (run.phase, run.unit, run.latency_ms["p50"]) == ("eval", "steps/s", approx(latency))


def test_the_record_after_an_evaluation_stands_for_one_step():
    times = {0: 1, 10: 1, 20: 31, 30: 1}
    lines = [f"{'step 20: train loss 1.0' * (n == 20)}\niter {n}: loss 3, time {s}000.00ms\n" for n, s in times.items()]
    assert one_run(lines, warmup=0).throughput["sustained"] == approx(22 / 52)


@pytest.mark.parametrize("source", [one for own in Formats(Settings()) for one in (*own.before, *own.after)])
def test_no_pattern_for_neighbouring_lines_has_alternatives_outside_a_group(source):
    """The scanner skips a block that lacks the text which such a pattern starts with."""
    depth = 0
    for sign in re.sub(r"\\.|\[[^\]]*\]", "", source):
        depth += (sign == "(") - (sign == ")")
        assert depth or sign != "|"


@pytest.mark.parametrize(
    ("trust", "log_format"), list(enumerate(Formats(Settings()))), ids=lambda one: getattr(one, "title", one)
)
def test_a_format_is_tried_for_any_of_its_markers_and_not_without(trust, log_format):
    formats = Formats(Settings())
    assert all((trust, log_format) in formats.possible_with({marker}) for marker in log_format.marker)
    is_always_tried = not log_format.marker or bool(log_format.result.byproducts_at)
    assert ((trust, log_format) in formats.possible_with(set())) == is_always_tried
