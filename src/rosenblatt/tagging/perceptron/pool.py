"""The features' weights, in one pool of floats.

Most features have met two or three tags, and hold a short list of (tag, weight). The few that have met
many hold a weight for every tag, which vector instructions add. A feature's handle is its start in the pool
times 2^16, plus the length of its list, or DENSE and the number of its tags. Handle 0 has no weights.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, load, prefetch, splat, store

Array = np.ndarray
DENSE = 2**15
SLACK = 16  # adding a weight takes at most 2 x tags + SLACK floats of the pool


@dataclass
class Entries:
    """Weights in the plain form of a file: feature n owns the next ``counts[n]`` tags and weights."""

    keys: Array
    counts: Array
    tags: Array
    weights: Array
    totals: Array | None = None  # the sums of step number x change, which give the average

    def where(self, kept: Array) -> "Entries":
        """Return the weights at which ``kept`` is True, without the features that have none left."""
        owners = np.repeat(np.arange(len(self.keys)), self.counts)
        counts = np.bincount(owners[kept], minlength=len(self.keys))
        totals = None if self.totals is None else self.totals[kept]
        return Entries(self.keys[counts > 0], counts[counts > 0], self.tags[kept], self.weights[kept], totals)


class Pool(NamedTuple):
    handles: Array  # one for each feature's number
    weights: Array
    totals: Array  # one beside each weight
    used: Array  # a single number: how many floats are taken


@part
def prefetch_weights(pool: Array, handle: int) -> None:
    prefetch(pool, handle >> 16)
    prefetch(pool, (handle >> 16) + (LANES if handle & DENSE else 2))


@part
def add_scores(pool: Array, handle: int, amount: np.float32, scores: Array) -> None:
    """Add ``amount`` times a feature's weights to ``scores``, which must be padded to whole vectors."""
    start = handle >> 16
    size = handle & (DENSE - 1)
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
def add_weight(arrays: Pool, feature: int, tag: int, change: float, total: float, tags: int) -> None:
    """Change one weight. A list that outgrows its place moves to the pool's end, which must have room."""
    handles, pool, totals, used = arrays
    handle = handles[feature]
    start = handle >> 16
    size = handle & (DENSE - 1)
    dense = (handle & DENSE) != 0
    at = start + tag if dense and tag < size else -1
    for p in range(start, start if dense else start + 2 * size, 2):
        at = p + 1 if pool[p] == tag else at
    if at < 0 and (dense or size >= _longest_list(tags)):
        new = used[0]
        for n in range(size):
            old = start + n if dense else start + 2 * n + 1
            k = n if dense else np.int64(pool[old - 1])
            pool[new + k] = pool[old]
            totals[new + k] = totals[old]
        at = new + tag
        used[0] = new + tags
        handles[feature] = new << 16 | DENSE | tags
    elif at < 0:
        if size != 1 and size & (size - 1) == 0:
            for n in range(2 * size):
                pool[used[0] + n] = pool[start + n]
                totals[used[0] + n] = totals[start + n]
            start = used[0]
            used[0] = used[0] + 4 * max(size, 1)
        at = start + 2 * size + 1
        pool[start + 2 * size] = tag
        handles[feature] = start << 16 | size + 1
    pool[at] += change
    totals[at] += total


@kernel
def add_weights(arrays: Pool, features: Array, tags: Array, changes: Array, tag_count: int) -> None:
    for n in range(len(features)):
        add_weight(arrays, features[n], tags[n], changes[n], 0.0, tag_count)


@kernel
def _fill(arrays: Pool, counts: Array, tags: Array, weights: Array, totals: Array, tag_count: int) -> None:
    handles, pool, sums, used = arrays
    e = 0
    for feature in range(len(counts)):
        start = used[0]
        count = counts[feature]
        dense = count > _longest_list(tag_count)
        room = 2
        while room < count:
            room *= 2
        handles[feature + 1] = start << 16 | (DENSE | tag_count if dense else count)
        for n in range(count):
            at = start + tags[e] if dense else start + 2 * n + 1
            if not dense:
                pool[at - 1] = tags[e]
            pool[at] = weights[e]
            sums[at] = totals[e]
            e += 1
        used[0] += tag_count if dense else 2 * room


@kernel
def _list(handles: Array, pool: Array, tags: Array, places: Array) -> None:
    e = 0
    for handle in handles:
        start = handle >> 16
        dense = handle & DENSE
        for n in range(handle & (DENSE - 1)):
            places[e] = start + n if dense else start + 2 * n + 1
            tags[e] = n if dense else np.int64(pool[start + 2 * n])
            e += 1


def pool_of(entries: Entries, tags: int) -> Pool:
    counts = entries.counts.astype(np.int64)
    size = int(np.where(counts > max(4, tags // 8), tags, 4 * np.maximum(counts, 1)).sum())
    handles = np.zeros(len(counts) + 1, np.int64)
    used = np.zeros(1, np.int64)
    pool = Pool(handles, np.zeros(size, np.float32), np.zeros(size), used)
    totals = np.zeros(len(entries.tags)) if entries.totals is None else entries.totals
    _fill(pool, counts, entries.tags.astype(np.int64), entries.weights.astype(np.float32), totals, tags)
    return pool


def enlarged(pool: Pool, features: int, floats: int) -> Pool:
    """Return the pool with handles for this many features, and with this many floats free."""
    if len(pool.handles) <= features:
        pool = pool._replace(handles=np.pad(pool.handles, (0, features + 1)))
    if len(pool.weights) < pool.used[0] + floats:
        more = (0, len(pool.weights) + floats)
        pool = pool._replace(weights=np.pad(pool.weights, more), totals=np.pad(pool.totals, more))
    return pool


def entries_of(pool: Pool, keys: Array, numbers: Array | slice) -> Entries:
    """Return the weights of the features that have these keys and numbers."""
    handles = pool.handles[numbers]
    counts = handles & (DENSE - 1)
    tags, places = np.empty((2, counts.sum()), np.int64)
    _list(handles, pool.weights, tags, places)
    weights = pool.weights[places]
    totals = pool.totals[places]
    return Entries(keys, counts, tags, weights, totals).where((weights != 0) | (totals != 0))
