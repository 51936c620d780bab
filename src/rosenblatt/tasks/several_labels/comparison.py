"""Two models of several labels on the same rows, for ``evaluate --against``."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts
from rosenblatt.tasks.comparison import PairedComparison, RowAnswers
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.several_labels.targets import SetTargets


def _true_and_given(task: SetTargets, answers: RowAnswers) -> list[tuple[frozenset[str], frozenset[str]]]:
    """Return the names of each row's true labels, and of those that the task's model gave it."""
    names = np.array(task.labels.names, object)
    return [
        (task.sets[true], frozenset(names[given])) for true, given in zip(answers.truth, answers.predicted)
    ]


class LabelComparison(PairedComparison):
    """Compares the F1 that two models reach on each row. They need not know the same labels."""

    measure = "f1_rows"

    def __init__(self, old: SetTargets, new: SetTargets) -> None:
        super().__init__()
        self._old = old
        self._new = new
        self._changed = 0

    def add(self, old: RowAnswers, new: RowAnswers) -> None:
        """Add a batch of rows. Each model's answers are first reduced to its F1 on each row."""
        old_rows = _true_and_given(self._old, old)
        new_rows = _true_and_given(self._new, new)
        self._changed += sum(before[1] != now[1] for before, now in zip(old_rows, new_rows))
        super().add(
            old._replace(predicted=_f1_by_row(old_rows)), new._replace(predicted=_f1_by_row(new_rows))
        )

    def _results(self, answers: RowAnswers) -> Array:
        return answers.predicted

    def _note_changes(self, old: RowAnswers, new: RowAnswers) -> None:
        """Do nothing, since ``add`` has counted the changes."""

    def details(self, old: ScoreSample, new: ScoreSample, is_weighted: bool) -> Facts:
        return {"changed": self._changed}


def _f1_by_row(rows: list[tuple[frozenset[str], frozenset[str]]]) -> Array:
    """Return each row's F1, given its true and its predicted labels. Rightly giving none scores 1."""
    f1 = np.ones(len(rows))
    for n, (true, given) in enumerate(rows):
        if true or given:
            f1[n] = 2 * len(true & given) / (len(true) + len(given))
    return f1
