"""A linear table model as one SQL query, for PostgreSQL, DuckDB and SQLite alike.

Users' names and categories appear only inside quotes, and never in comments.
"""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from rosenblatt import limits
from rosenblatt.exports.formula import Axis, Formula, Lookup, Straight
from rosenblatt.exports.sql_cells import UNREAD, reference, steps_of
from rosenblatt.exports.sql_steps import ROW
from rosenblatt.exports.sql_syntax import INPUT, case, clipped, identifier, literal, operand, total_of
from rosenblatt.formats.spelling.names import key
from rosenblatt.messages import Message
from rosenblatt.model.model import Model
from rosenblatt.tables.encoding import Kind

Array = np.ndarray
WORKING_SCORE = "rosenblatt score"  # the name of an intermediate column, which no table is likely to have
_UNREAD_COLUMN = identifier("rosenblatt unread")
_SCORES = identifier("rosenblatt scores")
_POSTGRES_COLUMNS = 1_600  # the most columns that a PostgreSQL table can have


def _lookup_sql(formula: Formula, axes: Sequence[Axis], values: Array) -> str:
    """Return the SQL that reads a lookup table, as one nested CASE for each axis.

    ``values`` has one dimension for each of the ``axes``.
    """
    is_constant = not axes or (values == values.flat[0]).all()
    if is_constant:
        return literal(values.flat[0])
    axis, *inner_axes = axes
    cell = reference(formula, axis.kind, axis.column, axis.period)

    def inner_sql(inner_values: Array) -> str:
        return _lookup_sql(formula, inner_axes, inner_values)

    def inner_operand(inner_values: Array) -> str:
        is_number = (inner_values == inner_values.flat[0]).all()
        return operand(inner_values.flat[0]) if is_number else inner_sql(inner_values)

    branches = []
    if axis.kind == Kind.KNOTS:
        mean = formula.columns[formula.positions[axis.column]].mean
        # A missing number counts as the training mean.
        at_mean = np.apply_along_axis(lambda curve: np.interp(mean, axis.knots, curve), 0, values)
        branches.append((f"{cell} IS NULL", inner_sql(at_mean)))
    if axis.kind in (Kind.KNOTS, Kind.CYCLE):
        branches += _interpolating_branches(cell, axis.knots, values, inner_operand)
    elif axis.kind == Kind.GAP:
        branches.append((f"{cell} IS NULL", inner_sql(values[0])))
    else:
        branches += [(test, inner_sql(values[place])) for place, test in _place_tests(cell, axis).items()]
    return case(branches, inner_sql(values[-1]))


def _interpolating_branches(
    cell: str, knots: Array, values: Array, to_sql: Callable[[Array], str]
) -> list[tuple[str, str]]:
    """Return the (condition, result) pairs of a CASE that interpolates ``values`` between the ``knots``.

    ``cell`` is the SQL of the number to look up, and ``to_sql`` writes one entry of ``values`` as SQL.
    The caller adds the ELSE, for a number at or beyond the last knot.
    """
    branches = [(f"{cell} <= {operand(knots[0])}", to_sql(values[0]))]
    for n, (left, right) in enumerate(pairwise(knots)):
        slope = to_sql((values[n + 1] - values[n]) / (right - left))
        start = to_sql(values[n])
        branches.append((f"{cell} < {operand(right)}", f"{start} + ({cell} - {operand(left)}) * {slope}"))
    return branches


def _place_tests(cell: str, axis: Axis) -> dict[int, str]:
    """Return, for each position on a lookup axis but the last, the SQL condition that selects it.

    ``cell`` is the SQL of a whole number, such as a category's, a month's or a day's.
    """
    place_of_number = range(axis.size - 1) if axis.places is None else axis.places
    numbers_at_place = defaultdict(list)
    numbers: Iterable = range(len(place_of_number)) if axis.days is None else axis.days
    for number, place in zip(numbers, place_of_number):
        numbers_at_place[place].append(str(number))
    tests = {}
    for place, numbers in numbers_at_place.items():
        if len(numbers) == 1:
            tests[place] = f"{cell} = {numbers[0]}"
        else:
            tests[place] = f"{cell} IN ({', '.join(numbers)})"
    return tests


def _part_sql(formula: Formula, part: Straight | Lookup, output: int, sign: int) -> str:
    """Return the SQL for what one part of a formula adds to the score ``output``, times ``sign``."""
    if isinstance(part, Lookup):
        return _lookup_sql(formula, part.axes, sign * part.values[..., output])
    code = part.code
    mean = formula.columns[formula.positions[code.column]].mean
    cell = f"COALESCE({reference(formula, Kind.KNOTS, code.column)}, {literal(mean)})"
    weight = operand(sign * part.weights[output])
    if code.kind == Kind.LOGARITHM:
        return f"LN({clipped(cell, code.low, code.high)} / {operand(code.scale)}) * {weight}"
    return f"({cell} - {operand(code.shift)}) / {operand(code.scale)} * {weight}"


def score_of(formula: Formula, output: int, sign: int = 1) -> str:
    """Return the SQL expression for one of a formula's scores, multiplied by ``sign``.

    ``output`` is the number of the score. It is NULL for a row with a cell that was not understood.
    """
    summands = [literal(sign * formula.bias[output])]
    summands += [_part_sql(formula, part, output, sign) for part in formula.parts]
    return case([(f"{UNREAD} IS NULL", total_of(summands, "\n    + "))], "NULL")


def _answer_prefix(model: Model, formula: Formula) -> str:
    """Return the prefix, such as "model_", that keeps the added columns' names apart from the table's own.

    It is empty if no column of the training table clashes with one.
    """
    taken = {key(name) for name in formula.header}
    answers = model.task.presenter.sql.ANSWERS
    goal = model.task.standing_goal
    prefix = ""
    # The query then adds a column "sure" too.
    if goal and goal.marks_sure_rows and "sure" in taken:
        prefix = "model_"
    while any(name.startswith(prefix + answer) for name in taken for answer in answers):
        prefix += "model_"
    return prefix


def query(model: Model, table: str) -> str:
    """Return a SELECT that gives a linear model's predictions beside all the columns of ``table``.

    ``table`` may have dots, as in "schema.name".
    """
    limits.check(model.task.strata, limits.SQL_CLASSES, Message("many_sql_classes"))
    formula = Formula.of(model, model.explanation.linear_weights)
    prefix = _answer_prefix(model, formula)
    scores, answers = model.task.presenter.sql.expressions(model, formula)
    columns = len(formula.columns) + 2 * len(scores) + len(answers)
    if columns > _POSTGRES_COLUMNS:
        warnings.warn(str(Message("wide_sql", count=columns, limit=_POSTGRES_COLUMNS)), stacklevel=4)
    table_name = ".".join(identifier(part) for part in table.split("."))
    numbered = f"{INPUT} AS MATERIALIZED (SELECT ROW_NUMBER() OVER () AS {ROW}, * FROM {table_name})"
    results = scores | {_UNREAD_COLUMN: UNREAD}
    clauses = ",\n".join([numbered, *steps_of(formula).clauses(results, _SCORES)])
    answer_columns = ",\n  ".join(f"{sql} AS {identifier(prefix + name)}" for name, sql in answers.items())
    # The answers come first: of two columns with one name, SQLite and DuckDB take the earlier.
    return (
        "-- Written by rosenblatt export. It gives the model's answers, and the table's rows.\n"
        f"-- If a cell is not understood, the answers are NULL and {_UNREAD_COLUMN} names its column.\n"
        f"WITH {clauses}\n"
        f"SELECT\n  {answer_columns},\n  scored.*\n"
        f"FROM (SELECT {', '.join(f'{_SCORES}.{name}' for name in results)}, {INPUT}.*\n"
        f"  FROM {_SCORES} JOIN {INPUT} ON {_SCORES}.{ROW} = {INPUT}.{ROW}\n"
        ") AS scored\n"
        f"ORDER BY {ROW}\n"
    )
