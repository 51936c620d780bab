"""Any run's table in one form, for showing it, for marking it and for an exercise's key.

A column holds one cell, or a vector of them. Cells have the names that ``trace --csv`` gives in English, such
as score, w1 and alpha3. They hold fractions; but "update" holds a boolean, and with many classes "prediction"
a label. ``network_table`` names the cells of a network.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from rosenblatt.course.exact import Number, leaves, mapped
from rosenblatt.course.rules.adaline import Adaline
from rosenblatt.course.rules.dual import Dual
from rosenblatt.course.rules.many_classes import ManyClasses
from rosenblatt.course.runs import network_table
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import Setup

AnySetup = Setup | NetworkSetup
Setups = TypeVar("Setups", bound=AnySetup)
Row = dict[str, Any]  # the cells of one step, by name


class Column(NamedTuple):
    name: str
    size: int | None = None  # of a vector

    @property
    def cells(self) -> list[str]:
        return [self.name] if self.size is None else [f"{self.name}{n}" for n in range(1, self.size + 1)]


def columns(setup: Setup) -> list[Column]:
    """Return the columns that a student works out, in order."""
    rule = setup.rule
    width = len(setup.X[0])
    weights = [Column("w", width)]
    bias = [Column("b")] if setup.has_bias else []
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


def start(setup: AnySetup) -> Row:
    """Return the starting values of the cells that carry over from step to step."""
    if isinstance(setup, NetworkSetup):
        names = network_table.Names(setup)
        layers = enumerate(setup.layers)
        return {name: value for n, layer in layers for name, value in zip(names.learned(n), leaves(layer))}
    values = {"w": setup.weights, "b": setup.bias, "alpha": [0] * len(setup.X)}
    if isinstance(setup.rule, ManyClasses):
        values |= {f"w{k}_": vector for k, vector in enumerate(setup.weights, 1)}
    cells: Row = {}
    for column in columns(setup):
        if column.name in values:
            cells |= dict(zip(column.cells, values[column.name] if column.size else [values[column.name]]))
    return cells


def averages(setup: AnySetup) -> list[str]:
    if isinstance(setup, NetworkSetup) or isinstance(setup.rule, Dual | ManyClasses):
        return []
    return [f"average {name}" for name in (*Column("w", len(setup.weights)).cells, "b")]


def averaged(
    setup: Setup, table: list[Row], given: Sequence[Row] = (), updates_only: bool = False
) -> list[Row]:
    """Return the table with the running mean of (w, b) added. A student's ``given`` weights take priority."""
    held = {"b": setup.bias} | start(setup)
    names = {name: name.removeprefix("average ") for name in averages(setup)}
    totals = dict.fromkeys(names, Fraction(0))
    steps = 0
    longer = []
    for n, row in enumerate(table):
        written = (
            {name: cell for name, cell in given[n].items() if not isinstance(cell, str)} if given else {}
        )
        before = held
        held = {name: written.get(name, row.get(name, cell)) for name, cell in held.items()}
        if held != before or not updates_only:
            totals = {name: totals[name] + held[of] for name, of in names.items()}
            steps = steps + 1
        longer.append(row | {name: totals[name] / steps if steps else held[of] for name, of in names.items()})
    return longer


def groups(setup: AnySetup) -> dict[str, list[str]]:
    """Map the name under which the rule writes each value to the value's cells."""
    if isinstance(setup, NetworkSetup):
        return network_table.groups(setup)
    return {column.name: column.cells for column in columns(setup)}


def cell_names(setup: AnySetup) -> list[str]:
    return [name for cells in groups(setup).values() for name in cells]


def rows(
    setup: AnySetup,
    length: int,
    given: Sequence[Row] = (),
    nudge: Callable[[Number, Number], Number] | None = None,
) -> list[Row]:
    """Return the cells of the first ``length`` steps. A batch of Adaline has w and b in its last step only.

    Where a student's cells are ``given``, each cell is what follows from the student's earlier ones. A cell
    that is absent, None or unreadable text counts as if it were right. ``nudge`` may change each value before
    the rule goes on with it; it is also told the value that was due.
    """
    cells_of = groups(setup)
    table: list[Row] = [{}]

    def write_cell(name: str | None, due: Any) -> object:
        value = due
        if name is not None:
            table[-1][name] = due
            written = given[len(table) - 1].get(name) if len(table) <= len(given) else None
            if name == "prediction" and isinstance(setup.rule, ManyClasses):
                return written if written in setup.rule.classes else due
            value = due if written is None or isinstance(written, str) else written
        return nudge(value, due) if nudge else value

    def write(group: str, due: object) -> object:
        names = iter(cells_of.get(group, ()))
        if group == "prediction":  # a class's label may be a tuple itself
            return write_cell(next(names, None), due)
        return mapped(lambda number: write_cell(next(names, None), number), due)

    for _ in islice(setup.steps(write), length):
        table.append({})
    return table[:-1]


def ways_past_gaps(setup: Setups, skipped: list[bool]) -> Iterator[tuple[Setups, list[int]]]:
    """Yield the runs that a table with skipped steps may follow, each with the steps that it visits.

    The student may have worked those steps without writing them, or may have overlooked their rows.
    """
    yield setup, list(range(len(skipped)))
    if any(skipped) and not (isinstance(setup.rule, Adaline) and setup.rule.batch):
        written = [n for n, is_skipped in enumerate(skipped) if not is_skipped]
        yield replace(setup, order=tuple(setup.order[n % len(setup.order)] for n in written)), written
