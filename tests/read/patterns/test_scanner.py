import random
import re

import numpy as np
import pytest
from helpers import EXAMPLES, codes, one_run, write
from hypothesis import given
from hypothesis import strategies as st
from samples.formats import CASES
from samples.reading import LOG, SAMPLES
from simulator.job import random_job
from simulator.writers import FORMATS

import benchlog
from benchlog.formats.registry import Formats, shared_metrics
from benchlog.formats.schema import users_format
from benchlog.read.file import read_files
from benchlog.read.patterns.columns import converted
from benchlog.read.patterns.grammar import Grammar
from benchlog.read.patterns.scanner import Scanner
from benchlog.read.readers.dllogger import reader as dllogger
from benchlog.read.text import log as text
from benchlog.read.text.log import Block
from benchlog.settings import Settings


def records(path, block_chars):
    log = text.LogText(str(path), str(path), block_chars=block_chars)
    (reading,) = read_files([log], Formats(Settings()), Settings())[0].readings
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


@given(st.integers(500, 200_000), st.sets(st.integers(0, 29), max_size=3))
def test_step_lines_among_many_others(block_chars, broken):
    lines = [line[: -20 if index in broken else -1] + "\n" for index, line in enumerate(LOG.splitlines(True))]
    _, _, numbers = records(write("a.log", "".join(line + "NCCL INFO ok\n" * 300 for line in lines)), block_chars)
    assert numbers[: 30 - len(broken)] == [1 + 301 * index for index in range(30) if index not in broken]


RATE = r"rate (?P<throughput>{number})"


USERS_KEYS = [
    {"pattern": RATE, "ignore": "^#", "fields": [r"round (?P<step>\d+)"], "damaged": "rate ", "pause": "^ *saving"},
    {"pattern": RATE + r" (?P<unit>\S+)", "marker": "round", "eval": r"round \d\d ", "require": "é?r"},
    {"pattern": RATE, "ignore": r"round \d*7 "},
    {"pattern": RATE, "require": r"round (?P<one>\d)(?P=one)"},
    {"pattern": r"rate\s+(?P<throughput>[\d.,]{1,5})", "pause": "^$"},
]


JUNK = ["", "\n", "#", "\n# ", "0", "7", "123456", ",", ".", " ", "-", "e5", "nan", "é", "NCCL", " val ", "\nsaving\n"]


def users_log(choose):
    units = ["a/s", "fp16/s", "fp32/s"]
    return "".join(f"round {step} rate {choose.uniform(9, 1200):,.1f} {choose.choice(units)}\n" for step in range(120))


def simulated_log(name):
    printout = FORMATS[name].printout(FORMATS[name].fitted(random_job(name)))
    return re.sub("\x1b.*?m", "", "".join(printout.text().splitlines(True)[:120]))


def cases():
    for keys in USERS_KEYS:
        yield pytest.param(
            users_format(keys, "mine", "a test", shared_metrics()), users_log(random.Random(0)), id=str(keys)
        )
    for name, writer in FORMATS.items():
        log = simulated_log(name)
        for one in Formats(Settings()):
            if one.name == writer.format and one.pattern and line_by_line(one, log)[0]:
                yield pytest.param(one, log, id=f"{name} as {one.title}")


def disturbed(log, seed):
    """With junk put in, parts left out, and at times so many other lines that step lines are rare."""
    choose = random.Random(seed)
    for _ in range(choose.choice([0, 5, 60])):
        at = choose.randrange(len(log))
        log = log[:at] + choose.choice(JUNK) + log[at + choose.choice([0, 0, 1, 30]) :]
    return log.replace("\n", "\n" + choose.choice(["", "", "x" * 1500 + "\n"])) + "\n"


def line_by_line(log_format, log):
    grammar = Grammar(log_format, log_format.fields)
    steps, damaged, pauses = {}, [], []
    for line in re.finditer(r"(?m)^.*(?=\n)", log):
        parsed = grammar.parse(line[0])
        for step in parsed.steps:
            values = converted({name: [line[0][slice(*span)]] for name, span in step.spans.items()})
            steps[line.start() + step.column] = step.kind, known(values, 0)
        damaged += [] if parsed.damaged_at is None else [line.start() + parsed.damaged_at]
        pauses += [line.start()] * parsed.is_pause
    return steps, damaged, pauses


def known(columns, index):
    return {name: values[index] for name, values in columns.items() if not np.isnan(values[index])}


def scanned(log_format, log, lines_a_block):
    scanner, steps = Scanner(log_format, log_format.fields), {}
    for block in re.finditer(rf"(?:.*\n){{1,{lines_a_block}}}", log):
        for kind, (positions, columns) in scanner.feed(Block(block.start(), block[0])).items():
            steps |= {position: (kind, known(columns, index)) for index, position in enumerate(positions)}
    return steps, sorted(scanner._damaged), sorted(scanner._pauses)


@pytest.mark.parametrize(("log_format", "log"), list(cases()))
def test_the_scanner_gives_exactly_the_grammars_records(log_format, log):
    for seed in range(EXAMPLES // 10):
        changed = disturbed(log, seed)
        assert scanned(log_format, changed, 1000 if seed % 3 else 7) == line_by_line(log_format, changed), seed


@pytest.mark.parametrize("outline", ["0", "000", "0.0", "0000.00000", "0" * 15, "0." + "0" * 13, "0." + "0" * 17])
@pytest.mark.parametrize("lines", [15, 16, 200])
def test_a_number_is_the_very_float_that_its_text_gives(outline, lines):
    choose = random.Random(0)
    rates = [re.sub("0", lambda _: choose.choice("0123456789"), outline) for _ in range(lines)]
    log = "".join(f"é round {step:03} rate {rate}\n" for step, rate in enumerate(rates))
    steps, _, _ = scanned(users_format(USERS_KEYS[0], "mine", "a test", shared_metrics()), log, lines)
    expected = [{"throughput": float(rate), "step": step} for step, rate in enumerate(rates)]
    assert [values for _, values in steps.values()] == expected


@pytest.mark.parametrize("name", ["dllogger text", "dllogger json"])
@pytest.mark.parametrize("seed", range(EXAMPLES // 6))
def test_dllogger_gives_the_same_with_and_without_outlines(monkeypatch, name, seed):
    log = disturbed(simulated_log(name), seed)
    log = re.sub(r"(?<=[ \[])0+(?=\d+[,.\]}])", "", log)  # JSON allows no leading zero, which an outline cannot see
    outcomes = []
    for least_repeats in (1, 10**9):
        monkeypatch.setattr(dllogger, "_LEAST_REPEATS", least_repeats)
        run = one_run(log, records=True)
        outcomes.append((run, run.records.throughput.tolist(), run.records.step.tolist()))
    assert outcomes[0] == outcomes[1]


def test_an_ignored_line_stays_out_whatever_file_came_before():
    write("benchlog.toml", f"[formats.mine]\npattern = '{RATE}'\nignore = '^#'\n")
    write("logs/a.log", "".join(f"{n} rate 100.0\n" for n in range(10, 60)))
    write("logs/b.log", "".join(f"{n} rate 100.0\n#{n} rate 900.0\n" for n in range(10, 60)))
    assert [(run.window.records, run.throughput["max"]) for run in benchlog.parse().runs] == [(50, 100)] * 2


@pytest.mark.parametrize(("cut_lines", "records"), [(4, 6), (5, 10)])
def test_what_follows_half_the_measures_is_no_other_output(cut_lines, records):
    lines = [f"round {n} rate 50{'NCCL' * (n >= 10 - cut_lines)}\n" for n in range(10)]
    run = one_run(lines, pattern=r"round (?P<step>\d+) " + RATE)
    assert (run.window.records, codes(run)) == (records, {"bad-lines"} if records < 10 else set())
