"""The part of an SQL query that parses a row's cells into numbers, categories and dates.

It is made of "steps": named SQL expressions that may refer to earlier ones.
"""

from rosenblatt.exports import sql_calendar, sql_categories, sql_dates, sql_numbers, sql_times
from rosenblatt.exports.formula import Formula, Lookup
from rosenblatt.exports.sql_steps import ColumnSteps, Steps
from rosenblatt.exports.sql_syntax import case, literal, quoted
from rosenblatt.tables.columns import CategoryColumn, DateColumn
from rosenblatt.tables.encoding import MINUTES_A_DAY, Kind

UNREAD = "unread_0"  # the step that names the first column whose cell was not understood, or else is NULL
_OF_VALUE = (Kind.KNOTS, Kind.CATEGORY, Kind.GAP)


def _word(kind: Kind, period: float = 0.0) -> str:
    """Return the first part of the name of an intermediate SQL value, such as "month" in ``month_3``.

    It says what a lookup axis of ``kind`` needs from a cell. "x" is the parsed value itself.
    """
    if kind in _OF_VALUE:
        return "x"
    return kind.name.lower() + (f"{period:.0f}" if period else "")


def reference(formula: Formula, kind: Kind, name: str, period: float = 0.0) -> str:
    """Return the name of the step, such as ``month_3``, that reads a column for a lookup axis of ``kind``.

    For KNOTS and GAP it is the cell's number, or a date's days since 1970. CYCLE reads those days modulo
    ``period``, and DAYS the whole days. For any other kind it is the number of a category, a month and so on,
    counted from 0. It is NULL for a gap, except among categories.
    """
    return f"{_word(kind, period)}_{formula.positions[name] + 1}"


def _add_calendar(column: DateColumn, minutes: str, periods: set[float], step: ColumnSteps) -> None:
    """Add to a query all that a model may need of a date: its days since 1970, month, weekday and hour.

    ``minutes`` is the SQL of the date's minutes since 1970. For each of the ``periods``, in days, the date's
    position within that cycle is added too.
    """
    days = f"CAST({minutes} AS DOUBLE PRECISION) / {MINUTES_A_DAY}"
    days = step(_word(Kind.KNOTS), sql_numbers.without_strays(column, days, []))
    whole_days = step(_word(Kind.DAYS), f"CAST(FLOOR({days}) AS INTEGER)")
    step(_word(Kind.MONTH), sql_calendar.month(whole_days, step))
    step(_word(Kind.WEEKDAY), sql_calendar.weekday(whole_days))
    step(_word(Kind.HOUR), case([(f"{days} IS NULL", "NULL")], sql_calendar.hour(minutes)))
    for period in sorted(periods):
        step(_word(Kind.CYCLE, period), f"{days} - FLOOR({days} / {literal(period)}) * {literal(period)}")


def steps_of(formula: Formula) -> Steps:
    """Return the named SQL expressions that parse the cell of each of a formula's columns.

    ``reference`` gives their names. One more, ``UNREAD``, names a row's first column that failed to parse.
    """
    axes = [axis for part in formula.parts if isinstance(part, Lookup) for axis in part.axes]
    periods = {axis.period for axis in axes if axis.period}
    steps = Steps()
    unread = []
    for number, column in enumerate(formula.columns, 1):
        step = steps.of_column(number)
        if isinstance(column, DateColumn):
            reading = sql_dates.read(column, formula, step)
            _add_calendar(column, reading.value, periods, step)
        else:
            if isinstance(column, CategoryColumn):
                reading = sql_categories.read(column, formula, step)
            elif column.clock:
                reading = sql_times.read(column, formula, step)
            else:
                reading = sql_numbers.read(column, formula, step)
            step(_word(Kind.KNOTS), reading.value)
        unread.append((reading.is_unread, quoted(column.name)))
    steps.add(UNREAD, case(unread, "NULL"))
    return steps
