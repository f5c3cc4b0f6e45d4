import pytest
from helpers import arcface, cli, error_of, steady, write

from benchlog.read.infer.likeliest import why_no_steps


def recurring(*templates, count=3):
    return "".join(f"{template.format(n=n)}\n" for n in range(1, count + 1) for template in templates)


@pytest.mark.parametrize(
    ("text", "lack"),
    [
        (recurring("round {n} won"), "`round 3 won`, has no step or epoch, no time or rate and no sign of training"),
        (recurring("port {n}", "port {n}", "took {n}s, loss 0.5"), "`took 3s, loss 0.5`, has no step or epoch"),
        (recurring("val step {n} loss 0.5 time 1s"), "`val step 3 loss 0.5 time 1s`, seems to evaluate"),
        (recurring("Processing batch {n}, 9 img/s"), "9 img/s`, seems to do other work than training"),
        (recurring("loss {n} api_key=hunter2"), "`loss 3 api_key=***`, has no step or epoch and no time or rate"),
        (recurring("step {n} loss 0.5", count=2), "no line with a number comes three times"),
    ],
)
def test_what_the_likeliest_line_lacks(text, lack):
    assert why_no_steps(text).detail.endswith(lack)


@pytest.mark.parametrize("name", ["a.log", "net_1n8g.log"])
def test_a_refusal_shows_that_line_and_does_not_speak_of_encodings(name):
    message = error_of("table", write(name, recurring("round {n} won")))
    assert "`round 3 won`, has no step" in message
    assert "--encoding" not in message


@pytest.mark.parametrize("name", ["a.log", "net_1n8g.log"])
def test_text_that_does_not_decode_gets_the_way_out(name):
    assert "--encoding" in error_of("table", write(name, arcface(steady()).encode("utf-16-le")))


def test_skipped_logs_share_one_line():
    write("logs/good.log", arcface(steady()))
    write("logs/a.log", "hello\n")
    write("logs/b.log", recurring("round {n} won"))
    assert "Skipped logs/b.log and logs/a.log: no known step lines: its likeliest line, `round 3" in cli("table").stderr


@pytest.mark.parametrize("line", ["starting up", "loss {n} " + "x" * 1000])
def test_a_line_without_a_number_or_a_very_long_one_is_no_candidate(line):
    assert why_no_steps(recurring(line)).detail == "no line with a number comes three times"
