"""From a request's rows to their answers, for a model of a table or of sparse rows."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from rosenblatt import rule
from rosenblatt.formats.notes import Notes
from rosenblatt.model.layout import Opened
from rosenblatt.model.model import Model
from rosenblatt.model.predictions import Annotator
from rosenblatt.model.sparse_layout import SparseLayout
from rosenblatt.web.fields import Field
from rosenblatt.web.sent_rows import SparseRows, TableRows, check_readable
from rosenblatt.wording.words import Words

Answer = dict[str, object]
JsonSchema = dict[str, object]
_SHOWN_CATEGORIES = 20


@dataclass(frozen=True)
class Asked:
    """What a request asks for in its query. Each field means what ``predict``'s keyword does."""

    explain: bool = False
    top: int = 1
    cutoff: float | None = None
    allow_missing: bool = False


class Answerer(ABC):
    """One loaded model, as the service sees it. It never changes, so threads can share it."""

    task: str  # classes, amount or tags

    @abstractmethod
    def answers(self, rows: list, asked: Asked, notes: Notes) -> list[Answer]:
        """Return an answer for each row, or raise a ``Refusal``."""

    @abstractmethod
    def example(self) -> object:
        """Return a row that the model can answer."""

    @abstractmethod
    def row_schema(self, say: Words) -> JsonSchema: ...


def _by_row(columns: dict) -> list[Answer]:
    return [dict(zip(columns, cells)) for cells in zip(*(column.to_pylist() for column in columns.values()))]


def _annotated(model: Model, data: Opened, asked: Asked) -> list[Answer]:
    """Return the columns that ``predict`` adds to these rows."""
    rule.check_count("--top", asked.top)
    if asked.cutoff is not None:
        model = model.with_cutoff(asked.cutoff)
    annotator = Annotator(model, explain=asked.explain, top=asked.top)
    answers = []
    inputs = len(getattr(data, "names", ["label"]))
    for columns in annotator.annotated(data):
        answers += _by_row(dict(list(columns.items())[inputs:]))
    return answers


def _field_schema(field: Field, say: Words) -> JsonSchema:
    about = say(f"field_{field.kind}")
    if field.low is not None:
        about += " " + say("field_range", low=field.low, high=field.high)
    if field.categories:
        shown = say.listed(field.categories[:_SHOWN_CATEGORIES], _SHOWN_CATEGORIES)
        more = field.category_count - _SHOWN_CATEGORIES
        about += " " + say("field_categories", names=say("and_more", shown, more) if more > 0 else shown)
    types = ["number", "string", "null"] if field.kind in ("number", "percent") else ["string", "null"]
    return {"type": types, "description": about, "examples": field.categories or [field.usual]}


class TableAnswerer(Answerer):
    def __init__(self, model: Model) -> None:
        self._model = replace(model, layout=model.layout.shown())
        self._rows = TableRows(self._model)
        self.task = model.task.name

    def answers(self, rows: list, asked: Asked, notes: Notes) -> list[Answer]:
        model = self._model
        checked = [self._rows.checked(row, number, asked.allow_missing) for number, row in enumerate(rows, 1)]
        if len(checked) == 1 and asked == Asked() and (encoded := model.single_rows.encoded(checked[0])):
            return _by_row(model.task.columns(model.judge(encoded), 1))
        answers = _annotated(model, self._rows.opened(checked, notes), asked)
        check_readable(notes)
        return answers

    def example(self) -> object:
        return {field.name: field.usual for field in self._rows.fields}

    def row_schema(self, say: Words) -> JsonSchema:
        fields = self._rows.fields
        optional = self._model.schema.optional
        return {
            "type": "object",
            "description": say("row_of_table"),
            "properties": {field.name: _field_schema(field, say) for field in fields},
            "required": [field.name for field in fields if field.name not in optional],
        }


class SparseAnswerer(Answerer):
    def __init__(self, model: Model) -> None:
        layout = model.layout.shown()
        assert isinstance(layout, SparseLayout)
        self._base = layout.base or 0  # an array's columns count from 0
        self._model = replace(model, layout=replace(layout, base=self._base))
        self.task = model.task.name

    def answers(self, rows: list, asked: Asked, notes: Notes) -> list[Answer]:
        return _annotated(self._model, SparseRows(rows, self._base, self._model.layout.width, notes), asked)

    def example(self) -> object:
        return {str(self._base): 1.0}

    def row_schema(self, say: Words) -> JsonSchema:
        about = say("row_of_numbers", base=self._base, width=self._model.layout.width)
        number = {"type": "number"}
        return {
            "type": ["object", "array"],
            "description": about,
            "additionalProperties": number,
            "items": number,
        }
