"""The rule for whether a file's labels are amounts or numbered classes.

Fractions and units settle it. Whole numbers are judged by their histogram: that of an amount is smooth and
thins out toward an end, while numbered classes have sizes that owe nothing to their neighbours.
"""

import re
from collections import Counter
from itertools import islice

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.formats.spelling import names, numbers
from rosenblatt.tables.identifiers import ID_NAME

_GRADES = 11  # up to this many values may be grades, such as 0 to 10
_NUMERIC_SHARE = 0.9  # of the rows. The other cells are then refused by name, and not made into classes
_CLASS_ROWS = 3  # values with fewer rows than this, on average, are too rare to be classes
_RARE_SHARE = 0.01  # of the rows, for the highest of a few counts
_THIN_SHARE = 0.06  # of the rows, for a fifth of the range that is a tail
_DENSE = 0.9  # the share of the whole numbers in their range that numbered classes take up
_PADDED = re.compile(r"0\d+")

# The histogram of a few values, or a flat one, can be either. Then the last word of the heading decides.
_AMOUNT_NAME = re.compile(
    r"(\b(amount|price|cost|count|quantity|qty|sales|revenue|total|age|days|nights|visits|claims)"
    r"|금액|가격|비용|수량|개수|건수|횟수|일수|매출|나이)$|^(n|num|number of|count of)\b"
)
_CLASS_NAME = re.compile(
    r"(\b(class|category|type|topic|intent|digit|cluster|species)|범주|분류|유형|종류|클래스)$"
)


def _words_of(heading: str) -> str:
    """Return a heading in lower case with spaces between its words, so that "SalePrice" is "sale price"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return re.sub(r"[\W_]+", " ", spaced).strip().lower()


def _is_smooth(sizes: Array) -> bool:
    """Return whether a histogram with the counts ``sizes`` has one peak, apart from sampling noise.

    It compares the bars' total rise and fall with the least that any histogram with that peak and those ends
    has.
    """
    heights = np.sqrt(sizes)  # whose noise is about 0.5, whatever the size
    path = np.abs(np.diff(heights)).sum()
    shortest_path = 2 * heights.max() - heights[0] - heights[-1]
    # Noise alone moves a bar by about 0.6 from its neighbour. Tall bars may also differ by a tenth.
    allowed_per_step = 0.7 + 0.1 * np.median(heights)
    return bool(path - shortest_path <= allowed_per_step * len(sizes))


def _has_thin_tail(values: Array, sizes: Array) -> bool:
    """Return whether few rows lie in the lowest or the highest fifth of the span of the sorted ``values``.

    ``sizes`` has each value's number of rows. Amounts usually thin out toward an end, and class numbers do
    not.
    """
    fifth = (values[-1] - values[0]) / 5
    lowest = sizes[values <= values[0] + fifth].sum()
    highest = sizes[values >= values[-1] - fifth].sum()
    return bool(min(lowest, highest) < _THIN_SHARE * sizes.sum())


def _few_are_counts(values: Array, sizes: Array) -> bool:
    """Return whether a label with few distinct values looks like a count of events, such as of claims.

    Counts start at 0 or 1, peak early, and then die away. ``values`` is sorted, and ``sizes`` has each one's
    rows.
    """
    fewest_values = {0: 4, 1: 6}.get(values[0])  # by the lowest value. 1 to 5 would be a star rating
    if fewest_values is None or len(values) < fewest_values:
        return False
    peaks_early = sizes.argmax() < len(values) / 2 - 1
    dies_away = sizes[-1] <= max(1, _RARE_SHARE * sizes.sum())
    has_no_jump = np.diff(values[:fewest_values]).max() == 1
    return bool(peaks_early and dies_away and has_no_jump and _is_smooth(sizes))


def _many_are_classes(values: Array, sizes: Array) -> bool:
    """Return whether a label's many distinct whole numbers look like codes of classes, and not like amounts.

    ``values`` is sorted, and ``sizes`` has each one's number of rows. Codes are either consecutive, or else
    scattered with none of the marks of amounts: rare, round, evenly spaced or negative values.
    """
    is_dense = len(values) >= _DENSE * (values[-1] - values[0] + 1)
    is_ranked_by_size = is_dense and (np.diff(sizes) <= 0).all() and sizes[-1] >= _CLASS_ROWS
    if is_ranked_by_size:
        return True
    if _has_thin_tail(values, sizes) and _is_smooth(sizes):
        return False
    if is_dense:
        return bool(values[0] % 100 in (0, 1))  # as in 0, 1, 2 or 101, 102, 103
    has_rare_values = (sizes < _CLASS_ROWS).mean() > 0.1
    are_round = (values % 5 == 0).mean() > 0.5 or (values % 10 == 9).mean() > 0.5  # as prices are
    are_multiples = np.gcd.reduce(np.diff(values).astype(np.int64)) > 1
    return not (has_rare_values or are_round or are_multiples or values[0] < 0)


def _whole_numbers_are_amounts(rows_of: Counter[float], heading: str) -> bool:
    """Return whether labels that are all whole numbers are amounts to regress on, and not numbered classes.

    ``rows_of`` has each number's count of rows. The column's ``heading`` decides if it is telling, such as
    "price". Otherwise the shape of the histogram does.
    """
    values = np.array(sorted(rows_of))
    sizes = np.array([rows_of[value] for value in values])
    words = _words_of(heading)
    if len(values) <= 2:
        return False
    if _AMOUNT_NAME.search(words) or len(values) > limits.CLASSES:
        return True
    if _CLASS_NAME.search(words) or ID_NAME.search(heading):
        return False
    are_rare = sizes.mean() < _CLASS_ROWS
    if len(values) > _GRADES:
        return are_rare or not _many_are_classes(values, sizes)
    are_far_apart = len(values) > 4 and values[-1] - values[0] > 2 * _GRADES
    return (are_rare and are_far_apart) or _few_are_counts(values, sizes)


def are_amounts(counts: Counter[str], heading: str) -> bool:
    """Return whether labels are amounts, given each label's number of rows and their column's heading."""
    rows_of: Counter[float] = Counter()
    judged_rows = 0
    has_unit = False
    for text, rows in islice(counts.items(), 2 * limits.CLASSES):  # more would not change the answer
        judged_rows += rows
        value = numbers.value_of(text)
        if value is None or names.unquoted(text) != text:
            continue
        if _PADDED.fullmatch(text):
            return False
        rows_of[value] += rows
        if numbers.spelled(text).unit:
            has_unit = True
    if not rows_of or rows_of.total() < _NUMERIC_SHARE * judged_rows:
        return False
    has_words = rows_of.total() < judged_rows
    if has_words and len(rows_of) <= _GRADES:  # such as 1, 2, 3 and "other"
        return False
    has_fractions = not all(value.is_integer() for value in rows_of)
    if has_fractions or (has_unit and len(rows_of) > _GRADES):
        return True
    return _whole_numbers_are_amounts(rows_of, heading)
