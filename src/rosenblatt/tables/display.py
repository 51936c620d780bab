"""Writing a column's typed values for a reader: as dates, times, years, percentages or plain numbers."""

from collections.abc import Sequence
from itertools import count
from math import floor, log10

import numpy as np

from rosenblatt.tables.columns import NumberColumn

_YEARS = 1500, 2200
_FEWEST_DIGITS = 3
_MOST_DIGITS = 15


def _number(value: float, digits: int, grouped: bool) -> str:
    if value and not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(digits - 1 - floor(log10(abs(value) or 1)), 0)
    text = format(value + 0.0, f"{',' if grouped else ''}.{decimals}f")
    return text.rstrip("0").rstrip(".") if decimals else text


def _text(column: NumberColumn, value: float, digits: int) -> str:
    if column.kind == "date":
        moment = str(np.datetime64(round(value * 24 * 60), "m")).replace("T", " ")
        return moment if digits > _FEWEST_DIGITS else moment.partition(" ")[0]
    if column.clock:
        minutes, seconds = divmod(round(abs(value)), 60)
        text = f"{'-' if value < 0 else ''}{minutes // 60}:{minutes % 60:02}"
        return f"{text}:{seconds:02}" if digits > _FEWEST_DIGITS else text
    if column.percent:
        return _number(100 * value, digits, True) + "%"
    are_years = all(_YEARS[0] <= end <= _YEARS[1] for end in (column.low or value, column.high or value))
    return _number(value, digits, grouped=not are_years)


def value_texts(column: NumberColumn, values: Sequence[float], digits: int = _FEWEST_DIGITS) -> list[str]:
    """Return the values with at least so many digits, and with more if that tells them apart."""
    if column.kind == "date" or column.clock:
        digits = _FEWEST_DIGITS
    elif column.low is not None and column.high is not None and column.low < column.high:
        # A narrow range, such as 99.5 to 100.5, needs two digits after those that all its values share.
        size = max(abs(column.low), abs(column.high))
        digits = max(digits, 2 + round(log10(size / (column.high - column.low))))
    for shown in count(digits):
        texts = [_text(column, float(value), shown) for value in values]
        if len(set(texts)) == len(set(values)) or shown >= _MOST_DIGITS:
            break
    return texts
