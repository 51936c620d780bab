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

_CLOSING_ROWS = 10
_PHRASE = re.compile(r"^[*※#(]|: |\w+ \w+ \w")


def _note_skipped(table: Table, kind: str, line: int, cells: list[str]) -> None:
    table.notes.add(kind, table.where(line), "--keep-all-rows", text=first_filled(cells).strip())


def _is_phrase(cell: str) -> bool:
    return bool(_PHRASE.search(cell.strip())) and not is_figure(cell)


def _kind_of_misfit(cells: list[str], heading: Heading, closing: bool, after_blank: bool) -> str | None:
    """Return the note for a row of the wrong width that is plainly no data, or None if it may be data."""
    if cells[0].lstrip().startswith("#") and not cells[0].startswith("#N/A"):
        return "comment_skipped"
    if len(cells) > heading.used[-1] or (heading.omits_last_cells and not closing):
        return None
    if re.match(SUMMARY_NAME, cells[0].strip()):
        return "total_skipped"
    is_remark = closing and (after_blank or _is_phrase(first_filled(cells)))
    if heading.omits_last_cells:
        is_remark &= bool(cells[0].strip()) and not any(map(_is_phrase, heading.columns[0].cells))
    return "remark_skipped" if is_remark else None


def _misfit(table: Table, row: Row, width: int) -> Refusal:
    if len(row.cells) == width:
        return Refusal("value_without_column", place=table.where(row.line))
    kind = "short_row" if len(row.cells) < width else "long_row"
    return Refusal(kind, place=table.where(row.line), cells=len(row.cells), width=width)


def rows_to_chunk(table: Table, heading: Heading, rows: list[Row], last: bool) -> Chunk:
    """Return the rows as columns. A row of another width is an error, unless it is plainly not data."""
    used = heading.used
    width = heading.width
    kept = []
    lines = []
    all_used = len(used) == width
    length = used[-1] + 1
    unused = sorted(set(range(width)) - set(used))
    end, last_blank = len(rows), -1  # ``end`` is where the closing rows begin
    while last and end and (len(rows[end - 1].cells) < length or count_filled(rows[end - 1].cells) <= 1):
        end -= 1
    for n, (line, cells) in enumerate(rows):
        if all_used and len(cells) == width:
            kept.append(cells)
            lines.append(line)
            continue
        if not count_filled(cells) and len(cells) < length and len(used) > 1:
            table.notes.count("blank_rows", table.place, 1, table.at(line))
            last_blank = n
            continue
        has_extra = count_filled(cells[width:] + [cells[j] for j in unused if j < len(cells)])
        if has_extra or (len(cells) < length and count_filled(cells)):
            kind = _kind_of_misfit(cells, heading, last and n + 1 >= end, after_blank=end <= last_blank)
            if kind and not table.options.keep_all_rows:
                _note_skipped(table, kind, line, cells)
                continue
            if has_extra or not heading.omits_last_cells:
                raise _misfit(table, rows[n], width)
            table.notes.count("short_rows_filled", table.place, 1, table.at(line), warning=True)
        kept.append([cells[j] if j < len(cells) else "" for j in used])
        lines.append(line)
    return from_rows(table, kept, lines)


def _first_cells(chunk: Chunk) -> pa.Array:
    """Return each row's first cell that is not empty."""
    first = pc.utf8_trim_whitespace(chunk.columns[0])
    for column in chunk.columns[1:]:
        empty = pc.equal(first, "")
        if not empty.true_count:
            break
        first = pc.if_else(empty, pc.utf8_trim_whitespace(column), first)
    return first


def _is_closing_remark(chunk: Chunk, n: int, heading: Heading, after_blank: bool) -> bool:
    """True for a lone phrase in the first column, if that column holds nothing like it."""
    cells = chunk.row(n)
    column = heading.columns[0]
    if count_filled(cells) > 1 or not _is_phrase(cells[0]):
        return False
    holds_phrases = sum(map(_is_phrase, column.cells)) > len(column.cells) / 4
    return column.numeric or (not holds_phrases and (after_blank or column.has_few_values))


def _drop_summaries(chunk: Chunk, heading: Heading, first: pa.Array, is_data: np.ndarray, last: bool) -> None:
    table = chunk.table
    totals = Totals(chunk, heading, first, is_data)
    if totals.opens_table():
        _note_skipped(table, "total_skipped", chunk.lines[0], chunk.row(0))
        is_data[0] = False
    closing = np.flatnonzero(is_data)[:1:-1][:_CLOSING_ROWS].tolist() if last else []
    subtotals = totals.subtotals()
    is_data[subtotals] = False
    above = np.flatnonzero(is_data & ~totals.named)
    # The closing rows are no part of what one another sum up.
    trailing = [n for n in closing if len(above) and n > above[-1] and is_data[n]]
    for n in closing:
        others = [other for other in trailing if other < n]
        is_data[others] = False
        is_total = n in subtotals or totals.closes_table(n)
        is_data[others] = True
        after_blank = chunk.lines[n] - chunk.lines[n - 1] > 1 or not first[n - 1].as_py()
        if not (is_total or _is_closing_remark(chunk, n, heading, after_blank)):
            if totals.named[n] and pc.equal(first, first[n]).true_count == 1:
                table.notes.count("totals_kept", table.place, 1, chunk.at(n), warning=True)
            break
        _note_skipped(table, "total_skipped" if is_total else "remark_skipped", chunk.lines[n], chunk.row(n))
        is_data[n] = False
        subtotals = [other for other in subtotals if other != n]
    if subtotals:
        table.notes.count(
            "totals_skipped", table.place, len(subtotals), chunk.at(subtotals[0]), "--keep-all-rows"
        )


def without_extra_rows(chunk: Chunk, heading: Heading, last: bool) -> Chunk:
    """Return the chunk without blank rows, repeats of the header, totals and closing remarks."""
    table = chunk.table
    first = _first_cells(chunk)
    is_data = np.array(pc.not_equal(first, ""))
    blank = ~is_data
    if heading.repeated:
        for n in np.flatnonzero(pc.equal(first, first_filled(heading.repeated))).tolist():
            if [cell.strip() for cell in chunk.row(n)] == heading.repeated:
                is_data[n] = False
                table.notes.count("header_repeats", table.place, 1, chunk.at(n))
    if not table.options.keep_all_rows and len(chunk.columns) > 1:
        _drop_summaries(chunk, heading, first, is_data, last)
    if table.keeps_blank_rows:
        after_data = np.flatnonzero(is_data).max(initial=-1) + 1
        is_data |= blank
        if last and not is_data[after_data:].all():  # a blank row among totals and remarks is their spacing
            is_data[after_data:] = False
    elif blank.any():
        table.notes.count("blank_rows", table.place, int(blank.sum()), chunk.at(int(blank.argmax())))
    table.chunks_read += 1
    return chunk if is_data.all() else chunk.take(is_data)
