"""The interface of a task, which joins three parts: its targets, its decision and its scoring."""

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
    """What a model predicts. A subclass becomes known to the commands through ``registry.TASKS``."""

    name: ClassVar[str]  # for --task, and in model files
    estimator_kind: ClassVar[Literal["classifier", "regressor"]]  # which public classes hold its models
    neuron: ClassVar[str]  # the algorithm that is its readable neuron
    default_algorithm: ClassVar[str]
    default_terms: ClassVar[str]
    presenter: ClassVar[Presenter]

    @abstractmethod
    def describe(self) -> Facts:
        """Return what ``inspect --json`` says of the task."""

    @abstractmethod
    def pack(self) -> dict:
        """Return the task's fields in a model file."""

    @classmethod
    @abstractmethod
    def unpack(cls, saved: dict) -> "Task":
        """Return the task whose fields ``pack`` gave. Fields that cannot be right are refused."""

    @abstractmethod
    def fits(self, width: int, labels: list[str]) -> bool:
        """True if a saved task suits a model of so many features that keeps rows with these labels."""
