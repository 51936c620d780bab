"""Recognising a column of IDs, among the columns whose values nearly all differ."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

_ZERO_FRACTION = re.compile(r"[.,]00?$")
_GROUPING = re.compile(r"[.,'\s](?=[0-9]{3}\b)")
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|idx|index|no|nr|row|serial|code|number)\.?$|^id[\W_]|^unnamed: 0$|^#$)"
    r"|[a-z](ID|Id|No|Number)$|(번호|아이디|순번|연번|학번|사번|코드|[가-힣]ID)$"
)
_TELLING_ROWS = 20  # fewer may all differ by chance
_COUNTING_ROWS = 30  # fewer may be a measurement in sorted order, such as age
_SERIAL_DIGITS = 5


@dataclass
class Distinct:
    """A sample of a column whose values nearly all differ, and the facts that the rules below look at."""

    name: str
    sample: list[str]
    numeric: bool
    prose: bool
    first: bool  # it is the first column of its table
    named: bool  # whether the table has a header

    @cached_property
    def _bare(self) -> list[str]:
        return [_ZERO_FRACTION.sub("", text) for text in self.sample]

    @cached_property
    def digits(self) -> list[str]:
        """The digits of each cell if all cells are whole numbers, and otherwise an empty list."""
        digits = [_GROUPING.sub("", text) for text in self._bare] if self.numeric else []
        return digits if all(re.fullmatch("[0-9]{1,30}", text) for text in digits) else []

    @cached_property
    def counts_up(self) -> bool:
        return bool(self.digits) and all(int(b) - int(a) == 1 for a, b in pairwise(self.digits))

    @property
    def is_whole(self) -> bool:
        """True if the cells are surely whole numbers. A cell such as 23.456 may be a measurement instead."""
        return self.counts_up or self.digits == self._bare

    @property
    def is_unnamed_first(self) -> bool:
        return self.first and (not self.named or self.name == "column 1")


def may_be_numbered(name: str, first_cells: list[str], first: bool) -> bool:
    """True if a column of numbers could be an ID, judging quickly by its name, place and first cells."""
    if not (first or ID_NAME.search(name)):
        return False
    return bool(Distinct(name, first_cells, numeric=True, prose=False, first=first, named=True).digits)


def is_identifier(column: Distinct) -> bool:
    """True if the column is named like an ID, or holds unique words, row numbers or long serial numbers."""
    rows = len(column.sample)
    if ID_NAME.search(column.name) and (not column.numeric or column.is_whole):
        return True
    if not column.numeric:
        return not column.prose and rows >= _TELLING_ROWS
    is_index = column.is_unnamed_first and column.named  # as pandas writes it
    if column.first and column.counts_up and (is_index or rows >= _COUNTING_ROWS):
        return True
    is_serial = column.is_whole and min(map(len, column.digits)) >= _SERIAL_DIGITS
    return is_serial and column.is_unnamed_first and rows >= _TELLING_ROWS
