"""Scoring rows by probabilities and cutoffs that were fitted without them.

A calibration fits the rows that it was measured on better than it fits new ones. So the scored rows are cut
into parts, and each part is answered by a task that was calibrated on the other parts.
"""

from dataclasses import dataclass

import numpy as np

from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.structure import Structure
from rosenblatt.formats.notes import Notes
from rosenblatt.tables.row_keys import scrambled
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.decision import TrialScores, Verdicts
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task

_PARTS = 5
_MANY_ROWS = 2_000  # half of these calibrate about as well as all, so two parts will do


@dataclass
class _OtherParts:
    """The ``TrialScores`` of a trial, without one part of its held-out rows."""

    held_out: ScoreSample
    trial: TrialScores

    def cross_fitted(self) -> ScoreSample | None:
        return self.trial.cross_fitted()

    def features(self, positions: Array) -> tuple[Rows, Structure] | None:
        return self.trial.features(positions)


def _part_numbers(positions: Array, groups: Array | None, parts: int) -> Array:
    """Return the part of each row at ``positions``. The rows of one group are in one part."""
    keys = positions if groups is None else groups[positions]
    return scrambled(keys.astype(np.uint64)) % np.uint64(parts)


@dataclass
class PartTasks:
    """Cross-fitted calibrations: for each part of the scored rows, a task calibrated on the other parts."""

    tasks: list[Task]
    groups: Array | None  # a key for each of all rows

    def decide(self, scored: Scored, positions: Array) -> Verdicts:
        """Return the verdicts on scored rows, which lie at ``positions`` among all rows."""
        part_of_row = _part_numbers(positions, self.groups, len(self.tasks))
        parts = []
        for part, task in enumerate(self.tasks):
            is_in_part = part_of_row == part
            verdicts = task.decide(Scored(scored.scores[is_in_part], scored.predicted[is_in_part]))
            parts.append(task.marked(verdicts))
        order_by_part = np.argsort(part_of_row, kind="stable")
        return Verdicts.joined(parts).of_rows(np.argsort(order_by_part))


def calibrated_by_part(task: Task, trial: TrialScores, goal: Goal | None, groups: Array | None) -> PartTasks:
    """Cross-fit a calibration, so that no held-out row gets a probability that was fitted to it.

    The trial's held-out rows are cut into parts, keeping ``groups`` whole, and the uncalibrated ``task`` is
    calibrated once without each. If the rows are too few, it stays uncalibrated, so that no log loss is
    stated.
    """
    held_out = trial.held_out
    parts = 2 if len(held_out.truth) >= _MANY_ROWS else _PARTS
    part_of_row = _part_numbers(held_out.rows, groups, parts)
    tasks = []
    for part in range(parts):
        others = held_out.only(part_of_row != part)
        if not len(others.truth):  # a lone group has only the trial's own training rows to go by
            others = trial.cross_fitted() or others
        calibrated = task
        if len(others.truth):
            calibrated = task.calibrated(_OtherParts(others, trial), goal, Notes())
        if not calibrated.is_calibrated:
            return PartTasks([task], groups)
        tasks.append(calibrated)
    return PartTasks(tasks, groups)
