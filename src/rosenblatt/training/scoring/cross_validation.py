"""Cross-validation in which each fold learns its own encoding and terms."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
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
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.training.watchers import calling, keeping_alive


class Fold(NamedTuple):
    rows: MemoryRows
    learner: Learner
    split: Split

    @property
    def train(self) -> Encoded:
        return self.rows.encoded(self.split.trained)

    @property
    def test(self) -> Encoded:
        return self.rows.encoded(self.split.tested)

    @property
    def targets(self) -> Array:
        """The targets of the training rows."""
        return self.rows.block.labels[self.split.trained]


def prepare_fold(examples: Examples, data: Dataset, wanted: LearnerChoice, split: Split) -> Fold:
    """Return all rows under a schema and terms that are learned from the split's training rows alone."""
    with examples.request.notes.muted():
        choice = choose_terms(examples, examples.infer_layout(split.trained), wanted, split.trained)
    if choice.shape and data.layout.schema:  # a fold keeps its constant columns, which add no length
        choice = choice._replace(shape=replace(choice.shape, columns=len(data.layout.schema.columns)))
    return Fold(
        examples.encode_again(choice.layout), choice.learner_for(examples.count, examples.request.seed), split
    )


def cross_validate(
    examples: Examples, data: Dataset, wanted: LearnerChoice, final: Task, count: int
) -> tuple[Evaluation, Facts]:
    """Return the evaluation of all folds together, and each fold's score.

    The folds share one calibration, and the cutoff of the ``final`` model.
    """
    targets = data.rows.load(0).labels
    weights = data.rows.load(0).weights
    folds = []
    for split in data.splitter.folds(targets, count):
        fold = prepare_fold(examples, data, wanted, split)
        with keeping_alive(examples.request.progress, Message("cross_validating")) as alive:
            folds.append((np.flatnonzero(split.tested), fit_and_score(*fold, [calling(alive)]).scored))
    rows = np.concatenate([tested for tested, _ in folds])
    scores = np.concatenate([scored.scores for _, scored in folds])
    sample = ScoreSample.of(scores, targets[rows], rows, None if weights is None else weights[rows])
    task = final.calibrated(GivenScores(sample), None, Notes()) if final.is_calibrated else final
    pooled = Evaluation(task)
    each = []
    for tested, scored in folds:
        verdicts = task.decide(scored)
        alone = Evaluation(task)
        for evaluation in (pooled, alone):
            evaluation.add(targets[tested], verdicts, tested, None if weights is None else weights[tested])
        each.append(alone.summary()[task.measure])
    spread = {task.measure: float(np.mean(each)), "spread": float(np.std(each))}
    return pooled, {"folds": len(folds), **spread, task.measures: each}
