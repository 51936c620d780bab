"""Where a table starts: telling titles, the header and a row of units from the data."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, repeat, takewhile

from rosenblatt.formats import dates, numbers
from rosenblatt.formats.names import key
from rosenblatt.formats.notes import counted, listed, quoted
from rosenblatt.formats.table import NO_NUMBER, Table

Row = tuple[int, list[str]]  # a line's number, and its cells
HEAD_ROWS = 300
_TITLE_ROWS = 30
_FRACTION = re.compile(r" *[-+−]?\d+/\d+ *")
_UNIT = re.compile(r"|[(\[].*[)\]]|.{0,3}|.{0,8}[%°/²³$€₩].{0,6}|years?|days?|hours?|count|units?|text", re.I)


@dataclass
class Heading:
    first_line: int  # of the data
    width: int  # cells in a row as the file has it, with any trailing separators
    used: list[int]  # the positions that are columns
    header: list[str] | None
    numeric: list[bool]  # for each column, judging by the first rows
    dense_text: list[bool]  # a column of words that is nearly always filled


def is_figure(cell: str) -> bool:
    return numbers.is_number(cell) or bool(dates.readings(cell) or _FRACTION.fullmatch(cell))


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _trimmed(cells: list[str]) -> int:
    return max((n for n, cell in enumerate(cells, 1) if cell.strip()), default=0)


class _Judge:
    """Weighs whether a row belongs with the rows below it."""

    def __init__(self, below: list[Row], width: int, gaps: set[str]) -> None:
        self.gaps, self.width = gaps, width
        below = below[: max(20, 20_000 // width)]
        columns = [[cells[j].strip() for _, cells in below if j < len(cells)] for j in range(width)]
        columns = [[cell for cell in column if cell.lower() not in gaps] for column in columns]
        self.numeric = [sum(map(is_figure, column)) > len(column) / 2 for column in columns]
        self.words = [
            Counter() if numeric else Counter(map(key, column))
            for column, numeric in zip(columns, self.numeric)
        ]
        self.dense_text = [words.total() > 0.9 * len(below) for words in self.words]
        self.fractions = any("." in cell for column in columns for cell in column)
        self.last = (
            set(columns[-1]) if len(columns[-1]) >= 4 * len(set(columns[-1])) else None
        )  # its few values

    def unlike(self, cells: list[str]) -> int:
        """Above 0 for names or units, below 0 for data."""
        cells = [cell.strip() for cell in cells[: self.width]]
        figures = [float(next(iter(forms.values()))) for cell in cells if (forms := numbers.spelled(cell)[0])]
        # Years, wavelengths and pandas' own 0, 1, 2 name columns too.
        steps = {b - a for a, b in pairwise(figures)}
        series = len(figures) > 1 and min(steps) > 0 and (len(steps) == 1 or len(figures) > 7)
        series = series and (len(figures) > 2 or 1900 <= figures[0] <= 2100)
        if (
            figures == list(range(self.width))
            and self.width > 2
            and (self.fractions or (self.last and cells[-1] not in self.last))
        ):
            return 1
        score = 0
        for cell, numeric, words in zip(cells, self.numeric, self.words):
            if cell.lower() in self.gaps:
                continue
            if numeric:
                score += -(not series) if is_figure(cell) else 1
            elif key(cell) in words:
                score -= 2
            elif words.total() >= max(6, 3 * len(words)):
                score += 1
        return score


def _pick_header(table: Table, rows: list[Row], width: int) -> tuple[int | None, int]:
    """The positions in ``rows`` of the header, if any, and of the first row of data."""
    options, gaps = table.options, {*table.options.gaps, *NO_NUMBER}
    used = max(filled(cells) for _, cells in rows)

    def is_title(row: Row) -> bool:
        cells = row[1]
        if cells[0].lstrip().startswith("#") and len(cells) != width:
            return True
        first = next(cell for cell in cells if cell.strip())
        if len(cells) < used - 1 or (len(cells) < used and filled(cells) == 1):
            return not numbers.is_number(first) or filled(cells) == 1 and len(first) == 4  # a year
        return filled(cells) == 1 and used > 2 and not is_figure(first) and not cells[-1].strip()

    skipping = options.skip_rows is None
    start = len(list(takewhile(is_title, rows[:-1]))) if skipping else 0
    ahead = range(start, min(start + _TITLE_ROWS if skipping else 1, len(rows)))
    # The later rows stand for the data, since the first few are in question.
    judge = _Judge(rows[start + max(1, min(_TITLE_ROWS, (len(rows) - start) // 3)) :], width, gaps)
    if options.header is False:
        return None, start
    expected = {key(name) for name in options.expected or ()}
    header = next(
        (n for n in ahead if len(expected & set(map(key, rows[n][1]))) > min(len(expected), used) / 2), None
    )
    if header is None:
        # Names, and above them perhaps lines like "Exported:,2024-03-05" that are mostly empty.
        def above_data(n: int) -> bool:
            cells = rows[n][1]
            return judge.unlike(cells) > 0 or (
                filled(cells) < used
                and not numbers.is_number(cells[0])
                and (filled(cells) <= used / 2 or len(cells) < width or cells[0].rstrip().endswith(":"))
            )

        leading = [n for n in takewhile(above_data, ahead) if judge.unlike(rows[n][1]) > 0]
        if leading:
            most = max(filled(rows[n][1]) for n in leading)
            full = [n for n in leading if filled(rows[n][1]) >= most - (not rows[n][1][0].strip())]
            header = min(
                full,
                key=lambda n: (any(map(is_figure, rows[n][1])) and n < full[-1], len(set(rows[n][1])) < most),
            )
        else:
            cells = rows[start][1]
            wordy = judge.unlike(cells) == 0 and not any(map(is_figure, cells)) and options.expected != ()
            if not (options.header or wordy):
                return None, start
            header = start
    data = header + 1
    while (
        data < len(rows) - 1
        and not options.keep_all_rows
        and _is_units(rows[data][1], rows[header][1], judge)
    ):
        data += 1
    return header, data


def _is_units(cells: list[str], header: list[str], judge: _Judge) -> bool:
    under_figures = [cell.strip() for cell, numeric in zip(cells, judge.numeric) if numeric]
    words = [cell for cell in under_figures if cell.lower() not in judge.gaps]
    if cells == header or not words or any(map(is_figure, words)) or judge.unlike(cells) <= 0:
        return False
    return len(words) > 1 or all(_UNIT.fullmatch(cell.strip()) for cell in cells)


def find(table: Table, head: list[Row]) -> Heading:
    """Judge the first rows, name the table's columns, and say what was assumed."""
    options, unit = table.options, table.unit
    rows = [row for row in head if row[0] > (options.skip_rows or 0) and filled(row[1])]
    if not rows:
        raise ValueError(f"{table.name} has no rows.")
    widths = Counter(len(cells) for _, cells in rows[len(rows) // 4 :])
    width = max(widths, key=lambda n: (widths[n] * min(n, 2), n))
    at, data = _pick_header(table, rows, width)
    for line, cells in rows[: data if at is None else at]:
        title = quoted(" ".join(cell for cell in cells if cell.strip()))
        table.notes.count(f"{table.name}: title rows skipped (--skip-rows)", 1, f"{unit} {line}, {title}")
    body = [cells for _, cells in rows[data:] if len(cells) == width]
    header = None if at is None else list(rows[at][1])
    for line, cells in rows[data if at is None else at + 1 : data]:
        if header and any(below.strip() and not top.strip() for top, below in zip(header, cells)):
            header = _joined(header, cells)
            table.notes.add(f"{table.where(line)}: read as the header's second row (--keep-all-rows).")
        else:
            units = quoted(", ".join(cell for cell in cells if cell.strip()))
            table.notes.add(f"{table.where(line)}: skipped as a row of units, {units} (--keep-all-rows).")
    if header is not None:
        ends = {_trimmed(cells) for cells in body}
        if (
            len(header) == width - 1
            and ends == {width}
            and len({cells[0] for cells in body}) == len(body) > 1
        ):
            if not _row_names(body):
                raise _wider(table, rows[data][0], width, len(header))
            header.insert(0, "")  # R writes no name over its row names
        elif max(ends, default=0) > len(header):
            line = next(line for line, cells in rows[data:] if _trimmed(cells) > len(header))
            raise _wider(table, line, width, len(header))
        width = max(width, _trimmed(header))
        header = (header + [""] * width)[:width]
        body = [(cells + [""] * width)[:width] for cells in body]
    used = [
        j for j in range(width) if any(cells[j].strip() for cells in (body + [header] if header else body))
    ]
    if not used:
        raise ValueError(
            f"{table.where(rows[data][0])}: the row has {counted(len(rows[data][1]), 'cell')} "
            f"where those above have {width}. Say where the table starts (--skip-rows)."
        )
    if header is None:  # without names, an empty column keeps its place
        used = list(range(used[0] if unit == "row" else 0, used[-1] + 1))
    table.named = header is not None
    table.set_names([header[j] if header else "" for j in used])
    _note_side_block(table, used, body)
    judge = _Judge(rows[data:], width, {*options.gaps, *NO_NUMBER})
    first_line = rows[data][0] if data < len(rows) else rows[-1][0] + 1
    return Heading(
        first_line,
        width,
        used,
        header and [header[j] for j in used],
        [judge.numeric[j] for j in used],
        [judge.dense_text[j] for j in used],
    )


def _note_side_block(table: Table, used: list[int], body: list[list[str]]) -> None:
    """A few cells beyond an empty column are often a summary. They might be data, so they stay."""
    start = next((n for n in range(1, len(used)) if used[n] > used[n - 1] + 1), None)
    if start and 0 < sum(filled(cells[used[start] :]) > 0 for cells in body) < len(body) / 4:
        table.notes.add(
            f"{table.name}: a few cells stand apart from the table, under {listed(table.names[start:])}. "
            "If they are a summary or remarks, leave them out (--ignore)."
        )


def _joined(groups: list[str], names: list[str]) -> list[str]:
    """Names in two rows: the lower one where there is one, after its group's if it is not unique."""
    headings: Iterable[str] = accumulate(groups, lambda before, own: own if own.strip() else before)
    return [
        top if not name.strip() else name if names.count(name) == 1 else f"{group} {name}"
        for top, group, name in zip(groups, headings, chain(names, repeat("")))
    ]


def _row_names(body: list[list[str]]) -> bool:
    firsts = [cells[0].strip() for cells in body]
    return firsts == [str(n) for n in range(1, len(body) + 1)] or not any(map(numbers.is_number, firsts))


def _wider(table: Table, line: int, width: int, names: int) -> ValueError:
    return ValueError(
        f"{table.where(line)}: the row has {counted(width, 'cell')}, but the header names {names}. "
        "Put quotes around cells that hold the separator, or give --separator or --skip-rows."
    )
