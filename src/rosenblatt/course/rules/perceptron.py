"""The perceptron as a textbook states it, in fractions."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

from rosenblatt.course.exact import Vector, Write, unchanged


@dataclass(frozen=True)
class Data:
    """Labelled rows, and the order in which an epoch visits them."""

    X: list[Vector]
    y: list[int]
    order: tuple[int, ...]

    def visits(self) -> Iterator[tuple[int, int, Vector, int]]:
        """Yield the epoch, the row's position, its x and its y, epoch after epoch without end."""
        return ((epoch, row, self.X[row], self.y[row]) for epoch in count(1) for row in self.order)


@dataclass(frozen=True, slots=True)
class Step:
    epoch: int  # from 1
    row: int  # from 0
    score: Fraction
    margin: Fraction
    prediction: int
    updated: bool
    weights: Vector  # after the step
    bias: Fraction


def score(weights: Vector, bias: Fraction, x: Vector) -> Fraction:
    return sum((w * value for w, value in zip(weights, x)), bias)


@dataclass(frozen=True)
class Rule:
    eta: Fraction = Fraction(1)
    update: str = "margin"
    tie: str = "positive"
    min_margin: Fraction = Fraction(0)
    fit_intercept: bool = True

    def predict(self, s: Fraction) -> int:
        return 1 if s > 0 or (s == 0 and self.tie == "positive") else -1

    def margin(self, y: int, s: Fraction) -> Fraction:
        return y * s

    def needs_update(self, y: int, margin: Fraction, prediction: int) -> bool:
        return margin <= self.min_margin if self.update == "margin" else prediction != y

    def factor(self, y: int) -> Fraction:
        """Return the multiple of (x, 1) that an update adds. For a wrong prediction, y - ŷ is 2y."""
        return self.eta * y * (1 if self.update == "margin" else 2)

    def moved(self, weights: Vector, bias: Fraction, x: Vector, y: int) -> tuple[Vector, Fraction]:
        factor = self.factor(y)
        weights = tuple(w + factor * value for w, value in zip(weights, x))
        return weights, bias + factor if self.fit_intercept else bias

    def steps(self, data: Data, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        for epoch, row, x, y in data.visits():
            s = write("score", score(w, b, x))
            margin = write("margin", self.margin(y, s))
            prediction = write("prediction", self.predict(s))
            updated = write("update", self.needs_update(y, margin, prediction))
            if updated:
                w, b = self.moved(w, b, x, y)
            w = write("w", w)
            b = write("b", b)
            yield Step(epoch, row, s, margin, prediction, updated, w, b)
