"""Counting how predictions compare with labels, over any number of rows."""

from collections import Counter
from dataclasses import dataclass
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.counts import class_scores
from rosenblatt.messages import Place
from rosenblatt.model.calibration import Calibration
from rosenblatt.model.cutoff import Ranking
from rosenblatt.model.labels import Labels
from rosenblatt.model.model import Verdicts

Array = np.ndarray
_SAMPLE_SCORES = 1_000_000
_CALIBRATION_ROWS = 50_000
_MATRIX_CLASSES = 1_000
_NEW_CLASSES = 50  # that are told apart, among those that training lacked
_LEAST_PROBABILITY = 1e-15
_CUTOFFS = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02)
_TOPS = (2, 3, 5, 10)
_Z = 1.96  # for 95%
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
    weights: Array
    numbers: Array  # among the rows tallied


def log_losses(probabilities: Array, truth: Array) -> Array:
    return -np.log(probabilities[np.arange(len(truth)), truth] + _LEAST_PROBABILITY)


def interval(share: float, rows: int) -> list[float]:
    """Wilson's (1927)."""
    extra = _Z**2 / rows
    middle, half = share + extra / 2, _Z * sqrt(share * (1 - share) / rows + extra / (4 * rows))
    return [max(0.0, (middle - half) / (1 + extra)), min(1.0, (middle + half) / (1 + extra))]


class Tally:
    """Exact counts, the worst mistakes, and an evenly thinned sample of scores for calibration and curves."""

    def __init__(self, labels: Labels) -> None:
        self.labels, self.names = labels, list(labels.names)  # with the classes that training lacked, last
        self.rows = self.unseen = 0
        self.pairs: Counter = Counter()
        self.mistakes: list[Mistake] = []
        self.log_loss: float | None = None
        self._known, self._stride = len(self.names), 1
        self._within_top = {top: 0 for top in _TOPS if top < self._known}
        outputs = self._known if self._known > 2 else 1
        self.sample = Sample(np.zeros((0, outputs)), np.zeros(0, int), np.zeros(0), np.zeros(0, int))

    def number_of(self, label: str) -> int:
        """A label that the model does not know gets a class of its own here, and counts as wrong."""
        found = self.labels.find(label)
        if found >= 0:
            return found
        if label not in self.names and len(self.names) >= self._known + _NEW_CLASSES:
            label = "…"
        if label not in self.names[self._known :]:
            self.names.append(label)
        return self.names.index(label, self._known)

    def add(self, truth: Array, verdicts: Verdicts, rows: Array, weights: Array | None = None) -> None:
        """``weights`` count in the calibration alone."""
        size, known, before = self._known, truth < self._known, self.rows - self.unseen
        pairs, counts = np.unique(truth.astype(np.int64) * size + verdicts.predicted, return_counts=True)
        self.pairs.update({divmod(pair, size): count for pair, count in zip(pairs.tolist(), counts.tolist())})
        self._keep_worst(truth, verdicts, rows)
        if self._within_top:
            own = verdicts.scores[known]
            ahead = (own > own[np.arange(len(own)), truth[known], None]).sum(axis=1)
            self._within_top = {top: n + int((ahead < top).sum()) for top, n in self._within_top.items()}
        if verdicts.probabilities is not None and known.any():
            loss = log_losses(verdicts.probabilities[known], truth[known]).sum()
            self.log_loss = float((self.log_loss or 0) * before + loss) / (before + int(known.sum()))
        numbers = self.rows + np.arange(len(truth))
        self.rows += len(truth)
        self.unseen += len(truth) - int(known.sum())
        self._thin(
            Sample(verdicts.scores, truth, np.ones(len(truth)) if weights is None else weights, numbers)
        )

    def _keep_worst(self, truth: Array, verdicts: Verdicts, rows: Array) -> None:
        scores, predicted = verdicts.scores, verdicts.predicted
        wrong = np.flatnonzero(truth != predicted)
        if scores.shape[1] == 1:  # under a cutoff, a wrong prediction may have the right sign
            leads = scores[wrong, 0] * np.where(predicted[wrong] == 1, 1, -1)
        else:
            true = scores[wrong, np.minimum(truth[wrong], self._known - 1)]
            leads = scores[wrong, predicted[wrong]] - np.where(
                truth[wrong] < self._known, true, scores[wrong].min(axis=1)
            )
        for n in np.argsort(-leads, kind="stable")[:MISTAKES]:
            at = wrong[n]
            self.mistakes.append(Mistake(float(leads[n]), int(rows[at]), int(truth[at]), int(predicted[at])))
        self.mistakes = sorted(self.mistakes, reverse=True)[:MISTAKES]

    def _thin(self, new: Sample) -> None:
        while self.rows / self._stride > _SAMPLE_SCORES / self._known:
            self._stride *= 2
        kept = self.sample.numbers % self._stride == 0
        added = (new.truth < self._known) & (new.numbers % self._stride == 0)
        self.sample = Sample(*(np.concatenate([old[kept], now[added]]) for old, now in zip(self.sample, new)))

    def calibration(self) -> Calibration | None:
        stride = self._stride
        while self.rows / stride > _CALIBRATION_ROWS:
            stride *= 2
        scores, truth, weights, _ = (own[self.sample.numbers % stride == 0] for own in self.sample)
        return Calibration.fit(scores, truth, weights)

    def describe(self, chunk: Any, first: int) -> None:
        """Fill in the worst mistakes that lie in this chunk, whose first row is number ``first``."""
        for mistake in self.mistakes:
            if 0 <= (n := mistake.row - first) < len(chunk):
                mistake.place, mistake.cells = chunk.at(n), chunk.named_cells(n)

    @property
    def right(self) -> int:
        return sum(count for (a, b), count in self.pairs.items() if a == b)

    def ranking(self, k: int) -> Ranking:
        """Of the rows by their score for class k."""
        scores = self.sample.scores
        own = scores[:, k] if scores.shape[1] > 1 else scores[:, 0] * (1 if k else -1)
        return Ranking.of(own, self.sample.truth == k)

    def _cutoffs(self, calibration: Calibration, saved: float | None) -> list[dict[str, Any]]:
        chances = calibration.probabilities(self.sample.scores)[:, self.labels.positive]
        positive, table = self.sample.truth == self.labels.positive, []
        for cutoff in sorted({*_CUTOFFS, *([] if saved is None else [saved])}, reverse=True):
            flagged, hits = int((chances >= cutoff).sum()), int(positive[chances >= cutoff].sum())
            precision = hits / flagged if flagged else None
            table.append(
                {
                    "cutoff": cutoff,
                    "flagged": flagged * self._stride,
                    "precision": precision,
                    "recall": hits / int(positive.sum()),
                    "lift": None if precision is None else precision / float(positive.mean()),
                }
            )
        return table

    def _for_two(self, calibration: Calibration | None, cutoff: float | None) -> dict[str, Any]:
        ranking = None if self.labels.positive is None else self.ranking(self.labels.positive)
        if ranking is None or not ranking.has_both:
            return {"auc": None, "average_precision": None, "cutoffs": []}
        cutoffs = self._cutoffs(calibration, cutoff) if calibration else []
        return {"auc": ranking.auc, "average_precision": ranking.average_precision, "cutoffs": cutoffs}

    def summary(self, calibration: Calibration | None = None, cutoff: float | None = None) -> dict[str, Any]:
        classes, span = class_scores(self.pairs, self.names), range(len(self.names))
        recalls = [entry["recall"] for entry in classes if entry["rows"]]
        commonest = max(classes[: self._known], key=lambda entry: entry["rows"])
        confusion = [[self.pairs[a, b] for b in span] for a in span] if len(span) <= _MATRIX_CLASSES else None
        return {
            "rows": self.rows,
            "accuracy": self.right / self.rows,
            "accuracy_interval": interval(self.right / self.rows, self.rows),
            "baseline": commonest["rows"] / self.rows,
            "baseline_label": commonest["label"],
            "balanced_accuracy": sum(recalls) / len(recalls) if recalls else None,
            "log_loss": self.log_loss,
            "unseen_labels": self.unseen,
            "positive": None if self.labels.positive is None else self.names[self.labels.positive],
            "cutoff": cutoff,
            **self._for_two(calibration, cutoff),
            "top_k_accuracy": {str(top): count / self.rows for top, count in self._within_top.items()},
            "classes": classes,
            "confusion": confusion,
        }
