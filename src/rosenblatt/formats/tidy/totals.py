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
_STATISTICS: dict[str, Statistic] = {
    rf"(\S+ ){{0,3}}({_SUM})( \S+){{0,3}}|sum|all|overall|계|전체": np.sum,
    "average|avg|mean|overall|all|평 *균|전체": np.mean,
    "max|최대값?": np.max,
    "min|최소값?": np.min,
    "median": np.median,
    "count|개수": len,
}
_NAMED = r"(?i)^[\[(]?({})[\])]? ?(:|\(.*\))?$"
SUMMARY_NAME = _NAMED.format("|".join(_STATISTICS))
_SURE_ROWS = 8  # fewer rows may add up to the next one by chance
_MOST_MISSES = 10  # columns that do not add up, such as rates, beyond the number that do
_TOLERANCE = 1e-4
_ROUGH_TOLERANCE = 0.1


class _Fit(IntEnum):
    """How well a cell or row fits as a summary of other rows."""

    NO = 0
    BY_CHANCE = 1  # it adds up, but small whole numbers often do
    SURE = 2


def _rounding(form: str) -> float:
    """Return half of the last digit that a number shows, or 0 for a whole number."""
    digits, _, power = form.lower().partition("e")
    return 0.5 * 10.0 ** (int(power or 0) - len(digits.partition(".")[2])) if "." in digits else 0.0


class Totals:
    """Tests the rows of one chunk. ``is_data`` is the caller's mask, in which it strikes rows out.

    A row's name is its first filled cell. In a pivot table, it may be a word such as Subtotal in the second.
    """

    def __init__(self, chunk: Chunk, heading: Heading, names: pa.Array, is_data: np.ndarray) -> None:
        self._chunk = chunk
        self._heading = heading
        self._names = names
        self._is_data = is_data
        self._values: dict[tuple[int, str], np.ndarray] = {}
        self._has_totals = False  # one row is surely a total, so others that add up are too
        self.named = np.asarray(pc.match_substring_regex(names, SUMMARY_NAME))
        if heading.columns[0].has_few_values and not heading.columns[1].numeric:
            in_second = np.asarray(pc.match_substring_regex(chunk.columns[1], SUMMARY_NAME))
            if in_second.any():
                self._names = pc.if_else(in_second, pc.utf8_trim_whitespace(chunk.columns[1]), names)
                self.named = self.named | in_second

    def _cell_fit(self, n: int, j: int, rows: np.ndarray, statistic: Statistic, roughly: bool) -> _Fit:
        for mark, form in numbers.spelled(self._chunk.columns[j][n].as_py()).forms.items():
            if (j, mark) not in self._values:
                self._values[j, mark] = numbers.read(self._chunk.columns[j], mark)
            column = self._values[j, mark]
            shown = float(form)
            values = column[rows][np.isfinite(column[rows])]
            nonzero = np.count_nonzero(values)
            if not (len(values) and shown) or (len(rows) >= _SURE_ROWS and nonzero < 2):
                continue
            expected = statistic(values)
            towers = statistic is np.sum and nonzero >= _SURE_ROWS and expected > 2 * values.max() > 0
            if roughly and towers and shown >= (1 - _ROUGH_TOLERANCE) * expected:
                return _Fit.SURE
            if abs(expected - shown) <= _rounding(form) + _TOLERANCE * abs(shown):
                as_large = self._is_data & ~self.named & (np.abs(column) >= abs(shown))
                as_large[n] = False
                return _Fit.BY_CHANCE if shown.is_integer() and as_large.any() else _Fit.SURE
        return _Fit.NO

    def _row_fit(self, n: int, rows: np.ndarray, statistic: Statistic, roughly: bool = False) -> _Fit:
        """Test whether row n is the statistic of these rows. ``roughly`` lets a sum include other rows."""
        cells = [cell.strip() for cell in self._chunk.row(n)]
        columns = self._heading.columns
        hits = []
        misses = 0
        for j, cell in enumerate(cells):
            if columns[j].numeric and numbers.value_of(cell):
                if fit := self._cell_fit(n, j, rows, statistic, roughly):
                    hits.append(fit)
                elif (misses := misses + 1) > len(hits) + _MOST_MISSES:
                    return _Fit.NO
        lacks_a_cell = any(
            cell in ("", *NO_NUMBER) and column.always_filled for cell, column in zip(cells, columns)
        )
        sums_many = statistic is np.sum and len(rows) >= _SURE_ROWS
        if not self.named[n]:
            agrees = len(hits) > misses and (len(hits) > 1 or lacks_a_cell)
            return max(hits) if sums_many and agrees else _Fit.NO
        if len(hits) <= (0 if sums_many else misses):
            return _Fit.NO
        if lacks_a_cell:
            return _Fit.SURE
        # One sum of a few rows proves little, unless it ends the table or its name heads other sums too.
        is_supported = len(hits) > 1 or sums_many or n == len(self._chunk) - 1 or self._name_repeats(n)
        return max(hits) if is_supported else _Fit.BY_CHANCE

    def _name_repeats(self, n: int) -> bool:
        return pc.equal(self._names, self._names[n]).true_count > 1

    def _data_rows(self, start: int, stop: int) -> np.ndarray:
        return start + np.flatnonzero(self._is_data[start:stop])

    def _has_a_category(self, n: int) -> bool:
        """True if the row has, after its name, a word that other rows have too. Totals have none."""
        cells = [cell.strip() for cell in self._chunk.row(n)]
        name = self._names[n].as_py()
        after = list(zip(cells, self._heading.columns))[cells.index(name) + 1 if name in cells else 0 :]
        return any(cell != name and not is_figure(cell) and col.counts[key(cell)] > 1 for cell, col in after)

    def opens_table(self) -> bool:
        """True if the table's first row is the sum of the rows below it, as statistical offices write it."""
        if self._chunk.table.chunks_read or not self.named[:1].any() or self._has_a_category(0):
            return False
        below = np.flatnonzero(self._is_data & ~self.named)
        may_be_total = len(below) >= _SURE_ROWS and not self._name_repeats(0)
        return may_be_total and self._row_fit(0, below, np.sum) == _Fit.SURE

    def subtotals(self) -> list[int]:
        """Return the named rows that sum the rows since the last such row, or all rows above."""
        fits: dict[str, dict[int, _Fit]] = defaultdict(dict)
        categories: set[str] = set()  # names of which one row is data, and so all are
        start = 0
        rows = np.flatnonzero(self.named & self._is_data)
        before = self._is_data.copy()
        follows_chunks = self._chunk.table.chunks_read > 0
        for n, name in zip(rows.tolist(), self._names.take(rows).to_pylist()):
            if name in categories:
                continue
            fit = _Fit.NO
            if not self._has_a_category(n):
                fit = self._row_fit(n, self._data_rows(0, n), np.sum, roughly=follows_chunks)
                fit = max(fit, self._row_fit(n, self._data_rows(start, n), np.sum)) if start else fit
            if fit:
                fits[name][n] = fit
                self._is_data[n] = False
                start = n + 1
            else:
                categories.add(name)
        self._is_data[:] = before
        found = {n: fit for name in fits.keys() - categories for n, fit in fits[name].items()}
        self._has_totals = _Fit.SURE in found.values()
        return sorted(found) if self._has_totals else []

    def closes_table(self, n: int) -> bool:
        """True if one of the last rows is a sum, or the statistic that it names, of all rows above."""
        name = self._names[n].as_py()
        above = self._data_rows(0, n)
        if not self.named[n]:
            fit = self._row_fit(n, above, np.sum, roughly=self._chunk.table.chunks_read > 0)
            return fit == _Fit.SURE and not self._has_a_category(n)
        if self._has_a_category(n) or self._name_repeats(n):
            return False
        cells = [cell.strip() for cell in self._chunk.row(n)]
        columns = self._heading.columns
        lacking = sum(column.always_filled and not cell for cell, column in zip(cells, columns))
        if (lacking and columns[cells.index(name)].numeric) or (lacking > 1 and count_filled(cells) == 1):
            return True  # whatever it adds up, it does not fit the columns
        needed = _Fit.BY_CHANCE if self._has_totals else _Fit.SURE
        named = [function for words, function in _STATISTICS.items() if re.match(_NAMED.format(words), name)]
        return any(self._row_fit(n, above, statistic, roughly=True) >= needed for statistic in named)
