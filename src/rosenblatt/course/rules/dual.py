"""The dual perceptron: α_i is η times the updates on row i, and a row scores Σ α_i·y_i·K(x_i, x) + b."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from rosenblatt.course.rules.perceptron import LabelledRows, PerceptronRule, Step, score
from rosenblatt.course.rules.values import Vector, Write, unchanged


@dataclass(frozen=True, slots=True)
class DualStep(Step):
    """A step of the dual perceptron. Its ``weights`` are Σ α_i·y_i·x_i, or empty under a kernel."""

    alpha: Vector  # after the step, one for each row


def dual_score(alpha: Sequence[Fraction], y: Sequence[int], b: Fraction, kernels: Vector) -> Fraction:
    """Return Σ α_i·y_i·K(x_i, x) + b, where ``kernels`` holds K(x_i, x) for each training row i."""
    signed_alpha = tuple(a * label for a, label in zip(alpha, y))
    return score(signed_alpha, b, kernels)


@dataclass(frozen=True)
class DualRule(PerceptronRule):
    """The perceptron in its dual form, which learns a coefficient α for each row and may use a kernel."""

    degree: int | None = None  # of K(x, z) = (x·z + 1)^degree. None for x·z

    def kernel(self, x: Vector, z: Vector) -> Fraction:
        """Return K(x, z): the dot product, or the polynomial kernel of the rule's degree."""
        product = score(x, Fraction(0), z)
        if self.degree is None:
            return product
        return (product + 1) ** self.degree

    def gram(self, X: Sequence[Vector]) -> list[Vector]:
        """Return the Gram matrix, which holds the kernel of every pair of rows."""
        return [tuple(self.kernel(x, z) for z in X) for x in X]

    def steps(self, data: LabelledRows, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        """Yield the dual perceptron's steps from α = 0 and the bias ``b``, without end.

        Each value passes through ``write(name, value)``, which may record or replace it.
        """
        gram = self.gram(data.X)
        alpha = [Fraction(0)] * len(data.X)
        for epoch, row, x, y in data.visits():
            s = write("score", dual_score(alpha, data.y, b, gram[row]))
            margin = write("margin", self.margin(y, s))
            prediction = self.predict(s)
            updated = write("update", self.needs_update(y, margin, prediction))
            if updated:
                alpha[row] += abs(self.update_factor(y))
                w, b = self.after_update(w, b, x, y)
            alpha = list(write("alpha", tuple(alpha)))
            b = write("b", b)
            yield DualStep(epoch, row, s, margin, prediction, updated, w, b, tuple(alpha))
