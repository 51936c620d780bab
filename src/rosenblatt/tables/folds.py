"""Cross-validation."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.engine.shuffle import permutation
from rosenblatt.tables import training
from rosenblatt.tables.metrics import Tally
from rosenblatt.tables.model import Model
from rosenblatt.tables.rowset import OneBlock


@dataclass
class Fold:
    layout: Any
    X: Any
    y: Array
    X_test: Any
    y_test: Array
    tested: Array  # the test rows' positions among all rows


def fold_numbers(labels: Array, count: int, seed: int) -> Array:
    """Each class's rows are dealt round in random order, so a rare class needs no row for every fold."""
    if count > len(labels):
        raise ValueError(f"{count} folds need at least as many rows, but there are {len(labels)}.")
    order = permutation(len(labels), seed, 0)
    numbers = np.empty(len(labels), int)
    numbers[order[np.argsort(labels[order], kind="stable")]] = np.arange(len(labels)) % count
    return numbers


def fit_fold(model: Model, fold: Fold) -> Model:
    rows = OneBlock(fold.X, fold.y, np.zeros(len(fold.y), bool), len(model.labels.names))
    return training.train(replace(model, layout=fold.layout), rows)[0]


def cross_validate(model: Model, folds: Iterable[Fold]) -> tuple[Tally, list[float]]:
    """The pooled counts, and each fold's accuracy."""
    tally, accuracies = Tally(model.labels.names), []
    for fold in folds:
        verdicts = fit_fold(model, fold).judge(fold.X_test)
        tally.add(fold.y_test, verdicts.scores, verdicts.predicted, fold.tested, None)
        accuracies.append(float((verdicts.predicted == fold.y_test).mean()))
    return tally, accuracies
