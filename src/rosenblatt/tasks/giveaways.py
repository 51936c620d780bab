"""Tools that all tasks use to find leaks: columns or words that give the label away.

Here ``labels`` are class numbers, and a table's ``values`` are (columns, rows) with NaN for a gap.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place
from rosenblatt.tables.columns import CategoryColumn, Column
from rosenblatt.tables.grams import WORD_MARK
from rosenblatt.tables.text import Bags, TextColumn

TELLING_OTHERS = 5  # the fewest rows outside the commonest class that can show a leak
NAMED_COLUMNS = 3  # the most columns that get a warning each
SEARCHED_COLUMNS = 30  # the most columns among which a leaking combination is sought
ROWS_A_CELL = 5  # the fewest rows for each group or coefficient of a rule. With fewer, any rule fits
_LEAK_ERROR = 0.03  # a leak is wrong on at most this share of the rows,
_LEAK_SHARE = 0.2  # and makes at most this share of the errors of always guessing the commonest class
_TEXT_ROWS = 1_000  # the most rows in which leaking words are sought


class SampledColumns(NamedTuple):
    """A sample of a training table's number, date and category columns, in which to look for leaks."""

    columns: list[Column]
    values: Array  # (columns, rows). A category is given as its number

    def names(self, positions: list[int] | Array) -> tuple[str, ...]:
        """Return the names of the columns at these positions, in the table's order."""
        return tuple(self.columns[n].name for n in sorted(positions))

    @property
    def are_categories(self) -> Array:
        """A mask of the columns that hold categories."""
        return np.array([isinstance(column, CategoryColumn) for column in self.columns], bool)


def are_whole(values: Array) -> Array:
    """Return a mask of the columns that hold only whole numbers and gaps. ``values`` is (columns, rows)."""
    is_whole = values == np.round(values)
    return (is_whole | np.isnan(values)).all(axis=1)


def value_codes(values: Array) -> Array:
    """Number the distinct values from 0 in ascending order, and return each value's number."""
    return np.unique(values, return_inverse=True)[1]


def threshold_errors(values: Array, labels: Array) -> Array:
    """Return for each column how many rows are misclassified by thresholds on that column alone.

    ``values`` is (columns, rows), and ``labels`` has each row's class number. Two classes get the best
    single threshold. With more, an error is a change of class between neighbours in sorted order.
    """
    rows = len(labels)
    order = np.argsort(values, axis=1)  # gaps last
    sorted_values = np.take_along_axis(values, order, 1)
    sorted_labels = labels[order]
    # A threshold can lie only between two neighbours that differ.
    can_split = (sorted_values[:, 1:] != sorted_values[:, :-1]) & ~np.isnan(sorted_values[:, :-1])
    if labels.max() > 1:
        changes = (sorted_labels[:, 1:] != sorted_labels[:, :-1]).sum(axis=1)
        needless_changes = np.maximum(changes - labels.max(), 0)  # k classes need k - 1 changes
        # Among equal values, rows may lie in their file's order, which is often that of the classes.
        is_mostly_distinct = can_split.mean(axis=1) > 0.5
        return np.where(is_mostly_distinct, needless_changes, rows)
    ones_below = np.cumsum(sorted_labels, axis=1)[:, :-1]
    zeros_below = np.arange(1, rows) - ones_below
    zeros_above = (rows - labels.sum()) - zeros_below
    errors = ones_below + zeros_above  # of predicting class 1 above the threshold
    errors_either_way = np.minimum(errors, rows - errors)
    return np.where(can_split, errors_either_way, rows).min(axis=1)


def allowed_errors(labels: Array, of_rows: float = _LEAK_ERROR, of_baseline: float = _LEAK_SHARE) -> float:
    """Return the most errors that a simple rule may make and still count as a leak.

    The limit is the lower of two shares: ``of_rows`` of all rows, and ``of_baseline`` of the errors of
    always guessing the commonest class. It is -1, which no rule meets, if there are too few rows to tell.
    """
    baseline_errors = len(labels) - np.bincount(labels).max()
    if baseline_errors < TELLING_OTHERS:
        return -1
    return min(of_rows * len(labels), of_baseline * baseline_errors)


def _best_grams(bags: Bags, labels: Array) -> tuple[Array, dict[int, Array]]:
    """Find for each class the n-grams whose presence in a row best predicts that class.

    Return each class's number of errors under such an n-gram, and the tied n-grams by class number.
    A class that has too few rows, or no n-grams, has all its rows as errors and no entry in the dict.
    """
    class_sizes = np.bincount(labels)
    rows_with_gram = np.bincount(bags.grams)
    class_of_entry = np.repeat(labels, np.diff(bags.starts))
    hits = sparse.csr_array((np.ones(len(bags.grams)), (class_of_entry, bags.grams)))  # (classes, n-grams)
    class_errors = class_sizes.astype(float)
    best_grams = {}
    for k in np.flatnonzero(class_sizes[: hits.shape[0]] >= TELLING_OTHERS):
        entries = slice(hits.indptr[k], hits.indptr[k + 1])
        grams = hits.indices[entries]
        if not len(grams):
            continue
        missed = class_sizes[k] - hits.data[entries]
        false_alarms = rows_with_gram[grams] - hits.data[entries]
        errors = missed + false_alarms
        class_errors[k] = errors.min()
        best_grams[int(k)] = grams[errors == errors.min()]
    return class_errors, best_grams


def of_text(column: TextColumn, bags: Bags, labels: Array, notes: Notes) -> None:
    """Warn if single words in a text column give the class away.

    That is so if every class but one has a word that occurs in its rows and hardly anywhere else.
    ``bags`` holds the rows' n-grams, and ``labels`` their class numbers.
    """
    sampled = slice(None, None, 1 + len(labels) // _TEXT_ROWS)
    bags = bags.take(sampled)
    labels = labels[sampled]
    if not len(bags.grams):
        return
    allowed = allowed_errors(labels)
    if allowed < 0:
        return
    class_errors, best_grams = _best_grams(bags, labels)
    errors = class_errors.sum() - class_errors.max()  # one class needs no word: it gets the remaining rows
    if errors > allowed:
        return
    clearest_class = min(best_grams, key=lambda k: class_errors[k])
    grams = best_grams[clearest_class].tolist()
    whole_words = [n for n in grams if column.values and column.values[n].startswith(WORD_MARK)]
    examples = whole_words or grams
    word = column.spelling(examples[0])
    share = 1 - errors / len(labels)
    notes.warn("words_decide", Place(column=column.name), "--ignore", word=word, share=share)
