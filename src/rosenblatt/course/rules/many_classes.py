"""The perceptron for three or more classes, which has a weight vector and a bias for each class."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rosenblatt.course.rules.perceptron import LabelledRows, PerceptronRule, Step, score
from rosenblatt.course.rules.values import Vector, Write, unchanged


def best_class(scores: Vector, other_than: int | None = None) -> int:
    """Return the position of the highest score, leaving out ``other_than``. Of equal scores, the first."""
    candidates = (k for k in range(len(scores)) if k != other_than)
    return max(candidates, key=lambda k: scores[k])


@dataclass(frozen=True)
class ManyClassesRule(PerceptronRule):
    """The multiclass perceptron: an update raises the true class, and lowers the best of the others."""

    classes: tuple = ()  # the labels. A row's y is a position in this tuple

    def steps(self, data: LabelledRows, w: Any, b: Any, write: Write = unchanged) -> Iterator[Step]:
        """Yield the multiclass perceptron's steps without end. ``w`` and ``b`` have an entry for each class.

        Each value passes through ``write(name, value)``, which may record or replace it.
        """
        for epoch, row, x, true_class in data.visits():
            scores = write("score", tuple(score(weights, bias, x) for weights, bias in zip(w, b)))
            prediction = write("prediction", self.classes[best_class(scores)])
            rival = best_class(scores, other_than=true_class)
            lead = scores[true_class] - scores[rival]
            updated = write("update", self.needs_update(self.classes[true_class], lead, prediction))
            w = list(w)
            b = list(b)
            if updated:
                for k, factor in ((true_class, self.eta), (rival, -self.eta)):
                    w[k] = tuple(weight + factor * value for weight, value in zip(w[k], x))
                    if self.fit_intercept:
                        b[k] += factor
            w = tuple(write(f"w{k}_", weights) for k, weights in enumerate(w, 1))
            b = write("b", tuple(b))
            yield Step(epoch, row, scores, lead, prediction, updated, w, b)
