"""Keeping probabilities, cutoffs and ranges up to date through batches too small to hold rows out."""

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.model.model import Model
from rosenblatt.model.recent_scores import RecentScores
from rosenblatt.tasks.classes import TwoClasses
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import GivenScores, Task

_NOTABLE_GAP = 0.05
_STANDARD_ERRORS = 4.0


def _warn_of_lag(task: TwoClasses, sample: ScoreSample, notes: Notes) -> None:
    """A neuron's probabilities are its own, and are not calibrated anew. They follow a change only slowly."""
    assert task.calibration
    stated = float(
        np.average(task.calibration.probabilities(sample.scores)[:, task.positive], weights=sample.weights)
    )
    true = float(np.average(sample.truth == task.positive, weights=sample.weights))
    if abs(stated - true) > max(_NOTABLE_GAP, _STANDARD_ERRORS * np.sqrt(0.25 / len(sample.truth))):
        notes.warn(
            "probabilities_lag", name=task.output_names[0], stated=stated, true=true, rows=len(sample.truth)
        )


def keep_up(model: Model, scored: ScoreSample, goal: Goal | None, notes: Notes) -> None:
    """Add the scores that a batch got before it was learned, and calibrate the model if they are enough."""
    earlier = model.recent if model.recent and model.recent.fits(model.task) else None
    model.recent = RecentScores(scored.scores.astype(float), scored.truth, scored.weights).after(earlier)
    if model.recent.are_enough_for(model.task):
        model.task = recalibrated(model, model.recent, goal, notes)
        model.recent = None


def recalibrated(model: Model, recent: RecentScores, goal: Goal | None, notes: Notes) -> Task:
    """Return the model's task, calibrated on these scores if they allow it."""
    sample = recent.sample
    task = model.task.calibrated(GivenScores(sample), goal, notes)
    if not task.is_calibrated and model.task.is_calibrated:
        notes.warn("calibration_stale", rows=len(sample.truth))
    if isinstance(task, TwoClasses) and model.learner.gives_log_odds and not model.learner.class_weight:
        _warn_of_lag(task, sample, notes)
    return task if task.is_calibrated else model.task
