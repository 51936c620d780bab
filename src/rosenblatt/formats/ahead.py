"""Working on the next pieces of a stream while the caller uses this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def mapped_ahead(function: Callable[[Any], T], items: Iterable, threads: int) -> Iterator[T]:
    """``map``, in order, with ``threads`` results in the making. It pays where the function frees the GIL."""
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
