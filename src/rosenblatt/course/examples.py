"""DATA as plain rows of numbers, for the lessons: no scaling, no encoding, and no Numba for a table."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from rosenblatt import limits
from rosenblatt.course import exact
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

Columns = str | int | Sequence[str | int]


@dataclass(frozen=True, order=True)
class Label:
    """A class label. It sorts by its number if all labels are numbers, and prints as the file spells it."""

    value: Any
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass
class Examples:
    X: list[list[Fraction]]
    y: list[Label]  # empty if there is no label column
    names: list[str]
    mark: str = "."  # the decimal mark of the label column, should its labels be amounts

    def find(self, text: object) -> Label | None:
        """Return the label that the user named as positive. Unless named, a lone -1 or 0 is negative."""
        classes = sorted(set(self.y))
        if text is None:
            return Label(1, "+1") if len(classes) == 1 and classes[0].value in (-1, 0) else None
        found = names.Names(map(str, classes)).find(str(text))
        return classes[found] if found >= 0 else Label(None, str(text))

    def amounts(self) -> list[Fraction] | None:
        """Return the labels as numbers, or None if any of them is no number."""
        try:
            return [exact_cell(label.text, self.mark, "y") for label in self.y]
        except Refusal:
            return None

    def floats(self) -> np.ndarray:
        return np.array(self.X, float)


def as_labels(texts: Sequence[str]) -> list[Label]:
    spellings = names.Names(names.distinct(Counter(texts), False)[0])
    values: list[Any] = [numbers.value_of(text) for text in spellings.names]
    if None in values:
        signs = list(map(sign_of, spellings.names))
        values = spellings.names if None in signs else signs
    found = {text: spellings.find(text) for text in set(texts)}
    return [Label(values[found[text]], spellings.names[found[text]]) for text in texts]


@lru_cache(1024)  # a class's tables hold the same few numbers thousands of times
def exact_cell(text: str, mark: str, where: str | Place) -> Fraction:
    return exact.fraction(numbers.spelled(text).forms.get(mark, text), where)


def whole_table(table: Table, limit: int) -> tuple[list[list[str]], list[int], list[Style]]:
    """Return each column's cells ("" for a gap), each row's line, and each column's way with numbers."""
    chunks: list[Chunk] = []
    for chunk in table.chunks:
        rows = sum(map(len, chunks)) + len(chunk)
        limits.check(rows * len(table.names), limit, Message("many_cells", file=table.name))
        chunks.append(cleaned(chunk))
        for j in range(len(table.names)):
            cells = Cells(chunks[-1], j)
            cells.style.is_numeric = bool(cells.survey_numbers().any())
    if not chunks:
        raise Refusal("no_rows", file=table.name)
    columns = [[text for chunk in chunks for text in chunk.texts(j)] for j in range(len(table.names))]
    lines = [int(n) for chunk in chunks for n in chunk.lines]
    return columns, lines, [table.styles[name] for name in table.names]


def _from_sparse(file: "SparseFile", limit: int) -> Examples:
    chunks = []
    top = 0
    for chunk in file.chunks:
        chunk.require_labels()
        chunks.append(chunk)
        top = max(top, int(chunk.indices.max(initial=0)))
        limits.check(sum(map(len, chunks)) * top, limit, Message("many_cells", file=file.name))
    if not chunks:
        raise Refusal("no_rows", file=file.name)
    base = min(int(chunk.indices.min(initial=1)) for chunk in chunks)
    X = []
    base = base if file.base is None else file.base
    for chunk in chunks:
        chunk.require_base(base)
        for start, end, line in zip(chunk.indptr, chunk.indptr[1:], chunk.lines):
            X.append([Fraction(0)] * (top + 1 - base))
            for index, value in zip(chunk.indices[start:end].tolist(), chunk.values[start:end].tolist()):
                X[-1][index - base] = exact.fraction(value, file.where(line))
    y = as_labels([chunk.labels[n] for chunk in chunks for n in chunk.label_of])
    return Examples(X, y, [f"x{n}" for n in range(base, top + 1)])


def read(
    name: object,
    options: Options,
    notes: Notes,
    label: str | int | None,
    ignore: Columns | None,
    limit: int = limits.TRACE_CELLS,
    unlabelled_widths: Collection[int] = (),
    skip_gaps: bool = False,
) -> Examples:
    """Read DATA as exact numbers. A table with one of the ``unlabelled_widths`` has no label column."""
    table = open_data(name, options, notes)
    if not isinstance(table, Table):
        return _from_sparse(table, limit)
    columns, lines, styles = whole_table(table, limit)
    ignored = set(table.columns_named(ignore or ()))
    used = [j for j in range(len(columns)) if j not in ignored]
    last = used[-1] if used and len(used) not in unlabelled_widths else None
    label_column = table.column(label) if label else last
    features = [j for j in used if j != label_column]
    if not features:
        raise Refusal("only_label", file=table.name)
    kept = []
    for n, line in enumerate(lines):
        gap = next((j for j in used if not columns[j][n]), None)
        if gap is None:
            kept.append(n)
        elif skip_gaps:
            notes.count("gap_rows", table.place, 1, table.at(line))
        else:
            raise Refusal("empty_cell", place=table.where(line), name=table.names[gap])
    if not kept:
        raise Refusal("no_whole_row", file=table.name)
    exact_columns = []
    for j in features:
        mark = styles[j].mark()
        known = {}
        for n in kept:
            if (text := columns[j][n]) not in known:
                try:
                    place = replace(table.where(lines[n]), column=table.names[j])
                    known[text] = exact_cell(text, mark, place)
                except Refusal as error:
                    raise Refusal("or_ignore", cause=error.message) from None
        exact_columns.append([known[columns[j][n]] for n in kept])
    y = [] if label_column is None else as_labels([columns[label_column][n] for n in kept])
    feature_names = [table.names[j] if table.named else f"x{n}" for n, j in enumerate(features, 1)]
    mark = "." if label_column is None else styles[label_column].shown_mark or table.decimal or "."
    return Examples(list(map(list, zip(*exact_columns))), y, feature_names, mark)
