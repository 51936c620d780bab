"""Finding rows of totals. A name such as "Total" only says where to look: the numbers must add up."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.formats.spelling import numbers
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import NO_NUMBER, Chunk
from rosenblatt.formats.tidy.header_rules import is_figure
from rosenblatt.formats.tidy.heading import Heading

Statistic = Callable[[np.ndarray], float]
_SUM = r"(\S+ )?((sub-?)?totals?|합 *계|총 *계|소 *계|총 *합계?|summe|gesamt(summe)?|totale|totaal)"
_STATISTICS: dict[str, Statistic] = {
    _SUM + "|sum|all|overall|계|전체": np.sum,
    "average|avg|mean|overall|all|평 *균|전체": np.mean,
    "max|최대값?": np.max,
    "min|최소값?": np.min,
    "median": np.median,
}
_NAMED = r"(?i)^[\[(]?({})[\])]? ?(:|\(.*\))?$"
SUMMARY_NAME = _NAMED.format("|".join(_STATISTICS))
_SURE_ROWS = 8  # fewer rows may add up to the next one by chance
_TOLERANCE = 1e-4


def _rounding(form: str) -> float:
    """Return half of the last digit that a number shows, or 0 for a whole number."""
    digits, _, power = form.lower().partition("e")
    return 0.5 * 10.0 ** (int(power or 0) - len(digits.partition(".")[2])) if "." in digits else 0.0


class Totals:
    """Tests the rows of one chunk. ``is_data`` is the caller's mask, in which it strikes rows out."""

    def __init__(self, chunk: Chunk, heading: Heading, names: pa.Array, is_data: np.ndarray) -> None:
        self._chunk, self._heading, self._names, self._is_data = chunk, heading, names, is_data
        self._values: dict[tuple[int, str], np.ndarray] = {}

    @cached_property
    def named(self) -> np.ndarray:
        """A mask of the rows whose first filled cell is a word such as Total or Average."""
        return np.asarray(pc.match_substring_regex(self._names, SUMMARY_NAME))

    def _column(self, j: int, mark: str) -> np.ndarray:
        if (j, mark) not in self._values:
            self._values[j, mark] = numbers.read(self._chunk.columns[j], mark)
        return self._values[j, mark]

    def _cell_matches(self, j: int, cell: str, rows: np.ndarray, statistic: Statistic, partial: bool) -> bool:
        for mark, form in numbers.spelled(cell).forms.items():
            above = self._column(j, mark)[rows]
            above, shown = above[np.isfinite(above)], float(form)
            if not (len(above) and shown):
                continue
            expected, slack = statistic(above), _rounding(form) + _TOLERANCE * abs(shown)
            if partial and np.count_nonzero(above) >= _SURE_ROWS and shown >= expected > 2 * above.max() > 0:
                return True
            is_lone_value = len(rows) >= _SURE_ROWS and np.count_nonzero(above) < 2
            if abs(expected - shown) <= slack and not is_lone_value:
                return True
        return False

    def _summarises(self, n: int, start: int, statistic: Statistic) -> bool:
        """True if row n is the statistic of the data rows from ``start`` up to it."""
        cells, columns = [cell.strip() for cell in self._chunk.row(n)], self._heading.columns
        rows = start + np.flatnonzero(self._is_data[start:n])
        # The rows of earlier chunks are gone, so a sum that includes them can only be seen to be larger.
        partial = statistic is np.sum and start == 0 and self._chunk.table.chunks_read > 0
        matches = [
            self._cell_matches(j, cell, rows, statistic, partial)
            for j, cell in enumerate(cells)
            if columns[j].numeric and numbers.value_of(cell)
        ]
        hits, misses = sum(matches), matches.count(False)
        lacks_a_cell = any(
            column.always_filled and cell in ("", *NO_NUMBER) for cell, column in zip(cells, columns)
        )
        is_sure = statistic is np.sum and len(rows) >= _SURE_ROWS
        if not self.named[n]:
            return is_sure and hits > misses and (hits > 1 or lacks_a_cell)
        if is_sure:
            return hits > 0
        return hits > misses and (hits > 1 or lacks_a_cell or n == len(self._chunk) - 1)

    def _has_a_category(self, n: int) -> bool:
        """True if the row has, besides its name, a word that other rows have too. Totals have none."""
        name = self._names[n].as_py()
        return any(
            cell != name and not is_figure(cell) and column.counts[key(cell)] > 1
            for cell, column in zip(map(str.strip, self._chunk.row(n)), self._heading.columns)
        )

    def subtotals(self) -> list[int]:
        """Return the named rows that sum the rows since the last such row, or all rows above."""
        verdicts: dict[str, list[int]] = defaultdict(list)
        categories: set[str] = set()  # names of which one row is data, and so all are
        start, rows = 0, np.flatnonzero(self.named & self._is_data)
        before = self._is_data.copy()
        for n, name in zip(rows.tolist(), self._names.take(rows).to_pylist()):
            if name in categories:
                continue
            starts = () if self._has_a_category(n) else {start, 0}
            if any(self._summarises(n, first, np.sum) for first in starts):
                verdicts[name].append(n)
                self._is_data[n], start = False, n + 1
            else:
                categories.add(name)
        self._is_data[:] = before
        return sorted(n for name in verdicts.keys() - categories for n in verdicts[name])

    def closes_table(self, n: int) -> bool:
        """True if one of the last rows is a sum, or the statistic that it names, of all rows above."""
        name = self._names[n].as_py()
        if not self.named[n]:
            return self._summarises(n, 0, np.sum) and not self._has_a_category(n)
        if self._has_a_category(n) or pc.equal(self._names, name).true_count > 1:
            return False
        cells, columns = self._chunk.row(n), self._heading.columns
        in_numbers = columns[[cell.strip() for cell in cells].index(name)].numeric
        if in_numbers and any(
            column.always_filled and not cell.strip() for cell, column in zip(cells, columns)
        ):
            return True  # whatever it adds up, it does not fit the columns
        named = [
            statistic for words, statistic in _STATISTICS.items() if re.match(_NAMED.format(words), name)
        ]
        return any(self._summarises(n, 0, statistic) for statistic in named)
