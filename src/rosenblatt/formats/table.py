"""What every reader of tables returns: named columns, a chunk of rows at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.names import Names
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.rule import check_choice, check_count

MISSING = (
    "na",
    "n/a",
    "nan",
    "null",
    "?",
    "<na>",
    "nat",
    "#n/a",
    "#div/0!",
    "#value!",
    "#ref!",
    "#num!",
    "#name?",
)
NO_NUMBER = ("-", "–", "—", ".", "none")  # gaps among numbers and dates, but fair categories
CHUNK_CELLS = 1_000_000


@dataclass
class Options:
    """The user's overrides of what would be guessed."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quotes: bool | None = None
    sheet: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    keep_all_rows: bool = False
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] | None = None
    index_base: int | None = None
    allow_missing: bool = False  # a model's column that a table lacks has only gaps
    expected: Sequence[str] | None = None  # a model's column names, and () if its table had no header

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


@dataclass(eq=False)
class Table:
    name: str
    options: Options
    notes: Notes
    unit: str = "line"
    decimal: str | None = None  # what the file's kind suggests, for a column whose cells do not tell
    names: list[str] = field(default_factory=list)
    named: bool = True
    chunks: Iterator["Chunk"] = iter(())
    share_read: Callable[[], float] = float
    styles: dict[str, Any] = field(default_factory=dict)  # each column's way with numbers and dates
    declared: dict[str, str] = field(
        default_factory=dict
    )  # what the source says of a column: id, text, no number
    other_sheets: list[str] = field(default_factory=list)
    lines: int = 0  # of text, so far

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

    def column(self, wanted: str | int) -> int:
        try:
            return self._finder.column(wanted, self.name)
        except Refusal as refusal:
            raise self.with_sheets(refusal) from None

    def with_sheets(self, refusal: Refusal) -> Refusal:
        """A column that is lacking may be on another sheet."""
        if not self.other_sheets:
            return refusal
        return Refusal("or_sheet", cause=refusal.message, sheets=self.other_sheets)

    def columns_named(self, given: Any) -> list[int]:
        """A name or number, or several. "a,b" names two columns, unless one is called so."""
        found: list[int] = []
        for wanted in [given] if isinstance(given, str | int) else given:
            several = isinstance(wanted, str) and self.find(wanted) < 0
            found += map(self.column, str(wanted).split(",") if several else [wanted])
        return found

    def find(self, name: str) -> int:
        return self._finder.find(name)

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
    """Columns hold text, or numbers where the file typed them so."""

    table: Table
    columns: list[pa.Array]
    lines: np.ndarray
    written: list[pa.Array] | None = None  # the columns before they were cleaned
    bare: dict[int, np.ndarray] = field(default_factory=dict)  # columns already read as numbers

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> "Chunk":
        """The rows at these positions, or where this mask is set."""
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
    """A few cells, "" for a gap. For so few, Python is quicker than Arrow's kernels."""
    near = len(rows) and rows.max() < 4 * len(rows)
    start = column[: int(rows.max()) + 1].to_pylist() if near else None
    texts = []
    for cell in (start[n] if start else column[n].as_py() for n in rows.tolist()):
        whole = isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53
        texts.append("" if cell is None or cell != cell else str(int(cell) if whole else cell))
    return texts


def from_rows(table: Table, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> Chunk:
    columns = zip(*rows) if rows else [()] * len(table.names)
    return Chunk(table, [pa.array(cells, pa.string()) for cells in columns], np.array(lines, np.int64))
