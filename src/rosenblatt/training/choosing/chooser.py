"""What all ways of choosing terms share: a sample of the rows, its folds, and the search for pairs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.engine import validation
from rosenblatt.engine.learner import Learner, TableShape
from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables import pairing
from rosenblatt.tables.curves import Spread
from rosenblatt.tables.schema import Schema
from rosenblatt.tasks.sample import ScoreSample, is_clear_gain
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.data.dataset import MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Split
from rosenblatt.training.data.table_examples import Sample, TableExamples

_SAMPLE_CELLS = 4_000_000
_SAMPLE_SCORES = 4_000_000

PairGains = Mapping[tuple[int, int], float]


class Choice(NamedTuple):
    layout: FileLayout
    learner: Learner  # some of its settings may still be "auto"
    shape: TableShape | None  # decides those
    tried: Sequence[Facts] = ()  # the scores of the terms that were compared
    unseen: ScoreSample | None = None  # the chosen learner's scores of rows that it had not learned from

    def learner_for(self, rows: int, seed: int) -> Learner:
        return self.learner.with_defaults(self.shape, rows, seed)


def linear_choice(layout: FileLayout, wanted: LearnerChoice) -> Choice:
    is_scaled = layout.schema and wanted.settings.scale
    shape = TableShape("linear", len(layout.schema.columns)) if layout.schema and is_scaled else None
    return Choice(layout, wanted.learner, shape)


@dataclass
class Chooser(ABC):
    examples: TableExamples
    linear: Schema
    wanted: LearnerChoice
    usable: Array | None  # a mask of the rows that may be looked at; None for all that are not held out
    alive: Callable[[], None]  # to be called now and then, so that the work can be cancelled

    @abstractmethod
    def choose(self) -> Choice:
        """Return the wanted terms or, for "auto", the simplest that the rows support."""

    @property
    def request(self) -> Request:
        return self.examples.request

    @cached_property
    def task(self) -> Task:
        return self.examples.task.learned_by(self.wanted.learner)

    def _sample_of(self, rows: Array, seed: int) -> Sample:
        most = min(
            validation.SAMPLE_ROWS,
            _SAMPLE_CELLS // len(self.linear.columns),
            _SAMPLE_SCORES // self.task.strata,
        )
        return self.examples.sample(self.linear, rows, max(1_000, most), seed)

    @cached_property
    def sample(self) -> Sample:
        return self._sample_of(~self.examples.held if self.usable is None else self.usable, self.request.seed)

    @cached_property
    def _spreads(self) -> list[Spread]:
        return list(map(Spread, self.sample.typed.values))

    @cached_property
    def _varied(self) -> list[int]:
        return [n for n, spread in enumerate(self._spreads) if len(spread.distinct) > 1]

    @cached_property
    def _pairable(self) -> list[int]:
        return self._varied

    @cached_property
    def _axes(self) -> list[pairing.Axis]:
        return [pairing.Axis(self.linear.columns[n], self._spreads[n]) for n in self._pairable]

    @cached_property
    def _cells(self) -> Array:
        values = self.sample.typed.values
        return np.array([axis.cells(values[n]) for n, axis in zip(self._pairable, self._axes)], np.int32)

    def _encoded(self, schema: Schema) -> MemoryRows:
        X = schema.encode(self.sample.typed)
        return MemoryRows.of(TableLayout(schema), self.task, X, self.sample.targets, self.sample.weights)

    def _pair_gains(
        self, rows: MemoryRows, weights: Array | None, scores: Array, trained: Array
    ) -> PairGains:
        """Return how much each pair of axes promises, from a model's ``scores`` of its ``trained`` rows.

        Of hundreds of columns, only those whose terms have the largest ``weights`` are paired.
        """
        if len(self._axes) < 2:
            return {}
        count = pairing.affordable_columns(*scores.shape)
        axes = np.arange(min(count, len(self._axes)))
        if len(self._axes) > count and weights is not None and rows.layout.schema:
            squares = (weights**2).sum(axis=0) * abs(rows.block.rows.matrix()).mean(axis=0)
            strength = np.add.reduceat(np.r_[squares, 0], rows.layout.schema.starts)[self._pairable]
            axes = np.argsort(-strength, kind="stable")[:count]
        return pairing.gains(
            self._cells[:, trained], axes, *self.task.residuals(scores, self.sample.targets[trained])
        )

    def _simplest_supported(self, scores: dict[str, Array], splits: list[Split]) -> tuple[str, list[Facts]]:
        """The loss decides: it is less noisy than accuracy, and it sees a rare class."""
        truth = np.concatenate([self.sample.targets[split.tested] for split in splits])
        losses = {name: self.task.losses(found, truth) for name, found in scores.items()}
        chosen = "linear"
        tried = []
        for name in scores:
            tried.append({"terms": name, **self.task.quick_scores(scores[name], truth, losses[name])})
            if is_clear_gain(losses[chosen], losses[name]):
                chosen = name
        return chosen, tried
