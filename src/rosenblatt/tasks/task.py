"""The interface of a task: a kind of prediction problem, such as classification or regression.

It has three parts: reading labels as targets, turning scores into predictions, and measuring the results.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

from rosenblatt.messages import Facts
from rosenblatt.tasks.decision import TaskDecision
from rosenblatt.tasks.presenter import Presenter
from rosenblatt.tasks.scoring import TaskScoring
from rosenblatt.tasks.targets import TaskTargets


@dataclass(frozen=True, eq=False)
class Task(TaskTargets, TaskDecision, TaskScoring):
    """The kind of thing that a model predicts, such as a class or an amount.

    A task is immutable: methods that change it return a copy. List a subclass in ``registry.TASKS`` to make
    it known to the commands.
    """

    name: ClassVar[str]  # for --task, and in model files
    estimator_kind: ClassVar[Literal["classifier", "regressor"]]  # the kind of public class for its models
    neuron: ClassVar[str]  # the algorithm that fits one neuron to this task, such as "logistic"
    default_algorithm: ClassVar[str]  # for text alone, LIBSVM and streams. Other tables get the neuron
    default_terms: ClassVar[str]  # for that algorithm, and for any that is asked for by name
    presenter: ClassVar[Presenter]  # words, draws and exports the results

    @abstractmethod
    def describe(self) -> Facts:
        """Return the entries that the task adds to the output of ``inspect --json``."""

    @abstractmethod
    def pack(self) -> dict:
        """Return the task's fields as a dict to store in a model file."""

    @classmethod
    @abstractmethod
    def unpack(cls, saved: dict) -> "Task":
        """Rebuild a task from the dict that ``pack`` returned. Raise a ``Refusal`` if it is malformed."""

    @abstractmethod
    def fits(self, width: int, labels: list[str]) -> bool:
        """Return whether a task read from a model file is consistent with the rest of the model.

        ``width`` is the model's number of features. ``labels`` are those of the training rows that the
        model has stored.
        """
