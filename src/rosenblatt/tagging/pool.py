"""The features' weights, in one pool of floats.

Most features have met two or three tags, and hold a short list of (tag, weight). The few that have met
many hold a weight for every tag, which vector instructions add. A feature's handle is its start in the pool
times 2^16, plus the length of its list, or DENSE and the number of its tags. Handle 0 has no weights.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, load, prefetch, splat, store

Array = np.ndarray
DENSE = 2**15
SLACK = 16  # a new weight takes at most so much more of the pool than two floats a tag


class Store(NamedTuple):
    handles: Array
    pool: Array
    totals: Array
    used: Array  # one number: how much of the pool


@dataclass
class Entries:
    """Weights in plain form: feature n has the next ``counts[n]`` of the tags and weights."""

    keys: Array
    counts: Array
    tags: Array
    weights: Array
    totals: Array  # of step number x change, for the average

    def where(self, kept: Array) -> "Entries":
        counts = np.bincount(
            np.repeat(np.arange(len(self.keys)), self.counts)[kept], minlength=len(self.keys)
        )
        return Entries(
            self.keys[counts > 0], counts[counts > 0], self.tags[kept], self.weights[kept], self.totals[kept]
        )


@part
def expect_weights(pool: Array, handle: int) -> None:
    prefetch(pool, handle >> 16)
    prefetch(pool, (handle >> 16) + (LANES if handle & DENSE else 2))


@part
def add_scores(pool: Array, handle: int, amount: Any, scores: Array) -> None:
    """``scores`` has room for whole vectors."""
    start, size = handle >> 16, handle & (DENSE - 1)
    if handle & DENSE:
        for k in range(0, size, LANES):
            store(scores, k, LANES, load(scores, k, LANES) + splat(amount) * load(pool, start + k, size - k))
    else:
        for p in range(uintp(start), uintp(start + 2 * size), uintp(2)):
            scores[uintp(np.int32(pool[p]))] += amount * pool[p + uintp(1)]


@part
def _longest_list(tags: int) -> int:
    return max(4, tags // 8)


@part
def add_weight(store: Store, feature: int, tag: int, change: float, total: float, tags: int) -> None:
    """The pool must have room. A list moves to the end when it doubles."""
    handles, pool, totals, used = store
    start, size, dense = (
        handles[feature] >> 16,
        handles[feature] & (DENSE - 1),
        (handles[feature] & DENSE) != 0,
    )
    at = start + tag if dense and tag < size else -1
    for p in range(start, start if dense else start + 2 * size, 2):
        at = p + 1 if pool[p] == tag else at
    if at < 0 and (dense or size >= _longest_list(tags)):
        new = used[0]
        for n in range(size):
            old = start + n if dense else start + 2 * n + 1
            k = n if dense else np.int64(pool[old - 1])
            pool[new + k], totals[new + k] = pool[old], totals[old]
        at, used[0], handles[feature] = new + tag, new + tags, new << 16 | DENSE | tags
    elif at < 0:
        if size != 1 and size & (size - 1) == 0:
            for n in range(2 * size):
                pool[used[0] + n], totals[used[0] + n] = pool[start + n], totals[start + n]
            start, used[0] = used[0], used[0] + 4 * max(size, 1)
        at, pool[start + 2 * size], handles[feature] = start + 2 * size + 1, tag, start << 16 | size + 1
    pool[at] += change
    totals[at] += total


@kernel
def _fill(store: Store, counts: Array, tags: Array, weights: Array, totals: Array, tag_count: int) -> None:
    handles, pool, sums, used = store
    e = 0
    for feature in range(len(counts)):
        start, count = used[0], counts[feature]
        dense, room = count > _longest_list(tag_count), 2
        while room < count:
            room *= 2
        handles[feature + 1] = start << 16 | (DENSE | tag_count if dense else count)
        for n in range(count):
            at = start + tags[e] if dense else start + 2 * n + 1
            if not dense:
                pool[at - 1] = tags[e]
            pool[at], sums[at] = weights[e], totals[e]
            e += 1
        used[0] += tag_count if dense else 2 * room


@kernel
def _list(handles: Array, pool: Array, tags: Array, places: Array) -> None:
    e = 0
    for handle in handles:
        start, dense = handle >> 16, handle & DENSE
        for n in range(handle & (DENSE - 1)):
            places[e] = start + n if dense else start + 2 * n + 1
            tags[e] = n if dense else np.int64(pool[start + 2 * n])
            e += 1


class Pool:
    def __init__(self, entries: Entries, tags: int) -> None:
        counts = entries.counts.astype(np.int64)
        size = int(np.where(counts > max(4, tags // 8), tags, 4 * np.maximum(counts, 1)).sum())
        self.handles, self.used = np.zeros(len(counts) + 1, np.int64), np.zeros(1, np.int64)
        self.pool, self.totals = np.zeros(size, np.float32), np.zeros(size)
        _fill(
            self.store,
            counts,
            entries.tags.astype(np.int64),
            entries.weights.astype(np.float32),
            entries.totals,
            tags,
        )

    @property
    def store(self) -> Store:
        return Store(self.handles, self.pool, self.totals, self.used)

    def make_room(self, features: int, floats: int) -> None:
        if len(self.handles) <= features:
            self.handles = np.r_[self.handles, np.zeros(features + 1, np.int64)]
        if len(self.pool) < self.used[0] + floats:
            more = len(self.pool) + floats
            pool, totals = (np.r_[array, np.zeros(more, array.dtype)] for array in (self.pool, self.totals))
            self.__dict__.update(pool=pool, totals=totals)  # at once, whenever Ctrl-C strikes

    def entries(self, keys: Array, numbers: Any) -> Entries:
        handles = self.handles[numbers]
        counts = handles & (DENSE - 1)
        tags, places = np.empty((2, counts.sum()), np.int64)
        _list(handles, self.pool, tags, places)
        every = Entries(keys, counts, tags, self.pool[places], self.totals[places])
        return every.where((every.weights != 0) | (every.totals != 0))
