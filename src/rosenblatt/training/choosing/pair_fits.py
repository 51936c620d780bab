"""Fitting a neuron's pairs of columns on the validation folds, and judging which of them to keep."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.neurons.penalty import PenaltyFit, PenaltyTrials, tune_penalty
from rosenblatt.engine.rows import Array
from rosenblatt.model.effects import interaction_size
from rosenblatt.tables.splines import Surface
from rosenblatt.tasks.task import Task

_PAIR_STRIDE = 0.8  # a step of the tuning multiplies the pairs' strength by its factor to this power
_LEAST_PAIR_SHARE = 0.018  # of the scores' deviation. A pair that moves them less is left out

AxisPair = tuple[int, int]  # two positions in ``Chooser._axes``


class FoldPairs(NamedTuple):
    """The pairs that one validation fold found, ready to be fitted on that fold."""

    pairs: list[AxisPair]
    surfaces: list[Surface]  # one for each pair
    trials: PenaltyTrials

    @property
    def spans(self) -> list[slice]:
        """The positions of each pair's features. Any grids before them belong to the table's time."""
        return [grid.span for grid in self.trials.structure.grids[-len(self.pairs) :]]

    def sizes(self, fit: PenaltyFit) -> Iterator[float]:
        """Yield each pair's pure interaction as a standard deviation, without its columns' own effects."""
        (fitted,) = fit.weights
        means = self.trials.moments.mean
        for surface, span in zip(self.surfaces, self.spans):
            (block,) = surface.blocks()
            yield interaction_size(block, fitted.weights[:, span], means[span])

    def savings(self, fit: PenaltyFit, task: Task) -> Iterator[float]:
        """Yield, for each pair, about how much the loss of the fold's tested rows would rise without it."""
        batch = self.trials.batch
        (fold,) = self.trials.folds
        (fitted,) = fit.weights
        (scores,) = self.trials.tested_scores(fit)
        errors, curvatures = task.residuals(scores, batch.labels[fold.tested])
        X = batch.rows.matrix(fold.tested).tocsc()
        for span in self.spans:
            added = X[:, span] @ fitted.weights[:, span].T  # the pair's part of each score
            yield float((added * (errors + curvatures * added / 2)).sum())  # to the second order


class PairFits(NamedTuple):
    """The fits of a model with pairs on each validation fold, at one strength of the pairs."""

    folds: list[FoldPairs]
    factor: float  # by which the pairs' first strength was multiplied
    fits: list[PenaltyFit]  # one for each fold

    @property
    def loss(self) -> float:
        return sum(fit.loss for fit in self.fits)

    def tested_scores(self) -> Array:
        """Return the scores of all folds' tested rows."""
        return np.concatenate([fold.trials.tested_scores(fit)[0] for fold, fit in zip(self.folds, self.fits)])

    def worth_keeping(self, task: Task, deviation: float) -> list[AxisPair]:
        """Return the pairs of columns whose interaction lowers the validation loss and is not negligible.

        Its size is measured against ``deviation``, the standard deviation of the model's scores. Each pair is
        judged on the folds that found it.
        """
        sizes = defaultdict(list)
        savings = defaultdict(list)
        for fold, fit in zip(self.folds, self.fits):
            for pair, size, saving in zip(fold.pairs, fold.sizes(fit), fold.savings(fit, task)):
                sizes[pair].append(size)
                savings[pair].append(saving)
        least_size = _LEAST_PAIR_SHARE * deviation
        return [pair for pair in sizes if sum(savings[pair]) > 0 and fmean(sizes[pair]) >= least_size]


def best_pair_fits(folds: list[FoldPairs], alpha: float, rival: float) -> PairFits:
    """Tune how strongly the interactions are shrunk, and return each fold's fit at the best setting.

    The other terms keep the L2 penalty ``alpha``. ``rival`` is the validation loss without pairs, which they
    must beat.
    """

    def refit(near: PairFits, weakening: float) -> PairFits:
        factor = near.factor * weakening**_PAIR_STRIDE
        fits = [fold.trials.fit(alpha, fit, factor) for fold, fit in zip(folds, near.fits)]
        return PairFits(folds, factor, fits)

    first = PairFits(folds, 1.0, [fold.trials.fit(alpha) for fold in folds])
    return tune_penalty(first, refit, rival)
