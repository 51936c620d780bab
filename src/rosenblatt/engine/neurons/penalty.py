"""Choosing the penalty α: by the loss on rows that a fit did not see."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.loop import InMemory
from rosenblatt.engine.neurons.coordinates import NARROW, Coordinates
from rosenblatt.engine.neurons.gradient import gradient_pass, padded
from rosenblatt.engine.neurons.moments import moments_of
from rosenblatt.engine.neurons.problem import Problem
from rosenblatt.engine.neurons.search import Tolerance
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.scoring import score
from rosenblatt.engine.structure import Structure

_FACTOR = 3.0  # between one penalty and the next
_MOST_TRIES = 10
_WORTHWHILE = 0.004  # the share by which a weaker penalty must lower the loss
_TOLERANCE, _MOST_STEPS = 1e-3, 100  # a comparison needs no exact solution


class HasLoss(Protocol):
    @property
    def loss(self) -> float: ...


Fitted = TypeVar("Fitted", bound=HasLoss)


class FoldRows(NamedTuple):
    """The positions of the rows that a fit learns from, and of those that judge it."""

    trained: Array
    tested: Array


class PenaltyFit(NamedTuple):
    alpha: float
    loss: float  # summed over the folds' tested rows
    points: list[Array]
    weights: list[LinearWeights]


def scores_of(batch: Batch, plane: LinearWeights, order: Array) -> Array:
    weights = np.array(plane.weights, order=batch.rows.weight_order)
    return score(batch.rows, weights, plane.bias.copy(), False, order).scores


def starting_weights(batch: Batch, outputs: int, fit_intercept: bool) -> Array:
    """Return zero weights, with the bias that the loss asks for."""
    start = np.zeros((batch.rows.width + 1, padded(outputs)))
    if fit_intercept:
        start[-1, :outputs] = batch.loss.starting_score(batch.labels[batch.active].mean())
    return start


@dataclass
class PenaltyTrials:
    """Fits each fold under any penalty. ``alive`` is called after each step, and may cancel the work."""

    batch: Batch
    folds: list[FoldRows]
    structure: Structure
    outputs: int
    fit_intercept: bool = True
    threads: int = 1
    alive: Callable[[], object] = lambda: None

    def __post_init__(self) -> None:
        self._moments = moments_of(self.batch, self.batch.rows.width <= NARROW and not self.structure.curves)
        self._coordinates = Coordinates(self.structure, self._moments, self.fit_intercept)
        self._start = starting_weights(self.batch, self.outputs, self.fit_intercept)

    def fit(self, alpha: float, near: PenaltyFit | None = None, pair_factor: float = 1.0) -> PenaltyFit:
        """Fit every fold, starting from the solutions of a ``near`` penalty if there are any."""
        points = []
        planes = []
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
                None,
                pair_factor,
            )
            search = problem.search_from(near.points[n] if near else None)
            for _ in islice(problem.steps(search, Tolerance(_TOLERANCE)), _MOST_STEPS):
                self.alive()
            tested = replace(self.batch, active=fold.tested)
            loss += gradient_pass(tested, problem.weights_at(search.point), self.outputs, self.threads).loss
            points.append(search.point)
            planes.append(problem.plane_at(search.point))
        return PenaltyFit(alpha, loss, points, planes)

    def tested_scores(self, tried: PenaltyFit) -> list[Array]:
        """Return, for each fold, the scores of its tested rows."""
        return [scores_of(self.batch, plane, fold.tested) for fold, plane in zip(self.folds, tried.weights)]

    def usual_alpha(self) -> float:
        """Return a first guess: 3 for standardised features, and a tenth of that for rows of length 1.

        It grows with the rows' mean weight, as the loss does.
        """
        variances = self._moments.diagonal / self._moments.mass
        mean_weight = self._moments.mass / len(self.batch.active)
        variances = variances[variances > 0]
        typical = np.exp(np.log(variances).mean()) if len(variances) else 1.0
        return _FACTOR * mean_weight * float(max(typical, min(variances.sum(), 1) / 10))

    def best(self, first: float | None = None) -> PenaltyFit:
        return tune_penalty(
            self.fit(first or self.usual_alpha()), lambda near, step: self.fit(near.alpha / step, near)
        )


def tune_penalty(start: Fitted, refit: Callable[[Fitted, float], Fitted], may_weaken: bool = True) -> Fitted:
    """Walk to weaker penalties, or else to stronger ones, while the loss falls.

    ``refit`` takes a fit, and the factor by which to weaken its penalty.
    """
    best = start
    weaker = (_FACTOR, 1 - _WORTHWHILE)
    stronger = (1 / _FACTOR, 1 - _WORTHWHILE / 2)
    for factor, needed in (weaker, stronger) if may_weaken else (stronger,):
        for _ in range(_MOST_TRIES):
            tried = refit(best, factor)
            if not tried.loss < needed * best.loss:
                break
            best = tried
        if best is not start:
            break
    return best
