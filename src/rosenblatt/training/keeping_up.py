"""Keeping probabilities, cutoffs and ranges up to date through batches too small to hold rows out."""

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
    """Return the goal as it applies to rows of this layout, which may be texts and nothing else."""
    if goal and layout.schema and layout.schema.has_only_text:
        return goal._replace(is_for_texts=True)
    return goal


def standing_goal_of(model: Model) -> Goal | None:
    """Return the goal for a model's cutoff: the one in its saved settings, or else to keep the cutoff."""
    saved_cutoff = model.settings.cutoff if model.settings else None
    return goal_of(saved_cutoff) or model.task.standing_goal
