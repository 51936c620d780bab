"""Telling a text that is unlike the training texts, by the share of its n-grams that the model knows.

The features of a text are scaled to length 1, however few of its n-grams are known. So nonsense, or a text
on another subject, can get a high probability by chance.
"""

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tables.row_keys import text_keys
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tables.text import Bags, TextColumn
from rosenblatt.tables.text_observers import least_row_count

_UNFAMILIAR_SHARE = 0.01  # of texts like the training texts, the most that may count as unfamiliar
_OF_THE_MEDIAN = 0.85  # a text is familiar from this part of the median text's known share, in any case


def _known_shares(bags: Bags, is_known: Array) -> Array:
    """Return the share of each row's n-grams that the mask ``is_known`` holds, or NaN for an empty text."""
    known = np.diff(np.r_[0, is_known.cumsum()][bags.starts])
    all_grams = np.diff(bags.starts) + bags.unknown
    shares = np.divide(known, all_grams, out=np.full(len(known), np.nan), where=all_grams > 0)
    return shares[bags.text_of]


def _least_known_share(column: TextColumn, bags: Bags, rows: int) -> float:
    """Return the share of a text's n-grams that must be in the vocabulary for it to count as familiar.

    It is a low quantile of that share among the sampled training texts in ``bags``, which must have one entry
    for each row. Each text is measured as a new one would be: as if it and its copies had not been among the
    ``rows`` training rows.
    """
    _, text_of_row, copies = np.unique(text_keys(bags), return_inverse=True, return_counts=True)
    own_rows = np.repeat(copies[text_of_row], np.diff(bags.starts))
    rows_with_gram = np.round((1 + rows) * np.exp(1 - column.idf[bags.grams]) - 1)  # undoes the idf's formula
    needed_rows = 1 if column.bits else least_row_count(rows)
    would_be_known = column.were_seen(bags.grams) & (rows_with_gram - own_rows >= needed_rows)
    shares = _known_shares(bags, would_be_known)
    shares = shares[~np.isnan(shares)]
    if not len(shares):
        return 0.0
    return float(min(np.quantile(shares, _UNFAMILIAR_SHARE), _OF_THE_MEDIAN * np.median(shares)))


def least_known_shares(schema: Schema, sample: Typed, rows: int) -> Array:
    """Return, for each text column, the share of known n-grams below which a text is unfamiliar.

    The thresholds are estimated from a ``sample`` of the ``rows`` training rows.
    """
    pairs = zip(schema.text_columns, sample.texts)
    return np.array([_least_known_share(column, bags.take(slice(None)), rows) for column, bags in pairs])


def are_familiar(schema: Schema, typed: Typed, least_shares: Array) -> Array:
    """Return a mask of the rows whose texts resemble the training texts enough to trust a prediction.

    In each text column, the share of n-grams that training saw must reach that column's entry in
    ``least_shares``. An empty text passes, unless the row has nothing else to go by.
    """
    shares = np.array(
        [
            _known_shares(bags, column.were_seen(bags.grams))
            for column, bags in zip(schema.text_columns, typed.texts)
        ]
    )
    is_unfamiliar: Array = np.any(shares < least_shares[:, None], axis=0)
    if schema.has_only_text:
        is_unfamiliar |= np.isnan(shares).all(axis=0)
    return ~is_unfamiliar
