"""The dual form: α_i is η times the updates on row i, and a row scores Σ α_i·y_i·K(x_i, x) + b."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from rosenblatt.course.exact import Vector, Write, unchanged
from rosenblatt.course.rules.perceptron import Data, Rule, Step, score


@dataclass(frozen=True, slots=True)
class DualStep(Step):
    """A step of the dual form. Its ``weights`` are Σ α_i·y_i·x_i, or empty under a kernel."""

    alpha: Vector


def dual_score(alpha: Sequence[Fraction], y: Sequence[int], b: Fraction, kernels: Vector) -> Fraction:
    return score(tuple(a * label for a, label in zip(alpha, y)), b, kernels)


@dataclass(frozen=True)
class Dual(Rule):
    degree: int | None = None  # of K(x, z) = (x·z + 1)^degree. None for x·z

    def kernel(self, x: Vector, z: Vector) -> Fraction:
        product = score(x, Fraction(0), z)
        return product if self.degree is None else (product + 1) ** self.degree

    def gram(self, X: Sequence[Vector]) -> list[Vector]:
        return [tuple(self.kernel(x, z) for z in X) for x in X]

    def steps(self, data: Data, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        gram = self.gram(data.X)
        alpha = [Fraction(0)] * len(data.X)
        for epoch, row, x, y in data.visits():
            s = write("score", dual_score(alpha, data.y, b, gram[row]))
            margin = write("margin", self.margin(y, s))
            prediction = self.predict(s)
            updated = write("update", self.needs_update(y, margin, prediction))
            if updated:
                alpha[row] += abs(self.factor(y))
                w, b = self.moved(w, b, x, y)
            alpha = list(write("alpha", tuple(alpha)))
            b = write("b", b)
            yield DualStep(epoch, row, s, margin, prediction, updated, w, b, tuple(alpha))
