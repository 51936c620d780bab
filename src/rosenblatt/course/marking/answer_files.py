"""Finding the tables in a student's file: on every tab, and below any lines for a name or a title."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from rosenblatt import limits
from rosenblatt.course.inputs.examples import whole_table
from rosenblatt.course.marking.headings import cells_under
from rosenblatt.course.runs.worktable import AnySetup
from rosenblatt.formats.data import check_exists, open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Options, Table
from rosenblatt.messages import Refusal

_MOST_TABS = 20  # that are searched beyond a workbook's first
_MOST_LINES_ABOVE = 8  # for a title, a name and so on, above the headings
_MOST_CELLS = 4 * limits.TRACE_CELLS  # a step has several cells for each product that it works out
_DOCUMENTS = (".pdf", ".hwp", ".hwpx", ".doc", ".docx", ".jpg", ".jpeg", ".png", ".heic")
# A table with this heading is transposed: it has a line for each cell, and a column for each step.
TRANSPOSED_HEADINGS = ("quantity", "항목")
# The first two headings of the tables that a printed sheet has for a network's step.
_PRINTED_HEADINGS = [
    list(map(key, pair))
    for pair in (("unit", "sum s"), ("유닛", "가중합 s"), ("weight", "before"), ("가중치", "갱신 전"))
]


class HeadedTexts(NamedTuple):
    """The cells under one heading of a student's table: a text for each step, and its decimal mark."""

    texts: list[str]
    decimal_marks: list[str]
    line: int | None  # the heading's line in a transposed table


class _RawColumns(NamedTuple):
    """The texts in a student's file, column by column. A column of headings is moved to the front."""

    columns: list[list[str]]
    lines: list[int]  # of each row
    decimal_marks: list[str]  # of each column


class AnswerTable:
    """A student's table as headings and texts. It is read once, however many problems it is tried against."""

    def __init__(self, table: Table) -> None:
        self.table = table
        first_line = [key(name) for name in table.names]
        # In a transposed table, the position of the column that holds the headings.
        self._headings_column = next(
            (j for j, name in enumerate(first_line) if name in TRANSPOSED_HEADINGS), None
        )
        self.is_transposed = self._headings_column is not None
        # The table of a network's step on a printed sheet has its own layout, known by its first headings.
        self.is_printed_layout = first_line[:2] in _PRINTED_HEADINGS

    @cached_property
    def _raw(self) -> _RawColumns:
        """All of the table's cells, which are read from the file on first use."""
        columns, lines, styles = whole_table(self.table, _MOST_CELLS)
        if self._headings_column is not None:
            columns.insert(0, columns.pop(self._headings_column))
            styles.insert(0, styles.pop(self._headings_column))
        decimal_marks = [style.shown_mark or self.table.decimal or "." for style in styles]
        return _RawColumns(columns, lines, decimal_marks)

    @property
    def headings(self) -> list[str]:
        """The student's names for the cells of a step: the first line, or a transposed table's column."""
        if self.is_transposed:
            return self._raw.columns[0]
        return self.table.names

    @property
    def step_lines(self) -> list[int]:
        """The number of the line in the file on which each step begins."""
        if self.is_transposed:
            step_count = len(self._raw.columns) - 1
            return [self._raw.lines[0]] * step_count
        return self._raw.lines

    def texts_by_heading(self) -> list[HeadedTexts]:
        """Return what the student wrote for every step under each heading, in the order of ``headings``."""
        columns, lines, marks = self._raw
        if self.is_transposed:
            return [HeadedTexts(list(texts), marks[1:], line) for line, *texts in zip(lines, *columns[1:])]
        return [HeadedTexts(texts, [mark] * len(texts), None) for texts, mark in zip(columns, marks)]


def open_table(source: object, options: Options, notes: Notes) -> AnswerTable:
    """Open a student's table from a path or a data frame. Refuse a document or a picture."""
    if isinstance(source, str) and PurePath(source).suffix.lower() in _DOCUMENTS:
        check_exists(source)
        raise Refusal("document_as_answers", file=source)
    table = open_data(source, replace(options, header=True, missing=[""]), notes)
    if not isinstance(table, Table):
        raise Refusal("no_table", file=table.name)
    return AnswerTable(table)


def _try_to_open(path: str, options: Options) -> AnswerTable | None:
    """Return a student's table, or None if it cannot be opened. Marking the file reports the cause later."""
    try:
        return open_table(path, options, Notes())
    except Refusal:
        return None


def count_known_headings(headings: list[str], setups: Sequence[AnySetup]) -> int:
    """Return how many headings name cells of a run's table, for the run among ``setups`` that knows most."""
    return max(sum(1 for cells in cells_under(headings, setup) if cells) for setup in setups)


def _starts_at_headings(table: AnswerTable | None, setups: Sequence[AnySetup], least_known: int) -> bool:
    """Return whether a table's first line is its headings, of which ``least_known`` must be recognised."""
    if table is None:
        return False
    known_count = count_known_headings(table.table.names, setups)
    return known_count >= least_known or table.is_transposed or table.is_printed_layout


def _skipping_titles(
    path: str, options: Options, table: AnswerTable | None, setups: Sequence[AnySetup]
) -> Options:
    """Return reading options that skip any lines above the headings of a student's table, such as a name.

    ``table`` is what ``options`` read as they stand. If its first line has no heading of any run in
    ``setups``, one more line is skipped at a time until the headings are found. If they never are, nothing is
    skipped.
    """
    if options.skip_rows is not None or _starts_at_headings(table, setups, least_known=1):
        return options
    for line_count in range(1, _MOST_LINES_ABOVE + 1):
        skipping = replace(options, skip_rows=line_count)
        # Further down, a single known word is more likely a cell than a heading.
        if _starts_at_headings(_try_to_open(path, skipping), setups, least_known=2):
            return skipping
    return options


def options_for_tabs(source: object, options: Options, setups: Sequence[AnySetup]) -> list[Options]:
    """Return the reading options for each tab of a student's file, each set to start at the tab's headings.

    ``setups`` are the runs that the file may answer, by which headings are recognised.
    """
    if not isinstance(source, str) or not os.path.isfile(source):  # a pipe can be read only once
        return [options]
    first_table = _try_to_open(source, options)
    tabs = [_skipping_titles(source, options, first_table, setups)]
    if first_table and options.sheet is None:
        for sheet in first_table.table.other_sheets[:_MOST_TABS]:
            tab = replace(options, sheet=sheet)
            tabs.append(_skipping_titles(source, tab, _try_to_open(source, tab), setups))
    return tabs
