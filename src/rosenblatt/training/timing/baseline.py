"""Choosing the seasonal naive forecast, such as "the same as last week", that a model must beat."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.model.horizon import CYCLES, Horizon, LastCycle
from rosenblatt.tables.schema import Schema
from rosenblatt.training.data.table_examples import Sample
from rosenblatt.training.timing.backtest import Backtest


def _last_cycle(name: str, horizon: Horizon, schema: Schema, sample: Sample) -> LastCycle:
    """Return the seasonal naive forecast for the cycle ``name``, such as a week, from the sample's rows.

    For each series and each place in the cycle, such as one shop on Mondays, it holds the latest period's
    mean amount.
    """
    times = horizon.times_of(schema, sample.typed)
    rows = np.flatnonzero(times <= horizon.end)
    times = times[rows]
    cells = horizon.cells_of(name, schema, sample.typed)[rows]
    distinct, cell_of_row = np.unique(cells, return_inverse=True)
    periods = horizon.periods_of(times)
    latest = np.full(len(distinct), periods.min())
    np.maximum.at(latest, cell_of_row, periods)
    counts = (periods == latest[cell_of_row]).astype(float)
    if sample.weights is not None:
        counts *= sample.weights[rows]
    amounts = np.bincount(cell_of_row, counts * sample.targets[rows]) / np.bincount(cell_of_row, counts)
    return LastCycle(name, distinct, amounts)


def _guesses(name: str, horizon: Horizon, schema: Schema, backtest: Backtest) -> Array:
    """Return the seasonal naive forecast of each backtest row, made from the rows before its cut-off."""
    guesses = np.empty(len(backtest.origin_of_row))
    cells = horizon.cells_of(name, schema, backtest.tested.typed)
    for number, origin in enumerate(backtest.origins):
        rows = backtest.origin_of_row == number
        guesses[rows] = _last_cycle(name, horizon, schema, origin.past).amounts_in(cells[rows])
    return guesses


def choose_baseline(
    horizon: Horizon, schema: Schema, sample: Sample, backtest: Backtest
) -> tuple[LastCycle, Array] | None:
    """Return the seasonal naive forecast that does best in the backtest, and its guesses for those rows.

    If no cycle fits the data, the forecast repeats the last period. Return None if the mean does better.
    """
    span = backtest.origins[0].end - horizon.start
    names = []
    if schema.columns[schema.names.index(horizon.column)].kind == "date":
        names = [name for name, days in CYCLES.items() if 2 * horizon.cadence.step <= days <= span]
    truth = backtest.tested.targets
    guesses = {name: _guesses(name, horizon, schema, backtest) for name in names or ["period"]}
    errors = {name: np.abs(truth - guesses[name]).mean() for name in guesses}
    best = min(errors, key=errors.__getitem__)
    means = np.array([origin.past.targets.mean() for origin in backtest.origins])
    if errors[best] >= np.abs(truth - means[backtest.origin_of_row]).mean():
        return None
    return _last_cycle(best, horizon, schema, sample), guesses[best]
