"""Excel workbooks."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from rosenblatt import limits
from rosenblatt.formats import heading, tidying
from rosenblatt.formats.header_rules import Row
from rosenblatt.formats.names import Names
from rosenblatt.formats.table import Table
from rosenblatt.messages import Message, Refusal

_CHUNK_CELLS = 500_000
_CELL_AT = re.compile(rb"""<(?:\w+:)?c\s(?:[^>]*\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^>]*[^/>]?(?<!/)>""")


def _check_size(name: str, file: IO[bytes]) -> None:
    """A sheet is loaded as one rectangle, so a small file with one far cell could fill the memory."""
    with zipfile.ZipFile(file) as archive:
        parts = archive.infolist()
        if not any(
            part.filename.startswith("xl/") and part.filename.endswith("workbook.xml") for part in parts
        ):
            raise Refusal("zip_no_workbook", file=name)
        limits.check(
            sum(part.file_size for part in parts), limits.WORKBOOK_BYTES, Message("many_bytes", file=name)
        )
        for part in parts:
            if "worksheets/" in part.filename and part.filename.endswith(".xml"):
                rows = columns = 0
                with archive.open(part) as sheet:
                    piece = b""
                    while more := sheet.read(2**22):
                        piece = piece[-200:] + more
                        found = _CELL_AT.findall(piece)
                        rows = max(rows, *map(int, {row for _, row in found}), 0)
                        for letters in {letters for letters, _ in found}:
                            columns = max(columns, sum(26**n * (c - 64) for n, c in enumerate(letters[::-1])))
                        limits.check(
                            rows * columns, limits.WORKBOOK_CELLS, Message("many_sheet_cells", file=name)
                        )
    file.seek(0)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else repr(cell)
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _sheet(table: Table, book: CalamineWorkbook) -> Any:
    names, wanted = book.sheet_names, table.options.sheet
    if wanted is not None:
        at = Names(names).find(wanted)
        at = int(wanted) - 1 if at < 0 and wanted.isdecimal() else at
        if not 0 <= at < len(names):
            raise Refusal("no_sheet", file=table.name, sheet=wanted, names=names)
        return book.get_sheet_by_index(at)
    shown = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
    # A cover sheet has a few lines in one column.
    tables = (sheet for sheet in map(book.get_sheet_by_name, shown) if sheet.height > 1 and sheet.width > 1)
    return next(tables, None) or book.get_sheet_by_index(0)


def _rows(sheet: Any) -> Iterator[Row]:
    """A cell that is merged down a column holds its value in each of those rows, as it seems to."""
    left, ends = (sheet.start or (0, 0))[1], defaultdict(list)
    merged: dict[int, tuple[int, str]] = {}
    for (top, column), (bottom, right) in sheet.merged_cell_ranges or ():
        if column == right:
            ends[top].append((column - left, bottom))
    for n, row in enumerate(sheet.iter_rows() if sheet.height else ()):
        cells = list(map(_text, row))
        merged |= {j: (bottom, cells[j]) for j, bottom in ends.get(n, ()) if 0 <= j < len(cells)}
        for j, (bottom, text) in merged.items():
            cells[j] = text if n <= bottom else cells[j]
        yield Row(n + 1, cells)


def read(table: Table, file: IO[bytes]) -> None:
    table.unit, table.decimal = "row", "."
    try:
        _check_size(table.name, file)
        book = CalamineWorkbook.from_filelike(file)
        sheet = _sheet(table, book)
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        NotImplementedError,
        RuntimeError,
    ) as error:
        raise Refusal("bad_workbook", file=table.name, cause=str(error)) from None
    rows = _rows(sheet)
    skipped = table.options.skip_rows or 0
    start = list(islice(rows, skipped + heading.HEAD_ROWS + (sheet.start or (0,))[0]))
    head = heading.find(table, start)
    others = [name for name in book.sheet_names if name != sheet.name]
    kind = "chosen_sheet" if others else "only_sheet"
    table.notes.add(kind, table.place, sheet=sheet.name, others=tuple(others), header=table.header_form)

    def chunks() -> Any:
        part = [row for row in start if row.line >= head.first_line]
        while part:
            part += islice(rows, _CHUNK_CELLS // head.width)
            ahead = list(islice(rows, 100))
            part, ahead = (part + ahead, []) if len(ahead) < 100 else (part, ahead)
            yield tidying.tidied(tidying.squared(table, head, part, not ahead), head, not ahead)
            part = ahead

    table.chunks = chunks()
