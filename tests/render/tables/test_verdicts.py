from helpers import cli, repeats

from benchlog.render.tables.verdicts import sparkline


def test_a_sparkline_is_flat_for_noise_and_keeps_the_last_point():
    assert set(sparkline([100, 100.2, 99.9])) <= {"▄", "▅"}
    assert (len(sparkline([1.0] * 364 + [None])), sparkline([1, None, 2])) == (23, "▁·█")


def test_a_sparkline_in_latex_is_made_of_rules():
    text = cli("trend", repeats("a"), repeats("b", times=(500, 501)), "--format", "latex").stdout
    assert text.isascii()
    assert r"\rule{0.4em}{0.25ex}\rule{0.4em}{2ex}" in text
