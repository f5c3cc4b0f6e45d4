"""The block reader, and files as they are saved or damaged."""

import gzip
import json
import os
from pathlib import Path

import pytest
from helpers import arcface, arcface_run, cli, codes, error_of, note_of, one_run, steady, strict_json, write
from hypothesis import given
from hypothesis import strategies as st
from test_formats import CASES, log_of
from xopen import xopen

import benchlog
from benchlog import limits
from benchlog.formats.registry import Formats
from benchlog.read.file import read_file
from benchlog.read.text import log as text
from benchlog.read.text.timestamps import clock_column, seconds_of
from benchlog.settings import Settings

LOG = arcface(steady(count=30))
SAMPLES = {case: log_of(case) for case in CASES if len(log_of(case)) < 10_000} | {"arcface": LOG}
SAMPLES["report"] = json.dumps(
    {"model": "m", "ngpus": 2, "metrics": {"train.total_ips": [5.0, 6.0], "train.time": [1, 2]}}
)
SAMPLES["summary"] = "DLL 2023-01-01 00:00:00.0 - () throughput_train : 30.0  latency_train_90 : 55.0 \n"


def records(path, block_chars):
    log = text.LogText(str(path), str(path), block_chars=block_chars)
    (reading,) = read_file(log, Formats(Settings()), Settings()).readings
    tables = [dict([*rank.columns(), *rank.metrics.items()]) for rank in reading.ranks]
    positions = [position for table in tables for position in table.pop("position")]
    columns = [sorted((str(name), values.tolist()) for name, values in table.items()) for table in tables]
    return reading.format, repr(columns), [log.line_number(int(one)) for one in (*positions, *reading.bad_lines)]


@given(
    st.sampled_from(["arcface", *(case for case in CASES if case in SAMPLES)]), st.integers(1, 3000), st.integers(0, 30)
)
def test_any_block_size_gives_the_same_records(case, block_chars, cut):
    for newline in ("\n", "\r\n", "\r"):
        content = ("é\0\n" + SAMPLES[case]).replace("\n", newline)
        path = write("a.log", content[: len(content) - cut])
        assert records(path, block_chars) == records(path, 1 << 20)


def test_control_codes_go_and_all_other_text_stays():
    log = text.LogText("a.log", str(write("a.log", "\x1b[1;31mé\x1b[?25l \x1b [3m\x1b[3\n")))
    assert [block.text for block in log.blocks()] == ["é \x1b [3m\n"]


CLOCKS = ["2025-03-04 10:00:05,125", "2025-03-04 10:00:59.5", "2025-03-04 10:01:00", "1:02:03", "1:02", "1:59", "2m 3s"]


@given(st.lists(st.sampled_from([*CLOCKS, "7.5", "", None]), min_size=1))
def test_a_column_of_clocks_reads_as_each_does_alone(clocks):
    assert repr(clock_column(clocks).tolist()) == repr([float(seconds_of(clock)) for clock in clocks])


@given(st.integers(500, 200_000), st.sets(st.integers(0, 29), max_size=3))
def test_step_lines_among_many_others(block_chars, broken):
    lines = [line[: -20 if index in broken else -1] + "\n" for index, line in enumerate(LOG.splitlines(True))]
    _, _, numbers = records(write("a.log", "".join(line + "NCCL INFO ok\n" * 300 for line in lines)), block_chars)
    assert numbers[: 30 - len(broken)] == [1 + 301 * index for index in range(30) if index not in broken]


@given(st.integers(0, len(LOG.splitlines()[-1])))
def test_a_cut_off_line_is_never_a_smaller_number(kept):
    run = one_run(LOG + arcface([1000.0], first=31)[:kept], warmup=0)
    assert run.throughput["min"] > 980
    assert run.window.records == 30 or run.throughput["max"] < 1020


@pytest.mark.parametrize("case", ["bare", "dllogger json", "mxnet", "megatron", "arcface 2021"])
def test_a_cut_off_line_is_counted(case):
    whole = log_of(case)
    value = {"bare": "123.5", "megatron": "500.0", "arcface 2021": "4000.00"}.get(case, "400.0")
    run = one_run(whole[: whole.rindex(value) + 2], "a.log", warmup=0)
    assert (run.window.records, note_of(run, "bad-lines").line) == (11, whole.count("\n"))


@pytest.mark.parametrize("case", [case for case in SAMPLES if case != "bare"])
def test_saving_changes_nothing(case):
    clean = one_run(SAMPLES[case])
    for saved in (SAMPLES[case].replace("\n", "\r\n"), "\ufeff" + SAMPLES[case], SAMPLES[case].removesuffix("\n")):
        run = one_run(saved)
        assert (run.throughput, run.window, run.labels) == (clean.throughput, clean.window, clean.labels)


@pytest.mark.parametrize("suffix", [".gz", ".bz2", ".xz", ".zst"])
def test_compression(suffix):
    with xopen("net_1n1g.log" + suffix, "wt", threads=0) as file:
        file.write(LOG)
    (run,) = benchlog.parse("net_1n1g.log" + suffix).runs
    assert (run.labels, run.throughput) == (one_run(LOG).labels, one_run(LOG).throughput)


def test_encodings():
    assert one_run(b"caf\xe9\n" + LOG.encode()).window.records == 30
    assert one_run(LOG.encode("utf-16"), encoding="utf-16").window.records == 30
    assert "--encoding" in error_of("table", "net_1n1g.log")
    assert "text encoding" in error_of("table", "net_1n1g.log", "--encoding", "zip")


@pytest.mark.parametrize("content", [LOG.encode(), gzip.compress(LOG.encode())], ids=["plain", "gzip"])
def test_standard_input(content):
    (run,) = strict_json(cli("parse", "-", stdin=content).stdout)["runs"]
    assert (run["path"], run["labels"], run["window"]["records"]) == ("-", {}, 30)


def test_lines_are_found_in_a_file_too_large_to_keep(monkeypatch):
    monkeypatch.setattr(text, "KEPT_CHARS", 1000)
    rates = steady(count=3000)
    rates[1500] = 5
    assert note_of(one_run(arcface(rates)), "stalls").line == 1501


def test_an_overlong_line_is_left_out():
    lines = LOG.splitlines(True)
    run = one_run([*lines[:10], "x" * limits.LINE_CHARS, *lines[10:]], warmup=0)
    assert (run.window.records, note_of(run, "bad-lines").line) == (29, 11)
    assert codes(one_run([*lines[:10], "x" * limits.LINE_CHARS + "\n", *lines[10:]])) == set()


def test_too_many_records_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "RUN_RECORDS", 29)
    assert "over the limit of 29 records" in error_of("parse", write("a.log", LOG))


def test_a_runaway_pattern_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    line = error_of("parse", write("a.log", "a" * 80 + "!\n"), "--pattern", r"(?P<throughput>(a|aa)+)$")
    assert "--pattern ran for over" in line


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


JUNK = [
    b"",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"nan",
    b"-",
    b"0",
    b"1e999",
    b"e-320",
    b"9" * 400,
    b'"',
    b"[",
    b" : ",
    b"null",
]
edits = st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 40, 900]), st.sampled_from(JUNK)), max_size=8)


def damaged(content, changes):
    """Edits begin at digits, where they do the most harm."""
    for where, length, junk in changes:
        digits = [index for index, byte in enumerate(content) if 48 <= byte <= 57] or [0]
        at = digits[int(where * (len(digits) - 1))]
        content = content[:at] + junk + content[at + length :]
    return content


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


@given(edits)
def test_damaged_results_are_read_or_refused(changes):
    write("logs/good.log", LOG)
    write("saved.json", damaged(cli("parse", "logs", "--records").stdout.encode(), changes))
    try:
        outcome = strict_json(json.dumps(benchlog.load("saved.json").to_dict()))["runs"][0]["status"]
    except benchlog.BenchlogError as error:
        outcome = str(error)
    assert outcome == "ok" or "saved.json" in outcome


def test_a_header_of_lines_that_are_nearly_alike():
    """Their shared start is taken for a prefix, whose pattern must not backtrack over each of its numbers."""
    line = "INFO: " + "123456789, " * 30 + "{end}: [Train][Epoch 1/9][Iter: 10/99] ips: {rate} images/sec\n"
    lines = [line.format(end="x", rate=0)] * 20 + ["INFO: " + "123456789, " * 29 + "!\n", line.format(end="x", rate=5)]
    assert one_run(lines).throughput["sustained"] == 5
