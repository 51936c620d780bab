"""The ``Table`` that every reader returns, the ``Chunk``s in which its rows come, and the reading options."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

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

if TYPE_CHECKING:
    from rosenblatt.formats.readers.workbook_look import CellFormats

_EXCEL_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?")
MISSING = ("na", "n/a", "nan", "null", "?", "<na>", "nat", *_EXCEL_ERRORS)
NO_NUMBER = ("-", "–", "—", ".", "none")  # these are gaps among numbers and dates, but may be categories
CHUNK_CELLS = 1_000_000  # the size of a chunk, for readers that can choose it
_WIDE = 500  # columns, past which a chunk grows with their number
_MOST_WIDENING = 16  # bounds a chunk's memory


@dataclass(kw_only=True)
class Options(ReadingOptions):
    """How to read a table: the user's overrides of our guesses, and what a model remembers from training."""

    sheet: str | None = None  # a number is turned into text
    allow_missing: bool = False  # a model's column that the table lacks is read as gaps, and not refused
    keep_formats: bool = False  # the cells will be written again, so a workbook's number formats matter
    # What a model knows of its training table:
    expected: Sequence[str] | None = None  # its column names, or () if it had no header
    needed: Sequence[str] = ()  # those of them that it reads
    subheadings: Sequence[str] = ()  # the cells of its header's lower rows, as keys
    label: str | None = None
    only_text: str | None = None  # the name of its only column, if that holds text
    every_row: bool = False  # the rows are to be predicted, so each must come through

    @classmethod
    def given_in(cls, options: ReadingOptions, **known: Any) -> "Options":
        """Return the reading options among a command's ``options``, with the keywords as further fields."""
        return cls(**vars(part_of(options, ReadingOptions)), **known)

    def __post_init__(self) -> None:
        """Validate the options, and bring those with several spellings into one form."""
        self.decimal = {"point": ".", "comma": ","}.get(self.decimal or "", self.decimal)
        check_choice("--decimal", self.decimal or ".", (".", ","))
        check_choice("--date-order", self.date_order or "dmy", ("dmy", "mdy", "ymd"))
        check_count("--skip-rows", self.skip_rows or 0, 0)
        check_choice("--index-base", str(self.index_base or 0), ("0", "1"))
        if self.sheet is not None:
            self.sheet = str(self.sheet)
        if isinstance(self.missing, str):
            self.missing = [self.missing]
        elif self.missing is not None:
            self.missing = list(map(str, self.missing))

    @property
    def gaps(self) -> set[str]:
        """The cell texts, in lower case, that mean a missing value."""
        if self.missing is None:
            return {"", *MISSING}
        return {"", *(text.strip().lower() for text in self.missing)}

    @property
    def gap_numbers(self) -> list[float]:
        """The numbers that mean a missing value, such as 999, however a cell spells them."""
        return [value for value in map(numbers.value_of, self.missing or ()) if value is not None]


class ListCell(NamedTuple):
    """A cell that holds a list of several values, and the line on which it stands."""

    line: int
    values: list[str]


@dataclass(eq=False)
class Table:
    """A table that is being read: its column names, what is known of its form, and a stream of its rows.

    A reader fills in an empty ``Table``: it calls ``set_names`` and sets ``chunks``, which can be iterated
    only once. ``name`` is the file's name, for messages.
    """

    name: str
    options: Options
    notes: Notes
    unit: str = "line"  # what a message counts: "line" in a text file, and "row" elsewhere
    decimal: str | None = None  # the decimal mark that the format suggests, if a column does not show its own
    names: list[str] = field(default_factory=list)
    named: bool = True  # the table has a header
    chunks: Iterator["Chunk"] = iter(())
    share_read: Callable[[], float] = float  # gives the progress from 0 to 1; the default always gives 0
    styles: dict[str, Any] = field(default_factory=dict)  # each column's tables.style.Style
    declared: dict[str, str] = field(default_factory=dict)  # by column: "id", "text", "no number", "aside"
    other_sheets: list[str] = field(default_factory=list)
    formats: "CellFormats | None" = None  # of a workbook that was read with ``keep_formats``
    other_names: list[list[str]] = field(default_factory=list)  # each row of a header of several rows
    subheadings: list[str] = field(default_factory=list)  # the header's lower cells, as ``names.key``
    typed_numbers: set[str] = field(default_factory=set)  # columns of numbers that a reader turned into text
    lists: dict[str, ListCell] = field(default_factory=dict)  # each column's first cell with several values
    given_types: dict[str, pa.DataType] = field(default_factory=dict)  # of a data frame's columns
    lines: int = 0  # a text file's number of lines, known once its last chunk is read
    chunks_read: int = 0

    def set_names(self, header: Sequence[str]) -> None:
        """Name the columns after the cells of a header. Blank and repeated names get the column's number."""
        limits.check(len(header), limits.COLUMNS, Message("many_columns", file=self.name))
        taken: dict[str, None] = {}  # an ordered set
        for number, cell in enumerate(header, 1):
            name = " ".join(cell.split()) or f"column {number}"
            if name in taken:
                self.notes.add("repeated_name", self.place, number=number, name=name)
            while name in taken:
                name += f" ({number})"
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
        """Whether a row of empty cells is kept, so that the predictions line up with the file's rows.

        That holds only when predicting. In a table that has labels beside its inputs, such a row is a spacer.
        """
        if not self.options.every_row:
            return False
        return len(self.names) == 1 or self.find(self.options.label or "") < 0

    def column(self, wanted: str | int) -> int:
        """Return the position of a column that a user gave by name, or by number from 1."""
        if isinstance(wanted, str):
            position = self.find(wanted)
            if position >= 0:
                return position
        try:
            return self._finder.column(wanted, self.name)
        except Refusal as refusal:
            raise self.with_sheets(refusal) from None

    def with_sheets(self, refusal: Refusal) -> Refusal:
        """Return the error for a missing column, with a hint added if the workbook has other sheets."""
        if not self.other_sheets:
            return refusal
        return Refusal("or_sheet", cause=refusal.message, sheets=self.other_sheets)

    def columns_named(self, given: str | int | Iterable[str | int]) -> list[int]:
        """Return the positions of the columns that a user gave by name, or by number from 1.

        "a,b" means two columns, unless one column has that very name.
        """
        if isinstance(given, str | int):
            given = [given]
        positions: list[int] = []
        for wanted in given:
            if isinstance(wanted, str) and self.find(wanted) < 0:
                positions += map(self.column, wanted.split(","))
            else:
                positions.append(self.column(wanted))
        return positions

    def distinct_columns(self, given: str | int | Iterable[str | int]) -> list[int]:
        """Return the positions of the columns that a user gave by name or number, without repeats.

        An empty list is refused.
        """
        return list(dict.fromkeys(self.columns_named(given))) or [self.column("")]

    def find(self, name: str) -> int:
        """Return the position of the column that has ``name`` in any row of the header, or -1."""
        position = self._finder.find(name)
        if position >= 0 or not name:
            return position
        for header_row in self._other_finders:
            position = header_row.find(name)
            if position >= 0 and header_row.names.count(header_row.names[position]) == 1:
                return position
        return -1

    def check_one_label(self, name: str) -> None:
        """Refuse a label column in which a row has a list of several labels, for a task that takes one."""
        cell = self.lists.get(name)
        if cell:
            raise Refusal("several_labels", place=self.where(cell.line), labels=cell.values)

    @property
    def place(self) -> Place:
        """The file as a whole, as the place that a message is about."""
        return Place(self.name)

    @property
    def header_form(self) -> Message:
        """The words "with a header" or their opposite, for the note on how the file was read."""
        return Message("with_header") if self.named else Message("without_header")

    def at(self, line: int) -> Place:
        """Return the place of a line, for a message that already names the file."""
        return Place(unit=self.unit, line=int(line))

    def where(self, line: int) -> Place:
        """Return the place of a line, including the file's name."""
        return self.at(line).within(self.name)


@dataclass
class Chunk:
    """Some rows of a table, as Arrow columns. A column holds text, unless the file stores it as numbers."""

    table: Table
    columns: list[pa.Array]
    lines: np.ndarray  # each row's line or row number in the file, for messages
    written: list[pa.Array] | None = None  # the columns before they were cleaned
    bare: dict[int, np.ndarray] = field(default_factory=dict)  # plain numbers already parsed, by position
    # For each column whose list cells a reader has joined into text, by position: those cells as JSON lists.
    lists: dict[int, pa.Array] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> "Chunk":
        """Return a chunk of the chosen rows. ``rows`` holds positions, or is a boolean mask."""
        if rows.dtype == bool:
            rows = np.flatnonzero(rows)
        positions = pa.array(rows)
        return Chunk(self.table, [column.take(positions) for column in self.columns], self.lines[rows])

    def slice(self, start: int, stop: int) -> "Chunk":
        return Chunk(self.table, [column[start:stop] for column in self.columns], self.lines[start:stop])

    def texts(self, column: int) -> list[str]:
        """Return the cells of the column at a position as text, with "" for a gap."""
        return as_text(self.columns[column]).fill_null("").to_pylist()

    def row(self, n: int) -> list[str]:
        """Return the cells of row ``n`` as text, with "" for a gap."""
        cells = []
        for column in self.columns:
            cell = column[n].as_py()
            if not isinstance(cell, str):
                cell = as_text(column[n : n + 1])[0].as_py()
            cells.append(cell or "")
        return cells

    def named_cells(self, n: int) -> list[tuple[str, str]]:
        """Return row ``n`` as pairs of a column's name and its cell."""
        return list(zip(self.table.names, self.row(n)))

    def at(self, n: int) -> Place:
        """Return the place of row ``n``, for a message that already names the file."""
        return self.table.at(self.lines[n])


def widening(columns: int) -> int:
    """Return the factor by which to enlarge the chunks of a table with this many ``columns``.

    Python spends some time on each column of each chunk. If chunks had a fixed number of cells, a wider table
    would also have more chunks, and that time would grow with the square of its width.
    """
    return min(max(1, columns // _WIDE), _MOST_WIDENING)


def as_text(column: pa.Array) -> pa.Array:
    """Return a column as strings. NaN becomes null, and a whole float is written like an integer."""
    if not pa.types.is_floating(column.type):
        return column.cast(pa.string())
    # Arrow would write a long whole number, such as a code, with an exponent.
    is_whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
    integers = pc.if_else(is_whole, column, 0).cast(pa.int64(), safe=False)
    texts = pc.if_else(is_whole, integers.cast(pa.string()), column.cast(pa.string()))
    return pc.if_else(pc.is_nan(column), None, texts)


def cell_texts(column: pa.Array, rows: np.ndarray) -> list[str]:
    """Return a column's cells at the positions ``rows`` as text, with "" for a gap.

    For a few cells, this is quicker than ``as_text``.
    """
    positions = rows.tolist()
    end = max(positions, default=0) + 1
    if end > 4 * len(positions):  # the cells are far apart, so fetch each alone
        return [text_of(column[n].as_py()) for n in positions]
    cells = column[:end].to_pylist()
    return [cells[n] if type(cells[n]) is str else text_of(cells[n]) for n in positions]


def text_of(cell: object) -> str:
    """Return a value as text: "" for a gap, and a whole number without a decimal point."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    if cell is None or cell != cell:  # only NaN differs from itself
        return ""
    return str(cell)


def from_rows(table: Table, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> Chunk:
    """Return rows of text as a chunk of ``table``. ``lines`` has each row's line in the file."""
    columns = zip(*rows) if rows else [()] * len(table.names)
    return Chunk(table, [pa.array(cells, pa.string()) for cells in columns], np.array(lines, np.int64))
