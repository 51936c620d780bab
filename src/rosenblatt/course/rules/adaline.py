"""Adaline (Widrow and Hoff, 1960): every row, right or wrong, adds η·(y - s)·(x, 1) to (w, b)."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from rosenblatt.course.exact import Vector, Write, unchanged
from rosenblatt.course.rules.perceptron import Data, Rule, Step, score


@dataclass(frozen=True)
class Adaline(Rule):
    batch: bool = False  # add up the changes of an epoch, and make them at its end

    def steps(self, data: Data, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        next_w = w
        next_b = b
        for visit, (epoch, row, x, y) in enumerate(data.visits(), 1):
            s = write("score", score(w, b, x))
            error = write("error", y - s)
            change = write("dw", tuple(self.eta * error * value for value in x))
            next_w = tuple(old + more for old, more in zip(next_w, change))
            next_b += write("db", self.eta * error) if self.fit_intercept else 0
            updated = False
            if not self.batch or visit % len(data.order) == 0:
                updated = (next_w, next_b) != (w, b)
                next_w, next_b = w, b = write("w", next_w), write("b", next_b)
            yield Step(epoch, row, s, y * s, self.predict(s), updated, w, b)
