"""Judging a model of dated rows as it will be used: fitted up to an origin, and tested on what came next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.model.model import Model
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.timeline import TimeTerm
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task
from rosenblatt.training import run
from rosenblatt.training.data.dataset import MemoryRows
from rosenblatt.training.data.rows import OneBlock
from rosenblatt.training.data.splits import Split
from rosenblatt.training.data.table_examples import Sample
from rosenblatt.training.watchers import calling

_MOSTLY_LATER = 0.5  # the share of the tested rows


class Origin(NamedTuple):
    """A cut-off in a backtest: the rows up to that time, to train on, and the next ones, to test on."""

    past: Sample
    future: Sample
    end: float  # the latest time among the past rows
    share: float  # of all rows, that are past

    @classmethod
    def at(cls, sample: Sample, split: Split) -> "Origin":
        """Return the origin between the trained and the tested rows of a split of the sample."""
        past = sample.take(np.flatnonzero(split.trained))
        assert past.splitter.times is not None
        end = float(past.splitter.times.max())
        return cls(past, sample.take(np.flatnonzero(split.tested)), end, float(split.trained.mean()))

    def schema_then(self, schema: Schema) -> Schema:
        """Return the schema with its trends ending at this cut-off, so that later times are extrapolated."""
        terms = []
        for term in schema.terms:
            if isinstance(term, TimeTerm) and term.trend.start < self.end < term.trend.end:
                term = term.until(self.end, self.share)
            terms.append(term)
        return replace(schema, terms=terms)


def fitted(schema: Schema, task: Task, learner: Learner, sample: Sample, alive: Callable[[], None]) -> Model:
    """Return a new model that has learned a sample's rows. ``alive`` is called now and then."""
    layout = TableLayout(schema)
    model = run.started(learner, layout, task)
    rows = MemoryRows.of(layout, task, schema.encode(sample.typed), sample.targets, sample.weights)
    run.fit(model, OneBlock(rows.block, task.strata), watchers=[calling(alive)])
    return model


@dataclass
class Backtest:
    """A model's scores of later rows, from several origins. No row is tested from two."""

    origins: list[Origin]
    tested: Sample  # the rows that follow each origin, in the order of the file
    scored: Scored  # of those rows
    origin_of_row: Array  # likewise, as positions in ``origins``
    baseline: Array | None = None  # what the same period of the last cycle would have said of each

    @classmethod
    def of(cls, sample: Sample, origins: list[Origin], by_origin: list[Scored]) -> "Backtest":
        """Join the scores of each origin's future rows, which are all among the rows of ``sample``."""
        positions = np.concatenate([origin.future.positions for origin in origins])
        order = np.argsort(positions)
        scores = np.concatenate([scored.scores for scored in by_origin])
        predicted = np.concatenate([scored.predicted for scored in by_origin])
        origin_of_row = np.repeat(np.arange(len(origins)), [len(scored.predicted) for scored in by_origin])
        tested = sample.take(np.searchsorted(sample.positions, positions[order]))
        return cls(origins, tested, Scored(scores[order], predicted[order]), origin_of_row[order])

    @property
    def sample(self) -> ScoreSample:
        """The scores with their true targets, as a task is calibrated on them."""
        tested = self.tested
        return ScoreSample.of(self.scored.scores, tested.targets, tested.positions, tested.weights)

    @property
    def is_in_order(self) -> bool:
        """Whether the tested rows mostly follow their origin. They may not if long groups are kept whole."""
        return bool((self.distances > 0).mean() >= _MOSTLY_LATER)

    @property
    def distances(self) -> Array:
        """How far each tested row lies past its origin, in the time's unit."""
        ends = np.array([origin.end for origin in self.origins])
        return np.maximum(self.tested.splitter.times - ends[self.origin_of_row], 0)
