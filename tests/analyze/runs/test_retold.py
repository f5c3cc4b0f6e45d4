import pytest
from helpers import megatron, write, write_json

import benchlog

CLOSING = "{'train_runtime': 100.5, 'train_samples_per_second': 10.512, 'train_loss': 1.2, 'epoch': 3.0}\n"


def files():
    return sorted(run.path.removeprefix("logs/") for run in benchlog.parse().runs)


def test_the_trainers_json_files_repeat_its_log():
    for name in ("all", "train"):
        write_json(f"logs/{name}_results.json", train_runtime=100.5, train_samples_per_second=10.512)
    assert files() == ["train_results.json"]
    write("logs/out/train.log", CLOSING)
    assert files() == ["out/train.log"]
    assert [entry.reason for entry in benchlog.parse().skipped] == ["it repeats the results beside it"] * 2


@pytest.mark.parametrize(
    ("row", "is_a_copy"),
    [
        pytest.param("2,1234.6", True, id="rounded"),
        pytest.param("2,1234.7", False, id="another last digit"),
        pytest.param("4,1234.6", False, id="another size"),
    ],
)
def test_a_row_of_a_sweeps_summary(row, is_a_copy):
    write_json("logs/runs/a.json", world_size=2, tokens_per_s=1234.567)
    write("logs/sweep.csv", f"gpus,tok/s\n{row}\n8,5000.5\n")
    assert files().count("sweep.csv") == (1 if is_a_copy else 2)


@pytest.mark.parametrize(("ms", "count"), [(123.5, 1), (123.6, 2)])
def test_a_time_is_equal_to_its_last_digit_in_its_own_unit(ms, count):
    write_json("logs/a.json", step_time_s=0.123456)
    write("logs/b.csv", f"step_time_ms\n{ms}\n")
    assert len(files()) == count


@pytest.mark.parametrize(("rate", "count"), [(99, 2), (100, 1)])
def test_two_digits_may_be_equal_by_chance(rate, count):
    write_json("logs/a.json", tokens_per_s=rate)
    write("logs/b.csv", f"tok/s\n{rate}\n")
    assert len(files()) == count


@pytest.mark.parametrize(
    "table",
    [
        pytest.param("train_time\n190.5\n", id="a time and a rate"),
        pytest.param("model,tok/s\nb,190.5\n", id="another model"),
    ],
)
def test_an_equal_number_of_something_else(table):
    write_json("logs/a.json", model="a", tokens_per_s=190.5)
    write("logs/b.csv", table)
    assert len(files()) == 2


def test_a_result_in_another_folder_is_no_copy():
    write_json("logs/a/a.json", tokens_per_s=1234.5)
    write("logs/b/b.csv", "tok/s\n1234.5\n")
    assert len(files()) == 2


def test_files_of_one_script_are_runs_though_their_figures_are_equal():
    for host in "ab":
        write_json(f"logs/{host}.json", tokens_per_s=1234.5)
    assert files() == ["a.json", "b.json"]


def test_tables_may_share_a_row_and_repeat_each_other_only_whole():
    write("logs/ddp.csv", "gpus,tok/s\n1,100.5\n2,190.5\n")
    write("logs/fsdp.csv", "gpus,mode,tok/s\n1,a,100.5\n2,a,150.5\n")
    write_json("logs/summary.json", {"gpus": 1, "tokens_per_s": 100.5}, {"gpus": 2, "tokens_per_s": 190.5})
    assert files() == ["ddp.csv", "ddp.csv", "fsdp.csv", "fsdp.csv"]


@pytest.mark.parametrize(
    ("values", "count"),
    [
        pytest.param({"samples_per_s": 1.08}, 1, id="about its rate"),
        pytest.param({"samples_per_s": 1.12}, 2, id="another rate"),
        pytest.param({"tokens_per_s": 7.5, "step_ms": 1050.5}, 1, id="about its step time"),
        pytest.param({"train_time": 60.5}, 1, id="a time that holds its steps"),
        pytest.param({"train_time": 30.5}, 2, id="a time too short for them"),
        pytest.param({"train_time": 210.5}, 2, id="a time far too long"),
    ],
)
def test_the_only_result_beside_the_only_log(values, count):
    write("logs/gpt/train.log", megatron())
    (log,) = benchlog.parse().runs
    rate = {"samples_per_s": values["samples_per_s"] * log.figure("sustained")} if "samples_per_s" in values else {}
    write_json("logs/gpt/results.json", **values | rate)
    runs = benchlog.parse().runs
    assert (len(runs), log in runs) == (count, True)


def test_a_result_named_like_its_log_joins_it():
    write("logs/gpt.log", megatron())
    write_json("logs/gpt.json", train_time=60.5)
    (run,) = benchlog.parse().runs
    assert (run.format, len(run.files)) == ("megatron", 2)


def test_a_summary_without_a_speed_is_no_broken_repeat_of_a_copy():
    for repeat in (1, 2):
        write(f"logs/run{repeat}/train.log", "".join(f"step: {n}, ips: 812.5 images/sec\n" for n in range(1, 10)))
    write_json("logs/run1/summary.json", images_per_sec=812.5)
    write_json("logs/run2/summary.json", loss=1.5)
    assert [run.status for run in benchlog.parse().runs] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        pytest.param("unknown,1,0.00\n", ["a_1gpu.json", "a_2gpus.json"], id="a blank row goes with them"),
        pytest.param("a,4,OOM\n", ["a_1gpu.json", "a_2gpus.json", "summary.csv"], id="a failure stays"),
        pytest.param("a,4,0.00\na,8,7.25\n", ["a_1gpu.json", "a_2gpus.json", *["summary.csv"] * 2], id="so does news"),
    ],
)
def test_the_other_rows_of_a_summary_that_repeats_its_runs(rows, expected):
    write_json("logs/a_1gpu.json", model="a", num_gpus=1, throughput=734.24)
    write_json("logs/a_2gpus.json", model="a", num_gpus=2, throughput=1337.18)
    write("logs/summary.csv", f"model,gpus,throughput\na,1,734.24\na,2,1337.18\n{rows}")
    assert files() == expected


@pytest.mark.parametrize(("ms", "rows"), [(812.5, 1), (812.7, 2)])
def test_a_row_may_repeat_the_step_time_of_a_log(ms, rows):
    write("logs/a.log", "".join(f"step {step} loss 1.5 step_time 0.8125s 900 img/s\n" for step in range(1, 21)))
    write("logs/summary.csv", f"gpus,step_time_ms\n1,{ms}\n2,455.5\n")
    assert files() == ["a.log"] + ["summary.csv"] * rows
