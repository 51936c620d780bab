"""One learner in a comparison: its answers on each fold, and their scores."""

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
    """How a learner works, as names of sentences."""

    training: str
    loss: str
    output: str
    not_separable: str


def _mean(values: list) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def both_sides(scores: Array) -> Array:
    """Return a column for each class, also for two classes that share one score."""
    scores = scores.reshape(len(scores), -1)
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


@dataclass
class Contender:
    name: Message
    answer: Callable[[Fold], FoldAnswers]
    work: float  # the multiplications in one fit, roughly
    traits: LearnerTraits
    linear: bool = True
    flags: Message | None = None  # that train it, if it is ours
    folds: list[Facts] = field(default_factory=list)
    errors: list[Array] = field(default_factory=list)  # of each fold's rows

    def run(self, fold: Fold) -> None:
        with warnings.catch_warnings(action="ignore"):
            answers = self.answer(fold)
        scores, errors = fold.rows.task.contest().scores(answers, fold.rows.block.labels[fold.split.tested])
        self.folds.append({**scores, "seconds": answers.seconds})
        self.errors.append(errors)

    def summary(self, measures: Sequence[str]) -> Facts:
        def each(name: str) -> list:
            return [fold[name] for fold in self.folds]

        traits = {name: Message(kind) for name, kind in self.traits._asdict().items()}
        return {
            "name": self.name,
            **{name: _mean(each(name)) for name in measures},
            "spread": float(np.std(each(measures[0]))) if self.folds else None,
            "fit_seconds": float(np.median(each("seconds"))) if self.folds else None,
            "skipped": not self.folds,
            "linear": self.linear,
            "ours": self.flags is not None,
            "flags": self.flags,
            **traits,
        }
