"""Finding the columns that give an amount away: one alone, or a few by a formula."""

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

_LEAK_VARIATION = 0.98  # a column that alone explains this share of the amounts' variance is a leak
_EXACT_VARIATION = 0.9999  # a formula of several columns must explain this share
_MOST_GAPS = 0.1  # a column with this share of gaps is left out of the search for a formula
_MOSTLY_POSITIVE = 0.9  # the share of positive values that a column must exceed to be tried as a factor
_TINY = 1e-300  # avoids a division by zero for a constant column


def _explained_by_category(codes: Array, amounts: Array) -> float:
    """Return the R² of predicting each amount by the mean of the other rows in its category.

    ``codes`` has each row's category number. A row alone in its category gets the overall mean.
    """
    category_sizes = np.bincount(codes)[codes]
    category_sums = np.bincount(codes, amounts)[codes]
    means_of_others = (category_sums - amounts) / np.maximum(category_sizes - 1, 1)
    guesses = np.where(category_sizes > 1, means_of_others, amounts.mean())
    return float(1 - ((amounts - guesses) ** 2).mean() / amounts.var())


def _is_band(codes: Array, amounts: Array) -> bool:
    """Return whether a category column merely bins the label, as "cheap" and "dear" would bin a price.

    ``codes`` has each row's category number, and ``amounts`` its label.
    """
    if codes.max() == 0 or codes.max() >= len(codes) / ROWS_A_CELL:
        return False
    (errors,) = threshold_errors(amounts[None], codes)
    return bool(errors <= allowed_errors(codes))


def _standardised(values: Array) -> Array:
    """Return the values with mean 0 and standard deviation 1 along the first axis."""
    return (values - values.mean(axis=0)) / (values.std(axis=0) + _TINY)


def _summands(values: Array, amounts: Array) -> list[int]:
    """Return the positions of the columns of which the amounts are an almost exact weighted sum.

    ``values`` is (columns, rows). The list is empty if there is no such sum, or too few rows to tell.
    """
    is_complete = np.isfinite(values).all(axis=0) & np.isfinite(amounts)
    coefficients = len(values) + 1
    has_enough_rows = is_complete.sum() >= ROWS_A_CELL * coefficients and is_complete.mean() >= 0.5
    if not has_enough_rows or not amounts[is_complete].std():
        return []
    X = _standardised(values.T[is_complete])
    y = _standardised(amounts[is_complete])
    weights = np.linalg.lstsq(X, y)[0]
    unexplained = ((y - X @ weights) ** 2).mean()
    tolerance = 1 - _EXACT_VARIATION
    if unexplained <= tolerance:
        return np.flatnonzero(np.abs(weights) > np.sqrt(tolerance)).tolist()
    return []


def _deciding_formula(table: SampledColumns, amounts: Array) -> Array:
    """Return the positions of columns whose sum or product is the amount, such as price times quantity.

    The array is empty if there are none.
    """
    has_few_gaps = np.isnan(table.values).mean(axis=1) < _MOST_GAPS
    candidates = np.flatnonzero(~table.are_categories & has_few_gaps)[:SEARCHED_COLUMNS]
    summands = _summands(table.values[candidates], amounts)
    if summands:
        return candidates[summands]
    # A product of columns is a sum of their logarithms.
    is_positive = (table.values[candidates] > 0).mean(axis=1) > _MOSTLY_POSITIVE
    candidates = candidates[is_positive]
    with np.errstate(all="ignore"):
        factors = _summands(np.log(table.values[candidates]), np.log(amounts))
    return candidates[factors]


def warn_of_giveaways(table: SampledColumns, amounts: Array, notes: Notes) -> None:
    """Warn of columns that each determine the amount or, if none does, of columns that do so together."""
    if not amounts.var():
        return
    leaks = 0
    amount_ranks = ranks(amounts)
    for column, values, is_category in zip(table.columns, table.values, table.are_categories):
        place = Place(column=column.name)
        if is_category:
            explained = _explained_by_category(value_codes(values), amounts)
        else:
            explained = correlation(ranks(values), amount_ranks) ** 2
        if explained >= _LEAK_VARIATION:
            notes.warn("explains_alone", place, "--ignore", share=explained)
            leaks += 1
        elif is_category and _is_band(value_codes(values), amounts):
            notes.warn("bands_of_amount", place, "--ignore")
            leaks += 1
        if leaks == NAMED_COLUMNS:
            break
    if leaks:
        return
    positions = _deciding_formula(table, amounts)
    if len(positions):
        notes.warn("decide_together", option="--ignore", names=table.names(positions))
