"""Training the structured averaged perceptron (Collins, 2002).

Each step decodes one sentence. Where the predicted tags are wrong, the step adds the features of the true
tags to the weights, and subtracts those of the predicted tags.

Two things regularise it. Wrong tags get a head start (the *cost*), so that true ones must win by a margin.
And *dropout* hides a random share of the features at each step, so that no tag leans on one feature alone.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numba import uint64, uintp

from rosenblatt.engine.jit import kernel, part
from rosenblatt.engine.lanes import LANES, splat, store
from rosenblatt.engine.shuffle import mix, unsigned
from rosenblatt.tagging.features.batches import NO_VALUES
from rosenblatt.tagging.perceptron import decoding, pool
from rosenblatt.tagging.perceptron.index import FeatureIndex
from rosenblatt.tagging.perceptron.pool import SLACK, FeatureWeights, WeightPool
from rosenblatt.tagging.perceptron.training_set import UNKNOWN_TAG, TrainingSet

Array = np.ndarray

_SENTENCES_PER_CALL = 500  # compiled code cannot be interrupted, so it returns to Python this often
_CHANGES_PER_CALL = 256  # the pool grows between calls, so it needs spare floats for only this many weights
_DROPOUT_BITS = 16  # of the random number that decides whether a feature is dropped

# How far ``_learn`` has come, so that the next call can go on from there: the position in the order of
# sentences, the token within that sentence, the count of all steps, and the count of wrong tokens.
_CURSOR = np.dtype([(name, np.int64) for name in ("sentence", "token", "step", "mistakes")])
_UNDECODED = -1  # the cursor's token before its sentence has been decoded


class UpdateSettings(NamedTuple):
    """The settings of the perceptron's update rule. The defaults are those of ordinary training."""

    cost: float = 30.0  # the head start of every wrong tag
    dropout: float = 0.2  # the share of features that a step hides
    rate: float = 1.0  # the learning rate
    # If not empty: for each feature of the training set, what an update adds in place of rate x value.
    changes: Array = NO_VALUES


class _TrainingState(NamedTuple):
    """The weights that the training kernel updates, and its settings in the types that it needs."""

    pool: WeightPool
    transitions: Array
    transition_totals: Array
    cost: np.float32
    drop_below: np.uint64  # a feature is dropped if its 16 random bits are below this
    seed: np.uint64
    rate: float
    changes: Array


class _TrainingBuffers(NamedTuple):
    """The working arrays of the training kernel, which cannot allocate any itself."""

    lattice: decoding.Lattice
    tag_scores: Array
    path_scores: Array
    kept: Array  # the positions in the training set of one token's features that dropout keeps
    handles: Array  # where those features' weights are in the pool
    path: Array  # the predicted tags of one sentence


def _buffers_for(longest_sentence: int, most_features: int, tag_count: int) -> _TrainingBuffers:
    """Allocate the training kernel's working arrays. ``most_features`` is the most that one token has."""
    return _TrainingBuffers(
        lattice=decoding.empty_lattice(longest_sentence, tag_count),
        tag_scores=np.zeros(decoding.padded(tag_count), np.float32),
        path_scores=np.zeros(decoding.padded(tag_count), np.float32),
        kept=np.empty(most_features + 1, np.uintp),
        handles=np.empty(most_features + 1, np.int64),
        path=np.empty(longest_sentence, np.int32),
    )


@part
def _next_random(random: int) -> int:
    """Take one step of Knuth's linear congruential generator."""
    return random * uint64(6364136223846793005) + uint64(1442695040888963407)


@part
def _drop_out(data: TrainingSet, token: int, step_seed: int, drop_below: np.uint64, kept: Array) -> int:
    """Write the positions of a token's features that survive dropout into ``kept``, and return their count.

    The choice depends only on ``step_seed`` and ``token``, so decoding and updating see the same features.
    """
    count = 0
    random = mix(step_seed + uint64(token))
    shift = uint64(64 - _DROPOUT_BITS)
    for position in range(uintp(data.starts[token]), uintp(data.starts[token + 1])):
        random = _next_random(random)
        kept[uintp(count)] = position
        count += (random >> shift) >= drop_below  # without a branch: the next overwrites a dropped one
    for position in range(uintp(data.starts[-1]), uintp(len(data.features))):  # the word vector's features
        random = _next_random(random)
        kept[uintp(count)] = position
        count += (random >> shift) >= drop_below
    return count


@part
def _feature_value(data: TrainingSet, token: int, position: int) -> np.float32:
    """Return a token's value of the feature ``data.features[position]``. For a template's feature it is 1."""
    vector_column = np.int64(position) - data.starts[-1]
    if vector_column >= 0:
        return data.vectors[token, vector_column]
    return data.values[position] if len(data.values) else np.float32(1)


@part
def _decode(
    data: TrainingSet, start: int, end: int, step_seed: int, state: _TrainingState, buffers: _TrainingBuffers
) -> None:
    """Predict the tags of the sentence [start, end) into ``buffers.path``, with dropout and the cost."""
    floats = state.pool.floats
    scores = buffers.tag_scores
    for token in range(start, end):
        kept_count = _drop_out(data, token, step_seed, state.drop_below, buffers.kept)
        for n in range(kept_count):
            feature = uintp(data.features[buffers.kept[n]])
            buffers.handles[n] = state.pool.handles[feature]
            pool.prefetch_weights(floats, buffers.handles[n])

        # Every tag but the true one starts with the cost.
        for tag in range(0, len(scores), LANES):
            store(scores, tag, LANES, splat(state.cost))
        if data.true_tags[token] != UNKNOWN_TAG:
            scores[data.true_tags[token]] = 0

        if len(data.values) or data.vectors.shape[1]:
            for n in range(kept_count):
                value = _feature_value(data, token, buffers.kept[n])
                pool.add_scores(floats, buffers.handles[n], value, scores)
        else:  # the usual case has a loop of its own, which needs no multiplication
            for n in range(kept_count):
                pool.add_scores(floats, buffers.handles[n], np.float32(1), scores)
        is_last = token == end - 1
        decoding.advance(
            state.transitions, buffers.lattice, token - start, is_last, scores, buffers.path_scores
        )
    decoding.trace_back(state.transitions, buffers.lattice, buffers.path[: end - start])


@part
def _tag_rows(true_tags: Array, path: Array, start: int, end: int, token: int) -> tuple[int, int]:
    """Return a token's true and predicted tags as rows of the transition matrix, that is, each plus 1.

    Just outside the sentence [start, end), both are 0. If the true tag is unknown, the predicted one counts.
    """
    if token < start or token == end:
        return 0, 0
    predicted = path[token - start] + 1
    if true_tags[token] == UNKNOWN_TAG:
        return predicted, predicted
    return true_tags[token] + 1, predicted


@part
def _update_features(
    data: TrainingSet, token: int, kept: Array, true: int, predicted: int, step: float, state: _TrainingState
) -> None:
    """Raise the weights of a token's features for its ``true`` tag, and lower them for the ``predicted`` one.

    ``kept`` has the features' positions in ``data``. ``step`` is the step's number, which averaging needs.
    """
    tag_count = len(state.transitions) - 1
    for position in kept:
        if len(state.changes):
            size = state.changes[position]
        else:
            size = state.rate * _feature_value(data, token, position)
        for tag, change in ((true, size), (predicted, -size)):
            pool.add_weight(state.pool, data.features[position], tag, change, change * step, tag_count)


@kernel
def _learn(
    data: TrainingSet, order: Array, state: _TrainingState, buffers: _TrainingBuffers, cursors: Array
) -> bool:
    """Take one perceptron step for each sentence in ``order``, going on from the cursor ``cursors[0]``.

    Return True when done, or False if the pool of weights is full. The caller then enlarges the pool and
    calls again, and the cursor says at which token to resume.
    """
    cursor = cursors[0]
    floats_per_weight = 2 * (len(state.transitions) - 1) + SLACK
    while cursor.sentence < len(order):
        start = data.bounds[order[cursor.sentence]]
        end = data.bounds[order[cursor.sentence] + 1]
        step = np.float64(cursor.step)
        # Without the sentence's start, its dropout does not depend on where in a batch it stands.
        step_seed = mix(mix(state.seed) + uint64(cursor.step)) - uint64(start)
        if cursor.token == _UNDECODED:
            _decode(data, start, end, step_seed, state, buffers)

        # This goes one past the last token, for the transition to the sentence's end.
        for token in range(start + max(cursor.token, 0), end + 1):
            true, predicted = _tag_rows(data.true_tags, buffers.path, start, end, token)
            if true != predicted:
                kept_count = _drop_out(data, token, step_seed, state.drop_below, buffers.kept)
                if state.pool.used[0] + 2 * kept_count * floats_per_weight > len(state.pool.floats):
                    cursor.token = token - start
                    return False
                _update_features(data, token, buffers.kept[:kept_count], true - 1, predicted - 1, step, state)
                cursor.mistakes += 1
            true_before, predicted_before = _tag_rows(data.true_tags, buffers.path, start, end, token - 1)
            if true != predicted or true_before != predicted_before:
                state.transitions[true_before, true] += state.rate
                state.transition_totals[true_before, true] += state.rate * step
                state.transitions[predicted_before, predicted] -= state.rate
                state.transition_totals[predicted_before, predicted] -= state.rate * step
        cursor.sentence += 1
        cursor.step += 1
        cursor.token = _UNDECODED
    return True


class SequenceLearner:
    """The tagger's perceptron in training: its latest weights, and the totals that give their average.

    One step is one sentence. A weight's total is the sum of step number x change, so the weight's average
    over all steps is ``weight - total / steps``.
    """

    def __init__(
        self, weights: FeatureWeights, transitions: Array, transition_totals: Array, steps: int
    ) -> None:
        self._index = FeatureIndex(weights.keys)
        self._pool = pool.pool_of(weights, len(transitions) - 1)
        self.transitions: Array = transitions.astype(np.float32)
        self.transition_totals = transition_totals
        self.steps = steps

    @classmethod
    def blank(cls) -> "SequenceLearner":
        """Return a learner that has no features, no tags and no steps yet."""
        empty = np.zeros(0)
        no_weights = FeatureWeights(keys=np.zeros(0, np.uint64), counts=empty, tags=empty, weights=empty)
        return cls(no_weights, np.zeros((1, 1)), np.zeros((1, 1)), steps=0)

    @property
    def feature_count(self) -> int:
        return self._index.count

    def grow(self, tag_count: int) -> None:
        """Enlarge the learner's arrays, if need be, for all numbered features and for ``tag_count`` tags."""
        self._pool = pool.enlarged(self._pool, self.feature_count)
        if len(self.transitions) <= tag_count:
            padding = (0, tag_count + 1 - len(self.transitions))
            # One statement, so that Ctrl-C cannot leave the two arrays with different sizes.
            self.__dict__.update(
                transitions=np.pad(self.transitions, padding),
                transition_totals=np.pad(self.transition_totals, padding),
            )

    def latest_weights(self, keys: Array | None = None) -> FeatureWeights:
        """Return the unaveraged weights with their totals: of all features, or of those with these keys."""
        if keys is None:
            return pool.weights_of(self._pool, self._index.keys(), slice(1, self.feature_count + 1))
        return pool.weights_of(self._pool, keys, self._index.find(keys))

    def averaged(self, keys: Array | None = None) -> tuple[FeatureWeights, Array]:
        """Return the features' weights and the transition matrix, each averaged over all steps.

        ``keys`` limits the weights to those features.
        """
        latest = self.latest_weights(keys)
        steps = max(self.steps, 1)
        weights = (latest.weights - np.asarray(latest.totals) / steps).astype(np.float32)
        transitions = (self.transitions - self.transition_totals / steps).astype(np.float32)
        return replace(latest, weights=weights, totals=None), transitions

    def numbered(self, data: TrainingSet) -> TrainingSet:
        """Return the training set with this learner's feature numbers in place of keys. New keys get one."""
        return data._replace(features=self._index.add(data.features))

    def add(self, changes: FeatureWeights) -> None:
        """Add ``changes`` in full to both the latest and the averaged weights of features that are known."""
        numbers = np.repeat(self._index.find(changes.keys), changes.counts)
        tag_count = len(self.transitions) - 1
        for start in range(0, len(numbers), _CHANGES_PER_CALL):
            chunk = slice(start, start + _CHANGES_PER_CALL)
            self._pool = pool.enlarged(self._pool, free_floats=_CHANGES_PER_CALL * (2 * tag_count + SLACK))
            pool.add_weights(
                self._pool, numbers[chunk], changes.tags[chunk], changes.weights[chunk], tag_count
            )

    def learn(
        self,
        data: TrainingSet,
        order: Array,
        allowed: Array,
        seed: int,
        settings: UpdateSettings,
        on_progress: Callable[[int], None] | None = None,
    ) -> int:
        """Take a perceptron step for each sentence in ``order``, and return the number of wrong tokens.

        ``data`` must come from ``numbered``. ``allowed`` is True for each transition that may be predicted.
        ``seed`` fixes the dropout. ``on_progress`` is called now and then with the count of sentences done.
        """
        tag_count = len(allowed) - 1
        most_features = int(np.diff(data.starts).max()) + data.vectors.shape[1]
        longest_sentence = int(np.diff(data.bounds).max())
        buffers = _buffers_for(longest_sentence, most_features, tag_count)
        floats_per_update = 2 * most_features * (2 * tag_count + SLACK)
        self.grow(tag_count)
        state = _TrainingState(
            pool=self._pool,
            transitions=np.where(allowed, self.transitions, decoding.FORBIDDEN),
            transition_totals=self.transition_totals.copy(),
            cost=np.float32(settings.cost),
            drop_below=np.uint64(settings.dropout * 2**_DROPOUT_BITS),
            seed=unsigned(seed),
            rate=settings.rate,
            changes=settings.changes,
        )
        cursors = np.array([(0, _UNDECODED, self.steps, 0)], _CURSOR)
        cursor = cursors[0]
        try:
            while cursor["sentence"] < len(order):
                stop = cursor["sentence"] + _SENTENCES_PER_CALL
                is_done = _learn(data, order[:stop], state, buffers, cursors)
                if not is_done:
                    self._pool = pool.enlarged(self._pool, free_floats=floats_per_update)
                    state = state._replace(pool=self._pool)
                if on_progress:
                    on_progress(int(cursor["sentence"]))
        finally:
            # One statement, so that Ctrl-C cannot leave the three out of step.
            self.__dict__.update(
                transitions=np.where(allowed, state.transitions, self.transitions),
                transition_totals=state.transition_totals * allowed,
                steps=int(cursor["step"]),
            )
        return int(cursor["mistakes"])
