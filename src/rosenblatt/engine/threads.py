"""Sharing short pieces of compiled work among threads, from a pool that lasts as long as the process."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from os import getpid
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _cores_of(process: int) -> int:
    """Return the cores for a process id. A forked worker is often pinned to fewer than its parent has."""
    from joblib import cpu_count

    return int(cpu_count())


def usable_cores() -> int:
    """Return how many cores this process may use, within its CPU affinity and its container's quota."""
    return _cores_of(getpid())


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return the thread pool for a process id. A forked process has none of its parent's threads."""
    return ThreadPoolExecutor(usable_cores())


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """Return ``[work(item) for item in items]``, worked out on up to ``threads`` threads.

    The calling thread is one of them, so the work goes on even while the pool is busy.
    """
    if threads == 1:
        return list(map(work, items))
    waiting = list(enumerate(items))[::-1]
    results: dict[int, Result] = {}

    def take_items() -> None:
        while True:
            try:
                n, item = waiting.pop()
            except IndexError:
                return
            results[n] = work(item)

    helpers = [_pool(getpid()).submit(take_items) for _ in range(min(threads, len(waiting)) - 1)]
    try:
        take_items()
    finally:  # even after Ctrl-C, no thread may go on changing what the caller is about to restore
        waiting.clear()
        begun = [helper for helper in helpers if not helper.cancel()]
        wait(begun)
    for helper in begun:
        helper.result()
    return [results[n] for n in range(len(results))]
