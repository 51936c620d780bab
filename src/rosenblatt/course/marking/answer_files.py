"""Finding the tables in a student's file: on every tab, and below any lines for a name or a title."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from rosenblatt.course.marking import answers
from rosenblatt.course.marking.answers import AnswerTable
from rosenblatt.course.runs.worktable import AnySetup
from rosenblatt.formats.data import check_exists, open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options, Table
from rosenblatt.messages import Refusal

_MOST_TABS = 20
_MOST_LINES_ABOVE = 8
_DOCUMENTS = (".pdf", ".hwp", ".hwpx", ".doc", ".docx", ".jpg", ".jpeg", ".png", ".heic")


def open_table(name: object, options: Options, notes: Notes) -> AnswerTable:
    if isinstance(name, str) and PurePath(name).suffix.lower() in _DOCUMENTS:
        check_exists(name)
        raise Refusal("document_as_answers", file=name)
    table = open_data(name, replace(options, header=True, missing=[""]), notes)
    if not isinstance(table, Table):
        raise Refusal("no_table", file=table.name)
    return AnswerTable(table)


def _opened(name: str, options: Options) -> AnswerTable | None:
    try:
        return open_table(name, options, Notes())
    except Refusal:
        return None  # the cause is told when the file is opened to be marked


def known_headings(headings: list[str], setups: Sequence[AnySetup]) -> int:
    """Count the headings that name cells, in the run for which most do."""
    return max(sum(map(bool, answers.fields_under(headings, setup))) for setup in setups)


def _starts_at_headings(table: AnswerTable | None, setups: Sequence[AnySetup], least_known: int) -> bool:
    if table is None:
        return False
    known = known_headings(table.table.names, setups)
    return known >= least_known or table.is_upright or table.is_printed_layout


def _below_titles(
    name: str, options: Options, table: AnswerTable | None, setups: Sequence[AnySetup]
) -> Options:
    """Return the options that skip any lines above the headings. ``table`` is what ``options`` reads."""
    if options.skip_rows is not None or _starts_at_headings(table, setups, least_known=1):
        return options
    for skipped in range(1, _MOST_LINES_ABOVE + 1):
        lower = replace(options, skip_rows=skipped)
        # Further down, a single known word is more likely a cell than a heading.
        if _starts_at_headings(_opened(name, lower), setups, least_known=2):
            return lower
    return options


def tables_in(name: object, options: Options, setups: Sequence[AnySetup]) -> list[Options]:
    """Return the options that read each table of a file."""
    if not isinstance(name, str) or not os.path.isfile(name):  # a pipe can be read only once
        return [options]
    first = _opened(name, options)
    found = [_below_titles(name, options, first, setups)]
    if first and options.sheet is None:
        for sheet in first.table.other_sheets[:_MOST_TABS]:
            tab = replace(options, sheet=sheet)
            found.append(_below_titles(name, tab, _opened(name, tab), setups))
    return found
