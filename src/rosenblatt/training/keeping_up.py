"""Keeping probabilities, cutoffs and ranges up to date through batches too small to hold rows out."""

from rosenblatt.formats.notes import Notes
from rosenblatt.model.model import Model
from rosenblatt.model.recent_scores import RecentScores
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.decision import GivenScores
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task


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
    if model.learner.gives_log_odds and not model.learner.class_weight:
        task.warn_of_lag(sample, notes)
    return task if task.is_calibrated else model.task
