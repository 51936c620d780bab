"""Recalibrating a model that learns from batches too small to hold rows out, by scoring each first."""

from rosenblatt.formats.notes import Notes
from rosenblatt.model.layout import Layout
from rosenblatt.model.model import Model
from rosenblatt.model.recent_scores import RecentScores
from rosenblatt.tasks.cutoff import Goal, goal_of
from rosenblatt.tasks.decision import GivenScores
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task


def keep_up(model: Model, scored: ScoreSample, goal: Goal | None, notes: Notes) -> None:
    """Add a batch's scores to the model's recent scores, and recalibrate the model once those are enough.

    ``scored`` holds the scores that the batch's rows got before the model learned from them.
    """
    earlier = None
    if model.recent and model.recent.fits(model.task):
        earlier = model.recent
    model.recent = RecentScores(scored.scores.astype(float), scored.truth, scored.weights).after(earlier)
    if model.recent.are_enough_for(model.task):
        model.task = recalibrated(model, model.recent, goal, notes)
        model.recent = None


def recalibrated(model: Model, recent: RecentScores, goal: Goal | None, notes: Notes) -> Task:
    """Return the model's task calibrated on a stream's recent scores, or unchanged if that fails."""
    sample = recent.sample
    task = model.task.calibrated(GivenScores(sample), suited_goal(goal, model.layout), notes)
    if not task.is_calibrated and model.task.is_calibrated:
        notes.warn("calibration_stale", rows=len(sample.truth))
    if model.learner.gives_log_odds:
        task.warn_of_lag(sample, notes)
    return task if task.is_calibrated else model.task


def suited_goal(goal: Goal | None, layout: Layout) -> Goal | None:
    """Return the cutoff's ``goal``, with ``is_for_texts`` set if the model reads only text columns."""
    if goal and layout.schema and layout.schema.has_only_text:
        return goal._replace(is_for_texts=True)
    return goal


def standing_goal_of(model: Model) -> Goal | None:
    """Return the cutoff goal that applies when a model's training continues, or None if it has none.

    That is the goal in its saved settings, such as a recall of 0.9, or else to keep the present cutoff.
    """
    saved_cutoff = model.settings.cutoff if model.settings else None
    return goal_of(saved_cutoff) or model.task.standing_goal
