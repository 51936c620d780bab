"""The rules that tell a column of IDs. They see only columns whose values nearly all differ."""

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
    name: str
    sample: list[str]
    numeric: bool
    prose: bool
    first: bool  # in its table
    named: bool  # whether the table has a header

    @cached_property
    def _bare(self) -> list[str]:
        return [_ZERO_FRACTION.sub("", text) for text in self.sample]

    @cached_property
    def digits(self) -> list[str]:
        """The cells' digits, if all are whole numbers."""
        digits = [_GROUPING.sub("", text) for text in self._bare] if self.numeric else []
        return digits if all(re.fullmatch("[0-9]{1,30}", text) for text in digits) else []

    @cached_property
    def counts_up(self) -> bool:
        return bool(self.digits) and all(int(b) - int(a) == 1 for a, b in pairwise(self.digits))

    @property
    def is_whole(self) -> bool:
        """23.456 may as well be a measurement."""
        return self.counts_up or self.digits == self._bare

    @property
    def is_unnamed_first(self) -> bool:
        return self.first and (not self.named or self.name == "column 1")


def may_be_numbered(name: str, first_cells: list[str], first: bool) -> bool:
    """A quick test, which every column of numbers that a rule applies to passes."""
    return (first or bool(ID_NAME.search(name))) and bool(
        Distinct(name, first_cells, True, False, first, True).digits
    )


def named_like_an_id(column: Distinct) -> bool:
    return bool(ID_NAME.search(column.name)) and (not column.numeric or column.is_whole)


def long_serial_number(column: Distinct) -> bool:
    if not column.is_unnamed_first or len(column.sample) < _TELLING_ROWS:
        return False
    return column.is_whole and min(map(len, column.digits)) >= _SERIAL_DIGITS


def row_counter(column: Distinct) -> bool:
    telling = len(column.sample) >= _COUNTING_ROWS or (column.is_unnamed_first and column.named)
    return column.first and telling and column.counts_up


def unique_words(column: Distinct) -> bool:
    return not column.numeric and not column.prose and len(column.sample) >= _TELLING_ROWS


def is_identifier(column: Distinct) -> bool:
    return any(rule(column) for rule in (named_like_an_id, long_serial_number, row_counter, unique_words))
