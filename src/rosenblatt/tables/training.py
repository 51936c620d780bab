"""From encoded rows to a model: a trial fit, scored and calibrated on held-out rows, then the real one."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

import numpy as np

from rosenblatt.engine import loop
from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import State
from rosenblatt.estimators import inputs
from rosenblatt.estimators.base import LinearClassifier
from rosenblatt.estimators.perceptron import AveragedPerceptron
from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.metrics import Tally
from rosenblatt.tables.model import Model
from rosenblatt.tables.rowset import Part, RowSet
from rosenblatt.tables.schema import Schema

_FEWEST_ROWS = 10  # of fewer, none is held out
_FEW_WEIGHTS = 2**23  # for which a second model in memory is no burden
Fit = Callable[[LinearClassifier, State, Part], None]


def table_learner(schema: Schema, rows: int) -> AveragedPerceptron:
    """The default for standardised columns.

    Each column adds about 1 to a row's squared length, so this margin is the same as one of 2 on rows
    scaled to length 1, and leaves the weights readable. Small tables can afford more epochs.
    """
    return AveragedPerceptron(min_margin=2.0 * len(schema.columns), max_iter=min(max(2000 // rows, 10), 100))


def fit_part(
    estimator: LinearClassifier,
    state: State,
    part: Part,
    at: loop.Cursor | None = None,
    watch: loop.Watch | None = None,
) -> None:
    at = at or loop.Cursor()
    if part.rows.size == 1:
        estimator._fit_batch(state, part.batch(0), at, watch)
    else:
        estimator._adopt(loop.fit(state, estimator._learner(), part, estimator._plan(), at, watch))


def _part(estimator: LinearClassifier, state: State, rows: RowSet, trial: bool) -> Part:
    classes = estimator.classes_
    weights = estimator._class_weights(state, rows.class_counts[: 1 if trial else 2].sum(axis=0))
    seed = estimator._seed() if estimator._shuffles() else None
    return Part(rows, trial, inputs.class_numbers(classes, classes), weights, seed)


def _fitted(model: Model, rows: RowSet, trial: bool, old_features: Array | slice | None, fit: Fit) -> Model:
    estimator, classes, width = copy(model.estimator), model.labels.classes, model.layout.width
    estimator._check_params()
    if old_features is None:
        estimator.classes_, estimator.n_features_in_ = classes, width
        state = estimator._start(len(classes), width, np.float64, "F")
    else:
        state = estimator._grow(classes, width, old_features).copy("F")
    part = _part(estimator, state, rows, trial)
    if not part.count:
        raise ValueError("Every row's weight is zero, so there is nothing to learn from.")
    fit(estimator, state, part)
    return replace(model, estimator=estimator)


def tally_rows(model: Model, rows: RowSet, held_only: bool) -> Tally:
    tally = Tally(model.labels.names)
    for block in map(rows.load, range(rows.size)):
        chosen = np.flatnonzero(block.held | (not held_only)).astype(np.uint32)
        scores, predicted = model.estimator._score_rows(block.rows, chosen)
        predicted = np.minimum(predicted, len(tally.names) - 1)
        tally.add(block.labels[chosen], scores, predicted, block.numbers[chosen], None)
    return tally


def _trial(
    model: Model, rows: RowSet, old_features: Array | slice | None, fit: Fit
) -> tuple[Tally | None, Calibration | None]:
    if not rows.class_counts[1].any() or rows.class_counts.sum() < _FEWEST_ROWS:
        return None, None
    tally = tally_rows(_fitted(model, rows, True, old_features, fit), rows, held_only=True)
    scores, truth = tally.sample
    if calibration := Calibration.fit(scores, truth):
        chances = calibration.probabilities(scores)[np.arange(len(truth)), truth]
        tally.log_loss = float(-np.log(chances + 1e-15).mean())
    return tally, calibration


def _side_by_side(trial: Callable[[Fit], Any], final: Callable[[], Model]) -> tuple[Any, Model]:
    abandoned = Event()

    def watch(*_: Any) -> None:
        if abandoned.is_set():
            raise CancelledError

    with ThreadPoolExecutor(1) as pool:
        try:
            tried = pool.submit(trial, partial(fit_part, watch=watch))
            model = final()
            return tried.result(), model
        finally:
            abandoned.set()  # so that Ctrl-C need not wait for the trial's end


def train(
    model: Model,
    rows: RowSet,
    old_features: Array | slice | None = None,
    fit: Fit = fit_part,
    at_once: bool = False,
) -> tuple[Model, Tally | None]:
    """The trained model, and the trial's scores on the held-out rows. ``model`` itself is not changed.

    With ``old_features``, its estimator is a fitted one that goes on, and its features move there.
    With ``at_once``, the trial may run on a second thread, and ``fit`` then sees the real fit alone.
    """
    kept = model.calibration
    if old_features is not None and (len(model.estimator.classes_) > 2) != (len(model.labels.names) > 2):
        kept = None
    trial = partial(_trial, model, rows, old_features)
    final = partial(_fitted, model, rows, False, old_features, fit)
    if at_once and rows.size == 1 and model.layout.width * len(model.labels.names) <= _FEW_WEIGHTS:
        (tally, calibration), trained = _side_by_side(trial, final)
    else:
        (tally, calibration), trained = trial(fit), final()
    return replace(trained, calibration=calibration or kept), tally
