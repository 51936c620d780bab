"""Guessing which character separates the cells of a delimited text file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, NamedTuple

from rosenblatt import limits
from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Table
from rosenblatt.formats.tidy.header_rules import count_filled
from rosenblatt.messages import Refusal

ONE_COLUMN = "\x1f"  # the separator of a file with one column: a control code that text does not hold
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " ", "none": ONE_COLUMN}
_CANDIDATES = "\t;|,"  # of those that fit equally well, the first is taken
_FEWEST_LINES = 10  # a guess looks at this many lines,
_SAMPLE_CHARACTERS = 2**19  # or at as many more as fit in this size
_SAMPLE_CELLS = 2000


def csv_reader(lines: list[str], separator: str, quotes: bool, strict: bool) -> Iterator[list[str]]:
    """Return the standard library's CSV reader for the lines.

    Without ``quotes``, " is an ordinary character. With ``strict``, a misplaced quote raises ``csv.Error``.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_BYTES))
    if separator == " ":
        lines = [line.replace("\t", " ").strip(" \n") + "\n" for line in lines]
    quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
    return csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict)


def ended_in_quotes(error: csv.Error) -> bool:
    """Return whether a CSV error means only that the lines ran out inside a quoted cell."""
    return "end of data" in str(error)


def is_strict_table(lines: list[str], separator: str) -> bool:
    """Return whether the lines are valid CSV under the separator, in rows of one width above 1."""
    widths = set()
    try:
        for cells in csv_reader(lines, separator, quotes=True, strict=True):
            if len(cells) > 1 or count_filled(cells):
                widths.add(len(cells))
    except csv.Error as error:
        if not ended_in_quotes(error):
            return False
    return len(widths) == 1 and min(widths) > 1


def separator_by_name(name: str) -> str | None:
    """Return the separator that a file's extension promises, or None if it promises none."""
    extension = PurePath(name.lower().removesuffix(".gz")).suffix
    return {".csv": ",", ".tsv": "\t", ".tab": "\t"}.get(extension)


def parse_separator(given: str) -> str:
    """Return the character that a value of ``--separator`` stands for, such as ";" for "semicolon"."""
    separator = SEPARATORS.get(given.lower(), given.replace("\\t", "\t"))
    if len(separator) > 1 or separator in '"\r\n' or not separator.isascii():
        raise Refusal("bad_separator", names=list(SEPARATORS))
    return separator


def _commas_are_decimal(lines: list[str], separator: str) -> bool:
    """Return whether, if the lines are split at ``separator``, all commas below the first are in numbers."""
    rows = csv_reader(lines, separator, quotes=True, strict=False)
    cells = chain.from_iterable(islice(rows, 1, None))
    return all(numbers.is_number(cell) for cell in cells if "," in cell)


class _SeparatorFit(NamedTuple):
    """How well a separator splits some lines into a table."""

    even_rows: float  # the share of rows that have the commonest width
    clean_cells: float  # the share of cells in which no other separator is left


def _fit(lines: list[str], separator: str) -> _SeparatorFit:
    """Return how well a separator fits the lines, with or without quoting, whichever is better."""
    best = _SeparatorFit(0.0, 0.0)
    for quotes in (True, False):
        rows = [cells for cells in csv_reader(lines, separator, quotes, strict=False) if count_filled(cells)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        if not widths or len(rows) < min(2, len(lines)):
            continue
        later_rows = rows[len(rows) // 2 :]
        sample = list(islice(chain.from_iterable(later_rows), _SAMPLE_CELLS))
        clean = [cell for cell in sample if numbers.is_number(cell) or not re.search("[\t;|,]", cell)]
        fit = _SeparatorFit(even_rows=max(widths.values()) / len(rows), clean_cells=len(clean) / len(sample))
        best = max(best, fit)
    return best


def _best_fitting(lines: list[str], candidates: Sequence[str], has_extension: bool) -> str:
    """Return the candidate separator that fits the lines best, a space if that fits better, or ONE_COLUMN.

    ``has_extension`` says that the file is named .csv or .tsv.

    A separator scores mainly by the share of rows that it splits into the same number of cells, and a little
    by the share of cells that it leaves free of other separators.
    """
    lines = [line for line in lines if not line.startswith("#")] or lines
    fits = {separator: _fit(lines, separator) for separator in candidates}
    best = max(candidates, key=lambda separator: fits[separator].even_rows + fits[separator].clean_cells / 4)
    fit = fits[best]
    spaces = _fit(lines, " ")
    # Spaces occur inside cells too, so they must beat the best separator by a wide margin.
    spaces_lead = spaces.clean_cells > fit.clean_cells + 0.2 or spaces.even_rows > 2 * fit.even_rows
    spaces_are_even = spaces.even_rows >= max(fit.even_rows, 0.6)
    has_one_name = has_extension and len(lines) > 0 and len(lines[0].split()) == 1
    if spaces_lead and spaces_are_even and not has_one_name:
        return " "
    return best if fit.even_rows > 0.3 else ONE_COLUMN


def _filled_lines(table: Table, lines: list[str]) -> list[str]:
    """Return the lines that are neither blank nor skipped by ``--skip-rows``."""
    skipped = table.options.skip_rows or 0
    return [line for line in lines[skipped:] if line.strip()]


def guess_separator(table: Table, lines: list[str]) -> str:
    """Return the separator under which a file's first lines are a strict table, or else the best fit."""
    lines = _filled_lines(table, lines)
    trained_names = map(key, table.options.expected or ())
    if lines and key(lines[0].strip().strip('"')) in trained_names:  # the whole header is one name
        return ONE_COLUMN
    longest = max(map(len, lines), default=1)
    lines = lines[: max(_FEWEST_LINES, _SAMPLE_CHARACTERS // longest)]
    strict = [separator for separator in _CANDIDATES if is_strict_table(lines, separator)]
    promised = separator_by_name(table.name)
    not_commas = [separator for separator in strict if separator != ","]
    if promised == "," and any(_commas_are_decimal(lines, separator) for separator in not_commas):
        strict = not_commas
    if promised and promised in strict:
        return promised
    may_be_spaces = strict == [","] and _commas_are_decimal(lines, " ")
    if len(strict) == 1 and not may_be_spaces:
        return strict[0]
    return _best_fitting(lines, strict or _CANDIDATES, has_extension=promised is not None)


def are_plain_texts(table: Table, lines: list[str]) -> bool:
    """Return whether each line is one whole text to predict from, with no header and no separator.

    That needs a model whose only column is text, and lines that neither name that column nor form a table.
    """
    options = table.options
    if not (options.only_text and options.every_row):
        return False
    if options.header or separator_by_name(table.name):
        return False
    lines = _filled_lines(table, lines)
    if any("\t" in line for line in lines):
        return False
    first_cells = (cell for line in lines[:_FEWEST_LINES] for cell in re.split("[;|,]", line))
    if key(options.only_text) in (key(cell.strip(' "\n')) for cell in first_cells):
        return False
    # A few sentences may each have one comma by chance, but then a space follows it.
    is_prose = len(lines) < _FEWEST_LINES and not re.search(r'[;|,](?! )|"', "".join(lines))
    return is_prose or not any(is_strict_table(lines, separator) for separator in ";|,")
