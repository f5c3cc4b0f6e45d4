import re

from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from benchlog.read.text.log import LogText
from benchlog.read.text.outlines import Outlines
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
