"""Choosing how a trend moves and goes on, and how fast old rows fade, by predicting from several origins.

A few origins say little about the next one, so the best of many settings is mostly the luckiest. The search
therefore starts from settings that suit most tables, and leaves them only for a large or a steady gain.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array
from rosenblatt.model.model import Model
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tables.timeline import Timeline, TimeTerm
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.table_examples import Sample
from rosenblatt.training.timing.backtest import Origin, fitted

_LARGE_GAIN = 0.12  # as a share of the error
_STEADY_GAIN = 0.03  # which suffices if every origin shows a gain
_UNDAMPED = 1e6
_DAMPINGS = (0.0, 0.1, 0.6, 20.0)  # from a trend that is level at once to one that hardly slows
_STIFF = {"bend": 0.0, "walk": 0.0}  # a straight line
_SUPPLE = {"bend": 1.0, "walk": 8.0}
_HALF_LIVES = (0.0, 0.07, 0.2)
_SMOOTHNESSES = (0.4, 1.8)


def with_trends(schema: Schema, **changes: float) -> Schema:
    """Return the schema with these fields changed in the common trend, and in that of every series."""
    terms = []
    for term in schema.terms:
        if isinstance(term, TimeTerm):
            term = replace(term, trend=replace(term.trend, **changes))  # type: ignore[arg-type]
        terms.append(term)
    return replace(schema, terms=terms)


def with_timeline(schema: Schema, **changes: object) -> Schema:
    """Return the schema with these fields changed in the term of its time."""
    terms = []
    for term in schema.terms:
        if isinstance(term, Timeline):
            term = replace(term, **changes)  # type: ignore[arg-type]
        terms.append(term)
    return replace(schema, terms=terms)


class Tried(NamedTuple):
    """A candidate forecasting model, with its mean error in the period after each backtest cut-off."""

    schema: Schema
    task: Task
    errors: Array

    def clearly_beats(self, other: "Tried") -> bool:
        """Return whether this is better than ``other`` by much, or by a little at every origin."""
        is_steady = bool((self.errors < other.errors).all())
        needed_gain = _STEADY_GAIN if is_steady else _LARGE_GAIN
        return self.errors.sum() < (1 - needed_gain) * other.errors.sum()


def best_of(usual: Tried, others: Iterable[Tried]) -> Tried:
    """Return the best of the ``others`` that clearly beat the ``usual`` one, or else the usual one."""
    better = [other for other in others if other.clearly_beats(usual)]
    return min(better, key=lambda tried: tried.errors.sum(), default=usual)


def _damped_scores(model: Model, typed: Typed, dampings: list[float]) -> list[Array]:
    """Return the scores of the future rows ``typed`` under each of the ``dampings`` of a model's trend.

    Damping flattens the trend past the end of the training data. It changes no fitted weight, so one undamped
    ``model`` serves for all: its trend is simply read at an earlier time.
    """
    schema = model.schema
    assert schema.timeline
    weights, bias = model.explanation.linear_weights
    of_trends = weights * schema.trend_features
    other_scores = schema.encode(typed) @ (weights - of_trends).T + bias
    position = schema.names.index(schema.timeline.time.name)
    scores = []
    for damping in dampings:
        values = typed.values.copy()
        values[position] = replace(schema.timeline.trend, damping=damping).damped(values[position])
        scores.append(other_scores + schema.encode(typed._replace(values=values)) @ of_trends.T)
    return scores


def _mean_error(task: Task, scores: Array, sample: Sample) -> float:
    """Return the mean absolute error of amounts, which any link can be judged by, or else the mean loss."""
    if task.estimator_kind == "regressor":
        errors = np.abs(task.predicted(scores, False) - sample.targets)
    else:
        errors = task.losses(scores, sample.targets)
    return float(np.average(errors, weights=sample.weights))


@dataclass
class TimeTuner:
    """Tunes a linear model's trend and seasons by backtests: fit before each origin, and test after it."""

    origins: list[Origin]
    neuron: Learner
    usual_damping: float
    alive: Callable[[], None]  # to be called now and then, so that the work can be cancelled

    def attempt(self, schema: Schema, task: Task) -> Tried:
        """Backtest a schema, and return it with the best damping of its trend and with its errors."""
        dampings = [self.usual_damping, *(other for other in _DAMPINGS if other != self.usual_damping)]
        undamped = with_trends(schema, damping=_UNDAMPED)
        errors = []
        for origin in self.origins:
            model = fitted(origin.schema_then(undamped), task, self.neuron, origin.past, self.alive)
            by_damping = _damped_scores(model, origin.future.typed, dampings)
            errors.append([_mean_error(task, scores, origin.future) for scores in by_damping])
        usual, *others = (
            Tried(with_trends(schema, damping=damping), task, by_origin)
            for damping, by_origin in zip(dampings, np.transpose(errors))
        )
        return best_of(usual, others)

    def improved(self, best: Tried, schemas: Iterable[Schema]) -> Tried:
        """Backtest the ``schemas``, and return the best if it clearly beats ``best``, or else ``best``."""
        return best_of(best, [self.attempt(schema, best.task) for schema in schemas])

    def tuned(self, best: Tried) -> Tried:
        """Return ``best`` after tuning its settings one at a time, keeping only changes that clearly help.

        They are the trend's flexibility, the half-life by which old rows fade, and the yearly season's
        smoothness.
        """
        best = self.improved(best, [with_trends(best.schema, **shape) for shape in (_STIFF, _SUPPLE)])
        timeline = best.schema.timeline
        assert timeline
        half_lives = [half_life for half_life in _HALF_LIVES if half_life != timeline.half_life]
        best = self.improved(best, [with_timeline(best.schema, half_life=value) for value in half_lives])
        if "year" in timeline.seasons:
            best = self.improved(
                best, [with_timeline(best.schema, smoothness=value) for value in _SMOOTHNESSES]
            )
        return best
