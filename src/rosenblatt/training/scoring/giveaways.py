"""Finding the columns that give the label away: one alone, a few together, or a word in a text."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place
from rosenblatt.tables.columns import CategoryColumn, Column
from rosenblatt.tables.grams import WORD_MARK
from rosenblatt.tables.text import Bags, TextColumn
from rosenblatt.tasks.sample import correlation, ranks

TELLING_OTHERS = 5  # rows outside the commonest class
_LEAK_ERROR, _LEAK_SHARE = 0.03, 0.2  # of the rows, and of the baseline's errors
_EXACT_ERROR, _EXACT_SHARE = 0.005, 0.05  # likewise for several columns, which often predict well honestly
_NAMED_COLUMNS = 3
_SEARCHED_COLUMNS = 30
_JOINED_COLUMNS = 12
_COARSE_VALUES = 20
_ROWS_A_CELL = 5
_TEXT_ROWS = 1_000
_LEAK_VARIATION, _EXACT_VARIATION = 0.98, 0.9999  # of an amount's, that columns explain


class Columns(NamedTuple):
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


def _codes(values: Array) -> Array:
    return np.unique(values, return_inverse=True)[1]


def _counts(codes: Array, labels: Array) -> Array:
    classes = max(labels.max() + 1, 2)
    return np.bincount(codes * classes + labels, minlength=(codes.max() + 1) * classes).reshape(-1, classes)


def _lookup_errors(codes: Array, labels: Array) -> int:
    """Return the errors of giving each row the commonest label of the other rows with its value."""
    second, best = np.sort(_counts(codes, labels), axis=1)[:, -2:].T
    return len(labels) - int(best[best - 1 > second].sum())


def _order_errors(values: Array, labels: Array) -> Array:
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


def _allowed_errors(labels: Array, of_rows: float = _LEAK_ERROR, of_baseline: float = _LEAK_SHARE) -> float:
    """Return the most errors that a rule may make to count as a leak. With too few rows none does."""
    others = len(labels) - np.bincount(labels).max()
    return min(of_rows * len(labels), of_baseline * others) if others >= TELLING_OTHERS else -1


def _purity(codes: Array, labels: Array) -> float:
    """Return how many rows would be right if each got the label of a random row with its code."""
    counts = _counts(codes, labels)
    return float(((counts**2).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)).sum())


def _deciding_set(table: Columns, labels: Array, whole: Array) -> list[int]:
    """Return a few coarse columns whose combinations settle the label, or none. The search is greedy."""
    values = np.nan_to_num(table.values, nan=-1)
    allowed = _allowed_errors(labels, _EXACT_ERROR, _EXACT_SHARE)
    lowest = values.min(axis=1)
    coarse = np.flatnonzero(whole & (values.max(axis=1) - lowest < _COARSE_VALUES)).tolist()
    codes = {n: (values[n] - lowest[n]).astype(np.intp) for n in coarse}
    cells = np.zeros(len(labels), np.intp)
    chosen = list[int]()
    while coarse and len(chosen) < _JOINED_COLUMNS:
        coarse.sort(key=lambda n: -_purity(cells * _COARSE_VALUES + codes[n], labels))
        best, *coarse = coarse[:_SEARCHED_COLUMNS]
        cells = _codes(cells * _COARSE_VALUES + codes[best])
        chosen = [*chosen, best]
        if _lookup_errors(cells, labels) <= allowed:
            return chosen
        if (np.bincount(cells) == 1).sum() > allowed or cells.max() * _ROWS_A_CELL > len(labels):
            break  # a row that is alone in its cell counts as an error, and stays alone
    return []


def _deciding_comparison(table: Columns, labels: Array) -> list[int]:
    """Return two columns of which the larger tells the class, as a delivery and a due date do, or none."""
    positions = np.flatnonzero(~table.are_categories)[:_SEARCHED_COLUMNS]
    values = table.values[positions]
    allowed = _allowed_errors(labels, _EXACT_ERROR, _EXACT_SHARE)
    for n, first in zip(positions.tolist(), values):
        errors = ((first > values) != labels.astype(bool)).sum(axis=1)
        for other in positions[np.minimum(errors, len(labels) - errors) <= allowed].tolist():
            return [n, other]
    return []


def of_classes(table: Columns, labels: Array, notes: Notes) -> None:
    errors = _order_errors(table.values, labels)
    whole = are_whole(table.values)
    is_many = labels.max() > 1
    for n in np.flatnonzero(whole & (table.are_categories | is_many)):
        errors[n] = min(errors[n], _lookup_errors(_codes(table.values[n]), labels))
    allowed = _allowed_errors(labels)
    leaks = [n for n in np.argsort(errors, kind="stable") if errors[n] <= allowed]
    for n in leaks[:_NAMED_COLUMNS]:
        place = Place(column=table.columns[n].name)
        notes.warn("decides_alone", place, "--ignore", share=1 - int(errors[n]) / len(labels))
    if leaks:
        return
    if together := _deciding_set(table, labels, whole) or (
        [] if is_many else _deciding_comparison(table, labels)
    ):
        notes.warn("decide_together", option="--ignore", names=table.names(together))


def _explained_by_category(codes: Array, amounts: Array) -> float:
    """Return the share of the amounts' variation that the mean of the other rows of a category explains."""
    sizes = np.bincount(codes)[codes]
    sums = np.bincount(codes, amounts)[codes]
    guesses = np.where(sizes > 1, (sums - amounts) / np.maximum(sizes - 1, 1), amounts.mean())
    return float(1 - ((amounts - guesses) ** 2).mean() / amounts.var())


def _is_band(codes: Array, amounts: Array) -> bool:
    """True if each category is a range of the amounts, such as cheap and dear."""
    if not 0 < codes.max() < len(codes) / _ROWS_A_CELL:
        return False
    return bool(_order_errors(amounts[None], codes)[0] <= _allowed_errors(codes))


def _exact_formula(values: Array, amounts: Array) -> Iterator[int]:
    """Yield the positions of the columns of which the amounts are a weighted sum, if they are one."""
    rows = np.isfinite(values).all(axis=0) & np.isfinite(amounts)
    if rows.sum() < _ROWS_A_CELL * (len(values) + 1) or rows.mean() < 0.5 or not amounts[rows].std():
        return
    X, y = (
        (part - part.mean(axis=0)) / (part.std(axis=0) + 1e-300) for part in (values.T[rows], amounts[rows])
    )
    weights = np.linalg.lstsq(X, y)[0]
    if ((y - X @ weights) ** 2).mean() <= 1 - _EXACT_VARIATION:
        yield from np.flatnonzero(np.abs(weights) > np.sqrt(1 - _EXACT_VARIATION)).tolist()


def _deciding_formula(table: Columns, amounts: Array) -> Array:
    """Return the columns whose sum or product is the amount, as price times quantity is a total, or none."""
    numbers = np.flatnonzero(~table.are_categories & (np.isnan(table.values).mean(axis=1) < 0.1))
    numbers = numbers[:_SEARCHED_COLUMNS]
    if found := list(_exact_formula(table.values[numbers], amounts)):
        return numbers[found]
    numbers = numbers[(table.values[numbers] > 0).mean(axis=1) > 0.9]
    with np.errstate(all="ignore"):
        return numbers[list(_exact_formula(np.log(table.values[numbers]), np.log(amounts)))]


def of_amounts(table: Columns, amounts: Array, notes: Notes) -> None:
    if not amounts.var():
        return
    leaks = 0
    amount_ranks = ranks(amounts)
    for column, values, is_category in zip(table.columns, table.values, table.are_categories):
        place = Place(column=column.name)
        if is_category:
            share = _explained_by_category(_codes(values), amounts)
        else:
            share = correlation(ranks(values), amount_ranks) ** 2
        if share >= _LEAK_VARIATION:
            notes.warn("explains_alone", place, "--ignore", share=share)
        elif is_category and _is_band(_codes(values), amounts):
            notes.warn("bands_of_amount", place, "--ignore")
        else:
            continue
        if (leaks := leaks + 1) == _NAMED_COLUMNS:
            return
    if not leaks and len(together := _deciding_formula(table, amounts)):
        notes.warn("decide_together", option="--ignore", names=table.names(together))


def of_text(column: TextColumn, bags: Bags, labels: Array, notes: Notes) -> None:
    """Warn if a word is in just the rows of one of two classes, or if each of many has such a word."""
    some = slice(None, None, 1 + len(labels) // _TEXT_ROWS)
    (grams, starts, *_) = bags.take(some)
    labels = labels[some]
    if not len(grams) or (allowed := _allowed_errors(labels)) < 0:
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
