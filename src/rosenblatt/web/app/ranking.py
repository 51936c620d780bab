"""The ranked list: rows with the model's answers and reasons, the likeliest or largest first."""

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
from rosenblatt.web.app.plan import Plan, stem_of
from rosenblatt.web.app.records import ListChoices, ListedRow, RankedList, Reading
from rosenblatt.web.app.sheet import read_sheet
from rosenblatt.web.app.training import trained_of
from rosenblatt.web.app.trying import can_explain
from rosenblatt.web.app.workspace import Project
from rosenblatt.wording.words import ON_PAGE, Words

_SHOWN_ROWS = 20
_SHOWN_IDS = 2
_ANSWERS = ("prediction", "probability", "low", "high")


class _Source(NamedTuple):
    """The file that ``predict`` is given."""

    path: Path
    reading: Reading
    name: str  # of the user's file that the rows come from
    rows: int


def own_rows(plan: Plan) -> dict[str, np.ndarray]:
    """Return the positions of the sets of rows of the training file that are worth ranking."""
    sets = {"unlabelled": np.flatnonzero(plan.labels == "")}
    if plan.positive is not None:  # those who have left already need no call
        classes = Names(plan.class_sizes)
        coded = pa.array(plan.labels, pa.string()).dictionary_encode()
        positive = classes.find(plan.positive)
        is_other = np.array([classes.find(text) != positive for text in coded.dictionary.to_pylist()])
        sets["not_positive"] = np.flatnonzero(is_other[coded.indices.to_numpy()])
    sets["all"] = np.arange(len(plan.sheet))
    return {name: rows for name, rows in sets.items() if len(rows)}


def write_own_rows(project: Project, which: str, folder: Path, lang: str, for_excel: bool) -> Path:
    """Write some rows of the training file as a file of their own, for ``predict`` to read.

    Each row's number in the file comes first, since in a sorted list a row with no ID would be lost.
    """
    trained, model = trained_of(project)
    plan = Plan.of(project, trained.choices)
    if (rows := own_rows(plan).get(which)) is None:
        raise Refusal("no_rows", file=plan.sheet.name)
    sheet = plan.labelled_sheet.take(rows)
    title = Words(lang)("app_row_number")
    while Names(sheet.columns).find(title) >= 0:
        title += "_"
    if model.schema.header.named:  # else one more column would shift the others
        sheet = replace(sheet, columns={title: pa.array(sheet.lines), **sheet.columns})
    sheet.write(path := folder / f"{plan.stem}-rows{sheet.suffix}", for_excel)
    return path


def _identifying_columns(model: Model, names: list[str]) -> list[str]:
    """Return the columns that tell a reader which row it is: the first one, IDs, and those left out."""
    left_out = model.schema.left_out
    found = [name for why in (AN_ID, IGNORED) for name in names if left_out.get(name) == why]
    return list(dict.fromkeys([names[0], *found[:_SHOWN_IDS]]))


def _listed_row(row: dict, names: list[str], added: list[str]) -> ListedRow:
    ranks = [n for n in (1, 2, 3) if f"reason_{n}" in added and row[f"reason_{n}"]]
    return ListedRow(
        cells=[text_of(row[name]) for name in names],
        answer={name: row[name] for name in _ANSWERS if name in added},
        reasons=[(row[f"reason_{n}"], row[f"value_{n}"], row[f"contribution_{n}"]) for n in ranks],
    )


def _source(project: Project, choices: ListChoices, folder: Path, lang: str) -> _Source:
    trained, model = trained_of(project)
    if choices.rows != "new":
        plan = Plan.of(project, trained.choices)
        path = write_own_rows(project, choices.rows, folder, lang, False)
        return _Source(
            path, plan.chosen.reading.of_tidy_copy, plan.sheet.name, len(own_rows(plan)[choices.rows])
        )
    if (new_rows := project.record.new_rows) is None:
        raise Refusal("no_new_rows")
    options = model.layout.reading(Options(**choices.reading.keywords, every_row=True))
    sheet = read_sheet(path := project.folder / new_rows, options)  # which holds it to the page's limits
    return _Source(path, choices.reading, sheet.name, len(sheet))


def make_list(project: Project, choices: ListChoices, lang: str) -> None:
    """Have ``predict`` write the workbook, and put it in the project's record."""
    trained, model = trained_of(project)
    project.update(list_choices=choices, ranked=None)
    with project.new_folder() as folder:
        source = _source(project, choices, folder, lang)
        events = list[Event]()
        keywords: dict = {
            "sort": True,
            "limit": choices.limit,
            **({"explain": True} if can_explain(model) else {}),
            **source.reading.keywords,
        }
        workbook = folder / f"{stem_of(source.name)}-ranked.xlsx"
        listed = rosenblatt.predict(
            project.folder / trained.model,
            source.path,
            output=workbook,
            lang=lang + ON_PAGE,
            on_event=events.append,
            **keywords,
        )
        assert listed is not None
        names = _identifying_columns(model, listed.column_names)
        is_forecast = choices.rows in ("new", "unlabelled") and len(model.task.spellings) == 2
        # The user's own columns come first, and one of them may be named "low" or "probability".
        added = listed.column_names[listed.column_names.index("prediction") :]
        has_chances = "probability" in added
        ranked = RankedList(
            workbook=project.relative(workbook),
            lang=lang,
            source=source.name,
            rows=len(listed),
            of_rows=source.rows,
            names=names,
            first_rows=[_listed_row(row, names, added) for row in listed[:_SHOWN_ROWS].to_pylist()],
            expected=listed["probability"].to_numpy().sum() if is_forecast and has_chances else None,
            notes=[event.text for event in events if event.kind == "note"],
            warnings=[event.text for event in events if event.kind == "warning"],
            command=command_line(
                "predict", Path(trained.model).name, source.path.name, **keywords, output=workbook.name
            ),
        )
        with project.lock:
            if project.record.trained != trained:
                raise Refusal("model_has_changed")
            project.update(list_choices=choices, ranked=ranked)
