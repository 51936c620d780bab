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
_EXCEL_DIGITS = 15
_FIRST_DAY = -25_508  # 1 March 1900, before which Excel has no right dates
_CELL_CHARACTERS = 32_767
_WIDTHS = 10, 40  # of a column, in characters
_EPOCH = datetime(1970, 1, 1)
_DATE_FORMATS = ("yyyy-mm-dd", "yyyy-mm-dd hh:mm", "yyyy-mm-dd hh:mm:ss")

Cell = str | float | datetime | None


def _fits_excel(number: str) -> bool:
    """True if Excel would keep all digits of the number, and it has no leading zero, as a code has."""
    digits = re.sub(r"\D", "", re.split("[eE]", number)[0]).lstrip("0")
    return len(digits) <= _EXCEL_DIGITS and not re.match(r"\s*[-+]?0\d", number)


def is_plain_number(cell: str) -> bool:
    """True if Excel would show the cell's number just as the cell spells it."""
    return bool(_PLAIN_NUMBER.fullmatch(cell)) and _fits_excel(cell)


def _plainly(cell: Cell) -> Cell:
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
    """A column whose cells are written as numbers or dates only where they are plainly spelled as such."""

    cells: pa.Array

    def to_pylist(self) -> list[Cell]:
        return list(map(_plainly, self.cells.to_pylist()))


class Parsed(NamedTuple):
    """A column that was read as numbers or dates. A cell stays text if Excel would lose a part of it."""

    cells: pa.Array
    values: np.ndarray
    dates: bool

    def _typed(self, cell: Cell, value: float) -> Cell:
        if not isinstance(cell, str) or not isfinite(value):
            return _plainly(cell)
        if not self.dates:
            # A float that a program wrote in full has 16 or 17 digits, and Excel stores those too.
            is_full_float = "." in cell and repr(value) == cell and abs(value) < 1e15
            return value if is_full_float or _fits_excel(cell) else cell
        if value < _FIRST_DAY or (seconds := whole_seconds(cell)) is None:
            return cell
        return _EPOCH + timedelta(minutes=round(value * 1440), seconds=seconds)

    def to_pylist(self) -> list[Cell]:
        return list(map(self._typed, self.cells.to_pylist(), self.values.tolist()))


Column: TypeAlias = pa.Array | Loose | Parsed


def check_rows(count: int) -> None:
    limits.check(count, limits.SHEET_ROWS, Message("many_sheet_rows"))


def is_workbook(path: str | os.PathLike) -> bool:
    return os.fspath(path).lower().endswith(".xlsx")


class _Sheet:
    def __init__(self, book: Any, names: list[str]) -> None:
        limits.check(len(names), limits.SHEET_COLUMNS, Message("many_sheet_columns"))
        self._sheet = book.add_worksheet()
        self._row = 0
        self._date_formats = [book.add_format({"num_format": form}) for form in _DATE_FORMATS]
        bold = book.add_format({"bold": True})
        for j, name in enumerate(names):
            self._sheet.set_column(j, j, min(max(len(name.encode()) + 2, _WIDTHS[0] + 2), _WIDTHS[1]))
            self._sheet.write_string(0, j, name, bold)
        self._sheet.freeze_panes(1, 0)

    def add(self, cells: Iterable) -> None:
        self._row += 1
        sheet = self._sheet
        row = self._row
        for j, cell in enumerate(cells):
            if isinstance(cell, datetime):
                precision = 2 if cell.second else int(bool(cell.hour or cell.minute))
                sheet.write_datetime(row, j, cell, self._date_formats[precision])
            elif (isinstance(cell, float) and isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 1e15):
                sheet.write_number(row, j, cell)
            elif cell and cell == cell:
                sheet.write_string(row, j, as_text(str(cell)))


def as_text(text: str) -> str:
    """Return text that is safe for XlsxWriter, which would take <r>...</r> for markup."""
    limits.check(len(text), _CELL_CHARACTERS, Message("long_cell"))
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _write_workbook(path: str | os.PathLike, chunks: Iterable[dict[str, Column]]) -> None:
    import xlsxwriter

    sheet = None
    rows = 0
    with (
        TemporaryDirectory(prefix="rosenblatt-", ignore_cleanup_errors=True) as folder,
        destinations.replacing(path) as file,
    ):
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        for columns in chunks:
            sheet = sheet or _Sheet(book, list(map(as_text, columns)))
            cells = [column.to_pylist() for column in columns.values()]
            rows += len(cells[0])
            check_rows(rows)
            for row in zip(*cells):
                sheet.add(row)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def write(path: str | os.PathLike, chunks: Iterable[dict[str, Column]]) -> None:
    """Write the columns as a workbook if the name ends in .xlsx, and otherwise as CSV for Excel."""
    if is_workbook(path):
        _write_workbook(path, chunks)
        return
    with destinations.replacing(path) as file:
        file.write("\ufeff".encode())
        for text in csv_output.with_header(chunks):
            file.write(text.encode())
