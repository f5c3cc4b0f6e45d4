import pytest

from benchlog.render.tables.points import short_names, tick_names


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        (["n/2025-03-01.json", "n/2025-03-02.json"], ["2025-03-01", "2025-03-02"]),
        (["ci/build-9/out/logs/", "ci/build-10/out/logs"], ["build-9", "build-10"]),
        (["ci/a", "ci/a/b"], ["a", "a/b"]),
        (["nightly_build_v2.9.1_h100", "nightly_build_v2.10.0_h100"], ["v2.9.1", "v2.10.0"]),
        (["nightly-2025-03-01T02:00-gpu", "nightly-2025-03-02T02:00-gpu"], ["2025-03-01T02:00", "2025-03-02T02:00"]),
        (["a/the-same-long-name-twice"] * 2, ["the-same-long-name-twice"]),
    ],
)
def test_short_names_are_the_part_that_differs(points, expected):
    assert list(short_names(points).values()) == expected


def test_a_tick_is_the_stretch_that_tells_points_apart():
    assert list(tick_names(["a" * 20 + "1" + "b" * 20, "a" * 20 + "2" + "b" * 20]).values()) == [
        f"…{'a' * 14}1…",
        f"…{'a' * 14}2…",
    ]
    assert list(tick_names(["1" + "f" * 39, "2" + "f" * 15]).values()) == [f"1{'f' * 14}…", f"2{'f' * 14}…"]
    assert list(tick_names(["1" + "f" * 15, "2"]).values()) == ["1" + "f" * 15, "2"]
