"""The perceptron of courses whose labels t and outputs y are 0 and 1: add η·(t - y)·(x, 1)."""

from collections.abc import Iterator
from fractions import Fraction

from rosenblatt.course.exact import Vector, Write, unchanged
from rosenblatt.course.rules.perceptron import Data, Rule, Step, score


class ZeroOne(Rule):
    """The 0/1 rule. Like every rule it is handed labels of -1 and +1, which it reads as t = 0 and t = 1."""

    def predict(self, s: Fraction) -> int:
        return 1 if super().predict(s) == 1 else 0

    def steps(self, data: Data, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        for epoch, row, x, sign in data.visits():
            s = write("score", score(w, b, x))
            output = write("prediction", self.predict(s))
            error = write("error", max(sign, 0) - output)
            change = write("dw", tuple(self.eta * error * value for value in x))
            b += write("db", self.eta * error) if self.fit_intercept else 0
            w = write("w", tuple(old + more for old, more in zip(w, change)))
            b = write("b", b)
            yield Step(epoch, row, s, sign * s, output, error != 0, w, b)
