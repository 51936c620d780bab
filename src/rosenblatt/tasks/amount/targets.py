"""The targets of an amount: the label's numbers, read as any column of numbers is."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Refusal
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.survey import Roles, Survey
from rosenblatt.tasks.labels import fraction_among
from rosenblatt.tasks.targets import FileLabels, Targets, TaskTargets

if TYPE_CHECKING:
    from rosenblatt.tasks.task import Task

_LARGEST = 1e60  # so that sums of fourth powers stay finite


def amounts_in(cells: Cells, column: NumberColumn) -> Array:
    """Return each row's amount. The cells have no gaps, and their style has been surveyed."""
    values = column.parse(cells)
    if len(unread := np.flatnonzero(np.isnan(values) & (cells.counts > 0))):
        raise Refusal("label_not_amount", place=cells.style.place, cell=cells.place(int(unread[0])))
    return values[cells.index]


def _amounts_in_table(
    read_cells: Callable[[], Iterator[Cells]], name: str, earlier: NumberColumn | None
) -> tuple[NumberColumn, Array]:
    """Return how a table's labels are written, with their decimal mark and their unit, and their numbers."""
    survey = Survey(name, "numeric")
    for cells in read_cells():
        if earlier:
            earlier.survey(cells)
        else:
            survey.see(cells)
    column = earlier or survey.column(Roles())
    assert isinstance(column, NumberColumn)
    amounts = np.concatenate([amounts_in(part, column) for part in read_cells()])
    return earlier or column.styled_like(cells), amounts


@dataclass(frozen=True, eq=False)
class AmountTargets(TaskTargets):
    """The part of ``Amount`` that knows how the label is written, and what its training values were like."""

    column: NumberColumn  # how the label is written, and the mean and range of the training labels
    rows: int = 0  # that the mean is of

    @classmethod
    def of(cls, column: NumberColumn, amounts: Array, weights: Array | None = None) -> Self:
        with np.errstate(all="ignore"):
            mean = float(np.average(amounts, weights=weights))
            spread = float(amounts.std())
        if not abs(mean) + spread < _LARGEST:
            raise Refusal("huge_amounts")
        low = float(amounts.min())
        high = float(amounts.max())
        if 0 < high - low < 1 / _LARGEST:
            raise Refusal("tiny_amounts")
        return cls(replace(column, mean=mean, spread=spread or 1.0, low=low, high=high), len(amounts))

    @classmethod
    def is_implied_by(cls, counts: Counter[str]) -> bool:
        return fraction_among(list(counts)) is not None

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
        """Return the targets for a program's amounts. ``name`` is that of their column, if it had one."""
        not_numbers = ValueError("Unknown label type: y must hold numbers, since they are amounts.")
        if y.dtype.kind in "cmM":
            raise not_numbers
        try:
            amounts = np.asarray(y, float)
        except (TypeError, ValueError):
            raise not_numbers from None
        if not np.isfinite(amounts).all():
            raise ValueError("Input y contains NaN or infinity. Drop those rows.")
        column = NumberColumn(name if isinstance(name, str) and name else "y")
        return Targets(cast("Task", cls.of(column, amounts, weights)), amounts)

    def joined(self, newer: Self) -> Self:
        """Return the task with the mean and the range of both tasks' labels."""
        old = self.column
        new = newer.column
        rows = self.rows + newer.rows
        ends = [end for end in (old.low, old.high, new.low, new.high) if end is not None]
        mean = old.mean + (new.mean - old.mean) * newer.rows / rows
        return replace(self, column=replace(old, mean=mean, low=min(ends), high=max(ends)), rows=rows)

    @property
    def output_names(self) -> list[str]:
        return [self.column.name]

    @property
    def floor(self) -> float | None:
        """0 if no training label was negative, so that a range need not reach below it."""
        return 0.0 if (self.column.low or 0) >= 0 else None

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
