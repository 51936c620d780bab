"""Columns of numbers, dates and categories: what training found in each, and how its cells are read.

A column never changes. Its observer looks at training rows and returns a new column. When a model goes on
learning, the new column keeps the old one's scale and only gains categories.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import hypot, isfinite
from typing import Any, ClassVar, NamedTuple, Protocol, Self
from zlib import crc32

import numpy as np

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import clock, dates, names, numbers
from rosenblatt.formats.stored import STRINGS, Lazy
from rosenblatt.formats.table import as_text, cell_texts
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.tables.cells import Cells

Array = np.ndarray
_FAR_SPREADS = 30  # from the mean, for a column whose range is not known
_FAR_RANGES = 2  # beyond the training range, in widths of that range
_CODE_RANGES = 5  # a value such as 999 that lies so far beyond all others is likely a code
_NINES = re.compile(r"-?9{2,}[89]?(\.9+)?")
_TELLING_ROWS = _TELLING_VALUES = 5
_SMALL_PART = 0.1
_STEADY_SPREAD = 1.5  # in means. In a more skewed column, many values are small beside the mean
_TRUTH = {"true": 1.0, "false": 0.0}
_LARGEST_SHARE = 1.5  # a column that reaches above this held percentages as whole numbers, if at all


class Learned(NamedTuple):
    column: "Column"
    varied: bool  # whether the observed cells differed


class Observer(Protocol):
    def see(self, cells: Cells, classes: Array) -> None: ...

    def result(self, notes: Notes) -> Learned: ...


@dataclass(frozen=True, eq=False)
class Column(Lazy, ABC):
    kind: ClassVar[str]
    STORED: ClassVar[dict[str, Any]] = {"name": str}
    name: str

    def survey(self, cells: Cells) -> None:  # noqa: B027
        """Record how the cells' file writes this column's values, before any of them is read."""

    @abstractmethod
    def observer(self) -> Observer: ...

    @abstractmethod
    def read(self, cells: Cells) -> Any:
        """Return each row's value, with NaN for a gap. Anything unusual is added to the table's notes."""

    @abstractmethod
    def is_sound(self) -> bool: ...


@dataclass(frozen=True, eq=False)
class NumberColumn(Column):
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
    }
    mean: float = 0.0
    spread: float = 0.0  # 0 until a value has been seen
    had_gaps: bool = False
    style: str = ""  # the decimal mark, if the training file showed one
    percent: bool = False
    unit: str | None = None  # that the training cells had: "" for none, and None if it is not known
    clock: bool = False  # times of day or durations, in seconds
    constant: bool = False  # all values so far were equal, so ``spread`` is only a stand-in
    low: float | None = None  # the range of the training values, which older files did not keep
    high: float | None = None
    required: bool = False  # a gap is an error, since there is no mean to fill it with

    def survey(self, cells: Cells) -> None:
        cells.style.is_numeric = True
        cells.style.trained_mark = self.style or None
        cells.style.is_trained = self.spread > 0
        cells.survey_numbers()

    def observer(self) -> Observer:
        return _Moments(self)

    def parse(self, cells: Cells) -> Array:
        """Return the number in each of ``cells.values``, or NaN."""
        if self.clock:
            return clock.read(cells.values)
        values = numbers.read(cells.values, cells.style.mark(), cells.bare)
        may_be_flags = self.spread and (self.low or 0) >= 0 and (self.high or 0) <= 1
        if may_be_flags and cells.bare is None and len(unparsed := cells.unparsed(~np.isnan(values))):
            values = values.copy()
            texts = cell_texts(cells.values, unparsed)
            values[unparsed] = [_TRUTH.get(text.lower(), np.nan) for text in texts]
        had_whole_percents = (
            self.spread and not self.percent and abs(self.mean) + self.spread > _LARGEST_SHARE
        )
        if had_whole_percents and "%" in cells.style.number_signs:
            cells.table.notes.add("whole_percent", cells.style.place)
            return np.round(values * 100, 12)
        return values

    def styled_like(self, cells: Cells) -> Self:
        mark = cells.style.shown_mark or cells.style.used or self.style
        units = cells.style.units
        return replace(self, style=mark, percent="%" in units, unit=units[0] if units else "")

    def read(self, cells: Cells) -> Array:
        values = self.parse(cells)
        self._check_unit(cells, values)
        gaps = np.isnan(values)
        if gaps.any():
            self._note_gaps(cells, gaps)
        low, high = self.usual_range
        far = (values < low) | (values > high)
        if far.any():
            cells.note("far_values", np.flatnonzero(far & (cells.counts > 0)), warning=True)
        if cells.style.is_trained and len(values) >= _TELLING_VALUES:
            self._check_size(cells, values[~gaps & (cells.counts > 0)])
        return values[cells.index]

    def _check_size(self, cells: Cells, values: Array) -> None:
        """Warn if all values are a small part of training's mean, as when thousands are left off."""
        largest = np.abs(values).max(initial=0)
        is_steady = self.spread <= _STEADY_SPREAD * abs(self.mean)
        if is_steady and largest < _SMALL_PART * abs(self.mean) and len(np.unique(values)) >= _TELLING_VALUES:
            cells.table.notes.warn("all_small", cells.style.place, mean=self.mean)

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        """The lowest and highest value that are near enough to training's to draw no warning."""
        if self.low is not None and self.high is not None and self.low < self.high:
            reach = _FAR_RANGES * (self.high - self.low)
            return self.low - reach, self.high + reach
        reach = _FAR_SPREADS * self.spread or np.inf
        return self.mean - reach, self.mean + reach

    def _check_unit(self, cells: Cells, values: Array) -> None:
        """Warn if the cells' unit differs from training's. A plain number is taken to be in that unit."""
        style = cells.style
        notes = cells.table.notes
        for unit in style.units:
            if self.unit not in (None, unit) and (self.unit or unit in numbers.MULTIPLES):
                notes.warn("other_unit", style.place, unit=unit, trained=self.unit or Message("no_unit"))
        if self.percent and "" in style.number_signs:
            large = np.flatnonzero((np.abs(values) > 1) & (cells.counts > 0))
            texts = cell_texts(cells.values, large)
            bare = [n for n, text in zip(large, texts) if numbers.spelled(text).unit != "%"]
            if bare and ("%" in style.units or np.abs(values[bare]).max() > abs(self.high or 0)):
                notes.warn("lacks_percent", style.place, cell=cells.place(int(bare[0])))

    def _note_gaps(self, cells: Cells, gaps: Array) -> None:
        in_use = np.flatnonzero(gaps & (cells.counts > 0))
        unparsed = cells.unparsed(~gaps)
        if self.required and len(in_use):
            place = cells.place(in_use[0]).within(cells.table.name)
            raise Refusal("needs_number", place=place, name=cells.name)
        cells.note(f"no_{self.kind}", unparsed, warning=True)
        if not self.had_gaps:
            cells.note("gaps_filled", np.setdiff1d(in_use, unparsed))

    def is_sound(self) -> bool:
        return self.spread >= 0 and self.style in ("", ".", ",")


@dataclass(frozen=True, eq=False)
class DateColumn(NumberColumn):
    """A column of dates, read as days since 1970. ``style`` is the order of day, month and year."""

    kind = "date"
    had_gaps: bool = True

    def survey(self, cells: Cells) -> None:
        cells.survey_dates()

    def parse(self, cells: Cells) -> Array:
        return dates.read(as_text(cells.values), cells.style.order(self.style) or "ymd")

    def styled_like(self, cells: Cells) -> Self:
        return replace(self, style=cells.style.order(self.style) or self.style)

    def is_sound(self) -> bool:
        return self.spread >= 0 and self.had_gaps and self.style in ("", *dates.ORDERS)


@dataclass
class _Moments:
    column: NumberColumn
    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    gaps: bool = False
    codes: Counter = field(default_factory=Counter)  # the rows of each extreme value that is made of nines
    ends: list[float] = field(default_factory=list)  # the lowest and highest of the other values

    def see(self, cells: Cells, classes: Array) -> None:
        values = self.column.parse(cells)
        known = ~np.isnan(values) & (cells.counts > 0)
        values = values[known]
        counts = cells.counts[known]
        count = int(counts.sum())
        self.gaps |= count < len(cells.index)
        if not self.column.spread:
            self.column = self.column.styled_like(cells)
        if not count:
            return
        with np.errstate(all="ignore"):  # Chan, Golub and LeVeque's merge of two groups' moments
            mean = values[0] + ((values - values[0]) * counts).sum() / count
            step = mean - self.mean
            share = count / (self.count + count)
            self.squares += float(((values - mean) ** 2 * counts).sum() + step * (step * self.count) * share)
        if not isfinite(self.squares):
            largest = cells.place(np.flatnonzero(known)[np.abs(values).argmax()])
            raise Refusal("too_large", place=cells.style.place, cell=largest)
        self.count, self.mean = self.count + count, float(self.mean + step * share)
        ends = [float(values.min()), float(values.max())]
        if codes := {end for end in ends if _NINES.fullmatch(f"{end:.15g}")}:
            self.codes.update({code: int(counts[values == code].sum()) for code in codes})
            ends = values[~np.isin(values, list(codes))].tolist()
        ends += self.ends
        self.ends = [min(ends), max(ends)] if ends else []

    def _warn_of_codes(self, notes: Notes) -> None:
        """Warn of a value made of nines that lies far from all others. Many systems write "unknown" so."""
        low, high = self.ends or (0, 0)
        for code, rows in sorted(self.codes.items()):
            if max(low - code, code - high) > _CODE_RANGES * (high - low) > 0:
                notes.warn("special_code", Place(column=self.column.name), code=f"{code:.15g}", rows=rows)

    def result(self, notes: Notes) -> Learned:
        column = self.column
        changes: dict[str, Any] = {"had_gaps": column.had_gaps or self.gaps, "required": False}
        if self.count and (column.low is not None or not column.spread):
            ends = [*self.ends, *self.codes, *(end for end in (column.low, column.high) if end is not None)]
            changes.update(low=min(ends), high=max(ends))
            self._warn_of_codes(notes)
        if self.count and not column.spread:
            spread = (self.squares / self.count) ** 0.5 or abs(self.mean) or 1.0
            changes.update(mean=self.mean, spread=spread, constant=not self.squares)
        elif self.count and column.constant:
            # Its feature has always been 0, so it has no weight yet and may still be given its scale.
            spread = hypot((self.squares / self.count) ** 0.5, self.mean - column.mean)
            if spread:
                changes.update(spread=spread, constant=False)
        return Learned(replace(column, **changes), self.squares > 0 or (self.gaps and self.count > 0))


@dataclass(frozen=True, eq=False)
class CategoryColumn(Column):
    """A column whose cells are read as category numbers, or hashed to ``bits`` bits. A gap is a category."""

    kind = "category"
    STORED = Column.STORED | {"match_case": bool, "bits": int, "values": STRINGS}
    match_case: bool = False
    bits: int = 0
    values: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return 2**self.bits if self.bits else len(self.values)

    @cached_property
    def _names(self) -> names.Names:
        return names.Names(self.values)

    def find(self, text: str) -> int:
        """Return the number of the text's category, or -1 if training did not see it."""
        if self.bits:
            key = names.cased_key(text) if self.match_case else names.key(text)
            return crc32(key.encode("utf-8", "surrogatepass")) % 2**self.bits
        return self._names.find(text)

    def spelling(self, number: int) -> str:
        return f"hash {number}" if self.bits else self.values[number] or "(missing)"

    def observer(self) -> Observer:
        return _NewCategories(self)

    def read(self, cells: Cells) -> Array:
        found = np.array(list(map(self.find, cells.texts())), float)
        unseen = found < 0
        if unseen.any():
            cells.note("unseen_categories", np.flatnonzero(unseen & (cells.counts > 0)))
            found[unseen] = np.nan
        return found[cells.index]

    def is_sound(self) -> bool:
        return 0 <= self.bits <= limits.HASH_BITS and self.size > 0


@dataclass
class _NewCategories:
    column: CategoryColumn
    counts: Counter = field(default_factory=Counter)
    by_class: dict[str, Counter] = field(default_factory=dict)  # of the spellings that might be merged

    def see(self, cells: Cells, classes: Array) -> None:
        column = self.column
        if column.bits:
            return
        new = {text: n for text, n in cells.tally().items() if column.find(text) < 0}
        self.counts.update(new)
        common = [text for text, n in new.items() if n >= _TELLING_ROWS]
        keys = Counter(map(names.key, common))
        if twins := [text for text in common if keys[names.key(text)] > 1]:
            texts, index = cells.distinct()
            for text in twins:
                self.by_class.setdefault(text, Counter()).update(classes[index == texts.index(text)].tolist())
        size = len(column.values) + len(self.counts)
        limits.check(size, limits.VOCABULARY, Message("many_categories", name=column.name))

    def _differ(self, one: str, other: str) -> bool:
        """True if two spellings go with clearly different classes, by a chi-squared test at about 0.1%."""
        if one not in self.by_class or other not in self.by_class:
            return False
        classes = list(self.by_class[one] | self.by_class[other])
        observed = np.array([[self.by_class[text][k] for k in classes] for text in (one, other)])
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
        freedom = len(classes) - 1
        return bool(((observed - expected) ** 2 / expected).sum() > freedom + 4 * freedom**0.5 + 7)

    def result(self, notes: Notes) -> Learned:
        new, merged = names.distinct(self.counts, self.column.match_case, self._differ)
        if merged:
            pairs = tuple(Message("read_as", other=other, first=first) for other, first in merged)
            notes.add("merged_categories", Place(column=self.column.name), "--match-case", pairs=pairs)
        column = replace(self.column, values=self.column.values + new) if new else self.column
        return Learned(column, column.size > 1)
