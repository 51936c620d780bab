"""One learner in a comparison: its answers on each fold, and their scores."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Message
from rosenblatt.tasks.class_tally import log_losses
from rosenblatt.tasks.cutoff import Ranking
from rosenblatt.training.scoring.cross_validation import Fold

_RANKED_CLASSES = 100


class Answers(NamedTuple):
    predicted: Array
    scores: Array  # a column for each class, or the amounts
    probabilities: Array | None
    seconds: float


class LearnerTraits(NamedTuple):
    """How a learner works, as names of sentences."""

    training: str
    loss: str
    output: str
    not_separable: str


def _auc(scores: Array, truth: Array) -> float | None:
    """With many classes, the mean of each against the rest."""
    classes = [1] if scores.shape[1] == 2 else np.unique(truth)[:_RANKED_CLASSES]
    rankings = [entry for k in classes if (entry := Ranking.of(scores[:, k], truth == k)).has_both]
    return float(np.mean([ranking.auc for ranking in rankings])) if rankings else None


def _mean(values: list) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def both_sides(scores: Array) -> Array:
    """Return a column for each class, also for two classes that share one score."""
    scores = scores.reshape(len(scores), -1)
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def _class_scores(answers: Answers, truth: Array) -> tuple[Facts, Array]:
    right = answers.predicted == truth
    chances = answers.probabilities
    return {
        "accuracy": float(right.mean()),
        "balanced_accuracy": float(np.mean([right[truth == k].mean() for k in np.unique(truth)])),
        "auc": _auc(answers.scores, truth),
        "log_loss": None if chances is None else float(log_losses(chances, truth).mean()),
    }, 1.0 - right


def _amount_scores(answers: Answers, truth: Array) -> tuple[Facts, Array]:
    squares = (answers.predicted - truth) ** 2
    return {
        "rmse": float(np.sqrt(squares.mean())),
        "mae": float(np.sqrt(squares).mean()),
        "r2": float(1 - squares.mean() / truth.var()) if truth.var() else None,
    }, squares


# For each task: a fold's scores, with each row's error, and the scores' names.
SCORES_OF = {"classes": _class_scores, "amount": _amount_scores}
_NAMES = {"classes": ("accuracy", "balanced_accuracy", "auc", "log_loss"), "amount": ("rmse", "mae", "r2")}


@dataclass
class Contender:
    name: Message
    answer: Callable[[Fold], Answers]
    work: float  # the multiplications in one fit, roughly
    traits: LearnerTraits
    linear: bool = True
    flags: Message | None = None  # that train it, if it is ours
    folds: list[Facts] = field(default_factory=list)
    errors: list[Array] = field(default_factory=list)  # of each fold's rows

    def run(self, fold: Fold) -> None:
        with warnings.catch_warnings(action="ignore"):
            answers = self.answer(fold)
        scores, errors = SCORES_OF[fold.rows.task.name](answers, fold.rows.block.labels[fold.split.tested])
        self.folds.append({**scores, "seconds": answers.seconds})
        self.errors.append(errors)

    def summary(self, task: str) -> Facts:
        def each(name: str) -> list:
            return [fold[name] for fold in self.folds]

        traits = {name: Message(kind) for name, kind in self.traits._asdict().items()}
        return {
            "name": self.name,
            **{name: _mean(each(name)) for name in _NAMES[task]},
            "spread": float(np.std(each(_NAMES[task][0]))) if self.folds else None,
            "fit_seconds": float(np.median(each("seconds"))) if self.folds else None,
            "skipped": not self.folds,
            "linear": self.linear,
            "ours": self.flags is not None,
            "flags": self.flags,
            **traits,
        }
