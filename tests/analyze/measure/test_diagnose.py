import math

import numpy as np
import pytest
from builders import context, floats, said, windowed
from helpers import STEP, arcface, codes, megatron, note_of, one_run, steady
from msgspec.structs import replace

from benchlog.analyze.measure.diagnose import findings, stalled


@pytest.mark.parametrize(
    ("shape", "log", "code", "size"),
    [
        pytest.param(
            np.where(STEP % 10 == 5, 0.5, 1), {}, "stalls", "cost 9.1%", id="every tenth step takes twice as long"
        ),
        pytest.param(1 - STEP / 1000, {}, "drift", "% slower", id="a run that slows down steadily"),
        pytest.param(
            np.where(STEP < 60, 0.5 + STEP / 200, 1),
            {},
            "no-steady-state",
            "first half",
            id="a run that is still speeding up",
        ),
        pytest.param(1, {"waiting": 0.3}, "input-bound", "30%", id="a slow loader"),
        pytest.param(1, {"clock": 1.2}, "clock-mismatch", "1.20×", id="work that the logged times miss"),
    ],
)
def test_diagnoses(shape, log, code, size):
    assert size in note_of(one_run(arcface(steady() * shape, **log)), code).message


@pytest.mark.parametrize("seed", range(10))
def test_noise_raises_no_warning(seed):
    rates = np.random.default_rng(seed).normal(1000, 30, 200)
    assert codes(one_run(arcface(rates, waiting=0.08, clock=1.05))) == set()


def test_fast_steps_are_netted_against_slow_ones():
    seconds = np.where(STEP % 10 == 4, 0.19, np.where(STEP % 10 == 5, 0.01, 0.1))
    assert codes(one_run(arcface(100 / seconds), warmup=0)) == set()


def test_alternating_step_times_are_no_drift():
    assert "drift" not in codes(one_run(arcface(steady(count=50) * np.where(STEP[:50] % 2, 9, 1)), warmup=0))


@pytest.mark.parametrize(
    ("times", "code", "words"),
    [
        pytest.param([500] * 40 + [1000] * 60, "long-warmup", "128", id="a run that was faster at first"),
        pytest.param(
            [1000] * 80 + [1500] * 20, "level-change", "At step 81 it goes from 6", id="a run that slows down for good"
        ),
        pytest.param([1000] * 29 + [9000] * 2, "slow-end", "From step 30", id="a collapse at the end"),
        pytest.param([1000, 1400, 1700], "few-records", "range from", id="three records that disagree"),
        pytest.param(
            [1000, 1000, 1000, 1000, 3000] * 20 + [1000] * 3,
            "stalls",
            "probably real work",
            id="a gradient sync at every fifth step",
        ),
    ],
)
def test_the_window_hides_nothing(times, code, words):
    assert words in note_of(one_run(megatron(np.array(times), len(times)), "a.log"), code).message


def test_a_window_of_one_record_after_a_slower_one():
    assert finding("few-records", [9, 1], 1)[0].startswith("The figure rests on one record of 2,")


def test_one_slow_last_step_is_no_warning_until_it_takes_most_of_the_time():
    assert "costs 52%" in finding("slow-end", [1] * 9 + [12], 0, 9)[0]
    assert finding("slow-end", [1] * 9 + [9], 0, 9) is None


def test_a_batch_that_changes_for_good():
    first, rest = megatron(steps=60).split(" iteration       31")
    run = one_run(f"{first} iteration       31{rest.replace('size:    64', 'size:   128')}", "a.log")
    assert "batch-change" in codes(run)
    assert run.labels.get("global_batch") != 64


def test_skipped_updates_and_an_impossible_mfu():
    assert codes(one_run(megatron(fields="number of skipped iterations:   1 |"), "a.log")) == {"skipped-updates"}
    assert codes(one_run("iter 10: loss 1.5, time 90.00ms, mfu 130.00%\n")) == {"impossible-mfu"}


def finding(code, times_s, *args, **options):
    return said(next((note for note in findings(windowed(times_s, *args, **options)) if note.code == code), None))


def with_stalls(steps, count=49, slow_s=3):
    return [slow_s if step in steps else 1 for step in range(1, count + 1)]


def test_stalls_from_two_percent_of_the_time():
    assert finding("stalls", with_stalls([7], 49, 2)) is None
    seen = "1 of 48 records cost 2.0% of the time; the worst, at step 7, took 2× the median."
    assert finding("stalls", with_stalls([7], 48, 2)) == (seen, 7)


def test_stalls_count_for_all_their_steps_and_name_their_line():
    seen = "1 of 10 records cost 16.7% of the time; the worst, at step 50, took 3× the median."
    assert finding("stalls", [9, 9, 2, 2, 6, *[2] * 7], 2, step=range(10, 121, 10)) == (seen, 5)


def test_what_lies_on_the_edge_of_the_band_is_no_stall():
    assert stalled(floats([50, 50, 50, 51, 51.1, 40, 50])).tolist() == [False] * 4 + [True, False, False]
    assert finding("stalls", [50] * 8 + [51, 90])[0].startswith("1 of 10 records cost 7.4%")


@pytest.mark.parametrize(
    ("steps", "period"),
    [
        pytest.param([5, 10, 15], None, id="three stalls may be chance"),
        pytest.param([5, 10, 15, 20], 5, id="four stalls at one period"),
        pytest.param([5, 10, 15, 20, 25, 33], 5, id="one stray among six"),
        pytest.param([5, 10, 15, 20, 33], None, id="one stray among five"),
        pytest.param([5, 6, 7, 8], None, id="slow steps in a row"),
    ],
)
def test_stalls_at_a_fixed_period(steps, period):
    (note,) = findings(windowed(with_stalls(steps), automatic=False))
    assert (f"one every {period} steps;" in note.seen, "real work" in note.advice) == (bool(period),) * 2


@pytest.mark.parametrize(
    ("columns", "pauses", "words"),
    [
        pytest.param({"epoch": np.arange(1, 50) // 10}, [], "as epochs begin", id="at each start of an epoch"),
        pytest.param({"epoch": np.arange(49) // 10}, [], "gradient sync", id="one step before each start"),
        pytest.param({}, [8.5, 18.5, 28.5], "follow evaluation", id="most after an evaluation"),
        pytest.param({}, [8.5, 18.5], "gradient sync", id="half after an evaluation"),
        pytest.param({}, np.arange(49) - 0.5, "gradient sync", id="an evaluation after every step"),
        pytest.param(
            {"step": range(7, 344, 7)}, [], "Something runs at that period", id="too far apart for accumulation"
        ),
    ],
)
def test_stalls_name_what_they_follow(columns, pauses, words):
    run = windowed(with_stalls([10, 20, 30, 40]), automatic=False, **columns)
    (note,) = findings(replace(run, pauses=lambda: pauses))
    assert words in note.advice


def test_the_period_of_the_large_stalls_counts_too():
    times_s = np.array(with_stalls([10, 20, 30, 40], slow_s=5)) + np.array(with_stalls([3, 4, 17])) - 1
    assert "one every 10 steps" in finding("stalls", times_s)[0]


def of_rates(rates):
    return 1 / floats(rates)


@pytest.mark.parametrize(
    ("rates", "words"),
    [
        pytest.param([100] * 5 + [103.9] * 5, None, id="3.9% faster"),
        pytest.param([100] * 5 + [104.1] * 5, "4.1% faster", id="4.1% faster"),
        pytest.param([100] * 5 + [95] * 5, "5.0% slower", id="5% slower"),
        pytest.param([100] * 4 + [105] * 5, None, id="nine records"),
        pytest.param([96, 98, 100, 102, 104, 103, 105, 107, 109, 111], None, id="within three standard errors"),
        pytest.param(
            [96, 98, 100, 102, 104, 103.2, 105.2, 107.2, 109.2, 111.2], "7.2% faster", id="beyond three standard errors"
        ),
        pytest.param(
            [100, 100, 100, 104, 104, 101.9, 101.9, 105, 105, 105],
            None,
            id="a median that jumps between two kinds of step",
        ),
        pytest.param(
            [100, 100, 100, 104, 104, 104.2, 104.2, 105, 105, 105], "5.0% faster", id="quartiles that move with it"
        ),
    ],
)
def test_drift(rates, words):
    expected = words and (f"The window's second half is {words} than its first.", 6)
    assert finding("drift", of_rates(rates)) == expected


@pytest.mark.parametrize(
    ("rates", "words", "line"),
    [
        pytest.param([100] * 3 + [111] * 3, "At step 4 it goes from 100 to 111", 4, id="11% faster from the middle on"),
        pytest.param([100] * 3 + [109] * 3, None, None, id="9% faster"),
        pytest.param([100] * 2 + [150] * 4, None, None, id="a first level of two records"),
        pytest.param(
            [100] * 17 + [50] * 3, "At step 18 it goes from 100 to 50", 18, id="a last level of three records"
        ),
        pytest.param(
            [100] * 4 + [87] + [100] * 5 + [50] * 10, "At step 11 it goes from 100 to 50", 11, id="one stray in ten"
        ),
        pytest.param([100] * 4 + [87] + [100] * 4 + [50] * 10, None, None, id="one stray in nine"),
        pytest.param(
            [100] * 4 + [88] + [100] * 4 + [50] * 10,
            "At step 10 it goes from 100 to 50",
            10,
            id="a dip that is still on the level",
        ),
    ],
)
def test_a_change_of_level(rates, words, line):
    assert finding("level-change", of_rates(rates)) == (words and (f"{words} steps/s.", line))


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        pytest.param({"data_time_s": [0.5, 0.5, 0.5, 0.5]}, None, id="a tenth of the step"),
        pytest.param({"data_time_s": [0.5, 0.5, 0.9, 0.5]}, "12%", id="one long wait"),
        pytest.param({"data_time_s": [math.nan, -9, 4, 0]}, "20%", id="missing and damaged times"),
        pytest.param({"data_share": [0.1, 0.1, 0.5, 0.1], "data_time_s": 0}, "20%", id="a logged share of waiting"),
        pytest.param({"data_time_s": 4, "step_time_s": None, "rate": 7}, None, id="a rate and no step time"),
    ],
)
def test_input_bound_from_a_tenth_of_the_step(columns, words):
    expected = words and (f"Data loading takes {words} of the step.", 3)
    assert finding("input-bound", [5] * 4, step=[2, 4, 6, 8], **columns) == expected


@pytest.mark.parametrize(
    ("start", "early_rate", "rest", "options", "is_warned"),
    [
        pytest.param(21, 50, 62, {}, True, id="a slow start of over a quarter"),
        pytest.param(21, 50, 63, {}, False, id="a slow start of a quarter"),
        pytest.param(20, 50, 30, {}, False, id="twenty slow steps"),
        pytest.param(21, 89, 30, {}, True, id="a start 11% slower"),
        pytest.param(21, 91, 30, {}, False, id="a start 9% slower"),
        pytest.param(21, 111, 188, {}, True, id="a fast start of over a tenth"),
        pytest.param(21, 111, 189, {}, False, id="a fast start of a tenth"),
        pytest.param(21, 50, 30, {"automatic": False}, False, id="a window that the user chose"),
        pytest.param(21, 50, 30, {"steady": False}, False, id="a run that never settles"),
    ],
)
def test_a_long_warmup(start, early_rate, rest, options, is_warned):
    seen = f"Before step 22, 21 steps ran at about {early_rate} steps/s, against 100 from there on."
    found = finding("long-warmup", of_rates([early_rate] * start + [100] * rest), start, **options)
    assert found == ((seen, 22) if is_warned else None)


@pytest.mark.parametrize("start", [1, 2])
def test_one_slow_record_is_no_long_warmup(start):
    assert bool(finding("long-warmup", [2] * start + [1] * (3 - start), start, step=[50, 100, 150])) == (start == 2)


@pytest.mark.parametrize(
    ("end_s", "automatic", "words"),
    [
        pytest.param([4], True, None, id="a last record that costs a tenth"),
        pytest.param([5], True, "0.4 steps/s, which costs 14%", id="one that costs more"),
        pytest.param([4, 5], True, "0.4 steps/s, which costs 20%", id="two slow last records"),
        pytest.param([5] * 3, True, None, id="more than warm-up would drop"),
        pytest.param([5], False, None, id="a window that the user chose"),
    ],
)
def test_a_slow_end(end_s, automatic, words):
    times_s = [50] + [2] * 8 + end_s
    found = finding("slow-end", times_s, 1, 9, automatic, step=range(2, 2 * len(times_s) + 1, 2), global_batch=2)
    assert found == (words and (f"From step 20 it falls from 1 to {words} of the time.", 10))


@pytest.mark.parametrize(
    ("rates", "start", "automatic", "words"),
    [
        pytest.param([100, 109], 0, True, None, id="two records 9% apart"),
        pytest.param([100, 111], 0, True, "2 records range from 100 to 111", id="two records 11% apart"),
        pytest.param([100, 150, 100, 150], 0, True, "4 records range from 100 to 150", id="four that disagree"),
        pytest.param([100, 150, 100, 150, 100], 0, True, None, id="five that disagree"),
        pytest.param([100, 150], 1, False, None, id="one that the user chose"),
        pytest.param([100, 150, 150], 1, True, None, id="two that agree after warm-up"),
    ],
)
def test_few_records(rates, start, automatic, words):
    assert finding("few-records", of_rates(rates), start, automatic=automatic) == (
        words and (f"Its {words} steps/s.", start + 1)
    )


@pytest.mark.parametrize(
    ("skipped", "share"),
    [
        pytest.param([0, 2, 1], None, id="half are skipped"),
        pytest.param([math.nan, 3, 1], "67%", id="two thirds are skipped"),
        pytest.param([2, 9, 1], "100%", id="more skips than steps"),
    ],
)
def test_skipped_updates_from_half_of_them(skipped, share):
    found = finding("skipped-updates", [1] * 3, step=[2, 4, 6], skipped=skipped)
    assert found == (share and (f"{share} of the window's updates were skipped.", 2))


@pytest.mark.parametrize(
    ("batches", "start", "automatic", "line"),
    [
        pytest.param([8, 8, 16, 16, 16], 3, True, 3, id="a ramp-up just before the window"),
        pytest.param([8, 16, 16, 16, 16], 3, True, 2, id="a ramp-up at the start"),
        pytest.param([8, 8, 16, 16, 16], 2, False, None, id="a ramp-up before a chosen window"),
        pytest.param([4, math.nan, 8, 12, 16], 1, False, 4, id="a ramp-up inside a chosen window"),
        pytest.param([8, 16, 8, 16, 8], 0, True, None, id="batches that take turns"),
        pytest.param([8, 16, math.nan, math.nan, math.nan], 2, False, None, id="no batch stated in the window"),
    ],
)
def test_a_batch_that_the_lines_state_changes(batches, start, automatic, line):
    found = finding("batch-change", [1] * 5, start, automatic=automatic, global_batch=batches)
    assert found == (line and (f"The global batch goes from 8 to 16, beginning at step {line}.", line))


@pytest.mark.parametrize(
    ("before", "after", "counts", "is_warned"),
    [
        pytest.param(100, 76, (5, 5), False, id="24% less work"),
        pytest.param(100, 75, (5, 5), True, id="25% less work"),
        pytest.param(75, 99, (5, 5), False, id="32% more work"),
        pytest.param(75, 101, (5, 5), True, id="35% more work"),
        pytest.param(100, 50, (5, 4), False, id="nine records"),
        pytest.param(100, 50, (6, 104), True, id="another batch for over a twentieth of the run"),
        pytest.param(100, 50, (5, 105), False, id="another batch for under a twentieth"),
    ],
)
def test_a_batch_that_rate_times_step_time_shows_changes(before, after, counts, is_warned):
    rates = np.repeat([before, after], counts) / 2
    seen = f"The batch goes from about {before} to {after} steps around step {counts[0] + 1}."
    assert finding("batch-change", [2] * len(rates), rate=rates) == ((seen, counts[0] + 1) if is_warned else None)


@pytest.mark.parametrize(
    ("slow_s", "blames_epochs"),
    [
        pytest.param(1.5, True, id="most time lost as epochs begin"),
        pytest.param(1.2, False, id="most time lost elsewhere"),
    ],
)
def test_the_cause_of_stalls_is_weighed_by_the_steps_of_each_record(slow_s, blames_epochs):
    """One record of 10 steps opens an epoch, and one of a single step elsewhere loses 3 s."""
    steps, times_s = np.ones(60), np.ones(60)
    steps[30], times_s[30], times_s[45] = 10, slow_s, 4
    run = windowed(times_s, step=np.cumsum(steps), steps=steps, epoch=np.arange(60) // 30)
    (stalls,) = (one for one in findings(run) if one.code == "stalls")
    assert ("epoch" in stalls.message) == blames_epochs


def test_a_batch_that_changes_late_is_noticed():
    rates = [100] * 85 + [200] * 15
    seen, _ = finding("batch-change", [1.0] * 100, rate=rates, rate_context=context(unit="samples/s"))
    assert "from about 100 to 200" in seen
