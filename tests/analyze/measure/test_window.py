import numpy as np
import pytest
from helpers import STEP, arcface, error_of, one_run, steady, write


@pytest.mark.parametrize(
    ("shape", "window"),
    [
        (1, (0, 100)),
        (np.where(STEP < 3, 0.2, 1), (3, 100)),
        (np.where(STEP < 4, 3, 1), (4, 100)),
        (np.where((STEP < 2) | (STEP == 5), 0.5, 1), (6, 100)),
        (np.where(STEP > 96, 0.5, 1), (0, 98)),
    ],
)
def test_automatic_warmup(shape, window):
    assert one_run(arcface(steady() * shape)).window[1:3] == window


@pytest.mark.parametrize(
    ("options", "window", "status"),
    [
        ({"warmup": 10, "until": 60}, (10, 60), "ok"),
        ({"warmup": 10, "until": -5}, (10, 95), "ok"),
        ({"until": 101}, (0, 100), "short"),
        ({"steps": "35:44", "warmup": 7}, (34, 44), "ok"),
        ({"steps": (91, 101)}, (90, 100), "short"),
    ],
)
def test_windows(options, window, status):
    run = one_run(arcface(steady()), **options)
    assert (run.window[1:3], run.status) == (window, status)


def test_a_window_beyond_every_run():
    assert "100 records" in error_of("table", write("a.log", arcface(steady())), "--warmup", 100)
