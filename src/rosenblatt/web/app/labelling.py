"""Active learning on the page: which row to ask the user to label next, and how good the model has become.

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
from rosenblatt.formats.spelling import names
from rosenblatt.messages import Refusal
from rosenblatt.web.app.plan import TrainingPlan
from rosenblatt.web.app.records import GivenLabel, LabellingScore
from rosenblatt.web.app.workspace import Project

_RANDOM_EVERY = 3  # one row in this many is picked at random
_CANDIDATES = 5_000  # the least sure rows are looked for among this many, to keep a round quick
_FOLDS = 3
_MIN_SCORED_ROWS = 10  # an accuracy on fewer rows would be mostly noise


@lru_cache(2)
def _random_order(rows: int) -> np.ndarray:
    """Return a random permutation of ``rows`` positions, which is the same every time."""
    return np.random.default_rng(0).permutation(rows)


def _pending_rows(plan: TrainingPlan) -> np.ndarray:
    """Return the positions of the sheet's rows that are neither labelled nor skipped, in a random order."""
    answered_lines = [entry.line for entry in plan.page_labels.given]
    is_pending = (plan.labels == "") & ~np.isin(plan.sheet.lines, answered_lines)
    order = _random_order(len(plan.sheet))
    return order[is_pending[order]]


def _labelled_table(plan: TrainingPlan, rows: np.ndarray) -> pa.Table:
    """Return the sheet's rows at the positions ``rows`` as an Arrow table, with their present labels."""
    sheet = plan.sheet.take(rows).with_column(plan.label, pa.array(plan.labels[rows]))
    return pa.table(sheet.columns)


def _fit(plan: TrainingPlan, rows: np.ndarray) -> Any:
    """Return a logistic neuron fitted on some of the sheet's rows. It has no curves, so that it is quick."""
    keywords = plan.chosen.reading.model_dump(include={"decimal", "date_order", "missing"})
    keywords.update(plan.roles)
    result = rosenblatt.train(
        _labelled_table(plan, rows),
        label=plan.label,
        task="classes",
        algorithm="logistic",
        holdout=0,
        **keywords,
    )
    return result.model


def _predict(model: Any, plan: TrainingPlan, rows: np.ndarray) -> pa.Table:
    """Return ``predict``'s output for the sheet's rows at the positions ``rows``, and discard its notes."""
    reading = plan.chosen.reading.model_dump(include={"decimal", "date_order"})
    return rosenblatt.predict(model, _labelled_table(plan, rows), on_event=lambda note: None, **reading)


def _least_sure_lines(plan: TrainingPlan) -> list[int]:
    """Fit on the labels so far, and return the line numbers of some pending rows, the least sure first."""
    candidates = _pending_rows(plan)[:_CANDIDATES]
    if not len(candidates):
        return []
    model = _fit(plan, np.flatnonzero(plan.labels != ""))
    confidence = _predict(model, plan, candidates)["probability"].to_numpy()
    if len(model.classes_) == 2:  # the probability is then of the positive class, not of the predicted one
        confidence = np.maximum(confidence, 1 - confidence)
    least_sure_first = candidates[np.argsort(confidence, kind="stable")]
    return plan.sheet.lines[least_sure_first].tolist()


def _cross_validated_score(plan: TrainingPlan) -> LabellingScore | None:
    """Return the cross-validated accuracy that the labels so far allow, or None if too few can be scored.

    Rows that were picked for being hard are trained on but not scored, since they are no fair sample.
    """
    entries = plan.page_labels.given
    labelled = np.flatnonzero(plan.labels != "")
    hard_lines = [entry.line for entry in entries if not entry.at_random]
    scored = labelled[~np.isin(plan.sheet.lines[labelled], hard_lines)]
    if len(scored) < _MIN_SCORED_ROWS:
        return None
    classes = names.Names(plan.class_sizes)
    correct = 0
    for fold in range(_FOLDS):
        held_out = scored[fold::_FOLDS]
        model = _fit(plan, np.setdiff1d(labelled, held_out))
        predictions = _predict(model, plan, held_out)["prediction"].to_pylist()
        for prediction, label in zip(predictions, plan.labels[held_out]):
            if classes.find(prediction) == classes.find(label):
                correct += 1
    class_counts = Counter(map(classes.find, plan.labels[scored]))
    return LabellingScore(
        given=len(entries),
        accuracy=correct / len(scored),
        baseline=max(class_counts.values()) / len(scored),
        rows=len(scored),
    )


def _store_score(plan: TrainingPlan, score: LabellingScore) -> None:
    """Add a score to the project's history, unless a label that it rests on has been undone meanwhile."""
    with plan.project.changing_labels(plan.labels_key) as labels:
        if labels.given[: score.given] == plan.page_labels.given:
            earlier_scores = [old for old in labels.scores if old.given < score.given]
            labels.scores = [*earlier_scores, score]


@dataclass
class Labeller:
    """Picks the rows to label in one project, with a model that it retrains on a background thread.

    Each retraining is called a round. The labels that arrive during a round are all taken up by the next.
    """

    project: Project
    least_sure: list[int] = field(default_factory=list)  # line numbers of pending rows, the least sure first
    error: Exception | None = None  # of the last round
    is_learning: bool = False  # a round is running
    _last_inputs: tuple | None = None  # what the last round learned from

    def _rank_and_score(self, plan: TrainingPlan) -> None:
        """Retrain on the plan's labels, to update ``least_sure`` and to store a new score if there is one."""
        has_two_classes = len(plan.class_sizes) > 1
        self.least_sure = _least_sure_lines(plan) if has_two_classes else []
        try:
            score = _cross_validated_score(plan)
        except Refusal:  # a fold may still have only one class
            return
        if score:
            _store_score(plan, score)

    def _run_round(self, plan: TrainingPlan) -> None:
        """Retrain once and keep any error for the page. Then start again if more labels have arrived."""
        try:
            self._rank_and_score(plan)
            self.error = None
        except Exception as error:
            self.least_sure = []
            self.error = error
        with self.project.lock, suppress(ValueError, OSError):  # the project may be gone
            self.is_learning = False
            self.retrain_if_needed(TrainingPlan.of(self.project))

    def retrain_if_needed(self, plan: TrainingPlan) -> None:
        """Start retraining in the background, unless it is running or no label or choice has changed."""
        with self.project.lock:
            if self.is_learning:
                return
            inputs = (plan.labels_key, plan.chosen, plan.page_labels.given)
            if inputs != self._last_inputs:
                self.is_learning = True
                self._last_inputs = inputs
                threading.Thread(target=self._run_round, args=[plan], daemon=True).start()

    def next_row(self, plan: TrainingPlan) -> GivenLabel | None:
        """Return the row that the user should label next, as an entry with no label, or None if none is left.

        It is the row that the model is least sure of, except that every third row is picked at random.
        """
        pending_lines = plan.sheet.lines[_pending_rows(plan)]
        if not len(pending_lines):
            return None
        is_random_turn = len(plan.page_labels.given) % _RANDOM_EVERY == 0
        if not is_random_turn:
            least_sure = np.array(self.least_sure, np.int64)
            still_pending = least_sure[np.isin(least_sure, pending_lines)]
            if len(still_pending):
                return GivenLabel(line=int(still_pending[0]), label=None, at_random=False)
        return GivenLabel(line=int(pending_lines[0]), label=None, at_random=True)


def give(plan: TrainingPlan, entry: GivenLabel) -> None:
    """Store the user's label for a row, or a skip, in place of any that another browser tab gave to it.

    Refuse a row that the file already labels, and a label that training would read as a gap.
    """
    project = plan.project
    if plan.position_to_label(entry.line) is None:
        raise Refusal("row_is_not_open", line=entry.line)
    if entry.label is not None:
        text = " ".join(entry.label.split())
        if text.lower() in plan.sheet.table.options.gaps or not names.key(text):
            raise Refusal("label_is_a_gap", text=text)
        entry = entry.model_copy(update={"label": text})
    with project.changing_labels(plan.labels_key) as labels:
        made_columns = project.record.made_columns
        if plan.label not in plan.sheet.columns and plan.label not in made_columns:
            project.update(made_columns=[*made_columns, plan.label])
        other_entries = [old for old in labels.given if old.line != entry.line]
        labels.given = [*other_entries, entry]


def undo(plan: TrainingPlan) -> GivenLabel | None:
    """Remove the user's last label or skip, with the scores that rest on it. Return it, or None if none."""
    with plan.project.changing_labels(plan.labels_key) as labels:
        last = labels.given.pop() if labels.given else None
        labels.scores = [score for score in labels.scores if score.given <= len(labels.given)]
    return last
