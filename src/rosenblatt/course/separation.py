"""Whether a hyperplane separates the classes, with evidence that is checked apart from the solver.

With z = y·(x, 1), exactly one of these holds (Gordan's theorem): some v has z·v > 0 for every row, or
some shares u ≥ 0 have Σ u·z = 0, which is a point in both hulls. Non-negative least squares finds either
(Lawson and Hanson, 1974, chapter 23).
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import Any

import numpy as np
from scipy.optimize import nnls

from rosenblatt import limits
from rosenblatt.course import exact
from rosenblatt.messages import Message

Array = np.ndarray
_EPS = np.finfo(float).eps
_EXACT_ROWS = 130  # a witness of more rows is checked by an error bound, not in fractions
_EPOCHS, _PRODUCTS = 300_000, 4e9  # the cap on counting updates


@dataclass(repr=False, eq=False)
class Verdict:
    """Whether the classes are separable, with the evidence. The public ``Separability`` also prints it."""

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
    classes: "dict[object, Verdict] | None" = None  # for more than two: each against the rest
    _data: tuple[Array, ...] = ()  # the rows, and their labels as ±1

    @cached_property
    def _run(self) -> tuple[int | None, bool | None]:
        if self.weights is None:
            return None, None
        from rosenblatt.engine import loop, losses, rows
        from rosenblatt.engine.learners.plain import PlainLearner
        from rosenblatt.engine.loop import EpochPlan

        (X, y) = self._data
        learner = PlainLearner()
        source = loop.InMemory(rows.Batch.of(rows.Rows(X), y > 0, losses.LogisticLoss()), None)
        plan = EpochPlan(int(min(_EPOCHS, _PRODUCTS / X.size)))
        end = loop.fit(learner.start(1, X.shape[1], float, "C"), learner, loop.FitContext(source, plan))
        return sum(end.history), end.stop_reason == "converged"

    @property
    def updates(self) -> int | None:
        """The updates that the perceptron makes from zero, with the rows in order, up to a cap."""
        return self._run[0]

    @property
    def converged(self) -> bool | None:
        """True if the perceptron converged before its ``updates`` reached their cap."""
        return self._run[1]


def sides_of(result: Verdict) -> Array:
    """Return each row's label as ±1."""
    return result._data[1]


def _solve(Z: Array) -> tuple[Array, Array]:
    """Return the shares u that bring Σ u·z nearest 0, and the shortest v with z·v = 1 wherever u > 0."""
    system = np.r_[Z.T, np.ones((1, len(Z)))]
    wanted = np.r_[np.zeros(Z.shape[1]), 1.0]
    try:
        u = nnls(system, wanted, maxiter=50 * sum(Z.shape))[0]
    except RuntimeError:
        u = np.zeros(len(Z))
    return u, np.linalg.lstsq(Z[u > 0], np.ones((u > 0).sum()), rcond=None)[0]


def _separates(Z: Array, v: Array) -> bool:
    """True if every z·v is positive by more than rounding could explain."""
    return bool((Z @ v > 2 * (len(v) + 2) * _EPS * (np.abs(Z) @ np.abs(v))).all())


def _exact_shares(Z: Array) -> list[float] | None:
    """Solve Σ u·z = 0 and Σ u = 1 in whole numbers (Bareiss's elimination). None unless u ≥ 0 solves it."""
    system = [[1] * (len(Z) + 1)]
    for column in Z.T.tolist():
        values = [Fraction(repr(value)) for value in column]
        scale = lcm(*(value.denominator for value in values))
        system.append([*(int(value * scale) for value in values), 0])
    pivots: list[int] = []
    before = 1
    for j in range(len(Z)):
        top = len(pivots)
        found = next((i for i in range(top, len(system)) if system[i][j]), None)
        if found is not None:
            system[top], system[found] = system[found], system[top]
            pivot = system[top]
            system[top + 1 :] = [
                [(pivot[j] * a - row[j] * b) // before for a, b in zip(row, pivot)]
                for row in system[top + 1 :]
            ]
            before = pivot[j]
            pivots.append(j)
    shares = [Fraction(0)] * len(Z)
    for row, j in reversed(list(zip(system, pivots))):
        shares[j] = Fraction(row[-1] - sum(a * u for a, u in zip(row, shares) if u), row[j])
    solved = not any(row[-1] for row in system[len(pivots) :])
    return list(map(float, shares)) if solved and min(shares) >= 0 else None


def _bounded_shares(Z: Array) -> list[float] | None:
    """Solve Σ u·z = 0 and Σ u = 1 in floats. None unless every u is positive by more than its error bound."""
    system = np.r_[np.unique(Z.T[Z.any(axis=0)], axis=0), np.ones((1, len(Z)))]
    system /= np.abs(system).max(axis=1, keepdims=True)
    if len(system) != len(Z) or (condition := np.linalg.cond(system)) > 1e12:
        return None
    shares = np.linalg.solve(system, np.eye(len(Z))[-1])
    return shares.tolist() if shares.min() > 4 * len(Z) * _EPS * condition * np.linalg.norm(shares) else None


def decide(X: Array, y: Array, positive: object = None) -> Verdict:
    """Return the verdict on rows whose labels are ±1."""
    Z = y[:, None] * np.c_[X, np.ones(len(X))]
    # Shifting and scaling columns changes the margin but not the verdict, and spares the solver.
    centre = X.mean(axis=0)
    spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    u, v = _solve(y[:, None] * np.c_[(X - centre) / spread, np.ones(len(X))])
    some = np.r_[v[:-1] / spread, v[-1] - v[:-1] @ (centre / spread)]
    if _separates(Z, some):
        dual, widest = _solve(Z)
        candidates = [v / np.linalg.norm(v) for v in (some, widest) if _separates(Z, v)]
        v = max(candidates, key=lambda v: (Z @ v).min())
        gamma = float((Z @ v).min())
        radius = float(np.linalg.norm(Z, axis=1).max())
        # No margin is wider than the length of a mean of the z.
        maximal = bool(dual.any() and np.linalg.norm(dual @ Z) <= 1.001 * gamma * dual.sum())
        bound = radius**2 / gamma**2
        return Verdict(True, positive, v[:-1], float(v[-1]), radius, gamma, bound, maximal, _data=(X, y))
    for rows in (np.flatnonzero(u > 0), np.flatnonzero(u > 1e-10)):
        shares = (_exact_shares if len(rows) <= _EXACT_ROWS else _bounded_shares)(Z[rows])
        if shares:
            rows = rows[np.array(shares) > 0]
            within = 2 * np.array([share for share in shares if share])
            point = (within * (y[rows] > 0)) @ X[rows]
            return Verdict(
                False, positive, witness=point, rows=rows.tolist(), shares=within.tolist(), _data=(X, y)
            )
    return Verdict(None, positive)


def judge(X: Any, y: Any, positive: object) -> Verdict:
    """Return the verdict on a user's rows and labels. Each of many classes stands against the rest."""
    cells = int(np.prod(getattr(X, "shape", 0)))
    limits.check(cells, limits.SEPARABILITY_CELLS, Message("many_separability_cells"))
    X = np.array(X.toarray() if hasattr(X, "toarray") else X, float)
    if X.ndim != 2 or not X.size or not np.abs(X).max() < 1e100:
        raise ValueError("X must be rows of finite numbers, none larger than 1e100.")
    labels = exact.labels_of(y, len(X))
    classes = exact.classes_of(labels)
    limits.check(len(classes), limits.SEPARABILITY_CLASSES, Message("many_separability_classes"))
    if len(classes) < 2 or (positive is not None and positive not in classes):
        raise ValueError("Separability needs two classes, the positive one among them.")
    tested = [positive] if positive is not None else classes[1:] if len(classes) == 2 else classes
    each = {one: decide(X, np.where([label == one for label in labels], 1.0, -1.0), one) for one in tested}
    verdicts = {result.separable for result in each.values()}
    overall = False if False in verdicts else None if None in verdicts else True
    return each[tested[0]] if len(tested) == 1 else Verdict(overall, classes=each)
