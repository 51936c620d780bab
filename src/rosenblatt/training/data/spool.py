"""Keeping a table's cells for a second look."""

import os
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.formats.table import Chunk, Table
from rosenblatt.training.data.scratch import Scratch
from rosenblatt.training.data.targets import Examples


class _OnDisk(NamedTuple):
    table: Table
    start: int
    size: int


class Spool:
    """Examples in memory up to a budget, and the rest on disk."""

    def __init__(self, scratch: Scratch, budget: int) -> None:
        self._scratch, self._room = scratch, budget
        self._entries: list[Examples | _OnDisk] = []
        self._firsts: list[int] = []
        self._file: IO[bytes] | None = None
        self.rows = 0

    def add(self, examples: Examples) -> None:
        chunk = examples.chunk
        self._firsts.append(self.rows)
        self.rows += len(chunk)
        self._room -= (
            sum(column.nbytes for column in chunk.columns) + chunk.lines.nbytes + examples.labels.nbytes
        )
        self._entries.append(examples if self._room >= 0 else self._write(examples))

    def _write(self, examples: Examples) -> _OnDisk:
        self._file = file = self._file or self._scratch.file()
        chunk, packed = examples.chunk, pa.BufferOutputStream()
        columns = [*chunk.columns, pa.array(chunk.lines), pa.array(examples.labels)]
        batch = pa.record_batch(columns, [str(n) for n in range(len(columns))])
        with pa.ipc.new_stream(packed, batch.schema) as writer:
            writer.write(batch)
        with self._scratch.writing():
            entry = _OnDisk(chunk.table, file.seek(0, os.SEEK_END), file.write(packed.getvalue()))
            file.flush()
        return entry

    def _read(self, entry: Examples | _OnDisk) -> Examples:
        if isinstance(entry, Examples):
            return entry
        assert self._file
        self._file.seek(entry.start)
        *columns, lines, labels = pa.ipc.open_stream(self._file.read(entry.size)).read_next_batch().columns
        return Examples(Chunk(entry.table, columns, np.array(lines)), np.array(labels))

    def __iter__(self) -> Iterator[Examples]:
        return map(self._read, self._entries)

    def holding(self, rows: Sequence[int]) -> Iterator[tuple[int, Examples]]:
        """The pieces that have any of these rows, each with the number of its first."""
        for n in np.unique(np.searchsorted(self._firsts, rows, "right") - 1).tolist():
            yield self._firsts[n], self._read(self._entries[n])
