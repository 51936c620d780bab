"""The ranked list: rows with the model's answers and reasons, the likeliest or largest first."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.names import Names
from rosenblatt.formats.table import Options, text_of
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Model
from rosenblatt.model.predictions import Annotator
from rosenblatt.tables.inference import AN_ID
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.plan import Plan, stem_of
from rosenblatt.web.app.records import ListChoices, ListedRow, RankedList, Trained
from rosenblatt.web.app.sheet import Sheet, read_sheet
from rosenblatt.web.app.training import trained_of
from rosenblatt.web.app.trying import can_explain
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import Words

_SHOWN_ROWS, _SHOWN_IDS = 20, 2
_ANSWERS = ("prediction", "probability", "low", "high")


def own_rows(plan: Plan) -> dict[str, np.ndarray]:
    """Return the positions of the sets of rows of the training file that are worth ranking."""
    sets = {"unlabelled": np.flatnonzero(plan.labels == "")}
    if plan.positive is not None:  # those who have left already need no call
        classes, coded = Names(plan.class_sizes), pa.array(plan.labels, pa.string()).dictionary_encode()
        positive = classes.find(plan.positive)
        is_other = np.array([classes.find(text) != positive for text in coded.dictionary.to_pylist()])
        sets["not_positive"] = np.flatnonzero(is_other[coded.indices.to_numpy()])
    sets["all"] = np.arange(len(plan.sheet))
    return {name: rows for name, rows in sets.items() if len(rows)}


def _rows_to_rank(project: Project, choices: ListChoices, trained: Trained, model: Model) -> Sheet:
    if choices.rows == "new":
        if (path := project.record.new_rows) is None:
            raise Refusal("no_new_rows")
        options = model.layout.reading(Options(**choices.reading.keywords, every_row=True))
        return read_sheet(project.folder / path, options)
    plan = Plan.of(project, trained.choices)
    if (rows := own_rows(plan).get(choices.rows)) is None:
        raise Refusal("no_rows", file=plan.sheet.name)
    return plan.labelled_sheet.take(rows)


def _numbered(sheet: Sheet, title: str) -> Sheet:
    """Put each row's number in the file first. In a sorted list, a row with no ID would be lost."""
    while sheet.table.find(title) >= 0:
        title += "_"
    table = replace(sheet.table, other_names=[["", *names] for names in sheet.table.other_names])
    return Sheet(table, {title: pa.array(sheet.lines), **sheet.columns}, sheet.lines)


def _listed_row(row: dict, names: list[str]) -> ListedRow:
    ranks = [n for n in (1, 2, 3) if row.get(f"reason_{n}")]
    return ListedRow(
        cells=[text_of(row[name]) for name in names],
        answer={name: row[name] for name in _ANSWERS if name in row},
        reasons=[(row[f"reason_{n}"], row[f"value_{n}"], row[f"contribution_{n}"]) for n in ranks],
    )


def make_list(project: Project, choices: ListChoices, say: Words) -> None:
    """Write the workbook, and put it in the project's record."""
    trained, model = trained_of(project)
    project.update(list_choices=choices, ranked=None)
    sheet, notes = _rows_to_rank(project, choices, trained, model), Notes()
    read_notes = list(sheet.table.notes) if choices.rows == "new" else []
    model.schema.places(sheet.opened(notes))  # refuses a file that lacks a column, by the file's own names
    by_name = sheet.table.named and model.schema.header.named  # else one more column would shift the others
    table = (_numbered(sheet, say("app_row_number")) if by_name else sheet).opened(notes)
    flags = {"sort": True, "limit": choices.limit, "explain": can_explain(model) or None}
    annotator = Annotator(
        model, sort=True, limit=choices.limit, explain=can_explain(model), for_workbook=True
    )
    first_rows, chances = list[dict](), list[float]()

    def pieces() -> Iterator[dict]:
        for columns in annotator.annotated(table):
            piece = pa.table({name: getattr(column, "cells", column) for name, column in columns.items()})
            first_rows.extend(piece[: _SHOWN_ROWS - len(first_rows)].to_pylist())
            chances.extend(piece["probability"].to_pylist() if "probability" in columns else ())
            yield columns

    with project.new_folder() as folder:
        spreadsheet.write(workbook := folder / f"{stem_of(sheet.name)}-ranked.xlsx", pieces())
        ids = [name for name, why in model.schema.left_out.items() if why == AN_ID and name in first_rows[0]]
        is_forecast = choices.rows in ("new", "unlabelled") and len(model.task.spellings) == 2
        names = [next(iter(first_rows[0])), *ids[:_SHOWN_IDS]]
        reading = choices.reading if choices.rows == "new" else (trained.choices or choices).reading
        ranked = RankedList(
            workbook=project.relative(workbook),
            source=sheet.name,
            rows=min(choices.limit or len(sheet), len(sheet)),
            of_rows=len(sheet),
            names=names,
            first_rows=[_listed_row(row, names) for row in first_rows],
            expected=sum(chances) if chances and is_forecast else None,
            notes=say.notes(note.without_folder() for note in (*read_notes, *notes) if not note.warning),
            warnings=say.notes(note.without_folder() for note in (*read_notes, *notes) if note.warning),
            command=command_line(
                "predict",
                Path(trained.model).name,
                sheet.name,
                **flags,
                **reading.keywords,
                output=workbook.name,
            ),
        )
        with project.lock:
            if project.record.trained != trained:
                raise Refusal("model_has_changed")
            project.update(list_choices=choices, ranked=ranked)
