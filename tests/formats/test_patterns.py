from helpers import error_of, write

from benchlog import limits


def test_a_runaway_pattern_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    line = error_of("parse", write("a.log", "a" * 80 + "!\n"), "--pattern", r"(?P<throughput>(a|aa)+)$")
    assert "--pattern ran for over" in line
