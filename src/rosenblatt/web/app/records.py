"""The records of a project in the app. Each is stored as JSON, so a field's name must never change."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Name = Annotated[str, Field(max_length=1_000)]
Kind = Literal["number", "category", "text", "left_out"]
ListedRows = Literal["new", "unlabelled", "not_positive", "all"]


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
    task: Literal["classes", "amount"] | None = None
    positive: Name | None = None  # of two classes, the one that is looked for
    most_accurate: bool = False  # train with --algorithm auto, and not with a neuron


class ListChoices(BaseModel):
    """What the user has chosen for the ranked list: which rows to rank, and how many to keep."""

    rows: ListedRows = "new"  # a newly uploaded file, or a subset of the training file
    limit: Annotated[int, Field(ge=1, le=10**9)] | None = None
    reading: Reading = Reading()  # of the file of new rows


class Trained(BaseModel):
    """A project's model and report, and how they were made. Paths are relative to the project's folder."""

    model: str
    report: str
    lang: str  # of the report
    choices: Choices | None = None  # None if the model was opened, and not trained here
    labels_given: int = 0  # how many labels had been given on the page at the time of training
    command: str | None = None  # the shell command that does the same


class ListedRow(BaseModel):
    """One row of the ranked list, as the page previews it."""

    cells: list[str]  # of the columns that identify the row
    answer: dict[str, str | float | bool | None]
    reasons: list[tuple[str, str, float]]  # the column, its cell and its effect


class RankedList(BaseModel):
    """A finished ranked list: the path of its workbook, and the summary and preview that the page shows."""

    workbook: str
    lang: str
    source: str  # the name of the file whose rows it has
    rows: int  # in the list
    of_rows: int  # that were ranked
    names: list[str]  # of the cells of ``first_rows``
    first_rows: list[ListedRow]
    expected: float | None  # how many of the rows should turn out to be of the positive class
    notes: list[str]
    warnings: list[str]
    command: str


class ProjectRecord(BaseModel):
    """The stored state of a project, apart from its labels. Paths are relative to the project's folder."""

    name: str
    data: str | None = None  # the uploaded table, or None if the project began with a saved model
    choices: Choices = Choices()
    made_columns: list[str] = []  # that the file lacks, and for which labels were given
    trained: Trained | None = None
    new_rows: str | None = None  # the uploaded file of rows to rank
    list_choices: ListChoices | None = None
    ranked: RankedList | None = None


class GivenLabel(BaseModel):
    """A label that the user gave to one row on the page, or a record that the row was skipped."""

    line: int  # the row's number in the file, which stays the same if the header is read in another way
    label: Name | None  # None if the row was skipped
    at_random: bool  # the row was picked at random, so it can tell how good the model is


class LabellingScore(BaseModel):
    """The cross-validated accuracy that the labels allowed, at one point while the user was labelling."""

    given: int  # how many rows had been labelled or skipped
    accuracy: float
    baseline: float  # the share of the commonest class
    rows: int  # that it was measured on


class LabelSet(BaseModel):
    """The labels and skips that the user gave for one column of one sheet, in order, with their scores."""

    given: list[GivenLabel] = []
    scores: list[LabellingScore] = []

    @property
    def count(self) -> int:
        """The number of rows that were labelled, not counting those that were skipped."""
        return sum(1 for entry in self.given if entry.label is not None)
