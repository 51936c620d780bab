"""The rows inside a table that are not data: blank ones, a repeated header, totals and closing remarks."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats import numbers
from rosenblatt.formats.heading import Heading, Row, filled, is_figure
from rosenblatt.formats.notes import counted, quoted
from rosenblatt.formats.table import NO_NUMBER, Chunk, Table, from_rows

_TOTAL = r"(\S+ )?((sub-?)?totals?|합 *계|총 *계|소 *계|총 *합계?|summe|gesamt(summe)?|totale|totaal)"
# These also name ordinary categories.
_MAYBE_TOTAL = r"sum|average|avg|mean|max|min|median|all|overall|최[대소]값?|평 *균|계|전체"
_SUMMARY = rf"(?i)^[\[(]?({_TOTAL}|{_MAYBE_TOTAL})[\])]? ?(:|\(.*\))?$"
_CLOSING_ROWS = 10


def _skip(table: Table, what: str, line: int, cells: list[str]) -> None:
    first = next(cell.strip() for cell in cells if cell.strip())
    table.notes.add(f"{table.where(line)}: skipped as {what}, {quoted(first)} (--keep-all-rows).")


def _is_remark(cells: list[str]) -> bool:
    first = next(cell.strip() for cell in cells if cell.strip())
    return not is_figure(first) and bool(re.search(r"^[*※#(]|: |\w+ \w+ \w", first))


def squared(table: Table, heading: Heading, rows: list[Row], last: bool) -> Chunk:
    """The rows as a chunk. One of another width is an error, unless it is plainly not data."""
    used, width, kept = heading.used, heading.width, []
    plain, least = len(used) == width, used[-1] + 1
    unused = sorted(set(range(width)) - set(used))
    for n, (line, cells) in enumerate(rows):
        if plain and len(cells) == width:
            kept.append((line, cells))
        elif not filled(cells):
            kept.append((line, [""] * len(used)))
        elif len(cells) >= least and not filled(cells[width:] + [cells[j] for j in unused if j < len(cells)]):
            kept.append((line, [cells[j] for j in used]))
        else:
            closing = last and all(len(later) < least or filled(later) <= 1 for _, later in rows[n + 1 :])
            if table.options.keep_all_rows:
                what = None
            elif cells[0].lstrip().startswith("#") and not cells[0].startswith("#N/A"):
                what = "a comment"
            elif len(cells) < least and re.match(_SUMMARY, cells[0].strip()):
                what = "a row of totals"
            else:
                what = (
                    "a closing remark"
                    if closing and _is_remark(cells) and filled(cells) < len(used)
                    else None
                )
            if what is None:
                found = f"{counted(len(cells), 'cell')} where the others have {width}"
                if len(cells) == width:
                    found = "a value in a column that has no name and is empty above"
                remedy = "Complete the row" if len(cells) < width else "Quote cells that hold the separator"
                raise ValueError(f"{table.where(line)}: the row has {found}. {remedy}, or delete it.")
            _skip(table, what, line, cells)
    return from_rows(table, [cells for _, cells in kept], [line for line, _ in kept])


def _first_cells(chunk: Chunk) -> pa.Array:
    """Each row's first cell that is not empty."""
    first = pc.utf8_trim_whitespace(chunk.columns[0])
    for column in chunk.columns[1:]:
        empty = pc.equal(first, "")
        if not empty.true_count:
            break
        first = pc.if_else(empty, pc.utf8_trim_whitespace(column), first)
    return first


def _sums_the_rest(chunk: Chunk, heading: Heading, keep: np.ndarray, n: int) -> bool:
    """Whether row n holds the sums of the columns above it, which gives away totals that have no name."""
    cells, hits = chunk.row(n), []
    for column, cell, numeric in zip(chunk.columns, cells, heading.numeric):
        if numeric and (forms := numbers.spelled(cell)[0]):
            sums = [
                (np.nansum(numbers.read(column[:n], mark)[keep[:n]]), float(form))
                for mark, form in forms.items()
            ]
            hits.append(any(total and abs(above - total) <= 1e-4 * abs(total) for above, total in sums))
            if hits.count(False) > 2:
                return False
    return keep[:n].sum() >= 8 and sum(hits) > len(hits) / 2 and (sum(hits) > 1 or filled(cells) < len(cells))


def tidied(chunk: Chunk, heading: Heading, last: bool) -> Chunk:
    """The chunk without its rows that are not data. Each of those is named or counted."""
    table, first = chunk.table, _first_cells(chunk)
    keep = np.array(pc.not_equal(first, ""))
    if not keep.all():
        table.notes.count(f"{table.name}: blank rows skipped", (~keep).sum(), chunk.at(int(keep.argmin())))
    if heading.header:
        names = [name.strip() for name in heading.header]
        for n in np.flatnonzero(pc.equal(first, next(filter(None, names), ""))).tolist():
            if keep[n] and [cell.strip() for cell in chunk.row(n)] == names:
                keep[n] = False
                table.notes.count(f"{table.name}: repeats of the header skipped", 1, chunk.at(n))
    if not table.options.keep_all_rows and len(chunk.columns) > 1:
        _drop_summaries(chunk, heading, first, keep, last)
    return chunk if keep.all() else chunk.take(keep)


def _drop_summaries(chunk: Chunk, heading: Heading, first: pa.Array, keep: np.ndarray, last: bool) -> None:
    table, gaps = chunk.table, {"", *NO_NUMBER}
    named = np.flatnonzero(pc.match_substring_regex(first, _SUMMARY))
    words = first.take(named).to_pylist()
    closing = np.flatnonzero(keep)[:1:-1][:_CLOSING_ROWS].tolist() if last else []

    below_totals = any(re.search(_TOTAL, first[n].as_py().lower()) for n in closing if n in named)

    def is_total(n: int, cells: list[str], at_end: bool) -> bool:
        word = first[n].as_py()
        if not re.match(_SUMMARY, word):
            return False
        sure, at = bool(re.search(_TOTAL, word.lower())), cells.index(word)
        only_figures = all(cell in gaps or is_figure(cell) for cell in cells[at + 1 :])
        hollow = any(dense and cell in gaps for cell, dense in zip(cells, heading.dense_text))
        # A bare "Total" may be a category, as in Male, Female, Total.
        if heading.numeric[at] or (sure and (hollow or word.lower() != "total")):
            return only_figures or (sure and at_end)
        return at_end and words.count(word) == 1 and (sure or (only_figures and (hollow or below_totals)))

    for n in closing:
        cells = [cell.strip() for cell in chunk.row(n)]
        if is_total(n, cells, True) or _sums_the_rest(chunk, heading, keep, n):
            _skip(table, "a row of totals", chunk.lines[n], cells)
        elif filled(cells) == 1 and cells[0] and _is_remark(cells) and (len(cells) > 2 or heading.numeric[0]):
            _skip(table, "a closing remark", chunk.lines[n], cells)
        else:
            break
        keep[n] = False
    rest = named[keep[named]]
    part = chunk.take(rest)
    for n, row in zip(rest, zip(*(part.texts(j) for j in range(len(part.columns))))):
        if is_total(n, [cell.strip() for cell in row], False):
            keep[n] = False
            table.notes.count(f"{table.name}: rows of totals skipped (--keep-all-rows)", 1, chunk.at(n))
        elif re.search(_TOTAL, first[n].as_py().lower()) or (
            n in closing and words.count(first[n].as_py()) == 1
        ):
            table.notes.count(f"{table.name}: rows kept as data, though named like totals", 1, chunk.at(n))
