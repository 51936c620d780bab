"""The perceptron of courses whose labels t and outputs y are 0 and 1: add η·(t - y)·(x, 1)."""

from collections.abc import Iterator
from fractions import Fraction

from rosenblatt.course.rules.perceptron import LabelledRows, PerceptronRule, Step, score
from rosenblatt.course.rules.values import Vector, Write, unchanged


def as_zero_one(sign: int) -> int:
    """Return the label -1 as 0, and the label +1 as 1."""
    return max(sign, 0)


class ZeroOneRule(PerceptronRule):
    """The perceptron with outputs of 0 and 1. It is given labels of -1 and +1, and reads them as 0 and 1."""

    def predict(self, s: Fraction) -> int:
        """Return the output, 0 or 1, for the score ``s``."""
        return as_zero_one(super().predict(s))

    def steps(self, data: LabelledRows, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        """Yield the 0/1 perceptron's steps from the weights ``w`` and the bias ``b``, without end.

        Each value passes through ``write(name, value)``, which may record or replace it.
        """
        for epoch, row, x, sign in data.visits():
            s = write("score", score(w, b, x))
            output = write("prediction", self.predict(s))
            error = write("error", as_zero_one(sign) - output)
            dw = write("dw", tuple(self.eta * error * value for value in x))
            if self.fit_intercept:
                b += write("db", self.eta * error)
            w = write("w", tuple(weight + change for weight, change in zip(w, dw)))
            b = write("b", b)
            yield Step(epoch, row, s, sign * s, output, error != 0, w, b)
