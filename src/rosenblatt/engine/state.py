"""A state is what a learner has learned, and needs in order to go on. Each kind of learner has a subclass."""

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

Order = Literal["C", "F", "K"]
HISTORY = 10_000  # partial_fit remembers at least this many passes, and at most twice as many
MOST_STEPS = 2**61


class Growth(NamedTuple):
    """How a state gains outputs or features: new output k is signs[k] times the old output sources[k]."""

    sources: Array
    signs: Array
    width: int
    columns: Array | slice  # where the old features stand


def check_size(outputs: int, width: int) -> None:
    limits.check(outputs, limits.CLASSES, Message("many_classes"))
    limits.check(outputs * width, limits.WEIGHTS, Message("many_weights"))


def finite(array: Array) -> bool:
    return not array.size or bool(np.isfinite(array.min()) and np.isfinite(array.max()))


@dataclass(eq=False, kw_only=True)
class State(ABC):
    """The base of all states. Two classes share one output, and more classes have an output each."""

    STORED: ClassVar[dict[str, Any]] = {
        "steps": int,
        "epoch": int,
        "passes": int,
        "history": list,
        "stop_reason": str,
        "class_totals": list,
    }
    steps: int = 0  # the rows visited, which formulas call T
    epoch: int = 0  # seeds the next shuffle; unlike ``passes``, it counts the epochs that ``rest`` skipped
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
        """Return the scores and classes of all rows, or of those whose positions are in ``order``."""

    @abstractmethod
    def copy(self, order: Order = "K") -> Self: ...

    @abstractmethod
    def grown(self, growth: Growth) -> Self: ...

    @abstractmethod
    def check_finite(self) -> None:
        """Raise an error if the last update overflowed. Scoring would have noticed any earlier one."""

    def suited_to(self, rows: Rows) -> Self:
        """Return this state, or a copy whose memory layout is quicker for these rows."""
        return self

    def rest(self, epochs: int, rows: int) -> None:  # noqa: B027
        """Count epochs that are skipped because they would make no update."""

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
        """True if the fields read from a file fit one another. Kernels trust that they do."""
        counters = all(0 <= count <= MOST_STEPS for count in (self.steps, self.epoch, self.passes))
        return counters and all(type(n) in (int, float) for n in (*self.history, *self.class_totals))

    def record(self, loss: float) -> None:
        """Count a pass of ``partial_fit``."""
        self.passes += 1
        self.epoch += 1
        self.stop_reason = "max_iter" if loss else "converged"
        self.history.append(loss)
        if len(self.history) > 2 * HISTORY:
            del self.history[:-HISTORY]

    def error_weight(self, batch: Batch, tie_positive: bool) -> float:
        return batch.error_weight(self.score(batch.rows, tie_positive, batch.active).predicted)
