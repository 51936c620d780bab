"""A file's rows with the model's answers beside them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa

from rosenblatt.engine.rows import Array
from rosenblatt.formats.spelling.names import Names, key
from rosenblatt.formats.table import Chunk
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Refusal
from rosenblatt.model.layout import AnyChunk, Encoded, Opened
from rosenblatt.model.model import Model
from rosenblatt.model.output_rows import OutputColumn, OutputRows, highest, in_order
from rosenblatt.model.reasons import Reason, reasons
from rosenblatt.options.commands import AnswerOptions
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tasks.decision import Verdicts

Column = TypeVar("Column")
_EXPLAINED = 3


def renamed_beside(columns: dict[str, Column], answers: Collection[str]) -> dict[str, Column]:
    """Return the input's columns under names that no answer has."""
    renamed: dict[str, Column] = {}
    taken = set(map(key, answers))
    for name, column in columns.items():
        while key(name) in taken or name in renamed:
            name = f"input_{name}"
        renamed[name] = column
    return renamed


def _signed(size: float) -> str:
    """Return three digits, but write a large amount in full: +9,160 is plainer than +9.16e+03."""
    return format(size, "+,.0f" if abs(size) >= 100 else "+.3g")


def _fitting_a_sheet(chunks: Iterator[AnyChunk]) -> list[AnyChunk]:
    """Read all rows first, so that too many for a workbook are refused before any is predicted."""
    read = []
    rows = 0
    for chunk in chunks:
        read.append(chunk)
        rows += len(chunk)
        spreadsheet.check_rows(rows)
    return read


@dataclass
class Annotator(AnswerOptions):
    """Adds a model's answers to the rows of a file, as the options of ``predict`` ask."""

    model: Model
    for_workbook: bool = False  # numbers as numbers, and each reason in columns of its own

    def __post_init__(self) -> None:
        self._keep = [self.keep] if isinstance(self.keep, str | int) else list(self.keep or ())

    def _as_labels(self, cells: pa.Array) -> OutputColumn:
        """Classes become a workbook's numbers only if all can, since 3.10 may be another class than 3.1."""
        all_numbers = all(map(spreadsheet.is_plain_number, self.model.task.spellings))
        return spreadsheet.Loose(cells) if self.for_workbook and all_numbers else cells

    def _reason_columns(self, found: list[list[Reason]]) -> dict[str, OutputColumn]:
        factor = self.model.task.unit.factor  # so that reasons have the unit of the report's effects
        found = [[one._replace(contribution=factor * one.contribution) for one in row] for row in found]
        if not self.for_workbook:
            texts = ["; ".join(f"{one.text} ({_signed(one.contribution)})" for one in row) for row in found]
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
            schema = self.model.schema
            cells = list(map(spreadsheet.Loose, cells))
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

    def _reasons(
        self, chunk: AnyChunk, encoded: Encoded, verdicts: Verdicts, rows: Array
    ) -> list[list[Reason]]:
        model = self.model
        leanings = None
        if self.against_only:
            leanings = model.task.leanings(verdicts)[rows]
        if len(rows) < len(chunk):
            chunk = chunk.take(rows) if isinstance(chunk, Chunk) else chunk
            encoded = Encoded(encoded.X[rows], encoded.typed and encoded.typed.take(rows))
        return reasons(model, chunk, encoded, verdicts.predicted[rows], _EXPLAINED, leanings)

    def _kept(self, chunk: AnyChunk, inputs: list[str], answers: list[str]) -> list[str]:
        """Return the names that ``keep`` asks for. All answers stay, unless it names some of them."""
        if not isinstance(chunk, Chunk):
            names = [*inputs, *answers]
            kept = [names[Names(names).column(wanted, chunk.file.name)] for wanted in self._keep]
        else:
            table = chunk.table
            kept = []
            for given in self._keep:
                is_list = isinstance(given, str) and table.find(given) < 0 and given not in answers
                for wanted in map(str.strip, str(given).split(",")) if is_list else [given]:
                    is_answer = wanted in answers and table.find(str(wanted)) < 0
                    kept.append(str(wanted) if is_answer else inputs[table.column(wanted)])
        return [*kept, *answers] if set(answers).isdisjoint(kept) else kept

    def _piece(self, chunk: AnyChunk, encoded: Encoded, limit: int | None) -> OutputRows:
        """Return a slice's rows or, under a limit, those of them that may be wanted."""
        task = self.model.task
        verdicts = self.model.judge(encoded)
        columns = task.columns(verdicts, self.top)
        if self.all_probabilities:
            columns |= task.probability_columns(verdicts)
        answers = OutputRows(
            {
                name: self._as_labels(column) if pa.types.is_string(column.type) else column
                for name, column in columns.items()
            },
            task.sort_keys(verdicts) if self.sort else np.zeros(len(chunk)),
        )
        inputs = OutputRows(self._input_columns(chunk, encoded), answers.keys)
        rows = np.arange(len(chunk))
        if limit is not None and limit < len(chunk):
            rows = np.sort(highest(answers.keys, limit))
            inputs = inputs.take(rows)
            answers = answers.take(rows)
        if self.explain or self.against_only:
            answers.columns.update(self._reason_columns(self._reasons(chunk, encoded, verdicts, rows)))
        renamed = renamed_beside(inputs.columns, answers.columns)
        every = renamed | answers.columns
        names = self._kept(chunk, list(renamed), list(answers.columns)) if self._keep else every
        return OutputRows({name: every[name] for name in names}, answers.keys)

    def _pieces(self, data: Opened) -> Iterator[OutputRows]:
        may_overflow = self.for_workbook and self.limit is None
        rows = 0
        for chunk, encoded in self.model.encoded(
            _fitting_a_sheet(data.chunks) if may_overflow else data.chunks
        ):
            room = self.limit if self.sort or self.limit is None else self.limit - rows
            yield self._piece(chunk, encoded, room)
            rows += len(chunk)
            if self.limit is not None and rows >= self.limit and not self.sort:
                return
        if not rows:
            raise Refusal("no_rows", file=data.name)

    def annotated(self, data: Opened) -> Iterator[dict[str, OutputColumn]]:
        """Yield the columns by name, a slice of the rows at a time."""
        pieces = self._pieces(data)
        return (piece.columns for piece in (in_order(pieces, self.limit) if self.sort else pieces))
