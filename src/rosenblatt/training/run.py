"""The one way in which a model is trained, whoever asks and wherever its rows are."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import DTypeLike

from rosenblatt.engine import classes, loop
from rosenblatt.engine.learner import Learner, seed_of, threads_for
from rosenblatt.engine.loop import EpochPlan
from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import Order, State, check_size
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.layout import Layout
from rosenblatt.model.model import Model
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.rows import OneBlock, RowSource, Subset


@dataclass
class Fit:
    """A fit that is about to begin. A watcher may give it another state and cursor to begin from."""

    model: Model
    trial: bool
    rows: int  # in an epoch
    epochs: int  # at most
    cursor: loop.Cursor = field(default_factory=loop.Cursor)


Watcher = Callable[[Fit], AbstractContextManager[loop.Watch | None]]


def started(
    learner: Learner, layout: Layout, task: Task, dtype: DTypeLike = np.float64, order: Order = "F"
) -> Model:
    """Return a model before its first step."""
    check_size(task.strata, 1)
    state = learner.start(task.outputs, layout.width, dtype, order)
    return Model(learner, layout, task.learned_by(learner), state)


def grown(model: Model, layout: Layout, task: Task, moved: Array | slice = slice(None)) -> Model:
    """Return the model with more classes or features. ``moved`` says where its own features then stand.

    If nothing is new, the result shares the model's state.
    """
    task, state = model.task.grown(task, model.state, layout.width, moved)
    return replace(model, layout=layout, task=task, state=state)


def subset_of(model: Model, rows: RowSource, trial: bool) -> Subset:
    """Return the rows that a fit learns from. Balanced class weights count the state's earlier rows too."""
    wanted = model.learner.class_weight
    state = model.state
    weights = None
    if wanted == "balanced":
        state.class_totals = (rows.totals.within(trial) + np.array(state.class_totals or 0.0)).tolist()
        weights = classes.balanced_weights(np.array(state.class_totals))
    elif isinstance(wanted, dict):
        weights = classes.given_weights(model.labels.classes, wanted)
    return Subset(trial, model.task, weights)


def _stopping_early(model: Model, source: loop.Source, plan: EpochPlan, seed: int) -> loop.Source:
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
    plan: EpochPlan | None = None,
) -> Message | None:
    """Train the model's state to the end, and return the learner's advice, if it has any."""
    learner = model.learner
    seed = seed_of(model.learner.random_state)
    source = rows.epochs(learner, subset_of(model, rows, trial), seed if learner.shuffles else None)
    if not source.count:
        raise Refusal("no_weight")
    plan = plan or learner.plan_for(source.count)
    if learner.stops_by_error:
        source = _stopping_early(model, source, plan, seed)
    with ExitStack() as stack:
        about = Fit(model, trial, source.count, plan.max_iter)
        watches = [watch for watcher in watchers if (watch := stack.enter_context(watcher(about)))]

        def watch_all(state: State, at: loop.Cursor) -> None:
            for watch in watches:
                watch(state, at)

        run = loop.FitContext(
            source, plan, about.cursor, model.layout.structure, watch_all if watches else None
        )
        model.state = learner.fit(model.state, run)
    return learner.advice(model.state, source.whole)


def one_pass(model: Model, rows: OneBlock, trial: bool = False) -> None:
    """Learn one batch of a stream. If that fails, the state is as it was."""
    state = model.state
    with state.lock:
        totals = state.class_totals
        try:
            batch = subset_of(model, rows, trial).batch(rows.load(0))
            if len(batch.active):
                model.learner.one_pass(state, batch, model.layout.structure)
        except BaseException:
            state.class_totals = totals
            raise
