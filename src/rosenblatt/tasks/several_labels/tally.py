"""Running totals of how predicted labels compare with the true ones: F1 by label, and over all labels."""

from collections import Counter

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.lists import joined
from rosenblatt.messages import Facts, Place
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.sample import Z_95, ScoreSample
from rosenblatt.tasks.scoring import Tally
from rosenblatt.tasks.several_labels.decision import LabelDecision
from rosenblatt.tasks.targets import Labelled

_LISTED_UNKNOWN = 100  # labels that training lacked


def _ratio(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _label_scores(hits: float, given: float, true: float) -> Facts:
    """Return precision, recall and F1, from the weights of the labels that were right, given and true."""
    return {
        "precision": _ratio(hits, given),
        "recall": _ratio(hits, true),
        "f1": _ratio(2 * hits, given + true),
    }


class LabelTally(Tally):
    """Running counts for multi-label F1: each label's true rows, predicted ("given") rows and hits."""

    def __init__(self, task: LabelDecision) -> None:
        self._task = task
        self._weight = 0.0
        self._exact_weight = 0.0  # of the rows with all their labels and no other
        self._unlabelled_weight = 0.0  # of the rows that were given no label
        self._label_rows = np.zeros(task.outputs, int)
        # These three are weighted.
        self._true = np.zeros(task.outputs)
        self._given = np.zeros(task.outputs)
        self._hits = np.zeros(task.outputs)
        self._unknown_rows: Counter[str] = Counter()
        self._unknown_weights: Counter[str] = Counter()
        # Micro F1 is the ratio of two sums over the rows. These are the sums of their products in pairs.
        self._products = np.zeros((2, 2))

    def truth_of(self, labelled: Labelled, notes: Notes, file: Place) -> Array:
        """Return the number of each row's set of labels, and count in ``notes`` the unknown labels."""
        used, used_of_row = np.unique(labelled.spelling_of, return_inverse=True)
        targets = self._task.targets_of([labelled.spellings[n] for n in used])
        known = set(self._task.spellings)
        unknown = [self._task.sets[target] - known for target in targets]
        has_unknown = np.array(list(map(bool, unknown)))[used_of_row]
        if has_unknown.any():
            row = int(has_unknown.argmax())
            example = labelled.chunk.at(row).showing(min(unknown[used_of_row[row]]))
            notes.count("unseen_labels", file, has_unknown.sum(), example)
        return targets[used_of_row]

    def spelling(self, target: float) -> str:
        return joined(sorted(self._task.sets[target]))

    def add(self, truth: Array, verdicts: Verdicts, weights: Array | None = None) -> None:
        ones = np.ones(len(truth), int)
        if weights is None:
            weights = ones.astype(float)
        task = self._task
        true = task.indicators(truth)
        given = verdicts.predicted
        hits = true & given
        true_counts = np.array([len(task.sets[target]) for target in truth.tolist()])  # unknown labels too
        self.rows += len(truth)
        self.unseen += int((~true.any(axis=1)).sum())
        self._weight += weights.sum()
        self._label_rows += true.sum(axis=0)
        self._true += weights @ true
        self._given += weights @ given
        self._hits += weights @ hits
        self._unknown_rows.update(task.unknown_labels(truth, ones))
        self._unknown_weights.update(task.unknown_labels(truth, weights))
        numerators = 2 * hits.sum(axis=1)
        denominators = true_counts + given.sum(axis=1)
        self._exact_weight += weights[numerators == denominators].sum()
        self._unlabelled_weight += weights[~given.any(axis=1)].sum()
        terms = np.array([numerators, denominators]) * weights
        self._products += terms @ terms.T

    @property
    def _all_true(self) -> float:
        return float(self._true.sum() + self._unknown_weights.total())

    def brief(self) -> Facts:
        """Return micro F1, with its 95% interval by the delta method."""
        denominator = self._given.sum() + self._all_true
        if not denominator:  # no row has a label, and none was given one
            return {"rows": self.rows, "f1_micro": 1.0, "f1_micro_interval": [0.0, 1.0]}
        f1 = float(2 * self._hits.sum() / denominator)
        contrast = np.array([1, -f1])
        standard_error = np.sqrt(max(contrast @ self._products @ contrast, 0)) / denominator
        # Rows that are all right, or all wrong, show no variance. Then the rule of three bounds the rate.
        margin = float(Z_95 * standard_error) if 0 < f1 < 1 else 3 / self.rows
        interval = [max(f1 - margin, 0.0), min(f1 + margin, 1.0)]
        return {"rows": self.rows, "f1_micro": f1, "f1_micro_interval": interval}

    def _baseline(self) -> tuple[float, list[str]]:
        """Return the best micro F1 of any constant guess (one set of labels for all rows), and that set."""
        commonest = np.argsort(-self._true, kind="stable")
        given = self._weight * np.arange(1, len(commonest) + 1)
        f1 = 2 * np.cumsum(self._true[commonest]) / (given + self._all_true)
        count = f1.argmax() + 1
        return float(f1.max()), [self._task.labels.names[k] for k in commonest[:count]]

    def _by_label(self) -> list[Facts]:
        """Return an entry for each of the model's labels, and then for each that training lacked."""
        task = self._task
        entries = []
        for k, name in enumerate(task.labels.names):
            scores = _label_scores(self._hits[k], self._given[k], self._true[k])
            cutoff = None if task.cutoffs is None else float(task.cutoffs[k])
            entries.append({"label": name, "rows": int(self._label_rows[k]), **scores, "cutoff": cutoff})
        for name, rows in self._unknown_rows.most_common():
            scores = _label_scores(0, 0, self._unknown_weights[name])
            entries.append({"label": name, "rows": int(rows), **scores, "cutoff": None})
        return entries

    def summary(self, sample: ScoreSample) -> Facts:
        brief = self.brief()
        by_label = self._by_label()
        f1_by_label = [entry["f1"] for entry in by_label if entry["f1"] is not None]
        micro = _label_scores(self._hits.sum(), self._given.sum(), self._all_true)
        baseline, baseline_labels = self._baseline()
        return {
            "task": self._task.name,
            **brief,
            "f1_macro": float(np.mean(f1_by_label)) if f1_by_label else 1.0,
            "precision": micro["precision"],
            "recall": micro["recall"],
            "exact_match": float(self._exact_weight / self._weight),
            "share_with_none": float(self._unlabelled_weight / self._weight),
            "baseline": baseline,
            "baseline_labels": baseline_labels,
            "beats_guessing": brief["f1_micro_interval"][0] > baseline,
            "by_label": by_label[: self._task.outputs + _LISTED_UNKNOWN],
        }
