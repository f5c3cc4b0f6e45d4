import pytest
from helpers import CRASH, cli, codes, error_of, note_of, one_run, write
from pytest import approx
from samples.inferred import CLOSING, STEP_S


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
    "no total, in batches": "".join(f"\rTrain: {n}batch [00:{n // 4:02},  4.00batch/s]" for n in range(200)),
    "scaled counts": "".join(
        draw("Train: ", n, 9000, n * STEP_S).replace(f"{n}/9000", f"{n / 1000:.2f}k/9.00k")
        for n in range(1000, 2000, 10)
    ),
    "after a download": "train.parquet: 50%|█ | 1.20M/2.40M [00:50<00:50, 24.0kB/s]\n" * 300 + bar("Training: ", 200),
    "rich": "".join(f"Epoch 0/9 ━━━╺━━ {n}/200 0:00:{n // 4:02} • 0:00:09 4.00it/s v_num: 0\n" for n in range(200)),
    "ultralytics": "".join(
        f"\r   1/15   8.38G   0.5175   {n % 30}   640: 50% ━━━─── {n}/200 4.0it/s {n / 4:.1f}s<9.9s" for n in range(200)
    ),
    "ultralytics, before any of the bar is filled": "".join(
        f"\r   {epoch}/15   8.38G   0.5175   57   640: 1% {'─╸╸━'[min(n, 3)]}─── {n}/200 {4 if n > 2 else 1}.0it/s {n / 4:.1f}s<9.9s"
        for epoch in range(1, 5)
        for n in range(200)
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
    "text",
    [
        bar("Epoch: ", 90, ", loss=1") * 3,
        (draw("Epoch: ", 90, 90, 22) + "\n") * 3,
        bar("Map: ", 200),
        bar("Evaluating: ", 200, ", loss=1"),
    ],
)
def test_bars_of_other_things(text):
    assert "no log" in error_of("table", write("a.log", text))


def test_keras_last_lines_include_validation_and_once_counted_samples():
    run = one_run("Train on 6000 samples\nEpoch 1/1\n6000/6000 [====] - 3s 500us/step - loss: 0.6 - val_loss: 1\n")
    assert (run.unit, run.throughput["sustained"], codes(run)) == ("samples/s", approx(2000), {"unconfirmed"})


@pytest.mark.parametrize(
    ("counts", "closing", "unit", "rate"),
    [
        pytest.param([32, 1280, 4800], "3s 500us/step", "samples/s", 2000, id="it rises by batches"),
        pytest.param([32, 1280, 4800], "12s", "samples/s", 500, id="up to Keras 2.0.8"),
        pytest.param([32, 1280, 4800], "12s 2ms/step", "steps/s", 500, id="steps_per_execution"),
        pytest.param([1, 1280, 4800], "3s 500us/step", "steps/s", 2000, id="it begins at 1"),
        pytest.param([5999], "3s 500us/step", "steps/s", 2000, id="only late draws are left"),
        pytest.param([], "1s 125us/step", "samples/s", 8000, id="no step is so quick"),
        pytest.param([], "2s 250us/step", "steps/s", 4000, id="a step may be so quick"),
    ],
)
def test_an_old_keras_bar_counts_samples(counts, closing, unit, rate):
    draws = "".join(f"{count}/6000 [=>..] - ETA: 0s - loss: 0.6\n" for count in counts)
    run = one_run(f"Epoch 1/1\n{draws}6000/6000 [====] - {closing} - loss: 0.6\n")
    assert (run.unit, run.throughput["sustained"]) == (unit, approx(rate))


@pytest.mark.parametrize(("closing", "unit"), [("3s 500us/step", "samples/s"), ("60s 10ms/step", "steps/s")])
def test_keras_with_a_backend_counts_samples_unless_a_generator_may_feed_it(closing, unit):
    assert one_run(f"Using TensorFlow backend.\nEpoch 1/1\n6000/6000 [====] - {closing} - loss: 0.6\n").unit == unit


def test_steps_of_epochs_of_other_lengths_are_other_work():
    write("old/a.log", bar("Epoch 1: ", 200))
    write("new/a.log", bar("Epoch 1: ", 400))
    assert "not be the same work" in " ".join(cli("compare", "old", "new").stdout.split())


@pytest.mark.parametrize(
    ("shown", "rate"),
    [
        pytest.param(4, 4, id="a bar that resumed late"),
        pytest.param(9, 9, id="a rate over 10% lower"),
        pytest.param(9.2, 9.99, id="a rate under 10% lower"),
        pytest.param(30, 9.99, id="a quick last stretch"),
    ],
)
def test_a_lone_draw_of_a_bar_that_began_above_zero(shown, rate):
    run = one_run(f"Train: 100%|####| 5000/5000 [08:20<00:00, {shown:5.2f}it/s, loss=1.5]\n")
    assert run.throughput["sustained"] == approx(rate, rel=1e-4)


def test_a_smoothed_rate_does_not_overrule_a_bar_that_was_seen_earlier():
    draws = [f"Train: 99%|####| {done}/5000 [08:20<00:00,  4.00it/s, loss=1.5]\n" for done in (4990, 4995)]
    assert one_run(draws).throughput["sustained"] == approx(9.98, rel=1e-3)


@pytest.mark.parametrize(
    ("length", "found"),
    [
        pytest.param(50, 50, id="most of an epoch"),
        pytest.param(200, 200, id="a fifth of an epoch"),
        pytest.param(210, None, id="too little to outlast rounding"),
    ],
)
@pytest.mark.parametrize(
    "line",
    [
        " 10%|#   | {step}/900 [00:{step:02}<04:00,  1.00it/s]\n{{'loss': 2.5, 'epoch': {epoch:.2f}}}\n",
        "step {step} loss 2.5 epoch {epoch:.2f} elapsed {step}s\n",
    ],
)
def test_a_fraction_of_epochs_gives_their_length(line, length, found):
    run = one_run(line.format(step=step, epoch=step / length) for step in range(1, 41))
    assert run.facts.get("epoch_steps") == found


def test_a_bar_of_tokens_with_a_scaled_rate():
    run = one_run(f"Train: 1%|█ | {n / 4:.2f}M/900M [{n // 6:02}:{n % 6}0<59:59, 25.0ktok/s]\n" for n in range(4, 39))
    assert (run.unit, run.throughput["sustained"]) == ("tokens/s", approx(25_000))


def with_epoch_lines(steps_an_epoch):
    def printed(done):
        return f"\nINFO Epoch {done // steps_an_epoch} | Train Loss: 0.5 | Val Loss: 0.6\n" * (
            done % steps_an_epoch == 0
        )

    return "".join(draw("", done, 60, 8 * done, step_s=8) + printed(done) for done in range(1, 61))


@pytest.mark.parametrize(
    ("text", "unit", "notes"),
    [
        (bar("Epochs: ", 400, step_s=8), "epochs/s", set()),
        (bar("Epoch: ", 300, ", val_loss=0.5", step_s=8), "epochs/s", {"with-validation"}),
        (bar("Epoch: ", 301, step_s=8), "epochs/s", {"unconfirmed"}),
        (bar("Training: ", 30, step_s=8).replace("s/it", "s/epoch"), "epochs/s", set()),
        (with_epoch_lines(1), "epochs/s", {"with-validation"}),
        (with_epoch_lines(15), "steps/s", set()),
    ],
    ids=range(6),
)
def test_a_bar_may_count_epochs(text, unit, notes):
    run = one_run(text)
    assert (run.unit, run.latency_ms["p50"]) == (unit, approx(8000))
    assert {note.code for note in run.notes} - {"inferred", "unknown-batch"} == notes


def test_a_bar_of_steps_wins_over_lines_of_epochs():
    run = one_run(bar(f"Epoch {n}: ", 200) + f"Epoch {n} loss 0.5 time 50.0s\n" for n in range(1, 5))
    assert (run.unit, run.throughput["sustained"]) == ("steps/s", approx(4, rel=0.02))


def test_ranks_that_draw_into_one_file_are_one_pass():
    draws = [draw("Training: ", n, 31, 1.5 * n + late_s, step_s=1.5) for n in range(1, 32) for late_s in (1, 0)]
    draws[1], draws[2] = draws[2], draws[1]
    run = one_run(draws)
    assert (run.measured_by, run.throughput["sustained"], codes(run)) == ("clock", approx(1 / 1.5, rel=0.03), set())


@pytest.mark.parametrize("key", ["tokens/total", "num_tokens"])
def test_the_trainers_count_of_tokens_gives_their_rate(key):
    logged = "\n{{'loss': '1.5', 'tokens/train_per_sec_per_gpu': '30', '{}': '{:.4g}'}}\n".format
    text = "".join(draw("", n, 400, n * STEP_S) + logged(key, 9e5 + 5000 * n) * (n % 10 == 0) for n in range(1, 401))
    assert one_run(text + CLOSING).unit == "samples/s"
    run = one_run(text + CLOSING, unit="tokens")
    assert (run.unit, run.throughput["sustained"], codes(run)) == ("tokens/s", approx(20_000, rel=0.01), set())


def test_the_bars_of_two_jobs_in_one_file_are_a_warning():
    run = one_run(
        draw("Training: ", round(seconds * pace), 400, seconds) for seconds in range(1, 99) for pace in (4, 3)
    )
    assert "several-runs" in codes(run)


def test_keras_epochs_of_under_a_second_give_no_figure():
    write("logs/a.log", "".join(f"Epoch {n}/9\n30/30 - {6 if n == 1 else 0}s - loss: 0.5\n" for n in range(1, 10)))
    assert "epochs read 0s" in error_of("parse")
