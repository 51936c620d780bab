"""Telling titles, the header and further header rows from the data below them.

A row is judged by how well it fits the columns of the later rows, never by what its words mean.
"""

import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import filterfalse, pairwise, takewhile, zip_longest
from math import log, sqrt
from typing import NamedTuple

from rosenblatt.formats.spelling import clock, dates, numbers
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import NO_NUMBER, Options

_SAMPLE_CELLS = 20_000
_FEWEST_SAMPLE_ROWS = 10
_NEARLY_ALL = 0.9
_NUMBERS_PER_WORD = 100
_YEARS = range(1900, 2101)
_LONG_SERIES = 8  # so many rising numbers can be names even if their steps differ
_FRACTION = re.compile(r" *[-+−]?\d+/\d+ *")
_UNIT = re.compile(
    rf"[(\[].*[)\]]|.{{0,8}}[%°/²³$€₩].{{0,6}}|{numbers.UNITS}|years?|days?|hours?|count|units?|text", re.I
)
# People type these among numbers, so above numbers they say nothing about the row.
_NO_ANSWER = ("unknown", "missing", "n.a.", "tbd", "미상", "모름", "없음")
# Evidence is in log-odds that a row is a header.
_MOST_HAVE_HEADERS = 2.0
_FIGURE_AS_NAME = -4.0
_NAME_IS_A_VALUE = 0.03


class Row(NamedTuple):
    line: int
    cells: list[str]


@lru_cache(2**14)
def is_figure(cell: str) -> bool:
    """True if the cell is a number, a fraction, a date or a time."""
    if numbers.is_number(cell) or dates.readings(cell) or _FRACTION.fullmatch(cell):
        return True
    return clock.seconds(cell) is not None


def count_filled(cells: list[str]) -> int:
    return len(list(filter(str.strip, cells)))


def first_filled(cells: list[str]) -> str:
    return next(cell for cell in cells if cell.strip())


class SampleColumn:
    """The filled cells of one column, in some rows that are surely data."""

    def __init__(self, cells: list[str], rows: int) -> None:
        self.cells = cells
        self.always_filled = len(cells) > _NEARLY_ALL * rows
        self._words = list(filterfalse(is_figure, filterfalse(numbers.BARE.fullmatch, cells)))
        self.numeric = len(self._words) < len(cells) / 2

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each word occurs. In a column of numbers, only the cells that are no number count."""
        return Counter(map(key, self._words if self.numeric else self.cells))

    @property
    def has_few_values(self) -> bool:
        return not self.numeric and len(self.cells) >= max(6, 3 * len(self.counts))

    @property
    def is_checkbox(self) -> bool:
        return not (self.numeric or self.always_filled) and len(self.counts) == 1

    def surprise(self, word: str) -> float:
        """Return minus the log of the chance that a data row has this word, which no sample row has."""
        seen_once = sum(count == 1 for count in self.counts.values())  # Good and Turing's estimate
        if self.cells and len(word.split()) < min(len(cell.split()) for cell in self.cells):
            seen_once = 0
        return -log((seen_once + 1) / (len(self.cells) + 1))

    def expected_count(self, word: str) -> float:
        """Return the word's count, reduced if it occurs once among words that hardly ever repeat."""
        if (count := self.counts[key(word)]) != 1:
            return count
        words_seen = Counter(self.counts.values())  # Good and Turing's estimate again
        return min(1, (2 * words_seen[2] + 1) / words_seen[1])

    def spans(self, number: float) -> bool:
        values = [value for value in map(numbers.value_of, self.cells) if value is not None]
        return bool(values) and min(values) <= number <= max(values)


class Sample:
    """A sample shows what each column is like, from some rows that are surely data."""

    def __init__(self, rows: list[Row], width: int, options: Options) -> None:
        self.gaps = {*options.gaps, *NO_NUMBER}
        self.width = width
        rows = rows[: max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // width)]
        columns = zip_longest([""] * width, *(row.cells[:width] for row in rows), fillvalue="")
        self.columns = [
            SampleColumn([cell for cell in map(str.strip, cells) if cell.lower() not in self.gaps], len(rows))
            for cells in columns
        ]

    def telling_cells(self, cells: list[str]) -> list[tuple[str, SampleColumn]]:
        """Return a row's cells with their columns, leaving out the ways to write a gap."""
        return [
            (cell, column)
            for cell, column in zip(map(str.strip, cells), self.columns)
            if cell.lower() not in self.gaps and not (column.numeric and cell.lower() in _NO_ANSWER)
        ]

    def _is_pandas_numbering(self, cells: list[str]) -> bool:
        """True if the cells are 0, 1, 2 and so on, as pandas names columns, and the data is unlike that."""
        if self.width <= 2 or len(cells) != self.width:
            return False
        if any(numbers.value_of(cell) != n for n, cell in enumerate(cells)):
            return False
        last = self.columns[-1].cells
        is_no_label = len(last) >= 4 * len(set(last)) > 0 and cells[-1] not in last
        return is_no_label or any("." in cell for column in self.columns for cell in column.cells)

    def _figures_may_be_names(self, cells: list[str]) -> bool:
        """True if the row's numbers rise from left to right, as years or wavelengths in a header do."""
        found = [(numbers.value_of(cell), column) for cell, column in zip(cells, self.columns)]
        figures = [(number, column) for number, column in found if number is not None]
        steps = {later - earlier for (earlier, _), (later, _) in pairwise(figures)}
        if not steps or min(steps) <= 0:
            return False
        if len(figures) == 2:
            return figures[0][0] in _YEARS
        if len(steps) == 1 or len(figures) >= _LONG_SERIES:
            return True
        return all(number.is_integer() and not column.spans(number) for number, column in figures)

    def header_evidence(self, cells: list[str]) -> float:
        """Return how much likelier these cells are as names than as data, in log-odds."""
        if self._is_pandas_numbering(cells):
            return -_FIGURE_AS_NAME
        evidence = 0.0
        as_values = []
        figure_evidence = 0.0 if self._figures_may_be_names(cells) else _FIGURE_AS_NAME
        for cell, column in self.telling_cells(cells):
            if column.numeric and is_figure(cell):
                evidence += figure_evidence
            elif column.numeric:
                # A word among numbers is rare, even if the sample is too small to show that.
                evidence += log(max(len(column.cells), _NUMBERS_PER_WORD) / (column.counts[key(cell)] + 1))
            elif count := column.expected_count(cell):
                odds = _NAME_IS_A_VALUE * len(column.cells) / len(column.counts) / count
                as_values.append(min(0, log(odds)))
            else:
                evidence += column.surprise(cell)
        # Where one column holds its own name, another may well do so too.
        return evidence + sum(as_values) / sqrt(len(as_values) or 1)

    def has_known_value(self, cells: list[str]) -> bool:
        """True if one of the row's words is a value of its column."""
        return any(
            not column.numeric and key(cell) in column.counts for cell, column in self.telling_cells(cells)
        )


def is_title(cells: list[str], width: int, most_filled: int, options: Options) -> bool:
    """True if a row above the table is a comment, too short for the table, or one word in a padded row."""
    if cells[0].lstrip().startswith("#") and len(cells) != width:
        return True
    first = first_filled(cells)
    alone = count_filled(cells) == 1
    if len(cells) < most_filled - 1 or (len(cells) < most_filled and alone):
        return (alone and len(first) == 4) or not numbers.is_number(first)  # a year may be a title
    if options.expected == ():  # the model's table began with data, and so may this one
        return False
    return alone and most_filled > 2 and not cells[-1].strip() and not is_figure(first)


def is_preamble(cells: list[str], most_filled: int, width: int) -> bool:
    """True if the row looks like a remark above a table, such as "Exported:,2024-03-05"."""
    if count_filled(cells) >= most_filled or numbers.is_number(cells[0]):
        return False
    return count_filled(cells) <= most_filled / 2 or len(cells) < width or cells[0].rstrip().endswith(":")


def header_by_shape(rows: list[list[str]], most_filled: int, sample: Sample, options: Options) -> int | None:
    """Return the position of the row that fits the data least, or None if the first row is data."""
    prior = -1.0 if options.expected == () or any(map(is_figure, rows[0])) else _MOST_HAVE_HEADERS
    first_is_unlike = sample.header_evidence(rows[0]) + prior > 0

    def is_unlike(n: int) -> bool:
        if n == 0:
            return first_is_unlike
        known = first_is_unlike and sample.has_known_value(rows[n])
        return not known and sample.header_evidence(rows[n]) > 1

    above = takewhile(
        lambda n: is_unlike(n) or is_preamble(rows[n], most_filled, sample.width), range(len(rows))
    )
    unlike = list(filter(is_unlike, above))
    if not unlike:
        return None
    most = max(count_filled(rows[n]) for n in unlike)
    # The corner above row names may be empty.
    full = [n for n in unlike if count_filled(rows[n]) >= (most if rows[n][0].strip() else most - 1)]
    # Names are seldom figures, and seldom repeat.
    return min(full, key=lambda n: (any(map(is_figure, rows[n])) and n < full[-1], len(set(rows[n])) < most))


def continues_header(rows: list[Row], n: int, sample: Sample, options: Options) -> bool:
    """True if row n, which is right under the header, holds units or more names, and so is no data."""
    cells = rows[n].cells
    telling = sample.telling_cells(cells)
    if telling and {key(cell) for cell, _ in telling} <= set(options.subheadings):
        return True
    over_figures = [cell for cell, column in telling if column.numeric]
    if any(map(is_figure, over_figures)):
        return False
    if over_figures and all(_UNIT.fullmatch(cell) for cell, _ in telling):
        return True
    if options.every_row:  # training has settled what else may stand under the header
        return False
    # A survey names a checkbox in its second row, and then fills the column with that same name.
    has_groups = count_filled(rows[n - 1].cells) < len(cells)
    checkboxes = {column for column in sample.columns if has_groups and column.is_checkbox}
    for j, (cell, column) in enumerate(zip(cells, sample.columns)):
        values = (key(row.cells[j]) for row in rows[n + 1 :] if j < len(row.cells))
        if cell.strip() and not column.numeric and column not in checkboxes and key(cell) in values:
            return False
    misfits = len(over_figures) + sum(col.has_few_values and col not in checkboxes for _, col in telling)
    return misfits > 1 or (bool(over_figures) and all(len(cell) <= 3 for cell, _ in telling))
