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
from rosenblatt.exports.sql_cells import CellReader
from rosenblatt.exports.sql_syntax import case, clipped, identifier, literal, total_of
from rosenblatt.formats.spelling.names import key
from rosenblatt.messages import Message
from rosenblatt.model.model import Model
from rosenblatt.tables.encoding import Kind

Array = np.ndarray
WORKING_SCORE = "rosenblatt score"  # the name of an intermediate column, which no table is likely to have
_CELLS_AT_ONCE = 500  # PostgreSQL allows 1,664 entries in one SELECT
_POSTGRES_COLUMNS = 1_600  # the most columns that a PostgreSQL table can have


def _lookup_sql(cells: CellReader, axes: Sequence[Axis], values: Array) -> str:
    """Return the SQL that reads a lookup table, as one nested CASE for each axis.

    ``values`` has one dimension for each of the ``axes``.
    """
    is_constant = not axes or (values == values.flat[0]).all()
    if is_constant:
        return literal(values.flat[0])
    axis, *inner_axes = axes
    cell = cells.reference(axis.kind, axis.column, axis.period)

    def inner_sql(inner_values: Array) -> str:
        return _lookup_sql(cells, inner_axes, inner_values)

    otherwise = inner_sql(values[-1])
    if axis.kind in (Kind.KNOTS, Kind.CYCLE):
        branches = _interpolating_branches(cell, axis.knots, values, inner_sql)
    else:
        branches = [(test, inner_sql(values[place])) for place, test in _place_tests(cell, axis).items()]
    return case(branches, otherwise)


def _interpolating_branches(
    cell: str, knots: Array, values: Array, to_sql: Callable[[Array], str]
) -> list[tuple[str, str]]:
    """Return the (condition, result) pairs of a CASE that interpolates ``values`` between the ``knots``.

    ``cell`` is the SQL of the number to look up, and ``to_sql`` writes one entry of ``values`` as SQL.
    The caller adds the ELSE, for a number at or beyond the last knot.
    """
    branches = [(f"{cell} <= {literal(knots[0])}", to_sql(values[0]))]
    for n, (left, right) in enumerate(pairwise(knots)):
        slope = to_sql((values[n + 1] - values[n]) / (right - left))
        start = to_sql(values[n])
        branches.append((f"{cell} < {literal(right)}", f"{start} + ({cell} - {literal(left)}) * {slope}"))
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


def _part_sql(cells: CellReader, part: Straight | Lookup, output: int, sign: int) -> str:
    """Return the SQL for what one part of a formula adds to the score ``output``, times ``sign``."""
    if isinstance(part, Lookup):
        return _lookup_sql(cells, part.axes, sign * part.values[..., output])
    code = part.code
    cell = cells.reference(Kind.KNOTS, code.column)
    weight = sign * part.weights[output]
    if code.kind == Kind.LOGARITHM:
        return f"LN({clipped(cell, code.low, code.high)} / {literal(code.scale)}) * {literal(weight)}"
    return f"({cell} - {literal(code.shift)}) / {literal(code.scale)} * {literal(weight)}"


def _sum_over_cells(summands: list[str], cells: CellReader) -> str:
    """Return a subquery that reads the cells which the ``summands`` refer to, and adds the summands up."""
    total = total_of(summands, "\n      + ")
    if not cells.definitions:
        return total
    definitions = ",\n      ".join(f"{sql} AS {alias}" for alias, sql in cells.definitions.items())
    # Without the LIMIT, PostgreSQL would read a cell anew at each use.
    return f"(SELECT {total}\n    FROM (SELECT\n      {definitions}\n    {cells.source}LIMIT 1) AS cells)"


def score_of(formula: Formula, output: int, sign: int = 1) -> str:
    """Return the SQL expression for one of a formula's scores, multiplied by ``sign``.

    ``output`` is the number of the score. The expression reads the row of a table aliased as "input".
    """
    cells = CellReader(formula)
    summands = [literal(sign * formula.bias[output])]
    subqueries = []
    for part in formula.parts:
        if len(cells.definitions) >= _CELLS_AT_ONCE:  # this subquery is full, so start another
            subqueries.append(_sum_over_cells(summands, cells))
            cells = CellReader(formula)
            summands = []
        summands.append(_part_sql(cells, part, output, sign))
    subqueries.append(_sum_over_cells(summands, cells))
    return total_of(subqueries)


def _answer_prefix(model: Model, formula: Formula) -> str:
    """Return the prefix, such as "model_", that keeps the added columns' names apart from the table's own.

    It is empty if no column of the training table clashes with one.
    """
    taken = {key(name) for name in formula.header}
    answers = model.task.presenter.sql.ANSWERS
    goal = model.task.standing_goal
    prefix = ""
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
    score_columns = ",\n  ".join(f"{sql} AS {name}" for name, sql in scores.items())
    answer_columns = ",\n  ".join(f"{sql} AS {identifier(prefix + name)}" for name, sql in answers.items())
    table_name = ".".join(identifier(part) for part in table.split("."))
    # The answers come first: of two columns with one name, SQLite and DuckDB take the earlier.
    return (
        "-- Written by rosenblatt export. It gives the model's answers, and the table's rows.\n"
        f"SELECT\n  {answer_columns},\n  scored.*\n"
        "FROM (SELECT\n"
        "  -- The window adds nothing. It keeps a score from being worked out anew at each use.\n"
        f'  0 * ROW_NUMBER() OVER () + {score_columns},\n  "input".*\n'
        f'  FROM {table_name} AS "input"\n'
        ") AS scored\n"
    )
