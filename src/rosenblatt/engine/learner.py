"""The base class of learners: an algorithm's settings, and how it trains a state."""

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
from rosenblatt.engine.threads import usable_cores
from rosenblatt.messages import Message

# Learns from one row and its class number. It returns the row's loss, or None if it declined the row.
SingleStep = Callable[[Any, int], float | None]
Seed = int | np.random.RandomState | None
AUTO: Any = "auto"  # a setting that the data decides
SPARE_THREADS = 4  # the most that are used by default for work that scikit-learn would give to BLAS
_START_DEVIATION = 0.01  # of the weights under init="normal"
_MARGIN_PER_COLUMN = 2.0
_LEAST_EPOCHS = 10
# Small tables can afford more epochs. For each kind of terms: the steps to aim at, and the most epochs.
_STEPS_AND_EPOCHS = {"linear": (2_000, 100), "curves": (2_000, 100), "pairs": (100_000, 30)}


@dataclass(frozen=True)
class TableShape:
    """The facts about a table of standardised features from which a perceptron's defaults are worked out."""

    terms: str  # "linear", "curves" or "pairs"
    columns: int
    squared_length: float = 0.0  # of the average row, for terms that are not linear


def generator(random_state: Seed) -> Any:
    """Return the NumPy generator that ``random_state`` stands for, by scikit-learn's convention."""
    if random_state is None or random_state is np.random:
        return np.random
    if isinstance(random_state, np.random.RandomState):
        return random_state
    rule.check_count("random_state", random_state, 0)
    return np.random.RandomState(random_state)


def seed_of(random_state: Seed) -> int:
    """Return ``random_state`` if it is a whole number. For a generator or None, draw a new seed each time."""
    if isinstance(random_state, Integral):
        rule.check_count("random_state", random_state, 0)
        return int(random_state)
    return int(generator(random_state).randint(2**31))


def threads_for(n_jobs: int | None, unset: int = 1) -> int:
    """Return the number of threads that ``n_jobs`` asks for: -1 is all cores, and None means ``unset``.

    Only a number that the user gave can exceed the cores that this process may use.
    """
    jobs = unset if n_jobs is None else n_jobs
    if not isinstance(jobs, int | np.integer) or jobs == 0:
        raise ValueError(f"n_jobs must be None or a whole number other than 0, not {jobs!r}.")
    if jobs < 0:
        return max(1, usable_cores() + 1 + int(jobs))
    if n_jobs is None and jobs > 1:
        return min(jobs, usable_cores())
    return int(jobs)


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    """Return the sorted names of a learner class's fields, without those that it lists in ``UNUSED``."""
    return tuple(sorted(field.name for field in fields(kind) if field.name not in kind.UNUSED))


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """A learning algorithm with its settings, which have scikit-learn's names.

    A learner never changes: what it learns is kept in a ``State``. A subclass adds its own settings as
    fields, and defines ``start`` and either ``advance`` or ``fit``.
    """

    state_types: ClassVar[tuple[Any, ...]]  # the kinds of state that its settings can call for
    streams: ClassVar[bool] = True  # it can learn from one block of rows at a time
    counts_updates: ClassVar[bool] = True  # its loss is a number of updates, not a cost
    solves: ClassVar[bool] = False  # it searches for one best fit, in steps whose number is not known before
    gives_log_odds: ClassVar[bool] = False  # its scores of classes need no calibration
    # The form of the model, which decides how it is explained and exported.
    form: ClassVar[Literal["weights", "support vectors", "layers"]] = "support vectors"
    # The procedure by which a table's terms are chosen for this learner.
    recipe: ClassVar[Literal["perceptron", "neuron", "network"]] = "perceptron"
    UNUSED: ClassVar[tuple[str, ...]] = ()  # inherited fields that this learner does not offer as settings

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
        """Return the names of the settings that this learner offers, sorted."""
        return _field_names(cls)

    def settings(self) -> dict[str, Any]:
        """Return the learner's settings by name."""
        return {name: getattr(self, name) for name in self.setting_names()}

    def _with_chosen(self, **chosen: object) -> Self:
        """Return a copy in which the values in ``chosen`` replace those settings that are "auto"."""
        settings = self.settings()
        automatic = [
            name for name in chosen if isinstance(settings.get(name), str) and settings[name] == AUTO
        ]
        return replace(self, **{name: chosen[name] for name in automatic})  # type: ignore[arg-type]

    def with_defaults(self, shape: TableShape | None, rows: int, seed: int) -> Self:
        """Return a copy whose "auto" epochs, margin and seed are set for training on ``rows`` rows.

        ``shape`` describes a table with standardised columns, and is None for any other features.
        """
        epochs = _LEAST_EPOCHS
        margin = 0.0
        if shape:
            steps, most_epochs = _STEPS_AND_EPOCHS[shape.terms]
            epochs = min(max(steps // rows, _LEAST_EPOCHS), most_epochs)
            # A standardised column adds about 1 to a row's squared length. So these margins equal 2 and 1 on
            # rows of length 1, without the rescaling that would make the weights hard to read.
            if shape.terms == "linear":
                margin = _MARGIN_PER_COLUMN * shape.columns
            else:
                margin = round(shape.squared_length, 1)
        return self._with_chosen(max_iter=epochs, min_margin=margin, random_state=seed)

    def check(self) -> None:
        """Raise a ValueError if a setting is invalid."""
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
        """The class of state that the present settings call for."""
        return self.state_types[0]

    @classmethod
    def stored_state_type(cls, names: Collection[str]) -> Any:
        """Return the class of a saved state, given the names of its stored fields.

        The learner's settings cannot tell, since they may have changed after training.
        """
        for kind in cls.state_types:
            if kind.STORED.keys() == set(names):
                return kind
        return cls.state_types[0]

    @property
    def mixes(self) -> bool:
        """Whether this learner can train on the shards of a Dask cluster."""
        return False

    @property
    def shuffles(self) -> bool:
        """Whether each epoch visits the rows in a new random order."""
        return bool(self.shuffle)

    @property
    def tie_positive(self) -> bool:
        """Whether a score of 0 predicts the positive class."""
        return False

    def plan(self) -> EpochPlan:
        """Return the conditions under which the epoch loop stops."""
        patience = None if self.n_iter_no_change == "auto" else self.n_iter_no_change
        return EpochPlan(self.max_iter, patience=patience)

    def plan_for(self, rows: int) -> EpochPlan:
        """Return the conditions under which the epoch loop stops, for epochs of ``rows`` rows."""
        return self.plan()

    @property
    def stops_by_error(self) -> bool:
        """Whether the epoch loop sets rows aside, and stops when their error no longer falls."""
        return bool(self.early_stopping)

    def lighter(self) -> Self:
        """Return a quicker learner of about equal accuracy, for fits that only estimate the error."""
        return self

    def members(self, state: Any) -> list[State]:
        """Return a state for each independent model in an ensemble, to train on a cluster.

        The list is empty if the learner trains no ensemble.
        """
        return []

    def rejoin(self, state: Any, members: list[Any]) -> None:  # noqa: B027
        """Put the trained ``members`` back into the state."""

    @abstractmethod
    def start(self, outputs: int, width: int, dtype: Any, order: Order) -> State:
        """Return an untrained state for ``outputs`` scores and ``width`` features.

        ``dtype`` and ``order`` are the float type and memory layout of weights that suit the rows.
        """

    def continued(self, state: Any) -> State:
        """Return the state to go on from, given one that may have been trained with other settings."""
        return state

    def begin(self, state: Any, batch: Batch, partial: bool) -> None:  # noqa: B027
        """Prepare the state from all the rows, before the first step. ``partial`` is True in a stream.

        It is not called if the rows do not fit in memory, so a learner that ``streams`` must not rely on it.
        """

    def rows_per_call(self, state: Any, batch: Batch) -> int:
        """Return how many rows ``advance`` should get at a time."""
        return batch.rows.rows_per_call(state.shape[0])

    def advance(self, state: Any, batch: Batch, order: Array, epoch_loss: float) -> float:
        """Train the state on the rows at the positions ``order``.

        Return ``epoch_loss``, the epoch's total so far, plus the updates or cost of those rows.
        """
        raise NotImplementedError

    def fit(self, state: Any, context: loop.FitContext) -> State:
        """Train from the context's cursor to the end, by default in epochs. Return the trained state."""
        if context.source.whole is not None:
            self.begin(state, context.source.whole, partial=False)
        return loop.fit(state, self, context)

    def one_pass(self, state: Any, batch: Batch, structure: Structure) -> None:
        """Train on one batch of a stream, in the rows' order. If that fails, the state is left unchanged."""
        cursor = loop.Cursor()
        with state.all_or_nothing(batch.rows):
            self.begin(state, batch, partial=True)
            loop.run_block(state, self, batch, batch.active, cursor)
        state.record(cursor.loss)

    def single_step(self, state: Any, like: Any) -> SingleStep | None:
        """Return a quick function that trains the state on a single row, or None if the learner has none.

        Each row must have the same type and storage as the example row ``like``.
        """
        return None

    def advice(self, state: Any, batch: Batch | None) -> Message | None:
        """Return a warning, if the fit that has just ended is likely to disappoint."""
        return None


@dataclass(frozen=True, kw_only=True)
class LinearLearner(Learner):
    """A learner of weights and a bias, which start at zero or at small random values."""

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
