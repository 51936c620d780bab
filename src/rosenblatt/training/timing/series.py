"""How a table's rows lie in time: from when to when, at what step, and in which series."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tables.calendar import Cadence
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.schema import Schema
from rosenblatt.training.data.table_examples import Sample, TableExamples

FEWEST_TIMES = 10  # with fewer different ones, there is no trend to follow
_STRAY_WIDTHS = 2.0  # a time is a slip if it lies this many widths of the middle 90% beyond them
_MOST_SERIES_COLUMNS = 3
_MOST_NUMBERED_SERIES = 256  # in a column of numbers
_FEWEST_ROWS_OF_A_VALUE = 6
_LEAST_PRESENCE = 0.3  # the share of a series column's values that the average time has
_NEARLY_ALL = 0.97  # of the rows must differ in time or series, for the table to be one of series


def usual_times(times: Array) -> Array:
    """Return a mask of the times that are neither gaps nor slips, such as a year 9999 that means "never"."""
    is_known = np.isfinite(times)
    if not is_known.any():
        return is_known
    low, high = np.quantile(times[is_known], [0.05, 0.95], method="nearest")
    margin = _STRAY_WIDTHS * (high - low) or np.inf
    return is_known & (times >= low - margin) & (times <= high + margin)


def can_name_series(column: Column, values: Array) -> bool:
    """Return whether a column has a few recurring values that could each be a series, such as shops."""
    count = len(np.unique(values))
    if not 2 <= count <= len(values) / _FEWEST_ROWS_OF_A_VALUE:
        return False
    if isinstance(column, CategoryColumn):
        return not column.bits
    is_plain = type(column) is NumberColumn and not (column.clock or column.unit)
    return is_plain and count <= _MOST_NUMBERED_SERIES and bool((values == np.round(values)).all())


def _divided(groups: Array, values: Array) -> Array:
    """Return the rows' ``groups``, divided further by their ``values``, and numbered from 0."""
    _, value_of_row = np.unique(values, return_inverse=True)
    return np.unique(groups * (value_of_row.max() + 1) + value_of_row, return_inverse=True)[1]


@dataclass(frozen=True)
class Arrangement:
    """The time structure of a table: its span, its step, and the columns that divide it into series."""

    position: int  # of the time among the schema's columns
    start: float
    end: float
    cadence: Cadence
    series: list[int]  # the positions of the columns that name a series, such as a shop and a product
    is_grid: bool  # each series has at most one row at a time

    @classmethod
    def of(cls, schema: Schema, values: Array, position: int, share: float) -> Self | None:
        """Return the arrangement by the column at ``position``, or None if it has too few times.

        ``values`` are the parsed cells, as (columns, rows), of a random ``share`` of the table's rows.
        """
        values = values[:, usual_times(values[position])]
        times, time_of_row = np.unique(values[position], return_inverse=True)
        if len(times) < FEWEST_TIMES:
            return None
        is_date = isinstance(schema.columns[position], DateColumn)
        cadence = Cadence.of_dates(times) if is_date else Cadence.of_numbers(times)
        series, is_grid = _series_columns(schema, values, position, time_of_row, share)
        return cls(
            position, float(times[0]), float(times[-1]), cadence, series, is_grid and cadence.is_regular
        )


def _series_columns(
    schema: Schema, values: Array, position: int, time_of_row: Array, share: float
) -> tuple[list[int], bool]:
    """Return the positions of the columns that identify a series, such as shop and product, and a flag.

    The flag is True for a panel, or "grid": nearly every row has its own combination of time and series.
    Columns are added greedily, from those that show many of their values at each time. A numeric column
    counts only in a panel. ``values`` is (columns, rows) for a ``share`` of the table, with the time at
    ``position``.
    """
    enough_cells = _NEARLY_ALL * len(time_of_row)
    times = time_of_row.max() + 1
    if times >= enough_cells:
        return [], True
    candidates = []
    for n, column_values in enumerate(values):
        if n != position and can_name_series(schema.columns[n], column_values):
            values_at_a_time = (_divided(time_of_row, column_values).max() + 1) / times
            if values_at_a_time >= max(1.5, share * _LEAST_PRESENCE * len(np.unique(column_values))):
                candidates.append(n)
    series: list[int] = []
    cells = time_of_row
    for _ in range(min(len(candidates), _MOST_SERIES_COLUMNS)):
        divisions = {n: _divided(cells, values[n]) for n in candidates if n not in series}
        finest = max(divisions, key=lambda n: divisions[n].max())
        series.append(finest)
        cells = divisions[finest]
        if cells.max() + 1 >= enough_cells:
            break
    combinations = np.unique(values[series], axis=1).shape[1] if series else 1
    is_filled = len(cells) >= share * _LEAST_PRESENCE * times * combinations
    if cells.max() + 1 >= enough_cells and is_filled:
        return sorted(series), True
    return sorted(n for n in series if isinstance(schema.columns[n], CategoryColumn)), False


def series_of_amounts(examples: TableExamples, schema: Schema, sample: Sample) -> list[str]:
    """Return the names of the columns that identify a time series of amounts, such as a meter's number.

    The list is empty unless the table has one amount for each date and series. Future rows will belong to the
    same series, so the caller must not treat these columns as IDs, nor equal rows as copies.
    """
    if examples.task.estimator_kind != "regressor" or examples.request.settings.time == "none":
        return []
    share = len(sample.targets) / examples.count
    for position, column in enumerate(schema.columns):
        if isinstance(column, DateColumn):
            found = Arrangement.of(schema, sample.typed.values, position, share)
            if found and found.is_grid:
                return [schema.names[n] for n in found.series]
    return []
