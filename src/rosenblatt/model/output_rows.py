"""Selecting, joining and sorting the rows that ``predict`` writes.

A column is an Arrow array, which may be wrapped in ``Loose``, ``Parsed`` or ``Formatted`` for a workbook.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from rosenblatt.engine.rows import Array
from rosenblatt.formats.table import as_text
from rosenblatt.formats.writers.spreadsheet import Column, Formatted, Loose, Parsed

OutputColumn: TypeAlias = Column
_ROWS_AT_ONCE = 100_000  # in each batch of sorted output


def _take(column: OutputColumn, rows: Array) -> OutputColumn:
    """Return a column's cells at the positions ``rows``, keeping any wrapper for workbooks."""
    if isinstance(column, Formatted):
        return Formatted(_take(column.column, rows), column.formats[rows])
    if isinstance(column, Parsed):
        return Parsed(column.cells.take(rows), column.values[rows], column.dates)
    if isinstance(column, Loose):
        return Loose(column.cells.take(rows))
    return column.take(rows)


def _concatenate(parts: list[OutputColumn]) -> OutputColumn:
    """Return consecutive parts of one output column joined, keeping any wrapper for workbooks."""
    formatted = [part for part in parts if isinstance(part, Formatted)]
    if formatted:
        column = _concatenate([part.column for part in formatted])
        return Formatted(column, np.concatenate([part.formats for part in formatted]))
    arrays: list[pa.Array] = [getattr(part, "cells", part) for part in parts]
    types = {array.type for array in arrays}
    if len(types) > 1:  # a file may give a column as numbers first, and later as text
        arrays = [as_text(array) for array in arrays]
    cells = pa.concat_arrays(arrays)
    first = parts[0]
    if isinstance(first, Parsed):
        values = np.concatenate([part.values for part in parts if isinstance(part, Parsed)])
        return Parsed(cells, values, first.dates)
    if isinstance(first, Loose):
        return Loose(cells)
    return cells


def highest(keys: Array, limit: int | None) -> Array:
    """Return the positions of the ``limit`` highest keys, or of all, highest first. Ties keep their order."""
    return np.argsort(-keys, kind="stable")[:limit]


class OutputRows(NamedTuple):
    """A batch of the rows that ``predict`` writes, as columns by name."""

    columns: dict[str, OutputColumn]
    keys: Array  # for each row, the number by which ``--sort`` ranks it

    def take(self, rows: Array) -> "OutputRows":
        """Return only the rows at the positions ``rows``, in that order."""
        columns = {name: _take(column, rows) for name, column in self.columns.items()}
        return OutputRows(columns, self.keys[rows])

    @classmethod
    def joined(cls, batches: list["OutputRows"]) -> "OutputRows":
        """Return the rows of all ``batches`` as one batch. They must have the same columns."""
        columns = {}
        for name in batches[0].columns:
            columns[name] = _concatenate([batch.columns[name] for batch in batches])
        return cls(columns, np.concatenate([batch.keys for batch in batches]))


def in_order(batches: Iterable[OutputRows], limit: int | None) -> Iterator[OutputRows]:
    """Yield the output rows of all ``batches`` in new batches, sorted from the highest sort key down.

    With a ``limit``, only that many rows are yielded, and only the best so far are kept in memory.
    """
    kept: list[OutputRows] = []
    for batch in batches:
        kept.append(batch)
        if limit and len(kept) > 1:
            rows = OutputRows.joined(kept)
            kept = [rows.take(highest(rows.keys, limit))]
    if not kept:
        return
    rows = OutputRows.joined(kept)
    order = highest(rows.keys, limit)
    for start in range(0, len(order), _ROWS_AT_ONCE):
        yield rows.take(order[start : start + _ROWS_AT_ONCE])
