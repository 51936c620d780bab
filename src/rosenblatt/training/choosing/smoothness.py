"""How much each curve may bend: the choice under which the rows are likeliest, given the other terms.

Near a fit, the loss is a quadratic in a curve's weights. So the rows' likelihood, averaged over all curves
that a penalty allows, has a closed form (MacKay's evidence, 1992).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tables.splines import Spline
from rosenblatt.tasks.scoring import Residuals


class Freedom(NamedTuple):
    bend: float
    roughness: float
    cost: float  # the evidence, in natural logarithms, that it needs beyond that of a straight line


_FREEDOMS = (
    Freedom(0, 0, 0),
    Freedom(1, 0, 0),
    Freedom(4, 0, 1),
    Freedom(1, 0.5, 2),
    Freedom(1, 2, 2),
    Freedom(1, 8, 3),
    Freedom(1, 32, 3),
)


def _quadratic(term: Spline, values: Array, residuals: Residuals, weights: Array) -> tuple[Array, Array]:
    """Return the outputs' mean curvature H, and each one's pull b. The loss is about ½·wᵀHw - bᵀw."""
    count = len(term.knots)
    (errors, bends) = residuals
    place = np.interp(np.where(np.isnan(values), term.column.mean, values), term.knots, np.arange(count))
    at = np.minimum(place.astype(np.intp), count - 2)
    upper = place - at
    lower = 1 - place + at

    def by_knot(of_rows: Array) -> Array:
        return np.bincount(at, of_rows * lower, count) + np.bincount(at + 1, of_rows * upper, count)

    pull = np.column_stack([by_knot(of_output) for of_output in errors])
    mass = by_knot(bends)
    shared = np.diag(np.bincount(at, bends * upper * lower, count - 1), 1)
    shared += shared.T
    shares = mass / (mass.sum() or 1)  # the bias takes up the curve's level
    curvature = np.diag(mass - shared.sum(axis=0)) + shared - np.outer(mass, shares)
    return curvature, pull - np.outer(shares, pull.sum(axis=0)) + curvature @ weights.T


def best_freedom(
    term: Spline, values: Array, residuals: Residuals, weights: Array, variance: float
) -> Spline:
    """Return the term with the bend and roughness that the rows support.

    The errors are (outputs, rows), and the curvatures are each row's mean over the outputs.
    ``weights`` are the term's fitted ones, as (outputs, knots).
    ``variance`` is what the penalty expects of a shape.
    """
    from scipy.linalg import lapack  # a slow import, which only the neurons' curves need

    curvature, pull = _quadratic(term, values, residuals, weights)

    def evidence(freedom: Freedom) -> float:
        shapes = np.sqrt(variance) * replace(term, bend=freedom.bend, roughness=freedom.roughness).shapes()
        factor, _ = lapack.dpotrf(shapes.T @ curvature @ shapes + np.eye(shapes.shape[1]), lower=True)
        explained = (lapack.dtrtrs(factor, shapes.T @ pull, lower=True)[0] ** 2).sum() / 2
        return explained - len(weights) * np.log(factor.diagonal()).sum() - freedom.cost

    best = max(_FREEDOMS, key=evidence)
    return replace(term, bend=float(best.bend), roughness=float(best.roughness))
