"""Fitting a model on some rows and scoring it on others: for choosing, calibrating and cross-validating."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.engine.scoring import Scored
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile, quantiles_of
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training import run
from rosenblatt.training.data.dataset import MemoryRows
from rosenblatt.training.data.rows import OneBlock
from rosenblatt.training.data.splits import Split


class Tested(NamedTuple):
    """A model that learned from a split's training rows, and its scores of the split's tested rows."""

    model: Model
    scored: Scored


def fit_and_score(
    rows: MemoryRows, learner: Learner, split: Split, watchers: Sequence[run.Watcher] = ()
) -> Tested:
    """Fit a new model on a split's training rows, and score the split's tested rows with it."""
    model = run.started(learner, rows.layout, rows.task)
    block = replace(rows.block, held=~split.trained)
    run.fit(model, OneBlock(block, rows.task.strata), trial=True, watchers=watchers)
    if not rows.typed:
        tested = np.flatnonzero(split.tested).astype(np.uint32)
        return Tested(model, model.score(rows.block.rows, tested))
    # A tested row may have an unseen category. That counts as the training rows' average, so keep a profile.
    X, typed = rows.encoded(split.trained)
    assert typed
    model.profile = Profile(X.shape[0], X.sum(axis=0), quantiles_of(typed.values), np.zeros(len(typed.texts)))
    verdicts = model.judge(rows.encoded(split.tested))
    return Tested(model, Scored(verdicts.scores, verdicts.predicted))


def out_of_fold(
    rows: MemoryRows, learner: Learner, folds: list[Split], watchers: Sequence[run.Watcher] = ()
) -> ScoreSample:
    """Fit a model on each fold, and return each tested row's scores from the model that did not learn it."""

    def scores_of(fold: Split) -> Array:
        return fit_and_score(rows, learner, fold, watchers).scored.scores

    threads = 2 if run.can_fit_in_parallel(learner) else 1
    with ThreadPoolExecutor(threads) as pool:
        scores = list(pool.map(scores_of, folds))
    tested = np.concatenate([np.flatnonzero(fold.tested) for fold in folds])
    return ScoreSample.of(np.concatenate(scores), rows.block.labels[tested], tested)
