"""Probabilities from scores, fitted on rows that the weights have not seen."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

Array = np.ndarray
_TOLERANCE = 1e-9
_DOUBTFUL_ROWS = 10
_ENOUGH_ROWS = 500


def _log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Calibration:
    """softmax(slope·scores); for two classes, the sigmoid of slope·score + offset (Platt, 1999)."""

    STORED: ClassVar[dict[str, Any]] = {"slope": float, "offset": float, "rows": int}
    slope: float
    offset: float = 0.0
    rows: int = 0  # that it was fitted on

    def logits(self, scores: Array) -> Array:
        logits = self.slope * scores.astype(float)
        return np.c_[np.zeros(len(logits)), logits + self.offset] if scores.shape[1] == 1 else logits

    def probabilities(self, scores: Array) -> Array:
        logits = self.logits(scores)
        powers = np.exp(logits - logits.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)

    def gives_way_to(self, newer: "Calibration") -> bool:
        """A few new rows change the weights little, and would give a much noisier calibration."""
        return newer.rows >= min(self.rows / 2, _ENOUGH_ROWS)

    @classmethod
    def fit(cls, scores: Array, truth: Array) -> "Calibration | None":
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
        scale = float(np.abs(scores).mean()) or 1.0
        unit = scores.astype(float) / scale

        def cross_entropy(parameters: Array) -> tuple[float, list[float]]:
            logs = _log_softmax(cls(parameters[0], parameters[1]).logits(unit))
            errors = (np.exp(logs) - targets) / len(truth)
            if classes == 2:
                slopes = [(errors[:, 1] * unit[:, 0]).sum(), errors[:, 1].sum()]
            else:
                slopes = [(errors * unit).sum(), 0.0]
            return -float((targets * logs).sum()) / len(truth), slopes

        slope, offset = minimize(cross_entropy, [0.0, 0.0], jac=True, method="BFGS", tol=_TOLERANCE).x
        if slope > 0:
            return cls(float(slope / scale), float(offset), len(truth))
        # The scores tell nothing.
        odds = targets[:, 1].mean() / targets[:, 0].mean() if classes == 2 else 1
        return cls(0.0, float(np.log(odds)), len(truth))

    def is_sound(self) -> bool:
        return self.slope >= 0
