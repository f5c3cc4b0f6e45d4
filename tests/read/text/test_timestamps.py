from datetime import datetime, timedelta

import numpy as np
import pytest
from helpers import codes, one_run
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from simulator.disturbances import SPELLINGS

from benchlog.model.readings import gaps_s
from benchlog.read.text.timestamps import (
    clock_column,
    find_stamp,
    stamps_of,
    without_stamps,
)

CLOCKS = ["2025-03-04 10:00:05,125", "2025-03-04 10:00:59.5", "2025-03-04 10:01:00", "1:02:03", "1:02", "1:59", "2m 3s"]


def seconds_of(text):
    return clock_column([[text]]).item()


@given(st.one_of(st.lists(st.sampled_from([*own, "", None]), min_size=1) for own in (CLOCKS[:3], [*CLOCKS[3:], "7.5"])))
def test_a_column_of_clocks_reads_as_each_does_alone(clocks):
    assert repr(clock_column([clocks]).tolist()) == repr([float(seconds_of(clock)) for clock in clocks])


@pytest.mark.parametrize(
    ("clocks", "seconds"),
    [
        (["00:00:05,125", "0:01:00.5", "10:00:09"], [5.125, 60.5, 36009]),
        (["0:00:05", "100:00:00"], [5, 360000]),
        (["0:00:05", "1:02"], [5, 62]),
    ],
)
def test_a_column_of_times_of_day(clocks, seconds):
    assert clock_column([clocks]).tolist() == seconds


@pytest.mark.parametrize("zone", ["", "Z", "+05:30", " UTC"])
def test_a_column_of_dated_stamps_crosses_midnight(zone):
    stamps = [f"2024-02-28 23:59:59,5{zone}", f"2024-02-29T00:00:01{zone}", f"2024/03/01 00:00:01{zone}"]
    seconds = clock_column([stamps])
    assert (seconds - seconds[0]).tolist() == [0, 1.5, 86401.5]


@pytest.mark.parametrize("text", ["0:00:05Z", "10:00:05+05:30", "2024,02,28 10:00:05"])
def test_a_column_is_no_more_lenient_than_one_value(text):
    assert repr(clock_column([[text]]).tolist()) == repr([float(seconds_of(text))])


def test_a_cell_of_two_lines_is_one_value():
    assert len(clock_column([["0:00:05\n0:00:06", "0:00:07"]])) == 2


MORE_SPELLINGS = {
    "apache": "{now:%d/%b/%Y:%H:%M:%S} +0000",
    "syslog": "{now:%b %e %H:%M:%S}",
    "compact": "{now:%Y%m%d %H:%M:%S}",
    "short year": "{now:%y-%m-%d %H:%M:%S}",
    "bracketed": "[{now:%m%d %H:%M:%S}",
    "browser": "{now:%m/%d/%Y, %I:%M:%S %p}",
    "day first, no year": "{now:%d/%m %H:%M:%S}",
    "twelve hours": "{now:%-I:%M:%S %p}",
    "utc": "{now:%Y-%m-%dT%H:%M:%S}Z",
}


ALL_SPELLINGS = SPELLINGS | MORE_SPELLINGS


def spelled(name, now):
    return ALL_SPELLINGS[name].format(now=now, unix=now.timestamp(), unix_ms=int(now.timestamp() * 1000))


@pytest.mark.parametrize("name", ALL_SPELLINGS)
@pytest.mark.parametrize(
    "start",
    [datetime(2025, 3, 4, 12, 59), datetime(2025, 3, 31, 23, 59), datetime(2025, 12, 31, 23, 59)],
    ids=["noon", "midnight", "new year"],
)
def test_any_spelling_gives_the_time_between_two_lines(name, start):
    earlier, later = (f"[rank0]:{spelled(name, start + timedelta(seconds=s))} step 5" for s in (0, 125))
    assert gaps_s(stamps_of([earlier, later])) == approx([125])
    assert without_stamps(earlier) == without_stamps(later)


@pytest.mark.parametrize("name", ALL_SPELLINGS)
@pytest.mark.parametrize(("clock_s", "warnings"), [(1, set()), (2, {"clock-mismatch"})])
def test_any_spelling_is_a_witness_for_a_known_format(name, clock_s, warnings):
    lines = [
        f"[{spelled(name, datetime(2025, 3, 4, 23, 59, 30) + timedelta(seconds=clock_s * step))}] iteration {step}/ 60 | "
        "elapsed time per iteration (ms): 1000.0 | global batch size: 64 |\n"
        for step in range(1, 61)
    ]
    run = one_run(lines)
    assert (codes(run), "clock" in run.checked_by) == (warnings, not warnings)


@pytest.mark.parametrize(
    "line",
    [
        "step 5 loss 2.0 00:10:00",
        "ETA 00:10:00 step 5",
        "Time: [00:10:00] step 5",
        "step 5, eta: 2025-03-04 10:00:00",
        "20/500 [01:00:31<02:04:46]",
        "0:10:00 step 5",
        "tokens 1700000000 step 5",
        "Epoch 10/20 01:23 step 5",
        "10:01 step 5",
    ],
)
def test_what_is_no_timestamp(line):
    assert find_stamp(line) is None


@pytest.mark.parametrize(
    ("earlier", "later", "seconds"),
    [
        ("2025-02-28 23:59:59", "2025-03-01 00:00:01", 2),
        ("2024-12-31 23:59:59,5", "2025-01-01 0:00:01", 1.5),
        ("Tue Dec 31 23:59:59 2024", "Wed Jan  1 00:00:01 2025", 2),
        ("30/01/2025 10:00:00", "30/01/2025 1:00:00 pm", 10800),
        ("2025-03-30T01:59:59+01:00", "2025-03-30T03:00:01+02:00", 2),
        ("2025-11-02 01:59:59 -0400", "2025-11-02 01:00:01 -0500", 2),
        ("59:59", "1:00:01", 2),
        ("23:59:59", "1 day, 0:00:01", 2),
        ("45s", "1m 5s", 20),
        ("500ms", "7.5", 7),
    ],
)
def test_clocks_and_durations(earlier, later, seconds):
    assert np.diff(clock_column([[earlier], [later]])) == approx([seconds])


@pytest.mark.parametrize(("step_s", "witnesses"), [(1100, ("clock",)), (1110, ())])
def test_times_of_day_check_no_more_than_half_a_day(step_s, witnesses):
    lines = [
        f"[{datetime(2025, 3, 4) + timedelta(seconds=step_s * step):%H:%M:%S}] iteration {step}/ 40 | "
        f"elapsed time per iteration (s): {step_s} |\n"
        for step in range(1, 41)
    ]
    assert one_run(lines).checked_by == witnesses


@pytest.mark.parametrize(
    "spelling",
    ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M", "%y-%m-%d %H:%M", "%m/%d %H:%M", "%d-%b-%y %H:%M", "%c"],
)
@pytest.mark.parametrize("day", [(3, 4), (3, 12), (2, 28), (1, 31), (4, 3)])
def test_a_columns_dates_decide_their_order_together(spelling, day):
    start = datetime(2025, *day, 23, 58)
    texts = [(start + timedelta(minutes=minutes)).strftime(spelling) for minutes in (0, 1, 3, 800)]
    seconds = clock_column([texts[:2], ["", *texts[2:]]])
    assert (seconds - seconds[0])[[1, 3, 4]].tolist() == [60, 180, 48000]


@pytest.mark.parametrize(
    ("line", "time"),
    [
        ("2025-03-04T11:00:00.0001000Z 2025-03-04 10:00:05,000 INFO step 10", "10:00:05,000"),
        ("Mar  4 11:00:00 host train[7]: [10:00:05] step 10", "10:00:05"),
        ('{"log": "2025-03-04 10:00:05 step 10", "time": "2025-03-04T11:00:00.000100Z"}', "10:00:05"),
        ("2025-03-04 10:00:05 step 10, last saved 2025-03-04 09:00:00.123", "10:00:05"),
        ("03-04 10:01 step 10", "10:01"),
    ],
)
def test_a_lines_own_stamp_wins_over_a_shippers(line, time):
    assert find_stamp(line)["time"] == time


def stamped(spelling, lines=40, gap_s=5):
    """Two steps a second."""
    times = [datetime(2025, 3, 4, 10) + timedelta(seconds=gap_s * line) for line in range(1, lines + 1)]
    stamps = [spelling.format(now=now, unix=int(now.timestamp()), line=line) for line, now in enumerate(times)]
    return [f"{stamp} step {2 * gap_s * line} loss 1.2\n" for line, stamp in enumerate(stamps, 1)]


@pytest.mark.parametrize(
    "spelling",
    [
        "{unix}000",
        "ts={unix}000000",
        "[{unix}000000000]",
        "2025-03-04T11:00:00.{line:04}000Z {now}",
        "1741090000.{line:03} {now}",
    ],
)
def test_lines_with_a_fine_unix_time_or_a_shippers_stamp(spelling):
    run = one_run(stamped(spelling))
    assert (run.throughput["sustained"], codes(run)) == (approx(2), set())


@pytest.mark.parametrize(("lines", "warnings"), [(13, set()), (12, {"unconfirmed"})])
def test_stamps_without_seconds_need_twenty_minutes(lines, warnings):
    run = one_run(stamped("{now:%d/%m/%Y %H:%M}", lines, gap_s=100))
    assert (run.throughput["sustained"], codes(run)) == (approx(2, rel=0.05), warnings)


def test_a_formats_clock_may_be_a_unix_time_in_ms():
    run = one_run(stamped("{unix}000"), pattern=r"(?P<clock>\d+) step (?P<step>\d+)")
    assert run.throughput["sustained"] == approx(2)


def epochs(name, start, epoch_s, text="epoch {} loss 1.5"):
    return [f"{spelled(name, start + timedelta(seconds=epoch_s * n))} {text.format(n)}\n" for n in range(1, 11)]


@pytest.mark.parametrize("name", ALL_SPELLINGS)
@pytest.mark.parametrize("day", [(3, 4), (3, 19), (12, 31)], ids=["either order", "day first", "new year"])
def test_a_few_inferred_lines_cross_midnight(name, day):
    run = one_run(epochs(name, datetime(2025, *day, 23), 1200))
    assert (run.latency_ms["mean"], run.window.records, codes(run)) == (approx(1200_000), 9, set())


@pytest.mark.parametrize("name", [name for name, text in ALL_SPELLINGS.items() if "%d" in text or "%e" in text])
def test_epochs_longer_than_a_day(name):
    assert one_run(epochs(name, datetime(2025, 3, 4, 10), 26 * 3600)).latency_ms["mean"] == approx(26 * 3600_000)


def test_a_counter_without_a_name_is_found_on_every_day():
    run = one_run(epochs("syslog", datetime(2025, 3, 28), 20 * 3600, "[{}0/900] loss 1.5"))
    assert (run.latency_ms["mean"], run.window.records) == (approx(2 * 3600_000), 9)


def test_a_count_before_the_time_is_no_date():
    run = one_run(f"Epoch {n:02}/20 10:{n:02}:00 loss 1.5\n" for n in range(1, 11))
    assert (run.latency_ms["mean"], run.facts["total_epochs"]) == (approx(60_000), 20)


def test_an_undated_clock_that_goes_back_by_hours_did_not_cross_midnight():
    times = [f"{hour}:{minute:02}:00" for hour in ("22", "09") for minute in range(20)]
    assert one_run(f"{time} step {n} loss 1.5\n" for n, time in enumerate(times)).latency_ms["mean"] == approx(60_000)


@pytest.mark.parametrize("name", ["day first, no year", "browser"])
def test_the_date_counts_for_a_users_clock_and_for_a_known_formats_witness(name):
    lines = epochs(name, datetime(2025, 3, 4), 26 * 3600, "iteration {}/ 10 | elapsed time per iteration (s): 93600 |")
    assert one_run(lines).checked_by == ("clock",)
    assert one_run(lines, pattern=r"^(?P<clock>.*) iteration (?P<step>\d+)").latency_ms["mean"] == approx(93600_000)


def test_a_date_without_a_year_takes_that_of_the_others():
    assert gaps_s(stamps_of(["I0304 10:00:00.5 a", "2025-03-04 10:00:02.5 b"])) == approx([2])
