from pathlib import Path

from helpers import codes, write
from pytest import approx
from samples.inferred import events, lines

import benchlog


def test_events_go_on_in_a_second_file():
    points = list(lines())
    events("logs/tb", points[:50])
    events("logs/tb", [line._replace(elapsed=line.elapsed + 5000) for line in points[40:]], "2")
    (run,) = benchlog.parse().runs
    assert (run.throughput["sustained"], len(run.files), codes(run)) == (approx(4, rel=0.01), 2, set())


def test_events_of_a_rerun_replace_the_first():
    events("logs/tb", lines(step_s=1))
    events("logs/tb", [line._replace(elapsed=line.elapsed + 5000) for line in lines()], "2")
    (run,) = benchlog.parse().runs
    assert (run.throughput["sustained"], codes(run)) == (approx(4, rel=0.01), {"restart"})


def test_an_event_file_that_is_cut_off():
    events("logs/tb", lines())
    (path,) = Path("logs/tb").iterdir()
    write(path, path.read_bytes()[:-9])
    assert benchlog.parse().runs[0].throughput["sustained"] == approx(4, rel=0.01)
