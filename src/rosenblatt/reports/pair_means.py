"""The table of a pair's effect: its mean in each range or category of one column, by those of the other."""

from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.model.effects import Effect
from rosenblatt.reports.column_values import Bands, category_bands, number_bands
from rosenblatt.wording.words import Words

_COLUMNS = 4
_ROWS = 7
_FEWEST_ROWS_IN_CELL = 5  # a cell with fewer stays empty


class Side(NamedTuple):
    """One of a pair's two columns, with the ranges or categories that head the table's lines."""

    column: str
    is_category: bool
    names: list[str]

    def condition(self, line: int, say: Words) -> str:
        """Return the words for the rows of one line, such as "age is 20 to 35"."""
        return say("is_category" if self.is_category else "is_in_range", self.column, self.names[line])


class PairMeans(NamedTuple):
    """A pair's mean effect on one output's raw score, in each cell of its table."""

    down: Side
    across: Side
    means: Array  # (down, across). A cell with hardly any rows is NaN, so that nothing is claimed of it
    output: int  # the one that the pair moves most


def _lines_needed(column: Any) -> int:
    """Return how many lines a column would like in the table: one for each category, or a few ranges."""
    return column.size if column.kind == "category" else _COLUMNS


def _bands(column: Any, values: Array, most: int, say: Words) -> Bands:
    """Divide rows into about ``most`` groups by their values in a column: by category, or into ranges."""
    if column.kind == "category":
        known = np.where(values >= 0, values, np.nan)  # a pair's grid has -1 for all rare categories
        return category_bands(column, known, most, say)
    return number_bands(column, values, most, say)


def pair_means(effect: Effect, all_values: Array, say: Words) -> PairMeans:
    """Return a table of what a pair's interaction adds to the score, averaged over the rows in each cell.

    Each of the two columns is split into a few ranges or categories. ``all_values`` holds the parsed values
    of some rows, as (all the model's columns, rows).
    """
    values = all_values[effect.positions]
    columns = list(effect.term.columns)
    effects = effect.at(values)
    output = int(np.abs(effects).mean(axis=0).argmax())
    # The column with more categories goes down, where there is space for their names.
    down, across = sorted(range(2), key=lambda side: -_lines_needed(columns[side]))
    bands_down = _bands(columns[down], values[down], _ROWS, say)
    bands_across = _bands(columns[across], values[across], _COLUMNS, say)

    means = np.full((len(bands_down.names), len(bands_across.names)), np.nan)
    for row, column in np.ndindex(means.shape):
        in_cell = (bands_down.of_row == row) & (bands_across.of_row == column)
        if in_cell.sum() >= _FEWEST_ROWS_IN_CELL:
            means[row, column] = effects[in_cell, output].mean()
    filled_rows = np.flatnonzero(~np.isnan(means).all(axis=1))
    names_down = [bands_down.names[row] for row in filled_rows]
    return PairMeans(
        Side(columns[down].name, columns[down].kind == "category", names_down),
        Side(columns[across].name, columns[across].kind == "category", bands_across.names),
        means[filled_rows],
        output,
    )
