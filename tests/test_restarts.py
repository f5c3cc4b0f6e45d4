import pytest
from builders import floats

from benchlog import restarts


@pytest.mark.parametrize(
    ("steps", "starts"),
    [
        pytest.param([1, 2, 3], [0], id="one attempt"),
        pytest.param([1, 2, 3, 1, 2], [0, 3], id="a rerun"),
        pytest.param([10, 20, 30, 20, 30], [0, 3], id="a resume from the last checkpoint"),
        pytest.param([1, 1, 2, 3, 2, 3, 4, 4], [0], id="a rank that is a line behind"),
        pytest.param([1, 1, 2, 3, 2, 3, 4, 4, 5], [0, 4], id="too few repeats for ranks"),
        pytest.param([1, 1, 2, 2, 3, 3, 1, 1], [0, 6], id="a rerun of two ranks"),
        pytest.param([], [0], id="no steps"),
    ],
)
def test_attempt_starts(steps, starts):
    assert restarts.attempt_starts(floats(steps)) == starts


def test_a_counter_returns_to_its_start_if_it_halves():
    assert restarts.returns_to_start(floats([100, 51, 100, 50, 0, 0])).tolist() == [False, False, True, True, False]
