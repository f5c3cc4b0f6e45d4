import pytest
from helpers import CRASH, OOM, codes, note_of, one_run, write
from pytest import approx

import benchlog
from benchlog.formats.wordings import known_wordings
from benchlog.model.facts import Facts, Source
from benchlog.read.context.statements import add_stated, statements_in
from benchlog.read.text.log import LogText

WORDINGS = known_wordings().wordings
FACTS = {wording.fact for wording in WORDINGS}
STEPS = "".join(f"step {step} loss 1.5 step_time 0.5\n" for step in range(1, 21))


@pytest.mark.parametrize(
    ("wording", "line", "value"),
    [pytest.param(wording, *sample, id=sample[0]) for wording in WORDINGS for sample in wording.samples.items()],
)
def test_each_wording_reads_its_samples(wording, line, value):
    assert [one.value for one in statements_in(line, FACTS) if one.wording is wording] == [value]


@pytest.mark.parametrize("line", known_wordings().harmless)
def test_lines_that_state_nothing(line):
    assert list(statements_in(line, FACTS)) == []


def facts_of(header, known=None):
    facts = Facts.stating(Source.HEADER, known or {})
    log = LogText("header.log", str(write("header.log", f"{header}\n")))
    list(log.blocks())
    add_stated(facts, log, (0, log.size), FACTS)
    return {name: (fact.value, fact.source.name) for name, fact in facts.chosen().items() if name != "nodes"}


@pytest.mark.parametrize(
    ("header", "gpus"),
    [
        ("World Size: 1", (1, "HEADER")),
        ("world_size=1", (1, "GUESS")),
        ("num_gpus=2", (2, "GUESS")),
        ("world_size=1\nUsing 4 GPUs", (4, "HEADER")),
        ("world_size=2", (2, "HEADER")),
        ("World Size: 2\nnum_gpus=8", (2, "HEADER")),
        ("World Size: 2\nWorld Size: 4", None),
        (f"World Size: 2\n{CRASH}World Size: 4", (4, "HEADER")),
        ("Batch size per GPU: 32\nTotal batch size: 256", (8, "GUESS")),
        ("Batch size per GPU: 32\nTotal batch size: 256\ngrad_accum=4", (2, "GUESS")),
        ("Batch size per GPU: 32\nTotal batch size: 64\ntensor_parallel_size: 4", (8, "GUESS")),
        ("Batch size per GPU: 32\nTotal batch size: 100", None),
        ("batch_size: 32\nTotal batch size: 256\ngrad_accum=1", None),
        ("micro_batch_size: 32\nTotal batch size: 256", None),
    ],
)
def test_the_gpus(header, gpus):
    assert facts_of(header).get("gpus") == gpus


def test_a_formats_own_facts_stay():
    found = facts_of("World Size: 2\nBatch size per GPU: 4\nGlobal batch: 64", {"gpus": 8, "batch_size": 8})
    assert {name: value for name, (value, _) in found.items()} == {"gpus": 8, "batch_size": 8, "global_batch": 64}


def test_a_total_batch_that_counts_tokens_is_no_batch():
    assert facts_of("total_batch_size = 4096\nTotal batch size 4,096 => gradient accumulation steps: 2") == {}


@pytest.mark.parametrize(("before", "after", "gpus"), [(1, 9000, 4), (9000, 1, 4), (9000, 9000, None)])
def test_only_the_two_ends_of_a_long_header_are_searched(before, after, gpus):
    filler = "NCCL INFO one more channel\n"
    assert one_run(filler * before + "World Size: 4\n" + filler * after + STEPS, "a.log").labels.get("gpus") == gpus


def test_a_resume_keeps_the_header_of_the_first_start():
    assert one_run("Global batch size: 64\n" + STEPS + STEPS, "a.log").figure("sustained") == approx(128)


def test_the_header_may_be_in_the_jobs_other_stream():
    write("logs/a.out", STEPS)
    write("logs/a.err", "INFO - Using 2 GPUs\nINFO - Batch size per GPU: 8\n")
    (run,) = benchlog.parse("logs").runs
    assert (run.labels["gpus"], run.figure("sustained")) == (2, approx(32))


def test_a_job_that_died_before_its_first_step_has_its_size():
    write("logs/a.log", STEPS)
    write("logs/b.log", "World Size: 8\n" + OOM)
    assert [run.labels.get("gpus") for run in benchlog.parse("logs").runs] == [None, 8]


def test_gpus_that_only_the_two_batches_give_are_unconfirmed():
    header = "Batch size per GPU: 32\nEffective Batch Size: 128\n"
    assert "accumulation would give too" in note_of(one_run(header + STEPS, "a.log"), "unconfirmed").seen
    assert codes(one_run(header + STEPS, "a_4gpu.log")) == set()
    assert codes(one_run(header + "Gradient Accumulation steps = 1\n" + STEPS, "a.log")) == set()


def test_a_crashs_own_line_states_no_size():
    write("logs/good.log", STEPS)
    write("logs/bad.log", "RuntimeError: CUDA out of memory. Next: world_size=4\n")
    assert [(run.status, run.labels.get("gpus")) for run in benchlog.parse("logs").runs] == [
        ("failed", None),
        ("ok", None),
    ]


@pytest.mark.parametrize(
    ("lines_after", "gpus"),
    [(10, (4, "HEADER")), (20_000, None)],
    ids=["at its end", "in its middle, which is not searched"],
)
def test_a_crash_in_a_long_header(lines_after, gpus):
    header = (
        "World Size: 2\n" + "loading a shard\n" * 20_000 + CRASH + "loading a shard\n" * lines_after + "World Size: 4"
    )
    assert facts_of(header).get("gpus") == gpus
