"""Cross-validation in which each fold learns its own encoding and terms."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Message
from rosenblatt.model.layout import Encoded
from rosenblatt.tasks.decision import GivenScores
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.task import Task
from rosenblatt.training.choosing.learner import LearnerChoice
from rosenblatt.training.choosing.terms import choose_terms
from rosenblatt.training.data.dataset import Dataset, Examples, MemoryRows
from rosenblatt.training.data.splits import Split
from rosenblatt.training.folds import fit_and_score
from rosenblatt.training.keeping_up import suited_goal
from rosenblatt.training.scoring.cross_calibration import calibrated_by_part
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.training.watchers import calling, keeping_alive


class Fold(NamedTuple):
    """One fold of a cross-validation, ready to fit: all rows in its own encoding, a learner and a split."""

    rows: MemoryRows
    learner: Learner
    split: Split

    @property
    def train(self) -> Encoded:
        """The features of the fold's training rows."""
        return self.rows.encoded(self.split.trained)

    @property
    def test(self) -> Encoded:
        """The features of the fold's tested rows."""
        return self.rows.encoded(self.split.tested)

    @property
    def targets(self) -> Array:
        """The targets of the fold's training rows."""
        return self.rows.block.labels[self.split.trained]


def prepare_fold(examples: Examples, data: Dataset, wanted: LearnerChoice, split: Split) -> Fold:
    """Return a fold whose columns and terms are inferred and chosen from the split's training rows alone."""
    request = examples.request
    with request.notes.muted():
        layout = examples.infer_layout(split.trained)
        choice = choose_terms(examples, layout, wanted, split.trained)
    if choice.shape and data.layout.schema:
        # A fold keeps its constant columns. They add no length to a row, so they must not raise the margin.
        shape = replace(choice.shape, columns=len(data.layout.schema.columns))
        choice = choice._replace(shape=shape)
    rows = examples.encode_again(choice.layout)
    return Fold(rows, choice.learner_for(examples.count, request.seed), split)


def _score_fold(examples: Examples, data: Dataset, wanted: LearnerChoice, split: Split) -> Scored:
    """Choose and fit a model on a split's training rows, and return its scores of the split's tested rows."""
    fold = prepare_fold(examples, data, wanted, split)
    with keeping_alive(examples.request.progress, Message("cross_validating")) as alive:
        return fit_and_score(fold.rows, fold.learner, fold.split, [calling(alive)]).scored


def cross_validate(
    examples: Examples, data: Dataset, wanted: LearnerChoice, final_task: Task, count: int
) -> tuple[Evaluation, Facts]:
    """Run ``count`` folds, and return the evaluation of all together and the figures of each fold's score.

    ``final_task`` is that of the final model. Its calibration and cutoff are fitted anew to the folds'
    scores, and cross-fitted, so that no row is judged by a calibration that was fitted to that row.
    """
    block = data.rows.load(0)

    def weights_of(rows: Array) -> Array | None:
        return None if block.weights is None else block.weights[rows]

    splits = data.splitter.folds(block.labels, count)
    fold_rows = [np.flatnonzero(split.tested) for split in splits]
    fold_results = [_score_fold(examples, data, wanted, split) for split in splits]

    task = final_task
    part_tasks = None
    if task.is_calibrated:
        rows = np.concatenate(fold_rows)
        scores = np.concatenate([scored.scores for scored in fold_results])
        sample = ScoreSample.of(scores, block.labels[rows], rows, weights_of(rows))
        goal = suited_goal(examples.request.goal, data.layout)
        task = task.calibrated(GivenScores(sample), goal, Notes())
        uncalibrated = final_task.uncalibrated()
        if uncalibrated.scores_depend_on_calibration(goal):
            part_tasks = calibrated_by_part(uncalibrated, GivenScores(sample), goal, data.splitter.groups)

    pooled = Evaluation(task)
    fold_scores = []
    for rows, scored in zip(fold_rows, fold_results):
        verdicts = part_tasks.decide(scored, rows) if part_tasks else task.decide(scored)
        of_fold = Evaluation(task)
        for evaluation in (pooled, of_fold):
            evaluation.add(block.labels[rows], verdicts, rows, weights_of(rows))
        fold_scores.append(of_fold.summary()[task.measure])
    figures = {
        "folds": len(splits),
        task.measure: float(np.mean(fold_scores)),
        "spread": float(np.std(fold_scores)),
        task.measures: fold_scores,
    }
    return pooled, figures
