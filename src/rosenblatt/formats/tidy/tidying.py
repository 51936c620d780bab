"""Dropping the rows inside a table that are not data. Each is named or counted."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.rules import first_rule
from rosenblatt.formats.table import Chunk, Table, from_rows
from rosenblatt.formats.tidy import summary_rules
from rosenblatt.formats.tidy.header_rules import Row, filled, first_filled
from rosenblatt.formats.tidy.heading import Heading
from rosenblatt.formats.tidy.summary_rules import Ragged, Suspect, says_total
from rosenblatt.messages import Refusal

_CLOSING_ROWS = 10


def _skip(table: Table, kind: str, line: int, cells: list[str]) -> None:
    table.notes.add(kind, table.where(line), "--keep-all-rows", text=first_filled(cells).strip())


def _misfit(table: Table, row: Row, width: int) -> Refusal:
    if len(row.cells) == width:
        return Refusal("value_without_column", place=table.where(row.line))
    kind = "short_row" if len(row.cells) < width else "long_row"
    return Refusal(kind, place=table.where(row.line), cells=len(row.cells), width=width)


def squared(table: Table, heading: Heading, rows: list[Row], last: bool) -> Chunk:
    """The rows as a chunk. One of another width is an error, unless it is plainly not data."""
    used, width, kept, lines = heading.used, heading.width, [], []
    plain, least = len(used) == width, used[-1] + 1
    unused = sorted(set(range(width)) - set(used))
    for n, (line, cells) in enumerate(rows):
        if plain and len(cells) == width:
            kept.append(cells)
        elif not filled(cells):
            kept.append([""] * len(used))
        elif len(cells) >= least and not filled(cells[width:] + [cells[j] for j in unused if j < len(cells)]):
            kept.append([cells[j] for j in used])
        else:
            closing = last and all(len(later) < least or filled(later) <= 1 for _, later in rows[n + 1 :])
            rule = first_rule(summary_rules.RAGGED_RULES, Ragged(cells, heading, closing))
            if rule is None or table.options.keep_all_rows:
                raise _misfit(table, rows[n], width)
            _skip(table, summary_rules.RAGGED_RULES[rule], line, cells)
            continue
        lines.append(line)
    return from_rows(table, kept, lines)


def _first_cells(chunk: Chunk) -> pa.Array:
    """Each row's first cell that is not empty."""
    first = pc.utf8_trim_whitespace(chunk.columns[0])
    for column in chunk.columns[1:]:
        empty = pc.equal(first, "")
        if not empty.true_count:
            break
        first = pc.if_else(empty, pc.utf8_trim_whitespace(column), first)
    return first


def tidied(chunk: Chunk, heading: Heading, last: bool) -> Chunk:
    """The chunk without blank rows, repeats of the header, totals and closing remarks."""
    table, first = chunk.table, _first_cells(chunk)
    keep = np.array(pc.not_equal(first, ""))
    if not keep.all():
        table.notes.count("blank_rows", table.place, (~keep).sum(), chunk.at(int(keep.argmin())))
    if heading.header:
        names = [name.strip() for name in heading.header]
        for n in np.flatnonzero(pc.equal(first, next(filter(None, names), ""))).tolist():
            if keep[n] and [cell.strip() for cell in chunk.row(n)] == names:
                keep[n] = False
                table.notes.count("header_repeats", table.place, 1, chunk.at(n))
    if not table.options.keep_all_rows and len(chunk.columns) > 1:
        _drop_summaries(chunk, heading, first, keep, last)
    return chunk if keep.all() else chunk.take(keep)


def _drop_summaries(chunk: Chunk, heading: Heading, first: pa.Array, keep: np.ndarray, last: bool) -> None:
    table, rules = chunk.table, summary_rules.SUSPECT_RULES
    named = np.flatnonzero(pc.match_substring_regex(first, summary_rules.SUMMARY))
    words = Counter(first.take(named).to_pylist())
    closing = np.flatnonzero(keep)[:1:-1][:_CLOSING_ROWS].tolist() if last else []
    near_totals = any(says_total(first[n].as_py()) for n in closing if n in named)

    def suspect(n: int, cells: list[str], at_end: bool) -> Suspect:
        alone = words[first[n].as_py()] == 1
        return Suspect([cell.strip() for cell in cells], heading, at_end, alone, near_totals, chunk, keep[:n])

    for n in closing:
        row = suspect(n, chunk.row(n), at_end=True)
        rule = first_rule(rules, row) if filled(row.cells) else None
        if rule is None:
            break
        _skip(table, rules[rule], chunk.lines[n], row.cells)
        keep[n] = False
    rest = named[keep[named]]
    if not len(rest):
        return
    inner = chunk.take(rest)
    for n, cells in zip(rest, zip(*map(inner.texts, range(len(inner.columns))))):
        row = suspect(n, list(cells), at_end=False)
        if first_rule(rules, row):
            keep[n] = False
            table.notes.count("totals_skipped", table.place, 1, chunk.at(n), "--keep-all-rows")
        elif says_total(row.word) or (n in closing and row.word_is_alone):
            table.notes.count("totals_kept", table.place, 1, chunk.at(n))
