import pytest
from helpers import OOM, arcface, codes, note_of, one_run, seg, steady, write
from pytest import approx
from samples.formats import CASES

from benchlog.formats.registry import Formats
from benchlog.read.file import read_files
from benchlog.read.text.log import LogText
from benchlog.settings import Settings


@pytest.mark.parametrize("prefix", ["[rank{}]:", "{}: ", "[1,{}]<stdout>:", "0: [default{}]:", "node{}: ", ""])
def test_ranks_in_one_file(prefix):
    ranks = [seg([10 + rank / 5] * 20, prefix.format(rank)) for rank in range(2)]
    lines = [line for step in zip(*ranks, strict=True) for line in step]
    lines[5], lines[6] = lines[6], lines[5]  # one rank runs ahead
    lines[10] = lines[10].rstrip("\n")  # two prints on one line
    run = one_run(lines, "net_1n2g.log", warmup=0)
    assert (run.window.records, run.throughput["mean"], codes(run)) == (20, approx(20.2, rel=1e-3), set())


def test_ranks_that_print_one_after_the_other_are_no_rerun():
    run = one_run(seg([10] * 20, "[rank0]:") + seg([7] * 20, "[rank1]:"), "net_1n2g.log")
    assert (run.window.records, codes(run)) == (20, {"straggler"})
    assert "43% longer on rank 1" in note_of(run, "straggler").message


def test_the_last_attempt_is_the_run_with_its_own_header():
    first = " - world_size: 4\n - total_steps: 99\n" + arcface(steady(500, 30), 4) + OOM
    run = one_run(first + " - total_steps: 30\n" + arcface(steady(2000, 20), 4, first=11), "net.log")
    assert (run.status, run.window.records, note_of(run, "restart").line) == ("ok", 20, 38)
    assert (run.labels["gpus"], run.facts["total_steps"]) == (4, 30)
    assert run.throughput["sustained"] == approx(2000, rel=0.01)


def test_a_launchers_echo_of_the_last_lines_is_no_rerun():
    lines = seg(steady(10, 20))
    run = one_run([*lines, OOM, "ERROR LOG DETAIL\n", *lines[-4:], OOM])
    assert (run.window.records, codes(run)) == (20, {"failed"})


def test_a_rerun_that_prints_from_another_task():
    line = "{}: iteration {}/ 99 | elapsed time per iteration (ms): {} | global batch size: 8 |\n"
    run = one_run([line.format(task, n, ms) for task, ms in ((7, 1000.0), (15, 500.0)) for n in range(9)])
    assert (run.throughput["mean"], codes(run)) == (16, {"restart"})


def test_a_counter_in_front_of_the_lines_is_no_rank():
    run = one_run([f"{n}: step {n}, ips: {rate}.0\n" for rate in (10, 20) for n in range(9)])
    assert (run.throughput["mean"], codes(run)) == (20, {"restart"})


def test_each_evaluation_pass_counts():
    passes = "Test: [   0/2]  Time: 2.0 (2.0)\nTest: [   2/2]  Time: 1.0 (1.5)\n" * 3
    run = one_run(CASES["timm"][1].format(n=0).partition("\n")[0] + "\n" + passes, phase="eval", warmup=0)
    assert (run.window.records, codes(run) - {"stalls"}) == (6, set())


def test_a_step_repeated_seconds_later_is_a_new_record():
    lines = [
        f"DLL 2023-01-01 00:00:{5 * n:02}.0 - Iteration: {max(1, n - 3)}  throughput_train : 9.0 \n" for n in range(8)
    ]
    assert one_run(lines).window.records == 8
    assert one_run([line * 3 for line in lines]).window.records == 8


def written(*blocks, stamp=lambda block, step: ""):
    """Each block is a range of steps."""
    line = "{} Epoch: [0][{:4}/999]\tTime  0.500 ( 0.500)\tLoss 2.5 (2.5)\n"
    return one_run(line.format(stamp(number, step), step) for number, steps in enumerate(blocks) for step in steps)


THREE_BLOCKS = [range(start, start + 20) for start in (1, 21, 41) for _ in range(2)]


@pytest.mark.parametrize(
    ("blocks", "records", "warnings"),
    [
        (THREE_BLOCKS, 60, set()),
        (
            [range(1, 31), range(1, 21), range(1, 11), range(31, 61), range(11, 41), range(21, 61), range(41, 61)],
            60,
            set(),
        ),
        ([range(1, 9), *(range(start, start + 10) for start in range(5, 55, 5))], 10, {"restart"}),
        ([range(1, 61)] * 4, 60, {"restart"}),
        ([range(1, 21), range(11, 31), range(21, 41), range(31, 51), range(41, 61)], 20, {"restart"}),
        ([range(1, 61), range(1, 41), range(31, 51), range(41, 61)], 20, {"restart"}),
    ],
)
def test_ranks_that_flush_in_blocks_are_no_restarts(blocks, records, warnings):
    run = written(*blocks)
    assert (run.window.records, run.latency_ms["mean"], codes(run)) == (records, approx(500), warnings)


@pytest.mark.parametrize(
    ("apart_s", "warnings"),
    [
        pytest.param(0, set(), id="ranks of one job"),
        pytest.param(600, {"restart"}, id="a job that ran again ten minutes later"),
    ],
)
def test_blocks_of_one_job_have_their_steps_at_one_time(apart_s, warnings):
    run = written(*THREE_BLOCKS, stamp=lambda block, step: f"{1.7e9 + step / 2 + apart_s * (block % 2):.1f}")
    assert codes(run) == warnings


def test_blocks_whose_lines_have_lost_their_label_here_and_there():
    run = written(*THREE_BLOCKS, stamp=lambda block, step: "0:" * bool((block + step) % 3))
    assert (run.window.records, codes(run)) == (60, set())


@pytest.mark.parametrize(
    ("losses", "rate", "warnings"),
    [([1, 0], 10, set()), ([1, 0, 0], 10, set()), ([1, 0, 1], 30, {"restart"}), ([0, 0], 20, {"restart"})],
)
def test_lines_that_start_again_and_lose_the_loss_for_good_are_evaluation(losses, rate, warnings):
    passes = ["".join(seg([10 * number] * 20)) for number in range(1, len(losses) + 1)]
    run = one_run(
        text if has_loss else text.replace("loss: 0.5, ", "") for text, has_loss in zip(passes, losses, strict=True)
    )
    assert (run.throughput["sustained"], codes(run)) == (approx(rate), warnings)


@pytest.mark.parametrize(
    ("prefixes", "ranks"),
    [
        pytest.param(["", ""], [""], id="no prefix"),
        pytest.param(["[rank3]: ", "[rank3]: "], ["3"], id="one rank that prints each step twice"),
        pytest.param(["east | ", "west | "], ["east", "west"], id="two hosts"),
    ],
)
def test_the_writers_of_a_log_that_is_longer_than_the_sample(prefixes, ranks):
    text = "".join(f"{prefix}step {step} loss 1.5 step_time 0.5\n" for step in range(1, 401) for prefix in prefixes)
    (file,) = read_files([LogText("a.log", str(write("a.log", text)))], Formats(Settings()), Settings())
    assert [records.rank for records in file.readings[0].ranks] == ranks
