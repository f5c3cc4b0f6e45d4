from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from builders import config
from helpers import FIXTURES, NAMED, OOM, cli, drawn, megatron, write, write_json

from benchlog.render.plots.tradeoff import _Point, frontier


@pytest.mark.parametrize("kind", ["ranking", "tradeoff", "scaling"])
def test_a_plot_of_too_many_shows_the_best(kind):
    for index in range(40):
        write(f"logs/model{index:02}x.log", megatron(2000 - 10 * index, 10))
    cli("plot", "--kind", kind, "-o", "a.svg")
    with open("a.svg", encoding="utf-8") as file:
        picture = file.read()
    assert ("model39x" in picture, "model00x" in picture, "of 40" in picture) == (True, False, True)


@pytest.mark.usefixtures("hostile")
@pytest.mark.parametrize("kind", ["scaling", "timeline", "latency"])
def test_labels_stay_text_in_plots(kind):
    cli("plot", *NAMED, "--kind", kind, "-o", "a.svg")
    assert {"$\\frac$ 50% &", "_x_", "<img src=x>"} <= set(ElementTree.parse("a.svg").getroot().itertext())


@pytest.mark.parametrize(("suffix", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_plot_files(suffix, magic):
    cli("plot", FIXTURES, "-o", f"a.{suffix}")
    assert Path(f"a.{suffix}").read_bytes().startswith(magic)


def test_scaling_over_nodes():
    for nodes in (1, 4):
        write(f"logs/net_{nodes}nodes.log", f"ips: {nodes}.0 images/sec\n" * 3)
    cli("plot", "-o", "out.svg")
    texts = set(ElementTree.parse("out.svg").getroot().itertext())
    assert {"nodes", "ideal scaling"} <= texts
    assert "GPUs" not in texts


def test_a_config_with_no_ok_run_is_on_no_frontier():
    crashed, sound = _Point(1, 900, config(900, fields={"status": "failed"})), _Point(2, 5, config(5))
    assert frontier([crashed, sound]) == [sound]


def test_a_ranking_has_a_panel_for_each_workload_and_marks_a_doubt():
    for name, step_ms in {
        "bert_fp16": 500,
        "bert_fp32": 1000,
        "gpt_fp16": 4000,
        "gpt_fp32": 8000,
        "t5_fp16": 1,
    }.items():
        write(f"logs/{name}.log", megatron(step_ms, planned=99) + OOM * (name == "gpt_fp16"))
    figure = drawn("ranking", "logs")
    bert, gpt = figure.axes
    assert (bert.get_title("left"), [round(bar.get_width()) for bar in bert.patches]) == ("bert", [128, 64])
    assert [text.get_text() for text in gpt.texts[2:]] == ["fp32", "fp16 (doubtful: failed)"]
    assert figure.legends[0].get_title().get_text() == "Left out: 1 config with no other in the same workload."


def test_captions_keep_clear_of_each_other():
    for batch in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 64):
        write(f"logs/gpt_bs{batch}.log", megatron(8000 if batch == 64 else 1000 + batch, 12))
    (panel,) = drawn("tradeoff", "logs").axes
    boxes = [text.get_window_extent() for text in panel.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert {"1", "2", "64"} <= {text.get_text() for text in panel.texts}


@pytest.mark.parametrize(
    ("path", "title"),
    [
        ("logs", "Scaling"),
        ("tools/vllm", "Throughput against latency"),
        ("cluster", "Bus bandwidth"),
        ("nightly/2025-03-01/gpt_1n8g_run1.log", "Timeline"),
        ("finished/results.csv", "Scaling"),
    ],
)
def test_with_no_kind_the_plot_is_one_that_the_data_can_fill(path, title):
    assert "No baseline" not in cli("plot", FIXTURES.parent / path, "-o", "plot.svg").stderr
    assert f">{title}" in Path("plot.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("names", [["gpt_fp16", "gpt_fp32"], ["gpt"]], ids=["rivals", "one figure"])
def test_figures_with_no_size_and_no_steps_are_ranked(names):
    for name in names:
        write_json(f"logs/{name}.json", throughput=100)
    cli("plot", "logs", "-o", "plot.svg", "--strict")
    assert ">Ranking" in Path("plot.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["latency", "timeline", "ranking"])
def test_a_joined_config_has_the_name_of_its_series_in_every_plot(kind):
    for name in ("lab_bert_base_bs8_N1C1", "lab_bert_base_bs8_N1C8", "base_bs8_gpu32"):
        write(f"logs/{name}.log", "ips: 80.0 images/sec\n" * 12)
    assert ": lab_bert_base " in drawn(kind, "logs", where="model=lab_bert_base").get_suptitle()


def test_a_plot_with_a_remark_and_no_key():
    for name in ("gpt_fp16", "gpt_fp32", "bert_fp16"):
        write_json(f"logs/{name}.json", throughput=100)
    assert drawn("ranking", "logs").get_supxlabel() == "Left out: 1 config with no other in the same workload."


def test_no_two_parts_of_a_saved_picture_have_the_same_id():
    cli("plot", FIXTURES, "-o", "plot.svg")
    ids = [part.get("id") for part in ElementTree.parse("plot.svg").iter() if part.get("id")]
    assert len(set(ids)) == len(ids) > 0
