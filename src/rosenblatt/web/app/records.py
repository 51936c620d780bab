"""What the page keeps about a piece of work. These records are sent as JSON, and stored as JSON."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Name = Annotated[str, Field(max_length=1_000)]
Kind = Literal["number", "category", "text", "left_out"]
ListedRows = Literal["new", "unlabelled", "not_positive", "all"]


class Reading(BaseModel):
    """The user's corrections of how a file is read. Each is a keyword of ``train`` and ``predict``."""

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
        return self.model_dump(exclude_none=True)

    @property
    def of_tidy_copy(self) -> "Reading":
        """How to read a copy that the page wrote.

        It is a plain table, but its cells are spelled as they were.
        """
        spelling = self.model_dump(include={"decimal", "date_order", "missing", "keep_all_rows"})
        return Reading(**spelling, header=True)


class Choices(BaseModel):
    """What the user has chosen for training. None leaves the choice to the page."""

    reading: Reading = Reading()
    kinds: dict[Name, Kind] = {}  # of the columns that are not to be read as they were found
    label: Name | None = None
    label_is_new: bool = False  # the file has no such column, and all its labels are given on the page
    task: Literal["classes", "amount"] | None = None
    positive: Name | None = None
    most_accurate: bool = False


class ListChoices(BaseModel):
    rows: ListedRows = "new"
    limit: Annotated[int, Field(ge=1, le=10**9)] | None = None
    reading: Reading = Reading()  # of the file of new rows


class Trained(BaseModel):
    """A model and its report. Paths are from the project's folder."""

    model: str
    report: str
    lang: str
    choices: Choices | None = None  # None if the model was opened, and not trained here
    labels_given: int = 0
    command: str | None = None


class ListedRow(BaseModel):
    cells: list[str]  # that tell which row it is
    answer: dict[str, str | float | bool | None]
    reasons: list[tuple[str, str, float]]  # the column, its cell and its effect


class RankedList(BaseModel):
    workbook: str
    lang: str
    source: str  # the name of the file whose rows it has
    rows: int
    of_rows: int
    names: list[str]  # of the cells of ``first_rows``
    first_rows: list[ListedRow]
    expected: float | None  # how many of the rows should turn out to be of the positive class
    notes: list[str]
    warnings: list[str]
    command: str


class Record(BaseModel):
    """All about one project but its labels. Paths are from the project's folder."""

    name: str
    data: str | None = None
    choices: Choices = Choices()
    made_columns: list[str] = []  # that the file lacks, and for which labels were given
    trained: Trained | None = None
    new_rows: str | None = None
    list_choices: ListChoices | None = None
    ranked: RankedList | None = None


class GivenLabel(BaseModel):
    line: int  # the row's number in the file, which stays the same if the header is read in another way
    label: Name | None  # None if the row was skipped
    at_random: bool  # the row was picked at random, so it can tell how good the model is


class Score(BaseModel):
    given: int  # how many rows had been labelled or skipped
    accuracy: float
    baseline: float  # the share of the commonest class
    rows: int  # that it was measured on


class LabelSet(BaseModel):
    """The labels that were given for one column of one sheet, in the order in which they were given."""

    given: list[GivenLabel] = []
    scores: list[Score] = []

    @property
    def count(self) -> int:
        return sum(entry.label is not None for entry in self.given)
