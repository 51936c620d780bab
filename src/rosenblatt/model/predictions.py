"""A file's rows with the model's answers beside them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import pyarrow as pa

from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Chunk
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Refusal
from rosenblatt.model.layout import AnyChunk, Encoded, Opened
from rosenblatt.model.model import Model
from rosenblatt.model.reasons import Reason, reasons
from rosenblatt.tables.columns import NumberColumn

OutputColumn: TypeAlias = pa.Array | spreadsheet.Loose | spreadsheet.Parsed
Column = TypeVar("Column")
_EXPLAINED = 3


def renamed_beside(columns: dict[str, Column], answers: Collection[str]) -> dict[str, Column]:
    """Return the input's columns under names that no answer has."""
    renamed: dict[str, Column] = {}
    for name, column in columns.items():
        while key(name) in answers or name in renamed:
            name = f"input_{name}"
        renamed[name] = column
    return renamed


def _fitting_a_sheet(chunks: Iterator[AnyChunk]) -> list[AnyChunk]:
    """Read all rows first, so that too many for a workbook are refused before any is predicted."""
    read, rows = [], 0
    for chunk in chunks:
        read.append(chunk)
        rows += len(chunk)
        spreadsheet.check_rows(rows)
    return read


@dataclass
class Annotator:
    model: Model
    explain: bool = False
    top: int = 1
    for_workbook: bool = False  # numbers as numbers, and each reason in columns of its own

    def _as_labels(self, cells: pa.Array) -> OutputColumn:
        """Classes become a workbook's numbers only if all can, since 3.10 may be another class than 3.1."""
        all_numbers = all(map(spreadsheet.is_plain_number, self.model.task.spellings))
        return spreadsheet.Loose(cells) if self.for_workbook and all_numbers else cells

    def _reason_columns(self, found: list[list[Reason]]) -> dict[str, OutputColumn]:
        if not self.for_workbook:
            texts = [
                "; ".join(f"{reason.text} ({reason.contribution:+.3g})" for reason in row) for row in found
            ]
            return {"explanation": pa.array(texts, pa.string())}
        columns: dict[str, OutputColumn] = {}
        for n in range(_EXPLAINED):
            names, values, contributions, _ = zip(*(row[n] if n < len(row) else [None] * 4 for row in found))
            columns[f"reason_{n + 1}"] = pa.array(names, pa.string())
            columns[f"value_{n + 1}"] = spreadsheet.Loose(pa.array(values, pa.string()))
            columns[f"contribution_{n + 1}"] = pa.array(contributions, pa.float64())
        return columns

    def _input_columns(self, chunk: AnyChunk, encoded: Encoded) -> dict[str, OutputColumn]:
        if not isinstance(chunk, Chunk):
            return {"label": pa.array(chunk.labels, pa.string()).take(chunk.label_of)}
        cells: list[OutputColumn] = list(chunk.columns)
        if self.for_workbook and encoded.typed:
            schema, cells = self.model.schema, list(map(spreadsheet.Loose, cells))
            for n, (column, place) in enumerate(zip(schema.columns, schema.places(chunk.table))):
                if place >= 0 and isinstance(column, NumberColumn) and not column.clock:
                    cells[place] = spreadsheet.Parsed(
                        chunk.columns[place], encoded.typed.values[n], column.kind == "date"
                    )
                elif place >= 0 and chunk.table.unit == "line":
                    cells[place] = chunk.columns[place]
            if (label := chunk.table.find(schema.header.label or "")) >= 0:
                cells[label] = self._as_labels(chunk.columns[label])
        return dict(zip(chunk.table.names, cells))

    def annotated(self, data: Opened) -> Iterator[dict[str, OutputColumn]]:
        """Yield the columns by name, a slice of the rows at a time."""
        model, empty = self.model, True
        for chunk, encoded in model.encoded(
            _fitting_a_sheet(data.chunks) if self.for_workbook else data.chunks
        ):
            verdicts = model.judge(encoded)
            answers = {
                name: self._as_labels(column) if pa.types.is_string(column.type) else column
                for name, column in model.task.columns(verdicts, self.top).items()
            }
            if self.explain:
                answers |= self._reason_columns(
                    reasons(model, chunk, encoded, verdicts.predicted, _EXPLAINED)
                )
            yield renamed_beside(self._input_columns(chunk, encoded), answers) | answers
            empty = False
        if empty:
            raise Refusal("no_rows", file=data.name)
