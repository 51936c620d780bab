"""Two models on the same rows, for ``evaluate --against``: which is better, and which decisions differ."""

from abc import ABC, abstractmethod
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Chunk, Options, Table
from rosenblatt.messages import Facts, Refusal
from rosenblatt.model.layout import AnyChunk, Opened
from rosenblatt.model.model import Model
from rosenblatt.tasks.sample import Z_95, ranks
from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.training.scoring.file_scorer import FileScorer, Judged

_EXAMPLES = 5


class _Answers(NamedTuple):
    """What one model made of some rows."""

    lines: Array
    truth: Array
    predicted: Array
    weights: Array

    @classmethod
    def of(cls, judged: Judged) -> "_Answers":
        weights = np.ones(len(judged.truth)) if judged.weights is None else judged.weights
        return cls(judged.chunk.lines, judged.truth, judged.verdicts.predicted, weights)


class _Comparison(ABC):
    """Adds up a result for each row, whose mean is the ``measure``."""

    measure: str

    def __init__(self, old: Model, new: Model) -> None:
        self._old = old
        self._new = new
        self._sums = np.zeros(5)

    @abstractmethod
    def _results(self, answers: _Answers) -> Array: ...

    @abstractmethod
    def _note_changes(self, old: _Answers, new: _Answers) -> None: ...

    @abstractmethod
    def details(self, old: Evaluation, new: Evaluation) -> Facts: ...

    def add(self, old: _Answers, new: _Answers) -> None:
        gains = self._results(new) - self._results(old)
        weights = new.weights
        self._sums += [(weights * part).sum() for part in (1, weights, gains, gains**2, self._results(old))]
        self._note_changes(old, new)

    def difference(self) -> Facts:
        """The interval is paired: it comes from each row's own difference, so shared luck cancels."""
        weight, squared_weight, *sums = self._sums.tolist()
        gain, squared_gain, old = (total / weight for total in sums)
        reach = Z_95 * sqrt(max(squared_gain - gain**2, 0) / max(weight**2 / squared_weight - 1, 1))
        interval = [gain - reach, gain + reach]
        return {
            "measure": self.measure,
            "old": old,
            "new": old + gain,
            "difference": gain,
            "interval": interval,
        }


def _placements(scores: Array, positive: Array) -> tuple[Array, Array]:
    """Return for each positive row the share of other rows below it, and the same for each other row."""
    below = ranks(scores) * len(scores)
    ones, others = (
        (below[side] - ranks(scores[side]) * side.sum()) / (~side).sum() for side in (positive, ~positive)
    )
    return ones, others


class _OfClasses(_Comparison):
    measure = "accuracy"

    def __init__(self, old: Model, new: Model) -> None:
        super().__init__(old, new)
        self._as_new = new.task.targets_of(old.task.spellings)
        self._changes: dict[tuple[int, int], Facts] = {}

    def _results(self, answers: _Answers) -> Array:
        return (answers.truth == answers.predicted).astype(float)

    def _note_changes(self, old: _Answers, new: _Answers) -> None:
        for n in np.flatnonzero(self._as_new[old.predicted] != new.predicted).tolist():
            before = int(old.predicted[n])
            after = int(new.predicted[n])
            if (before, after) not in self._changes:
                names = {"old": self._old.task.spellings[before], "new": self._new.task.spellings[after]}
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
            if change["rows"] <= _EXAMPLES:
                change["lines"].append(int(new.lines[n]))

    def _auc(self, old: Evaluation, new: Evaluation) -> Facts | None:
        """Return the difference in AUC, with the interval of DeLong and others (1988)."""
        first = self._old.classes
        second = self._new.classes
        if first.positive is None or second.positive is None or min(self._as_new) < 0 or new.is_weighted:
            return None
        known = new.sample.truth < second.strata
        positive = new.sample.truth[known] == second.positive
        if min(positive.sum(), (~positive).sum()) < 2:
            return None
        old_sign = 1 if self._as_new[1] == second.positive else -1
        before = _placements(old_sign * old.sample.scores[known, 0], positive)
        after = _placements(second.sign * new.sample.scores[known, 0], positive)
        reach = Z_95 * sqrt(sum(np.var(a - b, ddof=1) / len(a) for a, b in zip(after, before)))
        old_auc = float(before[0].mean())
        new_auc = float(after[0].mean())
        gain = new_auc - old_auc
        return {"old": old_auc, "new": new_auc, "difference": gain, "interval": [gain - reach, gain + reach]}

    def details(self, old: Evaluation, new: Evaluation) -> Facts:
        changes = sorted(self._changes.values(), key=lambda change: -change["rows"])
        return {
            "auc": self._auc(old, new),
            "changed": sum(change["rows"] for change in changes),
            "changes": changes,
        }


class _OfAmounts(_Comparison):
    measure = "mae"

    def __init__(self, old: Model, new: Model) -> None:
        super().__init__(old, new)
        self._largest: list[Facts] = []
        self._changed = 0
        self._closer = 0
        self._moved = 0.0

    def _results(self, answers: _Answers) -> Array:
        return np.abs(answers.truth - answers.predicted)

    def _note_changes(self, old: _Answers, new: _Answers) -> None:
        moves = np.abs(new.predicted - old.predicted)
        self._changed += int(np.count_nonzero(moves))
        self._closer += int((self._results(new) < self._results(old)).sum())
        self._moved += float(moves.sum())
        columns = {"line": new.lines, "true": new.truth, "old": old.predicted, "new": new.predicted}
        for n in np.argsort(-moves, kind="stable")[: min(_EXAMPLES, np.count_nonzero(moves))]:
            self._largest.append({name: column[n].item() for name, column in columns.items()})
        self._largest = sorted(self._largest, key=lambda change: -abs(change["new"] - change["old"]))[
            :_EXAMPLES
        ]

    def details(self, old: Evaluation, new: Evaluation) -> Facts:
        moves = {
            "changed": self._changed,
            "closer": self._closer,
            "mean_change": self._moved / max(self._changed, 1),
        }
        return {**moves, "changes": self._largest}


_OF_TASK: dict[str, type[_Comparison]] = {"classes": _OfClasses, "amount": _OfAmounts}


class Versus:
    """Scores an old model on each chunk that the ``new`` one has just been scored on."""

    def __init__(self, old: Model, new: FileScorer, options: Options) -> None:
        if old.task.name != new.model.task.name:
            raise Refusal("against_other_task")
        self._options = old.layout.reading(options)
        self._new = new
        self._comparison = _OF_TASK[old.task.name](old, new.model)
        self._old_answers: list[_Answers] = []
        self._new_answers: list[_Answers] = []
        self.old = FileScorer(old, onlookers=[lambda judged: self._old_answers.append(_Answers.of(judged))])
        new.onlookers.append(lambda judged: self._new_answers.append(_Answers.of(judged)))

    def begin(self, data: Opened) -> None:
        """The old model reads the cells by its own training, and its notes on them are not shown."""
        self._data = (
            replace(data, options=self._options, notes=Notes(), styles={})
            if isinstance(data, Table)
            else data
        )
        self.old.label, self.old.weight = self._new.label_column(), self._new.weight
        self.old.begin(self._data)

    def score(self, chunk: AnyChunk) -> None:
        if isinstance(chunk, Chunk) and isinstance(self._data, Table):
            chunk = replace(chunk, table=self._data)
        self.old.score(chunk)
        if self.old.rows != self._new.rows:
            raise Refusal("against_other_rows")
        if self._new_answers:
            sides = self._old_answers, self._new_answers
            self._comparison.add(*(_Answers(*map(np.concatenate, zip(*parts))) for parts in sides))
            self._old_answers = []
            self._new_answers = []

    def summary(self) -> Facts:
        return self._comparison.difference() | self._comparison.details(self.old.result(), self._new.result())
