import pytest
from builders import field
from pytest import approx

from benchlog.read.infer.scales import to_scale


@pytest.mark.parametrize(
    ("name", "value", "scaled", "seconds"),
    [
        ("time", 1.7e9, 1.7e9, None),
        ("time", 1.7e12, 1.7e9, 1),
        ("timestamp", 1.7e15, 1.7e9, 1),
        ("ts", 1.7e18, 1.7e9, 1),
        ("time", 0.9e12, 0.9e12, None),
        ("step_time_ns", 1.7e9, 1.7, 1),
        ("step_time_ns", 0.9e9, 0.9e9, 1e-9),
        ("elapsed (μs)", 2e9, 2000, 1),
        ("tokens", 1.7e12, 1.7e12, None),
    ],
)
def test_large_times_become_seconds(name, value, scaled, seconds):
    found = to_scale(field(name, [value]))
    assert (found.values[0], found.quantity.seconds) == (approx(scaled), seconds)
