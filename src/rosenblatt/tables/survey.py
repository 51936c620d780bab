"""Deciding whether a column holds numbers, dates, times, categories, text or IDs."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.formats.spelling import clock, dates, numbers
from rosenblatt.formats.table import as_text, cell_texts
from rosenblatt.messages import Place, Refusal
from rosenblatt.tables import identifiers
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.text import TextColumn

_SAMPLE = 5_000
_MANY = 1_000  # categories, past which --hash-bits applies
_PROBE = 20  # cells that are tried before all are
_MAYBE_MOMENT = re.compile(r"(?m)^(?![-+]?\d{0,7}(\.\d*)?$)")  # a line that is no short bare number
_HOPEFUL_SHARE = 0.3  # of numbers so far, under which a column's later cells are not tried as numbers
_UNPARSED_SHARE = 0.1
_UNPARSED_WORDS = 10  # that are kept
_MEASURED_VALUES = 12  # more different values than this are measurements, not codes
_DISTINCT_SHARE = 0.9
_DISTINCT_ROWS = 4
_SENTENCE_WORDS, _PHRASE_WORDS = 5, 2.5  # on average, in a cell
_MANY_PHRASES = 50
_VARIED_CELLS = 500
_TITLES, _TITLE_WORDS = 20, 1.5  # different cells, and their words on average
_COMMON_WORD, _COMMON_SHARE = 3, 0.8  # cells that have it, and such words' share
_UNSPACED_CHARACTERS = 8  # of a text in a script that needs few spaces
_CHOICES = re.compile(r"[1-9]\d?([,;| ] ?[1-9]\d?)*")
_CHOICE_LISTS = 4
_NAME_OR_NUMBER = re.compile(r"'.+'|\d ?([dc]r|-)", re.I)  # such as Weka's '1', a car's 4DR and the grade 2-
_SERIALS, _RECENT_SERIALS = (10_000, 60_000), (36_526, 49_310)  # 1927 to 2064, and 2000 to 2035
_YEAR_MONTH = re.compile(r"(19|20)\d\d\.([1-9]|1[0-2])")
_DATE_NAME = re.compile(r"date|day|birth|since|_(at|on)$|일$|일자|일시|날짜", re.I)


@dataclass(frozen=True)
class Roles:
    """The roles that the user gives to columns, each named by its name or by its number from 1."""

    numeric: Any = ()
    category: Any = ()
    text: Any = ()
    ignore: Any = ()
    scale: bool = True
    match_case: bool = False
    hash_bits: int = 0


class _Piece(NamedTuple):
    values: pa.Array
    rows: np.ndarray  # each sampled row's position among the values


@dataclass
class Survey:
    """Counts what kinds of cells a column has. It must ``see`` every chunk before it is asked anything."""

    name: str
    role: str | None
    declared: str | None = None  # by the source
    filled: int = 0
    numbers: int = 0
    dates: int = 0
    clocks: int = 0
    strays: int = 0  # the filled cells that are no number, date or time
    typed_times: bool = False  # the source is a workbook or frame, not text
    unparsed_words: set[str] = field(default_factory=set)
    first_stray: Place | None = None
    first_cells: list[str] = field(default_factory=list)
    pieces: list[_Piece] = field(default_factory=list)  # the sample, as each chunk gave it

    def see(self, cells: Cells) -> None:
        before = self.filled
        self.filled = self.filled + cells.filled_rows
        probe: list[str] = []
        if before < _SAMPLE or self.dates or self.clocks:
            start = cells.first_filled(max(_PROBE, _SAMPLE - before))
            probe = cell_texts(cells.values, start[:_PROBE])
            self.first_cells = self.first_cells or probe
            if before < _SAMPLE and len(start):
                self.pieces.append(_Piece(cells.head(int(start.max()) + 1), start[: _SAMPLE - before]))
        if self.role in ("category", "text"):
            return
        understood = np.zeros(len(cells.values), bool)
        if probe and _MAYBE_MOMENT.search("\n".join(probe)):
            understood = self._see_moments(cells, probe, understood)
        if self.role or before < _SAMPLE or self.numbers > _HOPEFUL_SHARE * before:
            numeric = cells.survey_numbers()
            self.numbers += cells.rows_of(numeric)
            understood |= numeric
        unparsed = cells.unparsed(understood)
        if len(unparsed):
            self.strays += int(cells.counts[unparsed].sum())
            if len(self.unparsed_words) < _UNPARSED_WORDS:
                self.unparsed_words.update(cell_texts(cells.values, unparsed[:_UNPARSED_WORDS]))
                self.first_stray = self.first_stray or cells.place(unparsed[0]).within(cells.table.name)

    def _see_moments(self, cells: Cells, probe: list[str], understood: np.ndarray) -> np.ndarray:
        if self.role is None and any(map(dates.readings, probe)):
            understood = cells.survey_dates()
            self.dates += cells.rows_of(understood)
        if any(clock.seconds(text) is not None for text in probe):
            times = ~np.isnan(clock.read(cells.values))
            self.clocks += cells.rows_of(times)
            self.typed_times = cells.table.unit == "row"
            if self.clocks > self.filled / 2:
                understood |= times
        return understood

    @cached_property
    def sample(self) -> list[str]:
        """The first filled cells as text. It is made on demand, since columns of numbers seldom need it."""
        texts = (np.array(as_text(piece.values).to_pylist(), object)[piece.rows] for piece in self.pieces)
        return list(chain.from_iterable(texts))

    @cached_property
    def _counts(self) -> Counter:
        return Counter(self.sample)

    def _mostly(self, count: int) -> bool:
        if count and self.strays <= max(1, self.filled * _UNPARSED_SHARE) and count >= 2 * self.strays:
            return True
        # A word or two for "unknown" may fill many cells of a column of measurements.
        return len(self.unparsed_words) <= 2 and count > self.strays and len(self._counts) > _MEASURED_VALUES

    def _shares_words(self) -> bool:
        """True if the cells reuse the same few words, as titles do and as names and IDs do not."""
        words = Counter(word for text in self._counts for word in text.casefold().split())
        common = sum(count for word, count in words.items() if count >= _COMMON_WORD and word.isalpha())
        return words.total() >= _TITLE_WORDS * len(self._counts) and common >= _COMMON_SHARE * words.total()

    @property
    def is_padded_code(self) -> bool:
        """True if the cells are repeating digits of one length, some with a leading 0, as postcodes are."""

        def alike(cells: Collection[str]) -> bool:
            return all(map(str.isdecimal, cells)) and len(set(map(len, cells))) == 1

        if not alike(self.first_cells) or len(self.first_cells[0]) == 1:
            return False
        padded = alike(self._counts) and any(text[0] == "0" for text in self._counts)
        return padded and len(self._counts) <= len(self.sample) / 2

    @cached_property
    def choice_lists(self) -> list[str]:
        """The cells such as "2,5" that list a survey's choices, or [] if they are decimal numbers."""
        if not (all(map(_CHOICES.fullmatch, self.first_cells)) and all(map(_CHOICES.fullmatch, self.sample))):
            return []
        choices = {text: list(map(int, re.findall(r"\d+", text))) for text in self._counts}
        lists = {text: listed for text, listed in choices.items() if len(listed) > 1}
        if len(lists) < _CHOICE_LISTS or any(listed != sorted(set(listed)) for listed in lists.values()):
            return []
        firsts = {listed[0] for listed in choices.values()}
        lasts = {listed[-1] for listed in lists.values()}
        # Every choice but the highest also starts some cell, which the digits of a fraction need not do.
        return list(lists) if len(lasts) > 1 and max(lasts) <= max(firsts) + 1 else []

    def _holds_numbers(self) -> bool:
        may_be_names = any(map(_NAME_OR_NUMBER.fullmatch, self.first_cells))
        if self.declared == "no number" or (may_be_names and len(self._counts) <= _MEASURED_VALUES):
            return False
        if not self._mostly(self.numbers):
            return not self.filled
        return not (self.is_padded_code or self.choice_lists)

    def holds_date_serials(self) -> bool:
        """True if the numbers look like Excel's day counts, which dates become if their format is lost."""
        low, high = _SERIALS if _DATE_NAME.search(self.name) else _RECENT_SERIALS
        if not self._mostly(self.numbers) or not low <= (numbers.value_of(self.first_cells[0]) or 0) <= high:
            return False
        in_range = all(value is None or low <= value <= high for value in map(numbers.value_of, self._counts))
        return in_range and len(self._counts) > _MEASURED_VALUES

    def confused_months(self) -> tuple[str, str] | None:
        """Return two cells such as 2021.1 and 2021.10, if all cells are years with months."""
        if not (
            all(map(_YEAR_MONTH.fullmatch, self.first_cells))
            and all(map(_YEAR_MONTH.fullmatch, self._counts))
        ):
            return None
        return next(((text, text + "0") for text in self._counts if text + "0" in self._counts), None)

    def _holds_times(self) -> bool:
        """True if the column measures time. In a text file, a few times such as 09:00 name shifts instead."""
        if self.clocks <= self.numbers or not self._mostly(self.clocks):
            return False
        return bool(self.role) or self.typed_times or len(self._counts) > _MEASURED_VALUES

    def looks_like_id(self, first: bool, named: bool) -> bool:
        if self.role or self.declared == "text":
            return False
        if self.declared == "id":
            return True
        numeric = self._mostly(self.numbers)
        if numeric and not identifiers.may_be_numbered(self.name, self.first_cells, first):
            return False
        count = len(self.sample)
        distinct = len(self._counts) >= _DISTINCT_SHARE * count and count >= _DISTINCT_ROWS
        if not distinct or max(self.dates, self.clocks) > self.filled / 2:
            return False
        prose = not numeric and self._is_prose()
        column = identifiers.Distinct(self.name, self.sample, numeric, prose, first, named)
        return identifiers.is_identifier(column)

    def _is_prose(self) -> bool:
        cells = self._counts
        if not cells:
            return False
        words = sum(len(text.split()) * count for text, count in cells.items()) / len(self.sample)
        varied = len(cells) >= min(len(self.sample) / 2, _VARIED_CELLS)
        if words >= _SENTENCE_WORDS or (words >= _PHRASE_WORDS and (varied or len(cells) > _MANY_PHRASES)):
            return True
        if not varied:
            return False
        unspaced = sum(
            len(text) >= _UNSPACED_CHARACTERS and not text.isascii() and not re.search(r"\d", text)
            for text in cells
        )
        return unspaced > len(cells) / 2 or (len(cells) >= _TITLES and self._shares_words())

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
        hashed = roles.hash_bits and len(self._counts) > min(_MANY, 2**roles.hash_bits)
        return CategoryColumn(self.name, roles.match_case, roles.hash_bits if hashed else 0)
