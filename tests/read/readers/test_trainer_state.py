import json

import pytest
from helpers import codes, error_of, one_run, write
from pytest import approx

import benchlog

CLOSING = {"train_runtime": 200.0312, "train_samples_per_second": 7.999, "train_steps_per_second": 0.5}
EVALUATION = {"step": 100, "eval_runtime": 2.0, "eval_samples_per_second": 40.0}
LOSSES = [{"step": step, "loss": 1.5} for step in range(10, 101, 10)]


def state(steps=100, closed_at=None, train_loss=1.5, losses=LOSSES):
    closing = CLOSING | {"step": closed_at or steps, "train_loss": train_loss}
    return json.dumps({"global_step": steps, "log_history": [*losses, closing, EVALUATION], "max_steps": 100}, indent=2)


@pytest.mark.parametrize("losses", [LOSSES, LOSSES * 2000], ids=["short", "as long as a data set"])
def test_the_closing_item(losses):
    run = one_run(state(losses=losses), "logs/net_2gpus/trainer_state.json")
    assert (run.phase, run.unit, codes(run)) == ("train", "samples/s", set())
    assert (run.throughput["sustained"], run.latency_ms["mean"]) == approx((7.999, 2000.312))


def test_a_run_that_stopped_early_did_not_do_the_planned_work():
    run = one_run(state(steps=25), "trainer_state.json")
    assert (run.throughput["sustained"], run.latency_ms["mean"]) == approx((7.999 / 4, 8000), rel=1e-3)
    assert "corrected" in codes(run, "info")


@pytest.mark.parametrize(("steps", "kept"), [(25, "trainer_state.json"), (100, "console.log")])
def test_it_overrules_a_log_that_does_not_show_the_early_stop(steps, kept):
    write("logs/net/console.log", f"{CLOSING}\n")
    write("logs/net/all_results.json", json.dumps(CLOSING))
    write("logs/net/trainer_state.json", state(steps=steps))
    (run,) = benchlog.parse().runs
    assert (run.path, run.throughput["sustained"]) == (f"logs/net/{kept}", approx(7.999 * steps / 100))


def test_a_resume_shows_in_the_loss():
    assert codes(one_run(state(train_loss=0.5), "trainer_state.json")) == {"unconfirmed"}


@pytest.mark.parametrize(
    "text",
    [json.dumps({"global_step": 100, "log_history": [*LOSSES, EVALUATION]}), state(closed_at=50)],
    ids=["no closing item", "training went on"],
)
def test_a_state_from_the_middle_has_no_figure(text):
    assert "saved before training ended" in error_of("table", write("trainer_state.json", text))


def test_its_copies_count_once():
    write("logs/net/trainer_state.json", state())
    write("logs/net/checkpoint-100/trainer_state.json", state())
    write("logs/net/train_results.json", json.dumps(CLOSING))
    (run,) = benchlog.parse().runs
    assert (run.path, run.labels) == ("logs/net/trainer_state.json", {"model": "net"})


def test_it_repeats_a_log_whose_steps_are_quicker_than_the_whole_run():
    bar = "".join(f"\r{n:3}%|#| {n}/100 [{n // 60:02}:{n % 60:02}<00:09,  1.00it/s]" for n in range(101))
    closing = "{'train_runtime': '200', 'train_samples_per_second': '7.999', 'train_steps_per_second': '0.5'}"
    write("logs/net/console.log", f"{bar}\n{closing}\n")
    write("logs/net/trainer_state.json", state().replace("7.999", "7.9991"))
    assert [run.path for run in benchlog.parse().runs] == ["logs/net/console.log"]


def test_a_file_of_another_name_that_holds_a_history_is_read_as_before():
    values = {"world_size": 2, "tokens_per_s": 900.0, "log_history": [CLOSING]}
    assert one_run(json.dumps(values), "net.json").throughput["sustained"] == 900
