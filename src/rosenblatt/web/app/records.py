"""The records of a project in the app. Each is stored as JSON, and ``upgrading.py`` reads earlier forms."""

import hashlib
import json
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from rosenblatt.formats.spelling.lists import EMPTY_LIST

Name = Annotated[str, Field(max_length=1_000)]
Kind = Literal["number", "category", "text", "left_out"]
ListedRows = Literal["new", "unlabelled", "not_positive", "all", "ahead"]
Worded = dict[str, str]  # a sentence in each language, by the language's code
Count = Annotated[int, Field(ge=1, le=10**9)]


class Reading(BaseModel):
    """The user's overrides of how a file is read. Each field is a keyword of ``train`` and ``predict``."""

    model_config = ConfigDict(frozen=True)
    sheet: Name | None = None
    skip_rows: Annotated[int, Field(ge=0, le=100_000)] | None = None
    header: bool | None = None
    separator: Name | None = None
    quotes: bool | None = None
    encoding: Name | None = None
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["ymd", "dmy", "mdy"] | None = None
    missing: tuple[Name, ...] | None = None
    keep_all_rows: Literal[True] | None = None

    @property
    def keywords(self) -> dict:
        """The overrides that are set, as keyword arguments for ``train`` or ``predict``."""
        return self.model_dump(exclude_none=True)

    @property
    def of_cells(self) -> dict:
        """The keywords that say how cells are spelled, which also hold for rows that are in memory."""
        return self.model_dump(include={"decimal", "date_order", "missing"})

    @property
    def of_tidy_copy(self) -> "Reading":
        """The overrides for reading a copy of the file that the app has written.

        The copy is a plain table with a header, so only the overrides on how cells are spelled still apply.
        """
        cell_options = self.model_dump(include={"decimal", "date_order", "missing", "keep_all_rows"})
        return Reading(**cell_options, header=True)


class Choices(BaseModel):
    """What the user has chosen for training. A field that is None leaves the choice to the app."""

    reading: Reading = Reading()
    kinds: dict[Name, Kind] = {}  # the columns whose inferred type the user has changed
    label: Name | None = None  # the column to predict
    label_is_new: bool = False  # the file has no such column, and all its labels are given on the page
    task: Literal["classes", "amount", "labels"] | None = None
    positive: Name | None = None  # of two classes, the one that is looked for
    most_accurate: bool = False  # train with --algorithm auto, and not with a neuron


class ListChoices(BaseModel):
    """What the user has chosen for a list: which rows to rank and how many to keep, or how far to look."""

    rows: ListedRows = "new"  # a newly uploaded file, a subset of the training file, or the next periods
    limit: Count | None = None
    periods: Count = 12  # of a list that looks ahead
    # These three are about the file of new rows.
    reading: Reading = Reading()
    renamed: dict[Name, Name] = {}  # the file's column that stands for each of some columns of the model
    allow_missing: bool = False  # predict without the columns that the file lacks or leaves empty

    @property
    def in_effect(self) -> "ListChoices":
        """A copy in which the choices that do not apply to the chosen ``rows`` are back at their defaults.

        Two sets of choices that would give the same list then compare as equal.
        """
        if self.rows == "ahead":
            return ListChoices(rows=self.rows, periods=self.periods)
        if self.rows != "new":
            return ListChoices(rows=self.rows, limit=self.limit)
        return self.model_copy(update={"periods": ListChoices().periods})


class Comparison(BaseModel):
    """How a model fared against an earlier one, on the rows that were hidden from both."""

    earlier: int  # the number of that model
    rows: int
    verdict: Literal["better", "worse", "unclear", "too_few"]
    measure: str = ""  # "auc", "accuracy", "mae" or "f1_rows"
    old: float | None = None
    new: float | None = None


class Trained(BaseModel):
    """One of a project's models with its report, and how they were made."""

    number: int = 1  # the first model of a project is 1
    model: str
    report: str
    lang: str  # of the report
    choices: Choices | None = None  # None if the model was opened, and not trained here
    labels_given: int = 0  # how many labels had been given on the page at the time of training
    labels_digest: str = ""  # the ``digest`` of those labels
    command: str | None = None  # the shell command that does the same
    warnings: list[Worded] | None = None  # None if only the model's own notes are known
    scores: dict[str, float] = {}  # the main figures, and the number of "rows" that they were measured on
    may_leak: bool = False
    comparisons: list[Comparison] = []  # with the last model for the same column, and with the best one
    best: int | None = None  # the number of the best model for that column so far, if that can be told

    @property
    def folder(self) -> str:
        """The name of the project's subfolder that holds the model's files."""
        return self.model.split("/")[0]


class ListedRow(BaseModel):
    """One row of the ranked list, as the page previews it."""

    cells: list[str]  # of the columns that identify the row
    answer: dict[str, str | float | bool | None]
    reasons: list[tuple[str, str, float]]  # the column, its cell and its effect


class ListOrder(BaseModel):
    """A request for a ranked list: the model, the rows and the choices. Equal requests give the same list."""

    model: int  # its number
    choices: ListChoices
    new_rows: str | None = None  # the uploaded file, if the rows are its


class RankedList(BaseModel):
    """A finished list: the path of its workbook, and the summary and preview that the page shows."""

    order: ListOrder
    workbook: str
    lang: str
    source: str  # the name of the file whose rows it has
    rows: int  # in the list
    of_rows: int  # that were ranked
    names: list[str]  # of the cells of ``first_rows``
    first_rows: list[ListedRow]
    can_be_tried: bool = False  # all cells of ``first_rows`` are kept beside the workbook
    expected: float | None  # how many of the rows should turn out to be of the positive class
    notes: list[str]
    warnings: list[str]
    command: str

    @property
    def folder(self) -> str:
        """The name of the project's subfolder that holds the list's files, which also names the list."""
        return self.workbook.split("/")[0]


class RefusedList(BaseModel):
    """The last request for a ranked list that was refused, and the reason to show the user."""

    order: ListOrder
    problem: Worded


class ProjectRecord(BaseModel):
    """The stored state of a project, apart from its labels. Paths are relative to the project's folder."""

    format: Literal[2] = 2
    name: str
    data: str | None = None  # the uploaded table, or None if the project began with a saved model
    choices: Choices = Choices()
    new_label: str | None = None  # the name of a column to make, if the file has none that can be predicted
    made_columns: list[str] = []  # that the file lacks, and for which labels were given
    is_training: bool = False  # still True at a later start if a run was cut off
    models: list[Trained] = []  # the earliest first
    in_use: int | None = None  # the number of the model that the steps use
    new_rows: str | None = None  # the uploaded file of rows to rank
    list_choices: ListChoices | None = None
    lists: list[RankedList] = []  # the earliest first
    refused_list: RefusedList | None = None

    @property
    def trained(self) -> Trained | None:
        """The model that is in use."""
        return None if self.in_use is None else self.models[self.in_use - 1]

    def order_for(self, choices: ListChoices) -> ListOrder:
        """Return the request for a ranked list under ``choices``, with the model and the file now in use."""
        new_rows = self.new_rows if choices.rows == "new" else None
        return ListOrder(model=self.in_use or 0, choices=choices.in_effect, new_rows=new_rows)


class GivenLabel(BaseModel):
    """A label that the user gave to one row on the page, or a record that the row was skipped."""

    line: int  # the row's number in the file, which stays the same if the header is read in another way
    label: Name | None  # None if the row was skipped, and EMPTY_LIST if none of several labels applies
    further: Annotated[list[Name], Field(max_length=200)] = []  # the row's other labels, if it has several
    at_random: bool  # the row was picked at random, so it can tell how good the model is

    @property
    def names(self) -> list[str]:
        """All labels of the row."""
        if self.label is None or self.label == EMPTY_LIST:
            return []
        return [self.label, *self.further]

    def with_names(self, names: list[str]) -> "GivenLabel":
        """Return the entry with other labels, without repeats. An entry that has none stays as it is."""
        if not names:
            return self.model_copy(update={"further": []})
        first, *further = dict.fromkeys(names)
        return self.model_copy(update={"label": first, "further": further})


class LabellingScore(BaseModel):
    """One point of the learning curve shown while the user labels: the cross-validated accuracy so far."""

    given: int  # how many rows had been labelled or skipped
    accuracy: float
    baseline: float  # the share of the commonest class
    rows: int  # that it was measured on


class LabelSet(BaseModel):
    """The labels and skips that the user gave for one column of one sheet, in order, with their scores."""

    given: list[GivenLabel] = []
    scores: list[LabellingScore] = []
    keys: list[str | None] = []  # the class of each keyboard shortcut. One merged away leaves None

    @property
    def count(self) -> int:
        """The number of rows that were labelled, not counting those that were skipped."""
        return sum(1 for entry in self.given if entry.label is not None)

    @property
    def digest(self) -> str:
        """A hash of the labels in any order, or "" for none. It tells if a model is outdated."""
        labels = sorted((entry.line, sorted(entry.names)) for entry in self.given if entry.label is not None)
        if not labels:
            return ""
        return hashlib.sha256(json.dumps(labels).encode()).hexdigest()[:16]
