"""Recognising columns of people's names and account numbers, which identify a row but predict nothing.

Their shape alone is weak evidence, so a column is kept if the label depends on it.
"""

import re
from collections import Counter

import numpy as np

from rosenblatt.formats.spelling.names import words_of

_PEOPLE = (
    "first|last|given|family|middle|full|sur|nick|user|person|customer|client|member|patient|passenger"
    "|employee|student|applicant|contact|owner|holder"
)
_PERSON_HEADING = re.compile(rf"\b({_PEOPLE}) ?name$|(성명|성함|(고객|회원|환자|학생|직원|사원) ?(명|이름))$")
_NAME_HEADING = re.compile(rf"^(name|이름|{_PEOPLE}|고객|회원)$")
_LATIN_NAME = re.compile(r"[A-ZÀ-Þ][^\s\d]*( [^\s\d]+){1,6}")
_KOREAN_NAME = re.compile(
    "[김이박최정강조윤장임한오서신권황안송전홍유류고문양손배백허남심노하곽성차주우구][가-힣*○]{1,2}"
)
_COMMON_SURNAMES = "김이박"
_MIN_COMMON_SHARE = 0.2  # of Korean names, about 45% have one of those
_MIN_SHAPED_SHARE = 0.8

_ACCOUNT_HEADING = re.compile(
    r"\b(account|acct|iban|phone|mobile|tel|card|ssn|policy|invoice|ticket|ref|reference|num)$"
    r"|(계좌|전화|연락처|휴대폰)$"
)
_AMOUNT_HEADING = re.compile(
    r"amount|price|cost|income|salary|sales|revenue|balance|value|total|time|액|가격|소득|연봉"
)
_MIN_ROWS = 20  # fewer cells show too little
_MIN_DIGITS = 6
_MIN_UNIQUE_SHARE = 0.98
_MAX_ROUND_SHARE = 0.3  # of cells that end in 0, as amounts often do

_BINS = 5
_MIN_GROUP_ROWS = 5
_SIGNIFICANCE = 0.001


def are_account_numbers(heading: str, cells: list[str]) -> bool:
    """Return whether a column's first ``cells`` look like account numbers: long, whole and distinct.

    Unless the ``heading`` says so, they must also have one length, and not look like amounts of money.
    """
    if len(cells) < _MIN_ROWS or not all(map(str.isdecimal, cells)):
        return False
    lengths = set(map(len, cells))
    is_unique = len(set(cells)) >= _MIN_UNIQUE_SHARE * len(cells)
    words = words_of(heading)
    if _ACCOUNT_HEADING.search(words):
        return is_unique and min(lengths) >= _MIN_DIGITS - 1
    are_round = sum(cell.endswith("0") for cell in cells) > _MAX_ROUND_SHARE * len(cells)
    is_long = len(lengths) == 1 and min(lengths) >= _MIN_DIGITS
    return is_unique and is_long and not are_round and not _AMOUNT_HEADING.search(words)


def are_names(heading: str, cells: list[str]) -> bool:
    """Return whether a column's first ``cells`` are people's names, by its heading and their shape."""
    distinct = set(cells)
    if len(distinct) < _MIN_ROWS:
        return False
    words = words_of(heading)
    if _PERSON_HEADING.search(words):
        return True
    enough = _MIN_SHAPED_SHARE * len(distinct)
    korean = list(filter(_KOREAN_NAME.fullmatch, distinct))
    common = sum(name[0] in _COMMON_SURNAMES for name in korean)
    if len(korean) >= enough and common >= _MIN_COMMON_SHARE * len(korean):
        return True
    return bool(_NAME_HEADING.search(words)) and len(list(filter(_LATIN_NAME.fullmatch, distinct))) >= enough


def _are_related(groups: list, classes: np.ndarray) -> bool:
    """Return whether rows' classes depend on their groups, by a chi-squared test. Rare ones are pooled."""
    sizes = Counter(groups)
    common = [group for group, size in sizes.items() if size >= _MIN_GROUP_ROWS]
    from scipy.special import chdtrc  # a slow import, which few tables need

    number_of = {group: n for n, group in enumerate(common)}
    _, rows = np.unique([number_of.get(group, -1) for group in groups], return_inverse=True)
    _, columns = np.unique(classes, return_inverse=True)
    observed = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(observed, (rows, columns), 1)
    expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / len(groups)
    chi_squared = ((observed - expected) ** 2 / expected).sum()
    degrees_of_freedom = (observed.shape[0] - 1) * (observed.shape[1] - 1)
    return bool(degrees_of_freedom and chdtrc(degrees_of_freedom, chi_squared) < _SIGNIFICANCE)


def tell_the_label(cells: list[str], classes: np.ndarray) -> bool:
    """Return whether the rows' ``classes`` depend on ``cells`` that look like account numbers or names.

    It is a chi-squared test. Numbers are grouped into quantile bins, and names by their first or their last
    word, which may be a title such as "Mrs".
    """
    if all(map(str.isdecimal, cells)):
        ranks = np.argsort(np.argsort(np.array(cells, float)))
        return _are_related((ranks * _BINS // len(cells)).tolist(), classes)
    words = [cell.split() or [""] for cell in cells]
    return any(_are_related([parts[end] for parts in words], classes) for end in (0, -1))
