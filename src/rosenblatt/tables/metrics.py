"""Counting how predictions compare with labels, over any number of rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from rosenblatt.engine.counts import class_scores

Array = np.ndarray
_SAMPLE_SCORES = 1_000_000
_SAMPLE_ROWS = 50_000
_MATRIX_CLASSES = 1_000
MISTAKES = 10


@dataclass(order=True)
class Mistake:
    lead: float  # of the predicted class's score over the true one's
    row: int  # among all rows read, from 0
    truth: int
    predicted: int
    place: str = ""
    cells: list[tuple[str, str]] | None = None


class Tally:
    """Exact counts, the worst mistakes, and an evenly thinned sample of scores for calibration and curves."""

    def __init__(self, names: list[str]) -> None:
        self.names, self.rows = names, 0
        self.pairs: Counter = Counter()
        self.mistakes: list[Mistake] = []
        self.log_loss: float | None = None
        self._known = 0
        self._stride, self._sample = (
            1,
            (np.zeros((0, len(names) if len(names) > 2 else 1)), *np.zeros((2, 0), int)),
        )

    def add(
        self, truth: Array, scores: Array, predicted: Array, rows: Array, probabilities: Array | None
    ) -> None:
        """``truth`` is -1 for a label that the model does not know, which counts as wrong."""
        size, known = len(self.names), truth >= 0
        pairs, counts = np.unique(truth.astype(np.int64) * size + predicted, return_counts=True)
        self.pairs.update({divmod(pair, size): count for pair, count in zip(pairs.tolist(), counts.tolist())})
        wrong = np.flatnonzero(known & (truth != predicted))
        leads = (
            np.abs(scores[wrong, 0])
            if size <= 2
            else scores[wrong, predicted[wrong]] - scores[wrong, truth[wrong]]
        )
        for n in np.argsort(-leads, kind="stable")[:MISTAKES]:
            at = wrong[n]
            self.mistakes.append(Mistake(float(leads[n]), int(rows[at]), int(truth[at]), int(predicted[at])))
        self.mistakes = sorted(self.mistakes, reverse=True)[:MISTAKES]
        if probabilities is not None and known.any():
            loss = -np.log(probabilities[known, truth[known]] + 1e-15).sum()
            self.log_loss = float((self.log_loss or 0) * self._known + loss) / (
                self._known + int(known.sum())
            )
        self._known += int(known.sum())
        numbers = self.rows + np.arange(len(truth))
        self.rows += len(truth)
        while self.rows / self._stride > min(_SAMPLE_ROWS, _SAMPLE_SCORES / size):
            self._stride *= 2
        parts = zip(self._sample, (scores, truth, numbers))
        old, new = self._sample[2] % self._stride == 0, known & (numbers % self._stride == 0)
        self._sample = tuple(np.concatenate([before[old], now[new]]) for before, now in parts)

    def describe(self, chunk: Any, first: int) -> None:
        """Fill in the worst mistakes that lie in this chunk, whose first row is number ``first``."""
        for mistake in self.mistakes:
            if 0 <= (n := mistake.row - first) < len(chunk):
                mistake.place = chunk.at(n)
                mistake.cells = (
                    list(zip(chunk.table.names, chunk.row(n))) if hasattr(chunk, "table") else None
                )

    @property
    def sample(self) -> tuple[Array, Array]:
        """Scores and true classes."""
        return self._sample[0], self._sample[1]

    @property
    def accuracy(self) -> float:
        return sum(count for (a, b), count in self.pairs.items() if a == b) / self.rows

    def summary(self) -> dict[str, Any]:
        classes, span = class_scores(self.pairs, self.names), range(len(self.names))
        recalls = [entry["recall"] for entry in classes if entry["rows"]]
        commonest = max(classes, key=lambda entry: entry["rows"])
        return {
            "rows": self.rows,
            "accuracy": self.accuracy,
            "baseline": commonest["rows"] / self.rows,
            "baseline_label": commonest["label"],
            "balanced_accuracy": sum(recalls) / len(recalls) if recalls else None,
            "log_loss": self.log_loss,
            "unseen_labels": self.rows - self._known,
            "classes": classes,
            "confusion": [[self.pairs[a, b] for b in span] for a in span]
            if len(span) <= _MATRIX_CLASSES
            else None,
        }
