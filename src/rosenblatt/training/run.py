"""Starting, growing and fitting a model. All training comes through here, wherever its rows are."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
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
    trial: bool  # a trial fit leaves out the held-out rows, and the final fit does not
    rows: int  # in an epoch
    epochs: int  # at most
    cursor: loop.Cursor = field(default_factory=loop.Cursor)


# A watcher follows a fit. It gives a context that stays open while the fit runs. The context yields a
# function, which the fit calls now and then with its state and cursor, or None to skip this fit.
Watcher = Callable[[Fit], AbstractContextManager[loop.Watch | None]]


def started(
    learner: Learner, layout: Layout, task: Task, dtype: DTypeLike = np.float64, order: Order = "F"
) -> Model:
    """Return an untrained model. ``dtype`` and ``order`` say how its weights are laid out in memory."""
    check_size(task.strata, 1)
    state = learner.start(task.outputs, layout.width, dtype, order)
    return Model(learner, layout, task.learned_by(learner), state)


def grown(model: Model, layout: Layout, task: Task, moved: Array | slice = slice(None)) -> Model:
    """Return a copy of the model with the new features of ``layout`` and the new classes of ``task``.

    ``moved`` gives the positions of the model's own features in ``layout``.
    If nothing is new, the copy shares the model's state.
    """
    task, state = model.task.grown(task, model.state, layout.width, moved)
    return replace(model, layout=layout, task=task, state=state, training_score=None)


def can_fit_in_parallel(learner: Learner) -> bool:
    """Return True if the learner's seed is a number. Threads that shared a generator would race for it."""
    return isinstance(learner.random_state, int)


def class_weights_of(model: Model) -> Array | None:
    """Return each class's weight in the model's latest fit, or None if all classes count alike."""
    class_weight = model.learner.class_weight
    if class_weight == "balanced":
        return classes.balanced_weights(np.array(model.state.class_totals))
    if isinstance(class_weight, dict):
        return classes.given_weights(model.labels.classes, class_weight)
    return None


def subset_of(model: Model, rows: RowSource, trial: bool) -> Subset:
    """Return which of the rows a fit learns from, and each class's weight.

    Balanced weights count all rows that the model has seen, so ``rows`` are added to its state's totals.
    """
    state = model.state
    if model.learner.class_weight == "balanced":
        earlier_totals = np.array(state.class_totals or 0.0)
        state.class_totals = (rows.totals.within(trial) + earlier_totals).tolist()
    schema = model.layout.schema
    recency = None
    if schema and schema.timeline and schema.timeline.recency is not None:
        recency = schema.on_trend_knots(schema.timeline.recency)
    return Subset(trial, model.task, class_weights_of(model), recency)


def _set_up_early_stopping(model: Model, source: loop.Source, plan: EpochPlan, seed: int) -> loop.Source:
    """Set validation rows aside, make ``plan`` stop by their error, and return the rows left to train on."""
    learner = model.learner
    if source.whole is None:
        raise ValueError("Early stopping needs all rows in memory. Set early_stopping=False.")
    batch, validation = loop.split_validation(source.whole, learner.validation_fraction, seed)
    plan.validation = lambda state: state.error_weight(validation, model.tie_positive)
    shuffle_seed = seed if learner.shuffles else None
    return loop.InMemory(batch, shuffle_seed, threads_for(learner.n_jobs))


@contextmanager
def _watching(fit: Fit, watchers: Sequence[Watcher]) -> Iterator[loop.Watch | None]:
    """Open all watchers on a fit, and yield one function that calls them all, or None if none watches."""
    with ExitStack() as stack:
        opened = [stack.enter_context(watcher(fit)) for watcher in watchers]
        watches = [watch for watch in opened if watch]

        def watch_all(state: State, cursor: loop.Cursor) -> None:
            for watch in watches:
                watch(state, cursor)

        yield watch_all if watches else None


def fit(
    model: Model,
    rows: RowSource,
    trial: bool = False,
    watchers: Sequence[Watcher] = (),
    plan: EpochPlan | None = None,
) -> Message | None:
    """Train the model in place until its learner stops, and return the learner's warning, if it has one.

    A ``trial`` fit leaves out the held-out rows. A ``plan`` replaces the learner's own rule for stopping.
    """
    learner = model.learner
    seed = seed_of(learner.random_state)
    shuffle_seed = seed if learner.shuffles else None
    source = rows.epochs(learner, subset_of(model, rows, trial), shuffle_seed)
    if not source.count:
        raise Refusal("no_weight")
    plan = plan or learner.plan_for(source.count)
    if learner.stops_by_error:
        source = _set_up_early_stopping(model, source, plan, seed)
    watched = Fit(model, trial, source.count, plan.max_iter)
    with _watching(watched, watchers) as watch:
        context = loop.FitContext(source, plan, watched.cursor, model.layout.structure, watch)
        model.state = learner.fit(model.state, context)
    return learner.advice(model.state, source.whole)


def one_pass(model: Model, rows: OneBlock, trial: bool = False) -> None:
    """Train the model in place with one pass over a batch of a stream. A failure leaves it unchanged."""
    state = model.state
    with state.lock:
        earlier_totals = state.class_totals
        try:
            batch = subset_of(model, rows, trial).batch(rows.load(0))
            if len(batch.active):
                model.learner.one_pass(state, batch, model.layout.structure)
        except BaseException:
            state.class_totals = earlier_totals
            raise
