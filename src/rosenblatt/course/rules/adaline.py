"""Adaline (Widrow and Hoff, 1960): every row, right or wrong, adds η·(y - s)·(x, 1) to (w, b)."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from rosenblatt.course.rules.perceptron import LabelledRows, PerceptronRule, Step, score
from rosenblatt.course.rules.values import Vector, Write, unchanged


@dataclass(frozen=True)
class AdalineRule(PerceptronRule):
    """Gradient descent on the squared error of the score, after each row or once an epoch."""

    batch: bool = False  # add up the changes of an epoch, and make them at its end

    def steps(self, data: LabelledRows, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        """Yield Adaline's steps from the weights ``w`` and the bias ``b``, without end.

        Each value passes through ``write(name, value)``, which may record or replace it.
        """
        next_w = w
        next_b = b
        for visit, (epoch, row, x, y) in enumerate(data.visits(), 1):
            s = write("score", score(w, b, x))
            error = write("error", y - s)
            dw = write("dw", tuple(self.eta * error * value for value in x))
            next_w = tuple(weight + change for weight, change in zip(next_w, dw))
            if self.fit_intercept:
                next_b += write("db", self.eta * error)
            updated = False
            ends_epoch = visit % len(data.order) == 0
            if ends_epoch or not self.batch:
                updated = (next_w, next_b) != (w, b)
                w = next_w = write("w", next_w)
                b = next_b = write("b", next_b)
            yield Step(epoch, row, s, y * s, self.predict(s), updated, w, b)
