"""The structured averaged perceptron (Collins, 2002): decode a sentence, and where the path is wrong,
add the true path's features and take away the predicted one's.

Wrong tags get a head start of COST, so that true ones must win by a margin, and a share of the features
is dropped at each visit, so that no tag leans on one of them alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, splat, store
from rosenblatt.engine.shuffle import mix, unsigned
from rosenblatt.tagging import decoding, templates
from rosenblatt.tagging.index import Index
from rosenblatt.tagging.pool import Entries, Pool, add_scores, add_weight, expect_weights

Array = np.ndarray
COST = 30.0
DROPOUT = 0.2
_STRETCH = 500  # sentences in one compiled call, so that Ctrl-C is heard


@dataclass
class Corpus:
    """Token t has the features ``features[starts[t]:starts[t + 1]]``.

    Sentence n has the tokens from ``bounds[n]``.
    """

    features: Array
    starts: Array
    bounds: Array
    gold: Array


@kernel
def _list_keys(parsed: Array, views: Array, bounds: Array, extras: tuple, keys: Array, starts: Array) -> None:
    count = 0
    for n in range(len(bounds) - 1):
        for t in range(bounds[n], bounds[n + 1]):
            for template in range(len(parsed)):
                keys[count] = templates.feature_key(parsed, template, views, t, bounds[n], bounds[n + 1])
                count += keys[count] != 0
            for e in range(extras[1][t] if len(extras[1]) else 0, extras[1][t + 1] if len(extras[1]) else 0):
                keys[count] = extras[0][e]
                count += 1
            starts[t + 1] = count


@part
def _survivors(corpus: tuple, t: int, salt: int, dropped: int, kept: Array) -> int:
    """List the token's features that this visit does not drop."""
    features, starts = corpus[0], corpus[1]
    count, dice = 0, mix(salt + uint64(t))
    for p in range(uintp(starts[t]), uintp(starts[t + 1])):
        dice = dice * uint64(6364136223846793005) + uint64(1442695040888963407)
        kept[uintp(count)] = features[p]
        count += dice >> uint64(48) >= dropped
    return count


@kernel
def _learn(
    corpus: tuple, order: Array, weights: tuple, moves: tuple, settings: tuple, room: tuple, at: Array
) -> bool:
    """``at`` is (position in order, token, step, wrong tags). If False, enlarge the pool and call again."""
    _, _, bounds, gold = corpus
    handles, pool, _, used = weights
    cost, dropped, seed = settings
    lattice, work, kept, paths = room
    scores, tags = work[0], len(moves[0]) - 1
    while at[0] < len(order):
        start, end = bounds[order[at[0]]], bounds[order[at[0]] + 1]
        path, step = paths[: end - start], np.float64(at[2])
        salt = mix(mix(seed) + uint64(at[2])) - uint64(start)
        if at[1] < 0:
            for t in range(start, end):
                count = _survivors(corpus, t, salt, dropped, kept)
                for n in range(count):
                    kept[n] = handles[uintp(kept[n])]
                    expect_weights(pool, kept[n])
                for k in range(0, tags, LANES):
                    store(scores, k, LANES, splat(cost))
                scores[gold[t]] = 0
                for n in range(count):
                    add_scores(pool, kept[n], scores)
                decoding.advance(moves[0], lattice, t - start, t == end - 1, scores, work[1])
            decoding.trace_back(moves[0], lattice, path)
        for t in range(start + max(at[1], 0), end + 1):
            true, found = (gold[t] + 1, path[t - start] + 1) if t < end else (0, 0)
            if true != found:
                count = _survivors(corpus, t, salt, dropped, kept)
                if used[0] + 2 * count * (2 * tags + 16) > len(pool):
                    at[1] = t - start
                    return False
                for n in range(2 * count):
                    sign = 1.0 - 2.0 * (n & 1)
                    add_weight(weights, kept[n >> 1], (found if n & 1 else true) - 1, sign, sign * step, tags)
                at[3] += 1
            true_before, found_before = (gold[t - 1] + 1, path[t - start - 1] + 1) if t > start else (0, 0)
            if true != found or true_before != found_before:
                moves[0][true_before, true] += 1
                moves[1][true_before, true] += step
                moves[0][found_before, found] -= 1
                moves[1][found_before, found] -= step
        at[0], at[1], at[2] = at[0] + 1, -1, at[2] + 1
    return True


class Learner:
    """The last weights, and the totals that give their mean over all ``steps`` sentences."""

    def __init__(self, entries: Entries, moves: Array, move_totals: Array, steps: int) -> None:
        self._index, self._pool = Index(entries.keys), Pool(entries, len(moves) - 1)
        self.moves, self.move_totals, self.steps = moves.astype(np.float32), move_totals, steps

    @classmethod
    def blank(cls) -> "Learner":
        return cls(Entries(np.zeros(0, np.uint64), *np.zeros((4, 0))), np.zeros((1, 1)), np.zeros((1, 1)), 0)

    def make_room(self, tags: int) -> None:
        """For the features that have been numbered, and for so many tags."""
        self._pool.make_room(self._index.count, 0)
        if len(self.moves) <= tags:
            more = (0, tags + 1 - len(self.moves))
            self.__dict__.update(moves=np.pad(self.moves, more), move_totals=np.pad(self.move_totals, more))

    def entries(self) -> Entries:
        return self._pool.entries(self._index.keys())

    def mean(self) -> tuple[Entries, Array]:
        entries, steps = self.entries(), max(self.steps, 1)
        weights = (entries.weights - entries.totals / steps).astype(np.float32)
        return replace(entries, weights=weights, totals=np.zeros(len(weights))), (
            self.moves - self.move_totals / steps
        ).astype(np.float32)

    def corpus(self, parsed: Array, tokens: Sequence[str], ends: Array, extras: tuple, gold: Array) -> Corpus:
        bounds = np.unique(np.r_[0, ends])  # an empty sentence is no step
        keys = np.empty(len(tokens) * len(parsed) + len(extras[0]) + 1, np.uint64)
        starts = np.zeros(len(tokens) + 1, np.int64)
        _list_keys(parsed, templates.views_of(tokens), bounds, extras, keys, starts)
        features = self._index.numbers(keys[: starts[-1]])
        return Corpus(features, starts, bounds, gold)

    def visit(
        self, corpus: Corpus, order: Array, allowed: Array, seed: int, show: Callable[[int], None]
    ) -> int:
        """Learn from the sentences in this order, and return the number of tokens that made an update."""
        tags, most = len(allowed) - 1, int(np.diff(corpus.starts).max())
        longest = int(np.diff(corpus.bounds).max())
        self.make_room(tags)
        before, totals = self.moves, self.move_totals.copy()
        moves = np.where(allowed, before, decoding.FORBIDDEN)
        work = np.zeros((2, decoding.padded(tags)), np.float32)
        room = (
            decoding.lattice(longest, tags),
            work,
            np.empty(most + 1, np.int64),
            np.empty(longest, np.int32),
        )
        data = corpus.features, corpus.starts, corpus.bounds, corpus.gold
        settings = np.float32(COST), np.uint64(DROPOUT * 2**16), unsigned(seed)
        at = np.array([0, -1, self.steps, 0])
        try:
            for stop in range(_STRETCH, len(order) + _STRETCH, _STRETCH):
                while not _learn(data, order[:stop], self._pool.store, (moves, totals), settings, room, at):
                    self._pool.make_room(0, 2 * most * (2 * tags + 16))
                show(int(at[0]))
        finally:
            self.__dict__.update(
                moves=np.where(allowed, moves, before), move_totals=totals * allowed, steps=int(at[2])
            )
        return int(at[3])
