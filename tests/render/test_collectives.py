"""nccl-tests in the tables, the gates and the pictures."""

from pathlib import Path

import pytest
from helpers import FIXTURES, cli, document, drawn, error_of, flowing, megatron, write
from pytest import approx
from simulator.collectives import SIZES, failed_test, nccl_test

import benchlog


def two_tests(path, peak=100, **options):
    return write(path, nccl_test(peak, **options) + nccl_test(40, collective="alltoall", **options))


def sizes(folder="logs"):
    for nodes, peak in ((1, 400), (2, 390), (4, 380)):
        two_tests(f"{folder}/ib_N{nodes}.log", peak, hosts=[f"cn{number}" for number in range(nodes)])
    return folder


def test_bus_bandwidth_has_a_speedup_but_no_ideal_one():
    configs = document("speedup", sizes(), "--strict", "--where", "collective=all_reduce")["configs"]
    assert [config["speedup"] for config in configs] == approx([1, 0.975, 0.95])
    assert {(one["efficiency"], one["throughput_per_gpu"], len(one["notes"])) for one in configs} == {(None, None, 0)}


def test_a_collective_without_a_baseline_is_no_warning():
    two_tests("logs/ib_N2.log")
    write("logs/ib_N1.log", nccl_test(0.001, hosts=("a1",), each=1))
    assert cli("speedup", "logs", "--strict").stderr == ""


def test_the_table():
    text = flowing(cli("table", two_tests("ib.log")).stdout)
    assert text.startswith("ib · H100 · GB/s collective topology throughput average GB/s smallest message µs")
    assert "all_reduce 2n2g 100.00 63.58 20.00 alltoall 2n2g 40.00" in text
    assert "eval" not in cli("table", "ib.log", "--pivot", "collective").stdout


@pytest.mark.parametrize(("count", "shown"), [(4, "a0,a1,a2,a3"), (5, "a0 … a4 (5)")])
def test_a_long_list_of_hosts_is_shortened_for_people(count, shown):
    for rack in "ab":
        write(f"logs/{rack}.log", nccl_test(hosts=[f"{rack}{number}" for number in range(count)]))
    assert shown in cli("table", "logs").stdout
    assert "a0,a1,a2,a3" in cli("table", "logs", "--format", "csv").stdout


def test_the_gates_pair_each_collective_on_whichever_hosts():
    two_tests("old/ib_a1_a2.log", hosts=("a1", "a2"))
    two_tests("new/ib_b1_b2.log", 80, hosts=("b1", "b2"))
    cli("parse", "old", "-o", "old.json")
    rows = document("compare", "old.json", "new", status=1)["comparisons"]
    assert [(row["change"], row["verdict"]) for row in rows] == [(approx(-0.2), "regressed"), (0, "unchanged")]
    rows = document("trend", "old.json", "old", "new", status=1)["trends"]
    assert [row["values"] for row in rows] == [[100, 100, 80], [40, 40, 40]]


def test_the_gate_fails_on_a_failed_test_and_pairs_no_two_collectives():
    write("old/ib.log", nccl_test())
    write("failed/ib.log", failed_test())
    write("other/ib.log", nccl_test(collective="alltoall"))
    verdicts = [
        [row["verdict"] for row in document("compare", "old", new, status=1)["comparisons"]]
        for new in ("failed", "other")
    ]
    assert verdicts == [["failed"], ["missing", "added"]]


def test_the_gate_warns_of_another_largest_message():
    (row,) = document("compare", write("a.log", nccl_test()), write("b.log", nccl_test(sizes=SIZES[:-1])))[
        "comparisons"
    ]
    assert "unlike-runs" in [note["code"] for note in row["notes"]]


def test_saved_results_keep_the_curve():
    cli("parse", two_tests("ib.log"), "-o", "saved.json")
    assert benchlog.load("saved.json").runs[0].curve == benchlog.parse("ib.log").runs[0].curve
    assert "[1073741824, 100.0]" in Path("saved.json").read_text()


def test_the_plot_has_a_panel_for_each_collective_and_a_line_for_each_config():
    all_reduce, alltoall = drawn("bandwidth", sizes()).axes
    assert (all_reduce.get_title("left"), alltoall.get_title("left")) == ("all_reduce", "alltoall")
    names = [text.get_text() for text in all_reduce.get_legend().texts]
    ends = [(name, *line.get_xydata()[-1]) for name, line in zip(names, all_reduce.lines, strict=True)]
    assert ends == [("1n2g", SIZES[-1], 400), ("2n2g", SIZES[-1], 390), ("4n2g", SIZES[-1], 380)]
    assert all_reduce.get_xticklabels()[0].get_text() == "1 GiB"


def test_of_many_curves_the_lowest_are_named():
    for number in range(11):
        write(f"logs/cn{number}.log", nccl_test(200 - number, (f"cn{number}",)))
    (panel,) = drawn("bandwidth", "logs").axes
    names = [text.get_text() for text in panel.get_legend().texts]
    assert names == ["6 with a higher peak", *(f"hosts cn{number}" for number in range(6, 11))]


def test_the_plot_needs_collectives():
    assert "nccl-tests" in error_of("plot", write("a.log", megatron()), "--kind", "bandwidth", "-o", "a.png")


def test_the_report_has_the_curves():
    cli("report", sizes(), "-o", "a.html")
    page = Path("a.html").read_text()
    assert all(text in page for text in ("ib collectives on 2 to 8 H100 GPUs", "bus bandwidth (GB/s)"))
    assert "efficiency" not in page


def test_the_scaling_plot_draws_no_ideal():
    cli("plot", sizes(), "-o", "a.svg")
    assert ("GB/s" in Path("a.svg").read_text(), "ideal" in Path("a.svg").read_text()) == (True, False)


def test_the_overview_leads_to_outliers():
    assert "benchlog outliers" in cli("overview", FIXTURES.parent / "cluster").stdout
    assert "benchlog outliers" not in cli("overview", sizes()).stdout
