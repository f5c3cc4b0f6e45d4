import gzip
import json
import os
from pathlib import Path

import pytest
from helpers import (
    arcface,
    arcface_run,
    cli,
    error_of,
    megatron,
    steady,
    strict_json,
    write,
)
from hypothesis import given
from hypothesis import strategies as st
from samples.reading import LOG, SAMPLES, damaged, edits

import benchlog
from benchlog import limits
from benchlog.read.file import _markers_in
from benchlog.read.text.log import BLOCK_CHARS, Block, LogText


def test_too_many_records_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "RUN_RECORDS", 29)
    assert "over the limit of 29 records" in error_of("parse", write("a.log", LOG))


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("pipe", os.mkfifo, "not a regular file"),
        ("gone", lambda path: os.symlink("nowhere", path), "cannot be read"),
        ("cut.log.gz", lambda path: write(path, gzip.compress(LOG.encode())[:300]), "cannot be read"),
        ("noise", lambda path: write(path, bytes(range(256)) * 99), "no known step lines"),
        ("nothing", lambda path: write(path, ""), "empty"),
        ("deep", lambda path: write(path, "DLLL " + "[" * 99_999 + "\n"), "no known step lines"),
        ("report.json", lambda path: write(path, SAMPLES["report"][:-9]), "damaged report.json"),
        ("model.pt", lambda path: write(path, LOG), "checkpoint"),
        ("old.json", lambda path: cli("parse", "logs", "-o", path), "saved results"),
    ],
)
def test_a_bad_file_is_listed_and_costs_nothing_else(name, make, reason):
    arcface_run(steady())
    make(f"logs/{name}")
    result = cli("parse", "logs")
    document = strict_json(result.stdout)
    assert [run["window"]["records"] for run in document["runs"]] == [100]
    assert [(entry["path"], reason in entry["reason"]) for entry in document["skipped"]] == [(f"logs/{name}", True)]
    is_foreign = reason in ("no known step lines", "empty", "checkpoint")
    assert ("Skipped 1 file with no sign of a run" if is_foreign else name) in result.stderr


@pytest.mark.parametrize("shape", ["once", "twice", "ranks"])
@given(st.sampled_from(sorted(SAMPLES)), edits)
def test_damaged_logs_give_valid_results(shape, case, changes):
    write("logs/good.log", LOG)
    content = SAMPLES[case].encode()
    write("logs/x_1n2g/rank0.log", damaged(content * (2 if shape == "twice" else 1), changes))
    write("logs/x_1n2g/rank1.log", content if shape == "ranks" else b"")
    cli("parse", "logs", "--records", "-o", "saved.json")
    document = strict_json(Path("saved.json").read_text())
    assert document["skipped"] == [] or case == "report"
    assert benchlog.load("saved.json").to_dict() == document
    assert "good" in cli("explain", "logs").stdout
    assert "good" in cli("speedup", "logs").stdout


@pytest.mark.parametrize(
    "row", [b'{"text": "a b c"}\n', b"1,2.5,3\n", bytes(range(1, 32))], ids=["json", "csv", "binary"]
)
def test_a_data_set_is_told_by_its_start(row):
    arcface_run(steady())
    write("logs/data", row * (1_000_000 // len(row)) + b"\nips: 5 images/s\n")
    assert [entry.reason for entry in benchlog.parse().skipped] == ["a data set, by its start"]


@pytest.mark.parametrize(
    ("text", "rate"), [(arcface([500] * 30), 500), (SAMPLES["summary"], 30)], ids=["words", "digits"]
)
def test_a_format_is_found_after_a_long_header(text, rate):
    header = "loading shard 12\n" * (BLOCK_CHARS // 10)
    (run,) = benchlog.parse(write("a.log", header + text)).to_dict()["runs"]
    assert run["throughput"]["mean"] == pytest.approx(rate)


@pytest.mark.parametrize("name", ["big.json", "big.json.gz"])
@pytest.mark.parametrize(("spare", "runs"), [(0, 2), (-1, 1)])
def test_a_serving_result_over_its_limit_is_refused_unread(name, spare, runs, monkeypatch):
    text = b'{"output_throughput": 5.0, "texts": "' + b"x" * limits.LINE_CHARS + b'"}'
    write(f"logs/{name}", gzip.compress(text) if name.endswith(".gz") else text)
    write("logs/gpt.log", megatron())
    asked, start = [], LogText.start
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", len(text) + spare)
    monkeypatch.setattr(LogText, "start", lambda log, chars: asked.append(chars) or start(log, chars))
    results = benchlog.parse()
    assert (len(results.runs), -1 in asked) == (runs, not spare)
    assert ["over the limit" in entry.reason for entry in results.skipped] == [True] * -spare


@pytest.mark.parametrize(
    "stage", ["benchlog.read.readers.table.reader.interpret", "benchlog.analyze.measure.clock.timed_by_clock"]
)
def test_a_file_that_exhausts_the_memory_costs_no_other_its_result(stage, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    write("logs/big.csv", "step,loss,elapsed_s\n" + "".join(f"{step},2.5,{step / 2}\n" for step in range(1, 40)))
    write("logs/gpt.log", megatron())
    monkeypatch.setattr(stage, exhaust)
    results = benchlog.parse()
    assert [run.path for run in results.runs] == ["logs/gpt.log"]
    assert "too large" in results.skipped[0].reason


@pytest.mark.parametrize("name", ["test_util.py", "README.md"])
def test_code_or_a_guide_that_quotes_step_lines_is_no_run(name):
    write("logs/gpt.log", megatron())
    path = write(f"logs/{name}", megatron(500))
    assert [run.path for run in benchlog.parse("logs").runs] == ["logs/gpt.log"]
    assert benchlog.parse(path).runs[0].latency_ms["mean"] == pytest.approx(500, rel=0.01)


@pytest.mark.parametrize(("name", "given"), [("log.md", "logs/log.md"), ("train.log", "logs")])
def test_a_log_may_look_like_markdown(name, given):
    write(f"logs/{name}", "sample:\n```\n" + "".join(f"step {step} loss 2.5 dt 0.5s\n" for step in range(1, 20)))
    assert benchlog.parse(given).runs[0].figure("sustained") == pytest.approx(2)


def test_bare_numbers_are_read_only_by_a_users_pattern():
    write("logs/thermal", "".join(f"{1600000000 + second}, 250.5, 40\n" for second in range(12)))
    assert "has no step or epoch" in error_of("table")
    (run,) = benchlog.parse("logs", pattern=r", (?P<throughput>\d+\.\d), ").runs
    assert run.figure("sustained") == pytest.approx(250.5)


@pytest.mark.parametrize(
    ("line", "markers"),
    [("10% percentile latency: 1", {"10% percentile latency: "}), ("90% percentile latency: 1", set())],
)
def test_a_markers_own_digits_count(line, markers):
    assert _markers_in(Block(0, f"{line}\n"), seen=()) == markers


def test_the_witness_of_a_late_rank_does_not_read_its_file_for_each_line(monkeypatch):
    for rank in range(12):
        write(f"logs/net_gbs32/workerlog.{rank}", "started\n")
    steps = "".join(f"step {step} loss 1.5\ntook 0.5 s\n" for step in range(1, 200))
    write(
        "logs/net_gbs32/workerlog.11",
        steps
        + "Done benchmarking. Total images: 6400\ttotal time: 100.0\tAverage images/sec: 64.0\tMedian images/sec: 64.0\n",
    )
    readings, read_again = [], LogText.read_again
    monkeypatch.setattr(LogText, "read_again", lambda log: readings.append(log.path) or read_again(log))
    (run,) = benchlog.parse("logs", scope="global").runs
    assert run.checked_by == ("step_time",)
    assert len([path for path in readings if path.endswith(".11")]) < 10


@pytest.mark.parametrize("indent", [None, 1], ids=["as Kaggle saves it", "as Jupyter does"])
def test_the_cells_of_a_notebook_in_a_folder_are_no_run(indent):
    cells = [{"outputs": [{"text": [f"{gpus} GPUs, throughput: {gpus}00.0 samples/sec\n"]}]} for gpus in (1, 2)]
    write("logs/study.ipynb", json.dumps({"cells": cells}, indent=indent))
    write("logs/net.log", "ips: 100.0 images/sec\n")
    assert [run.path for run in benchlog.parse().runs] == ["logs/net.log"]
