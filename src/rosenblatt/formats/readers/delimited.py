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

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rosenblatt import limits
from rosenblatt.formats.files import Block, Input
from rosenblatt.formats.readers import separators
from rosenblatt.formats.readers.separators import ONE_COLUMN, csv_reader, ended_in_quotes
from rosenblatt.formats.table import Chunk, Table, widening
from rosenblatt.formats.tidy import heading, tidying
from rosenblatt.formats.tidy.header_rules import Row
from rosenblatt.messages import Message, Refusal

_HEAD_CHARACTERS = 2**20  # the start of a file, from which the separator and the header are guessed
_SEPARATOR_HINT = re.compile(r'"?sep=([\t -!#-~])"?\n', re.I)  # a first line such as sep=; for Excel


def _lines(block: str) -> list[str]:
    """Split text at newlines only, unlike ``str.splitlines``. Every line ends in a newline."""
    return [line + "\n" for line in block.removesuffix("\n").split("\n")]


def _count_uneven(widths: Counter[int]) -> int:
    """Return how many rows lack the commonest width, given the number of rows of each width."""
    return widths.total() - max(widths.values())


def _is_valid_line(line: str, separator: str) -> bool:
    """Return whether a line is valid CSV, or would be if later lines closed its last quoted cell."""
    try:
        return bool(list(csv_reader([line], separator, quotes=True, strict=True)))
    except csv.Error as error:
        return ended_in_quotes(error)


class _BlockParser:
    """Parses the blocks of one delimited file, and remembers whether " quotes cells in that file."""

    def __init__(self, table: Table, separator: str) -> None:
        self.table = table
        self.separator = separator
        self.quotes = table.options.quotes is not False
        escaped = re.escape(separator)
        quoted_cell = '"(?:[^"\n]|"")*"'
        bare_cell = f' *(?:[^" {escaped}\n][^{escaped}\n]*)?'
        pattern = f"^(?:(?:{quoted_cell}|{bare_cell})[{escaped}\n])*$"
        self._well_quoted = pattern.replace("\\\t", "\t")  # Arrow's regular expressions take a tab unescaped

    def _is_well_quoted(self, block: str) -> bool:
        """Return whether every quote that opens a cell is closed on the same line."""
        return '"' not in block or pc.match_substring_regex(block + "\n", self._well_quoted).as_py()

    def _quotes_are_text(self, block: str) -> bool:
        """Return whether a tab-separated or one-column block reads better with " as an ordinary character."""
        lines = _lines(block)
        line_widths = Counter(line.count("\t") for line in lines if line.strip())
        try:
            rows = csv_reader(lines, self.separator, quotes=True, strict=True)
            row_widths = Counter(len(cells) for cells in rows if cells)
        except csv.Error as error:
            may_close_in_next_block = ended_in_quotes(error) and len(block) >= _HEAD_CHARACTERS
            return len(line_widths) == 1 or not may_close_in_next_block
        return self.separator == "\t" and _count_uneven(line_widths) < _count_uneven(row_widths)

    def settle_quotes(self, block: str, first_line: int) -> None:
        """Read " as an ordinary character from now on, if the block shows that the file does not quote.

        Only tab-separated and one-column files are tested, since those are often written without quoting.
        """
        is_undecided = self.quotes and self.table.options.quotes is None
        if not is_undecided or self.separator not in ("\t", ONE_COLUMN):
            return
        if not self._is_well_quoted(block) and self._quotes_are_text(block):
            self.quotes = False
            kind = "quotes_ordinary_from" if first_line > 1 else "quotes_ordinary"
            self.table.notes.add(kind, self.table.place, "--quotes", line=first_line)

    def _without_padding(self, lines: list[str]) -> list[str]:
        """Return the lines without spaces after a closing quote, which the strict reader would refuse."""
        escaped = re.escape(self.separator)
        padding = re.compile(rf'(?<=[^"{escaped}]") +(?={escaped}|$)')
        trimmed = []
        for line in lines:
            if '" ' in line and not _is_valid_line(line, self.separator):
                line = padding.sub("", line)
            trimmed.append(line)
        return trimmed

    def rows(self, lines: list[str], first_line: int, is_last: bool) -> tuple[list[Row], list[str]]:
        """Parse lines with the standard library. Return the rows, and the lines of an unfinished last row.

        ``is_last`` says that the file ends with these lines, so that a quote left open is an error.
        """
        if self.quotes:
            lines = self._without_padding(lines)
        reader = csv_reader(lines, self.separator, self.quotes, strict=True)
        rows = []
        start = 0  # the position among the lines at which the next row begins
        try:
            for cells in reader:
                end = reader.line_num  # type: ignore[attr-defined]
                if end > start + 1 and self._may_swallow_rows(lines[start:end], len(cells)):
                    place = self.table.at(first_line + start)
                    self.table.notes.count("rows_in_a_cell", self.table.place, 1, place, "--no-quotes")
                rows.append(Row(first_line + start, cells))
                start = end
        except csv.Error as error:
            is_too_long = sum(map(len, lines[start:])) > limits.LINE_BYTES
            if is_last or is_too_long or not ended_in_quotes(error):
                raise Refusal("open_quote", place=self.table.where(first_line + start)) from None
        return rows, lines[start:]

    def _may_swallow_rows(self, lines: list[str], width: int) -> bool:
        """Return whether each line of a multi-line row looks like a row itself, as after a stray quote."""
        look_whole = all(line.count(self.separator) == width - 1 for line in lines)
        return look_whole and width > 1 and self.table.options.quotes is None

    def _read_with_arrow(self, block: str, width: int) -> pa.Table:
        """Parse a block into ``width`` columns of text. A line of another width raises ``ArrowInvalid``."""
        names = [str(position) for position in range(width)]
        data = block.encode()
        quote = '"' if self.quotes else False
        return pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False),
            pa.csv.ParseOptions(delimiter=self.separator, quote_char=quote, ignore_empty_lines=False),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    def quick_chunk(self, block: str, first_line: int, head: heading.Heading) -> Chunk | None:
        """Parse a block with Arrow. Return None unless every line is plainly one row of the table."""
        if self.separator == " ":
            if '"' in block:
                return None
            block = re.sub(r"[ \t]+", " ", block)
            block = re.sub(r"(?m)^ | $", "", block)
        elif self.quotes and not self._is_well_quoted(block):
            return None
        if self.table.keeps_blank_rows and ("\n\n" in block or block[0] == "\n"):
            return None  # Arrow would not tell a blank line from a row of empty cells
        try:
            parsed = self._read_with_arrow(block, head.width)
        except pa.ArrowInvalid:
            return None
        columns = parsed.combine_chunks().to_batches()[0].columns
        for position in set(range(head.width)) - set(head.used):
            longest_cell = pc.max(pc.binary_length(columns[position])).as_py()
            if longest_cell:  # a value stands outside the table's columns
                return None
        lines = first_line + np.arange(len(parsed))
        return Chunk(self.table, [columns[position] for position in head.used], lines)


def _first_lines(block: str, count: int) -> tuple[list[str], bool]:
    """Return up to ``count`` lines from about the first megabyte of a block, and whether they are all."""
    end = block.find("\n", _HEAD_CHARACTERS) + 1
    if not end:
        end = len(block)
    lines = _lines(block[:end])
    return lines[:count], end == len(block) and len(lines) <= count


def _note_form(table: Table, encoding: str, separator: str) -> None:
    """Add the note that says which encoding and separator were used, and whether there is a header."""
    names = {character: name for name, character in separators.SEPARATORS.items()}
    name = names.get(separator, "other")
    table.notes.add(
        "text_form",
        table.place,
        encoding=encoding.upper(),
        separator=Message(f"separated_{name}", mark=separator),
        header=table.header_form,
    )


def read(table: Table, source: Input, separator: str | None) -> None:
    """Fill in ``table`` from a delimited text file.

    ``separator`` is the one that the format implies, or None to guess. The user's own choice overrides it.
    """
    options = table.options
    encoding = options.encoding or source.encoding(table.notes)
    blocks = source.text(encoding)
    _, block, is_last = next(blocks, Block(1, "", is_last=True))
    block = block.removeprefix("\ufeff")
    if "\0" in block:
        raise Refusal("binary_data", file=table.name)

    separator = options.separator or separator
    if separator:
        separator = separators.parse_separator(separator)
    hint = _SEPARATOR_HINT.match(block)
    if hint:
        separator = separator or hint[1]
        block = block[hint.end() - 1 :]  # the newline stays, so that lines keep their numbers
    skipped = options.skip_rows or 0
    lines, are_all_lines = _first_lines(block, skipped + heading.HEAD_ROWS)
    are_plain_texts = not separator and separators.are_plain_texts(table, lines)
    if are_plain_texts:
        separator = ONE_COLUMN
        table.options = replace(options, header=False)
    separator = separator or separators.guess_separator(table, lines)
    table.decimal = "," if separator == ";" else None

    parser = _BlockParser(table, separator)
    parser.settle_quotes(block, first_line=1)
    first_rows, _ = parser.rows(lines[skipped:], skipped + 1, is_last and are_all_lines)
    head = heading.find(table, first_rows)
    _note_form(table, encoding, separator)
    if are_plain_texts and options.only_text and options.expected:  # the model finds its column by name
        table.named = True
        table.set_names([options.only_text])

    lines_above = head.first_line - 1
    body = "".join(block.split("\n", lines_above)[lines_above:])
    blocks = chain([Block(head.first_line, body, is_last)], blocks)
    table.chunks = _chunks(parser, head, _joined(blocks, widening(head.width)))


def _joined(blocks: Iterator[Block], count: int) -> Iterator[Block]:
    """Yield the blocks' lines in fewer blocks, each made of ``count`` neighbours."""
    while group := list(islice(blocks, count)):
        content = "".join(block.content for block in group)
        yield Block(group[0].first_line, content, group[-1].is_last)


def _chunks(parser: _BlockParser, head: heading.Heading, blocks: Iterator[Block]) -> Iterator[Chunk]:
    """Yield the data rows of each block. A row that a block's end cuts in two moves on to the next block."""
    unfinished: list[str] = []
    for first_line, block, is_last in blocks:
        first_line -= len(unfinished)
        block = "".join(unfinished) + block
        unfinished = []
        if is_last:
            block = block.rstrip("\n") + "\n"
        if block == "\n":
            continue
        parser.settle_quotes(block, first_line)
        if is_last:
            parser.table.lines = first_line + block.count("\n") - 1
        chunk = parser.quick_chunk(block, first_line, head)
        if chunk is None:
            rows, unfinished = parser.rows(_lines(block), first_line, is_last)
            chunk = tidying.rows_to_chunk(parser.table, head, rows, is_last)
        yield tidying.without_extra_rows(chunk, head, is_last)
