"""Writing columns as an xlsx workbook. Text is always written as text, so no cell becomes a formula."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from math import isfinite
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from rosenblatt import limits
from rosenblatt.formats.spelling.dates import whole_seconds
from rosenblatt.formats.writers import csv_output, destinations
from rosenblatt.messages import Message

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")
_PLAIN_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_EXCEL_DIGITS = 15  # the significant digits that Excel keeps
_FIRST_DAY = -25_508  # 1 March 1900, before which Excel has no right dates
_CELL_CHARACTERS = 32_767  # Excel's limit
_NARROWEST_COLUMN = 12  # in characters
_WIDEST_COLUMN = 40
_DAY_MINUTES = 1440
_EPOCH = datetime(1970, 1, 1)

Cell = str | float | datetime | None


def _fits_excel(number: str) -> bool:
    """Return whether Excel would keep every digit of a number's text, including any leading zero."""
    mantissa = re.split("[eE]", number)[0]
    digits = re.sub(r"\D", "", mantissa).lstrip("0")
    return len(digits) <= _EXCEL_DIGITS and not re.match(r"\s*[-+]?0\d", number)


def is_plain_number(cell: str) -> bool:
    """Return whether a cell is a number that Excel would show exactly as the cell spells it."""
    return bool(_PLAIN_NUMBER.fullmatch(cell)) and _fits_excel(cell)


def _typed_if_plain(cell: Cell) -> Cell:
    """Return text such as "12.5" or "2024-03-05" as a float or a date, and any other cell unchanged."""
    if not isinstance(cell, str):
        return cell
    if is_plain_number(cell):
        return float(cell)
    if _PLAIN_DATE.fullmatch(cell):
        with suppress(ValueError):  # such as 30 February
            day = datetime.fromisoformat(cell)
            return day if (day - _EPOCH).days >= _FIRST_DAY else cell
    return cell


class Loose(NamedTuple):
    """An output column of unknown type. In a workbook, its plain numbers and ISO dates get those types."""

    cells: pa.Array

    def to_pylist(self) -> list[Cell]:
        """Return the cells as the Python values to write into a workbook."""
        return list(map(_typed_if_plain, self.cells.to_pylist()))


class Parsed(NamedTuple):
    """An output column that was read as numbers or dates, and gets that type in a workbook.

    A cell stays text if Excel would lose a part of it, such as a leading zero or a time zone.
    """

    cells: pa.Array  # as the input wrote them
    values: np.ndarray  # each cell's number, or days since 1970; NaN if it has none
    dates: bool

    def _typed(self, cell: Cell, value: float) -> Cell:
        """Return a cell's parsed ``value`` as a number or date, or the cell itself if data would be lost."""
        if not isinstance(cell, str) or not isfinite(value):
            return _typed_if_plain(cell)
        if not self.dates:
            # A float that a program wrote in full has 16 or 17 digits, and Excel stores those too.
            is_full_float = "." in cell and repr(value) == cell and abs(value) < 1e15
            return value if is_full_float or _fits_excel(cell) else cell
        if value < _FIRST_DAY:
            return cell
        seconds = whole_seconds(cell)
        if seconds is None:
            return cell
        return _EPOCH + timedelta(minutes=round(value * _DAY_MINUTES), seconds=seconds)

    def to_pylist(self) -> list[Cell]:
        """Return the cells as the Python values to write into a workbook."""
        return list(map(self._typed, self.cells.to_pylist(), self.values.tolist()))


Column: TypeAlias = pa.Array | Loose | Parsed


def check_rows(count: int) -> None:
    """Refuse a number of rows that does not fit on one sheet of a workbook."""
    limits.check(count, limits.SHEET_ROWS, Message("many_sheet_rows"))


def is_workbook(path: str | os.PathLike) -> bool:
    """Return whether an output path ends in .xlsx."""
    return os.fspath(path).lower().endswith(".xlsx")


class _Sheet:
    """A new worksheet with a frozen, bold header, to which rows are added one at a time."""

    def __init__(self, book: Any, names: list[str]) -> None:
        limits.check(len(names), limits.SHEET_COLUMNS, Message("many_sheet_columns"))
        self._sheet = book.add_worksheet()
        self._row = 0
        self._to_the_day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._to_the_minute = book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        self._to_the_second = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        bold = book.add_format({"bold": True})
        for column, name in enumerate(names):
            needed = len(name.encode()) + 2  # counting bytes leaves room for Hangul, which is wide
            width = min(max(needed, _NARROWEST_COLUMN), _WIDEST_COLUMN)
            self._sheet.set_column(column, column, width)
            self._sheet.write_string(0, column, name, bold)
        self._sheet.freeze_panes(1, 0)

    def _date_format(self, moment: datetime) -> Any:
        """Return the shortest cell format that shows all of a date's time."""
        if moment.second:
            return self._to_the_second
        if moment.hour or moment.minute:
            return self._to_the_minute
        return self._to_the_day

    def add(self, cells: Iterable) -> None:
        """Write the next row, each cell as a date, a number or text, according to its type."""
        self._row += 1
        sheet = self._sheet
        row = self._row
        for column, cell in enumerate(cells):
            if isinstance(cell, datetime):
                sheet.write_datetime(row, column, cell, self._date_format(cell))
            elif (isinstance(cell, float) and isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 1e15):
                sheet.write_number(row, column, cell)
            elif cell and cell == cell:  # None, "" and NaN leave the cell empty
                sheet.write_string(row, column, as_text(str(cell)))


def as_text(text: str) -> str:
    """Return text that XlsxWriter will write literally. Refuse text that is too long for a cell."""
    limits.check(len(text), _CELL_CHARACTERS, Message("long_cell"))
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for markup
        return f"{text} "
    return text


def _write_workbook(path: str | os.PathLike, chunks: Iterable[dict[str, Column]]) -> None:
    """Write chunks of named columns as one sheet of an xlsx file, without holding all rows in memory."""
    import xlsxwriter

    sheet = None
    rows = 0
    with (
        TemporaryDirectory(prefix="rosenblatt-", ignore_cleanup_errors=True) as folder,
        destinations.replacing(path) as file,
    ):
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        for columns in chunks:
            if sheet is None:
                sheet = _Sheet(book, names=list(map(as_text, columns)))
            cells = [column.to_pylist() for column in columns.values()]
            rows += len(cells[0])
            check_rows(rows)
            for row in zip(*cells):
                sheet.add(row)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError behind it


def write(path: str | os.PathLike, chunks: Iterable[dict[str, Column]]) -> None:
    """Write chunks of named columns as a workbook if the path ends in .xlsx, and else as CSV for Excel."""
    if is_workbook(path):
        _write_workbook(path, chunks)
        return
    with destinations.replacing(path) as file:
        file.write("\ufeff".encode())  # by this byte order mark, Excel knows UTF-8
        for text in csv_output.with_header(chunks):
            file.write(text.encode())
