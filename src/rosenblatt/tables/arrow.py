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


def _texts(pieces: list[Cells]) -> pa.Array:
    return pa.concat_arrays([as_text(cells.values).take(cells.index) for cells in pieces])


def _numbers(column: NumberColumn, pieces: list[Cells]) -> pa.Array:
    values = np.concatenate([column.read(cells) for cells in pieces])
    gaps = np.isnan(values)
    known = np.where(gaps, 0, values)
    if isinstance(column, DateColumn):
        seconds = np.round(known * MINUTES_A_DAY).astype(np.int64) * 60
        return pa.array(seconds, pa.timestamp("s"), mask=gaps)
    if (known != np.round(known)).any():
        return pa.array(known, mask=gaps)
    if np.abs(known).max() < 2**53:
        return pa.array(known.astype(np.int64), mask=gaps)
    texts = _texts(pieces)  # long IDs would lose digits
    if not pc.all(pc.utf8_is_digit(texts)).as_py():
        return pa.array(known, mask=gaps)
    try:
        return texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return texts


def _categories(column: CategoryColumn, pieces: list[Cells]) -> pa.Array:
    """Return a column of categories, in which the spellings that training would merge are merged."""
    coded = _texts(pieces).dictionary_encode()
    spellings = coded.dictionary.to_pylist()
    counts = np.bincount(coded.indices.drop_null().to_numpy(), minlength=len(spellings))
    known = names.Names(names.distinct(dict(zip(spellings, counts.tolist())), column.match_case)[0])
    return pa.array([known.names[known.find(text)] for text in spellings], pa.string()).take(coded.indices)


def _typed(column: Column, pieces: list[Cells]) -> pa.Array:
    if isinstance(column, NumberColumn):
        return _numbers(column, pieces)
    return _categories(column, pieces) if isinstance(column, CategoryColumn) else _texts(pieces)


def typed_table(files: Iterable, roles: Roles) -> pa.Table:
    chunks = []
    inference = None
    header = None
    for data in files:
        if not isinstance(data, Table):
            raise Refusal("no_table", file=data.name)
        header = header or Header(data.names, data.named, None)
        inference = inference or Inference(data, header, roles)
        for chunk in map(cleaned, data.chunks):
            inference.see(chunk)
            chunks.append(chunk)
    if not (chunks and inference and header):
        raise Refusal("no_rows", file=data.name)
    columns = inference.every_column()
    places = [header.require(chunk.table, [column.name for column in columns]) for chunk in chunks]
    arrays = [_typed(column, list(map(Cells, chunks, at))) for column, at in zip(columns, zip(*places))]
    return pa.table(arrays, [column.name for column in columns])
