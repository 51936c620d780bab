"""The layout of a model that was trained on a table."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow.compute as pc

from rosenblatt.formats.table import Chunk, Options, Table, as_text, cell_texts
from rosenblatt.messages import Facts, Message, Refusal
from rosenblatt.model.layout import Encoded, Feature, FileLayout, Opened, expecting
from rosenblatt.options.groups import Columns
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.inference import AN_ID, CONSTANT, IGNORED, IN_A_DATE
from rosenblatt.tables.label_columns import label_cells, with_lists_apart
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.terms import Scale
from rosenblatt.tasks.targets import Labelled

# The key of the sentence for each reason why a column is left out.
_REASONS = {
    IGNORED: "detail_ignored",
    AN_ID: "detail_id",
    CONSTANT: "detail_constant",
    IN_A_DATE: "detail_in_date",
}
# What people and statistics offices write in place of an amount, in lower case.
_NO_AMOUNT = r"^([-–—.…:*_]+|x|none|unknown|missing|n\.[ad]\.?|tb[acd]|미상|미정|모름|없음|비공개)$"
# These two bound the memory of one encoded slice: its rows, and its nonzero features.
_ROWS_AT_ONCE = 100_000
_ENTRIES_AT_ONCE = 2**22


def _note_unlabelled(chunk: Chunk, position: int, rows: np.ndarray) -> None:
    """Count in the table's notes the ``rows`` that have no label in the column at ``position``.

    A word that was read as a gap is quoted in its note, since "NA" may really mean North America.
    """
    table = chunk.table
    columns = chunk.written or chunk.columns  # as the file has them, before any cleaning
    cells = as_text(columns[position].take(rows)).to_pylist()
    stripped = [(cell or "").strip() for cell in cells]
    texts, first_positions, counts = np.unique(stripped, return_index=True, return_counts=True)
    for text, first, count in zip(texts.tolist(), first_positions, counts):
        example = chunk.at(rows[first])
        if text:
            table.notes.count("gap_label", table.place, count, example, text=text)
        else:
            table.notes.count("no_label", table.place, count, example)


def _is_blank(chunk: Chunk, position: int) -> np.ndarray:
    """Return a mask of the rows whose cell the file leaves empty, and does not mark as unknown by a word."""
    written = as_text((chunk.written or chunk.columns)[position]).fill_null("")
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(written), ""))


def with_labels(chunk: Chunk, positions: list[int], several: bool) -> Chunk:
    """Return a cleaned chunk without the rows whose label is missing, and note how many those are.

    ``positions`` has that of the label column, or those of columns of 0 and 1. If a row may have ``several``
    labels, an empty cell in the one column says that it has none, and the row stays.
    """
    position = positions[0]
    if several:
        chunk = with_lists_apart(chunk, position)
    elif len(positions) > 1:
        raise Refusal("two_labels", names=[chunk.table.names[n] for n in positions])
    else:
        chunk.table.check_one_label(chunk.table.names[position])
    cells = label_cells(chunk, positions)
    has_label = cells.filled[cells.index]
    if several and len(positions) == 1 and not has_label.all():
        is_blank = _is_blank(chunk, position)
        chunk.table.notes.count(
            "blank_labels", chunk.table.place, is_blank.sum(), chunk.at(int(is_blank.argmax()))
        )
        has_label |= is_blank
    if not has_label.all():
        _note_unlabelled(chunk, position, np.flatnonzero(~has_label))
        chunk = chunk.take(has_label)
    return replace(chunk, written=None)


def no_amounts(cells: Cells) -> np.ndarray:
    """Return the positions of the ``cells.values`` that say "no amount", such as "-" and "unknown"."""
    texts = pc.ascii_lower(as_text(cells.values))
    is_no_amount = pc.match_substring_regex(texts, _NO_AMOUNT).fill_null(False)
    return np.flatnonzero(np.asarray(is_no_amount) & cells.in_use)


def with_amounts(labels: Cells) -> Chunk:
    """Return the chunk of ``labels`` without the rows whose amount is a placeholder, such as "-".

    The dropped rows are counted in the table's notes.
    """
    positions = no_amounts(labels)
    if not len(positions):
        return labels.chunk
    table = labels.table
    for position, text in zip(positions.tolist(), cell_texts(labels.values, positions)):
        first = replace(labels.place(position), cell=None)
        table.notes.count("no_amount", table.place, labels.counts[position], first, text=text)
    return labels.chunk.take(~np.isin(labels.index, positions))


@dataclass(frozen=True, eq=False)
class TableLayout(FileLayout):
    """Features that a ``Schema`` makes from a table's columns of numbers, dates, categories and text."""

    kind = "table"
    table: Schema

    @property
    def schema(self) -> Schema:
        return self.table

    @property
    def width(self) -> int:
        return self.schema.width

    def reading(self, options: Options) -> Options:
        schema = self.schema
        header = schema.header
        names = header.names if header.named else None
        is_one_text = len(schema.columns) == 1 and schema.text_columns
        only_text = schema.names[0] if is_one_text else None
        return replace(
            expecting(options, names),
            missing=options.missing or schema.missing,
            needed=schema.names if header.named else (),
            subheadings=header.subheadings,
            label=header.label,
            only_text=only_text,
        )

    def suited_to(self, data: Opened) -> Self:
        if not isinstance(data, Table):
            raise Refusal("table_model", file=data.name)
        return self

    def encode_slices(self, chunk: Chunk, size: int) -> Iterator[tuple[Chunk, Encoded]]:
        clean_chunk = cleaned(chunk)
        entries_per_row = 1 + self.schema.encoder.entries
        size = min(size, _ROWS_AT_ONCE, 1 + _ENTRIES_AT_ONCE // entries_per_row)
        self.schema.survey(clean_chunk)
        for start in range(0, len(chunk), size):
            stop = start + size
            clean_rows = clean_chunk if size >= len(chunk) else cleaned(chunk.slice(start, stop))
            typed = self.schema.read(clean_rows)
            yield chunk.slice(start, stop), Encoded(self.schema.encode(typed), typed)

    def labelled(self, chunk: Chunk, label: Columns | None, several: bool) -> Labelled:
        positions = self.schema.header.label_positions(chunk.table, label, self.schema.names)
        chunk = with_labels(cleaned(chunk), positions, several)
        cells = label_cells(chunk, positions)
        spellings, spelling_of = cells.distinct()
        return Labelled(chunk, spellings, spelling_of, cells)

    def feature(self, n: int) -> Feature:
        term_number = int(np.searchsorted(self.schema.starts, n, "right")) - 1
        term = self.schema.terms[term_number]
        position_in_term = n - int(self.schema.starts[term_number])
        scale = term.scale if position_in_term == 0 else None  # a scaled number is its term's first feature
        return Feature(term.feature_name(position_in_term), term.column.name, scale)

    def named_features(self) -> np.ndarray:
        masks = [np.arange(term.width) >= term.unnamed for term in self.schema.terms]
        return np.concatenate(masks)

    def scales(self) -> dict[int, Scale]:
        starts = self.schema.starts.tolist()
        return {start: term.scale for start, term in zip(starts, self.schema.terms) if term.scale}

    def describe(self) -> Facts:
        def entry(name: str, kind: str, features: int, detail: Message) -> Facts:
            return {"name": name, "kind": kind, "features": features, "detail": detail}

        columns = []
        pairs = []
        for term in self.schema.terms:
            if len(term.columns) == 1:
                columns.append(entry(term.column.name, term.column.kind, term.width, term.detail))
            else:
                pairs.append(term.names)
        for name, reason in self.schema.left_out.items():
            detail = Message(_REASONS.get(reason, "named"), name=reason)
            columns.append(entry(name, "left out", 0, detail))
        return {"index_base": None, "columns": columns, "terms": self.schema.form, "pairs": pairs}

    def pack(self) -> dict:
        return self.schema.pack()

    @classmethod
    def unpack(cls, saved: dict) -> Self:
        return cls(Schema.unpack(saved))
