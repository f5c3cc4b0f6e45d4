"""Logs that no format describes. All are synthetic, and a step takes 250 ms unless a test says otherwise."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from helpers import CRASH, cli, codes, error_of, note_of, one_run, write
from pytest import approx

import benchlog

STEP_S, BATCH = 0.25, 64


class Line(NamedTuple):
    epoch: int
    step: int
    total_step: int
    elapsed: float
    """It includes a slow start and an evaluation of 30 s after each epoch."""
    interval: float
    dt: float

    @property
    def now(self):
        return datetime(2025, 3, 4, 23, 58) + timedelta(seconds=self.elapsed)

    @property
    def rate(self):
        return BATCH / self.dt

    @property
    def mean_rate(self):
        return BATCH * self.total_step / self.elapsed

    @property
    def clock(self):
        return timedelta(seconds=int(self.elapsed))

    @property
    def spelled(self):
        minutes, seconds = divmod(int(self.elapsed), 60)
        return f"{minutes}m {seconds}s" if minutes else f"{seconds}s"

    @property
    def loss(self):
        return 9 / (1 + self.total_step / 100)


def lines(every=10, epochs=3, steps=300, step_s=STEP_S):
    rng = np.random.default_rng(0)
    elapsed = 3.0
    for epoch in range(epochs):
        for step in range(every, steps + 1, every):
            interval = every * step_s * rng.normal(1, 0.004)
            elapsed += interval
            yield Line(epoch, step, epoch * steps + step, elapsed, interval, interval / every)
        elapsed += 30


def log(template, evaluation="Validation accuracy 0.5\n", **options):
    return "".join(
        template.format(line, ms=line.dt * 1000, tokens=line.total_step * 4096, minutes=line.elapsed / 60)
        + "\n"
        + (evaluation if line.step == 300 else "")
        for line in lines(**options)
    )


STEPS = {
    "stamp": "{0.now} - INFO - Epoch [{0.epoch}/3], Step [{0.step}/300], Loss: {0.loss:.4f}",
    "whole seconds": "[{0.now:%m/%d %H:%M:%S}] train.py:88 iter {0.total_step} loss {0.loss:.3f}",
    "glog": "I{0.now:%m%d %H:%M:%S.%f} 4711 train.py:9] step={0.total_step} loss={0.loss}",
    "iso": "{0.now:%Y-%m-%dT%H:%M:%S.%f}Z global_step: {0.total_step}, train_loss: {0.loss:.2e}",
    "asctime": "{0.now:%a %b %d %H:%M:%S %Y}: it {0.total_step}/900 | lr 0.1",
    "twelve hours": "{0.now:%m/%d/%Y %I:%M:%S %p} - INFO - batch {0.step} loss {0.loss:.3f}",
    "time of day": "[{0.now:%H:%M:%S}] Step {0.total_step:,} | Loss {0.loss:.3f}",
    "unnamed counters": "{0.now} Train: [{0.epoch}/3][{0.step:3}/300] Loss {0.loss:.3f}",
    "tutorial": "{0.now} [{0.epoch}, {0.step:5}] loss: {0.loss:.3f}",
    "seconds since the start": "Epoch: [{0.epoch}] Iter [{0.step}/300] || Time: {0.elapsed:.4f} sec || Loss: 1.5",
    "clock with an eta": "step {0.total_step} loss 1.5 elapsed {0.clock} eta 9:59:59",
    "spelled": "step {0.total_step} | loss 1.5 | elapsed: {0.spelled}",
    "minutes": "step {0.total_step} | loss 1.5 | total time: {minutes:.3f}m",
    "clock without a name": "step {0.total_step} | loss 1.5 | {0.elapsed:.1f}s",
    "interval": "{0.now} step {0.total_step} loss 1.5 time {0.interval:.2f}",
    "milliseconds without a unit": "{0.now} step {0.total_step} loss 1.5 time {ms:.1f}",
    "explicit": "| epoch {0.epoch} | {0.step}/ 300 batches | lr 5.00 | ms/batch {ms:5.2f} | loss 5.5 | ppl 244.69",
    "seconds a step": "step {0.total_step}, loss = 1.5 ({0.dt:.3f} sec/batch)",
    "total beside the step time": "Iter {0.total_step}: loss 1.5, step time {0.dt:.3f}s, total time {0.elapsed:.0f}s",
    "counter before its name": "{0.now} After {0.total_step} training steps, loss is 1.5",
    "glued to its name": "{0.now} INFO: {0.epoch}epoch:train:1-{0.step}batch: loss=1.5, train_time={0.dt:.3f}",
    "leading counter": "{0.total_step} | loss 1.5 | {ms:.1f} ms/iter",
    "cost": "{0.now} Pass 1, Batch {0.total_step}, Cost 1.5",
    "unix time": "17000{0.elapsed:09.3f} step {0.total_step} loss 1.5",
    "an epoch to a line": "{0.now} [epoch: {0.total_step}, iter: {0.total_step:,}, lr: 1e-4]",
    "time of several steps": "step {0.total_step} loss 1.5 time per 10 steps: {0.interval:.2f}s",
    "unit of several steps": "step {0.total_step} loss 1.5 ({0.interval:.2f} sec/10 iters)",
    "tabs": "Train: [{0.epoch}][{0.step}/300]\tBT {0.dt:.3f} (0.251)\tDT 0.001 (0.002)\tloss 1.5 (1.6)",
    "a time called batch": "Epoch: [{0.epoch}/3][{0.step}/300] Data 0.001 (0.010) Batch {0.dt:.3f} (0.251) Loss 1.5",
    "words behind": "step {0.total_step} | loss 1.5 | {0.clock} elapsed | 0:10:00 remaining",
    "as a bar has it": "step {0.total_step}/900 [{0.clock}<0:10:00] loss 1.5",
    "dict": "{{'step': {0.total_step}, 'loss': {0.loss}, 'step_time_ms': {ms}}}",
}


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
        ("{0.now} Epoch {0.total_step} loss 1.5 time {0.interval:.1f}s", "counts epochs"),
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


def draw(words, done, total, elapsed, postfix="", step_s=STEP_S):
    shown = f"{1 / step_s:.2f}it/s" if step_s < 1 else f"{step_s:.2f}s/it"
    return f"\r{words}{100 * done // total:3}%|██  | {done}/{total} [{elapsed // 60:02.0f}:{int(elapsed % 60):02}<09:59, {shown}{postfix}]"


def bar(words, total, postfix="", step_s=STEP_S, start=0):
    return "".join(draw(words, done, total, start + done * step_s, postfix, step_s) for done in range(total + 1)) + "\n"


def trainer(header=True, closing=True):
    text = "  Total train batch size (w. parallel, distributed & accumulation) = 64\n" if header else ""
    for step in range(1, 401):
        text += draw("", step, 400, step * STEP_S + step // 201 * 40)
        text += "\n{'loss': 1.5, 'epoch': 0.5}\n" if step % 50 == 0 else ""
        text += "\n" + bar("", 500, step_s=0.08) + "{'eval_loss': 1.5}\n" if step == 200 else ""
    return text + (CLOSING if closing else "")


CLOSING = (
    "{'train_runtime': 140.0, 'train_samples_per_second': 182.857, 'train_steps_per_second': 2.857, 'train_loss': 1}\n"
)
BARS = {
    "among others": bar("Loading: ", 900, step_s=0.02) + bar("Training: ", 200) + bar("Validating: ", 999, step_s=0.1),
    "a loss in the postfix": bar("", 200, ", loss=0.5") * 2,
    "a loss in the description": "".join(draw(f"loss {1 / n:.3f}: ", n, 200, n * STEP_S) for n in range(1, 201)),
    "inside a bar of epochs": "".join(
        draw("Training: ", n, 5, n * 60, step_s=60) + bar("", 200, ", loss=0.5") for n in range(5)
    ),
    "lightning": "".join(
        bar(f"Epoch {n}: ", 200, ", v_num=0")
        + bar("Validation: ", 50)
        + draw(f"Epoch {n}: ", 200, 200, 63, ", val_loss=1")
        for n in range(3)
    ),
    "evaluation looks alike": (bar("Epoch 1: ", 200, ", loss=1") + bar("Epoch 1: ", 300, ", loss=1", 0.1)) * 2,
    "evaluation looks alike, once": bar("", 200, ", loss=1") + bar("", 300, ", loss=1", 0.1),
    "named like other work": bar("Train autoencoder: ", 200, ", loss=1"),
    "with the last validation": bar("Train loss 1.5 | Val loss 1.7: ", 200),
    "not drawn": bar("Training: ", 200).replace("|██  |", ""),
    "unknown total": bar("Epoch 0: ", 200).replace("/200", "/?"),
    "only the last draws": "".join(draw(f"Epoch {n}: ", 400, 400, 100) + "\n" for n in range(5)),
    "short passes": "".join(bar(f"Epoch {n}: ", 12) for n in range(5)),
    "a resume": bar("Steps: ", 900, step_s=0.01)[:-1]
    + "".join(draw("Steps: ", n, 900, 9 + n * STEP_S, ", loss=1") for n in range(1, 200)),
    "no total": "".join(f"\rTrain: {n}it [00:{n // 4:02},  4.00it/s]" for n in range(200)),
    "rich": "".join(f"Epoch 0/9 ━━━╺━━ {n}/200 0:00:{n // 4:02} • 0:00:09 4.00it/s v_num: 0\n" for n in range(200)),
    "ultralytics": "".join(
        f"\r   1/15   8.38G   0.5175   {n % 30}   640: 50% ━━━─── {n}/200 4.0it/s {n / 4:.1f}s<9.9s" for n in range(200)
    ),
    "keras 3": "".join(
        f"Epoch {n}/3\n79/80 ━━━ 0s 250ms/step - loss: 0.7\b\b\r80/80 ━━━ 30s 375ms/step - loss: 0.6 - val_loss: 0.5\n"
        for n in (1, 2, 3)
    )
    + "9/9 ━━━ 1s 90ms/step - loss: 0.1\n",
    "keras 2": "Epoch 1/1\n400/800 [==>...] - ETA: 1:40 - loss: 0.7\r800/800 [======] - 300s 375ms/step - loss: 0.6 - val_loss: 1\n",
    "keras, quiet": "Epoch 1/2\n800/800 - 200s - loss: 0.6\nEpoch 2/2\n800/800 - 200s - loss: 0.5\n",
}


@pytest.mark.parametrize("text", BARS.values(), ids=BARS)
def test_bars(text):
    run = one_run(text)
    assert (run.throughput["sustained"], codes(run)) == (approx(4, rel=0.03), set())


def test_a_bar_needs_no_space_before_its_count():
    draws = (f"Epoch 1: {n:3}%|{'#' * (n // 5):10}|{n}/50 [00:{n:02}<01:00,  1.00it/s, loss=1]\n" for n in range(1, 51))
    assert one_run("".join(draws)).throughput["sustained"] == approx(1)


def test_a_short_bar_before_one_that_looks_alike_is_a_warning():
    run = one_run((bar("", 50, ", loss=1", 0.5) + bar("", 400, ", loss=1")) * 2)
    assert "400 counts" in note_of(run, "unconfirmed").message


@pytest.mark.parametrize("options", [{}, {"header": False}, {"closing": False}])
def test_the_trainers_bar_leaves_out_evaluation(options):
    run = one_run(trainer(**options))
    assert (run.format, run.throughput["sustained"], codes(run)) == ("hf-bar", approx(256, rel=0.03), set())


def test_the_closing_figure_can_be_asked_for():
    assert one_run(trainer(), log_format="hf-trainer").throughput["sustained"] == 182.857


def test_a_crash_after_a_bar():
    assert one_run(bar("Training: ", 200)[:4000] + CRASH).status == "failed"


def test_a_bar_without_words_is_read_only_by_name():
    assert codes(one_run(bar("", 200), "logs/a.log")) == {"unconfirmed"}
    assert "give the file as a PATH" in error_of("table", "logs")


@pytest.mark.parametrize(
    "text", [bar("Epoch: ", 90, ", loss=1", 30), bar("Map: ", 200), bar("Evaluating: ", 200, ", loss=1")]
)
def test_bars_of_other_things(text):
    assert "no log" in error_of("table", write("a.log", text))


def test_keras_last_lines_include_validation_and_once_counted_samples():
    run = one_run("Train on 6000 samples\nEpoch 1/1\n6000/6000 [====] - 3s 500us/step - loss: 0.6 - val_loss: 1\n")
    assert (run.unit, run.throughput["sustained"], codes(run)) == ("samples/s", approx(2000), {"unconfirmed"})


def test_steps_of_epochs_of_other_lengths_are_other_work():
    write("old/a.log", bar("Epoch 1: ", 200))
    write("new/a.log", bar("Epoch 1: ", 400))
    assert "not the same work" in " ".join(cli("compare", "old", "new").stdout.split())


def as_csv(rows, delimiter=","):
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [names, *([str(row.get(name, "")) for name in names] for row in rows)]
    return "".join(delimiter.join(row) + "\n" for row in cells)


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


ROWS = {
    "unix": lambda line: {"step": line.total_step, "loss": line.loss, "timestamp": line.now.timestamp()},
    "dates": lambda line: {"Step": line.total_step, "Loss": line.loss, "Time": line.now.isoformat()},
    "dates with a zone": lambda line: {"info/step": line.total_step, "loss": 1, "ts": f"{line.now.isoformat()}+01:00"},
    "a vague name": lambda line: {"step": line.total_step, "loss": 1, "t": line.now.timestamp()},
    "hours": lambda line: {"step": line.total_step, "loss": 1, "hours": line.elapsed / 3600},
    "it_s": lambda line: {"step": line.total_step, "loss": 1, "it_s": 1 / line.dt},
    "durations": lambda line: {
        "current_steps": line.total_step,
        "loss": 1,
        "elapsed_time": str(line.clock),
        "throughput": "0.00",
    },
    "of a total": lambda line: {
        "global_step/max_steps": f"{line.total_step}/900",
        "loss": 1,
        "elapsed_time": line.spelled,
    },
    "beside the loader": lambda line: {
        "epoch": line.epoch,
        "iter": line.step,
        "loss": 1,
        "data_time": 0.001,
        "time": line.dt,
    },
    "cumulative": lambda line: {"step": line.total_step, "train/loss": 1, "cumulative_time_ms": line.elapsed * 1000},
}


def rows(row=ROWS["unix"], **options):
    result = []
    for line in lines(**options):
        result += [row(line), {"val_loss": 1.5}] if line.step == 300 else [row(line)]
    return result


@pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)
@pytest.mark.parametrize(("name", "saved"), [("m.csv", as_csv), ("m.jsonl", as_json_lines)])
def test_tables(row, name, saved):
    run = one_run(saved(rows(row)), name)
    assert (run.throughput["sustained"], codes(run)) == (approx(4, rel=0.02), set())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + as_csv(rows()).replace("\n", "\r\n"),
        as_csv(rows(), ";").replace(".", ","),
        as_csv(rows(), "\t"),
        as_csv(rows(), ", ") + ",,,\n\n",
        as_csv([row | {"note": '"a, ""b""\nc"'} for row in rows()]),
        as_csv(rows())[:-40],
        "sep=,\nA title\n\n" + as_csv(rows()),
        "step;loss;steps/s;elapsed_ms\n" + "".join(f"{4 * n};1,5;4;{n}.000,5\n" for n in range(1, 30)),
        json.dumps(rows(), indent=2),
    ],
    ids=[
        "excel",
        "decimal commas",
        "tabs",
        "padding",
        "quotes",
        "cut off",
        "a title",
        "thousands points",
        "a JSON list",
    ],
)
def test_tables_as_people_save_them(text):
    assert one_run(text, "m.json" if text[0] == "[" else "m.csv").throughput["sustained"] == approx(4, rel=0.01)


def test_a_table_without_a_clock_says_so():
    assert "columns step and loss" in error_of("table", write("m.csv", "step,loss\n1,0.5\n2,0.4\n3,0.3\n"))


def events(folder, points, name="1"):
    from tensorboardX import FileWriter
    from tensorboardX.summary import scalar

    writer = FileWriter(str(folder), filename_suffix=name)
    for line in points:
        writer.add_summary(scalar("train/loss", line.loss), line.total_step, line.now.timestamp())
        if line.step == 300:
            writer.add_summary(scalar("eval/loss", 1), line.total_step, line.now.timestamp() + 30)
    writer.close()


def test_events_go_on_in_a_second_file():
    points = list(lines())
    events("logs/tb", points[:50])
    events("logs/tb", [line._replace(elapsed=line.elapsed + 5000) for line in points[40:]], "2")
    (run,) = benchlog.parse().runs
    assert (run.throughput["sustained"], len(run.files), codes(run)) == (approx(4, rel=0.01), 2, set())


def test_events_of_a_rerun_replace_the_first():
    events("logs/tb", lines(step_s=1))
    events("logs/tb", [line._replace(elapsed=line.elapsed + 5000) for line in lines()], "2")
    (run,) = benchlog.parse().runs
    assert (run.throughput["sustained"], codes(run)) == (approx(4, rel=0.01), {"restart"})


def test_an_event_file_that_is_cut_off():
    events("logs/tb", lines())
    (path,) = Path("logs/tb").iterdir()
    write(path, path.read_bytes()[:-9])
    assert benchlog.parse().runs[0].throughput["sustained"] == approx(4, rel=0.01)


def test_a_log_a_table_and_events_are_one_run():
    write("logs/a/console.log", log(STEPS["seconds a step"]))
    write("logs/a/out/metrics.csv", as_csv(rows()))
    events("logs/a/tb", lines())
    events("logs/a/other", lines(step_s=0.3))
    runs = benchlog.parse().runs
    assert [(len(run.files), run.checked_by) for run in runs] == [(3, ("clock",)), (1, ())]


def test_tables_of_repeats_stay_apart():
    for repeat in (1, 2):
        write(f"logs/net_run{repeat}.csv", as_csv(rows()))
    assert benchlog.parse().configs[0].runs == 2


def test_events_win_over_the_trainers_closing_figure():
    write("logs/a/console.log", CLOSING)
    events("logs/a/runs/x", list(lines())[:40])
    (run,) = benchlog.parse().runs
    assert (run.unit, run.throughput["sustained"]) == ("samples/s", approx(256, rel=0.01))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("#Iters Seconds Loss", "{0.total_step} {0.elapsed:.3f} 1.5"),
        ("epoch   iteration   train loss   elapsed time", "{0.epoch}  {0.total_step:8}  1.5  {0.elapsed:.3f}"),
        ("| step | loss | time (s) |\n|---|---|---|", "| {0.total_step} | 1.5 | {0.elapsed:.3f} |"),
    ],
)
def test_printed_columns(header, row):
    run = one_run(f"Starting\n{header}\n{log(row)}")
    assert (run.throughput["sustained"], codes(run)) == (approx(4, rel=0.02), set())


@pytest.mark.parametrize("counters", ["Train: [{0.epoch}/3]", "epoch [{0.epoch}/3] iter ", "[{0.epoch}/3], "])
def test_the_epoch_in_brackets_is_not_the_step(counters):
    run = one_run(log("{0.now} " + counters + "[{0.step}/300]\ttime {0.dt:.4f} (0.2500)\tloss 1.5 (1.6)"))
    assert (run.format, run.checked_by, codes(run)) == ("imagenet", ("total", "clock"), set())
