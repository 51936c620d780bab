"""The compiled parser of LIBSVM lines: ``label [qid:n] index:value ... [# comment]``."""

from typing import Any

import numpy as np
from numba import int64, uint64

from rosenblatt.engine.jit import kernel, part

Array = np.ndarray
# The faults that ``parse`` reports.
BAD_LABEL = 1
BAD_INDEX = 2
BAD_VALUE = 3
_POWERS = 10.0 ** np.arange(23)  # the powers of ten that a float holds exactly
# Positions are unsigned, which spares the test for a negative index. An unsigned 1 keeps them so.
_ONE = np.uint64(1)
_TAB = ord("\t")
_NEWLINE = ord("\n")
_RETURN = ord("\r")
_SPACE = ord(" ")
_HASH = ord("#")
_PLUS = ord("+")
_MINUS = ord("-")
_POINT = ord(".")
_ZERO = ord("0")
_COLON = ord(":")
_E = ord("e")
_Q = ord("q")
_I = ord("i")
_D = ord("d")
_LOWER_CASE_BIT = 32
_WORD_ENDS = np.uint64(sum(1 << byte for byte in b" \t\r\n#"))  # a bit for each byte that ends a word


@part
def _digits(text: Array, pos: int, value: int) -> tuple[int, int]:
    """Parse the digits at ``pos``, appending them to those of ``value``. Return their end and the number."""
    end = uint64(pos)
    number = uint64(value)
    while True:  # the text ends in a newline, so no scan needs to check the length
        digit = uint64(text[end]) - uint64(_ZERO)
        if digit > uint64(9):
            return end, number
        number = number * uint64(10) + digit
        end += _ONE


@part
def _skip_blanks(text: Array, pos: Any) -> int:
    """Return the first position from ``pos`` on that holds no space, tab or carriage return."""
    while text[pos] == _SPACE or text[pos] == _TAB or text[pos] == _RETURN:
        pos += _ONE
    return pos


@part
def _ends_word(byte: int) -> bool:
    """Return whether a byte is a blank, a newline or the # of a comment."""
    return (_WORD_ENDS >> uint64(min(byte, 63))) & _ONE != 0


@part
def _number(text: Array, start: int) -> tuple[int, float]:
    """Parse the decimal number at ``start``, and return its end and its value.

    The end equals ``start`` if there is no number. The value is NaN if this quick method cannot round it
    exactly: that needs digits up to 2^53 and a power of ten up to 22 (Clinger, 1990).
    """
    # Here and in ``parse``, adding a comparison steps over an optional byte without a branch.
    first = start + uint64((text[start] == _MINUS) | (text[start] == _PLUS))
    pos, mantissa = _digits(text, first, uint64(0))
    digit_count = int64(pos - first)
    power = 0
    if text[pos] == _POINT:
        point = pos + _ONE
        pos, mantissa = _digits(text, point, mantissa)
        power = -int64(pos - point)
        digit_count -= power
    if text[pos] | _LOWER_CASE_BIT == _E:
        sign = text[pos + _ONE]
        after = pos + _ONE + uint64(sign == _MINUS or sign == _PLUS)
        pos, exponent = _digits(text, after, uint64(0))
        if pos == after or pos - after > 9:
            return start, 0.0
        if sign == _MINUS:
            power -= int64(exponent)
        else:
            power += int64(exponent)
    if digit_count == 0 or not _ends_word(text[pos]):
        return start, 0.0
    if digit_count > 19 or mantissa > uint64(2**53) or abs(power) > 22:
        return pos, np.nan
    digits = np.float64(int64(mantissa))
    magnitude = digits / _POWERS[-power] if power < 0 else digits * _POWERS[power]
    value = -magnitude if text[start] == _MINUS else magnitude
    return pos, value


@kernel
def count_marks(text: Array) -> tuple[int, int]:
    """Count the newlines and the colons, which are upper bounds for the rows and the entries."""
    newlines = 0
    colons = 0
    for pos in range(len(text)):
        newlines += text[pos] == _NEWLINE
        colons += text[pos] == _COLON
    return newlines, colons


@kernel
def parse(
    text: Array, rows: tuple, indices: Array, values: Array, slow: Array
) -> tuple[int, int, int, int, bool]:
    """Parse LIBSVM text, which must end in a newline, into arrays that are sized by ``count_marks``.

    ``rows`` is four arrays to fill: each row's label (infinity if it has none), the CSR ``indptr``, each
    row's line from 0, and each row's first byte. ``indices`` and ``values`` get the entries. ``slow`` gets
    (entry, first byte, end) for each value that is left as NaN, for the caller to convert.

    Return the fault (0 for none), the byte at which it lies, the number of rows, the number of slow values,
    and whether every row's indices rise.
    """
    labels, indptr, lines, starts = rows
    pos = uint64(0)
    entry = uint64(0)
    row = 0
    line = 0
    slow_count = 0
    is_sorted = True
    indptr[0] = 0
    while pos < uint64(len(text)):
        pos = _skip_blanks(text, pos)
        if text[pos] != _NEWLINE and text[pos] != _HASH:
            lines[row] = line
            starts[row] = pos
            labels[row] = np.inf
            digits_end, _ = _digits(text, pos, uint64(0))
            if text[digits_end] != _COLON:  # the line starts with a label, and not with index:value
                end, labels[row] = _number(text, pos)
                if end == pos:
                    return BAD_LABEL, int64(pos), row, slow_count, is_sorted
                pos = _skip_blanks(text, end)
            if (
                text[pos] == _Q
                and text[pos + _ONE] == _I
                and text[pos + uint64(2)] == _D
                and text[pos + uint64(3)] == _COLON
            ):
                qid_end, _ = _digits(text, pos + uint64(4), uint64(0))
                pos = _skip_blanks(text, qid_end)
            previous_index = -1
            while text[pos] != _NEWLINE and text[pos] != _HASH:
                colon, index = _digits(text, pos, uint64(0))
                if text[colon] != _COLON or colon == pos or colon - pos > 18:
                    return BAD_INDEX, int64(pos), row, slow_count, is_sorted
                end, value = _number(text, colon + _ONE)
                if end == colon + _ONE:
                    return BAD_VALUE, int64(pos), row, slow_count, is_sorted
                if value != value:  # NaN
                    slow[slow_count, 0] = entry
                    slow[slow_count, 1] = colon + _ONE
                    slow[slow_count, 2] = end
                    slow_count += 1
                is_sorted &= int64(index) > previous_index
                indices[entry] = index
                values[entry] = value
                previous_index = int64(index)
                entry += _ONE
                pos = end + uint64(text[end] == _SPACE)
                if text[pos] < _ZERO:  # seldom, so the next pair's start need not wait for this test
                    pos = _skip_blanks(text, pos)
            row += 1
            indptr[row] = entry
        while text[pos] != _NEWLINE:  # skip a comment
            pos += _ONE
        pos += _ONE
        line += 1
    return 0, 0, row, slow_count, is_sorted


@kernel
def gather(text: Array, slow: Array, offsets: Array, packed: Array) -> None:
    """Copy the text of each value listed in ``slow`` to its offset in ``packed``, as Arrow stores strings."""
    for n in range(len(slow)):
        for step in range(slow[n, 2] - slow[n, 1]):
            packed[offsets[n] + step] = text[slow[n, 1] + step]
