"""Training one-vs-rest classes on several threads. The classes are independent, so the result is the same."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from rosenblatt.engine.learners.steps import NO_BUDGET, StepRule, visit_rows
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import KernelWeights
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.scoring import BROKEN

# A call on threads gets this many times the usual rows, since it starts threads and may copy the weights.
LONGER_CALL = 10
_LEAST_CLASSES = 2  # for each thread
_LEAST_WORK = 2_000_000  # multiplications in a call. With fewer, threads do not pay
_ENTRIES_PER_FEATURE = 4  # with fewer, copying the weights costs more than the threads save


def threads_that_pay(state: LinearState, batch: Batch, rows: int, most: int) -> int:
    """Return how many threads, up to ``most``, are worth using to train on ``rows`` rows of the batch."""
    classes, width = state.shape
    entries = rows * batch.rows.entries // batch.rows.count
    if entries * classes < _LEAST_WORK or entries < _ENTRIES_PER_FEATURE * width:
        return 1
    return max(1, min(most, classes // _LEAST_CLASSES))


def advance(state: LinearState, batch: Batch, order: Array, rule: StepRule, threads: int) -> int:
    """Train on the rows in ``order``, with the classes shared among threads. Return the number of updates."""
    all_weights = state.kernel_weights
    layout = "C" if state.weights.flags.c_contiguous else "F"

    def learn(class_range: tuple[int, int]) -> tuple[int, int]:
        """Train the classes in ``range(first, stop)``. Return the rows visited and the updates made."""
        first, stop = class_range
        views = [array[first:stop] if array.size else array for array in all_weights]
        # The kernel needs contiguous arrays, so a view that is not is copied, and later copied back.
        weights = KernelWeights(*(np.require(view, requirements=[layout]) for view in views))  # type: ignore[list-item]
        result = visit_rows(
            batch.rows.data,
            batch.labels,
            batch.weights,
            order,
            weights,
            state.steps,
            rule._replace(first_class=first),
            0,
            NO_BUDGET,
            np.empty_like(weights.bias),
        )
        for view, array in zip(views, weights):
            if array is not view:
                view[...] = array
        return result

    boundaries = [n * len(state.bias) // threads for n in range(threads + 1)]
    first_range, *other_ranges = pairwise(boundaries)
    with ThreadPoolExecutor(threads - 1) as pool:
        pending = pool.map(learn, other_ranges)
        results = [learn(first_range), *pending]
    broken_at = [visited for visited, updates in results if updates == BROKEN]
    if broken_at:
        raise batch.rows.fault(order[min(broken_at)])
    state.steps += len(order)
    return sum(updates for _, updates in results)
