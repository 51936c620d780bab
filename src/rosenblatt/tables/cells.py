"""Trimming the cells of a chunk of rows and marking its gaps, and ``Cells``, a view of one of its columns."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.spelling import dates, numbers
from rosenblatt.formats.table import NO_NUMBER, Chunk, as_text, cell_texts, text_of
from rosenblatt.messages import Place
from rosenblatt.tables.style import Style

# Dictionary encoding does not pay if more than _MOSTLY_DISTINCT of a column's first _PROBE_ROWS differ.
_PROBE_ROWS = 512
_MOSTLY_DISTINCT = 0.9
# Python goes through this many cells in the time of one call to Arrow.
_FEW_CELLS = 64
# The columns of a short, wide chunk are cleaned in batches of this many.
_BATCH_COLUMNS = 64


def _trimmed(cells: pa.Array, gaps: pa.Array) -> pa.Array:
    """Return text cells without outer whitespace, and with null for those whose lower case is in ``gaps``."""
    cells = pc.utf8_trim_whitespace(cells)
    is_gap = pc.is_in(pc.ascii_lower(cells), gaps)
    if not is_gap.true_count:
        return cells
    return pc.if_else(is_gap, None, cells)


def _cleaned_column(column: pa.Array, gaps: pa.Array) -> pa.Array:
    """Return a text column trimmed and with null gaps. It is dictionary-encoded unless most cells differ."""
    if len(column) > _PROBE_ROWS:
        distinct = len(column[:_PROBE_ROWS].unique())
        if distinct > _MOSTLY_DISTINCT * _PROBE_ROWS:
            return _trimmed(column, gaps)
    encoded = column.dictionary_encode("encode")  # each distinct cell is then read only once
    return pa.DictionaryArray.from_arrays(encoded.indices, _trimmed(encoded.dictionary, gaps), safe=False)


def _clean_batch(chunk: Chunk, positions: list[int], gaps: pa.Array) -> None:
    """Clean the chunk's text columns at ``positions`` in place, as one concatenated array.

    For short columns, a call to Arrow costs more than the work on the cells. If every cell of the batch is
    a plain number, the parsed numbers are kept in ``chunk.bare``.
    """
    batch = _trimmed(pa.concat_arrays([chunk.columns[position] for position in positions]), gaps)
    batch_numbers = numbers.as_bare(batch)
    rows = len(chunk)
    for n, position in enumerate(positions):
        start = n * rows
        cells = batch.slice(start, rows)
        if batch_numbers is None:
            chunk.columns[position] = cells.dictionary_encode("encode")
        else:
            chunk.columns[position] = cells
            chunk.bare[position] = batch_numbers[start : start + rows]


def _without_codes(column: pa.Array, codes: list[float]) -> pa.Array:
    """Return the column with null in each cell that spells one of ``codes``, under either decimal mark."""
    if pa.types.is_dictionary(column.type):  # it has been cleaned before
        return column
    cells = pc.utf8_trim_whitespace(column) if pa.types.is_string(column.type) else column
    is_code = np.isin(numbers.read(cells, "."), codes) | np.isin(numbers.read(cells, ","), codes)
    return pc.if_else(is_code, None, column)


def cleaned(chunk: Chunk) -> Chunk:
    """Return a copy of the chunk with its text trimmed, and null for each missing value, such as "NA"."""
    options = chunk.table.options
    columns = list(chunk.columns)
    codes = options.gap_numbers
    if codes:
        columns = [_without_codes(column, codes) for column in columns]
    result = replace(chunk, columns=columns, written=chunk.columns, bare={})
    gaps = pa.array(sorted(options.gaps))
    text_positions = [n for n, column in enumerate(columns) if pa.types.is_string(column.type)]
    is_short_and_wide = len(chunk) <= _PROBE_ROWS and len(columns) >= _BATCH_COLUMNS
    if is_short_and_wide:
        for start in range(0, len(text_positions), _BATCH_COLUMNS):
            _clean_batch(result, text_positions[start : start + _BATCH_COLUMNS], gaps)
    else:
        for position in text_positions:
            result.columns[position] = _cleaned_column(columns[position], gaps)
    return result


class Cells:
    """One column of a cleaned chunk. Row i holds ``values[index[i]]``, so a repeated cell is parsed once.

    Unless a method says otherwise, its masks and positions refer to ``values``, not to rows.
    """

    def __init__(self, chunk: Chunk, position: int, absent: str = "") -> None:
        """View the chunk's column at ``position``. For -1, view a column of gaps that is named ``absent``."""
        self.chunk = chunk
        self.table = chunk.table
        self.bare = chunk.bare.get(position)  # the values as numbers, if cleaning has already parsed them
        self._is_absent = position < 0
        if self._is_absent:
            self.name = absent
            column = pa.nulls(len(chunk), pa.string())
        else:
            self.name = chunk.table.names[position]
            column = chunk.columns[position]
        if self.name not in self.table.styles:
            self.table.styles[self.name] = Style(self.table, self.name)
        self.style: Style = self.table.styles[self.name]
        if isinstance(column, pa.DictionaryArray):
            self.values = column.dictionary
            self.index = column.indices.to_numpy().astype(np.intp)
        else:
            self.values = column
            self.index = np.arange(len(column))
        self._may_have_gaps = self.values.null_count > 0 or isinstance(self.values, pa.FloatingPointArray)

    @cached_property
    def counts(self) -> np.ndarray:
        """For each entry of ``values``, the number of rows that hold it."""
        return np.bincount(self.index, minlength=len(self.values))

    @property
    def in_use(self) -> np.ndarray:
        """A mask of the ``values`` that some row holds. A subset of a chunk keeps its whole dictionary."""
        return self.counts > 0

    @cached_property
    def filled(self) -> np.ndarray:
        """A mask of the ``values`` that are not gaps."""
        if not self._may_have_gaps:
            return np.ones(len(self.values), bool)
        return ~np.asarray(self.values.is_null(nan_is_null=True))

    def count_rows(self, mask: np.ndarray) -> int:
        """Return the number of rows whose cell is picked by ``mask``, a boolean array over ``values``."""
        if np.count_nonzero(mask) == len(mask):
            return len(self.index)
        return int(self.counts[mask].sum())

    @property
    def filled_rows(self) -> int:
        """The number of rows whose cell is not a gap."""
        return self.count_rows(self.filled) if self._may_have_gaps else len(self.index)

    def first_filled(self, count: int) -> np.ndarray:
        """Return the positions in ``values`` of the cells of the first ``count`` rows that are not gaps."""
        positions = self.index
        if self._may_have_gaps:
            positions = positions[self.filled[positions]]
        return positions[:count].copy()

    def head(self, count: int) -> pa.Array:
        """Return the first ``count`` entries of ``values``, in an array that is cheap to keep."""
        if count >= len(self.values):
            return self.values
        first = self.values[:count]
        if len(self.values) > 2 * count:  # copy, since a slice keeps the whole array in memory
            return pa.concat_arrays([first])
        return first

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """Return the column's distinct texts, with "" for a gap, and each row's position in that list."""
        encoded = self.values.dictionary_encode("encode")
        texts = as_text(encoded.dictionary).fill_null("").to_pylist()
        return texts, encoded.indices.to_numpy()[self.index]

    def texts(self) -> list[str]:
        """Return each entry of ``values`` as text, with "" for a gap."""
        return as_text(self.values).fill_null("").to_pylist()

    def tally(self) -> dict[str, int]:
        """Return a dict from each text in the column to the number of rows that hold it."""
        texts, index = self.distinct()
        row_counts = np.bincount(index, minlength=len(texts)).tolist()
        tally: dict[str, int] = {}
        for text, rows in zip(texts, row_counts):
            if rows:
                tally[text] = tally.get(text, 0) + rows
        return tally

    def place(self, position: int) -> Place:
        """Return the line and text of the first cell that holds ``values[position]``, for a message."""
        first_row = (self.index == position).argmax()
        line = int(self.chunk.lines[first_row])
        return Place(unit=self.table.unit, line=line, cell=text_of(self.values[position].as_py()))

    def _record_signs(self, new_signs: dict[str, int], known_signs: dict[str, Place]) -> None:
        """Record an example cell for each piece of evidence on notation that ``known_signs`` lacks.

        A "sign" is such evidence, as a decimal mark or a unit is. ``new_signs`` maps each to the position in
        ``values`` of a cell that shows it.
        """
        for sign, position in new_signs.items():
            if sign not in known_signs:
                known_signs[sign] = self.place(position)

    def survey_numbers(self) -> np.ndarray:
        """Return a mask of the ``values`` that are numbers, and record their notation in ``style``."""
        is_number, signs = numbers.survey(self.values, self.bare)
        self._record_signs(signs, self.style.number_signs)
        return is_number

    def survey_dates(self) -> np.ndarray:
        """Return a mask of the ``values`` that are dates, and record their notation in ``style``."""
        is_date, signs = dates.survey(as_text(self.values))
        self._record_signs(signs, self.style.date_signs)
        return is_date

    def unparsed(self, is_parsed: np.ndarray) -> np.ndarray:
        """Return the positions of the ``values`` that failed to parse, given a mask of those that did parse.

        Gaps are not failures, and neither are placeholders for a missing number, such as "-" and "none".
        """
        if np.count_nonzero(is_parsed) == len(is_parsed):
            return self.index[:0]
        positions = np.flatnonzero(self.filled & ~is_parsed & self.in_use)
        if not len(positions):
            return positions
        if len(positions) <= _FEW_CELLS:
            is_placeholder = [text.lower() in NO_NUMBER for text in cell_texts(self.values, positions)]
        else:
            texts = as_text(self.values.take(positions))
            is_placeholder = pc.is_in(pc.ascii_lower(texts), pa.array(NO_NUMBER))
        return positions[~np.asarray(is_placeholder)]

    def note(
        self, kind: str, positions: np.ndarray, warning: bool = False, option: str | None = None
    ) -> None:
        """Add a note to the table, with the count of rows that hold the ``values`` at ``positions``.

        ``kind`` names the note's sentence. A column that the table lacks gets no notes.
        """
        if len(positions) and not self._is_absent:
            rows = self.counts[positions].sum()
            first = self.place(positions[0])
            self.table.notes.count(kind, self.style.place, rows, first, option, warning)
