"""Counting how predicted classes compare with the true ones."""

from collections import Counter
from collections.abc import Callable
from math import sqrt

import numpy as np

from rosenblatt.engine.counts import class_scores
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Place
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.sample import Z_95, ScoreSample
from rosenblatt.tasks.task import Labelled, Tally, Verdicts

_MATRIX_CLASSES = 1_000
_NEW_CLASSES = 50  # of the labels that training lacked, so many are told apart
_LEAST_PROBABILITY = 1e-15
_TOPS = (2, 3, 5, 10)


def log_losses(probabilities: Array, truth: Array) -> Array:
    return -np.log(probabilities[np.arange(len(truth)), truth] + _LEAST_PROBABILITY)


def interval(share: float, rows: float) -> list[float]:
    """Return the 95% interval for a share of so many rows (Wilson, 1927)."""
    extra = Z_95**2 / rows
    middle, half = share + extra / 2, Z_95 * sqrt(share * (1 - share) / rows + extra / (4 * rows))
    return [max(0.0, (middle - half) / (1 + extra)), min(1.0, (middle + half) / (1 + extra))]


class ClassTally(Tally):
    """``ranking_scores`` gives the scores that depend on the number of classes, from a sample."""

    def __init__(self, labels: Labels, ranking_scores: Callable[[ScoreSample], Facts]) -> None:
        self._labels, self._ranking_scores = labels, ranking_scores
        self.names = list(labels.names)  # the classes that training lacked are added at the end
        self._known = len(self.names)
        self._pairs: Counter[tuple[int, int]] = Counter()
        self._log_loss: float | None = None  # summed
        self._within_top = {top: 0 for top in _TOPS if top < self._known}

    def _number_of(self, label: str) -> int:
        """Return a label's class number. One that the model does not know gets a new number."""
        found = self._labels.find(label)
        if found >= 0:
            return found
        if label not in self.names and len(self.names) >= self._known + _NEW_CLASSES:
            label = "…"
        if label not in self.names[self._known :]:
            self.names.append(label)
        return self.names.index(label, self._known)

    def truth_of(self, labelled: Labelled, notes: Notes, file: Place) -> Array:
        chunk, spellings, index, _ = labelled
        numbers = np.zeros(len(spellings), int)
        for n in np.unique(index).tolist():
            numbers[n] = self._number_of(spellings[n])
        if (unseen := numbers[index] >= self._known).any():
            first = int(unseen.argmax())
            notes.count("unseen_labels", file, unseen.sum(), chunk.at(first).showing(spellings[index[first]]))
        return numbers[index]

    def spelling(self, target: float) -> str:
        return self.names[int(target)]

    def add(self, truth: Array, verdicts: Verdicts, weights: Array | None = None) -> None:
        size, known = self._known, truth < self._known
        pairs, counts = np.unique(truth.astype(np.int64) * size + verdicts.predicted, return_counts=True)
        self._pairs.update(
            {divmod(pair, size): count for pair, count in zip(pairs.tolist(), counts.tolist())}
        )
        if self._within_top:
            scores = verdicts.scores[known]
            ahead = (scores > scores[np.arange(len(scores)), truth[known], None]).sum(axis=1)
            self._within_top = {top: n + int((ahead < top).sum()) for top, n in self._within_top.items()}
        if verdicts.probabilities is not None and known.any():
            loss = log_losses(verdicts.probabilities[known], truth[known]).sum()
            self._log_loss = (self._log_loss or 0) + float(loss)
        self.rows += len(truth)
        self.unseen += len(truth) - int(known.sum())

    def summary(self, sample: ScoreSample) -> Facts:
        classes, span = class_scores(self._pairs, self.names), range(len(self.names))
        accuracy = sum(self._pairs[k, k] for k in span) / self.rows
        recalls = [entry["recall"] for entry in classes if entry["rows"]]
        commonest = max(classes[: self._known], key=lambda entry: entry["rows"])
        confusion = (
            [[self._pairs[a, b] for b in span] for a in span] if len(span) <= _MATRIX_CLASSES else None
        )
        return {
            "task": "classes",
            "rows": self.rows,
            "accuracy": accuracy,
            "accuracy_interval": interval(accuracy, self.rows),
            "baseline": commonest["rows"] / self.rows,
            "baseline_label": commonest["label"],
            "balanced_accuracy": sum(recalls) / len(recalls) if recalls else None,
            "log_loss": None if self._log_loss is None else self._log_loss / (self.rows - self.unseen),
            "unseen_labels": self.unseen,
            **self._ranking_scores(sample.only(sample.truth < self._known)),
            "top_k_accuracy": {str(top): count / self.rows for top, count in self._within_top.items()},
            "classes": classes,
            "confusion": confusion,
        }
