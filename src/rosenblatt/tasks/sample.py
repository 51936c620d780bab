"""A bounded sample of a model's scores, and the small statistics that the tasks share."""

from dataclasses import dataclass

import numpy as np

from rosenblatt.engine.rows import Array

Z_95 = 1.96  # standard errors on either side of a 95% interval
Z_CLEAR = 2.33  # standard errors, which chance exceeds once in a hundred times
_MOST_SCORES = 1_000_000  # rows times outputs, in a sample that grows
_CLEAR_GAIN = 1.0  # standard errors, by which a less simple model must lower the loss


def is_clear_gain(old_losses: Array, new_losses: Array) -> bool:
    """Return whether the mean loss fell by more than its standard error, given two losses for each row."""
    gains = old_losses - new_losses
    return bool(gains.mean() > _CLEAR_GAIN * gains.std() / np.sqrt(len(gains)))


def ranks(values: Array) -> Array:
    """Return each value's rank as a fraction: the share of smaller values, plus half that of equal ones."""
    _, distinct_index, counts = np.unique(values, return_inverse=True, return_counts=True)
    midranks = np.cumsum(counts) - counts / 2
    return midranks[distinct_index] / len(values)


def correlation(first: Array, second: Array) -> float:
    """Return Pearson's correlation of two arrays, or 0 if either is constant."""
    spreads = first.std() * second.std()
    if not spreads:
        return 0.0
    covariance = ((first - first.mean()) * (second - second.mean())).mean()
    return float(covariance / spreads)


def effective_rows(weights: Array) -> float:
    """Return the effective sample size of rows with these weights (Kish's formula)."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def mean_group_size(groups: Array) -> float:
    """Return the mean, over rows, of the size of the row's group. ``groups`` has each row's group."""
    _, sizes = np.unique(groups, return_counts=True)
    return float((sizes**2).sum() / sizes.sum())


def design_effect(values: Array, weights: Array, groups: Array) -> float:
    """Return the design effect: the factor by which grouping of rows inflates the variance of a mean.

    The mean is that of ``values`` under ``weights``, and ``groups`` has each row's group, such as its
    customer. If the factor cannot be estimated (constant values, or one group), each group counts as a single
    observation.
    """
    _, group_of_row = np.unique(groups, return_inverse=True)
    count = group_of_row.max() + 1
    deviations = weights * (values - np.average(values, weights=weights))
    if count == 1 or not np.ptp(values):
        return float((np.bincount(group_of_row, weights) ** 2).sum() / (weights**2).sum())
    variance_by_group = (np.bincount(group_of_row, deviations) ** 2).sum() * count / (count - 1)
    return max(1.0, float(variance_by_group / (deviations**2).sum()))


@dataclass
class ScoreSample:
    """The scores and true targets of every ``stride``-th row, for calibration and for curves such as ROC.

    The stride doubles whenever the sample would grow too large, so its memory is bounded.
    """

    scores: Array  # (rows, outputs)
    truth: Array  # each row's true target
    weights: Array
    rows: Array  # each row's position among all rows of the data
    offered: int = 0  # the number of rows before thinning
    stride: int = 1
    design_effect: float = 1.0  # so many rows tell as much as one row that is independent of the others

    @classmethod
    def of(cls, scores: Array, truth: Array, rows: Array, weights: Array | None = None) -> "ScoreSample":
        """Return a sample that holds all the given rows. Without ``weights``, each row has weight 1."""
        if weights is None:
            weights = np.ones(len(truth))
        return cls(scores, truth, weights, rows, offered=len(truth))

    @classmethod
    def empty(cls, outputs: int) -> "ScoreSample":
        """Return a sample with no rows, for a model that gives each row ``outputs`` scores."""
        return cls.of(np.zeros((0, outputs)), np.zeros(0, int), np.zeros(0, int))

    def only(self, chosen: Array | slice) -> "ScoreSample":
        """Return a sample of the rows that a mask, an index array or a slice selects."""
        return ScoreSample(
            self.scores[chosen],
            self.truth[chosen],
            self.weights[chosen],
            self.rows[chosen],
            self.offered,
            self.stride,
            self.design_effect,
        )

    def at_most(self, count: float) -> "ScoreSample":
        """Return a sample of at most about ``count`` rows, by doubling the stride as often as needed."""
        step = 1
        while self.offered / (self.stride * step) > count:
            step *= 2
        thinned = self.only(slice(None, None, step))
        thinned.stride *= step
        return thinned

    def followed_by(self, later: "ScoreSample") -> "ScoreSample":
        """Return this sample extended by every ``stride``-th row of ``later``, which must be unthinned."""
        first_due = -self.offered % self.stride
        added = later.only(slice(first_due, None, self.stride))
        joined = ScoreSample(
            np.concatenate([self.scores, added.scores]),
            np.concatenate([self.truth, added.truth]),
            np.concatenate([self.weights, added.weights]),
            np.concatenate([self.rows, added.rows]),
            self.offered + later.offered,
            self.stride,
        )
        outputs = joined.scores.shape[1]
        return joined.at_most(_MOST_SCORES / max(2, outputs))
