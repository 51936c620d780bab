"""Choosing the baseline for a dated amount: the cycle whose last turn predicts the later rows best."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.model.horizon import CYCLES, Horizon, LastCycle
from rosenblatt.tables.schema import Schema
from rosenblatt.training.data.table_examples import Sample
from rosenblatt.training.timing.backtest import Backtest


def _last_cycle(name: str, horizon: Horizon, schema: Schema, sample: Sample) -> LastCycle:
    """Return the mean amount of each series at the latest time that falls into each period of a cycle."""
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
    """Return what the last cycle before its origin says of each of a backtest's rows."""
    guesses = np.empty(len(backtest.origin_of_row))
    cells = horizon.cells_of(name, schema, backtest.tested.typed)
    for number, origin in enumerate(backtest.origins):
        rows = backtest.origin_of_row == number
        guesses[rows] = _last_cycle(name, horizon, schema, origin.past).amounts_in(cells[rows])
    return guesses


def choose_baseline(
    horizon: Horizon, schema: Schema, sample: Sample, backtest: Backtest
) -> tuple[LastCycle, Array] | None:
    """Return the last cycle of the sample's rows, and the guesses of that baseline in the backtest.

    Without any cycle in the data, it is the last period. Return None if the mean does better.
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
