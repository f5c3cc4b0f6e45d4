"""Taking a batch of jobs through the pipeline side by side.

A short run passes once through a lot of code, so the processor's caches are cold at every line of it. Taking all
the jobs of a batch through one stage before the next halves their cost. A function is cut into stages with a bare
`yield`, and called with `yield from`; jobs share nothing, so the results are the same either way.
"""

from collections.abc import Generator, Sequence
from typing import TypeVar

T = TypeVar("T")
Staged = Generator[None, None, T]


def side_by_side(calls: Sequence[Staged[T]]) -> list[T]:
    results: dict[int, T] = {}
    running = dict(enumerate(calls))
    while running:
        for index, call in list(running.items()):
            try:
                next(call)
            except StopIteration as end:
                results[index] = end.value
                del running[index]
    return [results[index] for index in range(len(calls))]
