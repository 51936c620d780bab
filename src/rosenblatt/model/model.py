"""A trained model: all that it takes to apply it, to save it, and to go on training it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

from rosenblatt.engine.learner import SPARE_THREADS, Learner, threads_for
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored, score
from rosenblatt.engine.state import State
from rosenblatt.formats.stored import Lazy
from rosenblatt.messages import Refusal
from rosenblatt.model.early_rows import EarlyRows
from rosenblatt.model.effects import Effects
from rosenblatt.model.explanation import ByWeights, Explanation
from rosenblatt.model.layout import AnyChunk, Encoded, Layout, Opened
from rosenblatt.model.network_explanation import ByLayers
from rosenblatt.model.profile import Profile
from rosenblatt.model.recent_scores import RecentScores
from rosenblatt.model.settings import Settings
from rosenblatt.model.single_rows import SingleRows
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.text import TextColumn
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.labels import HasLabels, Labels
from rosenblatt.tasks.task import Task

_SCORES_AT_ONCE = 2**21
_EXPLANATIONS = {"weights": ByWeights, "layers": ByLayers, "support vectors": Explanation}


@dataclass(eq=False)
class Model(Lazy):
    learner: Learner  # the algorithm and its settings
    layout: Layout  # what the features are
    task: Task  # what is predicted
    state: State  # what has been learned
    settings: Settings | None = None  # of a model of a table
    notes: list[str] = field(default_factory=list)  # what was assumed in training, in English
    preset: str | None = None  # the name of a class in ``textbook``
    early: EarlyRows | None = None
    profile: Profile | None = None  # of a table
    recent: RecentScores | None = None  # of a stream's rows since it was last calibrated

    @property
    def schema(self) -> Schema:
        """The columns and terms. Only a model of a table has them."""
        assert self.layout.schema
        return self.layout.schema

    @property
    def labels(self) -> Labels:
        """The classes. Only a classifier has them."""
        return cast(HasLabels, self.task).labels

    @property
    def tie_positive(self) -> bool:
        return self.learner.tie_positive or self.preset is not None

    @cached_property
    def explanation(self) -> Explanation:
        return _EXPLANATIONS[self.learner.form](self.learner, self.state, self.layout, self.profile)

    @cached_property
    def single_rows(self) -> SingleRows:
        return SingleRows(self.schema, self.state, self.tie_positive)

    def reading(self, data: Opened) -> "Model":
        """Return the model with the layout that reads an opened file."""
        return replace(self, layout=self.layout.suited_to(data))

    def with_encoder_at(self, source: str | os.PathLike | None) -> "Model":
        """Return a copy whose pretrained encoder is in this folder, or has this name.

        None changes nothing.
        """
        if source is None:
            return self
        from rosenblatt.vectors.opening import relocated

        columns = list(self.layout.schema.columns if self.layout.schema else ())
        encoded = [n for n, column in enumerate(columns) if isinstance(column, TextColumn) and column.encoder]
        if not encoded:
            raise Refusal("model_without_vectors")
        for n in encoded:
            column = columns[n]
            assert isinstance(column, TextColumn) and column.encoder
            columns[n] = replace(column, encoder=relocated(column.encoder, source))
        return replace(self, layout=TableLayout(self.schema.with_columns(columns)))

    def with_cutoff(self, cutoff: float | None) -> "Model":
        """Return a copy with this cutoff. For None, the copy keeps the model's own."""
        return replace(self, task=self.task.with_cutoff(cutoff))

    @property
    def rows_at_once(self) -> int:
        """How many rows to score at a time, so that the scores of many classes do not fill the memory."""
        return _SCORES_AT_ONCE // self.task.strata

    def encoded(self, chunks: Iterable[AnyChunk]) -> Iterator[tuple[AnyChunk, Encoded]]:
        """Yield a file's rows in slices that can be judged at once, each with its features."""
        for chunk in chunks:
            yield from self.layout.shown().encode_slices(chunk, self.rows_at_once)

    def score(
        self,
        rows: Rows,
        order: Array | None = None,
        tie_positive: bool | None = None,
        n_jobs: int | None = None,
    ) -> Scored:
        """Return the scores of all rows, or of those in ``order``. The last two override the learner's."""
        if rows.width != self.layout.width:  # another thread has fitted the model anew
            raise ValueError(f"X has {rows.width} features, but the model has {self.layout.width}.")
        threads = threads_for(n_jobs or self.learner.n_jobs, SPARE_THREADS)
        return self.state.score(
            rows, self.tie_positive if tie_positive is None else tie_positive, order, threads
        )

    def verdicts(self, rows: Rows, order: Array | None = None) -> Verdicts:
        """Return the answers for all rows, or for those in ``order``."""
        return self.task.with_widths(
            self.task.decide(self.score(rows, order)), lambda plane: score(rows, *plane, False, order).scores
        )

    def _for_unseen(self, plane: LinearWeights, encoded: Encoded) -> Array | float:
        """Return what other weights on the features must add, for an unseen category to count as average."""
        if not (encoded.typed and self.profile and len(self.schema.rows_with_unseen(encoded.typed))):
            return 0.0
        return Effects(self.schema, plane, self.profile).for_unseen(encoded.typed.values)

    def judge(self, encoded: Encoded) -> Verdicts:
        """Return the answers for a file's rows.

        A category that training did not see counts as the average.
        """
        features = Rows(encoded.X)
        scores, predicted = self.score(features)
        if encoded.typed and self.profile and len(rows := self.schema.rows_with_unseen(encoded.typed)):
            scores[rows] += self.explanation.shift_for_unseen(encoded, rows)
            predicted = self.task.predicted(scores, self.tie_positive)
        verdicts = self.task.decide(Scored(scores, predicted))
        return self.task.with_widths(
            verdicts, lambda plane: score(features, *plane, False).scores + self._for_unseen(plane, encoded)
        )
