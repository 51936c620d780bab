"""The structured averaged perceptron (Collins, 2002): decode a sentence, and where the path is wrong,
add the true path's features and take away the predicted one's.

Wrong tags get a head start of COST, so that true ones must win by a margin, and a share of the features
is dropped at each visit, so that no tag leans on one of them alone.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, splat, store
from rosenblatt.engine.shuffle import mix, unsigned
from rosenblatt.tagging import decoding, templates
from rosenblatt.tagging.batches import NO_AMOUNTS, Extras
from rosenblatt.tagging.index import Index
from rosenblatt.tagging.pool import SLACK, Entries, Pool, Store, add_scores, add_weight, expect_weights

Array = np.ndarray
COST = 30.0
DROPOUT = 0.2
UNKNOWN = -1  # the true tag of a token that has none
_STRETCH = 500  # sentences in one compiled call, so that Ctrl-C is heard
_UNDECODED = -1
_POSITION = np.dtype([(name, np.int64) for name in ("sentence", "token", "step", "wrong")])


class Corpus(NamedTuple):
    """Token t has the features from ``starts[t]``, and sentence n the tokens from ``bounds[n]``."""

    features: Array
    amounts: Array  # empty if all are 1
    starts: Array
    bounds: Array
    gold: Array


class _Training(NamedTuple):
    weights: Store
    moves: Array
    move_totals: Array
    cost: Any
    dropped: Any  # of 2^16
    seed: Any


class _Room(NamedTuple):
    lattice: decoding.Lattice
    scores: Array
    paths: Array
    kept: Array  # the positions of a token's features that are not dropped
    handles: Array
    path: Array


@kernel
def _list_keys(
    parsed: Array, views: Array, bounds: Array, extras: Extras, keys: Array, amounts: Array, starts: Array
) -> None:
    count = 0
    for n in range(len(bounds) - 1):
        for t in range(bounds[n], bounds[n + 1]):
            for template in range(len(parsed)):
                keys[count] = templates.feature_key(parsed, template, views, t, bounds[n], bounds[n + 1])
                count += keys[count] != 0
            if len(extras.starts):
                for e in range(extras.starts[t], extras.starts[t + 1]):
                    keys[count] = extras.keys[e]
                    if len(amounts):
                        amounts[count] = extras.amounts[e]
                    count += 1
            starts[t + 1] = count


def keyed(parsed: Array, views: Array, ends: Array, extras: Extras, gold: Array) -> Corpus:
    """With keys for features, which a learner has yet to number."""
    bounds = np.unique(np.r_[0, ends])  # an empty sentence is no step
    keys = np.empty(len(views) * len(parsed) + len(extras.keys) + 1, np.uint64)
    amounts = np.ones(len(keys), np.float32) if len(extras.amounts) else NO_AMOUNTS
    starts = np.zeros(len(views) + 1, np.int64)
    _list_keys(parsed, views, bounds, extras, keys, amounts, starts)
    return Corpus(keys[: starts[-1]], amounts, starts, bounds, gold)


@part
def _survivors(corpus: Corpus, t: int, salt: int, dropped: int, kept: Array) -> int:
    count, dice = 0, mix(salt + uint64(t))
    for p in range(uintp(corpus.starts[t]), uintp(corpus.starts[t + 1])):
        dice = dice * uint64(6364136223846793005) + uint64(1442695040888963407)
        kept[uintp(count)] = p
        count += dice >> uint64(48) >= dropped
    return count


@part
def _decode(corpus: Corpus, start: int, end: int, salt: int, training: _Training, room: _Room) -> None:
    pool, scores = training.weights.pool, room.scores
    for t in range(start, end):
        count = _survivors(corpus, t, salt, training.dropped, room.kept)
        for n in range(count):
            room.handles[n] = training.weights.handles[uintp(corpus.features[room.kept[n]])]
            expect_weights(pool, room.handles[n])
        for k in range(0, len(scores), LANES):
            store(scores, k, LANES, splat(training.cost))
        if corpus.gold[t] != UNKNOWN:
            scores[corpus.gold[t]] = 0
        if len(corpus.amounts):
            for n in range(count):
                add_scores(pool, room.handles[n], corpus.amounts[room.kept[n]], scores)
        else:
            for n in range(count):
                add_scores(pool, room.handles[n], np.float32(1), scores)
        decoding.advance(training.moves, room.lattice, t - start, t == end - 1, scores, room.paths)
    decoding.trace_back(training.moves, room.lattice, room.path[: end - start])


@part
def _states(gold: Array, path: Array, start: int, end: int, t: int) -> tuple[int, int]:
    """The true and the found row of ``moves`` at token t. Where no tag is known, the found one is true."""
    if t < start or t == end:
        return 0, 0
    found = path[t - start] + 1
    return found if gold[t] == UNKNOWN else gold[t] + 1, found


@kernel
def _learn(corpus: Corpus, order: Array, training: _Training, room: _Room, position: Array) -> bool:
    """Go on from ``position``. If False, enlarge the pool and call again."""
    at, weights, tags = position[0], training.weights, len(training.moves) - 1
    while at.sentence < len(order):
        start, end = corpus.bounds[order[at.sentence]], corpus.bounds[order[at.sentence] + 1]
        step, salt = np.float64(at.step), mix(mix(training.seed) + uint64(at.step)) - uint64(start)
        if at.token == _UNDECODED:
            _decode(corpus, start, end, salt, training, room)
        for t in range(start + max(at.token, 0), end + 1):
            true, found = _states(corpus.gold, room.path, start, end, t)
            if true != found:
                count = _survivors(corpus, t, salt, training.dropped, room.kept)
                if weights.used[0] + 2 * count * (2 * tags + SLACK) > len(weights.pool):
                    at.token = t - start
                    return False
                for p in room.kept[:count]:
                    amount = corpus.amounts[p] if len(corpus.amounts) else 1.0
                    for tag, change in ((true - 1, amount), (found - 1, -amount)):
                        add_weight(weights, corpus.features[p], tag, change, change * step, tags)
                at.wrong += 1
            true_before, found_before = _states(corpus.gold, room.path, start, end, t - 1)
            if true != found or true_before != found_before:
                training.moves[true_before, true] += 1
                training.move_totals[true_before, true] += step
                training.moves[found_before, found] -= 1
                training.move_totals[found_before, found] -= step
        at.sentence += 1
        at.step += 1
        at.token = _UNDECODED
    return True


class Learner:
    """The last weights, and the totals that give their mean over all ``steps`` sentences."""

    def __init__(self, entries: Entries, moves: Array, move_totals: Array, steps: int) -> None:
        self._index, self._pool = Index(entries.keys), Pool(entries, len(moves) - 1)
        self.moves, self.move_totals, self.steps = moves.astype(np.float32), move_totals, steps

    @classmethod
    def blank(cls) -> "Learner":
        return cls(Entries(np.zeros(0, np.uint64), *np.zeros((4, 0))), np.zeros((1, 1)), np.zeros((1, 1)), 0)

    @property
    def size(self) -> int:
        """In features."""
        return self._index.count

    def make_room(self, tags: int) -> None:
        """For the features that have been numbered, and for so many tags."""
        self._pool.make_room(self._index.count, 0)
        if len(self.moves) <= tags:
            more = (0, tags + 1 - len(self.moves))
            self.__dict__.update(moves=np.pad(self.moves, more), move_totals=np.pad(self.move_totals, more))

    def entries(self, keys: Array | None = None) -> Entries:
        """Of all features, or of those with these keys."""
        if keys is None:
            return self._pool.entries(self._index.keys(), slice(1, self.size + 1))
        return self._pool.entries(keys, self._index.found(keys))

    def mean(self, keys: Array | None = None) -> tuple[Entries, Array]:
        entries, steps = self.entries(keys), max(self.steps, 1)
        weights = (entries.weights - entries.totals / steps).astype(np.float32)
        moves = (self.moves - self.move_totals / steps).astype(np.float32)
        return replace(entries, weights=weights, totals=np.zeros(len(weights))), moves

    def numbered(self, corpus: Corpus) -> Corpus:
        return corpus._replace(features=self._index.numbers(corpus.features))

    def visit(
        self, corpus: Corpus, order: Array, allowed: Array, seed: int, show: Callable[[int], None]
    ) -> int:
        """Learn from the sentences in this order, and return the number of tokens that made an update."""
        tags, most = len(allowed) - 1, int(np.diff(corpus.starts).max())
        longest = int(np.diff(corpus.bounds).max())
        self.make_room(tags)
        before, totals = self.moves, self.move_totals.copy()
        moves = np.where(allowed, before, decoding.FORBIDDEN)
        room = _Room(
            lattice=decoding.lattice(longest, tags),
            scores=np.zeros(decoding.padded(tags), np.float32),
            paths=np.zeros(decoding.padded(tags), np.float32),
            kept=np.empty(most + 1, np.uintp),
            handles=np.empty(most + 1, np.int64),
            path=np.empty(longest, np.int32),
        )
        settings = np.float32(COST), np.uint64(DROPOUT * 2**16), unsigned(seed)
        position = np.array([(0, _UNDECODED, self.steps, 0)], _POSITION)
        at = position[0]
        try:
            for stop in range(_STRETCH, len(order) + _STRETCH, _STRETCH):
                while not _learn(
                    corpus,
                    order[:stop],
                    _Training(self._pool.store, moves, totals, *settings),
                    room,
                    position,
                ):
                    self._pool.make_room(0, 2 * most * (2 * tags + SLACK))
                show(int(at["sentence"]))
        finally:
            self.__dict__.update(
                moves=np.where(allowed, moves, before), move_totals=totals * allowed, steps=int(at["step"])
            )
        return int(at["wrong"])
