from pathlib import Path
from xml.etree import ElementTree

import pytest
from builders import config
from helpers import FIXTURES, NAMED, cli, megatron, write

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
