"""The numbers that the rules work on, and the hook through which a rule reports each value."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from rosenblatt.messages import Refusal

Vector = tuple[Fraction, ...]
Number = Fraction | float  # a float where no fraction is exact, as after a sigmoid
Values = tuple[Number, ...]
# A rule passes each value that it works out through a ``Write``, with its name, and goes on with what it gets
# back. So a table can record the value, and marking can put a student's value in its place.
Write = Callable[[str, Any], Any]

_LARGEST_DENOMINATOR = 10**20  # in a run that may round, a longer fraction becomes a float
_LARGEST_VALUE = 1e100  # so that a product of two numbers is still a finite float


def unchanged(name: str, value: Any) -> Any:
    """Return ``value``. This is the default ``Write`` hook, which neither records nor replaces anything."""
    return value


def mapped(change: Callable[[Any], Any], value: Any) -> Any:
    """Apply ``change`` to a number, or to each number in nested tuples, and keep the tuples' shape."""
    if not isinstance(value, tuple):
        return change(value)
    parts = [mapped(change, part) if isinstance(part, tuple) else change(part) for part in value]
    if type(value) is tuple:
        return tuple(parts)
    return type(value)(*parts)  # a named tuple, such as a layer


def flattened(value: Any) -> list[Any]:
    """Return the items of nested lists and tuples, such as a matrix or a network's layers, as one list."""
    if not isinstance(value, tuple | list):
        return [value]
    return [item for part in value for item in flattened(part)]


def are_proportional(vector: Vector, other: Vector) -> bool:
    """Return whether one vector is a multiple of the other. As (w, b), they then give the same boundary."""
    pairs = list(zip(vector, other))
    return all(a * d == b * c for a, b in pairs for c, d in pairs)


def _shortened(value: Number) -> Number:
    """Return a very long fraction as a float, and any other number as it is. Refuse a huge number."""
    if not math.fabs(value) < _LARGEST_VALUE:  # written so, NaN is refused too
        raise Refusal("diverged_trace")
    if type(value) is Fraction and value.denominator > _LARGEST_DENOMINATOR:
        return float(value)
    return value


def shortening(write: Write) -> Write:
    """Wrap a ``Write`` hook so that very long fractions become floats, and a diverging run is refused.

    Gradient descent needs this, because its fractions gain digits at every step.
    """
    return lambda name, value: write(name, mapped(_shortened, value))
