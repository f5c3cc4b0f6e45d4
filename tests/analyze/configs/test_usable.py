import pytest
from builders import config, pooled, run

from benchlog import BenchlogError
from benchlog.analyze.configs.usable import NO_STEPS, check_usable, nothing_recognised
from benchlog.model.notes import note
from benchlog.model.results import Window
from benchlog.model.skipping import Skipped, SkipReason
from benchlog.settings import Settings

NO_LENGTH = run(notes=(note("unknown-seq-len", ""),))


@pytest.mark.parametrize(
    ("runs", "words"),
    [
        ([run(None, status="empty")], "no log recognised"),
        ([run(None, window=Window(7))], "The longest has 7 records"),
        ([NO_LENGTH, run(None)], "needs a sequence length"),
    ],
)
def test_nothing_usable(runs, words):
    with pytest.raises(BenchlogError, match=words):
        check_usable(["logs"], [pooled(*runs)], [], Settings())
    assert check_usable(["logs"], [pooled(*runs), config(1)], [], Settings()) is None


def test_the_three_most_telling_reasons_are_given():
    reasons = {"a": "empty", "b": "empty", "c": "x", "d": "y", "e": "y", "f": "z"}
    error = nothing_recognised(
        ["logs"],
        [run(None, path="a"), run(None, path="g")],
        [*map(Skipped, reasons, map(SkipReason, reasons.values()))],
    )
    assert "Looked at 7 files (d and 1 more: y; c: x; f: z)." in str(error)
    assert list(error.files) == list("cdefabg")


def test_a_file_without_steps_is_counted_once_with_its_own_reason():
    empty = run(None, path="a.log", status="empty", skip_reason=SkipReason(NO_STEPS, "only a header"))
    both = run(None, path="b.log", status="empty")
    message = str(nothing_recognised(["logs"], [empty, both], [Skipped("b.log", SkipReason("binary"))]))
    assert "Looked at 2 files" in message
    assert f"a.log: {NO_STEPS}: only a header" in message
