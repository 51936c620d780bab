"""Finding where a table starts, and what its columns are called."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, chain, repeat
from typing import NamedTuple

from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Options, Table
from rosenblatt.formats.tidy import header_rules
from rosenblatt.formats.tidy.header_rules import Row, Sample, SampleColumn, count_filled, is_figure
from rosenblatt.messages import Refusal

HEAD_ROWS = 300
_TITLE_ROWS = 30
_TELLING_ROWS = 10
_HABITUAL_ROWS = 3  # so many short rows show that the file's writer leaves empty last cells out


@dataclass
class Heading:
    first_line: int  # of the data
    width: int  # cells in a row as the file has it, with any trailing separators
    used: list[int]  # the positions that are columns
    columns: list[SampleColumn]  # what each of those is like, judged by the first rows
    repeated: list[str] | None  # the header's cells, if a later row with just those cannot be data
    omits_last_cells: bool


class _Parts(NamedTuple):
    titles: list[Row]
    header: list[Row]  # its first row, and then any rows of units or of more names
    data: list[Row]


def _length(cells: list[str]) -> int:
    """Return the number of cells up to the last filled one."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _joined(groups: list[str], names: list[str]) -> list[str]:
    """Return the lower name where there is one, after its group's name if it is not unique."""
    headings: Iterable[str] = accumulate(groups, lambda before, group: group if group.strip() else before)
    joined = []
    for top, group, name in zip(groups, headings, chain(names, repeat(""))):
        if not name.strip():
            joined.append(top)
        else:
            joined.append(name if names.count(name) == 1 else f"{group} {name}")
    return joined


def _stacked(groups: list[str], names: list[str]) -> list[str]:
    """Return each upper name followed by its lower one."""
    pairs = zip(groups, chain(names, repeat("")))
    return [top if top == name else f"{top} {name}".strip() for top, name in pairs]


def _names_in(rows: list[list[str]]) -> list[str]:
    """Return the columns' names. A lower row counts only if the rows above do not tell all columns apart."""
    names, *lower_rows = rows
    for lower in lower_rows:
        pairs = [(top, name) for top, name in zip(names, lower) if name.strip()]
        if any(not top.strip() for top, _ in pairs):
            names = _joined(names, lower)
        elif len({top for top, _ in pairs}) < len(pairs):
            names = _stacked(names, lower)
    return names


def _header_by_names(rows: list[list[str]], most_filled: int, options: Options) -> range | None:
    """Return the rows that hold most of a model's column names, or the label that the user named."""
    expected = {key(name) for name in options.expected or ()}
    enough = min(len(expected), most_filled) / 2
    for n in range(len(rows) if expected else 0):
        alone = len(expected & set(map(key, rows[n])))
        if alone < len(expected) and len(expected) > 1 and n + 1 < len(rows):
            spellings = [*_names_in(rows[n : n + 2]), *_stacked(*rows[n : n + 2])]
            lower = len(expected & set(map(key, rows[n + 1])))
            if len(expected & set(map(key, spellings))) > max(alone, lower, enough):
                return range(n, n + 2)
        if alone > enough:
            return range(n, n + 1)
    return None


def _completes(upper: list[str], lower: list[str]) -> bool:
    """True if the upper row names columns that the lower one leaves unnamed."""
    fills_a_gap = any(top.strip() and not name.strip() for top, name in zip(upper, lower))
    is_preamble = upper[0].rstrip().endswith(":") or count_filled(upper) < 2
    return fills_a_gap and len(upper) == len(lower) and not is_preamble


def _divide(rows: list[Row], width: int, options: Options) -> _Parts:
    most_filled = max(count_filled(row.cells) for row in rows)
    guessing = options.skip_rows is None
    start = 0
    while guessing and start < len(rows) - 1:
        if not header_rules.is_title(rows[start].cells, width, most_filled, options):
            break
        start += 1
    if options.header is False:
        return _Parts(rows[:start], [], rows[start:])
    # The later rows stand for the data, since the first few are in question.
    sample = Sample(rows[start + max(1, min(_TITLE_ROWS, (len(rows) - start) // 3)) :], width, options)
    top = [row.cells for row in rows[start : start + _TITLE_ROWS]]
    span = _header_by_names(top, most_filled, options)
    if span is None or (span.start and not guessing):
        found = header_rules.header_by_shape(top if guessing else top[:1], most_filled, sample, options)
        if found is None and not options.header:
            return _Parts(rows[:start], [], rows[start:])
        span = range(found or 0, (found or 0) + 1)
    first = start + span.start
    end = start + span.stop
    if first > start and _completes(rows[first - 1].cells, rows[first].cells):
        first -= 1
    while end < len(rows) - 1 and not options.keep_all_rows and rows[end].cells != rows[first].cells:
        if not header_rules.continues_header(rows, end, sample, options):
            break
        end += 1
    return _Parts(rows[:first], rows[first:end], rows[end:])


def _has_row_names(body: list[list[str]]) -> bool:
    """True if the first cells are different words, or the numbers that rows had before some were picked."""
    firsts = [cells[0].strip() for cells in body]
    if not len(set(firsts)) == len(firsts) > 1:
        return False
    counted = firsts == [str(n) for n in range(1, len(body) + 1)]
    picked = len(body) >= _TELLING_ROWS and all(map(str.isdecimal, firsts))
    return counted or picked or not any(map(numbers.is_number, firsts))


def _over_all_cells(table: Table, header: list[str], data: list[Row], width: int) -> list[str]:
    """Return the header, after checking that it names every cell of the rows."""
    body = [row.cells for row in data if len(row.cells) == width]
    lengths = set(map(_length, body))
    if len(header) == width - 1 and lengths == {width} and _has_row_names(body):
        table.declared["column 1"] = "id"
        return ["", *header]  # R writes no name over its row names
    if max(lengths, default=0) > len(header):
        line = next(row.line for row in data if _length(row.cells) > len(header))
        raise Refusal("wider_than_header", place=table.where(line), cells=width, names=len(header))
    return header


def _note_lower_rows(table: Table, header: list[Row], used: list[int]) -> None:
    """Say how the header's lower rows were read, and let each of its cells stand for its column."""
    rows = [row.cells for row in header]
    for n, (line, cells) in enumerate(header[1:], 1):
        if _names_in(rows[: n + 1]) != _names_in(rows[:n]):
            table.notes.add("second_header", table.where(line), "--keep-all-rows")
        else:
            units = ", ".join(cell for cell in cells if cell.strip())
            table.notes.add("units_skipped", table.where(line), "--keep-all-rows", units=units)
        table.subheadings += dict.fromkeys(key(cell) for cell in cells if cell.strip())
    if len(rows) > 1:
        spellings = [*rows, _stacked(*rows[:2])]
        table.other_names = [[cells[j] if j < len(cells) else "" for j in used] for cells in spellings]


def _note_side_block(table: Table, used: list[int], body: list[list[str]]) -> None:
    """Point out a few cells beyond an empty column. They are often a summary, but may be data, and stay."""
    start = next((n for n in range(1, len(used)) if used[n] > used[n - 1] + 1), None)
    if start and 0 < sum(count_filled(cells[used[start] :]) > 0 for cells in body) < len(body) / 4:
        table.notes.add("side_block", table.place, "--ignore", names=tuple(table.names[start:]))


def _could_be_data(header: list[str], sample: Sample) -> bool:
    return not any(
        not is_figure(cell) if column.numeric else column.has_few_values and key(cell) not in column.counts
        for cell, column in sample.telling_cells(header)
    )


def _omits_last_cells(data: list[Row], length: int, sample: Sample) -> bool:
    """True if several rows are short, and what they have fits the first columns."""
    last_whole = max((n for n, row in enumerate(data) if len(row.cells) >= length), default=len(data))
    short = [row.cells for row in data[:last_whole] if len(row.cells) < length]
    fitting = sum(
        not cells[0].startswith("#")
        and all(is_figure(cell) for cell, column in sample.telling_cells(cells) if column.numeric)
        for cells in short
    )
    return fitting >= max(_HABITUAL_ROWS, 0.9 * len(short))


def find(table: Table, head: list[Row]) -> Heading:
    """Judge the first rows, name the table's columns, and say what was assumed."""
    options = table.options
    rows = [row for row in head if row.line > (options.skip_rows or 0) and count_filled(row.cells)]
    if not rows:
        raise Refusal("no_rows", file=table.name)
    widths = Counter(len(row.cells) for row in rows[len(rows) // 4 :])
    width = max(widths, key=lambda n: (widths[n] * min(n, 2), n))
    parts = _divide(rows, width, options)
    for line, cells in parts.titles:
        title = " ".join(cell for cell in cells if cell.strip())
        table.notes.count("titles_skipped", table.place, 1, table.at(line).showing(title), "--skip-rows")
    body = [row.cells for row in parts.data if len(row.cells) == width]
    names = []
    if parts.header:
        names = _over_all_cells(table, _names_in([row.cells for row in parts.header]), parts.data, width)
        width = max(width, _length(names))
    names, *body = ((cells + [""] * width)[:width] for cells in (names, *body))
    used = [j for j, cells in enumerate(zip(names, *body)) if any(map(str.strip, cells))]
    if not used:
        line, cells = parts.data[0]
        raise Refusal("no_usual_row", place=table.where(line), cells=len(cells), width=width)
    if not parts.header:  # without names, an empty column keeps its place
        used = list(range(used[0] if table.unit == "row" else 0, used[-1] + 1))
    table.named = bool(parts.header)
    table.set_names([names[j] for j in used])
    _note_lower_rows(table, parts.header, used)
    _note_side_block(table, used, body)
    sample = Sample([row for row in parts.data if row.cells != names], width, options)
    header_is_no_data = parts.header and not _could_be_data(names, sample)
    return Heading(
        first_line=_line_after(table, parts.header[-1]) if parts.header else parts.data[0].line,
        width=width,
        used=used,
        columns=[sample.columns[j] for j in used],
        repeated=[names[j].strip() for j in used] if header_is_no_data else None,
        omits_last_cells=options.keep_all_rows or _omits_last_cells(parts.data, used[-1] + 1, sample),
    )


def _line_after(table: Table, row: Row) -> int:
    """Return the number of the line after a row. In a text file, line breaks in its cells count too."""
    return row.line + 1 + (sum(cell.count("\n") for cell in row.cells) if table.unit == "line" else 0)
