"""Counting how predictions compare with labels, over any number of rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.counts import class_scores
from rosenblatt.messages import Place
from rosenblatt.model.model import Verdicts

Array = np.ndarray
_SAMPLE_SCORES = 1_000_000
_SAMPLE_ROWS = 50_000
_MATRIX_CLASSES = 1_000
_LEAST_PROBABILITY = 1e-15
MISTAKES = 10


@dataclass(order=True)
class Mistake:
    lead: float  # of the predicted class's score over the true one's
    row: int  # among all rows read, from 0
    truth: int
    predicted: int
    place: Place | None = None
    cells: list[tuple[str, str]] | None = None


class Sample(NamedTuple):
    scores: Array
    truth: Array
    numbers: Array  # among the rows tallied


def log_losses(probabilities: Array, truth: Array) -> Array:
    return -np.log(probabilities[np.arange(len(truth)), truth] + _LEAST_PROBABILITY)


class Tally:
    """Exact counts, the worst mistakes, and an evenly thinned sample of scores for calibration and curves."""

    def __init__(self, names: list[str]) -> None:
        self.names, self.rows, self.unseen = names, 0, 0
        self.pairs: Counter = Counter()
        self.mistakes: list[Mistake] = []
        self.log_loss: float | None = None
        self.sample = Sample(np.zeros((0, len(names) if len(names) > 2 else 1)), *np.zeros((2, 0), int))
        self._stride = 1

    def add(self, truth: Array, verdicts: Verdicts, rows: Array) -> None:
        """``truth`` is -1 for a label that the model does not know, which counts as wrong."""
        size, known, before = len(self.names), truth >= 0, self.rows - self.unseen
        pairs, counts = np.unique(truth.astype(np.int64) * size + verdicts.predicted, return_counts=True)
        self.pairs.update({divmod(pair, size): count for pair, count in zip(pairs.tolist(), counts.tolist())})
        self._keep_worst(truth, verdicts, rows)
        if verdicts.probabilities is not None and known.any():
            loss = log_losses(verdicts.probabilities[known], truth[known]).sum()
            self.log_loss = float((self.log_loss or 0) * before + loss) / (before + int(known.sum()))
        numbers = self.rows + np.arange(len(truth))
        self.rows += len(truth)
        self.unseen += len(truth) - int(known.sum())
        self._thin(Sample(verdicts.scores, truth, numbers))

    def _keep_worst(self, truth: Array, verdicts: Verdicts, rows: Array) -> None:
        scores, predicted = verdicts.scores, verdicts.predicted
        wrong = np.flatnonzero((truth >= 0) & (truth != predicted))
        if scores.shape[1] == 1:
            leads = np.abs(scores[wrong, 0])
        else:
            leads = scores[wrong, predicted[wrong]] - scores[wrong, truth[wrong]]
        for n in np.argsort(-leads, kind="stable")[:MISTAKES]:
            at = wrong[n]
            self.mistakes.append(Mistake(float(leads[n]), int(rows[at]), int(truth[at]), int(predicted[at])))
        self.mistakes = sorted(self.mistakes, reverse=True)[:MISTAKES]

    def _thin(self, new: Sample) -> None:
        while self.rows / self._stride > min(_SAMPLE_ROWS, _SAMPLE_SCORES / len(self.names)):
            self._stride *= 2
        kept = self.sample.numbers % self._stride == 0
        added = (new.truth >= 0) & (new.numbers % self._stride == 0)
        self.sample = Sample(*(np.concatenate([old[kept], now[added]]) for old, now in zip(self.sample, new)))

    def describe(self, chunk: Any, first: int) -> None:
        """Fill in the worst mistakes that lie in this chunk, whose first row is number ``first``."""
        for mistake in self.mistakes:
            if 0 <= (n := mistake.row - first) < len(chunk):
                mistake.place, mistake.cells = chunk.at(n), chunk.named_cells(n)

    @property
    def accuracy(self) -> float:
        return sum(count for (a, b), count in self.pairs.items() if a == b) / self.rows

    def summary(self) -> dict[str, Any]:
        classes, span = class_scores(self.pairs, self.names), range(len(self.names))
        recalls = [entry["recall"] for entry in classes if entry["rows"]]
        commonest = max(classes, key=lambda entry: entry["rows"])
        confusion = [[self.pairs[a, b] for b in span] for a in span] if len(span) <= _MATRIX_CLASSES else None
        return {
            "rows": self.rows,
            "accuracy": self.accuracy,
            "baseline": commonest["rows"] / self.rows,
            "baseline_label": commonest["label"],
            "balanced_accuracy": sum(recalls) / len(recalls) if recalls else None,
            "log_loss": self.log_loss,
            "unseen_labels": self.unseen,
            "classes": classes,
            "confusion": confusion,
        }
