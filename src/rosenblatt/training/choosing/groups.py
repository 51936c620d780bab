"""Finding the ID whose rows share their label. Split at random, a model would just recognise them."""

import re
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.tables.identifiers import ID_NAME

# Who or what rows are about, as opposed to a place or a kind, which new rows will have too.
_SUBJECT = re.compile(
    r"((customer|cust|client|user|member|patient|subject|person|participant|student|employee|account|household"
    r"|speaker|author|device|session|고객|회원|환자|학생|사용자|직원|계좌)[\W_]*(id|no|nr|number|key|name|번호|명)?"
    r"|id|uuid|아이디|학번|사번)\.?",
    re.IGNORECASE,
)
_CODE_NAME = re.compile(r"(code|코드|index|row|우편번호)$", re.IGNORECASE)  # these repeat for other reasons
_FEWEST_PAIRS = 20  # of rows that share a value
_FEWEST_SUBJECTS = 10
_FEWEST_VALUES = 25  # in a column whose name does not say that it holds subjects
# The largest group may hold this many times the rows that it would if the fewest groups allowed were equal.
_LARGEST_TIMES_EVEN = 4
_SMALL_GROUP = 20  # rows. Larger groups are likelier to be branches or regions
# How often two rows with one value share their label, where 0 is chance and 1 is always.
_MOSTLY = 0.6
_ALWAYS = 0.97


class Grouping(NamedTuple):
    """A column whose equal values must stay on one side of every split."""

    name: str
    values: int  # how many different ones the sample has
    is_id: bool  # its name says so, and it is no feature. Any other column may still tell about new rows


def is_named_like_id(name: str) -> bool:
    """Return whether a column's name says that it identifies people or things."""
    return bool(_SUBJECT.fullmatch(name) or (ID_NAME.search(name) and not _CODE_NAME.search(name)))


def _pairs_within(sizes: Array) -> int:
    """Return the number of pairs of rows that are in the same set, given each set's number of rows."""
    return int((sizes * (sizes - 1)).sum()) // 2


def _agreement(value_of_row: Array, pairs: int, labels: Array) -> float:
    """Return how often the ``pairs`` of rows with one value share their label: 0 is chance, and 1 always."""
    _, label_of_row, label_sizes = np.unique(labels, return_inverse=True, return_counts=True)
    _, cell_sizes = np.unique(value_of_row * len(label_sizes) + label_of_row, return_counts=True)
    chance = ((label_sizes / len(labels)) ** 2).sum()
    if chance == 1:
        return 0.0
    return float((_pairs_within(cell_sizes) / pairs - chance) / (1 - chance))


def grouping_by(name: str, values: Array, targets: Array, classes: Array, share: float) -> Grouping | None:
    """Return a ``Grouping`` if the column ``name`` acts as an ID: rows with one value share their label.

    Otherwise return None. ``values``, ``targets`` and ``classes`` have an entry for each row of a sample,
    which is a ``share`` of all rows. For an amount, ``classes`` says high or low. That looser agreement
    suffices in a column named for a person or the like, while any other column's rows must share the exact
    target.
    """
    is_known = ~np.isnan(values)
    _, value_of_row, sizes = np.unique(values[is_known], return_inverse=True, return_counts=True)
    is_subject = bool(_SUBJECT.fullmatch(name))
    fewest = _FEWEST_SUBJECTS if is_subject else _FEWEST_VALUES
    pairs = _pairs_within(sizes)
    if len(sizes) < fewest or pairs < _FEWEST_PAIRS or _CODE_NAME.search(name):
        return None
    if sizes.max() > _LARGEST_TIMES_EVEN * len(value_of_row) / fewest:
        return None
    agreement = _agreement(value_of_row, pairs, (classes if is_subject else targets)[is_known])
    rows_in_a_group = 1 + 2 * pairs / len(value_of_row) / share
    are_small = rows_in_a_group <= _SMALL_GROUP
    is_named = is_named_like_id(name)
    if agreement > _MOSTLY and (is_subject or (is_named and are_small)):
        return Grouping(name, len(sizes), is_id=True)
    if agreement > _ALWAYS and (is_named or are_small):
        return Grouping(name, len(sizes), is_id=False)
    return None
