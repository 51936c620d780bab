"""Finding a training table's columns in another table: by name, or by position if either has no header."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from rosenblatt.formats.stored import STRINGS
from rosenblatt.formats.table import Table
from rosenblatt.messages import Refusal


@dataclass(frozen=True)
class Header:
    STORED: ClassVar[dict[str, Any]] = {
        "names": STRINGS,
        "named": bool,
        "label": str | None,
        "subheadings": STRINGS,
    }
    names: list[str]  # every column of the training table, in its order
    named: bool  # whether that table had a header
    label: str | None
    subheadings: list[str] = field(default_factory=list)  # the cells of the header's lower rows, as keys

    @classmethod
    def of(cls, table: Table, label: str | None = None) -> "Header":
        return cls(table.names, table.named, label, table.subheadings)

    def _by_position(self, table: Table, used: Collection[str]) -> dict[str, int]:
        unlabelled = [name for name in self.names if name != self.label]
        orders = [self.names, unlabelled, [name for name in unlabelled if name in used]]
        if self.label not in self.names:
            orders.append([*self.names, self.label or ""])
        for order in orders:
            if len(order) == len(table.names):
                if self.named:
                    table.notes.warn("by_position", table.place, names=tuple(order))
                return {name: n for n, name in enumerate(order)}
        raise Refusal("other_width", file=table.name, columns=len(table.names), features=len(unlabelled))

    def locate(self, table: Table, wanted: Sequence[str], used: Collection[str] = ()) -> list[int]:
        """Return the position in the table of each wanted column, or -1 if it is absent.

        A table without a header may have all of training's columns, all but the label, or just the ``used``
        ones.
        """
        if self.named and table.named:
            return [table.find(name) for name in wanted]
        places = self._by_position(table, used)
        return [places.get(name, -1) for name in wanted]

    def require(self, table: Table, wanted: Sequence[str], optional: Collection[str] = ()) -> list[int]:
        places = self.locate(table, wanted, set(wanted))
        uses = Counter(places)
        found = {name for name, at in zip(wanted, places) if (uses[at] == 1 if at >= 0 else name in optional)}
        missing = [name for name in wanted if name not in found]
        if missing:
            kind = "lacks_column" if len(missing) == 1 else "lacks_columns"
            raise table.with_sheets(Refusal(kind, file=table.name, missing=missing, names=table.names))
        return places

    def label_position(self, table: Table, given: str | int | None, used: Collection[str] = ()) -> int:
        if given is not None:
            return table.column(given)
        (place,) = self.locate(table, [self.label or ""], used)
        if place < 0 and self.label not in self.names and self.named and table.named:
            spare = set(range(len(table.names))) - set(self.locate(table, self.names))
            place = spare.pop() if len(spare) == 1 else -1
        if place < 0:
            kind = "lacks_label" if self.label else "lacks_some_label"
            raise table.with_sheets(Refusal(kind, file=table.name, name=self.label))
        return place

    def is_sound(self) -> bool:
        return len(set(self.names)) == len(self.names)
