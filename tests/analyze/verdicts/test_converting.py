"""Gates on steps whose work is unknown on one side or on both."""

import json
from pathlib import Path

import pytest
from builders import config
from helpers import cli, document, flowing, write
from msgspec.structs import replace
from pytest import approx

from benchlog.analyze.verdicts.converting import are_of_one_kind


def log(step_s, header="", rest=lambda step: ""):
    return f"{header}\n" + "".join(f"step {n} loss 1.5 step_time {step_s} {rest(n)}\n" for n in range(1, 31))


def verdict(old, new):
    (row,) = json.loads(cli("compare", old, new, "--threshold", "5", "--format", "json", status=None).stdout)[
        "comparisons"
    ]
    return row["verdict"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", "regressed"),
        ("World Size: 2", "World Size: 2", "regressed"),
        ("", "World Size: 2", "regressed"),
        ("World Size: 2", "World Size: 8", "inconclusive"),
        ("batch_size: 32", "batch_size: 128", "inconclusive"),
        ("grad_accum: 1", "grad_accum: 2", "inconclusive"),
        ("Total batch size: 32", "Total batch size: 128", "improved"),
        ("Total batch size: 32", "Total batch size: 32", "regressed"),
        ("", "Total batch size: 32", "regressed"),
        ("World Size: 2", "World Size: 8\nTotal batch size: 32", "inconclusive"),
        ("World Size: 1\nbatch_size: 32", "World Size: 4\nbatch_size: 32", "inconclusive"),
    ],
)
@pytest.mark.parametrize("paths", [("old", "new"), ("old/a.log", "new/a.log")])
def test_steps_that_take_twice_as_long(old, new, expected, paths):
    write("old/a.log", log(0.5, old))
    write("new/a.log", log(1.0, new))
    assert verdict(*paths) == expected


def test_diff_leads_with_the_step_time_where_the_work_may_differ():
    a, b = write("a_1gpu.log", log(0.5)), write("b_8gpu.log", log(0.6))
    assert (document("diff", a, b)["change"], document("diff", a, b)["unit"]) == (None, "steps/s")
    assert flowing(cli("diff", a, b).stdout).startswith("In B, a step takes 20.0% longer. It may be other work")


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        pytest.param([1, 1, 1, 1, 8, 8, 8, 8], "inconclusive", id="the size changed"),
        pytest.param([8, 8, 1, 1, 1, 1, 8, 8], "unchanged", id="some nights had another size"),
    ],
)
def test_a_trend_of_steps_on_several_sizes(sizes, expected):
    paths = [write(f"n{n}/a.log", log(0.4 + gpus / 10, f"World Size: {gpus}")).parent for n, gpus in enumerate(sizes)]
    assert [row["verdict"] for row in document("trend", *paths)["trends"]] == [expected]


def saved_in_steps(path, steps_a_second):
    """Saves results as release 3 did, which read no header and no count."""
    cli("parse", path, "-o", "old.json")
    saved = json.loads(Path("old.json").read_text())
    for run in saved["runs"]:
        run |= {"unit": "steps/s", "facts": {}, "labels": {"model": "a"}}
        run["throughput"] = dict.fromkeys(run["throughput"], steps_a_second)
        run["latency_ms"] = dict.fromkeys(run["latency_ms"], 1000 / steps_a_second)
    return write("old.json", json.dumps(saved))


def tutorial(line_s):
    return "batch_size: 64\n" + "".join(f"10:00:{line_s * n:02} loss: 1.5 [{64 + 6400 * n}/60000]\n" for n in range(9))


def speedrun(step_ms):
    line = "step:{}/99 train_loss:3.5 train_time:{}ms step_avg:200.00ms tokens_seen:{}\n"
    return "".join(line.format(step, step_ms * step, 1000 * step) for step in range(1, 99))


@pytest.mark.parametrize(
    ("same", "slower", "steps_a_second"),
    [
        pytest.param(log(0.5, "Total batch size: 8"), log(0.625, "Total batch size: 8"), 2, id="a stated batch"),
        pytest.param(speedrun(200), speedrun(250), 5, id="a count in a known format"),
        pytest.param(tutorial(4), tutorial(5), 1600, id="a counter of samples"),
    ],
)
def test_results_that_were_saved_in_steps_pair_with_their_logs(same, slower, steps_a_second):
    write("logs/a.log", same)
    write("later/a.log", slower)
    old = saved_in_steps("logs", steps_a_second)
    rows = document("compare", old, "logs")["comparisons"] + document("compare", old, "later", status=1)["comparisons"]
    assert [(row["verdict"], row["change"]) for row in rows] == [
        ("unchanged", approx(0, abs=1e-6)),
        ("regressed", approx(-0.2)),
    ]


@pytest.mark.parametrize(("phase", "expected"), [("train", True), ("eval", False)])
def test_without_a_throughput_only_the_phase_counts(phase, expected):
    timed = replace(config(100), unit="tokens/s", phase=phase, throughput={})
    assert are_of_one_kind(timed, config(100)) == expected
