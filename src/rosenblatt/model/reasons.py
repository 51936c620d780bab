"""Why a row got its score: the largest contributions, each with the cell behind it."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model
from rosenblatt.model.weights import Weights
from rosenblatt.tables.terms import Ngrams

Array = np.ndarray
_CELL_CHARACTERS = 40
_SHOWN_GRAMS = 3


class Reason(NamedTuple):
    column: str  # or two, or a LIBSVM index
    value: str
    contribution: float
    text: str  # the first two together


def _short(cell: str) -> str:
    cell = " ".join(cell.split())
    return (cell if len(cell) <= _CELL_CHARACTERS else cell[: _CELL_CHARACTERS - 1] + "…") or "(missing)"


def _of_features(model: Model, encoded: Encoded, outputs: Array, top: int | None) -> list[list[Reason]]:
    """Sparse features count from 0, where they are absent."""
    weights, X = Weights(model), encoded.X
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    terms = X.data * weights.coef[outputs[rows], X.indices]
    order = np.lexsort((-np.abs(terms), rows))
    order = order[(terms[order] != 0) & (np.arange(len(order)) - X.indptr[rows] < (top or len(order)))]
    found: list[list[Reason]] = [[] for _ in outputs]
    for n in order.tolist():
        name = weights.layout.feature(int(X.indices[n])).name
        found[rows[n]].append(Reason(name, f"{X.data[n]:g}", float(terms[n]), name))
    return found


class _Cells:
    def __init__(self, model: Model, chunk: Any, encoded: Encoded, outputs: Array) -> None:
        schema = model.layout.schema
        self._effects, self._chunk, self._outputs, self._X = model.effects, chunk, outputs, encoded.X
        self._places = schema.places(chunk.table)
        self._texts: dict[int, list[str]] = {}

    def _cell(self, position: int, row: int) -> str:
        if position not in self._texts:
            place = self._places[position]
            self._texts[position] = self._chunk.texts(place) if place >= 0 else [""] * len(self._chunk)
        return _short(self._texts[position][row])

    def _strongest_grams(self, n: int, row: int, sign: float) -> str:
        effect, span, X = self._effects.effects[n], self._effects.span(n), self._X
        features, values = (array[X.indptr[row] : X.indptr[row + 1]] for array in (X.indices, X.data))
        own = (features >= span.start) & (features < span.stop)
        grams = features[own] - span.start
        pulls = sign * values[own] * effect.pieces[0].weights[self._outputs[row], grams]
        best = [gram for gram in np.argsort(-pulls, kind="stable")[:_SHOWN_GRAMS] if pulls[gram] > 0]
        return ", ".join(effect.term.column.spelling(grams[gram]) for gram in best)

    def reason(self, n: int, row: int, raw: float, sign: int) -> Reason:
        effect = self._effects.effects[n]
        cells = [self._cell(position, row) for position in effect.positions]
        if isinstance(effect.term, Ngrams) and (grams := self._strongest_grams(n, row, raw)):
            cells = [f"{cells[0]} ({grams})"]
        text = " & ".join(f"{name} = {cell}" for name, cell in zip(effect.names, cells))
        return Reason(" & ".join(effect.names), " & ".join(cells), sign * raw + 0, text)


def reasons(
    model: Model, chunk: Any, encoded: Encoded, predicted: Array, top: int | None
) -> list[list[Reason]]:
    """For the positive class or, with many classes, for each row's predicted one."""
    rows = np.arange(len(predicted))
    outputs = predicted if len(model.labels.names) > 2 else np.zeros_like(predicted)
    if encoded.typed is None:
        return _of_features(model, encoded, outputs, top)
    parts = np.array([own[rows, outputs] for own in model.effects.contributions(encoded.X, encoded.typed)]).T
    order = np.argsort(-np.abs(parts), axis=1, kind="stable")[:, :top]
    cells, sign = _Cells(model, chunk, encoded, outputs), -1 if model.labels.flipped else 1
    return [
        [cells.reason(n, row, raw, sign) for n, raw in zip(chosen, values)]
        for row, (chosen, values) in enumerate(
            zip(order.tolist(), np.take_along_axis(parts, order, 1).tolist())
        )
    ]
