import pytest
from helpers import CRASH, inspected, megatron, write

import benchlog

FIRST = "+ python a.py --batch 8 --lr 1 --compile\n  size ..... 8\n  depth .... 2\n"
SECOND = "+ python a.py --batch 4 --lr 1\n  size ..... 4\n  depth .... 2\n"
OF_SECOND = {"script": "a.py", "batch": "4", "lr": "1", "size": "4", "depth": "2"}


def dumped(path):
    dumps = inspected(path).evidence.dumps
    return {name: value for dump in dumps if dump.shape != "prose" for name, value in dump.values.items()}


@pytest.mark.parametrize("between", ["", CRASH, megatron(steps=9, planned=40), megatron(steps=9, planned=40) + CRASH])
def test_the_settings_are_those_of_the_attempt_that_was_timed(between):
    assert dumped(write("a.log", FIRST + between + megatron(header=SECOND))) == OF_SECOND


def test_an_attempt_that_came_later_and_took_no_step_does_not_count():
    assert dumped(write("a.log", megatron(header=SECOND) + FIRST)) == OF_SECOND


def test_a_resume_that_prints_no_settings_has_the_earlier_ones():
    assert dumped(write("a.log", megatron(header=SECOND, steps=9, planned=40) + megatron())) == OF_SECOND


def test_one_rank_prints_the_settings_and_another_the_steps():
    for rank in range(12):
        write(f"job/workerlog.{rank}", {0: SECOND, 11: megatron()}.get(rank, "ready\n"))
    assert dumped("job") == OF_SECOND


def test_the_file_with_the_steps_wins():
    write("logs/a.out", megatron(header=SECOND))
    write("logs/a.err", FIRST)
    assert dumped("logs") == OF_SECOND


def test_nothing_is_gathered_unasked():
    assert benchlog.parse(write("a.log", megatron(header=SECOND))).runs[0].evidence is None


@pytest.mark.parametrize(("repeated", "is_kept"), [(2, True), (3, False)])
def test_an_earlier_dump_goes_where_a_later_one_repeats_over_half_of_it(repeated, is_kept):
    first = "Namespace(a=1, b=1, c=1, d=1)\n"
    second = f"Namespace(x=2, {', '.join(f'{name}=2' for name in 'abc'[:repeated])})\n"
    assert ("d" in dumped(write("a.log", megatron(header=first + second)))) == is_kept


def test_a_resume_has_the_settings_from_the_files_first_character():
    first = "Namespace(size=4, depth=2)\n" + megatron(steps=9, planned=40)
    assert dumped(write("a.log", first + megatron())) == {"size": "4", "depth": "2"}


def test_a_run_that_crashed_before_its_steps_has_its_settings():
    assert dumped(write("net_1n1g.log", "Namespace(size=4, depth=2)\n" + CRASH)) == {"size": "4", "depth": "2"}
