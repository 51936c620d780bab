"""A table model as one SELECT. Names and categories appear only inside quotes, never in comments."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from rosenblatt import limits
from rosenblatt.exports.formula import Axis, Formula, Lookup, Straight
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import NO_NUMBER
from rosenblatt.messages import Message, Refusal
from rosenblatt.model.model import Model
from rosenblatt.tables.encoding import DAYS_AN_ERA, DAYS_TO_1970, MINUTES_A_DAY, Kind

Array = np.ndarray
_SUMMED = 50  # terms between brackets, since databases limit an expression's depth
_LEAST_LOGIT = -700  # below which some databases call EXP's underflow an error
_CELLS_AT_ONCE = 500  # PostgreSQL allows 1,664 entries in one SELECT
_POSTGRES_COLUMNS = 1_600
_FIRST_DAY = "CAST('1970-01-01' AS DATE)"
_HAS_DATES = f"CAST('1970-01-02' AS DATE) - {_FIRST_DAY} = 1"  # false in SQLite alone
WORKING_SCORE = "rosenblatt score"  # a name that no table is likely to have


def quoted(text: str, mark: str = "'") -> str:
    if "\0" in text or (mark == '"' and not text):
        raise Refusal("sql_name", name=text)
    return mark + text.replace(mark, mark * 2) + mark


def identifier(text: str) -> str:
    return quoted(text, '"')


def literal(value: Any) -> str:
    """With an exponent, which makes it a float and no decimal."""
    text = repr(float(value))
    text = text if "e" in text else f"{text}e0"
    return f"({text})" if text[0] == "-" else text


def total_of(terms: Sequence[str], between: str = " + ") -> str:
    if len(terms) <= _SUMMED:
        return between.join(terms)
    groups = [f"({between.join(terms[n : n + _SUMMED])})" for n in range(0, len(terms), _SUMMED)]
    return total_of(groups, between)


def case(branches: Sequence[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    if not branches:
        return otherwise
    whens = [f"WHEN {test} THEN {result}" for test, result in branches]
    return " ".join(filter(None, ["CASE", subject, *whens, "ELSE", otherwise, "END"]))


def _digits(text: str, start: int, count: int) -> str:
    return f"CAST(COALESCE(NULLIF(SUBSTRING({text}, {start}, {count}), ''), '0') AS INTEGER)"


class _Cells:
    """The columns, read once under short names."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula
        self.read = dict[str, str]()
        self._numbers = {column.name: n for n, column in enumerate(formula.columns)}

    def _text(self, column: Any) -> str:
        return f'TRIM(CAST("input".{identifier(column.name)} AS VARCHAR))'

    def _is_gap(self, column: Any) -> str:
        """Return the test for a gap in a column of numbers or dates."""
        gaps = ", ".join(map(quoted, [*self._formula.gaps, *NO_NUMBER]))
        test = f"COALESCE(LOWER({self._text(column)}), '') IN ({gaps})"
        if column.kind == "date" or not self._formula.gap_numbers:
            return test
        codes = ", ".join(map(literal, self._formula.gap_numbers))
        return case([(test, "TRUE")], f"{self._float(column)} IN ({codes})")

    def _float(self, column: Any) -> str:
        return f'CAST("input".{identifier(column.name)} AS DOUBLE PRECISION)'

    def _moment(self, column: Any) -> str:
        return f'CAST("input".{identifier(column.name)} AS TIMESTAMP)'

    def _minute(self, column: Any) -> str:
        """Return the minute of the day."""
        time = f"CAST(CAST({self._moment(column)} AS TIME) AS VARCHAR)"
        clock = case([(_HAS_DATES, time)], f"SUBSTRING({self._text(column)}, 12)")
        return f"(60 * {_digits(clock, 1, 2)} + {_digits(clock, 4, 2)})"

    def _day(self, column: Any) -> str:
        """Return the days since 1970. A date's text depends on the session, so only SQLite's is read."""
        year, month, day = (_digits(self._text(column), *place) for place in ((1, 4), (6, 2), (9, 2)))
        year = f"({year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END)"  # that begins in March
        leaps = f"FLOOR({year} / 4e0) - FLOOR({year} / 100e0) + FLOOR({year} / 400e0)"
        within = f"FLOOR((153 * MOD({month} + 9, 12) + 2) / 5e0) + {day} - 1"
        by_digits = f"CAST(365 * {year} + {leaps} + {within} - {DAYS_TO_1970} AS INTEGER)"
        return case([(_HAS_DATES, f"CAST({self._moment(column)} AS DATE) - {_FIRST_DAY}")], by_digits)

    def _month(self, column: Any) -> str:
        """Return the month from 0, by Hinnant's civil_from_days."""
        day = f"SELECT MOD({self._day(column)} + {DAYS_TO_1970}, {DAYS_AN_ERA}) AS d"
        leaps = "FLOOR(d / 1460e0) - FLOOR(d / 36524e0) + FLOOR(d / 146096e0)"
        year = f"SELECT d, FLOOR((d - ({leaps})) / 365e0) AS y FROM ({day} LIMIT 1) AS days"
        within = "(d - 365 * y - FLOOR(y / 4e0) + FLOOR(y / 100e0))"
        return (
            f"(SELECT MOD(CAST(FLOOR((5 * {within} + 2) / 153e0) AS INTEGER) + 2, 12) FROM ({year}) AS years)"
        )

    def _reading(self, kind: Kind, column: Any) -> str:
        if kind == Kind.CATEGORY:
            spellings = [(quoted(text), str(n)) for text, n in self._formula.spellings(column).items()]
            return case(spellings, "-1", f"COALESCE({self._text(column)}, '')")
        if kind == Kind.GAP:
            return case([(self._is_gap(column), "0")], "-1")
        if kind == Kind.MONTH:
            known = self._month(column)
        elif kind == Kind.WEEKDAY:
            known = f"MOD(MOD({self._day(column)}, 7) + 10, 7)"  # 1970 began on a Thursday
        elif kind == Kind.HOUR:
            known = case([(f"{self._minute(column)} = 0", "-1")], f"FLOOR({self._minute(column)} / 60e0)")
        elif column.kind == "date":
            known = f"{self._day(column)} + {self._minute(column)} / {MINUTES_A_DAY}e0"
        else:
            known = self._float(column)
        gap = "-1"
        if kind == Kind.KNOTS:
            gap = "NULL" if column.required else literal(column.mean)
        return case([(self._is_gap(column), gap)], known)

    def of(self, kind: Kind, name: str) -> str:
        """A number with its gaps filled for KNOTS; for other kinds a number from 0, or -1."""
        n = self._numbers[name]
        short = f"{'x' if kind == Kind.KNOTS else kind.name.lower()}_{n + 1}"
        if short not in self.read:
            self.read[short] = self._reading(kind, self._formula.columns[n])
        return f"cells.{short}"


def _looked_up(cells: _Cells, axes: Sequence[Axis], values: Array) -> str:
    if not axes or (values == values.flat[0]).all():
        return literal(values.flat[0])
    (axis, *inner) = axes
    x = cells.of(axes[0].kind, axes[0].column)
    last = _looked_up(cells, inner, values[-1])
    if axis.kind == Kind.KNOTS:
        branches = [(f"{x} <= {literal(axis.knots[0])}", _looked_up(cells, inner, values[0]))]
        for n, (left, right) in enumerate(zip(axis.knots, axis.knots[1:])):
            slope = _looked_up(cells, inner, (values[n + 1] - values[n]) / (right - left))
            line = f"{_looked_up(cells, inner, values[n])} + ({x} - {literal(left)}) * {slope}"
            branches.append((f"{x} < {literal(right)}", line))
        return case(branches, last)
    members = defaultdict(list)
    for number, place in enumerate(range(axis.size - 1) if axis.places is None else axis.places):
        members[place].append(str(number))
    tests = {
        place: f"{x} = {numbers[0]}" if len(numbers) == 1 else f"{x} IN ({', '.join(numbers)})"
        for place, numbers in members.items()
    }
    return case([(test, _looked_up(cells, inner, values[place])) for place, test in tests.items()], last)


def _part(cells: _Cells, part: Straight | Lookup, output: int, sign: int) -> str:
    if isinstance(part, Lookup):
        return _looked_up(cells, part.axes, sign * part.values[..., output])
    code = part.code
    x = cells.of(Kind.KNOTS, part.code.column)
    return f"({x} - {literal(code.shift)}) / {literal(code.scale)} * {literal(sign * part.weights[output])}"


def _with_cells(terms: list[str], cells: _Cells) -> str:
    total = total_of(terms, "\n      + ")
    if not cells.read:
        return total
    read = ",\n      ".join(f"{reading} AS {short}" for short, reading in cells.read.items())
    # Without the LIMIT, PostgreSQL would read a cell anew at each use.
    return f"(SELECT {total}\n    FROM (SELECT\n      {read}\n    LIMIT 1) AS cells)"


def score_of(formula: Formula, output: int, sign: int = 1) -> str:
    cells = _Cells(formula)
    terms = [literal(sign * formula.bias[output])]
    sums = []
    for part in formula.parts:
        if len(cells.read) >= _CELLS_AT_ONCE:
            sums.append(_with_cells(terms, cells))
            cells = _Cells(formula)
            terms = []
        terms.append(_part(cells, part, output, sign))
    return total_of([*sums, _with_cells(terms, cells)])


def exponential(logit: str) -> str:
    return case([(f"{logit} < {_LEAST_LOGIT}", "0e0")], f"EXP({logit})")


def clipped(value: str, low: float, high: float) -> str:
    return case(
        [(f"{value} < {literal(low)}", literal(low)), (f"{value} > {literal(high)}", literal(high))], value
    )


def _answer_prefix(model: Model, formula: Formula) -> str:
    """Return what to put before the answers' names, so that none is also a column's name."""
    taken = set(map(key, formula.header))
    answers = model.task.presenter.sql.ANSWERS
    goal = model.task.standing_goal
    prefix = "model_" if goal and goal.marks_sure_rows and "sure" in taken else ""
    while any(name.startswith(prefix + answer) for name in taken for answer in answers):
        prefix += "model_"
    return prefix


def query(model: Model, table: str) -> str:
    limits.check(model.task.strata, limits.SQL_CLASSES, Message("many_sql_classes"))
    formula = Formula.of(model, model.explanation.linear_weights)
    prefix = _answer_prefix(model, formula)
    scores, answers = model.task.presenter.sql.expressions(model, formula)
    if (columns := len(formula.columns) + 2 * len(scores) + len(answers)) > _POSTGRES_COLUMNS:
        warnings.warn(str(Message("wide_sql", count=columns, limit=_POSTGRES_COLUMNS)), stacklevel=4)
    inner = ",\n  ".join(f"{value} AS {name}" for name, value in scores.items())
    outer = ",\n  ".join(f"{value} AS {identifier(prefix + name)}" for name, value in answers.items())
    # The answers come first: of two columns with one name, SQLite and DuckDB take the earlier.
    return (
        "-- Written by rosenblatt export. It gives the model's answers, and the table's rows.\n"
        f"SELECT\n  {outer},\n  scored.*\n"
        "FROM (SELECT\n"
        "  -- The window adds nothing. It keeps a score from being worked out anew at each use.\n"
        f'  0 * ROW_NUMBER() OVER () + {inner},\n  "input".*\n'
        f'  FROM {".".join(map(identifier, table.split(".")))} AS "input"\n'
        ") AS scored\n"
    )
