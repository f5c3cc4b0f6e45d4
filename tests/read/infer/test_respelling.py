import pytest
from helpers import codes, one_run
from pytest import approx

from benchlog.read.infer.respelling import respelling_for


@pytest.mark.parametrize(
    ("line", "respelled"),
    [
        ("10:00:05,123 step 1.200 loss 2,5 dt 1,250 s", "10:00:05,123 step 1,200 loss 2.5 dt 1.250 s"),
        ("loss 2,345 tok/s 12.341,5", "loss 2.345 tok/s 12,341.5"),
        ("loss 2.5 dt 0,5 s 12,341 tok/s", "loss 2.5 dt 0.5 s 12,341 tok/s"),
        ("[1,0]<stdout>: gpus 0,1 of 0,1,2 loss 2,5", "[1,0]<stdout>: gpus 0,1 of 0,1,2 loss 2.5"),
        ("step 1 200 | loss 2.5 | 12 341 tok/s", "step 1,200 | loss 2.5 | 12,341 tok/s"),
        ("step 5 tok/s 1 012 341 loss 2,5 dt 1 234,5 ms", "step 5 tok/s 1,012,341 loss 2.5 dt 1,234.5 ms"),
        ("step 5 loss 2.5 speed 12'341.5", "step 5 loss 2.5 speed 12,341.5"),
    ],
)
def test_what_is_respelled(line, respelled):
    assert respelling_for([line])(line) == respelled


@pytest.mark.parametrize(
    "line",
    [
        "10:00:05,123 step 1,200 loss 2.5 12,341 tok/s",
        "step 12 341 tok/s",
        "step 12 341 ms",
        "step 12 512 samples",
        "elapsed 120 341 tok/s",
        "Epoch 1 200 loss 2.5",
        "rank 1 341 img/s",
        "iter 10 200/500",
        "10:00:05 341 tok/s",
        "step 5 loss 2.5 size [3,224] devices=0,1",
    ],
)
def test_what_is_left_alone(line):
    assert respelling_for([line]) is None


@pytest.mark.parametrize(
    ("line", "rate"),
    [
        ("step {} | loss 1.2 | 12 341 tok/s", 12341),
        ("step {} | loss 1,2 | dt 0,500 s", 2),
        ("step {} | loss 1,2 | dt 1,250 s", 0.8),
        ("[step={}/99]\n    throughput/device/TPS=1.250\n    train/CE loss=2,5\n    gpu_ids 0,1", 1250),
        ("iter {}: loss 2,5000, time 1250,00ms, mfu 30,00%", 0.8),
        ("{}: 'train_runtime': 8,5, 'train_samples_per_second': 32,5, 'train_steps_per_second': 1,25", 32.5),
    ],
)
def test_a_log_of_another_locale_gives_the_same_figure(line, rate):
    run = one_run(f"{line.format(step)}\n" for step in range(1, 41))
    assert (run.throughput["sustained"], codes(run)) == (approx(rate), set())


def test_only_the_spaces_inside_one_number_are_closed():
    run = one_run(f"step {n} 341 tok/s loss 1.5 tokens {n} 000\n" for n in range(1, 40))
    assert run.throughput["median"] == approx(341)
