"""Why a row got its score: the largest contributions, each with the cell behind it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.table import Chunk
from rosenblatt.model.layout import AnyChunk, Encoded
from rosenblatt.model.model import Model

_CELL_CHARACTERS = 40


class Reason(NamedTuple):
    column: str  # or two, or a LIBSVM index
    value: str
    contribution: float  # to the score
    text: str  # the column and the value together


def _short(cell: str) -> str:
    cell = " ".join(cell.split())
    return (cell if len(cell) <= _CELL_CHARACTERS else cell[: _CELL_CHARACTERS - 1] + "…") or "(missing)"


def _by_feature(
    model: Model, encoded: Encoded, outputs: Array, top: int | None, leanings: Array | None
) -> list[list[Reason]]:
    """Return reasons for sparse features, each measured from 0, where it is absent."""
    X = encoded.X
    layout = model.layout.shown()
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    parts = model.task.sign * X.data * model.explanation.feature_weights(encoded, outputs)
    sizes = np.abs(parts) if leanings is None else parts * leanings[rows]
    order = np.lexsort((-sizes, rows))
    order = order[(sizes[order] > 0) & (np.arange(len(order)) - X.indptr[rows] < (top or len(order)))]
    found: list[list[Reason]] = [[] for _ in outputs]
    for n in order.tolist():
        name = layout.feature(int(X.indices[n])).name
        found[rows[n]].append(Reason(name, f"{X.data[n]:g}", float(parts[n]), name))
    return found


def _by_term(
    model: Model, chunk: Chunk, encoded: Encoded, outputs: Array, top: int | None, leanings: Array | None
) -> list[list[Reason]]:
    schema = model.schema
    X = encoded.X
    parts = model.explanation.contributions(encoded, outputs)
    places = dict(zip(schema.names, schema.places(chunk.table)))
    pulls = X.data * model.explanation.feature_weights(encoded, outputs) if schema.text_columns else X.data

    @cache
    def cells_of(name: str) -> list[str]:
        return chunk.texts(places[name]) if places[name] >= 0 else [""] * len(chunk)

    def evidence(row: int, n: int) -> str:
        term = schema.terms[n]
        span = schema.spans[n]
        entries = slice(*X.indptr[row : row + 2])
        inside = (X.indices[entries] >= span.start) & (X.indices[entries] < span.stop)
        features = X.indices[entries][inside] - span.start
        return term.evidence(cells_of(term.names[0])[row], features, parts[row, n] * pulls[entries][inside])

    def reason(row: int, n: int) -> Reason:
        term = schema.terms[n]
        part = float(parts[row, n])
        cells = [_short(cells_of(name)[row]) for name in term.names]
        if schema.text_columns and (words := evidence(row, n)):
            cells = [f"{cells[0]} ({words})"]
        text = " & ".join(f"{name} = {cell}" for name, cell in zip(term.names, cells))
        return Reason(" & ".join(term.names), " & ".join(cells), model.task.sign * part + 0, text)

    sizes = np.abs(parts) if leanings is None else model.task.sign * parts * leanings[:, None]
    order = np.argsort(-sizes, axis=1, kind="stable")[:, :top]
    return [
        [reason(row, n) for n in chosen if leanings is None or sizes[row, n] > 0]
        for row, chosen in enumerate(order.tolist())
    ]


def reasons(
    model: Model,
    chunk: AnyChunk,
    encoded: Encoded,
    predicted: Array,
    top: int | None,
    leanings: Array | None = None,
) -> list[list[Reason]]:
    """Return each row's ``top`` reasons for the positive class, or among many for the predicted one.

    With ``leanings``, which are 1 or -1 for each row, only the reasons of that sign are returned.
    """
    outputs = predicted if model.task.outputs > 1 else np.zeros(len(predicted), int)
    if isinstance(chunk, Chunk):
        return _by_term(model, chunk, encoded, outputs, top, leanings)
    return _by_feature(model, encoded, outputs, top, leanings)
