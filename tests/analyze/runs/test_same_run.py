import pytest
from builders import candidate
from pytest import approx

from benchlog.analyze.runs.same_run import distance, summary_share
from benchlog.model.facts import Facts, Source
from benchlog.model.results import Window

OTHER = {"format": "other"}
PART = {"window": Window(10)}
NAMED = {"facts": Facts.stating(Source.WORDS, {"model": "a"})}


@pytest.mark.parametrize(
    ("link", "options", "tolerance"),
    [
        ("copy", OTHER, 0),
        ("name", {}, 0.002),
        ("name", PART, 0.1),
        ("name", OTHER | NAMED, 0.1),
        ("folder", OTHER, 0.1),
        ("folder", OTHER | NAMED, 0.05),
    ],
)
def test_how_far_the_speeds_may_be_apart(link, options, tolerance):
    assert distance(candidate(1 + 0.99 * tolerance), candidate(1, **options), link) == approx(0.99 * tolerance)
    assert distance(candidate(1.001 + tolerance), candidate(1, **options), link) is None


@pytest.mark.parametrize("options", [{}, OTHER | {"phase": "eval"}, OTHER | {"unit": "tokens/s"}])
def test_what_cannot_be_of_the_run_in_its_folder(options):
    assert distance(candidate(), candidate(**options), "folder") is None


@pytest.mark.parametrize(("labels", "gap"), [({"gpus": 1, "tp": 1}, 0), ({"gpus": 2}, None)])
def test_paths_may_not_contradict(labels, gap):
    host, other = (Facts.stating(Source.PATH, own) for own in ({"gpus": 1}, labels))
    assert distance(candidate(facts=host), candidate(facts=other, **OTHER), "folder") == gap


@pytest.mark.parametrize(
    ("steps", "step_ms", "gap"),
    [
        pytest.param(100, 8, 0, id="as many steps"),
        pytest.param(109, 8, 0, id="9% more steps"),
        pytest.param(111, 8, None, id="11% more steps"),
        pytest.param(89, 8, None, id="11% fewer steps"),
        pytest.param(400, 2, 0, id="a log of micro-batches"),
        pytest.param(400, 8, None, id="four times the steps at the same pace"),
        pytest.param(25, 32, 0, id="a table of micro-batches"),
        pytest.param(160, 4, None, id="no whole ratio"),
        pytest.param(190, 4, 0, id="nearly twice the steps"),
        pytest.param(0, 8, 0, id="a log without a count of steps"),
    ],
)
def test_either_may_count_micro_batches(steps, step_ms, gap):
    assert distance(candidate(5, steps, step_ms=step_ms), candidate(step_ms=8, **OTHER), "folder") == gap


def test_one_format_is_compared_by_its_rates():
    assert distance(candidate(5, step_ms=8), candidate(6, step_ms=8), "name") is None


@pytest.mark.parametrize(
    ("steps", "step_ms", "gap"),
    [
        pytest.param(100, 99, None, id="under a fifth in steps"),
        pytest.param(100, 100, 0.8, id="a fifth in steps"),
        pytest.param(100, 524, 0.048, id="steps under 5% longer than the run"),
        pytest.param(100, 526, None, id="steps over 5% longer"),
        pytest.param(200, 500, None, id="twice the steps"),
        pytest.param(0, 500, None, id="no steps"),
    ],
)
def test_a_summary_may_spend_most_of_its_time_outside_steps(steps, step_ms, gap):
    host = candidate(16, samples_of_step=8)
    assert distance(host, candidate(1, steps, step_ms=step_ms, **OTHER), "folder") == approx(gap)


@pytest.mark.parametrize(
    ("one", "other", "gap"),
    [
        pytest.param({"t": 1000}, {"t": 1001}, 0.001, id="rounded differently"),
        pytest.param({"t": 1000}, {"t": 1003}, None, id="0.3% apart"),
        pytest.param({"t": 0}, {"t": 0.001}, 0.001, id="near 0"),
        pytest.param({}, {}, 0, id="no metrics"),
        pytest.param({"t": 1}, {}, None, id="a metric that one lacks"),
    ],
)
def test_results_without_a_rate_go_by_their_metrics(one, other, gap):
    assert distance(candidate(None, metrics=one), candidate(None, metrics=other), "name") == approx(gap)


def test_a_side_file_whose_name_suggests_another_size_is_another_run():
    host, other = (Facts.stating(Source.SIBLINGS, {"gpus": gpus}) for gpus in (1, 2))
    assert distance(candidate(facts=host), candidate(facts=other, **OTHER), "folder") is None


@pytest.mark.parametrize(("link", "gap"), [("name", 1), ("folder", None)])
def test_steps_without_a_time_go_with_epochs_only_by_name(link, gap):
    assert distance(candidate(), candidate(step_ms=5, unit="epochs/s", **OTHER), link) == gap


@pytest.mark.parametrize(("unit", "share"), [("samples/s", 0.5), ("tokens/s", None)])
def test_only_a_summary_in_samples_has_a_share_in_steps(unit, share):
    assert summary_share(candidate(100, samples_of_step=20, unit=unit), candidate(step_ms=100).run) == share


def test_a_side_file_without_step_times_has_no_share():
    assert summary_share(candidate(100, samples_of_step=20), candidate().run) is None


@pytest.mark.parametrize(
    ("step_ms", "gap"),
    [
        pytest.param(100, 0, id="equally long"),
        pytest.param(80, 0.2, id="epochs with validation"),
        pytest.param(109, 0.09, id="steps 9% longer"),
        pytest.param(111, None, id="steps 11% longer"),
        pytest.param(1, None, id="steps that fill 1%"),
    ],
)
def test_steps_go_with_epochs_that_took_as_long(step_ms, gap):
    steps = candidate(step_ms=step_ms, last_step=100)
    epochs = candidate(step_ms=1000, last_step=10, unit="epochs/s", **OTHER)
    assert distance(steps, epochs, "name") == (gap if gap is None else approx(gap))
