"""How a task (a kind of prediction problem, such as classification) turns labels into targets.

A label is the value to predict, as the user wrote it. A target is that value as a number: the position of
a class among the sorted classes, or an amount.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import pyarrow as pa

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
    """The rows of a file's chunk that have a label, together with those labels as text."""

    chunk: "Chunk | SparseChunk"
    spellings: list[str]  # the distinct labels
    spelling_of: Array  # for each row, the position of its label among the spellings
    cells: Cells | None = None  # the labels' column, in a table


class Targets(NamedTuple):
    """Each row's label as a number, with the task that says what the numbers mean."""

    task: "Task"
    values: Array  # each row's class number or amount


@dataclass(frozen=True, kw_only=True)
class FileLabels:
    """The labels of a training file, and the options for reading them, as ``Task.from_file`` takes them."""

    place: Place  # the file and the column, for messages
    notes: Notes
    # The number of rows with each label, in order of appearance. Only for classes is it sure to be complete.
    counts: Counter[str]
    # For classes, each row's position in ``counts``. For amounts, a LIBSVM file's numbers; a table has none.
    values: Array
    cells: Callable[[], Iterator[Cells]] | None = None  # reads a table's column of labels once more
    unlabelled_rows: int = 0
    possible_header: str | None = None  # the first label, if the table was taken to have no header
    is_text: bool = False  # the user said that the column holds categories
    given_type: pa.DataType | None = None  # of the column, if it is a data frame's
    earlier: "Task | None" = None  # the task of the existing model, if training continues from one
    task_was_named: bool = False  # by ``--task``
    task_was_open: bool = False  # the options left several tasks possible, and the labels decided
    match_case: bool = False
    positive: object = None  # the label of the positive class, if the user named one


class TaskTargets(ABC):
    """The part of the ``Task`` interface that converts between users' labels and numeric targets."""

    # True if the labels are the names of a limited number of classes. Else they are numbers.
    has_classes: ClassVar[bool] = False
    has_link: ClassVar[bool] = False  # True if ``--link`` applies
    # True if a row may have several labels. An empty cell then says that it has none, and is not skipped.
    takes_several: ClassVar[bool] = False

    @classmethod
    def is_implied_by(cls, counts: Counter[str], heading: str) -> bool:
        """Return whether a file's labels call for this task when the user has named none.

        ``counts`` has the number of rows with each distinct label, and ``heading`` names their column.
        """
        return False

    @classmethod
    @abstractmethod
    def from_file(cls, labels: FileLabels) -> Targets:
        """Build the task from a training file's labels, and return it with each row's target."""

    @property
    def outputs(self) -> int:
        """The number of scores that the model gives each row."""
        return 1

    @property
    def strata(self) -> int:
        """The number of groups by which splits are stratified: one for each class, or 1 for an amount."""
        return 1

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, by which a learner's score is multiplied before users see it.

        It is -1 if the learner's score is high for the class that the user regards as negative.
        """
        return 1

    @property
    @abstractmethod
    def output_names(self) -> list[str]:
        """The name of the class or amount that each score stands for, after multiplying by ``sign``."""

    @property
    def spellings(self) -> list[str]:
        """The names of the classes that the task can predict. The list is empty for an amount."""
        return []

    @abstractmethod
    def texts_of(self, targets: Array) -> list[str]:
        """Return each target as text, in a form that ``targets_of`` converts back without loss."""

    @abstractmethod
    def targets_of(self, texts: list[str]) -> Array:
        """Return the target (a class number or an amount) for each label given as text."""

    @abstractmethod
    def targets_from(self, y: Array) -> Array:
        """Return the target for each label in an estimator's ``y``. The task must know every label."""

    def under_links(
        self, asked: str, earlier: "Task | None", is_stream: bool, has_exposure: bool
    ) -> list[Self]:
        """Return a copy of the task for each link function to try: identity first, and then log.

        ``asked`` is the value of ``--link``. ``earlier`` is the task of the existing model, if training
        continues from one. A task without a link function returns only itself.
        """
        return [self]

    def of_all(self, targets: Array) -> Self:
        """Return the task with its statistics of the labels, such as their mean, taken from ``targets``.

        A stream calls this with all its targets so far, on a task that was built from the last batch alone.
        """
        return self

    def as_classes(self, targets: Array) -> Array:
        """Return a class number for each target, for checks that count rows by class.

        Amounts fall into two classes, low and high.
        """
        return targets

    def for_learners(self, targets: Array) -> Array:
        """Return the targets in the encoding that the engine's learners expect."""
        return targets

    def check_fit(self, class_weight: object) -> None:  # noqa: B027
        """Raise an error if an estimator's ``fit`` cannot learn from these classes or class weights."""

    @abstractmethod
    def grown(self, newer: Self, state: State, width: int, moved: Array | slice) -> tuple["Task", State]:
        """Return the task and the learned state, enlarged for a new batch's classes and features.

        ``newer`` is the new batch's task, and ``width`` the new number of features. ``moved`` gives the new
        position of each old feature. If nothing has to grow, ``state`` itself is returned.
        """
