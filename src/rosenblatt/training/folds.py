"""Cross-validation."""

from collections.abc import Iterable
from typing import NamedTuple

from rosenblatt.engine.learner import Learner
from rosenblatt.model.labels import Labels
from rosenblatt.model.model import Model
from rosenblatt.training import run
from rosenblatt.training.dataset import Fold
from rosenblatt.training.metrics import Tally
from rosenblatt.training.rows import OneBlock


class CrossValidated(NamedTuple):
    pooled: Tally
    accuracies: list[float]


def fit_fold(learner: Learner, labels: Labels, fold: Fold) -> Model:
    model = run.started(learner, fold.layout, labels)
    run.fit(model, OneBlock.of(fold.train.X, fold.labels, len(labels.names)))
    return model


def cross_validate(learner: Learner, labels: Labels, folds: Iterable[Fold]) -> CrossValidated:
    result = CrossValidated(Tally(labels.names), [])
    for fold in folds:
        verdicts = fit_fold(learner, labels, fold).judge(fold.test)
        result.pooled.add(fold.test_labels, verdicts, fold.tested)
        result.accuracies.append(float((verdicts.predicted == fold.test_labels).mean()))
    return result
