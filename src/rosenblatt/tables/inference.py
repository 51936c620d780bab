"""Working out a table's schema in two passes: first each column's type, then its statistics."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rosenblatt.formats.spelling import numbers, periods
from rosenblatt.formats.table import NO_NUMBER, Chunk, Table, cell_texts
from rosenblatt.messages import Place, Refusal
from rosenblatt.tables import date_survey, personal
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.exposure import Exposure
from rosenblatt.tables.header import Header
from rosenblatt.tables.observers import Learned
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.survey import Roles, Survey
from rosenblatt.tables.terms import linear_term
from rosenblatt.tables.text import TextColumn
from rosenblatt.vectors.record import EncoderRecord

# Why a column is left out, as model files and --json spell it.
IGNORED = "ignored"
AN_ID = "looks like an ID"
CONSTANT = "is constant"
IN_A_DATE = "is part of a date"
_COMPARED_ROWS = 5_000  # on which a column of names or account numbers is compared with the label


def _roles_by_column(table: Table, roles: Roles) -> dict[str, str]:
    """Return the role, such as "text", of each column that the user named. Refuse two roles for a column."""
    role_of: dict[str, str] = {}
    for role in ("numeric", "category", "text", "ignore"):
        for position in table.columns_named(getattr(roles, role)):
            name = table.names[position]
            if name in role_of and role_of[name] != role:
                raise Refusal("two_roles", name=name, one=role_of[name], other=role)
            role_of[name] = role
    return role_of


def _observe(schema: Schema, chunks: Iterable[tuple[Chunk, np.ndarray]], table: Table) -> list[Learned]:
    """Return each of the schema's columns updated with the statistics of the chunks. Notes go to ``table``.

    Each chunk comes with its rows' class numbers.
    """
    observers = [column.observer() for column in schema.columns]
    for chunk, classes in chunks:
        for observer, cells in zip(observers, schema.cells(chunk)):
            observer.see(cells, classes)
    return [observer.result(table.notes) for observer in observers]


def _with_exposure(schema: Schema, name: str) -> Schema:
    """Return the schema with the column ``name`` as its exposure, or refuse a column that cannot be one."""
    if schema.names == [name]:
        raise Refusal("only_exposure", name=name)
    terms = [Exposure.of(term.column) if term.column.name == name else term for term in schema.terms]
    return replace(schema, terms=terms)


class Inference:
    """Works out the schema of a training table.

    First pass every chunk to ``see``, which settles each column's type. Then call ``schema`` with any subset
    of the rows, to learn the means, categories and vocabularies from that subset alone.
    """

    def __init__(
        self,
        table: Table,
        header: Header,
        roles: Roles,
        base: Schema | None = None,
        encoder: EncoderRecord | None = None,
        exposure: str | int | None = None,
    ) -> None:
        """Start on ``table``, with the column types that the user chose in ``roles``.

        ``base`` is the schema of a model that is trained further, whose column types then stay as they are.
        ``encoder`` is the pretrained text encoder for a new model's text columns.
        ``exposure`` is the column to which the amount is proportional, by name or number.
        """
        self._encoder = encoder
        self._table = table
        self._header = header
        self._roles = roles
        self._base = base
        self._role_of: dict[str, str] = {}
        self._surveys: list[Survey] = []
        self._telling: set[str] = set()  # the columns that look personal, but on which the label depends
        self.exposure = None if exposure is None else table.names[table.column(exposure)]  # as was asked
        if base and self.exposure and table.find(base.exposure or "") != table.find(self.exposure):
            raise Refusal("base_reads_columns")
        if base is None:
            self._role_of = _roles_by_column(table, roles)
            if self.exposure:
                is_numeric = self._role_of.setdefault(self.exposure, "numeric") == "numeric"
                if not is_numeric or self.exposure == header.label:
                    raise Refusal("bad_exposure", name=self.exposure)
            for name in header.inputs:
                role = self._role_of.get(name)
                if not role and header.label not in (None, name) and table.declared.get(name) == "aside":
                    role = "ignore"
                    self._role_of[name] = role
                    table.notes.add("stands_apart", Place(column=name))
                if role != "ignore":
                    self._surveys.append(Survey(name, role, table.declared.get(name)))
        label_role = self._role_of.get(header.label or "")
        if label_role not in (None, "category"):
            raise Refusal("label_role", name=header.label, role=label_role)
        self.label_is_text = label_role == "category"  # the labels are names, even if they look like numbers

    def see(self, chunk: Chunk) -> None:
        """Gather evidence on each column's type and notation from one cleaned chunk."""
        if self._base:
            self._base.survey(chunk)
            return
        positions = self._header.require(chunk.table, [survey.name for survey in self._surveys])
        for survey, position in zip(self._surveys, positions):
            cells = Cells(chunk, position)
            survey.see(cells)
            cells.style.is_numeric = survey.numbers > survey.strays

    def assign_roles(self, role_of: dict[str, str]) -> None:
        """Give some columns a role such as "category" or "ignore", by name, as if the user had done so."""
        self._role_of |= role_of
        surveys = []
        for survey in self._surveys:
            if survey.name not in role_of:
                surveys.append(survey)
            elif role_of[survey.name] != "ignore":
                surveys.append(replace(survey, role=role_of[survey.name]))
        self._surveys = surveys

    def compare_with_labels(self, chunks: Iterable[tuple[Chunk, np.ndarray]]) -> None:
        """Find the columns that look like people's names or account numbers, but on which the label depends.

        Those are kept as inputs, and the other such columns are left out. Each chunk comes with its rows'
        class numbers.
        """
        names = [survey.name for survey in self._surveys if survey.is_personal]
        if not names:
            return
        texts: dict[str, list[str]] = {name: [] for name in names}
        classes: dict[str, list[int]] = {name: [] for name in names}
        for chunk, chunk_classes in chunks:
            for name, position in zip(names, self._header.require(chunk.table, names)):
                cells = Cells(chunk, position)
                rows = np.flatnonzero(cells.filled[cells.index])
                rows = rows[:: 1 + len(rows) // _COMPARED_ROWS]  # evenly, since a file may be sorted by class
                texts[name] += cell_texts(cells.values, cells.index[rows])
                classes[name] += chunk_classes[rows].tolist()
        self._telling = {
            name for name in names if personal.tell_the_label(texts[name], np.array(classes[name]))
        }

    def every_column(self) -> list[Column]:
        """Return an untrained column for each input column that the user does not ignore, IDs included.

        They are in the table's order, and read gaps without a note.
        """
        columns = []
        for survey in self._surveys:
            column = survey.column(self._roles)
            if isinstance(column, NumberColumn):
                column = replace(column, had_gaps=True)
            if isinstance(column, DateColumn):  # without a model, each date keeps its writer's clock
                column = replace(column, zone="")
            columns.append(column)
        return columns

    def _note_why_categories(self, survey: Survey) -> None:
        """Add a note that says why a column is read as categories, if its cells look like numbers."""
        notes = self._table.notes
        place = Place(column=survey.name)
        if survey.is_padded_code:
            notes.add("padded_codes", place, "--numeric")
        elif survey.choice_lists:
            notes.add("multiple_choice", place, "--numeric", cell=survey.choice_lists[0])
        elif survey.strays > 0 and survey.numbers > survey.strays:
            notes.add("mostly_numbers", place, "--numeric", strays=survey.strays, first=survey.first_stray)

    def _dates_in_parts(self) -> dict[str, DateColumn]:
        """Return the dates that stand in several columns, by the name of the year's column, and note them."""
        cells_of = {
            survey.name: set(survey.sample) - set(NO_NUMBER)
            for survey in self._surveys
            if not survey.role and date_survey.part_named(survey.name)
        }
        columns = {}
        for parts in date_survey.dates_in_parts(cells_of):
            year, *others = parts.values()
            finest = list(parts)[-1]
            period = finest if finest in periods.KINDS else ""
            columns[year] = DateColumn(year, period=period, parts=others)
            self._table.notes.add("date_in_parts", option="--numeric", names=(year, *others))
        return columns

    def _warn_of_new_columns(self, base: Schema) -> None:
        """Warn of the table's columns that ``base``, the schema of the model to train further, never had."""
        table = self._table
        if not (base.header.named and table.named):
            return
        known_positions = set(base.header.locate(table, base.header.names))
        known_positions.update(map(table.find, [self._header.label or "", *self._header.indicators]))
        new_names = tuple(name for n, name in enumerate(table.names) if n not in known_positions)
        if new_names:
            table.notes.warn("new_columns", table.place, names=new_names)

    def _surveys_and_ids(self) -> tuple[list[Survey], set[str]]:
        """Return the surveys of the input columns, and the names of those to leave out as IDs.

        If every column looks like an ID, the last is kept as the only thing to learn from. Unless it has
        numbers, its survey is then given the role of text.
        """
        table = self._table
        surveys = list(self._surveys)
        ids = set()
        for survey in surveys:
            is_personal = survey.is_personal and survey.name not in self._telling and len(surveys) > 1
            is_first = survey.name == table.names[0]
            if is_personal or survey.looks_like_id(is_first, has_header=table.named):
                ids.add(survey.name)
        if surveys and len(ids) == len(surveys) and surveys[-1].declared != "id":
            last = surveys[-1]
            ids.remove(last.name)
            if not last.numbers:
                surveys[-1] = replace(last, role="text")
        return surveys, ids

    def _untrained_column(self, survey: Survey) -> Column:
        """Return the column that a survey calls for, and add a note if its inferred type may surprise."""
        column = survey.column(self._roles)
        if not survey.role:
            if isinstance(column, CategoryColumn):
                self._note_why_categories(survey)
            elif isinstance(column, DateColumn) and numbers.is_number(column.example):
                kind = "numbers_as_months" if column.period else "numbers_as_days"
                self._table.notes.add(kind, Place(column=survey.name), "--numeric", cell=column.example)
        if isinstance(column, NumberColumn) and column.zero_dashes == "all":
            self._table.notes.add("dashes_as_zero", Place(column=survey.name), "--numeric")
        if isinstance(column, TextColumn):
            return replace(column, encoder=self._encoder)
        return column

    def _untrained_schema(self) -> Schema:
        """Return a schema with the inferred column types and a linear term for each, but no statistics."""
        table = self._table
        surveys, ids = self._surveys_and_ids()
        left_out = {name: IGNORED for name, role in self._role_of.items() if role == "ignore"}
        dates_in_parts = self._dates_in_parts()
        parts = {name for column in dates_in_parts.values() for name in column.parts}
        columns: list[Column] = []
        for survey in surveys:
            if survey.name in dates_in_parts:
                columns.append(dates_in_parts[survey.name])
            elif survey.name in parts:
                left_out[survey.name] = IN_A_DATE
            elif survey.name in ids:
                left_out[survey.name] = AN_ID
                are_names = survey.is_personal and not survey.numbers
                table.notes.add(
                    "looks_like_names" if are_names else "looks_like_id", Place(column=survey.name)
                )
            else:
                columns.append(self._untrained_column(survey))
        if self._encoder and not any(isinstance(column, TextColumn) for column in columns):
            raise Refusal("vectors_need_text", file=table.name)
        columns.sort(key=lambda column: isinstance(column, TextColumn))  # a schema has its text last
        terms = [linear_term(column, self._roles.scale) for column in columns]
        missing = list(table.options.missing) if table.options.missing else None
        return Schema(self._header, columns, terms, left_out, missing)

    def schema(self, chunks: Iterable[tuple[Chunk, np.ndarray]], keep_constant: bool = False) -> Schema:
        """Return the schema with its statistics learned from ``chunks``, each with its rows' class numbers.

        A new model leaves out the columns that never vary. Pass ``keep_constant`` if the model will learn
        from more rows than these: it keeps those columns, and records no range for numbers.
        """
        table = self._table
        if self._base:
            schema = self._base
            self._warn_of_new_columns(self._base)
        else:
            schema = self._untrained_schema()
        columns = []
        constant_names = []
        for column, varied in _observe(schema, chunks, table):
            if keep_constant and isinstance(column, NumberColumn):
                column = replace(column, low=None, high=None)
            if varied or keep_constant or self._base or column.name == self.exposure:
                columns.append(column)
            else:
                constant_names.append(column.name)
        if constant_names:
            table.notes.add("constant_columns", names=tuple(constant_names))
        left_out = schema.left_out | dict.fromkeys(constant_names, CONSTANT)
        schema = replace(schema, left_out=left_out).with_columns(columns)
        exposure = self._base.exposure if self._base else self.exposure
        if exposure:
            return _with_exposure(schema, exposure)
        if schema.width:
            return schema
        if constant_names and len(table.names) > 1:
            raise Refusal("all_constant", file=table.name, names=constant_names)
        raise Refusal("no_features", file=table.name, names=table.names)
