"""Keeping the scores of as many rows as calibration and curves need, and no more."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.engine.rows import Array

Z_95 = 1.96
Z_CLEAR = 2.33  # standard errors, which chance exceeds once in a hundred times
_MOST_SCORES = 1_000_000
_CLEAR_GAIN = 1.0  # standard errors, by which a less simple model must lower the loss


def is_clear_gain(old_losses: Array, new_losses: Array) -> bool:
    """True if the mean loss of the same rows fell by more than chance would explain."""
    gain = old_losses - new_losses
    return bool(gain.mean() > _CLEAR_GAIN * gain.std() / np.sqrt(len(gain)))


def ranks(values: Array) -> Array:
    """Return for each value the share of values below it. Equal ones count as half below."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[position] / len(values)


def correlation(first: Array, second: Array) -> float:
    """Return Pearson's correlation, or 0 if either side is constant."""
    spreads = first.std() * second.std()
    return float(((first - first.mean()) * (second - second.mean())).mean() / spreads) if spreads else 0.0


def effective_rows(weights: Array) -> float:
    """Return the number of unweighted rows whose mean would be as certain (Kish's formula)."""
    return float(weights.sum() ** 2 / (weights**2).sum())


@dataclass
class ScoreSample:
    """Every ``stride``-th row's scores. The stride doubles whenever the sample would grow too large."""

    scores: Array
    truth: Array
    weights: Array
    rows: Array  # each one's position among all rows of the data
    offered: int = 0
    stride: int = 1

    @classmethod
    def of(cls, scores: Array, truth: Array, rows: Array, weights: Array | None = None) -> "ScoreSample":
        return cls(scores, truth, np.ones(len(truth)) if weights is None else weights, rows, len(truth))

    @classmethod
    def empty(cls, outputs: int) -> "ScoreSample":
        return cls.of(np.zeros((0, outputs)), np.zeros(0, int), np.zeros(0, int))

    def _take(self, chosen: Array | slice) -> list[Array]:
        return [array[chosen] for array in (self.scores, self.truth, self.weights, self.rows)]

    def only(self, chosen: Array) -> "ScoreSample":
        scores, truth, weights, rows = self._take(chosen)
        return ScoreSample(scores, truth, weights, rows, self.offered, self.stride)

    def at_most(self, count: float) -> "ScoreSample":
        """Return the sample, thinned by halves until it stands for at most so many rows."""
        step = 1
        while self.offered / (self.stride * step) > count:
            step *= 2
        scores, truth, weights, rows = self._take(slice(None, None, step))
        return ScoreSample(scores, truth, weights, rows, self.offered, self.stride * step)

    def followed_by(self, later: "ScoreSample") -> "ScoreSample":
        """Return the sample of these rows and of the ``later`` ones, which have not been thinned."""
        added = later._take(slice(-self.offered % self.stride, None, self.stride))
        scores, truth, weights, rows = map(np.concatenate, zip(self._take(slice(None)), added))
        joined = ScoreSample(scores, truth, weights, rows, self.offered + later.offered, self.stride)
        return joined.at_most(_MOST_SCORES / max(2, scores.shape[1]))
