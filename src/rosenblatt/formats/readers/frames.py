"""Reading tables that are in memory. Columns of numbers stay numbers, and all others become text."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Chunk, ListCell, Options, Table


class Field(NamedTuple):
    name: str
    values: pa.Array
    is_category: bool
    first_list: ListCell | None = None  # the first cell with several values; its line counts from 0


def _texts(values: Iterable) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _plain(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _plain(column.dictionary).take(column.indices)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return column.cast(pa.float32()) if kind == pa.float16() else column
    if pa.types.is_timestamp(kind) and kind.tz is None:
        with suppress(pa.ArrowInvalid):  # fractions of a second stay
            column = column.cast(pa.timestamp("s"))
    if pa.types.is_duration(kind):
        return pa.array(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, records and raw bytes
        return _texts(column.to_pylist())


def _first_list(column: pa.Array) -> ListCell | None:
    if not isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return None
    cells = enumerate(column.to_pylist())
    return next((ListCell(n, list(map(str, cell))) for n, cell in cells if cell and len(cell) > 1), None)


def record_lists(table: Table, fields: list[Field], first_row: int) -> None:
    for name, field in zip(table.names, fields):
        if cell := field.first_list:
            table.lists.setdefault(name, ListCell(first_row + cell.line, cell.values))


def fields_of(name: str, column: pa.Array | pa.ChunkedArray, options: Options) -> Iterator[Field]:
    """Yield a column as a field. A column of records gives the fields a.b, unless a model wants it whole."""
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    if pa.types.is_struct(column.type) and name and name not in (options.expected or ()):
        for field, values in zip(column.type, column.flatten()):
            yield from fields_of(f"{name}.{field.name}", values, options)
    else:
        yield Field(name, _plain(column), pa.types.is_dictionary(column.type), _first_list(column))


def name_columns(table: Table, fields: list[Field]) -> None:
    table.set_names([field.name for field in fields])
    table.declared |= {name: "no number" for name, field in zip(table.names, fields) if field.is_category}


def _array(values: Iterable) -> pa.Array | pa.ChunkedArray:
    if hasattr(values, "to_arrow"):
        values = values.to_arrow()
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # numbers and words together
        return _texts(values)


def _mixes_floats_and_text(values: Iterable) -> bool:
    holds_objects = isinstance(values, list | tuple) or str(getattr(values, "dtype", "")) == "object"
    if not holds_objects or not any(issubclass(kind, float) for kind in set(map(type, values))):
        return False
    return any(isinstance(value, float) and value % 1 > 0 for value in values)


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | dict) or not hasattr(value, "__len__")


def _named_columns(frame: Any, name: str) -> list[tuple[object, Iterable]]:
    if hasattr(frame, "toarray"):
        raise TypeError(f"{name} is a sparse matrix, not a table. Give sparse data to an estimator itself.")
    if isinstance(frame, dict) and all(map(_is_scalar, frame.values())):
        frame = [frame]
    if isinstance(frame, list) and frame and isinstance(frame[0], dict):
        frame = {key: [row.get(key) for row in frame] for key in dict.fromkeys(chain.from_iterable(frame))}
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return list(zip(frame.schema.names, frame.columns))
    if hasattr(frame, "get_columns"):
        return [(series.name, series) for series in frame.get_columns()]
    if isinstance(frame, dict) and (lone := [key for key, value in frame.items() if _is_scalar(value)]):
        raise ValueError(
            f"{name} mixes columns with single values, such as {lone[0]!r}. Give one row, or whole columns."
        )
    if isinstance(frame, dict) or (hasattr(frame, "columns") and hasattr(frame, "iloc")):
        return list(frame.items())
    array = frame if isinstance(frame, np.ndarray) else np.array(frame, object)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    if array.ndim == 1 and len(array) and all(isinstance(cell, str | None) or cell != cell for cell in array):
        return [(0, array)]
    if array.ndim != 2:
        raise ValueError(
            f"{name} must be a pandas, Polars or Arrow table, not a {array.ndim}-D {type(frame).__name__}. "
            "Reshape your data, or give a list of strings for one column of text."
        )
    return list(enumerate(array.T))


def from_frame(frame: Any, notes: Notes, options: Options, name: str = "X") -> Table:
    """Read a pandas, Polars or Arrow table, a dict of columns, one or more dicts of cells, or a 2-D array."""
    table = Table(name, options, notes, "row", ".")
    columns = _named_columns(frame, name)
    numbering = list(range(len(columns)))
    by_key = dict(columns)
    if options.expected == () and by_key.keys() == set(numbering):  # pandas' numbering, perhaps reordered
        columns = [(n, by_key[n]) for n in numbering]
    trained_names = set(options.expected or ()) if hasattr(frame, "columns") else set()
    has_trained_names = bool(trained_names) and trained_names <= set(map(str, by_key))
    table.named = has_trained_names or [key for key, _ in columns] != numbering
    fields = [
        field
        for key, values in columns
        for field in fields_of(str(key) if table.named else "", _array(values), options)
    ]
    if not table.named and len(columns) == 1 and np.ndim(frame) == 1:
        table.declared["column 1"] = "text"
    if len({len(field.values) for field in fields}) != 1 or not len(fields[0].values):
        raise ValueError(f"{name} must have at least one row and one column, and columns of one length.")
    name_columns(table, fields)
    record_lists(table, fields, 0)
    table.typed_numbers.update(str(key) for key, values in columns if _mixes_floats_and_text(values))
    table.chunks = iter([Chunk(table, [field.values for field in fields], np.arange(len(fields[0].values)))])
    return table
