"""A learner: an algorithm's settings, and what it does to a state. Settings have scikit-learn's names."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, replace
from functools import cache
from numbers import Integral
from typing import Any, ClassVar, Literal, Self

import numpy as np

from rosenblatt import rule
from rosenblatt.engine import loop
from rosenblatt.engine.linear import LinearState
from rosenblatt.engine.loop import EpochPlan
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.state import Order, State
from rosenblatt.engine.structure import Structure
from rosenblatt.messages import Message

# Takes one row and its class number. It gives the row's loss, or None if it did not take the row.
SingleStep = Callable[[Any, int], float | None]
_START_DEVIATION = 0.01
SPARE_THREADS = min(os.cpu_count() or 1, 4)  # the default for work that scikit-learn would give to BLAS
AUTO: Any = "auto"  # a setting that the data decides
Seed = int | np.random.RandomState | None
_MARGIN_A_COLUMN = 2.0
_LEAST_EPOCHS = 10
# Small tables can afford more epochs: up to so many steps, but at most so many epochs.
_STEPS_AND_EPOCHS = {"linear": (2_000, 100), "curves": (2_000, 100), "pairs": (100_000, 30)}


@dataclass(frozen=True)
class TableShape:
    """What a learner's defaults need to know of a table whose features are scaled."""

    terms: str
    columns: int
    squared_length: float = 0.0  # of the average row, for terms that are not linear


def generator(random_state: Seed) -> Any:
    """NumPy's generator for a seed, as scikit-learn understands one."""
    if random_state is None or random_state is np.random:
        return np.random
    if isinstance(random_state, np.random.RandomState):
        return random_state
    rule.check_count("random_state", random_state, 0)
    return np.random.RandomState(random_state)


def seed_of(random_state: Seed) -> int:
    """Return a whole number as it is. For a generator or None, return a new seed each time."""
    if isinstance(random_state, Integral):
        rule.check_count("random_state", random_state, 0)
        return int(random_state)
    return int(generator(random_state).randint(2**31))


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(sorted(field.name for field in fields(kind) if field.name not in kind.UNUSED))


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """A subclass adds its own settings as fields, and says how it starts and advances."""

    state_types: ClassVar[tuple[Any, ...]]  # the kinds of state that its settings can call for
    streams: ClassVar[bool] = True  # it can learn from one block of rows at a time
    counts_updates: ClassVar[bool] = True  # its loss is a number of updates, not a cost
    solves: ClassVar[bool] = False  # it searches for one best fit, in steps whose number is not known before
    gives_log_odds: ClassVar[bool] = False  # its scores of classes need no calibration
    # How it is explained and exported, and how a table's terms are chosen for it.
    form: ClassVar[Literal["weights", "support vectors", "layers"]] = "support vectors"
    recipe: ClassVar[Literal["perceptron", "neuron", "network"]] = "perceptron"
    UNUSED: ClassVar[tuple[str, ...]] = ()  # the fields below that are no settings of this learner

    max_iter: int = 10
    fit_intercept: bool = True
    shuffle: bool = True
    random_state: Seed = 0
    class_weight: dict | str | None = None
    early_stopping: bool = False
    validation_fraction: float = 0.1
    n_iter_no_change: Any = "auto"
    warm_start: bool = False
    n_jobs: int | None = None
    verbose: int = 0

    @classmethod
    def setting_names(cls) -> tuple[str, ...]:
        return _field_names(cls)

    def settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.setting_names()}

    def _with_chosen(self, **chosen: object) -> Self:
        """Return a copy in which these values replace the settings that are "auto"."""
        settings = self.settings()
        automatic = [
            name for name in chosen if isinstance(settings.get(name), str) and settings[name] == AUTO
        ]
        return replace(self, **{name: chosen[name] for name in automatic})  # type: ignore[arg-type]

    def with_defaults(self, shape: TableShape | None, rows: int, seed: int) -> Self:
        """Return a copy whose "auto" settings suit so many rows of a table, or for None of bare features.

        A standardised column adds about 1 to a row's squared length. So the linear margin equals one of 2 on
        rows of length 1, and leaves the weights readable. Curves and pairs get one of 1.
        """
        epochs = _LEAST_EPOCHS
        margin = 0.0
        if shape:
            steps, most = _STEPS_AND_EPOCHS[shape.terms]
            epochs = min(max(steps // rows, _LEAST_EPOCHS), most)
            margin = (
                _MARGIN_A_COLUMN * shape.columns
                if shape.terms == "linear"
                else round(shape.squared_length, 1)
            )
        return self._with_chosen(max_iter=epochs, min_margin=margin, random_state=seed)

    def check(self) -> None:
        rule.check_count("max_iter", self.max_iter)
        rule.check_number("validation_fraction", self.validation_fraction, below=1)
        for name in ("fit_intercept", "shuffle", "early_stopping", "warm_start"):
            rule.check_flag(name, getattr(self, name))
        if self.n_iter_no_change != "auto":
            rule.check_count("n_iter_no_change", self.n_iter_no_change)
        if isinstance(self.random_state, Integral):
            rule.check_count("random_state", self.random_state, 0)
        if isinstance(self.class_weight, dict):
            for label, weight in self.class_weight.items():
                rule.check_number(f"class_weight[{label!r}]", weight, zero=True)
        elif self.class_weight not in (None, "balanced"):
            raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {self.class_weight!r}.")
        threads_for(self.n_jobs)

    @property
    def state_type(self) -> Any:
        return self.state_types[0]

    @classmethod
    def stored_state_type(cls, names: Collection[str]) -> Any:
        """Return the kind of state that has these fields.

        The settings may have changed since it was saved.
        """
        return next(
            (kind for kind in cls.state_types if kind.STORED.keys() == set(names)), cls.state_types[0]
        )

    @property
    def mixes(self) -> bool:
        """Whether it can train on the shards of a cluster."""
        return False

    @property
    def shuffles(self) -> bool:
        return bool(self.shuffle)

    @property
    def tie_positive(self) -> bool:
        """Whether a score of 0 predicts the positive class."""
        return False

    def plan(self) -> EpochPlan:
        return EpochPlan(
            self.max_iter, patience=None if self.n_iter_no_change == "auto" else self.n_iter_no_change
        )

    def plan_for(self, rows: int) -> EpochPlan:
        return self.plan()

    @property
    def stops_by_error(self) -> bool:
        """Whether the epoch loop sets rows aside, and stops when their error no longer falls."""
        return bool(self.early_stopping)

    def lighter(self) -> Self:
        """Return a quicker learner that errs about as much, for fits whose only use is to measure errors."""
        return self

    def members(self, state: Any) -> list[State]:
        """Return the parts of the state that can train apart from one another, if it has any."""
        return []

    def rejoin(self, state: Any, members: list[Any]) -> None:  # noqa: B027
        """Put the trained ``members`` back into the state."""

    @abstractmethod
    def start(self, outputs: int, width: int, dtype: Any, order: Order) -> State:
        """Return the state before the first step."""

    def continued(self, state: Any) -> State:
        """Return the state to go on from, given one that may have been trained with other settings."""
        return state

    def begin(self, state: Any, batch: Batch, partial: bool) -> None:  # noqa: B027
        """Look at all the rows before the first step. A learner that streams must do without."""

    def stretch(self, state: Any, batch: Batch) -> int:
        """Return how many rows ``advance`` should get at a time."""
        return batch.rows.stretch(state.shape[0])

    def advance(self, state: Any, batch: Batch, order: Array, loss: float) -> float:
        """Learn from the rows in ``order``, and return ``loss`` plus their updates or cost."""
        raise NotImplementedError

    def fit(self, state: Any, run: loop.FitContext) -> State:
        """Train from the run's cursor to the end, by epochs unless a subclass has another way."""
        if run.source.whole is not None:
            self.begin(state, run.source.whole, partial=False)
        return loop.fit(state, self, run)

    def one_pass(self, state: Any, batch: Batch, structure: Structure) -> None:
        """Learn one batch of a stream, in order. If that fails, the state is as it was."""
        at = loop.Cursor()
        with state.all_or_nothing(batch.rows):
            self.begin(state, batch, partial=True)
            loop.run_block(state, self, batch, batch.active, at)
        state.record(at.loss)

    def single_step(self, state: Any, like: Any) -> SingleStep | None:
        """Return a function that learns one row stored as ``like`` is, if there is a quicker way to do so."""
        return None

    def advice(self, state: Any, batch: Batch | None) -> Message | None:
        """Return a warning, if the fit that has just ended is likely to disappoint."""
        return None


def threads_for(n_jobs: int | None, unset: int = 1) -> int:
    jobs = unset if n_jobs is None else n_jobs
    if not isinstance(jobs, int | np.integer) or jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {jobs!r}.")
    return int(jobs) if jobs > 0 else max(1, (os.cpu_count() or 1) + 1 + int(jobs))


@dataclass(frozen=True, kw_only=True)
class LinearLearner(Learner):
    state_types: ClassVar[tuple[Any, ...]] = (LinearState,)
    form = "weights"
    init: rule.Init = "zeros"

    def check(self) -> None:
        super().check()
        rule.check_choice("init", self.init, rule.Init)

    def start(self, outputs: int, width: int, dtype: Any, order: Order) -> LinearState:
        state = self.state_type.zeros(outputs, width, dtype, order)
        if self.init == "normal":
            start = generator(self.random_state).normal(0, _START_DEVIATION, (outputs, 1 + width))
            state.weights[:] = start[:, 1:]
            if self.fit_intercept:
                state.bias[:] = start[:, 0]
        return state

    def continued(self, state: LinearState) -> LinearState:
        return state if type(state) is self.state_type else state.restarted(self.state_type)
