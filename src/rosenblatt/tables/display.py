"""Formatting a numeric column's values for people: as dates, times, years, percentages or plain numbers."""

from collections.abc import Sequence
from math import floor, log10

import numpy as np

from rosenblatt.tables.columns import NumberColumn

# A column within this range is taken to hold years, which get no thousands separator.
_FIRST_YEAR = 1500
_LAST_YEAR = 2200
_MIN_DIGITS = 3
_MAX_DIGITS = 15  # all that a float holds reliably


def _format_number(value: float, digits: int, group_thousands: bool) -> str:
    """Return a number with at least ``digits`` significant digits, less any zeros that end its fraction."""
    is_tiny_or_huge = value != 0 and not 1e-5 <= abs(value) < 1e15
    if is_tiny_or_huge:
        return f"{value:.{digits}g}"
    exponent = floor(log10(abs(value))) if value else 0
    decimals = max(digits - 1 - exponent, 0)
    separator = "," if group_thousands else ""
    text = format(value + 0.0, f"{separator}.{decimals}f")  # adding 0.0 turns -0.0 into 0.0
    return text.rstrip("0").rstrip(".") if decimals else text


def _format_date(days: float, with_time: bool) -> str:
    """Return a count of days since 1970 as "2024-03-05", or as "2024-03-05 14:30"."""
    moment = str(np.datetime64(round(days * 24 * 60), "m"))
    day, _, time = moment.partition("T")
    return f"{day} {time}" if with_time else day


def _format_clock(total_seconds: float, with_seconds: bool) -> str:
    """Return a time of day or a duration as "14:30", or as "14:30:05"."""
    sign = "-" if total_seconds < 0 else ""
    total_minutes, seconds = divmod(round(abs(total_seconds)), 60)
    hours, minutes = divmod(total_minutes, 60)
    text = f"{sign}{hours}:{minutes:02}"
    return f"{text}:{seconds:02}" if with_seconds else text


def _format_value(column: NumberColumn, value: float, digits: int) -> str:
    """Return one value in its column's notation. Extra ``digits`` add a date's time, or a time's seconds."""
    if column.kind == "date":
        return _format_date(value, with_time=digits > _MIN_DIGITS)
    if column.clock:
        return _format_clock(value, with_seconds=digits > _MIN_DIGITS)
    if column.percent:
        return _format_number(100 * value, digits, group_thousands=True) + "%"
    low = column.low or value
    high = column.high or value
    are_years = _FIRST_YEAR <= low <= _LAST_YEAR and _FIRST_YEAR <= high <= _LAST_YEAR
    return _format_number(value, digits, group_thousands=not are_years)


def value_texts(column: NumberColumn, values: Sequence[float], digits: int = _MIN_DIGITS) -> list[str]:
    """Return a column's values as text, with at least ``digits`` significant digits.

    More digits are shown if different values would otherwise look equal.
    """
    if column.kind == "date" or column.clock:
        digits = _MIN_DIGITS
    elif column.low is not None and column.high is not None and column.low < column.high:
        # A narrow range, such as 99.5 to 100.5, needs two digits after those that all its values share.
        magnitude = max(abs(column.low), abs(column.high))
        shared_digits = round(log10(magnitude / (column.high - column.low)))
        digits = max(digits, shared_digits + 2)
    while True:
        texts = [_format_value(column, float(value), digits) for value in values]
        if len(set(texts)) == len(set(values)) or digits >= _MAX_DIGITS:
            return texts
        digits += 1
