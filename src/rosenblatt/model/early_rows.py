"""The first rows of a stream that began with too few to show what its columns are like."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from rosenblatt.formats import stored

SETTLING_ROWS = 30  # a first batch of this many rows fixes the schema, as ``fit`` does, and none is kept
KEPT_ROWS = 1024  # once a stream has this many rows, its schema is final and the kept rows are dropped


@dataclass(eq=False)
class EarlyRows:
    """The rows and labels that a young stream keeps, so that it can infer its columns' types again.

    The model is retrained from these rows whenever their number has doubled, or their columns have changed.
    """

    rows: list[dict[str, Any]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    learned: int = 0  # the number of rows from which the current schema was inferred
    declared: dict[str, str] = field(default_factory=dict)  # the columns' types, where a frame gave them

    def __add__(self, later: "EarlyRows") -> "EarlyRows":
        declared = self.declared | later.declared
        return EarlyRows(self.rows + later.rows, self.labels + later.labels, self.learned, declared)

    def pack(self) -> dict:
        """Return the kept rows and labels as a dict to store in a model file."""
        return {
            "rows": stored.pack_strings(map(json.dumps, self.rows)),
            "labels": stored.pack_strings(self.labels),
            "learned": self.learned,
            "declared": self.declared,
        }

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        """Rebuild the kept rows from a model file's dict. Raise a ``Refusal`` if it is malformed."""
        types = {"rows": stored.STRINGS, "labels": stored.STRINGS, "learned": int, "declared": dict}
        fields = stored.take(saved, types, "early rows")
        rows = list(map(json.loads, fields["rows"]))
        stored.require(len(rows) == len(fields["labels"]), "early rows")
        stored.require(all(type(row) is dict for row in rows), "early rows")
        return cls(rows, fields["labels"], fields["learned"], fields["declared"])
