"""Each log has a line every 5 s, and a counter that rises by 6,400 a line unless its stride is given."""

import pytest
from helpers import codes, note_of, one_run
from pytest import approx


def log(first, lines=9, header="", stride=6400):
    counts = enumerate(range(first, first + stride * lines, stride))
    return header + "".join(f"10:00:{5 * row:02}.000 loss: 1.5 [{count}/60000]\n" for row, count in counts)


@pytest.mark.parametrize(
    ("text", "name", "unit", "rate"),
    [
        pytest.param(log(64), "a_1gpu_bs64", "samples/s", 1280, id="it starts at the batch"),
        pytest.param(log(64, header="batch_size: 64\n"), "a", "samples/s", 1280, id="at the header's batch"),
        pytest.param(log(64, lines=5), "a_2gpu_bs64", "samples/s", 2560, id="one rank's samples"),
        pytest.param(log(128, lines=5), "a_2gpu_bs64", "samples/s", 1280, id="it starts at the job's batch"),
        pytest.param(log(64), "a_2gpu_bs64", "samples/s", 1280, id="it passes half of the data"),
        pytest.param(log(0, header="Training samples: 60000\n"), "a_1gpu_bs64", "samples/s", 1280, id="of the data"),
        pytest.param(log(0, header="Training samples: 50000\n"), "a_bs64", "steps/s", 1280, id="of other data"),
        pytest.param(log(0), "a_1gpu_bs64", "samples/s", 1280, id="its stride is round only in batches"),
        pytest.param(log(6400), "a_bs64", "samples/s", 1280, id="likewise, and it starts on that stride"),
        pytest.param(log(0, stride=4000), "a_bs40", "steps/s", 800, id="its stride is round"),
        pytest.param(log(0, stride=7500), "a_bs25", "steps/s", 1500, id="its stride is round in two digits"),
        pytest.param(log(0, stride=4096), "a_bs64", "steps/s", 819.2, id="its stride is a power of two"),
        pytest.param(log(0, stride=3500), "a_bs35", "steps/s", 700, id="its stride ends in a five"),
        pytest.param(log(0, stride=1200), "a_bs12", "steps/s", 240, id="its stride divides its total"),
        pytest.param(log(0, stride=1472), "a_bs64", "steps/s", 294.4, id="23 batches are not round either"),
        pytest.param(log(4000, stride=4000), "a_bs4000", "steps/s", 800, id="at the batch, but on its stride"),
        pytest.param(log(4000, stride=4000), "a_bs40", "steps/s", 800, id="it starts on its stride"),
        pytest.param(log(80, stride=4000), "a_bs40", "steps/s", 800, id="it starts at another number"),
        pytest.param(log(1), "a_bs1", "steps/s", 1280, id="steps start at 1"),
    ],
)
def test_a_counter_without_a_name_needs_a_second_sign_to_count_samples(text, name, unit, rate):
    run = one_run(text, f"{name}.log")
    assert (run.unit, run.figure("sustained"), codes(run)) == (unit, approx(rate), set())


@pytest.mark.parametrize(
    ("stride", "name", "given", "unit", "rate"),
    [
        pytest.param(1000, "a_1gpu_bs100", {}, "steps/s", 200, id="ten batches a line"),
        pytest.param(1000, "a_gbs100", {}, "steps/s", 200, id="ten of the job's batches"),
        pytest.param(900, "a_1gpu_bs100", {}, "samples/s", 18_000, id="nine batches a line"),
        pytest.param(1000, "a_1gpu_bs64", {}, "samples/s", 12_800, id="no whole batches"),
        pytest.param(600, "a_1gpu_bs10", {}, "steps/s", 120, id="too quick to be sure of steps"),
        pytest.param(500, "a_1gpu_bs10", {}, "samples/s", 1000, id="slow enough for steps"),
        pytest.param(1000, "a_1gpu_bs100", {"global_batch": 1}, "samples/s", 200, id="the user says samples"),
        pytest.param(1000, "a_1gpu_bs100", {"global_batch": 100}, "samples/s", 20_000, id="the user says steps"),
    ],
)
def test_a_counter_that_may_count_samples_is_not_multiplied_by_the_batch(stride, name, given, unit, rate):
    run = one_run(log(stride, stride=stride), f"{name}.log", set=given)
    assert (run.unit, run.figure("sustained")) == (unit, approx(rate))


def test_the_note_on_such_a_counter_names_the_flag():
    run = one_run(log(0, header="batch_size: 100\n", stride=1000), "a_1gpu.log")
    assert "If it counts samples, add --set global_batch=1." in note_of(run, "unknown-batch").message


def test_a_counter_that_rises_by_one_counts_steps():
    run = one_run(
        (f"10:00:{5 * step:02}.000 epoch 1 loss: 1.5 [{step}/600]\n" for step in range(1, 10)), "a_1gpu_bs64.log"
    )
    assert (run.unit, run.figure("sustained")) == ("samples/s", approx(64 / 5))
