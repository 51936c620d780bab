"""Reading one sheet of an xlsx, xls or ods workbook."""

import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from typing import IO, NamedTuple
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from rosenblatt.formats.readers import workbook_look, workbook_size
from rosenblatt.formats.spelling import clock
from rosenblatt.formats.spelling.names import Names, key
from rosenblatt.formats.table import Chunk, Options, Table
from rosenblatt.formats.tidy import heading, tidying
from rosenblatt.formats.tidy.header_rules import Row
from rosenblatt.formats.tidy.heading import Heading
from rosenblatt.messages import Refusal

_CHUNK_CELLS = 500_000
_TAIL_ROWS = 100  # fewer rows than this join the chunk before them, so that closing rows stay together
_NAME_ROWS = 30  # the rows of a sheet that are searched for a model's column names
# A sheet is taken for a summary if another is 10 times as large, or 4 times if it has at most 30 rows.
_SUMMARY_RATIO = 10
_SHORT_RATIO = 4
_SHORT_ROWS = 30


def _text(cell: object) -> str:
    """Return a workbook's cell as text, much as a spreadsheet shows it but with all digits."""
    if isinstance(cell, float):
        is_whole = cell.is_integer() and abs(cell) < 2**53
        return str(int(cell)) if is_whole else repr(cell)
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    if isinstance(cell, timedelta):
        return clock.spelled(cell)
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(cell)


def _corner(sheet: CalamineSheet) -> tuple[int, int]:
    """Return the row and column, from 0, at which a sheet's filled area starts."""
    return sheet.start or (0, 0)


class _Candidate(NamedTuple):
    """A sheet whose first rows hold the names that were expected."""

    sheet: CalamineSheet
    needed: int  # how many of the columns that the model reads it has
    has_labels: bool  # it has the label's column, and the first cells of that are not all empty


def _candidate(sheet: CalamineSheet, options: Options) -> _Candidate | None:
    """Return how well a sheet matches the columns that a model expects, or None if it has no such header.

    A header is one of the first rows that has all the columns that the model reads, or most of training's.
    """
    expected = set(map(key, options.expected or ()))
    needed = set(map(key, options.needed))
    label = key(options.label or "")
    top, _ = _corner(sheet)
    rows = islice(sheet.iter_rows(), top + _NAME_ROWS)
    for row in rows:
        names = [key(_text(cell)) for cell in row]
        has_all_needed = bool(needed) and needed.issubset(names)
        if has_all_needed or len(expected.intersection(names)) > len(expected) / 2:
            has_labels = False
            if label and label in names:
                position = names.index(label)
                has_labels = any(_text(later[position]).strip() for later in rows)
            return _Candidate(sheet, len(needed.intersection(names)), has_labels)
    return None


def _is_summary(sheet: CalamineSheet, largest: int) -> bool:
    """Return whether a sheet is so much smaller than the ``largest``, in cells, as to be only a summary."""
    ratio = _SHORT_RATIO if sheet.height <= _SHORT_ROWS else _SUMMARY_RATIO
    return sheet.height * sheet.width * ratio <= largest


def _sheet_for_model(table: Table, candidates: list[_Candidate]) -> CalamineSheet:
    """Return the first sheet with a model's columns, and warn of any other that could have been meant.

    Rows to predict are sought in a sheet without labels, and rows to score or learn in one with them.
    """
    most = max(candidate.needed for candidate in candidates)
    fitting = [candidate for candidate in candidates if candidate.needed == most]
    wants_labels = not table.options.every_row
    suited = [candidate for candidate in fitting if candidate.has_labels == wants_labels] or fitting
    sheet = suited[0].sheet
    rivals = suited if wants_labels else fitting
    others = tuple(rival.sheet.name for rival in rivals if rival.sheet is not sheet)
    if others:
        table.notes.warn("sheet_passed_over", table.place, sheet=sheet.name, others=others)
    return sheet


def _sheet_with_the_data(table: Table, sheets: list[CalamineSheet]) -> CalamineSheet:
    """Return the sheet that most likely holds the data.

    If a model's columns are expected, that is a sheet with them. Otherwise it is the first sheet that is no
    summary, preferring sheets with the label if only that is expected.
    """
    found = [_candidate(sheet, table.options) for sheet in sheets]
    candidates = [candidate for candidate in found if candidate]
    if candidates and len(table.options.expected or ()) > 1:
        return _sheet_for_model(table, candidates)
    sheets = [candidate.sheet for candidate in candidates] or sheets
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if not _is_summary(sheet, largest))


def _named_sheet(table: Table, book: CalamineWorkbook, wanted: str) -> CalamineSheet:
    """Return the sheet that the user gave by name, or by number from 1."""
    names = book.sheet_names
    position = Names(names).find(wanted)
    if position < 0 and wanted.isdecimal():
        position = int(wanted) - 1
    if not 0 <= position < len(names):
        raise Refusal("no_sheet", file=table.name, sheet=wanted, names=names)
    return book.get_sheet_by_index(position)


def _choose_sheet(table: Table, book: CalamineWorkbook) -> CalamineSheet:
    """Return the sheet to read: the user's choice, or else the visible sheet that seems to hold the data."""
    if table.options.sheet is not None:
        return _named_sheet(table, book, table.options.sheet)
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    # A cover sheet has a few lines in one column.
    tables = [sheet for sheet in map(book.get_sheet_by_name, visible) if sheet.height > 1 and sheet.width > 1]
    if not tables:
        return book.get_sheet_by_index(0)
    return _sheet_with_the_data(table, tables)


def _vertical_merges(sheet: CalamineSheet) -> dict[int, list[tuple[int, int]]]:
    """Return the cells that are merged down one column, as (column, last row) pairs under their first row."""
    _, left = _corner(sheet)
    merges = defaultdict(list)
    for (top, first_column), (bottom, last_column) in sheet.merged_cell_ranges or ():
        if first_column == last_column:
            merges[top].append((first_column - left, bottom))
    return merges


def _rows(sheet: CalamineSheet, fraction_columns: set[int]) -> Iterator[Row]:
    """Yield a sheet's rows as text. A cell that is merged down a column is repeated in each of its rows.

    The position of each column that holds a number with a fraction is added to ``fraction_columns``.
    """
    if not sheet.height:
        return
    merges = _vertical_merges(sheet)
    latest_merges: dict[int, tuple[int, str]] = {}  # for each column, the merge's last row and its text
    for n, row in enumerate(sheet.iter_rows()):
        cells = []
        for column, cell in enumerate(row):
            if type(cell) is float and not cell.is_integer():
                fraction_columns.add(column)
                cell = repr(cell)
            elif type(cell) is not str:
                cell = _text(cell)
            cells.append(cell)
        for column, bottom in merges.get(n, ()):
            if 0 <= column < len(cells):
                latest_merges[column] = (bottom, cells[column])
        for column, (bottom, text) in latest_merges.items():
            if n <= bottom:
                cells[column] = text
        yield Row(n + 1, cells)


def _open(table: Table, file: IO[bytes]) -> tuple[CalamineSheet, list[str]]:
    """Return the sheet to read, and the names of the others. Refuse a locked, damaged or huge workbook."""
    try:
        workbook_size.check(table.name, file)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        sheet = _choose_sheet(table, book)
    except PasswordError:
        raise Refusal("locked_workbook", file=table.name) from None
    except (CalamineError, ParseError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise Refusal("bad_workbook", file=table.name, cause=str(error)) from None
    return sheet, [name for name in book.sheet_names if name != sheet.name]


def _batches(first_rows: list[Row], later_rows: Iterator[Row], size: int) -> Iterator[tuple[list[Row], bool]]:
    """Yield all rows in lists of about ``size``, each with whether it is the last. The last is not tiny."""
    batch = [*first_rows, *islice(later_rows, 1)]
    while batch:
        batch += islice(later_rows, size)
        next_batch = list(islice(later_rows, _TAIL_ROWS))
        if len(next_batch) < _TAIL_ROWS:
            yield batch + next_batch, True
            return
        yield batch, False
        batch = next_batch


def _read_look(table: Table, file: IO[bytes], sheet: CalamineSheet, head: Heading) -> None:
    """Add a note on a sheet's hidden rows, and attach its number formats to ``table`` if they are wanted."""
    hidden = [line for line in workbook_look.hidden_rows(file, sheet.name) if line >= head.first_line]
    if hidden:
        table.notes.count("hidden_rows", table.place, len(hidden), table.at(hidden[0]))
    if table.options.keep_formats:
        _, left = _corner(sheet)
        columns = {name: left + position for name, position in zip(table.names, head.used)}
        file.seek(0)
        table.formats = workbook_look.CellFormats(file.read(), sheet.name, columns)


def read(table: Table, file: IO[bytes]) -> None:
    """Fill in ``table`` from one sheet of a workbook."""
    table.unit = "row"
    table.decimal = "."
    sheet, other_sheets = _open(table, file)
    fraction_columns: set[int] = set()
    rows = _rows(sheet, fraction_columns)
    top, _ = _corner(sheet)
    skipped = table.options.skip_rows or 0
    first_rows = list(islice(rows, top + skipped + heading.HEAD_ROWS))
    head = heading.find(table, first_rows)
    table.other_sheets = other_sheets
    kind = "chosen_sheet" if other_sheets else "only_sheet"
    table.notes.add(kind, table.place, sheet=sheet.name, others=tuple(other_sheets), header=table.header_form)
    _read_look(table, file, sheet, head)

    def chunks() -> Iterator[Chunk]:
        first_data = [row for row in first_rows if row.line >= head.first_line]
        for batch, is_last in _batches(first_data, rows, _CHUNK_CELLS // head.width):
            for name, position in zip(table.names, head.used):
                if position in fraction_columns:
                    table.typed_numbers.add(name)
            chunk = tidying.rows_to_chunk(table, head, batch, is_last)
            yield tidying.without_extra_rows(chunk, head, is_last)

    table.chunks = chunks()
