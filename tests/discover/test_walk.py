import os

from helpers import arcface_run, steady

import benchlog


def test_links_and_overlapping_paths_count_a_run_once():
    log = arcface_run(steady())
    os.symlink(log.parent.name, "logs/a_latest")
    os.symlink(".", "logs/loop")
    results = benchlog.parse(["logs", log.parent])
    assert [run.path for run in results.runs] == [str(log.parent)]
    assert {entry.path for entry in results.skipped} == {"logs/a_latest", "logs/loop"}
