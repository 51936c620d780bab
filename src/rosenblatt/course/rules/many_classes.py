"""A weight vector for each class. An update raises the true class, and lowers the best of the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rosenblatt.course.exact import Vector, Write, unchanged
from rosenblatt.course.rules.perceptron import Data, Rule, Step, score


def best(scores: Vector, other_than: int | None = None) -> int:
    """Return the position of the highest score. Of equal scores, the first wins."""
    return max((k for k in range(len(scores)) if k != other_than), key=lambda k: scores[k])


@dataclass(frozen=True)
class ManyClasses(Rule):
    """Labels are class numbers from 0. A step has a score, a bias and a weight vector for each class."""

    classes: tuple = ()

    def steps(self, data: Data, w: Any, b: Any, write: Write = unchanged) -> Iterator[Step]:
        for epoch, row, x, true in data.visits():
            scores = write("score", tuple(score(weights, bias, x) for weights, bias in zip(w, b)))
            prediction = write("prediction", self.classes[best(scores)])
            rival = best(scores, true)
            lead = scores[true] - scores[rival]
            wrong = lead <= self.min_margin if self.update == "margin" else prediction != self.classes[true]
            updated = write("update", wrong)
            w = list(w)
            b = list(b)
            if updated:
                for k, factor in ((true, self.eta), (rival, -self.eta)):
                    w[k] = tuple(old + factor * value for old, value in zip(w[k], x))
                    b[k] += factor if self.fit_intercept else 0
            w = tuple(write(f"w{k}_", weights) for k, weights in enumerate(w, 1))
            b = write("b", tuple(b))
            yield Step(epoch, row, scores, lead, prediction, updated, w, b)
