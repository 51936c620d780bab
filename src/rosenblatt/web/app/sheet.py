"""A user's file in memory, read once by the readers that ``train`` and ``predict`` use."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rosenblatt import limits
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Chunk, Options, Table, as_text
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Message, Refusal
from rosenblatt.web.app.records import Reading


@dataclass(frozen=True, eq=False)
class Sheet:
    """Never changes, so threads can share it."""

    table: Table  # as the reader left it
    columns: dict[str, pa.Array]
    lines: np.ndarray  # each row's number in the file

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def name(self) -> str:
        return Path(self.table.name).name

    @property
    def sheet_name(self) -> str | None:
        """Which of a workbook's sheets this is."""
        notes = (note for note in self.table.notes if note.kind in ("only_sheet", "chosen_sheet"))
        return next((dict(note.details)["sheet"] for note in notes), None)

    @property
    def suffix(self) -> str:
        """Of a copy.

        Text stays text, since a workbook takes 1.234 for a fraction, whatever the file meant.
        """
        return ".csv" if self.sheet_name is None else ".xlsx"

    def take(self, rows: np.ndarray) -> "Sheet":
        """Return the rows at these positions."""
        taken = {name: column.take(rows) for name, column in self.columns.items()}
        return Sheet(self.table, taken, self.lines[rows])

    def with_column(self, name: str, cells: pa.Array) -> "Sheet":
        return replace(self, columns={**self.columns, name: cells})

    def texts(self, name: str, count: int) -> list[str]:
        """Return a column's first cells."""
        return as_text(self.columns[name][:count]).fill_null("").to_pylist()

    def opened(self, notes: Notes) -> Table:
        """Return the rows as a file that has just been opened."""
        table = replace(self.table, names=list(self.columns), notes=notes, styles={})
        table.chunks = iter([Chunk(table, list(self.columns.values()), self.lines)])
        return table

    def write(self, path: Path, for_excel: bool) -> None:
        """Write a workbook or CSV.

        In CSV ``for_excel``, a cell that looks like a formula gets an apostrophe.
        """
        if spreadsheet.is_workbook(path):
            spreadsheet.write(
                path, [{name: spreadsheet.Loose(cells) for name, cells in self.columns.items()}]
            )
        elif for_excel:
            spreadsheet.write(path, [self.columns])
        else:
            pyarrow.csv.write_csv(pa.table(self.columns), path)


def read_sheet(path: Path, options: Options) -> Sheet:
    table = open_data(str(path), options, Notes())
    if not isinstance(table, Table):
        raise Refusal("no_table", file=table.name)
    limits.check(len(table.names), limits.APP_COLUMNS, Message("many_app_columns", file=table.name))
    chunks = []
    rows = 0
    size = 0
    for chunk in table.chunks:
        chunks.append(chunk)
        rows = rows + len(chunk)
        size = size + sum(column.nbytes for column in chunk.columns)
        if rows > limits.APP_ROWS or size > limits.APP_CELL_BYTES:
            megabytes = limits.APP_CELL_BYTES // 2**20
            raise Refusal("many_app_rows", file=table.name, rows=limits.APP_ROWS, megabytes=megabytes)
    if not chunks:
        raise Refusal("no_rows", file=table.name)
    columns = [pa.concat_arrays(pieces) for pieces in zip(*(chunk.columns for chunk in chunks))]
    return Sheet(table, dict(zip(table.names, columns)), np.concatenate([chunk.lines for chunk in chunks]))


@lru_cache(2)
def training_sheet(path: Path, reading: Reading) -> Sheet:
    """An uploaded file never changes, so the last ones need not be read again."""
    return read_sheet(path, Options(**reading.keywords))
