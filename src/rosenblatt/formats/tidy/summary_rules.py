"""The rules that tell totals, comments and closing remarks from the data around them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.table import NO_NUMBER, Chunk
from rosenblatt.formats.tidy.header_rules import filled, first_filled, is_figure
from rosenblatt.formats.tidy.heading import Heading

_TOTAL = r"(\S+ )?((sub-?)?totals?|합 *계|총 *계|소 *계|총 *합계?|summe|gesamt(summe)?|totale|totaal)"
# These also name ordinary categories.
_MAYBE_TOTAL = r"sum|average|avg|mean|max|min|median|all|overall|최[대소]값?|평 *균|계|전체"
SUMMARY = rf"(?i)^[\[(]?({_TOTAL}|{_MAYBE_TOTAL})[\])]? ?(:|\(.*\))?$"
_GAPS = {"", *NO_NUMBER}
_SUMMED_ROWS = 8  # fewer may add up to the next by chance
_SUM_TOLERANCE = 1e-4
_MOST_MISSES = 2  # columns that are no sums, such as rates


def says_total(word: str) -> bool:
    return bool(re.search(_TOTAL, word.lower()))


def _is_remark(cells: list[str]) -> bool:
    first = first_filled(cells).strip()
    return not is_figure(first) and bool(re.search(r"^[*※#(]|: |\w+ \w+ \w", first))


class Ragged(NamedTuple):
    """A row of another width than the table's."""

    cells: list[str]
    heading: Heading
    closing: bool  # no whole row follows


def comment_line(row: Ragged) -> bool:
    return row.cells[0].lstrip().startswith("#") and not row.cells[0].startswith("#N/A")


def short_total(row: Ragged) -> bool:
    return len(row.cells) <= row.heading.used[-1] and bool(re.match(SUMMARY, row.cells[0].strip()))


def short_remark(row: Ragged) -> bool:
    return row.closing and _is_remark(row.cells) and filled(row.cells) < len(row.heading.used)


# Each with the note that names what it skips.
RAGGED_RULES: dict[Callable, str] = {
    comment_line: "comment_skipped",
    short_total: "total_skipped",
    short_remark: "remark_skipped",
}


@dataclass
class Suspect:
    """A whole row that is among the last, or whose first word is that of a summary."""

    cells: list[str]
    heading: Heading
    at_end: bool
    word_is_alone: bool  # no other row starts with it
    near_totals: bool  # one of the last rows says "total"
    chunk: Chunk
    kept_above: np.ndarray  # which of the chunk's rows above it are data

    @cached_property
    def word(self) -> str:
        return first_filled(self.cells)

    @property
    def only_figures(self) -> bool:
        after = self.cells[self.cells.index(self.word) + 1 :]
        return all(cell in _GAPS or is_figure(cell) for cell in after)

    @property
    def is_hollow(self) -> bool:
        """Whether it lacks a word that the data always has."""
        return any(dense and cell in _GAPS for cell, dense in zip(self.cells, self.heading.dense_text))

    @property
    def is_no_category(self) -> bool:
        """A bare "Total" may be a category, as in Male, Female, Total."""
        if self.heading.numeric[self.cells.index(self.word)]:
            return True
        return says_total(self.word) and (self.is_hollow or self.word.lower() != "total")


def named_total(row: Suspect) -> bool:
    if not (re.match(SUMMARY, row.word) and row.is_no_category):
        return False
    return row.only_figures or (says_total(row.word) and row.at_end)


def lone_summary_at_end(row: Suspect) -> bool:
    if not (row.at_end and row.word_is_alone and re.match(SUMMARY, row.word)) or row.is_no_category:
        return False
    return says_total(row.word) or (row.only_figures and (row.is_hollow or row.near_totals))


def sums_the_rest(row: Suspect) -> bool:
    """That gives away totals that have no name."""
    if not row.at_end or row.kept_above.sum() < _SUMMED_ROWS:
        return False
    hits = misses = 0
    for column, cell, numeric in zip(row.chunk.columns, row.cells, row.heading.numeric):
        forms = numbers.spelled(cell).forms
        if not (numeric and forms):
            continue
        above = column[: len(row.kept_above)]
        sums = [(np.nansum(numbers.read(above, mark)[row.kept_above]), float(forms[mark])) for mark in forms]
        if any(total and abs(summed - total) <= _SUM_TOLERANCE * abs(total) for summed, total in sums):
            hits += 1
        elif (misses := misses + 1) > _MOST_MISSES:
            return False
    return hits > misses and (hits > 1 or filled(row.cells) < len(row.cells))


def closing_remark(row: Suspect) -> bool:
    alone = filled(row.cells) == 1 and bool(row.cells[0]) and (len(row.cells) > 2 or row.heading.numeric[0])
    return row.at_end and alone and _is_remark(row.cells)


SUSPECT_RULES: dict[Callable, str] = {
    named_total: "total_skipped",
    lone_summary_at_end: "total_skipped",
    sums_the_rest: "total_skipped",
    closing_remark: "remark_skipped",
}
