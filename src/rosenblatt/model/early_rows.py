"""The first rows of a stream that began with too few to show what its columns are like."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from rosenblatt.formats import stored

SETTLING_ROWS = 30  # a first batch of this many rows fixes the schema, as ``fit`` does, and none is kept
KEPT_ROWS = 1024  # once a stream has this many rows, its schema is final and the kept rows are dropped
_SETTLED_WHEN_SAVED = 2 * SETTLING_ROWS  # by then its schema comes from at least SETTLING_ROWS rows


@dataclass(eq=False)
class EarlyRows:
    """The rows and labels that a young stream keeps, so that it can infer its columns' types again.

    The model is retrained from these rows whenever their number has doubled, or their columns have changed.
    The rows stay in memory and in pickles. A model file has none, unless its format is older than version 4.
    """

    rows: list[dict[str, Any]] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    learned: int = 0  # the number of rows from which the current schema was inferred
    declared: dict[str, str] = field(default_factory=dict)  # the columns' types, where a frame gave them
    unsaved: int = 0  # the rows that the model has learned, but that were left behind when it was saved
    weights: dict[int, float] = field(default_factory=dict)  # by position, of the rows that were given one

    def __add__(self, later: "EarlyRows") -> "EarlyRows":
        declared = self.declared | later.declared
        rows = self.rows + later.rows
        weights = self.weights | {len(self.rows) + n: weight for n, weight in later.weights.items()}
        return EarlyRows(rows, self.labels + later.labels, self.learned, declared, self.unsaved, weights)

    def pack(self) -> dict | None:
        """Return what a model file keeps: how many rows there were, and never the rows, which are private.

        Return None if the stream has seen enough rows for its column types to be final. A younger stream,
        once loaded, is retrained when it has twice as many new rows, and so forgets only a few.
        """
        seen = self.unsaved + len(self.rows)
        if seen >= _SETTLED_WHEN_SAVED:
            return None
        nothing = stored.pack_strings([])
        return {"rows": nothing, "labels": nothing, "learned": seen, "declared": self.declared}

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        """Rebuild the kept rows from a model file's dict. Raise a ``Refusal`` if it is malformed."""
        types = {"rows": stored.STRINGS, "labels": stored.STRINGS, "learned": int, "declared": dict}
        fields = stored.take(saved, types, "early rows")
        rows = list(map(json.loads, fields["rows"]))
        stored.require(len(rows) == len(fields["labels"]), "early rows")
        stored.require(all(type(row) is dict for row in rows), "early rows")
        unsaved = 0 if rows else fields["learned"]
        return cls(rows, fields["labels"], fields["learned"], fields["declared"], unsaved)
