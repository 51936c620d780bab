"""The averaged weights in the form that tags."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, load, splat, store
from rosenblatt.tagging import decoding, templates
from rosenblatt.tagging.index import expect, look_up, table_of
from rosenblatt.tagging.pool import Entries, Pool, add_scores, expect_weights
from rosenblatt.tagging.templates import feature_key, view_at

Array = np.ndarray
NO_EXTRAS = np.zeros(0, np.uint64), np.zeros(0, np.int64)
_MEMO_FLOATS = 2**20
_BLOCK = 32  # tokens whose lookups are under way together, so that their waits for memory overlap


@part
def _list_keys(
    model: tuple, first: int, stop: int, place: tuple, work: Array, row: int, jobs: Array, count: int
) -> int:
    """Clear a row of ``work``, and add the jobs (key, row) that will fill it."""
    for k in range(0, work.shape[1], LANES):
        store(work, row * work.shape[1] + k, LANES, splat(np.float32(0)))
    for n in range(first, stop):
        key = feature_key(model[0], n, *place)
        expect(model[2], key)
        jobs[2 * count], jobs[2 * count + 1] = key, row
        count += key != 0
    return count


@kernel
def _tag(
    model: tuple,
    views: Array,
    ends: Array,
    extras: tuple,
    lattice: tuple,
    work: Array,
    room: Array,
    path: Array,
    margins: Array,
) -> None:
    """Most features depend on one word, so their sum is worked out once for each word and offset.

    The first rows of ``work`` are the scores of a block's tokens, and the later ones those sums. ``memo``
    finds a sum by its word and offset, and ``sums`` lists the ones that each token of the block needs.
    """
    parsed, groups, table, pool, moves = model
    width, listed, paths = work.shape[1], _BLOCK * len(groups), work[_BLOCK]
    sums, jobs, memo = (
        room[:listed],
        room[listed : listed + 2 * _BLOCK * len(parsed)],
        room[listed + 2 * _BLOCK * len(parsed) :],
    )
    start, free = 0, _BLOCK + 1
    for end in ends:
        for first in range(start, end, _BLOCK):
            size, count = min(_BLOCK, end - first), 0
            if free + size * len(groups) > len(work):
                memo[:], free = 0, _BLOCK + 1
            for n in range(size):
                place = views, first + n, start, end
                for g in range(len(groups)):
                    owner = np.int64(view_at(views, first + n + groups[g, 0], start, end, 0)) + g * 0x9E3779B1
                    at = 2 * owner & len(memo) - 1
                    if memo[at] != owner or not memo[at + 1]:
                        count = _list_keys(model, groups[g, 1], groups[g, 2], place, work, free, jobs, count)
                        memo[at], memo[at + 1], free = owner, free, free + 1
                    sums[n * len(groups) + g] = memo[at + 1]
                count = _list_keys(
                    model, groups[-1, 2] if len(groups) else 0, len(parsed), place, work, n, jobs, count
                )
            found = 0
            for job in range(count):
                handle = look_up(table, uint64(jobs[2 * job]))
                expect_weights(pool, handle)
                jobs[2 * found], jobs[2 * found + 1] = handle, jobs[2 * job + 1]
                found += handle != 0
            for job in range(found):
                add_scores(pool, jobs[2 * job], work[uintp(jobs[2 * job + 1])])
            for n in range(size):
                t, scores = first + n, work[n]
                for k in range(0, width, LANES):
                    total = load(scores, k, LANES)
                    for g in range(len(groups)):
                        total = total + load(work, sums[n * len(groups) + g] * width + k, LANES)
                    store(scores, k, LANES, total)
                for e in range(
                    extras[1][t] if len(extras[1]) else 0, extras[1][t + 1] if len(extras[1]) else 0
                ):
                    add_scores(pool, look_up(table, extras[0][e]), scores)
                decoding.advance(moves, lattice, t - start, t == end - 1, scores, paths)
        decoding.trace_back(moves, lattice, path[start:end])
        if len(margins):
            decoding.find_margins(moves, lattice, path[start:end], margins[start:end], paths)
        start = end


class Frozen:
    """Weights are rounded to 16 bits, so that a compact file tags just as the full one does."""

    scale = 10.0  # the margin that gives a confidence of 0.73

    def __init__(self, parsed: Array, entries: Entries, moves: Array, allowed: Array) -> None:
        rounded = replace(entries, weights=entries.weights.clip(-6e4, 6e4).astype(np.float16))
        self.entries, self.moves = (
            rounded.where(rounded.weights != 0),
            moves.clip(-6e4, 6e4).astype(np.float16),
        )
        self._tags, pool = len(moves) - 1, Pool(self.entries, len(moves) - 1)
        moves = np.where(allowed, self.moves.astype(np.float32), decoding.FORBIDDEN)
        self._model = (
            parsed,
            templates.local_groups(parsed),
            table_of(self.entries.keys, pool.handles[1:]),
            pool.pool,
            moves,
        )

    def decode(
        self, tokens: Sequence[str], ends: Array, longest: int, extras: tuple, margins: Array
    ) -> Array:
        """The tag numbers of sentences that end at ``ends``. ``margins`` is filled unless it is empty."""
        (parsed, groups, *_), width = self._model, decoding.padded(self._tags)
        sums = min(len(tokens), max(_BLOCK, _MEMO_FLOATS // width // max(len(groups), 1))) * len(groups)
        work, path = np.empty((_BLOCK + 1 + sums, width), np.float32), np.empty(len(tokens), np.int32)
        room = np.zeros(_BLOCK * (len(groups) + 2 * len(parsed)) + 2 * 2 ** sums.bit_length(), np.int64)
        _tag(
            self._model,
            templates.views_of(tokens),
            ends,
            extras,
            decoding.lattice(longest, self._tags),
            work,
            room,
            path,
            margins,
        )
        return path
