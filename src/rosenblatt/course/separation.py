"""Whether a hyperplane separates the classes, with evidence that is checked apart from the solver.

With z = y·(x, 1), exactly one of these holds (Gordan's theorem): some v has z·v > 0 for every row, or
some shares u ≥ 0 have Σ u·z = 0, which is a point in both hulls. Non-negative least squares finds either
(Lawson and Hanson, 1974, chapter 23). Throughout, ``Z`` is the matrix whose rows are the z.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import Any

import numpy as np
from scipy.optimize import nnls

from rosenblatt import limits
from rosenblatt.course.inputs import exact
from rosenblatt.course.inputs.labels import classes_of, label_list
from rosenblatt.messages import Message

Array = np.ndarray
_EPS = np.finfo(float).eps
_EXACT_ROWS = 130  # a witness of more rows is checked by an error bound, since fractions would be slow
_LARGEST_CONDITION = 1e12  # of a system whose solution in floats can still be trusted
_NEGLIGIBLE_SHARE = 1e-10  # a smaller share may be only the solver's rounding
_MARGIN_TOLERANCE = 1.001  # a margin within 0.1% of its upper bound counts as the widest
# The perceptron's updates are counted for at most this number of epochs, and of multiplications.
_MOST_EPOCHS = 300_000
_MOST_PRODUCTS = 4e9


@dataclass(repr=False, eq=False)
class SeparabilityVerdict:
    """Whether classes are linearly separable, with the evidence. The public ``Separability`` extends it."""

    separable: bool | None  # None where rounding leaves it undecided
    positive: object = None
    weights: Array | None = None  # with the bias, of length 1
    bias: float | None = None
    radius: float | None = None
    gamma: float | None = None
    mistake_bound: float | None = None
    maximal: bool | None = None  # False if rounding kept the solver from the widest margin
    witness: Array | None = None
    rows: list[int] | None = None  # the witness is Σ share·row, within either class
    shares: list[float] | None = None
    classes: "dict[object, SeparabilityVerdict] | None" = None  # for more than two: each against the rest
    _data: tuple[Array, ...] = ()  # the rows, and their labels as ±1

    @cached_property
    def _perceptron_run(self) -> tuple[int | None, bool | None]:
        """The perceptron's count of updates on the rows, and whether it converged. None if not separable."""
        if self.weights is None:
            return None, None
        from rosenblatt.engine import loop, losses, rows
        from rosenblatt.engine.learners.plain import PlainLearner
        from rosenblatt.engine.loop import EpochPlan

        X, y = self._data
        learner = PlainLearner()
        source = loop.InMemory(rows.Batch.of(rows.Rows(X), y > 0, losses.LogisticLoss()), None)
        plan = EpochPlan(int(min(_MOST_EPOCHS, _MOST_PRODUCTS / X.size)))
        end = loop.fit(learner.start(1, X.shape[1], float, "C"), learner, loop.FitContext(source, plan))
        return sum(end.history), end.stop_reason == "converged"

    @property
    def updates(self) -> int | None:
        """The number of updates that the perceptron makes from zero, with the rows in order, up to a cap."""
        return self._perceptron_run[0]

    @property
    def converged(self) -> bool | None:
        """True if the perceptron converged before the count of its ``updates`` was cut off."""
        return self._perceptron_run[1]


def signs_of_rows(verdict: SeparabilityVerdict) -> Array:
    """Return the label, as ±1, of each row that a verdict is about."""
    return verdict._data[1]


def _signed_rows(X: Array, y: Array) -> Array:
    """Return the matrix whose rows are z = y·(x, 1), for labels ``y`` of ±1."""
    return y[:, None] * np.c_[X, np.ones(len(X))]


def _solve(Z: Array) -> tuple[Array, Array]:
    """Return shares u ≥ 0 that bring Σ u·z nearest to 0, and the shortest v with z·v = 1 wherever u > 0.

    Each row z of ``Z`` is y·(x, 1). If the rows are separable, v is the boundary with the widest margin.
    """
    system = np.r_[Z.T, np.ones((1, len(Z)))]
    right_side = np.r_[np.zeros(Z.shape[1]), 1.0]
    try:
        shares = nnls(system, right_side, maxiter=50 * sum(Z.shape))[0]
    except RuntimeError:  # the solver ran out of iterations
        shares = np.zeros(len(Z))
    support = Z[shares > 0]
    return shares, np.linalg.lstsq(support, np.ones(len(support)), rcond=None)[0]


def _separates(Z: Array, v: Array) -> bool:
    """Return whether z·v is positive for every row z of ``Z``, by more than rounding could explain."""
    rounding_bound = 2 * (len(v) + 2) * _EPS * (np.abs(Z) @ np.abs(v))
    return bool((Z @ v > rounding_bound).all())


def _eliminate(system: list[list[int]]) -> list[int]:
    """Bring an augmented matrix of integers to echelon form in place, and return its pivot columns.

    This is Bareiss's elimination, in which every division is exact.
    """
    pivot_columns: list[int] = []
    previous_pivot = 1
    for j in range(len(system[0]) - 1):
        top = len(pivot_columns)
        nonzero = next((i for i in range(top, len(system)) if system[i][j]), None)
        if nonzero is None:
            continue
        system[top], system[nonzero] = system[nonzero], system[top]
        pivot_row = system[top]
        for i in range(top + 1, len(system)):
            row = system[i]
            system[i] = [(pivot_row[j] * a - row[j] * b) // previous_pivot for a, b in zip(row, pivot_row)]
        previous_pivot = pivot_row[j]
        pivot_columns.append(j)
    return pivot_columns


def _exact_shares(Z: Array) -> list[float] | None:
    """Solve Σ u·z = 0 and Σ u = 1 exactly, for the rows z of ``Z``. Return u if all u ≥ 0, and else None.

    Each z is y·(x, 1). Such shares u give a point in the convex hulls of both classes, which proves that no
    hyperplane separates them.
    """
    system = [[1] * (len(Z) + 1)]  # Σ u = 1. The last column is the right side
    for column in Z.T.tolist():
        values = [Fraction(repr(value)) for value in column]
        scale = lcm(*(value.denominator for value in values))
        system.append([*(int(value * scale) for value in values), 0])
    pivot_columns = _eliminate(system)
    if any(row[-1] for row in system[len(pivot_columns) :]):
        return None  # an equation now reads 0 = 1
    shares = [Fraction(0)] * len(Z)
    for row, j in reversed(list(zip(system, pivot_columns))):
        known_terms = sum(coefficient * share for coefficient, share in zip(row, shares) if share)
        shares[j] = Fraction(row[-1] - known_terms, row[j])
    if min(shares) < 0:
        return None
    return list(map(float, shares))


def _bounded_shares(Z: Array) -> list[float] | None:
    """Return shares u that prove the classes inseparable, by solving Σ u·z = 0 and Σ u = 1 in floats.

    The z are the rows of ``Z``, each y·(x, 1). Return None unless the system has one well-conditioned
    solution, in which every share is positive by more than rounding could explain.
    """
    distinct_equations = np.unique(Z.T[Z.any(axis=0)], axis=0)
    system = np.r_[distinct_equations, np.ones((1, len(Z)))]
    system /= np.abs(system).max(axis=1, keepdims=True)
    if len(system) != len(Z):
        return None
    condition = np.linalg.cond(system)
    if condition > _LARGEST_CONDITION:
        return None
    shares = np.linalg.solve(system, np.eye(len(Z))[-1])
    error_bound = 4 * len(Z) * _EPS * condition * np.linalg.norm(shares)
    if shares.min() > error_bound:
        return shares.tolist()
    return None


def _separable_verdict(
    X: Array, y: Array, Z: Array, boundary: Array, positive: object
) -> SeparabilityVerdict:
    """Return the verdict on rows that ``boundary`` = (w, b) separates, with the widest margin found.

    ``Z`` holds y·(x, 1) for each row.
    """
    shares, widest = _solve(Z)
    candidates = [v / np.linalg.norm(v) for v in (boundary, widest) if _separates(Z, v)]
    best = max(candidates, key=lambda v: (Z @ v).min())
    gamma = float((Z @ best).min())
    radius = float(np.linalg.norm(Z, axis=1).max())
    # No margin is wider than the length of a weighted mean of the z.
    reaches_bound = np.linalg.norm(shares @ Z) <= _MARGIN_TOLERANCE * gamma * shares.sum()
    return SeparabilityVerdict(
        separable=True,
        positive=positive,
        weights=best[:-1],
        bias=float(best[-1]),
        radius=radius,
        gamma=gamma,
        mistake_bound=radius**2 / gamma**2,
        maximal=bool(shares.any() and reaches_bound),
        _data=(X, y),
    )


def _inseparable_verdict(
    X: Array, y: Array, rows: Array, shares: Array, positive: object
) -> SeparabilityVerdict:
    """Return the verdict on classes whose hulls meet, given the ``rows`` and ``shares`` with Σ u·z = 0."""
    rows = rows[shares > 0]
    class_shares = 2 * shares[shares > 0]  # each class holds half of the shares
    witness = (class_shares * (y[rows] > 0)) @ X[rows]
    return SeparabilityVerdict(
        separable=False,
        positive=positive,
        witness=witness,
        rows=rows.tolist(),
        shares=class_shares.tolist(),
        _data=(X, y),
    )


def decide(X: Array, y: Array, positive: object = None) -> SeparabilityVerdict:
    """Decide whether a hyperplane separates rows whose labels ``y`` are ±1. ``positive`` names class +1."""
    Z = _signed_rows(X, y)
    # Shifting and scaling columns changes the margin but not the verdict, and spares the solver.
    centre = X.mean(axis=0)
    spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    rough_shares, scaled_boundary = _solve(_signed_rows((X - centre) / spread, y))
    scaled_weights = scaled_boundary[:-1]
    boundary = np.r_[scaled_weights / spread, scaled_boundary[-1] - scaled_weights @ (centre / spread)]
    if _separates(Z, boundary):
        return _separable_verdict(X, y, Z, boundary, positive)
    # Look for a point in both hulls among the rows that the solver used, and then without its tiny shares.
    for least_share in (0, _NEGLIGIBLE_SHARE):
        rows = np.flatnonzero(rough_shares > least_share)
        prove = _exact_shares if len(rows) <= _EXACT_ROWS else _bounded_shares
        shares = prove(Z[rows])
        if shares:
            return _inseparable_verdict(X, y, rows, np.array(shares), positive)
    return SeparabilityVerdict(None, positive)


def judge(X: Any, y: Any, positive: object) -> SeparabilityVerdict:
    """Check a user's rows and labels, and decide whether the classes are linearly separable.

    The class ``positive`` stands against the rest. If that is None, each of three or more classes does.
    """
    cell_count = int(np.prod(getattr(X, "shape", 0)))
    limits.check(cell_count, limits.SEPARABILITY_CELLS, Message("many_separability_cells"))
    X = exact.dense_floats(X)
    if X.ndim != 2 or not X.size or not np.abs(X).max() < 1e100:
        raise ValueError("X must be rows of finite numbers, none larger than 1e100.")
    labels = label_list(y, len(X))
    classes = classes_of(labels)
    limits.check(len(classes), limits.SEPARABILITY_CLASSES, Message("many_separability_classes"))
    if len(classes) < 2 or (positive is not None and positive not in classes):
        raise ValueError("Separability needs two classes, the positive one among them.")

    def against_rest(chosen: object) -> SeparabilityVerdict:
        signs = np.where([label == chosen for label in labels], 1.0, -1.0)
        return decide(X, signs, chosen)

    if positive is not None:
        return against_rest(positive)
    if len(classes) == 2:
        return against_rest(classes[1])
    verdicts = {label: against_rest(label) for label in classes}
    outcomes = {verdict.separable for verdict in verdicts.values()}
    if False in outcomes:
        return SeparabilityVerdict(False, classes=verdicts)
    if None in outcomes:
        return SeparabilityVerdict(None, classes=verdicts)
    return SeparabilityVerdict(True, classes=verdicts)
