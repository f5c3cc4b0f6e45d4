import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from benchlog import stats
from benchlog.stats import thinned

series = st.lists(st.floats(1e-3, 1e6), min_size=1, max_size=200).map(np.array)


@given(series)
def test_figures_agree_with_numpy(values):
    figures = stats.throughput_figures(values, 1 / values)
    assert (figures["mean"], figures["median"]) == approx((values.mean(), np.median(values)))
    assert figures["sustained"] == approx(len(values) / (1 / values).sum())
    assert figures["stdev"] == (approx(values.std(ddof=1), abs=1e-6) if len(values) > 1 else None)
    assert figures["min"] * 0.999999 <= figures["trimmed"] <= figures["max"] * 1.000001
    latency = stats.latency_figures(values, np.ones(len(values)))
    assert [latency[f"p{q}"] for q in (50, 90, 95, 99)] == approx(np.percentile(values * 1000, [50, 90, 95, 99]))


@pytest.mark.parametrize(
    ("count", "cut"),
    [
        pytest.param(3, 1, id="three records keep one"),
        pytest.param(10, 4, id="ten keep two"),
        pytest.param(11, 5, id="eleven lose five at each end"),
        pytest.param(140, 7, id="140 lose a twentieth"),
    ],
)
def test_trimmed_mean(count, cut):
    values = np.arange(1.0, count + 1) ** 2
    assert stats.throughput_figures(values, values)["trimmed"] == approx(values[cut:-cut].mean())


def test_thinning_keeps_spikes():
    values = np.random.default_rng(0).normal(100, 1, 1_000_000)
    values[[17, 654_321]] = 1, 900
    kept = thinned(values, 400)
    assert len(kept) < 1000
    assert {17, 654_321} <= set(kept.tolist())


def test_groups_keep_the_order_of_their_items():
    groups = stats.grouped([("b", 3), ("a", 2), ("b", 1)])
    assert list(groups.items()) == [("b", [3, 1]), ("a", [2])]
    assert groups["c"] == []


@given(series)
def test_changes_are_the_differences(values):
    assert stats.changes(values, 7).tolist() == np.diff(values, prepend=7).tolist()


@pytest.mark.parametrize(
    ("values", "digit"),
    [([1.25, 3.5], 0.01), ([3.5, 1.25], 0.01), ([0.1 + 0.2, -0.7], 0.1), ([2, np.nan], 1), ([1 / 3, 2], 0), ([], 1)],
)
def test_the_resolution_is_that_of_the_finest_value(values, digit):
    assert stats.resolution_of(np.array(values, float)) == approx(digit)
