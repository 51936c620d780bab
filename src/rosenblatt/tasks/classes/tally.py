"""Counting how predicted classes compare with the true ones."""

from collections import Counter
from collections.abc import Callable
from math import sqrt

import numpy as np

from rosenblatt.engine.counts import class_scores
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Place
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.sample import Z_95, Z_CLEAR, ScoreSample
from rosenblatt.tasks.scoring import Tally
from rosenblatt.tasks.targets import Labelled

_MATRIX_CLASSES = 1_000
_NEW_CLASSES = 50  # of the labels that training lacked, so many are told apart
_LEAST_PROBABILITY = 1e-15
_TOPS = (2, 3, 5, 10)


def log_losses(probabilities: Array, truth: Array) -> Array:
    return -np.log(probabilities[np.arange(len(truth)), truth] + _LEAST_PROBABILITY)


def interval(share: float, rows: float) -> list[float]:
    """Return the 95% interval for a share of so many rows (Wilson, 1927)."""
    extra = Z_95**2 / rows
    middle = share + extra / 2
    half = Z_95 * sqrt(share * (1 - share) / rows + extra / (4 * rows))
    return [max(0.0, (middle - half) / (1 + extra)), min(1.0, (middle + half) / (1 + extra))]


class ClassTally(Tally):
    """Shares count each row by its weight, and numbers of rows do not.

    ``ranking_scores`` gives the scores that depend on the number of classes, from a sample.
    """

    def __init__(
        self, labels: Labels, positive: int | None, ranking_scores: Callable[[ScoreSample], Facts]
    ) -> None:
        self._labels = labels
        self._positive = positive
        self._ranking_scores = ranking_scores
        self.names = list(labels.names)  # the classes that training lacked are added at the end
        self._known = len(self.names)
        # By the true class and the predicted one: the rows, their weights, and their squared weights.
        self._pairs: Counter[tuple[int, int]] = Counter()
        self._weights, self._squares = self._pairs.copy(), self._pairs.copy()
        self._log_loss: float | None = None  # summed
        self._within_top = {top: 0.0 for top in _TOPS if top < self._known}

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
        size = self._known
        known = truth < self._known
        weights = np.ones(len(truth)) if weights is None else weights
        found, pair_of = np.unique(truth.astype(np.int64) * size + verdicts.predicted, return_inverse=True)
        pairs = [divmod(pair, size) for pair in found.tolist()]
        for sums, values in ((self._pairs, None), (self._weights, weights), (self._squares, weights**2)):
            sums.update(dict(zip(pairs, np.bincount(pair_of, values).tolist())))
        if self._within_top:
            scores = verdicts.scores[known]
            ahead = (scores > scores[np.arange(len(scores)), truth[known], None]).sum(axis=1)
            for top in self._within_top:
                self._within_top[top] += float(weights[known][ahead < top].sum())
        if verdicts.probabilities is not None and known.any():
            losses = log_losses(verdicts.probabilities[known], truth[known])
            self._log_loss = (self._log_loss or 0) + float((weights[known] * losses).sum())
        self.rows += len(truth)
        self.unseen += len(truth) - int(known.sum())

    def _sums(self, test: Callable[[int, int], bool]) -> tuple[float, float]:
        """Return the weight and the squared weights of the rows whose true and predicted class pass."""
        pairs = [pair for pair in self._pairs if test(*pair)]
        return sum(self._weights[pair] for pair in pairs), sum(self._squares[pair] for pair in pairs)

    def _share_right(self, name: str, among: Callable[[int, int], bool]) -> Facts:
        weight, squares = self._sums(among)
        if not weight:
            return {name: None, f"{name}_interval": None}
        share = self._sums(lambda true, predicted: true == predicted and among(true, predicted))[0] / weight
        return {name: share, f"{name}_interval": interval(share, weight**2 / squares)}

    def _class_shares(self, side: int) -> Array:
        """Return each known class's share of the true labels (side 0), or of the predictions (side 1)."""
        classes = [pair[side] for pair in self._weights]
        sums = np.bincount(classes, list(self._weights.values()), self._known)
        return sums[: self._known] / self._weights.total()

    def brief(self) -> Facts:
        true_shares = self._class_shares(0)
        positive = self._positive
        facts = {
            "rows": self.rows,
            **self._share_right("accuracy", lambda true, predicted: True),
            "baseline": float(true_shares.max()),
        }
        if positive is None:
            return facts
        return facts | {
            "positive_share": float(true_shares[positive]),
            "flagged_share": float(self._class_shares(1)[positive]),
            **self._share_right("recall", lambda true, predicted: true == positive),
            **self._share_right("precision", lambda true, predicted: predicted == positive),
        }

    def _beats_always_saying(self, answer: int) -> bool:
        """McNemar's test: of the rows that only one of the two gets right, the model gets clearly more."""
        won, won_squares = self._sums(lambda true, predicted: true == predicted != answer)
        lost, lost_squares = self._sums(lambda true, predicted: true == answer != predicted)
        return won - lost > Z_CLEAR * sqrt(won_squares + lost_squares)

    def _beats_shuffling(self, accuracy: float) -> bool:
        """True if the predictions are clearly right more often than they would be in a random order."""
        chance = float(self._class_shares(0) @ self._class_shares(1))
        rows = self._weights.total() ** 2 / self._squares.total()
        return accuracy - chance > Z_CLEAR * sqrt(max(chance * (1 - chance), 0) / rows) + 0.5 / rows

    def summary(self, sample: ScoreSample) -> Facts:
        span = range(len(self.names))
        total = self._weights.total()
        brief = self.brief()
        classes = class_scores(self._weights, self.names)
        for entry, counted in zip(classes, class_scores(self._pairs, self.names)):
            entry["rows"] = counted["rows"]
        recalls = [entry["recall"] for entry in classes if entry["rows"]]
        commonest = int(self._class_shares(0).argmax())
        ranking = self._ranking_scores(sample)
        beats_baseline = self._beats_always_saying(commonest)
        beats_guessing = ranking.pop("ranks_rows") or self._beats_shuffling(brief["accuracy"])
        known_weight = self._sums(lambda true, predicted: true < self._known)[0]
        return {
            "task": "classes",
            **brief,
            "baseline_label": self.names[commonest],
            "beats_baseline": beats_baseline,
            "beats_guessing": beats_baseline or beats_guessing if len(recalls) > 1 else None,
            "balanced_accuracy": sum(recalls) / len(recalls) if recalls else None,
            "log_loss": None if self._log_loss is None else self._log_loss / known_weight,
            "unseen_labels": self.unseen,
            **ranking,
            "top_k_accuracy": {str(top): weight / total for top, weight in self._within_top.items()},
            "classes": classes,
            "confusion": [[self._pairs[a, b] for b in span] for a in span]
            if len(span) <= _MATRIX_CLASSES
            else None,
        }
