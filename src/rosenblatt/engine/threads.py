"""Sharing short pieces of compiled work among threads, which are kept so that starting them costs nothing."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from os import cpu_count, getpid
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, and gets new ones."""
    return ThreadPoolExecutor(cpu_count())


def side_by_side(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """Return each item's result, in order. This thread works too, so a busy pool delays nothing."""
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
