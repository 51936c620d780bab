"""Reading users' numbers as fractions. Here 0.1 is 1/10, not the float nearest to it."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, TypeGuard

import numpy as np

from rosenblatt import limits
from rosenblatt.course.rules.values import Vector
from rosenblatt.messages import Message, Place, Refusal

_NUMBER = re.compile(r"[+-]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)(?:[eE](?P<exponent>[+-]?\d+))?)", re.ASCII)
_BOOLEANS = {"True": "1", "False": "0"}


def is_list(value: object) -> TypeGuard[Iterable]:
    """Return whether a value is a collection of items, such as a list or an array. Text is not."""
    return isinstance(value, Iterable) and not isinstance(value, str)


def is_nested(value: object) -> TypeGuard[Sequence]:
    """Return whether a value is a non-empty list of lists, such as a weight vector for each class."""
    return isinstance(value, list | tuple) and len(value) > 0 and all(map(is_list, value))


def split_items(text: str) -> list[str]:
    """Split a typed list, such as "1,2" or "(1 2)", into its items."""
    return re.findall(r"[^\s,;()\[\]]+", text)


def split_rows(text: str) -> list[list[str]]:
    """Split a typed matrix, such as "1,2;3,4" or "[[1, 2], [3, 4]]", into its rows of items."""
    rows = map(split_items, re.split(r";|[\])][\s,]*[\[(]", text))
    return [row for row in rows if row]


def _parse(value: object, where: str | Place) -> Fraction:
    """Return the fraction that ``str(value)`` spells. ``where`` names the value's source in errors."""
    text = str(value).replace("²", "^")  # or normalising would turn 2² into 22
    text = unicodedata.normalize("NFKC", text).strip()
    text = text.replace("−", "-").replace("⁄", "/")
    text = re.sub(" */ *", "/", text)
    text = _BOOLEANS.get(text, text)
    match = _NUMBER.fullmatch(text)
    if not match:
        raise Refusal("not_exact", place=where, value=value)
    # The size is checked first, because converting 1e999999999 would never end.
    most_digits = 3 * limits.TRACE_DIGITS
    if len(text) > most_digits or abs(int(match["exponent"] or 0)) > most_digits:
        raise Refusal("long_number", place=where, limit=limits.TRACE_DIGITS)
    return Fraction(text)


def fraction(value: object, where: str | Place) -> Fraction:
    """Return a number, or text such as "1/3", as a fraction. ``where`` names its flag or cell in errors."""
    number = Fraction(value) if isinstance(value, int | Fraction) else _parse(value, where)
    if max(abs(number.numerator), number.denominator) >= 10**limits.TRACE_DIGITS:
        raise Refusal("long_number", place=where, limit=limits.TRACE_DIGITS)
    return number


def vector(values: Any, where: str) -> Vector:
    """Return a list of numbers as a tuple of fractions. ``where`` names its flag or row in errors."""
    if not is_list(values):
        raise ValueError(f"{where} must be a list of numbers, not {values!r}.")
    return tuple(fraction(value, where) for value in values)


def matrix(X: Any) -> list[Vector]:
    """Return the rows of a list, an array or a data frame as fractions. A flat list is one row."""
    if hasattr(X, "to_numpy"):
        X = X.to_numpy()
    elif hasattr(X, "toarray"):
        X = X.toarray()
    rows = list(X)
    if rows and not is_list(rows[0]):
        rows = [rows]
    if not rows or len(rows[0]) == 0:
        raise ValueError("X has no rows, or no features.")
    limits.check(len(rows) * len(rows[0]), limits.TRACE_CELLS, Message("many_numbers"))
    exact_rows = [vector(row, f"X, row {n}") for n, row in enumerate(rows)]
    width = len(exact_rows[0])
    common_denominator = 1
    for n, row in enumerate(exact_rows):
        if len(row) != width:
            raise ValueError(f"X, row {n}: its length is {len(row)}, but the first row's is {width}.")
        # A sum of rows may need this denominator, so its length bounds the cost of a step.
        common_denominator = math.lcm(common_denominator, *(x.denominator for x in row))
        digits = common_denominator.bit_length() * 3 // 10  # a bit is about 0.3 decimal digits
        limits.check(digits, 5 * limits.TRACE_DIGITS, Message("many_digits"))
    return exact_rows


def dense_floats(X: Any) -> np.ndarray:
    """Return a list of rows, a data frame or a sparse matrix as a NumPy array of floats."""
    if hasattr(X, "toarray"):
        X = X.toarray()
    return np.array(X, float)


def column_names(X: Any) -> tuple[str, ...]:
    """Return the column names of a data frame, or an empty tuple for a list or an array."""
    return tuple(map(str, getattr(X, "columns", ())))
