"""Finding rows of totals. A name such as "Total" only says where to look: the numbers must add up."""

import re
from collections import defaultdict
from collections.abc import Callable
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import NO_NUMBER, Chunk
from rosenblatt.formats.tidy.header_rules import count_filled, is_figure
from rosenblatt.formats.tidy.heading import Heading

Statistic = Callable[[np.ndarray], float]
_SUM = r"(sub-?)?totals?|합 *계|총 *계|소 *계|총 *합계?|요약|summe|gesamt(summe)?|totale|totaal"
# The names that a summary row may have, and what such a row computes from the rows above.
_STATISTICS: dict[str, Statistic] = {
    rf"(\S+ ){{0,3}}({_SUM})( \S+){{0,3}}|sum|all|overall|계|전체": np.sum,
    "average|avg|mean|overall|all|평 *균|전체": np.mean,
    "max|최대값?": np.max,
    "min|최소값?": np.min,
    "median": np.median,
    "count|개수": len,
}
_NAMED = r"(?i)^[\[(]?({})[\])]? ?(:|\(.*\))?$"  # a name, perhaps in brackets or with a colon or remark
SUMMARY_NAME = _NAMED.format("|".join(_STATISTICS))
_SURE_ROWS = 8  # fewer rows may add up to the next one by chance
_MOST_MISSES = 10  # give up on a row once this many more of its cells fail to add up than do add up
_TOLERANCE = 1e-4  # the relative error that a total may have, besides its rounding
_ROUGH_TOLERANCE = 0.1  # how far below the sum a total may be that is out of date


class _SummaryFit(IntEnum):
    """How well a cell or row fits as a summary of other rows."""

    NO = 0
    BY_CHANCE = 1  # it adds up, but small whole numbers often do
    SURE = 2


def _rounding(form: str) -> float:
    """Return the largest rounding error of a number as written: 0.005 for "1.25", and 0 for an integer."""
    digits, _, power = form.lower().partition("e")
    _, point, decimals = digits.partition(".")
    if not point:
        return 0.0
    return 0.5 * 10.0 ** (int(power or 0) - len(decimals))


class Totals:
    """Tests whether rows of a chunk are totals, or other summaries, of the rows around them.

    ``names`` has each row's name, which is its first filled cell. A word such as Subtotal in the second
    column of a pivot table replaces that. The mask ``named`` marks the rows whose name suggests a summary.
    ``is_data`` is the caller's mask of rows that count in sums, and the caller may clear rows between tests.
    """

    def __init__(self, chunk: Chunk, heading: Heading, names: pa.Array, is_data: np.ndarray) -> None:
        self._chunk = chunk
        self._heading = heading
        self._names = names
        self._is_data = is_data
        self._values: dict[tuple[int, str], np.ndarray] = {}  # parsed columns, by position and decimal mark
        self._has_totals = False  # one row is surely a total, so others that add up are too
        self.named = np.asarray(pc.match_substring_regex(names, SUMMARY_NAME))
        if heading.columns[0].has_few_values and not heading.columns[1].numeric:
            in_second = np.asarray(pc.match_substring_regex(chunk.columns[1], SUMMARY_NAME))
            if in_second.any():
                self._names = pc.if_else(in_second, pc.utf8_trim_whitespace(chunk.columns[1]), names)
                self.named = self.named | in_second

    def _cells(self, n: int) -> list[str]:
        return [cell.strip() for cell in self._chunk.row(n)]

    def _numbers(self, position: int, mark: str) -> np.ndarray:
        """Return the column at ``position`` as numbers under a decimal mark, with NaN for other cells."""
        if (position, mark) not in self._values:
            self._values[position, mark] = numbers.read(self._chunk.columns[position], mark)
        return self._values[position, mark]

    def _cell_fit(
        self, n: int, position: int, rows: np.ndarray, statistic: Statistic, roughly: bool
    ) -> _SummaryFit:
        """Return how well a cell fits as the statistic of its column's ``rows``.

        The cell is in row ``n`` and column ``position``. With ``roughly``, a sum may be a little too small,
        or much too large, as when it also covers earlier chunks.

        A whole number that matches may do so by chance, unless it is larger than all the column's ordinary
        values.
        """
        cell = self._chunk.columns[position][n].as_py()
        for mark, form in numbers.spelled(cell).forms.items():
            shown = float(form)
            column = self._numbers(position, mark)
            values = column[rows]
            values = values[np.isfinite(values)]
            nonzero = np.count_nonzero(values)
            is_nearly_empty = len(rows) >= _SURE_ROWS and nonzero < 2
            if shown == 0 or len(values) == 0 or is_nearly_empty:
                continue
            expected = statistic(values)
            if roughly and statistic is np.sum and nonzero >= _SURE_ROWS:
                largest = values.max()
                sum_stands_out = largest > 0 and expected > 2 * largest
                if sum_stands_out and shown >= (1 - _ROUGH_TOLERANCE) * expected:
                    return _SummaryFit.SURE
            if abs(expected - shown) <= _rounding(form) + _TOLERANCE * abs(shown):
                are_as_large = self._is_data & ~self.named & (np.abs(column) >= abs(shown))
                are_as_large[n] = False
                if shown.is_integer() and are_as_large.any():
                    return _SummaryFit.BY_CHANCE
                return _SummaryFit.SURE
        return _SummaryFit.NO

    def _row_fit(self, n: int, rows: np.ndarray, statistic: Statistic, roughly: bool = False) -> _SummaryFit:
        """Return how well row ``n`` fits as the statistic, such as the sum, of the chunk's ``rows``.

        With ``roughly``, a sum may also cover other rows. Some cells may miss, since rates do not add up.
        """
        cells = self._cells(n)
        columns = self._heading.columns
        hits = []
        misses = 0
        for position, cell in enumerate(cells):
            if not (columns[position].numeric and numbers.value_of(cell)):
                continue
            fit = self._cell_fit(n, position, rows, statistic, roughly)
            if fit == _SummaryFit.NO:
                misses += 1
            else:
                hits.append(fit)
            if misses > len(hits) + _MOST_MISSES:
                return _SummaryFit.NO
        if not hits:
            return _SummaryFit.NO

        mostly_hits = len(hits) > misses
        sums_many = statistic is np.sum and len(rows) >= _SURE_ROWS
        lacks_a_cell = any(
            cell in ("", *NO_NUMBER) and column.always_filled for cell, column in zip(cells, columns)
        )
        if not self.named[n]:  # without a name such as Total, only a long sum with further evidence counts
            is_total = sums_many and mostly_hits and (len(hits) > 1 or lacks_a_cell)
            return max(hits) if is_total else _SummaryFit.NO
        if not (sums_many or mostly_hits):
            return _SummaryFit.NO
        if lacks_a_cell:
            return _SummaryFit.SURE
        # One sum of a few rows proves little, unless it ends the table or its name heads other sums too.
        is_supported = len(hits) > 1 or sums_many or n == len(self._chunk) - 1 or self._name_repeats(n)
        return max(hits) if is_supported else _SummaryFit.BY_CHANCE

    def _name_repeats(self, n: int) -> bool:
        """Return whether another row of the chunk has the name of row ``n``."""
        return pc.equal(self._names, self._names[n]).true_count > 1

    def _data_rows(self, start: int, stop: int) -> np.ndarray:
        """Return the positions of the data rows from ``start`` up to ``stop``."""
        return start + np.flatnonzero(self._is_data[start:stop])

    def _has_a_category(self, n: int) -> bool:
        """Return whether row ``n`` has a category right of its name, which marks it as data and not a total.

        A category is a word that occurs several times in its column.
        """
        cells = self._cells(n)
        name = self._names[n].as_py()
        start = cells.index(name) + 1 if name in cells else 0
        for cell, column in zip(cells[start:], self._heading.columns[start:]):
            if cell != name and not is_figure(cell) and column.counts[key(cell)] > 1:
                return True
        return False

    def opens_table(self) -> bool:
        """Return whether the table's first row is the sum of the rows below, as in official statistics."""
        starts_table = self._chunk.table.chunks_read == 0 and len(self._chunk) > 0
        if not starts_table or not self.named[0] or self._has_a_category(0):
            return False
        below = np.flatnonzero(self._is_data & ~self.named)
        may_be_total = len(below) >= _SURE_ROWS and not self._name_repeats(0)
        return may_be_total and self._row_fit(0, below, np.sum) == _SummaryFit.SURE

    def _subtotal_fit(self, n: int, group_start: int) -> _SummaryFit:
        """Return how well row ``n`` fits as the sum of all rows above, or of those from ``group_start``."""
        if self._has_a_category(n):
            return _SummaryFit.NO
        follows_chunks = self._chunk.table.chunks_read > 0
        fit = self._row_fit(n, self._data_rows(0, n), np.sum, roughly=follows_chunks)
        if group_start > 0:
            fit = max(fit, self._row_fit(n, self._data_rows(group_start, n), np.sum))
        return fit

    def subtotals(self) -> list[int]:
        """Return the positions of the rows with a name such as Total that sum their group or all rows above.

        If one row with a name does not add up, the name is a category, and all of its rows are data.
        """
        fits_by_name: dict[str, dict[int, _SummaryFit]] = defaultdict(dict)
        categories: set[str] = set()
        group_start = 0
        candidates = np.flatnonzero(self.named & self._is_data)
        original_mask = self._is_data.copy()
        for n, name in zip(candidates.tolist(), self._names.take(candidates).to_pylist()):
            if name in categories:
                continue
            fit = self._subtotal_fit(n, group_start)
            if fit == _SummaryFit.NO:
                categories.add(name)
            else:
                fits_by_name[name][n] = fit
                self._is_data[n] = False  # later sums do not include it
                group_start = n + 1
        self._is_data[:] = original_mask

        fits: dict[int, _SummaryFit] = {}
        for name in fits_by_name.keys() - categories:
            fits.update(fits_by_name[name])
        self._has_totals = _SummaryFit.SURE in fits.values()
        return sorted(fits) if self._has_totals else []

    def _cannot_be_data(self, n: int) -> bool:
        """Return whether row ``n``, which has a name such as Total, fits the columns too badly to be data.

        It lacks cells that other rows have, and its name stands among numbers or is all that it holds.
        """
        cells = self._cells(n)
        columns = self._heading.columns
        lacking = [column for cell, column in zip(cells, columns) if column.always_filled and not cell]
        if not lacking:
            return False
        name_column = columns[cells.index(self._names[n].as_py())]
        return name_column.numeric or (len(lacking) > 1 and count_filled(cells) == 1)

    def closes_table(self, n: int) -> bool:
        """Return whether row ``n`` is the sum, or the statistic that its name says, of all rows above it."""
        name = self._names[n].as_py()
        above = self._data_rows(0, n)
        if not self.named[n]:
            fit = self._row_fit(n, above, np.sum, roughly=self._chunk.table.chunks_read > 0)
            return fit == _SummaryFit.SURE and not self._has_a_category(n)
        if self._has_a_category(n) or self._name_repeats(n):
            return False
        if self._cannot_be_data(n):
            return True
        needed = _SummaryFit.BY_CHANCE if self._has_totals else _SummaryFit.SURE
        for words, statistic in _STATISTICS.items():
            is_named = re.match(_NAMED.format(words), name)
            if is_named and self._row_fit(n, above, statistic, roughly=True) >= needed:
                return True
        return False
