"""Finding the columns of whole numbers that are codes, such as postcodes, and so really categories.

A code's value helps to predict the label, but neighbouring values have nothing in common.
"""

import re
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.table_examples import Sample

_FEWEST_VALUES = 6  # a curve follows fewer values in any order
_CODE_NAME = re.compile(r"(?i:(^|[\W_])(id|code)$)|[a-z](ID|Id|Code)$|(코드|번호|[가-힣]ID)$")
_FEWEST_REPEATS = 1.5  # rows for each value, on average
_JUDGED_CLASSES = 4  # the commonest ones
_REGRESSED_COLUMNS = 200  # with more, their share of the label is not taken out first
_PRIOR_ROWS = 4  # a value's mean is shrunk as if it had this many more rows, all average
_CLEAR = 3.5  # standard errors, which allows for trying many columns
_ORDER_SHARE = 0.4  # if order gives this much of the gain that the values give, the column is a quantity


def outcomes_of(task: Task, targets: Array) -> Array:
    """Return the targets as a centred matrix of (rows, outcomes), which least squares can be run on.

    An amount gives one column, clipped at its 1st and 99th percentile. Classes give an indicator column for
    each of the commonest few.
    """
    if task.estimator_kind == "regressor":
        outcomes = np.clip(targets, *np.quantile(targets, [0.01, 0.99]))[:, None]
    else:
        classes = task.as_classes(targets)
        sizes = np.bincount(classes)
        commonest = np.argsort(-sizes)[: min(_JUDGED_CLASSES, max(1, len(sizes) - 1))]
        outcomes = (classes[:, None] == commonest).astype(float)
    return outcomes - outcomes.mean(axis=0)


def _standardised(values: Array) -> Array:
    """Return columns, which are the rows of ``values``, with mean 0 and spread 1. A gap becomes 0."""
    is_known = ~np.isnan(values)
    filled = np.where(is_known, values, 0)
    means = filled.sum(axis=1, keepdims=True) / np.maximum(is_known.sum(axis=1, keepdims=True), 1)
    centred = (filled - means) * is_known
    spreads = centred.std(axis=1, keepdims=True)
    return centred / np.where(spreads > 0, spreads, 1)


def _with_neighbours(totals: Array) -> Array:
    """Return moving sums of ``totals`` along axis 1, which runs over a column's sorted distinct values.

    The window reaches a twentieth of the values to either side, and at least one.
    """
    count = totals.shape[1]
    reach = max(1, count // 20)
    running = np.concatenate([np.zeros_like(totals[:, :1]), totals.cumsum(axis=1)], axis=1)
    positions = np.arange(count)
    return running[:, np.minimum(positions + reach + 1, count)] - running[:, np.maximum(positions - reach, 0)]


def _gain(guesses: Array, sums: Array, sizes: Array) -> float:
    """Return the fall in squared error when each half of the rows is predicted from the other half.

    All arrays have the axes (half, distinct value, outcome). ``guesses`` were learned from a half, whose rows
    have the outcome totals ``sums`` and the counts ``sizes``. The fall is measured against predicting 0.
    """
    return float((2 * guesses * sums[::-1] - sizes[::-1] * guesses**2).sum())


class _Evidence(NamedTuple):
    """How well a column's values, and how well their order, predict the outcomes of other rows."""

    values_tell: bool  # clearly
    order_share: float  # about 0 if neighbouring values have nothing in common, and 1 if they are alike

    @property
    def is_ordered(self) -> bool:
        return self.values_tell and self.order_share >= _ORDER_SHARE

    @property
    def is_code(self) -> bool:
        return self.values_tell and self.order_share < _ORDER_SHARE


def _evidence(values: Array, outcomes: Array, half_of_row: Array) -> _Evidence:
    """Measure whether a column's values predict the ``outcomes``, and how much of that their order explains.

    This is two-fold cross-validation of each value's mean outcome, where ``half_of_row`` has each row's fold,
    0 or 1. Its gain is compared with that of predictors that use only the order of the values.
    """
    is_known = ~np.isnan(values)
    distinct, value_of_row = np.unique(values[is_known], return_inverse=True)
    count = len(distinct)
    if count < _FEWEST_VALUES or len(value_of_row) < _FEWEST_REPEATS * count:
        return _Evidence(values_tell=False, order_share=0)
    outcomes = outcomes[is_known] - outcomes[is_known].mean(axis=0)
    cell_of_row = half_of_row[is_known] * count + value_of_row
    # Both have the axes (half, value, outcome).
    sizes = np.bincount(cell_of_row, minlength=2 * count).reshape(2, count, 1)
    sums = np.stack([np.bincount(cell_of_row, outcome, 2 * count) for outcome in outcomes.T], axis=1)
    sums = sums.reshape(2, count, -1)

    means = sums / (sizes + _PRIOR_ROWS)
    gain = _gain(means, sums, sizes)
    noise = 2 * np.sqrt((sizes[::-1] * means**2 * outcomes.var(axis=0)).sum())
    if gain <= _CLEAR * noise:
        return _Evidence(values_tell=False, order_share=0)
    # Order may show as a straight trend, in the means over several values, or in the very next value's.
    ranks = np.arange(count)[:, None] - value_of_row.mean()
    slopes = (ranks * sums).sum(axis=1, keepdims=True) / ((ranks**2 * sizes).sum(axis=1, keepdims=True) + 1)
    trend_share = _gain(slopes * ranks, sums, sizes) / gain
    broad_means = _with_neighbours(sums) / (_with_neighbours(sizes) + _PRIOR_ROWS)
    broad_share = _gain(broad_means, sums, sizes) / gain
    with_next = (means[:, :-1] * means[::-1, 1:]).mean()
    with_itself = (means * means[::-1]).mean()
    sharp_share = with_next / with_itself if with_itself > 0 else 0
    return _Evidence(values_tell=True, order_share=max(trend_share, broad_share, sharp_share))


def is_code_by_name(name: str, values: Array) -> bool:
    """Return whether a column is named like a code, and has too few values for the labels to show it.

    Two values need no telling, since a line fits them in either order.
    """
    count = len(np.unique(values[~np.isnan(values)]))
    return 2 < count < _FEWEST_VALUES and bool(_CODE_NAME.search(name))


def codes_among(candidates: list[int], numbers: list[int], sample: Sample, task: Task) -> list[int]:
    """Return the ``candidates`` that should be read as categories: their values matter, but not their order.

    ``candidates`` and ``numbers`` (all numeric columns) are positions of columns in ``sample``. What the
    other numbers explain linearly is taken out of the label first, so that a strong column hides no code.
    """
    halves = sample.splitter.without_time().up_to(2, sample.targets)
    if not candidates or not halves:
        return []
    half_of_row = halves[0].tested.astype(np.intp)
    outcomes = outcomes_of(task, sample.targets)
    values = sample.typed.values
    evidence = {n: _evidence(values[n], outcomes, half_of_row) for n in candidates}
    if len(numbers) > min(_REGRESSED_COLUMNS, len(outcomes) / 10):
        return [n for n in candidates if evidence[n].is_code]
    columns = _standardised(values[numbers])
    slopes = np.linalg.solve(columns @ columns.T + np.eye(len(numbers)), columns @ outcomes)
    unexplained = outcomes - columns.T @ slopes
    codes = []
    for n in candidates:
        if evidence[n].is_ordered:
            continue
        own_part = np.outer(columns[numbers.index(n)], slopes[numbers.index(n)])
        if _evidence(values[n], unexplained + own_part, half_of_row).is_code:
            codes.append(n)
    return codes
