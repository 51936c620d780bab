"""The goals that ``--cutoff`` can name, and the search for a threshold that meets one.

A row is "flagged" if its score reaches the threshold, so that the positive class is predicted.
"""

import re
from numbers import Real
from typing import NamedTuple

import numpy as np

from rosenblatt.messages import Refusal
from rosenblatt.tasks.sample import Z_CLEAR

Array = np.ndarray
TELLING_ROWS = 20  # of fewer flagged rows, the share that is right is mostly luck
_ROUNDING = 1e-12  # by which a sum of weights may fall short of a recall that it really meets
_DIGITS = (3, 4, 5, 6)  # to which a cutoff may be rounded
_MOVED_SHARE = 0.001  # of the rows, that rounding may move across a cutoff
_GOAL = re.compile(
    r"(?:(?P<kind>recall|precision|share|cost|accuracy|sure)=)?"
    r"(?P<number>(?:\d+\.?\d*|\.\d+)(?:e-\d+)?)"
    r"(?P<percent>%?)"
)


class Goal(NamedTuple):
    """What the user asks of a probability cutoff, such as a recall of 0.9.

    The kinds "probability", "f1", "recall", "precision" and "share" set the cutoff for the positive class.
    The kinds "sure" and "accuracy" set the probability from which a prediction is marked as sure.
    """

    kind: str
    level: float = 0.0  # the value to reach. "f1" has none, since it is maximised
    is_for_texts: bool = False  # new texts may be about none of the classes, which held-out rows cannot show

    @property
    def is_fixed(self) -> bool:
        """Whether ``level`` is the cutoff itself, so that no search on held-out rows is needed."""
        return self.kind in ("probability", "sure")

    @property
    def marks_sure_rows(self) -> bool:
        """Whether the goal marks confident predictions as sure, and leaves the predicted classes alone."""
        return self.kind in ("accuracy", "sure")


def goal_of(given: float | str | None) -> Goal | None:
    """Parse a value of ``--cutoff``, such as 0.3, "f1" or "recall=90%". None gives None."""
    if given is None:
        return None
    if isinstance(given, Real):
        text = repr(float(given))
    else:
        text = str(given).lower().replace(" ", "")
    if text == "f1":
        return Goal(text)
    match = _GOAL.fullmatch(text)
    if match:
        kind = match["kind"]
        level = float(match["number"])
        if match["percent"]:
            level /= 100
        if kind == "cost" and level > 0:
            # Flagging a row pays when cost * p, the expected loss of a miss, exceeds 1 - p.
            return Goal("probability", 1 / (1 + level))
        if kind is None and level <= 1:
            return Goal("probability", level)
        if 0 < level <= 1:
            return Goal(kind, level)
    raise Refusal("bad_cutoff", value=given)


class Ranking(NamedTuple):
    """Cumulative counts of rows sorted by falling score, from which ROC and precision-recall curves follow.

    Each array has one entry for each distinct score. The entry covers the rows that would be flagged as
    positive with that score as the threshold.
    """

    scores: Array  # distinct, and falling
    rows: Array  # the number of rows with at least that score
    flagged: Array  # the total weight of those rows
    hits: Array  # the total weight of the truly positive ones among them

    @classmethod
    def of(cls, scores: Array, positive: Array, weights: Array | None = None) -> "Ranking":
        """Rank rows by their scores. ``positive`` is a mask of the rows that are truly positive."""
        order = np.argsort(-scores, kind="stable")
        sorted_scores = scores[order]
        sorted_weights = np.ones(len(order)) if weights is None else weights[order]
        last_of_each_score = np.flatnonzero(np.diff(sorted_scores, append=-np.inf))
        return cls(
            scores=sorted_scores[last_of_each_score],
            rows=last_of_each_score + 1,
            flagged=np.cumsum(sorted_weights)[last_of_each_score],
            hits=np.cumsum(sorted_weights * positive[order])[last_of_each_score],
        )

    @property
    def shares(self) -> Array:
        """The share of all rows that is flagged at each threshold."""
        return self.rows / self.rows[-1]

    @property
    def precision(self) -> Array:
        """The weighted share of the flagged rows that is truly positive, at each threshold."""
        return self.hits / self.flagged

    @property
    def recall(self) -> Array:
        """The weighted share of the truly positive rows that is flagged, at each threshold."""
        return self.hits / self.hits[-1]

    @property
    def has_both(self) -> bool:
        """Whether the ranking has both positive and negative rows."""
        return bool(len(self.hits) and 0 < self.hits[-1] < self.flagged[-1])

    @property
    def auc(self) -> float:
        """The area under the ROC curve."""
        false_positives = self.flagged - self.hits
        false_positive_rate = false_positives / false_positives[-1]
        return float(np.trapezoid(np.r_[0, self.recall], np.r_[0, false_positive_rate]))

    @property
    def average_precision(self) -> float:
        """The area under the precision-recall curve, summed in steps."""
        recall_gains = np.diff(self.recall, prepend=0)
        return float((recall_gains * self.precision).sum())

    def nearest_share(self, share: float) -> int:
        """Return the index of the threshold that comes closest to flagging ``share`` of the rows."""
        return int(np.abs(self.shares - share).argmin())

    def below(self, position: int) -> float:
        """Return a threshold that flags rows down to ``scores[position]``: halfway to the next score."""
        return float(self.scores[position : position + 2].mean())

    def rounded(self, cutoff: float) -> float:
        """Return ``cutoff`` with the fewest digits that flag the same rows, so that it can be shown exactly.

        The ranking's scores are probabilities.
        """

        def rows_from(level: float) -> int:
            return int(self.rows[self.scores >= level].max(initial=0))

        for digits in _DIGITS:
            short = float(f"{cutoff:.{digits}g}")
            if 0 < short < 1 and abs(rows_from(short) - rows_from(cutoff)) <= _MOVED_SHARE * self.rows[-1]:
                return short
        return cutoff

    def _at_precision(self, level: float, fewest_rows: int) -> tuple[int, bool]:
        """Return the index of the threshold with the best recall at precision ``level`` or more, and True.

        Only thresholds that flag at least ``fewest_rows`` count. If none is that precise, return the index of
        the most precise one, and False.
        """
        precision = np.where(self.rows >= fewest_rows, self.precision, -1)
        precise_enough = np.flatnonzero(precision >= level)
        if not len(precise_enough):
            return int(precision.argmax()), False
        return int(precise_enough[self.hits[precise_enough].argmax()]), True

    def threshold(self, goal: Goal) -> tuple[float, bool]:
        """Return the score threshold that best serves a goal, and whether the goal is met there."""
        is_met = True
        if goal.kind == "f1":
            half_f1 = self.hits / (self.flagged + self.hits[-1])
            position = int(half_f1.argmax())
        elif goal.kind == "recall":
            recalls_enough = self.recall >= goal.level - _ROUNDING
            position = int(recalls_enough.argmax())
        elif goal.kind == "share":
            position = self.nearest_share(goal.level)
        elif goal.kind == "accuracy":
            # The few surest rows may all be right by luck, even if the labels are random.
            position, is_met = self._at_precision(goal.level, min(TELLING_ROWS, self.rows[-1]))
        else:
            position, is_met = self._at_precision(goal.level, fewest_rows=1)
        return self.below(position), is_met


def share_of_training_rows(wanted: float, trained: Array, held_out: Array) -> float:
    """Return the share of training rows that a cutoff must flag in order to flag ``wanted`` of new rows.

    ``trained`` and ``held_out`` are one model's scores for its training rows and for unseen rows. The
    result differs from ``wanted`` only if overfitting makes the two sets of scores clearly differ.
    """
    flagged_held_out = (held_out > np.quantile(trained, 1 - wanted)).mean()
    standard_error = np.sqrt(wanted * (1 - wanted) / len(held_out))
    if abs(flagged_held_out - wanted) <= Z_CLEAR * standard_error:
        return wanted
    threshold = np.quantile(held_out, 1 - wanted)
    if (trained == threshold).any():  # equal scores explain the gap, and not overfitting
        return wanted
    return float((trained > threshold).mean())
