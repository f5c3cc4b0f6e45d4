import pytest
from helpers import CRASH, cli, codes, flowing, inspected, megatron, write

from benchlog.formats.clues import known_clues

SOCKETS = "node0:9:9 [0] NCCL INFO Using network Socket\n"
RETRIES = "4 CUDA memory allocation retries.\n"


def clues_in(text, name="gpt_2n4g.log"):
    return [(clue.code, clue.line) for clue in inspected(write(name, text)).evidence.clues]


@pytest.mark.parametrize("clue", known_clues(), ids=lambda clue: clue.code)
def test_each_sample_is_its_clue_and_no_warning(clue):
    run = inspected(write("gpt_2n4g.log", megatron() + clue.sample + "\n"))
    assert [(one.code, one.line) for one in run.evidence.clues] == [(clue.code, 42 + clue.sample.count("\n"))]
    assert codes(run) == set()
    for harmless in clue.harmless:
        assert clues_in(megatron() + harmless + "\n") == []


@pytest.mark.parametrize(
    ("name", "more", "is_clue"),
    [
        ("gpt_1n8g.log", "", False),
        ("gpt_2n4g.log", "", True),
        ("gpt.log", "NCCL INFO comm 0x1 rank 0 nRanks 8 nNodes 1\n", False),
        ("gpt.log", "NCCL INFO comm 0x1 rank 0 nRanks 8 nNodes 2\n", True),
        ("gpt.log", SOCKETS.replace("node0", "node1"), True),
    ],
)
def test_sockets_matter_between_nodes(name, more, is_clue):
    assert clues_in(megatron(header=SOCKETS + more), name) == [("nccl-sockets", 2)] * is_clue


@pytest.mark.parametrize(("gpus", "is_doubted"), [(8, True), (9, False)])
def test_where_the_nodes_are_unknown_the_clue_says_so(gpus, is_doubted):
    text = megatron(header=SOCKETS).replace("size: 8", f"size: {gpus}")
    (clue,) = inspected(write("gpt.log", text)).evidence.clues
    assert ("count of nodes is unknown" in clue.message) == is_doubted


def test_peer_to_peer_matters_from_two_gpus():
    text = megatron(header="+ export NCCL_P2P_DISABLE=1\n").removeprefix("using world size: 8\n")
    assert (clues_in(text, "a_1n1g.log"), clues_in(text, "a_1n2g.log")) == ([], [("no-peer-to-peer", 1)])


@pytest.mark.parametrize(("after_step", "is_clue"), [(0, False), (2, False), (3, True)])
@pytest.mark.parametrize("rank", [0, 1])
def test_retries_matter_after_warm_up(after_step, is_clue, rank):
    lines = megatron([9000] * 3 + [1000] * 37).splitlines(keepends=True)
    write(f"job/workerlog.{1 - rank}", "".join(lines))
    write(f"job/workerlog.{rank}", "".join([*lines[: 1 + after_step], RETRIES, *lines[1 + after_step :]]))
    clues = inspected("job").evidence.clues
    assert [(clue.file, clue.line) for clue in clues] == [(f"job/workerlog.{rank}", 5)] * is_clue


def test_an_earlier_attempts_lines_are_no_clues():
    assert clues_in(megatron(header=SOCKETS, steps=9, planned=40) + CRASH + megatron()) == []


def test_a_clue_in_the_error_file_and_in_a_run_without_steps():
    write("logs/gpt_2n4g.out", megatron())
    write("logs/gpt_2n4g.err", SOCKETS)
    assert [clue.file for clue in inspected("logs").evidence.clues] == ["logs/gpt_2n4g.err"]
    assert clues_in(SOCKETS + CRASH) == [("nccl-sockets", 1)]


def test_explain_shows_clues_and_timers_and_nothing_is_stored():
    write("gpt_2n4g.log", megatron(header=SOCKETS, fields="lm loss: 2.5 |\ntime (ms) | forward-compute: 250.00"))
    shown = flowing(cli("explain", "gpt_2n4g.log", "--strict").stdout)
    assert "timers forward-compute 250.00 ms, 25.0% of the step other" in shown
    assert "clues NCCL connects the nodes over TCP" in shown
    assert "Socket" not in cli("parse", "gpt_2n4g.log").stdout


def test_a_clue_beyond_the_first_block_keeps_its_line():
    filler = "waiting for the other ranks to join the group\n" * 12_000
    assert clues_in(megatron(header=filler + SOCKETS)) == [("nccl-sockets", 12_002)]


@pytest.mark.parametrize(("after_step", "is_clue"), [(0, False), (4, False), (5, True), (40, True)])
def test_another_ranks_warm_up_ends_after_as_many_records(after_step, is_clue):
    header, *steps = megatron().splitlines(keepends=True)
    write("job/workerlog.0", megatron())
    write("job/workerlog.1", "".join([header, *steps[:after_step], RETRIES, *steps[after_step:]]))
    assert len(inspected("job", warmup=5).evidence.clues) == is_clue


def test_the_lines_of_two_hosts_show_several_nodes():
    (clue,) = inspected(write("gpt.log", megatron(header=SOCKETS + SOCKETS.replace("node0", "node1")))).evidence.clues
    (doubted,) = inspected(write("gpt.log", megatron(header=SOCKETS))).evidence.clues
    assert doubted.message.startswith(clue.message)
    assert doubted.message != clue.message


def test_a_clue_of_the_last_attempt_has_its_own_line():
    earlier = megatron(steps=9, planned=40) + CRASH
    assert clues_in(earlier + megatron(header=SOCKETS)) == [("nccl-sockets", earlier.count("\n") + 2)]


def test_a_clue_may_begin_the_file():
    assert clues_in("NCCL INFO Using network Socket\n" + megatron()) == [("nccl-sockets", 1)]


@pytest.mark.parametrize(("last_count", "lines"), [(4, []), (5, [80])])
def test_a_count_of_retries_is_a_clue_only_where_it_grows(last_count, lines):
    header, *steps = megatron([9000] * 3 + [1000] * 37).splitlines(keepends=True)
    counts = [4] * 39 + [last_count]
    text = header + "".join(RETRIES.replace("4", str(count)) + step for count, step in zip(counts, steps, strict=True))
    assert [line for _, line in clues_in(text)] == lines


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("NCCL INFO NET/OFI Selected Provider is tcp (found 1 nics)", "nccl-sockets"),
        ("NCCL INFO NCCL_P2P_LEVEL set by environment to LOC", "no-peer-to-peer"),
    ],
)
def test_the_wordings_of_older_versions(line, code):
    assert clues_in(megatron(header=f"{line}\n")) == [(code, 2)]
