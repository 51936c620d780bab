"""The perceptron as a textbook states it, in fractions."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

from rosenblatt.course.rules.values import Vector, Write, unchanged


@dataclass(frozen=True)
class LabelledRows:
    """Training rows, their labels, and the order in which an epoch visits them."""

    X: list[Vector]
    y: list[int]  # -1 or +1. With many classes, the class's number from 0
    order: tuple[int, ...]  # positions in X

    def visits(self) -> Iterator[tuple[int, int, Vector, int]]:
        """Yield the epoch, the row's position, its x and its y, epoch after epoch without end."""
        for epoch in count(1):
            for row in self.order:
                yield epoch, row, self.X[row], self.y[row]


@dataclass(frozen=True, slots=True)
class Step:
    """One visit to one row by the perceptron or one of its variants.

    Attributes
    ----------
    epoch : int
        The epoch, counted from 1.
    row : int
        The row's position in X, counted from 0.
    score : Fraction
        s = w·x + b before the step. With many classes, a tuple with a score for each.
    margin : Fraction
        y·s. With many classes, the true class's lead over the best of the others.
    prediction : int
        The predicted class: ±1, or 0 or 1 under ``zero_one``. With many classes, its label.
    updated : bool
        Whether the step made an update.
    weights : tuple of Fraction
        The weights after the step. With many classes, a tuple for each.
    bias : Fraction
        The bias after the step. With many classes, a tuple with a bias for each.
    """

    epoch: int
    row: int
    score: Fraction
    margin: Fraction
    prediction: int
    updated: bool
    weights: Vector
    bias: Fraction


def score(weights: Vector, bias: Fraction, x: Vector) -> Fraction:
    """Return w·x + b."""
    return sum((w * value for w, value in zip(weights, x)), bias)


@dataclass(frozen=True)
class PerceptronRule:
    """The learning rule of the two-class perceptron. Its variants are subclasses."""

    eta: Fraction = Fraction(1)  # the learning rate η
    update: str = "margin"  # "margin": when y·s ≤ min_margin. "error": when the prediction is wrong
    tie: str = "positive"  # the class that a score of 0 predicts
    min_margin: Fraction = Fraction(0)
    fit_intercept: bool = True  # whether the bias is learned

    def predict(self, s: Fraction) -> int:
        """Return the class, -1 or +1, that the score ``s`` predicts."""
        if s > 0 or (s == 0 and self.tie == "positive"):
            return 1
        return -1

    def margin(self, y: int, s: Fraction) -> Fraction:
        """Return y·s, which is above 0 when the score ``s`` has the sign of the label ``y``."""
        return y * s

    def needs_update(self, y: int, margin: Fraction, prediction: int) -> bool:
        """Return whether a row with the label ``y`` calls for an update, given its margin and prediction."""
        if self.update == "margin":
            return margin <= self.min_margin
        return prediction != y

    def update_factor(self, y: int) -> Fraction:
        """Return the multiple of (x, 1) that an update on a row with the label ``y`` adds to (w, b)."""
        if self.update == "margin":
            return self.eta * y
        return self.eta * y * 2  # η·(y - ŷ), where a wrong ŷ is -y

    def after_update(self, weights: Vector, bias: Fraction, x: Vector, y: int) -> tuple[Vector, Fraction]:
        """Return the weights and the bias after one update on the row (x, y)."""
        factor = self.update_factor(y)
        weights = tuple(w + factor * value for w, value in zip(weights, x))
        if self.fit_intercept:
            bias += factor
        return weights, bias

    def steps(self, data: LabelledRows, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        """Yield the perceptron's steps from the weights ``w`` and the bias ``b``, without end.

        Each value passes through ``write(name, value)``, which may record or replace it.
        """
        for epoch, row, x, y in data.visits():
            s = write("score", score(w, b, x))
            margin = write("margin", self.margin(y, s))
            prediction = write("prediction", self.predict(s))
            updated = write("update", self.needs_update(y, margin, prediction))
            if updated:
                w, b = self.after_update(w, b, x, y)
            w = write("w", w)
            b = write("b", b)
            yield Step(epoch, row, s, margin, prediction, updated, w, b)
