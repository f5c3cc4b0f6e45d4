"""The results in here are synthetic."""

import pytest
from helpers import codes, note_of, served, speedups

import benchlog

RAMP = {"rate": "inf", "ramp_up_strategy": "linear", "ramp_up_start_rps": 2}


@pytest.mark.parametrize(
    ("load", "is_bound"),
    [
        pytest.param({"share": 0.9}, True, id="90% were served"),
        pytest.param({"share": 0.89}, False, id="89% were served"),
        pytest.param({"rate": "inf"}, False, id="all were sent at once"),
        pytest.param(RAMP | {"ramp_up_end_rps": 7}, True, id="a ramp with a mean of 4"),
        pytest.param(RAMP | {"ramp_up_end_rps": 20}, False, id="a ramp that outruns the server"),
    ],
)
def test_a_server_that_keeps_up_is_load_bound(load, is_bound):
    (run,) = benchlog.parse(served("a.json", **load)).runs
    assert ("load-bound" in codes(run, "info"), codes(run)) == (is_bound, set())


def test_a_speedup_of_such_throughputs_is_a_warning_that_names_a_latency():
    served("logs/tp1.json", 20)
    served("logs/tp2.json", 10)
    base, larger = speedups()
    assert (codes(base), codes(larger)) == (set(), {"load-bound"})
    assert "--metric tpot_p50_ms" in note_of(larger, "load-bound").advice
    assert [(one.speedup, codes(one)) for one in speedups(metric="tpot_p50_ms")] == [(1, set()), (2, set())]
