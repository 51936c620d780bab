"""All that the page shows of a project, as JSON."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rosenblatt.formats.notes import Note
from rosenblatt.messages import Message, Refusal
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.labelling import Labeller
from rosenblatt.web.app.plan import Plan
from rosenblatt.web.app.problems import problem_text
from rosenblatt.web.app.ranking import own_rows
from rosenblatt.web.app.records import GivenLabel, RankedList, Trained
from rosenblatt.web.app.training import Run, trained_of
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import Words

EXPORTS = {"scorecard": "-scorecard.xlsx", "sql": ".sql", "onnx": ".onnx"}  # how each one's name ends
_FIRST_ROWS = 8
_LISTED_CLASSES = 200
_CELL_CHARACTERS = 60
_LABELLED_CELL_CHARACTERS = 5_000


def _short(cell: str, most: int = _CELL_CHARACTERS) -> str:
    return cell if len(cell) <= most else cell[:most] + "…"


@dataclass
class Overview:
    say: Words
    without_folders: Callable[[str], str]

    def problem(self, error: Exception) -> str:
        return self.without_folders(problem_text(error, self.say))

    def _said(self, record: Message | Note | None) -> str | None:
        return None if record is None else self.without_folders(self.say.message(record))

    def _data(self, plan: Plan) -> dict:
        sheet = plan.sheet
        found = plan.columns
        notes = [*sheet.table.notes, *found.notes]
        columns = [
            {
                **vars(column),
                "examples": list(map(_short, column.examples)),
                "problem": self._said(column.problem),
            }
            for column in found.columns
        ]
        cells = (map(_short, sheet.texts(name, _FIRST_ROWS)) for name in sheet.columns)
        return {
            "rows": len(sheet),
            "sheets": sheet.sheet_name and [sheet.sheet_name, *sheet.table.other_sheets],
            "columns": columns,
            "first_rows": list(zip(sheet.lines[:_FIRST_ROWS].tolist(), *cells)),
            "notes": [self._said(note) for note in notes if not note.warning],
            "warnings": [self._said(note) for note in notes if note.warning],
            "problem": self._said(found.problem),
            "settled": plan.choices.model_dump(),
            "classes": list(plan.class_sizes.items())[:_LISTED_CLASSES],
            "class_count": len(plan.class_sizes),
            "may_be_amount": plan.may_be_amount,
            "unlabelled": plan.unlabelled,
            "given": plan.given.count,
            "command": plan.command(),
            "can_label": plan.task == "classes" and bool(plan.unlabelled or plan.given.given),
        }

    def _model(self, project: Project, trained: Trained, plan: Plan | None) -> dict:
        model = trained_of(project)[1]
        file = Path(trained.model)
        sets = own_rows(Plan.of(project, trained.choices)) if trained.choices else {}
        return {
            "version": trained.model.split("/")[0],
            "task": model.task.name,
            "label": model.schema.header.label,
            "positive": model.task.describe().get("positive"),
            "unit": model.task.unit.name,
            "lang": trained.lang,
            "command": trained.command,
            "export_commands": [
                command_line("export", file.name, output=file.stem + ending) for ending in EXPORTS.values()
            ],
            "is_outdated": bool(
                plan and (plan.choices, plan.given.count) != (trained.choices, trained.labels_given)
            ),
            "own_rows": {name: len(rows) for name, rows in sets.items()},
        }

    def run(self, run: Run | None) -> dict | None:
        if run is None:
            return None
        state = run.state
        progress = run.progress
        return {
            "state": state,
            "seconds": round(time.monotonic() - run.started),
            "stage": progress and progress.stage,
            "share": progress and progress.share,
            "problem": self.problem(run.error) if run.error and state == "failed" else None,
        }

    def project(self, project: Project, run: Run | None) -> dict:
        latest_run = self.run(run)  # before the record, so that a run that is done has its model
        record = project.record
        plan = None
        problem = None
        try:
            plan = Plan.of(project) if record.data else None
        except Refusal as refusal:
            problem = self.problem(refusal)
        return {
            "id": project.id,
            "name": record.name,
            "has_data": record.data is not None,
            "problem": problem,  # why the file cannot be read as the choices stand
            "choices": record.choices.model_dump(),
            "made_columns": record.made_columns,
            "data": plan and self._data(plan),
            "run": latest_run,
            "model": record.trained and self._model(project, record.trained, plan),
            "new_rows": record.new_rows and Path(record.new_rows).name,
            "list_choices": record.list_choices and record.list_choices.model_dump(),
            "ranked": record.ranked and self._ranked(record.ranked),
        }

    def _ranked(self, ranked: RankedList) -> dict:
        return {
            **ranked.model_dump(exclude={"workbook"}),
            "notes": list(map(self.without_folders, ranked.notes)),
            "warnings": list(map(self.without_folders, ranked.warnings)),
        }

    def _row_to_label(self, plan: Plan, entry: GivenLabel | None) -> dict | None:
        position = None if entry is None else plan.position_of(entry.line)
        if entry is None or position is None:
            return None
        row = plan.sheet.take(np.array([position]))
        cells = [
            (column.name, _short(row.texts(column.name, 1)[0], _LABELLED_CELL_CHARACTERS), column.kind)
            for column in plan.columns.columns
            if column.kind != "label"
        ]
        return {"line": entry.line, "at_random": entry.at_random, "cells": cells}

    def labelling(self, labeller: Labeller, again: GivenLabel | None = None) -> dict:
        """``again`` is a row whose label was just undone. It is shown in place of the next."""
        was_learning = labeller.is_learning  # before the labels are read, so that no last score is missed
        plan = Plan.of(labeller.project)
        labeller.keep_up(plan)
        given = plan.given
        sizes = plan.class_sizes
        # A class keeps its key when another is added.
        order = dict.fromkeys([*sorted(set(plan.labels_in_file)), *(entry.label for entry in given.given)])
        return {
            "row": self._row_to_label(plan, again or labeller.next_row(plan)),
            "classes": [(name, sizes[name]) for name in order if name in sizes][:_LISTED_CLASSES],
            "given": given.count,
            "unlabelled": plan.unlabelled,
            "last": given.given[-1].model_dump() if given.given else None,
            "scores": [score.model_dump() for score in given.scores],
            "is_learning": was_learning or labeller.is_learning,
            "problem": labeller.error and self.problem(labeller.error),
        }
