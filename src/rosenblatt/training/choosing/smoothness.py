"""Choosing each curve's smoothing: the one under which the rows are likeliest, given the other terms.

Near a fit, the loss is a quadratic in a curve's weights. So the rows' likelihood, averaged over all curves
that a penalty allows, has a closed form (MacKay's evidence, 1992).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tables.splines import Spline, expected_sizes
from rosenblatt.tasks.scoring import Residuals


class Smoothing(NamedTuple):
    """A prior on a curve's shape. With no bend and no roughness, the curve is a straight line."""

    bend: float  # the expected size of slow waves
    roughness: float  # the expected size of sudden steps
    cost: float  # by how much its log evidence must exceed that of a straight line


_SMOOTH = (
    Smoothing(bend=0, roughness=0, cost=0),
    Smoothing(bend=1, roughness=0, cost=0),
    Smoothing(bend=4, roughness=0, cost=1),
)
_ROUGH = (
    Smoothing(bend=1, roughness=0.5, cost=2),
    Smoothing(bend=1, roughness=2, cost=2),
    Smoothing(bend=1, roughness=8, cost=3),
    Smoothing(bend=1, roughness=32, cost=3),
)


def _quadratic(curve: Spline, values: Array, residuals: Residuals, weights: Array) -> tuple[Array, Array]:
    """Return H and b such that the loss is about ½·wᵀHw - bᵀw in one output's weights w on a curve's knots.

    The Hessian H is (knots, knots), and all outputs share it. b is (knots, outputs).
    The arguments are those of ``best_smoothing``.
    """
    knots = len(curve.knots)
    errors, curvatures = residuals
    # Each row lies between the knots ``left`` and ``left + 1``, and has a share in both.
    filled = np.where(np.isnan(values), curve.column.mean, values)
    position = np.interp(filled, curve.knots, np.arange(knots))
    left = np.minimum(position.astype(np.intp), knots - 2)
    right_share = position - left
    left_share = 1 - position + left

    def sum_by_knot(of_rows: Array) -> Array:
        on_left = np.bincount(left, of_rows * left_share, knots)
        on_right = np.bincount(left + 1, of_rows * right_share, knots)
        return on_left + on_right

    error_sums = np.column_stack([sum_by_knot(of_output) for of_output in errors])
    curvature_sums = sum_by_knot(curvatures)
    off_diagonal = np.diag(np.bincount(left, curvatures * right_share * left_share, knots - 1), 1)
    off_diagonal += off_diagonal.T
    diagonal = np.diag(curvature_sums - off_diagonal.sum(axis=0))
    # The bias takes up the curve's level, so both H and b are centred.
    knot_shares = curvature_sums / (curvature_sums.sum() or 1)
    hessian = diagonal + off_diagonal - np.outer(curvature_sums, knot_shares)
    centred_errors = error_sums - np.outer(knot_shares, error_sums.sum(axis=0))
    return hessian, centred_errors + hessian @ weights.T


def best_smoothing(
    curve: Spline, values: Array, residuals: Residuals, weights: Array, variance: float
) -> Spline:
    """Return a copy of a fitted curve with the bend and the roughness that have the highest evidence.

    ``values`` holds the curve's column, one value for each row. Of the fit's ``residuals``, the errors are
    (outputs, rows) and the curvatures are (rows,), averaged over the outputs. ``weights`` are the curve's
    fitted weights, as (outputs, knots). ``variance`` is the prior variance of each of the curve's shapes.
    """
    hessian, linear_part = _quadratic(curve, values, residuals, weights)
    knots = len(curve.knots)
    basis = np.sqrt(variance) * curve.basis(knots)
    hessian = basis.T @ hessian @ basis
    linear_part = basis.T @ linear_part

    def log_evidence(smoothing: Smoothing) -> float:
        """Return the log evidence for a smoothing, up to a constant, less the smoothing's cost."""
        sizes = expected_sizes(knots, smoothing.bend, smoothing.roughness)[:, None]
        used = len(sizes)
        precision = sizes * hessian[:used, :used] * sizes.T
        precision.flat[:: used + 1] += 1
        slopes = sizes * linear_part[:used]
        explained = np.vdot(slopes, np.linalg.solve(precision, slopes)) / 2
        complexity = len(weights) * np.log(np.linalg.cholesky(precision).diagonal()).sum()
        return explained - complexity - smoothing.cost

    evidence = {smoothing: log_evidence(smoothing) for smoothing in _SMOOTH}
    previous = -np.inf
    for smoothing in _ROUGH:  # the evidence has one peak among these, and each is costly
        evidence[smoothing] = log_evidence(smoothing)
        if evidence[smoothing] + smoothing.cost < previous:
            break
        previous = evidence[smoothing] + smoothing.cost
    best = max(evidence, key=evidence.__getitem__)
    return replace(curve, bend=float(best.bend), roughness=float(best.roughness))
