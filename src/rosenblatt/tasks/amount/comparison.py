"""Comparing models of an amount: how far two differ, and the measures for ranking many."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.tasks.comparison import EXAMPLES, Contest, FoldAnswers, PairedComparison, RowAnswers
from rosenblatt.tasks.sample import ScoreSample


class AmountComparison(PairedComparison):
    measure = "mae"

    def __init__(self) -> None:
        super().__init__()
        self._largest: list[Facts] = []
        self._changed = 0
        self._closer = 0
        self._moved = 0.0

    def _results(self, answers: RowAnswers) -> Array:
        return np.abs(answers.truth - answers.predicted)

    def _note_changes(self, old: RowAnswers, new: RowAnswers) -> None:
        moves = np.abs(new.predicted - old.predicted)
        self._changed += int(np.count_nonzero(moves))
        self._closer += int((self._results(new) < self._results(old)).sum())
        self._moved += float(moves.sum())
        columns = {"line": new.lines, "true": new.truth, "old": old.predicted, "new": new.predicted}
        for n in np.argsort(-moves, kind="stable")[: min(EXAMPLES, np.count_nonzero(moves))]:
            self._largest.append({name: column[n].item() for name, column in columns.items()})
        self._largest = sorted(self._largest, key=lambda change: -abs(change["new"] - change["old"]))[
            :EXAMPLES
        ]

    def details(self, old: ScoreSample, new: ScoreSample, is_weighted: bool) -> Facts:
        moves = {
            "changed": self._changed,
            "closer": self._closer,
            "mean_change": self._moved / max(self._changed, 1),
        }
        return {**moves, "changes": self._largest}


class AmountContest(Contest):
    measures = ("rmse", "mae", "r2")

    def scores(self, answers: FoldAnswers, truth: Array) -> tuple[Facts, Array]:
        squares = (answers.predicted - truth) ** 2
        return {
            "rmse": float(np.sqrt(squares.mean())),
            "mae": float(np.sqrt(squares).mean()),
            "r2": float(1 - squares.mean() / truth.var()) if truth.var() else None,
        }, squares

    def baseline(self, targets: Array, truth: Array) -> tuple[Facts, Array]:
        squares = (targets.mean() - truth) ** 2
        return {"baseline_rmse": float(np.sqrt(squares.mean()))}, squares
