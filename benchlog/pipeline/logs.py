"""From the logs of one or several inputs to their runs. All their names are read together."""

import os
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from benchlog.analyze.runs.guesses import has_unnamed_gpus, logged_gpus, refutations
from benchlog.analyze.runs.jobs import Outcomes
from benchlog.analyze.runs.study import runs_of_logs
from benchlog.discover.jobs import find_jobs
from benchlog.discover.layouts import compile_layout
from benchlog.discover.naming import open_names
from benchlog.discover.walk import walk
from benchlog.files import FileState
from benchlog.formats.registry import Formats
from benchlog.model.fields import FileFields
from benchlog.model.jobs import File, Job
from benchlog.model.naming import Guess, Refutation, StudyPath
from benchlog.model.results import Run
from benchlog.model.skipping import Skipped
from benchlog.pipeline import cache
from benchlog.pipeline.fields import check_found
from benchlog.pipeline.inputs import Inputs
from benchlog.pipeline.pool import Workers, run_jobs
from benchlog.settings import Settings
from benchlog.store.load import Saved

_Place = tuple[int, int]
"""The index of a side, and of one of its jobs."""


class Read(NamedTuple):
    runs: list[Run]
    skipped: list[Skipped]
    fields: dict[str, FileFields]
    chosen_names: list[tuple[str, str, bool]]


class _Side(Struct):
    inputs: Inputs
    settings: Settings
    parent: str
    jobs: list[Job]
    skipped: list[Skipped]
    outcomes: dict[int, Outcomes] = {}
    """What came of each job, by its index."""
    cached: cache.CachedJobs | None = None


def _found(inputs: Inputs, settings: Settings) -> _Side:
    Formats(settings)  # a wrong pattern or layout is refused here, before any worker starts
    if settings.layout:
        compile_layout(settings.layout)
    files, skipped = walk(inputs.logs, inputs.archives)
    parent = (inputs.parent or os.path.commonpath(inputs.locations())) if files else ""
    return _Side(inputs, settings, parent, find_jobs(files, settings.layout), skipped)


def _study_path(number: int, job: Job, parent: str, settings: Settings) -> StudyPath | None:
    names = open_names(job, parent, settings.layout)
    return StudyPath(number, os.path.basename(parent), names) if names else None


def _saved_paths(number: int, document: Saved, settings: Settings) -> Iterator[StudyPath]:
    """Gives the paths of saved runs as siblings for the logs. The saved runs keep their own labels."""
    files = [File(path, FileState(os.path.abspath(path))) for run in document.runs for path in run.files]
    if not files:
        return
    folders = [os.path.dirname(file.location) for file in files]
    parent = os.path.commonpath([os.path.abspath(document.root)] if document.root else folders)
    yield from filter(None, (_study_path(number, job, parent, settings) for job in find_jobs(files)))


def _guesses(paths: Sequence[StudyPath], refuted: set[Refutation]) -> list[Guess | None]:
    if not paths:  # all fit a layout, which spares compiling the patterns
        return []
    from benchlog.discover.siblings.study import guesses_of

    return guesses_of(paths, refuted)


def _outcomes(jobs: Sequence[Job], side: _Side, workers: Workers) -> list[Outcomes]:
    def run(unread: Sequence[Job]) -> list[Outcomes]:
        return run_jobs(unread, side.parent, side.settings, workers) if unread else []

    return side.cached.outcomes(jobs, run) if side.cached else run(jobs)


def _run_with(guesses: Sequence[Guess | None], side: _Side, workers: Workers) -> None:
    """Runs the jobs that have not been run with these guesses."""
    due = [
        index for index, guess in enumerate(guesses) if index not in side.outcomes or guess != side.jobs[index].guess
    ]
    for index in due:
        side.jobs[index] = side.jobs[index]._replace(guess=guesses[index])
    outcomes = _outcomes([side.jobs[index] for index in due], side, workers)
    side.outcomes |= dict(zip(due, outcomes, strict=True))


def _with_logged_gpus(paths: dict[_Place, StudyPath], sides: Sequence[_Side]) -> dict[_Place, StudyPath]:
    """Adds to each path the GPU count that its log states, if any log knows more of that than its name does."""
    runs = {(side, job): sides[side].outcomes[job].candidates for side, job in paths}
    if not any(has_unnamed_gpus(one) for own in runs.values() for one in own):
        return paths
    return {place: path._replace(logged_gpus=logged_gpus(runs[place])) for place, path in paths.items()}


def _run_all(sides: Sequence[_Side], workers: Workers) -> None:
    """Runs every job, and again those whose guess a log contradicts, or whose names the logs explain."""
    paths = {
        (number, index): path
        for number, side in enumerate(sides)
        for index, job in enumerate(side.jobs)
        if (path := _study_path(number, job, side.parent, side.settings))
    }
    documents = [(document, side.settings) for side in sides for document in side.inputs.saved] if paths else []
    saved = [path for number, one in enumerate(documents, len(sides)) for path in _saved_paths(number, *one)]
    refuted: set[Refutation] = set()
    while True:
        guesses = dict(zip(paths, _guesses([*paths.values(), *saved], refuted), strict=False))
        for number, side in enumerate(sides):
            _run_with([guesses.get((number, index)) for index in range(len(side.jobs))], side, workers)
        found = set(refutations([one for side in sides for own in side.outcomes.values() for one in own.candidates]))
        logged = _with_logged_gpus(paths, sides)
        if found <= refuted and logged == paths:
            return
        refuted, paths = refuted | found, logged


def _run_through_cache(sides: Sequence[_Side], workers: Workers, started_ns: int) -> None:
    with cache.opened_cache([(side.parent, side.settings) for side in sides], started_ns) as cached:
        for side, own in zip(sides, cached, strict=True):
            side.cached = None if side.inputs.archives else own  # their files are gone after this command
        _run_all(sides, workers)


def _read(side: _Side, workers: Workers) -> Read:
    outcomes = Outcomes()
    for own in side.outcomes.values():
        outcomes.extend(own)
    for stream in side.inputs.streams:
        unnamed = side.settings._replace(layout=None)
        (own,) = run_jobs(find_jobs([stream]), stream.location, unnamed, replace(workers, executor=None))
        outcomes.extend(own)
    runs, unused = runs_of_logs(outcomes, side.settings)
    return Read(runs, sorted([*side.skipped, *unused]), outcomes.fields, outcomes.chosen_names)


def read_logs(given: Sequence[tuple[Inputs, Settings]], workers: Workers) -> list[Read]:
    """Finds the jobs of each input, runs those that are not cached, and holds their runs against each other."""
    started_ns = time.time_ns()
    sides = [_found(inputs, settings) for inputs, settings in given]
    lasting_jobs = [job for side in sides if not side.inputs.archives for job in side.jobs]
    if cache.is_wanted(sides[0].settings, lasting_jobs):
        _run_through_cache(sides, workers, started_ns)
    else:
        _run_all(sides, workers)
    reads = [_read(side, workers) for side in sides]
    check_found((name for read in reads for name in read.chosen_names), given)
    return reads
