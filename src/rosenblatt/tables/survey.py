"""Deciding what a column holds."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from rosenblatt.formats import dates
from rosenblatt.formats.notes import quoted
from rosenblatt.formats.table import as_text
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.text import TextColumn

_SAMPLE = 5_000
_MANY = 1_000  # categories, past which --hash-bits applies
_ZERO_FRACTION = re.compile(r"[.,]00?$")
_GROUPING = re.compile(r"[.,'\s](?=[0-9]{3}\b)")
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|idx|index|no|nr|row|serial|code|number)\.?$|^id[\W_]|^unnamed: 0$|^#$)"
    r"|[a-z](ID|Id|No|Number)$|(번호|아이디|순번|연번|학번|사번|코드|[가-힣]ID)$"
)


@dataclass
class Roles:
    """What the user says of the columns, each given by name or by number from 1."""

    numeric: Any = ()
    category: Any = ()
    text: Any = ()
    ignore: Any = ()
    scale: bool = True
    match_case: bool = False
    hash_bits: int = 0


@dataclass
class Survey:
    """What one column's cells are like, over all chunks."""

    name: str
    role: str | None
    filled: int = 0
    numbers: int = 0
    dates: int = 0
    strays: int = 0
    stray_words: set[str] = field(default_factory=set)
    first_stray: str = ""
    sample: list[str] = field(default_factory=list)

    def see(self, cells: Cells) -> None:
        self.filled, before = self.filled + int(cells.counts[cells.filled].sum()), self.filled
        start = (
            cells.index[cells.filled[cells.index]][: max(20, _SAMPLE - len(self.sample))]
            if before < _SAMPLE or self.dates
            else cells.index[:0]
        )
        texts = as_text(cells.values.take(start)).to_pylist()
        self.sample += texts[: _SAMPLE - len(self.sample)]
        if self.role in ("category", "text"):
            return
        understood = np.zeros(len(cells.values), bool)
        if self.role is None and any(map(dates.readings, texts[:20])):
            understood = cells.survey_dates()
            self.dates += int(cells.counts[understood].sum())
        if self.role or before < _SAMPLE or self.numbers > 0.3 * before:
            numeric = cells.survey_numbers()
            self.numbers += int(cells.counts[numeric].sum())
            understood |= numeric
        strays = cells.strays(understood)
        self.strays += int(cells.counts[strays].sum())
        if len(strays) and len(self.stray_words) < 10:
            self.stray_words.update(as_text(cells.values.take(strays[:10])).to_pylist())
            self.first_stray = self.first_stray or f"{cells.table.name}, {cells.place(strays[0])}"

    def _mostly(self, count: int) -> bool:
        few = self.strays <= max(1, self.filled / 10) and count >= 2 * self.strays
        # A word or two for "unknown" may fill many cells of a column of measurements.
        markers = len(self.stray_words) <= 2 and count > self.strays and len(set(self.sample)) > 12
        return count > 0 and (few or markers)

    def looks_like_id(self, first: bool, named: bool) -> bool:
        count, sample = len(self.sample), self.sample
        unique = len(set(sample)) >= 0.9 * count and count >= 4
        if self.role or not unique or self.dates > self.filled / 2:
            return False
        if self._mostly(self.numbers):
            sample = [_ZERO_FRACTION.sub("", text) for text in sample]
            digits = [_GROUPING.sub("", text) for text in sample]
            if not all(re.fullmatch("[0-9]{1,30}", text) for text in digits):
                return False
            counting = all(int(b) - int(a) == 1 for a, b in pairwise(digits))
            if digits != sample and not counting:  # 23.456 may as well be a measurement
                return False
            unnamed = first and (not named or self.name == "column 1")
            serial = unnamed and count >= 20 and min(map(len, sample)) >= 5
            return (
                bool(_ID_NAME.search(self.name))
                or serial
                or (first and counting and (count >= 30 or (unnamed and named)))
            )
        return bool(_ID_NAME.search(self.name)) or (count >= 20 and not self._is_prose())

    def _is_prose(self) -> bool:
        counts = Counter(self.sample)
        words = np.mean([len(text.split()) for text in self.sample])
        varied = len(counts) >= min(len(self.sample) / 2, 500)
        unspaced = np.mean(
            [len(text) >= 8 and not text.isascii() and not re.search(r"\d", text) for text in counts]
        )
        return bool(
            words >= 5 or (words >= 2.5 and (varied or len(counts) > 50)) or (varied and unspaced > 0.5)
        )

    def column(self, roles: Roles) -> Column:
        kind = self.role
        if kind == "numeric" and self.filled and not self.numbers:
            raise ValueError(
                f"Column {quoted(self.name)} cannot be numeric: it holds no number ({self.first_stray})."
            )
        if kind is None and self._mostly(self.dates) and self.dates >= 0.99 * self.numbers:
            return DateColumn(self.name)
        if kind == "numeric" or (kind is None and (self._mostly(self.numbers) or not self.filled)):
            return NumberColumn(self.name, roles.scale)
        if kind == "text" or (kind is None and self._is_prose()):
            return TextColumn(self.name, roles.hash_bits)
        many = len(set(self.sample)) > min(_MANY, 2**roles.hash_bits)
        return CategoryColumn(self.name, roles.match_case, roles.hash_bits * many)
