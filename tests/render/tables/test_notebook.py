import re
from html.parser import HTMLParser
from pathlib import Path

import matplotlib
import pytest
from helpers import FIXTURES, HOSTILE, OOM, cli, flowing, write

import benchlog

NIGHTS = sorted((FIXTURES.parent / "nightly").iterdir())


class Cell(HTMLParser):
    """The tags and the text of a notebook's cell."""

    def __init__(self, result):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(result._repr_html_())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += f" {data}"


@pytest.mark.parametrize(
    ("result", "command"),
    [
        (lambda: benchlog.parse(FIXTURES), ["table", FIXTURES]),
        (lambda: benchlog.parse(FIXTURES, baseline="auto", top=2), ["speedup", FIXTURES, "--top", 2]),
        (lambda: benchlog.compare(*map(benchlog.parse, NIGHTS[3:5])), ["compare", *NIGHTS[3:5]]),
        (lambda: benchlog.trend(NIGHTS[3:]), ["trend", *NIGHTS[3:]]),
        (lambda: benchlog.outliers(FIXTURES.parent / "cluster"), ["outliers", FIXTURES.parent / "cluster"]),
    ],
    ids=["table", "speedup", "compare", "trend", "outliers"],
)
def test_a_cell_has_the_words_and_figures_of_the_commands_table(result, command):
    printed = cli(*command, "--format", "markdown", status=None).stdout.partition("To see what differs")[0]
    printed = re.sub(r"(?m)^\| -.*|^- |, which --notes all lists|\| notes|[|*\\`]", " ", printed)
    assert flowing(Cell(result()).text) == flowing(printed)


def test_text_from_logs_stays_text():
    for name in HOSTILE:
        write(f"logs/{name}/train.log", "ips: 100.0 images/sec\n" * 12 + OOM.replace("CUDA", "<script>"))
    results = benchlog.parse("logs", layout="{model}/train.log")
    cell = Cell(results)
    assert cell.tags <= {"div", "p", "b", "code", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}
    assert "<img src=x>" in cell.text
    assert "\x1b" not in cell.text
    assert results.plot("ranking")._repr_png_().startswith(b"\x89PNG")


def test_so_does_the_heading_of_labels_that_all_rows_share():
    cell = Cell(benchlog.parse(FIXTURES, set={"site": "<img src=x>"}))
    assert ("img" in cell.tags, "<img src=x>" in cell.text) == (False, True)


def test_runs_that_all_crashed_are_listed():
    write("logs/net.log", OOM)
    assert "out of memory" in Cell(benchlog.parse("logs")).text


@pytest.mark.parametrize(("rows", "is_cut"), [(100, False), (101, True)])
def test_a_long_table_is_cut_and_says_so(rows, is_cut):
    write("logs/results.csv", "batch_size,throughput\n" + "".join(f"{n},{n}.5\n" for n in range(1, rows + 1)))
    html = benchlog.parse("logs")._repr_html_()
    assert (html.count("<tr><td"), "the first 100 of 101 rows" in html) == (100, is_cut)


def test_a_plot_has_the_speedups_figures_and_leaves_the_programs_style_alone():
    style = dict(matplotlib.rcParams)
    throughput, efficiency = benchlog.parse(FIXTURES).plot().axes
    assert list(throughput.lines[0].get_xdata()) == [1, 4, 8, 16]
    assert efficiency.lines[0].get_ydata() == pytest.approx([1, 0.958, 0.927, 0.869], abs=0.001)
    assert dict(matplotlib.rcParams) == style


@pytest.mark.parametrize(("kind", "words"), [("scalng", "Did you mean 'scaling'"), ("timeline", "records=True")])
def test_a_plot_that_cannot_be_drawn_says_why(kind, words):
    with pytest.raises(benchlog.BenchlogError, match=words):
        benchlog.parse(FIXTURES).plot(kind)


def test_the_page_is_the_commands_but_for_how_it_was_made():
    cli("report", FIXTURES, "--where", "gpus=8", "--warmup", 5, "--title", "Mine", "-o", "command.html")
    benchlog.parse(FIXTURES, where="gpus=8", warmup=5, records=True).report(Path("out/api.html"), title="Mine")
    command, api = (Path(name).read_text(encoding="utf-8").splitlines() for name in ("command.html", "out/api.html"))
    (recipe,) = [ours for theirs, ours in zip(command, api, strict=True) if theirs != ours]
    assert recipe.endswith("warmup=5, where={&#39;gpus&#39;: [8]})</pre>")


def test_a_page_never_replaces_a_log():
    log = write("logs/net.log", "ips: 100.0 images/sec\n")
    with pytest.raises(benchlog.BenchlogError, match=r"End the name in \.html"):
        benchlog.parse(log).report(log)
    assert log.read_text() == "ips: 100.0 images/sec\n"
