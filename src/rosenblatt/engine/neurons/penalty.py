"""Choosing a neuron's penalty α, by the loss on validation folds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.loop import InMemory
from rosenblatt.engine.neurons.coordinates import Coordinates, wants_covariance
from rosenblatt.engine.neurons.gradient import gradient_pass, padded
from rosenblatt.engine.neurons.moments import moments_of
from rosenblatt.engine.neurons.problem import Problem
from rosenblatt.engine.neurons.search import Tolerance
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.scoring import score
from rosenblatt.engine.structure import Structure

_FACTOR = 3.0  # between one penalty and the next
_MOST_TRIES = 10  # in each direction
_TRIES_TO_BEAT_RIVAL = 2
_WORTHWHILE = 0.004  # the share by which a weaker penalty must lower the loss
# A comparison of penalties needs no exact solutions.
_TOLERANCE = Tolerance(fall=1e-3)
_MOST_STEPS = 100


class HasLoss(Protocol):
    """Any fit that knows its validation loss."""

    @property
    def loss(self) -> float: ...


Fitted = TypeVar("Fitted", bound=HasLoss)


class FoldRows(NamedTuple):
    """One validation fold: the positions of the rows that a fit learns from, and of those that test it."""

    trained: Array
    tested: Array


class PenaltyFit(NamedTuple):
    """The neuron's solutions on all validation folds, under one penalty ``alpha``."""

    alpha: float
    loss: float  # summed over the folds' tested rows
    points: list[Array]  # each fold's solution in the solver's coordinates, to start the next fit from
    weights: list[LinearWeights]  # each fold's solution


def scores_of(batch: Batch, solution: LinearWeights, order: Array) -> Array:
    """Return the scores of the batch's rows at the positions ``order``, as (rows, outputs)."""
    weights = np.array(solution.weights, order=batch.rows.weight_order)
    return score(batch.rows, weights, solution.bias.copy(), False, order).scores


def starting_weights(batch: Batch, structure: Structure, outputs: int, fit_intercept: bool) -> Array:
    """Return a neuron's first weights as (features + 1, columns), with the loss's starting bias last.

    An offset's weight is 1, and all others are 0.
    """
    start = np.zeros((batch.rows.width + 1, padded(outputs)))
    start[structure.offsets, :outputs] = 1
    if fit_intercept:
        start[-1, :outputs] = batch.loss.starting_score(batch.labels[batch.active].mean())
    return start


@dataclass
class PenaltyTrials:
    """Fits a neuron to validation folds under any penalty, sharing the preparation among all fits.

    ``alive`` is called after each step of the solver, and may cancel the work by raising an error.
    """

    batch: Batch
    folds: list[FoldRows]
    structure: Structure
    outputs: int
    fit_intercept: bool = True
    threads: int = 1
    alive: Callable[[], object] = lambda: None

    def __post_init__(self) -> None:
        self.moments = moments_of(self.batch, wants_covariance(self.batch.rows.width, self.structure))
        self._coordinates = Coordinates(self.structure, self.moments, self.fit_intercept)
        self._start = starting_weights(self.batch, self.structure, self.outputs, self.fit_intercept)

    def fit(self, alpha: float, near: PenaltyFit | None = None, pair_factor: float = 1.0) -> PenaltyFit:
        """Fit every fold under the penalty ``alpha``, and return the solutions with their validation loss.

        Each starts from its solution in ``near``, if that is given. ``pair_factor`` multiplies the expected
        size of the weights of pairs of columns, and so weakens their penalty.
        """
        points = []
        solutions = []
        loss = 0.0
        for n, fold in enumerate(self.folds):
            source = InMemory(replace(self.batch, active=fold.trained), None)
            problem = Problem(
                source,
                self._coordinates,
                self._start,
                self.outputs,
                alpha,
                self.batch.loss,
                self.threads,
                pair_factor=pair_factor,
            )
            first_point = near.points[n] if near else None
            search = problem.search_from(first_point)
            for _ in islice(problem.steps(search, _TOLERANCE), _MOST_STEPS):
                self.alive()
            tested = replace(self.batch, active=fold.tested)
            loss += gradient_pass(tested, problem.weights_at(search.point), self.outputs, self.threads).loss
            points.append(search.point)
            solutions.append(problem.solution_at(search.point))
        return PenaltyFit(alpha, loss, points, solutions)

    def tested_scores(self, fit: PenaltyFit) -> list[Array]:
        """Return, for each fold, the scores that its solution in ``fit`` gives to its tested rows."""
        return [
            scores_of(self.batch, solution, fold.tested) for fold, solution in zip(self.folds, fit.weights)
        ]

    def usual_alpha(self) -> float:
        """Return a first guess at the penalty: 3 for standardised features, and 0.3 for sparse unit rows.

        It grows with the rows' mean weight, as the loss does.
        """
        variances = self.moments.diagonal / self.moments.mass
        mean_weight = self.moments.mass / len(self.batch.active)
        variances = variances[variances > 0]
        typical_variance = 1.0
        if len(variances):
            typical_variance = np.exp(np.log(variances).mean())  # the geometric mean
        floor = min(variances.sum(), 1) / 10  # for many rare features, each of which varies little
        curvature = self.batch.loss.usual_curvature(self.batch.labels[self.batch.active].mean())
        return _FACTOR * mean_weight * curvature * float(max(typical_variance, floor))

    def best(self, first: float | None = None) -> PenaltyFit:
        """Return the fit with the least validation loss, searching from the penalty ``first`` or a guess."""
        start = self.fit(first or self.usual_alpha())
        return tune_penalty(start, lambda near, factor: self.fit(near.alpha / factor, near))


def tune_penalty(start: Fitted, refit: Callable[[Fitted, float], Fitted], rival: float = np.inf) -> Fitted:
    """Return the best fit found by weakening, or else strengthening, the penalty while the loss falls.

    The search begins at the fit ``start``. ``refit`` takes a fit and a factor by which to weaken its penalty,
    and returns the new fit. If the fit is of use only below a ``rival`` loss, then the penalty is not
    weakened from above that, and the search ends early if it does not get there.
    """
    best = start
    # For each direction: the factor of a step, and the share of the best loss that a step must get below.
    weaker = (_FACTOR, 1 - _WORTHWHILE)
    stronger = (1 / _FACTOR, 1 - _WORTHWHILE / 2)
    directions = [weaker, stronger] if start.loss < rival else [stronger]
    for factor, needed_share in directions:
        for tries in range(1, _MOST_TRIES + 1):
            candidate = refit(best, factor)
            if not candidate.loss < needed_share * best.loss:
                break
            best = candidate
            if tries >= _TRIES_TO_BEAT_RIVAL and best.loss > rival:
                break
        if best is not start:
            break
    return best
