"""Preparing the next pieces of a stream on other threads, while the caller uses the present one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def mapped_ahead(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like ``map``, but compute ``threads`` results in advance. This pays if the function frees the GIL."""
    pending: deque[Future] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # The garbage collector may close an abandoned stream inside a thread that is just starting. To wait
        # for another thread there is a deadlock.
        pool.shutdown(wait=False, cancel_futures=True)
