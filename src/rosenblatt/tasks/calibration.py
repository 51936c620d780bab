"""Turning a classifier's scores into probabilities, by a fit to rows that it was not trained on."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rosenblatt.engine.losses import softmax, two_class_probabilities

Array = np.ndarray
FEW_ROWS = 100  # a calibration on fewer rows is too noisy to be trusted
_ENOUGH_ROWS = 500  # a calibration on this many rows may replace any older one
_MOST_STEPS = 50  # of Newton's method
_TOLERANCE = 1e-9  # the gain for each row at which Newton's method stops, and the ridge on its Hessian
_TINY = 1e-300  # keeps the logarithm of a probability of 0 finite
_DOUBTFUL_ROWS = 10  # the most rows' worth of probability that smoothing moves to wrong classes


def _minimise_cross_entropy(basis: Array, targets: Array, weights: Array) -> Array:
    """Return the parameters whose softmax probabilities have the least cross-entropy with ``targets``.

    ``basis`` is (parameters, rows, classes), and the logits are its sum weighted by the parameters.
    ``targets`` is (rows, classes), and ``weights`` is (rows,). This is Newton's method with step halving,
    since SciPy's optimisers would take longer to import than a small table takes to train.
    """

    def loss_and_probabilities(parameters: Array) -> tuple[float, Array]:
        probabilities = softmax(np.einsum("t,tnk->nk", parameters, basis))
        log_likelihoods = weights[:, None] * targets * np.log(probabilities + _TINY)
        return -float(log_likelihoods.sum()), probabilities

    parameters = np.zeros(len(basis))
    weighted_basis = basis * weights[:, None]
    loss, probabilities = loss_and_probabilities(parameters)
    for _ in range(_MOST_STEPS):
        # In the subscripts, t and u are parameters, n is a row, and k is a class.
        means = np.einsum("tnk,nk->tn", basis, probabilities)
        second_moments = np.einsum("tnk,unk->tu", weighted_basis * probabilities, basis)
        hessian = second_moments - np.einsum("tn,un->tu", means * weights, means)
        gradient = np.einsum("tnk,nk->t", weighted_basis, probabilities - targets)
        step = np.linalg.solve(hessian + _TOLERANCE * np.eye(len(parameters)), gradient)
        if step @ gradient < _TOLERANCE * len(targets):
            break
        new_loss, probabilities = loss_and_probabilities(parameters - step)
        while new_loss > loss:
            step /= 2
            new_loss, probabilities = loss_and_probabilities(parameters - step)
        parameters = parameters - step
        loss = new_loss
    return parameters


def _smoothed_targets(truth: Array, class_sizes: Array) -> Array:
    """Return Platt's smoothed one-hot targets for the rows' true classes, as (rows, classes).

    Smoothing keeps the slope finite where the scores separate the classes perfectly. Platt moves about one
    row's worth of probability from each class. With many small classes that would drown the evidence, so
    the total is capped.
    """
    classes = len(class_sizes)
    doubtful_rows = min(1, _DOUBTFUL_ROWS / classes)
    certainty_of_class = (class_sizes + 2 - doubtful_rows) / (class_sizes + 2)
    certainty = certainty_of_class[truth, None]
    is_true_class = np.arange(classes) == truth[:, None]
    return np.where(is_true_class, certainty, (1 - certainty) / (classes - 1))


def _logit_basis(scores: Array, classes: int) -> Array:
    """Return what each calibration parameter is multiplied by in the logits: (parameters, rows, classes).

    Two classes have a slope and an offset, which act on class 1 alone. More classes have only a slope.
    """
    if classes > 2:
        return scores[None]
    only_class_1 = [0, 1]
    return np.stack([scores * only_class_1, np.ones_like(scores) * only_class_1])


@dataclass(frozen=True)
class Calibration:
    """A mapping from a classifier's scores to probabilities.

    For two classes it is the sigmoid of slope · score + offset (Platt, 1999). For more it is the softmax
    of slope · scores.
    """

    STORED: ClassVar[dict[str, Any]] = {"slope": float, "offset": float, "rows": int, "exact": bool}
    slope: float
    offset: float = 0.0
    rows: int = 0  # the number of rows that it was fitted on or, if it is exact, that a cutoff was chosen on
    exact: bool = False  # the learner's scores are log-odds already, and stay so as training continues

    def probabilities(self, scores: Array) -> Array:
        """Return the probabilities as (rows, classes), for scores as (rows, outputs)."""
        logits = self.slope * scores.astype(float)
        if scores.shape[1] == 1:
            return two_class_probabilities(logits[:, 0] + self.offset)
        return softmax(logits)

    def gives_way_to(self, newer: "Calibration") -> bool:
        """Return whether a newer calibration was fitted on enough rows to replace this one.

        A few new rows change the model's weights little, so the older calibration is then the better one.
        """
        needed_rows = min(self.rows, max(self.rows / 2, FEW_ROWS), _ENOUGH_ROWS)
        return newer.rows >= needed_rows

    def score_at(self, probability: float) -> float:
        """Return the score at which class 1 of two classes has the given probability."""
        if not self.slope:
            return 0.0
        log_odds = np.log(probability + _TINY) - np.log(1 - probability + _TINY)
        return float((log_odds - self.offset) / self.slope)

    @classmethod
    def fit(cls, scores: Array, truth: Array, weights: Array | None = None) -> "Calibration | None":
        """Fit a calibration to scores, as (rows, outputs), and the rows' true class numbers.

        Return None if the rows are all of one class.
        """
        classes = max(2, scores.shape[1])
        class_sizes = np.bincount(truth, minlength=classes)
        if np.count_nonzero(class_sizes) < 2:
            return None
        targets = _smoothed_targets(truth, class_sizes)
        scale = float(np.abs(scores).mean()) or 1.0
        basis = _logit_basis(scores.astype(float) / scale, classes)
        row_weights = np.ones(len(truth)) if weights is None else weights / weights.mean()
        slope, *offsets = _minimise_cross_entropy(basis, targets, row_weights)  # one offset, or none
        if slope > 0:
            return cls(float(slope / scale), float(sum(offsets)), len(truth))
        # The scores tell nothing, so all rows get the same probabilities.
        odds = targets[:, 1].mean() / targets[:, 0].mean() if classes == 2 else 1
        return cls(0.0, float(np.log(odds)), len(truth))

    def is_sound(self) -> bool:
        """Return whether a calibration read from a model file is valid."""
        return self.slope >= 0


EXACT = Calibration(1.0, exact=True)  # for a learner whose scores are log-odds
