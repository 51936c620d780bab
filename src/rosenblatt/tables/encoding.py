"""Typed rows to sparse features, compiled. A term describes itself as blocks of codes.

A code turns one column's value into a feature within its block, and a weight.
"""

from collections.abc import Sequence
from enum import IntEnum
from math import isnan
from typing import Any, NamedTuple

import numpy as np
from numba import uintp
from scipy import sparse

from rosenblatt.engine.jit import kernel, part

Array = np.ndarray
MINUTES_A_DAY = 1440


class Kind(IntEnum):
    SCALED = 0  # (value - shift) / scale, with ``fill`` for a gap
    GAP = 1
    CATEGORY = 2
    MONTH = 3
    WEEKDAY = 4
    HOUR = 5


class Code(NamedTuple):
    kind: Kind
    column: str
    size: int = 1  # in features
    shift: float = 0.0
    scale: float = 1.0
    fill: float = 0.0


_CODE = np.dtype(
    [(name, np.int32) for name in ("kind", "column", "size", "start")]
    + [(name, float) for name in ("shift", "scale", "fill")]
)


@part
def _month(days: int) -> int:
    """From 0, in the Gregorian calendar (Hinnant's civil_from_days)."""
    day = (days + 719_468) % 146_097  # within 400 years that start in March
    year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
    day -= 365 * year + year // 4 - year // 100
    return ((5 * day + 2) // 153 + 2) % 12


@part
def _apply(code: Any, value: float) -> tuple[Any, float]:
    if code.kind == Kind.SCALED:
        return 0, ((code.fill if isnan(value) else value) - code.shift) / code.scale
    if code.kind == Kind.GAP:
        return 0, 1.0 if isnan(value) else 0.0
    if isnan(value):
        return 0, 0.0
    if code.kind == Kind.CATEGORY:
        return np.intp(value), 1.0
    minutes = np.intp(np.rint(value * MINUTES_A_DAY))
    if code.kind == Kind.MONTH:
        return _month(minutes // MINUTES_A_DAY), 1.0
    if code.kind == Kind.WEEKDAY:
        return (minutes // MINUTES_A_DAY + 3) % 7, 1.0  # 1970 began on a Thursday
    return minutes // 60 % 24, 1.0 if minutes % MINUTES_A_DAY else 0.0  # a bare date has no hour


@kernel
def _encode(typed: Array, codes: Array, values: Array, indices: Array, indptr: Array) -> None:
    count = 0
    for i in range(typed.shape[1]):
        for c in range(len(codes)):
            code = codes[c]
            feature, weight = _apply(code, typed[uintp(code.column), i])
            values[uintp(count)], indices[uintp(count)] = weight, code.start + feature
            count += weight != 0
        indptr[i + 1] = count


class Encoder:
    """``columns`` names the rows of the typed values. The codes' features lie end to end."""

    def __init__(self, codes: Sequence[Code], columns: Sequence[str]) -> None:
        position, listed, self.width = {name: n for n, name in enumerate(columns)}, [], 0
        for code in codes:
            listed.append(
                (code.kind, position[code.column], code.size, self.width, code.shift, code.scale, code.fill)
            )
            self.width += code.size
        self._codes = np.array(listed, _CODE)

    def encode(self, typed: Array) -> Any:
        rows = typed.shape[1]
        room = rows * len(self._codes)
        index = np.int32 if room < 2**31 else np.int64
        values, indices, indptr = np.empty(room), np.empty(room, index), np.zeros(rows + 1, index)
        _encode(typed, self._codes, values, indices, indptr)
        return sparse.csr_array((values[: indptr[-1]], indices[: indptr[-1]], indptr), (rows, self.width))
