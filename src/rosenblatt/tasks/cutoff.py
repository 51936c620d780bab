"""The probability from which the positive class is predicted: given, or chosen for a goal."""

import re
from numbers import Real
from typing import NamedTuple

import numpy as np

from rosenblatt.messages import Refusal

Array = np.ndarray


class Goal(NamedTuple):
    kind: str  # probability, f1, recall or precision
    level: float = 0.0


def goal_of(given: float | str | None) -> Goal | None:
    if given is None:
        return None
    text = repr(float(given)) if isinstance(given, Real) else str(given).lower().replace(" ", "")
    if text == "f1":
        return Goal(text)
    found = re.fullmatch(r"(?:(recall|precision)=)?((?:\d+\.?\d*|\.\d+)(?:e-\d+)?)(%?)", text)
    level = float(found[2]) / (100 if found[3] else 1) if found else -1
    if not found or not 0 <= level <= 1 or (found[1] and not level):
        raise Refusal("bad_cutoff", value=given)
    return Goal(found[1] or "probability", level)


class Ranking(NamedTuple):
    """For each distinct score, how many rows reach it, and how many of those are positive."""

    scores: Array  # falling
    flagged: Array
    hits: Array

    @classmethod
    def of(cls, scores: Array, positive: Array) -> "Ranking":
        order = np.argsort(-scores, kind="stable")
        ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
        return cls(scores[order][ends], ends + 1, np.cumsum(positive[order])[ends])

    @property
    def precision(self) -> Array:
        return self.hits / self.flagged

    @property
    def recall(self) -> Array:
        return self.hits / self.hits[-1]

    @property
    def has_both(self) -> bool:
        return bool(len(self.hits) and 0 < self.hits[-1] < self.flagged[-1])

    @property
    def auc(self) -> float:
        misses = self.flagged - self.hits
        return float(np.trapezoid(np.r_[0, self.recall], np.r_[0, misses / misses[-1]]))

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.recall, prepend=0) * self.precision).sum())

    def threshold(self, goal: Goal) -> tuple[float, bool]:
        """Return the score from which to flag rows, and whether that meets the goal."""
        met = True
        if goal.kind == "f1":
            at = int((self.hits / (self.flagged + self.hits[-1])).argmax())
        elif goal.kind == "recall":
            at = int((self.recall >= goal.level - 1e-12).argmax())
        else:
            enough = np.flatnonzero(self.precision >= goal.level)
            met = bool(len(enough))
            at = int(enough[self.hits[enough].argmax()] if met else self.precision.argmax())
        return float(self.scores[at : at + 2].mean()), met
