"""Taking in training tables: one look at every chunk, after which a schema can be learned from any part."""

from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace

import numpy as np

from rosenblatt.formats.notes import listed, quoted
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.tables import labels
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import CategoryColumn
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.survey import Roles, Survey
from rosenblatt.tables.text import TextColumn

_ID = "looks like an ID"


def labelled(chunk: Chunk, position: int) -> Chunk:
    """A cleaned chunk without the rows that have no label."""
    cells = Cells(chunk, position)
    known = cells.filled[cells.index]
    text = f"{chunk.table.name}: rows with no label skipped (--missing)"
    if known.all():
        return chunk
    chunk.table.notes.count(text, (~known).sum(), chunk.at(known.argmin()))
    return chunk.take(known)


def _assign(table: Table, roles: Roles) -> dict[str, str]:
    assigned: dict[str, str] = {}
    for role in ("numeric", "category", "text", "ignore"):
        given = getattr(roles, role)
        for wanted in [given] if isinstance(given, str | int) else given:
            # "--ignore a,b" names two columns, unless one is called so.
            parts = wanted.split(",") if isinstance(wanted, str) and table.find(wanted) < 0 else [wanted]
            for name in (table.names[table.column(part)] for part in parts):
                if assigned.setdefault(name, role) != role:
                    raise ValueError(f"Column {quoted(name)} is given as both {assigned[name]} and {role}.")
    return assigned


class Intake:
    """``base`` is the schema of a model that goes on learning. ``label`` is None where y comes apart."""

    def __init__(self, table: Table, label: int | None, roles: Roles, base: Schema | None = None) -> None:
        self.table, self.roles, self.base = table, roles, base
        self.label_counts: Counter = Counter()
        self._blank = Schema(table.names, table.named, None if label is None else table.names[label])
        self._assigned = {} if base else _assign(table, roles)
        label_role = self._assigned.get(self._blank.label or "")
        if label_role not in (None, "category"):
            raise ValueError(
                f"Column {quoted(self._blank.label)} is the label, so it cannot be given as {label_role}."
            )
        self.label_is_text = label_role is not None
        features = [name for name in table.names if name != self._blank.label and not base]
        self._surveys = [
            Survey(name, self._assigned.get(name))
            for name in features
            if self._assigned.get(name) != "ignore"
        ]

    def label_cells(self, chunk: Chunk) -> Cells:
        return Cells(chunk, self._blank.require(chunk.table, [self._blank.label or ""])[0])

    def add(self, chunk: Chunk) -> Chunk:
        """Look at a cleaned chunk, and return those of its rows that take part."""
        if self._blank.label is not None:
            chunk = labelled(chunk, self._blank.require(chunk.table, [self._blank.label])[0])
            self.label_counts.update(self.label_cells(chunk).tally())
            labels.check_count(len(self.label_counts), f"column {quoted(self._blank.label)}")
        if len(chunk) and self.base:
            self.base.survey(chunk)
        for survey, place in zip(
            self._surveys, self._blank.require(chunk.table, [s.name for s in self._surveys])
        ):
            if len(chunk):
                cells = Cells(chunk, place)
                survey.see(cells)
                cells.style.is_numeric = survey.numbers > survey.strays
        return chunk

    def _fresh(self) -> Schema:
        left_out = {name: "ignored" for name, role in self._assigned.items() if role == "ignore"}
        ids = [s for s in self._surveys if s.looks_like_id(s.name == self.table.names[0], self.table.named)]
        if len(ids) < len(self._surveys):
            left_out |= {survey.name: _ID for survey in ids}
        else:  # words that are all there is to learn from are text
            ids[-1:] = [replace(survey, role=None if survey.numbers else "text") for survey in ids[-1:]]
            left_out |= {survey.name: _ID for survey in ids[:-1]}
        columns = []
        for survey in ids[-1:] if len(ids) == len(self._surveys) else self._surveys:
            if survey.name not in left_out:
                columns.append(survey.column(self.roles))
                if isinstance(columns[-1], CategoryColumn) and survey.numbers > survey.strays:
                    self.table.notes.add(
                        f"Column {quoted(survey.name)} is read as categories, since {survey.strays:,} of its "
                        f"cells are no number, first {survey.first_stray} (--numeric)."
                    )
        columns.sort(key=lambda column: isinstance(column, TextColumn))
        missing = self.table.options.missing
        return replace(
            self._blank, columns=columns, left_out=left_out, missing=list(missing) if missing else None
        )

    def schema(self, chunks: Iterable[Chunk], keep_constant: bool = False) -> tuple[Schema, np.ndarray]:
        """The schema that these rows give, and where in it the base's features stand."""
        schema, notes = deepcopy(self.base) if self.base else self._fresh(), self.table.notes
        for chunk in chunks:
            for column, cells in zip(schema.columns, schema.cells(chunk)):
                column.observe(cells)
        varied = [column.settle(notes) for column in schema.columns]
        if self.base:
            widths = [column.width for column in self.base.columns]
            return schema, np.concatenate([start + np.arange(n) for start, n in zip(schema.starts, widths)])
        constant = [c.name for c, varies in zip(schema.columns, varied) if not (varies or keep_constant)]
        schema.left_out |= dict.fromkeys(constant, "is constant")
        schema.columns = [column for column in schema.columns if column.name not in schema.left_out]
        for name in (name for name, reason in schema.left_out.items() if reason == _ID):
            notes.add(
                f"Column {quoted(name)} looks like an ID and is left out "
                "(--numeric, --category or --text keeps it)."
            )
        if constant:
            notes.add(f"Left out as constant or empty: {listed(constant)}.")
        if not schema.width:
            raise ValueError(
                f"{self.table.name} has no column to learn from, only {listed(self.table.names)}. "
                "If its cells were not split, give --separator."
            )
        return schema, np.zeros(0, np.intp)
