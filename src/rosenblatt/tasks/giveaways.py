"""What the tasks share in finding the columns that give the label away, and the search for telling words."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place
from rosenblatt.tables.columns import CategoryColumn, Column
from rosenblatt.tables.grams import WORD_MARK
from rosenblatt.tables.text import Bags, TextColumn

TELLING_OTHERS = 5  # rows outside the commonest class
_LEAK_ERROR, _LEAK_SHARE = 0.03, 0.2  # of the rows, and of the baseline's errors
NAMED_COLUMNS = 3
SEARCHED_COLUMNS = 30
ROWS_A_CELL = 5
_TEXT_ROWS = 1_000


class SampledColumns(NamedTuple):
    """Some rows of the columns that are not text."""

    columns: list[Column]
    values: Array  # (columns, rows)

    def names(self, positions: list[int] | Array) -> tuple[str, ...]:
        return tuple(self.columns[n].name for n in sorted(positions))

    @property
    def are_categories(self) -> Array:
        return np.array([isinstance(column, CategoryColumn) for column in self.columns], bool)


def are_whole(values: Array) -> Array:
    return ((values == np.round(values)) | np.isnan(values)).all(axis=1)


def value_codes(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def threshold_errors(values: Array, labels: Array) -> Array:
    """Return each column's errors under its best threshold, or for many classes its nearest neighbour."""
    order = np.argsort(values, axis=1)  # gaps last
    ordered = np.take_along_axis(values, order, 1)
    sorted_labels = labels[order]
    differs = (ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])
    if labels.max() > 1:
        changes = (sorted_labels[:, 1:] != sorted_labels[:, :-1]).sum(axis=1) - labels.max()
        # Among equal values, rows may lie in their file's order, which is often that of the classes.
        return np.where(differs.mean(axis=1) > 0.5, np.maximum(changes, 0), len(labels))
    ones = np.cumsum(sorted_labels, axis=1)[:, :-1]
    errors = ones + (len(labels) - labels.sum()) - (np.arange(1, len(labels)) - ones)
    return np.where(differs, np.minimum(errors, len(labels) - errors), len(labels)).min(axis=1)


def allowed_errors(labels: Array, of_rows: float = _LEAK_ERROR, of_baseline: float = _LEAK_SHARE) -> float:
    """Return the most errors that a rule may make to count as a leak. With too few rows none does."""
    others = len(labels) - np.bincount(labels).max()
    return min(of_rows * len(labels), of_baseline * others) if others >= TELLING_OTHERS else -1


def of_text(column: TextColumn, bags: Bags, labels: Array, notes: Notes) -> None:
    """Warn if a word is in just the rows of one of two classes, or if each of many has such a word."""
    some = slice(None, None, 1 + len(labels) // _TEXT_ROWS)
    (grams, starts, *_) = bags.take(some)
    labels = labels[some]
    if not len(grams) or (allowed := allowed_errors(labels)) < 0:
        return
    sizes = np.bincount(labels)
    totals = np.bincount(grams)
    hits = sparse.csr_array((np.ones(len(grams)), (np.repeat(labels, np.diff(starts)), grams)))
    errors = sizes.astype(float)
    best = {}
    for k in np.flatnonzero(sizes[: hits.shape[0]] >= TELLING_OTHERS):
        found, counts = (part[hits.indptr[k] : hits.indptr[k + 1]] for part in (hits.indices, hits.data))
        if len(found):
            wrong = sizes[k] + totals[found] - 2 * counts
            errors[k] = wrong.min()
            best[k] = found[wrong == wrong.min()]
    total = errors.sum() - errors.max()  # the class with no word of its own gets the rows that are left
    if total <= allowed:
        ties = best[min(best, key=lambda k: errors[k])].tolist()
        words = [n for n in ties if column.values and column.values[n].startswith(WORD_MARK)]
        example = column.spelling((words or ties)[0])
        share = 1 - total / len(labels)
        notes.warn("words_decide", Place(column=column.name), "--ignore", word=example, share=share)
