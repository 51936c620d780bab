"""Finding a training table's columns in another table: by name, or by position if either has no header."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from rosenblatt.formats.stored import STRINGS
from rosenblatt.formats.table import Table
from rosenblatt.messages import Refusal
from rosenblatt.options.groups import Columns


@dataclass(frozen=True)
class Header:
    """The column names of a training table, kept in a model to find the same columns in later tables."""

    STORED: ClassVar[dict[str, Any]] = {
        "names": STRINGS,
        "named": bool,
        "label": str | None,
        "subheadings": STRINGS,
        "indicators": STRINGS,
    }
    names: list[str]  # every column of the training table, in its order
    named: bool  # whether that table had a header row
    label: str | None  # the name of the column that is predicted
    subheadings: list[str] = field(default_factory=list)  # the cells of the header's lower rows, as keys
    # The columns of 0 and 1 that each stood for one of several labels, if any did. ``label`` is the first.
    indicators: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, table: Table, label: str | None = None) -> "Header":
        """Return the header of a training table whose label column is named ``label``."""
        return cls(table.names, table.named, label, table.subheadings)

    @property
    def inputs(self) -> list[str]:
        """The names of the columns that hold no label, whether a model uses them or not."""
        labels = {self.label, *self.indicators}
        return [name for name in self.names if name not in labels]

    def _match_by_position(self, table: Table, used: Collection[str]) -> dict[str, int]:
        """Return each training column's position in ``table``, judging only by the table's width.

        The table may have all training columns, all but the label, or only those in ``used``. If training's
        labels came from elsewhere, they may follow as the last column. Any other width is refused.
        """
        unlabelled = self.inputs
        only_used = [name for name in unlabelled if name in used]
        layouts = [self.names, unlabelled, only_used]
        if self.label not in self.names:
            layouts.append([*self.names, self.label or ""])
        for layout in layouts:
            if len(layout) == len(table.names):
                if self.named:
                    table.notes.warn("by_position", table.place, names=tuple(layout))
                return {name: position for position, name in enumerate(layout)}
        raise Refusal("other_width", file=table.name, columns=len(table.names), features=len(unlabelled))

    def locate(self, table: Table, wanted: Sequence[str], used: Collection[str] = ()) -> list[int]:
        """Return the position in ``table`` of each training column in ``wanted``, or -1 if it is absent.

        ``used`` names the columns that the model reads. A table without a header may have only those.
        """
        if self.named and table.named:
            return [table.find(name) for name in wanted]
        positions = self._match_by_position(table, used)
        return [positions.get(name, -1) for name in wanted]

    def require(self, table: Table, wanted: Sequence[str], optional: Collection[str] = ()) -> list[int]:
        """Return the position in ``table`` of each column in ``wanted``, and refuse a table that lacks one.

        A column in ``optional`` may be absent, and then has the position -1.
        """
        positions = self.locate(table, wanted, set(wanted))
        matches = Counter(positions)
        missing = []
        for name, position in zip(wanted, positions):
            # If two names match one column of the table, neither counts as found.
            is_found = position >= 0 and matches[position] == 1
            is_excused = position < 0 and name in optional
            if not (is_found or is_excused):
                missing.append(name)
        if missing:
            kind = "lacks_column" if len(missing) == 1 else "lacks_columns"
            raise table.with_sheets(Refusal(kind, file=table.name, missing=missing, names=table.names))
        return positions

    def label_position(self, table: Table, given: str | int | None, used: Collection[str] = ()) -> int:
        """Return the position of the label column in ``table``, and refuse a table that has none.

        ``given`` is the column that the user named, if any. ``used`` names the columns that the model reads.
        """
        if given is not None:
            return table.column(given)
        position = self.locate(table, [self.label or ""], used)[0]
        if position >= 0:
            return position
        if self.label not in self.names and self.named and table.named:
            # Training got its labels apart from the table, so a single extra column must hold them.
            extra = set(range(len(table.names))) - set(self.locate(table, self.names))
            if len(extra) == 1:
                return extra.pop()
        kind = "lacks_label" if self.label else "lacks_some_label"
        raise table.with_sheets(Refusal(kind, file=table.name, name=self.label))

    def label_positions(self, table: Table, given: Columns | None, used: Collection[str] = ()) -> list[int]:
        """Return the position of the label column, or of each column of 0 and 1 that stands for a label.

        ``given`` and ``used`` are as in ``label_position``, but the user may name several columns.
        """
        if given is not None:
            return table.distinct_columns(given)
        if self.indicators:
            return self.require(table, self.indicators)
        return [self.label_position(table, None, used)]

    def is_sound(self) -> bool:
        """Return whether the column names are all different, as a check on a loaded model file."""
        return len(set(self.names)) == len(self.names)
