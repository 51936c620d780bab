"""Recognising a corpus that was saved as a table: its header line, and columns that number its sentences."""

import re
from itertools import groupby
from typing import NamedTuple

from rosenblatt.tagging.corpora.lines import cells_of, commonest_width

# The names that headers give to columns, once they are in lower case and without signs or spaces.
TOKEN_NAME = re.compile("(word|token|form|text)s?|단어|토큰|어절")
TAG_NAME = re.compile(
    "(ner|ne|bio|iob2?|[ux]?pos|chunk|entity|gold|true)?(tags?|labels?)?|predicted|태그|라벨|레이블|품사|개체명"
)
_SENTENCE_NAME = re.compile("(sentence|sent|s(?=id)|문장)(id|idx|index|no|nr|num|number|번호)?")
_DOCUMENT_NAME = re.compile("(document|doc|문서)(id|idx|index|no|nr|num|number|번호)?")

_SEARCHED_LINES = 8  # a header may stand below a title of a few lines


class Header(NamedTuple):
    """The line that names the columns of a corpus."""

    position: int  # among the lines that are not blank, from 0. Those above it are a title
    separator: str
    names: list[str]


def columns_named(names: list[str], pattern: re.Pattern) -> list[int]:
    """Return the columns whose ``names`` match the pattern, ignoring letter case, spaces and punctuation."""
    columns = []
    for column, name in enumerate(names):
        plain_name = re.sub(r"[\W_]", "", name.lower())
        if plain_name and pattern.fullmatch(plain_name):
            columns.append(column)
    return columns


def _is_header(header: Header, lines: list[str]) -> bool:
    """Return True if a candidate header names a corpus's columns, and the other ``lines`` bear that out.

    Its names must include a column of tokens and one of tags or sentence IDs. It must also have as many cells
    as most lines below it, and not look like one of them.
    """
    position, separator, names = header
    token_columns = columns_named(names, TOKEN_NAME)
    sentence_columns = columns_named(names, _SENTENCE_NAME)
    other_columns = columns_named(names, TAG_NAME) + sentence_columns
    has_tokens_and_more = token_columns and other_columns
    has_sentence_rows = sentence_columns and len(other_columns) == 2 and len(names) == 2  # as "sentence,tags"
    if not has_tokens_and_more and not has_sentence_rows:
        return False
    # Between spaces, any short sentence about words and tags could pass, so every name must be known.
    if separator == " " and len(token_columns + other_columns) < len(names):
        return False

    # The line is data if a full row stands above it, or if one of its "names" recurs as a cell below it.
    rows_above = [cells_of(line, separator) for line in lines[:position] if not line.startswith("#")]
    if any(len(row) == len(names) and all(row) for row in rows_above):
        return False
    lines_below = [line for line in lines[position + 1 :] if line.strip(separator)]
    rows_below = [cells_of(line, separator, quoted_tabs=True) for line in lines_below]
    for row in rows_below:
        if row != names and any(
            column < len(row) and row[column] == names[column] for column in other_columns
        ):
            return False

    if not rows_below:
        return len(names) > 2  # a lone line of two cells may be a token and its tag
    width, _ = commonest_width(rows_below)
    return width == len(names)


def find_header(lines: list[str]) -> Header | None:
    """Return the header, such as "Sentence #,Word,Tag", among a corpus's first lines, or None."""
    for position, line in enumerate(lines[:_SEARCHED_LINES]):
        for separator in "\t,; ":
            candidate = Header(position, separator, cells_of(line, separator, quoted_tabs=True))
            if _is_header(candidate, lines):
                return candidate
    return None


def _count_ids(cells: list[str]) -> int:
    """Return how many sentence IDs a column's cells hold, or 0 if the cells do not look like sentence IDs.

    An ID has a digit, fills one unbroken run of rows, and covers two rows or more on average.
    """
    ids = [cell for cell, _ in groupby(filter(None, cells))]
    have_digits = all(re.search("[0-9]", cell) for cell in ids)
    are_distinct = len(set(ids)) == len(ids)
    if have_digits and are_distinct and len(cells) >= 2 * len(ids):
        return len(ids)
    return 0


def sentence_id_columns(rows: list[list[str]], names: list[str], blank_lines: int) -> list[int]:
    """Return the columns of a corpus in which a change of value starts a new sentence.

    ``names`` is the header, or empty. ``blank_lines`` counts the blank lines between the ``rows``.
    """
    named_columns = columns_named(names, _SENTENCE_NAME)
    if named_columns:
        return named_columns + columns_named(names, _DOCUMENT_NAME)
    if not rows or len(rows[0]) < 3:
        return []
    candidates = [0]
    if all(row[0].isdecimal() for row in rows):  # the first column may only number the rows
        candidates.append(1)
    for column in candidates:
        # With as many blank lines as IDs, blank lines end the sentences, and the IDs are those of documents.
        if _count_ids([row[column] for row in rows]) > blank_lines:
            return [column]
    return []
