"""The rows of a dated model's next periods, which ``predict --ahead`` answers in place of a file."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.model import Model
from rosenblatt.tables import calendar
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn
from rosenblatt.tables.encoding import MINUTES_A_DAY
from rosenblatt.tables.schema import Typed

_LAST_DAY = 2_932_896  # 31 December 9999, in days since 1970


def cadence_ahead(model: Model) -> calendar.Cadence:
    """Return the step in time, such as a day or a month, between the rows of a forecast.

    Irregular times step by the hour if the time of day matters, since midnight would not stand for a day.
    """
    assert model.horizon
    cadence = model.horizon.cadence
    timeline = model.schema.timeline
    if not cadence.is_regular and timeline and "day" in timeline.seasons:
        return calendar.HOURLY_EVENTS
    return cadence


def next_rows(model: Model, periods: int) -> Typed:
    """Return the parsed rows of the next ``periods`` periods, with one row for each series in each.

    A model that has no time, or that reads other columns than its time and its series, is refused.
    """
    horizon = model.horizon
    if not horizon:
        raise Refusal("ahead_needs_time")
    schema = model.schema
    needed = horizon.needs(schema)
    if needed:
        raise Refusal("ahead_needs_columns", names=needed)
    limits.check(periods * len(horizon.series), limits.ROWS_AHEAD, Message("many_rows_ahead"))
    times = cadence_ahead(model).following(horizon.end, periods)
    if isinstance(horizon.time_in(schema), DateColumn) and times[-1] > _LAST_DAY:
        raise Refusal("ahead_of_calendar")
    values_of = {horizon.column: np.repeat(times, len(horizon.series))}
    for name, values in zip(horizon.series_columns, horizon.series.T):
        values_of[name] = np.tile(values, periods)
    return Typed(np.array([values_of[name] for name in schema.names]), [])


def _cells(column: Column, values: Array) -> pa.Array:
    """Return a column's parsed values as cells that it reads back. Dates are ISO text, on its own clock."""
    if isinstance(column, CategoryColumn):
        return pa.array(column.values).take(values.astype(int))
    if not isinstance(column, DateColumn):
        return pa.array(values)
    minutes = calendar.as_minutes(values)
    unit = "m" if (minutes % MINUTES_A_DAY).any() else "D"
    if column.period == "month":
        unit = "M"
    texts = np.datetime_as_string(minutes.astype("datetime64[m]"), unit)  # type: ignore[call-overload]
    return pa.array(np.char.replace(texts, "T", " "))


def _cells_of_parts(column: DateColumn, values: Array) -> dict[str, pa.Array]:
    """Return the cells of a date whose year, month and so on stand in separate columns, by column name."""
    times = pa.array(calendar.as_minutes(values).astype("datetime64[m]").astype("datetime64[s]"))
    names = {"year": column.name, **column.part_columns}
    return {name: pc.call_function(part, [times]) for part, name in names.items()}


def next_table(model: Model, periods: int) -> pa.Table:
    """Return the rows of ``next_rows`` as a table, with the columns in their order in training."""
    values = next_rows(model, periods).values
    schema = model.schema
    cells_of: dict[str, pa.Array] = {}
    for column, row in zip(schema.columns, values):
        if isinstance(column, DateColumn) and column.parts:
            cells_of |= _cells_of_parts(column, row)
        else:
            cells_of[column.name] = _cells(column, row)
    return pa.table({name: cells_of[name] for name in schema.header.names if name in cells_of})
