"""Reading the column that orders a table's rows in time."""

from collections.abc import Iterable

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Refusal
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.survey import Roles, Survey


def surveyed_time(name: str, chunks: Iterable[Cells]) -> NumberColumn:
    """Return a column that parses a time which the model does not read. It must hold dates or numbers."""
    survey = Survey(name, None)
    for cells in chunks:
        survey.see(cells)
    column = survey.column(Roles())
    if not isinstance(column, NumberColumn):
        raise Refusal("no_times", place=cells.style.place, cell=cells.place(int(cells.filled.argmax())))
    return column


def read_times(column: NumberColumn, cells: Cells) -> Array:
    """Return each row's time as a number. A row without one is the earliest, so it is never tested."""
    times = column.parse(cells)
    cells.note("no_time", np.flatnonzero(np.isnan(times) & (cells.counts > 0)))
    return np.nan_to_num(times, nan=-np.inf)[cells.index]
