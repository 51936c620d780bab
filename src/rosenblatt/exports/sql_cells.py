"""The SQL that reads a row's cells as a model needs them: as numbers, categories and parts of dates.

The row is that of a table aliased as "input".
"""

from typing import Any

from rosenblatt.exports.formula import Formula
from rosenblatt.exports.sql_dates import cell_text, minutes_since_1970
from rosenblatt.exports.sql_syntax import case, identifier, literal, quoted
from rosenblatt.formats.spelling.numbers import DASHES
from rosenblatt.formats.table import NO_NUMBER
from rosenblatt.tables.columns import Column, DateColumn, NumberColumn
from rosenblatt.tables.encoding import DAYS_AN_ERA, DAYS_TO_1970, MINUTES_A_DAY, Kind

_NO_PLACE = "-1"  # matches no WHEN of a lookup, and so selects the last position on its axis


def _cast(column: Column, sql_type: str) -> str:
    """Return the SQL for a column's cell, converted to an SQL type."""
    return f'CAST("input".{identifier(column.name)} AS {sql_type})'


def _text(column: Column) -> str:
    """Return the SQL for a column's cell as text, without spaces around it."""
    return cell_text(column.name)


def _zero_dashes(column: Column) -> tuple[str, ...]:
    """Return the dashes that are 0 in a column."""
    return DASHES if isinstance(column, NumberColumn) and column.zero_dashes == "all" else ()


def _float(column: Column) -> str:
    """Return the SQL for a column's cell as a floating-point number."""
    zeros = [(quoted(dash), "0") for dash in _zero_dashes(column)]
    return case(zeros, _cast(column, "DOUBLE PRECISION"), subject=_text(column))


def _minutes(column: Column) -> str:
    """Return the SQL name of a date column's minutes since 1970, which ``CellReader.source`` defines."""
    return f"dates.{identifier(column.name)}"


def _minute_of_day(column: Column) -> str:
    """Return the SQL for the minutes since midnight in a date column's cell."""
    return f"MOD(MOD({_minutes(column)}, {MINUTES_A_DAY}) + {MINUTES_A_DAY}, {MINUTES_A_DAY})"


def _days_since_1970(column: Column) -> str:
    """Return the SQL for the whole days since 1970 in a date column's cell."""
    return f"CAST(FLOOR({_minutes(column)} / {MINUTES_A_DAY}e0) AS INTEGER)"


def _month(column: Column) -> str:
    """Return the SQL for the month of a date column's cell, with January as 0."""
    # Hinnant's civil_from_days. d is the day and y the year within an era of 400 years that begin in March.
    select_day = f"SELECT MOD({_days_since_1970(column)} + {DAYS_TO_1970}, {DAYS_AN_ERA}) AS d"
    leap_days = "FLOOR(d / 1460e0) - FLOOR(d / 36524e0) + FLOOR(d / 146096e0)"
    select_year = f"SELECT d, FLOOR((d - ({leap_days})) / 365e0) AS y FROM ({select_day} LIMIT 1) AS days"
    day_of_year = "(d - 365 * y - FLOOR(y / 4e0) + FLOOR(y / 100e0))"
    months_since_march = f"CAST(FLOOR((5 * {day_of_year} + 2) / 153e0) AS INTEGER)"
    return f"(SELECT MOD({months_since_march} + 2, 12) FROM ({select_year}) AS years)"


def _calendar_part(kind: Kind, column: Column) -> str:
    """Return the SQL for the month, weekday or hour of a date column's cell, counted from 0.

    Midnight has no hour, and gives -1.
    """
    if kind == Kind.MONTH:
        return _month(column)
    if kind == Kind.WEEKDAY:
        # 1970 began on a Thursday, which is day 3. Another 7 makes up for a negative MOD before 1970.
        return f"MOD(MOD({_days_since_1970(column)}, 7) + 10, 7)"
    minute = _minute_of_day(column)
    return case([(f"{minute} = 0", _NO_PLACE)], f"FLOOR({minute} / 60e0)")


def _number(column: Column) -> str:
    """Return the SQL for a cell that is no gap as a number. A date is in days since 1970, with a fraction."""
    if column.kind == "date":
        return f"CAST({_minutes(column)} AS DOUBLE PRECISION) / {MINUTES_A_DAY}"
    return _float(column)


def _is_stray(column: NumberColumn) -> str:
    """Return the SQL condition that a cell, which is no gap, lies beyond one of its column's fences."""
    fences = (("<", column.low_fence), (">", column.high_fence))
    return " OR ".join(f"{_number(column)} {sign} {literal(at)}" for sign, at in fences if at is not None)


class CellReader:
    """Collects the readings of cells that a score needs, so that a subquery named "cells" makes each once."""

    def __init__(self, formula: Formula) -> None:
        self.definitions: dict[str, str] = {}  # the SQL of each reading so far, by its alias
        self._dates: dict[str, DateColumn] = {}  # the date columns among those readings, by name
        self._formula = formula
        self._position_of = {column.name: n for n, column in enumerate(formula.columns)}

    def _is_gap(self, column: Column) -> str:
        """Return the SQL condition that a number or date column's cell is missing."""
        placeholders = [text for text in NO_NUMBER if text not in _zero_dashes(column)]
        gap_texts = ", ".join(quoted(text) for text in [*self._formula.gaps, *placeholders])
        is_gap_text = f"COALESCE(LOWER({_text(column)}), '') IN ({gap_texts})"
        if isinstance(column, DateColumn) and column.parts:
            parts = [f"COALESCE(LOWER({cell_text(name)}), '') IN ({gap_texts})" for name in column.parts]
            lacks_part = f"LENGTH({_text(column)}) < 10 AND ({' OR '.join(parts)})"
            return f"({is_gap_text} OR {lacks_part})"
        if column.kind == "date" or not self._formula.gap_numbers:
            return is_gap_text
        gap_numbers = ", ".join(literal(number) for number in self._formula.gap_numbers)
        # Unlike OR, a CASE makes sure that a word such as NA is never cast to a number.
        return case([(is_gap_text, "TRUE")], f"{_float(column)} IN ({gap_numbers})")

    def _definition(self, kind: Kind, column: Any, period: float) -> str:
        """Return the SQL that reads a column's cell for a lookup axis of ``kind``, gaps included."""
        if kind == Kind.CATEGORY:
            spellings = self._formula.spellings(column)
            branches = [(quoted(text), str(number)) for text, number in spellings.items()]
            return case(branches, _NO_PLACE, subject=f"COALESCE({_text(column)}, '')")
        is_gap = self._is_gap(column)
        if isinstance(column, DateColumn):
            self._dates[column.name] = column
            is_gap = f"{_minutes(column)} IS NULL"
        if column.low_fence is not None or column.high_fence is not None:
            is_gap = case([(is_gap, "TRUE")], _is_stray(column))
        if kind == Kind.GAP:
            return case([(is_gap, "0")], _NO_PLACE)
        if kind == Kind.KNOTS:
            fill = "NULL" if column.required else literal(column.mean)
            return case([(is_gap, fill)], _number(column))
        if kind == Kind.CYCLE:
            days = _number(column)
            phase = f"{days} - FLOOR({days} / {literal(period)}) * {literal(period)}"
            return case([(is_gap, literal(period + 1))], phase)
        if kind == Kind.DAYS:
            return _days_since_1970(column)
        return case([(is_gap, _NO_PLACE)], _calendar_part(kind, column))

    def reference(self, kind: Kind, name: str, period: float = 0.0) -> str:
        """Return an SQL name such as ``cells.month_3`` for a reading of a column, which is defined once.

        For the kind KNOTS the reading is the cell's number, with a gap filled in. For any other kind it is
        the number of a category, month and so on, counted from 0, or -1 if the cell has none. CYCLE reads a
        date modulo ``period``, and DAYS reads its whole days since 1970.
        """
        position = self._position_of[name]
        prefix = "x" if kind == Kind.KNOTS else kind.name.lower()
        if period:
            prefix += f"{period:.0f}"
        alias = f"{prefix}_{position + 1}"
        if alias not in self.definitions:
            self.definitions[alias] = self._definition(kind, self._formula.columns[position], period)
        return f"cells.{alias}"

    @property
    def source(self) -> str:
        """The FROM clause under the definitions, which reads each date once. It is empty without dates."""
        readings = [
            f"{minutes_since_1970(column, self._is_gap(column))} AS {identifier(name)}"
            for name, column in self._dates.items()
        ]
        return f"FROM (SELECT {', '.join(readings)} LIMIT 1) AS dates " if readings else ""
