"""Picking and joining the rows that ``predict`` writes, whose columns may be wrapped for a workbook."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from rosenblatt.engine.rows import Array
from rosenblatt.formats.table import as_text
from rosenblatt.formats.writers.spreadsheet import Loose, Parsed

OutputColumn: TypeAlias = pa.Array | Loose | Parsed
_ROWS_AT_ONCE = 100_000


def _taken(column: OutputColumn, rows: Array) -> OutputColumn:
    if isinstance(column, Parsed):
        return Parsed(column.cells.take(rows), column.values[rows], column.dates)
    return Loose(column.cells.take(rows)) if isinstance(column, Loose) else column.take(rows)


def _joined(parts: list[OutputColumn]) -> OutputColumn:
    first = parts[0]
    cells: list[pa.Array] = [getattr(part, "cells", part) for part in parts]
    if len({part.type for part in cells}) > 1:  # a file may give a column as numbers first, and later as text
        cells = list(map(as_text, cells))
    if isinstance(first, Parsed):
        values = np.concatenate([part.values for part in parts if isinstance(part, Parsed)])
        return Parsed(pa.concat_arrays(cells), values, first.dates)
    return Loose(pa.concat_arrays(cells)) if isinstance(first, Loose) else pa.concat_arrays(cells)


def highest(keys: Array, limit: int | None) -> Array:
    """Return the positions of the highest keys, highest first. Equal ones stay in their order."""
    return np.argsort(-keys, kind="stable")[:limit]


class OutputRows(NamedTuple):
    columns: dict[str, OutputColumn]
    keys: Array  # by which the rows can be sorted

    def take(self, rows: Array) -> "OutputRows":
        return OutputRows(
            {name: _taken(column, rows) for name, column in self.columns.items()}, self.keys[rows]
        )

    @classmethod
    def joined(cls, pieces: list["OutputRows"]) -> "OutputRows":
        columns = {name: _joined([piece.columns[name] for piece in pieces]) for name in pieces[0].columns}
        return cls(columns, np.concatenate([piece.keys for piece in pieces]))


def in_order(pieces: Iterable[OutputRows], limit: int | None) -> Iterator[OutputRows]:
    """Yield the rows by falling key. With a ``limit``, only about so many are in memory at a time."""
    kept: list[OutputRows] = []
    for piece in pieces:
        kept.append(piece)
        if limit and len(kept) > 1:
            rows = OutputRows.joined(kept)
            kept = [rows.take(highest(rows.keys, limit))]
    if kept:
        rows = OutputRows.joined(kept)
        order = highest(rows.keys, limit)
        for start in range(0, len(order), _ROWS_AT_ONCE):
            yield rows.take(order[start : start + _ROWS_AT_ONCE])
