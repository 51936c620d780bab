"""The averaged weights, frozen into the form that tags quickest.

Most features depend on one word, so their sum is worked out once for each word and offset, and remembered.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, load, splat, store
from rosenblatt.engine.learner import SPARE_THREADS
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.batches import Batch, Extras
from rosenblatt.tagging.features.templates import feature_key, view_at
from rosenblatt.tagging.perceptron import decoding
from rosenblatt.tagging.perceptron.index import look_up, prefetch_key, table_of
from rosenblatt.tagging.perceptron.pool import Entries, add_scores, pool_of, prefetch_weights

Array = np.ndarray
NO_MARGINS = np.zeros(0, np.float32)
_MEMO_FLOATS = 2**20
_BLOCK = 32  # tokens whose lookups are under way together, so that their waits for memory overlap
_FIRST_SUM = _BLOCK + 1
_TWO_THREADS_FROM = 5_000  # tokens
_LARGEST = 6e4  # about the largest 16-bit float


class _Weights(NamedTuple):
    parsed: Array
    groups: Array  # (offset, first template, end) of each run of templates that look at one token
    table: Array
    pool: Array
    moves: Array
    moves_back: Array  # transposed


class _Scratch(NamedTuple):
    rows: Array  # the scores of a block's tokens, one spare row, and from _FIRST_SUM on the remembered sums
    sums: Array  # for each token of the block and each group of templates, the row that has their sum
    jobs: Array  # pairs of a key to look up and the row that its weights go to
    memo: Array  # pairs of a word at an offset and the row that has its sum


@part
def _scratch_in(rows: Array, numbers: Array, weights: _Weights) -> _Scratch:
    """Cut the scratch arrays from a single one, since allocating each takes as long as a sentence does."""
    jobs = _BLOCK * len(weights.groups)
    memo = _BLOCK * (len(weights.groups) + 2 * len(weights.parsed))
    return _Scratch(rows, numbers[:jobs], numbers[jobs:memo], numbers[memo:])


@part
def _add_jobs(
    weights: _Weights, first: int, stop: int, place: tuple, scratch: _Scratch, row: int, count: int
) -> int:
    """Clear a row, and queue the keys of the templates [first, stop) to fill it. Return the jobs' count."""
    for k in range(0, scratch.rows.shape[1], LANES):
        store(scratch.rows, row * scratch.rows.shape[1] + k, LANES, splat(np.float32(0)))
    for n in range(first, stop):
        key = feature_key(weights.parsed, n, *place)
        prefetch_key(weights.table, key)
        scratch.jobs[uintp(2 * count)] = key
        scratch.jobs[uintp(2 * count + 1)] = row
        count += key != 0
    return count


@part
def _do_jobs(weights: _Weights, scratch: _Scratch, count: int) -> None:
    jobs = scratch.jobs
    found = 0
    for job in range(count):
        handle = look_up(weights.table, uint64(jobs[2 * job]))
        prefetch_weights(weights.pool, handle)
        jobs[uintp(2 * found)], jobs[uintp(2 * found + 1)] = handle, jobs[2 * job + 1]
        found += handle != 0
    for job in range(found):
        add_scores(weights.pool, jobs[2 * job], np.float32(1), scratch.rows[uintp(jobs[2 * job + 1])])


@part
def _fill_block(
    weights: _Weights, views: Array, first: int, size: int, start: int, end: int, scratch: _Scratch, free: int
) -> int:
    """Look up the templates' weights for ``size`` tokens from ``first``. Return the next free row."""
    groups = weights.groups
    memo = scratch.memo
    count = 0
    if free + size * len(groups) > len(scratch.rows):
        memo[:] = 0
        free = _FIRST_SUM
    for n in range(size):
        place = (views, first + n, start, end)
        done = 0
        for g in range(len(groups)):
            offset = groups[g, 0]
            lowest = groups[g, 1]
            done = groups[g, 2]
            owner = np.int64(view_at(views, first + n + offset, start, end, 0)) + g * 0x9E3779B1
            at = uintp(2 * owner & len(memo) - 1)
            if memo[at] != owner or not memo[at + uintp(1)]:
                count = _add_jobs(weights, lowest, done, place, scratch, free, count)
                memo[at] = owner
                memo[at + uintp(1)] = free
                free = free + 1
            scratch.sums[n * len(groups) + g] = memo[at + uintp(1)]
        count = _add_jobs(weights, done, len(weights.parsed), place, scratch, n, count)
    _do_jobs(weights, scratch, count)
    return free


@part
def _complete(weights: _Weights, extras: Extras, scratch: _Scratch, n: int, t: int) -> None:
    """Add the remembered sums and the extra features to the scores of token t, the n-th of its block."""
    scores = scratch.rows[n]
    width = scratch.rows.shape[1]
    groups = len(weights.groups)
    for k in range(0, width, LANES):
        total = load(scores, k, LANES)
        for g in range(groups):
            total = total + load(scratch.rows, scratch.sums[n * groups + g] * width + k, LANES)
        store(scores, k, LANES, total)
    if len(extras.starts):
        for e in range(extras.starts[t], extras.starts[t + 1]):
            amount = extras.amounts[e] if len(extras.amounts) else np.float32(1)
            add_scores(weights.pool, look_up(weights.table, extras.keys[e]), amount, scores)
    for d in range(extras.vectors.shape[1]):
        add_scores(weights.pool, look_up(weights.table, uint64(d + 1)), extras.vectors[t, d], scores)


@kernel
def _tag(
    weights: _Weights, views: Array, start: int, ends: Array, extras: Extras, lattice: decoding.Lattice,
    rows: Array, numbers: Array, path: Array, margins: Array,
) -> None:  # fmt: skip
    scratch = _scratch_in(rows, numbers, weights)
    spare = rows[_BLOCK]
    free = _FIRST_SUM
    for end in ends:
        for first in range(start, end, _BLOCK):
            size = min(_BLOCK, end - first)
            free = _fill_block(weights, views, first, size, start, end, scratch, free)
            for t in range(first, first + size):
                _complete(weights, extras, scratch, t - first, t)
                decoding.advance(weights.moves, lattice, t - start, t == end - 1, rows[t - first], spare)
        decoding.trace_back(weights.moves, lattice, path[start:end])
        if len(margins):
            decoding.find_margins(weights.moves_back, lattice, path[start:end], margins[start:end], spare)
        start = end


class FrozenWeights:
    """A decoder. Its weights are rounded to 16 bits, so that a compact file tags as the full one does."""

    scale = 10.0  # the margin that gives a confidence of 0.73

    def __init__(self, parsed: Array, entries: Entries, moves: Array, allowed: Array) -> None:
        rounded = replace(entries, weights=entries.weights.clip(-_LARGEST, _LARGEST).astype(np.float16))
        self.entries = rounded.where(rounded.weights != 0)
        self.moves = moves.clip(-_LARGEST, _LARGEST).astype(np.float16)
        pool = pool_of(self.entries, len(moves) - 1)
        table = table_of(self.entries.keys, pool.handles[1:])
        groups = templates.one_word_groups(parsed)
        usable = np.where(allowed, self.moves.astype(np.float32), decoding.FORBIDDEN)
        self._weights = _Weights(parsed, groups, table, pool.weights, usable, usable.T.copy())

    def decode(self, batch: Batch, margins: Array = NO_MARGINS, views: Array | None = None) -> Array:
        """Return each token's tag number, and fill any ``margins``. ``views`` replaces the batch's views."""
        views = batch.views() if views is None else views
        weights = self._weights
        tags = len(self.moves) - 1
        path = np.empty(len(views), np.int32)
        width = decoding.padded(tags)
        groups = len(weights.groups)
        sums = min(len(views), max(_BLOCK, _MEMO_FLOATS // width // max(groups, 1))) * groups
        slots = _BLOCK * (groups + 2 * len(weights.parsed)) + 2 * 2 ** sums.bit_length()

        def tag_sentences(start: int, ends: Array) -> None:
            rows = np.empty((_FIRST_SUM + sums, width), np.float32)
            numbers = np.zeros(slots, np.int64)
            lattice = decoding.lattice(batch.longest, tags)
            _tag(weights, views, start, ends, batch.extras, lattice, rows, numbers, path, margins)

        if len(views) < _TWO_THREADS_FROM or len(batch.ends) == 1 or SPARE_THREADS == 1:
            tag_sentences(0, batch.ends)
            return path
        half = max(1, int(np.searchsorted(batch.ends, len(views) // 2)))
        with ThreadPoolExecutor(1) as thread:
            second_half = thread.submit(tag_sentences, int(batch.ends[half - 1]), batch.ends[half:])
            tag_sentences(0, batch.ends[:half])
            second_half.result()
        return path
