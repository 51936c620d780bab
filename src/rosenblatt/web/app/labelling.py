"""Active learning on the page: which row to ask the user to label next, and how good the model has become.

A model learns most from the rows that it is least sure of, but those are too hard to score it on.
So every third row is picked at random, and only those and the file's own labels are scored.
"""

import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from rosenblatt.messages import Refusal
from rosenblatt.web.app.guesses import guesses_for, quick_model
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


def _least_sure_lines(plan: TrainingPlan) -> list[int]:
    """Fit on the labels so far, and return the line numbers of some pending rows, the least sure first."""
    candidates = _pending_rows(plan)[:_CANDIDATES]
    if not len(candidates):
        return []
    model = quick_model(plan, np.flatnonzero(plan.labels != ""))
    sureness = guesses_for(model, plan, candidates).sureness
    assert sureness is not None
    least_sure_first = candidates[np.argsort(sureness, kind="stable")]
    return plan.sheet.lines[least_sure_first].tolist()


def _cross_validated_score(plan: TrainingPlan) -> LabellingScore | None:
    """Return the cross-validated accuracy on the labels so far, or None if too few can be scored.

    Rows that were picked for being hard are trained on but not scored, since they are no fair sample.
    A row with several labels counts as right only if all of them are.
    """
    entries = plan.page_labels.given
    labelled = np.flatnonzero(plan.labels != "")
    hard_lines = [entry.line for entry in entries if not entry.at_random]
    scored = labelled[~np.isin(plan.sheet.lines[labelled], hard_lines)]
    if len(scored) < _MIN_SCORED_ROWS:
        return None
    truth = [frozenset(map(plan.class_named, plan.names_in(cell))) for cell in plan.labels[scored]]
    correct = 0
    for fold in range(_FOLDS):
        held_out = scored[fold::_FOLDS]
        model = quick_model(plan, np.setdiff1d(labelled, held_out))
        for guessed, true in zip(guesses_for(model, plan, held_out).names, truth[fold::_FOLDS]):
            if set(guessed) == true:
                correct += 1
    class_counts = Counter(truth)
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
        Skipped rows come back when no other is left.
        """
        pending_lines = plan.sheet.lines[_pending_rows(plan)]
        if not len(pending_lines):
            return next((entry for entry in plan.entries.values() if entry.label is None), None)
        is_random_turn = len(plan.page_labels.given) % _RANDOM_EVERY == 0
        if not is_random_turn:
            least_sure = np.array(self.least_sure, np.int64)
            still_pending = least_sure[np.isin(least_sure, pending_lines)]
            if len(still_pending):
                return GivenLabel(line=int(still_pending[0]), label=None, at_random=False)
        return GivenLabel(line=int(pending_lines[0]), label=None, at_random=True)
