"""Which rows are held out, and which fold each is in: evenly by class, by group, or by time."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.rows import Array, strata_of
from rosenblatt.engine.shuffle import hold_out, permutation
from rosenblatt.messages import Refusal


class Split(NamedTuple):
    """Two masks over the same rows."""

    trained: Array
    tested: Array

    @classmethod
    def all_trained(cls, rows: int) -> "Split":
        """Return the split in which all of ``rows`` rows train, and none is tested."""
        return cls(trained=np.ones(rows, bool), tested=np.zeros(rows, bool))


def _held_evenly(labels: Array, share: float, seed: int) -> Array:
    return hold_out(strata_of(labels), np.zeros(limits.CLASSES + 1, np.int64), share, seed)


def _fold_numbers(labels: Array, count: int, seed: int) -> Array:
    """Each class's rows are dealt round in random order, so a rare class needs no row for every fold."""
    order = permutation(len(labels), seed, 0)
    numbers = np.empty(len(labels), int)
    numbers[order[np.argsort(strata_of(labels)[order], kind="stable")]] = np.arange(len(labels)) % count
    return numbers


@dataclass(frozen=True)
class Splitter:
    seed: int
    groups: Array | None = None  # for each row
    times: Array | None = None

    def take(self, rows: Array) -> "Splitter":
        groups, times = (None if column is None else column[rows] for column in (self.groups, self.times))
        return Splitter(self.seed, groups, times)

    def without_time(self) -> "Splitter":
        return replace(self, times=None)

    def _units(self, labels: Array) -> tuple[Array, Array]:
        """Return each row's group, numbered from 0, and each group's first label."""
        _, first, numbers = np.unique(self.groups, return_index=True, return_inverse=True)  # type: ignore[call-overload]
        return numbers, labels[first]

    def _share_before(self, labels: Array) -> Array:
        """Return for each row the share of rows that are earlier. A group's time is that of its first row."""
        moments: Any = self.times
        if self.groups is not None:
            group, kinds = self._units(labels)
            starts = np.full(len(kinds), np.inf)
            np.minimum.at(starts, group, moments)
            moments = np.argsort(np.lexsort((permutation(len(kinds), self.seed, 0), starts)))[group]
        return np.searchsorted(np.sort(moments), moments) / len(moments)

    def held(self, labels: Array, share: float) -> Array:
        """Return a mask of the rows to hold out."""
        if not share or (self.groups is None and self.times is None):
            return _held_evenly(labels, share, self.seed)
        if self.times is not None:
            before = self._share_before(labels)
            if not before.any():
                raise Refusal("one_moment")
            return before >= min(1 - share, before.max())
        group, kinds = self._units(labels)
        if len(kinds) < 2:
            raise Refusal("few_groups", groups=len(kinds), needed=2)
        order = permutation(len(kinds), self.seed, 0)
        held = np.zeros(len(kinds), bool)
        held[order] = _held_evenly(kinds[order], share, self.seed)
        if not held.any():
            held[order[-1]] = True
        return held[group]

    def folds(self, labels: Array, count: int) -> list[Split]:
        """Return the splits of a cross-validation.

        By time, each is tested on what follows its training rows.
        """
        if count > len(labels):
            raise Refusal("few_rows_for_folds", folds=count, rows=len(labels))
        if self.times is not None:
            numbers = (self._share_before(labels) * (count + 1)).astype(int)
            folds = [Split(numbers < n, numbers == n) for n in np.unique(numbers)[1:]]
            if not folds:
                raise Refusal("one_moment")
            return folds
        if self.groups is None:
            numbers = _fold_numbers(labels, count, self.seed)
        else:
            group, kinds = self._units(labels)
            if count > len(kinds):
                raise Refusal("few_groups", groups=len(kinds), needed=count)
            numbers = _fold_numbers(kinds, count, self.seed)[group]
        return [Split(numbers != n, numbers == n) for n in range(count)]

    def up_to(self, count: int, labels: Array) -> list[Split]:
        """Return ``count`` folds, or as many as the rows allow, which may be none."""
        units = len(labels) if self.groups is None else len(np.unique(self.groups))
        try:
            return self.folds(labels, min(count, units)) if units > 1 else []
        except Refusal:
            return []
