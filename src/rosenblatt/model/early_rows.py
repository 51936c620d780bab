"""The first rows of a stream that began with too few to show what its columns are like."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from rosenblatt.formats import stored

SETTLING_ROWS = 30  # a first batch of this many settles the schema, as ``fit`` does
KEPT_ROWS = 1024


@dataclass(eq=False)
class EarlyRows:
    """The model starts over from them whenever they have doubled, or their columns have changed."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    learned: int = 0  # how many the schema was learned from
    declared: dict[str, str] = field(default_factory=dict)

    def __add__(self, later: "EarlyRows") -> "EarlyRows":
        declared = self.declared | later.declared
        return EarlyRows(self.rows + later.rows, self.labels + later.labels, self.learned, declared)

    def pack(self) -> dict:
        return {
            "rows": stored.pack_strings(map(json.dumps, self.rows)),
            "labels": stored.pack_strings(self.labels),
            "learned": self.learned,
            "declared": self.declared,
        }

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        types = {"rows": stored.STRINGS, "labels": stored.STRINGS, "learned": int, "declared": dict}
        fields = stored.take(saved, types, "early rows")
        rows = list(map(json.loads, fields["rows"]))
        stored.require(
            len(rows) == len(fields["labels"]) and all(type(row) is dict for row in rows), "early rows"
        )
        return cls(**{**fields, "rows": rows})
