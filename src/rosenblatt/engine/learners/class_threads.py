"""One-vs-rest classes learn apart from one another, so threads can share them out with the same result."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np

from rosenblatt.engine.learners.steps import NO_BUDGET, visit_rows
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.row_ops import Weights
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.scoring import BROKEN

LONGER_STRETCH = 10  # times the usual, since each one starts threads and may copy the weights
_LEAST_CLASSES = 2  # for a thread
_LEAST_WORK = 2_000_000  # multiplications
_ENTRIES_A_COPY = 4  # for each feature, that make it worth copying the weights


def threads_that_pay(state: LinearState, batch: Batch, rows: int, most: int) -> int:
    classes, width = state.shape
    entries = rows * batch.rows.entries // batch.rows.count
    if entries * classes < _LEAST_WORK or entries < _ENTRIES_A_COPY * width:
        return 1
    return max(1, min(most, classes // _LEAST_CLASSES))


def advance(state: LinearState, batch: Batch, order: Array, rule: Any, threads: int) -> int:
    """The updates made on these rows."""
    whole, layout = state.changing, "C" if state.weights.flags.c_contiguous else "F"

    def learn(span: tuple[int, int]) -> tuple[int, int]:
        views = [array[slice(*span)] if array.size else array for array in whole]
        own = Weights(*(np.require(view, requirements=[layout]) for view in views))  # type: ignore[list-item]
        rows = batch.rows.data, batch.labels, batch.weights, order
        its_rule, scores = rule._replace(first_class=span[0]), np.empty_like(own.bias)
        result = visit_rows(*rows, own, state.steps, its_rule, 0, NO_BUDGET, scores)
        for view, array in zip(views, own):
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
