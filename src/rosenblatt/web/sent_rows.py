"""Validating rows that arrive as JSON, and presenting them to a model as if they came from a file."""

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
_SOURCE_NAME = "request"  # stands in messages where a file's name would
# So that no score overflows, not even in a network's 32-bit numbers. A time in nanoseconds is below it.
_LARGEST_NUMBER = 1e19
_BEYOND_TRAINING = 1_000  # a column that was trained on huge numbers takes up to this many times those
_MAX_NUMBER_CHARACTERS = 200  # the parsers cache the cells that they have read, so long ones would pile up
_MAX_INDEX_DIGITS = 18  # so that an index fits an int64
# For each kind of note on a cell that failed to parse, the kind of refusal that replaces it.
_REFUSAL_FOR_NOTE = {"no_number": "not_a_number", "no_date": "not_a_date"}


class BadRow(Refusal):
    """The refusal of one row of a request, with the row's number from 1 and the column at fault, if any."""

    def __init__(self, cause: str, row: int, column: str | None = None, **values: object) -> None:
        """``cause`` names the sentence that says what is wrong, and ``values`` fill that sentence in."""
        self.row = row
        self.column = column
        self.cause = Message(cause, **values)
        super().__init__("bad_row", place=Place(unit="row", line=row, column=column), cause=self.cause)


def refused_column(refusal: Refusal) -> str | None:
    """Return the name of the column that a refusal of a table is about, or None if it names no column."""
    values = refusal.message.values
    for value in values.values():
        if isinstance(value, Place) and value.column:
            return value.column
    return values.get("name")


def check_text(text: str, row: int, column: str | None) -> None:
    """Refuse a text that has a lone surrogate, which JSON can spell but UTF-8 cannot."""
    try:
        text.encode()
    except UnicodeEncodeError:
        raise BadRow("half_of_a_character", row, column) from None


def check_readable(notes: Notes) -> None:
    """Refuse a request if its ``notes`` report a cell that should have been a number or a date.

    In a file, such a cell becomes a gap with a warning. A client program would not see that warning.
    """
    for note in notes:
        if note.kind in _REFUSAL_FOR_NOTE and note.place and note.first:
            row = note.first.line or 1
            raise BadRow(_REFUSAL_FOR_NOTE[note.kind], row, note.place.column, cell=note.first.cell)


def _check_magnitude(value: object, row: int, column: str, limit: float = _LARGEST_NUMBER) -> None:
    """Refuse a number that is so large that a score might overflow. Values of other types pass."""
    if isinstance(value, int | float) and abs(value) > limit:
        raise BadRow("number_too_large", row, column, limit=limit)


def _largest_for(column: NumberColumn) -> float:
    """Return the largest magnitude accepted for a numeric column, so that no score overflows."""
    largest_seen = max(abs(value or 0.0) for value in (column.low, column.high, column.mean))
    return max(_LARGEST_NUMBER, _BEYOND_TRAINING * largest_seen)


class TableRows:
    """Validates the JSON rows sent to a table model, and turns them into a ``Table``.

    A row is an object of cells by column name, or a list of the cells in order. For a model of one column,
    it may also be a bare string.
    """

    def __init__(self, model: Model) -> None:
        self.fields = fields_of(model)
        self._names = [field.name for field in self.fields]
        numeric = [column for column in model.schema.columns if isinstance(column, NumberColumn)]
        self._numeric_kinds = {column.name: column.kind for column in numeric}  # "number" or "date"
        self._largest = {column.name: _largest_for(column) for column in numeric}
        self._optional = set(model.schema.optional)
        self._options = model.layout.reading(Options(every_row=True))

    def _cells_by_name(self, row: dict, row_number: int, allow_missing: bool) -> list:
        """Return an object's cell for each of the model's columns, with None for one that may be absent.

        With ``allow_missing``, any column may be absent as long as the row has at least one of them.
        """
        if all(name in row for name in self._names):
            return [row[name] for name in self._names]
        keys = Names(row)  # matches across letter case and spaces, as a file's header does
        positions = [keys.find(name) for name in self._names]
        any_may_be_absent = allow_missing and max(positions) >= 0
        cells = []
        for name, position in zip(self._names, positions):
            if position >= 0 and positions.count(position) == 1:  # one key must not serve two columns
                cells.append(row[keys.names[position]])
            elif position < 0 and (any_may_be_absent or name in self._optional):
                cells.append(None)
            else:
                raise BadRow("cell_is_absent", row_number, name)
        return cells

    def _check_cell(self, cell: object, row_number: int, name: str) -> None:
        """Refuse a cell of the column ``name`` if it is nested, invalid text, or an oversized number."""
        if isinstance(cell, list | dict):
            raise BadRow("cell_is_nested", row_number, name)
        if isinstance(cell, str):
            check_text(cell, row_number, name)
        if name not in self._numeric_kinds:
            return
        if isinstance(cell, str) and len(cell) > _MAX_NUMBER_CHARACTERS:
            cause = "not_a_date" if self._numeric_kinds[name] == "date" else "not_a_number"
            raise BadRow(cause, row_number, name, cell=cell)
        value = numbers.value_of(cell) if isinstance(cell, str) else cell
        _check_magnitude(value, row_number, name, self._largest[name])

    def checked(self, row: object, row_number: int, allow_missing: bool) -> dict[str, Cell]:
        """Return a JSON row as a dict with exactly the model's columns, or raise ``BadRow``."""
        if isinstance(row, dict):
            cells = self._cells_by_name(row, row_number, allow_missing)
        elif isinstance(row, list) and len(row) == len(self._names):
            cells = row
        elif isinstance(row, str) and len(self._names) == 1:
            cells = [row]
        else:
            raise BadRow("row_is_no_object", row_number, names=self._names)
        for name, cell in zip(self._names, cells):
            self._check_cell(cell, row_number, name)
        return dict(zip(self._names, cells))

    def opened(self, rows: list[dict[str, Cell]], notes: Notes) -> Table:
        """Return rows from ``checked`` as a table of one chunk, which reports to ``notes`` as it is read."""
        table = Table(_SOURCE_NAME, self._options, notes, unit="row", decimal=".")
        table.set_names(self._names)
        # In JSON, 1.234 has a decimal point, even if the training file grouped thousands with one.
        table.typed_numbers.update(name for row in rows for name, cell in row.items() if type(cell) is float)
        texts = [list(map(text_of, row.values())) for row in rows]
        row_numbers = range(1, len(rows) + 1)
        table.chunks = iter([from_rows(table, texts, row_numbers)])
        return table


def _is_index(key: str, base: int) -> bool:
    """Return whether a JSON key spells a feature's index, which is a whole number of at least ``base``."""
    return key.isascii() and key.isdecimal() and len(key) <= _MAX_INDEX_DIGITS and int(key) >= base


def _sparse_entries(row: object, row_number: int, base: int, width: int) -> dict[int, float]:
    """Return a JSON row of numbers as a dict by feature index, or raise ``BadRow``.

    The row is an object with indices from ``base`` as its keys, or a list of all ``width`` numbers.
    """
    pairs: Iterable[tuple[str, object]]
    if isinstance(row, dict):
        pairs = row.items()
    elif isinstance(row, list) and len(row) == width:
        pairs = ((str(index), value) for index, value in enumerate(row, base))
    else:
        raise BadRow("row_is_no_vector", row_number, width=width, base=base)
    entries: dict[int, float] = {}
    for key, value in pairs:
        if not _is_index(key, base) or int(key) in entries:
            raise BadRow("key_is_no_index", row_number, key, base=base)
        _check_magnitude(value, row_number, key)
        if not (isinstance(value, int | float) and isfinite(value)):
            raise BadRow("not_a_number", row_number, key, cell=value)
        entries[int(key)] = value
    return entries


class SparseRows(SparseFile):
    """The JSON rows sent to a model of LIBSVM data or of an array, presented as an opened LIBSVM file."""

    def __init__(self, rows: list, base: int, width: int, notes: Notes) -> None:
        """Validate ``rows`` for a model of ``width`` features, whose indices count from ``base``."""
        self.name = _SOURCE_NAME
        self.place = Place(_SOURCE_NAME)
        self.notes = notes
        self.base = base
        entries = [_sparse_entries(row, row_number, base, width) for row_number, row in enumerate(rows, 1)]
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
