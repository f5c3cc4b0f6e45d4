"""Running jobs: here, in a pool of processes, or on the caller's executor. The order of results never changes."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from benchlog.discover.jobs import Job
from benchlog.errors import BenchlogError
from benchlog.pipeline.job import Outcome, Task, run_task
from benchlog.settings import Settings

if TYPE_CHECKING:
    from concurrent.futures import Executor

Progress = Callable[[int, int], None]
"""Called with the work done and all the work, in about bytes."""

_JOB_COST_BYTES = 30_000  # reducing a run takes as long as reading this much
_TASK_BYTES = 4 << 20
POOL_PAYS_BYTES = 24 << 20


def _cost(jobs: Sequence[Job]) -> int:
    return sum(job.size + _JOB_COST_BYTES for job in jobs)


def _batches(jobs: Sequence[Job], most_bytes: int) -> Iterator[list[Job]]:
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        size += _cost([job])
        if size >= most_bytes or job is jobs[-1]:
            yield batch
            batch, size = [], 0


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _on_executor(executor: "Executor", tasks: Sequence[Task]) -> Iterator[list[Outcome]]:
    from concurrent.futures import BrokenExecutor

    futures = []
    try:
        futures += [executor.submit(run_task, task) for task in tasks]
        yield []  # the workers exist now, so the caller may start a thread for its progress bar
        for future in futures:
            yield future.result()
    except BenchlogError:
        raise
    except Exception as error:  # each kind of executor has its own way to say that a worker is gone
        what = "died" if isinstance(error, BrokenExecutor) else f"failed ({type(error).__name__}: {error})"
        raise BenchlogError(f"a worker {what}, perhaps for want of memory. Try --jobs 1.") from error
    finally:
        for future in futures:
            future.cancel()


def _in_pool(processes: int, tasks: Sequence[Task]) -> Iterator[list[Outcome]]:
    import signal
    from concurrent.futures import ProcessPoolExecutor

    # On Ctrl-C the workers end at once and in silence.
    with ProcessPoolExecutor(processes, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL)) as pool:
        yield from _on_executor(pool, tasks)


def _here(tasks: Sequence[Task]) -> Iterator[list[Outcome]]:
    yield []
    yield from map(run_task, tasks)


def run_jobs(
    jobs: Sequence[Job], parent: str, settings: Settings, executor: "Executor | None", progress: Progress | None
) -> list[Outcome]:
    """Without `settings.jobs`, a pool starts only where there is enough work to pay for it."""
    total = _cost(jobs)
    processes = settings.jobs or (min(usable_cores(), total // _TASK_BYTES) if total >= POOL_PAYS_BYTES else 1)
    tasks = [Task(batch, parent, settings) for batch in _batches(jobs, min(_TASK_BYTES, total // processes))]
    processes = min(processes, len(tasks), 61)  # the most that Windows allows
    results = (
        _on_executor(executor, tasks) if executor else _in_pool(processes, tasks) if processes > 1 else _here(tasks)
    )
    outcomes, done = [], 0
    for cost, found in zip([0, *(_cost(task.jobs) for task in tasks)], results, strict=True):
        outcomes += found
        done += cost
        if progress:
            progress(done, total)
    return outcomes
