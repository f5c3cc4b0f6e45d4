import re

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from benchlog.read.text.log import LogText
from benchlog.read.text.outlines import Outlines, finder_of, with_zeros
from benchlog.read.text.words import PAUSE

PIECES = st.sampled_from(["\n", "\n", " ", "7", "42", "é", "val", "interval", "value", "Saving", "latest", "test"])


def test_lines_that_differ_only_in_their_digits_share_an_outline():
    outlines = Outlines("step 12\né 3\nstep 47\nstep 100\n")
    assert list(outlines) == ["step 00", "é 0", "step 000"]
    assert outlines.offsets("step 00").tolist() == [0, 12]


@given(st.lists(PIECES, max_size=40).map(lambda pieces: "".join(pieces) + "\n"))
def test_a_pattern_is_found_where_the_whole_text_has_it(text):
    log = LogText("a.log", str(write("a.log", text)))
    list(log.blocks())
    assert log.pauses() == [match.start() for match in re.finditer(PAUSE, text)]


TEXTS = ["ips: ", "DLL 2", " t/s |", "• Loss: ", "exitcode: -9", "total_loss"]
BITS = st.sampled_from([*TEXTS, "a", "_", " ", "7", "é", "Loss", "ips", "x " * 200])


@given(st.lists(BITS, max_size=8).map("".join))
def test_a_finder_gives_the_texts_whose_outline_a_line_has(line):
    expected = {text for text in TEXTS if with_zeros(text) in with_zeros(line)}
    assert set(finder_of(TEXTS)(with_zeros(line))) == expected


@pytest.mark.parametrize(
    ("start", "stop", "positions"),
    [
        pytest.param(0, 22, [0, 10, 17], id="in each block"),
        pytest.param(4, 11, [0, 10], id="lines that only reach into the span"),
        pytest.param(5, 10, [], id="a line's end and the next one's start are outside"),
        pytest.param(2, 2, [], id="an empty span"),
    ],
)
@pytest.mark.parametrize("block_chars", [8, 100])
def test_the_wanted_lines_between_two_positions(start, stop, positions, block_chars):
    text = "é a 1\nb 2\né a 33\né a4\n"
    log = LogText("a.log", str(write("a.log", text)), block_chars=block_chars)
    list(log.blocks())
    lines = [(position, text[position:].partition("\n")[0]) for position in positions]
    assert list(log.lines_where(lambda outline: "a" in outline, start, stop)) == lines
