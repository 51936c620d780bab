"""A table model's fast path for one row that is given as a dict, which avoids building an Arrow table.

The results are the same as on the general path. A row that would need a note is declined, with None.
"""

from collections.abc import Callable
from functools import cached_property, partial
from struct import Struct

import numpy as np

from rosenblatt.engine.jit import bound
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.rows import Csr, Rows, read_only
from rosenblatt.engine.scoring import Scored, score_rows
from rosenblatt.engine.state import State
from rosenblatt.model.layout import Encoded
from rosenblatt.tables.encoding import encode_rows
from rosenblatt.tables.plain_cells import PlainCells
from rosenblatt.tables.schema import Schema, Typed

_NARROW = 2_000  # features, below which it is quicker to average all weights than to pick out the row's


def only_dict(X: object) -> dict | None:
    """Return the one row of ``X`` if ``X`` is a dict or a list of one dict, and otherwise None."""
    row = X[0] if type(X) is list and len(X) == 1 else X
    return row if type(row) is dict else None


class RowBuffer:
    """Reusable arrays that hold the features of one row. Hold the model state's lock while using them.

    It has the ``columns`` method of ``Rows``, so that a state can look up the weights for its one row.
    """

    def __init__(self, schema: Schema) -> None:
        encoder = schema.encoder
        self._width = schema.width
        typed = np.zeros((len(schema.columns), 1))
        self._write_cells = partial(Struct(f"{len(typed)}d").pack_into, typed.data, 0)  # quicker than NumPy
        capacity = encoder.entries + 1
        values = np.zeros(capacity)
        indices = np.zeros(capacity, np.int32)
        row_starts = np.zeros(2, np.int32)
        self._arguments = (typed, *encoder.plan, encoder.room_for_codes(), values, indices, row_starts)
        self._encode = bound(encode_rows, *self._arguments)
        self.data = Csr(read_only(values), read_only(indices), read_only(row_starts))

    def fill(self, values: list) -> None:
        """Encode one row into the buffer, given a parsed number for each of the schema's columns."""
        self._write_cells(*values)
        self._encode(*self._arguments)

    @property
    def entries(self) -> slice:
        """The part of ``data.values`` and ``data.indices`` that the current row fills."""
        return slice(self.data.indptr.item(1))

    def columns(self) -> np.ndarray | slice:
        """Return the features whose weights the current row needs: its own, or all in a narrow model."""
        if self._width < _NARROW:
            return slice(None)
        return self.data.indices[self.entries]


class SingleRows:
    """Encodes and scores one dict row at a time for a table model. Only a linear model can be scored."""

    def __init__(self, schema: Schema, state: State, tie_positive: bool) -> None:
        self._schema = schema
        self._tie_positive = tie_positive
        self._state = state if isinstance(state, LinearState) else None
        self.texts = schema.text_columns
        self._row_order = np.zeros(1, np.uint32)  # lists the one row
        self._kernels: dict[tuple, Callable] = {}  # by the weights' type and memory layout

    @cached_property
    def cells(self) -> PlainCells:
        """The parser that turns a dict's cells into numbers and texts, or declines the row."""
        return PlainCells(self._schema)

    @cached_property
    def buffer(self) -> RowBuffer:
        """The reusable arrays into which one row is encoded."""
        return RowBuffer(self._schema)

    def takes(self, X: object) -> bool:
        """Return whether ``X`` is a single dict row and the model is linear, as the fast path needs."""
        return self._state is not None and only_dict(X) is not None

    def _encode(self, values: list) -> Encoded:
        """Return the features of one row, given its parsed cells: numbers first, and then any texts."""
        numbers = len(values) - len(self.texts)
        bags = [column.bags_of([text]) for column, text in zip(self.texts, values[numbers:])]
        typed = Typed(np.array(values[:numbers], float).reshape(numbers, 1), bags)
        return Encoded(self._schema.encode(typed), typed)

    def encoded(self, row: dict) -> Encoded | None:
        """Return a dict row's features for ``Model.judge``, or None if the row needs the general path."""
        values = self.cells.read(row)
        return None if values is None else self._encode(values)

    def score(self, X: object) -> Scored | None:
        """Return the raw scores of ``X`` if it is one dict row that the fast path accepts, else None."""
        row = only_dict(X)
        if row is None or self._state is None:
            return None
        values = self.cells.read(row)
        if values is None:
            return None
        if self.texts:
            return self._state.score(Rows(self._encode(values).X), self._tie_positive)
        with self._state.lock:
            self.buffer.fill(values)
            return self.score_buffer()

    def score_buffer(self) -> Scored | None:
        """Return the scores of the row in the buffer, or None if the kernel rejects the row.

        The caller must hold the lock of the model's state.
        """
        assert self._state
        weights, bias = self._state.prediction_weights_for(self.buffer)  # type: ignore[arg-type]
        scores = np.empty((1, len(bias)), weights.dtype)
        predicted = np.empty(1, np.int32)
        arguments = (self.buffer.data, self._row_order, weights, bias, self._tie_positive, scores, predicted)
        array_type = (weights.dtype, weights.strides)
        if array_type not in self._kernels:
            self._kernels[array_type] = bound(score_rows, *arguments)
        is_valid = self._kernels[array_type](*arguments)
        return Scored(scores, predicted) if is_valid else None
