"""Signs that a classifier's score is too good to be true, or that it hides a class that is missed."""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Facts, Place
from rosenblatt.tasks.giveaways import (
    NAMED_COLUMNS,
    ROWS_A_CELL,
    SEARCHED_COLUMNS,
    SampledColumns,
    allowed_errors,
    are_whole,
    threshold_errors,
    value_codes,
)
from rosenblatt.tasks.scoring import GuessedPositive

_EXACT_ERROR, _EXACT_SHARE = 0.005, 0.05  # likewise for several columns, which often predict well honestly
_JOINED_COLUMNS = 12
_COARSE_VALUES = 20
_TELLING_ROWS = 40
_RARE = 0.3
_MOSTLY_MISSED = 0.5
_COMMON = 0.7


def _counts(codes: Array, labels: Array) -> Array:
    classes = max(labels.max() + 1, 2)
    return np.bincount(codes * classes + labels, minlength=(codes.max() + 1) * classes).reshape(-1, classes)


def _lookup_errors(codes: Array, labels: Array) -> int:
    """Return the errors of giving each row the commonest label of the other rows with its value."""
    second, best = np.sort(_counts(codes, labels), axis=1)[:, -2:].T
    return len(labels) - int(best[best - 1 > second].sum())


def _purity(codes: Array, labels: Array) -> float:
    """Return how many rows would be right if each got the label of a random row with its code."""
    counts = _counts(codes, labels)
    return float(((counts**2).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)).sum())


def _deciding_set(table: SampledColumns, labels: Array, whole: Array) -> list[int]:
    """Return a few coarse columns whose combinations settle the label, or none. The search is greedy."""
    values = np.nan_to_num(table.values, nan=-1)
    allowed = allowed_errors(labels, _EXACT_ERROR, _EXACT_SHARE)
    lowest = values.min(axis=1)
    coarse = np.flatnonzero(whole & (values.max(axis=1) - lowest < _COARSE_VALUES)).tolist()
    codes = {n: (values[n] - lowest[n]).astype(np.intp) for n in coarse}
    cells = np.zeros(len(labels), np.intp)
    chosen = list[int]()
    while coarse and len(chosen) < _JOINED_COLUMNS:
        coarse.sort(key=lambda n: -_purity(cells * _COARSE_VALUES + codes[n], labels))
        best, *coarse = coarse[:SEARCHED_COLUMNS]
        cells = value_codes(cells * _COARSE_VALUES + codes[best])
        chosen = [*chosen, best]
        if _lookup_errors(cells, labels) <= allowed:
            return chosen
        if (np.bincount(cells) == 1).sum() > allowed or cells.max() * ROWS_A_CELL > len(labels):
            break  # a row that is alone in its cell counts as an error, and stays alone
    return []


def _deciding_comparison(table: SampledColumns, labels: Array) -> list[int]:
    """Return two columns of which the larger tells the class, as a delivery and a due date do, or none."""
    positions = np.flatnonzero(~table.are_categories)[:SEARCHED_COLUMNS]
    values = table.values[positions]
    allowed = allowed_errors(labels, _EXACT_ERROR, _EXACT_SHARE)
    for n, first in zip(positions.tolist(), values):
        errors = ((first > values) != labels.astype(bool)).sum(axis=1)
        for other in positions[np.minimum(errors, len(labels) - errors) <= allowed].tolist():
            return [n, other]
    return []


def warn_of_giveaways(table: SampledColumns, labels: Array, notes: Notes) -> None:
    errors = threshold_errors(table.values, labels)
    whole = are_whole(table.values)
    is_many = labels.max() > 1
    for n in np.flatnonzero(whole & (table.are_categories | is_many)):
        errors[n] = min(errors[n], _lookup_errors(value_codes(table.values[n]), labels))
    allowed = allowed_errors(labels)
    leaks = [n for n in np.argsort(errors, kind="stable") if errors[n] <= allowed]
    for n in leaks[:NAMED_COLUMNS]:
        place = Place(column=table.columns[n].name)
        notes.warn("decides_alone", place, "--ignore", share=1 - int(errors[n]) / len(labels))
    if leaks:
        return
    if together := _deciding_set(table, labels, whole) or (
        [] if is_many else _deciding_comparison(table, labels)
    ):
        notes.warn("decide_together", option="--ignore", names=table.names(together))


def warn_of_scores(scores: Facts, notes: Notes, positive: GuessedPositive | None) -> None:
    """Warn of a class that was not scored or is mostly missed, and of a positive class that is common."""
    if unscored := tuple(entry["label"] for entry in scores.get("classes", ()) if not entry["rows"]):
        if unscored == (scores["positive"],):
            notes.warn("no_positive_scored", name=scores["positive"])
        else:
            notes.warn("classes_not_scored", names=unscored)
    if scores.get("positive") is None or scores["rows"] < _TELLING_ROWS or unscored:
        return
    classes = scores["classes"]
    rows = scores["rows"]
    rare, common = sorted(classes[:2], key=lambda entry: entry["rows"])
    # A cutoff and a direction speak of the positive class, so with them even a slight majority is suspect.
    suspect_share = 0.5 if positive and positive.is_relied_on else _COMMON
    if positive and common["label"] == scores["positive"] and common["rows"] > suspect_share * rows:
        notes.warn(
            "common_positive", positive=common["label"], share=common["rows"] / rows, rare=rare["label"]
        )
    if rare["rows"] < _RARE * rows and rare["recall"] < _MOSTLY_MISSED and scores["cutoff"] is None:
        kind = "rare_missed" if rare["label"] == scores["positive"] else "rare_negative_missed"
        notes.warn(kind, name=rare["label"], found=round(rare["recall"] * rare["rows"]), rows=rare["rows"])
