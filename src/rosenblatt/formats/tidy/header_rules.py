"""The rules that tell titles, a header and a row of units from the data below them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from rosenblatt.formats.spelling import dates, numbers
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Options

TITLE_ROWS = 30
_SAMPLE_CELLS, _SAMPLE_ROWS = 20_000, 20  # the most cells that stand for the data, but at least these rows
_FEW_VALUED_ROWS = 8
_NEARLY_ALL = 0.9
_YEARS = range(1900, 2101)
_LONG_SERIES = 8  # rising numbers, which need no equal steps to be names
_FRACTION = re.compile(r" *[-+−]?\d+/\d+ *")
_UNIT = re.compile(r"|[(\[].*[)\]]|.{0,3}|.{0,8}[%°/²³$€₩].{0,6}|years?|days?|hours?|count|units?|text", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_figure(cell: str) -> bool:
    return numbers.is_number(cell) or bool(dates.readings(cell) or _FRACTION.fullmatch(cell))


def filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def first_filled(cells: list[str]) -> str:
    return next(cell for cell in cells if cell.strip())


def _figures(cells: list[str]) -> list[float]:
    return [value for value in map(numbers.value_of, cells) if value is not None]


def _is_series(figures: list[float]) -> bool:
    """Years, wavelengths and the like name columns too."""
    steps = {b - a for a, b in pairwise(figures)}
    if not steps or min(steps) <= 0:
        return False
    if len(figures) == 2:
        return figures[0] in _YEARS
    return len(steps) == 1 or len(figures) >= _LONG_SERIES


class Sample:
    """What the columns of some rows of data are like."""

    def __init__(self, rows: list[Row], width: int, gaps: set[str]) -> None:
        self.gaps, self.width = gaps, width
        rows = rows[: max(_SAMPLE_ROWS, _SAMPLE_CELLS // width)]
        columns = [[cells[j].strip() for _, cells in rows if j < len(cells)] for j in range(width)]
        self.columns = [[cell for cell in column if cell.lower() not in gaps] for column in columns]
        self.numeric = [sum(map(is_figure, column)) > len(column) / 2 for column in self.columns]
        self.words = [
            Counter() if numeric else Counter(map(key, column))
            for column, numeric in zip(self.columns, self.numeric)
        ]
        self.dense_text = [words.total() > _NEARLY_ALL * len(rows) for words in self.words]

    def _is_pandas_numbering(self, cells: list[str]) -> bool:
        """0, 1, 2 and so on, above data that does not look so."""
        if self.width <= 2 or _figures(cells) != list(range(self.width)):
            return False
        last = self.columns[-1]
        no_label = len(last) >= 4 * len(set(last)) > 0 and cells[-1] not in last
        return no_label or any("." in cell for column in self.columns for cell in column)

    def unlike(self, cells: list[str]) -> int:
        """Above 0 for names or units, below 0 for data."""
        cells = [cell.strip() for cell in cells[: self.width]]
        if self._is_pandas_numbering(cells):
            return 1
        score, series = 0, _is_series(_figures(cells))
        for cell, numeric, words in zip(cells, self.numeric, self.words):
            if cell.lower() in self.gaps:
                continue
            if numeric and not is_figure(cell):
                score += 1
            elif numeric:
                score -= 0 if series else 1
            elif key(cell) in words:
                score -= 2
            elif words.total() >= max(6, 3 * len(words)):  # a stranger among a few repeated words
                score += 1
        return score


class Line(NamedTuple):
    """A row above the table, perhaps."""

    cells: list[str]
    width: int  # of most rows
    used: int  # the most cells that a row fills

    @property
    def is_short(self) -> bool:
        return len(self.cells) < self.used - 1 or (len(self.cells) < self.used and filled(self.cells) == 1)


def comment_above(line: Line) -> bool:
    return line.cells[0].lstrip().startswith("#") and len(line.cells) != line.width


def short_title(line: Line) -> bool:
    first = first_filled(line.cells)
    is_year = filled(line.cells) == 1 and len(first) == 4
    return line.is_short and (is_year or not numbers.is_number(first))


def padded_title(line: Line) -> bool:
    """A spreadsheet saves a title with the separators of a whole row."""
    alone = filled(line.cells) == 1 and line.used > 2 and not line.cells[-1].strip()
    return alone and not line.is_short and not is_figure(first_filled(line.cells))


TITLE_RULES = (comment_above, short_title, padded_title)


@dataclass
class Top:
    """The rows that may be the header. A rule gives its position among them, or None."""

    rows: list[list[str]]
    used: int
    sample: Sample
    options: Options

    def is_preamble(self, cells: list[str]) -> bool:
        """Such as "Exported:,2024-03-05"."""
        if filled(cells) >= self.used or numbers.is_number(cells[0]):
            return False
        sparse = filled(cells) <= self.used / 2 or len(cells) < self.sample.width
        return sparse or cells[0].rstrip().endswith(":")


def expected_names(top: Top) -> int | None:
    """A model's columns, or the label that the user named."""
    expected = {key(name) for name in top.options.expected or ()}
    if not expected:
        return None
    enough = min(len(expected), top.used) / 2
    return next(
        (n for n, cells in enumerate(top.rows) if len(expected & set(map(key, cells))) > enough), None
    )


def unlike_the_data(top: Top) -> int | None:
    """Of several such rows, the first full one, unless it has figures or repeats and a later one has not."""
    rows, unlike = top.rows, top.sample.unlike
    above = takewhile(lambda cells: unlike(cells) > 0 or top.is_preamble(cells), rows)
    leading = [n for n, cells in enumerate(above) if unlike(cells) > 0]
    if not leading:
        return None
    most = max(filled(rows[n]) for n in leading)
    # The corner above row names may be empty.
    full = [n for n in leading if filled(rows[n]) >= (most if rows[n][0].strip() else most - 1)]
    return min(full, key=lambda n: (any(map(is_figure, rows[n])) and n < full[-1], len(set(rows[n])) < most))


def rising_figures_and_a_stranger(top: Top) -> int | None:
    """Wavelengths or years, and a word above a column of a few other values: the label's name."""
    cells, figures = [cell.strip() for cell in top.rows[0]], _figures(top.rows[0])
    words = [(cell, column) for cell, column in zip(cells, top.sample.columns) if not is_figure(cell)]
    rising = all(a < b for a, b in pairwise(figures))
    if not (figures and rising and len(words) == 1):
        return None
    word, column = words[0]
    few = len(column) >= max(_FEW_VALUED_ROWS, 4 * len(set(column)))
    later = {key(own[j]) for own in top.rows[1:] for j in range(len(own)) if j == cells.index(word)}
    stranger = word.lower() not in top.sample.gaps and key(word) not in {*later, *map(key, column)}
    return 0 if few and stranger and (len(figures) > 2 or all(map(is_figure, column))) else None


def words_above_words(top: Top) -> int | None:
    """Where nothing tells, most tables have a header, unless the model's had none."""
    cells = top.rows[0]
    undecided = top.sample.unlike(cells) == 0 and not any(map(is_figure, cells))
    return 0 if undecided and top.options.expected != () else None


HEADER_RULES = (expected_names, unlike_the_data, rising_figures_and_a_stranger, words_above_words)


@dataclass
class Below:
    """A row right under the header."""

    cells: list[str]
    header: list[str]
    sample: Sample

    @cached_property
    def words(self) -> list[str]:
        """Its words above figures, if it has nothing else there and is unlike the data."""
        over_figures = [cell.strip() for cell, numeric in zip(self.cells, self.sample.numeric) if numeric]
        words = [cell for cell in over_figures if cell.lower() not in self.sample.gaps]
        if self.cells == self.header or any(map(is_figure, words)) or self.sample.unlike(self.cells) <= 0:
            return []
        return words


def words_over_figures(row: Below) -> bool:
    return len(row.words) > 1


def spelled_as_units(row: Below) -> bool:
    return bool(row.words) and all(_UNIT.fullmatch(cell.strip()) for cell in row.cells)


UNIT_RULES = (words_over_figures, spelled_as_units)
