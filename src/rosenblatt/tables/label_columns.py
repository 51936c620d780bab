"""A table's labels as one column of cells, even if several columns of 0 and 1 hold them."""

import json
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rosenblatt.formats.spelling import names
from rosenblatt.formats.table import Chunk
from rosenblatt.messages import Refusal
from rosenblatt.tables.cells import Cells, cleaned

# How an indicator may say that a row has its label, or lacks it. An X says either, by country, so it is out.
_YES = ("1", "true", "t", "yes", "y", "예", "네", "참")
_NO = ("0", "-1", "false", "f", "no", "n", "아니오", "아니요", "거짓")


def with_lists_apart(chunk: Chunk, position: int) -> Chunk:
    """Return the cleaned chunk with the column at ``position`` in a form that keeps a list's items apart.

    A reader may join the items of a list cell into one text, which suits an input but not a row's several
    labels. A column that held no lists is left as it is.
    """
    if position not in chunk.lists:
        return chunk
    written = list(chunk.written or chunk.columns)
    written[position] = chunk.lists[position]
    return cleaned(replace(chunk, columns=written, lists={}))


def _indicator(cells: Cells) -> np.ndarray:
    """Return each row's 1 or 0 in a column that stands for one label, or -1 for a gap. Refuse other cells."""
    texts, text_of_row = cells.distinct()
    values = np.full(len(texts), -1, np.int8)
    for n in np.unique(text_of_row).tolist():
        key = names.key(texts[n])
        if key in _YES or key in _NO:
            values[n] = key in _YES
        elif texts[n]:
            cell = cells.chunk.at(int((text_of_row == n).argmax())).showing(texts[n])
            raise Refusal("not_an_indicator", place=cells.style.place, cell=cell)
    return values[text_of_row]


def label_cells(chunk: Chunk, positions: list[int]) -> Cells:
    """Return the labels of a cleaned chunk, from the columns at ``positions``.

    Several columns each mark one label with 0 or 1. A row's cell is then a JSON list of the names of its
    columns with a 1. An empty cell counts as 0. But if the chunk has explicit zeros, a row with only empty
    cells is unlabelled.
    """
    if len(positions) == 1:
        return Cells(chunk, positions[0])
    values = np.column_stack([_indicator(Cells(chunk, position)) for position in positions])
    label_names = np.array([chunk.table.names[position] for position in positions], object)
    lists = [json.dumps(label_names[row].tolist(), ensure_ascii=False) for row in values == 1]
    is_unanswered = (values < 0).all(axis=1) & (values == 0).any()
    columns = list(chunk.columns)
    columns[positions[0]] = pa.array(lists, pa.string(), mask=is_unanswered)
    return Cells(Chunk(chunk.table, columns, chunk.lines), positions[0])
