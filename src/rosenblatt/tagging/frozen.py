"""The averaged weights in the form that tags.

Most features depend on one word, so their sum is worked out once for each word and offset, and remembered.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, load, splat, store
from rosenblatt.engine.learner import SPARE_THREADS
from rosenblatt.tagging import decoding, templates
from rosenblatt.tagging.batches import Extras
from rosenblatt.tagging.index import expect, look_up, table_of
from rosenblatt.tagging.pool import Entries, Pool, add_scores, expect_weights
from rosenblatt.tagging.templates import feature_key, view_at

Array = np.ndarray
NO_MARGINS = np.zeros(0, np.float32)
_MEMO_FLOATS = 2**20
_BLOCK = 32  # tokens whose lookups are under way together, so that their waits for memory overlap
_FIRST_SUM = _BLOCK + 1
_SHARED_TOKENS = 5_000  # from which two threads take half each
_LARGEST = 6e4  # that 16 bits can hold


class _Weights(NamedTuple):
    parsed: Array
    groups: Array  # (offset, first template, end) of each run of templates that look at one token
    table: Array
    pool: Array
    moves: Array
    moves_back: Array  # transposed


class _Room(NamedTuple):
    rows: Array  # the scores of a block's tokens, a row to work in, and from _FIRST_SUM the remembered sums
    sums: Array  # for each token of the block and each group, its row
    jobs: Array  # (a key, and the row that its weights go to)
    memo: Array  # (a word at an offset, and its row)


@part
def _room_in(rows: Array, numbers: Array, weights: _Weights) -> _Room:
    """Cut from one array, since for one sentence making several would take as long as tagging it."""
    jobs, memo = _BLOCK * len(weights.groups), _BLOCK * (len(weights.groups) + 2 * len(weights.parsed))
    return _Room(rows, numbers[:jobs], numbers[jobs:memo], numbers[memo:])


@part
def _add_jobs(
    weights: _Weights, first: int, stop: int, place: tuple, room: _Room, row: int, count: int
) -> int:
    """Clear a row, and list the keys of these templates, whose weights will fill it."""
    for k in range(0, room.rows.shape[1], LANES):
        store(room.rows, row * room.rows.shape[1] + k, LANES, splat(np.float32(0)))
    for n in range(first, stop):
        key = feature_key(weights.parsed, n, *place)
        expect(weights.table, key)
        room.jobs[uintp(2 * count)], room.jobs[uintp(2 * count + 1)] = key, row
        count += key != 0
    return count


@part
def _do_jobs(weights: _Weights, room: _Room, count: int) -> None:
    jobs, found = room.jobs, 0
    for job in range(count):
        handle = look_up(weights.table, uint64(jobs[2 * job]))
        expect_weights(weights.pool, handle)
        jobs[uintp(2 * found)], jobs[uintp(2 * found + 1)] = handle, jobs[2 * job + 1]
        found += handle != 0
    for job in range(found):
        add_scores(weights.pool, jobs[2 * job], np.float32(1), room.rows[uintp(jobs[2 * job + 1])])


@part
def _fill_block(
    weights: _Weights, views: Array, first: int, size: int, start: int, end: int, room: _Room, free: int
) -> int:
    """For ``size`` tokens of the sentence [start, end). Takes and gives the first row that is not in use."""
    groups, memo, count = weights.groups, room.memo, 0
    if free + size * len(groups) > len(room.rows):
        memo[:], free = 0, _FIRST_SUM
    for n in range(size):
        place, done = (views, first + n, start, end), 0
        for g in range(len(groups)):
            offset, lowest, done = groups[g, 0], groups[g, 1], groups[g, 2]
            owner = np.int64(view_at(views, first + n + offset, start, end, 0)) + g * 0x9E3779B1
            at = uintp(2 * owner & len(memo) - 1)
            if memo[at] != owner or not memo[at + uintp(1)]:
                count = _add_jobs(weights, lowest, done, place, room, free, count)
                memo[at], memo[at + uintp(1)], free = owner, free, free + 1
            room.sums[n * len(groups) + g] = memo[at + uintp(1)]
        count = _add_jobs(weights, done, len(weights.parsed), place, room, n, count)
    _do_jobs(weights, room, count)
    return free


@part
def _complete(weights: _Weights, extras: Extras, room: _Room, n: int, t: int) -> None:
    """The scores of token t, which is the n-th of its block."""
    scores, width, groups = room.rows[n], room.rows.shape[1], len(weights.groups)
    for k in range(0, width, LANES):
        total = load(scores, k, LANES)
        for g in range(groups):
            total = total + load(room.rows, room.sums[n * groups + g] * width + k, LANES)
        store(scores, k, LANES, total)
    if len(extras.starts):
        for e in range(extras.starts[t], extras.starts[t + 1]):
            amount = extras.amounts[e] if len(extras.amounts) else np.float32(1)
            add_scores(weights.pool, look_up(weights.table, extras.keys[e]), amount, scores)


@kernel
def _tag(
    weights: _Weights,
    views: Array,
    start: int,
    ends: Array,
    extras: Extras,
    lattice: decoding.Lattice,
    rows: Array,
    numbers: Array,
    path: Array,
    margins: Array,
) -> None:
    room, spare = _room_in(rows, numbers, weights), rows[_BLOCK]
    free = _FIRST_SUM
    for end in ends:
        for first in range(start, end, _BLOCK):
            size = min(_BLOCK, end - first)
            free = _fill_block(weights, views, first, size, start, end, room, free)
            for t in range(first, first + size):
                _complete(weights, extras, room, t - first, t)
                decoding.advance(weights.moves, lattice, t - start, t == end - 1, rows[t - first], spare)
        decoding.trace_back(weights.moves, lattice, path[start:end])
        if len(margins):
            decoding.find_margins(weights.moves_back, lattice, path[start:end], margins[start:end], spare)
        start = end


class Frozen:
    """Weights are rounded to 16 bits, so that a compact file tags just as the full one does."""

    scale = 10.0  # the margin that gives a confidence of 0.73

    def __init__(self, parsed: Array, entries: Entries, moves: Array, allowed: Array) -> None:
        rounded = replace(entries, weights=entries.weights.clip(-_LARGEST, _LARGEST).astype(np.float16))
        self.entries = rounded.where(rounded.weights != 0)
        self.moves = moves.clip(-_LARGEST, _LARGEST).astype(np.float16)
        self._tags, pool = len(moves) - 1, Pool(self.entries, len(moves) - 1)
        usable = np.where(allowed, self.moves.astype(np.float32), decoding.FORBIDDEN)
        self._weights = _Weights(
            parsed,
            templates.local_groups(parsed),
            table_of(self.entries.keys, pool.handles[1:]),
            pool.pool,
            usable,
            usable.T.copy(),
        )

    def _decode(self, batch: Any, views: Array, start: int, ends: Array, path: Array, margins: Array) -> None:
        """The sentences from token ``start`` that have these ends."""
        weights, width = self._weights, decoding.padded(self._tags)
        groups = len(weights.groups)
        sums = min(len(views), max(_BLOCK, _MEMO_FLOATS // width // max(groups, 1))) * groups
        rows = np.empty((_FIRST_SUM + sums, width), np.float32)
        numbers = np.zeros(_BLOCK * (groups + 2 * len(weights.parsed)) + 2 * 2 ** sums.bit_length(), np.int64)
        lattice = decoding.lattice(batch.longest, self._tags)
        _tag(weights, views, start, ends, batch.extras, lattice, rows, numbers, path, margins)

    def decode(self, batch: Any, margins: Array = NO_MARGINS) -> Array:
        """The tag numbers of a batch's tokens. ``margins`` is filled unless it is empty."""
        views, ends = batch.views, batch.ends
        path = np.empty(len(views), np.int32)
        if len(views) < _SHARED_TOKENS or len(ends) == 1 or SPARE_THREADS == 1:
            self._decode(batch, views, 0, ends, path, margins)
            return path
        half = max(1, int(np.searchsorted(ends, len(views) // 2)))
        with ThreadPoolExecutor(1) as pool:
            later = pool.submit(self._decode, batch, views, int(ends[half - 1]), ends[half:], path, margins)
            self._decode(batch, views, 0, ends[:half], path, margins)
            later.result()
        return path
