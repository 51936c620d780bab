"""One column of one chunk."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.spelling import dates, numbers
from rosenblatt.formats.table import NO_NUMBER, Chunk, as_text, cell_texts
from rosenblatt.messages import Place
from rosenblatt.tables.style import Style

_PROBE = 512
_MOSTLY_DISTINCT = 0.9
_TOGETHER = 64  # columns


def _tidied(cells: pa.Array, gaps: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    missing = pc.is_in(pc.ascii_lower(cells), gaps)
    return pc.if_else(missing, None, cells) if missing.true_count else cells


def _cleaned(column: pa.Array, gaps: pa.Array) -> pa.Array:
    if not pa.types.is_string(column.type):
        return column
    if len(column) > _PROBE and len(column[:_PROBE].unique()) > _MOSTLY_DISTINCT * _PROBE:
        return _tidied(column, gaps)
    coded = column.dictionary_encode("encode")  # each distinct cell is then read only once
    return pa.DictionaryArray.from_arrays(coded.indices, _tidied(coded.dictionary, gaps), safe=False)


def _clean_together(chunk: Chunk, positions: list[int], gaps: pa.Array) -> None:
    """In short columns, a call to Arrow costs more than its cells do."""
    coded = [chunk.columns[n].dictionary_encode("encode") for n in positions]
    distinct = [own.dictionary for own in coded]
    tidy, start = _tidied(pa.concat_arrays(distinct), gaps), 0
    bare = numbers.as_bare(tidy)
    for n, own, size in zip(positions, coded, map(len, distinct)):
        chunk.columns[n] = pa.DictionaryArray.from_arrays(own.indices, tidy.slice(start, size), safe=False)
        if bare is not None:
            chunk.bare[n] = bare[start : start + size]
        start += size


def _without_codes(column: pa.Array, codes: list[float]) -> pa.Array:
    """Return the column with a gap wherever a cell is one of these numbers."""
    cells = pc.utf8_trim_whitespace(column) if pa.types.is_string(column.type) else column
    is_code = np.isin(numbers.read(cells, "."), codes) | np.isin(numbers.read(cells, ","), codes)
    return pc.if_else(is_code, None, column)


def cleaned(chunk: Chunk) -> Chunk:
    """Return the chunk with its text trimmed and its gaps made null, which is how ``Cells`` wants it."""
    written = chunk.columns
    if codes := chunk.table.options.gap_numbers:
        chunk = replace(
            chunk,
            columns=[
                column if pa.types.is_dictionary(column.type) else _without_codes(column, codes)
                for column in written
            ],
        )
    gaps = pa.array(sorted(chunk.table.options.gaps))
    if len(chunk) > _PROBE or len(chunk.columns) < _TOGETHER:
        return replace(
            chunk, columns=[_cleaned(own, gaps) for own in chunk.columns], written=written, bare={}
        )
    clean = replace(chunk, columns=list(chunk.columns), written=written, bare={})
    texts = [n for n, column in enumerate(chunk.columns) if pa.types.is_string(column.type)]
    for start in range(0, len(texts), _TOGETHER):
        _clean_together(clean, texts[start : start + _TOGETHER], gaps)
    return clean


class Cells:
    """A cleaned column as ``values``, mostly distinct, and for each row the position of its value."""

    def __init__(self, chunk: Chunk, position: int, absent: str = "") -> None:
        """A position of -1 stands for the column ``absent``, which then has only gaps."""
        self.chunk, self.table = chunk, chunk.table
        self._absent, self.bare = position < 0, chunk.bare.get(position)
        self.name = absent if position < 0 else chunk.table.names[position]
        if self.name not in self.table.styles:
            self.table.styles[self.name] = Style(self.table, self.name)
        self.style: Style = self.table.styles[self.name]
        self.values = column = pa.nulls(len(chunk), pa.string()) if position < 0 else chunk.columns[position]
        if pa.types.is_dictionary(column.type):
            self.values, self.index = column.dictionary, column.indices.to_numpy().astype(np.intp)
        else:
            self.index = np.arange(len(column))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.index, minlength=len(self.values))

    @cached_property
    def filled(self) -> np.ndarray:
        if not (self.values.null_count or pa.types.is_floating(self.values.type)):
            return np.ones(len(self.values), bool)
        return ~np.asarray(self.values.is_null(nan_is_null=True))

    def rows_of(self, values: np.ndarray) -> int:
        """How many rows hold the values that this mask picks."""
        return len(self.index) if values.all() else int(self.counts[values].sum())

    @property
    def filled_rows(self) -> int:
        return self.rows_of(self.filled)

    def first_filled(self, count: int) -> np.ndarray:
        """The values of the first rows that have one."""
        return (self.index if self.filled.all() else self.index[self.filled[self.index]])[:count].copy()

    def head(self, count: int) -> pa.Array:
        """The first values. Of many they are a copy, so that the rest need not stay in memory."""
        return (
            pa.concat_arrays([self.values[:count]]) if len(self.values) > 2 * count else self.values[:count]
        )

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The distinct texts, "" for a gap, and each row's position among them."""
        coded = self.values.dictionary_encode("encode")
        return as_text(coded.dictionary).fill_null("").to_pylist(), coded.indices.to_numpy()[self.index]

    def texts(self) -> list[str]:
        """Of the values."""
        return as_text(self.values).fill_null("").to_pylist()

    def tally(self) -> dict[str, int]:
        texts, index = self.distinct()
        counts: dict[str, int] = {}
        for text, count in zip(texts, np.bincount(index, minlength=len(texts)).tolist()):
            if count:
                counts[text] = counts.get(text, 0) + count
        return counts

    def place(self, value: int) -> Place:
        """The first cell that holds this value."""
        (text,) = cell_texts(self.values, np.array([value]))
        return self.chunk.at(int((self.index == value).argmax())).showing(text)

    def _record(self, understood: np.ndarray, shown: dict[str, int], signs: dict[str, Place]) -> np.ndarray:
        signs.update({sign: self.place(at) for sign, at in shown.items() if sign not in signs})
        return understood

    def survey_numbers(self) -> np.ndarray:
        """Which values are numbers. The style learns from them."""
        return self._record(*numbers.survey(self.values, self.bare), self.style.number_signs)

    def survey_dates(self) -> np.ndarray:
        return self._record(*dates.survey(as_text(self.values)), self.style.date_signs)

    def strays(self, understood: np.ndarray) -> np.ndarray:
        """The positions of the values that are neither understood nor a way to write a gap."""
        if understood.all():
            return self.index[:0]
        odd = np.flatnonzero(self.filled & ~understood & (self.counts > 0))
        if not len(odd):
            return odd
        return odd[~np.asarray(pc.is_in(pc.ascii_lower(as_text(self.values.take(odd))), pa.array(NO_NUMBER)))]

    def note(self, kind: str, values: np.ndarray, warning: bool = False) -> None:
        """Count the rows that hold these values."""
        if len(values) and not self._absent:
            self.table.notes.count(
                kind, self.style.place, self.counts[values].sum(), self.place(values[0]), warning=warning
            )
