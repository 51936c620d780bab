"""A fast path that parses one dict of Python values, without building an Arrow table.

It accepts only cells that the general path, through ``Schema.read``, would parse to the same value and
without a note. It declines all others by returning None, and the caller then takes the general path.
"""

import re
from collections.abc import Callable
from datetime import date
from math import nan
from operator import call, itemgetter
from typing import Any

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers.frames import from_frame
from rosenblatt.formats.table import Options
from rosenblatt.messages import Refusal
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.schema import Schema

CellReader = Callable[[Any], float | str | None]  # returns None for a cell that it declines
RowPlan = Callable[[dict], tuple]  # picks from a dict the cell of each of the model's columns

_NUMBER_TYPES = {float, int, np.float64, np.int64}
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,17})?")
_ISO_DATE = re.compile(r"(19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}")
_ORDINAL_OF_1970 = date(1970, 1, 1).toordinal()
_EXACT_INTEGERS = 2**53  # a float holds every whole number below this
_MAX_CACHED_PLANS = 64  # bounds the memory, if the dicts keep changing their keys


def _cell_text(cell: Any, gaps: set[str]) -> str | None:
    """Return a Python value as trimmed text, "" if it is a gap, or None if it needs the general path.

    ``gaps`` holds the lower-case texts that stand for no value, such as "na".
    """
    cell_type = type(cell)
    if cell_type is str:
        text = cell.strip(" ")
        if not text.isprintable():  # Arrow and Python differ on what else is a space
            return None
        if text.isascii() and text.lower() in gaps:
            return ""
        return text
    if cell is None:
        return ""
    if cell_type in _NUMBER_TYPES:
        if cell != cell:  # NaN
            return ""
        is_whole = abs(cell) < _EXACT_INTEGERS and cell == int(cell)
        return str(int(cell)) if is_whole else None
    if cell_type is bool or cell_type is date:
        return _cell_text(str(cell).lower(), gaps)
    return None


def _days_since_1970(text: str) -> float | None:
    """Return a date like "2024-03-05" as days since 1970, or None if the text is not a date in that form."""
    if not _ISO_DATE.fullmatch(text):
        return None
    try:
        return date.fromisoformat(text).toordinal() - _ORDINAL_OF_1970
    except ValueError:
        return None


def _number_reader(column: NumberColumn, gaps: set[str]) -> CellReader:
    """Return a function that parses one cell of a column of numbers or dates, or declines it with None."""
    gap_value = nan if column.had_gaps and not column.required else None  # any other gap needs a note
    is_date = isinstance(column, DateColumn)
    low, high = column.usual_range
    low = max(low, column.fences[0])
    high = min(high, column.fences[1])
    if column.percent:  # a larger number may lack its %
        low = max(low, -1)
        high = min(high, 1)
    is_supported = column.spread > 0 and not column.clock
    takes_numbers = is_supported and not is_date
    takes_text = is_supported and column.style in ("", ".", "ymd")

    def read(cell: Any) -> float | None:
        """Return the cell's number, NaN for a gap, or None if the cell needs the general path."""
        if type(cell) in _NUMBER_TYPES and takes_numbers and abs(cell) < _EXACT_INTEGERS:
            return cell if low <= cell <= high else None
        text = _cell_text(cell, gaps)
        if text == "":
            return gap_value
        if text is None or not takes_text:
            return None
        if is_date:
            value = _days_since_1970(text) if type(cell) in (str, date) else None
        else:
            value = float(text) if _PLAIN_NUMBER.fullmatch(text) else None
        if value is not None and low <= value <= high:
            return value
        return None

    return read


class _CategoryNumbers(dict):
    """A cache from a cell to its category's number, which gives None if the cell needs the full parser.

    It keeps only exact training spellings, so that it cannot grow without bound. Those are then found
    without running any Python code.
    """

    def __init__(self, column: CategoryColumn, gaps: set[str]) -> None:
        self._column = column
        self._gaps = gaps

    def __missing__(self, cell: Any) -> float | None:
        column = self._column
        text = _cell_text(cell, self._gaps)
        if text is None:
            return None
        number = column.find(text)
        if number < 0:
            return None
        if not column.bits and type(cell) is str and column.values[number] == cell:
            self[cell] = float(number)
        return float(number)


def _reader_for(column: Column, gaps: set[str]) -> CellReader:
    """Return the function that parses one Python value for a column of any kind."""
    if isinstance(column, NumberColumn):
        return _number_reader(column, gaps)
    if isinstance(column, CategoryColumn):
        return _CategoryNumbers(column, gaps).__getitem__
    return lambda cell: _cell_text(cell, gaps)


class PlainCells:
    """Parses one dict at a time into the values of a schema's columns, much faster than ``Schema.read``."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._options = Options(missing=schema.missing)
        gaps = self._options.gaps
        self._readers = [_reader_for(column, gaps) for column in schema.columns]
        self._plans: dict[tuple, RowPlan | None] = {}  # by the keys of a dict

    def _plan(self, keys: tuple) -> RowPlan | None:
        """Return a function that picks the model's cells, in order, from a dict with these ``keys``.

        Return None if such dicts need the slower ``Schema.read``. They do unless every column is matched by
        name, with nothing to tell the user.
        """
        if self._options.gap_numbers or not self._schema.header.named:
            return None
        if not keys or any(type(key) is not str for key in keys):
            return None
        notes = Notes()
        try:
            table = from_frame(dict.fromkeys(keys, 0), notes, self._options)
            positions = self._schema.places(table)
        except Refusal:
            return None
        if min(positions) < 0 or list(notes):
            return None
        wanted = [keys[position] for position in positions]
        return itemgetter(*wanted) if len(wanted) > 1 else lambda row: (row[wanted[0]],)

    def read(self, row: dict) -> list | None:
        """Return the row's number or text for each column, or None if the row needs ``Schema.read``."""
        keys = tuple(row)
        try:
            plan = self._plans[keys]
        except KeyError:
            if len(self._plans) >= _MAX_CACHED_PLANS:
                self._plans.clear()
            plan = self._plan(keys)
            self._plans[keys] = plan
        if plan is None:
            return None
        try:
            values = list(map(call, self._readers, plan(row)))
        except TypeError:  # a cell that cannot be looked up, such as the list in a dict of columns
            return None
        return None if None in values else values
