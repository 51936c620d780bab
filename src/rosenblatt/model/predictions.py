"""A file's rows with the model's answers beside them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from rosenblatt.formats.readers.libsvm import SparseChunk
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Refusal
from rosenblatt.model.layout import Encoded
from rosenblatt.model.model import Model, Verdicts
from rosenblatt.model.reasons import reasons

_EXPLAINED = 3


def beside(own: dict, answers: Collection[str]) -> dict[str, Any]:
    """The input's columns, under names that no answer has."""
    renamed: dict[str, Any] = {}
    for name, column in own.items():
        while key(name) in answers or name in renamed:
            name = f"input_{name}"
        renamed[name] = column
    return renamed


def _fitting_a_sheet(chunks: Iterator[Any]) -> list[Any]:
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

    def _names(self, numbers: np.ndarray) -> Any:
        names = pa.array(self.model.labels.names, pa.string()).take(numbers)
        all_numbers = all(map(spreadsheet.is_plain_number, self.model.labels.names))
        return spreadsheet.Loose(names) if self.for_workbook and all_numbers else names

    def _answers(self, verdicts: Verdicts) -> dict[str, Any]:
        scores, predicted, probabilities = verdicts
        rows, positive = np.arange(len(predicted)), self.model.labels.positive
        if scores.shape[1] > 1:
            ranks = self.model.best_classes(scores, self.top).T if self.top > 1 else [predicted]
            shown = [(classes, scores[rows, classes], classes) for classes in ranks]
        else:
            shown = [(predicted, (-scores[:, 0] if positive == 0 else scores[:, 0]) + 0, positive)]
        answers: dict[str, Any] = {}
        for rank, (classes, own, about) in enumerate(shown, 1):
            suffix = f"_{rank}" if rank > 1 else ""
            answers |= {f"prediction{suffix}": self._names(classes), f"score{suffix}": pa.array(own)}
            if probabilities is not None:
                answers[f"probability{suffix}"] = pa.array(probabilities[rows, about])
        return answers

    def _reasons(self, chunk: Any, encoded: Encoded, verdicts: Verdicts) -> dict[str, Any]:
        found = reasons(self.model, chunk, encoded, verdicts.predicted, _EXPLAINED)
        if not self.for_workbook:
            texts = ["; ".join(f"{own.text} ({own.contribution:+.3g})" for own in row) for row in found]
            return {"explanation": pa.array(texts, pa.string())}
        columns: dict[str, Any] = {}
        for n in range(_EXPLAINED):
            own = [row[n] if n < len(row) else None for row in found]
            columns[f"reason_{n + 1}"] = pa.array([one and one.column for one in own], pa.string())
            columns[f"value_{n + 1}"] = spreadsheet.Loose(
                pa.array([one and one.value for one in own], pa.string())
            )
            columns[f"contribution_{n + 1}"] = pa.array(
                [one and one.contribution for one in own], pa.float64()
            )
        return columns

    def _input(self, chunk: Any, encoded: Encoded) -> dict[str, Any]:
        if isinstance(chunk, SparseChunk):
            return {"label": pa.array(chunk.labels, pa.string()).take(chunk.label_of)}
        cells: list[Any] = list(chunk.columns)
        if self.for_workbook and encoded.typed:
            schema, cells = self.model.layout.schema, list(map(spreadsheet.Loose, cells))
            for n, (column, place) in enumerate(zip(schema.columns, schema.places(chunk.table))):
                if place >= 0 and column.kind in ("number", "date") and not column.clock:
                    cells[place] = spreadsheet.Parsed(
                        chunk.columns[place], encoded.typed.values[n], column.kind == "date"
                    )
                elif place >= 0 and chunk.table.unit == "line":
                    cells[place] = chunk.columns[place]
            label = chunk.table.find(schema.header.label or "")
            if label >= 0 and not all(map(spreadsheet.is_plain_number, self.model.labels.names)):
                cells[label] = chunk.columns[label]
        return dict(zip(chunk.table.names, cells))

    def annotated(self, data: Any) -> Iterator[dict[str, Any]]:
        """Columns by name, a slice of the rows at a time."""
        if self.top > 1 and len(self.model.labels.names) <= 2:
            raise Refusal("top_of_two")
        empty = True
        for chunk, encoded in self.model.encoded(
            _fitting_a_sheet(data.chunks) if self.for_workbook else data.chunks
        ):
            verdicts = self.model.judge(encoded)
            answers = self._answers(verdicts)
            if self.explain:
                answers |= self._reasons(chunk, encoded, verdicts)
            yield beside(self._input(chunk, encoded), answers) | answers
            empty = False
        if empty:
            raise Refusal("no_rows", file=data.name)
