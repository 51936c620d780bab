"""Temporary files, and a spool that keeps a table's chunks for a second look."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

import numpy as np
import pyarrow as pa

from rosenblatt.formats.table import Chunk, Table


class Scratch(ExitStack):
    """Makes temporary files and removes them on leaving."""

    def __init__(self, folder: str | None) -> None:
        super().__init__()
        self.folder = folder

    def file(self, named: bool = False) -> IO[bytes]:
        """A file without a name is gone even if the process is killed."""
        with self.writing():
            if named:
                folder = self.enter_context(
                    tempfile.TemporaryDirectory(prefix="rosenblatt-", dir=self.folder)
                )
                file: IO[bytes] = open(os.path.abspath(os.path.join(folder, "rows")), "w+b")  # noqa: SIM115
            else:
                file = tempfile.TemporaryFile(prefix="rosenblatt-", dir=self.folder)  # noqa: SIM115
        self.callback(_close, file)
        return file

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"{error.strerror or error}, while storing rows. Give --temp another folder"
            raise OSError(error.errno, cause, self.folder or tempfile.gettempdir()) from None


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # what could not be flushed to a full disk is not wanted any more
        file.close()


class Spool:
    """Chunks in memory up to a budget, and the rest on disk."""

    def __init__(self, scratch: Scratch, budget: int) -> None:
        self._scratch, self._room = scratch, budget
        self._chunks: list[Chunk | tuple[Table, int, int]] = []
        self._file: IO[bytes] | None = None

    def add(self, chunk: Chunk) -> None:
        self._room -= sum(column.nbytes for column in chunk.columns) + chunk.lines.nbytes
        if self._room >= 0:
            self._chunks.append(chunk)
            return
        self._file = file = self._file or self._scratch.file()
        columns, packed = [*chunk.columns, pa.array(chunk.lines)], pa.BufferOutputStream()
        batch = pa.record_batch(columns, [str(n) for n in range(len(columns))])
        with pa.ipc.new_stream(packed, batch.schema) as writer:
            writer.write(batch)
        with self._scratch.writing():
            self._chunks.append((chunk.table, file.seek(0, os.SEEK_END), file.write(packed.getvalue())))
            file.flush()

    def __iter__(self) -> Iterator[Chunk]:
        for entry in self._chunks:
            if isinstance(entry, Chunk):
                yield entry
            elif self._file:
                table, start, size = entry
                self._file.seek(start)
                *columns, lines = pa.ipc.open_stream(self._file.read(size)).read_next_batch().columns
                yield Chunk(table, columns, np.array(lines))
