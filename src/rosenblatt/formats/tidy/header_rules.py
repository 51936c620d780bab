"""Telling titles, the header and further header rows from the data below them.

A row is judged by how well it fits the columns of the later rows, never by what its words mean.
"""

import re
from collections import Counter
from functools import cached_property, lru_cache
from itertools import filterfalse, pairwise, zip_longest
from math import log, sqrt
from typing import NamedTuple

from rosenblatt.formats.spelling import clock, dates, numbers
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import NO_NUMBER, Options

_SAMPLE_CELLS = 20_000  # the size of a sample of data rows,
_FEWEST_SAMPLE_ROWS = 10  # unless that leaves fewer rows than this
_NEARLY_ALL = 0.9  # a column counts as always filled above this share of rows
_NUMBERS_PER_WORD = 100  # a word in a column of numbers is taken to be at least this rare
_YEARS = range(1900, 2101)
_LONG_SERIES = 8  # this many rising numbers can be column names even if their steps differ
_FRACTION = re.compile(r" *[-+−]?\d+/\d+ *")
# A cell in a row of units: anything in brackets, a short text with a symbol, or a unit's name.
_UNIT = re.compile(
    rf"[(\[].*[)\]]|.{{0,8}}[%°/²³$€₩].{{0,6}}|{numbers.UNITS}|years?|days?|hours?|count|units?|text", re.I
)
# People type these among numbers, so above numbers they say nothing about the row.
_NO_ANSWER = ("unknown", "missing", "n.a.", "tbd", "미상", "모름", "없음")
# Evidence that a row is a header, in log-odds:
_MOST_HAVE_HEADERS = 2.0  # for a first row, before its cells are seen
_HEADER_IS_DOUBTFUL = -1.0  # the same, if that row has a figure or the model's table had no header
_FIGURE_AS_NAME = -4.0  # for each figure above a column of figures
_CLEAR_EVIDENCE = 1.0  # what a row below the first needs
_NAME_IS_A_VALUE = 0.03  # the chance that a column's name is also one of its values


class Row(NamedTuple):
    """A row's cells as text, and the line of the file on which the row starts."""

    line: int
    cells: list[str]


@lru_cache(2**14)
def is_figure(cell: str) -> bool:
    """Return whether a cell is a figure: a number, a fraction, a date or a time."""
    if numbers.is_number(cell) or dates.readings(cell) or _FRACTION.fullmatch(cell):
        return True
    return clock.seconds(cell) is not None


def count_filled(cells: list[str]) -> int:
    """Return how many cells hold more than whitespace."""
    return len(list(filter(str.strip, cells)))


def first_filled(cells: list[str]) -> str:
    """Return the first cell that holds more than whitespace. There must be one."""
    return next(cell for cell in cells if cell.strip())


class SampleColumn:
    """What one column looks like, judged by its filled ``cells`` in a sample of ``rows`` data rows.

    The column is ``numeric`` if most of those cells are numbers, dates or times.
    """

    def __init__(self, cells: list[str], rows: int) -> None:
        self.cells = cells
        self.always_filled = len(cells) > _NEARLY_ALL * rows
        not_bare = filterfalse(numbers.BARE.fullmatch, cells)  # a quick test that settles most numbers
        self._words = list(filterfalse(is_figure, not_bare))
        self.numeric = len(self._words) < len(cells) / 2

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each text occurs, under its ``key``. In a numeric column, only the words are counted."""
        return Counter(map(key, self._words if self.numeric else self.cells))

    @property
    def has_few_values(self) -> bool:
        """Whether the column looks like a category: words that occur three times or more on average."""
        return not self.numeric and len(self.cells) >= max(6, 3 * len(self.counts))

    @property
    def is_checkbox(self) -> bool:
        """Whether the column holds one word in some rows and nothing in the others."""
        return not (self.numeric or self.always_filled) and len(self.counts) == 1

    def surprise(self, word: str) -> float:
        """Return how surprising ``word``, which the sample lacks, would be as data: -log of its probability.

        The chance of an unseen word is the share of cells whose word occurs only once (Good and Turing).
        """
        seen_once = list(self.counts.values()).count(1)
        fewest_words = min((len(cell.split()) for cell in self.cells), default=0)
        if len(word.split()) < fewest_words:  # shorter than every text in the column, as a name would be
            seen_once = 0
        return -log((seen_once + 1) / (len(self.cells) + 1))

    def expected_count(self, word: str) -> float:
        """Return how often a word occurs in the column, with Good and Turing's discount for a count of 1."""
        count = self.counts[key(word)]
        if count != 1:
            return count
        words_with_count = Counter(self.counts.values())
        return min(1, (2 * words_with_count[2] + 1) / words_with_count[1])

    def spans(self, number: float) -> bool:
        """Return whether a number lies within the range of the column's numbers."""
        values = [value for value in map(numbers.value_of, self.cells) if value is not None]
        return bool(values) and min(values) <= number <= max(values)


class Sample:
    """Some data rows of a table, as ``width`` columns, against which a doubtful row can be judged."""

    def __init__(self, rows: list[Row], width: int, options: Options) -> None:
        self.gaps = {*options.gaps, *NO_NUMBER}
        self.width = width
        rows = rows[: max(_FEWEST_SAMPLE_ROWS, _SAMPLE_CELLS // width)]
        blank_row = [""] * width  # so that there are ``width`` columns even if all rows are short
        columns = zip_longest(blank_row, *(row.cells[:width] for row in rows), fillvalue="")
        self.columns: list[SampleColumn] = []
        for cells in columns:
            filled = [cell for cell in map(str.strip, cells) if cell.lower() not in self.gaps]
            self.columns.append(SampleColumn(filled, len(rows)))

    def filled_cells(self, cells: list[str]) -> list[tuple[str, SampleColumn]]:
        """Return (cell, column) for each cell of a row that is not blank or a word for a missing value."""
        return [
            (cell, column)
            for cell, column in zip(map(str.strip, cells), self.columns)
            if cell.lower() not in self.gaps and not (column.numeric and cell.lower() in _NO_ANSWER)
        ]

    def _is_pandas_numbering(self, cells: list[str]) -> bool:
        """Return whether a row is pandas' default header, 0, 1, 2 and so on, and could not well be data."""
        if self.width <= 2 or len(cells) != self.width:
            return False
        if any(numbers.value_of(cell) != n for n, cell in enumerate(cells)):
            return False
        labels = self.columns[-1].cells
        labels_repeat = len(labels) > 0 and len(labels) >= 4 * len(set(labels))
        if labels_repeat and cells[-1] not in labels:
            return True
        return any("." in cell for column in self.columns for cell in column.cells)  # data with fractions

    def _figures_may_be_names(self, cells: list[str]) -> bool:
        """Return whether a row's numbers may be column names, since they rise as years or wavelengths do.

        Two must start with a year. More must be evenly spaced, or many, or whole and outside their columns'
        ranges.
        """
        parsed = [(numbers.value_of(cell), column) for cell, column in zip(cells, self.columns)]
        figures = [(number, column) for number, column in parsed if number is not None]
        steps = {later - earlier for (earlier, _), (later, _) in pairwise(figures)}
        if not steps or min(steps) <= 0:
            return False
        if len(figures) == 2:
            first_number, _ = figures[0]
            return first_number in _YEARS
        if len(steps) == 1 or len(figures) >= _LONG_SERIES:
            return True
        return all(number.is_integer() and not column.spans(number) for number, column in figures)

    def header_evidence(self, cells: list[str]) -> float:
        """Return the log-odds that a row's cells are column names rather than data."""
        if self._is_pandas_numbering(cells):
            return -_FIGURE_AS_NAME
        figure_evidence = 0.0 if self._figures_may_be_names(cells) else _FIGURE_AS_NAME
        evidence = 0.0
        penalties = []  # one for each cell that is also a value of its column
        for cell, column in self.filled_cells(cells):
            if column.numeric and is_figure(cell):
                evidence += figure_evidence
            elif column.numeric:
                # A word among numbers is rare, even if the sample is too small to show that.
                rarity = max(len(column.cells), _NUMBERS_PER_WORD) / (column.counts[key(cell)] + 1)
                evidence += log(rarity)
            elif key(cell) in column.counts:
                odds = _NAME_IS_A_VALUE * len(column.cells) / len(column.counts) / column.expected_count(cell)
                penalties.append(min(0, log(odds)))
            else:
                evidence += column.surprise(cell)
        if penalties:  # they are discounted: where one column holds its own name, another may well do so too
            evidence += sum(penalties) / sqrt(len(penalties))
        return evidence

    def has_known_value(self, cells: list[str]) -> bool:
        """Return whether one of a row's words also occurs in its column of the sample."""
        return any(
            not column.numeric and key(cell) in column.counts for cell, column in self.filled_cells(cells)
        )


def is_title(cells: list[str], width: int, most_filled: int, options: Options) -> bool:
    """Return whether a row above a table is a title: a comment, a short row, or one word in a padded row.

    ``width`` is the usual number of cells in a row, and ``most_filled`` the most filled cells in any row.
    """
    if cells[0].lstrip().startswith("#") and len(cells) != width:
        return True
    first = first_filled(cells)
    has_one_cell = count_filled(cells) == 1
    is_short = len(cells) < most_filled - 1 or (len(cells) < most_filled and has_one_cell)
    if is_short:
        may_be_year = has_one_cell and len(first) == 4
        return may_be_year or not numbers.is_number(first)
    if options.expected == ():  # the model's table began with data, and so may this one
        return False
    return has_one_cell and most_filled > 2 and not cells[-1].strip() and not is_figure(first)


def is_preamble(cells: list[str], most_filled: int, width: int) -> bool:
    """Return whether a row looks like a remark above a table, such as "Exported:,2024-03-05".

    ``width`` is the usual number of cells in a row, and ``most_filled`` the most filled cells in any row.
    """
    if count_filled(cells) >= most_filled or numbers.is_number(cells[0]):
        return False
    return count_filled(cells) <= most_filled / 2 or len(cells) < width or cells[0].rstrip().endswith(":")


def _unlike_data(rows: list[list[str]], most_filled: int, sample: Sample, options: Options) -> list[int]:
    """Return the positions of the leading rows that look more like column names than like data.

    The search passes over remarks, and stops at the first row of data.
    ``most_filled`` is the largest number of filled cells in any row of the table.
    """
    is_doubtful = options.expected == () or any(map(is_figure, rows[0]))
    prior = _HEADER_IS_DOUBTFUL if is_doubtful else _MOST_HAVE_HEADERS
    first_is_unlike = sample.header_evidence(rows[0]) + prior > 0
    positions = []
    for n, cells in enumerate(rows):
        if n == 0:
            is_unlike = first_is_unlike
        elif first_is_unlike and sample.has_known_value(cells):
            is_unlike = False
        else:
            is_unlike = sample.header_evidence(cells) > _CLEAR_EVIDENCE
        if is_unlike:
            positions.append(n)
        elif not is_preamble(cells, most_filled, sample.width):
            break
    return positions


def header_by_shape(rows: list[list[str]], most_filled: int, sample: Sample, options: Options) -> int | None:
    """Return the position of the header among a table's first rows, or None if there is no header.

    The header is one of the fullest rows that are unlike the ``sample`` of data.
    ``most_filled`` is the largest number of filled cells in any row of the table.
    """
    unlike = _unlike_data(rows, most_filled, sample, options)
    if not unlike:
        return None
    most_names = max(count_filled(rows[n]) for n in unlike)
    candidates = []
    for n in unlike:
        needed = most_names if rows[n][0].strip() else most_names - 1  # row names may have no heading
        if count_filled(rows[n]) >= needed:
            candidates.append(n)

    def flaws(n: int) -> tuple[bool, bool]:
        """Return a sort key that puts a candidate header last if it has figures or repeated cells."""
        has_figures = n < candidates[-1] and any(map(is_figure, rows[n]))
        has_repeats = len(set(rows[n])) < most_names
        return has_figures, has_repeats

    return min(candidates, key=flaws)


def _recurs_below(cell: str, position: int, later_rows: list[Row]) -> bool:
    """Return whether a later row has the cell's text, in any spelling, in the column at ``position``."""
    values = (key(row.cells[position]) for row in later_rows if position < len(row.cells))
    return key(cell) in values


def continues_header(rows: list[Row], n: int, sample: Sample, options: Options) -> bool:
    """Return whether row ``n``, which is right under the header, holds units or more names and not data."""
    cells = rows[n].cells
    filled = sample.filled_cells(cells)
    if filled and {key(cell) for cell, _ in filled} <= set(options.subheadings):  # as in training
        return True
    above_figures = [cell for cell, column in filled if column.numeric]
    if any(map(is_figure, above_figures)):
        return False
    if above_figures and all(_UNIT.fullmatch(cell) for cell, _ in filled):
        return True
    if options.every_row:  # training has settled what else may stand under the header
        return False

    # A survey names a checkbox in its second row, and then fills the column with that same name.
    has_groups = count_filled(rows[n - 1].cells) < len(cells)
    checkboxes = {column for column in sample.columns if has_groups and column.is_checkbox}
    later_rows = rows[n + 1 :]
    for position, (cell, column) in enumerate(zip(cells, sample.columns)):
        if column.numeric or column in checkboxes:
            continue
        if cell.strip() and _recurs_below(cell, position, later_rows):
            return False

    new_categories = [cell for cell, column in filled if column.has_few_values and column not in checkboxes]
    if len(above_figures) + len(new_categories) > 1:
        return True
    may_be_units = all(len(cell) <= 3 for cell, _ in filled)
    return len(above_figures) > 0 and may_be_units
