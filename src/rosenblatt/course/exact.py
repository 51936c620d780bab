"""Numbers as fractions, and labels as ±1. Here 0.1 is 1/10, not the float nearest to it."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

from rosenblatt import limits
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.rule import lone_sign

Vector = tuple[Fraction, ...]
Number = Fraction | float  # a float where no fraction is exact, as after a sigmoid
Values = tuple[Number, ...]
# A rule passes each value that it works out through a ``Write``, with its name, and goes on with what it gets
# back. So a table can record the value, and marking can put a student's own in its place.
Write = Callable[[str, Any], Any]
_NUMBER = re.compile(r"[+-]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)(?:[eE]([+-]?\d+))?)", re.ASCII)
_LONGEST_FRACTION = 10**20  # in a run that may round, a fraction with more digits than this becomes a float
_LARGEST = 1e100  # so that a product of two numbers is still a float


def unchanged(name: str, value: Any) -> Any:
    return value


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """Apply ``change`` to a number, or to each number in a vector, a matrix or a layer."""
    if not isinstance(value, tuple):
        return change(value)
    parts = [mapped(change, part) if isinstance(part, tuple) else change(part) for part in value]
    return tuple(parts) if type(value) is tuple else type(value)(*parts)


def leaves(value: Any) -> list[Number]:
    """Return the numbers in a vector, a matrix or a list of layers, in order."""
    return [leaf for part in value for leaf in leaves(part)] if isinstance(value, tuple | list) else [value]


def _shortened(value: Number) -> Number:
    if not math.fabs(value) < _LARGEST:
        raise Refusal("diverged_trace")
    return float(value) if type(value) is Fraction and value.denominator > _LONGEST_FRACTION else value


def shortening(write: Write) -> Write:
    """Wrap ``write`` for gradient descent, whose fractions grow at every step and which may diverge."""
    return lambda name, value: write(name, mapped(_shortened, value))


def items(text: str) -> list[str]:
    """Split a typed list, such as "1,2" or "(1 2)", into its items."""
    return re.findall(r"[^\s,;()\[\]]+", text)


def rows(text: str) -> list[list[str]]:
    """Split a typed matrix, such as "1,2;3,4" or "[[1, 2], [3, 4]]", into its rows of items."""
    return list(filter(None, map(items, re.split(r";|[\])][\s,]*[\[(]", text))))


def fraction(value: object, what: str | Place) -> Fraction:
    if isinstance(value, int | Fraction):
        number = Fraction(value)
    else:
        text = unicodedata.normalize("NFKC", str(value).replace("²", "^"))  # or 2² would become 22
        text = text.strip().replace("−", "-").replace("⁄", "/")
        text = {"True": "1", "False": "0"}.get(text, re.sub(" */ *", "/", text))
        match = _NUMBER.fullmatch(text)
        if not match:
            raise Refusal("not_exact", place=what, value=value)
        # The length is checked first, because converting 1e999999999 would never end.
        long = len(text) > 3 * limits.TRACE_DIGITS or abs(int(match[3] or 0)) > 3 * limits.TRACE_DIGITS
        number = Fraction(10**limits.TRACE_DIGITS if long else text)
    if max(abs(number.numerator), number.denominator) >= 10**limits.TRACE_DIGITS:
        raise Refusal("long_number", place=what, limit=limits.TRACE_DIGITS)
    return number


def vector(values: object, what: str) -> Vector:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"{what} must be a list of numbers, not {values!r}.")
    return tuple(fraction(value, what) for value in values)


def matrix(X: Any) -> list[Vector]:
    """Return the rows of a list, an array or a frame as fractions. A flat list is one row."""
    X = X.to_numpy() if hasattr(X, "to_numpy") else X.toarray() if hasattr(X, "toarray") else X
    rows = list(X)
    if rows and (isinstance(rows[0], str) or not isinstance(rows[0], Iterable)):
        rows = [rows]
    if not rows or not len(rows[0]):
        raise ValueError("X has no rows, or no features.")
    limits.check(len(rows) * len(rows[0]), limits.TRACE_CELLS, Message("many_numbers"))
    exact = [vector(row, f"X, row {n}") for n, row in enumerate(rows)]
    common = 1
    for n, row in enumerate(exact):
        if len(row) != len(exact[0]):
            raise ValueError(f"X, row {n}: its length is {len(row)}, but the first row's is {len(exact[0])}.")
        common = math.lcm(common, *(x.denominator for x in row))
        limits.check(common.bit_length() * 3 // 10, 5 * limits.TRACE_DIGITS, Message("many_digits"))
    return exact


def labels_of(y: Any, rows: int) -> list:
    y = y.tolist() if hasattr(y, "tolist") else y
    labels = [y] if isinstance(y, str) or not isinstance(y, Iterable) else list(y)
    if len(labels) != rows:
        raise ValueError(f"There are {rows} rows but {len(labels)} labels.")
    if any(label is None or label != label or isinstance(label, list) for label in labels):
        raise ValueError("y must have one label for each row, and none missing.")
    return labels


def classes_of(labels: Sequence) -> list:
    try:
        return sorted(set(labels))
    except TypeError:
        raise ValueError("y mixes labels of types that do not sort.") from None


def signs(labels: Sequence, positive: object) -> dict[object, int]:
    """Map each of two labels to -1 or +1. Unless ``positive`` names it, the later one is +1."""
    classes = classes_of(labels)
    if len(classes) > 2:
        raise Refusal("trace_classes", classes=len(classes), names=classes)
    if positive is None:
        return dict(zip(classes, (-1, 1) if len(classes) == 2 else [lone_sign(classes[0])]))
    if positive not in classes and len(classes) == 2:
        raise Refusal("unknown_positive", name=positive, names=classes)
    return {label: 1 if label == positive else -1 for label in sorted(classes, key=lambda c: c == positive)}
