"""Deciding what a column holds."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rosenblatt.formats import clock, dates, names, numbers
from rosenblatt.formats.rules import first_rule
from rosenblatt.formats.table import as_text
from rosenblatt.messages import Place, Refusal
from rosenblatt.tables import identifiers
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.text import TextColumn

_SAMPLE = 5_000
_MANY = 1_000  # categories, past which --hash-bits applies
_DATE_PROBE = 20  # cells of a chunk that are tried as dates
_HOPEFUL_SHARE = 0.3  # of numbers so far, under which a column's later cells are not tried as numbers
_STRAY_SHARE = 0.1
_STRAY_WORDS = 10  # that are kept
_MEASURED_VALUES = 12  # more different values than this are measurements, not codes
_DISTINCT_SHARE, _DISTINCT_ROWS = 0.9, 4
_SENTENCE_WORDS, _PHRASE_WORDS = 5, 2.5  # on average, in a cell
_MANY_PHRASES, _VARIED_CELLS = 50, 500
_TITLES, _TITLE_WORDS = 20, 1.5  # different cells, and their words on average
_COMMON_WORD, _COMMON_SHARE = 3, 0.8  # cells that have it, and such words' share
_SERIALS, _RECENT_SERIALS = (10_000, 60_000), (36_526, 49_310)  # 1927 to 2064, and 2000 to 2035
_DATE_NAME = re.compile(r"date|day|birth|since|_(at|on)$|일$|일자|일시|날짜", re.I)
_UNSPACED_CHARACTERS = 8  # of a text in a script that needs few spaces


@dataclass(frozen=True)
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
    declared: str | None = None  # by the source
    filled: int = 0
    numbers: int = 0
    dates: int = 0
    clocks: int = 0
    strays: int = 0
    typed_times: bool = False  # the source is a workbook or frame, not text
    stray_words: set[str] = field(default_factory=set)
    first_stray: Place | None = None
    sample: list[str] = field(default_factory=list)

    def see(self, cells: Cells) -> None:
        self.filled, before = self.filled + int(cells.counts[cells.filled].sum()), self.filled
        start = cells.index[:0]
        if before < _SAMPLE or self.dates or self.clocks:
            start = cells.index[cells.filled[cells.index]][: max(_DATE_PROBE, _SAMPLE - len(self.sample))]
        texts = as_text(cells.values.take(start)).to_pylist()
        self.sample += texts[: _SAMPLE - len(self.sample)]
        if self.role in ("category", "text"):
            return
        understood = np.zeros(len(cells.values), bool)
        if self.role is None and any(map(dates.readings, texts[:_DATE_PROBE])):
            understood = cells.survey_dates()
            self.dates += int(cells.counts[understood].sum())
        if any(clock.seconds(text) is not None for text in texts[:_DATE_PROBE]):
            times = ~np.isnan(clock.read(cells.values))
            self.clocks += int(cells.counts[times].sum())
            self.typed_times = cells.table.unit == "row"
            if self.clocks > self.filled / 2:
                understood |= times
        if self.role or before < _SAMPLE or self.numbers > _HOPEFUL_SHARE * before:
            numeric = cells.survey_numbers()
            self.numbers += int(cells.counts[numeric].sum())
            understood |= numeric
        strays = cells.strays(understood)
        self.strays += int(cells.counts[strays].sum())
        if len(strays) and len(self.stray_words) < _STRAY_WORDS:
            self.stray_words.update(as_text(cells.values.take(strays[:_STRAY_WORDS])).to_pylist())
            self.first_stray = self.first_stray or cells.place(strays[0]).within(cells.table.name)

    def _mostly(self, count: int) -> bool:
        few = self.strays <= max(1, self.filled * _STRAY_SHARE) and count >= 2 * self.strays
        # A word or two for "unknown" may fill many cells of a column of measurements.
        markers = (
            len(self.stray_words) <= 2 and count > self.strays and len(set(self.sample)) > _MEASURED_VALUES
        )
        return count > 0 and (few or markers)

    def _shares_words(self) -> bool:
        """Titles are made of the same few words again and again. Names and IDs are not."""
        cells = [text.casefold().split() for text in set(self.sample)]
        words = Counter(word for cell in cells for word in cell)
        common = sum(count for word, count in words.items() if count >= _COMMON_WORD and word.isalpha())
        return words.total() >= _TITLE_WORDS * len(cells) and common >= _COMMON_SHARE * words.total()

    @property
    def is_padded_code(self) -> bool:
        """Such as postcodes: digits of one length, some with a leading 0, that repeat."""
        cells = set(self.sample)
        digits = all(text.isdecimal() for text in cells) and len(set(map(len, cells))) == 1
        padded = digits and any(text[0] == "0" and len(text) > 1 for text in cells)
        return padded and len(cells) <= len(self.sample) / 2

    def _holds_numbers(self) -> bool:
        cells = set(self.sample)
        quoted_codes = len(cells) <= _MEASURED_VALUES and any(names.unquoted(text) != text for text in cells)
        if self.declared == "no number" or quoted_codes or self.is_padded_code:
            return False
        return self._mostly(self.numbers) or not self.filled

    def holds_date_serials(self) -> bool:
        """Excel's count of days, which is what a date becomes when its format is lost."""
        low, high = _SERIALS if _DATE_NAME.search(self.name) else _RECENT_SERIALS
        if not self._mostly(self.numbers) or not low <= (numbers.value_of(self.sample[0]) or 0) <= high:
            return False
        values = [numbers.value_of(text) for text in set(self.sample)]
        return len(values) > _MEASURED_VALUES and all(
            value is None or low <= value <= high for value in values
        )

    def _holds_times(self) -> bool:
        """In text, a few times such as 09:00 and 13:00 name shifts."""
        varied = self.role or self.typed_times or len(set(self.sample)) > _MEASURED_VALUES
        return bool(varied) and self.clocks > self.numbers and self._mostly(self.clocks)

    def looks_like_id(self, first: bool, named: bool) -> bool:
        count = len(self.sample)
        distinct = len(set(self.sample)) >= _DISTINCT_SHARE * count and count >= _DISTINCT_ROWS
        if self.role or self.declared == "text":
            return False
        if self.declared == "id":
            return True
        if not distinct or max(self.dates, self.clocks) > self.filled / 2:
            return False
        numeric = self._mostly(self.numbers)
        column = identifiers.Distinct(
            self.name, self.sample, numeric, not numeric and self._is_prose(), first, named
        )
        return first_rule(identifiers.ID_RULES, column) is not None

    def _is_prose(self) -> bool:
        cells = set(self.sample)
        words = np.mean([len(text.split()) for text in self.sample])
        varied = len(cells) >= min(len(self.sample) / 2, _VARIED_CELLS)
        if words >= _SENTENCE_WORDS or (words >= _PHRASE_WORDS and (varied or len(cells) > _MANY_PHRASES)):
            return True
        if varied and len(cells) >= _TITLES and self._shares_words():
            return True
        unspaced = [
            len(text) >= _UNSPACED_CHARACTERS and not text.isascii() and not re.search(r"\d", text)
            for text in cells
        ]
        return bool(varied and np.mean(unspaced) > 0.5)

    def column(self, roles: Roles) -> Column:
        kind = self.role or ("text" if self.declared == "text" else None)
        if kind in (None, "numeric") and self._holds_times():
            return NumberColumn(self.name, clock=True)
        if kind == "numeric" and self.filled and not self.numbers:
            raise Refusal("not_numeric", name=self.name, first=self.first_stray or "-")
        if kind is None and self._mostly(self.dates) and self.dates >= 0.99 * self.numbers:
            return DateColumn(self.name)
        if kind == "numeric" or (kind is None and self._holds_numbers()):
            return NumberColumn(self.name)
        if kind == "text" or (kind is None and self._is_prose()):
            return TextColumn(self.name, roles.hash_bits)
        many = len(set(self.sample)) > min(_MANY, 2**roles.hash_bits)
        return CategoryColumn(self.name, roles.match_case, roles.hash_bits if many else 0)
