"""Running jobs: here, in a pool of processes, or on the caller's executor. The order of results never changes."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct

from benchlog.analyze.runs.jobs import Outcomes
from benchlog.errors import BenchlogError, BugError
from benchlog.model.jobs import Job
from benchlog.pipeline.job import Task, run_task
from benchlog.settings import Settings

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

    Submit = Callable[[Task], Future[list[Outcomes]]]

Progress = Callable[[int, int], None]
"""Called with the work done and all the work, in about bytes."""

_JOB_COST_BYTES = 30_000  # reducing a run takes as long as reading this much
_TASK_BYTES = 4 << 20  # a judgement: large beside the cost of sending a task, and small enough to share out evenly
_MOST_PROCESSES = 61  # as many as Windows allows
POOL_PAYS_BYTES = 24 << 20  # a judgement: less is read in a few tenths of a second, which starting processes would eat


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


def _results(submit: "Submit", tasks: Sequence[Task], started: Callable[[], None]) -> Iterator[list[Outcomes]]:
    """Submits all the tasks, and gives their results in order."""
    from concurrent.futures import BrokenExecutor

    try:
        futures = list(map(submit, tasks))
        started()  # only now may a progress bar start its thread, since the workers are forked
        for future in futures:
            yield future.result()
    except (BenchlogError, BugError):
        raise
    except Exception as error:  # each kind of executor has its own way to say that a worker is gone
        what = "died" if isinstance(error, BrokenExecutor) else f"failed ({type(error).__name__}: {error})"
        raise BenchlogError(f"a worker {what}, perhaps for want of memory. Try --jobs 1.") from error


@contextmanager
def _on_executor(executor: "Executor") -> Iterator["Submit"]:
    """Submits tasks to the caller's executor. After an error, those that still wait are cancelled."""
    with ExitStack() as stack:

        def submit(task: Task) -> "Future[list[Outcomes]]":
            future = executor.submit(run_task, task)
            stack.callback(future.cancel)
            return future

        yield submit


def _hold_ctrl_c(*, is_held: bool) -> None:
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK if is_held else signal.SIG_UNBLOCK, [signal.SIGINT])


def _start_worker() -> None:
    """Makes a worker end without a message on Ctrl-C, and as soon as its parent is gone."""
    import threading
    from multiprocessing import parent_process

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    parent = parent_process()
    assert parent

    def follow_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()


def _run_in_worker(task: Task) -> list[Outcomes]:
    """Lets Ctrl-C end the worker only inside a task. If it died while it sent a result, the pool would wait forever."""
    _hold_ctrl_c(is_held=False)
    try:
        return run_task(task)
    finally:
        _hold_ctrl_c(is_held=True)


@contextmanager
def _in_pool(processes: int) -> Iterator["Submit"]:
    """Submits tasks to a new pool of processes."""
    from concurrent.futures import ProcessPoolExecutor

    def submit(task: Task) -> "Future[list[Outcomes]]":
        _hold_ctrl_c(is_held=True)  # a worker that starts now inherits this
        try:
            return pool.submit(_run_in_worker, task)
        finally:
            _hold_ctrl_c(is_held=False)

    pool = ProcessPoolExecutor(processes, initializer=_start_worker)
    try:
        yield submit
    finally:
        # The pool's own thread cancels what waits. When a worker dies, that thread fails every future, and on Python
        # 3.11 it crashes with InvalidStateError on one that another thread has cancelled.
        pool.shutdown(cancel_futures=True)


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

    outcomes = []
    with ExitStack() as stack:
        if workers.executor or processes > 1:
            submit = stack.enter_context(_on_executor(workers.executor) if workers.executor else _in_pool(processes))
            results = _results(submit, tasks, report)
        else:
            report()
            results = map(run_task, tasks)
        for task, result in zip(tasks, results, strict=True):
            outcomes += result
            done += _cost(task.jobs)
            report()
    return outcomes
