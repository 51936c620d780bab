"""Learning from a whole batch: each row asks for a change, and the epoch ends with one update."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from rosenblatt.course.rules.perceptron import LabelledRows, PerceptronRule, Step, score
from rosenblatt.course.rules.values import Vector, Write, unchanged


@dataclass(frozen=True)
class BatchRule(PerceptronRule):
    """A rule that works out each row's change to (w, b), and may hold the changes until the epoch ends."""

    batch: bool = False  # make the changes of an epoch together, at its end
    mean: bool = False  # make their mean, and not their sum

    def row_change(self, x: Vector, factor: Fraction, write: Write) -> Vector:
        """Return the change (Δw1, Δw2, ..., Δb) that is ``factor`` times (x, 1)."""
        dw = write("dw", tuple(factor * value for value in x))
        if self.fit_intercept:
            return (*dw, write("db", factor))
        return (*dw, Fraction(0))

    def total_change(self, changes: Sequence[Vector]) -> Vector:
        """Return the sum or the mean of some rows' changes."""
        share = Fraction(1, len(changes)) if self.mean else 1
        return tuple(sum(column, Fraction(0)) * share for column in zip(*changes))

    def after_changes(self, w: Vector, b: Fraction, changes: Sequence[Vector]) -> tuple[Vector, Fraction]:
        """Return the weights and the bias after one update by some rows' changes."""
        *dw, db = self.total_change(changes)
        return tuple(weight + change for weight, change in zip(w, dw)), b + db


class BatchPerceptronRule(BatchRule):
    """The batch perceptron. A step counts as updated if its row asks for a change."""

    def steps(self, data: LabelledRows, w: Vector, b: Fraction, write: Write = unchanged) -> Iterator[Step]:
        """Yield the batch perceptron's steps from the weights ``w`` and the bias ``b``, without end.

        Each value passes through ``write(name, value)``, which may record or replace it.
        """
        changes = []
        for epoch, row, x, y in data.visits():
            s = write("score", score(w, b, x))
            margin = write("margin", self.margin(y, s))
            prediction = write("prediction", self.predict(s))
            updated = write("update", self.needs_update(y, margin, prediction))
            factor = self.update_factor(y) if updated else Fraction(0)
            changes.append(self.row_change(x, factor, write))
            if len(changes) == len(data.order) or not self.batch:
                w, b = self.after_changes(w, b, changes)
                w = write("w", w)
                b = write("b", b)
                changes = []
            yield Step(epoch, row, s, margin, prediction, updated, w, b)
