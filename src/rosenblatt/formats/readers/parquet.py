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
from rosenblatt.formats.table import CHUNK_CELLS, Chunk, Table, widening
from rosenblatt.messages import Refusal

_CHUNK_ROWS = 2**15
_EMPTY_KEY = "__HIVE_DEFAULT_PARTITION__"  # how a folder's name spells a missing value


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    """Turn Arrow's errors inside the block into a refusal of the Parquet file ``name``."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise Refusal("bad_parquet", file=name, cause=str(error).strip()) from None


class _Part:
    """One open Parquet file. ``keys`` are constant columns from its folders' names, such as year=2024/."""

    def __init__(self, table: Table, name: str, file: Path | IO[bytes], keys: dict[str, str]) -> None:
        from pyarrow.parquet import ParquetFile  # slow to import, so only runs that need it do

        self._table = table
        self._name = name
        self._keys = keys
        with _refusing_damage(name):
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
        """Return a batch's columns. Folder keys and pandas' index go first, so that neither is the label."""
        names = batch.schema.names
        keys = [(key, pa.repeat(value, len(batch))) for key, value in self._keys.items() if key not in names]
        stored = sorted(zip(names, batch.columns), key=lambda pair: pair[0] not in self._index)
        fields = []
        for name, column in keys + stored:
            if name.startswith("__index_level_"):  # pandas' index without a name
                continue
            for field in fields_of(name, column, self._table.options):
                fields.append(field._replace(is_category=field.is_category or name in self._categories))
        return fields

    def batches(self) -> Iterator[list[Field]]:
        """Yield the file's columns, for one chunk of rows at a time."""
        columns = len(self.fields)
        size = max(1, min(_CHUNK_ROWS, CHUNK_CELLS * widening(columns) // columns))
        with _refusing_damage(self._name):
            yield from map(self._fields, self._file.iter_batches(size, use_threads=False))


def _column_order(table: Table, names: list[str], part: _Part) -> list[int]:
    """Return the position of each of ``names`` among a part's fields. Refuse a part with other columns."""
    part_names = [field.name for field in part.fields]
    if part_names == names:
        return list(range(len(names)))
    if sorted(part_names) != sorted(names):
        raise Refusal("parts_differ", file=table.name, names=sorted(set(part_names) ^ set(names)))
    return [part_names.index(name) for name in names]


def _read(table: Table, parts: Iterator[_Part], count: int) -> None:
    """Fill in ``table`` from ``count`` Parquet files, which must all have the columns of the first."""
    first = next(parts)
    if not first.fields:
        raise Refusal("no_rows", file=table.name)
    table.unit = "row"
    table.decimal = "."
    names = [field.name for field in first.fields]
    name_columns(table, first.fields)
    parts_read = 0.0

    def chunks() -> Iterator[Chunk]:
        nonlocal parts_read
        row = 1
        for part in chain([first], parts):
            order = _column_order(table, names, part)
            for batch in part.batches():
                fields = [batch[position] for position in order]
                size = len(fields[0].values)
                record_lists(table, fields, row)
                yield Chunk(table, [field.values for field in fields], row + np.arange(size))
                row += size
                parts_read += size / part.rows

    table.chunks = filter(len, chunks())
    table.share_read = lambda: parts_read / count


def read(table: Table, source: Input) -> None:
    """Fill in ``table`` from one Parquet file."""
    part = _Part(table, source.name, source.seekable(), keys={})
    _read(table, iter([part]), count=1)


def parts_in(folder: str) -> list[Path]:
    """Return the Parquet files in a folder, at any depth, without bookkeeping files such as _metadata."""

    def is_parquet(path: Path) -> bool:
        with open(path, "rb") as file:
            return path.suffix == ".parquet" or file.read(4) == b"PAR1"

    return [path for path in visible_files(folder) if not path.name.startswith("_") and is_parquet(path)]


def _partition_keys(path: Path) -> dict[str, str]:
    """Return the columns that the folders of a relative path give: year=2024/ gives {"year": "2024"}."""
    keys = {}
    for folder in path.parts[:-1]:
        key, equals, value = unquote(folder).partition("=")
        if equals:
            keys[key] = "" if value == _EMPTY_KEY else value
    return keys


def read_parts(table: Table, paths: list[Path]) -> None:
    """Fill in ``table`` from the Parquet files in the folder ``table.name``, one after another."""
    table.notes.add("parquet_parts", table.place, parts=len(paths))
    parts = (
        _Part(table, os.fspath(path), path, _partition_keys(path.relative_to(table.name))) for path in paths
    )
    _read(table, parts, len(paths))
