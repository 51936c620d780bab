"""The choices that define a learning rule, and checks of the settings that users give.

The engine and the course share this module. In each check, ``name`` is the flag or keyword to blame.
"""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Literal, get_args

from rosenblatt.messages import Message, Refusal

Update = Literal["margin", "error"]  # when y·s <= min_margin, or when the prediction is wrong
Tie = Literal["negative", "positive"]  # the prediction at a score of 0
Init = Literal["zeros", "normal"]
Language = Literal["en", "ko"]
MultiClass = Literal["joint", "ovr"]
Penalty = Literal["l2", "l1", "elasticnet"]
Hinge = Literal["hinge", "squared_hinge"]
KernelName = Literal["rbf", "poly", "linear"]


def check_choice(name: str, value: object, choices: Any) -> None:
    """Refuse a value that is not among ``choices``: a ``Literal`` or a collection of strings."""
    allowed: Collection[str] = get_args(choices) or choices
    if not isinstance(value, str) or value not in allowed:
        raise Refusal("bad_choice", name=name, allowed=list(allowed), value=repr(value))


def check_count(name: str, value: object, least: int = 1) -> None:
    """Refuse a setting that is not a whole number of at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise Refusal("bad_count", name=name, least=least, value=repr(value))


def check_number(name: str, value: Any, *, zero: bool = False, below: float = math.inf) -> None:
    """Refuse a setting that is not a positive number less than ``below``. If ``zero``, allow 0 too."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and 0 < value < below:
        return
    if is_number and zero and value == 0:
        return
    span = Message("from_zero") if zero else Message("above_zero")
    if below < math.inf:
        span = Message("and_below", span=span, below=below)
    raise Refusal("bad_number", name=name, span=span, value=repr(value))


def check_probability(name: str, value: object) -> None:
    """Refuse a setting that is not a number from 0 to 1."""
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise Refusal("bad_probability", name=name, value=repr(value))


def check_flag(name: str, value: object) -> None:
    """Refuse a setting that is neither True nor False."""
    if value not in (True, False):
        raise ValueError(f"{name} must be True or False, not {value!r}.")


def lone_sign(label: object) -> int:
    """Return the sign to give the only class in the data: -1 for the labels -1, 0 and False, else +1."""
    return -1 if label in (-1, 0) else 1


def sign_of(text: str) -> int | None:
    """Return 1 for the label "+", -1 for the label "-", and None for any other."""
    return {"+": 1, "-": -1, "−": -1}.get(text)
