"""The one way in which a model is trained, whoever asks and wherever its rows are."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import DTypeLike

from rosenblatt.engine import classes, loop
from rosenblatt.engine.learner import Learner, Plan, seed_of, threads_for
from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import Order, State, check_size
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.layout import Layout
from rosenblatt.model.model import Model
from rosenblatt.tasks.classes import Classes
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.rows import OneBlock, RowSource, Subset


@dataclass
class Fit:
    """A fit that is about to begin. A watcher may give it another state and cursor to begin from."""

    model: Model
    trial: bool
    rows: int  # in an epoch
    cursor: loop.Cursor = field(default_factory=loop.Cursor)


Watcher = Callable[[Fit], AbstractContextManager[loop.Watch | None]]


def started(
    learner: Learner, layout: Layout, task: Task, dtype: DTypeLike = np.float64, order: Order = "F"
) -> Model:
    """Return a model before its first step."""
    check_size(task.strata, 1)
    return Model(learner, layout, task, learner.start(task.outputs, layout.width, dtype, order))


def grown(model: Model, layout: Layout, task: Task, moved: Array | slice = slice(None)) -> Model:
    """Return the model with more classes or features. ``moved`` says where its own features then stand.

    If nothing is new, the result shares the model's state.
    """
    assert isinstance(task, Classes)
    state, old, labels = model.state, model.labels.classes, task.labels
    if len(labels.classes) > len(old) or layout.width > model.layout.width:
        state = classes.with_classes(state, old, labels.classes, layout.width, moved)
    return replace(model, layout=layout, task=model.classes.with_labels(labels), state=state)


def _subset(model: Model, rows: RowSource, trial: bool) -> Subset:
    wanted, state, weights = model.learner.class_weight, model.state, None
    if wanted == "balanced":
        state.class_totals = (rows.totals.within(trial) + np.array(state.class_totals or 0.0)).tolist()
        weights = classes.balanced_weights(np.array(state.class_totals))
    elif isinstance(wanted, dict):
        weights = classes.given_weights(model.labels.classes, wanted)
    return Subset(trial, model.labels.classes, weights)


def _stopping_early(model: Model, source: loop.Source, plan: Plan, seed: int) -> loop.Source:
    learner = model.learner
    if source.whole is None:
        raise ValueError("Early stopping needs all rows in memory. Set early_stopping=False.")
    batch, validation = loop.split_validation(source.whole, learner.validation_fraction, seed)
    plan.validation = lambda state: state.error_weight(validation, model.tie_positive)
    return loop.InMemory(batch, seed if learner.shuffles else None, threads_for(learner.n_jobs))


def fit(
    model: Model,
    rows: RowSource,
    trial: bool = False,
    watchers: Sequence[Watcher] = (),
    plan: Plan | None = None,
) -> Message | None:
    """Train the model's state to the end, and return the learner's advice, if it has any."""
    learner, seed, plan = model.learner, seed_of(model.learner.random_state), plan or model.learner.plan()
    source = rows.epochs(learner, _subset(model, rows, trial), seed if learner.shuffles else None)
    if not source.count:
        raise Refusal("no_weight")
    if learner.early_stopping:
        source = _stopping_early(model, source, plan, seed)
    with ExitStack() as stack:
        about = Fit(model, trial, source.count)
        watches = [watch for watcher in watchers if (watch := stack.enter_context(watcher(about)))]

        def watch_all(state: State, at: loop.Cursor) -> None:
            for watch in watches:
                watch(state, at)

        if source.whole is not None:
            learner.begin(model.state, source.whole, partial=False)
        model.state = loop.fit(
            model.state, learner, source, plan, about.cursor, watch_all if watches else None
        )
    return learner.advice(model.state, source.whole)


def one_pass(model: Model, rows: OneBlock, trial: bool = False) -> None:
    """Go once over the rows, in order. If that fails, the state is as it was."""
    block, state, at = rows.load(0), model.state, loop.Cursor()
    with state.lock:
        with state.all_or_nothing(block.rows):
            batch = _subset(model, rows, trial).batch(block)
            if not len(batch.active):
                return
            model.learner.begin(state, batch, partial=True)
            loop.run_block(state, model.learner, batch, batch.active, at)
        state.record(at.loss)
