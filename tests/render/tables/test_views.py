import re

import pytest
from helpers import (
    CRASH,
    FIXTURES,
    HOSTILE,
    NAMED,
    arcface_run,
    cli,
    error_of,
    flowing,
    megatron,
    rows_of,
    seg,
    served,
    write,
    write_json,
)


def test_what_long_names_share_is_said_once():
    for name in ("alpha", "beta"):
        write(f"logs/{name}-sdpa-prefetch-compile-no-flight-recorder.log", megatron())
    assert cli("table").stdout.count("flight") == 1


def test_a_label_that_tells_rows_apart_is_shown():
    for name in ("a_2nodes", "a_4nodes", "a_8gpu"):
        write(f"logs/{name}.log", "ips: 5 images/s\n")
    assert "nodes" in cli("table").stdout


@pytest.mark.usefixtures("hostile")
def test_labels_stay_text():
    text = cli("table", *NAMED).stdout
    assert "[bold]x" in text
    assert r"a\x1b[31m\nb" in text
    markdown = cli("table", *NAMED, "--format", "markdown").stdout
    assert all(cell in markdown for cell in (r"a\|b", r"\<img src=x\>", r"\[bold\]x", r"\$\\frac\$", r"\_x\_"))
    assert r"\$\textbackslash{}frac\$ 50\% \&" in cli("table", *NAMED, "--format", "latex").stdout
    assert {row["model"] for row in rows_of("table", *NAMED)} == {"'=cmd()", *HOSTILE[1:]}
    assert "'=cmd()" in rows_of("table", *NAMED, "--pivot", "model")[0]


@pytest.mark.parametrize("width", [40, 60, 100])
def test_long_labels_wrap_and_digits_do_not(width, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    for model, rate in (("x" * 120, 1234567), ("模型", 7654.3)):
        arcface_run([rate] * 9, model=model)
    text = cli("table").stdout
    assert max(map(len, text.splitlines())) <= width
    assert all(figure in text for figure in ("1,234,567", "7,654.3"))


def test_a_shared_note_is_printed_once():
    for name in "abc":
        write(f"logs/{name}.log", "".join(seg([10] * 9)))
    assert cli("table").stdout.count("one device's") == 1


def test_columns():
    assert list(rows_of("table", FIXTURES, "--columns", "topology,latency_p99_ms")[0]) == ["topology", "latency_p99_ms"]
    assert "p99 ms" in cli("speedup", FIXTURES, "--columns", "latency_p99_ms,notes").stdout
    assert "'speedup'" in error_of("table", FIXTURES, "--columns", "speedpu")


def test_a_label_cannot_hide_a_figure():
    row = rows_of("table", FIXTURES, "--set", "runs=x")[0]
    assert (row["label_runs"], row["runs"]) == ("x", "3")


def test_records():
    arcface_run([100, 1000, 1000])
    rows = rows_of("parse", "--records", "--warmup", 1)
    assert [(row["step"], row["latency_ms"], row["in_window"]) for row in rows] == [
        ("1", "1000.0", "False"),
        ("2", "100.0", "True"),
        ("3", "100.0", "True"),
    ]
    assert "1,000.0" in cli("parse", "--records", "--format", "text").stdout


def test_summaries_have_no_records_to_show():
    write("logs/a.log", "{'train_samples_per_second': 30.5}\n")
    assert rows_of("parse", "--records") == []
    assert "no records" in error_of("parse", "--records", "--format", "text")
    assert "no timeline" in error_of("plot", "--kind", "timeline", "-o", "a.png")


@pytest.mark.parametrize("command", [["table"], ["parse"], ["table", "--pivot", "precision"]])
def test_rows_with_figures_are_shown_first(command):
    write("logs/alpha_fp16.log", CRASH)
    write("logs/beta_fp16.log", megatron())
    text = cli(*command, "--format", "md").stdout
    assert text.index("| beta") < text.index("| alpha")
    assert [row["model"] for row in rows_of(*command)] == ["alpha", "beta"]


@pytest.mark.parametrize("command", ["table", "parse"])
@pytest.mark.parametrize(("steps", "is_shown"), [(1, False), (2, True)])
def test_percentiles_of_a_single_record_are_not_shown(command, steps, is_shown):
    write("logs/net.log", megatron(steps=steps))
    assert ("p99" in cli(command, "--warmup", 0, "--format", "text").stdout) == is_shown
    assert float(rows_of(command)[0]["latency_p99_ms"]) == pytest.approx(1000, rel=0.01)


def test_a_speedup_column_with_no_speedup_is_left_out():
    write("logs/net.log", megatron())
    assert "speedup" not in cli("speedup").stdout


def test_a_long_heading_breaks_between_its_words():
    write(f"logs/{'-'.join(['prefetch'] * 14)}.log", megatron())
    assert cli("table").stdout.count("prefetch") == 14


@pytest.mark.parametrize(("width", "heading"), [(100, "samples/s"), (70, "samples/s · 8g")])
def test_a_topology_that_all_rows_share_makes_room(width, heading, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(width))
    for name in ("alpha_fp16", "beta_fp8"):
        write(f"logs/{name}.log", megatron())
    lines = cli("table").stdout.splitlines()
    assert (lines[0], len(lines)) == (f"global batch 64 · {heading}", 7)


SERVING = FIXTURES.parent / "serving"


@pytest.mark.parametrize(
    "command",
    [
        ["table", SERVING],
        ["table", SERVING, "--pivot", "variant"],
        ["parse", SERVING, "--format", "text"],
        ["compare", SERVING / "before", SERVING / "after"],
        ["trend", SERVING / "before", SERVING / "after"],
        ["diff", *(SERVING / side / "tp1_in1024_out256_c8.json" for side in ("before", "after"))],
        ["explain", SERVING / "before", "--where", "concurrency=8"],
        ["report", SERVING, "-o", "-"],
    ],
    ids=lambda command: command[0],
)
def test_serving_results_have_no_phase_and_no_warm_up(command):
    assert not re.search(r"\beval\b|warm-up", cli(*command, status=None).stdout)


def test_nor_has_a_fleet_of_servers():
    for server in "abcd":
        served(f"logs/{server}.json")
    assert cli("outliers", "--across", "variant").stdout.splitlines()[2] == "tiny · rate 4"


def test_programs_still_get_the_phase_of_a_serving_result():
    assert {row["phase"] for flags in ([], ["--pivot", "variant"]) for row in rows_of("table", SERVING, *flags)} == {
        "eval"
    }
    assert "eval" in cli("table", SERVING, "--format", "github-benchmark").stdout


def test_beside_training_the_warm_up_is_said_of_the_steps_alone():
    caption = "after automatic warm-up where a log has steps, and else as its result reports it"
    assert caption in flowing(cli("table", SERVING, FIXTURES).stdout)


def test_a_lone_config_with_no_figure_has_a_row_under_its_heading():
    served("logs/failed.json", share=0, completed=0, failed=600, median_tpot_ms=0)
    write_json("logs/batch.json", avg_latency=0.75, latencies=[0.75], percentiles={"50": 0.75})
    grids = cli("speedup").stdout.split("\n\n")
    assert any(re.fullmatch(r"mean ms\n +–  ¹.*", grid) for grid in grids)
