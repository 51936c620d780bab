"""Probabilities from scores, fitted on rows that the weights have not seen."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.formats.model_file import require

Array = np.ndarray


def _softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


@dataclass
class Calibration:
    """softmax(slope·scores); for two classes, the sigmoid of slope·score + offset (Platt, 1999)."""

    slope: float
    offset: float = 0.0

    def probabilities(self, scores: Array) -> Array:
        logits = self.slope * scores.astype(float)
        return _softmax(
            np.c_[np.zeros(len(logits)), logits + self.offset] if scores.shape[1] == 1 else logits
        )

    @classmethod
    def fit(cls, scores: Array, truth: Array) -> "Calibration | None":
        """None unless two classes are present."""
        classes = max(2, scores.shape[1])
        counts = np.bincount(truth, minlength=classes)
        if np.count_nonzero(counts) < 2:
            return None
        # Platt's smoothed targets keep the slope finite where the held-out rows are separated.
        sure = ((counts + 1) / (counts + 2))[truth, None]
        targets = np.where(np.arange(classes) == truth[:, None], sure, (1 - sure) / (classes - 1))
        scale = float(np.abs(scores).mean()) or 1.0
        unit = scores.astype(float) / scale
        # The logits are linear in the parameters, with these as their features.
        basis = np.stack([unit * [0, 1], np.ones_like(unit) * [0, 1]]) if classes == 2 else unit[None]
        theta = _newton(basis, targets)
        if theta[0] <= 0:  # the scores tell nothing
            return cls(0.0, float(np.log(targets[:, 1].mean() / targets[:, 0].mean())) * (classes == 2))
        return cls(float(theta[0] / scale), float(theta[1:].sum()))

    @classmethod
    def unpack(cls, saved: list | None) -> "Calibration | None":
        require(saved is None or all(type(n) is float and np.isfinite(n) for n in saved), "the calibration")
        return cls(*saved) if saved else None


def _newton(basis: Array, targets: Array) -> Array:
    """The parameters of least cross-entropy, by Newton's method with halved steps."""

    def judged(theta: Array) -> tuple[float, Array]:
        p = _softmax(np.einsum("t,tnk->nk", theta, basis))
        return -float((targets * np.log(p + 1e-300)).sum()), p

    theta = np.zeros(len(basis))
    loss, p = judged(theta)
    for _ in range(50):
        means = np.einsum("tnk,nk->tn", basis, p)
        curvature = np.einsum("tnk,unk->tu", basis * p, basis) - np.einsum("tn,un->tu", means, means)
        slope = np.einsum("tnk,nk->t", basis, p - targets)
        step = np.linalg.solve(curvature + 1e-9 * np.eye(len(theta)), slope)
        if step @ slope < 1e-9 * len(targets):
            break
        while (tried := judged(theta - step))[0] > loss:
            step /= 2
        theta, (loss, p) = theta - step, tried
    return theta
