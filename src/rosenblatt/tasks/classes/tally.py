"""Counting how predicted classes compare with the true ones."""

from collections import Counter
from collections.abc import Callable
from math import sqrt

import numpy as np

from rosenblatt.engine.counts import class_scores
from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Place
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.tasks.labels import Labels
from rosenblatt.tasks.sample import Z_95, Z_CLEAR, ScoreSample
from rosenblatt.tasks.scoring import Tally
from rosenblatt.tasks.targets import Labelled

_MATRIX_CLASSES = 1_000  # with more classes, a summary has no confusion matrix
_NEW_CLASSES = 50  # the most labels that training lacked and that are counted one by one
_OTHER_LABELS = "…"  # the name under which any further ones are counted together
_LEAST_PROBABILITY = 1e-15  # keeps the log loss of a confident mistake finite
_TOPS = (2, 3, 5, 10)  # each k for which top-k accuracy is given

# A test of a confusion matrix's cell, given its true and its predicted class number.
_CellTest = Callable[[int, int], bool]


def log_losses(probabilities: Array, truth: Array) -> Array:
    """Return each row's log loss, for probabilities as (rows, classes) and the true class numbers."""
    true_probabilities = probabilities[np.arange(len(truth)), truth]
    return -np.log(true_probabilities + _LEAST_PROBABILITY)


def interval(share: float, rows: float) -> list[float]:
    """Return the 95% Wilson score interval, [low, high], for a share that was observed among ``rows``."""
    correction = Z_95**2 / rows
    middle = share + correction / 2
    margin = Z_95 * sqrt(share * (1 - share) / rows + correction / (4 * rows))
    low = (middle - margin) / (1 + correction)
    high = (middle + margin) / (1 + correction)
    return [max(0.0, low), min(1.0, high)]


class ClassTally(Tally):
    """A classifier's running confusion matrix, from which accuracy, precision and recall follow.

    Shares count each row by its weight, and numbers of rows do not. ``positive`` is the number of the
    positive class, if there is one. ``ranking_scores`` computes measures such as AUC from a sample of scores.
    """

    def __init__(
        self, labels: Labels, positive: int | None, ranking_scores: Callable[[ScoreSample], Facts]
    ) -> None:
        self._labels = labels
        self._positive = positive
        self._ranking_scores = ranking_scores
        self.names = list(labels.names)  # the classes that training lacked are added at the end
        self._known_classes = len(self.names)
        # Three sparse confusion matrices, whose keys are (true class, predicted class).
        self._counts: Counter[tuple[int, int]] = Counter()
        self._weights: Counter[tuple[int, int]] = Counter()
        self._squared_weights: Counter[tuple[int, int]] = Counter()
        self._design_effect = 1.0  # see ``ScoreSample``
        self._total_log_loss: float | None = None
        self._weight_within_top = {top: 0.0 for top in _TOPS if top < self._known_classes}
        # The number and the weight of the rows that came marked as sure, and the weight of the right ones.
        self._sure: Counter[str] = Counter()

    def _number_of(self, label: str) -> int:
        """Return a label's class number. A label that the model does not know gets a new, higher number."""
        number = self._labels.find(label)
        if number >= 0:
            return number
        is_full = len(self.names) >= self._known_classes + _NEW_CLASSES
        if is_full and label not in self.names:
            label = _OTHER_LABELS
        if label not in self.names[self._known_classes :]:
            self.names.append(label)
        return self.names.index(label, self._known_classes)

    def truth_of(self, labelled: Labelled, notes: Notes, file: Place) -> Array:
        """Return each row's class number, and count in ``notes`` the labels that training lacked."""
        spellings = labelled.spellings
        class_of_spelling = np.zeros(len(spellings), int)
        for n in np.unique(labelled.spelling_of).tolist():
            class_of_spelling[n] = self._number_of(spellings[n])
        truth = class_of_spelling[labelled.spelling_of]
        is_unseen = truth >= self._known_classes
        if is_unseen.any():
            first_row = int(is_unseen.argmax())
            label = spellings[labelled.spelling_of[first_row]]
            notes.count("unseen_labels", file, is_unseen.sum(), labelled.chunk.at(first_row).showing(label))
        return truth

    def spelling(self, target: float) -> str:
        return self.names[int(target)]

    def _add_confusions(self, truth: Array, predicted: Array, weights: Array) -> None:
        """Add rows to the confusion matrices of counts, weights and squared weights."""
        cell_codes = truth.astype(np.int64) * self._known_classes + predicted
        distinct_codes, cell_of_row = np.unique(cell_codes, return_inverse=True)
        cells = [divmod(code, self._known_classes) for code in distinct_codes.tolist()]

        def sums_by_cell(values: Array | None) -> dict:
            return dict(zip(cells, np.bincount(cell_of_row, values).tolist()))

        self._counts.update(sums_by_cell(None))
        self._weights.update(sums_by_cell(weights))
        self._squared_weights.update(sums_by_cell(weights**2))

    def _add_top_hits(self, truth: Array, scores: Array, weights: Array) -> None:
        """Add up, for each k of top-k accuracy, the weight of rows whose true class is among the k best."""
        true_scores = scores[np.arange(len(scores)), truth, None]
        classes_ahead = (scores > true_scores).sum(axis=1)
        for top in self._weight_within_top:
            self._weight_within_top[top] += float(weights[classes_ahead < top].sum())

    def add(self, truth: Array, verdicts: Verdicts, weights: Array | None = None) -> None:
        if weights is None:
            weights = np.ones(len(truth))
        self._add_confusions(truth, verdicts.predicted, weights)
        is_known = truth < self._known_classes  # other labels have no score or probability
        if self._weight_within_top:
            self._add_top_hits(truth[is_known], verdicts.scores[is_known], weights[is_known])
        if verdicts.probabilities is not None and is_known.any():
            losses = log_losses(verdicts.probabilities[is_known], truth[is_known])
            batch_loss = float((weights[is_known] * losses).sum())
            self._total_log_loss = (self._total_log_loss or 0) + batch_loss
        if verdicts.sure is not None:
            is_right = truth == verdicts.predicted
            sure_weights = weights * verdicts.sure
            self._sure.update(
                rows=int(verdicts.sure.sum()), weight=sure_weights.sum(), right=sure_weights[is_right].sum()
            )
            self._sure["unseen"] += int(verdicts.sure[~is_known].sum())
        self.rows += len(truth)
        self.unseen += len(truth) - int(is_known.sum())

    def _weight_where(self, test: _CellTest) -> tuple[float, float]:
        """Return the sums of the weights and squared weights of the rows with ``test(true, predicted)``."""
        cells = [cell for cell in self._counts if test(*cell)]
        weight = sum(self._weights[cell] for cell in cells)
        squared_weight = sum(self._squared_weights[cell] for cell in cells)
        return weight, squared_weight * self._design_effect

    def _share_correct(self, name: str, among: _CellTest) -> Facts:
        """Return the share of correct predictions among the rows with ``among(true, predicted)``.

        The result has the share under ``name``, and its 95% interval. Both are None if no row qualifies.
        """
        weight, squared_weight = self._weight_where(among)
        if not weight:
            return {name: None, f"{name}_interval": None}
        correct, _ = self._weight_where(lambda true, predicted: true == predicted and among(true, predicted))
        share = correct / weight
        effective_rows = weight**2 / squared_weight
        return {name: share, f"{name}_interval": interval(share, effective_rows)}

    def _class_shares(self, class_of_cell: list[int]) -> Array:
        """Return each known class's share of the weight, given a class for each confusion matrix cell."""
        sums = np.bincount(class_of_cell, list(self._weights.values()), self._known_classes)
        return sums[: self._known_classes] / self._weights.total()

    def _true_shares(self) -> Array:
        """Return each known class's weighted share of the true labels."""
        return self._class_shares([true for true, _ in self._weights])

    def _predicted_shares(self) -> Array:
        """Return each known class's weighted share of the predictions."""
        return self._class_shares([predicted for _, predicted in self._weights])

    def brief(self) -> Facts:
        true_shares = self._true_shares()
        facts = {
            "rows": self.rows,
            **self._share_correct("accuracy", lambda true, predicted: True),
            "baseline": float(true_shares.max()),
        }
        positive = self._positive
        if positive is None:
            return facts
        return {
            **facts,
            "positive_share": float(true_shares[positive]),
            "flagged_share": float(self._predicted_shares()[positive]),
            **self._share_correct("recall", lambda true, predicted: true == positive),
            **self._share_correct("precision", lambda true, predicted: predicted == positive),
        }

    def _beats_always_saying(self, answer: int) -> bool:
        """Return whether the model is clearly more accurate than always predicting the class ``answer``.

        This is McNemar's test, which looks at the rows that only one of the two gets right.
        """
        won, won_squares = self._weight_where(lambda true, predicted: true != answer and predicted == true)
        lost, lost_squares = self._weight_where(lambda true, predicted: true == answer and predicted != true)
        return won - lost > Z_CLEAR * sqrt(won_squares + lost_squares)

    def _is_clearly_above(self, accuracy: float, chance: float) -> bool:
        """Return whether ``accuracy`` is clearly above that of guesses that are right by this ``chance``."""
        effective_rows = self._weights.total() ** 2 / self._squared_weights.total() / self._design_effect
        standard_error = sqrt(max(chance * (1 - chance), 0) / effective_rows)
        continuity_correction = 0.5 / effective_rows
        return accuracy - chance > Z_CLEAR * standard_error + continuity_correction

    def _beats_shuffling(self, accuracy: float) -> bool:
        """Return whether ``accuracy`` is clearly above that of the same predictions in a random order."""
        return self._is_clearly_above(accuracy, float(self._true_shares() @ self._predicted_shares()))

    def _scores_by_class(self) -> list[Facts]:
        """Return each class's weighted precision and recall, with its unweighted number of rows."""
        entries = class_scores(self._weights, self.names)
        for entry, unweighted in zip(entries, class_scores(self._counts, self.names)):
            entry["rows"] = unweighted["rows"]
        return entries

    def _mean_log_loss(self) -> float | None:
        """Return the weighted mean log loss of the rows of known classes, or None without probabilities."""
        if self._total_log_loss is None:
            return None
        known_weight, _ = self._weight_where(lambda true, predicted: true < self._known_classes)
        return self._total_log_loss / known_weight

    def _confusion_matrix(self) -> list[list[int]] | None:
        """Return the numbers of rows, indexed [true][predicted], or None if there are too many classes."""
        if len(self.names) > _MATRIX_CLASSES:
            return None
        classes = range(len(self.names))
        return [[self._counts[true, predicted] for predicted in classes] for true in classes]

    def _correct_lines_in_use(self, ranking_scores: Facts, brief: Facts) -> None:
        """In the tables of cutoffs, overwrite the line of the model's own cutoff with the tallied results.

        The tables in ``ranking_scores`` apply each cutoff to all scored rows, which flatters one that was
        tuned on those rows. ``brief`` has the measures of the predictions that were really made.
        """
        for line in ranking_scores["cutoffs"]:
            if line["in_use"]:
                flagged = sum(rows for (_, said), rows in self._counts.items() if said == self._positive)
                precision = brief["precision"]
                line["flagged"] = flagged
                line["share"] = flagged / self.rows
                line["precision"] = precision
                line["recall"] = brief["recall"]
                line["lift"] = None if precision is None else precision / brief["positive_share"]
        for line in ranking_scores["coverages"]:
            if line["in_use"] and self._sure:
                line["share"] = self._sure["rows"] / self.rows
                line["accuracy"] = self._sure["right"] / self._sure["weight"] if line["share"] else None

    def summary(self, sample: ScoreSample) -> Facts:
        self._design_effect = sample.design_effect
        brief = self.brief()
        classes = self._scores_by_class()
        recalls = [entry["recall"] for entry in classes if entry["rows"]]
        balanced_accuracy = sum(recalls) / len(recalls) if recalls else None
        ranking_scores = self._ranking_scores(sample)
        ranks_rows = ranking_scores.pop("ranks_rows")
        self._correct_lines_in_use(ranking_scores, brief)
        commonest = int(self._true_shares().argmax())
        # McNemar's test cannot pass with under six rows won, however wide the lead is.
        has_wide_lead = self._is_clearly_above(brief["accuracy"], brief["baseline"])
        beats_baseline = has_wide_lead or self._beats_always_saying(commonest)
        beats_guessing = None  # rows of a single class cannot show it
        if len(recalls) > 1:
            beats_guessing = beats_baseline or ranks_rows or self._beats_shuffling(brief["accuracy"])
        total_weight = self._weights.total()
        top_k_accuracy = {str(top): weight / total_weight for top, weight in self._weight_within_top.items()}
        return {
            "task": "classes",
            **brief,
            "baseline_label": self.names[commonest],
            "beats_baseline": beats_baseline,
            "beats_guessing": beats_guessing,
            "balanced_accuracy": balanced_accuracy,
            "log_loss": self._mean_log_loss(),
            "unseen_labels": self.unseen,
            "unseen_sure": self._sure["unseen"] if self._sure else None,
            **ranking_scores,
            "top_k_accuracy": top_k_accuracy,
            "classes": classes,
            "confusion": self._confusion_matrix(),
        }
