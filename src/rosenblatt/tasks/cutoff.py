"""Goals for a cutoff, and the ranking of rows from which a cutoff is chosen."""

import re
from numbers import Real
from typing import NamedTuple

import numpy as np

from rosenblatt.messages import Refusal
from rosenblatt.tasks.sample import Z_CLEAR

Array = np.ndarray
TELLING_ROWS = 20  # of fewer flagged rows, the share that is right is mostly luck
_GOAL = re.compile(r"(?:(recall|precision|share|cost|accuracy)=)?((?:\d+\.?\d*|\.\d+)(?:e-\d+)?)(%?)")


class Goal(NamedTuple):
    """``probability`` and ``sure`` give the cutoff itself. The other kinds are met on scored rows."""

    kind: str  # probability, f1, recall, precision or share; or, for marking sure rows, sure or accuracy
    level: float = 0.0

    @property
    def is_fixed(self) -> bool:
        return self.kind in ("probability", "sure")

    @property
    def marks_sure_rows(self) -> bool:
        return self.kind in ("accuracy", "sure")


def goal_of(given: float | str | None) -> Goal | None:
    if given is None:
        return None
    text = repr(float(given)) if isinstance(given, Real) else str(given).lower().replace(" ", "")
    if text == "f1":
        return Goal(text)
    if found := _GOAL.fullmatch(text):
        kind = found[1]
        level = float(found[2]) / (100 if found[3] else 1)
        if kind == "cost" and level > 0:
            # Flagging a row pays when cost * p, the expected loss of a miss, exceeds 1 - p.
            return Goal("probability", 1 / (1 + level))
        if level <= 1 and (level > 0 or not kind):
            return Goal(kind or "probability", level)
    raise Refusal("bad_cutoff", value=given)


class Ranking(NamedTuple):
    """For each distinct score, the rows that reach it: their number, their weight, and that of positives."""

    scores: Array  # falling
    rows: Array
    flagged: Array
    hits: Array

    @classmethod
    def of(cls, scores: Array, positive: Array, weights: Array | None = None) -> "Ranking":
        order = np.argsort(-scores, kind="stable")
        ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
        weights = np.ones(len(order)) if weights is None else weights[order]
        flagged = np.cumsum(weights)[ends]
        hits = np.cumsum(weights * positive[order])[ends]
        return cls(scores[order][ends], ends + 1, flagged, hits)

    @property
    def shares(self) -> Array:
        return self.rows / self.rows[-1]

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

    def nearest_share(self, share: float) -> int:
        """Return the position of the score that flags most nearly this share of the rows."""
        return int(np.abs(self.shares - share).argmin())

    def below(self, position: int) -> float:
        """Return the score halfway between the one at this position and the next lower one."""
        return float(self.scores[position : position + 2].mean())

    def threshold(self, goal: Goal) -> tuple[float, bool]:
        """Return the score from which to flag rows, and whether that meets the goal."""
        met = True
        if goal.kind == "f1":
            at = int((self.hits / (self.flagged + self.hits[-1])).argmax())
        elif goal.kind == "recall":
            at = int((self.recall >= goal.level - 1e-12).argmax())
        elif goal.kind == "share":
            at = self.nearest_share(goal.level)
        else:
            # The few surest rows may all be right by luck, even if the labels are random.
            fewest = min(TELLING_ROWS, self.rows[-1]) if goal.kind == "accuracy" else 1
            precision = np.where(self.rows >= fewest, self.precision, -1)
            enough = np.flatnonzero(precision >= goal.level)
            met = bool(len(enough))
            at = int(enough[self.hits[enough].argmax()] if met else precision.argmax())
        return self.below(at), met


def share_of_training_rows(wanted: float, trained: Array, held_out: Array) -> float:
    """Return the share of a model's training rows to flag, so that the ``wanted`` share of new rows is.

    The two are the same unless a trial fit clearly scores its own rows and its held-out rows differently.
    """
    flagged = (held_out > np.quantile(trained, 1 - wanted)).mean()
    if abs(flagged - wanted) <= Z_CLEAR * np.sqrt(wanted * (1 - wanted) / len(held_out)):
        return wanted
    threshold = np.quantile(held_out, 1 - wanted)
    is_tied = (trained == threshold).any()  # then equal scores explain the gap, and not overfitting
    return wanted if is_tied else float((trained > threshold).mean())
