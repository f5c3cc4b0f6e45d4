import json
import re
from itertools import combinations, pairwise
from pathlib import Path

import pytest
from helpers import CRASH, HOSTILE, cli, document, error_of, flowing, megatron, rows_of, served, write
from pytest import approx
from simulator.collectives import failed_test, nccl_test, with_curve

import benchlog

HOSTS = [f"cn{number}" for number in range(1, 7)]


def cluster(slow=("cn3",), dead=(), hosts=HOSTS):
    for index, pair in enumerate(combinations(hosts, 2)):
        share = (0.7 if set(pair) & set(slow) else 1) + index % 3 / 1000
        text = nccl_test(100 * share, pair) + nccl_test(40 + index % 3 / 100, pair, "alltoall")
        write(f"logs/ib_{pair[0]}_{pair[1]}.log", "" if set(pair) & set(dead) else text)
    return "logs"


def test_the_text_leads_with_the_names_and_their_figures():
    lines = cli("outliers", cluster(dead=["cn8"], hosts=[*HOSTS, "cn7", "cn8"]), status=1).stdout.splitlines()
    assert lines[:4] == ["Slow: cn3. In all: 7 unfinished runs", "Failing: cn8", "", "ib · H100 · 2n2g"]
    assert list(map(flowing, lines[5:8])) == [
        "host verdict workload GB/s median gap slow in runs failed",
        "cn3 slow all_reduce 70.10 100.10 -30.0% 1 of 2 13 1 ¹",
        "cn8 failing all_reduce and alltoall – – – 7 7 ¹",
    ]


def test_a_large_healthy_fleet_fits_a_screen():
    for number in range(40):
        write(f"logs/cn{number}.log", nccl_test(100 + number / 100, (f"cn{number}",)))
    text = cli("outliers", "logs", "--strict").stdout
    assert (text.splitlines()[0], len(text.splitlines()) <= 20) == ("No host is slow or failing", True)
    assert "Of 40 members in 1 workload: 40 ok." in flowing(text)
    assert ("30 rows left out" in flowing(text), len(rows_of("outliers", "logs"))) == (True, 40)


def test_the_json():
    found = document("outliers", cluster(), "--threshold", 10, status=1)
    worst = {"model": "ib", "device": "H100", "collective": "all_reduce", "topology": "2n2g", "nodes": 2, "gpus": 4}
    assert found | {"members": found["members"][0]} == {
        "schema_version": 1,
        "metric": "throughput",
        "metrics": ["throughput"],
        "threshold": 10,
        "passed": False,
        "across": "host",
        "notes": [],
        "members": {
            "name": "cn3",
            "verdict": "slow",
            "relative": approx(0.7, abs=0.002),
            "worst": worst,
            "runs": 10,
            "failed": 0,
            "value": approx(70.1, abs=0.1),
            "median": approx(100, abs=0.11),
            "unit": "GB/s",
            "notes": [],
            "metric": "throughput",
        },
    }
    assert document("outliers", "logs", "--threshold", 40)["passed"]
    assert "--threshold must be" in error_of("outliers", "logs", "--threshold", -1)


def test_the_api_takes_paths_results_and_saved_results():
    cli("parse", cluster(), "-o", "saved.json")
    found = benchlog.outliers("logs")
    assert found == benchlog.outliers(benchlog.parse("logs")) == benchlog.outliers(["saved.json"])
    assert (found.passed, found.threshold, found.members[0].name) == (False, 5, "cn3")
    assert found.to_dict() == document("outliers", "logs", status=1)
    assert list(found.to_frame().iloc[0][["name", "verdict", "worst"]]) == [
        "cn3",
        "slow",
        "ib · H100 · all_reduce · 2n2g",
    ]
    assert benchlog.outliers("logs", where={"collective": "alltoall"}, top=1).passed
    with pytest.raises(benchlog.BenchlogError, match="Give warmup to benchlog"):
        benchlog.outliers(benchlog.parse("logs"), warmup=3)


def test_its_json_is_not_taken_for_results_or_a_log():
    cli("outliers", cluster(), "-o", "logs/verdict.json", status=1)
    assert "Give a file saved by" in error_of("table", "logs/verdict.json")
    assert len(benchlog.parse("logs").runs) == 30


def test_strict_fails_in_every_output():
    write(f"{cluster(slow=())}/ib_cn1_cn2.log", failed_test(("cn1", "cn2")))
    assert document("outliers", "logs")["passed"]
    assert not document("outliers", "logs", "--strict", status=1)["passed"]
    assert "FAILED for its warnings" in cli("outliers", "logs", "--strict", status=1).stdout


@pytest.mark.parametrize(
    ("output_format", "start"), [("markdown", "**Slow: cn3**"), ("latex", r"\noindent\textbf{Slow: cn3}")]
)
def test_markup_leads_with_the_names_too(output_format, start):
    assert cli("outliers", cluster(), "--format", output_format, status=1).stdout.startswith(start)


def test_training_with_hosts_from_a_layout():
    for number, host in enumerate(HOSTS):
        for model in ("gpt", "bert"):
            write(
                f"logs/{model}_{host}.log",
                CRASH if host == "cn6" else megatron(1200 if host == "cn2" else 1000, seed=number),
            )
    assert "--layout '{model}_{host}.log'" in error_of("outliers", "logs")
    members = document("outliers", "logs", "--layout", "{model}_{host}.log", status=1)["members"]
    assert [(one["name"], one["verdict"]) for one in members if one["verdict"] != "ok"] == [
        ("cn2", "slow"),
        ("cn6", "failing"),
    ]


def test_serving_by_a_latency():
    for number, host in enumerate(HOSTS):
        result = {"model_id": "tiny", "completed": 9, "output_throughput": 800.0, "p99_ttft_ms": 300 if number else 400}
        write(f"logs/{host}/c8.json", json.dumps(result))
    assert document("outliers", "logs", "--across", "variant")["passed"]
    slow = document("outliers", "logs", "--across", "variant", "--metric", "ttft_p99_ms", status=1)["members"][0]
    assert (slow["name"], slow["relative"], slow["unit"]) == ("cn1", approx(4 / 3), "ms")


def test_the_picture_has_members_workloads_and_a_matrix_for_each():
    result = cli("outliers", cluster(), "-o", "a.svg", status=1)
    picture = Path("a.svg").read_text()
    assert all(text in picture for text in ("cn3 · slow", "-29.9%", "Each pair: all_reduce", "Each pair: alltoall"))
    assert result.stderr.splitlines() == [
        "Slow: cn3",
        "The check of throughput across host FAILED. Of 6 members in 2 workloads: 1 slow and 5 ok.",
    ]


def test_the_matrix_has_each_pairs_gap_and_failure():
    from benchlog.render.plots.fleet import fleet_plot
    from benchlog.render.plots.layout import in_one_figure
    from benchlog.render.plots.style import FILE_INCHES

    write(f"{cluster()}/ib_cn1_cn2.log", failed_test(("cn1", "cn2")))
    matrix = in_one_figure(fleet_plot(benchlog.outliers("logs").fleets, FILE_INCHES)).axes[1]
    gaps = matrix.images[0].get_array()
    assert (gaps[2, 4], gaps[4, 2], gaps[3, 4]) == approx((-0.3, -0.3, 0), abs=0.005)
    assert (gaps.mask[0, 1], matrix.lines[0].get_xydata().tolist()) == (True, [[0, 1], [1, 0]])


def test_a_fleet_with_only_failing_members_has_a_page_but_no_picture():
    for host in HOSTS[:4]:
        write(f"logs/{host}.log", (failed_test if host == "cn1" else nccl_test)(hosts=(host,)))
    cli("outliers", "logs", "-o", "a.html", status=1)
    assert "<dt>Failing</dt>" in Path("a.html").read_text()
    assert "too few members have figures" in error_of("outliers", "logs", "-o", "a.png")


@pytest.mark.parametrize("suffix", ["html", "svg", "md", "csv", "txt"])
def test_names_stay_text(suffix):
    for number, name in enumerate(HOSTILE):
        write(f"logs/{name}/train.log", megatron(2000 if "img" in name else 1000, seed=number))
    cli("outliers", "logs", "--layout", "{host}/train.log", "-o", f"a.{suffix}", status=1)
    text = Path(f"a.{suffix}").read_text()
    escaped = {"html": "&lt;img src=x&gt;", "svg": "&lt;img src=x&gt;", "md": r"\<img src=x\>", "csv": "'=cmd()"}
    assert escaped.get(suffix, r"a\x1b[31m\nb") in text
    assert suffix in ("csv", "txt") or "<img src=x>" not in text


def test_a_test_that_was_run_again_in_its_file_keeps_its_peers():
    for host in HOSTS:
        write(f"logs/{host}.log", nccl_test(70 if host == "cn3" else 100, (host,)) * (2 if host == "cn3" else 1))
    slow = benchlog.outliers("logs").members[0]
    assert (slow.name, slow.verdict, slow.runs) == ("cn3", "slow", 2)


@pytest.mark.parametrize(
    ("path", "flags"),
    [("{host}/gpt.log", []), ("gpt_{host}.log", []), ("{host}/gpt.log", ["--across", "variant"])],
)
def test_hosts_such_as_node02_need_no_flag(path, flags):
    for number in (2, 4, 8, 11, 12, 16):
        write(f"logs/{path.format(host=f'node{number:02}')}", megatron(1300 if number == 4 else 1000, seed=number))
    members = document("outliers", "logs", *flags, status=1)["members"]
    assert [(one["name"], one["verdict"]) for one in members if one["verdict"] != "ok"] == [("node04", "slow")]


def not_ok(*flags, status=1):
    members = document("outliers", "logs", *flags, status=status)["members"]
    return {one["name"]: one["verdict"] for one in members if one["verdict"] != "ok"}


@pytest.mark.parametrize(
    ("path", "hosts", "flags"),
    [
        ("{host}/gpt.log", [f"node{number:02}" for number in range(6, 11)], []),
        ("gpt_{host}.log", [f"node{number:02}" for number in range(6, 11)], []),
        ("{host}/slurm-8{job}.out", [f"node{number:02}" for number in range(6, 11)], []),
        ("{host}/gpt.log", ["gpu-a1", "gpu-a2", "gpu-b1", "gpu-b2", "gpu-c1"], ["--across", "variant"]),
        ("gpt_{host}.log", ["ash", "birch", "cedar", "elm", "fir"], ["--layout", "{model}_{host}.log"]),
    ],
)
@pytest.mark.parametrize("text", ["", "Loading data...\n"])
def test_a_node_that_hung_before_its_first_step_is_failing(path, hosts, flags, text):
    for number, host in enumerate(hosts):
        write("logs/" + path.format(host=host, job=1000 + number), text if number == 4 else megatron(seed=number))
    assert not_ok(*flags) == {hosts[4]: "failing"}
    cli("parse", "logs", *(flags if "--layout" in flags else []), "-o", "saved.json")
    cli("outliers", "saved.json", *flags, status=1)


@pytest.mark.parametrize("hosts", [["ash", "birch", "cedar", "elm"], ["node01", "node02", "node03", "node04"]])
def test_other_files_are_no_members(hosts):
    for number, host in enumerate(hosts):
        write(f"logs/{host}.log", megatron(seed=number))
    for name in ("setup.log", "nodes.log", f"{hosts[0]}_gpus.log", "node09.txt"):
        write(f"logs/{name}", "ready\n")
    assert not_ok("--across", "model", status=0) == {}


def test_where_leaves_out_a_node_that_hung():
    for number, host in enumerate(["node01", "node02", "node03", "node04", "node11"]):
        write(f"logs/{host}/gpt.log", "" if host == "node11" else megatron(seed=number))
    assert not_ok("--where", "variant=node0*", status=0) == {}


@pytest.mark.parametrize("tests", [list(combinations(HOSTS, 2)), [(host,) for host in HOSTS]], ids=["pairs", "alone"])
def test_a_node_that_lost_a_gpu_is_failing(tests):
    for hosts in tests:
        text = nccl_test(hosts=hosts[::-1] if hosts[0] == "cn3" else hosts, each=4)
        if "cn3" in hosts:
            text = re.sub(r".* cn3 device  3.*\n", "", text)
        write(f"logs/ib_N{len(hosts)}_G4_{'_'.join(hosts)}.log", text)
    assert not_ok() == {"cn3": "failing"}
    assert "Fewer GPUs" in cli("outliers", "logs", status=1).stdout


@pytest.mark.parametrize(("loss", "expected"), [(0.39, {}), (0.41, {"cn3": "slow"})])
def test_a_node_that_collapses_at_the_largest_message(loss, expected):
    for pair in combinations(HOSTS, 2):
        write(f"logs/ib_{pair[0]}_{pair[1]}.log", with_curve([50, 100, 100 * (1 - loss * ("cn3" in pair))], pair))
    assert not_ok(status=len(expected)) == expected
    assert (
        "at 4 MiB of cn3 is 59 GB/s, against a median of 100." in flowing(cli("outliers", "logs", status=None).stdout)
    ) == bool(expected)
    assert not_ok("--metric", "throughput", status=0) == {}


@pytest.mark.parametrize(
    ("tpot_ms", "rate", "expected"),
    [
        pytest.param(13.3, 4, {"cn3": "slow"}, id="11% slower"),
        pytest.param(13.1, 4, {}, id="9% slower"),
        pytest.param(30, "inf", {}, id="the throughput measures the servers"),
    ],
)
def test_a_slow_server_that_keeps_up_with_its_load(tpot_ms, rate, expected):
    for host in HOSTS:
        served(f"logs/{host}/c8.json", tpot_ms if host == "cn3" else 12.01, rate)
    assert not_ok("--across", "variant", status=len(expected)) == expected


def test_several_metrics_each_with_its_threshold():
    for number, host in enumerate(HOSTS):
        served(f"logs/{host}/c8.json", rate="inf", p99_ttft_ms=400 if number == 2 else 300)
    flags = ["--across", "variant", "--metric", "throughput", "--metric", "ttft_p99_ms"]
    found = document("outliers", "logs", *flags, status=1)
    assert (found["metrics"], len(found["members"])) == (["throughput", "ttft_p99_ms"], 12)
    assert [found["members"][0][key] for key in ("name", "metric", "verdict")] == ["cn3", "ttft_p99_ms", "slow"]
    assert "6 ok in throughput; 1 slow and 5 ok in ttft_p99_ms" in flowing(
        cli("outliers", "logs", *flags, status=1).stdout
    )
    for suffix in ("html", "svg"):
        cli("outliers", "logs", *flags, "-o", f"a.{suffix}", status=1)
        assert "ttft_p99_ms: Each member" in Path(f"a.{suffix}").read_text().replace("<wbr>", "")
    assert not_ok(*flags, "--threshold", "ttft_p99_ms=34", status=0) == {}
    write("benchlog.toml", '[[runs]]\nmatch = "cn3/*"\nthreshold = 34\n')
    assert not_ok(*flags, status=0) == {}


def test_the_first_line_and_the_page_tell_of_every_crash_and_slow_link():
    hosts = [f"cn{number}" for number in range(10, 22)]
    slow, crashed = list(pairwise(hosts))[::2], list(zip(hosts[:5], hosts[6:11], strict=True))
    for pair in combinations(hosts, 2):
        write(
            f"logs/ib_{pair[0]}_{pair[1]}.log",
            failed_test(pair) if pair in crashed else nccl_test(60 if pair in slow else 100, pair),
        )
    first_line = cli("outliers", "logs").stdout.partition("\n")[0]
    assert first_line == "No host is slow or failing. In all: 5 crashes and 6 slow links"
    cli("outliers", "logs", "-o", "a.html")
    page = Path("a.html").read_text()
    assert ("5 crashes and 6 slow links" in page, "Nothing" in page.partition("</header>")[0]) == (True, False)
    assert all(f"{one},{other} is at 60%" in page for one, other in slow)
    assert page.partition('id="warnings"')[2].count("It hit an NCCL error") == 5
