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

_GROWTH = 1.25  # each calibration waits for this many times the rows of the one before,
_ENOUGH_ROWS = 1_000  # up to this number
# These two bound what is kept while a stream waits for varied labels: rows, and rows times outputs.
_MOST_ROWS = 10_000
_MOST_SCORES = 200_000


def most_rows(task: Task) -> int:
    """Return the number of recent rows at which a stream calibrates, even if nearly all have one class."""
    rows = min(_MOST_ROWS, ceil(_MOST_SCORES / task.outputs))
    return max(FEW_ROWS, rows)


def fewest_rows(task: Task) -> int:
    """Return the number of recent rows that a stream needs before it calibrates again."""
    wanted = min(max(ceil(_GROWTH * task.calibration_rows), FEW_ROWS), _ENOUGH_ROWS)
    if task.is_calibrated and not task.calibration_rows:  # a neuron's own probabilities need no hurry
        wanted = _ENOUGH_ROWS
    return min(wanted, most_rows(task))


@dataclass(frozen=True, eq=False)
class RecentScores:
    """The scores and true targets of a stream's latest rows, taken before the model learned from them.

    The rows were new to the model, as held-out rows are, so it calibrates on them once there are enough.
    """

    STORED: ClassVar[dict[str, Any]] = {"scores": Array, "truth": Array, "weights": Array}
    scores: Array  # (rows, outputs)
    truth: Array
    weights: Array

    def after(self, earlier: "RecentScores | None") -> "RecentScores":
        """Return the ``earlier`` rows, if there are any, followed by these."""
        if earlier is None:
            return self
        return RecentScores(
            np.concatenate([earlier.scores, self.scores]),
            np.concatenate([earlier.truth, self.truth]),
            np.concatenate([earlier.weights, self.weights]),
        )

    def are_enough_for(self, task: Task) -> bool:
        """Return whether the recent rows are many and varied enough to calibrate ``task`` on."""
        rows = len(self.truth)
        if rows >= most_rows(task):
            return True
        return rows >= fewest_rows(task) and task.is_varied(self.truth)

    @property
    def sample(self) -> ScoreSample:
        """The recent scores as the ``ScoreSample`` that calibration takes."""
        return ScoreSample.of(self.scores, self.truth, np.arange(len(self.truth)), self.weights)

    def fits(self, task: Task) -> bool:
        """Return whether the scores and targets suit ``task``. They do not once it has gained outputs."""
        if self.scores.shape[1] != task.outputs:
            return False
        are_class_numbers = self.truth.dtype.kind == "i"
        if not task.spellings:  # an amount
            return not are_class_numbers
        is_known_class = (self.truth >= 0) & (self.truth < task.strata)
        return are_class_numbers and bool(is_known_class.all())

    def is_sound(self) -> bool:
        """Return whether scores read from a model file have matching shapes and valid values."""
        if self.scores.ndim != 2:
            return False
        one_per_row = (len(self.scores),)
        if self.truth.shape != one_per_row or self.weights.shape != one_per_row:
            return False
        arrays = (self.scores, self.truth, self.weights)
        are_numbers = all(array.dtype.kind in "if" and finite(array) for array in arrays)
        return are_numbers and bool((self.weights > 0).all())


class RecentScoresBuffer:
    """Preallocated arrays for adding single rows to a classifier's ``RecentScores`` without copying."""

    def __init__(self, earlier: RecentScores | None, task: Task) -> None:
        self._task = task
        self._fewest_rows = fewest_rows(task)
        capacity = most_rows(task)
        spare = RecentScores(np.zeros((capacity, task.outputs)), np.zeros(capacity, int), np.ones(capacity))
        self._buffer = spare.after(earlier)

    def joined(self, earlier: RecentScores | None, scores: Array, label: int) -> RecentScores:
        """Return ``earlier`` with one more row, given its scores and class number, as a view of the buffer.

        ``earlier`` must be what the buffer was created with, or what this method last returned.
        """
        buffer = self._buffer
        row = len(earlier.truth) if earlier else 0
        buffer.scores[row] = scores
        buffer.truth[row] = label
        count = row + 1
        return RecentScores(buffer.scores[:count], buffer.truth[:count], buffer.weights[:count])

    def are_enough(self, recent: RecentScores) -> bool:
        """Return whether there are enough recent scores to calibrate on. It is quick while they are few."""
        return len(recent.truth) >= self._fewest_rows and recent.are_enough_for(self._task)
