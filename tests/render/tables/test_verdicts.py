from benchlog.render.tables.verdicts import sparkline


def test_a_sparkline_is_flat_for_noise_and_keeps_the_last_point():
    assert set(sparkline([100, 100.2, 99.9])) <= {"▄", "▅"}
    assert (len(sparkline([1.0] * 364 + [None])), sparkline([1, None, 2])) == (23, "▁·█")
