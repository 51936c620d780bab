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

# Several columns often predict well honestly, so together they count as a leak only if nearly exact:
_EXACT_ERROR = 0.005  # they are wrong on at most this share of the rows,
_EXACT_SHARE = 0.05  # and make at most this share of the errors of always guessing the commonest class
_CELLS_AT_ONCE = 500_000  # searched for thresholds at a time, which takes ten times their memory
_JOINED_COLUMNS = 12  # the most columns in one combination
_COARSE_VALUES = 20  # the widest span of whole numbers in a column that may join a combination
_TELLING_ROWS = 40  # with fewer scored rows, nothing is said about rare or common classes
_RARE = 0.3  # a class with less than this share of the rows is rare
_MOSTLY_MISSED = 0.5  # the recall below which a rare class gets a warning
_COMMON = 0.7  # a default positive class with more than this share of the rows may be the wrong one


def _class_counts(groups: Array, labels: Array) -> Array:
    """Return the number of rows as (groups, classes), given each row's group number and class number."""
    classes = max(labels.max() + 1, 2)
    cells = (groups.max() + 1) * classes
    return np.bincount(groups * classes + labels, minlength=cells).reshape(-1, classes)


def _lookup_errors(groups: Array, labels: Array) -> int:
    """Return the number of errors from giving each row the commonest class of the other rows in its group.

    A tie counts as an error. ``groups`` and ``labels`` have each row's group number and class number.
    """
    sorted_counts = np.sort(_class_counts(groups, labels), axis=1)
    commonest = sorted_counts[:, -1]
    runner_up = sorted_counts[:, -2]
    wins_without_own_vote = commonest - 1 > runner_up
    return len(labels) - int(commonest[wins_without_own_vote].sum())


def _purity(groups: Array, labels: Array) -> float:
    """Return how many rows would be right, on average, if each got the class of a random row in its group."""
    counts = _class_counts(groups, labels)
    group_sizes = np.maximum(counts.sum(axis=1), 1)
    return float(((counts**2).sum(axis=1) / group_sizes).sum())


def _deciding_set(table: SampledColumns, labels: Array, is_whole: Array) -> list[int]:
    """Return the positions of a few columns whose combined values determine the class, or an empty list.

    Only columns with a small span of whole numbers are tried; ``is_whole`` marks those of whole numbers.
    The search is greedy: each step splits the rows into groups by the column that leaves them purest.
    """
    values = np.nan_to_num(table.values, nan=-1)
    allowed = allowed_errors(labels, _EXACT_ERROR, _EXACT_SHARE)
    lowest = values.min(axis=1)
    is_coarse = values.max(axis=1) - lowest < _COARSE_VALUES
    candidates = np.flatnonzero(is_whole & is_coarse).tolist()
    codes = {n: (values[n] - lowest[n]).astype(np.intp) for n in candidates}
    groups = np.zeros(len(labels), np.intp)

    def groups_split_by(column: int) -> Array:
        return groups * _COARSE_VALUES + codes[column]

    chosen: list[int] = []
    while candidates and len(chosen) < _JOINED_COLUMNS:
        candidates.sort(key=lambda column: -_purity(groups_split_by(column), labels))
        best, *candidates = candidates[:SEARCHED_COLUMNS]
        chosen.append(best)
        groups = value_codes(groups_split_by(best))
        if _lookup_errors(groups, labels) <= allowed:
            return chosen
        # A row that is alone in its group counts as an error, and further splits leave it alone.
        lone_rows = (np.bincount(groups) == 1).sum()
        if lone_rows > allowed or groups.max() * ROWS_A_CELL > len(labels):
            break
    return []


def _deciding_comparison(table: SampledColumns, labels: Array) -> list[int]:
    """Return the positions of two columns such that which one is larger tells the class, or an empty list.

    An example is a delivery date and a due date, for the label "late". ``labels`` are 0 or 1.
    """
    positions = np.flatnonzero(~table.are_categories)[:SEARCHED_COLUMNS]
    values = table.values[positions]
    allowed = allowed_errors(labels, _EXACT_ERROR, _EXACT_SHARE)
    for position, column_values in zip(positions.tolist(), values):
        is_larger = column_values > values  # (the other columns, rows)
        errors = (is_larger != labels.astype(bool)).sum(axis=1)
        errors_either_way = np.minimum(errors, len(labels) - errors)
        partners = positions[errors_either_way <= allowed].tolist()
        if partners:
            return [position, partners[0]]
    return []


def warn_of_giveaways(table: SampledColumns, labels: Array, notes: Notes) -> None:
    """Warn of columns that each determine the class or, if none does, of columns that do so together."""
    groups = np.array_split(table.values, 1 + table.values.size // _CELLS_AT_ONCE)
    errors = np.concatenate([threshold_errors(values, labels) for values in groups])
    is_whole = are_whole(table.values)
    has_many_classes = labels.max() > 1
    # Categories, and with many classes any whole numbers, are also tried as keys of a lookup table.
    for n in np.flatnonzero(is_whole & (table.are_categories | has_many_classes)):
        errors[n] = min(errors[n], _lookup_errors(value_codes(table.values[n]), labels))
    allowed = allowed_errors(labels)
    leaks = [n for n in np.argsort(errors, kind="stable") if errors[n] <= allowed]
    for n in leaks[:NAMED_COLUMNS]:
        place = Place(column=table.columns[n].name)
        notes.warn("decides_alone", place, "--ignore", share=1 - int(errors[n]) / len(labels))
    if leaks:
        return
    positions = _deciding_set(table, labels, is_whole)
    if not positions and not has_many_classes:
        positions = _deciding_comparison(table, labels)
    if positions:
        notes.warn("decide_together", option="--ignore", names=table.names(positions))


def _warn_of_imbalance(scores: Facts, notes: Notes, guessed: GuessedPositive | None) -> None:
    """Warn if a default positive class is the common one of two, or if the rare one is mostly missed."""
    rows = scores["rows"]
    rare, common = sorted(scores["classes"][:2], key=lambda entry: entry["rows"])
    if guessed and common["label"] == scores["positive"]:
        # If an option depends on which class is positive, even a slight majority is suspect.
        suspect_share = 0.5 if guessed.is_relied_on else _COMMON
        if common["rows"] > suspect_share * rows:
            share = common["rows"] / rows
            notes.warn("common_positive", positive=common["label"], share=share, rare=rare["label"])
    has_chosen_cutoff = scores["accuracy_without_cutoff"] is not None
    if rare["rows"] < _RARE * rows and rare["recall"] < _MOSTLY_MISSED and not has_chosen_cutoff:
        kind = "rare_missed" if rare["label"] == scores["positive"] else "rare_negative_missed"
        recalled_rows = round(rare["recall"] * rare["rows"])
        notes.warn(kind, name=rare["label"], found=recalled_rows, rows=rare["rows"])


def warn_of_scores(scores: Facts, notes: Notes, positive: GuessedPositive | None) -> None:
    """Warn of classes that an evaluation had no rows for, and of trouble with two unbalanced classes.

    ``scores`` is the evaluation's summary. ``positive`` is None unless the positive class was a default.
    """
    unscored = tuple(entry["label"] for entry in scores.get("classes", ()) if not entry["rows"])
    positive_label = scores.get("positive")
    if unscored == (positive_label,):
        notes.warn("no_positive_scored", name=positive_label)
    elif unscored:
        notes.warn("classes_not_scored", names=unscored)
    elif positive_label is not None and scores["rows"] >= _TELLING_ROWS:
        _warn_of_imbalance(scores, notes, positive)
