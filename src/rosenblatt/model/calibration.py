"""Probabilities from scores, fitted on rows that the weights have not seen."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

Array = np.ndarray
_TOLERANCES = {"ftol": 1e-14, "gtol": 1e-8}
_DOUBTFUL_ROWS = 10
_ENOUGH_ROWS = 500


def _binary_loss(
    parameters: Array, scores: Array, targets: Array, shares: Array
) -> tuple[float, list[float]]:
    """The cross-entropy and its gradient."""
    logits = parameters[0] * scores + parameters[1]
    small = np.exp(-np.abs(logits))
    errors = np.where(logits > 0, 1, small) / (1 + small) - targets
    loss = np.maximum(logits, 0) + np.log1p(small) - targets * logits
    return (shares * loss).sum(), [(shares * errors * scores).sum(), (shares * errors).sum()]


def _softmax_loss(
    parameters: Array, behind: Array, expected: float, shares: Array
) -> tuple[float, list[float]]:
    """``behind`` is each score less its row's best, and ``expected`` the mean of that under the targets."""
    powers = np.exp(parameters[0] * behind)
    sums = powers.sum(axis=1)
    slope = (shares * (powers * behind).sum(axis=1) / sums).sum() - expected
    return (shares * np.log(sums)).sum() - parameters[0] * expected, [slope, 0.0]


@dataclass(frozen=True)
class Calibration:
    """softmax(slope·scores); for two classes, the sigmoid of slope·score + offset (Platt, 1999)."""

    STORED: ClassVar[dict[str, Any]] = {"slope": float, "offset": float, "rows": int}
    slope: float
    offset: float = 0.0
    rows: int = 0  # that it was fitted on

    def probabilities(self, scores: Array) -> Array:
        logits = self.slope * scores.astype(float)
        if scores.shape[1] == 1:
            logits = logits[:, 0] + self.offset
            against, likely = np.exp(np.minimum(-logits, 0)), np.exp(np.minimum(logits, 0))
            return np.stack([against, likely], axis=1) / (against + likely)[:, None]
        powers = np.exp(logits - logits.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)

    def gives_way_to(self, newer: "Calibration") -> bool:
        """A few new rows change the weights little, and would give a much noisier calibration."""
        return newer.rows >= min(self.rows / 2, _ENOUGH_ROWS)

    @classmethod
    def fit(cls, scores: Array, truth: Array, weights: Array | None = None) -> "Calibration | None":
        """By least cross-entropy. None unless two classes are present."""
        from scipy.optimize import minimize

        classes = max(2, scores.shape[1])
        counts = np.bincount(truth, minlength=classes)
        if np.count_nonzero(counts) < 2:
            return None
        # Platt's smoothed targets keep the slope finite where the held-out rows are separated.
        doubt = 1 / (counts + 2)
        # That is about one doubtful row a class, which with many small classes would drown the evidence.
        sure = (1 - doubt * min(1, _DOUBTFUL_ROWS / classes))[truth, None]
        targets = np.where(np.arange(classes) == truth[:, None], sure, (1 - sure) / (classes - 1))
        shares = np.full(len(truth), 1 / len(truth)) if weights is None else weights / weights.sum()
        scale = float(np.abs(scores).mean()) or 1.0
        unit = scores.astype(float) / scale

        problem: dict[str, Any] = {"fun": _binary_loss, "args": (unit[:, 0], targets[:, 1].copy(), shares)}
        if classes > 2:
            behind = unit - unit.max(axis=1, keepdims=True)
            problem = {
                "fun": _softmax_loss,
                "args": (behind, (shares * (targets * behind).sum(axis=1)).sum(), shares),
            }
        bounds = [(0, None), (None, None)]
        slope, offset = minimize(
            x0=[1, 0], jac=True, method="L-BFGS-B", bounds=bounds, options=_TOLERANCES, **problem
        ).x
        if slope > 0:
            return cls(float(slope / scale), float(offset), len(truth))
        # The scores tell nothing.
        odds = targets[:, 1].mean() / targets[:, 0].mean() if classes == 2 else 1
        return cls(0.0, float(np.log(odds)), len(truth))

    def is_sound(self) -> bool:
        return self.slope >= 0
