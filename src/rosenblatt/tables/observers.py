"""Learning the statistics of a column of numbers or categories from training rows, a chunk at a time."""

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
from rosenblatt.tables.strays import FAR_AMOUNT, Ends, Kept, Moments

if TYPE_CHECKING:
    from rosenblatt.tables.columns import CategoryColumn, Column, NumberColumn

Array = np.ndarray

# In further training, a value is a stray if it lies this many standard deviations outside the known range.
_STRAY_SPREADS = 100
_MAX_STRAY_SHARE = 0.01  # of a later batch's rows, though one cell may always be a stray
# A spelling of a category needs this many rows in a chunk before its labels are compared with another's.
_MIN_COMPARED_ROWS = 5


class Learned(NamedTuple):
    """An observer's result: the updated column, and whether its cells varied between the observed rows."""

    column: "Column"
    varied: bool


class Observer(Protocol):
    """Collects one column's statistics from chunks of training rows, and then returns the updated column."""

    def see(self, cells: Cells, classes: Array) -> None:
        """Add one chunk's cells to the statistics.

        ``classes`` holds each row's class number, or ``FAR_AMOUNT`` if its numeric label is an outlier.
        """

    def result(self, notes: Notes) -> Learned:
        """Return the column updated with all the rows seen, and add any remarks on them to ``notes``."""


@dataclass
class NumberObserver:
    """Learns the mean, standard deviation and range of a column of numbers or dates."""

    column: "NumberColumn"
    moments: Moments = field(default_factory=Moments)
    has_gaps: bool = False

    def __post_init__(self) -> None:
        self._ends = Ends(are_dates=self.column.kind == "date")

    def see(self, cells: Cells, classes: Array) -> None:
        """Add one chunk's numbers to the statistics. Refuse numbers so large that the variance overflows."""
        values = self.column.parse(cells)
        is_number = ~np.isnan(values) & cells.in_use
        if cells.count_rows(is_number) < len(cells.index):
            self.has_gaps = True
        if not self.column.spread:
            self.column = self.column.styled_like(cells)
        # An extreme value in a row whose label is extreme too is likely to be real.
        self._ends.borne_out.update(values[cells.index[classes == FAR_AMOUNT]].tolist())
        is_number &= ~self.column.are_strays(values)
        values = values[is_number]
        row_counts = cells.counts[is_number]
        if not len(values):
            return
        self.moments.add(values, row_counts)
        if not isfinite(self.moments.squares):
            largest = np.flatnonzero(is_number)[np.abs(values).argmax()]
            raise Refusal("too_large", place=cells.style.place, cell=cells.place(largest))
        self._ends.add(values, row_counts)

    def _without_later_strays(self) -> Kept | None:
        """Return the range and outlier limits for a model that is trained further, or None if nothing is out.

        An outlier lies ``_STRAY_SPREADS`` standard deviations beyond the range that the model knows. Such
        values are accepted as real, and the result is None, if they are many or if a label is extreme with
        them.
        """
        column = self.column
        ends = self._ends
        margin = _STRAY_SPREADS * column.spread
        low_fence = (column.mean if column.low is None else column.low) - margin
        high_fence = (column.mean if column.high is None else column.high) + margin
        are_low = ends.values < low_fence
        are_high = ends.values > high_fence
        are_strays = are_low | are_high
        are_few = 0 < ends.rows[are_strays].sum() <= max(1, _MAX_STRAY_SHARE * self.moments.count)
        if not are_few or ends.borne_out.intersection(ends.values[are_strays].tolist()):
            return None
        others = [column.mean, *ends.values[~are_strays].tolist()]
        return Kept(
            self.moments,
            min(others),
            max(others),
            low_fence if are_low.any() else column.low_fence,
            high_fence if are_high.any() else column.high_fence,
            has_codes=False,
        )

    def _kept(self) -> Kept:
        """Return the mean, variance and range of the numbers seen, without typos and codes such as 999."""
        column = self.column
        kept = None
        if not column.keeps_strays and not column.constant:
            kept = self._without_later_strays() if column.spread else self._ends.without_strays()
        low = float(self._ends.values[0])
        high = float(self._ends.values[-1])
        return kept or Kept(self.moments, low, high, column.low_fence, column.high_fence, has_codes=False)

    def _scale_fields(self, moments: Moments) -> dict[str, Any]:
        """Return the column's new mean and spread, or no fields if its weights rely on the old scale."""
        column = self.column
        if not column.spread:
            spread = moments.deviation or abs(moments.mean) or 1.0  # never 0, as features are divided by it
            return {"mean": moments.mean, "spread": spread, "constant": moments.squares == 0}
        if column.constant:
            # Its feature has always been 0, so it has no weight yet and may still be given its scale.
            spread = hypot(moments.deviation, moments.mean - column.mean)
            if spread:
                return {"spread": spread, "constant": False}
        return {}

    def result(self, notes: Notes) -> Learned:
        """Return the column updated with the statistics of the numbers seen."""
        column = replace(self.column, had_gaps=self.column.had_gaps or self.has_gaps, required=False)
        if not self.moments.count:
            return Learned(column, varied=False)
        kept = self._kept()
        changes = self._scale_fields(kept.moments)
        # If the range of earlier training is unknown, these rows alone would give too narrow a range.
        if column.low is not None or not column.spread:
            bounds = [bound for bound in (column.low, column.high, kept.low, kept.high) if bound is not None]
            changes.update(low=min(bounds), high=max(bounds))
        changes.update(low_fence=kept.low_fence, high_fence=kept.high_fence)
        changes["had_gaps"] = column.had_gaps or kept.has_codes
        return Learned(replace(column, **changes), varied=self.moments.squares > 0 or self.has_gaps)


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
