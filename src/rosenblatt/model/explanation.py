"""Explaining a model's scores by its terms: the interface, and the exact explanation of a linear model."""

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

_TEXT_ROWS = 10_000  # the most rows on which a text column's importance is measured


class Importance(NamedTuple):
    """How much one term (a column, or a pair of columns) matters to a model's scores."""

    term: int  # its position in the schema
    size: float  # the mean absolute contribution over the training rows


def ranked_terms(sizes: list[float]) -> list[Importance]:
    """Return each term's position and importance, the most important first.

    A term is a column or a pair of columns. ``sizes`` has their importances in the schema's order.
    """
    importances = [Importance(term, size) for term, size in enumerate(sizes)]
    return sorted(importances, key=lambda importance: -importance.size)


class Explanation:
    """The interface for explaining a model's scores. ``Model.explanation`` picks the subclass.

    This base class itself serves a model that cannot be explained, such as a kernel perceptron. It ranks no
    terms, and raises a ``Refusal`` when asked for weights or contributions.
    """

    has_weights = False  # True if one matrix of weights gives the scores

    def __init__(self, learner: Learner, state: State, layout: Layout, profile: Profile | None) -> None:
        self._learner = learner
        self._state = state
        self._layout = layout
        self._profile = profile

    def _refusal(self) -> Refusal:
        """Return the error which says that the model's algorithm has no weights to show."""
        return Refusal("no_weights", algorithm=algorithms.of(self._learner).class_name)

    @property
    def linear_weights(self) -> LinearWeights:
        """The weights and biases with which a linear model predicts. Other models raise a ``Refusal``."""
        raise self._refusal()

    @property
    def base(self) -> Array:
        """The score of the average training row, for each output."""
        raise self._refusal()

    def importances(self) -> list[Importance]:
        """Return each term's mean absolute contribution, the largest first, or none if it is not known."""
        return []

    def contributions(self, encoded: Encoded, outputs: Array) -> Array:
        """Return what each term adds to the base score of each row, as (rows, terms).

        ``outputs`` says for each row which of its scores to explain.
        """
        raise self._refusal()

    def all_contributions(self, encoded: Encoded) -> Array:
        """Return what each term adds to every one of the base scores, as (rows, terms, outputs)."""
        rows = encoded.X.shape[0]
        by_output = [self.contributions(encoded, np.full(rows, output)) for output in range(len(self.base))]
        return np.stack(by_output, axis=2)

    def feature_weights(self, encoded: Encoded, outputs: Array) -> Array:
        """Return the weight that applies to each nonzero feature, in the order of ``encoded.X.data``.

        ``outputs`` says for each row which of its scores to explain.
        """
        X = encoded.X
        output_of_entry = np.repeat(outputs, np.diff(X.indptr))
        return self.linear_weights.weights[output_of_entry, X.indices]

    def measure(self, sample: Callable[[int], Encoded]) -> None:
        """Measure the importances that cannot be derived from the weights, and store them in the profile.

        ``sample(n)`` returns at most n encoded training rows.
        """

    def shift_for_unseen(self, encoded: Encoded, rows: Array) -> Array | float:
        """Return what to add to the scores of ``rows``, so that their unseen categories count as average."""
        return 0.0


class ByWeights(Explanation):
    """The explanation of a linear model. Its score is a sum over the terms, so each term's part is exact."""

    has_weights = True
    _state: LinearState

    @property
    def linear_weights(self) -> LinearWeights:
        return self._state.prediction_weights()

    @cached_property
    def effects(self) -> Effects:
        """The model as a base score plus, for each column or pair, a function giving what it adds.

        The functions are built from the current weights, and are centred on the average training row.
        """
        assert self._layout.schema
        with self._state.lock:
            return Effects(self._layout.schema, self._state.prediction_weights(), self._profile)

    @property
    def base(self) -> Array:
        return self.effects.base

    def importances(self) -> list[Importance]:
        if not self._profile:
            return []
        return ranked_terms([effect.size(self._profile) for effect in self.effects.effects])

    def contributions(self, encoded: Encoded, outputs: Array) -> Array:
        rows = np.arange(len(outputs))
        by_term = [effect.contribution(encoded)[rows, outputs] for effect in self.effects.effects]
        return np.array(by_term).T

    def all_contributions(self, encoded: Encoded) -> Array:
        return np.stack([effect.contribution(encoded) for effect in self.effects.effects], axis=1)

    def measure(self, sample: Callable[[int], Encoded]) -> None:
        """Measure each text column's mean absolute contribution on a sample, and store it in the profile."""
        assert self._profile and self._layout.schema
        text_columns = self._layout.schema.text_columns
        if not text_columns:
            return
        encoded = sample(_TEXT_ROWS)
        for n, column in enumerate(text_columns):
            contributions = self.effects.of_column[column.name].contribution(encoded)
            self._profile.text_effects[n] = np.abs(contributions).mean()

    def shift_for_unseen(self, encoded: Encoded, rows: Array) -> Array:
        assert encoded.typed
        return self.effects.for_unseen(encoded.typed.values[:, rows])
