"""One learner in a comparison, and the scores that it collects fold by fold."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Message
from rosenblatt.tasks.comparison import FoldAnswers
from rosenblatt.training.scoring.cross_validation import Fold


class LearnerTraits(NamedTuple):
    """A learner's row in the table of how each one works. Each field names a sentence in ``wording``."""

    training: str  # how it is trained
    loss: str  # what it minimises
    output: str  # whether it gives a score, a probability, a vote or an amount
    not_separable: str  # what it does if no hyperplane separates the classes


def _mean_of_known(values: list) -> float | None:
    """Return the mean of the values that are not None, or None if there are no such values."""
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def scores_by_class(scores: Array) -> Array:
    """Return scores with a column for each class. The single score s of two classes becomes (-s, s)."""
    scores = scores.reshape(len(scores), -1)
    if scores.shape[1] == 1:
        return np.hstack([-scores, scores])
    return scores


@dataclass
class Contender:
    """A learner that takes part in ``compare``, with its results on the folds that it has run so far."""

    name: Message
    answer: Callable[[Fold], FoldAnswers]  # fits on a fold's training rows, and answers for its tested rows
    work: float  # roughly the number of multiplications in one fit
    traits: LearnerTraits
    linear: bool = True  # its score is linear in the table's columns
    flags: Message | None = None  # the flags of ``train`` that ask for it. None for scikit-learn's learners
    folds: list[Facts] = field(default_factory=list)  # each fold's measures, and the seconds of its fit
    errors: list[Array] = field(default_factory=list)  # for each fold, the error of each tested row

    def run(self, fold: Fold) -> None:
        """Fit and score the learner on one more fold, and record the results."""
        with warnings.catch_warnings(action="ignore"):
            answers = self.answer(fold)
        truth = fold.rows.block.labels[fold.split.tested]
        measures, errors = fold.rows.task.contest().scores(answers, truth)
        self.folds.append({**measures, "seconds": answers.seconds})
        self.errors.append(errors)

    def summary(self, measures: Sequence[str]) -> Facts:
        """Return the learner's entry in the result of ``compare``, with each measure's mean over the folds.

        The entry's "spread" is the standard deviation of the first of the ``measures``.
        """

        def by_fold(name: str) -> list:
            return [fold[name] for fold in self.folds]

        spread = None
        fit_seconds = None
        if self.folds:
            spread = float(np.std(by_fold(measures[0])))
            fit_seconds = float(np.median(by_fold("seconds")))
        return {
            "name": self.name,
            **{name: _mean_of_known(by_fold(name)) for name in measures},
            "spread": spread,
            "fit_seconds": fit_seconds,
            "skipped": not self.folds,
            "linear": self.linear,
            "ours": self.flags is not None,
            "flags": self.flags,
            **{trait: Message(sentence) for trait, sentence in self.traits._asdict().items()},
        }
