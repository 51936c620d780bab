"""Any run's table of steps in one form, for showing it, for marking it and for an exercise's key.

A column holds one cell, or a vector of them. Cells have the names that ``trace --csv`` gives in English, such
as score, w1 and alpha3. They hold fractions; but "update" holds a boolean, and with many classes "prediction"
a label. ``network_table`` names the cells of a network.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from rosenblatt.course.rules.adaline import AdalineRule
from rosenblatt.course.rules.batch import BatchPerceptronRule
from rosenblatt.course.rules.dual import DualRule
from rosenblatt.course.rules.many_classes import ManyClassesRule
from rosenblatt.course.rules.values import Number, flattened, mapped
from rosenblatt.course.runs import network_table
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.neuron_run import NeuronSetup

AnySetup = NeuronSetup | NetworkSetup
StepCells = dict[str, Any]  # the cells of one step, by name


class StepColumn(NamedTuple):
    """A column in a table of steps, which holds one number or a vector."""

    name: str
    size: int | None = None  # of a vector

    @property
    def cells(self) -> list[str]:
        """The names of the column's cells, such as ["w1", "w2"] for a vector or ["score"] for a number."""
        if self.size is None:
            return [self.name]
        return [f"{self.name}{n}" for n in range(1, self.size + 1)]


def columns(setup: NeuronSetup) -> list[StepColumn]:
    """Return the columns that a student works out in each step of the setup's rule, from left to right."""
    rule = setup.rule
    feature_count = len(setup.X[0])
    score = StepColumn("score")
    margin = StepColumn("margin")
    prediction = StepColumn("prediction")
    update = StepColumn("update")
    error = StepColumn("error")
    weights = StepColumn("w", feature_count)
    bias = StepColumn("b")
    changes = [StepColumn("dw", feature_count)]
    if rule.fit_intercept:
        changes.append(StepColumn("db"))

    if isinstance(rule, ManyClassesRule):
        class_count = len(rule.classes)
        class_weights = [StepColumn(f"w{k}_", feature_count) for k in range(1, class_count + 1)]
        worked = [StepColumn("score", class_count), prediction, update, *class_weights]
        bias = StepColumn("b", class_count)
    elif isinstance(rule, DualRule):
        worked = [score, margin, update, StepColumn("alpha", len(setup.X))]
    elif isinstance(rule, AdalineRule):
        worked = [score, error, *changes, weights]
    elif isinstance(rule, BatchPerceptronRule):
        worked = [score, margin, prediction, update, *changes, weights]
    elif setup.zero_one:
        worked = [score, prediction, error, *changes, weights]
    else:
        worked = [score, margin, prediction, update, weights]
    if setup.has_bias:
        worked.append(bias)
    return worked


def starting_cells(setup: AnySetup) -> StepCells:
    """Return the starting values of the cells that carry over from step to step: weights, biases and α."""
    cells: StepCells = {}
    if isinstance(setup, NetworkSetup):
        names = network_table.NetworkNames(setup)
        for n, layer in enumerate(setup.layers):
            cells.update(zip(names.learned(n), flattened(layer)))
        return cells
    values = {"w": setup.weights, "b": setup.bias, "alpha": [0] * len(setup.X)}
    if isinstance(setup.rule, ManyClassesRule):
        for k, vector in enumerate(setup.weights, 1):
            values[f"w{k}_"] = vector
    for column in columns(setup):
        if column.name in values:
            cells.update(zip(column.cells, flattened(values[column.name])))
    return cells


def average_names(setup: AnySetup) -> list[str]:
    """Return the names "average w1", ..., "average b", or none if the rule has no single weight vector."""
    if isinstance(setup, NetworkSetup) or isinstance(setup.rule, DualRule | ManyClassesRule):
        return []
    weight_names = StepColumn("w", len(setup.weights)).cells
    return [f"average {name}" for name in (*weight_names, "b")]


def with_averages(
    setup: NeuronSetup,
    table: list[StepCells],
    student_cells: Sequence[StepCells] = (),
    updates_only: bool = False,
) -> list[StepCells]:
    """Return a table of steps with the running mean of the weights and the bias added to each step.

    Weights that are written in ``student_cells`` are averaged in place of the table's. With ``updates_only``
    the mean counts only the steps that changed the weights, which is a common mistake.
    """
    source_of = {name: name.removeprefix("average ") for name in average_names(setup)}
    weights = {"b": setup.bias} | starting_cells(setup)
    totals = dict.fromkeys(source_of, Fraction(0))
    counted_steps = 0
    result = []
    for n, cells in enumerate(table):
        known = cells
        if student_cells:
            readable = {name: cell for name, cell in student_cells[n].items() if not isinstance(cell, str)}
            known = cells | readable
        previous = weights
        weights = {name: known.get(name, value) for name, value in previous.items()}
        if not updates_only or weights != previous:
            totals = {name: totals[name] + weights[source] for name, source in source_of.items()}
            counted_steps += 1
        if counted_steps:
            averages = {name: total / counted_steps for name, total in totals.items()}
        else:
            averages = {name: weights[source] for name, source in source_of.items()}
        result.append(cells | averages)
    return result


def _cell_groups(setup: AnySetup) -> dict[str, list[str]]:
    """Map the name under which a rule reports each value, such as "w", to its cells, such as w1 and w2."""
    if isinstance(setup, NetworkSetup):
        return network_table.cell_groups(setup)
    return {column.name: column.cells for column in columns(setup)}


def cell_names(setup: AnySetup) -> list[str]:
    """Return the names of all the cells that a student works out in one step, from left to right."""
    return [name for cells in _cell_groups(setup).values() for name in cells]


def work_out(
    setup: AnySetup,
    step_count: int,
    student_cells: Sequence[StepCells] = (),
    nudge: Callable[[Number, Number], Number] | None = None,
) -> list[StepCells]:
    """Return the cells of a run's first ``step_count`` steps. A batch has its update at an epoch's end only.

    With ``student_cells``, each returned cell is what follows from the student's earlier cells. Where the
    student's cell is absent or unreadable text, the rule goes on from the value that was due.

    ``nudge(value, due)`` may change each value before the rule goes on with it.
    """
    groups = _cell_groups(setup)
    table: list[StepCells] = [{}]  # the last entry is the step being worked out

    def write_cell(name: str | None, due: Any) -> object:
        """Record a cell's due value, and return the value to go on with. ``name`` is None if not shown."""
        value = due
        if name is not None:
            step = len(table) - 1
            table[step][name] = due
            written = student_cells[step].get(name) if step < len(student_cells) else None
            if name == "prediction" and isinstance(setup.rule, ManyClassesRule):
                return written if written in setup.rule.classes else due
            if written is not None and not isinstance(written, str):  # a written 0 is a value like any other
                value = written
        if nudge:
            return nudge(value, due)
        return value

    def write(group: str, due: object) -> object:
        """Record each number of a value that the rule reports, and return the value to go on with."""
        names = iter(groups.get(group, ()))
        if group == "prediction":  # one cell, even if the class's label is a tuple
            return write_cell(next(names, None), due)
        return mapped(lambda number: write_cell(next(names, None), number), due)

    for _ in islice(setup.steps(write), step_count):
        table.append({})
    return table[:-1]
