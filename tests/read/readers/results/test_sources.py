"""Tables, JSON and closing lines, as people save them."""

import json

import pytest
from helpers import CRASH, codes, error_of, one_run, rates_of, results_of, write, write_json
from pytest import approx

import benchlog
from benchlog import limits

TRAINING = "Epoch 1/2\nloss: 1.9\nEpoch 2/2\nloss: 1.5\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        pytest.param("a.csv", "model,gpus,tokens/s\ngpt,1,1000.5\ngpt,4,300.25", id="no newline at the end"),
        pytest.param(
            "a.csv", "\ufeffmodel;gpus;tokens/s\r\ngpt;1;1.000,5\r\ngpt;4;300,25\r\n", id="a German spreadsheet"
        ),
        pytest.param(
            "a.csv",
            'Throughput in March,,,\n,,,\nModel,# GPUs,Tokens/sec,\ngpt,1,"1,000.5",\n,4,300.25,\nAverage,2.5,650.4,\n,,,\n',
            id="a title, merged cells and a total",
        ),
        pytest.param("a.csv", 'model,gpus,"tokens\nper s"\ngpt,1,1000.5\ngpt,4,300.25\n', id="a line break in a name"),
        pytest.param("a.csv", ",model,gpus,tokens/s\n0,gpt,1.0,1.0005E+03\n1,gpt,4.0,300.25\n", id="pandas' index"),
        pytest.param("a.tsv", "model\tgpus\ttokens/s\ngpt\t1\t1000.5 ± 2.5\ngpt\t4 GPUs\t300.25 ± 1.5\n", id="errors"),
        pytest.param("a.txt", "model,gpus,tokens/s\ngpt,1,1000.5\ngpt,4,300.25\n", id="commas in a text file"),
        pytest.param(
            "a.log",
            "Done.\n| model | gpus | tokens/s |\n|---|---|---|\n| gpt | 1 | 1000.5 |\n| gpt | 4 | 300.25 |\n\n2 of 2\n",
            id="a table that closes a log",
        ),
        pytest.param(
            "a.jsonl",
            '{"host": "a"}\n{"model": "gpt", "gpus": 1, "tok/s": 1000.5}\n{"model": "gpt", "gpus": 4, "tok/s": "300.25"}',
            id="JSON lines under a line of something else",
        ),
        pytest.param(
            "a.json",
            '{"model": "gpt", "total_time": 9.5, "runs": [{"gpus": 1, "tok/s": 1000.5}, {"gpus": 4, "tok/s": 300.25}]}',
            id="a list beside the time of the whole sweep",
        ),
    ],
)
def test_however_it_is_saved_it_is_the_same(name, text):
    runs = benchlog.parse(write(name, text)).runs
    assert [
        (run.labels["model"], run.labels["gpus"], run.figure("sustained"), run.unit, codes(run)) for run in runs
    ] == [
        ("gpt", 1, 1000.5, "tokens/s", set()),
        ("gpt", 4, 300.25, "tokens/s", set()),
    ]


def test_a_spreadsheet_spells_settings_as_a_script_does():
    clean = results_of("lr,fused,tok/s / 0.0001,true,1.5 / 0.0001,false,2.5 / 0.5,false,3.5")
    saved = results_of("lr;fused;tok/s / 1E-04;TRUE;1,5 / 1E-04;FALSE;2,5 / 0,5;FALSE;3,5")
    assert [run.labels for run in saved.runs] == [run.labels for run in clean.runs]


def test_times_in_several_spellings():
    results = results_of("gpus,train time / 1,1:00:00 / 2,30m 0s / 4,900 s / 8,7.5 min")
    assert [run.metrics["run_time_s"] for run in results.runs] == approx([3600, 1800, 900, 450])


def test_a_comma_that_may_be_either_mark_is_refused():
    assert "may be 1234 or 1.234" in error_of("table", write("a.csv", 'gpus,tokens/s\n1,"1,234"\n2,"2,345"\n'))


@pytest.mark.parametrize(
    ("text", "rates"),
    [
        pytest.param("gpus,tok/s\n1,1000.5\n2,19", [1000.5], id="a number that lost its decimals"),
        pytest.param("gpus,tok/s\n1,1000\n2,900", [1000, 900], id="a shorter whole number"),
    ],
)
def test_a_last_row_without_a_newline(text, rates):
    results = benchlog.parse(write("a.csv", text))
    assert (rates_of(results), "bad-lines" in codes(results.runs[0])) == (rates, len(rates) == 1)


def test_a_json_line_that_is_cut_off_is_warned_of():
    (run,) = results_of('{"gpus": 1, "tok/s": 10.5} / {"gpus": 2, "tok/s": 1', "a.jsonl").runs
    assert codes(run) == {"bad-lines"}


def test_printed_tables_under_one_header_are_no_repeats():
    results = results_of("small / gpus  tok/s / 1  10.5 / 2  21.0\n\nlarge / gpus  tok/s / 1  2.5 / 2  4.0", "a.txt")
    assert sorted(config.speedup for config in results.configs) == approx([1, 1, 1.6, 2])


def test_markdown_is_read_only_when_it_is_given_by_name():
    path = write("logs/report.md", "| gpus | tok/s |\n|--|--|\n| 1 | 10.5 |\n")
    assert "no log recognised" in error_of("table")
    assert rates_of(benchlog.parse(path)) == [10.5]


def test_lists_of_one_object_stay_apart():
    write_json("logs/a.json", ddp=[{"gpus": 1, "tok/s": 10.5}], fsdp=[{"gpus": 1, "tok/s": 8.5}])
    assert [run.labels["list"] for run in benchlog.parse().runs] == ["ddp", "fsdp"]


def test_the_lists_of_ranks_and_repeats_are_no_results():
    items = [{"rank": rank, "tok/s": 5.25} for rank in (0, 1)]
    write_json(
        "logs/a.json", world_size=2, per_rank=items, repeats=[{"tok/s": 9.5}, {"tok/s": 11.5}], tokens_per_s=10.5
    )
    assert rates_of(benchlog.parse()) == [10.5]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_too_many_results_are_refused_by_name(name, monkeypatch):
    monkeypatch.setattr(limits, "FILE_RESULTS", 3)
    row = '{{"gpus": {0}, "tok/s": 1.5}}\n' if name == "a.jsonl" else "{0},1.5\n"
    text = "gpus,tok/s\n" * (name == "a.csv") + "".join(map(row.format, (1, 2, 3)))
    assert len(benchlog.parse(write(name, text)).runs) == 3
    assert f"{name}: over the limit of 3 results" in error_of("table", write(name, text + row.format(4)))


@pytest.mark.parametrize(
    ("line", "seconds"),
    [
        ("Training completed in 1471.33 seconds.\n", 1471.33),
        ("Total time: 3.7 second\n", 3.7),
        ("Total Time: 22.2(s)\nTraining Time: 20.8(s)\n", 20.8),
        ("elapsed time: 106.6sec\n", 106.6),
        ("Training complete in 12m 34s\nBest val Acc: 0.93\n", 754),
        ("2025-03-04 10:00:00,123 - INFO - Training time 0:12:33\n", 753),
        ("Total time: 120,5 s\n", 120.5),
        ("Total time: 120.5", 120.5),
        ("Total time: 50.5 s\nEvaluation completed in 3.5 seconds\n", 50.5),
        ("[rank 0] Total time: 50.0 s\n[rank 1] Total time: 50.0 s\n", 50),
        ("Total time: 50.1 s\nTotal time: 50.0 s\n", 50),
        ("Total time: 50.5 s\n" + CRASH, 50.5),
    ],
)
def test_a_closing_time(line, seconds):
    run = one_run(TRAINING + line)
    assert (run.unit, run.status, run.labels["epochs"], codes(run)) == ("runs/s", "ok", "2", set())
    assert (run.metrics["run_time_s"], run.latency_ms["mean"]) == approx((seconds, 1000 * seconds))


def test_a_closing_rate_wins_over_the_time():
    run = one_run("Total time: 9.5 s\nThroughput: 812 images/s\nPeak memory: 2048 MB\n")
    assert (run.figure("sustained"), run.unit, run.metrics) == (812, "images/s", {"memory_gib": 2})


def test_the_last_batch_of_an_epoch_is_no_batch_size():
    assert "batch_size" not in one_run(TRAINING + "Batch: 405\nTotal time: 9.5 s\n").labels


def test_the_last_attempt_counts():
    run = one_run(f"{TRAINING}Total time: 90.5 s\n{TRAINING}Total time: 50.5 s\n")
    assert (run.metrics["run_time_s"], codes(run)) == (approx(50.5), {"restart"})


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("Build finished in 31.5 seconds\n", id="a build"),
        pytest.param("Total time: 31.5 s\n", id="no sign of training"),
        pytest.param("Elapsed time: 3.5 s\n" + TRAINING, id="the set-up of a job that was cut off"),
        pytest.param(
            "loss: 1.5\n" + "Total time: 1.5 s\nTotal time: 2.5 s\nTotal time: 3.5 s\n", id="a line that recurs"
        ),
        pytest.param(TRAINING + "Data loading took 3.5 s\n", id="other work"),
        pytest.param(TRAINING + "Total time: 1", id="a number that may be cut off"),
        pytest.param("\x12\x1athroughput samples_per_sec\x15 4\x03\n", id="a name among a binary file's bytes"),
        pytest.param("Iteration 1: 812.5 images/s\n", id="the only step"),
        pytest.param("sample time = 12.5 ms (0.1 ms per token, 8000.5 tokens/s)\n", id="a rate of a part"),
        pytest.param("[rank 0] Throughput: 50.5 images/s\n[rank 1] Throughput: 51.5 images/s\n", id="each rank's rate"),
    ],
)
def test_what_closes_no_run(text):
    assert "no log recognised" in error_of("table", write("a.log", text))


def test_a_job_script_that_times_a_crash_gives_no_figure():
    run = one_run(f"{TRAINING}{CRASH}Training completed in 12 seconds\n")
    assert (run.status, run.figure("sustained")) == ("failed", None)


@pytest.mark.parametrize(
    ("line", "seconds", "unit"),
    [
        ("58/58 - {}s - loss: 0.5", (3, 0, 0, 0), "runs/s"),
        ("58/58 - {}s - loss: 0.5", (3, 1, 1, 1), "runs/s"),
        ("58/58 - {}s - loss: 0.5", (3, 2, 2, 2), "steps/s"),
        ("loss 0.5 epoch time {}s", (3, 1, 1, 1), "runs/s"),
        ("loss 0.5 epoch time {}s", (3, 2, 2, 2), "epochs/s"),
    ],
)
def test_epochs_of_a_second_yield_to_the_closing_time(line, seconds, unit):
    epochs = "".join(f"Epoch {number}/4\n{line.format(own)}\n" for number, own in enumerate(seconds, 1))
    assert one_run(epochs + "Total time: 8.65 second\n").unit == unit


def test_results_in_a_list_within_a_list_take_the_fields_around_them():
    sizes = [{"gpus": 1, "tokens_per_s": 10.5}, {"gpus": 2, "tokens_per_s": 20.5}]
    write_json("logs/a.json", sweeps=[{"model": model, "sizes": sizes} for model in ("bert", "gpt")])
    found = [(run.labels["model"], run.labels["gpus"], run.figure("sustained")) for run in benchlog.parse().runs]
    assert found == [("bert", 1, 10.5), ("bert", 2, 20.5), ("gpt", 1, 10.5), ("gpt", 2, 20.5)]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("chars", [limits.DATA_SET_CHARS, limits.LINE_CHARS])
def test_a_long_json_file_is_read_to_its_end(chars, indent):
    rows = [{"gpus": 1, "tok/s": 10.5, "notes": ["x" * 1000] * (chars // 1000 + 1)}, {"gpus": 2, "tok/s": 20.5}]
    assert rates_of(benchlog.parse(write("a.json", json.dumps(rows, indent=indent)))) == [10.5, 20.5]
