"""Inferring a schema: one look at every chunk, after which it can be learned from any of the rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rosenblatt.formats.table import Chunk, Table
from rosenblatt.messages import Place, Refusal
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import CategoryColumn, Column, NumberColumn
from rosenblatt.tables.header import Header
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.survey import Roles, Survey
from rosenblatt.tables.terms import linear_term
from rosenblatt.tables.text import TextColumn
from rosenblatt.vectors.record import EncoderRecord

# Why a column is left out, as model files and --json spell it.
IGNORED = "ignored"
AN_ID = "looks like an ID"
CONSTANT = "is constant"


def _assign(table: Table, roles: Roles) -> dict[str, str]:
    assigned: dict[str, str] = {}
    for role in ("numeric", "category", "text", "ignore"):
        for name in (table.names[n] for n in table.columns_named(getattr(roles, role))):
            if assigned.setdefault(name, role) != role:
                raise Refusal("two_roles", name=name, one=assigned[name], other=role)
    return assigned


class Inference:
    """``base`` is the schema of a model that goes on learning.

    A new one's text columns get the ``encoder``.
    """

    def __init__(
        self,
        table: Table,
        header: Header,
        roles: Roles,
        base: Schema | None = None,
        encoder: EncoderRecord | None = None,
    ) -> None:
        self._encoder = encoder
        self._table = table
        self._header = header
        self._roles = roles
        self._base = base
        self._assigned = {} if base else _assign(table, roles)
        label_role = self._assigned.get(header.label or "")
        if label_role not in (None, "category"):
            raise Refusal("label_role", name=header.label, role=label_role)
        self.label_is_text = label_role is not None
        self._surveys = [
            Survey(name, self._assigned.get(name), table.declared.get(name))
            for name in ([] if base else table.names)
            if name != header.label and self._assigned.get(name) != "ignore"
        ]

    def see(self, chunk: Chunk) -> None:
        """Look at a cleaned chunk."""
        if self._base:
            self._base.survey(chunk)
            return
        places = self._header.require(chunk.table, [survey.name for survey in self._surveys])
        for survey, place in zip(self._surveys, places):
            cells = Cells(chunk, place)
            survey.see(cells)
            cells.style.is_numeric = survey.numbers > survey.strays

    def _note_category(self, survey: Survey) -> None:
        notes = self._table.notes
        place = Place(column=survey.name)
        if survey.is_padded_code:
            notes.add("padded_codes", place, "--numeric")
        elif survey.choice_lists:
            notes.add("multiple_choice", place, "--numeric", cell=survey.choice_lists[0])
        elif survey.numbers > survey.strays > 0:
            notes.add("mostly_numbers", place, "--numeric", strays=survey.strays, first=survey.first_stray)

    def _note_new_columns(self, base: Schema) -> None:
        table = self._table
        if base.header.named and table.named:
            known = {*base.header.locate(table, base.header.names), table.find(self._header.label or "")}
            if new := tuple(name for n, name in enumerate(table.names) if n not in known):
                table.notes.warn("new_columns", table.place, names=new)

    def every_column(self) -> list[Column]:
        """What each column holds, in the table's order, with IDs but without those to ignore."""
        columns = [survey.column(self._roles) for survey in self._surveys]
        return [replace(own, had_gaps=True) if isinstance(own, NumberColumn) else own for own in columns]

    def _unobserved(self) -> Schema:
        table = self._table
        surveys = self._surveys
        ids = {s.name for s in surveys if s.looks_like_id(s.name == table.names[0], table.named)}
        if (
            surveys and len(ids) == len(surveys) and surveys[-1].declared != "id"
        ):  # words that are all there is to learn from are text
            last = surveys[-1]
            ids.remove(last.name)
            surveys = [*surveys[:-1], replace(last, role=None if last.numbers else "text")]
        left_out = {name: IGNORED for name, role in self._assigned.items() if role == "ignore"}
        columns = []
        for survey in surveys:
            if survey.name in ids:
                left_out[survey.name] = AN_ID
                table.notes.add("looks_like_id", Place(column=survey.name))
                continue
            columns.append(survey.column(self._roles))
            if isinstance(columns[-1], CategoryColumn) and not survey.role:
                self._note_category(survey)
            elif not survey.role and survey.holds_date_serials():
                table.notes.add("date_serials", Place(column=survey.name))
            elif not survey.role and (months := survey.confused_months()):
                table.notes.warn("year_months", Place(column=survey.name), one=months[0], other=months[1])
        if self._encoder and not any(isinstance(column, TextColumn) for column in columns):
            raise Refusal("vectors_need_text", file=table.name)
        columns = [
            replace(column, encoder=self._encoder) if isinstance(column, TextColumn) else column
            for column in columns
        ]
        columns.sort(key=lambda column: isinstance(column, TextColumn))
        terms = [linear_term(column, self._roles.scale) for column in columns]
        missing = table.options.missing
        return Schema(self._header, columns, terms, left_out, list(missing) if missing else None)

    def schema(self, chunks: Iterable[tuple[Chunk, np.ndarray]], keep_constant: bool = False) -> Schema:
        """Return the schema that these chunks give. Each comes with its rows' class numbers."""
        schema = self._base or self._unobserved()
        notes = self._table.notes
        if self._base:
            self._note_new_columns(self._base)
        observers = [column.observer() for column in schema.columns]
        for chunk, classes in chunks:
            for observer, cells in zip(observers, schema.cells(chunk)):
                observer.see(cells, classes)
        columns = []
        constant = []
        for column, varied in (observer.result(notes) for observer in observers):
            if keep_constant and isinstance(column, NumberColumn):  # more rows will come, unobserved
                column = replace(column, low=None, high=None)
            if varied or keep_constant or self._base:
                columns.append(column)
            else:
                constant.append(column.name)
        if constant:
            notes.add("constant_columns", names=tuple(constant))
        schema = replace(schema, left_out=schema.left_out | dict.fromkeys(constant, CONSTANT)).with_columns(
            columns
        )
        if not schema.width and constant and len(self._table.names) > 1:
            raise Refusal("all_constant", file=self._table.name, names=constant)
        if not schema.width:
            raise Refusal("no_features", file=self._table.name, names=self._table.names)
        return schema
