"""Turning a classifier's scores into probabilities, by a fit to rows that it was not trained on."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from rosenblatt.engine.losses import softmax, two_class_probabilities

Array = np.ndarray
FEW_ROWS = 100  # a calibration on fewer rows is too noisy to be trusted
_ENOUGH_ROWS = 500  # a calibration on this many rows may replace any older one
_MOST_STEPS = 50  # of Newton's method
_TOLERANCE = 1e-9  # the gain for each row at which Newton's method stops, and the ridge on its Hessian
_TINY = 1e-300  # keeps the logarithm of a probability of 0 finite
_OFFSET_GAIN = 2.0  # in log-likelihood, that an offset must bring. Chance brings that once in twenty times
_FAINT_SLOPE = 1e-3  # for scores of size 1 that tell nothing. It keeps the probabilities in the scores' order
_DOUBTFUL_ROWS = 10  # the most rows' worth of probability that smoothing moves to wrong classes


def _minimise_cross_entropy(
    basis: Array, targets: Array, weights: Array, shifts: Array | float = 0.0
) -> tuple[Array, float]:
    """Return the parameters whose softmax has the least cross-entropy with ``targets``, and that loss.

    ``basis`` is (parameters, rows, classes). The logits are ``shifts`` plus its sum by the parameters.
    ``targets`` is (rows, classes), and ``weights`` is (rows,). This is Newton's method with step halving,
    since SciPy's optimisers would take longer to import than a small table takes to train.
    """

    def loss_and_probabilities(parameters: Array) -> tuple[float, Array]:
        probabilities = softmax(np.einsum("t,tnk->nk", parameters, basis) + shifts)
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
    return parameters, loss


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


def _round_offset(offset: float) -> float:
    """Return a sigmoid's offset, moved slightly so that a score of 0 has a probability of three digits.

    That probability is shown to users as the model's cutoff, and so what they see is exactly what is applied.
    """
    lesser_probability = two_class_probabilities(np.array([abs(offset)]))[0, 0]
    rounded = float(f"{lesser_probability + _TINY:.3g}")
    return float(np.sign(offset) * np.log((1 - rounded) / rounded))


def _fit_two_classes(scores: Array, targets: Array, weights: Array) -> tuple[float, float]:
    """Return the slope and the offset of Platt's sigmoid, for ``scores`` of about size 1, as (rows, 1).

    ``targets`` is (rows, 2), and ``weights`` has each row's weight. The offset is 0 unless it clearly helps,
    so that a score of 0 usually has a probability of one half.
    """
    only_class_1 = [0, 1]
    basis = np.stack([scores * only_class_1, np.ones_like(scores) * only_class_1])
    (slope, offset), loss = _minimise_cross_entropy(basis, targets, weights)
    (plain_slope,), plain_loss = _minimise_cross_entropy(basis[:1], targets, weights)
    if plain_slope > 0 and plain_loss - loss < _OFFSET_GAIN:
        return plain_slope, 0.0
    if slope <= 0:  # the scores tell nothing, so all rows get about the same probabilities
        slope = _FAINT_SLOPE
        (offset,), _ = _minimise_cross_entropy(basis[1:], targets, weights)
    return slope, _round_offset(offset)


def shifts_against(class_weights: Array) -> Array:
    """Return what to add to each class's logit so that probabilities are free of the class weights.

    Training with a weight w multiplies a class's odds by w, so the correction is -log w.
    """
    return -np.log(np.where(class_weights > 0, class_weights, 1.0))


@dataclass(frozen=True, eq=False)
class Calibration:
    """A mapping from a classifier's scores to probabilities.

    For two classes it is the sigmoid of slope · score + offset (Platt, 1999). For more it is the softmax
    of slope · scores + shifts.
    """

    STORED: ClassVar[dict[str, Any]] = {
        "slope": float,
        "offset": float,
        "rows": int,
        "exact": bool,
        "shifts": Array,
    }
    slope: float
    offset: float = 0.0
    rows: int = 0  # the number of rows that it was fitted on or, if it is exact, that a cutoff was chosen on
    exact: bool = False  # the learner's scores are log-odds already, and stay so as training continues
    # Added to the logits of three or more classes, to undo class weights. Empty if there were none.
    shifts: Array = field(default_factory=lambda: np.zeros(0))

    def probabilities(self, scores: Array) -> Array:
        """Return the probabilities as (rows, classes), for scores as (rows, outputs)."""
        logits = self.slope * scores.astype(float)
        if scores.shape[1] == 1:
            return two_class_probabilities(logits[:, 0] + self.offset)
        if self.shifts.size:
            logits += self.shifts
        return softmax(logits)

    def shifted(self, shifts: Array) -> "Calibration":
        """Return a copy that adds ``shifts``, one for each class, to the logits. An empty array adds nothing.

        This is for a learner whose scores are log-odds already. For two classes, the shifts become the
        offset.
        """
        if len(shifts) == 2:
            return replace(self, offset=_round_offset(shifts[1] - shifts[0]))
        return replace(self, offset=0.0, shifts=shifts)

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
    def fit(
        cls, scores: Array, truth: Array, weights: Array | None = None, shifts: Array | None = None
    ) -> "Calibration | None":
        """Fit a calibration to scores, as (rows, outputs), and the rows' true class numbers.

        Many classes keep any given ``shifts``. Return None if the rows are all of one class.
        """
        classes = max(2, scores.shape[1])
        class_sizes = np.bincount(truth, minlength=classes)
        if np.count_nonzero(class_sizes) < 2:
            return None
        targets = _smoothed_targets(truth, class_sizes)
        scale = float(np.abs(scores).mean()) or 1.0
        scaled = scores.astype(float) / scale
        row_weights = np.ones(len(truth)) if weights is None else weights / weights.mean()
        if classes == 2:
            slope, offset = _fit_two_classes(scaled, targets, row_weights)
            return cls(float(slope / scale), offset, len(truth))
        if shifts is None:
            shifts = np.zeros(0)
        (slope,), _ = _minimise_cross_entropy(
            scaled[None], targets, row_weights, shifts if shifts.size else 0.0
        )
        return cls(max(float(slope / scale), 0.0), rows=len(truth), shifts=shifts)

    def is_sound(self) -> bool:
        """Return whether a calibration read from a model file is valid."""
        are_numbers = self.shifts.dtype == float and self.shifts.ndim == 1 and np.isfinite(self.shifts).all()
        return self.slope >= 0 and bool(are_numbers)


EXACT = Calibration(1.0, exact=True)  # for a learner whose scores are log-odds
