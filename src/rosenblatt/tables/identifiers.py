"""Recognising a column of IDs, among the columns whose values nearly all differ."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|idx|index|no|nr|row|serial|code|number)\.?$|^id[\W_]|^unnamed: 0$|^#$)"
    r"|[a-z](ID|Id|No|Number)$|(번호|아이디|순번|연번|학번|사번|코드|[가-힣]ID)$"
)
_ZERO_FRACTION = re.compile(r"[.,]00?$")
_THOUSANDS_SEPARATOR = re.compile(r"[.,'\s](?=[0-9]{3}\b)")
_MIN_UNIQUE_ROWS = 20  # fewer cells may all differ by chance
_MIN_COUNTING_ROWS = 30  # fewer consecutive numbers may be a measurement in sorted order, such as age
_MIN_SERIAL_DIGITS = 5  # shorter whole numbers may be measurements


@dataclass
class IdCandidate:
    """A column that may hold IDs: a sample of its cells, and the facts that ``is_identifier`` judges by."""

    name: str
    sample: list[str]  # its first cells that are not gaps
    is_numeric: bool
    is_prose: bool
    is_first: bool  # it is the first column of its table
    has_header: bool  # its table has a header row

    @cached_property
    def _without_zero_fractions(self) -> list[str]:
        return [_ZERO_FRACTION.sub("", text) for text in self.sample]

    @cached_property
    def digits(self) -> list[str]:
        """The digits of each sampled cell if all can be read as whole numbers, and else an empty list."""
        if not self.is_numeric:
            return []
        digits = [_THOUSANDS_SEPARATOR.sub("", text) for text in self._without_zero_fractions]
        are_whole = all(re.fullmatch("[0-9]{1,30}", text) for text in digits)
        return digits if are_whole else []

    @cached_property
    def counts_up(self) -> bool:
        """Whether the sampled cells are consecutive whole numbers, as row numbers are."""
        if not self.digits:
            return False
        return all(int(later) - int(earlier) == 1 for earlier, later in pairwise(self.digits))

    @property
    def is_whole(self) -> bool:
        """Whether the cells are surely whole numbers. A cell such as 23.456 may be a fraction instead."""
        has_no_separators = self.digits == self._without_zero_fractions
        return self.counts_up or has_no_separators

    @property
    def is_unnamed_first(self) -> bool:
        """Whether the column is its table's first, and has no name in the file."""
        is_unnamed = not self.has_header or self.name == "column 1"
        return self.is_first and is_unnamed


def may_be_numeric_id(name: str, first_cells: list[str], is_first: bool) -> bool:
    """Return whether a column of numbers could hold IDs, as a quick test before its whole sample is read.

    It must be its table's first column or be named like an ID, and its first cells must be whole numbers.
    """
    if not (is_first or ID_NAME.search(name)):
        return False
    column = IdCandidate(
        name, first_cells, is_numeric=True, is_prose=False, is_first=is_first, has_header=True
    )
    return bool(column.digits)


def is_identifier(column: IdCandidate) -> bool:
    """Return whether a column whose values nearly all differ holds IDs.

    It does if it is named like an ID, or holds unique words, row numbers or long serial numbers.
    """
    rows = len(column.sample)
    if ID_NAME.search(column.name) and (not column.is_numeric or column.is_whole):
        return True
    if not column.is_numeric:
        return not column.is_prose and rows >= _MIN_UNIQUE_ROWS
    is_pandas_index = column.is_unnamed_first and column.has_header
    if column.is_first and column.counts_up and (is_pandas_index or rows >= _MIN_COUNTING_ROWS):
        return True
    is_serial = column.is_whole and min(map(len, column.digits)) >= _MIN_SERIAL_DIGITS
    return is_serial and column.is_unnamed_first and rows >= _MIN_UNIQUE_ROWS
