"""A corpus file as lines of text, and the cells of a line: separators, a header, and numbered sentences."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple

from rosenblatt.formats.files import Input
from rosenblatt.formats.notes import Notes

NEARLY_ALL = 0.9
BLANK = re.compile("[\\s\u200b\ufeff]*")
# The names that headers give to columns, once they are in lower case and without signs or spaces.
TOKEN_NAME = re.compile("(word|token|form|text)s?|단어|토큰|어절")
TAG_NAME = re.compile(
    "(ner|ne|bio|iob2?|[ux]?pos|chunk|entity|gold|true)?(tags?|labels?)?|predicted|태그|라벨|레이블|품사|개체명"
)
_SENTENCE_NAME = re.compile("(sentence|sent|s(?=id)|문장)(id|idx|index|no|nr|num|number|번호)?")
_DOCUMENT_NAME = re.compile("(document|doc|문서)(id|idx|index|no|nr|num|number|번호)?")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_HEAD_LINES = 5_000
_TITLE_LINES = 8


class CorpusLines(NamedTuple):
    name: str
    encoding: str
    head: list[str]  # the first lines, from which the layout is guessed
    lines: Iterator[str]  # all of them, with their line ends


def open_lines(path: str, encoding: str | None, notes: Notes) -> CorpusLines:
    source = Input(path)
    encoding = encoding or source.encoding(notes)
    if encoding.lower().replace("_", "-") == "utf-16":  # the output must keep the byte order
        encoding = "utf-16-be" if source.head.startswith(b"\xfe\xff") else "utf-16-le"
    lines = (line for _, block, _ in source.text(encoding, "") for line in _LINE.findall(block))
    head = list(islice(lines, _HEAD_LINES))
    return CorpusLines(source.name, encoding, head, chain(head, lines))


def cells_of(text: str, separator: str, quoted_tabs: bool = False) -> list[str]:
    """Split a line, without the empty cells at its end. Between tabs, a quote is usually a token."""
    if separator == " ":
        return re.split("[ \t]+", text.strip(" \t"))
    if separator == "\t":
        cells = [cell.strip(" ") for cell in text.rstrip("\t ").split("\t")]
        if quoted_tabs and '"' in text:
            return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(cell)) else cell for cell in cells]
        return cells
    try:
        cells = [
            cell.strip(" ") for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error:  # a cell of over 128 kB, which the caller reports as a line of the wrong width
        return [text]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells or [""]


def commonest_width(rows: list[list[str]]) -> tuple[int, float]:
    """Return the commonest number of cells in a row, and the share of the rows that have it."""
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda n: (widths[n], n), default=0)
    return width, widths[width] / max(len(rows), 1)


def separator_of(texts: list[str]) -> str:
    """Guess the separator of lines that have no header. Commas count only where spaces give one column."""
    if 2 * sum("\t" in text.strip(" ") for text in texts) > len(texts):
        return "\t"
    if commonest_width([text.split() for text in texts])[0] == 1:
        for separator in ",;":
            width, share = commonest_width(
                [cells_of(text, separator) for text in texts if text.strip(separator)]
            )
            if width > 1 and share > NEARLY_ALL:
                return separator
    return " "


def plain_name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def named(names: list[str], pattern: re.Pattern) -> list[int]:
    """Return the positions of the columns whose names match."""
    return [j for j, name in enumerate(names) if plain_name(name) and pattern.fullmatch(plain_name(name))]


class Header(NamedTuple):
    line: int  # its position among the lines that are not blank; those above it are a title
    separator: str
    names: list[str]


def header_of(texts: list[str]) -> Header | None:
    """Find a line that names a column of tokens, and one of tags or sentences, above lines of its width."""
    for line, text in enumerate(texts[:_TITLE_LINES]):
        for separator in "\t,; ":
            names = cells_of(text, separator, True)
            tokens = named(names, TOKEN_NAME)
            others = named(names, TAG_NAME) + named(names, _SENTENCE_NAME)
            if not (others and (tokens or len(others) == len(names) == 2 and named(names, _SENTENCE_NAME))):
                continue
            above = [cells_of(title, separator) for title in texts[:line] if not title.startswith("#")]
            below = [cells_of(row, separator, True) for row in texts[line + 1 :] if row.strip(separator)]
            is_data = any(len(row) == len(names) and all(row) for row in above) or any(
                row != names and row[j : j + 1] == [names[j]] for row in below for j in others
            )
            # Between spaces, any short sentence about words and tags could pass, so every name must be known.
            is_prose = separator == " " and len(tokens + others) < len(names)
            fits = commonest_width(below)[0] == len(names) if below else len(names) > 2
            if fits and not (is_data or is_prose):
                return Header(line, separator, names)
    return None


def _runs_of_ids(cells: list[str]) -> int:
    """Count a column's runs of equal IDs, or return 0 unless it holds IDs that each stand in a single run."""
    runs = [cell for cell, _ in groupby(filter(None, cells))]
    has_digits = all(re.search("[0-9]", cell) for cell in runs)
    return len(runs) if has_digits and len(set(runs)) == len(runs) and 2 * len(runs) <= len(cells) else 0


def sentence_columns(rows: list[list[str]], names: list[str], blank_lines: int) -> list[int]:
    """Return the columns whose change starts a sentence. ``blank_lines`` counts those between tokens."""
    if found := named(names, _SENTENCE_NAME):
        return found + named(names, _DOCUMENT_NAME)
    if not rows or len(rows[0]) < 3:
        return []
    for j in range(2 if all(row[0].isdecimal() for row in rows) else 1):  # the first may number the rows
        runs = _runs_of_ids([row[j] for row in rows])
        if runs and blank_lines < runs:  # with more blank lines, the IDs are those of documents
            return [j]
    return []
