"""Deciding whether a column holds numbers, dates, times, categories, text or IDs."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from rosenblatt.formats.spelling import clock, dates, numbers, periods, zones
from rosenblatt.formats.table import as_text, cell_texts
from rosenblatt.messages import Place, Refusal
from rosenblatt.tables import date_survey, identifiers, personal
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import CategoryColumn, Column, DateColumn, NumberColumn
from rosenblatt.tables.prose import is_prose
from rosenblatt.tables.text import TextColumn

_SAMPLE_CELLS = 5_000  # the first filled cells, which are kept for the rules that look at text
_PROBE_CELLS = 20  # a slow test is tried on this many cells before it is run on all
_MAYBE_DATE_OR_TIME = re.compile(r"(?m)^(?![-+]?\d{0,7}(\.\d*)?$)")  # a line that is no short plain number
_MIN_NUMBER_SHARE = 0.3  # with fewer numbers so far, the cells after the sample are not tried as numbers
_MAX_STRAY_SHARE = 0.1  # of a column of numbers, dates or times, the part that may fail to parse
_KEPT_STRAY_WORDS = 10  # enough to tell one or two words for "unknown" from free text
_MAX_CODES = 12  # a column with more distinct values holds measurements, not codes
_MIN_DATES_PER_NUMBER = 0.99  # 20240305 is both a date and a number, so nearly all numbers must be dates
_MAX_UNHASHED_CATEGORIES = 1_000  # --hash-bits applies only to a column with more

# A column may hold IDs if its sample has at least _MIN_ID_ROWS cells, and _MIN_ID_SHARE of them differ.
_MIN_ID_ROWS = 4
_MIN_ID_SHARE = 0.9

_CHOICE_LIST = re.compile(r"[1-9]\d?([,;| ] ?[1-9]\d?)*")  # such as "2,5", from a questionnaire
_MIN_CHOICE_LISTS = 4  # fewer different lists may be decimal numbers that look like lists by chance
_NAME_OR_NUMBER = re.compile(r"'.+'|\d ?([dc]r|-)", re.I)  # such as Weka's '1', a car's 4DR and the grade 2-


@dataclass(frozen=True)
class Roles:
    """The user's choices on how to read columns, which override what would be inferred.

    ``numeric``, ``category``, ``text`` and ``ignore`` each hold one column or several, given by name or by
    number from 1.
    """

    numeric: Any = ()
    category: Any = ()
    text: Any = ()
    ignore: Any = ()
    scale: bool = True  # standardise the numbers
    match_case: bool = False  # keep categories apart that differ only in letter case
    hash_bits: int = 0  # if above 0, hash n-grams and large sets of categories to this many bits


class _SampledChunk(NamedTuple):
    """The part of a column's sample that came from one chunk. Its cell i is ``values[positions[i]]``."""

    values: pa.Array
    positions: np.ndarray


def _are_digits_of_one_length(cells: Collection[str]) -> bool:
    return all(map(str.isdecimal, cells)) and len(set(map(len, cells))) == 1


@dataclass
class Survey:
    """Counts the kinds of cells in one column, and decides from them what type the column has.

    Pass every chunk to ``see`` before calling any other method, since their answers are cached.
    """

    name: str
    role: str | None  # the type that the user chose: "numeric", "category" or "text"
    declared: str | None = None  # what the file's own metadata says: "id", "text" or "no number"
    filled: int = 0  # the cells that are not gaps
    numbers: int = 0
    dates: int = 0
    serials: int = 0  # among dates, the cells that are Excel's day numbers
    clocks: int = 0  # the cells that are times of day or durations
    strays: int = 0  # the filled cells that are no number, date or time
    typed_times: bool = False  # the times come from a workbook or frame, not from a text file
    stray_words: set[str] = field(default_factory=set)
    first_stray: Place | None = None
    first_cells: list[str] = field(default_factory=list)  # the first few filled cells, for quick tests
    sampled_chunks: list[_SampledChunk] = field(default_factory=list)

    def see(self, cells: Cells) -> None:
        """Add one chunk's cells to the counts of numbers, dates, times and strays, and to the sample."""
        filled_before = self.filled
        self.filled += cells.filled_rows
        is_sampling = filled_before < _SAMPLE_CELLS
        probe: list[str] = []
        if is_sampling or self.dates or self.clocks:
            probe = self._take_sample(cells, _SAMPLE_CELLS - filled_before)
        if self.role in ("category", "text"):
            return
        is_parsed = np.zeros(len(cells.values), bool)
        if probe and _MAYBE_DATE_OR_TIME.search("\n".join(probe)):
            is_parsed = self._count_dates_and_times(cells, probe)
        if self.role or is_sampling or self.numbers > _MIN_NUMBER_SHARE * filled_before:
            is_number = cells.survey_numbers()
            self.numbers += cells.count_rows(is_number)
            is_parsed |= is_number
        self._count_strays(cells, is_parsed)

    def _take_sample(self, cells: Cells, wanted: int) -> list[str]:
        """Add up to ``wanted`` of a chunk's non-empty cells to the column's sample.

        Return the chunk's first few non-empty cells as text, even if ``wanted`` is 0 or less.
        """
        positions = cells.first_filled(max(_PROBE_CELLS, wanted))
        probe = cell_texts(cells.values, positions[:_PROBE_CELLS])
        if not self.first_cells:
            self.first_cells = probe
        if wanted > 0 and len(positions):
            values = cells.head(int(positions.max()) + 1)
            self.sampled_chunks.append(_SampledChunk(values, positions[:wanted]))
        return probe

    def _count_dates_and_times(self, cells: Cells, probe: list[str]) -> np.ndarray:
        """Count a chunk's dates and times, and return a mask of them over ``cells.values``.

        Each kind is looked for only if ``probe``, the chunk's first few cells, has an example of it.
        """
        is_parsed = np.zeros(len(cells.values), bool)
        if self.role is None and any(dates.readings(text) or periods.read(text) for text in probe):
            is_parsed = cells.survey_dates()
            others = cells.unparsed(is_parsed)
            texts = cell_texts(cells.values, others)
            is_parsed[others] = [periods.read(text) is not None for text in texts]
            self.dates += cells.count_rows(is_parsed)
            is_serial = np.array([dates.from_serial(text) is not None for text in texts], bool)
            self.serials += int(cells.counts[others[is_serial]].sum())
        if any(clock.seconds(text) is not None for text in probe):
            is_time = ~np.isnan(clock.read(cells.values))
            self.clocks += cells.count_rows(is_time)
            self.typed_times = cells.table.unit == "row"
            if self.clocks > self.filled / 2:
                is_parsed |= is_time
        return is_parsed

    def _count_strays(self, cells: Cells, is_parsed: np.ndarray) -> None:
        """Count a chunk's filled cells that are outside the mask ``is_parsed``, and keep a few examples."""
        unparsed = cells.unparsed(is_parsed)
        if not len(unparsed):
            return
        self.strays += int(cells.counts[unparsed].sum())
        if len(self.stray_words) < _KEPT_STRAY_WORDS:
            self.stray_words.update(cell_texts(cells.values, unparsed[:_KEPT_STRAY_WORDS]))
        if self.first_stray is None:
            self.first_stray = cells.place(unparsed[0]).within(cells.table.name)

    @cached_property
    def sample(self) -> list[str]:
        """The column's first filled cells as text. It is made on demand, since numbers seldom need it."""
        sample: list[str] = []
        for values, positions in self.sampled_chunks:
            texts = np.array(as_text(values).to_pylist(), object)
            sample.extend(texts[positions])
        return sample

    @cached_property
    def _sample_counts(self) -> Counter:
        return Counter(self.sample)

    def _has_many_values(self) -> bool:
        """Return whether the sample has too many distinct values to be a set of codes."""
        return len(self._sample_counts) > _MAX_CODES

    def _all_sampled_match(self, pattern: re.Pattern) -> bool:
        """Return whether every sampled cell matches the pattern. The first few are tried first, for speed."""
        if not all(map(pattern.fullmatch, self.first_cells)):
            return False
        return all(map(pattern.fullmatch, self._sample_counts))

    def _outweighs_strays(self, parsed: int) -> bool:
        """Return whether a column can take the type as which ``parsed`` of its cells were read.

        It can if the cells that failed to parse, the "strays", are few, or are only a word or two for
        "unknown".
        """
        has_few_strays = self.strays <= max(1, self.filled * _MAX_STRAY_SHARE)
        if parsed and has_few_strays and parsed >= 2 * self.strays:
            return True
        # A word or two for "unknown" may fill many cells of a column of measurements.
        return len(self.stray_words) <= 2 and parsed > self.strays and self._has_many_values()

    @property
    def is_padded_code(self) -> bool:
        """Whether the cells look like postcodes: digits of one length that repeat, some with a leading 0."""
        if not _are_digits_of_one_length(self.first_cells) or len(self.first_cells[0]) == 1:
            return False
        distinct = self._sample_counts
        is_padded = _are_digits_of_one_length(distinct) and any(text[0] == "0" for text in distinct)
        return is_padded and len(distinct) <= len(self.sample) / 2

    @cached_property
    def choice_lists(self) -> list[str]:
        """The cells like "2,5" that list several answers to a question, or [] if they may be decimals."""
        if not self._all_sampled_match(_CHOICE_LIST):
            return []
        choices_in = {text: list(map(int, re.findall(r"\d+", text))) for text in self._sample_counts}
        lists = {text: choices for text, choices in choices_in.items() if len(choices) > 1}
        are_increasing = all(choices == sorted(set(choices)) for choices in lists.values())
        if len(lists) < _MIN_CHOICE_LISTS or not are_increasing:
            return []
        first_choices = {choices[0] for choices in choices_in.values()}
        last_choices = {choices[-1] for choices in lists.values()}
        # Every choice but the highest also starts some cell, which the digits of a fraction need not do.
        if len(last_choices) > 1 and max(last_choices) <= max(first_choices) + 1:
            return list(lists)
        return []

    def _holds_numbers(self) -> bool:
        """Return whether the column holds quantities, and not codes or names. An empty column counts."""
        if self.declared == "no number":
            return False
        may_be_names = any(map(_NAME_OR_NUMBER.fullmatch, self.first_cells))
        if may_be_names and not self._has_many_values():
            return False
        if not self._outweighs_strays(self.numbers):
            return self.filled == 0
        return not self.is_padded_code and not self.choice_lists

    def _is_in_accounting_form(self) -> bool:
        """Return whether the column is written as accountants do, so that a lone dash means 0.

        It is if it has placeholders such as dashes, negative amounts in brackets, and no cell that spells a
        zero.
        """
        has_placeholders = self.numbers + self.strays < self.filled
        if not has_placeholders:
            return False
        values = {text: numbers.value_of(text) for text in self._sample_counts}
        has_brackets = any("(" in text and value is not None for text, value in values.items())
        return has_brackets and 0 not in values.values()

    def _holds_dates(self) -> bool:
        """Return whether enough cells are dates or periods, such as "2024-Q3", to make this a date column.

        Excel's serial day numbers count too, unless they outnumber the written dates.
        """
        if self.dates < self.serials:
            return False
        count = self.dates + self.serials
        return self._outweighs_strays(count) and count >= _MIN_DATES_PER_NUMBER * self.numbers

    def _spelled_date_column(self) -> DateColumn | None:
        """Return an untrained column for cells written as dates or periods, with their time zone.

        Return None for cells like Mar-10 that turn out to be days without a year.
        """
        texts = list(self._sample_counts)
        found = [period for period in map(periods.read, texts) if period]
        if len(found) > len(texts) / 2:
            if date_survey.are_days_without_year(texts):
                return None
            return DateColumn(self.name, period=found[0].kind, example=found[0].match.string)
        if not any(map(dates.zone_text, self.first_cells)):
            return DateColumn(self.name)
        days = np.array([next(iter(dates.readings(text).values()), np.nan) for text in texts])
        return DateColumn(self.name, zone=zones.zone_of(texts, days))

    def _numeric_date_column(self) -> DateColumn | None:
        """Return the column for numbers that are months or Excel's days, or None if they are only numbers."""
        example = next(filter(numbers.is_number, self.first_cells), "")
        if periods.NUMERIC_MONTH.fullmatch(example):
            point_one = date_survey.point_one_of_months(self.name, self._sample_counts)
            if point_one is not None:
                return DateColumn(self.name, period="month", example=example, point_one=point_one)
        if dates.from_serial(example) is not None and date_survey.are_serials(self.name, self._sample_counts):
            return DateColumn(self.name, example=example)
        return None

    @cached_property
    def _date_column(self) -> DateColumn | None:
        """The untrained column for the cells if they are dates, and else None."""
        if self._holds_dates():
            return self._spelled_date_column()
        if self._outweighs_strays(self.numbers):
            return self._numeric_date_column()
        return None

    def _holds_times(self) -> bool:
        """Return whether the column measures time. In a text file, a few times like 09:00 are categories."""
        if self.clocks <= self.numbers or not self._outweighs_strays(self.clocks):
            return False
        return bool(self.role) or self.typed_times or self._has_many_values()

    @cached_property
    def is_personal(self) -> bool:
        """Whether the cells look like people's names or account numbers."""
        if self.role or self.declared == "text" or not self.filled or self._date_column:
            return False
        if not self.numbers:
            return personal.are_names(self.name, self.sample)
        are_long = all(len(text) > 4 and text.isdecimal() for text in self.first_cells)  # a quick test
        return are_long and personal.are_account_numbers(self.name, self.sample)

    def looks_like_id(self, is_first: bool, has_header: bool) -> bool:
        """Return whether the column only identifies rows, so that a model should leave it out.

        ``is_first`` says that it is its table's first column, and ``has_header`` that the table has a header.
        """
        if self.role or self.declared == "text":
            return False
        if self.declared == "id":
            return True
        is_numeric = self._outweighs_strays(self.numbers)
        if is_numeric and not identifiers.may_be_numeric_id(self.name, self.first_cells, is_first):
            return False
        rows = len(self.sample)
        is_nearly_unique = rows >= _MIN_ID_ROWS and len(self._sample_counts) >= _MIN_ID_SHARE * rows
        is_date_or_time = max(self.dates, self.clocks) > self.filled / 2
        if not is_nearly_unique or is_date_or_time or self._date_column:
            return False
        holds_prose = not is_numeric and is_prose(self._sample_counts)
        candidate = identifiers.IdCandidate(
            self.name, self.sample, is_numeric, holds_prose, is_first, has_header
        )
        return identifiers.is_identifier(candidate)

    def column(self, roles: Roles) -> Column:
        """Return an untrained column of the type that the user chose, or else that the cells suggest."""
        if self.role == "numeric":
            return self._number_column()
        if self.role == "category":
            return self._category_column(roles)
        if self.role == "text" or self.declared == "text":
            return TextColumn(self.name, roles.hash_bits)
        if self._holds_times():
            return NumberColumn(self.name, clock=True)
        date_column = self._date_column
        if date_column:
            return date_column
        if self._holds_numbers():
            return NumberColumn(self.name, zero_dashes="all" if self._is_in_accounting_form() else "money")
        if is_prose(self._sample_counts):
            return TextColumn(self.name, roles.hash_bits)
        return self._category_column(roles)

    def _number_column(self) -> NumberColumn:
        """Return an untrained column for cells that the user calls numeric. Refuse them if none is."""
        if self._holds_times():
            return NumberColumn(self.name, clock=True)
        if self.filled and not self.numbers:
            raise Refusal("not_numeric", name=self.name, first=self.first_stray or "-")
        return NumberColumn(self.name, keeps_strays=True)

    def _category_column(self, roles: Roles) -> CategoryColumn:
        """Return an untrained column of categories, which is hashed if the user asks and it has very many."""
        bits = roles.hash_bits
        if bits and len(self._sample_counts) > min(_MAX_UNHASHED_CATEGORIES, 2**bits):
            return CategoryColumn(self.name, roles.match_case, bits)
        return CategoryColumn(self.name, roles.match_case)
