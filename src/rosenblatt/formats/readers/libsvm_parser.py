"""The compiled parser of LIBSVM lines: ``label [qid:n] index:value ... [# comment]``."""

from typing import Any

import numpy as np
from numba import int64, uint64

from rosenblatt.engine.jit import kernel, part

Array = np.ndarray
BAD_LABEL = 1
BAD_INDEX = 2
BAD_VALUE = 3
_POWERS = 10.0 ** np.arange(23)
_ONE = np.uint64(1)
_TAB, _NEWLINE, _RETURN, _SPACE, _HASH, _PLUS, _MINUS, _POINT, _ZERO, _COLON, _E, _Q, _I, _D = (
    b"\t\n\r #+-.0:eqid"
)
_WORD_ENDS = np.uint64(sum(1 << byte for byte in b" \t\r\n#"))


@part
def _digits(text: Array, p: int, value: int) -> tuple[int, int]:
    """Read the digits at p onto the end of ``value``. Return the position after them, and the new value."""
    at = uint64(p)
    number = uint64(value)
    while True:  # the text ends in a newline, so no scan needs to check the length
        digit = uint64(text[at]) - uint64(_ZERO)
        if digit > uint64(9):
            return at, number
        number = number * uint64(10) + digit
        at = at + _ONE


@part
def _skip_blanks(text: Array, p: Any) -> int:
    while text[p] == _SPACE or text[p] == _TAB or text[p] == _RETURN:
        p += _ONE
    return p


@part
def _ends_word(byte: int) -> bool:
    return (_WORD_ENDS >> uint64(min(byte, 63))) & _ONE != 0


@part
def _number(text: Array, start: int) -> tuple[int, float]:
    """Return where a number ends (``start`` if there is none) and its value (NaN if it needs more care).

    Digits below 2^53, times or over a power of ten up to 22, take one rounding only (Clinger, 1990).
    """
    first = start + uint64((text[start] == _MINUS) | (text[start] == _PLUS))
    p, whole = _digits(text, first, uint64(0))
    count = int64(p - first)
    power = 0
    if text[p] == _POINT:
        point = p + _ONE
        p, whole = _digits(text, point, whole)
        power = -int64(p - point)
        count -= power
    if text[p] | 32 == _E:
        sign = text[p + _ONE]
        after = p + _ONE + uint64(sign == _MINUS or sign == _PLUS)
        p, exponent = _digits(text, after, uint64(0))
        if p == after or p - after > 9:
            return start, 0.0
        power += -int64(exponent) if sign == _MINUS else int64(exponent)
    if count == 0 or not _ends_word(text[p]):
        return start, 0.0
    if count > 19 or whole > uint64(2**53) or abs(power) > 22:
        return p, np.nan
    size = np.float64(int64(whole))
    value = size / _POWERS[-power] if power < 0 else size * _POWERS[power]
    return p, -value if text[start] == _MINUS else value


@kernel
def count_marks(text: Array) -> tuple[int, int]:
    """Count the newlines and the colons, which are upper bounds for the rows and the entries."""
    newlines = colons = 0
    for p in range(len(text)):
        newlines += text[p] == _NEWLINE
        colons += text[p] == _COLON
    return newlines, colons


@kernel
def parse(
    text: Array, rows: tuple, indices: Array, values: Array, slow: Array
) -> tuple[int, int, int, int, bool]:
    """Fill the arrays from text that ends in a newline.

    ``rows`` is (labels, indptr, each row's line, each row's first byte); a row with no label gets infinity.
    ``slow`` gets (entry, first byte, end) for each value that needs a slower conversion.
    Returns a fault or 0, its position, the numbers of rows and of slow values, and whether all indices rise.
    """
    labels, indptr, lines, starts = rows
    p = uint64(0)
    n = uint64(0)
    row = 0
    line = 0
    slow_count = 0
    rising = True
    indptr[0] = 0
    while p < uint64(len(text)):
        p = _skip_blanks(text, p)
        if text[p] != _NEWLINE and text[p] != _HASH:
            lines[row] = line
            starts[row] = p
            labels[row] = np.inf
            if text[_digits(text, p, uint64(0))[0]] != _COLON:
                end, labels[row] = _number(text, p)
                if end == p:
                    return BAD_LABEL, int64(p), row, slow_count, rising
                p = _skip_blanks(text, end)
            if (
                text[p] == _Q
                and text[p + _ONE] == _I
                and text[p + uint64(2)] == _D
                and text[p + uint64(3)] == _COLON
            ):
                p = _skip_blanks(text, _digits(text, p + uint64(4), uint64(0))[0])
            before = -1
            while text[p] != _NEWLINE and text[p] != _HASH:
                colon, index = _digits(text, p, uint64(0))
                if text[colon] != _COLON or colon == p or colon - p > 18:
                    return BAD_INDEX, int64(p), row, slow_count, rising
                end, value = _number(text, colon + _ONE)
                if end == colon + _ONE:
                    return BAD_VALUE, int64(p), row, slow_count, rising
                if value != value:
                    slow[slow_count, 0] = n
                    slow[slow_count, 1] = colon + _ONE
                    slow[slow_count, 2] = end
                    slow_count += 1
                rising &= int64(index) > before
                indices[n] = index
                values[n] = value
                before = int64(index)
                n = n + _ONE
                p = end + uint64(text[end] == _SPACE)
                if text[p] < _ZERO:  # seldom, so the next pair's start need not wait for this test
                    p = _skip_blanks(text, p)
            row += 1
            indptr[row] = n
        while text[p] != _NEWLINE:
            p += _ONE
        p = p + _ONE
        line = line + 1
    return 0, 0, row, slow_count, rising


@kernel
def gather(text: Array, slow: Array, offsets: Array, packed: Array) -> None:
    """Copy the bytes of the slow values end to end, as an Arrow column holds its strings."""
    for n in range(len(slow)):
        for step in range(slow[n, 2] - slow[n, 1]):
            packed[offsets[n] + step] = text[slow[n, 1] + step]
