import pytest

from benchlog.read.dumps.reader import printed_dumps
from benchlog.read.dumps.writers import lines_of

TABLE = [
    "  first_name ........ 1",
    "  second_name ....... False",
    "  third_name ........ [1, 2]",
    "  last_name ......... x",
]
ARGUMENTS = ["first_name=1,", "second_name=False,", "third_name=abc,", "last_name=x,"]
OUTLINE = ["  first_name: 1", "  second_name: False", "  third_name: 128", "  last_name: x"]


def settings_in(lines):
    return [one.setting for dump in printed_dumps("\n".join(lines)) for one in dump.settings]


def texts(lines):
    return [line.text for line in lines_of("\n".join(lines))]


@pytest.mark.parametrize("tee", ["", "[default0]:"])
@pytest.mark.parametrize("rows", [TABLE, ARGUMENTS, OUTLINE])
@pytest.mark.parametrize("index", [1, 2])
def test_a_row_that_srun_cut_anywhere_is_whole_again(rows, index, tee):
    printed = [tee + row for row in rows]
    for column in range(1, len(printed[index])):
        pieces = [*printed[:index], printed[index][:column], printed[index][column:], *printed[index + 1 :]]
        assert settings_in(f"0: {piece}" for piece in pieces) == settings_in(rows), pieces


def test_a_long_line_in_many_pieces_with_another_task_between():
    line = "Config(" + ", ".join(f"name_{number}='a'" for number in range(300)) + ")"
    pieces = [line[start : start + 1021] for start in range(0, len(line), 1021)]
    assert texts(text for piece in pieces for text in (f"0: {piece}", "1: ready now"))[0] == line


@pytest.mark.parametrize("following", ["Loading the data", "-------- end --------", "Eval:", ")"])
def test_a_whole_line_among_rows_is_not_joined(following):
    lines = [*TABLE[:2], following, *TABLE[2:]]
    assert texts(f"0: {line}" for line in lines) == lines


def test_a_setting_that_looks_like_a_hosts_label():
    lines = ["beta1: 0.9", "fp16: True"] * 8
    assert texts(lines) == lines
