"""Reading CSV, TSV and whitespace-separated text.

Arrow parses a block in which every line is plainly one row. Any other block goes through the strict
reader of the standard library, which knows each row's line.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rosenblatt import limits
from rosenblatt.formats.files import Block, Input
from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.formats.tidy import heading, tidying
from rosenblatt.formats.tidy.header_rules import Row, count_filled
from rosenblatt.messages import Message, Refusal

_NONE = "\x1f"  # the separator of a file with one column
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " ", "none": _NONE}
_TELLING_LINES, _TELLING_CHARACTERS = 10, 2**19  # enough to show the separator
_HEAD_CHARACTERS = 2**20


def _reader(lines: list[str], separator: str, quotes: bool, strict: bool) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    if separator == " ":
        lines = [line.replace("\t", " ").strip(" \n") + "\n" for line in lines]
    return csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )


def _lines(block: str) -> list[str]:
    return [line + "\n" for line in block.removesuffix("\n").split("\n")]


def is_strict_table(lines: list[str], separator: str) -> bool:
    """True if the lines are valid CSV under this separator, with rows of one width and several columns."""
    widths = set()
    try:
        for cells in _reader(lines, separator, quotes=True, strict=True):
            if len(cells) > 1 or count_filled(cells):
                widths.add(len(cells))
    except csv.Error as error:
        if "end of data" not in str(error):  # the lines may stop inside a quoted cell
            return False
    return len(widths) == 1 and min(widths) > 1


def separator_by_name(name: str) -> str | None:
    """Return the separator that a file's extension promises."""
    ending = PurePath(name.lower().removesuffix(".gz")).suffix
    return {".csv": ",", ".tsv": "\t", ".tab": "\t"}.get(ending)


def _commas_are_decimal(lines: list[str], separator: str) -> bool:
    """True if, under this separator, every comma below the first line stands inside a number."""
    cells = chain.from_iterable(islice(_reader(lines, separator, True, False), 1, None))
    return all(numbers.is_number(cell) for cell in cells if "," in cell)


class _Fit(NamedTuple):
    even_rows: float  # the share of rows that have the commonest width
    clean_cells: float  # the share of cells in which no other separator is left


def _fit(lines: list[str], separator: str) -> _Fit:
    """Return how well a separator fits the lines, with or without quoting, whichever is better."""
    best = _Fit(0.0, 0.0)
    for quotes in (True, False):
        rows = [cells for cells in _reader(lines, separator, quotes, False) if count_filled(cells)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if widths and len(rows) >= min(2, len(lines)):
            cells = list(islice(chain.from_iterable(rows[len(rows) // 2 :]), 2000))
            clean = sum(numbers.is_number(cell) or not re.search("[\t;|,]", cell) for cell in cells)
            best = max(best, _Fit(max(widths.values()) / len(rows), clean / len(cells)))
    return best


def _guess_separator(table: Table, lines: list[str]) -> str:
    """Return the separator under which the lines are a strict table; failing that, the one that fits best."""
    lines = [line for line in lines[table.options.skip_rows or 0 :] if line.strip()]
    if lines and key(lines[0].strip().strip('"')) in map(key, table.options.expected or ()):
        return _NONE
    lines = lines[: max(_TELLING_LINES, _TELLING_CHARACTERS // max(map(len, lines), default=1))]
    strict = [separator for separator in "\t;|," if is_strict_table(lines, separator)]
    promised = separator_by_name(table.name)
    if promised == "," and any(_commas_are_decimal(lines, other) for other in strict if other != ","):
        strict = [other for other in strict if other != ","]
    if promised and promised in strict:
        return promised
    if len(strict) == 1 and not (strict == [","] and _commas_are_decimal(lines, " ")):
        return strict[0]
    lines = [line for line in lines if not line.startswith("#")] or lines
    fits = {separator: _fit(lines, separator) for separator in "\t;|, "}
    best = max(strict or "\t;|,", key=lambda mark: fits[mark].even_rows + fits[mark].clean_cells / 4)
    fit = fits[best]
    spaces = fits[" "]
    spaces_lead = spaces.clean_cells > fit.clean_cells + 0.2 or spaces.even_rows > 2 * fit.even_rows
    names_one_column = promised and lines and len(lines[0].split()) == 1
    if spaces_lead and spaces.even_rows >= max(fit.even_rows, 0.6) and not names_one_column:
        return " "
    return best if fit.even_rows > 0.3 else _NONE


def _are_plain_texts(table: Table, lines: list[str]) -> bool:
    """True if a model of one text column is given lines that neither name that column nor form a table."""
    options = table.options
    if not (options.only_text and options.every_row) or options.header or separator_by_name(table.name):
        return False
    lines = [line for line in lines[options.skip_rows or 0 :] if line.strip()]
    cells = (cell for line in lines[:_TELLING_LINES] for cell in re.split("[;|,]", line))
    if any("\t" in line for line in lines) or key(options.only_text) in (
        key(cell.strip(' "\n')) for cell in cells
    ):
        return False
    # A few sentences may each have one comma by chance, but then a space follows it.
    is_prose = len(lines) < _TELLING_LINES and not re.search(r'[;|,](?! )|"', "".join(lines))
    return is_prose or not any(is_strict_table(lines, separator) for separator in ";|,")


class _Parser:
    def __init__(self, table: Table, separator: str) -> None:
        self.table = table
        self.separator = separator
        self.quotes = table.options.quotes is not False
        quoted = '"(?:[^"\n]|"")*"'
        bare = f' *(?:[^" {re.escape(separator)}\n][^{re.escape(separator)}\n]*)?'
        self._well_quoted = f"^(?:(?:{quoted}|{bare})[{re.escape(separator)}\n])*$".replace("\\\t", "\t")

    def _is_well_quoted(self, block: str) -> bool:
        """True if every quote that opens a cell is closed on the same line."""
        return '"' not in block or pc.match_substring_regex(block + "\n", self._well_quoted).as_py()

    def settle_quotes(self, block: str, first: int) -> None:
        """Stop reading " as a quote if it misfits. Tab-separated files are often written with no quoting."""
        if self.separator not in ("\t", _NONE) or self.table.options.quotes is not None or not self.quotes:
            return
        if self._is_well_quoted(block):
            return
        lines = _lines(block)
        widths = Counter(line.count("\t") for line in lines if line.strip())
        try:
            rows = Counter(len(cells) for cells in _reader(lines, self.separator, True, True) if cells)
            uneven_lines, uneven_rows = (counts.total() - max(counts.values()) for counts in (widths, rows))
            quotes_are_text = self.separator == "\t" and uneven_lines < uneven_rows
        except csv.Error as error:
            quotes_are_text = (
                "end of data" not in str(error) or len(widths) == 1 or len(block) < _HEAD_CHARACTERS
            )
        if quotes_are_text:
            self.quotes = False
            kind = "quotes_ordinary_from" if first > 1 else "quotes_ordinary"
            self.table.notes.add(kind, self.table.place, "--quotes", line=first)

    def rows(self, lines: list[str], first: int, last: bool) -> tuple[list[Row], list[str]]:
        """Parse lines with the standard library. Return the rows, and the lines of an unfinished last row."""
        rows = []
        done = 0
        if self.quotes:  # spaces after a closing quote are as harmless as those before an opening one
            padded = re.compile(rf'(?<=[^"{re.escape(self.separator)}]") +(?={re.escape(self.separator)}|$)')
            lines = [
                padded.sub("", line) if '" ' in line and not _is_valid_line(line, self.separator) else line
                for line in lines
            ]
        reader = _reader(lines, self.separator, self.quotes, True)
        try:
            for cells in reader:
                end = reader.line_num  # type: ignore[attr-defined]
                if end > done + 1 and self._may_swallow_rows(lines[done:end], len(cells)):
                    where = self.table.at(first + done)
                    self.table.notes.count("rows_in_a_cell", self.table.place, 1, where, "--no-quotes")
                rows.append(Row(first + done, cells))
                done = end
        except csv.Error as error:
            if last or "end of data" not in str(error) or sum(map(len, lines[done:])) > limits.LINE_BYTES:
                raise Refusal("open_quote", place=self.table.where(first + done)) from None
        return rows, lines[done:]

    def _may_swallow_rows(self, lines: list[str], width: int) -> bool:
        """True if each line of a quoted cell looks like a whole row, as when two stray quotes meet."""
        whole = all(line.count(self.separator) == width - 1 for line in lines)
        return whole and width > 1 and self.table.options.quotes is None

    def columns(self, block: str, first: int, head: heading.Heading) -> Chunk | None:
        """Parse a block with Arrow. Return None unless every line is plainly one row of the table."""
        if self.separator == " ":
            if '"' in block:
                return None
            block = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", block))
        elif self.quotes and not self._is_well_quoted(block):
            return None
        if self.table.keeps_blank_rows and ("\n\n" in block or block[0] == "\n"):
            return None  # Arrow would not tell a blank line from a row of empty cells
        names = [str(j) for j in range(head.width)]
        data = block.encode()
        try:
            parsed = pa.csv.read_csv(
                pa.BufferReader(data),
                pa.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
                pa.csv.ParseOptions(
                    delimiter=self.separator, quote_char=self.quotes and '"', ignore_empty_lines=False
                ),
                pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        columns = parsed.combine_chunks().to_batches()[0].columns
        unused = set(range(head.width)) - set(head.used)
        if any(pc.max(pc.binary_length(columns[j])).as_py() for j in unused):
            return None
        return Chunk(self.table, [columns[j] for j in head.used], first + np.arange(len(parsed)))


def _is_valid_line(line: str, separator: str) -> bool:
    try:
        return bool(list(_reader([line], separator, True, True)))
    except csv.Error as error:
        return "end of data" in str(error)


def read(table: Table, source: Input, separator: str | None) -> None:
    options = table.options
    encoding = options.encoding or source.encoding(table.notes)
    blocks = source.text(encoding)
    _, block, last = next(blocks, (1, "", True))
    block = block.removeprefix("\ufeff")
    if "\0" in block:
        raise Refusal("binary_data", file=table.name)
    separator = options.separator or separator
    separator = separator and SEPARATORS.get(separator.lower(), separator.replace("\\t", "\t"))
    if separator and (len(separator) > 1 or separator in '"\r\n' or not separator.isascii()):
        raise Refusal("bad_separator", names=list(SEPARATORS))
    if hint := re.match(r'"?sep=([\t -!#-~])"?\n', block, re.I):  # Excel's own first line
        separator = separator or hint[1]
        block = block[hint.end() - 1 :]
    skipped = options.skip_rows or 0
    cut = block.find("\n", _HEAD_CHARACTERS) + 1 or len(block)
    lines = _lines(block[:cut])
    whole = last and cut == len(block) and len(lines) <= skipped + heading.HEAD_ROWS
    lines = lines[: skipped + heading.HEAD_ROWS]
    text_name = options.only_text if not separator and _are_plain_texts(table, lines) else None
    if text_name:
        separator = _NONE
        table.options = replace(options, header=False)
    separator = separator or _guess_separator(table, lines)
    table.decimal = "," if separator == ";" else None
    parser = _Parser(table, separator)
    parser.settle_quotes(block, 1)
    head = heading.find(table, parser.rows(lines[skipped:], skipped + 1, whole)[0])
    word = {mark: word for word, mark in SEPARATORS.items()}.get(separator, "other")
    table.notes.add(
        "text_form",
        table.place,
        encoding=encoding.upper(),
        separator=Message(f"separated_{word}", mark=separator),
        header=table.header_form,
    )
    if text_name and options.expected:
        table.named = True
        table.set_names([text_name])
    body = "".join(block.split("\n", head.first_line - 1)[head.first_line - 1 :])
    table.chunks = _chunks(parser, head, chain([Block(head.first_line, body, last)], blocks))


def _chunks(parser: _Parser, head: heading.Heading, blocks: Iterator[Block]) -> Iterator[Chunk]:
    unfinished: list[str] = []
    for first, block, last in blocks:
        first = first - len(unfinished)
        block = "".join(unfinished) + block
        unfinished = []
        block = block.rstrip("\n") + "\n" if last else block
        if block == "\n":
            continue
        parser.settle_quotes(block, first)
        if last:
            parser.table.lines = first + block.count("\n") - 1
        chunk = parser.columns(block, first, head)
        if chunk is None:
            rows, unfinished = parser.rows(_lines(block), first, last)
            chunk = tidying.rows_to_chunk(parser.table, head, rows, last)
        yield tidying.without_extra_rows(chunk, head, last)
