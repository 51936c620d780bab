"""The first part of a task: turning labels, as users write them, into the targets that learners take."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

from rosenblatt.engine.rows import Array
from rosenblatt.engine.state import State
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Chunk
from rosenblatt.messages import Place
from rosenblatt.tables.cells import Cells

if TYPE_CHECKING:
    from rosenblatt.formats.readers.libsvm import SparseChunk
    from rosenblatt.tasks.task import Task


class Labelled(NamedTuple):
    """The rows of a chunk that have a label."""

    chunk: "Chunk | SparseChunk"
    spellings: list[str]
    spelling_of: Array  # for each row, the position of its label among the spellings
    cells: Cells | None = None  # the labels' column, in a table


class Targets(NamedTuple):
    """Some rows' targets, with the task that gives them their meaning."""

    task: "Task"
    values: Array  # each row's class number or amount


@dataclass(frozen=True, kw_only=True)
class FileLabels:
    """All labels of a training file, before it is known what they mean, and the options that bear on them."""

    place: Place
    notes: Notes
    counts: Counter[str]  # the rows of each spelling, in order of appearance. Complete if there are classes
    values: Array  # with classes, each row's position in ``counts``. Else a LIBSVM file's numbers, or nothing
    cells: Callable[[], Iterator[Cells]] | None = None  # reads a table's column of labels once more
    unlabelled_rows: int = 0
    possible_header: str | None = None  # the first label, if the table was taken to have no header
    is_text: bool = False  # the user said that the column holds categories
    earlier: "Task | None" = None  # the task of the model that goes on
    task_was_named: bool = False  # by ``--task``
    task_was_open: bool = False  # the options left several tasks possible, and the labels decided
    match_case: bool = False
    positive: object = None


class TaskTargets(ABC):
    """What a task knows of its labels and its targets."""

    # True if the labels are the names of a limited number of classes. Else they are numbers.
    has_classes: ClassVar[bool] = False

    @classmethod
    def is_implied_by(cls, counts: Counter[str]) -> bool:
        """True if labels with these counts are of this task, although no option names it."""
        return False

    @classmethod
    @abstractmethod
    def from_file(cls, labels: FileLabels) -> Targets:
        """Return the task that a training file's labels give, and each row's target."""

    @property
    def outputs(self) -> int:
        """The number of scores that a row gets."""
        return 1

    @property
    def strata(self) -> int:
        """The number of groups of targets, within each of which rows are split evenly."""
        return 1

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that makes a learner's score speak for what the user looks for."""
        return 1

    @property
    @abstractmethod
    def output_names(self) -> list[str]:
        """What each score speaks for, once it has the task's sign."""

    @property
    def spellings(self) -> list[str]:
        """The texts that a prediction can be. There are none if it is a number."""
        return []

    @abstractmethod
    def texts_of(self, targets: Array) -> list[str]:
        """Return targets as text, from which ``targets_of`` gives them back."""

    @abstractmethod
    def targets_of(self, texts: list[str]) -> Array: ...

    @abstractmethod
    def targets_from(self, y: Array) -> Array:
        """Return the targets for labels that a program gave, all of which the task knows."""

    def of_all(self, targets: Array) -> Self:
        """Return the task for all of a stream's targets so far. This one is from its last batch."""
        return self

    def as_classes(self, targets: Array) -> Array:
        """Return targets as class numbers, for checks that count: an amount is low or high."""
        return targets

    def for_learners(self, targets: Array) -> Array:
        """Return targets as the engine takes them."""
        return targets

    def check_fit(self, class_weight: object) -> None:  # noqa: B027
        """Refuse labels or class weights from which ``fit`` cannot learn."""

    @abstractmethod
    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple["Task", State]:
        """Return the task and the state with room for the ``newer`` task's classes and for more features.

        ``moved`` says where the old features then stand. If nothing is new, the state is the same object.
        """
