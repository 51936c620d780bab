"""Reading a data file as rows of exact numbers with labels: no scaling, no encoding, no Numba for a table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rosenblatt import limits
from rosenblatt.course.inputs import exact
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.formats.table import Chunk, Options, Table
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.rule import sign_of
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.style import Style

if TYPE_CHECKING:
    from rosenblatt.formats.readers.libsvm import SparseFile


@dataclass(frozen=True, order=True)
class ClassLabel:
    """A class label from a file. It sorts by number if all labels are numbers, and prints as it was typed."""

    value: Any
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass
class ExactRows:
    """The rows of a data file as fractions, with their labels and the names of the features."""

    X: list[list[Fraction]]
    y: list[ClassLabel]  # empty if there is no label column
    names: list[str]
    decimal_mark: str = "."  # of the label column, should its labels be amounts
    label_name: str = "y"  # that column's heading

    def positive_label(self, name: object) -> ClassLabel | None:
        """Return the label that the user named as the positive class, or None to go by sorted order.

        If no name is given and every label is -1 or 0, return a label that no row has, so all are negative.
        """
        classes = sorted(set(self.y))
        if name is None:
            if len(classes) == 1 and classes[0].value in (-1, 0):
                return ClassLabel(1, "+1")
            return None
        position = names.Names(map(str, classes)).find(str(name))
        if position < 0:
            return ClassLabel(None, str(name))
        return classes[position]

    def amounts(self) -> list[Fraction] | None:
        """Return the labels as numbers, or None if any label is not a number."""
        try:
            return [exact_cell(label.text, self.decimal_mark, "y") for label in self.y]
        except Refusal:
            return None

    def floats(self) -> np.ndarray:
        """Return the features as an array of floats, of shape (rows, features)."""
        return np.array(self.X, float)


def as_labels(texts: Sequence[str]) -> list[ClassLabel]:
    """Return the cells of a label column as labels. Different spellings of one class give equal labels."""
    spellings = names.Names(names.distinct(Counter(texts), False)[0])
    # The classes sort as numbers if all are numbers, as signs if all are + or -, and else as text.
    values: list[Any] = [numbers.value_of(text) for text in spellings.names]
    if None in values:
        values = list(map(sign_of, spellings.names))
    if None in values:
        values = spellings.names
    positions = {text: spellings.find(text) for text in set(texts)}
    return [ClassLabel(values[positions[text]], spellings.names[positions[text]]) for text in texts]


@lru_cache(1024)  # a class's tables hold the same few numbers thousands of times
def exact_cell(text: str, decimal_mark: str, where: str | Place) -> Fraction:
    """Return the number in a table's cell as a fraction. ``where`` names the cell in errors."""
    plain_text = numbers.spelled(text).forms.get(decimal_mark, text)
    return exact.fraction(plain_text, where)


class TableTexts(NamedTuple):
    """All the cells of a small table, as text."""

    columns: list[list[str]]  # a gap is ""
    lines: list[int]  # each row's line in the file
    styles: list[Style]  # how each column writes its numbers


def whole_table(table: Table, cell_limit: int) -> TableTexts:
    """Read every cell of a table as text. Refuse a table with no rows, or with over ``cell_limit`` cells."""
    width = len(table.names)
    chunks: list[Chunk] = []
    for chunk in table.chunks:
        row_count = sum(map(len, chunks)) + len(chunk)
        limits.check(row_count * width, cell_limit, Message("many_cells", file=table.name))
        chunks.append(cleaned(chunk))
        for j in range(width):
            cells = Cells(chunks[-1], j)
            # The survey also records the column's decimal mark in its style.
            cells.style.is_numeric = bool(cells.survey_numbers().any())
    if not chunks:
        raise Refusal("no_rows", file=table.name)
    columns = [[text for chunk in chunks for text in chunk.texts(j)] for j in range(width)]
    lines = [int(line) for chunk in chunks for line in chunk.lines]
    return TableTexts(columns, lines, [table.styles[name] for name in table.names])


def _read_libsvm(file: "SparseFile", cell_limit: int) -> ExactRows:
    """Return the rows of a LIBSVM file as dense rows of fractions, with at most ``cell_limit`` cells."""
    chunks = []
    last_index = 0
    for chunk in file.chunks:
        chunk.require_labels()
        chunks.append(chunk)
        last_index = max(last_index, int(chunk.indices.max(initial=0)))
        limits.check(sum(map(len, chunks)) * last_index, cell_limit, Message("many_cells", file=file.name))
    if not chunks:
        raise Refusal("no_rows", file=file.name)
    first_index = file.base
    if first_index is None:
        first_index = min(int(chunk.indices.min(initial=1)) for chunk in chunks)
    X = []
    for chunk in chunks:
        chunk.require_base(first_index)
        for start, end, line in zip(chunk.indptr, chunk.indptr[1:], chunk.lines):
            row = [Fraction(0)] * (last_index + 1 - first_index)
            for index, value in zip(chunk.indices[start:end].tolist(), chunk.values[start:end].tolist()):
                row[index - first_index] = exact.fraction(value, file.where(line))
            X.append(row)
    y = as_labels([chunk.labels[n] for chunk in chunks for n in chunk.label_of])
    return ExactRows(X, y, [f"x{index}" for index in range(first_index, last_index + 1)])


def _complete_rows(
    table: Table, texts: TableTexts, used_columns: list[int], skip_gaps: bool, notes: Notes
) -> list[int]:
    """Return the positions of the rows with no empty cell. Other rows are refused, unless ``skip_gaps``."""
    complete = []
    for row, line in enumerate(texts.lines):
        empty_column = next((j for j in used_columns if not texts.columns[j][row]), None)
        if empty_column is None:
            complete.append(row)
        elif skip_gaps:
            notes.count("gap_rows", table.place, 1, table.at(line))
        else:
            raise Refusal("empty_cell", place=table.where(line), name=table.names[empty_column])
    if not complete:
        raise Refusal("no_whole_row", file=table.name)
    return complete


def _exact_column(table: Table, texts: TableTexts, column: int, rows: list[int]) -> list[Fraction]:
    """Return one column's cells in the given rows as fractions. Refuse a cell that is not a number."""
    cells = texts.columns[column]
    decimal_mark = texts.styles[column].mark()
    parsed = {}  # each distinct text is parsed once
    for row in rows:
        text = cells[row]
        if text not in parsed:
            place = replace(table.where(texts.lines[row]), column=table.names[column])
            try:
                parsed[text] = exact_cell(text, decimal_mark, place)
            except Refusal as error:
                raise Refusal("or_ignore", cause=error.message) from None
    return [parsed[cells[row]] for row in rows]


def read(
    data: object,
    options: Options,
    notes: Notes,
    label: str | int | None,
    ignore: str | int | Sequence[str | int] | None,
    cell_limit: int = limits.TRACE_CELLS,
    unlabelled_widths: Collection[int] = (),
    skip_gaps: bool = False,
) -> ExactRows:
    """Read a file or a built-in data set as rows of fractions, leaving out the columns in ``ignore``.

    The label is the column named ``label``, or else the last one. But a table has no label if its number of
    columns is among ``unlabelled_widths``. A row with an empty cell is refused, unless ``skip_gaps``.
    """
    table = open_data(data, options, notes)
    if not isinstance(table, Table):
        return _read_libsvm(table, cell_limit)
    texts = whole_table(table, cell_limit)
    ignored = set(table.columns_named(ignore or ()))
    used_columns = [j for j in range(len(texts.columns)) if j not in ignored]
    label_column = None
    if label:
        label_column = table.column(label)
    elif used_columns and len(used_columns) not in unlabelled_widths:
        label_column = used_columns[-1]
    features = [j for j in used_columns if j != label_column]
    if not features:
        raise Refusal("only_label", file=table.name)

    rows = _complete_rows(table, texts, used_columns, skip_gaps, notes)
    exact_columns = [_exact_column(table, texts, j, rows) for j in features]
    X = [list(row) for row in zip(*exact_columns)]
    if table.named:
        feature_names = [table.names[j] for j in features]
    else:
        feature_names = [f"x{n}" for n in range(1, len(features) + 1)]
    if label_column is None:
        return ExactRows(X, [], feature_names)
    y = as_labels([texts.columns[label_column][row] for row in rows])
    decimal_mark = texts.styles[label_column].shown_mark or table.decimal or "."
    label_name = table.names[label_column] if table.named else "y"
    return ExactRows(X, y, feature_names, decimal_mark, label_name)
