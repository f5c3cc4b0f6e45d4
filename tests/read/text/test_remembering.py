from benchlog.read.text import remembering
from benchlog.read.text.remembering import remembered


def test_a_line_is_worked_on_once_until_the_memory_is_full(monkeypatch):
    monkeypatch.setattr(remembering, "_MOST_BYTES", 1000)
    asked = []
    length = remembered(lambda line: asked.append(line) or len(line))
    assert [length(line) for line in ("ab", "c", "ab")] == [2, 1, 2]
    assert asked == ["ab", "c"]
    assert [length("x" * 900), length("ab")] == [900, 2]
    assert asked[2:] == ["x" * 900, "ab"]
