"""Adaline (Widrow and Hoff, 1960): every row asks for η·(y - s)·(x, 1), right or wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count

from rosenblatt.lessons.exact import Vector, Write, as_it_is
from rosenblatt.lessons.rule import Rule, Step, score


@dataclass(frozen=True)
class Adaline(Rule):
    batch: bool = False  # add up the changes of an epoch, and make them at its end

    def steps(
        self,
        X: Sequence[Vector],
        y: Sequence[int],
        order: Sequence[int],
        w: Vector,
        b: Fraction,
        write: Write = as_it_is,
    ) -> Iterator[Step]:
        next_w, next_b = w, b
        for epoch in count(1):
            for visit, row in enumerate(order, 1):
                s = write("score", score(w, b, X[row]))
                error = write("error", y[row] - s)
                change = write("dw", tuple(self.eta * error * value for value in X[row]))
                next_w = tuple(old + more for old, more in zip(next_w, change))
                next_b += write("db", self.eta * error) if self.fit_intercept else 0
                updated = False
                if not self.batch or visit == len(order):
                    updated = (next_w, next_b) != (w, b)
                    next_w, next_b = w, b = write("w", next_w), write("b", next_b)
                yield Step(epoch, row, s, y[row] * s, self.predict(s), updated, w, b)
