"""The weights of all features, in one pool of floats.

Most features have met two or three tags. Such a *sparse* feature holds a short list of (tag, weight) pairs,
whose capacity is a power of two. The few that have met many tags are *dense*: they hold a weight for every
tag, which vector instructions add.

A feature's *handle* is one integer that says where its weights are. The low 15 bits count its pairs or, if
it is dense, its weights. The next bit is set if it is dense. The bits above are its start in the pool.
The handle 0 has no weights.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import int64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, load, prefetch, splat, store

Array = np.ndarray

# The three fields of a handle.
_SIZE_MASK = 2**15 - 1
_DENSE_BIT = 2**15
_START_SHIFT = 16

SLACK = 16  # adding one weight takes at most 2 x tags + SLACK floats of the pool
# A list may always have this many pairs, and otherwise one pair for every _TAGS_PER_PAIR tags.
_SHORT_LIST = 4
_TAGS_PER_PAIR = 8
_MOST_ALL_DENSE_TAGS = 24
_ABSENT = -1  # the position of a weight that a feature does not have


@dataclass
class FeatureWeights:
    """Weights in the flat form that a file holds: feature n owns the next ``counts[n]`` tags and weights."""

    keys: Array
    counts: Array
    tags: Array
    weights: Array
    totals: Array | None = None  # for each weight, the sum of step number x change, which gives its average

    def where(self, is_kept: Array) -> "FeatureWeights":
        """Return only the weights at which ``is_kept`` is True, and drop the features that have none left."""
        feature_of_weight = np.repeat(np.arange(len(self.keys)), self.counts)
        counts = np.bincount(feature_of_weight[is_kept], minlength=len(self.keys))
        has_weights = counts > 0
        totals = None if self.totals is None else self.totals[is_kept]
        return FeatureWeights(
            self.keys[has_weights], counts[has_weights], self.tags[is_kept], self.weights[is_kept], totals
        )


class WeightPool(NamedTuple):
    """The weights of all features in one array of floats, in which the kernels can update and add them."""

    handles: Array  # by feature number, where that feature's weights are
    floats: Array  # the weights, and the tags of the sparse features' pairs
    totals: Array  # beside each weight, the sum of step number x change
    used: Array  # a single number: how many floats are taken


@part
def prefetch_weights(floats: Array, handle: int) -> None:
    """Start loading a feature's weights from the pool into the CPU's cache, ahead of their use."""
    start = handle >> _START_SHIFT
    further = LANES if handle & _DENSE_BIT else 2  # the weights may cross into the next cache line
    prefetch(floats, start)
    prefetch(floats, start + further)


@part
def add_scores(floats: Array, handle: int, value: np.float32, scores: Array) -> None:
    """Add ``value`` times a feature's weights to the score of each tag.

    ``handle`` locates the weights in the pool's ``floats``. ``scores`` must be padded to whole SIMD vectors.
    """
    start = handle >> _START_SHIFT
    size = handle & _SIZE_MASK
    if handle & _DENSE_BIT:
        for tag in range(0, size, LANES):
            weights = load(floats, start + tag, size - tag)
            store(scores, tag, LANES, load(scores, tag, LANES) + splat(value) * weights)
    else:
        for pair in range(uintp(start), uintp(start + 2 * size), uintp(2)):
            pair_tag = uintp(np.int32(floats[pair]))
            scores[pair_tag] += value * floats[pair + uintp(1)]


@part
def _longest_list(tag_count: int) -> int:
    """Return the most (tag, weight) pairs that a feature holds before it gets a weight for every tag."""
    return max(_SHORT_LIST, tag_count // _TAGS_PER_PAIR)


@part
def _find_weight(floats: Array, handle: int, tag: int) -> int:
    """Return the position in the pool of a feature's weight for a tag, or _ABSENT if it has none."""
    start = handle >> _START_SHIFT
    size = handle & _SIZE_MASK
    if handle & _DENSE_BIT:
        return start + tag if tag < size else _ABSENT
    position = _ABSENT
    for pair in range(start, start + 2 * size, 2):
        position = pair + 1 if floats[pair] == tag else position
    return position


@part
def _make_dense(pool: WeightPool, feature: int, tag_count: int) -> int:
    """Move a feature's weights to the end of the pool, with a place for every tag. Return their new start."""
    handle = pool.handles[feature]
    old_start = handle >> _START_SHIFT
    new_start = pool.used[0]
    for n in range(handle & _SIZE_MASK):
        if handle & _DENSE_BIT:  # it became dense when there were fewer tags
            tag = n
            old_position = old_start + n
        else:
            tag = int64(pool.floats[old_start + 2 * n])
            old_position = old_start + 2 * n + 1
        pool.floats[new_start + tag] = pool.floats[old_position]
        pool.totals[new_start + tag] = pool.totals[old_position]
    pool.used[0] = new_start + tag_count
    pool.handles[feature] = (new_start << _START_SHIFT) | _DENSE_BIT | tag_count
    return new_start


@part
def _append_pair(pool: WeightPool, feature: int, tag: int) -> int:
    """Add a pair of (tag, weight 0) to a feature's list, and return the weight's position in the pool.

    A full list first moves to the end of the pool, where it gets twice the capacity.
    """
    start = pool.handles[feature] >> _START_SHIFT
    size = pool.handles[feature] & _SIZE_MASK
    is_full = size != 1 and (size & (size - 1)) == 0  # the capacities are 0, 2, 4, 8, ...
    if is_full:
        new_start = pool.used[0]
        for n in range(2 * size):
            pool.floats[new_start + n] = pool.floats[start + n]
            pool.totals[new_start + n] = pool.totals[start + n]
        capacity = 2 * max(size, 1)
        pool.used[0] = new_start + 2 * capacity
        start = new_start
    pool.floats[start + 2 * size] = tag
    pool.handles[feature] = (start << _START_SHIFT) | (size + 1)
    return start + 2 * size + 1


@part
def add_weight(pool: WeightPool, feature: int, tag: int, change: float, total: float, tag_count: int) -> None:
    """Add ``change`` to a feature's weight for one tag, and ``total`` to that weight's total for averaging.

    The weight is created if need be, so the pool must have ``2 * tag_count + SLACK`` floats free.
    """
    handle = pool.handles[feature]
    position = _find_weight(pool.floats, handle, tag)
    if position == _ABSENT:
        if handle & _DENSE_BIT or (handle & _SIZE_MASK) >= _longest_list(tag_count):
            position = _make_dense(pool, feature, tag_count) + tag
        else:
            position = _append_pair(pool, feature, tag)
    pool.floats[position] += change
    pool.totals[position] += total


@kernel
def add_weights(pool: WeightPool, features: Array, tags: Array, changes: Array, tag_count: int) -> None:
    """Add ``changes[n]`` to the weight of ``features[n]`` for ``tags[n]``, and leave the totals alone."""
    for n in range(len(features)):
        add_weight(pool, features[n], tags[n], changes[n], 0.0, tag_count)


@kernel
def _fill(
    pool: WeightPool, counts: Array, tags: Array, weights: Array, totals: Array, tag_count: int
) -> None:
    """Copy flat weights into an empty pool. Each feature owns the next ``counts[feature]`` of them."""
    source = 0
    for feature in range(len(counts)):
        start = pool.used[0]
        count = counts[feature]
        is_dense = count > _longest_list(tag_count)
        for n in range(count):
            if is_dense:
                position = start + tags[source]
            else:
                pool.floats[start + 2 * n] = tags[source]
                position = start + 2 * n + 1
            pool.floats[position] = weights[source]
            pool.totals[position] = totals[source]
            source += 1

        # Feature numbers start at 1.
        if is_dense:
            pool.handles[feature + 1] = (start << _START_SHIFT) | _DENSE_BIT | tag_count
            pool.used[0] += tag_count
        else:
            capacity = 2
            while capacity < count:
                capacity *= 2
            pool.handles[feature + 1] = (start << _START_SHIFT) | count
            pool.used[0] += 2 * capacity


def pool_of(flat: FeatureWeights, tag_count: int) -> WeightPool:
    """Return a pool with the given weights, in which the features are numbered in order from 1."""
    counts = flat.counts.astype(np.int64)
    is_dense = counts > max(_SHORT_LIST, tag_count // _TAGS_PER_PAIR)
    list_floats = 4 * np.maximum(counts, 1)  # two floats a pair, and at most twice the capacity needed
    size = int(np.where(is_dense, tag_count, list_floats).sum())
    pool = WeightPool(
        handles=np.zeros(len(counts) + 1, np.int64),
        floats=np.zeros(size, np.float32),
        totals=np.zeros(size),
        used=np.zeros(1, np.int64),
    )
    totals = np.zeros(len(flat.tags)) if flat.totals is None else flat.totals
    _fill(pool, counts, flat.tags.astype(np.int64), flat.weights.astype(np.float32), totals, tag_count)
    return pool


def frozen_pool_of(flat: FeatureWeights, tag_count: int) -> tuple[Array, Array]:
    """Return each feature's handle, and the pool's floats, for weights that will only be read.

    With few tags every feature is dense. That takes little more room, and adding it mispredicts no branch.
    """
    if tag_count > _MOST_ALL_DENSE_TAGS:
        pool = pool_of(flat, tag_count)
        return pool.handles[1:], pool.floats
    starts = np.arange(len(flat.keys), dtype=np.int64) * tag_count
    floats = np.zeros(len(starts) * tag_count, np.float32)
    floats[np.repeat(starts, flat.counts) + flat.tags] = flat.weights
    return (starts << _START_SHIFT) | _DENSE_BIT | tag_count, floats


def enlarged(pool: WeightPool, feature_count: int = 0, free_floats: int = 0) -> WeightPool:
    """Return the pool, grown if need be to have ``feature_count`` handles and ``free_floats`` unused."""
    if len(pool.handles) <= feature_count:
        pool = pool._replace(handles=np.pad(pool.handles, (0, feature_count + 1)))
    if len(pool.floats) < pool.used[0] + free_floats:
        padding = (0, len(pool.floats) + free_floats)
        pool = pool._replace(floats=np.pad(pool.floats, padding), totals=np.pad(pool.totals, padding))
    return pool


@kernel
def _list_weights(handles: Array, floats: Array, tags: Array, positions: Array) -> None:
    """Write the tag, and the position in the pool, of every weight of the features with these handles."""
    count = 0
    for handle in handles:
        start = handle >> _START_SHIFT
        for n in range(handle & _SIZE_MASK):
            if handle & _DENSE_BIT:
                tags[count] = n
                positions[count] = start + n
            else:
                tags[count] = int64(floats[start + 2 * n])
                positions[count] = start + 2 * n + 1
            count += 1


def weights_of(pool: WeightPool, keys: Array, numbers: Array | slice) -> FeatureWeights:
    """Copy the weights of some features out of the pool. ``keys`` and ``numbers`` both list those features.

    A weight that is 0, and has a total of 0, is left out.
    """
    handles = pool.handles[numbers]
    counts = handles & _SIZE_MASK
    tags, positions = np.empty((2, counts.sum()), np.int64)
    _list_weights(handles, pool.floats, tags, positions)
    weights = pool.floats[positions]
    totals = pool.totals[positions]
    return FeatureWeights(keys, counts, tags, weights, totals).where((weights != 0) | (totals != 0))
