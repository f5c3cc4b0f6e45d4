import pytest
from builders import run

from benchlog.analyze.configs.phases import TimedStep, phases_of, timed_step
from benchlog.model.evidence import Evidence, Nesting, Timers

NESTING = Nesting({"pass": ["compute", "sync*"]}, {"compute": "data"})


def phases(*sides, step_ms=100):
    return phases_of([TimedStep(Timers(side, NESTING), step_ms) for side in sides])


def test_a_timer_gives_way_to_those_inside_it():
    assert phases({"pass": 90, "compute": 60, "sync": 20}) == [{"compute": 60, "sync": 20, "other": 20}]


def test_without_its_own_work_apart_it_stays_less_the_others():
    assert phases({"pass": 90, "sync": 20}) == [{"pass": 70, "sync": 20, "other": 10}]


def test_sides_that_time_in_more_and_in_less_detail_get_the_same_phases():
    assert phases({"pass": 90, "compute": 60, "sync": 20}, {"pass": 50, "sync": 5}) == [
        {"pass": 70, "sync": 20, "other": 10},
        {"pass": 45, "sync": 5, "other": 50},
    ]


@pytest.mark.parametrize(("rest", "compute"), [(20, 60), (21, 40)])
def test_a_timer_may_hold_another_where_they_add_up_to_more_than_the_step(rest, compute):
    assert phases({"compute": 60, "data": 20, "rest": rest})[0]["compute"] == compute


def test_a_timer_that_one_side_lacks_took_no_time_there():
    assert phases({"work": 50}, {"work": 50, "save": 30})[0] == {"work": 50, "save": 0, "other": 50}


def test_sides_that_share_only_the_data_time_or_nothing():
    assert phases({"data": 10}, {"data": 20, "work": 30})[1] == {"data": 20, "other": 80}
    assert phases({}, {"work": 30}) == [{}, {}]


def test_timers_that_overlap_leave_nothing():
    assert phases({"generate": 90, "train": 80})[0]["other"] == 0


def test_only_the_first_inner_timer_does_the_outer_ones_own_work():
    step = TimedStep(Timers({"pass": 90, "sync": 20}, Nesting({"pass": ["compute", "sync"]}, {})), 100)
    assert phases_of([step]) == [{"pass": 70, "sync": 20, "other": 10}]


def test_a_step_is_the_median_of_the_runs_that_have_timers():
    timers = [{"work": 10, "save": 6}, {"work": 30}, {"work": 20}, {}, {}]
    runs = [run(step_ms=50 + index, evidence=Evidence(timers=Timers(own))) for index, own in enumerate(timers)]
    assert timed_step([*runs, run(step_ms=999)]) == TimedStep(Timers({"work": 20, "save": 0}), 51)
    assert timed_step(runs[3:]) == TimedStep(Timers(), 0)


def test_a_timer_holds_only_those_that_its_globs_name():
    step = TimedStep(Timers({"pass": 60, "sync": 20, "load": 30}, Nesting({"pass": ["compute", "sync"]}, {})), 100)
    assert phases_of([step]) == [{"pass": 40, "sync": 20, "load": 30, "other": 10}]
