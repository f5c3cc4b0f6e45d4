import pytest
from helpers import cli, codes, error_of, note_of, one_run, write
from pytest import approx
from samples.inferred import STEP_S, STEPS, lines, log


@pytest.mark.parametrize("template", STEPS.values(), ids=STEPS)
def test_step_times_of_lines(template):
    run = one_run(log(template))
    assert (run.unit, run.throughput["sustained"]) == ("steps/s", approx(4, rel=0.02))
    assert not codes(run)
    assert "inferred" in codes(run, "info")


RATES = {
    "unit behind": ("step {0.total_step} | loss 1.5 | {0.rate:,.1f} img/s", "images/s"),
    "unit in front": ("step {0.total_step} loss 1.5 tok/s {0.rate:.1f}", "tokens/s"),
    "with a clock": (
        "{0.now}: step {0.total_step}, loss = 1.5 ({0.rate:.1f} examples/sec; {0.dt:.3f} sec/batch)",
        None,
    ),
    "mean since the start": (
        "Step {0.total_step} | Loss: 1.5 | Tok/s: {0.mean_rate:.2f} | T: {0.elapsed:.2f}s",
        "tokens/s",
    ),
    "quoted": (
        '{0.now} | INFO | train_inner | {{"epoch": {0.epoch}, "update": 0.5, "loss": "3.1", "wps": "{0.rate:.1f}", '
        '"ups": "4", "num_updates": "{0.total_step}", "train_wall": "{0.interval:.0f}", "wall": "{0.elapsed:.0f}"}}',
        "words/s",
    ),
    "in thousands": ("step {0.total_step} | loss 1.5 | tokens_per_sec: 0.256K | lr 0.1", "tokens/s"),
    "in thousands, with the unit behind": ("step {0.total_step} | loss 1.5 | 0.256k tok/s", "tokens/s"),
    "between colons": ("Ep. 1 : Up. {0.total_step} : Cost 1.5 : {0.rate:.1f} words/s : L.r. 1e-4", "words/s"),
    "epochs only": ("Epoch {0.total_step} loss 1.5 speed {0.rate:.1f} samples/s", None),
}


@pytest.mark.parametrize(("template", "unit"), RATES.values(), ids=RATES)
def test_rates_of_lines(template, unit):
    run = one_run(log(template))
    assert (run.unit, run.throughput["sustained"]) == (unit or "samples/s", approx(256, rel=0.02))
    assert not codes(run)


def test_a_running_rate_without_a_clock_is_differenced():
    run = one_run(log("step {0.total_step} loss 1.5 {0.mean_rate:.3f} samples/s", epochs=1))
    assert (run.basis, run.throughput["sustained"]) == ("running", approx(256, rel=0.02))


def test_a_counter_of_samples_or_tokens_gives_a_rate():
    run = one_run(log("{0.now} loss 1.5 tokens seen {tokens}"))
    assert (run.unit, run.throughput["sustained"]) == ("tokens/s", approx(4096 / STEP_S, rel=0.01))
    mnist = "".join(f"{line.now} Train Epoch: 1 [{line.step * 64}/60000 (1%)]\tLoss: 0.5\n" for line in lines(epochs=1))
    assert one_run(mnist).throughput["sustained"] == approx(256, rel=0.01)


def test_evaluation_lines_of_the_same_shape_stay_out():
    evaluation = "".join(f"2025-03-05 00:00:00.{step} [val] step {step} loss 2.5\n" for step in range(100, 200))
    run = one_run(log("{0.now} [train] step {0.total_step} loss 1.5", evaluation))
    assert (run.throughput["sustained"], codes(run)) == (approx(4, rel=0.01), set())


def test_ranks_that_share_a_file():
    run = one_run(log("[rank0] {0.now} step {0.total_step} loss 1.5\n[rank1] {0.now} step {0.total_step} loss 1.6"))
    assert run.throughput["sustained"] == approx(4, rel=0.01)


def test_epochs_shorter_than_the_clock_can_time():
    run = one_run(
        log("{0.now:%H:%M:%S} epoch {0.epoch} step {0.step} loss 1.5", every=1, epochs=300, steps=9, step_s=0.21)
    )
    assert run.latency_ms["mean"] == approx(210, rel=0.05)


@pytest.mark.parametrize(
    ("template", "name", "words"),
    [
        ("step {0.total_step} loss 1.5 time {0.interval:.2f}s", "a.log", "no clock"),
        ("{0.now} step {0.total_step} loss 1.5 batch_time 0.100s", "a.log", "2.50×"),
        ("step {0.total_step} loss 1.5 {0.rate:.1f} img/s", "a_8gpu.log", "one GPU's"),
        ("{0.now} step {0.total_step} train loss 1.5 val loss 1.7", "a.log", "evaluation"),
    ],
)
def test_what_nothing_decides_is_a_warning(template, name, words):
    assert words in note_of(one_run(log(template), name), "unconfirmed").message


def test_the_batch_shows_a_rate_to_be_one_devices():
    run = one_run(log("step {0.total_step} loss 1.5 dt {ms:.1f}ms {0.rate:.1f} img/s"), "a_8gpu_gbs512.log")
    assert (run.throughput["sustained"], codes(run)) == (approx(2048, rel=0.01), set())


@pytest.mark.parametrize(
    ("template", "lack"),
    [
        ("step {0.total_step} loss {0.loss:.2f}", "no timestamp"),
        ("step {0.total_step} loss 1.5 t {0.elapsed:.0f}", "no timestamp"),
        ("step {0.total_step} loss 1.5 | {0.loss:.2f}h left", "no timestamp"),
        ("step {0.total_step} loss 1.5 | tok/s (k): 0.256", "no timestamp"),
        ("step {0.total_step} loss 1.5 | 3.9 ms/img", "no timestamp"),
        ("Epoch {0.total_step} loss 1.5", "no timestamp"),
        ("{0.now} GET /items/{0.total_step} served in {ms:.0f}ms", "no known step lines"),
        ("{0.now} Processing batch {0.total_step}/900, {0.rate:.0f} samples/s", "no known step lines"),
        ("{0.now} Test: [{0.step}/300] Loss 1.5", "no known step lines"),
    ],
)
def test_what_shows_no_training_speed_is_refused(template, lack):
    assert lack in error_of("table", write("a.log", log(template)))


def test_source_code_is_no_log():
    assert "no log" in error_of("table", write("README.md", log(STEPS["stamp"])))


def test_explain_says_what_was_used():
    shown = cli("explain", write("a.log", log(STEPS["interval"]))).stdout
    assert "the counter: 'step'" in shown
    assert "the time since the line before" in " ".join(shown.split())


@pytest.mark.parametrize("counters", ["Train: [{0.epoch}/3]", "epoch [{0.epoch}/3] iter ", "[{0.epoch}/3], "])
def test_the_epoch_in_brackets_is_not_the_step(counters):
    run = one_run(log("{0.now} " + counters + "[{0.step}/300]\ttime {0.dt:.4f} (0.2500)\tloss 1.5 (1.6)"))
    assert (run.format, run.checked_by, codes(run)) == ("imagenet", ("total", "clock"), set())


@pytest.mark.parametrize(("average", "forecast"), [("avg loss", ", 10.9 hours left"), ("avg", "")])
def test_names_that_follow_their_values(average, forecast):
    line = " {0.total_step}: 0.9, 0.8 " + average + ", 0.001000 rate, {0.dt:.6f} seconds, {tokens} images" + forecast
    run = one_run(log(line, every=1))
    assert (run.latency_ms["p50"], codes(run)) == (approx(250, rel=0.01), set())


def test_of_a_sources_and_a_targets_rate_the_targets_counts():
    run = one_run(
        log("Step {0.total_step}/900; ppl: 90.0; bsz: 33/ 36/12; 230/{0.rate:.0f} tok/s; {0.elapsed:.0f} sec;")
    )
    assert (run.unit, run.throughput["sustained"], codes(run)) == ("tokens/s", approx(256, rel=0.01), set())


def test_the_line_number_of_a_source_file_is_no_figure():
    run = one_run(log("{0.now} ts/train.py:232 step:{0.total_step} loss:1.5 updt_s:0.050 data_s:0.200"))
    assert (run.measured_by, codes(run)) == ("step_time", {"input-bound"})
