"""What a model knows of its time: where the data ended, how it steps, and how far ahead it was tested."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import finite
from rosenblatt.formats.stored import STRINGS
from rosenblatt.formats.table import Chunk
from rosenblatt.messages import Facts, Message
from rosenblatt.tables import calendar
from rosenblatt.tables.calendar import Cadence
from rosenblatt.tables.columns import CategoryColumn, NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.schema import Schema, Typed

# The cycles that a baseline may repeat, in days. A year is 52 weeks, so that weekdays match.
CYCLES = {"day": 1, "week": 7, "year": 364}
# For saying a length of time: each unit in days, and how many of it are said before the next one takes over.
_UNITS = (("minute", 1 / 1440, 120), ("hour", 1 / 24, 72), ("day", 1, 120), ("month", calendar.MONTH, 72))


def length_in_words(length: float, is_date: bool) -> Message:
    """Return a length of time in the unit that suits it, such as "18 months"."""
    if not is_date:
        return Message("length_plain", length=length)
    for unit, days, most in _UNITS:
        if length / days <= most:
            return Message(f"length_{unit}", count=max(round(length / days), 1))
    return Message("length_year", count=round(length / calendar.YEAR))


@dataclass(frozen=True, eq=False)
class LastCycle:
    """A seasonal naive forecast: each series' amount in each period of its last day, week or year."""

    STORED: ClassVar[dict] = {"name": str, "cells": Array, "amounts": Array}
    name: str  # a key of ``CYCLES``, or "period" if the last period alone is repeated
    cells: Array  # rising numbers, each of a series and a period, as ``Horizon.cells_of`` gives them
    amounts: Array

    def amounts_in(self, cells: Array) -> Array:
        """Return the forecast amount for each of ``cells``, which are keys of a series and a period.

        A key that training lacked gets the amount of the nearest lower key, normally the period before.
        """
        return self.amounts[np.maximum(np.searchsorted(self.cells, cells, "right") - 1, 0)]

    def is_sound(self) -> bool:
        """Return whether a cycle that was read from a model file is valid."""
        if self.cells.ndim != 1 or self.cells.shape != self.amounts.shape or not self.cells.size:
            return False
        return self.name in (*CYCLES, "period") and self.amounts.dtype == float and finite(self.amounts)


@dataclass(frozen=True, eq=False)
class Horizon:
    """The time axis of a forecasting model: its training span, its step, and how far ahead it was tested."""

    STORED: ClassVar[dict] = {
        "column": str,
        **dict.fromkeys(("start", "end", "tested"), float),
        "cadence": Cadence | None,
        "series_columns": STRINGS,
        "series": Array,
        "last_cycle": LastCycle | None,
    }
    column: str  # the name of the time
    start: float
    end: float
    cadence: Cadence
    series_columns: list[str]  # the columns that name a series, such as a shop
    series: Array  # their parsed values in each series that was still running, as (series, columns)
    tested: float = 0.0  # how far ahead, or 0 if the model was not tested
    last_cycle: LastCycle | None = None

    def time_in(self, schema: Schema) -> NumberColumn:
        """Return the column that is the time."""
        column = schema.columns[schema.names.index(self.column)]
        assert isinstance(column, NumberColumn)
        return column

    def times_of(self, schema: Schema, typed: Typed) -> Array:
        """Return the time of each parsed row, with NaN for a gap."""
        return typed.values[schema.names.index(self.column)]

    def series_of(self, schema: Schema, typed: Typed) -> Array:
        """Return the number of each parsed row's series. An unknown series gets ``len(self.series)``."""
        values = typed.values[[schema.names.index(name) for name in self.series_columns]]
        if not self.series_columns:
            return np.zeros(values.shape[1], np.int64)
        number_of = {tuple(series): n for n, series in enumerate(self.series.tolist())}
        return np.array([number_of.get(tuple(row), len(self.series)) for row in values.T.tolist()], np.int64)

    def periods_of(self, times: Array) -> Array:
        """Return the number of each time's period, counted in steps from the first. A gap gets the last."""
        cadence = self.cadence
        times = np.where(np.isnan(times), self.end, times)
        if cadence.months:
            return calendar.months_of(times) // cadence.months
        if not cadence.is_regular:
            return np.floor(times / cadence.step).astype(np.int64)
        return np.rint((times - self.start) / cadence.step).astype(np.int64)

    def cells_of(self, cycle: str, schema: Schema, typed: Typed) -> Array:
        """Return a key for each parsed row's series and place in a ``cycle``, such as one shop's Mondays.

        The seasonal naive baseline looks up its amounts by these keys.
        """
        length = max(round(CYCLES.get(cycle, 0) / self.cadence.step), 1)
        return self.series_of(schema, typed) * length + self.periods_of(self.times_of(schema, typed)) % length

    def baseline(self, schema: Schema, typed: Typed) -> Array | None:
        """Return each row's seasonal naive forecast, such as last week's amount, or None if none is kept."""
        if not self.last_cycle:
            return None
        return self.last_cycle.amounts_in(self.cells_of(self.last_cycle.name, schema, typed))

    def tested_in_words(self, schema: Schema) -> Message:
        """Return how far ahead the model was tested, such as "18 months"."""
        return length_in_words(self.tested, self.time_in(schema).kind == "date")

    def note_untested(self, schema: Schema, chunk: Chunk, typed: Typed) -> None:
        """Count in the table's notes the chunk's rows that lie further ahead than the model was tested."""
        limit = self.end + self.tested + self.cadence.step / 2
        rows = np.flatnonzero(self.times_of(schema, typed) > limit)
        if self.tested and len(rows):
            table = chunk.table
            (end,) = value_texts(self.time_in(schema), [self.end])
            ahead = self.tested_in_words(schema)
            table.notes.count(
                "beyond_tested", table.place, len(rows), chunk.at(rows[0]), ahead=ahead, end=end
            )

    def needs(self, schema: Schema) -> list[str]:
        """Return the names of the columns whose future values a user must supply for a forecast.

        These are all that the model reads, other than the time and the columns that identify a series.
        """
        return [name for name in schema.names if name != self.column and name not in self.series_columns]

    def describe(self, schema: Schema) -> Facts:
        """Return what ``train --json`` and ``inspect --json`` print as "time"."""
        column = self.time_in(schema)
        timeline = schema.timeline
        start, end = value_texts(column, [self.start, self.end])
        return {
            "column": self.column,
            "start": start,
            "end": end,
            "step": self.cadence.step,
            "tested_ahead": self.tested or None,
            "tested_ahead_in_words": self.tested_in_words(schema) if self.tested else None,
            "series": self.series_columns,
            "needs": self.needs(schema),
            "seasons": timeline.seasons if timeline else [],
            "holidays": [holiday.name for holiday in timeline.holidays] if timeline else [],
        }

    def fits(self, schema: Schema) -> bool:
        """Return whether the time and the series are valid for a loaded model's columns."""
        column_of = dict(zip(schema.names, schema.columns))
        for name, values in zip(self.series_columns, self.series.T):
            column = column_of.get(name)
            if isinstance(column, CategoryColumn):
                if values.min() < 0 or values.max() >= len(column.values):
                    return False
            elif not isinstance(column, NumberColumn):
                return False
        return isinstance(column_of.get(self.column), NumberColumn)

    def is_sound(self) -> bool:
        """Return whether a horizon that was read from a model file is valid."""
        series = self.series
        if series.dtype != float or series.ndim != 2 or not len(series) or not np.isfinite(series).all():
            return False
        is_in_range = self.start < self.end and self.tested >= 0
        return (
            is_in_range and isinstance(self.cadence, Cadence) and series.shape[1] == len(self.series_columns)
        )
