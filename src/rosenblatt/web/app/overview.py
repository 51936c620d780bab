"""Building the JSON from which the page's scripts draw a project."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from rosenblatt.formats.notes import Note
from rosenblatt.messages import Message, Refusal
from rosenblatt.web.app.columns import ColumnFacts
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.history import best_among, rivals_of
from rosenblatt.web.app.models import model_of, warnings_of
from rosenblatt.web.app.new_file import NewFile
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.problems import problem_text
from rosenblatt.web.app.ranking import can_look_ahead, rankable_subsets, reads_a_copy
from rosenblatt.web.app.records import ListChoices, ListOrder, ProjectRecord, RankedList, Trained
from rosenblatt.web.app.sheet import Sheet
from rosenblatt.web.app.training import TrainingRun
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import Words

# How the file name of each kind of export ends.
EXPORT_ENDINGS = {
    "scorecard": "-scorecard.xlsx",
    "sql": ".sql",
    "onnx": ".onnx",
}
_PREVIEW_ROWS = 8
_LISTED_CLASSES = 200
_PREVIEW_CELL_CHARACTERS = 60
_USUAL_LIMIT = 100  # of a list of the rows that are likeliest to be of one class


def shortened(cell: str, max_characters: int = _PREVIEW_CELL_CHARACTERS) -> str:
    return cell if len(cell) <= max_characters else cell[:max_characters] + "…"


def _first_rows(sheet: Sheet) -> list[tuple]:
    """Return a sheet's first rows for a preview. Each has its line number, and then its shortened cells."""
    columns = [map(shortened, sheet.texts(name, _PREVIEW_ROWS)) for name in sheet.columns]
    return list(zip(sheet.lines[:_PREVIEW_ROWS].tolist(), *columns))


def _first_list_choices(record: ProjectRecord, model: dict) -> ListChoices:
    """Return the choices that the step "Ranked list" opens with, given the JSON of the ``model`` in use.

    They are the user's last choices, or the defaults. If those ask for rows that this model cannot rank, the
    most useful rows that it can rank are chosen instead.
    """
    offered = ["ahead"] if model["can_look_ahead"] else []
    offered += [rows for rows in ("unlabelled", "not_positive") if rows in model["own_rows"]]
    offered += ["new", *model["own_rows"]]
    choices = record.list_choices or ListChoices(limit=_USUAL_LIMIT if model["positive"] else None)
    if record.list_choices and choices.rows in offered:
        return choices
    return choices.model_copy(update={"rows": offered[0]})


@dataclass
class Overview:
    """Describes a project and its training run as JSON, with messages in one language."""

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
            "examples": list(map(shortened, column.examples)),
            "problem": self._sentence(column.problem),
        }

    def _data(self, plan: TrainingPlan) -> dict:
        """Return the JSON for the steps "Data" and "Train": the columns, the classes and the choices."""
        sheet = plan.sheet
        preview = plan.preview
        notes = [*sheet.table.notes, *preview.notes]
        has_rows_to_label = plan.unlabelled > 0 or len(plan.page_labels.given) > 0
        return {
            "rows": len(sheet),
            "sheets": sheet.sheet_names,
            "columns": [self._column(column) for column in preview.columns],
            "first_rows": _first_rows(sheet),
            "notes": [self._sentence(note) for note in notes if not note.warning],
            "warnings": [self._sentence(note) for note in notes if note.warning],
            "problem": self._sentence(preview.problem),
            "settled": plan.choices.model_dump(),
            "classes": list(plan.class_sizes.items())[:_LISTED_CLASSES],
            "class_count": len(plan.class_sizes),
            "file_has_lists": plan.file_has_lists,
            "may_be_amount": plan.may_be_amount,
            "unlabelled": plan.unlabelled,
            "given": plan.page_labels.count,
            "command": plan.command(),
            "needs_copy": plan.needs_copy,
            "can_label": not plan.is_amount and has_rows_to_label,
        }

    def _model(self, project: Project, trained: Trained, plan: TrainingPlan | None) -> dict:
        """Return the JSON for the model in use. It is outdated if ``plan`` would now train another one."""
        model = model_of(project, trained)
        file = Path(trained.model)
        subsets = {}
        if trained.choices:
            subsets = rankable_subsets(TrainingPlan.of(project, trained.choices))
        export_names = [file.stem + ending for ending in EXPORT_ENDINGS.values()]
        return {
            "number": trained.number,
            "best": best_among(rivals_of(trained, project.record.models)),
            "version": trained.folder,
            "task": model.task.name,
            "label": model.schema.header.label,
            "positive": model.task.describe().get("positive"),
            "unit": model.task.unit.name,
            "lang": trained.lang,
            "command": trained.command,
            "export_commands": [command_line("export", file.name, output=name) for name in export_names],
            "is_outdated": plan is not None and not plan.would_repeat(trained),
            "warnings": warnings_of(trained, model, self.say),
            "own_rows": {name: len(rows) for name, rows in subsets.items()},
            "can_look_ahead": can_look_ahead(model),
            "needs_ahead": model.horizon.needs(model.schema) if model.horizon else [],
        }

    def _changes(self, before: Trained, after: Trained) -> list[str]:
        """Return a phrase for each way in which one model was trained differently from the one before it."""
        say = self.say
        old = before.choices
        new = after.choices
        if old is None or new is None:
            return []
        if old.label != new.label:
            return [say("changed_label", name=new.label)]
        changes = []
        for name in dict.fromkeys([*new.kinds, *old.kinds]):
            kind = new.kinds.get(name, "automatic")
            if kind != old.kinds.get(name, "automatic"):
                changes.append(f"{name} → {say(f'app_kind_{kind}')}")
        if old.task != new.task:
            changes.append(say(f"app_task_{new.task}"))
        if new.positive and old.positive != new.positive:
            changes.append(say("changed_positive", name=new.positive))
        if old.most_accurate != new.most_accurate:
            changes.append(say("app_accurate" if new.most_accurate else "app_readable"))
        if old.reading != new.reading:
            changes.append(say("changed_reading"))
        if before.labels_digest != after.labels_digest:
            changes.append(say("changed_labels", count=after.labels_given))
        return changes or [say("changed_nothing")]

    def _history(self, models: list[Trained]) -> list[dict]:
        """Return the JSON for each of a project's models, the earliest first."""
        history = []
        for before, trained in zip([None, *models], models):
            history.append(
                {
                    **trained.model_dump(include={"number", "scores", "may_leak", "comparisons"}),
                    "changes": self._changes(before, trained) if before else [],
                    "is_best": best_among(rivals_of(trained, models)) == trained.number,
                }
            )
        return history

    def _ranked(self, ranked: RankedList) -> dict:
        """Return the JSON for a finished ranked list and its preview. Paths in its notes are cut to names."""
        return {
            **ranked.model_dump(exclude={"workbook", "order"}),
            "id": ranked.folder,
            "reads_a_copy": reads_a_copy(ranked.order),
            "notes": list(map(self.without_folders, ranked.notes)),
            "warnings": list(map(self.without_folders, ranked.warnings)),
        }

    def _new_file(self, project: Project, order: ListOrder) -> dict:
        """Return the JSON for the file of new rows: how it was read, and what is amiss with its columns."""
        shown: dict = {
            "name": Path(order.new_rows or "").name,
            "problem": None,
            "findings": [],
            "sheets": None,
        }
        try:
            file = NewFile(project, order)
        except (
            ValueError,
            OSError,
            MemoryError,
        ) as error:  # a bad file must not hide the rest of the project
            return {**shown, "problem": self.problem(error)}
        return {
            **shown,
            "rows": len(file.sheet),
            "sheets": file.sheet.sheet_names,
            "findings": [finding._asdict() for finding in file.findings()],
            "spare": file.spare,
        }

    def _lists(self, project: Project, record: ProjectRecord, model: dict) -> dict:
        """Return the JSON for the step "Ranked list": its choices, and a summary of every list made so far.

        Its "ranked" holds the latest list that was made with the present model, file and choices, if any.
        """
        choices = _first_list_choices(record, model)
        order = record.order_for(choices)
        fitting = [ranked for ranked in record.lists if ranked.order == order]
        refused = record.refused_list
        is_refused = refused is not None and refused.order == order
        summaries = [
            {
                **ranked.model_dump(include={"source", "rows", "of_rows"}),
                "id": ranked.folder,
                "model": ranked.order.model,
                "is_ahead": ranked.order.choices.rows == "ahead",
            }
            for ranked in reversed(record.lists)
        ]
        return {
            "list_choices": choices.model_dump(),
            "new_file": self._new_file(project, order) if order.new_rows else None,
            "ranked": self._ranked(fitting[-1]) if fitting else None,
            "list_problem": self.without_folders(refused.problem[self.say.lang])
            if refused and is_refused
            else None,
            "lists": summaries,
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
            "was_cut_off": record.is_training and run is None,
            "history": self._history(record.models),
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
            shown |= self._lists(project, record, shown["model"])
        return shown
