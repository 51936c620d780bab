"""The structured averaged perceptron (Collins, 2002): decode a sentence, and where the path is wrong,
add the true path's features and take away the predicted one's.

Wrong tags get a head start of COST, so that true ones must win by a margin, and a share of the features
is dropped at each visit, so that no tag leans on one of them alone.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, splat, store
from rosenblatt.engine.shuffle import mix, unsigned
from rosenblatt.tagging.features import templates
from rosenblatt.tagging.features.batches import NO_AMOUNTS, Extras
from rosenblatt.tagging.perceptron import decoding, pool
from rosenblatt.tagging.perceptron.index import Index
from rosenblatt.tagging.perceptron.pool import SLACK, Entries, Pool, add_scores, add_weight, prefetch_weights

Array = np.ndarray
COST = 30.0
DROPOUT = 0.2
UNKNOWN = -1  # the true tag of a token that has none
_SENTENCES_A_CALL = 500  # compiled code cannot be interrupted, so it returns this often
_CHANGES_A_CALL = 256
_Show = Callable[[int], None]  # takes the number of sentences done
_UNDECODED = -1
_POSITION = np.dtype([(name, np.int64) for name in ("sentence", "token", "step", "wrong")])


class TrainingSet(NamedTuple):
    """Tagged sentences as flat arrays."""

    # Keys at first, and their numbers once a learner has numbered them. After those of all the tokens
    # comes one feature for each column of ``vectors``, which every token has.
    features: Array
    amounts: Array  # one for each feature, or empty if all are 1
    starts: Array  # where each token's features start
    bounds: Array  # where each sentence's tokens start
    gold: Array  # each token's true tag
    vectors: Array  # a row for each token, or no columns

    @classmethod
    def of(cls, parsed: Array, views: Array, ends: Array, extras: Extras, gold: Array) -> "TrainingSet":
        bounds = np.unique(np.r_[0, ends])  # an empty sentence is left out
        width = extras.vectors.shape[1]
        keys = np.empty(len(views) * len(parsed) + len(extras.keys) + width + 1, np.uint64)
        amounts = np.ones(len(keys), np.float32) if len(extras.amounts) else NO_AMOUNTS
        starts = np.zeros(len(views) + 1, np.int64)
        _list_keys(parsed, views, bounds, extras, keys, amounts, starts)
        keys[starts[-1] : starts[-1] + width] = 1 + np.arange(width)
        return cls(keys[: starts[-1] + width], amounts, starts, bounds, gold, extras.vectors)


class Pace(NamedTuple):
    """How boldly a learner updates."""

    cost: float = COST
    dropout: float = DROPOUT
    rate: float = 1.0  # multiplies every update
    changes: Array = NO_AMOUNTS  # if not empty, what an update adds for each feature, whatever the rate


class _Training(NamedTuple):
    pool: Pool
    moves: Array
    move_totals: Array
    cost: np.float32
    dropped: np.uint64  # how many of 2^16 features are dropped
    seed: np.uint64
    rate: float
    changes: Array


class _Scratch(NamedTuple):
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


@part
def _rolled(dice: int) -> int:
    """Take one step of Knuth's linear congruential generator."""
    return dice * uint64(6364136223846793005) + uint64(1442695040888963407)


@part
def _drop_out(data: TrainingSet, t: int, salt: int, dropped: np.uint64, kept: Array) -> int:
    """Write the positions of the features of token t that dropout keeps, and return their count."""
    count = 0
    dice = mix(salt + uint64(t))
    for p in range(uintp(data.starts[t]), uintp(data.starts[t + 1])):
        dice = _rolled(dice)
        kept[uintp(count)] = p
        count += dice >> uint64(48) >= dropped
    for p in range(uintp(data.starts[-1]), uintp(len(data.features))):
        dice = _rolled(dice)
        kept[uintp(count)] = p
        count += dice >> uint64(48) >= dropped
    return count


@part
def _amount(data: TrainingSet, t: int, p: int) -> np.float32:
    """Return the amount that token t has of the feature at position p."""
    column = np.int64(p) - data.starts[-1]
    if column >= 0:
        return data.vectors[t, column]
    return data.amounts[p] if len(data.amounts) else np.float32(1)


@part
def _decode(
    data: TrainingSet, start: int, end: int, salt: int, training: _Training, scratch: _Scratch
) -> None:
    weights = training.pool.weights
    scores = scratch.scores
    for t in range(start, end):
        count = _drop_out(data, t, salt, training.dropped, scratch.kept)
        for n in range(count):
            scratch.handles[n] = training.pool.handles[uintp(data.features[scratch.kept[n]])]
            prefetch_weights(weights, scratch.handles[n])
        for k in range(0, len(scores), LANES):
            store(scores, k, LANES, splat(training.cost))
        if data.gold[t] != UNKNOWN:
            scores[data.gold[t]] = 0
        if len(data.amounts) or data.vectors.shape[1]:
            for n in range(count):
                add_scores(weights, scratch.handles[n], _amount(data, t, scratch.kept[n]), scores)
        else:
            for n in range(count):
                add_scores(weights, scratch.handles[n], np.float32(1), scores)
        decoding.advance(training.moves, scratch.lattice, t - start, t == end - 1, scores, scratch.paths)
    decoding.trace_back(training.moves, scratch.lattice, scratch.path[: end - start])


@part
def _states(gold: Array, path: Array, start: int, end: int, t: int) -> tuple[int, int]:
    """Return the rows of ``moves`` for token t's true and predicted tags. An unknown tag counts as right."""
    if t < start or t == end:
        return 0, 0
    found = path[t - start] + 1
    return found if gold[t] == UNKNOWN else gold[t] + 1, found


@kernel
def _learn(data: TrainingSet, order: Array, training: _Training, scratch: _Scratch, position: Array) -> bool:
    """Learn from ``position`` on. Return False if the pool must be enlarged before another call."""
    at = position[0]
    tags = len(training.moves) - 1
    rate = training.rate
    while at.sentence < len(order):
        start = data.bounds[order[at.sentence]]
        end = data.bounds[order[at.sentence] + 1]
        step = np.float64(at.step)
        salt = mix(mix(training.seed) + uint64(at.step)) - uint64(start)
        if at.token == _UNDECODED:
            _decode(data, start, end, salt, training, scratch)
        for t in range(start + max(at.token, 0), end + 1):
            true, found = _states(data.gold, scratch.path, start, end, t)
            if true != found:
                count = _drop_out(data, t, salt, training.dropped, scratch.kept)
                if training.pool.used[0] + 2 * count * (2 * tags + SLACK) > len(training.pool.weights):
                    at.token = t - start
                    return False
                for p in scratch.kept[:count]:
                    amount = training.changes[p] if len(training.changes) else rate * _amount(data, t, p)
                    for tag, change in ((true - 1, amount), (found - 1, -amount)):
                        add_weight(training.pool, data.features[p], tag, change, change * step, tags)
                at.wrong += 1
            true_before, found_before = _states(data.gold, scratch.path, start, end, t - 1)
            if true != found or true_before != found_before:
                training.moves[true_before, true] += rate
                training.move_totals[true_before, true] += rate * step
                training.moves[found_before, found] -= rate
                training.move_totals[found_before, found] -= rate * step
        at.sentence += 1
        at.step += 1
        at.token = _UNDECODED
    return True


class Learner:
    """Holds the latest weights, and the totals that give their mean over all ``steps`` sentences."""

    def __init__(self, entries: Entries, moves: Array, move_totals: Array, steps: int) -> None:
        self._index = Index(entries.keys)
        self._pool = pool.pool_of(entries, len(moves) - 1)
        self.moves: Array = moves.astype(np.float32)
        self.move_totals = move_totals
        self.steps = steps

    @classmethod
    def blank(cls) -> "Learner":
        return cls(Entries(np.zeros(0, np.uint64), *np.zeros((3, 0))), np.zeros((1, 1)), np.zeros((1, 1)), 0)

    @property
    def feature_count(self) -> int:
        return self._index.count

    def make_room(self, tags: int) -> None:
        """Make room for every feature that has a number, and for this many tags."""
        self._pool = pool.enlarged(self._pool, self.feature_count, 0)
        if len(self.moves) <= tags:
            more = (0, tags + 1 - len(self.moves))
            self.__dict__.update(moves=np.pad(self.moves, more), move_totals=np.pad(self.move_totals, more))

    def entries(self, keys: Array | None = None) -> Entries:
        """Return the latest weights of all features, or only of those with these keys."""
        if keys is None:
            return pool.entries_of(self._pool, self._index.keys(), slice(1, self.feature_count + 1))
        return pool.entries_of(self._pool, keys, self._index.find(keys))

    def mean(self, keys: Array | None = None) -> tuple[Entries, Array]:
        """Return the averaged weights of the features, and those of the moves."""
        entries = self.entries(keys)
        steps = max(self.steps, 1)
        weights = (entries.weights - np.asarray(entries.totals) / steps).astype(np.float32)
        moves = (self.moves - self.move_totals / steps).astype(np.float32)
        return replace(entries, weights=weights, totals=None), moves

    def numbered(self, data: TrainingSet) -> TrainingSet:
        return data._replace(features=self._index.add(data.features))

    def add(self, changes: Entries) -> None:
        """Change the latest weights and the averaged ones alike. The features must have numbers."""
        numbers = np.repeat(self._index.find(changes.keys), changes.counts)
        tags = len(self.moves) - 1
        for start in range(0, len(numbers), _CHANGES_A_CALL):
            some = slice(start, start + _CHANGES_A_CALL)
            self._pool = pool.enlarged(self._pool, 0, _CHANGES_A_CALL * (2 * tags + SLACK))
            pool.add_weights(self._pool, numbers[some], changes.tags[some], changes.weights[some], tags)

    def visit(
        self,
        data: TrainingSet,
        order: Array,
        allowed: Array,
        seed: int,
        pace: Pace,
        show: _Show | None = None,
    ) -> int:
        """Learn from the sentences in this order, and return the number of tokens that made an update."""
        tags = len(allowed) - 1
        most = int(np.diff(data.starts).max()) + data.vectors.shape[1]
        longest = int(np.diff(data.bounds).max())
        self.make_room(tags)
        before = self.moves
        totals = self.move_totals.copy()
        moves = np.where(allowed, before, decoding.FORBIDDEN)
        scratch = _Scratch(
            lattice=decoding.lattice(longest, tags),
            scores=np.zeros(decoding.padded(tags), np.float32),
            paths=np.zeros(decoding.padded(tags), np.float32),
            kept=np.empty(most + 1, np.uintp),
            handles=np.empty(most + 1, np.int64),
            path=np.empty(longest, np.int32),
        )
        settings = (
            np.float32(pace.cost),
            np.uint64(pace.dropout * 2**16),
            unsigned(seed),
            pace.rate,
            pace.changes,
        )
        position = np.array([(0, _UNDECODED, self.steps, 0)], _POSITION)
        at = position[0]
        try:
            while at["sentence"] < len(order):
                training = _Training(self._pool, moves, totals, *settings)
                if not _learn(data, order[: at["sentence"] + _SENTENCES_A_CALL], training, scratch, position):
                    self._pool = pool.enlarged(self._pool, 0, 2 * most * (2 * tags + SLACK))
                if show:
                    show(int(at["sentence"]))
        finally:  # one update, so that Ctrl-C cannot leave the three out of step
            moves = np.where(allowed, moves, before)
            self.__dict__.update(moves=moves, move_totals=totals * allowed, steps=int(at["step"]))
        return int(at["wrong"])
