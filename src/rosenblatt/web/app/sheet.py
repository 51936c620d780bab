"""Holding an uploaded table in memory, after it is read once by the readers of ``train`` and ``predict``."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rosenblatt import limits
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.names import Names
from rosenblatt.formats.table import Chunk, Options, Table, as_text
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Message, Refusal
from rosenblatt.web.app.records import Reading


@dataclass(frozen=True, eq=False)
class Sheet:
    """All the cells of one table, in memory and not yet parsed. It is immutable, so threads can share it."""

    table: Table  # the reader's facts on the file, such as its name, options and notes
    columns: dict[str, pa.Array]
    lines: np.ndarray  # each row's number in the file

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def name(self) -> str:
        """The name of the sheet's file, without its folder."""
        return Path(self.table.name).name

    @property
    def sheet_name(self) -> str | None:
        """The name of the workbook's sheet that was read, or None if the file is no workbook."""
        for note in self.table.notes:
            if note.kind in ("only_sheet", "chosen_sheet"):
                return dict(note.details)["sheet"]
        return None

    @property
    def suffix(self) -> str:
        """The file extension for a copy of the sheet: ".xlsx" for a workbook, and otherwise ".csv".

        A text file is not copied to a workbook, which would take 1.234 for a fraction whatever it meant.
        """
        return ".csv" if self.sheet_name is None else ".xlsx"

    @property
    def sheet_names(self) -> list[str] | None:
        """The names of all sheets of the workbook, with the one that was read first."""
        if self.sheet_name is None:
            return None
        return [self.sheet_name, *self.table.other_sheets]

    def take(self, rows: np.ndarray) -> "Sheet":
        """Return a sheet with only the rows at the positions ``rows``."""
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Sheet(self.table, columns, self.lines[rows])

    def with_column(self, name: str, cells: pa.Array) -> "Sheet":
        """Return a copy of the sheet in which the column ``name`` is replaced, or added at the end."""
        return replace(self, columns={**self.columns, name: cells})

    def texts(self, name: str, count: int) -> list[str]:
        """Return the first ``count`` cells of the column ``name`` as text, with "" for an empty cell."""
        return as_text(self.columns[name][:count]).fill_null("").to_pylist()

    def row(self, position: int) -> dict[str, str]:
        """Return the cells of one row as text, by column name."""
        return dict(self.as_chunk(Notes()).named_cells(position))

    def unused_name(self, name: str) -> str:
        """Return a name for a column to add: ``name``, made longer if a column already has it."""
        while Names(self.columns).find(name) >= 0:
            name += "_"
        return name

    def as_chunk(self, notes: Notes) -> Chunk:
        """Return all rows as the one chunk of a freshly opened table, which reports to ``notes``."""
        table = replace(self.table, names=list(self.columns), notes=notes, styles={})
        return Chunk(table, list(self.columns.values()), self.lines)

    def write(self, path: Path, for_excel: bool) -> None:
        """Write the sheet to ``path``, as a workbook or as CSV according to its extension.

        In a CSV file ``for_excel``, a cell that looks like a formula gets an apostrophe to keep it text.
        """
        if spreadsheet.is_workbook(path):
            columns: dict = {name: spreadsheet.Loose(cells) for name, cells in self.columns.items()}
            spreadsheet.write(path, [spreadsheet.with_formats(columns, self.table, self.lines)])
        elif for_excel:
            spreadsheet.write(path, [self.columns])
        else:
            pyarrow.csv.write_csv(pa.table(self.columns), path)


def _chunks_within_limits(table: Table) -> list[Chunk]:
    """Return all of a table's chunks, and refuse the table as soon as it exceeds the app's limits."""
    limits.check(len(table.names), limits.APP_COLUMNS, Message("many_app_columns", file=table.name))
    chunks = []
    rows = 0
    cell_bytes = 0
    for chunk in table.chunks:
        chunks.append(chunk)
        rows += len(chunk)
        cell_bytes += sum(column.nbytes for column in chunk.columns)
        if rows > limits.APP_ROWS or cell_bytes > limits.APP_CELL_BYTES:
            megabytes = limits.APP_CELL_BYTES // 2**20
            raise Refusal("many_app_rows", file=table.name, rows=limits.APP_ROWS, megabytes=megabytes)
    return chunks


def read_sheet(path: Path, options: Options) -> Sheet:
    """Read a whole file into memory. Refuse one that is no table, is empty, or is too large for the app."""
    table = open_data(str(path), replace(options, keep_formats=True), Notes())
    if not isinstance(table, Table):
        raise Refusal("no_table", file=table.name)
    chunks = _chunks_within_limits(table)
    if not chunks:
        raise Refusal("no_rows", file=table.name)
    columns = {}
    for position, name in enumerate(table.names):
        columns[name] = pa.concat_arrays([chunk.columns[position] for chunk in chunks])
    return Sheet(table, columns, np.concatenate([chunk.lines for chunk in chunks]))


@lru_cache(2)
def training_sheet(path: Path, reading: Reading) -> Sheet:
    """Return a project's training file as a sheet. It is cached, since an uploaded file never changes."""
    return read_sheet(path, Options(**reading.keywords))
