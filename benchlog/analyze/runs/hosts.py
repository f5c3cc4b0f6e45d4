"""The hosts of tests that died before they listed them, from names like those of the tests that did.

A node that is down lists itself in no log, and would otherwise be missed for that very reason.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from benchlog import stats
from benchlog.analyze.runs.assembly import Candidate
from benchlog.model import labels
from benchlog.model.collectives import FAILED_TASK, hosts_in, listed
from benchlog.model.labels import HOSTS, Labels
from benchlog.model.notes import note
from benchlog.model.results import Run
from benchlog.model.skipping import EMPTY, NO_STEPS, Skipped

_JOB_ID = r"\d{5,}"


def _lists_its_hosts(run: Run) -> bool:
    return run.traits.tests_hosts and HOSTS in run.facts and run.status != "failed"


def _may_lack_hosts(run: Run) -> bool:
    return run.is_stepless or (run.traits.tests_hosts and run.status == "failed" and not run.curve)


class _Names:
    """How the tests that list their hosts are named, such as `nccl_*_*.log`. That finds hosts in other paths."""

    def __init__(self, tests: Sequence[Run]) -> None:
        named = {host for run in tests for host in hosts_in(run.facts[HOSTS]) if host in run.path}
        shapes = sorted({r"\d+".join(map(re.escape, re.split(r"\d+", host))) for host in named}, reverse=True)
        self._host = re.compile(rf"(?<![^\W_])(?:{'|'.join(shapes) or '(?!)'})(?![^\W_])")
        spelled_out = (run for run in tests if self.hosts_in(run.path) == run.facts[HOSTS])
        by_template = stats.grouped((self._template(run.path), run.labels) for run in spelled_out)
        self._labels = {name: labels.without(own[0], labels.differing(own)) for name, own in by_template.items()}

    def _template(self, path: str) -> str:
        return re.sub(_JOB_ID, "#", self._host.sub("*", path))

    def hosts_in(self, path: str) -> str:
        return listed(self._host.findall(path))

    def labels_for(self, path: str) -> Labels | None:
        """Gives the labels that all the tests named like this path share. None if no test is named like it."""
        return self._labels.get(self._template(path))


def empty_run(path: str, seen: str, advice: str) -> Run:
    """Makes a run of a skipped file that only its name shows to be one."""
    why = note("empty", seen, path, advice=advice)
    return Run(path=path, files=(path,), format=None, phase=None, status="empty", repeat=None, labels={}, notes=(why,))


def _without_a_test(entry: Skipped) -> Candidate:
    seen = "It is named like the tests of other hosts, and holds none."
    return Candidate(empty_run(entry.path, seen, "The test did not start; check that its hosts are up."))


def _with_host_of_crash(candidate: Candidate) -> Candidate:
    """Gives a test that printed nothing of its own the host that srun says has failed."""
    run = candidate.run
    task = FAILED_TASK.search(run.cause or "") if run.is_stepless else None
    return replace(candidate, run=replace(run, facts=run.facts | {HOSTS: task["host"]})) if task else candidate


def _with_hosts(candidate: Candidate, names: _Names) -> Candidate:
    run = candidate.run
    shared = names.labels_for(run.path) if _may_lack_hosts(run) else None
    if shared is None:
        return _with_host_of_crash(candidate)
    if not run.is_stepless and run.facts.get(HOSTS) == names.hosts_in(run.path):
        return candidate
    own = labels.completed(shared | labels.only(run.labels, ["collective"]))
    run = replace(run, labels=own, facts=run.facts | {HOSTS: names.hosts_in(run.path)})
    return replace(candidate, run=run, overruled_words="")


def with_hosts_from_names(
    candidates: Sequence[Candidate], skipped: Sequence[Skipped]
) -> tuple[list[Candidate], list[Skipped]]:
    """Gives a test that died early the hosts in its name, and makes a run of a skipped file that is named alike.

    Returns the runs, and the files that stay skipped.
    """
    tests = [one.run for one in candidates if _lists_its_hosts(one.run)]
    stepless = [entry for entry in skipped if entry.why.summary in (EMPTY, NO_STEPS)]
    is_needed = stepless or any(_may_lack_hosts(one.run) for one in candidates)
    if not tests or not is_needed:
        return list(candidates), list(skipped)
    names = _Names(tests)
    unstarted = {entry: _without_a_test(entry) for entry in stepless if names.labels_for(entry.path) is not None}
    completed = [_with_hosts(one, names) for one in (*candidates, *unstarted.values())]
    return completed, [entry for entry in skipped if entry not in unstarted]
