"""Any run's table in one form, for showing it, for marking it and for an exercise's key.

A column holds one cell, or a vector of them. Cells have the names that ``trace --csv`` gives in English, such
as score, w1 and alpha3. They hold fractions; but "update" holds a boolean, and with many classes "prediction"
a label.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from rosenblatt.lessons.adaline import Adaline
from rosenblatt.lessons.dual import Dual
from rosenblatt.lessons.many_classes import ManyClasses
from rosenblatt.lessons.tracing import Setup

Row = dict[str, Any]  # the cells of one step, by name


class Column(NamedTuple):
    name: str
    size: int | None = None  # of a vector

    @property
    def cells(self) -> list[str]:
        return [self.name] if self.size is None else [f"{self.name}{n}" for n in range(1, self.size + 1)]


def columns(setup: Setup) -> list[Column]:
    """Return the columns that a student works out, in order."""
    rule, width = setup.rule, len(setup.X[0])
    weights, bias = [Column("w", width)], [Column("b")] if setup.has_bias else []
    changes = [Column("dw", width), Column("db")] if rule.fit_intercept else [Column("dw", width)]
    if isinstance(rule, ManyClasses):
        classes = len(rule.classes)
        weights = [Column(f"w{k}_", width) for k in range(1, classes + 1)]
        bias = [Column("b", classes)] if setup.has_bias else []
        return [Column("score", classes), Column("prediction"), Column("update"), *weights, *bias]
    if isinstance(rule, Dual):
        return [Column("score"), Column("margin"), Column("update"), Column("alpha", len(setup.X)), *bias]
    if isinstance(rule, Adaline):
        return [Column("score"), Column("error"), *changes, *weights, *bias]
    if setup.zero_one:
        return [Column("score"), Column("prediction"), Column("error"), *changes, *weights, *bias]
    return [*map(Column, ("score", "margin", "prediction", "update")), *weights, *bias]


def start(setup: Setup) -> Row:
    """Return the starting values of the cells that carry over from step to step."""
    values = {"w": setup.weights, "b": setup.bias, "alpha": [0] * len(setup.X)}
    if isinstance(setup.rule, ManyClasses):
        values |= {f"w{k}_": vector for k, vector in enumerate(setup.weights, 1)}
    cells: Row = {}
    for column in columns(setup):
        if column.name in values:
            cells |= dict(zip(column.cells, values[column.name] if column.size else [values[column.name]]))
    return cells


def averages(setup: Setup) -> list[str]:
    if isinstance(setup.rule, Dual | ManyClasses):
        return []
    return [f"average {name}" for name in (*Column("w", len(setup.weights)).cells, "b")]


def averaged(
    setup: Setup, table: list[Row], given: Sequence[Row] = (), updates_only: bool = False
) -> list[Row]:
    """Return the table with the running mean of (w, b) added. A student's ``given`` weights take priority."""
    held = {"b": setup.bias} | start(setup)
    names = {name: name.removeprefix("average ") for name in averages(setup)}
    totals, steps, longer = dict.fromkeys(names, Fraction(0)), 0, []
    for n, row in enumerate(table):
        written = (
            {name: cell for name, cell in given[n].items() if not isinstance(cell, str)} if given else {}
        )
        before, held = held, {name: written.get(name, row.get(name, cell)) for name, cell in held.items()}
        if held != before or not updates_only:
            totals, steps = {name: totals[name] + held[of] for name, of in names.items()}, steps + 1
        longer.append(row | {name: totals[name] / steps if steps else held[of] for name, of in names.items()})
    return longer


def rows(setup: Setup, length: int, given: Sequence[Row] = ()) -> list[Row]:
    """Return the cells of the first ``length`` steps. A batch of Adaline has w and b in its last step only.

    Where a student's cells are ``given``, each cell is what follows from the student's earlier ones. A cell
    that is absent, None or unreadable text counts as if it were right.
    """
    shown = {column.name: column for column in columns(setup)}
    table: list[Row] = [{}]

    def write_cell(name: str, due: object) -> object:
        table[-1][name] = due
        written = given[len(table) - 1].get(name) if len(table) <= len(given) else None
        if name == "prediction" and isinstance(setup.rule, ManyClasses):
            return written if written in setup.rule.classes else due
        return due if written is None or isinstance(written, str) else written

    def write(name: str, due: Any) -> object:
        if name not in shown:
            return due
        return tuple(map(write_cell, shown[name].cells, due)) if shown[name].size else write_cell(name, due)

    for _ in islice(setup.steps(write), length):
        table.append({})
    return table[:-1]
