"""The base class for what a learner has learned. Each kind of learner has a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from rosenblatt import limits
from rosenblatt.engine.locks import Lock
from rosenblatt.engine.rows import Array, Batch, Rows
from rosenblatt.engine.scoring import Scored
from rosenblatt.messages import Message

Order = Literal["C", "F", "K"]  # a memory layout, in NumPy's letters
HISTORY = 10_000  # partial_fit remembers at least this many passes, and at most twice as many
MOST_STEPS = 2**61  # a limit on counters, so that kernels can add to them without overflow


class Growth(NamedTuple):
    """How a state gains outputs or features: new output k is signs[k] times the old output sources[k]."""

    sources: Array
    signs: Array  # 0 for a new class
    width: int  # the new number of features
    columns: Array | slice  # where the old features stand


def check_size(outputs: int, width: int) -> None:
    """Refuse a model that would have more classes or more weights than the limits allow."""
    limits.check(outputs, limits.CLASSES, Message("many_classes"))
    limits.check(outputs * width, limits.WEIGHTS, Message("many_weights"))


def finite(array: Array) -> bool:
    """Return whether the array holds no NaN and no infinity, without making a temporary array."""
    if not array.size:
        return True
    return bool(np.isfinite(array.min()) and np.isfinite(array.max()))


@dataclass(eq=False, kw_only=True)
class State(ABC):
    """What a learner has learned, with all that it needs to go on training.

    Two classes share one output, and more classes have an output each. ``STORED`` names the fields that a
    model file holds, with their types.
    """

    STORED: ClassVar[dict[str, Any]] = {
        "steps": int,
        "epoch": int,
        "passes": int,
        "history": list,
        "stop_reason": str,
        "class_totals": list,
    }
    steps: int = 0  # the rows visited, which formulas call T
    epoch: int = 0  # seeds the next shuffle; unlike ``passes``, it counts the epochs that were skipped
    passes: int = 0
    history: list = field(default_factory=list)  # updates or cost, for each pass
    stop_reason: str = "max_iter"
    class_totals: list[float] = field(default_factory=list)  # for balanced class weights
    lock: Lock = field(default_factory=Lock, init=False)  # held while the arrays change, or are read

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The number of outputs and the number of features."""

    @abstractmethod
    def score(self, rows: Rows, tie_positive: bool, order: Array | None = None, threads: int = 1) -> Scored:
        """Return the scores and classes of all rows, or of those whose positions are in ``order``.

        ``tie_positive`` says whether a two-class score of exactly 0 predicts class 1.
        """

    @abstractmethod
    def copy(self, order: Order = "K") -> Self:
        """Return a copy that can be trained separately, with its weights in the memory layout ``order``."""

    @abstractmethod
    def grown(self, growth: Growth) -> Self:
        """Return a copy with the outputs and features that ``growth`` describes."""

    @abstractmethod
    def check_finite(self) -> None:
        """Raise an error if the last update overflowed. Scoring would have noticed any earlier one."""

    def suited_to(self, rows: Rows) -> Self:
        """Return this state, or a copy whose memory layout is quicker for these rows."""
        return self

    def skip_epochs(self, epochs: int, rows: int) -> None:  # noqa: B027
        """Account for epochs over ``rows`` rows that are not run, because training has converged."""

    @contextmanager
    def all_or_nothing(self, rows: Rows) -> Iterator[None]:
        """Restore the state if the enclosed pass over ``rows`` fails or overflows."""
        before = self.copy()
        try:
            yield
            self.check_finite()
        except BaseException:
            self.__dict__ = {**before.__dict__, "lock": self.lock}
            raise

    def is_sound(self) -> bool:
        """Return whether the fields, as read from a file, fit one another. Kernels trust that they do."""
        counters = (self.steps, self.epoch, self.passes)
        if not all(0 <= count <= MOST_STEPS for count in counters):
            return False
        return all(type(number) in (int, float) for number in (*self.history, *self.class_totals))

    def record(self, loss: float) -> None:
        """Count one pass of ``partial_fit``, and add its updates or cost to the history."""
        self.passes += 1
        self.epoch += 1
        self.stop_reason = "max_iter" if loss else "converged"
        self.history.append(loss)
        if len(self.history) > 2 * HISTORY:
            del self.history[:-HISTORY]

    def error_weight(self, batch: Batch, tie_positive: bool) -> float:
        """Return the total weight of the batch's active rows that this state misclassifies."""
        return batch.error_weight(self.score(batch.rows, tie_positive, batch.active).predicted)
