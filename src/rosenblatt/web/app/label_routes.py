"""The routes of the step "Label rows", and the JSON from which the page draws it."""

from collections import Counter

from fastapi import APIRouter

from rosenblatt.web.app import label_edits
from rosenblatt.web.app.context import Body, Context, RequestContext
from rosenblatt.web.app.label_edits import Edit, Renaming
from rosenblatt.web.app.overview import shortened
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.records import GivenLabel

_LISTED_CLASSES = 200
_CELL_CHARACTERS = 5_000  # the user must be able to read a row's whole text to label it
_SUMMARY_CHARACTERS = 120

routes = APIRouter()


def _cells(plan: TrainingPlan, position: int) -> list[tuple[str, str, str]]:
    """Return the name, text and kind of each cell of a row, but for its label."""
    row = plan.sheet.row(position)
    columns = [column for column in plan.preview.columns if column.kind != "label"]
    return [(column.name, shortened(row[column.name], _CELL_CHARACTERS), column.kind) for column in columns]


def _row_to_label(plan: TrainingPlan, entry: GivenLabel | None) -> dict | None:
    """Return the JSON of the row that ``entry`` names, with what it was given so far, or None for no row."""
    position = plan.position_to_label(entry.line) if entry else None
    if entry is None or position is None:
        return None
    earlier = plan.entries.get(position)
    state = "new"
    if earlier:
        state = "skipped" if earlier.label is None else "labelled"
    return {
        "line": entry.line,
        "at_random": (earlier or entry).at_random,
        "state": state,
        "names": earlier.names if earlier else [],
        "cells": _cells(plan, position),
    }


def _classes(plan: TrainingPlan) -> list[dict]:
    """Return the JSON of each class, with its keyboard shortcut and its count of rows, in shortcut order."""
    sizes: Counter[str] = Counter()
    for name, rows in plan.class_sizes.items():
        sizes[plan.class_named(name)] += rows
    in_file = set(map(plan.class_named, plan.classes_in_file))
    classes = []
    for key, class_name in enumerate(plan.keys[:_LISTED_CLASSES], 1):
        if class_name is not None:
            classes.append(
                {
                    "key": key,
                    "name": class_name,
                    "rows": sizes[class_name],
                    "is_in_file": class_name in in_file,
                }
            )
    return classes


def _labelling(context: RequestContext, reopened: GivenLabel | None = None) -> dict:
    """Return the JSON of the step "Label rows": the row to label, the classes, and the accuracy so far.

    The row is ``reopened`` if the user went back to one, and else the next that the labeller picks. If the
    labels have changed, this also starts retraining in the background.
    """
    labeller = context.labeller
    was_learning = labeller.is_learning  # before the labels are read, so that no last score is missed
    plan = TrainingPlan.of(context.project)
    labeller.retrain_if_needed(plan)
    labels = plan.page_labels
    error = labeller.error
    return {
        "row": _row_to_label(plan, reopened or labeller.next_row(plan)),
        "classes": _classes(plan),
        "takes_several": plan.takes_several,
        "given": labels.count,
        "unlabelled": plan.unlabelled,
        "can_fill": len(plan.class_sizes) > 1,
        "scores": [score.model_dump() for score in labels.scores],
        "is_learning": was_learning or labeller.is_learning,
        "problem": context.overview.problem(error) if error else None,
    }


@routes.get("/projects/{id}/labels")
def show_labelling(context: Context, line: int | None = None) -> dict:
    """Return the step's state, with the next row to label or else the row at ``line``."""
    reopened = None if line is None else GivenLabel(line=line, label=None, at_random=False)
    return _labelling(context, reopened)


@routes.get("/projects/{id}/labels/given")
def list_labels(context: Context, count: int = 20, key: int = 0) -> dict:
    """Return the user's latest ``count`` labels and skips, each with a short summary of its row.

    A ``key`` above 0 keeps only the rows of the class that has this keyboard shortcut.
    """
    plan = TrainingPlan.of(context.project)
    entries = list(reversed(plan.entries.items()))
    if 0 < key <= len(plan.keys):
        entries = [(position, entry) for position, entry in entries if plan.keys[key - 1] in entry.names]
    rows = []
    for position, entry in entries[:count]:
        texts_first = sorted(_cells(plan, position), key=lambda cell: cell[2] != "text")
        summary = shortened(" · ".join(text for _, text, _ in texts_first if text), _SUMMARY_CHARACTERS)
        rows.append(
            {"line": entry.line, "names": entry.names, "is_skipped": entry.label is None, "summary": summary}
        )
    return {"rows": rows, "total": len(entries)}


@routes.post("/projects/{id}/labels")
def give_label(body: Body, context: Context) -> dict:
    edit = label_edits.give(context.project, GivenLabel.model_validate_json(body))
    return {**_labelling(context), "edit": edit.model_dump()}


@routes.post("/projects/{id}/labels/renaming")
def rename_class(body: Body, context: Context) -> dict:
    edit = label_edits.rename(context.project, Renaming.model_validate_json(body))
    return {**_labelling(context), "edit": edit.model_dump()}


@routes.post("/projects/{id}/labels/edit")
def replay_edit(body: Body, context: Context) -> dict:
    """Undo or redo an edit. A row that loses its label is shown again."""
    edit = Edit.model_validate_json(body)
    label_edits.replay(context.project, edit)
    kept = {entry.line for entry in edit.after.entries}
    emptied = [entry for entry in edit.before.entries if entry.line not in kept]
    return _labelling(context, emptied[0] if emptied else None)
