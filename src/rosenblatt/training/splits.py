"""Which rows are held out, and which fold each is in."""

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import hold_out, permutation
from rosenblatt.messages import Refusal


class HoldOut:
    """Evenly by class, in whatever pieces the rows come."""

    def __init__(self, share: float, seed: int) -> None:
        self._share, self._seed = share, seed
        self._seen = np.zeros(limits.CLASSES + 1, np.int64)

    def __call__(self, labels: Array) -> Array:
        return hold_out(labels, self._seen, self._share, self._seed)


def fold_numbers(labels: Array, count: int, seed: int) -> Array:
    """Each class's rows are dealt round in random order, so a rare class needs no row for every fold."""
    if count > len(labels):
        raise Refusal("few_rows_for_folds", folds=count, rows=len(labels))
    order = permutation(len(labels), seed, 0)
    numbers = np.empty(len(labels), int)
    numbers[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % count
    return numbers


def folds(labels: Array, count: int, seed: int) -> list[tuple[Array, Array]]:
    """For each fold, which rows it trains on and which it tests."""
    numbers = fold_numbers(labels, count, seed)
    return [(numbers != n, numbers == n) for n in range(count)]
