"""Tables whose columns have names and types of their own: Parquet, JSON Lines, and frames in memory."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from rosenblatt.formats.files import Input
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Chunk, Options, Table, from_rows
from rosenblatt.messages import Refusal

_CHUNK_CELLS = 1_000_000


def _plain(column: Any) -> pa.Array:
    """Numbers as they are, and all else as text."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(_plain(column.dictionary).take(column.indices))
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return column.cast(pa.float32()) if kind == pa.float16() else column
    if pa.types.is_timestamp(kind) and kind.tz is None:
        column = column.cast(pa.timestamp("s"), safe=False)
    if pa.types.is_duration(kind):
        return pa.array(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        return _texts(column.to_pylist())


def _texts(values: Iterable) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def column_of(values: Any) -> pa.Array:
    """A series, array or list as a column."""
    if hasattr(values, "to_arrow"):
        values = values.to_arrow()
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _plain(values)
    try:
        return _plain(pa.array(values, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError):  # numbers and words together
        return _texts(values)


def from_frame(frame: Any, notes: Notes, options: Options, name: str = "X") -> Table:
    """A pandas, Polars or Arrow table, a dict of columns, or rows whose columns go by position."""
    table = Table(name, options, notes, "row", ".")
    if isinstance(frame, list) and frame and isinstance(frame[0], dict):
        frame = {name: [row.get(name) for row in frame] for name in dict.fromkeys(chain.from_iterable(frame))}
    if isinstance(frame, pa.Table | pa.RecordBatch):
        pairs = list(zip(frame.schema.names, frame.columns))
    elif hasattr(frame, "get_columns"):
        pairs = [(series.name, series) for series in frame.get_columns()]
    elif isinstance(frame, dict) or (hasattr(frame, "columns") and hasattr(frame, "iloc")):
        pairs = list(frame.items())
    else:
        array = frame if isinstance(frame, np.ndarray) else np.array(frame, object)
        if array.ndim != 2:
            raise ValueError(
                f"{table.name} must be a pandas, Polars or Arrow table, "
                f"not a {array.ndim}-D {type(frame).__name__}."
            )
        pairs = list(enumerate(array.T))
    table.named = [name for name, _ in pairs] != list(range(len(pairs)))
    table.set_names([str(name) if table.named else "" for name, _ in pairs])
    columns = [column_of(values) for _, values in pairs]
    if len({len(column) for column in columns}) != 1 or not len(columns[0]):
        raise ValueError(
            f"{table.name} must have at least one row and one column, and columns of one length."
        )
    table.chunks = iter([Chunk(table, columns, np.arange(len(columns[0])))])
    return table


def read_parquet(table: Table, source: Input) -> None:

    def damaged(error: Exception) -> ValueError:
        return Refusal("bad_parquet", file=source.name, cause=str(error).strip())

    try:
        parquet = pa.parquet.ParquetFile(source.seekable(), buffer_size=2**20, pre_buffer=False)
        names = [name for name in parquet.schema_arrow.names if not name.startswith("__index_level_")]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise damaged(error) from None
    table.unit, table.decimal = "row", "."
    table.set_names(names)
    done = 0

    def chunks() -> Iterator[Chunk]:
        nonlocal done
        try:
            for batch in parquet.iter_batches(min(2**15, _CHUNK_CELLS // len(names)), use_threads=False):
                columns = [c for name, c in zip(batch.schema.names, batch.columns) if name in names]
                yield Chunk(table, list(map(_plain, columns)), done + 1 + np.arange(len(batch)))
                done += len(batch)
        except (pa.ArrowException, OSError) as error:
            raise damaged(error) from None

    table.chunks, table.share_read = chunks() if names else iter(()), lambda: done / parquet.metadata.num_rows


def _flat(record: dict, prefix: str = "") -> dict[str, str]:
    cells = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells.update(_flat(value, f"{prefix}{name}."))
        elif isinstance(value, list):
            cells[prefix + name] = " ".join(map(str, value))
        else:
            cells[prefix + name] = "" if value is None else str(value)
    return cells


def _records(table: Table, first: int, block: str) -> dict[int, dict[str, str]]:
    # Numbers stay as they were written, so that no reader rounds them but ours.
    decode, records = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode, {}
    for line, text in enumerate(block.removeprefix("\ufeff").split("\n"), first):
        if text.strip():
            try:
                records[line] = _flat(decode(text))
            except (ValueError, AttributeError, RecursionError):
                raise Refusal("bad_json", place=table.where(line)) from None
    return records


def read_json_lines(table: Table, source: Input) -> None:
    table.decimal = "."
    blocks = (
        _records(table, line, block)
        for line, block, _ in source.text(table.options.encoding or source.encoding())
    )
    start = next(blocks, {})
    fields = dict.fromkeys(chain.from_iterable(start.values()))
    if not fields:
        raise Refusal("no_rows", file=table.name)
    table.set_names(list(fields))

    def chunks() -> Iterator[Chunk]:
        step = max(1, _CHUNK_CELLS // len(fields))
        for records in chain([start], blocks):
            for line, record in records.items():
                for name in record.keys() - fields.keys():
                    table.notes.count("late_field", table.place, 1, table.at(line), name=name)
            lines = list(records)
            for part in (lines[at : at + step] for at in range(0, len(lines), step)):
                yield from_rows(
                    table, [[records[line].get(name, "") for name in fields] for line in part], part
                )

    table.chunks = chunks()
