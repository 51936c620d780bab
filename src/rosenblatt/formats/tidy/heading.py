"""Where a table starts, and what its columns are called. ``header_rules`` has the heuristics."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, chain, repeat
from typing import NamedTuple

from rosenblatt.formats.rules import first_rule
from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.table import NO_NUMBER, Options, Table
from rosenblatt.formats.tidy import header_rules
from rosenblatt.formats.tidy.header_rules import TITLE_ROWS, Below, Line, Row, Sample, Top, filled
from rosenblatt.messages import Refusal

HEAD_ROWS = 300
_TELLING_ROWS = 10


@dataclass
class Heading:
    first_line: int  # of the data
    width: int  # cells in a row as the file has it, with any trailing separators
    used: list[int]  # the positions that are columns
    header: list[str] | None
    numeric: list[bool]  # for each column, judging by the first rows
    dense_text: list[bool]  # a column of words that is nearly always filled


class _Parts(NamedTuple):
    titles: list[Row]
    header: Row | None
    below_header: list[Row]  # units, or more names
    data: list[Row]


def _trimmed(cells: list[str]) -> int:
    return max((n for n, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _sample(rows: list[Row], width: int, options: Options) -> Sample:
    return Sample(rows, width, {*options.gaps, *NO_NUMBER})


def _divide(rows: list[Row], width: int, options: Options) -> _Parts:
    used, skipping, start = max(filled(row.cells) for row in rows), options.skip_rows is None, 0
    while skipping and start < len(rows) - 1:
        if not first_rule(header_rules.TITLE_RULES, Line(rows[start].cells, width, used)):
            break
        start += 1
    # The later rows stand for the data, since the first few are in question.
    sample = _sample(rows[start + max(1, min(TITLE_ROWS, (len(rows) - start) // 3)) :], width, options)
    top = Top(
        [row.cells for row in rows[start : start + (TITLE_ROWS if skipping else 1)]], used, sample, options
    )
    found = (rule(top) for rule in header_rules.HEADER_RULES)
    offset = next((n for n in found if n is not None), 0 if options.header else None)
    if offset is None or options.header is False:
        return _Parts(rows[:start], None, [], rows[start:])
    at = start + offset
    data = at + 1
    while data < len(rows) - 1 and not options.keep_all_rows:
        if not first_rule(header_rules.UNIT_RULES, Below(rows[data].cells, rows[at].cells, sample)):
            break
        data += 1
    return _Parts(rows[:at], rows[at], rows[at + 1 : data], rows[data:])


def _names(table: Table, header: list[str], below: list[Row]) -> list[str]:
    for line, cells in below:
        repeats = any(own.strip() and own == top for top, own in zip(header, cells))
        if repeats or any(own.strip() and not top.strip() for top, own in zip(header, cells)):
            header = _stacked(header, cells) if repeats else _joined(header, cells)
            table.notes.add("second_header", table.where(line), "--keep-all-rows")
        else:
            units = ", ".join(cell for cell in cells if cell.strip())
            table.notes.add("units_skipped", table.where(line), "--keep-all-rows", units=units)
    return header


def _joined(groups: list[str], names: list[str]) -> list[str]:
    """Names in two rows: the lower one where there is one, after its group's if it is not unique."""
    headings: Iterable[str] = accumulate(groups, lambda before, own: own if own.strip() else before)
    joined = []
    for top, group, name in zip(groups, headings, chain(names, repeat(""))):
        if not name.strip():
            joined.append(top)
        else:
            joined.append(name if names.count(name) == 1 else f"{group} {name}")
    return joined


def _stacked(groups: list[str], names: list[str]) -> list[str]:
    """Names in two rows that are both written out."""
    pairs = zip(groups, chain(names, repeat("")))
    return [top if top == name else f"{top} {name}".strip() for top, name in pairs]


def _has_row_names(body: list[list[str]]) -> bool:
    """Words, or the numbers that rows had before some were picked or sorted."""
    firsts = [cells[0].strip() for cells in body]
    if not len(set(firsts)) == len(firsts) > 1:
        return False
    counted = firsts == [str(n) for n in range(1, len(body) + 1)]
    picked = len(body) >= _TELLING_ROWS and all(map(str.isdecimal, firsts))
    return counted or picked or not any(map(numbers.is_number, firsts))


def _over_all_cells(table: Table, header: list[str], data: list[Row], width: int) -> list[str]:
    """The header, if it names every cell of the rows."""
    body = [row.cells for row in data if len(row.cells) == width]
    ends = set(map(_trimmed, body))
    if len(header) == width - 1 and ends == {width} and _has_row_names(body):
        table.declared["column 1"] = "id"
        return ["", *header]  # R writes no name over its row names
    if max(ends, default=0) > len(header):
        line = next(row.line for row in data if _trimmed(row.cells) > len(header))
        raise Refusal("wider_than_header", place=table.where(line), cells=width, names=len(header))
    return header


def find(table: Table, head: list[Row]) -> Heading:
    """Judge the first rows, name the table's columns, and say what was assumed."""
    options = table.options
    rows = [row for row in head if row.line > (options.skip_rows or 0) and filled(row.cells)]
    if not rows:
        raise Refusal("no_rows", file=table.name)
    widths = Counter(len(row.cells) for row in rows[len(rows) // 4 :])
    width = max(widths, key=lambda n: (widths[n] * min(n, 2), n))
    parts = _divide(rows, width, options)
    for line, cells in parts.titles:
        title = " ".join(cell for cell in cells if cell.strip())
        table.notes.count("titles_skipped", table.place, 1, table.at(line).showing(title), "--skip-rows")
    body, header = [row.cells for row in parts.data if len(row.cells) == width], None
    if parts.header:
        header = _over_all_cells(
            table, _names(table, parts.header.cells, parts.below_header), parts.data, width
        )
        width = max(width, _trimmed(header))
        header, *body = ((cells + [""] * width)[:width] for cells in (header, *body))
    used = [
        j for j in range(width) if any(cells[j].strip() for cells in ([header, *body] if header else body))
    ]
    if not used:
        line, cells = parts.data[0]
        raise Refusal("no_usual_row", place=table.where(line), cells=len(cells), width=width)
    if header is None:  # without names, an empty column keeps its place
        used = list(range(used[0] if table.unit == "row" else 0, used[-1] + 1))
    table.named = header is not None
    table.set_names([header[j] if header else "" for j in used])
    _note_side_block(table, used, body)
    sample = _sample(parts.data, width, options)
    return Heading(
        first_line=parts.data[0].line if parts.data else rows[-1].line + 1,
        width=width,
        used=used,
        header=header and [header[j] for j in used],
        numeric=[sample.numeric[j] for j in used],
        dense_text=[sample.dense_text[j] for j in used],
    )


def _note_side_block(table: Table, used: list[int], body: list[list[str]]) -> None:
    """A few cells beyond an empty column are often a summary. They might be data, so they stay."""
    start = next((n for n in range(1, len(used)) if used[n] > used[n - 1] + 1), None)
    if start and 0 < sum(filled(cells[used[start] :]) > 0 for cells in body) < len(body) / 4:
        table.notes.add("side_block", table.place, "--ignore", names=tuple(table.names[start:]))
