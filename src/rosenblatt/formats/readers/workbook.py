"""Reading one sheet of an xlsx, xls or ods workbook."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from itertools import islice
from typing import IO
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from rosenblatt.formats.readers import workbook_size
from rosenblatt.formats.spelling import clock
from rosenblatt.formats.spelling.names import Names, key
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.formats.tidy import heading, tidying
from rosenblatt.formats.tidy.header_rules import Row
from rosenblatt.messages import Refusal

_CHUNK_CELLS = 500_000
_NAME_ROWS = 30
# A sheet is taken for a summary if another is 10 times as large, or 4 times if it has at most 30 rows.
_SUMMARY_RATIO = 10
_SHORT_RATIO = 4
_SHORT_ROWS = 30


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else repr(cell)
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    if isinstance(cell, timedelta):
        return clock.spelled(cell)
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _has_names(sheet: CalamineSheet, expected: set[str]) -> bool:
    rows = islice(sheet.iter_rows(), _NAME_ROWS + (sheet.start or (0,))[0])
    return any(len(expected & {key(_text(cell)) for cell in row}) > len(expected) / 2 for row in rows)


def _is_summary(sheet: CalamineSheet, largest: int) -> bool:
    ratio = _SHORT_RATIO if sheet.height <= _SHORT_ROWS else _SUMMARY_RATIO
    return sheet.height * sheet.width * ratio <= largest


def _holding_the_data(sheets: list[CalamineSheet], expected: Sequence[str]) -> CalamineSheet:
    """Return the first sheet with a model's columns, or else the first with the label that is no summary."""
    named = [sheet for sheet in sheets if _has_names(sheet, set(map(key, expected)))]
    if named and len(expected) > 1:
        return named[0]
    sheets = named or sheets
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if not _is_summary(sheet, largest))


def _sheet(table: Table, book: CalamineWorkbook) -> CalamineSheet:
    names = book.sheet_names
    wanted = table.options.sheet
    if wanted is not None:
        at = Names(names).find(wanted)
        at = int(wanted) - 1 if at < 0 and wanted.isdecimal() else at
        if not 0 <= at < len(names):
            raise Refusal("no_sheet", file=table.name, sheet=wanted, names=names)
        return book.get_sheet_by_index(at)
    shown = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
    # A cover sheet has a few lines in one column.
    tables = [sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.height > 1 and sheet.width > 1]
    return _holding_the_data(tables, table.options.expected or ()) if tables else book.get_sheet_by_index(0)


def _rows(sheet: CalamineSheet, fractions: set[int]) -> Iterator[Row]:
    """Yield the rows as text, and add to ``fractions`` the columns that hold a number with a fraction.

    A cell that is merged down a column holds its value in each of those rows, as it seems to.
    """
    left = (sheet.start or (0, 0))[1]
    ends = defaultdict(list)
    merged: dict[int, tuple[int, str]] = {}
    for (top, column), (bottom, right) in sheet.merged_cell_ranges or ():
        if column == right:
            ends[top].append((column - left, bottom))
    for n, row in enumerate(sheet.iter_rows() if sheet.height else ()):
        cells = []
        for j, cell in enumerate(row):
            if type(cell) is float and not cell.is_integer():
                fractions.add(j)
                cell = repr(cell)
            cells.append(cell if type(cell) is str else _text(cell))
        merged |= {j: (bottom, cells[j]) for j, bottom in ends.get(n, ()) if 0 <= j < len(cells)}
        for j, (bottom, text) in merged.items():
            cells[j] = text if n <= bottom else cells[j]
        yield Row(n + 1, cells)


def read(table: Table, file: IO[bytes]) -> None:
    table.unit = "row"
    table.decimal = "."
    try:
        workbook_size.check(table.name, file)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheet = _sheet(table, book)
    except PasswordError:
        raise Refusal("locked_workbook", file=table.name) from None
    except (CalamineError, ParseError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise Refusal("bad_workbook", file=table.name, cause=str(error)) from None
    fractions: set[int] = set()
    rows = _rows(sheet, fractions)
    skipped = table.options.skip_rows or 0
    start = list(islice(rows, skipped + heading.HEAD_ROWS + (sheet.start or (0,))[0]))
    head = heading.find(table, start)
    table.other_sheets = others = [name for name in book.sheet_names if name != sheet.name]
    kind = "chosen_sheet" if others else "only_sheet"
    table.notes.add(kind, table.place, sheet=sheet.name, others=tuple(others), header=table.header_form)

    def chunks() -> Iterator[Chunk]:
        part = [row for row in start if row.line >= head.first_line]
        part += islice(rows, 1)
        while part:
            part += islice(rows, _CHUNK_CELLS // head.width)
            ahead = list(islice(rows, 100))
            part, ahead = (part + ahead, []) if len(ahead) < 100 else (part, ahead)
            table.typed_numbers.update(name for name, j in zip(table.names, head.used) if j in fractions)
            chunk = tidying.rows_to_chunk(table, head, part, last=not ahead)
            yield tidying.without_extra_rows(chunk, head, last=not ahead)
            part = ahead

    table.chunks = chunks()
