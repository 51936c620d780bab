"""A table model's quick way for one dict. Whatever it declines goes the full way, with the same results."""

from collections.abc import Callable
from functools import cached_property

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
    row = X[0] if type(X) is list and len(X) == 1 else X
    return row if type(row) is dict else None


class RowBuffer:
    """Arrays for one row's features, used again and again. Hold the state's lock while they are in use."""

    def __init__(self, schema: Schema) -> None:
        encoder = schema.encoder
        self._width = schema.width
        self._typed = np.zeros((len(schema.columns), 1))
        self._cells = self._typed[:, 0]
        room = encoder.entries + 1
        arrays = np.zeros(room), np.zeros(room, np.int32), np.zeros(2, np.int32)
        self._arguments = self._typed, *encoder.plan, encoder.room_for_codes(), *arrays
        self._encode = bound(encode_rows, *self._arguments)
        self.data = Csr(*map(read_only, arrays))

    def fill(self, values: list) -> None:
        self._cells[:] = values
        self._encode(*self._arguments)

    @property
    def entries(self) -> slice:
        return slice(self.data.indptr[1])

    def columns(self) -> np.ndarray | slice:
        return slice(None) if self._width < _NARROW else self.data.indices[self.entries]


class SingleRows:
    def __init__(self, schema: Schema, state: State, tie_positive: bool) -> None:
        self._schema = schema
        self._tie_positive = tie_positive
        self._state = state if isinstance(state, LinearState) else None
        self.texts = schema.text_columns
        self._first = np.zeros(1, np.uint32)
        self._scorers = dict[tuple, Callable]()

    @cached_property
    def cells(self) -> PlainCells:
        return PlainCells(self._schema)

    @cached_property
    def buffer(self) -> RowBuffer:
        return RowBuffer(self._schema)

    def takes(self, X: object) -> bool:
        return self._state is not None and only_dict(X) is not None

    def _encode(self, values: list) -> Encoded:
        plain = len(values) - len(self.texts)
        bags = [column.bags_of([text]) for column, text in zip(self.texts, values[plain:])]
        typed = Typed(np.array(values[:plain], float).reshape(plain, 1), bags)
        return Encoded(self._schema.encode(typed), typed)

    def encoded(self, row: dict) -> Encoded | None:
        """Return the row's features, which any model can judge, or None if the row needs the full way."""
        values = self.cells.read(row)
        return None if values is None else self._encode(values)

    def score(self, X: object) -> Scored | None:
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
        """Score the row that was last put into ``buffer``. The caller holds the state's lock."""
        assert self._state
        weights, bias = self._state.prediction_weights_for(self.buffer)  # type: ignore[arg-type]
        scored = Scored(np.empty((1, len(bias)), weights.dtype), np.empty(1, np.int32))
        arguments = self.buffer.data, self._first, weights, bias, self._tie_positive, *scored
        kind = weights.dtype, weights.strides
        if kind not in self._scorers:
            self._scorers[kind] = bound(score_rows, *arguments)
        return scored if self._scorers[kind](*arguments) else None
