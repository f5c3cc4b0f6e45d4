import pytest
from builders import config, pooled, run, side
from pytest import approx

from benchlog.analyze.verdicts.diff.difference import difference


def between(a, b):
    return difference(side(a), side(b), in_full=False)


@pytest.mark.parametrize(
    ("b", "change", "unit"),
    [
        (config(80), approx(-0.2), "samples/s"),
        (config(80, fields={"unit": "images/s"}), approx(-0.2), "samples/s"),
        (config(80, fields={"unit": "tokens/s"}), None, None),
        (config(80, fields={"scope": "device"}), None, None),
        (config(None, fields={"unit": "samples/s", "scope": "global"}), None, "samples/s"),
    ],
    ids=["alike", "another spelling", "another unit", "one device's", "no figure"],
)
def test_a_change_needs_two_figures_of_one_kind(b, change, unit):
    found = between(config(100), b)
    assert (found.change, found.unit) == (change, unit)


def test_a_side_has_failed_if_any_of_its_runs_did():
    found = between(config(100), pooled(run(None, status="empty"), run(None)))
    assert (found.a.status, found.b.status) == ("ok", "failed")


@pytest.mark.parametrize(("unit", "work"), [("samples/s", approx(50)), ("steps/s", None)])
def test_only_a_rate_of_work_gives_the_work_of_a_step(unit, work):
    timed = config(100, fields={"step_ms": 500, "unit": unit})
    assert between(timed, timed).a.work_per_step == work
