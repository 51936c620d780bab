"""Reading one row of plain Python values quickly, without making an Arrow table.

It takes only cells that the full path would read the same way and without a note, and declines all others.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from math import nan
from typing import Any

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers.frames import from_frame
from rosenblatt.formats.table import Options
from rosenblatt.messages import Refusal
from rosenblatt.tables.columns import CategoryColumn, DateColumn, NumberColumn
from rosenblatt.tables.schema import Schema

Reader = Callable[[Any], float | str | None]  # returns None for a cell that it declines
Plan = list[tuple[Reader, str]]  # for each of the model's columns, its reader and its key in the row
_NUMBERS = {float, int, np.float64, np.int64}
_BARE_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,17})?")
_ISO_DAY = re.compile(r"(19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}")
_FIRST_DAY = date(1970, 1, 1).toordinal()
_EXACT = 2**53
_KNOWN_HEADERS = 64


def _text(cell: Any, gaps: set[str]) -> str | None:
    """Return the cell as trimmed text, "" if it is a gap, or None if only the full path can read it."""
    kind = type(cell)
    if kind is str:
        text = cell.strip(" ")
        if not text.isprintable():  # Arrow and Python differ on what else is a space
            return None
        return "" if text.isascii() and text.lower() in gaps else text
    if cell is None or (kind in _NUMBERS and cell != cell):
        return ""
    if kind in _NUMBERS:
        return str(int(cell)) if abs(cell) < _EXACT and cell == int(cell) else None
    return _text(str(cell).lower(), gaps) if kind is bool or kind is date else None


def _day(text: str) -> float | None:
    with suppress(ValueError):
        return date.fromisoformat(text).toordinal() - _FIRST_DAY if _ISO_DAY.fullmatch(text) else None
    return None


def _number_reader(column: NumberColumn, gaps: set[str]) -> Reader:
    gap = nan if column.had_gaps and not column.required else None
    is_date = isinstance(column, DateColumn)
    (low, high) = column.usual_range
    if column.percent:  # a larger number may lack its %
        low = max(low, -1)
        high = min(high, 1)
    readable = column.spread and not column.clock
    takes_numbers = readable and not is_date
    takes_text = readable and column.style in ("", ".", "ymd")

    def read(cell: Any) -> float | None:
        if type(cell) in _NUMBERS and takes_numbers and abs(cell) < _EXACT:
            value = cell
        else:
            text = _text(cell, gaps)
            if not text or not takes_text:
                return gap if text == "" else None
            if is_date:
                value = _day(text) if type(cell) in (str, date) else None
            else:
                value = float(text) if _BARE_NUMBER.fullmatch(text) else None
        return value if value is not None and low <= value <= high else None

    return read


def _category_reader(column: CategoryColumn, gaps: set[str]) -> Reader:
    known: dict[str, int] = {}  # the training spellings met so far

    def read(cell: Any) -> int | None:
        if type(cell) is str and cell in known:
            return known[cell]
        text = _text(cell, gaps)
        if text is None or (number := column.find(text)) < 0:
            return None
        if not column.bits and type(cell) is str and column.values[number] == cell:
            known[cell] = number
        return number

    return read


class PlainCells:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._options = Options(missing=schema.missing)
        gaps = self._options.gaps
        self._readers: list[Reader] = []
        for column in schema.columns:
            if isinstance(column, NumberColumn):
                self._readers.append(_number_reader(column, gaps))
            elif isinstance(column, CategoryColumn):
                self._readers.append(_category_reader(column, gaps))
            else:
                self._readers.append(lambda cell: _text(cell, gaps))
        self._plans: dict[tuple, Plan | None] = {}

    def _plan(self, keys: tuple) -> Plan | None:
        """Return the plan for rows with these keys, or None if they need the full path."""
        if self._options.gap_numbers:
            return None
        if not (keys and self._schema.header.named and all(type(key) is str for key in keys)):
            return None
        notes = Notes()
        try:
            places = self._schema.places(from_frame(dict.fromkeys(keys, 0), notes, self._options))
        except Refusal:
            return None
        if min(places) < 0 or list(notes):
            return None
        return [(read, keys[place]) for read, place in zip(self._readers, places)]

    def read(self, row: dict) -> list | None:
        """Return the row's number or text for each column, or None if the row needs the full path."""
        keys = tuple(row)
        if keys not in self._plans:
            if len(self._plans) >= _KNOWN_HEADERS:
                self._plans.clear()
            self._plans[keys] = self._plan(keys)
        plan = self._plans.get(keys)
        if plan is None:
            return None
        values = [read(row[key]) for read, key in plan]
        return None if None in values else values
