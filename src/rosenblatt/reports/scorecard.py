"""The scorecard, as ``inspect`` prints it and as a workbook."""

import io
from collections.abc import Iterator
from typing import NamedTuple

from rosenblatt import limits
from rosenblatt.display.document import Document, Grid, Lines, Title
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Message
from rosenblatt.tasks.registry import task_named
from rosenblatt.wording.words import Words

Cell = str | float
_LISTED_LINES = 40
_FIRST_WIDTH, _WIDTH, _TEXT_WIDTH = 34, 13, 110  # in characters


class Points(NamedTuple):
    """One table, ready to be drawn."""

    title: str
    header: list[Cell]
    rows: list[list[Cell]]


def _value(line: dict, say: Words) -> Cell:
    if line["is"] == "value":
        return line["value"]
    if line["is"] in ("month", "weekday"):
        return say(f"part_{line['is']}s").split()[line["value"]]
    return say(f"line_{line['is']}", line["value"])


def _tables(card: dict, say: Words) -> Iterator[Points]:
    outputs = card["outputs"]
    for table in card["tables"]:
        title = say(f"points_{table['kind']}", *table["columns"])
        values = [_value(line, say) for line in table["lines"]]
        if table["kind"] != "pair":
            header = [table["columns"][0], *(outputs if len(outputs) > 1 else [say("head_points")])]
            yield Points(title, header, [[value, *points] for value, points in zip(values, table["points"])])
            continue
        header = [" \\ ".join(table["columns"]), *(_value(line, say) for line in table["across"])]
        for k, name in enumerate(outputs):
            rows = [[value, *(cell[k] for cell in row)] for value, row in zip(values, table["points"])]
            yield Points(title if len(outputs) == 1 else say("points_for", title, name), header, rows)


def _instructions(facts: dict, say: Words) -> list[str]:
    card = facts["scorecard"]
    kinds = {table["kind"] for table in card["tables"]}
    lines = [
        say("add_points"),
        *(say(f"how_{kind}") for kind in ("line", "curve", "month", "pair") if kind in kinds),
    ]
    return [*lines, *task_named(facts["task"]).presenter.results.scorecard_total(facts, say)]


def _base(card: dict, say: Words) -> Points:
    names = card["outputs"] if len(card["outputs"]) > 1 else [say("head_points")]
    return Points(say("points_base"), [" ", *names], [[say("head_base"), *card["base"]]])


def _text(cell: Cell, form: str) -> str:
    return cell if isinstance(cell, str) else format(cell, form)


def document(facts: dict, is_whole: bool, say: Words) -> Document:
    """Unless it ``is_whole``, long tables are cut, and so are the pairs of many classes."""
    card = facts["scorecard"]
    if not is_whole and len(card["outputs"]) > 1:
        card = {**card, "tables": [table for table in card["tables"] if table["kind"] != "pair"]}
    blocks: Document = [Title(say("scorecard")), Lines(_instructions(facts, say))]
    is_cut = card["terms_left_out"] or len(card["tables"]) < len(facts["scorecard"]["tables"])
    for title, header, rows in (_base(card, say), *_tables(card, say)):
        shown = rows if is_whole else rows[:_LISTED_LINES]
        is_cut = is_cut or len(shown) < len(rows)
        largest = max(abs(float(cell)) for row in shown for cell in row[1:])
        form = "+,.0f" if largest >= 1_000 else "+.3f" if largest >= 0.01 else "+.2e"
        cells = [[_text(row[0], ".6g"), *(_text(cell, form) for cell in row[1:])] for row in shown]
        blocks += [title, Grid([_text(cell, ".6g") for cell in header], cells)]
    return [*blocks, say("scorecard_cut")] if is_cut else blocks


def workbook(facts: dict, say: Words) -> bytes:
    """Return a sheet of instructions, one of the columns' points, and one of the pairs' if there are any."""
    import xlsxwriter

    card = facts["scorecard"]
    out = io.BytesIO()
    book = xlsxwriter.Workbook(out, {"in_memory": True})
    bold = book.add_format({"bold": True})
    head = book.add_format({"bold": True, "bottom": 1, "align": "right"})
    points, prose = (
        book.add_format({"num_format": "+#,##0.0000;-#,##0.0000;0"}),
        book.add_format({"text_wrap": True, "valign": "top"}),
    )
    value = book.add_format({"align": "right"})
    guide = book.add_worksheet(say("sheet_how"))
    guide.set_column(0, 0, _TEXT_WIDTH)
    for row, line in enumerate([say("scorecard"), *_instructions(facts, say)]):
        guide.write_string(row, 0, spreadsheet.as_text(line), prose if row else bold)
    for name, are_pairs in (("sheet_columns", False), ("sheet_pairs", True)):
        of_kind = {
            **card,
            "tables": [table for table in card["tables"] if (table["kind"] == "pair") == are_pairs],
        }
        tables = [*([] if are_pairs else [_base(card, say)]), *_tables(of_kind, say)]
        if not tables:
            continue
        spreadsheet.check_rows(sum(len(table.rows) + 3 for table in tables))
        limits.check(len(tables[0].header), limits.SHEET_COLUMNS, Message("many_sheet_columns"))
        sheet = book.add_worksheet(say(name))
        row = 0
        sheet.set_column(0, 0, _FIRST_WIDTH)
        sheet.set_column(1, max(len(table.header) for table in tables), _WIDTH)
        for title, header, rows in tables:
            sheet.write_string(row, 0, spreadsheet.as_text(title), bold)
            for n, cells in enumerate([header, *rows], row + 1):
                for column, cell in enumerate(cells):
                    look = head if cells is header else points if column else value
                    if isinstance(cell, str):
                        sheet.write_string(n, column, spreadsheet.as_text(cell), look)
                    else:
                        sheet.write_number(n, column, cell, look)
            row += len(rows) + 3
    book.close()
    return out.getvalue()
