"""Training one-vs-rest classes on several threads. The classes are independent, so the result is the same."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from rosenblatt.engine.learners.steps import NO_BUDGET, StepRule, visit_rows
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import KernelWeights
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.scoring import BROKEN

LONGER_STRETCH = 10  # times the usual number of rows, since a call starts threads and may copy the weights
_LEAST_CLASSES = 2  # for a thread
_LEAST_WORK = 2_000_000  # multiplications
_ENTRIES_A_COPY = 4  # with fewer entries for each feature, copying the weights costs more than it saves


def threads_that_pay(state: LinearState, batch: Batch, rows: int, most: int) -> int:
    classes, width = state.shape
    entries = rows * batch.rows.entries // batch.rows.count
    if entries * classes < _LEAST_WORK or entries < _ENTRIES_A_COPY * width:
        return 1
    return max(1, min(most, classes // _LEAST_CLASSES))


def advance(state: LinearState, batch: Batch, order: Array, rule: StepRule, threads: int) -> int:
    """Learn from the rows in ``order``, and return the number of updates."""
    whole = state.kernel_weights
    layout = "C" if state.weights.flags.c_contiguous else "F"

    def learn(classes: tuple[int, int]) -> tuple[int, int]:
        views = [array[slice(*classes)] if array.size else array for array in whole]
        share = KernelWeights(*(np.require(view, requirements=[layout]) for view in views))  # type: ignore[list-item]
        rows = batch.rows.data, batch.labels, batch.weights, order
        shifted_rule = rule._replace(first_class=classes[0])
        scores = np.empty_like(share.bias)
        result = visit_rows(*rows, share, state.steps, shifted_rule, 0, NO_BUDGET, scores)
        for view, array in zip(views, share):
            if array is not view:
                view[...] = array
        return result

    first, *others = pairwise(n * len(state.bias) // threads for n in range(threads + 1))
    with ThreadPoolExecutor(threads - 1) as pool:
        pending = pool.map(learn, others)
        results = [learn(first), *pending]
    if faults := [visited for visited, updates in results if updates == BROKEN]:
        raise batch.rows.fault(order[min(faults)])
    state.steps += len(order)
    return sum(updates for _, updates in results)
