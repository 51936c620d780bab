"""Turning parsed column values into a sparse matrix of features, in a compiled kernel.

Each term describes its features as a list of blocks. A *block* is one code, or the outer product of two. A
*code* maps one column's value to one feature, or to two neighbouring features, and gives each a value.
"""

from collections.abc import Sequence
from enum import IntEnum
from math import floor, inf, isnan, log, prod
from typing import Any, NamedTuple

import numpy as np
from numba import uintp
from scipy import sparse

from rosenblatt.engine.jit import kernel, part

Array = np.ndarray
MINUTES_A_DAY = 1440
DAYS_AN_ERA = 146_097  # the Gregorian calendar repeats after an era of 400 years
DAYS_TO_1970 = 719_468  # from 1 March of the year 0


class Kind(IntEnum):
    """The ways in which a ``Code`` can map a column's value to features."""

    SCALED = 0  # one feature, (value - shift) / scale, after the value is clipped to low and high
    KNOTS = 1  # a feature for each knot in the table. The two around the value share 1, and so interpolate
    GAP = 2  # one feature, which is 1 if the value is missing
    CATEGORY = 3  # one-hot, by the category's number
    GROUPED = 4  # one-hot, by the category's position in the table, with a last feature for all others
    MONTH = 5  # one-hot, from January
    WEEKDAY = 6  # one-hot, from Monday
    HOUR = 7  # one-hot, and all 0 for a date with no time
    CYCLE = 8  # like KNOTS, of the value modulo ``scale``, and all 0 for a gap
    DAYS = 9  # one-hot, and all 0 on most days. The table lists some days, and then the feature of each
    LOGARITHM = 10  # one feature, log(value / scale), after the value is raised to at least low


class Code(NamedTuple):
    """A rule that maps one column's value to ``size`` features. Its ``kind`` says which fields apply."""

    kind: Kind
    column: str
    size: int = 1
    weight: float = 1.0  # multiplies the features of knots
    fill: float = 0.0  # the value that stands in for a missing number
    shift: float = 0.0
    scale: float = 1.0
    low: float = -inf
    high: float = inf
    table: tuple[float, ...] = ()  # the knots or category numbers, in increasing order


Block = tuple[Code, ...]

# A ``Code`` for the kernel. ``column`` is a row of the values, and ``table`` and ``length`` give its part of
# all the tables.
_CODE = np.dtype(
    [(name, np.int32) for name in ("kind", "column", "size", "table", "length")]
    + [(name, float) for name in ("weight", "fill", "shift", "scale", "low", "high")]
)
# A ``Block`` for the kernel: the positions of its two codes, and its first feature.
_BLOCK = np.dtype([(name, np.int32) for name in ("first", "second", "start")])
_NO_SECOND_CODE = -1
# What a code gives for one row: a feature, that feature's value, and the value of the next feature.
_CODE_OUTPUT = np.dtype([("feature", np.int64), ("value", float), ("next_value", float)])


def size_of(block: Block) -> int:
    """Return the number of features that a block makes: the product of the sizes of its codes."""
    return prod(code.size for code in block)


def _max_entries(block: Block) -> int:
    """Return the largest number of a block's features that can be nonzero in one row."""
    interpolating_codes = [code for code in block if code.kind in (Kind.KNOTS, Kind.CYCLE)]
    return 2 ** len(interpolating_codes)


@part
def _month(days: int) -> int:
    """Return the month, 0 for January, of a count of days since 1970, by Hinnant's ``civil_from_days``."""
    day_of_era = (days + DAYS_TO_1970) % DAYS_AN_ERA  # an era and its years start on 1 March
    year_of_era = (day_of_era - day_of_era // 1460 + day_of_era // 36_524 - day_of_era // 146_096) // 365
    day_of_year = day_of_era - (365 * year_of_era + year_of_era // 4 - year_of_era // 100)
    months_since_march = (5 * day_of_year + 2) // 153
    return (months_since_march + 2) % 12


@part
def _last_not_above(tables: Array, start: int, count: int, value: float) -> int:
    """Return the position of the last entry of ``tables[start:start + count]`` that is at most ``value``.

    The entries must increase. If all are above ``value``, return ``start``. This binary search compiles to
    a conditional move, so it has no branch that the CPU could mispredict.
    """
    position = start
    while count > 1:
        half = count >> 1
        position += half if tables[uintp(position + half)] <= value else 0
        count -= half
    return position


@part
def _between_knots(code: Any, number: float, tables: Array) -> tuple[Any, float, float]:
    """Return the knot of ``code`` to the left of a number, that knot's share of it, and the next one's."""
    position = _last_not_above(tables, np.intp(code.table), np.intp(code.size - 1), number)
    left = tables[uintp(position)]
    right = tables[uintp(position + 1)]
    share = min(max((number - left) / (right - left), 0.0), 1.0)
    return position - code.table, code.weight * (1 - share), code.weight * share


@part
def _apply_code(code: Any, value: float, tables: Array) -> tuple[Any, float, float]:
    """Encode one cell's value. Return a feature within the code, its value, and the next feature's value.

    ``code`` is a ``_CODE`` record, and ``tables`` holds all codes' tables end to end. A gap is NaN.
    """
    if code.kind == Kind.SCALED:
        number = code.fill if isnan(value) else value
        clipped = min(max(number, code.low), code.high)
        return 0, (clipped - code.shift) / code.scale, 0.0
    if code.kind == Kind.KNOTS:
        number = code.fill if isnan(value) else value
        return _between_knots(code, number, tables)
    if code.kind == Kind.LOGARITHM:
        number = code.fill if isnan(value) else value
        return 0, log(max(number, code.low) / code.scale), 0.0
    if code.kind == Kind.GAP:
        flag = 1.0 if isnan(value) else 0.0
        return 0, flag, 0.0
    if isnan(value):
        return 0, 0.0, 0.0
    if code.kind == Kind.CATEGORY:
        return np.intp(value), 1.0, 0.0
    if code.kind == Kind.GROUPED:
        position = _last_not_above(tables, np.intp(code.table), np.intp(code.size - 1), value)
        is_listed = tables[uintp(position)] == value
        group = position - code.table if is_listed else np.intp(code.size - 1)
        return group, 1.0, 0.0
    if code.kind == Kind.CYCLE:
        return _between_knots(code, value - floor(value / code.scale) * code.scale, tables)
    minutes = np.intp(np.rint(value * MINUTES_A_DAY))
    if code.kind == Kind.DAYS:
        day = float(minutes // MINUTES_A_DAY)
        listed = np.intp(code.length // 2)
        position = _last_not_above(tables, np.intp(code.table), listed, day)
        flag = 1.0 if tables[uintp(position)] == day else 0.0
        return np.intp(tables[uintp(position + listed)]), flag, 0.0
    if code.kind == Kind.MONTH:
        return _month(minutes // MINUTES_A_DAY), 1.0, 0.0
    if code.kind == Kind.WEEKDAY:
        return (minutes // MINUTES_A_DAY + 3) % 7, 1.0, 0.0  # 1970 began on a Thursday
    flag = 1.0 if minutes % MINUTES_A_DAY else 0.0  # midnight is taken for a date with no time
    return minutes // 60 % 24, flag, 0.0


@part
def _append_entry(values: Array, indices: Array, count: int, feature: int, value: float) -> int:
    """Append an entry to CSR arrays that hold ``count`` entries, unless it is 0. Return the new count.

    To avoid a branch, a zero is written too, but not counted, so that the next entry overwrites it.
    """
    values[uintp(count)] = value
    indices[uintp(count)] = feature
    return count + int(value != 0)


@kernel
def encode_rows(
    typed: Array,
    codes: Array,
    blocks: Array,
    tables: Array,
    outputs: Array,
    values: Array,
    indices: Array,
    indptr: Array,
) -> None:
    """Write the features of parsed rows into the CSR arrays ``values``, ``indices`` and ``indptr``.

    ``typed`` has the shape (columns, rows). ``codes``, ``blocks`` and ``tables`` are an ``Encoder.plan``,
    and ``outputs`` is a buffer with a record for each code. ``values`` and ``indices`` need one element
    more than the rows can fill.
    """
    count = 0
    for row in range(typed.shape[1]):
        for c in range(len(codes)):
            feature, value, next_value = _apply_code(codes[c], typed[uintp(codes[c].column), row], tables)
            outputs[c].feature = feature
            outputs[c].value = value
            outputs[c].next_value = next_value
        for b in range(len(blocks)):
            block = blocks[b]
            first = outputs[uintp(block.first)]
            if block.second == _NO_SECOND_CODE:
                left = block.start + first.feature
                count = _append_entry(values, indices, count, left, first.value)
                count = _append_entry(values, indices, count, left + 1, first.next_value)
                continue
            # Two codes make a grid of features, in which a row touches at most a square of four.
            second = outputs[uintp(block.second)]
            stride = codes[uintp(block.second)].size
            top = block.start + first.feature * stride + second.feature
            bottom = top + stride
            count = _append_entry(values, indices, count, top, first.value * second.value)
            count = _append_entry(values, indices, count, top + 1, first.value * second.next_value)
            count = _append_entry(values, indices, count, bottom, first.next_value * second.value)
            count = _append_entry(values, indices, count, bottom + 1, first.next_value * second.next_value)
        indptr[row + 1] = count


def _code_arrays(codes: Sequence[Code], columns: Sequence[str]) -> tuple[Array, Array]:
    """Return the codes as an array of ``_CODE`` records, and their tables end to end in a second array."""
    column_numbers = {name: n for n, name in enumerate(columns)}
    records = []
    tables: list[float] = []
    for code in codes:
        integers = (code.kind, column_numbers[code.column], code.size, len(tables), len(code.table))
        floats = (code.weight, code.fill, code.shift, code.scale, code.low, code.high)
        records.append(integers + floats)
        tables += code.table
    return np.array(records, _CODE), np.array(tables, float)


def _head_without_copy(array: Array, count: int) -> Array:
    """Return ``array[:count]`` in a form that SciPy keeps. It would copy a plain view of a small part."""
    return np.frombuffer(array[:count].data, array.dtype)


class Encoder:
    """Turns the parsed numbers, dates and categories of rows into a model's sparse features.

    It is built from the terms' blocks. Each block describes a run of features, and the runs lie end to end.
    """

    def __init__(self, blocks: Sequence[Block], columns: Sequence[str]) -> None:
        """Prepare the kernel's arrays. ``columns`` names the columns in the order that ``encode`` gets."""
        code_numbers: dict[Code, int] = {}  # a code that several blocks share is computed only once
        block_records = []
        self.width = 0  # the number of features
        for block in blocks:
            numbers = [code_numbers.setdefault(code, len(code_numbers)) for code in block]
            second = numbers[1] if len(numbers) > 1 else _NO_SECOND_CODE
            block_records.append((numbers[0], second, self.width))
            self.width += size_of(block)
        codes, tables = _code_arrays(list(code_numbers), columns)
        self.plan = (codes, np.array(block_records, _BLOCK), tables)  # arguments of ``encode_rows``
        self.entries = sum(map(_max_entries, blocks))  # the most nonzero features in a row

    def room_for_codes(self) -> Array:
        """Return a new buffer to pass to ``encode_rows`` as ``outputs``."""
        codes, _, _ = self.plan
        return np.empty(len(codes), _CODE_OUTPUT)

    def encode(self, typed: Array) -> Any:
        """Return a CSR array of shape (rows, features), given parsed values of shape (columns, rows)."""
        rows = typed.shape[1]
        capacity = rows * self.entries + 1
        index_type = np.int32 if capacity < 2**31 else np.int64
        values = np.empty(capacity)
        indices = np.empty(capacity, index_type)
        indptr = np.zeros(rows + 1, index_type)
        encode_rows(np.ascontiguousarray(typed), *self.plan, self.room_for_codes(), values, indices, indptr)
        values = _head_without_copy(values, indptr[-1])
        indices = _head_without_copy(indices, indptr[-1])
        return sparse.csr_array((values, indices, indptr), (rows, self.width))
