"""Rows that arrive as JSON: checking them, and opening them as a file's rows are opened."""

from collections.abc import Iterable
from math import isfinite

import numpy as np

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.readers.libsvm import SparseChunk, SparseFile
from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.spelling.names import Names
from rosenblatt.formats.table import Options, Table, from_rows, text_of
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.model.model import Model
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.web.fields import fields_of

Cell = str | float | int | bool | None
NAME = "request"  # stands in messages where a file's name would
_LARGEST = 1e18  # so that no score overflows, not even in a network's 32-bit numbers
_LONGEST_NUMBER = 200  # characters. The readers remember the cells that they have parsed
_INDEX_DIGITS = 18
_UNREADABLE = {"no_number": "not_a_number", "no_date": "not_a_date"}


class BadRow(Refusal):
    """A row that cannot be answered. ``row`` counts from 1."""

    def __init__(self, cause: str, row: int, column: str | None = None, **values: object) -> None:
        self.row = row
        self.column = column
        self.cause = Message(cause, **values)
        super().__init__("bad_row", place=Place(unit="row", line=row, column=column), cause=self.cause)


def check_text(text: str, row: int, column: str | None) -> None:
    """Refuse half of a character, which JSON can spell but UTF-8 cannot."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadRow("half_of_a_character", row, column) from None


def check_readable(notes: Notes) -> None:
    """Refuse a cell that is no number or date. In a file it is a gap, but there a person sees the warning."""
    for note in notes:
        if note.kind in _UNREADABLE and note.place and note.first:
            raise BadRow(
                _UNREADABLE[note.kind], note.first.line or 1, note.place.column, cell=note.first.cell
            )


class TableRows:
    """Rows for a model of a table. Each is an object of cells by column, or a list of them in order."""

    def __init__(self, model: Model) -> None:
        self.fields = fields_of(model)
        self._names = [field.name for field in self.fields]
        self._numeric = {c.name: c.kind for c in model.schema.columns if isinstance(c, NumberColumn)}
        self._optional = set(model.schema.optional)
        self._options = model.layout.reading(Options(every_row=True))

    def _by_name(self, row: dict, number: int, allow_missing: bool) -> list:
        if all(name in row for name in self._names):
            return [row[name] for name in self._names]
        keys = Names(row)  # matches across letter case and spaces, as a file's header does
        places = [keys.find(name) for name in self._names]
        for name, place in zip(self._names, places):
            may_lack = name in self._optional or (allow_missing and max(places) >= 0)
            if (place < 0 and not may_lack) or (place >= 0 and places.count(place) > 1):
                raise BadRow("cell_is_absent", number, name)
        return [None if place < 0 else row[keys.names[place]] for place in places]

    def _check_cell(self, cell: object, number: int, name: str) -> None:
        if isinstance(cell, list | dict):
            raise BadRow("cell_is_nested", number, name)
        if isinstance(cell, str):
            check_text(cell, number, name)
        if name in self._numeric:
            if isinstance(cell, str) and len(cell) > _LONGEST_NUMBER:
                raise BadRow(_UNREADABLE[f"no_{self._numeric[name]}"], number, name, cell=cell)
            value = numbers.value_of(cell) if isinstance(cell, str) else cell
            if isinstance(value, int | float) and abs(value) > _LARGEST:
                raise BadRow("number_too_large", number, name, limit=_LARGEST)

    def checked(self, row: object, number: int, allow_missing: bool) -> dict[str, Cell]:
        """Return the row's cell for each of the model's columns. Keys that it does not use are left out."""
        if isinstance(row, dict):
            cells = self._by_name(row, number, allow_missing)
        elif isinstance(row, list) and len(row) == len(self._names):
            cells = row
        elif isinstance(row, str) and len(self._names) == 1:
            cells = [row]
        else:
            raise BadRow("row_is_no_object", number, names=self._names)
        for name, cell in zip(self._names, cells):
            self._check_cell(cell, number, name)
        return dict(zip(self._names, cells))

    def opened(self, rows: list[dict[str, Cell]], notes: Notes) -> Table:
        """Return checked rows as a table."""
        table = Table(NAME, self._options, notes, unit="row", decimal=".")
        table.set_names(self._names)
        # In JSON, 1.234 has a decimal point, even if the training file grouped thousands with one.
        table.typed_numbers.update(name for row in rows for name, cell in row.items() if type(cell) is float)
        texts = [list(map(text_of, row.values())) for row in rows]
        table.chunks = iter([from_rows(table, texts, range(1, len(rows) + 1))])
        return table


class SparseRows(SparseFile):
    """Rows for a model of a LIBSVM file or a bare array. Each is an object of numbers by index, or a list."""

    def __init__(self, rows: list, base: int, width: int, notes: Notes) -> None:
        self.name = NAME
        self.place = Place(NAME)
        self.notes = notes
        self.base = base
        self._width = width
        entries = [self._entries(row, number, base) for number, row in enumerate(rows, 1)]
        chunk = SparseChunk(
            self,
            indices=np.array([index for row in entries for index in sorted(row)], np.int64),
            values=np.array([row[index] for row in entries for index in sorted(row)], float),
            indptr=np.cumsum([0, *map(len, entries)]),
            labels=[""],
            label_of=np.zeros(len(rows), np.intp),
            lines=np.arange(1, len(rows) + 1),
        )
        self.chunks = iter([chunk])

    def _entries(self, row: object, number: int, base: int) -> dict[int, float]:
        pairs: Iterable[tuple[str, object]]
        if isinstance(row, dict):
            pairs = row.items()
        elif isinstance(row, list) and len(row) == self._width:
            pairs = ((str(index), value) for index, value in enumerate(row, base))
        else:
            raise BadRow("row_is_no_vector", number, width=self._width, base=base)
        entries: dict[int, float] = {}
        for key, value in pairs:
            is_index = key.isascii() and key.isdecimal() and len(key) <= _INDEX_DIGITS and int(key) >= base
            if not is_index or int(key) in entries:
                raise BadRow("key_is_no_index", number, key, base=base)
            if isinstance(value, int | float) and abs(value) > _LARGEST:
                raise BadRow("number_too_large", number, key, limit=_LARGEST)
            if not (isinstance(value, int | float) and isfinite(value)):
                raise BadRow("not_a_number", number, key, cell=value)
            entries[int(key)] = value
        return entries
