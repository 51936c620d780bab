"""Reading the cells of a date column: days, periods, Excel's day numbers, zones, and dates in parts."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from rosenblatt.formats.spelling import dates, periods, zones
from rosenblatt.formats.table import as_text, cell_texts
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.header import Header

if TYPE_CHECKING:
    from rosenblatt.tables.columns import DateColumn


def _period_or_serial(column: "DateColumn", text: str) -> float | None:
    """Return the days since 1970 of a period, such as "2024-Q3", or of Excel's serial day number.

    A period gives its first day. Any other text gives None.
    """
    period = periods.read(text)
    if not period and column.period == "month":
        period = periods.read_numeric_month(text, column.point_one)
    return period.first_day if period else dates.from_serial(text)


def read(column: "DateColumn", cells: Cells) -> np.ndarray:
    """Return each entry of ``cells.values`` as days since 1970, with NaN if it is no date."""
    order = cells.style.order(column.style) or "ymd"
    days = dates.read(as_text(cells.values), order)
    if column.zone:
        days = zones.on_clock_of(column.zone, cells.texts(), days)
    is_other = np.isnan(days) & cells.filled
    if column.period:  # among quarters, 2024.1/4 is no day in January
        is_other |= [periods.read(text) is not None for text in cells.texts()]
    others = np.flatnonzero(is_other)
    if len(others):
        texts = cell_texts(cells.values, others)
        days[others] = np.array([_period_or_serial(column, text) for text in texts], float)
    return days


def _part_numbers(part: str, cells: Cells) -> np.ndarray:
    """Return each row's number in a column that holds one part of a date, or -1 if it has none."""
    found = [dates.part_number(part, text) for text in cells.texts()]
    return np.array([-1 if number is None else number for number in found])[cells.index]


def _spelled(year: int, month: int, day: int = 1, hour: int = 0) -> str | None:
    """Return the parts of a date as ISO text, or None if one is missing."""
    if min(month, day, hour) < 0:
        return None
    return f"{year}-{month:02}-{day:02} {hour:02}:00"


def joined(column: "DateColumn", years: Cells, header: Header) -> Cells:
    """Return one column of ISO dates, for a date whose year, month and so on stand in separate columns.

    ``years`` holds the year's cells, and ``column`` names the other columns. A cell of ``years`` that holds a
    whole date is kept as it is.
    """
    chunk = years.chunk
    year_numbers = _part_numbers("year", years)
    has_year = year_numbers >= 0
    if not has_year.any():
        return years
    optional = column.parts if chunk.table.options.allow_missing else ()
    position, *part_positions = header.require(chunk.table, [column.name, *column.parts], optional)
    numbers = [year_numbers]
    for (part, name), part_position in zip(column.part_columns.items(), part_positions):
        part_numbers = _part_numbers(part, Cells(chunk, part_position, name))
        # A quarter becomes its first month.
        numbers.append(3 * part_numbers - 2 if part == "quarter" else part_numbers)
    combinations, index = np.unique(np.column_stack(numbers), axis=0, return_inverse=True)
    texts = [*(_spelled(*parts) for parts in combinations.tolist()), *as_text(years.values).to_pylist()]
    index = np.where(has_year, index.ravel(), len(combinations) + years.index)
    columns = list(chunk.columns)
    columns[position] = pa.array(texts, pa.string()).take(index).dictionary_encode("encode")
    return Cells(replace(chunk, columns=columns, bare={}), position)
