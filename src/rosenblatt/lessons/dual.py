"""The dual form: α_i is η times the updates on row i, and a row scores Σ α_i·y_i·K(x_i, x) + b."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import Any

from rosenblatt.lessons.exact import Vector, Write, as_it_is
from rosenblatt.lessons.rule import Rule, Step, score

_ZERO = Fraction(0)


@dataclass(frozen=True, slots=True)
class DualStep(Step):
    """``weights`` is Σ α_i·y_i·x_i, or empty under a kernel."""

    alpha: Vector


@dataclass(frozen=True)
class Dual(Rule):
    degree: int | None = None  # of K(x, z) = (x·z + 1)^degree. None for x·z

    def gram(self, X: Sequence[Vector], rows: Sequence[Vector] | None = None) -> list[Vector]:
        products = [[score(x, _ZERO, z) for z in X] for x in rows or X]
        return [
            tuple(own if self.degree is None else (own + 1) ** self.degree for own in row) for row in products
        ]

    def scores(self, X: Sequence[Vector], y: Sequence[int], step: Any) -> list:
        signed = tuple(own * label for own, label in zip(getattr(step, "alpha", ()), y))
        return [score(signed, step.bias, row) for row in self.gram(X)]

    def steps(
        self,
        X: Sequence[Vector],
        y: Sequence[int],
        order: Sequence[int],
        w: Vector,
        b: Fraction,
        write: Write = as_it_is,
    ) -> Iterator[Step]:
        gram, alpha = self.gram(X), [_ZERO] * len(X)
        for epoch in count(1):
            for row in order:
                s = write("score", score(tuple(own * label for own, label in zip(alpha, y)), b, gram[row]))
                margin, prediction = write("margin", self.margin(y[row], s)), self.predict(s)
                updated = write("update", self.fires(y[row], margin, prediction))
                if updated:
                    alpha[row] += abs(self.factor(y[row]))
                    w, b = self.moved(w, b, X[row], y[row])
                alpha, b = list(write("alpha", tuple(alpha))), write("b", b)
                yield DualStep(epoch, row, s, margin, prediction, updated, w, b, tuple(alpha))
