"""The page's step "Try a row": a form with a field for each column, and the model's answer for its values."""

from dataclasses import asdict

import numpy as np
import pyarrow.compute as pc

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.lists import joined
from rosenblatt.formats.table import Chunk, as_text
from rosenblatt.model import description
from rosenblatt.model.model import Model
from rosenblatt.model.reasons import reasons
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.phrases import unknown_words
from rosenblatt.tables.schema import Typed
from rosenblatt.web.app.sheet import Sheet
from rosenblatt.web.fields import fields_of
from rosenblatt.web.sent_rows import TableRows, check_readable
from rosenblatt.wording.words import Words

_SHOWN_REASONS = 6
_FOUND_ROWS = 8
_NOTES_SHOWN_BESIDE_FIELDS = ("far_values", "unseen_categories", "gaps_filled")


def can_explain(model: Model) -> bool:
    """Return whether a model can give reasons for its answers, which a kernel perceptron cannot."""
    return model.learner.form != "support vectors"


def form_for(model: Model) -> list[dict]:
    """Return the form's fields as JSON, one for each of the model's columns, the most important first."""
    rank: dict[str, int] = {}
    for effect in description.effects(model)["effects"]:
        for name in effect["columns"]:
            rank.setdefault(name, len(rank))
    fields = sorted(fields_of(model), key=lambda field: rank.get(field.name, 0))
    return [asdict(field) for field in fields]


def _remarks_by_column(notes: Notes, say: Words) -> dict:
    """Return a short remark for each column whose cell was unusual, such as a category new to the model."""
    remarks = {}
    for note in notes:
        if note.place and note.kind in _NOTES_SHOWN_BESIDE_FIELDS:
            remarks[note.place.column] = say(f"app_cell_{note.kind}")
    return remarks


def _remarks_on_cells(model: Model, chunk: Chunk, typed: Typed, say: Words) -> dict:
    """Return a remark for each number outside the range of training, and each text with unknown words."""
    remarks = {}
    cells = dict(chunk.named_cells(0))
    time = model.horizon.column if model.horizon else None  # such a model is made for later times
    for column, (value,) in zip(model.schema.columns, typed.values):
        if not isinstance(column, NumberColumn) or column.low is None or column.high is None:
            continue
        if value < column.low or (value > column.high and column.name != time):
            low, high = value_texts(column, [column.low, column.high])
            remarks[column.name] = say("cell_outside", low=low, high=high)
    for text_column in model.schema.text_columns:
        words = unknown_words(text_column, cells[text_column.name])
        if words:
            remarks[text_column.name] = say("cell_unknown_words", words=words)
    return remarks


def plain_answer(answer: dict) -> dict:
    """Return a row's answer for display, with any lists of labels and of probabilities joined into texts."""
    if isinstance(answer["prediction"], list):
        answer = {**answer, "prediction": joined(answer["prediction"])}
    if isinstance(answer.get("probabilities"), list):
        answer = {**answer, "probabilities": joined([f"{chance:.4f}" for chance in answer["probabilities"]])}
    return answer


def find_rows(model: Model, sheet: Sheet, query: str) -> list[dict]:
    """Search a sheet for ``query``, and return the best few rows with their cells for the form "Try a row".

    The row with that line number comes first, then rows with a cell that equals the query, and then rows with
    a cell that contains it.
    """
    query = query.strip()
    # For each row: 0 is no match, 1 is part of a cell, 2 is a whole cell, and 3 is the line number.
    closeness = np.zeros(len(sheet), np.int8)
    for column in sheet.columns.values():
        cells = as_text(column).fill_null("")
        holds = pc.match_substring(cells, query, ignore_case=True).to_numpy(zero_copy_only=False)
        closeness = np.maximum(closeness, holds)
        if query:
            closeness[pc.equal(cells, query).to_numpy(zero_copy_only=False)] = 2
    if query.isascii() and query.isdecimal():
        closeness[sheet.lines == float(query)] = 3
    closest = np.argsort(-closeness, kind="stable")[:_FOUND_ROWS]
    names = [field.name for field in fields_of(model)]
    positions = model.schema.header.locate(sheet.as_chunk(Notes()).table, names, names)
    found = []
    for position in closest[closeness[closest] > 0].tolist():
        cells = list(sheet.row(position).values())
        form_cells = {name: cells[n] if n >= 0 else "" for name, n in zip(names, positions)}
        title = " · ".join(filter(None, cells[:4]))
        found.append({"line": int(sheet.lines[position]), "title": title[:120], "cells": form_cells})
    return found


def try_row(model: Model, row: object, say: Words) -> dict:
    """Return the model's answer for one JSON row, with its strongest reasons and remarks on unusual cells."""
    notes = Notes()
    rows = TableRows(model)
    table = rows.opened([rows.checked(row, row_number=1, allow_missing=False)], notes)
    ((chunk, encoded),) = model.encoded(table.chunks)
    check_readable(notes)
    verdicts = model.judge(encoded)
    shown_reasons = []
    if can_explain(model):
        for reason in reasons(model, chunk, encoded, verdicts.predicted, _SHOWN_REASONS)[0]:
            if reason.contribution:
                column = f"{reason.label} ← {reason.column}" if reason.label else reason.column
                shown_reasons.append((column, reason.value, reason.contribution))
    assert isinstance(chunk, Chunk) and encoded.typed
    answer = {name: column[0].as_py() for name, column in model.task.columns(verdicts, 1).items()}
    return {
        "answer": plain_answer(answer),
        "reasons": shown_reasons[:_SHOWN_REASONS],
        "remarks": _remarks_by_column(notes, say) | _remarks_on_cells(model, chunk, encoded.typed, say),
    }
