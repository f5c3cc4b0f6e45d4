from helpers import write
from pytest import approx
from samples.inferred import CLOSING, STEPS, as_csv, events, lines, log, rows

import benchlog


def test_a_log_a_table_and_events_are_one_run():
    write("logs/a/console.log", log(STEPS["seconds a step"]))
    write("logs/a/out/metrics.csv", as_csv(rows()))
    events("logs/a/tb", lines())
    events("logs/a/other", lines(step_s=0.3))
    runs = benchlog.parse().runs
    assert [(len(run.files), run.checked_by) for run in runs] == [(3, ("clock",)), (1, ())]


def test_tables_of_repeats_stay_apart():
    for repeat in (1, 2):
        write(f"logs/net_run{repeat}.csv", as_csv(rows()))
    assert benchlog.parse().configs[0].runs == 2


def test_events_win_over_the_trainers_closing_figure():
    write("logs/a/console.log", CLOSING)
    events("logs/a/runs/x", list(lines())[:40])
    (run,) = benchlog.parse().runs
    assert (run.unit, run.throughput["sustained"]) == ("samples/s", approx(256, rel=0.01))
