"""A trained classifier: all that it takes to apply it, to save it, and to go on training it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner, threads_for
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.stored import Lazy
from rosenblatt.messages import Refusal
from rosenblatt.model.calibration import Calibration
from rosenblatt.model.early_rows import EarlyRows
from rosenblatt.model.effects import Effects
from rosenblatt.model.labels import Labels
from rosenblatt.model.layout import Encoded
from rosenblatt.model.profile import Profile
from rosenblatt.model.settings import Settings

_PREDICTING_THREADS = min(os.cpu_count() or 1, 4)  # scikit-learn too predicts on several, through BLAS
_SCORES_AT_ONCE = 2**21


class Verdicts(NamedTuple):
    scores: Array  # one column for two classes
    predicted: Array
    probabilities: Array | None

    @classmethod
    def joined(cls, parts: list["Verdicts"]) -> "Verdicts":
        scores, predicted, probabilities = zip(*parts)
        joined = None if probabilities[0] is None else np.concatenate(probabilities)
        return cls(np.concatenate(scores), np.concatenate(predicted), joined)


@dataclass(eq=False)
class Model(Lazy):
    learner: Learner
    layout: Any  # a Layout
    labels: Labels
    state: Any  # of the learner's type
    calibration: Calibration | None = None
    settings: Settings | None = None  # of a TableClassifier
    notes: list[str] = field(default_factory=list)  # what was assumed in training, in English
    preset: str | None = None  # the name of a class in ``textbook``
    early: EarlyRows | None = None
    profile: Profile | None = None  # of a table

    @property
    def tie_positive(self) -> bool:
        return self.learner.tie_positive or self.preset is not None

    @property
    def is_linear(self) -> bool:
        """In its features, so that it has weights."""
        return isinstance(self.state, LinearState)

    @cached_property
    def effects(self) -> Effects:
        """Of a linear model of a table."""
        with self.state.lock:
            return Effects(self.layout.schema, self.state.answer(), self.profile)

    def reading(self, data: Any) -> "Model":
        """The model with the layout that reads an opened file."""
        return replace(self, layout=self.layout.suited_to(data))

    @property
    def rows_at_once(self) -> int:
        """So that the scores of many classes do not fill the memory."""
        return _SCORES_AT_ONCE // len(self.labels.names)

    def encoded(self, chunks: Any) -> Iterator[tuple[Any, Encoded]]:
        """A file's rows in slices that can be judged at once, each with its features."""
        for chunk in chunks:
            yield from self.layout.encode_slices(chunk, self.rows_at_once)

    def score(self, rows: Rows, order: Array | None = None) -> Scored:
        return self.score_with(rows, self.tie_positive, self.learner.n_jobs, order)

    def score_with(self, rows: Rows, tie_positive: bool, n_jobs: Any, order: Array | None = None) -> Scored:
        if rows.width != self.layout.width:  # another thread has fitted the model anew
            raise ValueError(f"X has {rows.width} features, but the model has {self.layout.width}.")
        scored = self.state.score(rows, tie_positive, order, threads_for(n_jobs, unset=_PREDICTING_THREADS))
        if len(self.labels.names) == 1:  # a lone class answers on both sides
            scored.predicted[:] = 0
        return scored

    def _allow_for_unseen(self, values: Array, scores: Array, predicted: Array) -> None:
        """A category that training did not see counts as the average one."""
        rows = np.flatnonzero(np.isnan(values[self.layout.schema.categories]).any(axis=0))
        if not len(rows):
            return
        scores[rows] = own = scores[rows] + self.effects.for_unseen(values[:, rows])
        if len(self.labels.names) > 2:
            predicted[rows] = own.argmax(axis=1)
        elif len(self.labels.names) == 2:
            predicted[rows] = own[:, 0] >= 0 if self.tie_positive else own[:, 0] > 0

    def judge(self, encoded: Encoded, cutoff: float | None = None) -> Verdicts:
        scores, predicted = self.score(Rows(encoded.X))
        if encoded.typed and self.profile and self.is_linear:
            self._allow_for_unseen(encoded.typed.values, scores, predicted)
        probabilities = self.calibration.probabilities(scores) if self.calibration else None
        if cutoff is not None:
            positive = self.labels.positive
            if positive is None:
                raise Refusal("cutoff_of_many", classes=len(self.labels.names))
            if probabilities is None:
                raise Refusal("cutoff_uncalibrated")
            predicted = np.where(probabilities[:, positive] >= cutoff, positive, 1 - positive)
        return Verdicts(scores, predicted, probabilities)
