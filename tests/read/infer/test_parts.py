import pytest
from helpers import codes, note_of, one_run
from pytest import approx

from benchlog import BenchlogError
from benchlog.read.infer.names import quantity_of


def run_of(times, count=40, gap=1):
    """`r` rises from 1 to 2 over the run."""
    steps = range(gap, gap * (count + 1), gap)
    return one_run(f"step {step} loss 2.5 {times(step, 1 + step / gap / count)}\n" for step in steps)


@pytest.mark.parametrize(
    "name", ["updt_s", "timing_s/ref", "timing_s/update_actor", "rolloutTime", "compute_time (ms)"]
)
def test_a_name_that_may_be_of_a_part(name):
    assert quantity_of(name).may_be_part


@pytest.mark.parametrize(
    "name",
    [
        "time",
        "timing_s/step",
        "perf/time_per_step",
        "train/time_ms",
        "avg_batch_cost",
        "time_metrics/end_to_end(s)",
        "my time",
        "update_time",
    ],
)
def test_a_name_of_the_whole_step(name):
    assert (quantity_of(name).role, quantity_of(name).may_be_part) == ("time", False)


@pytest.mark.parametrize(
    ("times", "step_ms", "warnings"),
    [
        ("fwd_time 0.1 bwd_time 0.2 step_time 0.35", 350, set()),
        ("fwd_time 0.1 bwd_time 0.2 step_time 0.02", 320, set()),
        ("forward 100ms | backward 200ms | data 0.05s", 350, set()),
        ("data_time 0.2 batch_time 0.3", 300, set()),
        ("data_time 0.6 batch_time 0.3", 900, set()),
        ("data_time 12 step_time_ms 300", 300, set()),
        ("updt_s:0.300 data_s:0.600", 900, set()),
        ("updt_s:0.300 data_s:0.020", 320, set()),
        ("updt_s:0.300 data_s:0.100", 400, set()),
        ("proc_s:0.300 data_s:0.100", 400, {"unconfirmed"}),
        ("rollout time: 0.3s, train time: 0.2s", 500, {"unconfirmed"}),
        ("collect time: 0.3s, train time: 0.3s, eps time: 0.3s", 900, set()),
        ("time: 0.3s, train time: 0.2s", 300, set()),
        ("timing/gen:6.0 - timing/ref:1.0 - timing/old_log_prob:1.0 - timing/update_actor:3.0", 11000, set()),
        ("fwd_time 0.1 bwd_time 0.2 gpu_time 0.31", 310, set()),
        ("step_time_sec 5.5 time_to_completion_sec 60", 5500, set()),
        ("step_time 0.3 rollout_time 6.0", 300, {"unconfirmed"}),
        ("TIME 310 MS", 310, set()),
        ("gpu_time 0.31", 310, set()),
    ],
)
def test_the_step_holds_the_other_times_or_is_their_sum(times, step_ms, warnings):
    run = run_of(lambda *_: times)
    assert (run.latency_ms["p50"], codes(run) - {"input-bound"}) == (approx(step_ms), warnings)


def test_a_part_of_all_the_steps_between_two_lines_is_not_added():
    assert run_of(lambda *_: "data_time 0.6 step_time 0.3", gap=10).latency_ms["p50"] == approx(300)


@pytest.mark.parametrize(
    ("times", "step_ms"),
    [
        (lambda step, r: f"timing_s/update_actor:{40 * r:.2f} - timing_s/step:{100 + 40 * r:.2f}", 180000),
        (lambda step, r: f"rollout_time {2 * step:.2f} step_time 100", 100000),
        (lambda step, r: f"step_time {r:.3f}", 2000),
        (lambda step, r: f"gpu_time {0.5 * step:.2f}", 500),
    ],
)
def test_a_time_is_no_clock_merely_because_it_rises(times, step_ms):
    assert run_of(times).latency_ms["max"] == approx(step_ms)


@pytest.mark.parametrize(
    ("start_s", "warnings"),
    [
        pytest.param(9, set(), id="a clock with a short set-up"),
        pytest.param(11, {"unconfirmed"}, id="a clock or a step that slows down"),
        pytest.param(4000, set(), id="too large for a step"),
    ],
)
def test_a_bare_time_that_rises_from_far_above_zero(start_s, warnings):
    run = run_of(lambda step, _: f"time {start_s + step / 2:.2f}")
    assert (run.latency_ms["p50"], codes(run)) == (approx(500), warnings)


def test_the_time_of_one_micro_step_is_multiplied():
    run = one_run(f"iter {4 * step} step {step} | loss 2.5 | iter time: 130.00 ms\n" for step in range(1, 40))
    assert run.latency_ms["p50"] == approx(520)
    assert "one micro-step in 4" in note_of(run, "unconfirmed").seen


@pytest.mark.parametrize("step_s", [0.52, 0.13])
def test_a_clock_decides_which_counter_a_time_is_of(step_s):
    line = "iter {} step {} | loss 2.5 | iter time: 130.00 ms | elapsed {:.1f}s\n"
    run = one_run(line.format(4 * step, step, step * step_s) for step in range(1, 400))
    assert (run.latency_ms["p50"], run.measured_by, codes(run)) == (approx(1000 * step_s), "step_time", set())


def test_a_time_whose_name_ends_as_the_counters_is_no_counter():
    run = one_run(f"step:{step} - loss:2.5 - timing_s/step:1.25\n" for step in range(1, 30))
    assert (run.latency_ms["p50"], run.window.records) == (1250, 29)


def test_a_last_line_that_is_cut_off_loses_no_part_for_the_others():
    text = "".join(f"step:{step} loss:2.5 updt_s:0.300 data_s:0.020\n" for step in range(1, 30))
    assert one_run(text[:-2]).latency_ms["p50"] == approx(320)


@pytest.mark.parametrize(
    ("name", "start_s", "step_ms"),
    [
        ("gpu_time", 0, 500),
        ("gpu_time", 2500, 500),
        ("gpu_time", 100, 120_000),
        ("run_time", 100, 500),
        ("elapsed_gpu", 100, 500),
    ],
)
def test_a_rising_time_after_a_resume(name, start_s, step_ms):
    run = one_run(f"step {5000 + step} loss 2.5 {name} {start_s + step / 2:.2f}s\n" for step in range(1, 41))
    assert run.latency_ms["max"] == approx(step_ms)


def test_two_small_parts_beside_a_large_one_are_added_to_it():
    run = run_of(lambda step, r: "rollout_s 1.0 reward_s 0.02 update_actor_s 0.03")
    assert run.latency_ms["p50"] == approx(1050)


def test_an_optimizer_that_steps_on_each_fourth_line_is_added():
    run = run_of(lambda step, _: f"fwd_time 0.1 bwd_time 0.2 optimizer_time {0.0 if step % 4 else 5.0}", count=400)
    assert run.throughput["sustained"] == approx(4 / (4 * 0.3 + 5), rel=0.02)


def test_an_optimizer_whose_cell_is_mostly_empty_is_added():
    rows = [f"{step},2.5,0.1,0.2,{'' if step % 4 else 5.0}\n" for step in range(1, 401)]
    run = one_run(["step,loss,fwd_time,bwd_time,optimizer_time\n", *rows])
    assert run.throughput["sustained"] == approx(4 / (4 * 0.3 + 5), rel=0.02)


def test_a_rare_long_part_is_not_added_to_a_step_time_that_holds_it():
    rows = [f"{step},2.5,{0.3 if step % 4 else 5.3},{'' if step % 4 else 5.0}\n" for step in range(1, 401)]
    run = one_run(["step,loss,step_time,optimizer_time\n", *rows])
    assert run.throughput["sustained"] == approx(4 / (4 * 0.3 + 5), rel=0.02)


def test_parts_that_are_all_mostly_0_but_one_are_added():
    run = run_of(lambda step, _: f"rollout_s 1.0 reward_s {step % 4 == 0:d} ref_s {step % 4 == 0:d}", count=400)
    assert run.throughput["sustained"] == approx(1 / 1.5, rel=0.01)


@pytest.mark.parametrize("times", ["fwd_time 0.1", "fwd_time 0.1 data_time 0.2"])
def test_one_part_alone_times_no_step(times):
    with pytest.raises(BenchlogError, match="has no timestamp, elapsed time, step time or rate"):
        run_of(lambda step, _: times)


@pytest.mark.parametrize(("passes", "warnings"), [(1, set()), (2, {"unconfirmed"})])
def test_two_micro_steps_make_a_step_twice_as_long(passes, warnings):
    run = run_of(lambda step, _: f"iter {passes * step} iter time 100 ms")
    assert (run.latency_ms["p50"], codes(run)) == (approx(100 * passes), warnings)


@pytest.mark.parametrize(
    ("gap", "step_ms"),
    [pytest.param(1, 400, id="a line for each step"), pytest.param(2, 100, id="a line for every second step")],
)
def test_one_longer_part_may_cover_all_the_steps_between_lines(gap, step_ms):
    assert run_of(lambda step, _: "step_time 0.1s data_time 0.3s", gap=gap).latency_ms["p50"] == approx(step_ms)


def test_two_parts_of_equal_length_are_added():
    assert run_of(lambda step, _: "rollout_s 1.0 update_actor_s 1.01").latency_ms["p50"] == approx(2010)


def test_the_clock_gives_a_unit_to_parts_without_one():
    run = run_of(lambda step, _: f"fwd_time 100 bwd_time 200 elapsed {0.302 * step:.3f}s")
    assert run.latency_ms["p50"] == approx(300, rel=0.01)


def test_parts_with_a_unit_are_not_doubted_for_want_of_one():
    assert codes(run_of(lambda step, _: "fwd_time 100 ms bwd_time 110 ms optimizer_time 150 ms")) == set()
