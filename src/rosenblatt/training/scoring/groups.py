"""Scores for each group of rows, for ``evaluate --by``."""

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Message
from rosenblatt.model.model import Model
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import Column, NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.identifiers import ID_NAME
from rosenblatt.tables.survey import Roles, Survey
from rosenblatt.tasks.scoring import Tally
from rosenblatt.training.scoring.file_scorer import Judged, cells_named

GROUPS = 1_000  # the most that a column may have
_LISTED_VALUES = 24  # a number or date with more values than this is cut into bands
_BANDS = 5
_GAP = -1  # the group number of the rows whose cell is empty


class _Bands:
    """Ranges of a number or date column, each of which holds about an equal share of the given ``values``."""

    def __init__(self, column: NumberColumn, values: Array) -> None:
        self._column = column
        shares = np.arange(1, _BANDS) / _BANDS
        edges = np.unique(np.nanquantile(values, shares, method="higher"))
        if len(edges) > 1:
            edges = edges[edges > np.nanmin(values)]  # or the first band would be empty
        self._edges = edges
        self._edge_texts = value_texts(column, edges.tolist(), digits=8)

    def numbers(self, cells: Cells) -> Array:
        """Return each row's band, from 0 for the lowest, or -1 for an empty cell."""
        self._column.survey(cells)
        values = self._column.parse(cells)[cells.index]
        return np.where(np.isnan(values), _GAP, np.searchsorted(self._edges, values, "right"))

    def name(self, band: int) -> Message:
        """Return the words for a band's range of values."""
        if band == 0:
            return Message("band_below", high=self._edge_texts[0])
        if band == len(self._edges):
            return Message("band_from", low=self._edge_texts[-1])
        return Message("band_between", low=self._edge_texts[band - 1], high=self._edge_texts[band])


class Groups:
    """Tallies a model's results for each value of the column ``by``, or each band if it has many numbers."""

    def __init__(self, model: Model, by: str | int) -> None:
        self._model = model
        self._by = by
        self.column = str(by)  # its name, once the first rows have been seen
        self._tallies: dict[int, Tally] = {}  # by group number
        self._bands: _Bands | None = None
        # Without bands, the groups are numbered as they first appear.
        self._spellings: list[str] = []
        self._numbers: dict[str, int] = {"": _GAP}

    def _column_for(self, cells: Cells) -> Column | None:
        """Return the model's own column for the cells, or else one inferred from them. An ID gets None."""
        schema = self._model.layout.schema
        if schema:
            for column in schema.columns:
                if column.name == cells.name:
                    return column
        if ID_NAME.search(cells.name):
            return None
        survey = Survey(cells.name, None)
        survey.see(cells)
        return survey.column(Roles())

    def _bands_for(self, cells: Cells) -> _Bands | None:
        """Return bands if the first chunk's cells hold many different numbers or dates, or else None."""
        column = self._column_for(cells)
        if not isinstance(column, NumberColumn):
            return None
        column.survey(cells)
        values = column.parse(cells)[cells.index]
        distinct = np.unique(values[~np.isnan(values)])
        if len(distinct) <= _LISTED_VALUES:
            return None
        return _Bands(column.styled_like(cells), values)

    def _number_of(self, text: str) -> int:
        """Return the number of a cell's group. Letter case counts only in a code of one or two letters."""
        key = text if len(text) <= 2 else text.casefold()
        if key not in self._numbers:
            limits.check(len(self._spellings) + 1, GROUPS, Message("many_groups", name=self.column))
            self._numbers[key] = len(self._spellings)
            self._spellings.append(text)
        return self._numbers[key]

    def _group_of_rows(self, cells: Cells) -> Array:
        """Return each row's group number."""
        if self._bands:
            return self._bands.numbers(cells)
        texts, text_of_row = cells.distinct()
        used_texts, used_text_of_row = np.unique(text_of_row, return_inverse=True)
        numbers = np.array([self._number_of(texts[n]) for n in used_texts])
        return numbers[used_text_of_row]

    def see(self, judged: Judged) -> None:
        """Add some scored rows to the tallies of their groups."""
        cells = cells_named(judged.chunk, self._by)
        if not self._tallies:
            self.column = cells.name
            self._bands = self._bands_for(cells)
        group_of_row = self._group_of_rows(cells)
        for group in np.unique(group_of_row).tolist():
            if group not in self._tallies:
                self._tallies[group] = self._model.task.tally()
            rows = group_of_row == group
            weights = None if judged.weights is None else judged.weights[rows]
            self._tallies[group].add(judged.truth[rows], judged.verdicts.of_rows(rows), weights)

    def _name_of(self, group: int) -> str | Message:
        if group == _GAP:
            return Message("part_gap")
        if self._bands:
            return self._bands.name(group)
        return self._spellings[group]

    def summary(self) -> Facts:
        """Return each group's scores: bands in rising order, other groups by size, and empty cells last."""
        order = [group for group in self._tallies if group != _GAP]
        if self._bands:
            order.sort()
        else:
            order.sort(key=lambda group: -self._tallies[group].rows)
        if _GAP in self._tallies:
            order.append(_GAP)
        groups = [{"group": self._name_of(group), **self._tallies[group].brief()} for group in order]
        return {"by": self.column, "groups": groups}
