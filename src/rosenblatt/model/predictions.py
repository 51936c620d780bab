"""The output of ``predict``: a file's rows, with the model's predictions and reasons as added columns."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rosenblatt.display.document import factor
from rosenblatt.engine.rows import Array
from rosenblatt.formats.spelling.lists import lists_as_text
from rosenblatt.formats.spelling.names import Names, key
from rosenblatt.formats.table import Chunk, Table
from rosenblatt.formats.writers import spreadsheet
from rosenblatt.messages import Refusal
from rosenblatt.model.empty_columns import EmptyColumns
from rosenblatt.model.layout import AnyChunk, Encoded, Opened
from rosenblatt.model.model import Model
from rosenblatt.model.output_rows import OutputColumn, OutputRows, highest, in_order
from rosenblatt.model.reasons import Reason, reasons
from rosenblatt.options.commands import AnswerOptions
from rosenblatt.tables.columns import DateColumn, NumberColumn
from rosenblatt.tasks.decision import Verdicts
from rosenblatt.wording.words import without_exponent

Column = TypeVar("Column")
EXPLAINED = 3  # the number of reasons for each row
WORDED_REASONS = [f"explanation_{n + 1}" for n in range(EXPLAINED)]  # columns that only a workbook shows


def renamed_beside(columns: dict[str, Column], answers: Collection[str]) -> dict[str, Column]:
    """Return the input's columns, with "input_" put before any name that clashes with an added column.

    ``answers`` are the names of the added columns, such as "prediction".
    """
    renamed: dict[str, Column] = {}
    taken = {key(answer) for answer in answers}
    for name, column in columns.items():
        while key(name) in taken or name in renamed:
            name = f"input_{name}"
        renamed[name] = column
    return renamed


def _signed(number: float) -> str:
    """Format a number with its sign and three digits, or in full if it is large: +9,160, not +9.16e+03."""
    if abs(number) >= 100:
        return f"{number:+,.0f}"
    return without_exponent(f"{number:+.3g}")


def _read_all_for_sheet(chunks: Iterator[AnyChunk]) -> list[AnyChunk]:
    """Read all of a file's chunks, so that too many rows for a worksheet are refused before any is scored."""
    all_chunks = []
    rows = 0
    for chunk in chunks:
        all_chunks.append(chunk)
        rows += len(chunk)
        spreadsheet.check_rows(rows)
    return all_chunks


def _reasons_as_text(reasons_by_row: list[list[Reason]], are_factors: bool) -> dict[str, OutputColumn]:
    """Return the column "explanation", with cells such as "age = 42 (+0.31); plan = pro (-0.12)"."""
    as_text = factor if are_factors else _signed
    texts = []
    for row_reasons in reasons_by_row:
        parts = [f"{reason.with_label} ({as_text(reason.contribution)})" for reason in row_reasons]
        texts.append("; ".join(parts))
    return {"explanation": pa.array(texts, pa.string())}


def _reasons_as_cells(reasons_by_row: list[list[Reason]], are_factors: bool) -> dict[str, OutputColumn]:
    """Return a workbook's columns "reason_1", "value_1", "contribution_1" and so on, for each rank."""
    blank = (None,) * len(Reason._fields)  # for a row that has too few reasons
    columns: dict[str, OutputColumn] = {}
    for n in range(EXPLAINED):
        nth_reasons = [row[n] if n < len(row) else blank for row in reasons_by_row]
        names, values, contributions, *_ = zip(*nth_reasons)
        columns[f"reason_{n + 1}"] = pa.array(names, pa.string())
        columns[f"value_{n + 1}"] = spreadsheet.Loose(pa.array(values, pa.string()))
        sizes = pa.array(contributions, pa.float64())
        if are_factors:
            columns[f"factor_{n + 1}"] = pc.exp(sizes)
        else:
            columns[f"contribution_{n + 1}"] = sizes
    return columns


def _reasons_in_words(
    reasons_by_row: list[list[Reason]], in_words: Callable[[Reason], str], in_one_cell: bool
) -> dict[str, OutputColumn]:
    """Return output columns with each row's reasons for its prediction, as worded by ``in_words``.

    Each reason gets a column, "explanation_1" and so on. With ``in_one_cell``, all share the column
    "explanation".
    """
    worded = [list(filter(None, map(in_words, row_reasons))) for row_reasons in reasons_by_row]
    if in_one_cell:
        return {"explanation": pa.array(map("; ".join, worded), pa.string())}
    columns: dict[str, OutputColumn] = {}
    for n, name in enumerate(WORDED_REASONS):
        columns[name] = pa.array([row[n] if n < len(row) else None for row in worded], pa.string())
    return columns


def _as_percentages(column: pa.Array) -> pa.Array:
    """Return a column whose cells are lists of probabilities as text, such as "91%, 62%"."""
    cells = [", ".join(f"{min(chance, 0.99):.0%}" for chance in row) for row in column.to_pylist()]
    return pa.array(cells, pa.string())


@dataclass
class Annotator(AnswerOptions):
    """Adds a model's predictions to the rows of a file, as the options of ``predict`` ask.

    The columns that it adds, such as "prediction" and "probability", are called the answers.
    """

    model: Model
    for_workbook: bool = False  # numbers as numbers, and each reason in columns of its own
    in_words: Callable[[Reason], str] | None = None  # words a reason for a workbook's reader

    def __post_init__(self) -> None:
        self.answer_names: set[str] = set()  # filled in with the first batch
        if isinstance(self.keep, str | int):
            self._keep = [self.keep]
        else:
            self._keep = list(self.keep or ())

    def _as_labels(self, cells: pa.Array) -> OutputColumn:
        """Return a column of class names for output. A workbook gets numbers if every class is a plain one.

        Otherwise all stay text, since 3.10 may be another class than 3.1.
        """
        if self.for_workbook and all(map(spreadsheet.is_plain_number, self.model.task.spellings)):
            return spreadsheet.Loose(cells)
        return cells

    def _workbook_cells(self, chunk: Chunk, values: Array) -> list[OutputColumn]:
        """Return a table's columns, wrapped so that a workbook gets numbers and dates as typed cells.

        ``values`` holds the cells as the model parsed them, as (the model's columns, rows).
        """
        schema = self.model.schema
        is_text_file = chunk.table.unit == "line"
        cells: list[OutputColumn] = [spreadsheet.Loose(column) for column in chunk.columns]
        for n, (column, position) in enumerate(zip(schema.columns, schema.places(chunk.table))):
            if position < 0:  # the file lacks this column
                continue
            if isinstance(column, DateColumn) and column.parts:  # its cells are years
                continue
            is_period = isinstance(column, DateColumn) and column.period
            if isinstance(column, NumberColumn) and not column.clock and not is_period:
                is_date = column.kind == "date"
                cells[position] = spreadsheet.Parsed(chunk.columns[position], values[n], is_date)
            elif is_text_file:  # categories stay text, even if they look like numbers
                cells[position] = chunk.columns[position]
        label_position = chunk.table.find(schema.header.label or "")
        if label_position >= 0:
            cells[label_position] = self._as_labels(chunk.columns[label_position])
        return cells

    def _input_columns(self, chunk: AnyChunk, encoded: Encoded) -> dict[str, OutputColumn]:
        """Return the file's own columns by name, to repeat in the output. LIBSVM gives only its labels."""
        if not isinstance(chunk, Chunk):
            return {"label": pa.array(chunk.labels, pa.string()).take(chunk.label_of)}
        if self.for_workbook and encoded.typed:
            columns = dict(zip(chunk.table.names, self._workbook_cells(chunk, encoded.typed.values)))
            return spreadsheet.with_formats(columns, chunk.table, chunk.lines)
        return dict(zip(chunk.table.names, chunk.columns))

    def _answer_columns(self, verdicts: Verdicts) -> dict[str, OutputColumn]:
        """Return the added columns by name, such as "prediction" and "probability", without the reasons."""
        task = self.model.task
        columns = task.columns(verdicts, self.top)
        if self.all_probabilities:
            columns |= task.probability_columns(verdicts)
        answers: dict[str, OutputColumn] = dict(columns)
        for name, column in columns.items():
            if pa.types.is_string(column.type):
                answers[name] = self._as_labels(column)
            elif self.for_workbook and column.type == pa.list_(pa.float64()):
                answers[name] = _as_percentages(column)
            elif self.for_workbook:
                answers[name] = lists_as_text(column)
        return answers

    def _reason_columns(
        self, chunk: AnyChunk, encoded: Encoded, verdicts: Verdicts, rows: Array
    ) -> dict[str, OutputColumn]:
        """Return the columns that ``--explain`` adds, for the chunk's rows at the positions ``rows``."""
        task = self.model.task
        leanings = task.leanings(verdicts)[rows] if self.against_only else None
        if len(rows) < len(chunk):
            encoded = encoded.take(rows)
            if isinstance(chunk, Chunk):  # only a table's reasons quote the chunk's cells
                chunk = chunk.take(rows)
        by_row = reasons(self.model, chunk, encoded, verdicts.predicted[rows], EXPLAINED, leanings)
        if self.for_workbook and not task.takes_several:  # several labels have no fixed number of reasons
            columns = _reasons_as_cells(by_row, task.unit.is_factor)
        else:
            columns = _reasons_as_text(by_row, task.unit.is_factor)
        if self.in_words:
            columns |= _reasons_in_words(by_row, self.in_words, task.takes_several)
        return columns

    def _kept_from_table(self, table: Table, inputs: list[str], answers: list[str]) -> list[str]:
        """Return the output name of each column that the option ``--keep`` names, splitting lists at commas.

        ``inputs`` are the output names of the table's columns, and ``answers`` those of the added columns.
        A name that could mean either means the table's column.
        """
        kept = []
        for given in self._keep:
            wanted_columns = [given]
            if isinstance(given, str) and table.find(given) < 0 and given not in answers:
                wanted_columns = [name.strip() for name in given.split(",")]
            for wanted in wanted_columns:
                if isinstance(wanted, str) and wanted in answers and table.find(wanted) < 0:
                    kept.append(wanted)
                else:
                    kept.append(inputs[table.column(wanted)])
        return kept

    def _kept_names(self, chunk: AnyChunk, inputs: list[str], answers: list[str]) -> list[str]:
        """Return the names of the columns to write, out of the file's ``inputs`` and the added ``answers``.

        Without ``keep``, that is all of them. With it, all answers still stay unless it names some of them.
        """
        all_names = [*inputs, *answers]
        if not self._keep:
            return all_names
        if isinstance(chunk, Chunk):
            kept = self._kept_from_table(chunk.table, inputs, answers)
        else:
            finder = Names(all_names)
            kept = [all_names[finder.column(wanted, chunk.file.name)] for wanted in self._keep]
        if set(answers).isdisjoint(kept):
            return [*kept, *answers]
        return kept

    def _annotate(self, chunk: AnyChunk, encoded: Encoded, limit: int | None) -> OutputRows:
        """Return one slice of the file with its answers, cut to its first or best ``limit`` rows."""
        verdicts = self.model.judge(encoded)
        answer_columns = self._answer_columns(verdicts)
        keys = self.model.task.sort_keys(verdicts) if self.sort else np.zeros(len(chunk))
        answers = OutputRows(answer_columns, keys)
        inputs = OutputRows(self._input_columns(chunk, encoded), keys)
        rows = np.arange(len(chunk))
        if limit is not None and limit < len(chunk):
            rows = np.sort(highest(keys, limit))
            inputs = inputs.take(rows)
            answers = answers.take(rows)
        if self.explain or self.against_only:
            answers.columns.update(self._reason_columns(chunk, encoded, verdicts, rows))
        self.answer_names.update(answers.columns)
        input_columns = renamed_beside(inputs.columns, answers.columns)
        all_columns = input_columns | answers.columns
        names = self._kept_names(chunk, list(input_columns), list(answers.columns))
        return OutputRows({name: all_columns[name] for name in names}, answers.keys)

    def _batches(self, data: Opened) -> Iterator[OutputRows]:
        """Yield the file's rows with their answers, in file order. Refuse a file that has no rows."""
        chunks: Iterable[AnyChunk] = data.chunks
        if self.for_workbook and self.limit is None:
            chunks = _read_all_for_sheet(data.chunks)
        limit = self.limit
        has_rows = False
        for chunk, encoded in EmptyColumns(self.model).checked(self.model.encoded(chunks)):
            has_rows = True
            yield self._annotate(chunk, encoded, limit)
            # Unsorted output ends at the limit. In sorted output, any later slice may hold the best rows.
            if limit is not None and not self.sort:
                limit -= len(chunk)
                if limit <= 0:
                    return
        if not has_rows:
            raise Refusal("no_rows", file=data.name)

    def annotated(self, data: Opened) -> Iterator[dict[str, OutputColumn]]:
        """Return an iterator over the output for an opened file, as batches of columns by name."""
        batches = self._batches(data)
        if self.sort:
            batches = in_order(batches, self.limit)
        return (batch.columns for batch in batches)
