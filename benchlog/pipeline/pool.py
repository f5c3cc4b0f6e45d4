"""Running jobs: here, in a pool of processes, or on the caller's executor. The order of results never changes."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from benchlog.analyze.runs.jobs import Outcomes
from benchlog.errors import BenchlogError, BugError
from benchlog.model.jobs import Job
from benchlog.pipeline.job import Task, run_task
from benchlog.settings import Settings

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

    Submit = Callable[..., Future[list[Outcomes]]]

Progress = Callable[[int, int], None]
"""Called with the work done and all the work, in about bytes."""

_JOB_COST_BYTES = 30_000  # reducing a run takes as long as reading this much
_TASK_BYTES = 4 << 20
_MOST_PROCESSES = 61  # as many as Windows allows
POOL_PAYS_BYTES = 24 << 20


class Workers(Struct, frozen=True):
    """Who does the work, and who is told how far it is."""

    executor: "Executor | None" = None
    progress: Progress | None = None


def _cost(jobs: Sequence[Job]) -> int:
    return sum(job.size + _JOB_COST_BYTES for job in jobs)


def _batches(jobs: Sequence[Job], most_bytes: int) -> Iterator[list[Job]]:
    batch: list[Job] = []
    size = 0
    for job in jobs:
        batch.append(job)
        size += _cost([job])
        if size >= most_bytes or job is jobs[-1]:
            yield batch
            batch, size = [], 0


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _on_executor(submit: "Submit", tasks: Sequence[Task], started: Callable[[], None]) -> Iterator[list[Outcomes]]:
    from concurrent.futures import BrokenExecutor

    futures = []
    try:
        futures += [submit(run_task, task) for task in tasks]
        started()  # only now may a progress bar start its thread, since the workers are forked
        for future in futures:
            yield future.result()
    except (BenchlogError, BugError):
        raise
    except Exception as error:  # each kind of executor has its own way to say that a worker is gone
        what = "died" if isinstance(error, BrokenExecutor) else f"failed ({type(error).__name__}: {error})"
        raise BenchlogError(f"a worker {what}, perhaps for want of memory. Try --jobs 1.") from error
    finally:
        for future in futures:
            future.cancel()


def _hold_ctrl_c(*, is_held: bool) -> None:
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK if is_held else signal.SIG_UNBLOCK, [signal.SIGINT])


def _start_worker() -> None:
    """Makes a worker end at once and without a message on Ctrl-C, or when its parent is gone."""
    import threading
    from multiprocessing import parent_process

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _hold_ctrl_c(is_held=False)
    parent = parent_process()
    assert parent

    def follow_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _in_pool(processes: int, tasks: Sequence[Task], started: Callable[[], None]) -> Iterator[list[Outcomes]]:
    from concurrent.futures import ProcessPoolExecutor

    def submit(function: Callable[[Task], list[Outcomes]], task: Task) -> "Future[list[Outcomes]]":
        _hold_ctrl_c(is_held=True)  # a worker that starts now inherits this, until it is ready to end quietly
        try:
            return pool.submit(function, task)
        finally:
            _hold_ctrl_c(is_held=False)

    with ProcessPoolExecutor(processes, initializer=_start_worker) as pool:
        yield from _on_executor(submit, tasks, started)


def _processes(total_bytes: int, settings: Settings) -> int:
    """How many processes to use: as asked, or else as many as there is enough work to pay for."""
    if settings.jobs:
        return settings.jobs
    return min(_usable_cores(), total_bytes // _TASK_BYTES) if total_bytes >= POOL_PAYS_BYTES else 1


def run_jobs(jobs: Sequence[Job], parent: str, settings: Settings, workers: Workers) -> list[Outcomes]:
    """The outcomes of each job."""
    total, done = _cost(jobs), 0
    processes = _processes(total, settings)
    batches = _batches(jobs, min(_TASK_BYTES, total // processes))
    tasks = [Task(batch, parent, settings.of_a_job()) for batch in batches]
    processes = min(processes, len(tasks), _MOST_PROCESSES)

    def report() -> None:
        if workers.progress:
            workers.progress(done, total)

    if workers.executor:
        results = _on_executor(workers.executor.submit, tasks, report)
    elif processes > 1:
        results = _in_pool(processes, tasks, report)
    else:
        report()
        results = map(run_task, tasks)
    outcomes = []
    for task, result in zip(tasks, results, strict=True):
        outcomes += result
        done += _cost(task.jobs)
        report()
    return outcomes
