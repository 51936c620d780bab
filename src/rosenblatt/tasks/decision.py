"""The second part of a task: turning scores into answers, with what held-out rows teach about that."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.engine.structure import Structure
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Message, Refusal
from rosenblatt.tasks.cutoff import Goal
from rosenblatt.tasks.sample import ScoreSample


class Verdicts(NamedTuple):
    """A model's answers for some rows."""

    scores: Array  # (rows, outputs)
    predicted: Array
    probabilities: Array | None  # (rows, classes)
    widths: Array | None = None  # how large the error of each predicted amount is likely to be

    def of_rows(self, rows: Array) -> "Verdicts":
        probabilities, widths = (
            None if part is None else part[rows] for part in (self.probabilities, self.widths)
        )
        return Verdicts(self.scores[rows], self.predicted[rows], probabilities, widths)

    @property
    def confidences(self) -> Array:
        """The probability of each row's predicted class."""
        assert self.probabilities is not None
        return self.probabilities[np.arange(len(self.predicted)), self.predicted]


class Unit(NamedTuple):
    """The unit in which effects and reasons are shown."""

    name: str
    factor: float  # turns a score into that unit
    offset: float = 0.0  # is then added to a whole score, but not to a part of one


class TrialScores(Protocol):
    """The scores of rows that a model was not trained on."""

    @property
    def held_out(self) -> ScoreSample: ...

    def cross_fitted(self) -> ScoreSample | None:
        """Return scores for the trial's own rows, by folds, or None if that is not possible."""

    def features(self, positions: Array) -> tuple[Rows, Structure] | None:
        """Return the features of the rows at these rising positions, or None if they are not at hand."""


@dataclass
class GivenScores:
    """Scores of rows that no model trained on, for a task to calibrate itself with."""

    held_out: ScoreSample

    def cross_fitted(self) -> None:
        return None

    def features(self, positions: Array) -> None:
        return None


class TaskDecision(ABC):
    """How a task decides. The defaults suit a task that has no cutoff and needs no calibration."""

    name: ClassVar[str]

    @classmethod
    def message(cls, topic: str, **values: object) -> Message:
        """Return the task's own sentence on a topic, such as ``not_for_amount`` for "not_for"."""
        return Message(f"{topic}_{cls.name}", **values)

    @classmethod
    def refusal_of(cls, flag: str) -> Refusal:
        """Return the error for a flag that does not apply to this task."""
        return Refusal(cls.message("not_for", flag=flag))

    @property
    @abstractmethod
    def unit(self) -> Unit: ...

    def learned_by(self, learner: Learner) -> Self:
        """Return the task for a new model of this learner."""
        return self

    @abstractmethod
    def predicted(self, scores: Array, tie_positive: bool) -> Array:
        """Return what these scores predict, before any cutoff."""

    def decide(self, scored: Scored) -> Verdicts:
        """Return the answers for some scored rows."""
        return Verdicts(scored.scores, self.predicted(scored.scores, False), None)

    def with_widths(self, verdicts: Verdicts, weigh: Callable[[LinearWeights], Array]) -> Verdicts:
        """Return the verdicts with the likely sizes of their errors, if those are known.

        ``weigh`` gives the same rows' scores under other weights.
        """
        return verdicts

    @abstractmethod
    def sort_keys(self, verdicts: Verdicts) -> Array:
        """Return the number by which ``predict --sort`` ranks each row, the highest first."""

    @abstractmethod
    def leanings(self, verdicts: Verdicts) -> Array:
        """Return 1 for a row whose answer a positive reason supports, and else -1."""

    @abstractmethod
    def columns(self, verdicts: Verdicts, top: int) -> dict[str, pa.Array]:
        """Return the columns that ``predict`` adds to the rows."""

    def probability_columns(self, verdicts: Verdicts) -> dict[str, pa.Array]:
        """Return the columns that ``predict --all-probabilities`` adds."""
        raise self.refusal_of("--all-probabilities")

    def check_goal(self, goal: Goal | None) -> None:
        """Refuse a goal for the cutoff that this task cannot have."""
        if goal:
            raise self.refusal_of("--cutoff")

    @property
    def standing_goal(self) -> Goal | None:
        """The goal that keeps the task's cutoff as it is, if it has one."""
        return None

    def with_cutoff(self, cutoff: float | None) -> Self:
        """Return a copy of the task with this cutoff. If the cutoff is None, return the task itself."""
        if cutoff is not None:
            raise self.refusal_of("--cutoff")
        return self

    def without_cutoff(self) -> Self:
        return self

    def note_decision(self, notes: Notes) -> None:  # noqa: B027
        """Say how predictions are decided, if the score's sign does not decide them."""

    def flagging(self, share: float, sample: ScoreSample, notes: Notes) -> Self:
        """Return a copy whose cutoff flags this share of the sample's rows, if the task has a cutoff."""
        return self

    def needs_trial(self, goal: Goal | None) -> bool:
        """True if the final model has something to learn from a trial fit."""
        return True

    def calibrated(self, trial: TrialScores, goal: Goal | None, notes: Notes) -> Self:
        """Return a copy that has learned from a trial how far its scores can be trusted."""
        return self

    def calibrated_on_folds(self, folds: TrialScores, notes: Notes) -> Self | None:
        """Return a calibrated copy if scores from folds are as good for that as a trial's, else None."""
        return None

    @property
    def is_calibrated(self) -> bool:
        """True if the task has its probabilities, or its ranges."""
        return False

    @property
    def calibration_rows(self) -> int:
        """The number of rows on which the probabilities, the cutoff or the ranges were measured."""
        return 0

    def is_varied(self, targets: Array) -> bool:
        """True if rows with these targets are varied enough to calibrate on."""
        return True

    def uncalibrated(self) -> Self:
        """Return a copy without what held-out rows have taught."""
        return self

    def after_trial(self, tried: Self, goal: Goal | None, notes: Notes) -> Self:
        """Return the task for the final model. This one may hold the calibration of an earlier model."""
        return self

    def warn_of_lag(self, sample: ScoreSample, notes: Notes) -> None:  # noqa: B027
        """Warn if a stream's latest rows contradict the probabilities that a neuron gave them."""
