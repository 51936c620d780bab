"""A model's scorecard, as ``inspect`` prints it and as ``export`` writes it for Excel.

A scorecard has a table of points for each column and pair, and a row's points add up to its score.
``model.scorecard`` computes it, as the dict that is called ``card`` here.
"""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.display.document import Document, Grid, Lines, Title, factor, number
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Message
from rosenblatt.tasks.registry import task_named
from rosenblatt.wording.words import Words

Cell = str | float
_LISTED_LINES = 40  # of each table, unless the whole scorecard is asked for
_VALUE_FORMAT = ".6g"  # of a column's values, as against the points
_FACTOR_DIGITS = 4
# The widths of a sheet's columns, in characters.
_VALUES_WIDTH = 34
_POINTS_WIDTH = 13
_INSTRUCTIONS_WIDTH = 110
# Excel's formats for the numbers in a table.
_POINTS_CELLS = "+#,##0.0000;-#,##0.0000;0"
_FACTOR_CELLS = '"× "#,##0.0000####'
_ROWS_AROUND_TABLE = 3  # on a sheet: the title, the header, and an empty row below


class PointsTable(NamedTuple):
    """One table of a scorecard, in the reader's language. Each row is a value, and then its points."""

    title: str
    header: list[Cell]
    rows: list[list[Cell]]


def _has_factors(card: dict) -> bool:
    """Return whether the points are logarithms, which a reader gets as factors to multiply."""
    return card["unit"] == "factor"


def _line_label(line: dict, say: Words) -> Cell:
    """Return what stands before a line's points: a column's value, a month, or words such as "missing"."""
    kind = line["is"]
    if kind == "value":
        return line["value"]
    if kind in ("month", "weekday"):
        names = say(f"part_{kind}s").split()
        return names[line["value"]]
    return say(f"line_{kind}", line["value"])


def _output_headings(card: dict, say: Words) -> list[str]:
    """Return the headings of the points: each class's name if there are many, else just "points"."""
    if len(card["outputs"]) > 1:
        return card["outputs"]
    return [say("factor" if _has_factors(card) else "head_points")]


def _base_table(card: dict, say: Words) -> PointsTable:
    """Return the table of the points with which every row starts."""
    header: list[Cell] = [" ", *_output_headings(card, say)]
    if _has_factors(card):
        return PointsTable(say("factors_base"), header, [[say("head_base_amount"), *card["base"]]])
    return PointsTable(say("points_base"), header, [[say("head_base"), *card["base"]]])


def _column_table(table: dict, card: dict, say: Words) -> PointsTable:
    """Return one column's table, with a row for each value and the points of every output."""
    title = say(f"points_{table['kind']}", *table["columns"])
    header = [table["columns"][0], *_output_headings(card, say)]
    rows = [[_line_label(line, say), *points] for line, points in zip(table["lines"], table["points"])]
    return PointsTable(title, header, rows)


def _pair_tables(table: dict, card: dict, say: Words) -> Iterator[PointsTable]:
    """Yield a pair's table for each output, with the first column's values down and the second's across."""
    header = [" \\ ".join(table["columns"]), *(_line_label(line, say) for line in table["across"])]
    labels = [_line_label(line, say) for line in table["lines"]]
    for output, name in enumerate(card["outputs"]):
        title = say("points_pair", *table["columns"])
        if len(card["outputs"]) > 1:
            title = say("points_for", title, name)
        rows = [[label, *(cell[output] for cell in cells)] for label, cells in zip(labels, table["points"])]
        yield PointsTable(title, header, rows)


def _worded(tables: list[dict], card: dict, say: Words) -> list[PointsTable]:
    """Return some of ``card["tables"]`` in the reader's language, ready to be drawn."""
    worded: list[PointsTable] = []
    for table in tables:
        if table["kind"] == "pair":
            worded += _pair_tables(table, card, say)
        else:
            worded.append(_column_table(table, card, say))
    return worded


def _instructions(facts: dict, say: Words) -> list[str]:
    """Return the sentences on how to look up a row's points, and on what their total means."""
    kinds = {table["kind"] for table in facts["scorecard"]["tables"]}
    ending = "_factors" if _has_factors(facts["scorecard"]) else ""
    how_to_look_up = [
        say(f"how_{kind}{ending}")
        for kind in ("exposure", "line", "curve", "month", "cycle", "pair")
        if kind in kinds
    ]
    about_total = task_named(facts["task"]).presenter.results.scorecard_total(facts, say)
    return [say(f"add_points{ending}"), *how_to_look_up, *about_total]


def _text(cell: Cell, number_format: str) -> str:
    return cell if isinstance(cell, str) else number(cell, number_format)


def _grid(header: list[Cell], rows: list[list[Cell]], has_factors: bool) -> Grid:
    """Return a table of points as text, with as many decimals as suit its largest points."""
    largest = max(abs(float(points)) for row in rows for points in row[1:])
    if largest >= 1_000:
        points_format = "+,.0f"
    elif largest >= 0.01:
        points_format = "+.3f"
    else:
        points_format = "+.3g"
    texts = []
    for value, *points in rows:
        if has_factors:
            cells = [factor(float(cell), _FACTOR_DIGITS) for cell in points]
        else:
            cells = [_text(cell, points_format) for cell in points]
        texts.append([_text(value, _VALUE_FORMAT), *cells])
    return Grid([_text(cell, _VALUE_FORMAT) for cell in header], texts)


def document(facts: dict, is_whole: bool, say: Words) -> Document:
    """Return the scorecard as ``inspect`` prints it.

    Unless ``is_whole``, long tables are cut short, and with many classes the pairs are left out.
    """
    card = facts["scorecard"]
    tables = card["tables"]
    if not is_whole and len(card["outputs"]) > 1:
        tables = [table for table in tables if table["kind"] != "pair"]
    is_cut = card["terms_left_out"] or len(tables) < len(card["tables"])
    blocks: Document = [Title(say("scorecard")), Lines(_instructions(facts, say))]
    for title, header, rows in [_base_table(card, say), *_worded(tables, card, say)]:
        if not is_whole and len(rows) > _LISTED_LINES:
            rows = rows[:_LISTED_LINES]
            is_cut = True
        blocks += [title, _grid(header, rows, _has_factors(card))]
    if is_cut:
        blocks.append(say("scorecard_cut"))
    return blocks


class _ScorecardBook:
    """Adds the sheets of a scorecard to an XlsxWriter workbook."""

    def __init__(self, book: Any, has_factors: bool) -> None:
        self._has_factors = has_factors
        self._book = book
        self._title_format = book.add_format({"bold": True})
        self._header_format = book.add_format({"bold": True, "bottom": 1, "align": "right"})
        self._points_format = book.add_format({"num_format": _FACTOR_CELLS if has_factors else _POINTS_CELLS})
        self._prose_format = book.add_format({"text_wrap": True, "valign": "top"})
        self._value_format = book.add_format({"align": "right"})

    @staticmethod
    def _write(sheet: Any, row: int, column: int, cells: list[Cell], cell_format: Any) -> None:
        """Write cells side by side from (row, column). Text stays text, even if it looks like a formula."""
        for offset, cell in enumerate(cells):
            if isinstance(cell, str):
                sheet.write_string(row, column + offset, spreadsheet.as_text(cell), cell_format)
            else:
                sheet.write_number(row, column + offset, cell, cell_format)

    def add_instructions(self, sheet_name: str, title: str, lines: list[str]) -> None:
        """Add a sheet with a title, and then one line of prose in each row."""
        sheet = self._book.add_worksheet(sheet_name)
        sheet.set_column(0, 0, _INSTRUCTIONS_WIDTH)
        self._write(sheet, 0, 0, [title], self._title_format)
        for row, line in enumerate(lines, 1):
            self._write(sheet, row, 0, [line], self._prose_format)

    def add_tables(self, sheet_name: str, tables: list[PointsTable]) -> None:
        """Add a sheet with the tables one below another. Tables that would not fit a sheet are refused."""
        spreadsheet.check_rows(sum(len(table.rows) + _ROWS_AROUND_TABLE for table in tables))
        limits.check(len(tables[0].header), limits.SHEET_COLUMNS, Message("many_sheet_columns"))
        sheet = self._book.add_worksheet(sheet_name)
        sheet.set_column(0, 0, _VALUES_WIDTH)
        sheet.set_column(1, max(len(table.header) for table in tables), _POINTS_WIDTH)
        top = 0
        for table in tables:
            self._write(sheet, top, 0, [table.title], self._title_format)
            self._write(sheet, top + 1, 0, table.header, self._header_format)
            for row, (value, *points) in enumerate(table.rows, top + 2):
                self._write(sheet, row, 0, [value], self._value_format)
                if self._has_factors:
                    points = np.exp(points).tolist()
                self._write(sheet, row, 1, points, self._points_format)
            top += len(table.rows) + _ROWS_AROUND_TABLE


def workbook(facts: dict, say: Words) -> bytes:
    """Return the scorecard as an .xlsx file, with sheets for the instructions, the columns and any pairs."""
    import xlsxwriter

    card = facts["scorecard"]
    of_columns = [table for table in card["tables"] if table["kind"] != "pair"]
    of_pairs = [table for table in card["tables"] if table["kind"] == "pair"]
    file = io.BytesIO()
    book = xlsxwriter.Workbook(file, {"in_memory": True})
    sheets = _ScorecardBook(book, _has_factors(card))
    sheets.add_instructions(say("sheet_how"), say("scorecard"), _instructions(facts, say))
    sheets.add_tables(say("sheet_columns"), [_base_table(card, say), *_worded(of_columns, card, say)])
    if of_pairs:
        sheets.add_tables(say("sheet_pairs"), _worded(of_pairs, card, say))
    book.close()
    return file.getvalue()
