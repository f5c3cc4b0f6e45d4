"""Each command that is printed is also run."""

import os
import re
import shutil
import subprocess

import pytest
from helpers import HOSTILE, cli, document, megatron, repeats, seg, write
from pytest import approx

SLOW = (1250, 1252, 1248)


def commands(*args, status=0):
    return re.findall(r"(?m)benchlog (diff [^`\n]*)$", cli(*args, status=status).output)


def change_by(command):
    """Runs a command, with the words that a shell makes of it."""
    words = subprocess.run(["bash", "-c", f"printf '%s\\0' {command}"], capture_output=True, check=True).stdout
    return document(*map(os.fsdecode, words.split(b"\0")[:-1]))["change"]


@pytest.mark.parametrize("output_format", ["text", "markdown", "json", "csv"])
def test_a_regression_leads_to_its_folders(output_format):
    for side, times in (("old", (1000, 1002, 998)), ("my new", SLOW)):
        repeats(side, "gpt_1n8g", times)
        repeats(side, "gpt_2n4g")
        repeats(side, "bert_1n8g")
    (command,) = commands("compare", "old", "my new", "--warmup", 2, "--format", output_format, status=1)
    assert command == "diff old 'my new' --warmup 2 --where topology=1n8g --where model=gpt"
    assert change_by(command) == approx(-0.2, abs=0.002)


def test_the_gates_own_where_is_kept():
    for side, times in (("old", (1000, 1002, 998)), ("new", SLOW)):
        repeats(side, "gpt", times)
        repeats(side, "bert", times)
    assert commands("compare", "old", "new", "--where", "model=gpt", status=1) == ["diff old new --where model=gpt"]


def test_two_single_logs():
    assert commands("compare", write("a.log", megatron()), write("b.log", megatron(1250)), status=1) == [
        "diff a.log b.log"
    ]


def test_none_for_a_gate_that_passes_for_saved_results_or_without_notes():
    repeats("old"), repeats("new", times=SLOW)
    cli("parse", "old", "-o", "old.json")
    assert commands("compare", "new", "old") == []
    assert commands("compare", "old.json", "new", status=1) == []
    assert commands("compare", "old", "new", "--notes", "none", status=1) == []


def test_a_trend_leads_to_the_point_of_its_loss():
    for night in range(1, 8):
        repeats(f"night{night}", times=SLOW if night >= 5 else (1000, 1002, 998))
    assert commands("trend", *(f"night{night}" for night in range(1, 8)), status=1) == ["diff night4 night5"]


@pytest.mark.parametrize(("rate", "is_poor"), [(69.9, True), (70.1, False)])
def test_a_speedup_under_70_percent(rate, is_poor):
    for gpus, each in ((1, 100), (4, rate)):
        write(f"logs/{gpus}gpu/run1/train.log", "".join(seg([each] * 20)))
    found = commands("speedup", "logs")
    assert found == ["diff logs/1gpu/run1/train.log logs/4gpu/run1/train.log"] * is_poor
    assert [change_by(command) for command in found] == [approx(4 * rate / 100 - 1)] * is_poor
    assert commands("table", "logs") == []


def test_the_three_worst_unless_all_notes_are_asked_for():
    for gpus in (1, 2, 4, 8, 16):
        write(f"logs/net_{gpus}gpu.log", "".join(seg([100 / gpus**0.6] * 20)))
    assert [command.rpartition("_")[2] for command in commands("speedup", "logs")] == [
        "16gpu.log",
        "8gpu.log",
        "4gpu.log",
    ]
    assert len(commands("speedup", "logs", "--notes", "all")) == 4


def test_noisy_repeats_lead_to_the_fastest_and_the_slowest():
    repeats("logs", times=(1100, 1250, 1000))
    assert commands("table", "logs") == ["diff logs/gpt_run3.log logs/gpt_run2.log"]


def test_none_for_runs_that_share_their_file():
    rows = [f"{run},{step},{rate}\n" for run, rate in (("x", 100), ("y", 150)) for step in range(1, 20)]
    write("logs/metrics.csv", "run,step,samples_per_second\n" + "".join(rows))
    assert "Noisy repeats" in cli("table", "logs", "--by", "topology").stdout
    assert commands("table", "logs", "--by", "topology") == []


ODD_NAMES = [
    *HOSTILE,
    *("it's", "-x", "a*", "<5", " padded ", "a=b,c", "no\N{NO-BREAK SPACE}break", "caf\udce9", "~", "hf_token=abc"),
    "4f3a9c01be7d42a68c5e1b09d7f3a2c4",
]


@pytest.mark.parametrize("name", ODD_NAMES, ids=ascii)
def test_a_command_runs_for_any_name_of_a_config_or_a_folder(name):
    for side, step_ms in (("old", 1000), (name, 1250)):
        write(f"{side}/{name}/train.log", megatron(step_ms))
        write(f"{side}/another/train.log", megatron())
    (command,) = commands("compare", "--layout", "{model}/train.log", "--", "old", name, status=1)
    assert change_by(command) == approx(-0.2, abs=0.002)


def test_a_command_names_the_field_again():
    for side, rate in (("old", 100), ("new", 80)):
        write(f"{side}/net.log", "".join(f"step {step} score {rate}.0\n" for step in range(1, 30)))
    (command,) = commands("compare", "old", "new", "--field", "throughput=score:images/s", status=1)
    assert change_by(command) == approx(-0.2)


def test_a_command_runs_for_logs_in_an_archive():
    for gpus in (1, 4):
        write(f"study/gpt_{gpus}gpus.log", f"ips: {100 + 25 * (gpus - 1)}.0 images/sec\n" * 12)
    (command,) = commands("speedup", os.path.basename(shutil.make_archive("study", "zip", "study")))
    assert change_by(command) == approx(0.75)
