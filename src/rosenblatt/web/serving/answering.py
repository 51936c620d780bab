"""Turning a request's JSON rows into JSON answers, for a model of a table or of sparse numeric rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from rosenblatt import rule
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Table
from rosenblatt.model.layout import Opened
from rosenblatt.model.model import Model
from rosenblatt.model.predictions import Annotator
from rosenblatt.model.sparse_layout import SparseLayout
from rosenblatt.tables.text import TextColumn
from rosenblatt.web.fields import Field
from rosenblatt.web.sent_rows import SparseRows, TableRows, check_readable
from rosenblatt.wording.words import Words

Answer = dict[str, object]
JsonSchema = dict[str, object]
_SHOWN_CATEGORIES = 20  # in the sentence that describes a column


@dataclass(frozen=True)
class Asked:
    """The options in a request's query string. Each means what the keyword of ``rosenblatt.predict`` does."""

    explain: bool = False
    top: int = 1
    cutoff: float | None = None
    allow_missing: bool = False


class Answerer(ABC):
    """Answers and describes JSON rows for one loaded model. It is immutable, so threads can share it."""

    task: str  # classes, amount or tags
    is_quick = True  # one short row is answered at once. Not so with a pretrained encoder

    @abstractmethod
    def answers(self, rows: list, asked: Asked, notes: Notes) -> list[Answer]:
        """Return an answer for each JSON row, and add any remarks to ``notes``. Refuse all if one is bad."""

    @abstractmethod
    def example(self) -> object:
        """Return a JSON row that the model can answer."""

    @abstractmethod
    def row_schema(self, say: Words) -> JsonSchema:
        """Return the JSON Schema of one row of a request, with descriptions in the language of ``say``."""


def _rows_from_columns(columns: dict) -> list[Answer]:
    """Return a dict for each row, given a dict of Arrow arrays by column name."""
    lists = [column.to_pylist() for column in columns.values()]
    return [dict(zip(columns, cells)) for cells in zip(*lists)]


def _predict(model: Model, data: Opened, asked: Asked) -> list[Answer]:
    """Return, for each row of ``data``, a dict of the columns that ``rosenblatt predict`` would add to it."""
    rule.check_count("--top", asked.top)
    if asked.cutoff is not None:
        model = model.with_cutoff(asked.cutoff)
    annotator = Annotator(model, explain=asked.explain, top=asked.top)
    # The output starts with a table's own columns, or with the one column of a sparse file's labels.
    input_columns = len(data.names) if isinstance(data, Table) else 1
    answers = []
    for columns in annotator.annotated(data):
        added_columns = dict(list(columns.items())[input_columns:])
        answers += _rows_from_columns(added_columns)
    return answers


def _field_schema(field: Field, say: Words) -> JsonSchema:
    """Return the JSON Schema of one column's cells, which describes its training range or categories."""
    sentences = [say(f"field_{field.kind}")]
    if field.low is not None:
        sentences.append(say("field_range", low=field.low, high=field.high))
    if field.categories:
        names = say.listed(field.categories[:_SHOWN_CATEGORIES], _SHOWN_CATEGORIES)
        if field.category_count > _SHOWN_CATEGORIES:
            names = say("and_more", names, field.category_count - _SHOWN_CATEGORIES)
        sentences.append(say("field_categories", names=names))
    types = ["number", "string", "null"]
    if field.kind in ("category", "text"):  # such a cell may look like anything in a file
        types = ["string", "number", "boolean", "null"]
    examples: list = field.categories or [field.usual]
    return {"type": types, "description": " ".join(sentences), "examples": examples}


class TableAnswerer(Answerer):
    """Answers for a model that was trained on a table, whose rows are cells in named columns."""

    def __init__(self, model: Model) -> None:
        self._model = replace(model, layout=model.layout.shown())
        self._rows = TableRows(self._model)
        columns = self._model.schema.columns
        self.is_quick = not any(isinstance(column, TextColumn) and column.encoder for column in columns)
        self.task = model.task.name

    def answers(self, rows: list, asked: Asked, notes: Notes) -> list[Answer]:
        """Return an answer for each JSON row. A single row with no options takes a fast path if it can."""
        model = self._model
        checked = [self._rows.checked(row, number, asked.allow_missing) for number, row in enumerate(rows, 1)]
        if len(checked) == 1 and asked == Asked():
            encoded = model.single_rows.encoded(checked[0])
            if encoded:
                return _rows_from_columns(model.task.columns(model.judge(encoded), 1))
        answers = _predict(model, self._rows.opened(checked, notes), asked)
        check_readable(notes)
        return answers

    def example(self) -> object:
        return {field.name: field.usual for field in self._rows.fields}

    def row_schema(self, say: Words) -> JsonSchema:
        """Return the JSON Schema of a row: an object or a list of the cells, or the one cell as a string."""
        fields = self._rows.fields
        optional = self._model.schema.optional
        cells = {field.name: _field_schema(field, say) for field in fields}
        return {
            "type": ["object", "array", "string"] if len(fields) == 1 else ["object", "array"],
            "description": say("row_of_table"),
            "properties": cells,
            "prefixItems": [{"title": name, "type": cell["type"]} for name, cell in cells.items()],
            "minItems": len(fields),
            "maxItems": len(fields),
            "required": [field.name for field in fields if field.name not in optional],
        }


class SparseAnswerer(Answerer):
    """Answers for a model that was trained on LIBSVM data or an array, whose rows are numbers by index."""

    def __init__(self, model: Model) -> None:
        layout = model.layout.shown()
        assert isinstance(layout, SparseLayout)
        self._base = layout.base or 0  # the first feature's index. An array's columns count from 0
        self._model = replace(model, layout=replace(layout, base=self._base))
        self.task = model.task.name

    def answers(self, rows: list, asked: Asked, notes: Notes) -> list[Answer]:
        data = SparseRows(rows, self._base, self._model.layout.width, notes)
        return _predict(self._model, data, asked)

    def example(self) -> object:
        return {str(self._base): 1.0}

    def row_schema(self, say: Words) -> JsonSchema:
        """Return the JSON Schema of a row: an object of numbers by index, or a list of all the numbers."""
        return {
            "type": ["object", "array"],
            "description": say("row_of_numbers", base=self._base, width=self._model.layout.width),
            "additionalProperties": {"type": "number"},
            "items": {"type": "number"},
        }
