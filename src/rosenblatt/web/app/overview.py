"""Building the JSON from which the page's scripts draw a project."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rosenblatt.formats.notes import Note
from rosenblatt.messages import Message, Refusal
from rosenblatt.web.app.columns import ColumnFacts
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.labelling import Labeller
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.problems import problem_text
from rosenblatt.web.app.ranking import rankable_subsets
from rosenblatt.web.app.records import GivenLabel, RankedList, Trained
from rosenblatt.web.app.sheet import Sheet
from rosenblatt.web.app.training import TrainingRun, trained_of
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import Words

EXPORT_ENDINGS = {
    "scorecard": "-scorecard.xlsx",
    "sql": ".sql",
    "onnx": ".onnx",
}  # of each export's file name
_PREVIEW_ROWS = 8
_LISTED_CLASSES = 200
_PREVIEW_CELL_CHARACTERS = 60
_LABELLED_CELL_CHARACTERS = 5_000  # the user must be able to read a row's whole text to label it


def _shortened(cell: str, max_characters: int = _PREVIEW_CELL_CHARACTERS) -> str:
    return cell if len(cell) <= max_characters else cell[:max_characters] + "…"


def _first_rows(sheet: Sheet) -> list[tuple]:
    """Return a sheet's first rows for a preview. Each has its line number, and then its shortened cells."""
    columns = [map(_shortened, sheet.texts(name, _PREVIEW_ROWS)) for name in sheet.columns]
    return list(zip(sheet.lines[:_PREVIEW_ROWS].tolist(), *columns))


def _row_to_label(plan: TrainingPlan, entry: GivenLabel | None) -> dict | None:
    """Return the JSON of the row that ``entry`` names, for the user to label, or None if there is none."""
    if entry is None:
        return None
    position = plan.position_to_label(entry.line)
    if position is None:
        return None
    row = plan.sheet.take(np.array([position]))
    cells = []
    for column in plan.preview.columns:
        if column.kind != "label":
            text = _shortened(row.texts(column.name, 1)[0], _LABELLED_CELL_CHARACTERS)
            cells.append((column.name, text, column.kind))
    return {"line": entry.line, "at_random": entry.at_random, "cells": cells}


def _class_buttons(plan: TrainingPlan) -> list[tuple[str, int]]:
    """Return the name and row count of each class that the user can pick as a label.

    The file's classes come first, and then the new ones in the order of their first use. So a class keeps
    its number key when another is added.
    """
    from_page = [entry.label for entry in plan.page_labels.given]
    in_order = dict.fromkeys([*sorted(set(plan.labels_in_file)), *from_page])
    sizes = plan.class_sizes
    return [(name, sizes[name]) for name in in_order if name in sizes][:_LISTED_CLASSES]


@dataclass
class Overview:
    """Describes a project, its training run and its labelling as JSON, with messages in one language."""

    say: Words
    without_folders: Callable[[str], str]  # cuts the paths in a message down to the files' names

    def problem(self, error: Exception) -> str:
        """Return a sentence that tells the user what went wrong, with no path of the app's folder in it."""
        return self.without_folders(problem_text(error, self.say))

    def _sentence(self, message: Message | Note | None) -> str | None:
        """Return a message or note as a sentence with no path of the app's folder in it. None gives None."""
        if message is None:
            return None
        return self.without_folders(self.say.message(message))

    def _column(self, column: ColumnFacts) -> dict:
        return {
            **vars(column),
            "examples": list(map(_shortened, column.examples)),
            "problem": self._sentence(column.problem),
        }

    def _data(self, plan: TrainingPlan) -> dict:
        """Return the JSON for the steps "Data" and "Train": the columns, the classes and the choices."""
        sheet = plan.sheet
        preview = plan.preview
        notes = [*sheet.table.notes, *preview.notes]
        sheet_names = [sheet.sheet_name, *sheet.table.other_sheets] if sheet.sheet_name else None
        has_rows_to_label = plan.unlabelled > 0 or len(plan.page_labels.given) > 0
        return {
            "rows": len(sheet),
            "sheets": sheet_names,
            "columns": [self._column(column) for column in preview.columns],
            "first_rows": _first_rows(sheet),
            "notes": [self._sentence(note) for note in notes if not note.warning],
            "warnings": [self._sentence(note) for note in notes if note.warning],
            "problem": self._sentence(preview.problem),
            "settled": plan.choices.model_dump(),
            "classes": list(plan.class_sizes.items())[:_LISTED_CLASSES],
            "class_count": len(plan.class_sizes),
            "may_be_amount": plan.may_be_amount,
            "unlabelled": plan.unlabelled,
            "given": plan.page_labels.count,
            "command": plan.command(),
            "can_label": plan.task == "classes" and has_rows_to_label,
        }

    def _model(self, project: Project, trained: Trained, plan: TrainingPlan | None) -> dict:
        """Return the JSON for a project's model. It is outdated if ``plan`` would now train another one."""
        _, model = trained_of(project)
        file = Path(trained.model)
        subsets = {}
        if trained.choices:
            subsets = rankable_subsets(TrainingPlan.of(project, trained.choices))
        is_outdated = plan is not None and (
            plan.choices != trained.choices or plan.page_labels.count != trained.labels_given
        )
        export_names = [file.stem + ending for ending in EXPORT_ENDINGS.values()]
        return {
            "version": trained.model.split("/")[0],  # its folder, which is new for each model
            "task": model.task.name,
            "label": model.schema.header.label,
            "positive": model.task.describe().get("positive"),
            "unit": model.task.unit.name,
            "lang": trained.lang,
            "command": trained.command,
            "export_commands": [command_line("export", file.name, output=name) for name in export_names],
            "is_outdated": is_outdated,
            "own_rows": {name: len(rows) for name, rows in subsets.items()},
        }

    def _ranked(self, ranked: RankedList) -> dict:
        """Return the JSON for a ranked list, with no path of the app's folder in it."""
        return {
            **ranked.model_dump(exclude={"workbook"}),
            "notes": list(map(self.without_folders, ranked.notes)),
            "warnings": list(map(self.without_folders, ranked.warnings)),
        }

    def run(self, run: TrainingRun | None) -> dict | None:
        """Return the JSON for a training run's state and progress, or None if there has been no run."""
        if run is None:
            return None
        # The training thread may change these two at any moment, so each is read only once.
        state = run.state
        progress = run.progress
        status = {
            "state": state,
            "seconds": round(time.monotonic() - run.started),
            "stage": None,
            "share": None,
            "problem": None,
        }
        if progress:
            status["stage"] = progress.stage
            status["share"] = progress.share
        if run.error and state == "failed":
            status["problem"] = self.problem(run.error)
        return status

    def project(self, project: Project, run: TrainingRun | None) -> dict:
        """Return the JSON for a whole project, given its latest training run. A part it lacks is None."""
        run_status = self.run(run)  # before the record is read, so that a run that is done has its model
        record = project.record
        shown: dict = {
            "id": project.id,
            "name": record.name,
            "has_data": record.data is not None,
            "problem": None,  # why the file cannot be read as the choices stand
            "choices": record.choices.model_dump(),
            "made_columns": record.made_columns,
            "data": None,
            "run": run_status,
            "model": None,
            "new_rows": None,
            "list_choices": None,
            "ranked": None,
        }
        plan = None
        if record.data:
            try:
                plan = TrainingPlan.of(project)
            except Refusal as refusal:
                shown["problem"] = self.problem(refusal)
        if plan:
            shown["data"] = self._data(plan)
        if record.trained:
            shown["model"] = self._model(project, record.trained, plan)
        if record.new_rows:
            shown["new_rows"] = Path(record.new_rows).name
        if record.list_choices:
            shown["list_choices"] = record.list_choices.model_dump()
        if record.ranked:
            shown["ranked"] = self._ranked(record.ranked)
        return shown

    def labelling(self, labeller: Labeller, undone: GivenLabel | None = None) -> dict:
        """Return the JSON for the step "Label rows", and start retraining if the labels have changed.

        ``undone`` is a label that was just taken back. Its row is then shown again, in place of the next.
        """
        was_learning = labeller.is_learning  # before the labels are read, so that no last score is missed
        plan = TrainingPlan.of(labeller.project)
        labeller.retrain_if_needed(plan)
        labels = plan.page_labels
        row = _row_to_label(plan, undone or labeller.next_row(plan))
        last_entry = labels.given[-1].model_dump() if labels.given else None
        error = labeller.error
        problem = self.problem(error) if error else None
        return {
            "row": row,
            "classes": _class_buttons(plan),
            "given": labels.count,
            "unlabelled": plan.unlabelled,
            "last": last_entry,
            "scores": [score.model_dump() for score in labels.scores],
            "is_learning": was_learning or labeller.is_learning,
            "problem": problem,
        }
