"""Learning the statistics of a column of numbers or categories from training rows, a chunk at a time."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from math import hypot, isfinite
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from rosenblatt import limits
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling import names
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.tables.cells import Cells

if TYPE_CHECKING:
    from rosenblatt.tables.columns import CategoryColumn, Column, NumberColumn

Array = np.ndarray

# Many systems write "unknown" as a number such as 999, -99 or 9998.
_NINES = re.compile(r"-?9{2,}[89]?(\.9+)?")
# A number of nines is taken for such a code if it lies this many widths outside the other values' range.
_CODE_RANGES = 5
# A spelling of a category needs this many rows in a chunk before its labels are compared with another's.
_MIN_COMPARED_ROWS = 5


class Learned(NamedTuple):
    """An observer's result: the updated column, and whether its cells varied between the observed rows."""

    column: "Column"
    varied: bool


class Observer(Protocol):
    """Collects one column's statistics from chunks of training rows, and then returns the updated column."""

    def see(self, cells: Cells, classes: Array) -> None:
        """Add one chunk's cells to the statistics. ``classes`` holds each row's class number."""

    def result(self, notes: Notes) -> Learned:
        """Return the column updated with all the rows seen, and add any remarks on them to ``notes``."""


@dataclass
class NumberObserver:
    """Learns the mean, standard deviation and range of a column of numbers or dates."""

    column: "NumberColumn"
    count: int = 0  # of the rows that have a number
    mean: float = 0.0
    squares: float = 0.0  # the sum of squared deviations from the mean
    has_gaps: bool = False
    code_rows: Counter = field(default_factory=Counter)  # for each extreme value like 999, its row count
    extremes: list[float] = field(default_factory=list)  # the lowest and highest of the other values

    def see(self, cells: Cells, classes: Array) -> None:
        """Add one chunk's numbers to the statistics. Refuse numbers so large that the variance overflows."""
        values = self.column.parse(cells)
        is_number = ~np.isnan(values) & cells.in_use
        values = values[is_number]
        row_counts = cells.counts[is_number]
        count = int(row_counts.sum())
        if count < len(cells.index):
            self.has_gaps = True
        if not self.column.spread:
            self.column = self.column.styled_like(cells)
        if not count:
            return
        self._add_to_moments(values, row_counts, count)
        if not isfinite(self.squares):
            largest = np.flatnonzero(is_number)[np.abs(values).argmax()]
            raise Refusal("too_large", place=cells.style.place, cell=cells.place(largest))
        self._add_to_range(values, row_counts)

    def _add_to_moments(self, values: Array, row_counts: Array, count: int) -> None:
        """Merge a chunk into the running mean and sum of squares, by Chan, Golub and LeVeque's formula.

        ``values[i]`` occurs in ``row_counts[i]`` rows of the chunk, and ``count`` is the sum of those.
        """
        with np.errstate(all="ignore"):
            chunk_mean = values[0] + ((values - values[0]) * row_counts).sum() / count
            chunk_squares = ((values - chunk_mean) ** 2 * row_counts).sum()
            step = chunk_mean - self.mean
            chunk_share = count / (self.count + count)
            self.squares += float(chunk_squares + step * (step * self.count) * chunk_share)
            self.mean = float(self.mean + step * chunk_share)
        self.count += count

    def _add_to_range(self, values: Array, row_counts: Array) -> None:
        """Widen ``extremes`` to cover the values. An extreme like 999 is counted in ``code_rows`` instead."""
        candidates = [float(values.min()), float(values.max())]
        codes = {value for value in candidates if _NINES.fullmatch(f"{value:.15g}")}
        if codes:
            for code in codes:
                self.code_rows[code] += int(row_counts[values == code].sum())
            candidates = values[~np.isin(values, list(codes))].tolist()
        candidates += self.extremes
        if candidates:
            self.extremes = [min(candidates), max(candidates)]

    def _warn_of_codes(self, notes: Notes) -> None:
        """Warn of each value like 999 that lies far from all other values, since it may mean "unknown"."""
        if not self.extremes:
            return
        low, high = self.extremes
        for code, rows in sorted(self.code_rows.items()):
            distance = max(low - code, code - high)
            if low < high and distance > _CODE_RANGES * (high - low):
                notes.warn("special_code", Place(column=self.column.name), code=f"{code:.15g}", rows=rows)

    def _range_fields(self) -> dict[str, Any]:
        """Return a dict of the ``low`` and ``high`` that cover the column's old range and the new values."""
        old_range = [bound for bound in (self.column.low, self.column.high) if bound is not None]
        bounds = [*self.extremes, *self.code_rows, *old_range]
        return {"low": min(bounds), "high": max(bounds)}

    def _scale_fields(self) -> dict[str, Any]:
        """Return the column's new mean and spread, or no fields if its weights rely on the old scale."""
        column = self.column
        deviation = (self.squares / self.count) ** 0.5
        if not column.spread:
            spread = deviation or abs(self.mean) or 1.0  # never 0, since features are divided by it
            return {"mean": self.mean, "spread": spread, "constant": self.squares == 0}
        if column.constant:
            # Its feature has always been 0, so it has no weight yet and may still be given its scale.
            spread = hypot(deviation, self.mean - column.mean)
            if spread:
                return {"spread": spread, "constant": False}
        return {}

    def result(self, notes: Notes) -> Learned:
        """Return the column updated with the statistics of the numbers seen."""
        column = self.column
        changes: dict[str, Any] = {"had_gaps": column.had_gaps or self.has_gaps, "required": False}
        if not self.count:
            return Learned(replace(column, **changes), varied=False)
        # If the range of earlier training is unknown, these rows alone would give too narrow a range.
        if column.low is not None or not column.spread:
            changes.update(self._range_fields())
            self._warn_of_codes(notes)
        changes.update(self._scale_fields())
        return Learned(replace(column, **changes), varied=self.squares > 0 or self.has_gaps)


@dataclass
class CategoryObserver:
    """Learns the categories that a column does not know yet, and merges different spellings of one name."""

    column: "CategoryColumn"
    counts: Counter = field(default_factory=Counter)  # the rows of each new spelling
    # For each spelling that might be merged with another, its rows in each class.
    class_counts: dict[str, Counter] = field(default_factory=dict)

    def see(self, cells: Cells, classes: Array) -> None:
        """Count one chunk's new spellings. Refuse a column that has more categories than the limit."""
        column = self.column
        if column.bits:
            return
        new_counts = {text: rows for text, rows in cells.tally().items() if column.find(text) < 0}
        self.counts.update(new_counts)
        common = [text for text, rows in new_counts.items() if rows >= _MIN_COMPARED_ROWS]
        self._count_classes_of_lookalikes(common, cells, classes)
        size = len(column.values) + len(self.counts)
        limits.check(size, limits.VOCABULARY, Message("many_categories", name=column.name))

    def _count_classes_of_lookalikes(self, spellings: list[str], cells: Cells, classes: Array) -> None:
        """Count the rows in each class for the ``spellings`` that resemble another, like "Pro" and "pro"."""
        spellings_per_key = Counter(map(names.key, spellings))
        lookalikes = [text for text in spellings if spellings_per_key[names.key(text)] > 1]
        if not lookalikes:
            return
        texts, index = cells.distinct()
        for text in lookalikes:
            classes_of_text = classes[index == texts.index(text)]
            self.class_counts.setdefault(text, Counter()).update(classes_of_text.tolist())

    def _differ_in_classes(self, one: str, other: str) -> bool:
        """Return whether two spellings go with clearly different classes, by a chi-squared test."""
        if one not in self.class_counts or other not in self.class_counts:
            return False
        classes = list(self.class_counts[one] | self.class_counts[other])
        observed = np.array([[self.class_counts[text][k] for k in classes] for text in (one, other)])
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
        chi_squared = ((observed - expected) ** 2 / expected).sum()
        degrees_of_freedom = len(classes) - 1
        critical_value = degrees_of_freedom + 4 * degrees_of_freedom**0.5 + 7  # for p of about 0.001
        return bool(chi_squared > critical_value)

    def result(self, notes: Notes) -> Learned:
        """Return the column with the new categories appended, and note which spellings were merged."""
        column = self.column
        new_categories, merged = names.distinct(self.counts, column.match_case, self._differ_in_classes)
        if merged:
            pairs = tuple(Message("read_as", other=other, first=first) for other, first in merged)
            notes.add("merged_categories", Place(column=column.name), "--match-case", pairs=pairs)
        if new_categories:
            column = replace(column, values=column.values + new_categories)
        return Learned(column, varied=column.size > 1)
