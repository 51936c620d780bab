"""Scores from models that did not train on the rows: cross-validation, and suspect labels."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.model.calibration import Calibration
from rosenblatt.model.labels import Labels
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile, quantiles_of
from rosenblatt.training import run
from rosenblatt.training.data.dataset import Dataset, Fold
from rosenblatt.training.data.rows import OneBlock
from rosenblatt.training.data.splits import Split
from rosenblatt.training.scoring.metrics import Tally

INNER_FOLDS = 5


class CrossValidated(NamedTuple):
    pooled: Tally
    accuracies: list[float]
    calibration: Calibration | None


def fit_fold(labels: Labels, fold: Fold, held: Array | None = None) -> Model:
    model, X = run.started(fold.learner, fold.layout, labels), fold.train.X
    run.fit(model, OneBlock.of(X, fold.labels, len(labels.names), held, fold.weights), trial=held is not None)
    if typed := fold.train.typed:
        model.profile = Profile(
            X.shape[0], X.sum(axis=0), quantiles_of(typed.values), np.zeros(len(typed.texts))
        )
    return model


def cross_validate(final: Model, folds: Iterable[Fold]) -> CrossValidated:
    """The folds' scores share one calibration, and the ``final`` model's cutoff."""
    scored, raw = [], Tally(final.labels)
    for fold in folds:
        verdicts = fit_fold(final.labels, fold).judge(fold.test)
        raw.add(fold.test_labels, verdicts, fold.tested)
        scored.append((fold.test_labels, Scored(verdicts.scores, verdicts.predicted), fold.tested))
    judge = replace(final, calibration=raw.calibration() if final.calibration else None)
    result = CrossValidated(Tally(final.labels), [], judge.calibration)
    for truth, own, tested in scored:
        verdicts = judge.decide(own)
        result.pooled.add(truth, verdicts, tested)
        result.accuracies.append(float((verdicts.predicted == truth).mean()))
    return result


class OutOfFold(NamedTuple):
    rows: Array
    scores: Array


def out_of_fold(data: Dataset, learner: Learner, splits: list[Split]) -> OutOfFold:
    """Of rows in memory, under the encoding that they have."""
    block, classes = data.rows.load(0), len(data.labels.names)

    def scores_of(split: Split) -> Array:
        model = run.started(learner, data.layout, data.labels)
        run.fit(model, OneBlock(replace(block, held=~split.trained), classes), trial=True)
        return model.score(block.rows, np.flatnonzero(split.tested).astype(np.uint32)).scores

    with ThreadPoolExecutor(2 if isinstance(learner.random_state, int) else 1) as pool:
        scores = np.concatenate(list(pool.map(scores_of, splits)))
    return OutOfFold(np.concatenate([np.flatnonzero(split.tested) for split in splits]), scores)
