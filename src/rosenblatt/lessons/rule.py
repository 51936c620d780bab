"""The perceptron as a textbook states it, in fractions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

from rosenblatt.lessons.exact import Vector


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

    def fires(self, y: int, margin: Fraction, prediction: int) -> bool:
        return margin <= self.min_margin if self.update == "margin" else prediction != y

    def factor(self, y: int) -> Fraction:
        """An update adds this many times (x, 1). For a wrong prediction, y - ŷ is 2y."""
        return self.eta * y * (1 if self.update == "margin" else 2)

    def moved(self, weights: Vector, bias: Fraction, x: Vector, y: int) -> tuple[Vector, Fraction]:
        factor = self.factor(y)
        weights = tuple(w + factor * value for w, value in zip(weights, x))
        return weights, bias + factor if self.fit_intercept else bias

    def scores(self, X: Sequence[Vector], y: Sequence[int], step: Any) -> list:
        return [score(step.weights, step.bias, x) for x in X]

    def steps(
        self, X: Sequence[Vector], y: Sequence[int], order: Sequence[int], w: Vector, b: Fraction
    ) -> Iterator[Step]:
        """Epoch after epoch, without end."""
        for epoch in count(1):
            for row in order:
                s = score(w, b, X[row])
                margin, prediction = self.margin(y[row], s), self.predict(s)
                updated = self.fires(y[row], margin, prediction)
                if updated:
                    w, b = self.moved(w, b, X[row], y[row])
                yield Step(epoch, row, s, margin, prediction, updated, w, b)


def running_mean(steps: Sequence[Step]) -> Iterator[Vector]:
    """The mean of (w, b) after every step so far, updated or not."""
    total: Sequence = [0] * (len(steps[0].weights) + 1) if steps else ()
    for t, step in enumerate(steps, 1):
        total = [before + now for before, now in zip(total, (*step.weights, step.bias))]
        yield tuple(value / t for value in total)
