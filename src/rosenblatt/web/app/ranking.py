"""The page's lists: rows with the model's answers and reasons, ranked, or else the next periods in turn."""

import json
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

import rosenblatt
from rosenblatt.display.reporter import Event
from rosenblatt.formats.spelling.names import Names
from rosenblatt.formats.table import text_of
from rosenblatt.formats.writers import destinations
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Model
from rosenblatt.tables.inference import AN_ID, IGNORED
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.models import model_of
from rosenblatt.web.app.new_file import NewFile
from rosenblatt.web.app.plan import TrainingPlan, stem_of
from rosenblatt.web.app.problems import in_each_language, problem_text
from rosenblatt.web.app.records import ListChoices, ListedRow, ListOrder, RankedList, Reading, RefusedList
from rosenblatt.web.app.sheet import Sheet
from rosenblatt.web.app.trying import can_explain, plain_answer, try_row
from rosenblatt.web.app.workspace import Project
from rosenblatt.web.fields import fields_of
from rosenblatt.wording.words import ON_PAGE, Words

# The page previews this many rows, and identifies each by its first column and _SHOWN_IDS others.
_SHOWN_ROWS = 20
_SHOWN_IDS = 2
_ANSWER_COLUMNS = ("prediction", "probability", "probabilities", "low", "high")
_SHOWN_REASONS = 3
_CELLS_FILE = "first-rows.json"


class _RowsToRank(NamedTuple):
    """The file of rows that ``predict`` is given for a ranked list, and how to read it."""

    path: Path
    reading: Reading
    name: str  # of the user's file that the rows come from
    row_count: int


def _rows_not_positive(plan: TrainingPlan, positive: str) -> np.ndarray:
    """Return the positions of the training file's rows whose label is missing or is not ``positive``."""
    classes = Names(plan.class_sizes)
    positive_number = classes.find(positive)
    labels = pa.array(plan.labels, pa.string()).dictionary_encode()
    is_other = np.array([classes.find(text) != positive_number for text in labels.dictionary.to_pylist()])
    return np.flatnonzero(is_other[labels.indices.to_numpy()])


def rankable_subsets(plan: TrainingPlan) -> dict[str, np.ndarray]:
    """Return the subsets of the training file that the user can rank, as row positions by the subset's name.

    The names are "unlabelled", "not_positive" and "all". An empty subset is left out.
    """
    subsets = {"unlabelled": np.flatnonzero(plan.labels == "")}
    if plan.positive is not None:  # for example, the customers who have not left yet
        subsets["not_positive"] = _rows_not_positive(plan, plan.positive)
    subsets["all"] = np.arange(len(plan.sheet))
    return {name: rows for name, rows in subsets.items() if len(rows)}


def can_look_ahead(model: Model) -> bool:
    """Return whether a model can predict the next periods with no file of their rows."""
    return model.horizon is not None and not model.horizon.needs(model.schema)


def _subset(project: Project, order: ListOrder, lang: str) -> Sheet:
    """Return the rows of the training file that ``order`` asks to rank, such as the unlabelled ones.

    A first column gives each row's number in the training file, so that a row with no ID can still be found
    after the list is sorted.
    """
    trained = project.record.models[order.model - 1]
    plan = TrainingPlan.of(project, trained.choices)
    rows = rankable_subsets(plan).get(order.choices.rows)
    if rows is None:
        raise Refusal("no_rows", file=plan.sheet.name)
    sheet = plan.labelled_sheet.take(rows)
    if not model_of(project, trained).schema.header.named:  # one more column would shift the others
        return sheet
    title = sheet.unused_name(Words(lang)("app_row_number"))
    return replace(sheet, columns={title: pa.array(sheet.lines), **sheet.columns})


def reads_a_copy(order: ListOrder) -> bool:
    """Return whether a list is made from rows that the app writes, and not from a file of the user's."""
    if order.choices.rows == "new":
        return bool(order.choices.renamed)
    return order.choices.rows != "ahead"


def rows_to_rank(project: Project, order: ListOrder, folder: Path, lang: str, for_excel: bool) -> _RowsToRank:
    """Return the file to rank: the uploaded new rows, or a copy of some rows that is put in ``folder``."""
    if order.choices.rows == "new":
        sheet = NewFile(project, order).with_models_names
        reading = order.choices.reading
    else:
        sheet = _subset(project, order, lang)
        reading = (project.record.models[order.model - 1].choices or project.record.choices).reading
    if not reads_a_copy(order):
        if sheet.table.other_sheets:
            reading = reading.model_copy(update={"sheet": sheet.sheet_name})
        return _RowsToRank(Path(sheet.table.name), reading, sheet.name, len(sheet))
    path = folder / f"{stem_of(sheet.name)}-rows{sheet.suffix}"
    sheet.write(path, for_excel)
    return _RowsToRank(path, reading.of_tidy_copy, sheet.name, len(sheet))


def _identifying_columns(model: Model, names: list[str]) -> list[str]:
    """Return a few column ``names`` that identify a row: the first, then IDs, ignored ones and a text."""
    left_out = model.schema.left_out
    ids = [name for name in names if left_out.get(name) == AN_ID]
    ignored = [name for name in names if left_out.get(name) == IGNORED]
    others = (ids + ignored)[:_SHOWN_IDS]
    texts = [column.name for column in model.schema.text_columns if column.name in names]
    return list(dict.fromkeys([names[0], *others, *texts[:1]]))  # without repeats


def _reasons_in(answers: dict) -> list[tuple[str, str, float]]:
    """Return a row's reasons as (column, value, contribution), given the cells that ``predict`` added to it.

    Where a reason is a factor that multiplies the prediction, its logarithm is returned, so that every
    contribution is additive.
    """
    reasons = []
    for n in range(1, _SHOWN_REASONS + 1):
        if answers.get(f"reason_{n}"):
            factor = answers.get(f"factor_{n}")
            effect = answers[f"contribution_{n}"] if factor is None else log(factor)
            reasons.append((answers[f"reason_{n}"], answers[f"value_{n}"], effect))
    return reasons


def _form_cells(model: Model, inputs: pa.Table) -> list[dict[str, str]]:
    """Return each row's cells by the model's column names, with which to fill in the form "Try a row".

    ``inputs`` holds the user's own columns of ``predict``'s output. There, a column whose name clashes with
    an added one has the prefix "input_".
    """
    names = inputs.column_names
    header = model.schema.header
    finder = Names(names)
    column_of = {}
    for field in fields_of(model):
        position = max(finder.find(field.name), finder.find(f"input_{field.name}"))
        if position < 0 and not header.named and len(names) == len(header.inputs):
            position = header.inputs.index(field.name)
        column_of[field.name] = names[position] if position >= 0 else None
    rows = inputs.to_pylist()
    return [{name: text_of(row.get(column)) for name, column in column_of.items()} for row in rows]


def _preview(model: Model, listed: pa.Table, id_columns: list[str], folder: Path) -> list[ListedRow]:
    """Return the first rows of ``predict``'s output for the page, and keep their cells in ``folder``."""
    first_rows = listed[:_SHOWN_ROWS]
    # The user's own columns come first, and one of them may be named "low" or "probability".
    first_answer = listed.column_names.index("prediction")
    inputs = first_rows.select(range(first_answer))
    added = first_rows.select(range(first_answer, listed.num_columns))
    form_rows = _form_cells(model, inputs)
    destinations.write_text(folder / _CELLS_FILE, json.dumps(form_rows))
    preview = []
    for row, answers, cells in zip(inputs.to_pylist(), added.to_pylist(), form_rows):
        reasons = _reasons_in(answers)
        if model.task.takes_several:  # the output has its reasons only as one text
            with suppress(Refusal):
                reasons = try_row(model, cells, Words("en"))["reasons"][:_SHOWN_REASONS]
        answer = plain_answer({name: answers[name] for name in _ANSWER_COLUMNS if name in answers})
        preview.append(
            ListedRow(cells=[text_of(row[name]) for name in id_columns], answer=answer, reasons=reasons)
        )
    return preview


def cells_of_listed_row(project: Project, ranked: RankedList, rank: int) -> dict[str, str]:
    """Return the cells of a ranked list's previewed row, for the form "Try a row". ``rank`` counts from 1."""
    if not ranked.can_be_tried or not 1 <= rank <= len(ranked.first_rows):
        raise Refusal("no_such_list")
    return json.loads((project.folder / ranked.folder / _CELLS_FILE).read_bytes())[rank - 1]


def _texts_of(events: list[Event], kind: str, path: Path) -> list[str]:
    """Return the texts of one kind of event, naming the file at ``path`` without the app's own folders."""
    return [event.text.replace(str(path), path.name) for event in events if event.kind == kind]


def _rank_into(folder: Path, project: Project, order: ListOrder, lang: str) -> RankedList:
    """Have ``predict`` write a list's workbook into ``folder``, and return the list's record."""
    choices = order.choices
    trained = project.record.models[order.model - 1]
    model = model_of(project, trained)
    paths = [project.folder / trained.model]
    source = None
    keywords: dict
    if choices.rows == "ahead":
        keywords = {"ahead": choices.periods}
        workbook = folder / f"{paths[0].stem}-next.xlsx"
    else:
        source = rows_to_rank(project, order, folder, lang, for_excel=False)
        paths.append(source.path)
        keywords = {"sort": True, "limit": choices.limit}
        workbook = folder / f"{stem_of(source.name)}-ranked.xlsx"
    if can_explain(model):
        keywords["explain"] = True
    if choices.allow_missing:
        keywords["allow_missing"] = True
    if source:
        keywords |= source.reading.keywords
    events: list[Event] = []
    listed = rosenblatt.predict(
        *paths, output=workbook, lang=lang + ON_PAGE, on_event=events.append, **keywords
    )
    assert listed is not None
    input_names = listed.column_names[: listed.column_names.index("prediction")]
    id_columns = _identifying_columns(model, input_names) if source else input_names
    is_unseen = choices.rows in ("new", "unlabelled") and len(model.task.spellings) == 2
    expected_positives = None
    if is_unseen and "probability" in listed.column_names[len(input_names) :]:
        expected_positives = listed["probability"].to_numpy().sum()
    return RankedList(
        order=order,
        workbook=project.relative(workbook),
        lang=lang,
        source=source.name if source else project.record.name,
        rows=len(listed),
        of_rows=source.row_count if source else len(listed),
        names=id_columns,
        first_rows=_preview(model, listed, id_columns, folder),
        can_be_tried=True,
        expected=expected_positives,
        notes=_texts_of(events, "note", paths[-1]),
        warnings=_texts_of(events, "warning", paths[-1]),
        command=command_line("predict", *(path.name for path in paths), **keywords, output=workbook.name),
    )


def make_list(project: Project, choices: ListChoices, lang: str) -> None:
    """Rank rows with the project's model, and record the list, or else why it was refused."""
    with project.lock:
        if project.record.trained is None:
            raise Refusal("project_has_no_model")
        project.update(list_choices=choices, refused_list=None)
        order = project.record.order_for(choices)
    try:
        with project.new_folder() as folder:
            ranked = _rank_into(folder, project, order, lang)
            with project.lock:
                project.update(lists=[*project.record.lists, ranked])
    except Refusal as refusal:
        problem = in_each_language(partial(problem_text, refusal))
        project.update(refused_list=RefusedList(order=order, problem=problem))
