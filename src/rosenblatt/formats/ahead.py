"""Computing the next items of a stream on other threads, while the caller uses the current one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def mapped_ahead(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Yield ``function(item)`` for each item in order, computing up to ``threads`` results in advance.

    This saves time only if the function releases the GIL.
    """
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
