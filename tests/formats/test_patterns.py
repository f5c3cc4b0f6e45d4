import re
from re import _parser as regex_parser

import pytest
from helpers import error_of, one_run, write

from benchlog import limits
from benchlog.formats.patterns import NUMBER, builtin_matches, possible_alternatives
from benchlog.formats.registry import Formats
from benchlog.read.context import ending
from benchlog.settings import Settings


def test_a_runaway_pattern_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "PATTERN_SECONDS", 0.05)
    line = error_of("parse", write("a.log", "a" * 80 + "!\n"), "--pattern", r"(?P<throughput>(a|aa)+)$")
    assert "--pattern ran for over" in line


@pytest.mark.parametrize(
    ("source", "with_it", "without_it"),
    [
        (r"(?:gradient|num)_steps ?= (\d+)", "num_steps= 4", "num_step = 4"),
        (r"colou?r", "color", "col or"),
        (r"ab{0,2}cd", "acd", "abc"),
        (r"a\.b[)|\]]c", "a.b|c", "axb|c"),
        (r"\x1bok\tgo", "\x1bok\tgo", "1b"),
        (r"loss {number}", "loss 2", "loss"),
        (r"(a(b|c)ddd)?e", "e", "abddd"),
    ],
)
def test_a_pattern_is_possible_only_where_its_plain_text_is(source, with_it, without_it):
    assert re.search(source.replace("{number}", NUMBER), with_it)
    assert possible_alternatives(source, with_it) == [source]
    assert possible_alternatives(source, without_it) == []


def test_each_alternative_is_judged_alone_and_a_flag_spoils_the_plain_text():
    assert possible_alternatives(r"one \d|t(w|v)o|three|\d", "three, one 1") == [r"one \d", "t(w|v)o", "three", r"\d"]
    assert possible_alternatives(r"one \d|two|three", "three") == ["three"]
    assert possible_alternatives(r"(?i)one|two", "TWO") == [r"(?i)one|two"]


@pytest.mark.parametrize(
    ("source", "found"),
    [
        pytest.param(r"(\d+) per device$", ["2", "4"], id="in the first and the last line with its text"),
        pytest.param(r"(\d+)\s+per device", ["2", "3", "4"], id="over a line's end"),
        pytest.param(r"(\d+)[^a-z]global", ["1"], id="by a class that takes a newline"),
        pytest.param(r"global(?s:.*)(\d)", ["5"], id="by a flag"),
        pytest.param(r"global\n(\d)|(?<=^x )(5)", ["2", "5"], id="by either alternative"),
    ],
)
def test_the_search_near_the_plain_text_misses_no_match(source, found):
    text = "x 1\nglobal\n2 per device\n3\nper device\n4 per device\nx 5"
    assert [match[match.lastindex] for match in builtin_matches(source, text)] == found


def searched_in_long_texts():
    yield from possible_alternatives(ending._EVENT, ending._EVENT.replace("\\", ""))
    for one in Formats(Settings()):
        tables = (one.header, one.eval_header, one.guessed_header, one.reported)
        yield from (source for table in tables for sources in table.values() for source in sources)
        yield from (*one.before, *one.after, one.total)


def test_no_built_in_pattern_is_asked_for_more_text_than_pythons_parser_finds_in_it():
    for source in searched_in_long_texts():
        pieces = regex_parser.parse(source.replace("{number}", NUMBER))
        plain = "".join(chr(value) if kind is regex_parser.LITERAL else "\0" for kind, value in pieces)
        assert possible_alternatives(source, plain), source


def test_a_users_header_may_span_lines_in_the_syntax_of_regex():
    write(
        "benchlog.toml",
        "[formats.own]\npattern = 'speed (?P<throughput>\\d+)'\nheader = { gpus = 'cards\\p{L}*\\n(\\d+)' }\n",
    )
    assert one_run("starting\n" + "speed 100\n" * 12).figure("sustained") == pytest.approx(100)
