"""The step of a run that backtests the chosen model of dated rows, and records its horizon."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Rows
from rosenblatt.messages import Message
from rosenblatt.model.horizon import Horizon
from rosenblatt.model.layout import FileLayout
from rosenblatt.tables.schema import Schema
from rosenblatt.training.data.dataset import Examples
from rosenblatt.training.data.table_examples import Sample, TableExamples
from rosenblatt.training.timing.backtest import Backtest, Origin, fitted
from rosenblatt.training.timing.baseline import choose_baseline
from rosenblatt.training.timing.series import Arrangement, usual_times
from rosenblatt.training.watchers import keeping_alive

# A larger table is backtested on a sample.
_MOST_ROWS = 200_000
_MOST_CELLS = 4_000_000
_MOST_SCORES = 4_000_000  # rows times classes
_SMALLEST_SAMPLE = 5_000
_FEWEST_ROWS = 10  # a smaller table is not tested
_RECENT = 0.1  # a series is still running if it has a row in this last share of the span


class Dated(NamedTuple):
    """The time span, the backtest and the sampled history of a run. Without a time column, all are None."""

    horizon: Horizon | None = None  # it needs a time that the model reads
    backtest: Backtest | None = None
    history: Sample | None = None  # the rows that both were taken from


def _horizon(examples: TableExamples, schema: Schema, sample: Sample) -> Horizon | None:
    """Return the span, step and series of the training times, from which a forecast will continue.

    Return None if the time is not among the model's columns, or has too few values.
    """
    position = examples.time_position(schema)
    if position is None:
        return None
    values = sample.typed.values
    arrangement = Arrangement.of(schema, values, position, len(sample.targets) / examples.count)
    if not arrangement:
        return None
    start = arrangement.start
    all_times = examples.splitter.times
    assert all_times is not None
    end = float(all_times[usual_times(all_times)].max())
    is_recent = values[position] >= arrangement.end - _RECENT * (end - start)
    series = np.zeros((1, 0))
    if arrangement.series:
        series = np.unique(values[arrangement.series][:, is_recent].T, axis=0)
    names = [schema.names[n] for n in arrangement.series]
    return Horizon(schema.names[position], start, end, arrangement.cadence, names, series)


def _backtest(examples: TableExamples, schema: Schema, learner: Learner, sample: Sample) -> Backtest | None:
    """Fit the model up to each origin, and score the rows that follow. Return None if there are too few."""
    request = examples.request
    splits = sample.splitter.origins(sample.targets, request.settings.holdout)
    if not splits or examples.count < _FEWEST_ROWS:
        return None
    origins = [Origin.at(sample, split) for split in splits]
    by_origin = []
    with keeping_alive(request.progress, Message("backtesting")) as alive:
        for origin in origins:
            model = fitted(origin.schema_then(schema), examples.task, learner, origin.past, alive)
            by_origin.append(model.score(Rows(model.schema.encode(origin.future.typed))))
    return Backtest.of(sample, origins, by_origin)


def _continued(horizon: Horizon, examples: TableExamples, schema: Schema) -> Horizon:
    """Return the horizon of a model that goes on to learn the examples, with their end and their new series.

    The last cycle is stale if either has changed. A series that the examples lack is kept, since a batch
    may well hold only some.
    """
    sample = examples.sample(schema, np.ones(examples.count, bool), _MOST_ROWS, seed=0)
    times = horizon.times_of(schema, sample.typed)
    end = float(times[usual_times(times)].max(initial=horizon.end))
    series = horizon.series
    if horizon.series_columns:
        values = sample.typed.values[[schema.names.index(name) for name in horizon.series_columns]]
        is_running = (times >= end - _RECENT * (end - horizon.start)) & np.isfinite(values).all(axis=0)
        series = np.unique(np.vstack([series, values[:, is_running].T]), axis=0)
    if end == horizon.end and len(series) == len(horizon.series):
        return horizon
    return replace(horizon, end=end, series=series, last_cycle=None)


def score_on_later_rows(examples: Examples, layout: FileLayout, learner: Learner) -> Dated:
    """Backtest the chosen terms and learner, if the examples have a time."""
    schema = layout.schema
    request = examples.request
    if not (schema and isinstance(examples, TableExamples)):
        return Dated()
    if request.base:
        horizon = request.base.horizon
        return Dated(horizon and _continued(horizon, examples, schema))
    if not examples.time or request.is_stream:
        return Dated()
    limit = min(_MOST_ROWS, _MOST_CELLS // len(schema.columns), _MOST_SCORES // examples.task.strata)
    sample = examples.sample(schema, np.ones(examples.count, bool), max(limit, _SMALLEST_SAMPLE), seed=0)
    horizon = _horizon(examples, schema, sample)
    if horizon:  # a slip such as the year 9999 would else be tested, as the latest row
        is_slip = horizon.times_of(schema, sample.typed) > horizon.end
        sample = sample.take(np.flatnonzero(~is_slip))
    backtest = _backtest(examples, schema, learner, sample)
    if not (horizon and backtest):
        return Dated(horizon, backtest, sample)
    horizon = replace(horizon, tested=float(backtest.distances.max()))
    is_amount = examples.task.estimator_kind == "regressor"
    baseline = choose_baseline(horizon, schema, sample, backtest) if is_amount else None
    if baseline:
        last_cycle, backtest.baseline = baseline
        horizon = replace(horizon, last_cycle=last_cycle)
    return Dated(horizon, backtest, sample)
