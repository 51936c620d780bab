"""Finding rows that are copies of one another. Split at random, a model would just remember them.

Rows also repeat by chance, where the columns are few and coarse. New rows then repeat as well, so such rows
are split like any others.
"""

from collections.abc import Collection

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tables.identifiers import ID_NAME
from rosenblatt.tables.row_keys import row_keys, with_targets
from rosenblatt.tables.schema import Schema
from rosenblatt.training.data.table_examples import Sample, TableExamples
from rosenblatt.training.timing.series import series_of_amounts

_COPIED_SHARE = 0.05  # of the rows. Fewer copies hardly move a score
_COMMON_SHARE = 0.05  # of the rows, above which one value or one row is common
_FEW_COPIES = 10  # do not make a row common, however small the table
_FEWEST_DISTINCT = 20  # rows. Fewer could not be split as groups
_TIMES_CHANCE = 10  # by which equal rows must outnumber those that independent columns would give
_AGREEMENT = 0.6  # how often equal rows must share their label, where 0 is chance and 1 is always


def _pairs(keys: Array) -> int:
    """Return the number of pairs of rows that have the same key."""
    _, sizes = np.unique(keys, return_counts=True)
    return int((sizes * (sizes - 1)).sum()) // 2


def _chance_of_equal_cells(values: Array) -> float:
    """Estimate the chance that two unrelated rows have the same value in a column.

    The observed share of equal pairs is too high if rows were copied. So, unless some value is common, it is
    capped by the smallest step between values divided by their interquartile range.
    """
    distinct, sizes = np.unique(values, return_counts=True)
    shares = sizes / len(values)
    chance = float((shares**2).sum())
    if shares.max() > _COMMON_SHARE:
        return chance
    distinct = distinct[~np.isnan(distinct)]
    first_quartile, third_quartile = np.quantile(distinct, [0.25, 0.75])
    return min(chance, float(np.diff(distinct).min() / (third_quartile - first_quartile)))


def _with_common_rows_apart(keys: Array) -> Array:
    """Return the rows' hashes, with a unique key in place of each hash that very many rows share.

    Such a common row will recur in new data too, so its occurrences are not treated as copies.
    """
    _, key_of_row, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    is_common = sizes[key_of_row] > max(_COMMON_SHARE * len(keys), _FEW_COPIES)
    return np.where(is_common, np.arange(len(keys), dtype=np.uint64), keys)


def _chance_of_equal_rows(sample: Sample, columns: int, ignored: Collection[int]) -> float:
    """Return the chance that two rows are equal but for the ``ignored`` columns, if all are independent."""
    chance = 1.0
    for column in range(columns):
        if column in ignored:
            continue
        if column >= len(sample.typed.values):  # free text is not written twice by chance
            return 0.0
        chance *= _chance_of_equal_cells(sample.typed.values[column])
    return chance


def _has_copies(sample: Sample, all_rows: int, columns: int, ignored: Collection[int]) -> bool:
    """Return whether many rows are copies of others, apart from the columns at the positions ``ignored``.

    Equal rows must be frequent, far more so than chance would make them, and mostly share their label.
    ``sample`` is drawn from a table of ``all_rows`` rows and ``columns`` columns.
    """
    keys = _with_common_rows_apart(row_keys(sample.typed, ignored))
    rows = len(keys)
    _, sizes = np.unique(keys, return_counts=True)
    sampled_share = rows / all_rows  # the chance that a row's copy is in the sample too
    if len(sizes) < _FEWEST_DISTINCT or sizes[sizes > 1].sum() < _COPIED_SHARE * sampled_share * rows:
        return False
    pairs = _pairs(keys)
    all_pairs = rows * (rows - 1) / 2
    if pairs < _TIMES_CHANCE * all_pairs * _chance_of_equal_rows(sample, columns, ignored):
        return False
    agreement = _pairs(with_targets(keys, sample.targets)) / pairs
    by_chance = _pairs(with_targets(np.zeros_like(keys), sample.targets)) / all_pairs
    return agreement - by_chance > _AGREEMENT * (1 - by_chance)


def keep_copies_together(examples: TableExamples, schema: Schema, sample: Sample) -> None:
    """If many rows are copies, even with other dates or IDs, keep them on one side of every split."""
    columns = len(schema.columns)
    dates_and_ids = [
        n for n, column in enumerate(schema.columns) if column.kind == "date" or ID_NAME.search(column.name)
    ]
    choices = [dates_and_ids, []] if 0 < len(dates_and_ids) < columns else [[]]
    for ignored in choices:
        if not _has_copies(sample, examples.count, columns, ignored):
            continue
        if series_of_amounts(examples, schema, sample):
            return
        keys = _with_common_rows_apart(examples.row_keys(schema, ignored))
        if examples.keep_together(keys.view(np.int64)):
            copies = len(keys) - len(np.unique(keys))
            names = tuple(schema.names[n] for n in ignored)
            kind = "near_copies_together" if names else "copies_together"
            examples.request.notes.add(kind, copies=copies, names=names)
            examples.has_copies = True
        return
