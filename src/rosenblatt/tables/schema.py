"""A model's columns: finding them in a table, and turning its rows into features."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from rosenblatt.formats.model_file import pack_strings, require, unpack_strings
from rosenblatt.formats.notes import counted, listed, quoted
from rosenblatt.formats.table import Chunk, Options, Table
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.text import TextColumn

_KINDS = {kind.kind: kind for kind in (NumberColumn, DateColumn, CategoryColumn, TextColumn)}


@dataclass(eq=False)
class Schema:
    source: list[str]  # every column of the training table, in its order
    named: bool  # whether that table had a header
    label: str | None
    columns: list[Column] = field(default_factory=list)  # text last
    left_out: dict[str, str] = field(default_factory=dict)  # with the reason
    missing: list[str] | None = None  # the cells that stand for a gap, if the user named them

    @classmethod
    def plain(cls, width: int, names: Sequence[str] | None) -> "Schema":
        """For an estimator that was fitted on bare numbers."""
        source = [f"column {n + 1}" for n in range(width)] if names is None else list(names)
        return cls(
            source, names is not None, None, [NumberColumn(name, standardised=False) for name in source]
        )

    @property
    def starts(self) -> np.ndarray:
        """Each column's first feature, and last the number of features."""
        return np.cumsum([0, *(column.width for column in self.columns)])

    @property
    def width(self) -> int:
        return int(self.starts[-1])

    def reading(self, options: Options) -> Options:
        """The options for reading another table of this kind."""
        return replace(
            options, expected=self.source if self.named else (), missing=options.missing or self.missing
        )

    def _by_position(self, table: Table) -> dict[str, int]:
        unlabelled = [name for name in self.source if name != self.label]
        used = {column.name for column in self.columns}
        orders = [self.source, unlabelled, [name for name in unlabelled if name in used]]
        if self.label not in self.source:
            orders.append([*self.source, self.label or ""])
        for order in orders:
            if len(order) == len(table.names):
                if self.named:
                    table.notes.add(
                        f"{table.name} has no header, so its columns are taken to be {listed(order)}."
                    )
                return {name: n for n, name in enumerate(order)}
        raise ValueError(
            f"{table.name} has {counted(len(table.names), 'column')}, "
            f"but the model was trained on {len(unlabelled)} and a label. "
            "Without names on both sides, columns go by position."
        )

    def locate(self, table: Table, wanted: Sequence[str]) -> list[int]:
        if not (self.named and table.named):
            places = self._by_position(table)
            return [places.get(name, -1) for name in wanted]
        return [table.find(name) for name in wanted]

    def require(self, table: Table, wanted: Sequence[str]) -> list[int]:
        places = self.locate(table, wanted)
        missing = (
            [name for name, place in zip(wanted, places) if place < 0 or places.count(place) > 1]
            if -1 in places or len(set(places)) < len(places)
            else []
        )
        if missing:
            raise ValueError(
                f"{table.name} lacks the column{'s' * (len(missing) > 1)} {listed(missing)}, which the model "
                f"needs. It has {listed(table.names)}."
            )
        return places

    def label_position(self, table: Table, given: str | None) -> int:
        if given is not None:
            return table.column(given)
        place = self.locate(table, [self.label or ""])[0]
        if place < 0 and self.label not in self.source and self.named and table.named:
            spare = set(range(len(table.names))) - set(self.locate(table, self.source))
            place = spare.pop() if len(spare) == 1 else -1
        if place < 0:
            name = f" {quoted(self.label)}" if self.label else ""
            raise ValueError(f"{table.name} lacks the label column{name}. Name it with --label.")
        return place

    def cells(self, chunk: Chunk) -> list[Cells]:
        return [Cells(chunk, place) for place in self.require(chunk.table, [c.name for c in self.columns])]

    def survey(self, chunk: Chunk) -> None:
        for column, cells in zip(self.columns, self.cells(chunk)):
            column.survey(cells)

    def encode(self, chunk: Chunk) -> Any:
        """A cleaned and surveyed chunk as a CSR matrix."""
        slots, texts, width = [], [], 0
        for column, cells, start in zip(self.columns, self.cells(chunk), self.starts.tolist()):
            if isinstance(column, TextColumn):
                texts.append(column.encode(cells))
            else:
                slots += [(start + feature, value) for feature, value in column.encode(cells)]
                width = start + column.width
        indices, values = np.empty((len(chunk), len(slots)), np.int32), np.empty((len(chunk), len(slots)))
        for n, slot in enumerate(slots):
            indices[:, n], values[:, n] = slot
        indptr = np.arange(len(chunk) + 1, dtype=np.int32) * len(slots)
        matrix = sparse.csr_array((values.ravel(), indices.ravel(), indptr), (len(chunk), width))
        matrix.eliminate_zeros()
        return sparse.hstack([matrix, *texts], "csr") if texts else matrix

    def pack(self) -> dict:
        return {
            "source": pack_strings(self.source),
            "named": self.named,
            "label": self.label,
            "columns": [column.pack() for column in self.columns],
            "left_out": list(self.left_out.items()),
            "missing": self.missing,
        }

    @classmethod
    def unpack(cls, saved: dict) -> "Schema":
        columns = [_KINDS[column["kind"]].unpack(column) for column in saved["columns"]]
        source, label, left_out = unpack_strings(saved["source"]), saved["label"], dict(saved["left_out"])
        is_text = [isinstance(column, TextColumn) for column in columns]
        sound = columns and is_text == sorted(is_text) and {column.name for column in columns} <= set(source)
        texts = label or "", *left_out, *left_out.values(), *(saved["missing"] or ())
        require(sound and all(type(text) is str for text in texts), "the schema")
        return cls(source, bool(saved["named"]), label, columns, left_out, saved["missing"])
