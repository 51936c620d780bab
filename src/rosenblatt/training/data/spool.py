"""Keeping a table's cells for a second look."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.formats.table import Chunk, Table
from rosenblatt.training.data.scratch import Scratch


class _OnDisk(NamedTuple):
    table: Table
    start: int
    size: int


class Spool:
    """Holds chunks in memory up to a budget of bytes, and the rest on disk."""

    def __init__(self, scratch: Scratch, budget: int) -> None:
        self._scratch = scratch
        self._room = budget
        self._entries: list[Chunk | _OnDisk] = []
        self._firsts: list[int] = []
        self._file: IO[bytes] | None = None
        self.rows = 0

    def add(self, chunk: Chunk) -> None:
        self._firsts.append(self.rows)
        self.rows += len(chunk)
        self._room -= sum(column.nbytes for column in chunk.columns) + chunk.lines.nbytes
        self._entries.append(chunk if self._room >= 0 else self._write(chunk))

    def _write(self, chunk: Chunk) -> _OnDisk:
        self._file = file = self._file or self._scratch.file()
        columns = [*chunk.columns, pa.array(chunk.lines)]
        packed = pa.BufferOutputStream()
        batch = pa.record_batch(columns, [str(n) for n in range(len(columns))])
        with pa.ipc.new_stream(packed, batch.schema) as writer:
            writer.write(batch)
        with self._scratch.writing():
            entry = _OnDisk(chunk.table, file.seek(0, os.SEEK_END), file.write(packed.getvalue()))
            file.flush()
        return entry

    def _read(self, entry: Chunk | _OnDisk) -> Chunk:
        if isinstance(entry, Chunk):
            return entry
        assert self._file
        self._file.seek(entry.start)
        *columns, lines = pa.ipc.open_stream(self._file.read(entry.size)).read_next_batch().columns
        return Chunk(entry.table, columns, np.array(lines))

    def __iter__(self) -> Iterator[Chunk]:
        return map(self._read, self._entries)

    def numbered(self) -> Iterator[tuple[slice, Chunk]]:
        """Yield each chunk with the positions of its rows among all rows."""
        return ((slice(first, first + len(chunk)), chunk) for first, chunk in zip(self._firsts, self))

    def holding(self, row: int) -> tuple[Chunk, int]:
        """Return the chunk that holds a row, and the row's position in it."""
        n = bisect_right(self._firsts, row) - 1
        return self._read(self._entries[n]), row - self._firsts[n]
