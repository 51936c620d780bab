"""The averaged weights in the form that tags."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numba import uint64

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, load, prefetch, splat, store
from rosenblatt.tagging import decoding, templates
from rosenblatt.tagging.index import expect, look_up, table_of
from rosenblatt.tagging.pool import Entries, Pool, add_scores
from rosenblatt.tagging.templates import feature_key, view_at

Array = np.ndarray
NO_EXTRAS = np.zeros(0, np.uint64), np.zeros(0, np.int64)
_MEMO_FLOATS = 2**21


@part
def _add_features(
    model: tuple,
    first: int,
    stop: int,
    views: Array,
    t: int,
    start: int,
    end: int,
    keys: Array,
    scores: Array,
) -> None:
    # In three rounds, so that the waits for memory overlap.
    parsed, _, table, pool, _ = model
    for n in range(first, stop):
        keys[n] = feature_key(parsed, n, views, t, start, end)
        expect(table, keys[n])
    for n in range(first, stop):
        keys[n] = handle = look_up(table, keys[n])
        prefetch(pool, handle >> 16)
    for n in range(first, stop):
        add_scores(pool, np.int64(keys[n]), scores)


@part
def _clear(scores: Array) -> None:
    for k in range(0, len(scores), LANES):
        store(scores, k, LANES, splat(np.float32(0)))


@kernel
def _tag(
    model: tuple,
    views: Array,
    ends: Array,
    extras: tuple,
    lattice: tuple,
    work: Array,
    owners: Array,
    path: Array,
    margins: Array,
) -> None:
    """Most features depend on one word, so ``work`` keeps their sum for each word and offset that it has met."""
    parsed, groups, table, pool, moves = model
    scores, paths, memos, start = work[0], work[1], len(work) - 2, 0
    keys = owners[memos:]
    for end in ends:
        for t in range(start, end):
            _clear(scores)
            for g in range(len(groups)):
                owner = view_at(views, t + groups[g, 0], start, end, 0) + uint64(g * 0x9E3779B1)
                at = np.intp(owner & uint64(memos - 1))
                memo = work[2 + at]
                if owners[at] != owner:
                    owners[at] = owner
                    _clear(memo)
                    _add_features(model, groups[g, 1], groups[g, 2], views, t, start, end, keys, memo)
                for k in range(0, len(scores), LANES):
                    store(scores, k, LANES, load(scores, k, LANES) + load(memo, k, LANES))
            _add_features(
                model, groups[-1, 2] if len(groups) else 0, len(parsed), views, t, start, end, keys, scores
            )
            for e in range(extras[1][t] if len(extras[1]) else 0, extras[1][t + 1] if len(extras[1]) else 0):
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
        width = decoding.padded(self._tags)
        memos = 2 ** (min(4 * len(tokens), _MEMO_FLOATS // width) - 1).bit_length()
        work, path = np.empty((2 + memos, width), np.float32), np.empty(len(tokens), np.int32)
        owners = np.zeros(memos + len(self._model[0]), np.uint64)
        _tag(
            self._model,
            templates.views_of(tokens),
            ends,
            extras,
            decoding.lattice(longest, self._tags),
            work,
            owners,
            path,
            margins,
        )
        return path
