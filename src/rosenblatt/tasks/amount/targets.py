"""The targets of the amount task: the label column, parsed like any other column of numbers."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Refusal
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.survey import Roles, Survey
from rosenblatt.tasks.amount.link import Link
from rosenblatt.tasks.amount.recognition import are_amounts
from rosenblatt.tasks.targets import FileLabels, Targets, TaskTargets

if TYPE_CHECKING:
    from rosenblatt.tasks.task import Task

# Amounts whose deviation is below this share of their mean make the exponential nearly a straight line.
_LEAST_VARIATION = 0.2
_LARGEST = 1e60  # so that sums of fourth powers stay finite


def amounts_in(cells: Cells, column: NumberColumn) -> Array:
    """Parse a chunk's labels as numbers, and return one for each row. Refuse a label that is no number.

    The cells must have no gaps, and must have been surveyed for their number format.
    """
    distinct_amounts = column.parse(cells)
    unreadable = np.flatnonzero(np.isnan(distinct_amounts) & (cells.counts > 0))
    if len(unreadable):
        raise Refusal("label_not_amount", place=cells.style.place, cell=cells.place(int(unreadable[0])))
    return distinct_amounts[cells.index]


def _amounts_in_table(
    read_cells: Callable[[], Iterator[Cells]], name: str, earlier: NumberColumn | None
) -> tuple[NumberColumn, Array]:
    """Read a table's labels as amounts. Return a column that records their format, and the amounts.

    ``read_cells`` is called twice: once to find the decimal mark and the unit, and once to parse.
    ``earlier`` is the label column of an existing model, if training continues from one.
    """
    survey = Survey(name, "numeric")
    for cells in read_cells():
        if earlier:
            earlier.survey(cells)
        else:
            survey.see(cells)
    column = earlier or survey.column(Roles())
    assert isinstance(column, NumberColumn)
    amounts = np.concatenate([amounts_in(chunk_cells, column) for chunk_cells in read_cells()])
    if not earlier:
        column = column.styled_like(cells)
    return column, amounts


@dataclass(frozen=True, eq=False)
class AmountTargets(TaskTargets):
    """The part of ``Amount`` that parses labels, and records their format, mean and range."""

    has_link = True

    column: NumberColumn  # how the label is written, and the mean and range of the training labels
    rows: int = 0  # the number of training labels behind that mean
    link: Link = field(default_factory=Link, kw_only=True)

    @classmethod
    def of(cls, column: NumberColumn, amounts: Array, weights: Array | None = None) -> Self:
        """Return a regression task for the label ``column``, with the statistics of the training ``amounts``.

        The mean is the baseline that the model is scored against. The standard deviation helps to choose the
        link function, and the extremes bound the predictions. Amounts too large or too close together for
        floating-point arithmetic are refused.
        """
        with np.errstate(all="ignore"):
            mean = float(np.average(amounts, weights=weights))
            spread = float(amounts.std())
        is_in_range = abs(mean) + spread < _LARGEST  # False for NaN too
        if not is_in_range:
            raise Refusal("huge_amounts")
        low = float(amounts.min())
        high = float(amounts.max())
        if 0 < high - low < 1 / _LARGEST:
            raise Refusal("tiny_amounts")
        column = replace(column, mean=mean, spread=spread or 1.0, low=low, high=high)
        return cls(column, len(amounts))

    @classmethod
    def is_implied_by(cls, counts: Counter[str], heading: str) -> bool:
        return are_amounts(counts, heading)

    @classmethod
    def from_file(cls, labels: FileLabels) -> Targets:
        if labels.is_text:
            raise Refusal("label_role", name=labels.place.column, role="category")
        earlier = labels.earlier.column if isinstance(labels.earlier, AmountTargets) else None
        if labels.cells:
            column, amounts = _amounts_in_table(labels.cells, labels.place.column or "", earlier)
        else:
            column = NumberColumn("label")
            amounts = labels.values
        if not earlier and amounts.min() == amounts.max():
            raise Refusal("one_amount", place=labels.place, amount=float(amounts[0]))
        if labels.task_was_open:
            labels.notes.add("read_as_amount", labels.place)
        return Targets(cast("Task", cls.of(column, amounts)), amounts)

    @classmethod
    def from_array(cls, y: Array, name: object, weights: Array | None = None) -> Targets:
        """Build the task from a regressor's ``y``, and return it with ``y`` as floats.

        ``name`` is the name of ``y``, if it was a named column.
        """
        not_numbers = ValueError("Unknown label type: y must hold numbers, since they are amounts.")
        if y.dtype.kind in "cmM":  # complex numbers, durations and dates
            raise not_numbers
        try:
            amounts = np.asarray(y, float)
        except (TypeError, ValueError):
            raise not_numbers from None
        if not np.isfinite(amounts).all():
            raise ValueError("Input y contains NaN or infinity. Drop those rows.")
        if not isinstance(name, str) or not name:
            name = "y"
        column = NumberColumn(name)
        return Targets(cast("Task", cls.of(column, amounts, weights)), amounts)

    def linked(self, link: Link) -> Self:
        """Return a copy with this link function. The log link is refused if a training amount is negative."""
        if link.is_log and self.floor is None:
            raise Refusal("negative_amount", name=self.column.name, amount=self.column.low)
        return replace(self, link=link)

    def under_links(
        self, asked: str, earlier: "Task | None", is_stream: bool, has_exposure: bool
    ) -> list[Self]:
        if isinstance(earlier, AmountTargets):
            if asked not in ("auto", earlier.link.name):
                raise Refusal("base_link", link=earlier.link.name)
            return [self.linked(earlier.link)]
        scale = abs(self.column.mean) or 1.0
        if has_exposure:  # predictions must stay in proportion to the exposure, so they are not capped
            return [self.linked(Link("log", scale, is_bounded=False))]
        names = [asked]
        if asked == "auto":
            names = ["identity"]
            varies_much = self.column.spread >= _LEAST_VARIATION * self.column.mean > 0
            # A stream's first batch cannot show that no later amount will be negative.
            if self.floor is not None and varies_much and not is_stream:
                names.append("log")
        return [self.linked(Link(name, scale, is_bounded=True)) for name in names]

    def joined(self, newer: Self) -> Self:
        """Return a copy whose mean and range also cover the labels of the ``newer`` task."""
        old = self.column
        new = newer.column
        rows = self.rows + newer.rows
        extremes = [value for value in (old.low, old.high, new.low, new.high) if value is not None]
        mean = old.mean + (new.mean - old.mean) * newer.rows / rows
        column = replace(old, mean=mean, low=min(extremes), high=max(extremes))
        return replace(self, column=column, rows=rows).linked(self.link)

    @property
    def output_names(self) -> list[str]:
        return [self.column.name]

    @property
    def floor(self) -> float | None:
        """The lower limit of prediction intervals: 0 if no training label was negative, and else None."""
        lowest = self.column.low
        if lowest is not None and lowest < 0:
            return None
        return 0.0

    def texts_of(self, targets: Array) -> list[str]:
        return list(map(repr, targets.tolist()))

    def targets_of(self, texts: list[str]) -> Array:
        return np.array(texts, float)

    def targets_from(self, y: Array) -> Array:
        return np.asarray(y, float)

    def of_all(self, targets: Array) -> Self:
        return self.of(self.column, targets)

    def as_classes(self, targets: Array) -> Array:
        return (targets > self.column.mean).astype(np.int32)
