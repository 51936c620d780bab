"""Comparing classifiers: which decisions differ between two, and the measures for ranking many."""

from math import sqrt

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.tasks.classes.tally import log_losses
from rosenblatt.tasks.classes.targets import ClassTargets
from rosenblatt.tasks.comparison import EXAMPLES, Contest, FoldAnswers, PairedComparison, RowAnswers
from rosenblatt.tasks.cutoff import Ranking
from rosenblatt.tasks.sample import Z_95, ScoreSample, ranks

_RANKED_CLASSES = 100


def _placements(scores: Array, positive: Array) -> tuple[Array, Array]:
    """Return for each positive row the share of other rows below it, and the same for each other row."""
    below = ranks(scores) * len(scores)
    ones, others = (
        (below[side] - ranks(scores[side]) * side.sum()) / (~side).sum() for side in (positive, ~positive)
    )
    return ones, others


class ClassComparison(PairedComparison):
    measure = "accuracy"

    def __init__(self, old: ClassTargets, new: ClassTargets) -> None:
        super().__init__()
        self._old = old
        self._new = new
        self._as_new = new.targets_of(old.spellings)
        self._changes: dict[tuple[int, int], Facts] = {}

    def _results(self, answers: RowAnswers) -> Array:
        return (answers.truth == answers.predicted).astype(float)

    def _note_changes(self, old: RowAnswers, new: RowAnswers) -> None:
        for n in np.flatnonzero(self._as_new[old.predicted] != new.predicted).tolist():
            before = int(old.predicted[n])
            after = int(new.predicted[n])
            if (before, after) not in self._changes:
                names = {"old": self._old.spellings[before], "new": self._new.spellings[after]}
                self._changes[before, after] = {
                    **names,
                    "rows": 0,
                    "now_right": 0,
                    "now_wrong": 0,
                    "lines": [],
                }
            change = self._changes[before, after]
            change["rows"] += 1
            change["now_right"] += int(new.truth[n] == after)
            change["now_wrong"] += int(old.truth[n] == before)
            if change["rows"] <= EXAMPLES:
                change["lines"].append(int(new.lines[n]))

    def _auc(self, old: ScoreSample, new: ScoreSample, is_weighted: bool) -> Facts | None:
        """Return the difference in AUC, with the interval of DeLong and others (1988)."""
        first = self._old
        second = self._new
        if first.positive is None or second.positive is None or min(self._as_new) < 0 or is_weighted:
            return None
        known = new.truth < second.strata
        positive = new.truth[known] == second.positive
        if min(positive.sum(), (~positive).sum()) < 2:
            return None
        old_sign = 1 if self._as_new[1] == second.positive else -1
        before = _placements(old_sign * old.scores[known, 0], positive)
        after = _placements(second.sign * new.scores[known, 0], positive)
        reach = Z_95 * sqrt(sum(np.var(a - b, ddof=1) / len(a) for a, b in zip(after, before)))
        old_auc = float(before[0].mean())
        new_auc = float(after[0].mean())
        gain = new_auc - old_auc
        return {"old": old_auc, "new": new_auc, "difference": gain, "interval": [gain - reach, gain + reach]}

    def details(self, old: ScoreSample, new: ScoreSample, is_weighted: bool) -> Facts:
        changes = sorted(self._changes.values(), key=lambda change: -change["rows"])
        return {
            "auc": self._auc(old, new, is_weighted),
            "changed": sum(change["rows"] for change in changes),
            "changes": changes,
        }


def _auc(scores: Array, truth: Array) -> float | None:
    """With many classes, the mean of each against the rest."""
    classes = [1] if scores.shape[1] == 2 else np.unique(truth)[:_RANKED_CLASSES]
    rankings = [entry for k in classes if (entry := Ranking.of(scores[:, k], truth == k)).has_both]
    return float(np.mean([ranking.auc for ranking in rankings])) if rankings else None


class ClassContest(Contest):
    measures = ("accuracy", "balanced_accuracy", "auc", "log_loss")

    def scores(self, answers: FoldAnswers, truth: Array) -> tuple[Facts, Array]:
        right = answers.predicted == truth
        chances = answers.probabilities
        return {
            "accuracy": float(right.mean()),
            "balanced_accuracy": float(np.mean([right[truth == k].mean() for k in np.unique(truth)])),
            "auc": _auc(answers.scores, truth),
            "log_loss": None if chances is None else float(log_losses(chances, truth).mean()),
        }, 1.0 - right

    def baseline(self, targets: Array, truth: Array) -> tuple[Facts, Array]:
        counts = np.bincount(targets)
        return {"baseline": int(counts.max()) / len(targets)}, 1.0 - (truth == counts.argmax())
