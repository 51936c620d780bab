"""Columns of numbers, dates and categories: what training found in each, and how its cells are parsed.

A column is immutable. Training passes rows to the column's observer, which returns an updated copy. When a
model is trained further, the copy keeps the old mean and scale, and only gains categories.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self
from zlib import crc32

import numpy as np

from rosenblatt import limits
from rosenblatt.formats.spelling import clock, dates, names, numbers, periods, zones
from rosenblatt.formats.stored import STRINGS, Lazy
from rosenblatt.formats.table import Chunk, cell_texts
from rosenblatt.messages import Refusal
from rosenblatt.tables import date_cells, units
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.header import Header
from rosenblatt.tables.observers import CategoryObserver, NumberObserver, Observer

Array = np.ndarray

# A value draws a warning if it lies this many widths of the training range outside that range.
_FAR_RANGES = 2
# If the training range is unknown, the limit is this many standard deviations from the mean.
_FAR_SPREADS = 30

# New values look like a smaller unit if all are below this share of the training mean.
_SMALL_SHARE_OF_MEAN = 0.1
# Fewer distinct values may all be small by chance.
_MIN_SMALL_VALUES = 5
# In a column whose standard deviation exceeds this many means, small values are normal.
_MAX_RELATIVE_SPREAD = 1.5

# A column that reaches above this held any percentages as 12, not as 0.12.
_LARGEST_FRACTION = 1.5
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True, eq=False)
class Column(Lazy, ABC):
    """One input column of a model: its name, and what training learned about how to parse its cells."""

    kind: ClassVar[str]  # names the subclass in a model file
    STORED: ClassVar[dict[str, Any]] = {"name": str}
    name: str

    def view(self, chunk: Chunk, position: int, header: Header) -> Cells:
        """Return the column's cells, at ``position`` in a cleaned chunk. ``header`` is that of training."""
        return Cells(chunk, position, self.name)

    def survey(self, cells: Cells) -> None:  # noqa: B027
        """Record in ``cells.style`` how the file writes this column's values. Call it before ``read``."""

    @abstractmethod
    def observer(self) -> Observer:
        """Return a new observer, which learns this column's statistics from training rows."""

    @abstractmethod
    def read(self, cells: Cells) -> Any:
        """Return each row's parsed value, with NaN for a gap. Add anything unusual to the table's notes."""

    @abstractmethod
    def is_sound(self) -> bool:
        """Return whether the column's fields are valid, as a check on a loaded model file."""


@dataclass(frozen=True, eq=False)
class NumberColumn(Column):
    """A column of numbers, with the mean, range and notation of its training values."""

    kind = "number"
    STORED = Column.STORED | {
        "mean": float,
        "spread": float,
        "had_gaps": bool,
        "style": str,
        "percent": bool,
        "unit": str | None,
        "clock": bool,
        "constant": bool,
        "low": float | None,
        "high": float | None,
        "low_fence": float | None,
        "high_fence": float | None,
        "keeps_strays": bool,
        "zero_dashes": str,
    }
    mean: float = 0.0
    spread: float = 0.0  # the standard deviation, or 0 until a value has been seen
    had_gaps: bool = False
    style: str = ""  # the decimal mark, if the training file showed one
    percent: bool = False  # the training cells had a % sign, and were divided by 100
    unit: str | None = None  # of the training cells: "" for none, and None if it is not known
    clock: bool = False  # the cells are times of day or durations, read as seconds
    constant: bool = False  # all values so far were equal, so ``spread`` is only a placeholder
    low: float | None = None  # the lowest training value, which older model files did not keep
    high: float | None = None  # the highest training value, likewise
    low_fence: float | None = None  # a lower value counts as missing. Set if training had such outliers
    high_fence: float | None = None  # likewise a higher value
    keeps_strays: bool = False  # the user asked for every number as it stands
    zero_dashes: str = "money"  # the dashes that are 0: "money" for those like $-, "all" or "none"
    required: bool = False  # a gap is an error, since there is no mean to fill it with

    def survey(self, cells: Cells) -> None:
        cells.style.is_numeric = True
        cells.style.trained_mark = self.style or None
        cells.style.is_trained = self.spread > 0
        cells.survey_numbers()

    def observer(self) -> Observer:
        return NumberObserver(self)

    def parse(self, cells: Cells) -> Array:
        """Return the number that each entry of ``cells.values`` spells, or NaN if it spells none."""
        if self.clock:
            return clock.read(cells.values)
        values = numbers.read(cells.values, cells.style.mark(), cells.bare)
        if self.may_be_boolean() and cells.bare is None:
            values = _with_truth_values(cells, values)
        values = units.converted(self, cells, self._with_dashes(cells, values))
        # "12%" was parsed as 0.12, but training wrote it as 12.
        if "%" in cells.style.number_signs and self._had_whole_percents():
            cells.table.notes.add("whole_percent", cells.style.place)
            return np.round(values * 100, 12)
        return values

    def _with_dashes(self, cells: Cells, values: Array) -> Array:
        """Return the parsed numbers, with 0 for each dash that means zero here, and NaN for other dashes.

        Accountants write zero as "-" or "$-". The field ``zero_dashes`` says which of those this column
        accepts.
        """
        if self.zero_dashes == "all":
            return np.where(np.isin(cells.texts(), list(numbers.DASHES)), 0, values)
        if self.zero_dashes == "none" and cells.style.units:
            return np.where(list(map(numbers.is_money_dash, cells.texts())), np.nan, values)
        return values

    @property
    def fences(self) -> tuple[float, float]:
        """The outlier limits, which may be infinite. A value beyond them is treated as missing."""
        low = -np.inf if self.low_fence is None else self.low_fence
        high = np.inf if self.high_fence is None else self.high_fence
        return low, high

    @property
    def largest_fraction(self) -> float:
        """In a column of percentages, the largest magnitude at which a cell without % is read as a fraction.

        A larger one, such as 5, could mean either 5% or 500%.
        """
        return max(1.0, abs(self.high or 0))

    def are_strays(self, values: Array) -> Array:
        """Return a mask of the values beyond the outlier limits: likely typos, or codes such as 999."""
        low, high = self.fences
        return (values < low) | (values > high)

    def may_be_boolean(self) -> bool:
        """Return whether "true" and "false" may stand for 1 and 0: all training values lay in that range."""
        return self.spread > 0 and (self.low or 0) >= 0 and (self.high or 0) <= 1

    def _had_whole_percents(self) -> bool:
        """Return whether training would have written 12% as 12: it had no % sign, and values well above 1."""
        return self.spread > 0 and not self.percent and abs(self.mean) + self.spread > _LARGEST_FRACTION

    def styled_like(self, cells: Cells) -> Self:
        """Return a copy of the column that remembers the decimal mark and the unit of ``cells``."""
        mark = cells.style.shown_mark or cells.style.used or self.style
        shown = cells.style.units
        unit = shown[0] if shown else ""
        return replace(self, style=mark, percent="%" in shown, unit=unit)

    def read(self, cells: Cells) -> Array:
        """Return each row's number, with NaN for a gap. Warn of values that are unlike those of training."""
        values = self.parse(cells)
        units.check_percents(self, cells, values)
        gaps = np.isnan(values)
        if gaps.any():
            self._note_gaps(cells, gaps)
        are_strays = self.are_strays(values)
        if are_strays.any():
            option = None if cells.style.is_trained or self.kind == "date" else "--numeric"
            cells.note("stray_values", np.flatnonzero(are_strays & cells.in_use), option=option)
            values = np.where(are_strays, np.nan, values)
            gaps |= are_strays
        low, high = self.usual_range
        is_far = (values < low) | (values > high)
        if is_far.any():
            cells.note("far_values", np.flatnonzero(is_far & cells.in_use), warning=True)
        if cells.style.is_trained and len(values) >= _MIN_SMALL_VALUES:
            self._warn_if_all_small(cells, values[~gaps & cells.in_use])
        return values[cells.index]

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        """The lowest and highest value that are near enough to the training values to draw no warning."""
        if self.low is not None and self.high is not None and self.low < self.high:
            margin = _FAR_RANGES * (self.high - self.low)
            return self.low - margin, self.high + margin
        margin = _FAR_SPREADS * self.spread if self.spread else np.inf
        return self.mean - margin, self.mean + margin

    def _warn_if_all_small(self, cells: Cells, values: Array) -> None:
        """Warn if all values are far below the training mean, as when a file counts in thousands."""
        largest = np.abs(values).max(initial=0)
        are_all_small = largest < _SMALL_SHARE_OF_MEAN * abs(self.mean)
        small_is_unusual = self.spread <= _MAX_RELATIVE_SPREAD * abs(self.mean)
        if are_all_small and small_is_unusual and len(np.unique(values)) >= _MIN_SMALL_VALUES:
            cells.table.notes.warn("all_small", cells.style.place, mean=self.mean)

    def _note_gaps(self, cells: Cells, gaps: Array) -> None:
        """Report the cells that gave no number, or refuse them if the column is ``required``.

        ``gaps`` is a mask over ``cells.values``. It covers both empty cells and those that failed to parse.
        """
        without_number = np.flatnonzero(gaps & cells.in_use)
        unparsed = cells.unparsed(~gaps)
        if self.required and len(without_number):
            place = cells.place(without_number[0]).within(cells.table.name)
            raise Refusal("needs_number", place=place, name=cells.name)
        cells.note(f"no_{self.kind}", unparsed, warning=True)
        if not self.had_gaps:
            cells.note("gaps_filled", np.setdiff1d(without_number, unparsed))

    def is_sound(self) -> bool:
        return (
            self.spread >= 0 and self.style in ("", ".", ",") and self.zero_dashes in ("none", "money", "all")
        )


def _with_truth_values(cells: Cells, values: Array) -> Array:
    """Return the numbers parsed from ``cells.values``, with 1 or 0 where a cell says "true" or "false"."""
    unparsed = cells.unparsed(~np.isnan(values))
    if not len(unparsed):
        return values
    texts = cell_texts(cells.values, unparsed)
    values = values.copy()
    values[unparsed] = [_TRUTH_VALUES.get(text.lower(), np.nan) for text in texts]
    return values


@dataclass(frozen=True, eq=False)
class DateColumn(NumberColumn):
    """A column of dates, read as days since 1970. Its ``style`` is the order of day, month and year."""

    kind = "date"
    STORED = NumberColumn.STORED | {
        "period": str,
        "example": str,
        "point_one": int,
        "zone": str,
        "parts": STRINGS,
    }
    had_gaps: bool = True
    period: str = ""  # "week", "month", "quarter" or "half" if the cells name those, and not days
    example: str = ""  # a training cell, if it was a period or Excel's day number
    point_one: int = 0  # the month that 2024.1 stands for: 1, 10, or 0 if that is not known
    zone: str = ""  # the zone of the training cells, to whose clock all others are moved
    # If this column holds only the year, the columns of the quarter, or of the month, the day and the hour.
    parts: list[str] = field(default_factory=list)

    @property
    def part_columns(self) -> dict[str, str]:
        """The name of the column that holds each further part of the date, such as "month"."""
        kinds = ["quarter"] if self.period == "quarter" else ["month", "day", "hour"]
        return dict(zip(kinds, self.parts))

    def survey(self, cells: Cells) -> None:
        cells.survey_dates()

    def parse(self, cells: Cells) -> Array:
        return date_cells.read(self, cells)

    def view(self, chunk: Chunk, position: int, header: Header) -> Cells:
        cells = super().view(chunk, position, header)
        return date_cells.joined(self, cells, header) if self.parts else cells

    def styled_like(self, cells: Cells) -> Self:
        order = cells.style.order(self.style) or self.style
        return replace(self, style=order)

    def is_sound(self) -> bool:
        has_known_period = self.period in ("", *periods.KINDS) and self.point_one in (0, 1, 10)
        if self.period and not self.parts:
            example = periods.read(self.example) or periods.read_numeric_month(self.example, 1)
            has_known_period = has_known_period and example is not None
        has_known_zone = not self.zone or zones.is_known(self.zone)
        has_known_form = has_known_period and has_known_zone and len(self.part_columns) == len(self.parts)
        return self.spread >= 0 and self.had_gaps and self.style in ("", *dates.ORDERS) and has_known_form


@dataclass(frozen=True, eq=False)
class CategoryColumn(Column):
    """A column whose cells are read as category numbers. A gap is a category of its own.

    A category's number is its position in ``values``, or a hash of its name if ``bits`` is above 0.
    """

    kind = "category"
    STORED = Column.STORED | {"match_case": bool, "bits": int, "values": STRINGS}
    match_case: bool = False  # names that differ only in letter case are different categories
    bits: int = 0  # the size of the hash
    values: list[str] = field(default_factory=list)  # the categories' names, with "" for a gap

    @property
    def size(self) -> int:
        """The number of categories, or of hash buckets."""
        return 2**self.bits if self.bits else len(self.values)

    @cached_property
    def _names(self) -> names.Names:
        return names.Names(self.values)

    def find(self, text: str) -> int:
        """Return the number of the category that ``text`` names, or -1 if training did not see it."""
        if self.bits:
            key = names.cased_key(text) if self.match_case else names.key(text)
            return crc32(key.encode("utf-8", "surrogatepass")) % 2**self.bits
        return self._names.find(text)

    def spelling(self, number: int) -> str:
        """Return the name of a category for display, given its number."""
        if self.bits:
            return f"hash {number}"
        return self.values[number] or "(missing)"

    def observer(self) -> Observer:
        return CategoryObserver(self)

    def read(self, cells: Cells) -> Array:
        """Return each row's category number as a float, with NaN for a category that training did not see."""
        categories = np.array(list(map(self.find, cells.texts())), float)
        unseen = categories < 0
        if unseen.any():
            cells.note("unseen_categories", np.flatnonzero(unseen & cells.in_use))
            categories[unseen] = np.nan
        return categories[cells.index]

    def is_sound(self) -> bool:
        return 0 <= self.bits <= limits.HASH_BITS and self.size > 0
