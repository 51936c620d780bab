"""The layout of a model of a table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rosenblatt.formats.table import Chunk, Options, Table, as_text
from rosenblatt.messages import Facts, Message, Refusal
from rosenblatt.model.layout import Encoded, Feature, FileLayout, Opened, expecting
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.inference import AN_ID, CONSTANT, IGNORED
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.terms import Scale
from rosenblatt.tasks.targets import Labelled

_REASONS = {IGNORED: "detail_ignored", AN_ID: "detail_id", CONSTANT: "detail_constant"}
_ROWS_AT_ONCE = 100_000
_ENTRIES_AT_ONCE = 2**22


def _note_unlabelled(chunk: Chunk, position: int, rows: np.ndarray) -> None:
    """NA may be North America, so a word that was taken for a gap is shown."""
    table = chunk.table
    written = (chunk.written or chunk.columns)[position].take(rows)
    texts, first, counts = np.unique(
        [(text or "").strip() for text in as_text(written).to_pylist()], return_index=True, return_counts=True
    )
    for text, n, count in zip(texts.tolist(), first, counts):
        if text:
            table.notes.count("gap_label", table.place, count, chunk.at(rows[n]), text=text)
        else:
            table.notes.count("no_label", table.place, count, chunk.at(rows[n]))


def with_labels(chunk: Chunk, position: int) -> Chunk:
    """Return the rows of a cleaned chunk that have a label in the column at this position."""
    cells = Cells(chunk, position)
    chunk.table.check_one_label(cells.name)
    known = cells.filled[cells.index]
    if not known.all():
        _note_unlabelled(chunk, position, np.flatnonzero(~known))
        chunk = chunk.take(known)
    return replace(chunk, written=None)


@dataclass(frozen=True, eq=False)
class TableLayout(FileLayout):
    kind = "table"
    table: Schema

    @property
    def schema(self) -> Schema:
        return self.table

    @property
    def width(self) -> int:
        return self.schema.width

    def reading(self, options: Options) -> Options:
        header = self.schema.header
        options = expecting(options, header.names if header.named else None)
        return replace(
            options,
            missing=options.missing or self.schema.missing,
            subheadings=header.subheadings,
            label=header.label,
            only_text=self.schema.names[0]
            if len(self.schema.columns) == 1 and self.schema.text_columns
            else None,
        )

    def suited_to(self, data: Opened) -> Self:
        if not isinstance(data, Table):
            raise Refusal("table_model", file=data.name)
        return self

    def encode_slices(self, chunk: Chunk, size: int) -> Iterator[tuple[Chunk, Encoded]]:
        clean = cleaned(chunk)
        size = min(size, _ROWS_AT_ONCE, 1 + _ENTRIES_AT_ONCE // (1 + self.schema.encoder.entries))
        self.schema.survey(clean)
        for start in range(0, len(chunk), size):
            typed = self.schema.read(
                clean if size >= len(chunk) else cleaned(chunk.slice(start, start + size))
            )
            yield chunk.slice(start, start + size), Encoded(self.schema.encode(typed), typed)

    def labelled(self, chunk: Chunk, label: str | int | None) -> Labelled:
        position = self.schema.header.label_position(chunk.table, label, self.schema.names)
        chunk = with_labels(cleaned(chunk), position)
        cells = Cells(chunk, position)
        return Labelled(chunk, *cells.distinct(), cells)

    def feature(self, n: int) -> Feature:
        at = int(np.searchsorted(self.schema.starts, n, "right")) - 1
        term = self.schema.terms[at]
        within = n - int(self.schema.starts[at])
        return Feature(term.feature_name(within), term.column.name, term.scale if within == 0 else None)

    def named_features(self) -> np.ndarray:
        return np.concatenate([np.arange(term.width) >= term.unnamed for term in self.schema.terms])

    def scales(self) -> dict[int, Scale]:
        starts = self.schema.starts.tolist()
        return {start: term.scale for start, term in zip(starts, self.schema.terms) if term.scale}

    def describe(self) -> Facts:
        def entry(name: str, kind: str, features: int, detail: Message) -> Facts:
            return {"name": name, "kind": kind, "features": features, "detail": detail}

        terms = self.schema.terms
        reasons = self.schema.left_out.items()
        used = [
            entry(term.column.name, term.column.kind, term.width, term.detail)
            for term in terms
            if len(term.columns) == 1
        ]
        left_out = [
            entry(name, "left out", 0, Message(_REASONS.get(why, "named"), name=why)) for name, why in reasons
        ]
        pairs = [term.names for term in terms if len(term.columns) == 2]
        return {"index_base": None, "columns": used + left_out, "terms": self.schema.form, "pairs": pairs}

    def pack(self) -> dict:
        return self.schema.pack()

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        return cls(Schema.unpack(saved))
