"""Probabilities from scores, fitted on rows that the weights have not seen."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rosenblatt.engine.losses import softmax, two_class_probabilities

Array = np.ndarray
_MOST_STEPS = 50
_TOLERANCE = 1e-9
_TINY = 1e-300
_DOUBTFUL_ROWS = 10
FEW_ROWS = 100
_ENOUGH_ROWS = 500


def _newton(basis: Array, targets: Array, weights: Array) -> Array:
    """The parameters of least cross-entropy, by Newton's method with halved steps.

    SciPy's optimisers would take longer to import than a small table takes to train.
    """

    def judged(theta: Array) -> tuple[float, Array]:
        p = softmax(np.einsum("t,tnk->nk", theta, basis))
        return -float((weights[:, None] * targets * np.log(p + _TINY)).sum()), p

    theta = np.zeros(len(basis))
    weighted = basis * weights[:, None]
    loss, p = judged(theta)
    for _ in range(_MOST_STEPS):
        means = np.einsum("tnk,nk->tn", basis, p)
        curvature = np.einsum("tnk,unk->tu", weighted * p, basis) - np.einsum(
            "tn,un->tu", means * weights, means
        )
        slope = np.einsum("tnk,nk->t", weighted, p - targets)
        step = np.linalg.solve(curvature + _TOLERANCE * np.eye(len(theta)), slope)
        if step @ slope < _TOLERANCE * len(targets):
            break
        while (tried := judged(theta - step))[0] > loss:
            step /= 2
        theta = theta - step
        (loss, p) = tried
    return theta


@dataclass(frozen=True)
class Calibration:
    """softmax(slope·scores); for two classes, the sigmoid of slope·score + offset (Platt, 1999)."""

    STORED: ClassVar[dict[str, Any]] = {"slope": float, "offset": float, "rows": int, "exact": bool}
    slope: float
    offset: float = 0.0
    rows: int = 0  # that it was fitted on or, if it is exact, that a cutoff was chosen on
    exact: bool = False  # the scores are log-odds already, however the model goes on to learn

    def probabilities(self, scores: Array) -> Array:
        logits = self.slope * scores.astype(float)
        if scores.shape[1] == 1:
            return two_class_probabilities(logits[:, 0] + self.offset)
        return softmax(logits)

    def gives_way_to(self, newer: "Calibration") -> bool:
        """True if the newer one should replace it. A few new rows change the weights little."""
        return newer.rows >= min(self.rows, max(self.rows / 2, FEW_ROWS), _ENOUGH_ROWS)

    def score_at(self, probability: float) -> float:
        """Return the score at which the later of two classes has this probability."""
        log_odds = np.log(probability + _TINY) - np.log(1 - probability + _TINY)
        return float((log_odds - self.offset) / self.slope) if self.slope else 0.0

    @classmethod
    def fit(cls, scores: Array, truth: Array, weights: Array | None = None) -> "Calibration | None":
        """Return the calibration with the least cross-entropy, or None if only one class is present."""
        classes = max(2, scores.shape[1])
        counts = np.bincount(truth, minlength=classes)
        if np.count_nonzero(counts) < 2:
            return None
        # Platt's smoothed targets keep the slope finite where the held-out rows are separated.
        # That is about one doubtful row a class, which with many small classes would drown the evidence.
        sure = ((counts + 2 - min(1, _DOUBTFUL_ROWS / classes)) / (counts + 2))[truth, None]
        targets = np.where(np.arange(classes) == truth[:, None], sure, (1 - sure) / (classes - 1))
        scale = float(np.abs(scores).mean()) or 1.0
        unit = scores.astype(float) / scale
        # The logits are linear in the parameters, with these as their features.
        basis = np.stack([unit * [0, 1], np.ones_like(unit) * [0, 1]]) if classes == 2 else unit[None]
        slope, *offset = _newton(
            basis, targets, np.ones(len(truth)) if weights is None else weights / weights.mean()
        )
        if slope > 0:
            return cls(float(slope / scale), float(sum(offset)), len(truth))
        # The scores tell nothing.
        odds = targets[:, 1].mean() / targets[:, 0].mean() if classes == 2 else 1
        return cls(0.0, float(np.log(odds)), len(truth))

    def is_sound(self) -> bool:
        return self.slope >= 0


EXACT = Calibration(1.0, exact=True)
