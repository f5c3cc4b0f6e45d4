import json
from pathlib import Path

import pytest
from helpers import arcface, cli, codes, error_of, note_of, one_run, steady, write
from hypothesis import given
from hypothesis import strategies as st
from samples.formats import log_of
from samples.reading import LOG, SAMPLES
from xopen import xopen

import benchlog
from benchlog import limits
from benchlog.read.text import log as text


def test_control_codes_go_and_all_other_text_stays():
    log = text.LogText("a.log", str(write("a.log", "\x1b[1;31mé\x1b[?25l \x1b [3m\x1b[3\n")))
    assert [block.text for block in log.blocks()] == ["é \x1b [3m\n"]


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


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_a_byte_order_mark_names_the_encoding(encoding, suffix):
    with xopen(f"a.log{suffix}", "wb", threads=0) as file:
        file.write(("\ufeff" + LOG.replace("\n", "\r\n")).encode(encoding))
    piped = json.loads(cli("parse", "-", stdin=Path(f"a.log{suffix}").read_bytes()).stdout)["runs"][0]
    (run,) = benchlog.parse(f"a.log{suffix}").runs
    assert run.throughput == piped["throughput"] == one_run(LOG).throughput


def test_the_hole_that_rotation_leaves_is_no_sign_of_utf_16():
    assert one_run(bytes(64) + b"\n" + LOG.encode()).window.records == 30


def test_encodings():
    assert one_run(b"caf\xe9\n" + LOG.encode()).window.records == 30
    assert one_run(LOG.encode("utf-16-le"), encoding="utf-16-le").window.records == 30
    assert "--encoding" in error_of("table", "net_1n1g.log")
    assert "text encoding" in error_of("table", "net_1n1g.log", "--encoding", "zip")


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


@pytest.mark.parametrize(
    ("chars", "starts"), [(10, [0, 50]), (11, [0, 10, 40, 50]), (30, range(0, 60, 10)), (99, range(0, 60, 10))]
)
def test_the_blocks_at_the_ends_hold_the_first_and_the_last_characters(chars, starts):
    log = text.LogText("a.log", str(write("a.log", "123456789\n" * 6)), block_chars=10)
    list(log.blocks())
    assert [block.start for block in log.blocks_at_ends(chars)] == list(starts)


def test_a_table_in_another_encoding_does_not_make_a_log_binary():
    box = ("─" * 40 + "\n").encode("gbk") * 60
    assert one_run(box + b"".join(b"step %d loss 2.5 dt 0.5s\n" % step for step in range(1, 20))).status == "ok"
