"""Typed rows to sparse features, compiled. A term describes itself as blocks of codes.

A code turns one column's value into one or two neighbouring features, each with a weight. A block is one
code, or the product of two.
"""

from collections.abc import Sequence
from enum import IntEnum
from math import inf, isnan, prod
from typing import Any, NamedTuple

import numpy as np
from numba import uintp
from scipy import sparse

from rosenblatt.engine.jit import kernel, part

Array = np.ndarray
MINUTES_A_DAY = 1440
DAYS_AN_ERA, DAYS_TO_1970 = 146_097, 719_468  # in 400 years, and from 1 March of the year 0


class Kind(IntEnum):
    SCALED = 0  # (value - shift) / scale, the value being kept between low and high
    KNOTS = 1  # shared between the two nearest knots in the table, so that the weights interpolate
    GAP = 2
    CATEGORY = 3
    GROUPED = 4  # the category's position in the table, and the last feature for any other
    MONTH = 5
    WEEKDAY = 6
    HOUR = 7


class Code(NamedTuple):
    kind: Kind
    column: str
    size: int = 1  # in features
    weight: float = 1.0
    fill: float = 0.0  # a number's value in a gap
    shift: float = 0.0
    scale: float = 1.0
    low: float = -inf
    high: float = inf
    table: tuple[float, ...] = ()  # rising


Block = tuple[Code, ...]
_FLOATS = ("weight", "fill", "shift", "scale", "low", "high")
_CODE = np.dtype(
    [(name, np.int32) for name in ("kind", "column", "size", "table")] + [(name, float) for name in _FLOATS]
)
_BLOCK = np.dtype([(name, np.int32) for name in ("first", "second", "start")])
_CODED = np.dtype([("feature", np.int64), ("own", float), ("next", float)])
_ALONE = -1


def size_of(block: Block) -> int:
    return prod(code.size for code in block)


def entries_of(block: Block) -> int:
    """The most that it adds to a row."""
    return prod(2 if code.kind == Kind.KNOTS else 1 for code in block)


@part
def _month(days: int) -> int:
    """From 0, in the Gregorian calendar (Hinnant's civil_from_days)."""
    day = (days + DAYS_TO_1970) % DAYS_AN_ERA  # within 400 years that start in March
    year = (day - day // 1460 + day // 36_524 - day // 146_096) // 365
    day -= 365 * year + year // 4 - year // 100
    return ((5 * day + 2) // 153 + 2) % 12


@part
def _last_not_above(tables: Array, start: int, count: int, value: float) -> int:
    """Among ``count`` rising entries, or the first. It has no branch that the CPU could miss."""
    at = start
    while count > 1:
        half = count >> 1
        at += half if tables[uintp(at + half)] <= value else 0
        count -= half
    return at


@part
def _apply(code: Any, value: float, tables: Array) -> tuple[Any, float, float]:
    """A feature, its weight, and that of the next."""
    if code.kind == Kind.SCALED:
        kept = min(max(code.fill if isnan(value) else value, code.low), code.high)
        return 0, (kept - code.shift) / code.scale, 0.0
    if code.kind == Kind.KNOTS:
        known = code.fill if isnan(value) else value
        at = _last_not_above(tables, np.intp(code.table), np.intp(code.size - 1), known)
        left = tables[uintp(at)]
        right = tables[uintp(at + 1)]
        share = min(max((known - left) / (right - left), 0.0), 1.0)
        return at - code.table, code.weight * (1 - share), code.weight * share
    if code.kind == Kind.GAP:
        return 0, 1.0 if isnan(value) else 0.0, 0.0
    if isnan(value):
        return 0, 0.0, 0.0
    if code.kind == Kind.CATEGORY:
        return np.intp(value), 1.0, 0.0
    if code.kind == Kind.GROUPED:
        at = _last_not_above(tables, np.intp(code.table), np.intp(code.size - 1), value)
        return at - code.table if tables[uintp(at)] == value else np.intp(code.size - 1), 1.0, 0.0
    minutes = np.intp(np.rint(value * MINUTES_A_DAY))
    if code.kind == Kind.MONTH:
        return _month(minutes // MINUTES_A_DAY), 1.0, 0.0
    if code.kind == Kind.WEEKDAY:
        return (minutes // MINUTES_A_DAY + 3) % 7, 1.0, 0.0  # 1970 began on a Thursday
    return minutes // 60 % 24, 1.0 if minutes % MINUTES_A_DAY else 0.0, 0.0  # a bare date has no hour


@part
def _put(values: Array, indices: Array, count: int, feature: int, value: float) -> int:
    """A zero is written too, and then written over."""
    values[uintp(count)] = value
    indices[uintp(count)] = feature
    return count + (value != 0)


@kernel
def encode_rows(
    typed: Array,
    codes: Array,
    blocks: Array,
    tables: Array,
    coded: Array,
    values: Array,
    indices: Array,
    indptr: Array,
) -> None:
    """``coded`` is room for a row's codes. ``values`` and ``indices`` have room for one entry too many."""
    count = 0
    for i in range(typed.shape[1]):
        for c in range(len(codes)):
            feature, own, following = _apply(codes[c], typed[uintp(codes[c].column), i], tables)
            coded[c].feature = feature
            coded[c].own = own
            coded[c].next = following
        for n in range(len(blocks)):
            block = blocks[n]
            a = coded[uintp(block.first)]
            if block.second == _ALONE:
                count = _put(values, indices, count, block.start + a.feature, a.own)
                count = _put(values, indices, count, block.start + a.feature + 1, a.next)
                continue
            b = coded[uintp(block.second)]
            stride = codes[uintp(block.second)].size
            corner = block.start + a.feature * stride + b.feature
            count = _put(values, indices, count, corner, a.own * b.own)
            count = _put(values, indices, count, corner + 1, a.own * b.next)
            count = _put(values, indices, count, corner + stride, a.next * b.own)
            count = _put(values, indices, count, corner + stride + 1, a.next * b.next)
        indptr[i + 1] = count


class Encoder:
    """``columns`` names the rows of the typed values. The blocks' features lie end to end."""

    def __init__(self, blocks: Sequence[Block], columns: Sequence[str]) -> None:
        numbers: dict[Code, int] = {}  # pairs share their columns' codes
        listed = []
        self.width = 0
        for block in blocks:
            first, *second = (numbers.setdefault(code, len(numbers)) for code in block)
            listed.append((first, second[0] if second else _ALONE, self.width))
            self.width += size_of(block)
        position = {name: n for n, name in enumerate(columns)}
        codes = []
        tables: list[float] = []
        for code in numbers:
            floats = code.weight, code.fill, code.shift, code.scale, code.low, code.high
            codes.append((code.kind, position[code.column], code.size, len(tables), *floats))
            tables += code.table
        self.plan = np.array(codes, _CODE), np.array(listed, _BLOCK), np.array(tables, float)
        self.entries = sum(map(entries_of, blocks))  # the most in a row

    def room_for_codes(self) -> Array:
        return np.empty(len(self.plan[0]), _CODED)

    def encode(self, typed: Array) -> Any:
        rows = typed.shape[1]
        room = rows * self.entries + 1
        index = np.int32 if room < 2**31 else np.int64
        values = np.empty(room)
        indices = np.empty(room, index)
        indptr = np.zeros(rows + 1, index)
        encode_rows(np.ascontiguousarray(typed), *self.plan, self.room_for_codes(), values, indices, indptr)
        # By way of the buffer, or SciPy would copy a view that is small beside its array.
        values, indices = (
            np.frombuffer(array[: indptr[-1]].data, array.dtype) for array in (values, indices)
        )
        return sparse.csr_array((values, indices, indptr), (rows, self.width))
