"""Scores for each group of rows, for ``evaluate --by``."""

from collections.abc import Callable

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Message
from rosenblatt.model.model import Model
from rosenblatt.tables.cells import Cells
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.display import value_texts
from rosenblatt.tables.identifiers import ID_NAME
from rosenblatt.tables.survey import Roles, Survey
from rosenblatt.tasks.scoring import Tally
from rosenblatt.training.scoring.file_scorer import Judged, cells_named

GROUPS = 1_000
_LISTED_VALUES, _BANDS = 24, 5  # a number or date with more values is cut into bands


class _Bands:
    """Ranges of a number or date, each of which holds about as many of the first rows."""

    def __init__(self, column: NumberColumn, values: Array) -> None:
        self._column = column
        shares = np.arange(1, _BANDS) / _BANDS
        edges = np.unique(np.nanquantile(values, shares, method="higher"))
        self._edges = edges[edges > np.nanmin(values)] if len(edges) > 1 else edges
        self._texts = value_texts(column, self._edges.tolist(), digits=8)

    def numbers(self, cells: Cells) -> Array:
        """Return each row's band, or -1 for a gap."""
        self._column.survey(cells)
        values = self._column.parse(cells)[cells.index]
        return np.where(np.isnan(values), -1, np.searchsorted(self._edges, values, "right"))

    def name(self, band: int) -> Message:
        if band == 0:
            return Message("band_below", high=self._texts[0])
        if band == len(self._edges):
            return Message("band_from", low=self._texts[-1])
        return Message("band_between", low=self._texts[band - 1], high=self._texts[band])


class Groups:
    def __init__(self, model: Model, by: str | int) -> None:
        self._model = model
        self._by = by
        self.column = str(by)
        self._tallies: dict[int, Tally] = {}  # the gaps are group -1
        self._bands: _Bands | None = None
        self._spellings: list[str] = []
        self._numbers: dict[str, int] = {"": -1}

    def _bands_for(self, cells: Cells) -> _Bands | None:
        schema = self._model.layout.schema
        column = {column.name: column for column in schema.columns}.get(cells.name) if schema else None
        if column is None and not ID_NAME.search(cells.name):
            survey = Survey(cells.name, None)
            survey.see(cells)
            column = survey.column(Roles())
        if not isinstance(column, NumberColumn):
            return None
        column.survey(cells)
        values = column.parse(cells)[cells.index]
        has_many = len(np.unique(values[~np.isnan(values)])) > _LISTED_VALUES
        return _Bands(column.styled_like(cells), values) if has_many else None

    def _number_of(self, text: str) -> int:
        """Letter case makes no difference, except in a code of one or two letters."""
        key = text if len(text) <= 2 else text.casefold()
        if key not in self._numbers:
            limits.check(len(self._spellings) + 1, GROUPS, Message("many_groups", name=self.column))
            self._numbers[key] = len(self._spellings)
            self._spellings.append(text)
        return self._numbers[key]

    def see(self, judged: Judged) -> None:
        cells = cells_named(judged.chunk, self._by)
        if not self._tallies:
            self.column, self._bands = cells.name, self._bands_for(cells)
        if self._bands:
            numbers = self._bands.numbers(cells)
        else:
            texts, index = cells.distinct()
            used, index = np.unique(index, return_inverse=True)
            numbers = np.array([self._number_of(texts[n]) for n in used])[index]
        for number in np.unique(numbers).tolist():
            rows = numbers == number
            verdicts = judged.verdicts.of_rows(rows)
            if number not in self._tallies:
                self._tallies[number] = self._model.task.tally()
            weights = None if judged.weights is None else judged.weights[rows]
            self._tallies[number].add(judged.truth[rows], verdicts, weights)

    def summary(self) -> Facts:
        """Bands come in their order, and other groups with the largest first."""
        name: Callable[[int], object] = self._bands.name if self._bands else self._spellings.__getitem__
        order = sorted(self._tallies, key=lambda n: (n < 0, n if self._bands else -self._tallies[n].rows))
        groups = [
            {"group": Message("part_gap") if n < 0 else name(n), **self._tallies[n].brief()} for n in order
        ]
        return {"by": self.column, "groups": groups}
