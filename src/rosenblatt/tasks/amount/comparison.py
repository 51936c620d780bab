"""Comparing models of an amount: how far two differ, and the measures for ranking many."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.tasks.comparison import EXAMPLES, Contest, FoldAnswers, PairedComparison, RowAnswers
from rosenblatt.tasks.sample import ScoreSample


class AmountComparison(PairedComparison):
    """Compares two regressors on the same rows by their absolute errors, and keeps the largest changes."""

    measure = "mae"

    def __init__(self) -> None:
        super().__init__()
        self._largest_changes: list[Facts] = []
        self._changed_rows = 0
        self._improved_rows = 0
        self._total_change = 0.0

    def _results(self, answers: RowAnswers) -> Array:
        return np.abs(answers.truth - answers.predicted)

    def _note_changes(self, old: RowAnswers, new: RowAnswers) -> None:
        """Count the batch's changed and improved predictions, and update the list of largest changes."""
        changes = np.abs(new.predicted - old.predicted)
        changed_rows = int(np.count_nonzero(changes))
        self._changed_rows += changed_rows
        self._improved_rows += int((self._results(new) < self._results(old)).sum())
        self._total_change += float(changes.sum())

        columns = {"line": new.lines, "true": new.truth, "old": old.predicted, "new": new.predicted}
        largest_first = np.argsort(-changes, kind="stable")
        for row in largest_first[: min(EXAMPLES, changed_rows)]:
            self._largest_changes.append({name: column[row].item() for name, column in columns.items()})
        self._largest_changes.sort(key=lambda change: -abs(change["new"] - change["old"]))
        del self._largest_changes[EXAMPLES:]

    def details(self, old: ScoreSample, new: ScoreSample, is_weighted: bool) -> Facts:
        return {
            "changed": self._changed_rows,
            "closer": self._improved_rows,
            "mean_change": self._total_change / max(self._changed_rows, 1),
            "changes": self._largest_changes,
        }


class AmountContest(Contest):
    """The measures by which the ``compare`` command ranks regressors. A row's error is its squared error."""

    measures = ("rmse", "mae", "r2")

    def scores(self, answers: FoldAnswers, truth: Array) -> tuple[Facts, Array]:
        squared_errors = (answers.predicted - truth) ** 2
        variance = truth.var()
        r2 = float(1 - squared_errors.mean() / variance) if variance else None
        measures = {
            "rmse": float(np.sqrt(squared_errors.mean())),
            "mae": float(np.sqrt(squared_errors).mean()),
            "r2": r2,
        }
        return measures, squared_errors

    def baseline(self, targets: Array, truth: Array) -> tuple[Facts, Array]:
        squared_errors = (targets.mean() - truth) ** 2
        return {"baseline_rmse": float(np.sqrt(squared_errors.mean()))}, squared_errors
