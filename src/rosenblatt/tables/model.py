"""An estimator together with all that it takes to apply it to a file."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from rosenblatt.engine.rows import Rows
from rosenblatt.estimators.base import LinearClassifier
from rosenblatt.formats.libsvm import SparseChunk, SparseFile
from rosenblatt.formats.model_file import require
from rosenblatt.formats.notes import listed, quoted
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.tables.calibration import Calibration
from rosenblatt.tables.cells import Cells, cleaned
from rosenblatt.tables.intake import labelled
from rosenblatt.tables.labels import Labels
from rosenblatt.tables.metrics import Tally
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.sparse_layout import SparseLayout

Array = np.ndarray


@dataclass
class Verdicts:
    X: Any
    scores: Array  # as the estimator gives them: one column for two classes
    predicted: Array
    probabilities: Array | None


@dataclass(eq=False)
class Model:
    layout: Schema | SparseLayout
    labels: Labels
    estimator: LinearClassifier
    calibration: Calibration | None = None

    @classmethod
    def around(cls, estimator: LinearClassifier, for_table: bool) -> "Model":
        """A bare estimator, with what it remembers if the command trained it on LIBSVM."""
        if not for_table and (remembered := estimator._file_part):
            return cls.unpack(remembered, estimator)
        width, names = estimator.n_features_in_, getattr(estimator, "feature_names_in_", None)
        layout = Schema.plain(width, names) if for_table else SparseLayout(None, width)
        return cls(layout, Labels.of(estimator.classes_), estimator)

    def encode(self, chunk: Chunk | SparseChunk) -> Any:
        if isinstance(self.layout, SparseLayout) and isinstance(chunk, SparseChunk):
            return self.layout.encode(chunk)
        if isinstance(self.layout, Schema) and isinstance(chunk, Chunk):
            chunk = cleaned(chunk)
            self.layout.survey(chunk)
            return self.layout.encode(chunk)
        kinds = ("a table", "LIBSVM") if isinstance(chunk, SparseChunk) else ("LIBSVM", "a table")
        raise ValueError("The model was trained on {}, but this data is {}.".format(*kinds))

    def judge(self, X: Any, cutoff: float | None = None) -> Verdicts:
        scores, predicted = self.estimator._score_rows(Rows(X))
        predicted = np.minimum(predicted, len(self.labels.names) - 1)
        probabilities = self.calibration.probabilities(scores) if self.calibration else None
        if cutoff is not None:
            positive = self.labels.positive
            if positive is None:
                raise ValueError(f"--cutoff needs two classes, but the model has {len(self.labels.names)}.")
            if probabilities is None:
                raise ValueError(
                    "--cutoff needs probabilities, but the model was trained with no rows held out."
                )
            predicted = np.where(probabilities[:, positive] >= cutoff, positive, 1 - positive)
        return Verdicts(X, scores, predicted, probabilities)

    def _truths(self, data: Table | SparseFile, label: str | None) -> Iterator[tuple[Any, Array]]:
        for chunk in data.chunks:
            if isinstance(chunk, SparseChunk):
                chunk.require_labels()
                texts, index = chunk.labels, chunk.label_of
            else:
                if not isinstance(self.layout, Schema):
                    self.encode(chunk)
                position = self.layout.label_position(chunk.table, label)  # type: ignore[union-attr]
                chunk = labelled(cleaned(chunk), position)
                texts, index = Cells(chunk, position).distinct()
            truth = np.array([self.labels.find(text) for text in texts], int)[index]
            if (truth < 0).any():
                n = int(truth.argmin())
                first = f"{chunk.at(n)} ({quoted(texts[index[n]])})"
                data.notes.count(
                    f"{data.name}: labels not seen in training, counted as wrong", (truth < 0).sum(), first
                )
            if len(truth):
                yield chunk, truth

    def evaluate(self, data: Table | SparseFile, label: str | None, cutoff: float | None = None) -> Tally:
        tally = Tally(self.labels.names)
        for chunk, truth in self._truths(data, label):
            verdicts, first = self.judge(self.encode(chunk), cutoff), tally.rows
            tally.add(
                truth,
                verdicts.scores,
                verdicts.predicted,
                first + np.arange(len(truth)),
                verdicts.probabilities,
            )
            tally.describe(chunk, first)
        if not tally.rows:
            raise ValueError(f"{data.name} has no labelled rows.")
        if not len(tally.sample[1]) and all(truth < 0 for truth, _ in tally.pairs):
            raise ValueError(
                f"No label in {data.name} is one of the model's, {listed(self.labels.names)}. Check --label."
            )
        return tally

    def pack(self) -> dict:
        """All but the estimator."""
        return {
            "schema" if isinstance(self.layout, Schema) else "indices": self.layout.pack(),
            "labels": self.labels.pack(),
            "calibration": self.calibration and list(astuple(self.calibration)),
        }

    @classmethod
    def unpack(cls, saved: dict, estimator: LinearClassifier) -> "Model":
        layout = (
            Schema.unpack(saved["schema"]) if "schema" in saved else SparseLayout.unpack(saved["indices"])
        )
        require(layout.width == estimator.n_features_in_, "the number of features")
        labels = Labels.unpack(saved["labels"], estimator.classes_)
        return cls(layout, labels, estimator, Calibration.unpack(saved["calibration"]))
