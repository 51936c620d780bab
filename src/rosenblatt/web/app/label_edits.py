"""Changing the labels of the page: giving one, renaming or merging a class, and taking either back.

Each change is an ``Edit``, which the browser's tab keeps. So a tab undoes only what it did itself.
"""

from pydantic import BaseModel

from rosenblatt.formats.spelling import names
from rosenblatt.formats.spelling.lists import EMPTY_LIST, items_in_brackets
from rosenblatt.messages import Refusal
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.records import GivenLabel, Name
from rosenblatt.web.app.workspace import Project


class LabelState(BaseModel):
    """A snapshot from before or after an edit: the affected rows' labels, and the classes by shortcut key."""

    entries: list[GivenLabel]
    keys: list[Name | None]


class Edit(BaseModel):
    """A change to the user's labels. Applying it with ``before`` and ``after`` swapped undoes it."""

    before: LabelState
    after: LabelState


class Renaming(BaseModel):
    """A request to give a class a new name. If another class has that name, the two are merged."""

    old: Name
    new: Name


def _valid_name(plan: TrainingPlan, typed: str) -> str:
    """Return a class's name with tidy spaces. Refuse one that training would not read as a class."""
    text = " ".join(typed.split())
    if text.lower() in plan.sheet.table.options.gaps or not names.key(text):
        raise Refusal("label_is_a_gap", text=text)
    if items_in_brackets(text) is not None:
        raise Refusal("label_is_a_list", text=text)
    return text


def _store(plan: TrainingPlan, edit: Edit) -> None:
    """Save an edit to the project's labels, and drop any accuracy measured on more labels than now remain."""
    project = plan.project
    lines = {entry.line for entry in [*edit.before.entries, *edit.after.entries]}
    with project.changing_labels(plan.labels_key) as labels:
        made_columns = project.record.made_columns
        if plan.label not in plan.sheet.columns and plan.label not in made_columns:
            project.update(made_columns=[*made_columns, plan.label])
        others = [entry for entry in labels.given if entry.line not in lines]
        labels.given = [*others, *edit.after.entries]
        labels.keys = edit.after.keys
        labels.scores = [score for score in labels.scores if score.given <= len(labels.given)]


def give(project: Project, entry: GivenLabel) -> Edit:
    """Save the labels that the user gave to a row, or its skip. Return the ``Edit``, for undo.

    They replace any that the user gave to the row before. A row that has a label in the file is refused.
    """
    with project.lock:
        plan = TrainingPlan.of(project)
        position = plan.position_to_label(entry.line)
        if position is None or (entry.label == EMPTY_LIST and not plan.takes_several):
            raise Refusal("row_is_not_open", line=entry.line)
        entry = entry.with_names([plan.class_named(_valid_name(plan, name)) for name in entry.names])
        earlier = [plan.entries[position]] if position in plan.entries else []
        new_classes = [name for name in entry.names if name not in plan.keys]
        edit = Edit(
            before=LabelState(entries=earlier, keys=plan.keys),
            after=LabelState(entries=[entry], keys=[*plan.keys, *new_classes]),
        )
        _store(plan, edit)
    return edit


def rename(project: Project, wish: Renaming) -> Edit:
    """Rename a class that the user made on the page, or merge it into another. Return the ``Edit``, for undo.

    The other classes keep their keyboard shortcuts. A class that occurs in the uploaded file is refused.
    """
    with project.lock:
        plan = TrainingPlan.of(project)
        if wish.old not in plan.keys or wish.old in map(plan.class_named, plan.classes_in_file):
            raise Refusal("class_is_not_open", name=wish.old)
        new = _valid_name(plan, wish.new)
        if plan.class_named(new) != wish.old:  # else only its spelling changes
            new = plan.class_named(new)
        is_merged = new != wish.old and new in plan.keys
        keys = list(plan.keys)
        keys[keys.index(wish.old)] = None if is_merged else new
        earlier = [entry for entry in plan.entries.values() if wish.old in entry.names]
        renamed = [
            entry.with_names([new if name == wish.old else name for name in entry.names]) for entry in earlier
        ]
        edit = Edit(
            before=LabelState(entries=earlier, keys=plan.keys), after=LabelState(entries=renamed, keys=keys)
        )
        _store(plan, edit)
    return edit


def replay(project: Project, edit: Edit) -> None:
    """Carry out an edit that undoes or redoes another. Refuse it if its rows have changed since."""
    with project.lock:
        plan = TrainingPlan.of(project)
        lines = {entry.line for entry in [*edit.before.entries, *edit.after.entries]}
        present = {entry.line: entry for entry in plan.entries.values() if entry.line in lines}
        if present != {entry.line: entry for entry in edit.before.entries}:
            raise Refusal("changed_in_other_tab")
        for entry in edit.after.entries:
            if plan.position_to_label(entry.line) is None:
                raise Refusal("row_is_not_open", line=entry.line)
        others = [entry for entry in plan.entries.values() if entry.line not in lines]
        used_by_others = {name for entry in others for name in entry.names}
        dropped = set(edit.before.keys) - set(edit.after.keys)
        if plan.keys != edit.before.keys or dropped & used_by_others:  # another tab relies on these keys
            edit.after.keys = plan.keys
        _store(plan, edit)
