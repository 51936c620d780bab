"""Labelling rows on the page: which row to ask about next, and how good the model has become.

A model learns most from the rows that it is least sure of, but those are too hard to score it on.
So every third row is picked at random, and only those and the file's own labels are scored.
"""

import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

import rosenblatt
from rosenblatt.formats.spelling.names import Names, key
from rosenblatt.messages import Refusal
from rosenblatt.web.app.plan import Plan
from rosenblatt.web.app.records import GivenLabel, Score
from rosenblatt.web.app.workspace import Project

_RANDOM_EVERY = 3
_CANDIDATES = 5_000  # unlabelled rows, among which the least sure are looked for
_FOLDS = 3
_FEWEST_SCORED = 10


@lru_cache(2)
def _random_order(rows: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows)


def _open_rows(plan: Plan) -> np.ndarray:
    """Return the positions of the rows that are neither labelled nor skipped, in a random order."""
    is_open = (plan.labels == "") & ~np.isin(plan.sheet.lines, [entry.line for entry in plan.given.given])
    order = _random_order(len(plan.sheet))
    return order[is_open[order]]


def _frame(plan: Plan, rows: np.ndarray) -> pa.Table:
    return pa.table(plan.sheet.take(rows).with_column(plan.label, pa.array(plan.labels[rows])).columns)


def _fitted(plan: Plan, rows: np.ndarray) -> Any:
    """Return a logistic neuron without curves, which is quick enough to train after each label."""
    keywords = plan.chosen.reading.model_dump(include={"decimal", "date_order", "missing"})
    keywords.update(plan.roles)
    return rosenblatt.train(
        _frame(plan, rows),
        label=plan.label,
        task="classes",
        algorithm="logistic",
        holdout=0,
        **keywords,
    ).model


def _answers(model: Any, plan: Plan, rows: np.ndarray) -> pa.Table:
    spelling = plan.chosen.reading.model_dump(include={"decimal", "date_order"})
    return rosenblatt.predict(model, _frame(plan, rows), on_event=lambda note: None, **spelling)


def _least_sure_lines(plan: Plan) -> list[int]:
    candidates = _open_rows(plan)[:_CANDIDATES]
    if not len(candidates):
        return []
    model = _fitted(plan, np.flatnonzero(plan.labels != ""))
    chances = _answers(model, plan, candidates)["probability"].to_numpy()
    sureness = np.maximum(chances, 1 - chances) if len(model.classes_) == 2 else chances
    return plan.sheet.lines[candidates[np.argsort(sureness, kind="stable")]].tolist()


def _score(plan: Plan) -> Score | None:
    """Predict each row that is a fair sample with a model that has learned from the other folds."""
    labelled = np.flatnonzero(plan.labels != "")
    hard_lines = [entry.line for entry in plan.given.given if not entry.at_random]
    fair = labelled[~np.isin(plan.sheet.lines[labelled], hard_lines)]
    if len(fair) < _FEWEST_SCORED:
        return None
    classes = Names(plan.class_sizes)
    right = 0
    for fold in range(_FOLDS):
        tested = fair[fold::_FOLDS]
        predicted = _answers(_fitted(plan, np.setdiff1d(labelled, tested)), plan, tested)["prediction"]
        right += sum(
            classes.find(a) == classes.find(b) for a, b in zip(predicted.to_pylist(), plan.labels[tested])
        )
    commonest = max(Counter(map(classes.find, plan.labels[fair])).values())
    given = len(plan.given.given)
    return Score(given=given, accuracy=right / len(fair), baseline=commonest / len(fair), rows=len(fair))


@dataclass
class Labeller:
    """Retrains a project's model in the background. Labels that come meanwhile share the next round."""

    project: Project
    least_sure: list[int] = field(default_factory=list)  # lines of the file
    error: Exception | None = None  # of the last round
    is_learning: bool = False
    _learned_from: tuple | None = None

    def _state(self, plan: Plan) -> tuple:
        return plan.labels_key, plan.chosen, plan.given.given

    def _round(self, plan: Plan) -> None:
        self.least_sure = _least_sure_lines(plan) if len(plan.class_sizes) > 1 else []
        score = None
        with suppress(Refusal):  # a fold may still have only one class
            score = _score(plan)
        if score:
            with self.project.changing_labels(plan.labels_key) as labels:
                if labels.given[: score.given] == plan.given.given:  # none of them was undone meanwhile
                    labels.scores = [*(old for old in labels.scores if old.given < score.given), score]

    def _learn(self, plan: Plan) -> None:
        try:
            self._round(plan)
            self.error = None
        except Exception as error:
            self.least_sure = []
            self.error = error
        with self.project.lock, suppress(ValueError, OSError):  # the project may be gone
            self.is_learning = False
            self.keep_up(Plan.of(self.project))

    def keep_up(self, plan: Plan) -> None:
        """Start a round, unless one is running or nothing has changed since the last."""
        with self.project.lock:
            if not self.is_learning and self._state(plan) != self._learned_from:
                self.is_learning, self._learned_from = True, self._state(plan)
                threading.Thread(target=self._learn, args=[plan], daemon=True).start()

    def next_row(self, plan: Plan) -> GivenLabel | None:
        """Return the row to ask about, without a label, or None if there is none left."""
        open_lines = plan.sheet.lines[_open_rows(plan)]
        if not len(open_lines):
            return None
        if len(plan.given.given) % _RANDOM_EVERY:
            for line in np.array(self.least_sure, np.int64)[np.isin(self.least_sure, open_lines)][
                :1
            ].tolist():
                return GivenLabel(line=line, label=None, at_random=False)
        return GivenLabel(line=int(open_lines[0]), label=None, at_random=True)


def give(plan: Plan, entry: GivenLabel) -> None:
    """Keep a label, or a skip. It replaces one that another tab gave to the same row."""
    if plan.position_of(entry.line) is None:
        raise Refusal("row_is_not_open", line=entry.line)
    if entry.label is not None:
        text = " ".join(entry.label.split())
        if text.lower() in plan.sheet.table.options.gaps or not key(text):
            raise Refusal("label_is_a_gap", text=text)
        entry = entry.model_copy(update={"label": text})
    with plan.project.changing_labels(plan.labels_key) as labels:
        made = plan.project.record.made_columns
        if plan.label not in plan.sheet.columns and plan.label not in made:
            plan.project.update(made_columns=[*made, plan.label])
        labels.given = [*(old for old in labels.given if old.line != entry.line), entry]


def undo(plan: Plan) -> GivenLabel | None:
    """Take back the last label or skip, and return it."""
    with plan.project.changing_labels(plan.labels_key) as labels:
        last = labels.given.pop() if labels.given else None
        labels.scores = [score for score in labels.scores if score.given <= len(labels.given)]
    return last
