"""Which rows are held out, and which fold each is in: evenly by class, by group, or by time."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.rows import Array, strata_of
from rosenblatt.engine.shuffle import hold_out, permutation
from rosenblatt.messages import Refusal

_ORIGINS = 3  # the number of periods that a backtest tests
_PERIOD_OF_HOLDOUT = 0.75  # the rows of one such period, as a multiple of the share that is held out
_LONGEST_PERIOD = 0.25  # as a share of the rows


class Split(NamedTuple):
    """The rows that a model learns from and the rows that test it, as two masks over all rows."""

    trained: Array
    tested: Array

    @classmethod
    def all_trained(cls, rows: int) -> "Split":
        """Return the split in which all of ``rows`` rows train, and none is tested."""
        return cls(trained=np.ones(rows, bool), tested=np.zeros(rows, bool))


def _stratified_hold_out(labels: Array, share: float, seed: int) -> Array:
    """Return a mask that picks a random ``share`` of each class's rows."""
    seen = np.zeros(limits.CLASSES + 1, np.int64)
    return hold_out(strata_of(labels), seen, share, seed)


def _stratified_fold_numbers(labels: Array, count: int, seed: int) -> Array:
    """Return each row's fold, from 0 to ``count - 1``, with each class spread evenly over the folds.

    The rows are shuffled, sorted by class and assigned to the folds in turn. So a class may have fewer
    rows than there are folds.
    """
    shuffled = permutation(len(labels), seed, 0)
    by_class = shuffled[np.argsort(strata_of(labels)[shuffled], kind="stable")]
    fold_numbers = np.empty(len(labels), int)
    fold_numbers[by_class] = np.arange(len(labels)) % count
    return fold_numbers


@dataclass(frozen=True)
class Splitter:
    """Splits rows for training and testing. A group stays on one side, and later times are tested."""

    seed: int
    groups: Array | None = None  # one key for each row
    times: Array | None = None  # one number for each row

    def take(self, rows: Array) -> "Splitter":
        """Return the splitter for only the rows at the positions ``rows``."""
        groups = None if self.groups is None else self.groups[rows]
        times = None if self.times is None else self.times[rows]
        return Splitter(self.seed, groups, times)

    def with_groups(self, keys: Array) -> "Splitter":
        """Return a splitter that also keeps rows with equal ``keys`` together, merging linked groups."""
        if self.groups is None:
            return replace(self, groups=keys)
        from scipy.sparse import coo_array, csgraph  # a slow import, which few runs need

        # The nodes of the graph are the old groups and then the keys, and each row is an edge between them.
        old_groups, old_of_row = np.unique(self.groups, return_inverse=True)
        distinct_keys, key_of_row = np.unique(keys, return_inverse=True)
        nodes = len(old_groups) + len(distinct_keys)
        edges = (old_of_row, len(old_groups) + key_of_row)
        graph = coo_array((np.ones(len(keys)), edges), shape=(nodes, nodes))
        _, component_of_node = csgraph.connected_components(graph, directed=False)
        return replace(self, groups=component_of_node[old_of_row].astype(np.int64))

    def without_time(self) -> "Splitter":
        return replace(self, times=None)

    def _numbered_groups(self, labels: Array) -> tuple[Array, Array]:
        """Return each row's group, numbered from 0, and the label of each group's first row."""
        assert self.groups is not None
        _, first_rows, group_of_row = np.unique(self.groups, return_index=True, return_inverse=True)
        return group_of_row, labels[first_rows]

    def _share_before(self, labels: Array) -> Array:
        """Return each row's place in time, as the share of all rows that are strictly earlier.

        Splits by time cut at a level of this share. All rows of a group get the time of its earliest row, so
        that no cut divides a group. ``labels`` serves only to number the groups.
        """
        assert self.times is not None
        times = self.times
        if self.groups is not None:
            group_of_row, group_labels = self._numbered_groups(labels)
            group_starts = np.full(len(group_labels), np.inf)
            np.minimum.at(group_starts, group_of_row, times)
            # Groups that start together are ordered at random, so that a cut can fall between them.
            tie_breakers = permutation(len(group_labels), self.seed, 0)
            group_ranks = np.argsort(np.lexsort((tie_breakers, group_starts)))
            times = group_ranks[group_of_row]
        return np.searchsorted(np.sort(times), times) / len(times)

    def _held_by_time(self, labels: Array, share: float) -> Array:
        """Return a mask of the latest ``share`` of the rows. Those of the last time are always in it."""
        share_before = self._share_before(labels)
        if not share_before.any():
            raise Refusal("one_moment")
        return share_before >= min(1 - share, share_before.max())

    def _held_by_group(self, labels: Array, share: float) -> Array:
        """Return a mask of the rows of a random ``share`` of the groups, and of at least one group."""
        group_of_row, group_labels = self._numbered_groups(labels)
        groups = len(group_labels)
        if groups < 2:
            raise Refusal("few_groups", groups=groups, needed=2)
        order = permutation(groups, self.seed, 0)
        is_held = np.zeros(groups, bool)
        is_held[order] = _stratified_hold_out(group_labels[order], share, self.seed)
        if not is_held.any():
            is_held[order[-1]] = True
        return is_held[group_of_row]

    def held(self, labels: Array, share: float) -> Array:
        """Return a mask that holds out about ``share`` of the rows, whose ``labels`` are given."""
        if share and self.times is not None:
            return self._held_by_time(labels, share)
        if share and self.groups is not None:
            return self._held_by_group(labels, share)
        return _stratified_hold_out(labels, share, self.seed)

    def _folds_by_time(self, labels: Array, count: int) -> list[Split]:
        """Cut the rows into ``count + 1`` periods. Each fold tests one, and trains on all before it."""
        periods = (self._share_before(labels) * (count + 1)).astype(int)
        folds = [Split(trained=periods < n, tested=periods == n) for n in np.unique(periods)[1:]]
        if not folds:
            raise Refusal("one_moment")
        return folds

    def origins(self, labels: Array, holdout: float) -> list[Split]:
        """Return the splits of a rolling backtest: each tests one late period, and trains on all before it.

        A period has three quarters of the share ``holdout`` of the rows. Ties may leave fewer, or none.
        """
        if not holdout:
            return []
        share_before = self._share_before(labels)
        period = min(_PERIOD_OF_HOLDOUT * holdout, _LONGEST_PERIOD)
        starts = np.minimum(1 - period * np.arange(_ORIGINS, 0, -1), share_before.max())
        periods = np.searchsorted(starts - 1e-9, share_before)
        splits = [Split(trained=periods < n, tested=periods == n) for n in range(1, _ORIGINS + 1)]
        return [split for split in splits if split.trained.any() and split.tested.any()]

    def folds(self, labels: Array, count: int) -> list[Split]:
        """Return ``count`` folds for a cross-validation. Too few rows or groups are refused.

        With times, each fold is tested on what follows its training rows, and ties may leave fewer folds.
        """
        if count > len(labels):
            raise Refusal("few_rows_for_folds", folds=count, rows=len(labels))
        if self.times is not None:
            return self._folds_by_time(labels, count)
        if self.groups is None:
            fold_of_row = _stratified_fold_numbers(labels, count, self.seed)
        else:
            group_of_row, group_labels = self._numbered_groups(labels)
            if count > len(group_labels):
                raise Refusal("few_groups", groups=len(group_labels), needed=count)
            fold_of_row = _stratified_fold_numbers(group_labels, count, self.seed)[group_of_row]
        return [Split(trained=fold_of_row != n, tested=fold_of_row == n) for n in range(count)]

    def up_to(self, count: int, labels: Array) -> list[Split]:
        """Return ``count`` folds, or as many as the rows, groups and times allow, which may be none."""
        possible = len(labels) if self.groups is None else len(np.unique(self.groups))
        if possible < 2:
            return []
        try:
            return self.folds(labels, min(count, possible))
        except Refusal:
            return []
