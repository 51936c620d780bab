"""Refusing a table in which a column that the model relies on is empty throughout."""

from collections.abc import Iterable, Iterator

import numpy as np

from rosenblatt.formats.table import Chunk
from rosenblatt.messages import Place, Refusal
from rosenblatt.model.layout import AnyChunk, Encoded
from rosenblatt.model.model import Model
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.columns import CategoryColumn, NumberColumn

_MIN_ROWS = 10  # a smaller batch may lack a value by chance
_MAX_CHANCE = 1e-6  # that training's own share of gaps would leave all the rows empty
_RELIED_SHARE = 0.05  # of the importance of all terms


def _gap_share(model: Model, name: str) -> float:
    """Return the share of training rows that had a gap in a column: the mean of its flag."""
    assert model.profile
    schema = model.schema
    for term, span in zip(schema.terms, schema.spans):
        if term.names == [name] and term.gap_feature is not None:
            return float(model.profile.means[span][term.gap_feature])
    return 0.0


def _is_relied_on(model: Model, name: str) -> bool:
    """Return whether a column's terms matter to the model. They do if its importances are not known."""
    importances = model.explanation.importances()
    total = sum(size for _, size in importances)
    own = sum(size for term, size in importances if name in model.schema.terms[term].names)
    return own >= _RELIED_SHARE * total


class EmptyColumns:
    """Watches the rows being predicted, to refuse a file in which an important column is wholly empty."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._rows = 0
        self._file = ""
        has_profile = model.layout.schema is not None and model.profile is not None
        self._empty = list(range(len(model.schema.columns))) if has_profile else []  # by position

    def _is_empty(self, n: int, chunk: Chunk, encoded: Encoded, position: int) -> bool:
        """Return whether the model's column ``n``, which the chunk has at ``position``, holds no value."""
        assert encoded.typed
        column = self._model.schema.columns[n]
        if isinstance(column, NumberColumn):
            return bool(np.isnan(encoded.typed.values[n]).all())
        if isinstance(column, CategoryColumn):
            values = encoded.typed.values[n]
            if not (np.isnan(values) | (values == column.find(""))).all():
                return False
        alone = Chunk(chunk.table, [chunk.columns[position]], chunk.lines)
        return not Cells(cleaned(alone), 0).filled_rows

    def see(self, chunk: AnyChunk, encoded: Encoded) -> None:
        """Add some rows of the table, with their features."""
        self._rows += len(chunk)
        if not self._empty or not isinstance(chunk, Chunk) or chunk.table.options.allow_missing:
            self._empty = []
            return
        self._file = chunk.table.name
        positions = self._model.schema.places(chunk.table)
        present = [n for n in self._empty if positions[n] >= 0]
        self._empty = [n for n in present if self._is_empty(n, chunk, encoded, positions[n])]

    def _missed_name(self) -> str | None:
        """Return the name of an important column that has been empty in all rows so far, or None.

        A column is passed over if it was so often empty in training that this could be chance.
        """
        if self._rows < _MIN_ROWS:
            return None
        for n in self._empty:
            name = self._model.schema.names[n]
            is_chance = _gap_share(self._model, name) ** self._rows > _MAX_CHANCE
            if not is_chance and _is_relied_on(self._model, name):
                return name
        return None

    def check(self) -> None:
        """Refuse the table, after its last row, if a column that the model relies on had no value."""
        name = self._missed_name()
        if name:
            raise Refusal("empty_column", place=Place(self._file, column=name), rows=self._rows)

    def checked(self, slices: Iterable[tuple[AnyChunk, Encoded]]) -> Iterator[tuple[AnyChunk, Encoded]]:
        """Pass on a table's slices of rows, and raise at the end if an important column was always empty.

        While a column looks empty, each slice is held back until the next arrives. So a file of one slice is
        refused before any prediction is written.
        """
        waiting = None
        for chunk, encoded in slices:
            self.see(chunk, encoded)
            if waiting:
                yield waiting
            waiting = chunk, encoded
            if not self._missed_name():
                yield waiting
                waiting = None
        self.check()
