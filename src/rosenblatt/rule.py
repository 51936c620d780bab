"""The conventions on which courses and libraries differ, shared by the engine and the lessons."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Literal, get_args

Update = Literal["margin", "error"]  # when y·s <= min_margin, or when the prediction is wrong
Tie = Literal["negative", "positive"]  # the prediction at a score of 0
Init = Literal["zeros", "normal"]
Language = Literal["en", "ko"]
MultiClass = Literal["joint", "ovr"]


def check_choice(name: str, value: Any, choices: Any) -> None:
    """Refuse a value that is not among ``choices``: a ``Literal`` or a collection of strings."""
    allowed: Collection[str] = get_args(choices) or choices
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be {' or '.join(map(repr, allowed))}, not {value!r}.")


def check_count(name: str, value: Any, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_number(name: str, value: Any, *, zero: bool = False, below: float = math.inf) -> None:
    """Refuse all but a finite number above 0 (or equal to it, if ``zero``) and under ``below``."""
    real = isinstance(value, Real) and not isinstance(value, bool)
    if not (real and (0 < value < below or (zero and value == 0))):
        span = ("at least 0" if zero else "above 0") + (f" and below {below}" if below < math.inf else "")
        raise ValueError(f"{name} must be a finite number {span}, not {value!r}.")


def check_flag(name: str, value: Any) -> None:
    if not any(value is flag or value == flag for flag in (True, False)):
        raise ValueError(f"{name} must be True or False, not {value!r}.")


def lone_sign(label: Any) -> int:
    """The side of a label that has no other to be sorted against: -1, 0 and False are negative."""
    return -1 if label in (-1, 0) else 1
