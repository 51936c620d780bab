"""Writing columns as an xlsx workbook. Text is always written as text, so no cell becomes a formula."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from math import ceil, isfinite
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeAlias
from unicodedata import east_asian_width

import numpy as np
import pyarrow as pa

from rosenblatt import limits
from rosenblatt.formats.spelling.dates import whole_seconds
from rosenblatt.formats.spelling.number_formats import NumberFormat, format_showing
from rosenblatt.formats.table import Table
from rosenblatt.formats.writers import csv_output, destinations
from rosenblatt.messages import Message

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")
_PLAIN_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_EXCEL_DIGITS = 15  # the significant digits that Excel keeps
_FIRST_DAY = -25_508  # 1 March 1900, before which Excel has no right dates
_CELL_CHARACTERS = 32_767  # Excel's limit
_NARROWEST_COLUMN = 8  # in characters
_WIDEST_COLUMN = 60
_WIDEST_TITLE = 18  # a longer one is wrapped
_MOST_TITLE_LINES = 5
_MEASURED_ROWS = 200  # whose cells set a column's width
_GUIDE_WIDTHS = (32, 90)
_LINE_POINTS = 15  # the height of a line of text
_MOST_FORMATS = 200  # Excel may refuse a workbook that has more
_DAY_MINUTES = 1440
_EPOCH = datetime(1970, 1, 1)

Cell = str | float | datetime | None


class Shown(NamedTuple):
    """A number or a date, with the format in which a workbook shows it."""

    value: float | datetime
    number_format: NumberFormat


class Guide(NamedTuple):
    """A sheet that explains a workbook: a header, and then a term and its meaning in each row."""

    name: str
    rows: list[tuple[str, str]]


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

    A number looks as it was written, such as 5% or $1,200. A cell stays text if Excel would lose a part of
    it, such as a leading zero or a time zone.
    """

    cells: pa.Array  # as the input wrote them
    values: np.ndarray  # each cell's number, or days since 1970; NaN if it has none
    dates: bool

    def _typed(self, cell: Cell, value: float) -> Cell | Shown:
        """Return a cell's parsed ``value`` as a number or date, or the cell itself if data would be lost."""
        if not isinstance(cell, str) or not isfinite(value):
            return _typed_if_plain(cell)
        if not self.dates:
            # A float that a program wrote in full has 16 or 17 digits, and Excel stores those too.
            is_full_float = "." in cell and repr(value) == cell and abs(value) < 1e15
            if is_full_float or is_plain_number(cell):
                return value
            if not _fits_excel(cell):
                return cell
            number_format = format_showing(cell, value)
            return Shown(value, number_format) if number_format else value
        if value < _FIRST_DAY:
            return cell
        seconds = whole_seconds(cell)
        if seconds is None:
            return cell
        return _EPOCH + timedelta(minutes=round(value * _DAY_MINUTES), seconds=seconds)

    def to_pylist(self) -> list[Cell | Shown]:
        """Return the cells as the Python values to write into a workbook."""
        return list(map(self._typed, self.cells.to_pylist(), self.values.tolist()))


def _with_format(text: Any, number_format: NumberFormat) -> Shown | None:
    """Return a cell's ``text`` as a number or date paired with ``number_format``, or None if it is neither.

    A time of day gives None, and so does a date that is too early for Excel.
    """
    with suppress(ValueError):
        return Shown(float(text), number_format) if isfinite(float(text)) else None
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return Shown(moment, number_format) if (moment - _EPOCH).days >= _FIRST_DAY else None
    return None


class Formatted(NamedTuple):
    """An output column whose cells have number formats, such as those of the workbook that they came from."""

    column: pa.Array | Loose | Parsed
    formats: np.ndarray  # each cell's ``NumberFormat``, or None

    @property
    def cells(self) -> pa.Array:
        """The cells as the input wrote them."""
        return getattr(self.column, "cells", self.column)

    def to_pylist(self) -> list[Cell | Shown]:
        """Return the cells as the Python values to write into a workbook."""
        typed: list = self.column.to_pylist()
        for n, (cell, number_format) in enumerate(zip(self.cells.to_pylist(), self.formats)):
            if number_format and cell is not None:
                typed[n] = _with_format(cell, number_format) or typed[n]
        return typed


Column: TypeAlias = pa.Array | Loose | Parsed | Formatted


def with_formats(columns: dict[str, Any], table: Table, lines: np.ndarray) -> dict[str, Column]:
    """Return output columns with each cell's number format from the input workbook, if those were kept.

    ``lines`` has each row's number in the input sheet.
    """
    formats = table.formats
    if formats is None:
        return columns
    return {name: Formatted(column, formats.of(name, lines)) for name, column in columns.items()}


def check_rows(count: int) -> None:
    """Refuse a number of rows that does not fit on one sheet of a workbook."""
    limits.check(count, limits.SHEET_ROWS, Message("many_sheet_rows"))


def is_workbook(path: str | os.PathLike) -> bool:
    """Return whether an output path ends in .xlsx."""
    return os.fspath(path).lower().endswith(".xlsx")


def _text_width(text: str) -> int:
    """Return the width of a text in characters, of which a wide one such as Hangul counts as two."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _date_format(moment: datetime) -> str:
    """Return the shortest format that shows all of a date's time."""
    if moment.second:
        return "yyyy-mm-dd hh:mm:ss"
    if moment.hour or moment.minute:
        return "yyyy-mm-dd hh:mm"
    return "yyyy-mm-dd"


def _cell_width(cell: Cell | Shown) -> int:
    """Return about how many characters a cell needs. A number or date that lacks room shows as ###."""
    if isinstance(cell, Shown) and isinstance(cell.value, datetime):
        return max(_text_width(str(cell.number_format)), len(_date_format(cell.value))) + 2
    if isinstance(cell, Shown):
        first_section = str(cell.number_format).split(";")[0]
        return len(f"{cell.value:,.0f}") + min(_text_width(first_section), _NARROWEST_COLUMN)
    if isinstance(cell, datetime):
        return len(_date_format(cell))
    if isinstance(cell, float):
        return len(f"{cell:.0f}") + 3
    return _text_width(str(cell or "")[:_WIDEST_COLUMN])


class _Sheet:
    """A new worksheet with a frozen, bold header, to which rows are added one at a time.

    ``first_cells`` holds the first cells of each column by its name, which set its width.
    """

    def __init__(self, book: Any, name: str | None, first_cells: dict[str, list]) -> None:
        limits.check(len(first_cells), limits.SHEET_COLUMNS, Message("many_sheet_columns"))
        self._book = book
        self._sheet = book.add_worksheet(name)
        self._row = 0
        self._last_column = len(first_cells) - 1
        self._formats: dict[NumberFormat, Any] = {}
        of_title = {"bold": True, "text_wrap": True, "valign": "top", "bottom": 1}
        over_numbers = book.add_format(of_title | {"align": "right", "indent": 2})  # clear of its button
        over_text = book.add_format(of_title | {"align": "left", "indent": 1})
        of_text = book.add_format({"align": "left", "indent": 1})  # clear of a number on its left
        title_lines = ceil(max(map(_text_width, first_cells)) / (_WIDEST_TITLE - 2))
        self._sheet.set_row(0, _LINE_POINTS * min(max(title_lines, 1), _MOST_TITLE_LINES))
        for column, (title, cells) in enumerate(first_cells.items()):
            title_width = min(_text_width(title) + 2, _WIDEST_TITLE)  # with room for the filter's button
            width = max(title_width, _NARROWEST_COLUMN, *map(_cell_width, cells[:_MEASURED_ROWS]))
            is_text = all(isinstance(cell, str | None) for cell in cells[:_MEASURED_ROWS])
            self._sheet.set_column(
                column, column, min(width + 3, _WIDEST_COLUMN), of_text if is_text else None
            )
            self._sheet.write_string(0, column, as_text(title), over_text if is_text else over_numbers)
        self._sheet.freeze_panes(1, 0)
        self._sheet.repeat_rows(0)
        self._sheet.set_landscape()

    def _format(self, number_format: NumberFormat) -> Any:
        """Return the workbook's cell format for a number format, which is made only once."""
        if number_format not in self._formats:
            self._formats[number_format] = self._book.add_format({"num_format": number_format})
        return self._formats[number_format]

    def _write_shown(self, column: int, cell: Shown) -> None:
        """Write a number or a date in its own format, or plainly if the workbook can take no more formats."""
        if cell.number_format not in self._formats and len(self._formats) >= _MOST_FORMATS:
            self._write(column, cell.value)
        elif isinstance(cell.value, datetime):
            self._sheet.write_datetime(self._row, column, cell.value, self._format(cell.number_format))
        else:
            self._sheet.write_number(self._row, column, cell.value, self._format(cell.number_format))

    def _write(self, column: int, cell: Any) -> None:
        """Write a cell of the current row as a date, a number or text, according to its type."""
        if isinstance(cell, Shown):
            self._write_shown(column, cell)
        elif isinstance(cell, datetime):
            self._sheet.write_datetime(self._row, column, cell, self._format(_date_format(cell)))
        elif (isinstance(cell, float) and isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 1e15):
            self._sheet.write_number(self._row, column, cell)
        elif cell and cell == cell:  # None, "" and NaN leave the cell empty
            self._sheet.write_string(self._row, column, as_text(str(cell)))

    def add(self, cells: Iterable) -> None:
        """Write the next row."""
        self._row += 1
        for column, cell in enumerate(cells):
            self._write(column, cell)

    def add_filter(self) -> None:
        """Give the header its buttons to sort and filter the rows that have been added."""
        self._sheet.autofilter(0, 0, self._row, self._last_column)


def _add_guide(book: Any, guide: Guide) -> None:
    """Add a sheet of terms and their meanings, with rows that are tall enough for their wrapped text."""
    sheet = book.add_worksheet(guide.name)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    prose = book.add_format({"text_wrap": True, "valign": "top"})
    bold = book.add_format({"text_wrap": True, "valign": "top", "bold": True})
    for column, width in enumerate(_GUIDE_WIDTHS):
        sheet.set_column(column, column, width)
    for row, (term, meaning) in enumerate(guide.rows):
        lines = max(ceil(_text_width(text) / width) for text, width in zip((term, meaning), _GUIDE_WIDTHS))
        sheet.set_row(row, _LINE_POINTS * (lines + 0.5))
        sheet.write_string(row, 0, as_text(term), bold)
        sheet.write_string(row, 1, as_text(meaning), prose if row else bold)


def as_text(text: str) -> str:
    """Return text that XlsxWriter will write literally. Refuse text that is too long for a cell."""
    limits.check(len(text), _CELL_CHARACTERS, Message("long_cell"))
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for markup
        return f"{text} "
    return text


def write_workbook(
    path: str | os.PathLike,
    chunks: Iterable[dict[str, Column]],
    sheet_name: str | None = None,
    guide: Callable[[], Guide] | None = None,
) -> None:
    """Write chunks of named columns as one sheet of an xlsx file, without holding all rows in memory.

    ``guide`` is called after the last chunk, and gives a second sheet.
    """
    import xlsxwriter

    sheet = None
    rows = 0
    with (
        TemporaryDirectory(prefix="rosenblatt-", ignore_cleanup_errors=True) as folder,
        destinations.replacing(path) as file,
    ):
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        for columns in chunks:
            cells = [column.to_pylist() for column in columns.values()]
            if sheet is None:
                sheet = _Sheet(book, sheet_name, dict(zip(columns, cells)))
            rows += len(cells[0])
            check_rows(rows)
            for row in zip(*cells):
                sheet.add(row)
        if sheet and guide:
            sheet.add_filter()
            _add_guide(book, guide())
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError behind it


def write(path: str | os.PathLike, chunks: Iterable[dict[str, Column]]) -> None:
    """Write chunks of named columns as a workbook if the path ends in .xlsx, and else as CSV for Excel."""
    if is_workbook(path):
        write_workbook(path, chunks)
        return
    with destinations.replacing(path) as file:
        file.write("\ufeff".encode())  # by this byte order mark, Excel knows UTF-8
        for text in csv_output.with_header(chunks):
            file.write(text.encode())
