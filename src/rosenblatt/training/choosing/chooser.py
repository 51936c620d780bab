"""What all ways of choosing terms share: a sample of the rows, and the search for pairs of columns.

A term is one summand of an additive model: a line or a curve in one column, or the interaction of a pair of
columns. A schema lists a table's columns and their terms. The "neuron" is linear or logistic regression.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.engine import validation
from rosenblatt.engine.learner import Learner, TableShape
from rosenblatt.engine.rows import Array, read_only
from rosenblatt.messages import Facts
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.profile import add_columns
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables import pairing
from rosenblatt.tables.curves import Spread
from rosenblatt.tables.exposure import Exposure
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.timeline import Timeline
from rosenblatt.tasks.sample import ScoreSample, is_clear_gain
from rosenblatt.tasks.task import Task
from rosenblatt.training import run
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.data.dataset import MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Split
from rosenblatt.training.data.table_examples import Sample, TableExamples

# Limits on the sample, so that a wide table or one with many classes is no slower to choose for.
_SAMPLE_CELLS = 4_000_000  # rows times columns
_SAMPLE_SCORES = 4_000_000  # rows times classes
_SMALLEST_SAMPLE = 1_000  # rows, whatever those limits say

# How much each pair of columns promises to lower the loss. The key is two positions in ``Chooser._axes``.
PairGains = Mapping[tuple[int, int], float]


class Choice(NamedTuple):
    """The result of choosing: the layout with its terms, and the learner that will be fitted to them."""

    layout: FileLayout
    learner: Learner  # some of its settings may still be "auto"
    shape: TableShape | None  # decides the settings that are "auto"
    tried: Sequence[Facts] = ()  # the scores of each kind of terms that was compared
    fold_scores: ScoreSample | None = None  # the chosen learner's scores on the validation folds

    def learner_for(self, rows: int, seed: int) -> Learner:
        """Return the learner with its "auto" settings filled in for a fit on ``rows`` rows."""
        return self.learner.with_defaults(self.shape, rows, seed)


def linear_choice(layout: FileLayout, wanted: LearnerChoice) -> Choice:
    """Return the choice that keeps the layout's terms and the wanted learner, with no comparison."""
    shape = None
    if layout.schema and wanted.settings.scale:
        shape = TableShape("linear", len(layout.schema.columns))
    return Choice(layout, wanted.learner, shape)


@dataclass
class Chooser(ABC):
    """Decides whether a table's columns enter the model as lines, curves or interacting pairs.

    It fits candidates to a sample of the rows. Each kind of learner has its own subclass.
    """

    examples: TableExamples
    linear: Schema  # with a linear term for each column
    wanted: LearnerChoice
    usable: Array | None  # a mask of the rows that may be looked at; None for all that are not held out
    alive: Callable[[], None]  # to be called now and then, so that the work can be cancelled

    @abstractmethod
    def choose(self) -> Choice:
        """Return the wanted kind of terms or, for "auto", the simplest kind that the rows support."""

    @property
    def request(self) -> Request:
        return self.examples.request

    @cached_property
    def task(self) -> Task:
        return self.examples.task.learned_by(self.wanted.learner)

    def _sample_of(self, usable: Array, seed: int) -> Sample:
        """Return a random sample of the rows in the mask ``usable``, small enough to fit many models to."""
        limit = min(
            validation.SAMPLE_ROWS,
            _SAMPLE_CELLS // len(self.linear.columns),
            _SAMPLE_SCORES // max(self.task.strata, self.task.outputs),
        )
        return self.examples.sample(self.linear, usable, max(_SMALLEST_SAMPLE, limit), seed)

    @cached_property
    def sample(self) -> Sample:
        """The rows on which candidate terms are fitted and judged."""
        usable = ~self.examples.held if self.usable is None else self.usable
        return self._sample_of(usable, self.request.seed)

    @cached_property
    def _spreads(self) -> list[Spread]:
        """Each column's sorted values, from which the knots of its curve are taken."""
        return [Spread(values) for values in self.sample.typed.values]

    @cached_property
    def _varied_columns(self) -> list[int]:
        """The positions of the columns that have more than one value in the sample."""
        return [n for n, spread in enumerate(self._spreads) if len(spread.distinct) > 1]

    @cached_property
    def _pairable_columns(self) -> list[int]:
        """The positions of the columns that may be one side of a pair.

        The time has pairs of its own, and a pair would undo the proportion to an exposure.
        """
        return [n for n in self._varied_columns if not isinstance(self.linear.terms[n], Timeline | Exposure)]

    @cached_property
    def _axes(self) -> list[pairing.Axis]:
        """Each pairable column, cut into bins for the search for pairs."""
        return [pairing.Axis(self.linear.columns[n], self._spreads[n]) for n in self._pairable_columns]

    @cached_property
    def _bins(self) -> Array:
        """The bin of each sampled row in each pairable column, with shape (pairable columns, rows)."""
        values = self.sample.typed.values
        bins = [axis.cells(values[n]) for n, axis in zip(self._pairable_columns, self._axes)]
        return np.array(bins, np.int32)

    def _encode_sample(self, schema: Schema) -> MemoryRows:
        """Return the sampled rows as the features of a schema's terms."""
        X = schema.encode(self.sample.typed)
        return MemoryRows.of(TableLayout(schema), self.task, X, self.sample.targets, self.sample.weights)

    def _axes_to_search(self, rows: MemoryRows, weights: Array | None, limit: int) -> Array:
        """Return the positions in ``_axes`` of at most ``limit`` columns, among which pairs are sought.

        If there are more columns than that, a model's ``weights`` on ``rows`` show which matter most.
        """
        schema = rows.layout.schema
        if len(self._axes) <= limit or weights is None or not schema:
            return np.arange(min(limit, len(self._axes)))
        X = rows.block.rows.matrix()
        feature_sizes = np.zeros(schema.width)
        add_columns(read_only(np.abs(X.data)), X.indices, feature_sizes)  # SciPy would copy the matrix twice
        feature_strengths = (weights**2).sum(axis=0) * feature_sizes
        term_strengths = np.add.reduceat(np.r_[feature_strengths, 0], schema.starts)
        return np.argsort(-term_strengths[self._pairable_columns], kind="stable")[:limit]

    def _pair_gains(
        self, rows: MemoryRows, weights: Array | None, scores: Array, trained: Array
    ) -> PairGains:
        """Return how much each pair of columns promises to lower the loss of a model that has no pairs.

        ``rows`` is the encoded sample, and ``trained`` picks the rows that the model learned from.
        ``scores`` are the model's scores of the picked rows, and ``weights`` its weights, if it has any.
        """
        if len(self._axes) < 2:
            return {}
        axes = self._axes_to_search(rows, weights, pairing.affordable_columns(*scores.shape))
        errors, curvatures = self.task.residuals(scores, self.sample.targets[trained])
        return pairing.gains(self._bins[:, trained], axes, errors, curvatures)

    def _task_after_fit(self) -> Task:
        """Return the task with its probabilities corrected for class weights, as the final model's will be.

        Without the correction, candidates trained with class weights would be judged on biased probabilities.
        """
        learner = self.wanted.learner
        if not (learner.gives_log_odds and learner.class_weight and self.task.has_classes):
            return self.task
        model = run.started(learner, TableLayout(self.linear), self.task)
        totals = np.bincount(self.sample.targets, self.sample.weights, self.task.strata)
        model.state.class_totals = totals.tolist()
        return self.task.trained_with(run.class_weights_of(model))

    def _simplest_supported(self, scores: dict[str, Array], folds: list[Split]) -> tuple[str, list[Facts]]:
        """Return the simplest of "linear", "curves" and "pairs" that no richer one clearly beats.

        Each one's validation measures are returned too. ``scores`` has each one's scores of the folds' tested
        rows, the simplest first. The loss decides, since it is less noisy than accuracy and it sees a rare
        class.
        """
        truth = np.concatenate([self.sample.targets[fold.tested] for fold in folds])
        task = self._task_after_fit()
        losses = {terms: task.losses(scores[terms], truth) for terms in scores}
        chosen = "linear"
        tried = []
        for terms in scores:
            tried.append({"terms": terms, **self.task.quick_scores(scores[terms], truth, losses[terms])})
            if is_clear_gain(losses[chosen], losses[terms]):
                chosen = terms
        return chosen, tried
