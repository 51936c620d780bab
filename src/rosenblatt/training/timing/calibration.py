"""Calibrating a model of dated rows on its backtest, and evaluating it there."""

from rosenblatt.formats.notes import Notes
from rosenblatt.model.model import Model
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.decision import GivenScores
from rosenblatt.training.scoring.cross_calibration import calibrated_by_part
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.training.timing.backtest import Backtest


def evaluate_backtest(backtest: Backtest, model: Model, goal: Goal | None, notes: Notes) -> Evaluation:
    """Return the evaluation of a final model's backtest. Its task is calibrated on the backtest's rows."""
    tested = backtest.tested
    uncalibrated = model.task.uncalibrated()
    scores = GivenScores(backtest.sample)
    task = uncalibrated.calibrated(scores, goal, notes)
    if uncalibrated.scores_depend_on_calibration(goal):
        part_tasks = calibrated_by_part(uncalibrated, scores, goal, groups=None)
        verdicts = part_tasks.decide(backtest.scored, tested.positions)
    else:
        verdicts = task.decide(backtest.scored)
    evaluation = Evaluation(task, model.horizon)
    evaluation.add(
        tested.targets, verdicts._replace(baseline=backtest.baseline), tested.positions, tested.weights
    )
    return evaluation
