"""The logs in here are synthetic."""

import pytest
from helpers import arcface, error_of, megatron, phases_in, write
from pytest import approx


def iteration(step, ms):
    return f" iteration {step}/ 99 | elapsed time per iteration (ms): {ms} | global batch size: 8 | lm loss: 2.5 |\n"


def deepspeed(forward_ms, times=1):
    return f"[Rank 0] time (ms) | fwd: {forward_ms * times} | bwd: {500 * times} | bwd_inner: {500 * times}\n"


def test_timers_after_their_step_count_inside_the_window():
    lines = [iteration(step, 1000) + f"time (ms) | forward-compute: {step}00.0\n" for step in range(1, 9)]
    assert phases_in(lines, steps="3:4") == {"forward-compute": 350, "other": 650}


def test_timers_before_their_step_count_inside_the_window():
    lines = [deepspeed(step * 10) + iteration(step, 1000) for step in range(1, 9)]
    assert phases_in(lines, steps="3:4")["fwd"] == 35
    assert phases_in(lines, steps="1:2")["fwd"] == 15


def test_deepspeeds_timers_under_another_frameworks_lines():
    lines = [deepspeed(300) + f"step {step} | loss 2.5 | step time 1.0s\n" for step in range(1, 9)]
    assert phases_in(lines) == approx({"fwd": 300, "bwd_inner": 500, "other": 200})


def test_sums_over_the_steps_between_printouts():
    lines = [deepspeed(300, times=10) + iteration(step, 1000) for step in range(10, 90, 10)]
    assert phases_in(lines)["fwd"] == approx(300)


def test_megatrons_timers_of_zero_give_way_to_deepspeeds():
    lines = [deepspeed(300) + iteration(step, 1000) + "time (ms) | forward: 0.00\n" for step in range(1, 9)]
    assert list(phases_in(lines)) == ["fwd", "bwd_inner", "other"]


@pytest.mark.parametrize(("printed", "mean_ms"), [(5, 250), (6, 400)])
def test_a_rare_timer_is_spread_over_the_steps_and_a_damaged_one_is_not(printed, mean_ms):
    lines = [
        f"step:{step} - timing_s/gen:0.5 - {'timing_s/save_checkpoint:0.4 - ' * (step < printed)}timing_s/step:1.0\n"
        for step in range(8)
    ]
    assert phases_in(lines)["save_checkpoint"] == approx(mean_ms)


def test_a_timer_that_is_cut_off_is_not_read():
    lines = [iteration(step, 1000) + "    forward-compute ....: (400.00, 450.00)\n" for step in range(1, 9)]
    lines[4] = lines[4].replace("450.00)", "4")
    assert phases_in(lines)["forward-compute"] == 450


def test_a_log_without_timers_has_no_phases():
    assert phases_in(megatron()) == {}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("time: 1.0 data_time: 0.1 fwd_time: 0.3 bwd_time: 0.5", {"data": 100, "fwd_time": 300, "bwd_time": 500}),
        ("step_time: 1000ms forward: 0.3s backward: 500ms", {"forward": 300, "backward": 500}),
        ("step_time: 1.0 model_time: 0.8 fwd_time: 0.3 bwd_time: 0.5", {"fwd_time": 300, "bwd_time": 500}),
        ("rollout_time: 0.7 score_time: 0.3", {"rollout_time": 700, "score_time": 300}),
        ("step_time: 1.0s fwd_time: 300 bwd_time: 500", {"fwd_time": 300, "bwd_time": 500}),
    ],
)
def test_timers_from_inference(fields, expected):
    lines = [f"2025-03-04 10:00:{step:02},000 step {step} loss 2.5 {fields}\n" for step in range(1, 30)]
    assert phases_in(lines) == approx(expected | {"other": 1000 - sum(expected.values())})


@pytest.mark.parametrize(("backward_s", "are_parts"), [(0.64, True), (0.66, False)])
def test_inferred_times_far_beyond_the_step_are_no_parts_of_it(backward_s, are_parts):
    lines = [f"step {step} loss 2.5 step_time: 1.0s fwd_time: 0.6s bwd_time: {backward_s}s\n" for step in range(1, 30)]
    assert bool(phases_in(lines)) == are_parts


def test_the_loaders_time_in_a_formats_step_lines():
    assert phases_in(arcface([100] * 20, waiting=0.25)) == approx({"data": 250, "other": 750})


def test_a_part_that_adds_up_over_the_run_is_no_timer():
    assert phases_in(f"step {step} loss 2.5 step_time: 1.0 fwd_time: {step * 0.3:.1f}\n" for step in range(1, 30)) == {}


OWN_FORMAT = """[formats.own]
pattern = 'tick (?P<step>\\d+) took (?P<step_time>{number})'
[formats.own.timers]
"""


def test_a_users_format_declares_timers():
    write("benchlog.toml", OWN_FORMAT + "pattern = '(?P<name>\\w+)=(?P<ms>{number})'\ndata = 'read'\nignore = 'lr'")
    lines = [f"tick {step} took 1.0 read=100 work=700 lr=3\n" for step in range(9)]
    assert phases_in(lines) == approx({"data": 100, "work": 700, "other": 200})


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("pattern = '(?P<name>a)'", "needs the groups name, and ms or seconds"),
        ("pattern = '(?P<name>a)(?P<ms>1)'\nmay_add_up = true", "unknown key 'may_add_up'"),
        ("patern = 'a'", "Did you mean 'pattern'"),
        ("pattern = '(?P<name>a)(?P<ms>1)'\nignore = '('", "not a valid regular expression"),
    ],
)
def test_a_wrong_table_of_timers(keys, words):
    write("benchlog.toml", OWN_FORMAT + keys)
    assert words in error_of("parse", write("a.log", "tick 1 took 1.0\n"))


@pytest.mark.parametrize(("forward_ms", "shown_ms"), [(250, 250), (251, 25.1)])
def test_timers_may_exceed_their_step_by_a_quarter_before_they_count_as_sums(forward_ms, shown_ms):
    lines = [deepspeed(forward_ms).replace("500", "1000") + iteration(step, 1000) for step in range(10, 90, 10)]
    assert phases_in(lines)["fwd"] == approx(shown_ms)


def test_timers_in_their_steps_own_line_count_up_to_the_windows_end():
    lines = [f"step:{step} - timing_s/gen:0.{step} - timing_s/step:1.0\n" for step in range(1, 9)]
    assert phases_in(lines, steps="1:2")["gen"] == approx(150)


def test_parts_without_a_unit_may_be_sums_of_milliseconds():
    lines = [f"step {step} loss 2.5 step time 1.0s fwd_time 3000 bwd_time 5000\n" for step in range(10, 200, 10)]
    assert phases_in(lines) == approx({"fwd_time": 300, "bwd_time": 500, "other": 200})


def test_a_part_that_took_no_time_counts_in_its_mean():
    lines = [
        f"step {n} loss 2.5 step time 1.0s fwd_time 0.5s bwd_time {0.4 if n % 5 else 0.0}s\n" for n in range(1, 21)
    ]
    assert phases_in(lines, warmup=0)["bwd_time"] == approx(320)
