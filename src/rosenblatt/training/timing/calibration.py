"""Calibrating a model of dated rows on its backtest, and evaluating it there."""

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.model.model import Model
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.decision import GivenScores
from rosenblatt.tasks.task import Task
from rosenblatt.training.scoring.cross_calibration import calibrated_by_part
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.training.timing.backtest import Backtest


def widening_task(model: Model) -> Task:
    """Return the model's task, with prediction intervals that widen past the end of the training data.

    A model that has no trend, or was not backtested, keeps its task unchanged.
    """
    horizon = model.horizon
    if not (horizon and horizon.tested and model.schema.timeline):
        return model.task
    distances = np.maximum(model.schema.timeline.trend.knots - horizon.end, 0) / horizon.tested
    return model.task.widening(model.schema.on_trend_knots(distances))


def evaluate_backtest(backtest: Backtest, model: Model, goal: Goal | None, notes: Notes) -> Evaluation:
    """Return the evaluation of a final model's backtest. Its task is calibrated on the backtest's rows."""
    tested = backtest.tested
    uncalibrated = model.task.uncalibrated()
    scores = GivenScores(backtest.sample)
    if model.schema.timeline:
        distances = backtest.distances / (backtest.distances.max() or 1.0)
        task = uncalibrated.calibrated_ahead(scores, distances, goal, notes)
    else:  # only a trend has the features by which a range can widen
        task = uncalibrated.calibrated(scores, goal, notes)
    if uncalibrated.scores_depend_on_calibration(goal):
        part_tasks = calibrated_by_part(uncalibrated, scores, goal, groups=None)
        verdicts = part_tasks.decide(backtest.scored, tested.positions)
    else:
        verdicts = task.decide(backtest.scored)
    last_cycle = model.horizon.last_cycle if model.horizon else None
    evaluation = Evaluation(task, last_cycle.name if last_cycle else None)
    evaluation.add(
        tested.targets, verdicts._replace(baseline=backtest.baseline), tested.positions, tested.weights
    )
    return evaluation
