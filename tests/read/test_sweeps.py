"""Logs that hold several runs."""

import gzip
import json
from pathlib import Path

import pytest
from helpers import OOM, cli, codes, document, megatron, note_of, write
from pytest import approx

import benchlog


def steps(rate, first=1, count=20):
    return "".join(f"step {step} loss 1.5 global samples/s {rate}\n" for step in range(first, first + count))


def runs_of(*parts, name="sweep.log", label="gpus", **options):
    write(f"logs/{name}", "".join(part if part.endswith("\n") else f"{part}\n" for part in parts))
    runs = benchlog.parse("logs", **options).runs
    return [
        (run.labels.get(label), run.figure("sustained") and round(run.figure("sustained")), *sorted(codes(run)))
        for run in runs
    ]


def test_a_crash_fails_only_its_own_run():
    parts = (
        "World Size: 1",
        steps(100),
        "World Size: 8",
        OOM,
        "World Size: 4",
        steps(300),
        OOM,
        "World Size: 2",
        steps(190),
    )
    assert runs_of(*parts) == [(1, 100), (4, 300, "failed"), (2, 190), (8, None, "failed")]
    crashed = benchlog.parse("logs").runs[-1]
    assert note_of(crashed, "failed").line == 23


@pytest.mark.parametrize(
    ("first", "second", "label", "values"),
    [
        ("batch_size: 32", "batch_size: 64", "batch_size", (32, 64)),
        ("Total batch size: 32", "Total batch size: 64", "global_batch", (32, 64)),
        ("Model: bert\nWorld Size: 2", "Model: gpt\nWorld Size: 2", "model", ("bert", "gpt")),
        ("World Size: 2\nbatch_size: 32", "World Size: 2\nbatch_size: 64", "gpus", (2, 2)),
        ("World Size: 2\nbatch_size: 32", "batch_size: 64", "gpus", (2, 2)),
        ("rank 0 of 2\nrank 1 of 2", "rank 1 of 3\nrank 0 of 3\nrank 2 of 3", "gpus", (2, 3)),
        ("Namespace(out='a', world_size=1)", "Namespace(out='b', world_size=2)", "gpus", (1, 2)),
    ],
)
def test_what_tells_runs_apart(first, second, label, values):
    assert runs_of(first, steps(100), second, steps(190), label=label) == list(zip(values, (100, 190), strict=True))


def test_each_runs_size_wins_over_the_name_of_the_file():
    assert runs_of("Using 1 GPU", steps(100), "Using 2 GPUs", steps(190), name="upto_8gpus.log") == [(1, 100), (2, 190)]


@pytest.mark.parametrize(
    ("parts", "warnings"),
    [
        pytest.param(["World Size: 2", steps(100), "World Size: 2", steps(190)], ["restart"], id="a rerun"),
        pytest.param([steps(100), "World Size: 2", steps(190)], ["restart"], id="one states nothing"),
        pytest.param([steps(100), "Model: a", "Model: b", steps(190)], ["restart"], id="a model that is only shown"),
        pytest.param(["batch_size: 8", "batch_size: 9", steps(100)] * 2, ["restart"], id="two loaders, rerun"),
        pytest.param(
            ["batch_size: 8", steps(190), "batch_size: 9", steps(190, 21), OOM], ["failed"], id="a growing batch"
        ),
        pytest.param(
            ["batch_size: 8", steps(100), steps(190), "batch_size: 9", "Total time: 50 s"], ["restart"], id="a test"
        ),
    ],
)
def test_logs_of_one_run(parts, warnings):
    assert [list(run[2:]) for run in runs_of(*parts)] == [warnings]


def test_an_evaluations_batch_after_each_run_is_no_run():
    parts = ("batch_size: 8", steps(100), "batch_size: 99", "batch_size: 16", steps(190), "batch_size: 99")
    assert runs_of(*parts, label="batch_size") == [(8, 100), (16, 190)]


def test_a_run_that_printed_nothing_is_empty():
    parts = "World Size: 1", steps(100), "World Size: 4", "World Size: 2", steps(190)
    assert runs_of(*parts) == [(1, 100), (2, 190), (4, None, "empty")]


def test_a_sweep_that_is_run_twice_gives_repeats():
    runs_of(*["World Size: 1", steps(100), "World Size: 2", steps(190)] * 2)
    assert [(one["runs"], one["speedup"]) for one in document("speedup")["configs"]] == [(2, 1), (2, approx(1.9))]


def test_closing_lines_and_known_formats():
    closing = [f"Using {gpus} GPUs\nThroughput: {90 * gpus} images/sec" for gpus in (1, 2, 4)]
    assert runs_of(*closing) == [(1, 90), (2, 180), (4, 360)]
    assert runs_of(megatron(), megatron(500).replace("size: 8", "size: 16")) == [(8, 64), (16, 128)]


def test_a_bare_batch_stays_doubtful_in_each_run():
    timed = "".join(f"step {step} loss 1.5 step_time 0.5\n" for step in range(1, 21))
    assert runs_of("batch_size: 8", timed, "batch_size: 16", timed, name="a_4gpu.log") == [(4, 2), (4, 2)]


def test_each_rank_may_have_a_file_of_all_the_runs():
    for rank in range(2):
        text = "".join(f"batch_size: {batch}\n" + steps(batch + 2 * rank) for batch in (100, 200))
        write(f"logs/net/rank{rank}.log", text)
    assert [run.figure("mean") for run in benchlog.parse("logs").runs] == approx([101, 201])


@pytest.mark.parametrize(("middle", "failed"), [("", (4, None, "failed")), (steps(300, count=9), (4, 300, "failed"))])
def test_an_error_in_the_other_stream_is_of_the_run_that_got_least_far(middle, failed):
    write("logs/sweep.err", OOM)
    parts = "World Size: 1", steps(100), f"World Size: 4\n{middle}", "World Size: 2", steps(190)
    assert sorted(runs_of(*parts, name="sweep.out")) == [(1, 100), (2, 190), failed]


def test_a_long_compressed_log():
    text = "".join(f"World Size: {gpus}\n" + steps(100 * gpus, count=30_000) for gpus in (1, 2, 4))
    runs = benchlog.parse(write("sweep.log.gz", gzip.compress(text.encode())), records=True).runs
    assert [(run.figure("sustained"), run.trace.place) for run in runs] == [
        (approx(100), "sweep.log.gz:2"),
        (approx(200), "sweep.log.gz:30003"),
        (approx(400), "sweep.log.gz:60004"),
    ]


def test_results_that_were_saved_with_only_the_last_run_still_pair():
    write("logs/sweep.log", steps(100) + steps(190))
    cli("parse", "-o", "old.json")
    runs_of("World Size: 4", steps(100), "World Size: 2", steps(190))
    assert len(json.loads(Path("old.json").read_text())["runs"]) == 1
    rows = document("compare", "old.json", "logs")["comparisons"]
    assert [(row["labels"]["gpus"], row["verdict"]) for row in rows] == [(2, "unchanged"), (4, "added")]
