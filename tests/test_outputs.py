"""Tables, plots, explain and the API."""

import csv
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import FIXTURES, arcface, arcface_run, cli, error_of, seg, steady, write

import benchlog
from benchlog.stats import thinned

HOSTILE = ["=cmd()", "a|b", "<img src=x>", "[bold]x", "$\\frac$ 50% &", "_x_", "a\x1b[31m\nb"]
NAMED = ["logs", "--layout", "{model}/train.log", "--set", "gpus=1"]


def rows_of(*args):
    return list(csv.DictReader(io.StringIO(cli(*args, "--format", "csv").stdout)))


@pytest.fixture
def hostile():
    for name in HOSTILE:
        write(f"logs/{name}/train.log", arcface(steady()))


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


@pytest.mark.usefixtures("hostile")
@pytest.mark.parametrize("kind", ["scaling", "timeline", "latency"])
def test_labels_stay_text_in_plots(kind):
    cli("plot", *NAMED, "--kind", kind, "-o", "a.svg")
    assert {"$\\frac$ 50% &", "_x_", "<img src=x>"} <= set(ElementTree.parse("a.svg").getroot().itertext())


@pytest.mark.parametrize(("suffix", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_plot_files(suffix, magic):
    cli("plot", FIXTURES, "-o", f"a.{suffix}")
    assert Path(f"a.{suffix}").read_bytes().startswith(magic)


def test_thinning_keeps_spikes():
    values = np.random.default_rng(0).normal(100, 1, 1_000_000)
    values[[17, 654_321]] = 1, 900
    kept = thinned(values, 400)
    assert len(kept) < 1000
    assert {17, 654_321} <= set(kept.tolist())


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


def test_pivot_on_topology_drops_what_follows_from_it():
    for gpus, batch in [(8, 64), (16, 128), (8, 256), (16, 512)]:
        write(f"logs/x_{gpus}gpus_dp{gpus}_gbs{batch}.log", f"ips: {batch}.0\n" * 3)
    rows = rows_of("speedup", "--pivot", "topology")
    assert [(row["global_batch"], row["8g"], row["16g"], row["16g speedup"]) for row in rows] == [
        ("8 per GPU", "64.0", "128.0", "2.0"),
        ("32 per GPU", "256.0", "512.0", "2.0"),
    ]
    assert "dp" not in rows[0]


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


def test_github_benchmark():
    entries = json.loads(cli("table", FIXTURES, "--format", "github-benchmark").stdout)
    assert [entry["value"] for entry in entries] == [c.throughput["median"] for c in benchlog.parse(FIXTURES).configs]
    assert entries[0]["name"] == "r50 · static · fp16 · sample_ratio 0.1 · batch 128 · 1n1g"


def test_explain_gives_the_arithmetic():
    write("seg_1n4g.log", "".join(seg([1] + [10] * 20)))
    text = " ".join(cli("explain", "seg_1n4g.log").stdout.split())
    for words in ("gpus = 4, from the name seg_1n4g.log", "multiplied by 4 GPUs", "320 samples in 20 steps ÷ 8 s = 40"):
        assert words in text
    assert re.search("└w+─+", text)


def test_the_api_is_silent_and_matches_the_commands(capsys):
    results = benchlog.parse(FIXTURES, warmup=5, records=True)
    assert capsys.readouterr() == ("", "")
    assert results.to_dict() == json.loads(cli("parse", FIXTURES, "--warmup", 5, "--records").stdout)
    assert list(results.to_frame().columns) == list(rows_of("table", FIXTURES)[0])
    assert [len(results.to_frame(level)) for level in ("configs", "runs", "records")] == [4, 12, 11 * 160 + 61]
    comparison = benchlog.compare(results, results)
    assert (comparison.passed, set(comparison.to_frame()["verdict"])) == (True, {"unchanged"})


@pytest.mark.parametrize("options", [{"warmpu": 1}, {"warmup": -1}, {"strict": True}, {"set": "gpus"}, {"layout": "{"}])
def test_the_api_raises_its_own_error(options):
    with pytest.raises(benchlog.BenchlogError):
        benchlog.parse(FIXTURES, **options)


def test_the_public_names():
    import benchlog.record

    assert benchlog.__all__ == ["BenchlogError", "Comparison", "Results", "Trend", "compare", "load", "parse", "trend"]
    assert benchlog.record.__all__ == ["AverageMeter", "LogMetric", "Recorder"]


def test_summaries_have_no_records_to_show():
    write("logs/a.log", "{'train_samples_per_second': 30.5}\n")
    assert rows_of("parse", "--records") == []
    assert "no records" in error_of("parse", "--records", "--format", "text")
    assert "no timeline" in error_of("plot", "--kind", "timeline", "-o", "a.png")
