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

_RANKED_CLASSES = 100  # the most classes over which AUC is averaged


def _placements(scores: Array, is_positive: Array) -> list[Array]:
    """Return DeLong's placement values, as one array for the positive rows and one for the negative rows.

    A row's placement is the share of the other class's rows that score below it, with ties as a half.
    The mean placement of the positive rows is the AUC.
    """
    rows_below = ranks(scores) * len(scores)
    placements = []
    for in_class in (is_positive, ~is_positive):
        classmates_below = ranks(scores[in_class]) * in_class.sum()
        others_below = rows_below[in_class] - classmates_below
        placements.append(others_below / (~in_class).sum())
    return placements


class ClassComparison(PairedComparison):
    """Compares two classifiers on the same rows by accuracy, and groups the predictions that changed.

    ``old`` and ``new`` are the two models' tasks, which may number their classes differently.
    """

    measure = "accuracy"

    def __init__(self, old: ClassTargets, new: ClassTargets) -> None:
        super().__init__()
        self._old = old
        self._new = new
        self._new_numbers = new.targets_of(old.spellings)  # of each old class; -1 if the new model lacks it
        self._changes: dict[tuple[int, int], Facts] = {}  # by the old and the new predicted class

    def _results(self, answers: RowAnswers) -> Array:
        return (answers.truth == answers.predicted).astype(float)

    def _record_of_change(self, old_class: int, new_class: int) -> Facts:
        """Return the running record of the rows whose prediction went from one class to another."""
        if (old_class, new_class) not in self._changes:
            self._changes[old_class, new_class] = {
                "old": self._old.spellings[old_class],
                "new": self._new.spellings[new_class],
                "rows": 0,
                "now_right": 0,
                "now_wrong": 0,
                "lines": [],
            }
        return self._changes[old_class, new_class]

    def _note_changes(self, old: RowAnswers, new: RowAnswers) -> None:
        """Count each changed prediction under its old and new class, and keep a few lines as examples."""
        has_changed = self._new_numbers[old.predicted] != new.predicted
        for row in np.flatnonzero(has_changed).tolist():
            old_class = int(old.predicted[row])
            new_class = int(new.predicted[row])
            record = self._record_of_change(old_class, new_class)
            record["rows"] += 1
            if new.truth[row] == new_class:
                record["now_right"] += 1
            if old.truth[row] == old_class:
                record["now_wrong"] += 1
            if record["rows"] <= EXAMPLES:
                record["lines"].append(int(new.lines[row]))

    def _auc_difference(self, old: ScoreSample, new: ScoreSample) -> Facts | None:
        """Return both models' AUC and its difference, with the 95% interval of DeLong and others (1988).

        Return None unless the models have the same two classes, and each class has at least two rows.
        """
        positive = self._new.positive
        if positive is None or self._old.positive is None or min(self._new_numbers) < 0:
            return None
        is_known = new.truth < self._new.strata
        is_positive = new.truth[is_known] == positive
        if min(is_positive.sum(), (~is_positive).sum()) < 2:
            return None
        # Both models' scores are turned so that they are high for the new model's positive class.
        old_sign = 1 if self._new_numbers[1] == positive else -1
        old_placements = _placements(old_sign * old.scores[is_known, 0], is_positive)
        new_placements = _placements(self._new.sign * new.scores[is_known, 0], is_positive)
        changes = [after - before for after, before in zip(new_placements, old_placements)]
        variance = sum(np.var(change, ddof=1) / len(change) for change in changes)
        margin = Z_95 * sqrt(variance)
        old_auc = float(old_placements[0].mean())
        new_auc = float(new_placements[0].mean())
        gain = new_auc - old_auc
        return {
            "old": old_auc,
            "new": new_auc,
            "difference": gain,
            "interval": [gain - margin, gain + margin],
        }

    def details(self, old: ScoreSample, new: ScoreSample, is_weighted: bool) -> Facts:
        auc = None if is_weighted else self._auc_difference(old, new)  # DeLong's method takes no weights
        changes = sorted(self._changes.values(), key=lambda change: -change["rows"])
        return {"auc": auc, "changed": sum(change["rows"] for change in changes), "changes": changes}


def _auc(scores: Array, truth: Array) -> float | None:
    """Return the AUC for scores as (rows, classes), or None if the rows are all of one class.

    With more than two classes, it is the mean AUC of each class against the rest.
    """
    classes = [1] if scores.shape[1] == 2 else np.unique(truth)[:_RANKED_CLASSES]
    rankings = [Ranking.of(scores[:, k], truth == k) for k in classes]
    aucs = [ranking.auc for ranking in rankings if ranking.has_both]
    return float(np.mean(aucs)) if aucs else None


class ClassContest(Contest):
    """The measures by which the ``compare`` command ranks classifiers. A wrong row's error is 1."""

    measures = ("accuracy", "balanced_accuracy", "auc", "log_loss")

    def scores(self, answers: FoldAnswers, truth: Array) -> tuple[Facts, Array]:
        is_correct = answers.predicted == truth
        recalls = [is_correct[truth == k].mean() for k in np.unique(truth)]
        log_loss = None
        if answers.probabilities is not None:
            log_loss = float(log_losses(answers.probabilities, truth).mean())
        measures = {
            "accuracy": float(is_correct.mean()),
            "balanced_accuracy": float(np.mean(recalls)),
            "auc": _auc(answers.scores, truth),
            "log_loss": log_loss,
        }
        return measures, np.where(is_correct, 0.0, 1.0)

    def baseline(self, targets: Array, truth: Array) -> tuple[Facts, Array]:
        class_sizes = np.bincount(targets)
        accuracy = int(class_sizes.max()) / len(targets)
        is_correct = truth == class_sizes.argmax()
        return {"baseline": accuracy}, np.where(is_correct, 0.0, 1.0)
