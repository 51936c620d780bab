"""Each label's probability and cutoff, from the scores of rows that the model was not trained on."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rosenblatt.engine.losses import sigmoid
from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import finite
from rosenblatt.tasks.cutoff import Goal, Ranking

_MOST_STEPS = 50  # of Newton's method
_MOST_HALVINGS = 30  # of one step
_TOLERANCE = 1e-3  # the fall of a label's total loss at which Newton's method stops
_POOLED_SCORES = 50_000  # about the most that the sigmoid of all labels together is fitted to
# Standard deviations of the normal priors on a slope and an offset, for scores of mean size 1.
_POOLED_SPREAD = 10.0  # around 0
_OWN_SPREAD = 2.0  # of one label's, around those of all labels together
_CLEAR_GAIN = 10.0  # in log-likelihood, which a ceiling must bring
_FEWEST_ROWS = 10  # with a label, for a cutoff of its own


def _fit_sigmoids(scores: Array, targets: Array, weights: Array, centre: Array, spread: float) -> Array:
    """Return the likeliest slope and offset for each column of the scores, as (labels, 2).

    Both have a normal prior with the mean ``centre``. This is Newton's method, for all labels at once.
    """
    precision = 1 / spread**2

    def losses(parameters: Array) -> Array:
        logits = parameters[:, 0] * scores + parameters[:, 1]
        of_rows = np.logaddexp(0, logits) - targets * logits
        return weights @ of_rows + precision / 2 * ((parameters - centre) ** 2).sum(axis=1)

    parameters = np.tile(centre, (scores.shape[1], 1))
    loss = losses(parameters)
    for _ in range(_MOST_STEPS):
        probabilities = sigmoid(parameters[:, 0] * scores + parameters[:, 1])
        errors = probabilities - targets
        curvatures = probabilities * (1 - probabilities)
        gradient = np.column_stack([weights @ (errors * scores), weights @ errors])
        gradient += precision * (parameters - centre)
        moments = [weights @ (curvatures * scores**power) for power in (2, 1, 1, 0)]
        hessian = np.column_stack(moments).reshape(-1, 2, 2) + precision * np.eye(2)
        step = np.linalg.solve(hessian, gradient[:, :, None])[:, :, 0]
        if (step * gradient).sum(axis=1).max() < _TOLERANCE:
            break
        for _ in range(_MOST_HALVINGS):
            new_loss = losses(parameters - step)
            has_overshot = new_loss > loss + _TOLERANCE
            if not has_overshot.any():
                break
            step[has_overshot] /= 2
        parameters = parameters - step
        loss = new_loss
    return parameters


def _fit_ceiling(log_odds: Array, targets: Array, weights: Array) -> tuple[float, float]:
    """Return the slope and offset of a line that caps overconfident log-odds, or (1, 0) for no cap.

    People leave out labels that apply, so even a row with the strongest evidence may lack its label. The line
    is a logistic regression of ``targets`` on the positive ``log_odds``, both (rows, labels). It is kept only
    if its slope is below 1 and it clearly raises the likelihood.
    """
    is_likely = log_odds > 0
    stated = log_odds[is_likely]
    true = targets[is_likely]
    weights = weights[np.nonzero(is_likely)[0]]
    ((slope, offset),) = _fit_sigmoids(stated[:, None], true[:, None], weights, np.zeros(2), _POOLED_SPREAD)
    capped = np.minimum(stated, slope * stated + offset)
    gain = weights @ (np.logaddexp(0, stated) - np.logaddexp(0, capped) - true * (stated - capped))
    if gain > _CLEAR_GAIN and 0 < slope < 1:
        return float(slope), float(offset)
    return 1.0, 0.0


@dataclass(frozen=True, eq=False)
class LabelCalibration:
    """Turns each label's score into its probability: the sigmoid of slope · score + offset (Platt, 1999).

    Those log-odds may then be capped by a ceiling, which is one flatter line for all labels.
    """

    STORED: ClassVar[dict[str, Any]] = {
        "slopes": Array,
        "offsets": Array,
        "rows": int,
        "exact": bool,
        "ceiling_slope": float,
        "ceiling_offset": float,
    }
    slopes: Array
    offsets: Array
    rows: int = 0  # that it was fitted on or, if it is exact, that the cutoffs were chosen on
    exact: bool = False  # the learner's scores are log-odds already
    ceiling_slope: float = 1.0
    ceiling_offset: float = 0.0

    @classmethod
    def of_log_odds(cls, labels: int) -> "LabelCalibration":
        """Return the identity calibration, for a learner whose scores for ``labels`` labels are log-odds."""
        return cls(np.ones(labels), np.zeros(labels), exact=True)

    @classmethod
    def fit(cls, scores: Array, has_label: Array, weights: Array) -> "LabelCalibration":
        """Fit a calibration to scores and to the true indicators, both as (rows, labels).

        Each label's sigmoid starts from that of all labels together, and a rare label's stays close to it.
        """
        scale = float(np.abs(scores).mean()) or 1.0
        scores = scores.astype(float) / scale
        weights = weights / weights.mean()
        # Platt's smoothing, over all labels together, keeps scores that make no mistake from certainty.
        present = has_label.sum()
        absent = has_label.size - present
        targets = np.where(has_label, (present + 1) / (present + 2), 1 / (absent + 2))
        rows = slice(None, None, 1 + scores.size // _POOLED_SCORES)
        (pooled,) = _fit_sigmoids(
            scores[rows].reshape(-1, 1),
            targets[rows].reshape(-1, 1),
            np.repeat(weights[rows], scores.shape[1]),
            np.zeros(2),
            _POOLED_SPREAD,
        )
        slopes, offsets = _fit_sigmoids(scores, targets, weights, pooled, _OWN_SPREAD).T
        # Where a higher score is no likelier to be right, all rows get the probability of the average one.
        offsets = offsets + np.minimum(slopes, 0) * scores.mean(axis=0)
        slopes = np.maximum(slopes, 0)
        ceiling_slope, ceiling_offset = _fit_ceiling(slopes * scores + offsets, targets, weights)
        return cls(slopes / scale, offsets, len(scores), False, ceiling_slope, ceiling_offset)

    def log_odds(self, scores: Array) -> Array:
        """Return the log-odds that each row has each label, for scores as (rows, labels)."""
        log_odds = self.slopes * scores + self.offsets
        return np.minimum(log_odds, self.ceiling_slope * log_odds + self.ceiling_offset)

    def probabilities(self, scores: Array) -> Array:
        """Return the probability that each row has each label, for scores as (rows, labels)."""
        return sigmoid(self.log_odds(scores))

    def is_sound(self) -> bool:
        """Return whether a calibration read from a model file is valid."""
        arrays = (self.slopes, self.offsets)
        if not all(array.ndim == 1 and array.dtype == float and finite(array) for array in arrays):
            return False
        return (
            len(self.slopes) == len(self.offsets)
            and bool((self.slopes >= 0).all())
            and self.ceiling_slope > 0
        )


def choose_cutoffs(probabilities: Array, has_label: Array, weights: Array, goal: Goal) -> tuple[Array, Array]:
    """Return the cutoff at which each label best serves a goal, and a mask of those that miss it even so.

    The best cutoff on a handful of rows is luck, so rare labels share the best one for all labels together.
    """
    labels = has_label.shape[1]
    label_rows = has_label.sum(axis=0)
    has_own = (label_rows >= _FEWEST_ROWS) & (label_rows < len(has_label))
    cutoffs = np.full(labels, 0.5)
    is_met = np.ones(labels, bool)
    if not has_own.all():
        pooled = Ranking.of(probabilities.ravel(), has_label.ravel(), np.repeat(weights, labels))
        if pooled.has_both:
            cutoffs[:], is_met[:] = pooled.threshold(goal)
    for k in np.flatnonzero(has_own):
        cutoffs[k], is_met[k] = Ranking.of(probabilities[:, k], has_label[:, k], weights).threshold(goal)
    return cutoffs, ~is_met
