"""A corpus file as lines of text, and splitting a line into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from rosenblatt.formats.files import Input
from rosenblatt.formats.notes import Notes

NEARLY_ALL = 0.9  # the share of lines that must agree on a guess
BLANK = re.compile("[\\s\u200b\ufeff]*")  # white space, with zero-width spaces and byte order marks
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")+)"')
_HEAD_LINES = 5_000


class CorpusLines(NamedTuple):
    """An open corpus file, as lines of text that keep their line ends."""

    name: str
    encoding: str
    head: list[str]  # the first lines, from which the format is guessed
    lines: Iterator[str]  # all lines, the head included. They can be read only once


def open_lines(path: str, encoding: str | None, notes: Notes) -> CorpusLines:
    """Open a corpus file, or standard input for "-". The ``encoding`` is guessed if it is None."""
    source = Input(path)
    encoding = encoding or source.encoding(notes)
    if encoding.lower().replace("_", "-") == "utf-16":  # the output must keep the byte order
        encoding = "utf-16-be" if source.head.startswith(b"\xfe\xff") else "utf-16-le"
    lines = (line for _, block, _ in source.text(encoding, "") for line in _LINE.findall(block))
    head = list(islice(lines, _HEAD_LINES))
    return CorpusLines(source.name, encoding, head, chain(head, lines))


def _unquoted(cell: str) -> str:
    """Return a cell without the quotes that a spreadsheet put around it, if it has any."""
    match = _QUOTED_CELL.fullmatch(cell)
    if not match:
        return cell
    return match[1].replace('""', '"')


def _csv_cells(line: str, separator: str) -> list[str]:
    """Split a line by the rules of CSV, and drop the empty cells at its end."""
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell of over 128 kB, which the caller reports as a line of the wrong width
        return [line]
    cells = [cell.strip(" ") for cell in cells]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells or [""]


def cells_of(line: str, separator: str, quoted_tabs: bool = False) -> list[str]:
    """Split a line at a space, tab, comma or semicolon, and drop the empty cells at its end.

    Between tabs a quote is usually a token, so quotes around a cell are removed only with ``quoted_tabs``.
    """
    if separator == " ":
        return re.split("[ \t]+", line.strip(" \t"))
    if separator != "\t":
        return _csv_cells(line, separator)
    cells = [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")]
    if quoted_tabs and '"' in line:
        return list(map(_unquoted, cells))
    return cells


def commonest_width(rows: list[list[str]]) -> tuple[int, float]:
    """Return the commonest number of cells in a row (the larger, in a tie), and the share of rows with it."""
    row_counts = Counter(map(len, rows))
    commonest = max(row_counts, key=lambda width: (row_counts[width], width), default=0)
    return commonest, row_counts[commonest] / max(len(rows), 1)


def separator_of(lines: list[str]) -> str:
    """Guess what separates the cells of lines that have no header: a tab, a comma, a semicolon or a space."""
    lines_with_tab = sum("\t" in line.strip(" ") for line in lines)
    if lines_with_tab > len(lines) / 2:
        return "\t"
    width_by_spaces, _ = commonest_width([line.split() for line in lines])
    if width_by_spaces == 1:  # otherwise a comma is more likely a token
        for separator in ",;":
            rows = [cells_of(line, separator) for line in lines if line.strip(separator)]
            width, share = commonest_width(rows)
            if width > 1 and share > NEARLY_ALL:
                return separator
    return " "
