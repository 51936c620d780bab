"""The ``Model`` class, which the command, the estimators and the service all predict with."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

import numpy as np

from rosenblatt.engine.learner import SPARE_THREADS, Learner, threads_for
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored, score
from rosenblatt.engine.state import State
from rosenblatt.formats.stored import Lazy
from rosenblatt.formats.table import Chunk
from rosenblatt.messages import Refusal
from rosenblatt.model.early_rows import EarlyRows
from rosenblatt.model.effects import Effects
from rosenblatt.model.explanation import ByWeights, Explanation
from rosenblatt.model.familiarity import are_familiar
from rosenblatt.model.horizon import Horizon
from rosenblatt.model.layout import AnyChunk, Encoded, Layout, Opened
from rosenblatt.model.network_explanation import ByLayers
from rosenblatt.model.profile import Profile
from rosenblatt.model.recent_scores import RecentScores
from rosenblatt.model.settings import Settings
from rosenblatt.model.single_rows import SingleRows
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.model.training_score import TrainingScore
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.text import TextColumn
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.labels import HasLabels, Labels
from rosenblatt.tasks.task import Task

_SCORES_AT_ONCE = 2**21  # rows times classes, which bounds the memory of one batch
# The way to explain a model, by its learner's ``form``.
_EXPLANATIONS = {"weights": ByWeights, "layers": ByLayers, "support vectors": Explanation}


@dataclass(eq=False)
class Model(Lazy):
    """A trained classifier or regressor, with all that is needed to apply it, save it or train it further."""

    learner: Learner  # the algorithm and its settings
    layout: Layout  # what the features are
    task: Task  # what is predicted
    state: State  # what has been learned
    settings: Settings | None = None  # the options that a table model was trained with
    notes: list[str] = field(default_factory=list)  # what was assumed in training, in English
    preset: str | None = None  # the class of ``rosenblatt.textbook`` that made the model, if any
    early: EarlyRows | None = None  # a young stream's rows, kept until its schema is final
    profile: Profile | None = None  # statistics of a table's training rows
    recent: RecentScores | None = None  # a stream's scores since it was last calibrated
    training_score: TrainingScore | None = None  # from ``train``, unless the model has changed since
    horizon: Horizon | None = None  # where the training rows lay in time, if they had one

    @property
    def schema(self) -> Schema:
        """The table's columns and terms. Use it only on a model that was trained on a table."""
        assert self.layout.schema
        return self.layout.schema

    @property
    def labels(self) -> Labels:
        """The classes and their names. Use it only on a classifier."""
        return cast(HasLabels, self.task).labels

    @property
    def tie_positive(self) -> bool:
        """Whether a score of exactly 0 predicts the later of two classes."""
        return self.learner.tie_positive or self.preset is not None

    @cached_property
    def explanation(self) -> Explanation:
        """The object that breaks the model's scores down by column. It is built on first use."""
        explanation_type = _EXPLANATIONS[self.learner.form]
        return explanation_type(self.learner, self.state, self.layout, self.profile)

    @cached_property
    def single_rows(self) -> SingleRows:
        """The fast path for scoring one row that is given as a dict. Only a table model has it."""
        return SingleRows(self.schema, self.state, self.tie_positive)

    def reading(self, data: Opened) -> "Model":
        """Return a copy whose layout can encode the opened file. Refuse a file of the wrong format."""
        return replace(self, layout=self.layout.suited_to(data))

    def with_encoder_at(self, source: str | os.PathLike | None) -> "Model":
        """Return a copy that loads its pretrained text encoder from ``source``, a folder or a model's name.

        For None, return the model itself. A model that uses no encoder is refused.
        """
        if source is None:
            return self
        from rosenblatt.vectors.opening import relocated

        columns = list(self.layout.schema.columns) if self.layout.schema else []
        has_encoder = False
        for n, column in enumerate(columns):
            if isinstance(column, TextColumn) and column.encoder:
                columns[n] = replace(column, encoder=relocated(column.encoder, source))
                has_encoder = True
        if not has_encoder:
            raise Refusal("model_without_vectors")
        return replace(self, layout=TableLayout(self.schema.with_columns(columns)))

    def with_cutoff(self, cutoff: float | None) -> "Model":
        """Return a copy that predicts the positive class from this probability up. None changes nothing."""
        return replace(self, task=self.task.with_cutoff(cutoff))

    @property
    def rows_at_once(self) -> int:
        """How many rows to score at a time, so that the scores of many classes do not fill the memory."""
        return _SCORES_AT_ONCE // max(self.task.strata, self.task.outputs)

    def encoded(self, chunks: Iterable[AnyChunk]) -> Iterator[tuple[AnyChunk, Encoded]]:
        """Yield a file's rows in slices of at most ``rows_at_once``, each with its features."""
        for chunk in chunks:
            for part, encoded in self.layout.shown().encode_slices(chunk, self.rows_at_once):
                if self.horizon and encoded.typed and isinstance(part, Chunk):
                    self.horizon.note_untested(self.schema, part, encoded.typed)
                yield part, encoded

    def score(
        self,
        rows: Rows,
        order: Array | None = None,
        tie_positive: bool | None = None,
        n_jobs: int | None = None,
    ) -> Scored:
        """Return the raw scores and predictions of all rows, or of the rows that ``order`` lists.

        No calibration or cutoff is applied. ``tie_positive`` and ``n_jobs`` override the learner's settings.
        """
        if rows.width != self.layout.width:  # another thread has fitted the model anew
            raise ValueError(f"X has {rows.width} features, but the model has {self.layout.width}.")
        threads = threads_for(n_jobs or self.learner.n_jobs, SPARE_THREADS)
        if tie_positive is None:
            tie_positive = self.tie_positive
        return self.state.score(rows, tie_positive, order, threads)

    def verdicts(self, rows: Rows, order: Array | None = None) -> Verdicts:
        """Return predictions with their probabilities or ranges, for all rows or those that ``order`` lists.

        Unlike ``judge``, this sees only features, and so makes no correction for unseen categories.
        """

        def scores_under(linear: LinearWeights) -> Array:
            return score(rows, linear.weights, linear.bias, False, order).scores

        verdicts = self.task.decide(self.score(rows, order))
        return self.task.with_widths(verdicts, scores_under)

    def _rows_with_unseen(self, encoded: Encoded) -> Array:
        """Return the positions of the rows to correct for a category that training did not see.

        Without a profile the model does not know the average category, so then there are none.
        """
        if encoded.typed and self.profile:
            return self.schema.rows_with_unseen(encoded.typed)
        return np.zeros(0, np.intp)

    def judge(self, encoded: Encoded) -> Verdicts:
        """Return predictions with their probabilities or ranges, for a file's or a frame's encoded rows.

        A category that training did not see counts as the average category.
        """
        features = Rows(encoded.X)
        scores, predicted = self.score(features)
        unseen_rows = self._rows_with_unseen(encoded)
        if len(unseen_rows):
            scores[unseen_rows] += self.explanation.shift_for_unseen(encoded, unseen_rows)
            predicted = self.task.predicted(scores, self.tie_positive)

        def scores_under(linear: LinearWeights) -> Array:
            linear_scores = score(features, linear.weights, linear.bias, False).scores
            if encoded.typed and len(unseen_rows):
                effects = Effects(self.schema, linear, self.profile)
                return linear_scores + effects.for_unseen(encoded.typed.values)
            return linear_scores

        verdicts = self._marked(self.task.decide(Scored(scores, predicted)), encoded)
        return self.task.with_widths(verdicts, scores_under)

    def _marked(self, verdicts: Verdicts, encoded: Encoded) -> Verdicts:
        """Return the verdicts with a mask, ``sure``, of the confident rows, if the task has a threshold.

        A row whose text is unlike the training texts is never sure, whatever its probability.
        """
        verdicts = self.task.marked(verdicts)
        if (
            verdicts.sure is None
            or not encoded.typed
            or not self.profile
            or not self.profile.least_known.size
        ):
            return verdicts
        is_familiar = are_familiar(self.schema, encoded.typed, self.profile.least_known)
        return verdicts._replace(sure=verdicts.sure & is_familiar)
