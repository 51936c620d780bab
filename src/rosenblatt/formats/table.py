"""The table that every reader returns. It has named columns, and gives its rows a chunk at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.spelling.names import Names
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.options.declaring import part_of
from rosenblatt.options.groups import ReadingOptions
from rosenblatt.rule import check_choice, check_count

_EXCEL_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?")
MISSING = ("na", "n/a", "nan", "null", "?", "<na>", "nat", *_EXCEL_ERRORS)
NO_NUMBER = ("-", "–", "—", ".", "none")  # these are gaps among numbers and dates, but may be categories
CHUNK_CELLS = 1_000_000


@dataclass(kw_only=True)
class Options(ReadingOptions):
    """How to read a table: the user's overrides of our guesses, and what a model knows from training."""

    sheet: str | None = None  # a number is turned into text
    allow_missing: bool = False  # a model's column that the table lacks is read as gaps, and not refused
    # What a model knows of its training table:
    expected: Sequence[str] | None = None  # its column names, or () if it had no header
    subheadings: Sequence[str] = ()  # the cells of its header's lower rows, as keys
    label: str | None = None
    only_text: str | None = None  # the name of its only column, if that holds text
    every_row: bool = False  # the rows are to be predicted, so each must come through

    @classmethod
    def given_in(cls, options: ReadingOptions, **known: Any) -> "Options":
        """Return the ways to read that are among a command's ``options``, with further ``known`` fields."""
        return cls(**vars(part_of(options, ReadingOptions)), **known)

    def __post_init__(self) -> None:
        self.decimal = {"point": ".", "comma": ","}.get(self.decimal or "", self.decimal)
        check_choice("--decimal", self.decimal or ".", (".", ","))
        check_choice("--date-order", self.date_order or "dmy", ("dmy", "mdy", "ymd"))
        check_count("--skip-rows", self.skip_rows or 0, 0)
        check_choice("--index-base", str(self.index_base or 0), ("0", "1"))
        self.sheet = None if self.sheet is None else str(self.sheet)
        if self.missing is not None:
            self.missing = [self.missing] if isinstance(self.missing, str) else list(map(str, self.missing))

    @property
    def gaps(self) -> set[str]:
        """The lower-cased cells that stand for no value."""
        return {"", *(MISSING if self.missing is None else (text.strip().lower() for text in self.missing))}

    @property
    def gap_numbers(self) -> list[float]:
        """The numbers that stand for no value, such as 999, however a cell spells them."""
        return [value for value in map(numbers.value_of, self.missing or ()) if value is not None]


class ListCell(NamedTuple):
    line: int
    values: list[str]


@dataclass(eq=False)
class Table:
    name: str
    options: Options
    notes: Notes
    unit: str = "line"  # what a message counts: "line" in a text file, and "row" elsewhere
    decimal: str | None = (
        None  # the decimal mark that the format suggests, for columns that do not show theirs
    )
    names: list[str] = field(default_factory=list)
    named: bool = True  # the table has a header
    chunks: Iterator["Chunk"] = iter(())
    share_read: Callable[[], float] = float  # float() is 0, for a table that is read at once
    styles: dict[str, Any] = field(default_factory=dict)  # each column's tables.style.Style
    declared: dict[str, str] = field(default_factory=dict)  # a column's kind: "id", "text" or "no number"
    other_sheets: list[str] = field(default_factory=list)
    other_names: list[list[str]] = field(default_factory=list)  # each row of a header of several rows
    subheadings: list[str] = field(default_factory=list)  # the cells of its lower rows, as keys
    typed_numbers: set[str] = field(default_factory=set)  # columns of numbers that a reader turned into text
    lists: dict[str, ListCell] = field(default_factory=dict)  # each column's first cell with several values
    lines: int = 0  # in a text file, once it has been read to its end
    chunks_read: int = 0

    def set_names(self, header: Sequence[str]) -> None:
        limits.check(len(header), limits.COLUMNS, Message("many_columns", file=self.name))
        taken: dict[str, None] = {}
        for n, cell in enumerate(header, 1):
            name = " ".join(cell.split()) or f"column {n}"
            if name in taken:
                self.notes.add("repeated_name", self.place, number=n, name=name)
            while name in taken:
                name += f" ({n})"
            taken[name] = None
        self.names = list(taken)

    @cached_property
    def _finder(self) -> Names:
        return Names(self.names)

    @cached_property
    def _other_finders(self) -> list[Names]:
        return list(map(Names, self.other_names))

    @property
    def keeps_blank_rows(self) -> bool:
        """True if a row of empty cells is to be predicted. Among labelled rows it is only a spacer."""
        return self.options.every_row and (len(self.names) == 1 or self.find(self.options.label or "") < 0)

    def column(self, wanted: str | int) -> int:
        """Return the position of a column that a user gave by name, or by number from 1."""
        if isinstance(wanted, str) and (found := self.find(wanted)) >= 0:
            return found
        try:
            return self._finder.column(wanted, self.name)
        except Refusal as refusal:
            raise self.with_sheets(refusal) from None

    def with_sheets(self, refusal: Refusal) -> Refusal:
        """Add to the refusal of a missing column that the workbook has other sheets."""
        if not self.other_sheets:
            return refusal
        return Refusal("or_sheet", cause=refusal.message, sheets=self.other_sheets)

    def columns_named(self, given: str | int | Iterable[str | int]) -> list[int]:
        """Return the positions of one or several columns. "a,b" means two, unless a column has that name."""
        found: list[int] = []
        for wanted in [given] if isinstance(given, str | int) else given:
            several = isinstance(wanted, str) and self.find(wanted) < 0
            found += map(self.column, str(wanted).split(",") if several else [wanted])
        return found

    def find(self, name: str) -> int:
        """Return the position of the column with this name in any row of the header, or -1."""
        found = self._finder.find(name)
        if found >= 0 or not name:
            return found
        for finder in self._other_finders:
            if (other := finder.find(name)) >= 0 and finder.names.count(finder.names[other]) == 1:
                return other
        return -1

    def check_one_label(self, name: str) -> None:
        """Refuse a label column in which a row has a list of several labels."""
        if cell := self.lists.get(name):
            raise Refusal("several_labels", place=self.where(cell.line), labels=cell.values)

    @property
    def place(self) -> Place:
        return Place(self.name)

    @property
    def header_form(self) -> Message:
        return Message("with_header" if self.named else "without_header")

    def at(self, line: int) -> Place:
        return Place(unit=self.unit, line=int(line))

    def where(self, line: int) -> Place:
        return self.at(line).within(self.name)


@dataclass
class Chunk:
    """Some rows of a table, by column. A column holds text, unless the file itself stores it as numbers."""

    table: Table
    columns: list[pa.Array]
    lines: np.ndarray
    written: list[pa.Array] | None = None  # the columns before they were cleaned
    bare: dict[int, np.ndarray] = field(default_factory=dict)  # columns already read as numbers

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> "Chunk":
        """Return the rows at these positions, or those that this mask picks."""
        positions = pa.array(np.flatnonzero(rows) if rows.dtype == bool else rows)
        return Chunk(self.table, [column.take(positions) for column in self.columns], self.lines[rows])

    def slice(self, start: int, stop: int) -> "Chunk":
        return Chunk(self.table, [column[start:stop] for column in self.columns], self.lines[start:stop])

    def texts(self, column: int) -> list[str]:
        return as_text(self.columns[column]).fill_null("").to_pylist()

    def row(self, n: int) -> list[str]:
        cells = [column[n].as_py() for column in self.columns]
        return [
            cell if isinstance(cell, str) else as_text(column[n : n + 1])[0].as_py() or ""
            for cell, column in zip(cells, self.columns)
        ]

    def named_cells(self, n: int) -> list[tuple[str, str]]:
        return list(zip(self.table.names, self.row(n)))

    def at(self, n: int) -> Place:
        return self.table.at(self.lines[n])


def as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        # Arrow would write a long whole number, such as a code, with an exponent.
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        digits = pc.if_else(whole, column, 0).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.if_else(pc.is_nan(column), None, pc.if_else(whole, digits, column.cast(pa.string())))
    return column.cast(pa.string())


def cell_texts(column: pa.Array, rows: np.ndarray) -> list[str]:
    """Return a few cells as text, with "" for a gap. For a few, this is quicker than ``as_text``."""
    positions = rows.tolist()
    if (end := max(positions, default=0) + 1) > 4 * len(positions):
        return [text_of(column[n].as_py()) for n in positions]
    first = column[:end].to_pylist()
    return [first[n] if type(first[n]) is str else text_of(first[n]) for n in positions]


def text_of(cell: object) -> str:
    """Return a value as text: "" for a gap, and a whole number without a decimal point."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return "" if cell is None or cell != cell else str(cell)


def from_rows(table: Table, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> Chunk:
    columns = zip(*rows) if rows else [()] * len(table.names)
    return Chunk(table, [pa.array(cells, pa.string()) for cells in columns], np.array(lines, np.int64))
