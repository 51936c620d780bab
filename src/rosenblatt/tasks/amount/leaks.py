"""Finding the columns that give an amount away: one alone, or a few by a formula."""

from collections.abc import Iterator

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place
from rosenblatt.tasks.giveaways import (
    NAMED_COLUMNS,
    ROWS_A_CELL,
    SEARCHED_COLUMNS,
    SampledColumns,
    allowed_errors,
    threshold_errors,
    value_codes,
)
from rosenblatt.tasks.sample import correlation, ranks

_LEAK_VARIATION, _EXACT_VARIATION = 0.98, 0.9999  # of an amount's, that columns explain


def _explained_by_category(codes: Array, amounts: Array) -> float:
    """Return the share of the amounts' variation that the mean of the other rows of a category explains."""
    sizes = np.bincount(codes)[codes]
    sums = np.bincount(codes, amounts)[codes]
    guesses = np.where(sizes > 1, (sums - amounts) / np.maximum(sizes - 1, 1), amounts.mean())
    return float(1 - ((amounts - guesses) ** 2).mean() / amounts.var())


def _is_band(codes: Array, amounts: Array) -> bool:
    """True if each category is a range of the amounts, such as cheap and dear."""
    if not 0 < codes.max() < len(codes) / ROWS_A_CELL:
        return False
    return bool(threshold_errors(amounts[None], codes)[0] <= allowed_errors(codes))


def _exact_formula(values: Array, amounts: Array) -> Iterator[int]:
    """Yield the positions of the columns of which the amounts are a weighted sum, if they are one."""
    rows = np.isfinite(values).all(axis=0) & np.isfinite(amounts)
    if rows.sum() < ROWS_A_CELL * (len(values) + 1) or rows.mean() < 0.5 or not amounts[rows].std():
        return
    X, y = (
        (part - part.mean(axis=0)) / (part.std(axis=0) + 1e-300) for part in (values.T[rows], amounts[rows])
    )
    weights = np.linalg.lstsq(X, y)[0]
    if ((y - X @ weights) ** 2).mean() <= 1 - _EXACT_VARIATION:
        yield from np.flatnonzero(np.abs(weights) > np.sqrt(1 - _EXACT_VARIATION)).tolist()


def _deciding_formula(table: SampledColumns, amounts: Array) -> Array:
    """Return the columns whose sum or product is the amount, as price times quantity is a total, or none."""
    numbers = np.flatnonzero(~table.are_categories & (np.isnan(table.values).mean(axis=1) < 0.1))
    numbers = numbers[:SEARCHED_COLUMNS]
    if found := list(_exact_formula(table.values[numbers], amounts)):
        return numbers[found]
    numbers = numbers[(table.values[numbers] > 0).mean(axis=1) > 0.9]
    with np.errstate(all="ignore"):
        return numbers[list(_exact_formula(np.log(table.values[numbers]), np.log(amounts)))]


def warn_of_giveaways(table: SampledColumns, amounts: Array, notes: Notes) -> None:
    if not amounts.var():
        return
    leaks = 0
    amount_ranks = ranks(amounts)
    for column, values, is_category in zip(table.columns, table.values, table.are_categories):
        place = Place(column=column.name)
        if is_category:
            share = _explained_by_category(value_codes(values), amounts)
        else:
            share = correlation(ranks(values), amount_ranks) ** 2
        if share >= _LEAK_VARIATION:
            notes.warn("explains_alone", place, "--ignore", share=share)
        elif is_category and _is_band(value_codes(values), amounts):
            notes.warn("bands_of_amount", place, "--ignore")
        else:
            continue
        if (leaks := leaks + 1) == NAMED_COLUMNS:
            return
    if not leaks and len(together := _deciding_formula(table, amounts)):
        notes.warn("decide_together", option="--ignore", names=table.names(together))
