"""The scores that a stream's latest rows got before the model learned from them."""

from dataclasses import dataclass
from math import ceil
from typing import Any, ClassVar

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import finite
from rosenblatt.tasks.calibration import FEW_ROWS
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task

_GROWTH = 1.25  # each calibration has so many times the rows of the one before
_ENOUGH_ROWS = 1_000
_MOST_ROWS = 10_000
_MOST_SCORES = 200_000


def most_rows(task: Task) -> int:
    """Return the number of recent rows at which a model calibrates, however alike their labels are."""
    return max(FEW_ROWS, min(_MOST_ROWS, ceil(_MOST_SCORES / task.outputs)))


def fewest_rows(task: Task) -> int:
    """Return the number of recent rows below which a model does not calibrate."""
    wanted = min(max(ceil(_GROWTH * task.calibration_rows), FEW_ROWS), _ENOUGH_ROWS)
    if task.is_calibrated and not task.calibration_rows:  # a neuron's own probabilities need no hurry
        wanted = _ENOUGH_ROWS
    return min(wanted, most_rows(task))


@dataclass(frozen=True, eq=False)
class RecentScores:
    """These rows were new to the model, as held-out rows are. It calibrates on them once they suffice."""

    STORED: ClassVar[dict[str, Any]] = {"scores": Array, "truth": Array, "weights": Array}
    scores: Array  # (rows, outputs)
    truth: Array
    weights: Array

    def after(self, earlier: "RecentScores | None") -> "RecentScores":
        if earlier is None:
            return self
        return RecentScores(
            np.concatenate([earlier.scores, self.scores]),
            np.concatenate([earlier.truth, self.truth]),
            np.concatenate([earlier.weights, self.weights]),
        )

    def are_enough_for(self, task: Task) -> bool:
        rows = len(self.truth)
        return rows >= most_rows(task) or (rows >= fewest_rows(task) and task.is_varied(self.truth))

    @property
    def sample(self) -> ScoreSample:
        return ScoreSample.of(self.scores, self.truth, np.arange(len(self.truth)), self.weights)

    def fits(self, task: Task) -> bool:
        """False if the task has gained classes since, or if a saved record is not of this task."""
        if self.scores.shape[1] != task.outputs or (self.truth.dtype.kind == "i") != bool(task.spellings):
            return False
        return not task.spellings or bool(((self.truth >= 0) & (self.truth < task.strata)).all())

    def is_sound(self) -> bool:
        has_shape = self.scores.ndim == 2 and self.truth.shape == self.weights.shape == self.scores.shape[:1]
        are_numbers = all(a.dtype.kind in "if" and finite(a) for a in (self.scores, self.truth, self.weights))
        return has_shape and are_numbers and bool((self.weights > 0).all())


class RecentScoresBuffer:
    """Adds single rows to a model's recent scores, without copying the earlier ones each time."""

    def __init__(self, earlier: RecentScores | None, task: Task) -> None:
        self._task = task
        self._fewest = fewest_rows(task)
        room = most_rows(task)
        empty = RecentScores(np.zeros((room, task.outputs)), np.zeros(room, int), np.ones(room))
        self._all = empty.after(earlier)

    def joined(self, earlier: RecentScores | None, scores: Array, label: int) -> RecentScores:
        """Return ``earlier`` with one more row. It must be the record that this room began with or gave."""
        every = self._all
        count = len(earlier.truth) + 1 if earlier else 1
        every.scores[count - 1] = scores
        every.truth[count - 1] = label
        return RecentScores(every.scores[:count], every.truth[:count], every.weights[:count])

    def are_enough(self, recent: RecentScores) -> bool:
        return len(recent.truth) >= self._fewest and recent.are_enough_for(self._task)
