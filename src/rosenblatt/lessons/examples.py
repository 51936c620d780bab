"""DATA as plain rows of numbers, for the lessons: no scaling, no encoding, and no Numba for a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rosenblatt import limits
from rosenblatt.formats import names, numbers
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes, quoted
from rosenblatt.formats.table import Chunk, Options, Table
from rosenblatt.lessons import exact
from rosenblatt.tables.cells import Cells, cleaned


@dataclass(frozen=True, order=True)
class Label:
    """Sorts as a number if all labels are numbers, and shows as the file spells it."""

    value: Any
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass
class Examples:
    X: list[list[Fraction]]
    y: list[Label]  # empty if there is no label column
    names: list[str]

    def find(self, text: str | None) -> Label | None:
        """The label that the user means. A lone label of -1 or 0 is negative unless the user names it."""
        classes = sorted(set(self.y))
        if text is None:
            return Label(1, "+1") if len(classes) == 1 and classes[0].value in (-1, 0) else None
        found = names.Names(map(str, classes)).find(text)
        return classes[found] if found >= 0 else Label(None, text)

    def floats(self) -> np.ndarray:
        return np.array(self.X, float)


def as_labels(texts: Sequence[str]) -> list[Label]:
    spellings = names.Names(names.distinct(Counter(texts), False)[0])
    forms = [numbers.spelled(text)[0] for text in spellings.names]
    values = [float(next(iter(form.values()))) for form in forms] if all(forms) else spellings.names
    values = [1.0 if text == "+" else -1.0 for text in values] if set(values) <= {"+", "-", "−"} else values
    found = {text: spellings.find(text) for text in set(texts)}
    return [Label(values[found[text]], spellings.names[found[text]]) for text in texts]


def exact_cell(text: str, mark: str, where: str) -> Fraction:
    return exact.fraction(numbers.spelled(text)[0].get(mark, text), where)


def whole_table(table: Table, limit: int) -> tuple[list[list[str]], list[int], list[Any]]:
    """Each column's cells, "" for a gap; the rows' lines; and each column's style."""
    chunks: list[Chunk] = []
    for chunk in table.chunks:
        limits.check((sum(map(len, chunks)) + len(chunk)) * len(table.names), limit, f"cells in {table.name}")
        chunks.append(cleaned(chunk))
        for j in range(len(table.names)):
            cells = Cells(chunks[-1], j)
            cells.style.is_numeric = bool(cells.survey_numbers().any())
    if not chunks:
        raise ValueError(f"{table.name} has no rows.")
    columns = [[text for chunk in chunks for text in chunk.texts(j)] for j in range(len(table.names))]
    return (
        columns,
        [int(n) for chunk in chunks for n in chunk.lines],
        [table.styles[j] for j in range(len(columns))],
    )


def _from_sparse(file: Any, limit: int) -> Examples:
    chunks, top = [], 0
    for chunk in file.chunks:
        chunk.require_labels()
        chunks.append(chunk)
        top = max(top, int(chunk.indices.max(initial=0)))
        limits.check(sum(map(len, chunks)) * top, limit, f"cells in {file.name}")
    if not chunks:
        raise ValueError(f"{file.name} has no rows.")
    base, X = min(int(chunk.indices.min(initial=1)) for chunk in chunks), []
    for chunk in chunks:
        for start, end, line in zip(chunk.indptr, chunk.indptr[1:], chunk.lines):
            X.append([Fraction(0)] * (top + 1 - base))
            for index, value in zip(chunk.indices[start:end].tolist(), chunk.values[start:end].tolist()):
                X[-1][index - base] = exact.fraction(value, file.where(line))
    y = as_labels([chunk.labels[n] for chunk in chunks for n in chunk.label_of])
    return Examples(X, y, [f"x{n}" for n in range(base, top + 1)])


def read(
    name: str,
    options: Options,
    notes: Notes,
    label: str | None,
    ignore: Sequence[str],
    limit: int = limits.TRACE_CELLS,
    unlabelled_width: int | None = None,
    skip_gaps: bool = False,
) -> Examples:
    """A table of ``unlabelled_width`` columns is taken to have no label."""
    table = open_data(name, options, notes)
    if not isinstance(table, Table):
        return _from_sparse(table, limit)
    columns, lines, styles = whole_table(table, limit)
    ignored = {
        table.column(part)
        for given in ignore
        for part in ([given] if table.find(given) >= 0 else given.split(","))
    }
    used = [j for j in range(len(columns)) if j not in ignored]
    at = table.column(label) if label else None if len(used) == unlabelled_width or not used else used[-1]
    features = [j for j in used if j != at]
    if not features:
        raise ValueError(
            f"{table.name} has no column besides the label. If its cells were not split, give --separator."
        )
    kept = []
    for n, line in enumerate(lines):
        gap = next((j for j in used if not columns[j][n]), None)
        if gap is None:
            kept.append(n)
        elif skip_gaps:
            notes.count(f"{table.name}: rows with a gap skipped", 1, f"{table.unit} {line}")
        else:
            raise ValueError(f"{table.where(line)}: {quoted(table.names[gap])} has no value. Fill it in.")
    if not kept:
        raise ValueError(f"{table.name} has no row without a gap.")
    exact_columns = []
    for j in features:
        mark, known = styles[j].mark(), {}
        for n in kept:
            if (text := columns[j][n]) not in known:
                try:
                    known[text] = exact_cell(
                        text, mark, f"{table.where(lines[n])}, column {quoted(table.names[j])}"
                    )
                except ValueError as error:
                    raise ValueError(f"{error} To leave the column out, give --ignore.") from None
        exact_columns.append([known[columns[j][n]] for n in kept])
    y = [] if at is None else as_labels([columns[at][n] for n in kept])
    feature_names = [table.names[j] if table.named else f"x{n}" for n, j in enumerate(features, 1)]
    return Examples(list(map(list, zip(*exact_columns))), y, feature_names)
