"""How training will read each column of a sheet."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rosenblatt.formats.notes import Note, Notes
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.header import Header
from rosenblatt.tables.inference import AN_ID, CONSTANT, Inference
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.survey import Roles
from rosenblatt.web.app.sheet import Sheet

_KEYWORDS = {"number": "numeric", "category": "category", "text": "text", "left_out": "ignore"}
_WHY_LEFT_OUT = {AN_ID: "id", CONSTANT: "constant"}
_EXAMPLES = 4
_LOOKED_AT = 500
_MOST_PROBLEMS = 10


@dataclass(frozen=True)
class ColumnFacts:
    name: str
    examples: list[str]
    gaps: int
    kind: str = "left_out"  # or number, date, category, text, label, or unread
    why_left_out: str | None = None
    problem: Message | None = None  # why it cannot be read as this kind


class Columns(NamedTuple):
    columns: list[ColumnFacts]
    notes: list[Note]
    problem: Message | None  # of the table as a whole


def role_keywords(kinds: dict[str, str]) -> dict[str, list[str]]:
    """Return the keywords that make ``train`` read the columns as these kinds. Dates need none."""
    keywords: dict[str, list[str]] = {}
    for name, kind in kinds.items():
        if kind in _KEYWORDS:
            keywords.setdefault(_KEYWORDS[kind], []).append(name)
    return keywords


@lru_cache(2)
def _contents(sheet: Sheet) -> list[ColumnFacts]:
    chunk = cleaned(next(sheet.opened(Notes()).chunks))
    found = []
    for position, name in enumerate(sheet.columns):
        cells = Cells(chunk, position)
        first = Cells(chunk.take(np.flatnonzero(cells.filled[cells.index])[:_LOOKED_AT]), position)
        texts, index = first.distinct()
        examples = [texts[n] for n in dict.fromkeys(index.tolist()) if texts[n]]
        gaps = len(sheet) - cells.filled_rows
        found.append(ColumnFacts(name, examples[:_EXAMPLES], gaps))
    return found


def _schema(sheet: Sheet, label: str, kinds: dict[str, str], notes: Notes) -> Schema:
    table = sheet.opened(notes)
    chunk = cleaned(next(table.chunks))
    inference = Inference(table, Header.of(table, label), Roles(**role_keywords(kinds)))  # type: ignore[arg-type]
    inference.see(chunk)
    return inference.schema([(chunk, np.zeros(len(chunk), np.int32))])


def _column_of(refusal: Refusal) -> str | None:
    values = refusal.message.values
    columns = (value.column for value in values.values() if isinstance(value, Place) and value.column)
    return next(columns, values.get("name"))


@lru_cache(8)
def columns_of(sheet: Sheet, label: str, chosen_kinds: tuple[tuple[str, str], ...]) -> Columns:
    """Infer the columns as training does. One that is refused is set aside, so that the others still show."""
    chosen = dict(chosen_kinds)
    problems = dict[str, Message]()
    kinds = {**chosen, label: "label"}
    left_out = {}
    problem = None
    while True:
        notes = Notes()
        try:
            schema = _schema(sheet, label, chosen | dict.fromkeys(problems, "left_out"), notes)
        except Refusal as refusal:
            name = _column_of(refusal)
            if name in sheet.columns and name not in problems and len(problems) < _MOST_PROBLEMS:
                problems[name] = refusal.message
                continue
            problem = refusal.message
        else:
            kinds |= {column.name: column.kind for column in schema.columns}
            left_out = schema.left_out
        break
    columns = [
        replace(
            facts,
            kind=kinds.get(facts.name, "unread" if facts.name in problems else "left_out"),
            why_left_out=_WHY_LEFT_OUT.get(left_out.get(facts.name, "")),
            problem=problems.get(facts.name),
        )
        for facts in _contents(sheet)
    ]
    said_beside_columns = ("looks_like_id", "constant_columns")
    return Columns(columns, [note for note in notes if note.kind not in said_beside_columns], problem)
