"""Keeping a table's cells after the first reading, so that the file is parsed only once."""

import os
from bisect import bisect_right
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.formats.table import Chunk, Table
from rosenblatt.training.data.scratch import Scratch


class _ChunkOnDisk(NamedTuple):
    """Where a chunk's cells lie in the spool's file."""

    table: Table
    start: int  # in bytes
    size: int


class Spool:
    """A list of chunks that stays in memory up to a ``budget`` of bytes, and goes to disk beyond that."""

    def __init__(self, scratch: Scratch, budget: int) -> None:
        self._scratch = scratch
        self._free_bytes = budget
        self._entries: list[Chunk | _ChunkOnDisk] = []
        self._first_rows: list[int] = []  # the position of each chunk's first row among all rows
        self._file: IO[bytes] | None = None
        self.rows = 0

    def add(self, chunk: Chunk) -> None:
        """Append a chunk, and write it to disk if the budget is spent."""
        self._first_rows.append(self.rows)
        self.rows += len(chunk)
        self._free_bytes -= sum(column.nbytes for column in chunk.columns) + chunk.lines.nbytes
        if self._free_bytes >= 0:
            self._entries.append(chunk)
        else:
            self._entries.append(self._write(chunk))

    def _write(self, chunk: Chunk) -> _ChunkOnDisk:
        """Append a chunk's columns and line numbers to the spool's file, in Arrow's stream format."""
        if self._file is None:
            self._file = self._scratch.file()
        columns = [*chunk.columns, pa.array(chunk.lines)]
        batch = pa.record_batch(columns, [str(n) for n in range(len(columns))])
        packed = pa.BufferOutputStream()
        with pa.ipc.new_stream(packed, batch.schema) as writer:
            writer.write(batch)
        with self._scratch.writing():
            start = self._file.seek(0, os.SEEK_END)
            size = self._file.write(packed.getvalue())
            self._file.flush()
        return _ChunkOnDisk(chunk.table, start, size)

    def _read(self, entry: Chunk | _ChunkOnDisk) -> Chunk:
        """Return an entry's chunk, reading it back if it is on disk."""
        if isinstance(entry, Chunk):
            return entry
        assert self._file
        self._file.seek(entry.start)
        batch = pa.ipc.open_stream(self._file.read(entry.size)).read_next_batch()
        *columns, lines = batch.columns
        return Chunk(entry.table, columns, np.array(lines))

    def __iter__(self) -> Iterator[Chunk]:
        return map(self._read, self._entries)

    def numbered(self) -> Iterator[tuple[slice, Chunk]]:
        """Yield, for each chunk, the positions of its rows among all rows and the chunk itself."""
        for first_row, chunk in zip(self._first_rows, self):
            yield slice(first_row, first_row + len(chunk)), chunk

    def holding(self, row: int) -> tuple[Chunk, int]:
        """Return the chunk that holds a row, and the row's position in it."""
        n = bisect_right(self._first_rows, row) - 1
        return self._read(self._entries[n]), row - self._first_rows[n]
