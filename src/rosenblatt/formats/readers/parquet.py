"""Reading Parquet, as one file or as a folder of parts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from rosenblatt.formats.files import Input, visible_files
from rosenblatt.formats.readers.frames import Field, fields_of, name_columns, record_lists
from rosenblatt.formats.table import CHUNK_CELLS, Chunk, Table
from rosenblatt.messages import Refusal

_CHUNK_ROWS = 2**15


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise Refusal("bad_parquet", file=name, cause=str(error).strip()) from None


class _Part:
    """One Parquet file. ``keys`` are the columns that the names of its folders give, as year=2024/ does."""

    def __init__(self, table: Table, name: str, file: Path | IO[bytes], keys: dict[str, str]) -> None:
        from pyarrow.parquet import ParquetFile  # slow to import, so only runs that need it do

        self._table = table
        self._name = name
        self._keys = keys
        with _reading(name):
            self._file = ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            schema = self._file.schema_arrow
            self.rows = self._file.metadata.num_rows
        try:
            pandas = schema.pandas_metadata or {}
            self._index = [name for name in pandas.get("index_columns", ()) if isinstance(name, str)]
            types = {column["field_name"]: column["pandas_type"] for column in pandas.get("columns", ())}
            self._categories = {name for name, kind in types.items() if kind == "categorical"}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Refusal("bad_parquet", file=name, cause=repr(error)) from None
        self.fields = self._fields(schema.empty_table())

    def _fields(self, batch: pa.RecordBatch | pa.Table) -> list[Field]:
        """Return a batch's fields. Keys and an index come first, so that neither is taken for the label."""
        names = batch.schema.names
        keys = [(key, pa.repeat(value, len(batch))) for key, value in self._keys.items() if key not in names]
        stored = sorted(zip(names, batch.columns), key=lambda pair: pair[0] not in self._index)
        return [
            field._replace(is_category=field.is_category or name in self._categories)
            for name, column in keys + stored
            if not name.startswith("__index_level_")
            for field in fields_of(name, column, self._table.options)
        ]

    def batches(self) -> Iterator[list[Field]]:
        size = max(1, min(_CHUNK_ROWS, CHUNK_CELLS // len(self.fields)))
        with _reading(self._name):
            yield from map(self._fields, self._file.iter_batches(size, use_threads=False))


def _read(table: Table, parts: Iterator[_Part], count: int) -> None:
    first = next(parts)
    if not first.fields:
        raise Refusal("no_rows", file=table.name)
    table.unit = "row"
    table.decimal = "."
    names = [field.name for field in first.fields]
    name_columns(table, first.fields)
    done = 0.0

    def chunks() -> Iterator[Chunk]:
        nonlocal done
        row = 1
        for part in chain([first], parts):
            found = [field.name for field in part.fields]
            if sorted(found) != sorted(names):
                raise Refusal("parts_differ", file=table.name, names=sorted(set(found) ^ set(names)))
            order = range(len(found)) if found == names else [found.index(name) for name in names]
            for fields in part.batches():
                size = len(fields[0].values)
                record_lists(table, [fields[n] for n in order], row)
                yield Chunk(table, [fields[n].values for n in order], row + np.arange(size))
                row = row + size
                done = done + size / part.rows

    table.chunks = filter(len, chunks())
    table.share_read = lambda: done / count


def read(table: Table, source: Input) -> None:
    _read(table, iter([_Part(table, source.name, source.seekable(), {})]), 1)


def parts_in(folder: str) -> list[Path]:
    def is_parquet(path: Path) -> bool:
        with open(path, "rb") as file:
            return path.suffix == ".parquet" or file.read(4) == b"PAR1"

    return [path for path in visible_files(folder) if not path.name.startswith("_") and is_parquet(path)]


def read_parts(table: Table, paths: list[Path]) -> None:
    def keys(path: Path) -> dict[str, str]:
        pairs = (unquote(name).partition("=") for name in path.relative_to(table.name).parts[:-1])
        return {
            key: "" if value == "__HIVE_DEFAULT_PARTITION__" else value for key, sign, value in pairs if sign
        }

    table.notes.add("parquet_parts", table.place, parts=len(paths))
    _read(table, (_Part(table, os.fspath(path), path, keys(path)) for path in paths), len(paths))
