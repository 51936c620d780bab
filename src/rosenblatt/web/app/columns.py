"""Previewing how training will read each column of a sheet, for the page's step "Data"."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.api.train import columns_of
from rosenblatt.display.reporter import Reporter
from rosenblatt.formats.notes import Note, Notes
from rosenblatt.messages import Message, Refusal
from rosenblatt.options.commands import TrainOptions
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.header import Header
from rosenblatt.tables.inference import AN_ID, CONSTANT, IGNORED, Inference
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.survey import Roles
from rosenblatt.web.app.records import Reading
from rosenblatt.web.app.sheet import Sheet
from rosenblatt.web.sent_rows import refused_column

_KEYWORD_FOR_KIND = {"number": "numeric", "category": "category", "text": "text", "left_out": "ignore"}
_WHY_LEFT_OUT = {AN_ID: "id", CONSTANT: "constant"}
_NOTES_SHOWN_BESIDE_COLUMNS = ("looks_like_id", "constant_columns")
# A column shows up to _EXAMPLES different cells, from among its first _EXAMPLE_ROWS filled ones.
_EXAMPLES = 4
_EXAMPLE_ROWS = 500
_MAX_REFUSED_COLUMNS = 10  # each costs another pass over the sheet


@dataclass(frozen=True)
class ColumnFacts:
    """What the page shows of one column: some example cells, its count of gaps, and how it will be read."""

    name: str
    examples: list[str]
    gaps: int
    kind: str = "left_out"  # or number, date, category, text, label, or unread
    why_left_out: str | None = None
    is_code: bool = False  # its whole numbers are read as categories, as the labels show that they should be
    problem: Message | None = None  # why training would refuse the column


class SheetPreview(NamedTuple):
    """How training will read a sheet: the facts on each column, its notes, and why it would be refused."""

    columns: list[ColumnFacts]
    notes: list[Note]
    problem: Message | None  # of the table as a whole


class _Inferred(NamedTuple):
    """The outcome of inferring a sheet's schema while leaving out the columns that are refused."""

    schema: Schema | None
    notes: Notes
    column_problems: dict[str, Message]
    table_problem: Message | None  # why there is no schema


def role_keywords(kinds: dict[str, str]) -> dict[str, list[str]]:
    """Return the keywords, such as ``text=[...]``, that make ``train`` read each column as ``kinds`` says.

    ``kinds`` maps a column's name to a kind as the page spells it. Dates need no keyword.
    """
    keywords: dict[str, list[str]] = {}
    for name, kind in kinds.items():
        if kind in _KEYWORD_FOR_KIND:
            keywords.setdefault(_KEYWORD_FOR_KIND[kind], []).append(name)
    return keywords


@lru_cache(2)
def examples_and_gaps(sheet: Sheet) -> list[ColumnFacts]:
    """Return each column's example cells and count of gaps, which do not depend on the user's choices."""
    chunk = cleaned(sheet.as_chunk(Notes()))
    facts = []
    for position, name in enumerate(sheet.columns):
        cells = Cells(chunk, position)
        filled_rows = np.flatnonzero(cells.filled[cells.index])
        texts, index = Cells(chunk.take(filled_rows[:_EXAMPLE_ROWS]), position).distinct()
        in_order_of_appearance = dict.fromkeys(index.tolist())
        examples = [texts[n] for n in in_order_of_appearance if texts[n]]
        facts.append(ColumnFacts(name, examples[:_EXAMPLES], gaps=len(sheet) - cells.filled_rows))
    return facts


def _infer_schema(sheet: Sheet, label: str, kinds: dict[str, str], notes: Notes) -> Schema:
    """Return the schema that training would infer from a sheet, given the ``kinds`` that the user chose."""
    chunk = cleaned(sheet.as_chunk(notes))
    roles = Roles(**role_keywords(kinds))  # type: ignore[arg-type]
    inference = Inference(chunk.table, Header.of(chunk.table, label), roles)
    inference.see(chunk)
    # The labels may not be there yet, so all rows count as one class.
    classes = np.zeros(len(chunk), np.int32)
    return inference.schema([(chunk, classes)])


def _infer_without_refused_columns(sheet: Sheet, label: str, kinds: dict[str, str]) -> _Inferred:
    """Infer a sheet's schema. If one column is refused, record why, and try again without that column."""
    problems: dict[str, Message] = {}
    while True:
        notes = Notes()
        try:
            schema = _infer_schema(sheet, label, kinds | dict.fromkeys(problems, "left_out"), notes)
        except Refusal as refusal:
            name = refused_column(refusal)
            if name not in sheet.columns or name in problems or len(problems) >= _MAX_REFUSED_COLUMNS:
                return _Inferred(None, notes, problems, table_problem=refusal.message)
            problems[name] = refusal.message
        else:
            return _Inferred(schema, notes, problems, table_problem=None)


def _settled_by_labels(
    sheet: Sheet, label: str, task: str, reading: Reading, kinds: dict[str, str]
) -> Schema | None:
    """Return the schema that training would reach once it has seen the file's labels, or None if it cannot.

    The labels can show what a column's cells alone do not: that its whole numbers are codes of categories, or
    that it is an ID which repeats.
    """
    if label not in sheet.columns:
        return None
    keywords = {**reading.of_cells, **role_keywords(kinds), "label": label, "task": task}
    try:
        return columns_of(TrainOptions(pa.table(sheet.columns), **keywords), Reporter("en", verbose=False))
    except Refusal:  # training will say why
        return None


def _as_settled(facts: ColumnFacts, settled: Schema) -> ColumnFacts:
    """Return a column's facts, corrected by ``settled``, the schema that was inferred with the labels.

    A column that this schema ignores is shown as an ID. A numeric column that it reads as categories is shown
    as one of codes.
    """
    if facts.kind in ("number", "category") and settled.left_out.get(facts.name) == IGNORED:
        return replace(facts, kind="left_out", why_left_out="id")
    categories = [column.name for column in settled.columns if column.kind == "category"]
    if facts.kind == "number" and facts.name in categories:
        return replace(facts, kind="category", is_code=True)
    return facts


@lru_cache(8)
def preview_of(
    sheet: Sheet, label: str, task: str, reading: Reading, chosen_kinds: tuple[tuple[str, str], ...]
) -> SheetPreview:
    """Return how training would read each column of a sheet, to predict the column ``label``.

    ``chosen_kinds`` holds the user's (column, kind) pairs. A column that training would refuse is shown with
    its problem, and does not hide the others.
    """
    kinds = dict(chosen_kinds)
    inferred = _infer_without_refused_columns(sheet, label, kinds)
    kinds[label] = "label"
    left_out = {}
    if inferred.schema is not None:
        kinds.update({column.name: column.kind for column in inferred.schema.columns})
        left_out = inferred.schema.left_out
    columns = []
    for facts in examples_and_gaps(sheet):
        problem = inferred.column_problems.get(facts.name)
        default_kind = "left_out" if problem is None else "unread"
        kind = kinds.get(facts.name, default_kind)
        why_left_out = _WHY_LEFT_OUT.get(left_out.get(facts.name, ""))
        columns.append(replace(facts, kind=kind, why_left_out=why_left_out, problem=problem))
    if inferred.schema is not None and not inferred.column_problems:
        settled = _settled_by_labels(sheet, label, task, reading, dict(chosen_kinds))
        if settled:
            columns = [_as_settled(facts, settled) for facts in columns]
    notes = [note for note in inferred.notes if note.kind not in _NOTES_SHOWN_BESIDE_COLUMNS]
    return SheetPreview(columns, notes, inferred.table_problem)
