"""Reading files into one Arrow table, whose columns have the types that training would give them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.spelling import names
from rosenblatt.formats.table import Table, as_text
from rosenblatt.messages import Refusal
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.encoding import MINUTES_A_DAY
from rosenblatt.tables.header import Header
from rosenblatt.tables.inference import Inference
from rosenblatt.tables.survey import Roles

_EXACT_INTEGERS = 2**53  # a float holds every whole number below this


def _text_array(cells_by_chunk: list[Cells]) -> pa.Array:
    """Return one column's cells from all chunks as an Arrow array of strings, with null for a gap."""
    return pa.concat_arrays([as_text(cells.values).take(cells.index) for cells in cells_by_chunk])


def _number_array(column: NumberColumn, cells_by_chunk: list[Cells]) -> pa.Array:
    """Return a numeric column as an Arrow array of timestamps, integers or floats, with null for a gap.

    Whole numbers that are too long for int64 stay text, so that they lose no digits.
    """
    values = np.concatenate([column.read(cells) for cells in cells_by_chunk])
    gaps = np.isnan(values)
    values = np.where(gaps, 0, values)
    if isinstance(column, DateColumn):
        seconds = np.round(values * MINUTES_A_DAY).astype(np.int64) * 60
        return pa.array(seconds, pa.timestamp("s"), mask=gaps)
    has_fractions = (values != np.round(values)).any()
    if has_fractions:
        return pa.array(values, mask=gaps)
    if np.abs(values).max() < _EXACT_INTEGERS:
        return pa.array(values.astype(np.int64), mask=gaps)
    texts = _text_array(cells_by_chunk)  # as floats, long IDs have lost digits
    if not pc.all(pc.utf8_is_digit(texts)).as_py():
        return pa.array(values, mask=gaps)
    try:
        return texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return texts


def _category_array(column: CategoryColumn, cells_by_chunk: list[Cells]) -> pa.Array:
    """Return a column of categories as Arrow strings. Spellings that training would merge are merged."""
    encoded = _text_array(cells_by_chunk).dictionary_encode()
    spellings = encoded.dictionary.to_pylist()
    row_counts = np.bincount(encoded.indices.drop_null().to_numpy(), minlength=len(spellings))
    categories, _ = names.distinct(dict(zip(spellings, row_counts.tolist())), column.match_case)
    finder = names.Names(categories)
    merged = [categories[finder.find(text)] for text in spellings]
    return pa.array(merged, pa.string()).take(encoded.indices)


def _typed_array(column: Column, cells_by_chunk: list[Cells]) -> pa.Array:
    """Return one column's cells from all chunks as an Arrow array of the type that suits the column."""
    if isinstance(column, NumberColumn):
        return _number_array(column, cells_by_chunk)
    if isinstance(column, CategoryColumn):
        return _category_array(column, cells_by_chunk)
    return _text_array(cells_by_chunk)


def typed_table(files: Iterable, roles: Roles) -> pa.Table:
    """Return the rows of the opened ``files`` as one Arrow table, with each column's type inferred.

    The first file decides which columns there are. ``roles`` holds the types that the user has chosen.
    """
    chunks = []
    inference = None
    for file in files:
        if not isinstance(file, Table):
            raise Refusal("no_table", file=file.name)
        if inference is None:
            header = Header(file.names, file.named, None)
            inference = Inference(file, header, roles)
        for chunk in map(cleaned, file.chunks):
            inference.see(chunk)
            chunks.append(chunk)
    if inference is None or not chunks:
        raise Refusal("no_rows", file=file.name)
    columns = inference.every_column()
    column_names = [column.name for column in columns]
    positions_by_chunk = [header.require(chunk.table, column_names) for chunk in chunks]
    arrays = []
    for n, column in enumerate(columns):
        cells_by_chunk = [Cells(chunk, positions[n]) for chunk, positions in zip(chunks, positions_by_chunk)]
        arrays.append(_typed_array(column, cells_by_chunk))
    return pa.table(arrays, column_names)
