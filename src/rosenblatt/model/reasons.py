"""Why a row got its score: the largest contributions, each with the cell behind it.

All that leaves this module is in the task's unit, such as log-odds, and not in the learner's raw score.
"""

from typing import NamedTuple

import numpy as np

from rosenblatt.engine.rows import Array
from rosenblatt.formats.spelling.number_formats import as_shown
from rosenblatt.formats.table import Chunk
from rosenblatt.model.layout import AnyChunk, Encoded
from rosenblatt.model.model import Model

_CELL_CHARACTERS = 40  # a longer cell is cut short in a reason


class Reason(NamedTuple):
    """What one column, pair of columns or LIBSVM feature added to one row's score."""

    column: str  # such as "age", "age & plan" or "index 7"
    value: str  # the row's cell, or both cells of a pair
    contribution: float  # in the task's unit
    text: str  # the column and the value together, such as "age = 42"
    label: str = ""  # the one that it speaks of, if the row may have several
    cells: tuple[tuple[str, str], ...] = ()  # each column with its cell as a workbook shows it, "" if empty

    @property
    def with_label(self) -> str:
        """The reason's text, prefixed in a multi-label model by the label it explains: "urgent: age = 42"."""
        return f"{self.label}: {self.text}" if self.label else self.text


def _in_unit(model: Model, scores: Array, outputs: Array | slice | int = 0) -> Array:
    """Convert contributions to the learner's raw score into the unit and sign that users see.

    The unit is, for example, log-odds. ``outputs`` says which output each contribution belongs to, which
    matters only in a multi-label model.
    """
    factors, _ = model.task.unit.by_output(model.task.outputs)
    return model.task.sign * factors[outputs] * scores + 0  # adding 0 turns -0.0 into 0.0


def contributions(model: Model, encoded: Encoded) -> Array:
    """Return what each term adds to the base, as (rows, terms). Many outputs make a third axis."""
    by_output = _in_unit(model, model.explanation.all_contributions(encoded), slice(None))
    if model.task.outputs > 1:
        return by_output
    return by_output[:, :, 0]


def _shortened(cell: str) -> str:
    """Return a cell on one line, cut to a readable length. An empty cell becomes "(missing)"."""
    cell = " ".join(cell.split())
    if not cell:
        return "(missing)"
    if len(cell) > _CELL_CHARACTERS:
        return cell[: _CELL_CHARACTERS - 1] + "…"
    return cell


def _by_feature(
    model: Model, encoded: Encoded, outputs: Array, top: int | None, leanings: Array | None
) -> list[list[Reason]]:
    """Return the strongest reasons of each LIBSVM row. A feature contributes its value times its weight.

    ``outputs`` picks the score to explain for each row, and ``top`` limits the number of reasons.
    ``leanings`` may give 1 or -1 for each row, to keep only the contributions of that sign.
    """
    X = encoded.X
    layout = model.layout.shown()
    # These arrays have one element for each stored entry of X.
    row_of_entry = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    contributions = _in_unit(model, X.data * model.explanation.feature_weights(encoded, outputs))
    if leanings is None:
        strengths = np.abs(contributions)
    else:
        strengths = contributions * leanings[row_of_entry]
    order = np.lexsort((-strengths, row_of_entry))  # by row, and within a row the strongest first
    is_shown = strengths[order] > 0
    if top:
        rank_in_row = np.arange(len(order)) - X.indptr[row_of_entry]
        is_shown &= rank_in_row < top

    reasons_by_row: list[list[Reason]] = [[] for _ in outputs]
    for entry in order[is_shown].tolist():
        name = layout.feature(int(X.indices[entry])).name
        reason = Reason(name, f"{X.data[entry]:g}", float(contributions[entry]), name)
        reasons_by_row[row_of_entry[entry]].append(reason)
    return reasons_by_row


class _TermReasons:
    """Builds the ``Reason`` for any row and term of a table's chunk, quoting the cells behind it.

    ``outputs`` picks the score to explain for each row.
    """

    def __init__(self, model: Model, chunk: Chunk, encoded: Encoded, outputs: Array) -> None:
        in_scores = model.explanation.contributions(encoded, outputs)
        self.contributions = _in_unit(model, in_scores, outputs[:, None])  # (rows, terms)
        self._schema = model.schema
        self._chunk = chunk
        self._X = encoded.X
        self._position_of = dict(zip(self._schema.names, self._schema.places(chunk.table)))
        self._cells_by_column: dict[str, list[str]] = {}
        # What each stored entry of X adds to its row's score. Only texts need that, to pick their words.
        self._entry_scores = None
        if self._schema.text_columns:
            weights = model.explanation.feature_weights(encoded, outputs)
            self._entry_scores = _in_unit(
                model, encoded.X.data * weights, np.repeat(outputs, np.diff(encoded.X.indptr))
            )

    def _cells(self, name: str) -> list[str]:
        """Return a column's cells as text, converted on first use. They are empty if the file lacks it."""
        if name not in self._cells_by_column:
            position = self._position_of[name]
            cells = self._chunk.texts(position) if position >= 0 else [""] * len(self._chunk)
            self._cells_by_column[name] = cells
        return self._cells_by_column[name]

    def _key_phrases(self, row: int, term_number: int) -> str:
        """Return the phrases of a row's text that most support a term's contribution, or "" for no text."""
        if self._entry_scores is None:
            return ""
        term = self._schema.terms[term_number]
        span = self._schema.spans[term_number]
        entries = slice(self._X.indptr[row], self._X.indptr[row + 1])
        features = self._X.indices[entries]
        in_term = (features >= span.start) & (features < span.stop)
        # An entry's pull is positive if it has the same sign as the term's whole contribution.
        pulls = self.contributions[row, term_number] * self._entry_scores[entries][in_term]
        text = self._cells(term.names[0])[row]
        return term.evidence(text, features[in_term] - span.start, pulls)

    def _as_shown(self, name: str, row: int, quoted: str) -> str:
        """Return a reason's ``quoted`` cell with the zeros or the percent sign that its workbook shows."""
        if not self._cells(name)[row].strip():
            return ""
        table = self._chunk.table
        if table.formats is None:
            return quoted
        (number_format,) = table.formats.of(table.names[self._position_of[name]], self._chunk.lines[[row]])
        return as_shown(quoted, number_format)

    def reason(self, row: int, term_number: int) -> Reason:
        """Return one term's contribution to one row's score, as a ``Reason`` that quotes the row's cells."""
        names = self._schema.terms[term_number].names
        cells = [_shortened(self._cells(name)[row]) for name in names]
        phrases = self._key_phrases(row, term_number)
        if phrases:
            cells = [f"{cells[0]} ({phrases})"]
        text = " & ".join(f"{name} = {cell}" for name, cell in zip(names, cells))
        contribution = float(self.contributions[row, term_number])
        shown = tuple((name, self._as_shown(name, row, cell)) for name, cell in zip(names, cells))
        return Reason(" & ".join(names), " & ".join(cells), contribution, text, cells=shown)


def _by_term(
    model: Model, chunk: Chunk, encoded: Encoded, outputs: Array, top: int | None, leanings: Array | None
) -> list[list[Reason]]:
    """Return the strongest reasons of each table row. Each is one column's or pair's contribution.

    ``outputs`` picks the score to explain for each row, and ``top`` limits the number of reasons.
    ``leanings`` may give 1 or -1 for each row, to keep only the contributions of that sign.
    """
    builder = _TermReasons(model, chunk, encoded, outputs)
    if leanings is None:
        strengths = np.abs(builder.contributions)
    else:
        strengths = builder.contributions * leanings[:, None]
    strongest_terms = np.argsort(-strengths, axis=1, kind="stable")[:, :top]
    reasons_by_row = []
    for row, terms in enumerate(strongest_terms.tolist()):
        if leanings is not None:
            terms = [term for term in terms if strengths[row, term] > 0]
        reasons_by_row.append([builder.reason(row, term) for term in terms])
    return reasons_by_row


def _by_label(
    model: Model, chunk: Chunk, encoded: Encoded, top: int | None, leanings: Array | None
) -> list[list[Reason]]:
    """Return the ``top`` reasons for each of the several labels that each row gets, the likeliest first."""
    rows, labels = model.judge(encoded).given_labels()
    by_given_label: list[list[Reason]] = [[] for _ in rows]
    for label in np.unique(labels).tolist():
        given = np.flatnonzero(labels == label)
        its_rows = rows[given]
        its_leanings = None if leanings is None else leanings[its_rows]
        found = _by_term(
            model, chunk.take(its_rows), encoded.take(its_rows), labels[given], top, its_leanings
        )
        for n, row_reasons in zip(given, found):
            by_given_label[n] = [
                reason._replace(label=model.task.output_names[label]) for reason in row_reasons
            ]
    reasons_by_row: list[list[Reason]] = [[] for _ in range(len(chunk))]
    for row, label_reasons in zip(rows, by_given_label):
        reasons_by_row[row] += label_reasons
    return reasons_by_row


def reasons(
    model: Model,
    chunk: AnyChunk,
    encoded: Encoded,
    predicted: Array,
    top: int | None,
    leanings: Array | None = None,
) -> list[list[Reason]]:
    """Return each row's ``top`` largest contributions to its score, or all of them for None.

    With two classes the score is that of the positive class, and with more that of the ``predicted`` one.
    ``leanings`` may give 1 or -1 for each row. Then only the contributions of that sign are returned.
    A row with several labels has reasons for each of them.
    """
    if model.task.takes_several and isinstance(chunk, Chunk):
        return _by_label(model, chunk, encoded, top, leanings)
    outputs = predicted if model.task.outputs > 1 else np.zeros(len(predicted), int)
    if isinstance(chunk, Chunk):
        return _by_term(model, chunk, encoded, outputs, top, leanings)
    return _by_feature(model, encoded, outputs, top, leanings)
