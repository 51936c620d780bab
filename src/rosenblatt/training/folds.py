"""Cross-validation."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rosenblatt.model.labels import Labels
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile, quantiles_of
from rosenblatt.training import run
from rosenblatt.training.dataset import Fold
from rosenblatt.training.metrics import Tally
from rosenblatt.training.rows import OneBlock


class CrossValidated(NamedTuple):
    pooled: Tally
    accuracies: list[float]


def fit_fold(labels: Labels, fold: Fold) -> Model:
    model, X = run.started(fold.learner, fold.layout, labels), fold.train.X
    run.fit(model, OneBlock.of(X, fold.labels, len(labels.names)))
    if typed := fold.train.typed:
        model.profile = Profile(
            X.shape[0], X.sum(axis=0), quantiles_of(typed.values), np.zeros(len(typed.texts))
        )
    return model


def cross_validate(labels: Labels, folds: Iterable[Fold]) -> CrossValidated:
    result = CrossValidated(Tally(labels.names), [])
    for fold in folds:
        verdicts = fit_fold(labels, fold).judge(fold.test)
        result.pooled.add(fold.test_labels, verdicts, fold.tested)
        result.accuracies.append(float((verdicts.predicted == fold.test_labels).mean()))
    return result
