"""Finding where a table starts, and what its columns are called."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Options, Table
from rosenblatt.formats.tidy import header_rules
from rosenblatt.formats.tidy.header_rules import Row, Sample, SampleColumn, count_filled, is_figure
from rosenblatt.messages import Refusal

HEAD_ROWS = 300  # a reader gives ``find`` this many rows
_TITLE_ROWS = 30  # the header is sought among this many
_FEWEST_NUMBERED_ROWS = 10  # this many different whole numbers in a first column may be row names
_HABITUAL_ROWS = 3  # this many short rows show that the file's writer leaves empty last cells out


@dataclass
class Heading:
    """The layout of a table in its file, as found from the first rows: where its data and columns are."""

    first_line: int  # the line on which the data starts
    width: int  # the cells in a row of the file, including empty ones outside the table
    used: list[int]  # the positions in such a row that are the table's columns
    columns: list[SampleColumn]  # what each column looks like, judged by the first rows
    repeated: list[str] | None  # the header's cells, if a later row that equals them cannot be data
    omits_last_cells: bool  # a short row is data, whose missing cells are empty


class _Parts(NamedTuple):
    """The first rows of a file, split into titles, header and data."""

    titles: list[Row]
    header: list[Row]  # its first row, and then any rows of units or of more names
    data: list[Row]


def _length(cells: list[str]) -> int:
    """Return the number of cells up to the last filled one."""
    length = len(cells)
    while length and not cells[length - 1].strip():
        length -= 1
    return length


def _padded(cells: list[str], width: int) -> list[str]:
    """Return exactly ``width`` cells, by adding empty ones or dropping the last."""
    return (cells + [""] * width)[:width]


def _joined(groups: list[str], names: list[str]) -> list[str]:
    """Return column names from two header rows, in which a group's name stands only over its first column.

    A column takes its name from the lower row, preceded by its group's if that name is not unique.
    """
    joined = []
    group = groups[0]
    for top, name in zip(groups, _padded(names, len(groups))):
        if top.strip():
            group = top
        if not name.strip():
            joined.append(top)
        elif names.count(name) == 1:
            joined.append(name)
        else:
            joined.append(f"{group} {name}")
    return joined


def _stacked(groups: list[str], names: list[str]) -> list[str]:
    """Return column names from two header rows, each as its upper cell followed by its lower cell."""
    pairs = zip(groups, _padded(names, len(groups)))
    return [top if top == name else f"{top} {name}".strip() for top, name in pairs]


def _names_in(rows: list[list[str]]) -> list[str]:
    """Return a header's column names. A lower row is used only where names are blank or repeat."""
    names, *lower_rows = rows
    for lower in lower_rows:
        pairs = [(top, name) for top, name in zip(names, lower) if name.strip()]
        if any(not top.strip() for top, _ in pairs):
            names = _joined(names, lower)
        elif len({top for top, _ in pairs}) < len(pairs):
            names = _stacked(names, lower)
    return names


def _header_by_names(rows: list[list[str]], most_filled: int, options: Options) -> range | None:
    """Return the positions of the one or two rows that hold most of ``options.expected``, or None.

    Those are the column names that a model was trained on, or the label that the user named.
    ``most_filled`` is the largest number of filled cells in any row of the table.
    """
    expected = {key(name) for name in options.expected or ()}
    if not expected:
        return None
    enough = min(len(expected), most_filled) / 2

    def count_expected(cells: list[str]) -> int:
        return len(expected & set(map(key, cells)))

    for n, cells in enumerate(rows):
        in_this_row = count_expected(cells)
        if in_this_row < len(expected) and len(expected) > 1 and n + 1 < len(rows):
            below = rows[n + 1]
            in_both_rows = count_expected([*_names_in([cells, below]), *_stacked(cells, below)])
            if in_both_rows > max(in_this_row, count_expected(below), enough):
                return range(n, n + 2)
        if in_this_row > enough:
            return range(n, n + 1)
    return None


def _completes(upper: list[str], lower: list[str]) -> bool:
    """Return whether the row ``upper`` names columns that the header row below it leaves unnamed."""
    fills_a_gap = any(top.strip() and not name.strip() for top, name in zip(upper, lower))
    is_preamble = upper[0].rstrip().endswith(":") or count_filled(upper) < 2
    return fills_a_gap and len(upper) == len(lower) and not is_preamble


def _count_titles(rows: list[Row], width: int, most_filled: int, options: Options) -> int:
    """Return how many of the first rows are titles. None are if the user said how many rows to skip.

    ``width`` is the usual number of cells in a row, and ``most_filled`` the most filled cells in any row.
    """
    if options.skip_rows is not None:
        return 0
    count = 0
    while count < len(rows) - 1 and header_rules.is_title(rows[count].cells, width, most_filled, options):
        count += 1
    return count


def _locate_header(rows: list[Row], most_filled: int, sample: Sample, options: Options) -> range | None:
    """Return the positions of the header among the rows below any titles, or None if there is no header.

    ``most_filled`` is the largest number of filled cells in any row of the table.
    """
    top = [row.cells for row in rows[:_TITLE_ROWS]]
    must_be_first = options.skip_rows is not None
    by_names = _header_by_names(top, most_filled, options)
    if by_names is not None and (by_names.start == 0 or not must_be_first):
        return by_names
    candidates = top[:1] if must_be_first else top
    position = header_rules.header_by_shape(candidates, most_filled, sample, options)
    if position is not None:
        return range(position, position + 1)
    return range(1) if options.header else None


def _divide(rows: list[Row], width: int, options: Options) -> _Parts:
    """Split a table's first rows into titles, header and data. ``width`` is the usual length of a row."""
    most_filled = max(count_filled(row.cells) for row in rows)
    start = _count_titles(rows, width, most_filled, options)
    without_header = _Parts(titles=rows[:start], header=[], data=rows[start:])
    if options.header is False:
        return without_header

    # The later rows stand for the data, since the first few are in question.
    in_question = max(1, min(_TITLE_ROWS, (len(rows) - start) // 3))
    sample = Sample(rows[start + in_question :], width, options)
    span = _locate_header(rows[start:], most_filled, sample, options)
    if span is None:
        return without_header

    # The header may also take in the row above it, and rows of units or more names below it.
    first = start + span.start
    end = start + span.stop
    if first > start and _completes(rows[first - 1].cells, rows[first].cells):
        first -= 1
    while end < len(rows) - 1 and not options.keep_all_rows:
        is_repeat = rows[end].cells == rows[first].cells
        if is_repeat or not header_rules.continues_header(rows, end, sample, options):
            break
        end += 1
    return _Parts(titles=rows[:first], header=rows[first:end], data=rows[end:])


def _has_row_names(body: list[list[str]]) -> bool:
    """Return whether the first cells of the rows look like R's row names.

    Those are all different, and are either words or row numbers, perhaps with some rows filtered out.
    """
    firsts = [cells[0].strip() for cells in body]
    if len(firsts) < 2 or len(set(firsts)) < len(firsts):
        return False
    are_counted = firsts == [str(n) for n in range(1, len(body) + 1)]
    are_filtered = len(body) >= _FEWEST_NUMBERED_ROWS and all(map(str.isdecimal, firsts))
    return are_counted or are_filtered or not any(map(numbers.is_number, firsts))


def _full_header(table: Table, header: list[str], data: list[Row], width: int) -> list[str]:
    """Return the header, with a blank name added for R's row names. Refuse data that is wider than that."""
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
    """Add notes on how a header's lower rows were read, and record their cells as other column names."""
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
        whole_rows = (_padded(cells, used[-1] + 1) for cells in spellings)
        table.other_names = [[cells[position] for position in used] for cells in whole_rows]


def _mark_side_block(table: Table, used: list[int], body: list[list[str]]) -> None:
    """Mark as "aside" the columns that are a separate block beside the table, such as a legend.

    Those lie beyond an empty column, and are filled in under a quarter of the rows of ``body``. ``used`` has
    the positions of the non-empty columns.
    """
    after_gaps = [n for n in range(1, len(used)) if used[n] > used[n - 1] + 1]
    if not after_gaps:
        return
    start = after_gaps[0]
    rows_beside = [cells for cells in body if count_filled(cells[used[start] :])]
    if rows_beside and len(rows_beside) < len(body) / 4:
        table.declared |= dict.fromkeys(table.names[start:], "aside")


def _could_be_data(header: list[str], sample: Sample) -> bool:
    """Return whether a data row might equal the header, since each name would fit its own column."""
    for cell, column in sample.filled_cells(header):
        if column.numeric and not is_figure(cell):
            return False
        if column.has_few_values and key(cell) not in column.counts:
            return False
    return True


def _omits_last_cells(data: list[Row], length: int, sample: Sample) -> bool:
    """Return whether the file habitually leaves out empty cells at the end of a row.

    That shows as several rows of fewer than ``length`` cells, which otherwise fit the columns.
    """

    def fits(cells: list[str]) -> bool:
        if cells[0].startswith("#"):
            return False
        return all(is_figure(cell) for cell, column in sample.filled_cells(cells) if column.numeric)

    # Short rows below the last whole one may be closing remarks.
    last_whole = max((n for n, row in enumerate(data) if len(row.cells) >= length), default=len(data))
    short = [row.cells for row in data[:last_whole] if len(row.cells) < length]
    fitting = [cells for cells in short if fits(cells)]
    return len(fitting) >= max(_HABITUAL_ROWS, 0.9 * len(short))


def _usual_width(rows: list[Row]) -> int:
    """Return the commonest number of cells in a row, leaving out the first quarter, which may be titles."""
    counts = Counter(len(row.cells) for row in rows[len(rows) // 4 :])

    def support(width: int) -> tuple[int, int]:
        votes_per_row = min(width, 2)  # a row of one cell is often a remark, so it counts half
        return counts[width] * votes_per_row, width

    return max(counts, key=support)


def _note_titles(table: Table, titles: list[Row]) -> None:
    """Count the skipped title rows in a note that quotes the first of them."""
    for line, cells in titles:
        title = " ".join(cell for cell in cells if cell.strip())
        table.notes.count("titles_skipped", table.place, 1, table.at(line).showing(title), "--skip-rows")


def _used_positions(table: Table, parts: _Parts, names: list[str], body: list[list[str]]) -> list[int]:
    """Return the positions in a row that are columns, since they have a name or a value in ``body``."""
    used = [position for position, cells in enumerate(zip(names, *body)) if any(map(str.strip, cells))]
    if not used:
        line, cells = parts.data[0]
        raise Refusal("no_usual_row", place=table.where(line), cells=len(cells), width=len(names))
    if parts.header:
        return used
    # Without names, columns go by position, so an empty one keeps its place. Only a sheet has a margin.
    first = used[0] if table.unit == "row" else 0
    return list(range(first, used[-1] + 1))


def find(table: Table, head: list[Row]) -> Heading:
    """Find the header and the columns in ``head``, the first rows of a file, and return that layout.

    This also names the columns of ``table``, and adds notes on the rows that are skipped.
    """
    options = table.options
    skipped = options.skip_rows or 0
    rows = [row for row in head if row.line > skipped and count_filled(row.cells)]
    if not rows:
        raise Refusal("no_rows", file=table.name)
    width = _usual_width(rows)
    parts = _divide(rows, width, options)
    _note_titles(table, parts.titles)

    body = [row.cells for row in parts.data if len(row.cells) == width]
    names = []
    if parts.header:
        names = _names_in([row.cells for row in parts.header])
        names = _full_header(table, names, parts.data, width)
        width = max(width, _length(names))
    names = _padded(names, width)
    body = [_padded(cells, width) for cells in body]
    used = _used_positions(table, parts, names, body)
    table.named = bool(parts.header)
    table.set_names([names[position] for position in used])
    _note_lower_rows(table, parts.header, used)
    _mark_side_block(table, used, body)

    sample = Sample([row for row in parts.data if row.cells != names], width, options)
    repeated = None
    if parts.header and not _could_be_data(names, sample):
        repeated = [names[position].strip() for position in used]
    first_line = _line_after(table, parts.header[-1]) if parts.header else parts.data[0].line
    return Heading(
        first_line=first_line,
        width=width,
        used=used,
        columns=[sample.columns[position] for position in used],
        repeated=repeated,
        omits_last_cells=options.keep_all_rows or _omits_last_cells(parts.data, used[-1] + 1, sample),
    )


def _line_after(table: Table, row: Row) -> int:
    """Return the number of the line after a row. In a text file, line breaks in its cells count too."""
    if table.unit != "line":
        return row.line + 1
    return row.line + 1 + sum(cell.count("\n") for cell in row.cells)
