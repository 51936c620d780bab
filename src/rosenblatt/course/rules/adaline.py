"""Adaline (Widrow and Hoff, 1960): every row, right or wrong, adds η·(y - s)·(x, 1) to (w, b)."""

from collections.abc import Iterator
from fractions import Fraction

from rosenblatt.course.rules.batch import BatchRule
from rosenblatt.course.rules.perceptron import LabelledRows, Step, score
from rosenblatt.course.rules.values import Vector, Write, unchanged


class AdalineRule(BatchRule):
    """Gradient descent on the squared error of the score, after each row or once an epoch."""

    def steps(self, data: LabelledRows, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        """Yield Adaline's steps from the weights ``w`` and the bias ``b``, without end.

        Each value passes through ``write(name, value)``, which may record or replace it.
        """
        changes = []
        for epoch, row, x, y in data.visits():
            s = write("score", score(w, b, x))
            error = write("error", y - s)
            changes.append(self.row_change(x, self.eta * error, write))
            updated = False
            if len(changes) == len(data.order) or not self.batch:
                next_w, next_b = self.after_changes(w, b, changes)
                updated = (next_w, next_b) != (w, b)
                w = write("w", next_w)
                b = write("b", next_b)
                changes = []
            yield Step(epoch, row, s, y * s, self.predict(s), updated, w, b)
