"""Dropping the rows inside a table that are not data. Each is named or counted in a note."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.table import Chunk, Table, from_rows
from rosenblatt.formats.tidy.header_rules import Row, count_filled, first_filled, is_figure
from rosenblatt.formats.tidy.heading import Heading
from rosenblatt.formats.tidy.totals import SUMMARY_NAME, Totals
from rosenblatt.messages import Refusal

_CLOSING_ROWS = 10  # at most this many last rows can be totals and remarks
# Text that reads like a remark: it opens with a footnote's mark, or has a colon or three words.
_PHRASE = re.compile(r"^[*※#(]|: |\w+ \w+ \w")


def _note_skipped(table: Table, kind: str, line: int, cells: list[str]) -> None:
    """Add a note that the row on ``line`` was skipped, quoting its first filled cell."""
    table.notes.add(kind, table.where(line), "--keep-all-rows", text=first_filled(cells).strip())


def _is_phrase(cell: str) -> bool:
    """Return whether a cell reads like a remark, such as "Source: our books" or "* rounded"."""
    return bool(_PHRASE.search(cell.strip())) and not is_figure(cell)


def _reason_to_skip(cells: list[str], heading: Heading, is_closing: bool, after_blank: bool) -> str | None:
    """Return the kind of note for a row of the wrong width that is plainly not data, or else None.

    ``is_closing`` says that the row ends the file, and ``after_blank`` that a blank row sets it apart.
    """
    if cells[0].lstrip().startswith("#") and not cells[0].startswith("#N/A"):
        return "comment_skipped"
    reaches_last_column = len(cells) > heading.used[-1]
    if reaches_last_column or (heading.omits_last_cells and not is_closing):
        return None
    if re.match(SUMMARY_NAME, cells[0].strip()):
        return "total_skipped"
    if not is_closing or not (after_blank or _is_phrase(first_filled(cells))):
        return None
    if heading.omits_last_cells:  # short rows are usual here, so a remark must be unlike the first column
        column_has_phrases = any(map(_is_phrase, heading.columns[0].cells))
        if column_has_phrases or not cells[0].strip():
            return None
    return "remark_skipped"


def _wrong_width(table: Table, row: Row, width: int) -> Refusal:
    """Return the error for a row that does not fit the table's ``width`` cells."""
    if len(row.cells) == width:
        return Refusal("value_without_column", place=table.where(row.line))
    kind = "short_row" if len(row.cells) < width else "long_row"
    return Refusal(kind, place=table.where(row.line), cells=len(row.cells), width=width)


def _start_of_closing_rows(rows: list[Row], length: int) -> int:
    """Return the position from which every row has fewer than ``length`` cells or at most one filled."""
    start = len(rows)
    for row in reversed(rows):
        if len(row.cells) >= length and count_filled(row.cells) > 1:
            break
        start -= 1
    return start


def rows_to_chunk(table: Table, heading: Heading, rows: list[Row], is_last: bool) -> Chunk:
    """Return parsed rows as a chunk of the table's columns. ``is_last`` says that they end the file.

    A row of the wrong width is skipped with a note if it is plainly not data, padded if the file habitually
    omits its last cells, and otherwise refused.
    """
    used = heading.used
    width = heading.width
    unused = sorted(set(range(width)) - set(used))
    length = used[-1] + 1  # a whole row has at least this many cells
    closing_start = _start_of_closing_rows(rows, length) if is_last else len(rows)
    last_blank = -1
    kept = []
    lines = []
    for n, (line, cells) in enumerate(rows):
        if not unused and len(cells) == width:
            kept.append(cells)
            lines.append(line)
            continue
        is_short = len(cells) < length
        is_blank = not count_filled(cells)
        if is_blank and is_short and len(used) > 1:
            table.notes.count("blank_rows", table.place, 1, table.at(line))
            last_blank = n
            continue
        outside = cells[width:] + [cells[position] for position in unused if position < len(cells)]
        has_extra = count_filled(outside) > 0
        if has_extra or (is_short and not is_blank):
            is_closing = is_last and n + 1 >= closing_start
            reason = _reason_to_skip(cells, heading, is_closing, after_blank=last_blank >= closing_start)
            if reason and not table.options.keep_all_rows:
                _note_skipped(table, reason, line, cells)
                continue
            if has_extra or not heading.omits_last_cells:
                raise _wrong_width(table, rows[n], width)
            table.notes.count("short_rows_filled", table.place, 1, table.at(line), warning=True)
        if is_short:
            cells = cells + [""] * (length - len(cells))
        kept.append([cells[position] for position in used])
        lines.append(line)
    return from_rows(table, kept, lines)


def _first_cells(chunk: Chunk) -> pa.Array:
    """Return the first filled cell of each row of a chunk, trimmed, or "" for a blank row."""
    first = pc.utf8_trim_whitespace(chunk.columns[0])
    for column in chunk.columns[1:]:
        empty = pc.equal(first, "")
        if not empty.true_count:
            break
        first = pc.if_else(empty, pc.utf8_trim_whitespace(column), first)
    return first


def _is_closing_remark(chunk: Chunk, n: int, heading: Heading, after_blank: bool) -> bool:
    """Return whether row ``n`` is only a phrase in the first column, which holds nothing else like that."""
    cells = chunk.row(n)
    if count_filled(cells) > 1 or not _is_phrase(cells[0]):
        return False
    column = heading.columns[0]
    if column.numeric:
        return True
    phrases = [cell for cell in column.cells if _is_phrase(cell)]
    if len(phrases) > len(column.cells) / 4:
        return False
    return after_blank or column.has_few_values


def _drop_summaries(
    chunk: Chunk, heading: Heading, first_cells: pa.Array, is_data: np.ndarray, is_last: bool
) -> None:
    """Clear the mask ``is_data`` for a chunk's totals, subtotals and closing remarks, and add notes on them.

    ``first_cells`` has each row's first filled cell. ``is_last`` says that the chunk ends the table.
    """
    table = chunk.table
    totals = Totals(chunk, heading, first_cells, is_data)
    if totals.opens_table():
        _note_skipped(table, "total_skipped", chunk.lines[0], chunk.row(0))
        is_data[0] = False
    closing = []  # the rows that may close the table, from the last one up. Two rows always stay
    if is_last:
        closing = np.flatnonzero(is_data)[2:][::-1][:_CLOSING_ROWS].tolist()
    subtotals = totals.subtotals()
    is_data[subtotals] = False

    # Summaries such as Total and Average may follow the last ordinary row. None of them includes another.
    ordinary = np.flatnonzero(is_data & ~totals.named)
    summaries = [n for n in closing if len(ordinary) and n > ordinary[-1] and is_data[n]]
    for n in closing:
        summaries_above = [other for other in summaries if other < n]
        is_data[summaries_above] = False
        is_total = n in subtotals or totals.closes_table(n)
        is_data[summaries_above] = True
        after_blank = chunk.lines[n] - chunk.lines[n - 1] > 1 or not first_cells[n - 1].as_py()
        if not is_total and not _is_closing_remark(chunk, n, heading, after_blank):
            if totals.named[n] and pc.equal(first_cells, first_cells[n]).true_count == 1:
                table.notes.count("totals_kept", table.place, 1, chunk.at(n), warning=True)
            break
        kind = "total_skipped" if is_total else "remark_skipped"
        _note_skipped(table, kind, chunk.lines[n], chunk.row(n))
        is_data[n] = False
        if n in subtotals:  # it has its own note now
            subtotals.remove(n)
    if subtotals:
        first = chunk.at(subtotals[0])
        table.notes.count("totals_skipped", table.place, len(subtotals), first, "--keep-all-rows")


def _drop_repeated_headers(
    chunk: Chunk, header: list[str], first_cells: pa.Array, is_data: np.ndarray
) -> None:
    """Clear the mask ``is_data`` for a chunk's rows that equal the header, and count them in a note."""
    starts_alike = pc.equal(first_cells, first_filled(header))
    for n in np.flatnonzero(starts_alike).tolist():
        if [cell.strip() for cell in chunk.row(n)] == header:
            is_data[n] = False
            chunk.table.notes.count("header_repeats", chunk.table.place, 1, chunk.at(n))


def without_extra_rows(chunk: Chunk, heading: Heading, is_last: bool) -> Chunk:
    """Return a chunk without blank rows, repeats of the header, totals and closing remarks.

    ``is_last`` says that the chunk ends the table. Blank rows stay if they are to be predicted.
    """
    table = chunk.table
    first_cells = _first_cells(chunk)
    is_data = np.array(pc.not_equal(first_cells, ""))
    is_blank = ~is_data
    if heading.repeated:
        _drop_repeated_headers(chunk, heading.repeated, first_cells, is_data)
    if not table.options.keep_all_rows and len(chunk.columns) > 1:
        _drop_summaries(chunk, heading, first_cells, is_data, is_last)
    if table.keeps_blank_rows:
        data_end = np.flatnonzero(is_data).max(initial=-1) + 1
        is_data |= is_blank
        if is_last and not is_data[data_end:].all():  # a blank row among totals and remarks is their spacing
            is_data[data_end:] = False
    elif is_blank.any():
        table.notes.count("blank_rows", table.place, int(is_blank.sum()), chunk.at(int(is_blank.argmax())))
    table.chunks_read += 1
    return chunk if is_data.all() else chunk.take(is_data)
