"""The workbook that ``predict`` writes, laid out and worded for the person who reads it.

The rank, what identifies a row, the answers and the reasons come first. Then follow the file's other
columns, and last the figures that few readers need. A second sheet explains each added column.
"""

from collections.abc import Collection, Iterable, Iterator
from math import expm1
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.display.document import amount
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.writers.spreadsheet import Column, Formatted, Guide
from rosenblatt.model.model import Model
from rosenblatt.model.predictions import EXPLAINED, WORDED_REASONS
from rosenblatt.model.reasons import Reason
from rosenblatt.options.commands import AnswerOptions
from rosenblatt.tables.inference import AN_ID
from rosenblatt.wording.words import Words

CHANCE_FORMAT = '[>=0.9995]">99.9%";[<0.0005]"<0.1%";0.0%'  # rounding must not show certainty
SCORE_FORMAT = "0.00"
_MOST_IDS = 3
_SLIGHT = 0.2  # in log-odds
_STRONG = 0.7  # in log-odds, where the odds double or halve
_LARGEST_LOGARITHM = 700  # beyond it, a factor overflows


class Heading(NamedTuple):
    """How one of the columns that ``predict`` adds is shown in a workbook."""

    title: str
    meaning: str = ""  # for the guide, which leaves out a column that has none
    number_format: str | None = None
    is_detail: bool = False  # it stands after the file's own columns


def _with_format(column: Column, heading: Heading, say: Words) -> Column:
    """Return an added column as it is shown: numbers in the heading's format, and booleans in words."""
    if not isinstance(column, pa.Array):
        return column
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, say("book_yes"), say("book_no"))
    if heading.number_format:
        return Formatted(column, np.full(len(column), heading.number_format, object))
    return column


class RankedWorkbook:
    """Turns the output of ``predict``, whose names are for programs, into a workbook's sheets."""

    def __init__(self, model: Model, options: AnswerOptions, say: Words) -> None:
        self._model = model
        self._options = options
        self._say = say
        self._unit = model.task.unit.name.replace("-", "_")
        label = model.layout.schema.header.label if model.layout.schema else None
        self._label = label or say("book_label")
        self._presenter = model.task.presenter.workbook
        self._headings = {
            "rank": Heading(say("book_rank"), self._presenter.order(model.task, say)),
            **self._presenter.headings(model.task, self._label, options.top, say),
            **self._reason_headings(),
        }
        self._shown: list[Heading] = []

    def _reason_headings(self) -> dict[str, Heading]:
        """Return the headings of the reasons in words, and of each reason's column, value and size."""
        say = self._say
        kind = "book_reasons_toward" if self._options.against_only else "book_reasons_any"
        meaning = " ".join([say(kind), say(f"book_reasons_{self._unit}"), say("book_no_cause")])
        headings = {"explanation": Heading(say("book_reasons"), meaning)}
        for n, name in enumerate(WORDED_REASONS, 1):
            headings[name] = Heading(say("book_reason", n), meaning if n == 1 else "")
        size_name = "factor" if self._model.task.unit.is_factor else "contribution"
        details = {
            "reason": ("book_reason_column", say("book_reason_column_means"), None),
            "value": ("book_reason_value", say("book_reason_value_means"), None),
            size_name: ("book_reason_size", say(f"book_size_{self._unit}"), self._size_format()),
        }
        for n in range(1, EXPLAINED + 1):
            for name, (title, meaning, number_format) in details.items():
                headings[f"{name}_{n}"] = Heading(
                    say(title, n), meaning if n == 1 else "", number_format, is_detail=True
                )
        return headings

    def _size_format(self) -> str | None:
        """Return the number format of a reason's size, which is that of the prediction for an amount."""
        if self._unit == "amount":
            return self._presenter.headings(self._model.task, "", 1, self._say)["prediction"].number_format
        return SCORE_FORMAT

    def _effect(self, contribution: float) -> str:
        """Return the words for a ``contribution`` to the score, such as "raises the chance"."""
        direction = "up" if contribution > 0 else "down"
        kind = f"book_{self._unit}_{direction}"
        size = abs(contribution)
        if self._unit == "factor":
            change = abs(expm1(min(contribution, _LARGEST_LOGARITHM)))
            return self._say(kind, 100 * change)
        if self._unit == "log_odds" and size >= _STRONG:
            return self._say(f"{kind}_strong")
        if self._unit == "log_odds" and size < _SLIGHT:
            return self._say(f"{kind}_slight")
        return self._say(kind, amount(size))

    def in_words(self, reason: Reason) -> str:
        """Return a reason as its reader needs it: "plan = monthly: raises the chance"."""
        if not reason.contribution:
            return ""
        parts = [f"{name} = {cell or self._say('book_empty')}" for name, cell in reason.cells]
        cause = " & ".join(parts) or reason.text
        if reason.label:
            cause = f"[{reason.label}] {cause}"
        return f"{cause}: {self._effect(reason.contribution)}"

    def _identifying(self, inputs: list[str]) -> list[str]:
        """Return those of the file's columns that tell a reader which row is which."""
        schema = self._model.layout.schema
        if self._options.keep or not schema:
            return inputs[:_MOST_IDS]
        wanted = {key(name) for name, why in schema.left_out.items() if why == AN_ID}
        horizon = self._model.horizon
        if horizon:
            wanted |= set(map(key, [horizon.column, *horizon.series_columns]))
        read = set(map(key, [*schema.names, self._label, *schema.header.indicators]))
        if schema.header.named and inputs and key(inputs[0]) not in read:
            wanted.add(key(inputs[0]))
        return [name for name in inputs if key(name) in wanted][:_MOST_IDS]

    def _headings_beside(self, inputs: list[str], answers: list[str]) -> dict[str, Heading]:
        """Return the heading of each column that the model adds, by its name in ``answers``, in sheet order.

        A title that one of the file's own columns, the ``inputs``, already has is reworded as the model's.
        """
        names = [name for name in self._headings if name in answers]
        names += [name for name in answers if name not in self._headings]
        taken = set(map(key, inputs))
        headings = {}
        for name in names:
            heading = self._headings.get(name, Heading(name))
            while key(heading.title) in taken:
                heading = heading._replace(title=self._say("book_of_model", heading.title))
            headings[name] = heading
        return headings

    def _laid_out(self, inputs: dict[str, Column], answers: dict[str, Column]) -> dict[str, Column]:
        """Return a batch of rows for the first sheet, as its columns by their titles, in the reader's order.

        ``inputs`` are the file's own columns, and ``answers`` those that the model added.
        """
        headings = self._headings_beside(list(inputs), list(answers))
        rank = {}
        main = {}
        details = {}
        for name, heading in headings.items():
            column = _with_format(answers[name], heading, self._say)
            if name == "rank":
                rank[heading.title] = column
            elif heading.is_detail:
                details[heading.title] = column
            else:
                main[heading.title] = column
        identifying = {name: inputs[name] for name in self._identifying(list(inputs))}
        self._shown = sorted(headings.values(), key=lambda heading: heading.is_detail)
        return rank | identifying | main | inputs | details

    def pieces(
        self, output: Iterable[dict[str, Column]], answer_names: Collection[str]
    ) -> Iterator[dict[str, Column]]:
        """Yield the first sheet piece by piece. ``answer_names`` are the columns that the model added."""
        rows_before = 0
        for columns in output:
            inputs = {name: column for name, column in columns.items() if name not in answer_names}
            answers = {name: column for name, column in columns.items() if name in answer_names}
            first = next(iter(columns.values()))
            rows = len(getattr(first, "cells", first))
            if self._options.sort:
                answers["rank"] = pa.array(np.arange(1, rows + 1) + rows_before)
            rows_before += rows
            yield self._laid_out(inputs, answers)

    def guide(self, notes: Notes) -> Guide:
        """Return the sheet that explains the columns that were added, and repeats the run's warnings."""
        say = self._say
        rows = [(say("book_column"), say("book_meaning"))]
        rows += [(heading.title, heading.meaning) for heading in self._shown if heading.meaning]
        rows += [(say("book_warning"), say.message(note.without_folder())) for note in notes if note.warning]
        return Guide(say("book_guide"), rows)
