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
    """One column of a data frame or Parquet file, converted to numbers or text."""

    name: str
    values: pa.Array
    is_category: bool
    first_list: ListCell | None = None  # the first cell with several values; its line counts from 0
    given_type: pa.DataType | None = None  # of its values, before they were converted


def _texts(values: Iterable) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _as_numbers_or_text(column: pa.Array) -> pa.Array:
    """Return an Arrow column of any type as numbers or as strings. Durations become seconds."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _as_numbers_or_text(column.dictionary).take(column.indices)
    if kind == pa.float16():
        return column.cast(pa.float32())
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return column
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
    """Return the first cell of a column that holds a list of several values, or None."""
    if not isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return None
    for row, cell in enumerate(column.to_pylist()):
        if cell and len(cell) > 1:
            return ListCell(row, list(map(str, cell)))
    return None


def record_lists(table: Table, fields: list[Field], first_row: int) -> None:
    """Record in ``table.lists`` each column's first cell with several values, for messages about labels.

    ``first_row`` is the number of the row at which the fields begin.
    """
    for name, field in zip(table.names, fields):
        cell = field.first_list
        if cell:
            table.lists.setdefault(name, ListCell(first_row + cell.line, cell.values))


def fields_of(name: str, column: pa.Array | pa.ChunkedArray, options: Options) -> Iterator[Field]:
    """Yield an Arrow column as a ``Field``.

    A column of structs yields a field "name.member" for each member, unless a model was trained on it whole.
    """
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    if pa.types.is_struct(column.type) and name and name not in (options.expected or ()):
        for field, values in zip(column.type, column.flatten()):
            yield from fields_of(f"{name}.{field.name}", values, options)
    else:
        is_category = pa.types.is_dictionary(column.type)
        given_type = column.type.value_type if is_category else column.type
        yield Field(name, _as_numbers_or_text(column), is_category, _first_list(column), given_type)


def name_columns(table: Table, fields: list[Field]) -> None:
    """Name a table's columns after the fields, and declare that categorical fields are not numbers."""
    table.set_names([field.name for field in fields])
    for name, field in zip(table.names, fields):
        if field.is_category:
            table.declared[name] = "no number"


def _to_arrow(values: Iterable) -> pa.Array | pa.ChunkedArray:
    """Return a column of values as an Arrow array. A column of mixed types becomes text."""
    if hasattr(values, "to_arrow"):  # Polars
        values = values.to_arrow()
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # numbers and words together
        return _texts(values)


def _has_fractions_among_objects(values: Iterable) -> bool:
    """Return whether a column of Python objects holds a float with a fraction.

    If the column becomes text, the point in such a number is known to be a decimal point.
    """
    holds_objects = isinstance(values, list | tuple) or str(getattr(values, "dtype", "")) == "object"
    if not holds_objects:
        return False
    types = set(map(type, values))  # a quick way out for a column of text
    if not any(issubclass(kind, float) for kind in types):
        return False
    return any(isinstance(value, float) and value % 1 > 0 for value in values)


def _is_one_cell(value: object) -> bool:
    """Return whether a value is a single cell, rather than a column of cells."""
    return isinstance(value, str | dict) or not hasattr(value, "__len__")


def _columns_of_array(cells: Any, name: str) -> list[tuple[object, Iterable]]:
    """Return the numbered columns of a 2-D array or nested list. A list of strings is one column."""
    array = cells if isinstance(cells, np.ndarray) else np.array(cells, object)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    is_one_column = array.ndim == 1 and len(array) > 0
    # Only NaN differs from itself. Like None, it is a gap among the strings.
    if is_one_column and all(isinstance(cell, str | None) or cell != cell for cell in array):
        return [(0, array)]
    if array.ndim != 2:
        raise ValueError(
            f"{name} must be a pandas, Polars or Arrow table, not a {array.ndim}-D {type(cells).__name__}. "
            "Reshape your data, or give a list of strings for one column of text."
        )
    return list(enumerate(array.T))


def _named_columns(frame: Any, name: str) -> list[tuple[object, Iterable]]:
    """Return a (name, values) pair for each column of any table in memory. ``name`` is for errors."""
    if hasattr(frame, "toarray"):
        raise TypeError(f"{name} is a sparse matrix, not a table. Give sparse data to an estimator itself.")
    if isinstance(frame, dict) and all(map(_is_one_cell, frame.values())):  # one row
        frame = [frame]
    if isinstance(frame, list) and frame and isinstance(frame[0], dict):  # several rows
        keys = dict.fromkeys(chain.from_iterable(frame))
        frame = {key: [row.get(key) for row in frame] for key in keys}
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return list(zip(frame.schema.names, frame.columns))
    if hasattr(frame, "get_columns"):  # Polars
        return [(series.name, series) for series in frame.get_columns()]
    if isinstance(frame, dict):
        single = [key for key, value in frame.items() if _is_one_cell(value)]
        if single:
            raise ValueError(
                f"{name} mixes columns with single values, such as {single[0]!r}. "
                "Give one row, or whole columns."
            )
        return list(frame.items())
    if hasattr(frame, "columns") and hasattr(frame, "iloc"):  # pandas
        return list(frame.items())
    return _columns_of_array(frame, name)


def _has_trained_names(frame: Any, keys: Iterable, options: Options) -> bool:
    """Return whether a data frame's column keys, as text, include all names that a model was trained on."""
    if not options.expected or not hasattr(frame, "columns"):
        return False
    return set(options.expected) <= set(map(str, keys))


def from_frame(frame: Any, notes: Notes, options: Options, name: str = "X") -> Table:
    """Return data in memory as a ``Table`` of one chunk. ``name`` is what messages call the data.

    ``frame`` is a pandas, Polars or Arrow table, a dict of columns, one or more dicts of cells, a 2-D array
    or a list of strings.
    """
    if hasattr(frame, "collect_schema") and hasattr(frame, "collect"):  # a Polars LazyFrame
        frame = frame.collect()
    table = Table(name, options, notes, unit="row", decimal=".")
    columns = _named_columns(frame, name)
    numbering = list(range(len(columns)))
    by_key = dict(columns)
    if options.expected == () and by_key.keys() == set(numbering):  # pandas' numbering, perhaps reordered
        columns = [(n, by_key[n]) for n in numbering]
    keys = [key for key, _ in columns]
    table.named = _has_trained_names(frame, keys, options) or keys != numbering
    fields: list[Field] = []
    for key, values in columns:
        column_name = str(key) if table.named else ""
        fields += fields_of(column_name, _to_arrow(values), options)
    if not table.named and len(columns) == 1 and np.ndim(frame) == 1:  # a list of strings
        table.declared["column 1"] = "text"
    lengths = {len(field.values) for field in fields}
    if len(lengths) != 1 or 0 in lengths:
        raise ValueError(f"{name} must have at least one row and one column, and columns of one length.")
    name_columns(table, fields)
    record_lists(table, fields, first_row=0)
    table.given_types = {name: field.given_type for name, field in zip(table.names, fields)}
    table.typed_numbers.update(str(key) for key, values in columns if _has_fractions_among_objects(values))
    chunk = Chunk(table, [field.values for field in fields], lines=np.arange(lengths.pop()))
    table.chunks = iter([chunk])
    return table
