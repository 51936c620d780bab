"""The page's ranked list: rows with the model's answers and reasons, the likeliest or largest first."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

import rosenblatt
from rosenblatt.display.reporter import Event
from rosenblatt.formats.spelling.names import Names
from rosenblatt.formats.table import Options, text_of
from rosenblatt.messages import Refusal
from rosenblatt.model.model import Model
from rosenblatt.tables.inference import AN_ID, IGNORED
from rosenblatt.web.app.commands import command_line
from rosenblatt.web.app.plan import TrainingPlan, stem_of
from rosenblatt.web.app.records import ListChoices, ListedRow, RankedList, Reading, Trained
from rosenblatt.web.app.sheet import read_sheet
from rosenblatt.web.app.training import trained_of
from rosenblatt.web.app.trying import can_explain
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import ON_PAGE, Words

# The page previews this many rows, and identifies each by its first column and _SHOWN_IDS others.
_SHOWN_ROWS = 20
_SHOWN_IDS = 2
_ANSWER_COLUMNS = ("prediction", "probability", "low", "high")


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


def write_subset(project: Project, subset: str, folder: Path, lang: str, for_excel: bool) -> Path:
    """Write one of the training file's ``rankable_subsets`` to a file in ``folder``, and return its path.

    A first column gives each row's number in the training file, so that a row with no ID can still be
    found after the list is sorted.
    """
    trained, model = trained_of(project)
    plan = TrainingPlan.of(project, trained.choices)
    rows = rankable_subsets(plan).get(subset)
    if rows is None:
        raise Refusal("no_rows", file=plan.sheet.name)
    sheet = plan.labelled_sheet.take(rows)
    if model.schema.header.named:  # else one more column would shift the others
        title = Words(lang)("app_row_number")
        while Names(sheet.columns).find(title) >= 0:
            title += "_"
        sheet = replace(sheet, columns={title: pa.array(sheet.lines), **sheet.columns})
    path = folder / f"{plan.stem}-rows{sheet.suffix}"
    sheet.write(path, for_excel)
    return path


def _rows_to_rank(project: Project, choices: ListChoices, folder: Path, lang: str) -> _RowsToRank:
    """Return the file to rank: the uploaded new rows, or a subset of the training file put in ``folder``."""
    trained, model = trained_of(project)
    if choices.rows != "new":
        plan = TrainingPlan.of(project, trained.choices)
        path = write_subset(project, choices.rows, folder, lang, for_excel=False)
        row_count = len(rankable_subsets(plan)[choices.rows])
        return _RowsToRank(path, plan.chosen.reading.of_tidy_copy, plan.sheet.name, row_count)
    new_rows = project.record.new_rows
    if new_rows is None:
        raise Refusal("no_new_rows")
    path = project.folder / new_rows
    options = model.layout.reading(Options(**choices.reading.keywords, every_row=True))
    sheet = read_sheet(path, options)  # this refuses a file that exceeds the app's limits
    return _RowsToRank(path, choices.reading, sheet.name, len(sheet))


def _identifying_columns(model: Model, names: list[str]) -> list[str]:
    """Return a few of the column ``names`` that identify a row: the first, then IDs, then ignored columns."""
    left_out = model.schema.left_out
    ids = [name for name in names if left_out.get(name) == AN_ID]
    ignored = [name for name in names if left_out.get(name) == IGNORED]
    others = (ids + ignored)[:_SHOWN_IDS]
    return list(dict.fromkeys([names[0], *others]))  # without repeats


def _listed_row(row: dict, id_columns: list[str], added_columns: list[str]) -> ListedRow:
    """Return the preview of one row of ``predict``'s output, to which it has added ``added_columns``."""
    reasons = []
    for n in (1, 2, 3):
        if f"reason_{n}" in added_columns and row[f"reason_{n}"]:
            reasons.append((row[f"reason_{n}"], row[f"value_{n}"], row[f"contribution_{n}"]))
    return ListedRow(
        cells=[text_of(row[name]) for name in id_columns],
        answer={name: row[name] for name in _ANSWER_COLUMNS if name in added_columns},
        reasons=reasons,
    )


def _predict_keywords(model: Model, choices: ListChoices, source: _RowsToRank) -> dict:
    """Return the keywords that make ``predict`` read ``source``, and sort, cut and explain its rows."""
    keywords: dict = {"sort": True, "limit": choices.limit}
    if can_explain(model):
        keywords["explain"] = True
    return keywords | source.reading.keywords


def _rank_into(
    folder: Path, project: Project, trained: Trained, model: Model, choices: ListChoices, lang: str
) -> RankedList:
    """Have ``predict`` write a ranked workbook into ``folder``, and return the list's record."""
    source = _rows_to_rank(project, choices, folder, lang)
    keywords = _predict_keywords(model, choices, source)
    model_path = project.folder / trained.model
    workbook = folder / f"{stem_of(source.name)}-ranked.xlsx"
    events: list[Event] = []
    listed = rosenblatt.predict(
        model_path, source.path, output=workbook, lang=lang + ON_PAGE, on_event=events.append, **keywords
    )
    assert listed is not None
    id_columns = _identifying_columns(model, listed.column_names)
    # The user's own columns come first, and one of them may be named "low" or "probability".
    added_columns = listed.column_names[listed.column_names.index("prediction") :]
    is_forecast = choices.rows in ("new", "unlabelled") and len(model.task.spellings) == 2
    expected_positives = None
    if is_forecast and "probability" in added_columns:
        expected_positives = listed["probability"].to_numpy().sum()
    return RankedList(
        workbook=project.relative(workbook),
        lang=lang,
        source=source.name,
        rows=len(listed),
        of_rows=source.row_count,
        names=id_columns,
        first_rows=[_listed_row(row, id_columns, added_columns) for row in listed[:_SHOWN_ROWS].to_pylist()],
        expected=expected_positives,
        notes=[event.text for event in events if event.kind == "note"],
        warnings=[event.text for event in events if event.kind == "warning"],
        command=command_line("predict", model_path.name, source.path.name, **keywords, output=workbook.name),
    )


def make_list(project: Project, choices: ListChoices, lang: str) -> None:
    """Make a project's ranked list and store it. Refuse it if the project's model is replaced meanwhile."""
    trained, model = trained_of(project)
    project.update(list_choices=choices, ranked=None)
    with project.new_folder() as folder:
        ranked = _rank_into(folder, project, trained, model, choices, lang)
        with project.lock:
            if project.record.trained != trained:
                raise Refusal("model_has_changed")
            project.update(list_choices=choices, ranked=ranked)
