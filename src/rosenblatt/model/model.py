"""A trained classifier: all that it takes to apply it, to save it, and to go on training it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import rule
from rosenblatt.engine.learner import SPARE_THREADS, Learner, threads_for
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.stored import Lazy
from rosenblatt.messages import Refusal
from rosenblatt.model import algorithms
from rosenblatt.model.calibration import Calibration
from rosenblatt.model.early_rows import EarlyRows
from rosenblatt.model.effects import Effects
from rosenblatt.model.labels import Labels
from rosenblatt.model.layout import Encoded
from rosenblatt.model.profile import Profile
from rosenblatt.model.settings import Settings
from rosenblatt.model.single_rows import SingleRows

_SCORES_AT_ONCE = 2**21


class Verdicts(NamedTuple):
    scores: Array  # one column for two classes
    predicted: Array
    probabilities: Array | None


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
    cutoff: float | None = None  # the probability from which the positive class is predicted
    early: EarlyRows | None = None
    profile: Profile | None = None  # of a table

    @property
    def tie_positive(self) -> bool:
        return self.learner.tie_positive or self.preset is not None

    @property
    def is_linear(self) -> bool:
        """In its features, so that it has weights."""
        return isinstance(self.state, LinearState)

    def require_weights(self) -> None:
        if not self.is_linear:
            raise Refusal("no_weights", algorithm=algorithms.of(self.learner).class_name)

    @cached_property
    def effects(self) -> Effects:
        """Of a linear model of a table."""
        self.require_weights()
        with self.state.lock:
            return Effects(self.layout.schema, self.state.answer(), self.profile)

    @cached_property
    def single_rows(self) -> SingleRows:
        """Of a model of a table."""
        return SingleRows(self.layout.schema, self.state, self.tie_positive, len(self.labels.names))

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
        scored = self.state.score(rows, tie_positive, order, threads_for(n_jobs, unset=SPARE_THREADS))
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

    @property
    def cutoff_in_use(self) -> float | None:
        return self.cutoff if self.calibration and self.labels.positive is not None else None

    def with_cutoff(self, cutoff: float | None) -> "Model":
        """Another than its own."""
        if cutoff is None:
            return self
        rule.check_probability("--cutoff", cutoff)
        if self.labels.positive is None:
            raise Refusal("cutoff_of_many", classes=len(self.labels.names))
        if not self.calibration:
            raise Refusal("cutoff_uncalibrated")
        return replace(self, cutoff=float(cutoff))

    def decide(self, scored: Scored) -> Verdicts:
        scores, predicted = scored
        if not self.calibration:
            return Verdicts(scores, predicted, None)
        probabilities, positive = self.calibration.probabilities(scores), self.labels.positive
        if self.cutoff is not None and positive is not None:
            predicted = np.where(probabilities[:, positive] >= self.cutoff, positive, 1 - positive)
        return Verdicts(scores, predicted, probabilities)

    def judge(self, encoded: Encoded) -> Verdicts:
        scored = self.score(Rows(encoded.X))
        if encoded.typed and self.profile and self.is_linear:
            self._allow_for_unseen(encoded.typed.values, *scored)
        return self.decide(scored)

    def best_classes(self, scores: Array, top: int) -> Array:
        """For each row, from the best."""
        if scores.shape[1] == 1:
            raise Refusal("top_of_two")
        return np.argsort(-scores, axis=1, kind="stable")[:, :top]
