"""Fitting a model on some rows and scoring it on others: for choosing, calibrating and cross-validating."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.scoring import Scored
from rosenblatt.model.model import Model
from rosenblatt.model.profile import Profile, quantiles_of
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training import run
from rosenblatt.training.data.dataset import MemoryRows
from rosenblatt.training.data.rows import OneBlock
from rosenblatt.training.data.splits import Split


class Tested(NamedTuple):
    model: Model
    scored: Scored  # of the tested rows


def fit_and_score(
    rows: MemoryRows, learner: Learner, split: Split, watchers: Sequence[run.Watcher] = ()
) -> Tested:
    """Fit a new model on one side of a split, and score it on the other."""
    model = run.started(learner, rows.layout, rows.task)
    run.fit(model, OneBlock(replace(rows.block, held=~split.trained), rows.task.strata), True, watchers)
    if not rows.typed:
        return Tested(model, model.score(rows.block.rows, np.flatnonzero(split.tested).astype(np.uint32)))
    X, typed = rows.encoded(split.trained)  # an unseen category counts as the average of these
    assert typed
    model.profile = Profile(X.shape[0], X.sum(axis=0), quantiles_of(typed.values), np.zeros(len(typed.texts)))
    verdicts = model.judge(rows.encoded(split.tested))
    return Tested(model, Scored(verdicts.scores, verdicts.predicted))


def out_of_fold(
    rows: MemoryRows, learner: Learner, splits: list[Split], watchers: Sequence[run.Watcher] = ()
) -> ScoreSample:
    """Return each tested row's scores from the model that did not train on it."""
    # Two threads that drew from one generator would race for its numbers.
    with ThreadPoolExecutor(2 if isinstance(learner.random_state, int) else 1) as pool:
        scores = list(
            pool.map(lambda split: fit_and_score(rows, learner, split, watchers).scored.scores, splits)
        )
    tested = np.concatenate([np.flatnonzero(split.tested) for split in splits])
    return ScoreSample.of(np.concatenate(scores), rows.block.labels[tested], tested)
