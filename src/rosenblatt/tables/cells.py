"""Cleaning a chunk's cells, and looking at the cells of one of its columns."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.spelling import dates, numbers
from rosenblatt.formats.table import NO_NUMBER, Chunk, as_text, cell_texts, text_of
from rosenblatt.messages import Place
from rosenblatt.tables.style import Style

_PROBE = 512
_FEW_CELLS = 64  # Python goes through so many in the time of one call to Arrow
_MOSTLY_DISTINCT = 0.9
_TOGETHER = 64  # columns


def _tidied(cells: pa.Array, gaps: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    missing = pc.is_in(pc.ascii_lower(cells), gaps)
    return pc.if_else(missing, None, cells) if missing.true_count else cells


def _cleaned(column: pa.Array, gaps: pa.Array) -> pa.Array:
    if len(column) > _PROBE and len(column[:_PROBE].unique()) > _MOSTLY_DISTINCT * _PROBE:
        return _tidied(column, gaps)
    coded = column.dictionary_encode("encode")  # each distinct cell is then read only once
    return pa.DictionaryArray.from_arrays(coded.indices, _tidied(coded.dictionary, gaps), safe=False)


def _clean_together(chunk: Chunk, positions: list[int], gaps: pa.Array) -> None:
    """Clean several short columns with one set of calls to Arrow, since a call costs more than its cells."""
    tidy = _tidied(pa.concat_arrays([chunk.columns[n] for n in positions]), gaps)
    bare = numbers.as_bare(tidy)
    rows = len(chunk)
    for k, n in enumerate(positions):
        cells = tidy.slice(k * rows, rows)
        if bare is None:
            chunk.columns[n] = cells.dictionary_encode("encode")
        else:
            chunk.columns[n] = cells
            chunk.bare[n] = bare[k * rows : (k + 1) * rows]


def _without_codes(column: pa.Array, codes: list[float]) -> pa.Array:
    """Return the column with a gap wherever a cell is one of these numbers."""
    if pa.types.is_dictionary(column.type):  # it has been cleaned before
        return column
    cells = pc.utf8_trim_whitespace(column) if pa.types.is_string(column.type) else column
    is_code = np.isin(numbers.read(cells, "."), codes) | np.isin(numbers.read(cells, ","), codes)
    return pc.if_else(is_code, None, column)


def cleaned(chunk: Chunk) -> Chunk:
    """Return the chunk with its text trimmed and its gaps made null, which is how ``Cells`` wants it."""
    options = chunk.table.options
    columns = list(chunk.columns)
    if codes := options.gap_numbers:
        columns = [_without_codes(column, codes) for column in columns]
    clean = replace(chunk, columns=columns, written=chunk.columns, bare={})
    gaps = pa.array(sorted(options.gaps))
    texts = [n for n, column in enumerate(columns) if pa.types.is_string(column.type)]
    if len(chunk) <= _PROBE and len(columns) >= _TOGETHER:
        for start in range(0, len(texts), _TOGETHER):
            _clean_together(clean, texts[start : start + _TOGETHER], gaps)
    else:
        for n in texts:
            columns[n] = _cleaned(columns[n], gaps)
    return clean


class Cells:
    """One column of a cleaned chunk. Row i holds ``values[index[i]]``, so a repeated cell is read once."""

    def __init__(self, chunk: Chunk, position: int, absent: str = "") -> None:
        """Take the column at ``position``, or for -1 a column named ``absent`` that has only gaps."""
        self.chunk = chunk
        self.table = chunk.table
        self._absent = position < 0
        self.bare = chunk.bare.get(position)
        self.name = absent if position < 0 else chunk.table.names[position]
        if self.name not in self.table.styles:
            self.table.styles[self.name] = Style(self.table, self.name)
        self.style: Style = self.table.styles[self.name]
        self.values = column = pa.nulls(len(chunk), pa.string()) if position < 0 else chunk.columns[position]
        if isinstance(column, pa.DictionaryArray):
            self.values = column.dictionary
            self.index = column.indices.to_numpy().astype(np.intp)
        else:
            self.index = np.arange(len(column))
        self._may_have_gaps = self.values.null_count > 0 or isinstance(self.values, pa.FloatingPointArray)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.index, minlength=len(self.values))

    @cached_property
    def filled(self) -> np.ndarray:
        if not self._may_have_gaps:
            return np.ones(len(self.values), bool)
        return ~np.asarray(self.values.is_null(nan_is_null=True))

    def rows_of(self, values: np.ndarray) -> int:
        """Count the rows that hold the values which this mask picks."""
        return len(self.index) if np.count_nonzero(values) == len(values) else int(self.counts[values].sum())

    @property
    def filled_rows(self) -> int:
        return self.rows_of(self.filled) if self._may_have_gaps else len(self.index)

    def first_filled(self, count: int) -> np.ndarray:
        """Return the positions in ``values`` of the first ``count`` rows that are not gaps."""
        return (self.index[self.filled[self.index]] if self._may_have_gaps else self.index)[:count].copy()

    def head(self, count: int) -> pa.Array:
        """Return the first values. A few of many are copied, so that the rest need not stay in memory."""
        first = self.values[:count] if count < len(self.values) else self.values
        return pa.concat_arrays([first]) if len(self.values) > 2 * count else first

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """Return the distinct texts, with "" for a gap, and each row's position among them."""
        coded = self.values.dictionary_encode("encode")
        return as_text(coded.dictionary).fill_null("").to_pylist(), coded.indices.to_numpy()[self.index]

    def texts(self) -> list[str]:
        """Return ``values`` as text, with "" for a gap."""
        return as_text(self.values).fill_null("").to_pylist()

    def tally(self) -> dict[str, int]:
        """Return the number of rows that hold each text."""
        texts, index = self.distinct()
        counts: dict[str, int] = {}
        for text, count in zip(texts, np.bincount(index, minlength=len(texts)).tolist()):
            if count:
                counts[text] = counts.get(text, 0) + count
        return counts

    def place(self, value: int) -> Place:
        """Return the place of the first cell that holds ``values[value]``."""
        line = int(self.chunk.lines[(self.index == value).argmax()])
        return Place(unit=self.table.unit, line=line, cell=text_of(self.values[value].as_py()))

    def _record(self, understood: np.ndarray, shown: dict[str, int], signs: dict[str, Place]) -> np.ndarray:
        signs.update({sign: self.place(at) for sign, at in shown.items() if sign not in signs})
        return understood

    def survey_numbers(self) -> np.ndarray:
        """Return a mask of the values that are numbers, and record in ``style`` how they are written."""
        return self._record(*numbers.survey(self.values, self.bare), self.style.number_signs)

    def survey_dates(self) -> np.ndarray:
        return self._record(*dates.survey(as_text(self.values)), self.style.date_signs)

    def unparsed(self, understood: np.ndarray) -> np.ndarray:
        """Return the positions of the values that are neither in the mask ``understood`` nor a gap."""
        if np.count_nonzero(understood) == len(understood):
            return self.index[:0]
        positions = np.flatnonzero(self.filled & ~understood & (self.counts > 0))
        if not len(positions):
            return positions
        if len(positions) <= _FEW_CELLS:
            is_gap = [text.lower() in NO_NUMBER for text in cell_texts(self.values, positions)]
        else:
            is_gap = pc.is_in(pc.ascii_lower(as_text(self.values.take(positions))), pa.array(NO_NUMBER))
        return positions[~np.asarray(is_gap)]

    def note(self, kind: str, values: np.ndarray, warning: bool = False) -> None:
        """Add a note that counts the rows which hold these values."""
        if len(values) and not self._absent:
            rows = self.counts[values].sum()
            first = self.place(values[0])
            self.table.notes.count(kind, self.style.place, rows, first, warning=warning)
