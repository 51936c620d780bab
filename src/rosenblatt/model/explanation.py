"""What can be said about why a model answers as it does. The learner's ``form`` decides which way applies."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.linear import LinearState, LinearWeights
from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import State
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.effects import Effects
from rosenblatt.model.layout import Encoded, Layout
from rosenblatt.model.profile import Profile

_TEXT_ROWS = 10_000


class Importance(NamedTuple):
    term: int  # its position in the schema
    size: float  # the mean absolute contribution over the training rows


class Explanation:
    """The base class is for a model that cannot be explained. It lists nothing, and refuses reasons."""

    has_weights = False  # True if one matrix of weights gives the scores

    def __init__(self, learner: Learner, state: State, layout: Layout, profile: Profile | None) -> None:
        self._learner = learner
        self._state = state
        self._layout = layout
        self._profile = profile

    def _refusal(self) -> Refusal:
        return Refusal("no_weights", algorithm=algorithms.of(self._learner).class_name)

    @property
    def linear_weights(self) -> LinearWeights:
        """The weights and the bias."""
        raise self._refusal()

    @property
    def base(self) -> Array:
        """The scores of the average training row."""
        raise self._refusal()

    def importances(self) -> list[Importance]:
        """Return the terms that can be ranked, the largest first."""
        return []

    def contributions(self, encoded: Encoded, outputs: Array) -> Array:
        """Return what each term adds to the base, as (rows, terms), for one of each row's outputs."""
        raise self._refusal()

    def feature_weights(self, encoded: Encoded, outputs: Array) -> Array:
        """Return the weight of each stored entry of ``encoded.X``, for one of each row's outputs."""
        X = encoded.X
        return self.linear_weights.weights[np.repeat(outputs, np.diff(X.indptr)), X.indices]

    def measure(self, sample: Callable[[int], Encoded]) -> None:
        """Write into the profile what only rows can tell. ``sample`` gives at most so many training rows."""

    def shift_for_unseen(self, encoded: Encoded, rows: Array) -> Array | float:
        """Return what to add to the scores of these rows, each of which has an unseen category."""
        return 0.0


class ByWeights(Explanation):
    """The score is a sum over the terms, so each term's part is exact."""

    has_weights = True
    _state: LinearState

    @property
    def linear_weights(self) -> LinearWeights:
        return self._state.prediction_weights()

    @cached_property
    def effects(self) -> Effects:
        assert self._layout.schema
        with self._state.lock:
            return Effects(self._layout.schema, self._state.prediction_weights(), self._profile)

    @property
    def base(self) -> Array:
        return self.effects.base

    def importances(self) -> list[Importance]:
        if not self._profile:
            return []
        sizes = [Importance(n, effect.size(self._profile)) for n, effect in enumerate(self.effects.effects)]
        return sorted(sizes, key=lambda importance: -importance.size)

    def contributions(self, encoded: Encoded, outputs: Array) -> Array:
        rows = np.arange(len(outputs))
        return np.array([effect.contribution(encoded)[rows, outputs] for effect in self.effects.effects]).T

    def measure(self, sample: Callable[[int], Encoded]) -> None:
        assert self._profile and self._layout.schema
        if columns := self._layout.schema.text_columns:
            encoded = sample(_TEXT_ROWS)
            texts = [self.effects.of_column[column.name] for column in columns]
            self._profile.text_effects[:] = [np.abs(effect.contribution(encoded)).mean() for effect in texts]

    def shift_for_unseen(self, encoded: Encoded, rows: Array) -> Array:
        assert encoded.typed
        return self.effects.for_unseen(encoded.typed.values[:, rows])
