"""Writing SQL literals, names and small expressions that mean the same in PostgreSQL, DuckDB and SQLite."""

from collections.abc import Iterable, Sequence
from math import isfinite
from typing import Any

from rosenblatt.messages import Refusal

DIGITS = "0123456789"
INPUT = '"rosenblatt input"'  # the user's table, with its rows numbered
_MOST_SUMMANDS = 50  # between one pair of brackets, since databases limit an expression's depth
_LEAST_LOGIT = -700  # below which some databases call EXP's underflow an error


def quoted(text: str, mark: str = "'") -> str:
    """Return text as an SQL string literal, with its quotation marks escaped. Refuse a NUL character."""
    if "\0" in text:
        raise Refusal("sql_name", name=text)
    return mark + text.replace(mark, mark * 2) + mark


def identifier(text: str) -> str:
    """Return a column's or table's name as a quoted SQL identifier. Refuse an empty name."""
    if not text:
        raise Refusal("sql_name", name=text)
    return quoted(text, '"')


def literal(value: Any) -> str:
    """Return a number as an SQL literal, in brackets if it is negative.

    It always has an exponent, which makes a database take it as a float and not as a decimal.
    """
    text = repr(float(value))
    if "e" not in text:
        text += "e0"
    return f"({text})" if text.startswith("-") else text


def total_of(summands: Sequence[str], plus: str = " + ") -> str:
    """Return the SQL sum of expressions, joined by ``plus``. A long sum is split into bracketed groups."""
    if len(summands) <= _MOST_SUMMANDS:
        return plus.join(summands)
    groups = []
    for start in range(0, len(summands), _MOST_SUMMANDS):
        group = plus.join(summands[start : start + _MOST_SUMMANDS])
        groups.append(f"({group})")
    return total_of(groups, plus)


def case(branches: Sequence[tuple[str, str]], otherwise: str, subject: str = "") -> str:
    """Return an SQL CASE with a WHEN for each (condition, result) pair, and ``otherwise`` as its ELSE.

    If a ``subject`` is given, each condition is a value to compare it with.
    """
    if not branches:
        return otherwise
    opening = f"CASE {subject}" if subject else "CASE"
    whens = " ".join(f"WHEN {condition} THEN {result}" for condition, result in branches)
    return f"{opening} {whens} ELSE {otherwise} END"


def exponential(logit: str) -> str:
    """Return the SQL for EXP of an expression, giving 0 where a database would fail with an underflow."""
    return case([(f"{logit} < {_LEAST_LOGIT}", "0e0")], f"EXP({logit})")


def clipped(value: str, low: float, high: float) -> str:
    """Return the SQL that keeps the expression ``value`` between ``low`` and ``high``, if they are finite."""
    limits = [("<", low), (">", high)]
    branches = [(f"{value} {sign} {literal(end)}", literal(end)) for sign, end in limits if isfinite(end)]
    return case(branches, value)


def operand(value: float) -> str:
    """Return a number as SQL for use in a very long expression, wrapped in an ABS that keeps its value.

    SQLite compares each bare constant with all those before it, which takes quadratic time. It skips that for
    a function's result.
    """
    size = f"ABS({literal(abs(value))})"
    return f"(-{size})" if value < 0 else size


def is_among(text: str, choices: Iterable[str]) -> str:
    """Return the SQL condition that the expression ``text`` is one of some strings."""
    listed = ", ".join(quoted(choice) for choice in dict.fromkeys(choices))
    return f"{text} IN ({listed})" if listed else "FALSE"


def cell(name: str) -> str:
    """Return the SQL for the cell of a column of the user's table."""
    return f"{INPUT}.{identifier(name)}"  # SQLite would take a missing column's name alone for a string


def cell_text(name: str) -> str:
    """Return the SQL for a column's cell as text, without spaces around it. NULL becomes ''."""
    return f"COALESCE(TRIM(CAST({cell(name)} AS VARCHAR)), '')"


def in_type_of(name: str, text: str) -> str:
    """Return the SQL that converts ``text`` to the type of the column ``name``, and then back to text.

    The result reveals the column's type: '+0' comes back as '0' from a column of integers. A CASE forces the
    conversion, since its branches must share a type. SQLite returns the text unchanged.
    """
    return f"CAST(CASE WHEN FALSE THEN {cell(name)} ELSE {quoted(text)} END AS VARCHAR)"


def without_end(text: str, end: str) -> str:
    """Return the SQL for the expression ``text`` without its last characters, which are ``end``."""
    return f"SUBSTRING({text}, 1, LENGTH({text}) - LENGTH({end}))"


def are_digits(text: str) -> str:
    """Return the SQL condition that the expression ``text`` has no character but digits."""
    return f"LTRIM({text}, '{DIGITS}') = ''"
