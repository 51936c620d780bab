"""The logistic neuron, which learns from log loss, and the linear neuron, which learns from squared error."""

from dataclasses import dataclass, field, replace
from itertools import islice
from typing import ClassVar, Literal, Self

import numpy as np

from rosenblatt import rule
from rosenblatt.engine import validation
from rosenblatt.engine.learner import SPARE_THREADS, Learner, seed_of, threads_for
from rosenblatt.engine.linear import LinearState, LinearWeights
from rosenblatt.engine.loop import FitContext, InMemory
from rosenblatt.engine.neurons.coordinates import NARROW, Coordinates
from rosenblatt.engine.neurons.moments import Moments, moments_of
from rosenblatt.engine.neurons.penalty import FoldRows, PenaltyTrials, scores_of, starting_weights
from rosenblatt.engine.neurons.problem import Memory, Problem, as_columns
from rosenblatt.engine.neurons.search import Search, Tolerance
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.engine.shuffle import permutation
from rosenblatt.engine.state import Growth, Order, finite
from rosenblatt.engine.structure import Structure
from rosenblatt.messages import Message

USUAL_ALPHA = 1.0
_FINEST_STEP = 1e-6
_FINEST_EXACT_STEP = 2e-6
_BENDING_ENTRIES = 2_000_000  # of narrow rows, so many tell how the loss bends
_REMEMBERED_FEATURES = 300  # of up to so many, the memory holds all correlations
NEW_CLASS_LAG = 3.0  # how far below the rarest class a new one starts, in log-odds
_NEW_CLASS_SHARE = 0.1  # how firmly the earlier rows hold it there, beside the rarest class


@dataclass(eq=False, kw_only=True)
class NeuronState(LinearState):
    """Besides the weights, it remembers how the loss of the rows so far bends around them."""

    STORED = LinearState.STORED | {
        "alpha": float,
        "mass": float,
        "mean": Array,
        "scatter": Array,
        "shares": Array,
        "search": Search | None,
    }
    alpha: float = 0.0
    mass: float = 0.0
    mean: Array = field(default_factory=lambda: np.zeros(0))
    scatter: Array = field(default_factory=lambda: np.zeros(0))
    shares: Array = field(default_factory=lambda: np.zeros(0))
    search: Search | None = None  # while a fit is under way

    @property
    def memory(self) -> Memory | None:
        return Memory(Moments(self.mass, self.mean, self.scatter), self.shares) if self.shares.size else None

    def grown(self, growth: Growth) -> Self:
        state = super().grown(growth)
        if len(growth.sources) > len(self.bias) == 1:  # two scores of ±s/2 give the odds that s gave
            state.weights, state.bias = state.weights / 2, state.bias / 2
        if self.memory:
            moved = np.arange(growth.width)[growth.columns]
            is_new = growth.signs == 0
            state.mean = np.zeros(growth.width)
            state.scatter = np.zeros(growth.width)
            state.mean[moved] = self.mean
            state.scatter[moved] = self.memory.moments.diagonal
            if self.scatter.ndim == 2 and growth.width <= _REMEMBERED_FEATURES:
                state.scatter = np.zeros((growth.width, growth.width))
                state.scatter[np.ix_(moved, moved)] = self.scatter
            state.shares = np.where(is_new, _NEW_CLASS_SHARE * self.shares.min(), self.shares[growth.sources])
            state.bias[is_new] = (state.weights @ state.mean + state.bias)[~is_new].min() - NEW_CLASS_LAG
        return state

    def is_sound(self) -> bool:
        if not super().is_sound():
            return False
        (outputs, width) = self.shape
        arrays = (self.mean, self.scatter, self.shares)
        shapes = tuple(array.shape for array in arrays)
        fitting = (
            ((0,), (0,), (0,)),
            ((width,), (width,), (outputs,)),
            ((width,), (width, width), (outputs,)),
        )
        are_floats = all(array.dtype == float and finite(array) for array in arrays)
        return shapes in fitting and are_floats and self.alpha >= 0 and self.mass >= 0


@dataclass
class _Hessian:
    """The loss's curvature: the features' moments, with each row weighted by its second derivative."""

    moments: Moments
    masses: Array  # each output's sum of those weights

    def __add__(self, other: "_Hessian") -> "_Hessian":
        return _Hessian(self.moments + other.moments, self.masses + other.masses)


def _hessian_of(batch: Batch, plane: LinearWeights) -> _Hessian:
    is_narrow = batch.rows.width <= _REMEMBERED_FEATURES
    step = 1 + batch.rows.entries // _BENDING_ENTRIES * is_narrow
    batch = replace(batch, active=batch.active[::step].copy())
    if batch.loss.is_quadratic:  # any scores give the same curvature
        scores = np.zeros((len(batch.active), len(plane.bias)))
    else:
        scores = scores_of(batch, plane, batch.active)
    bends = batch.loss.curvatures(scores, batch.labels[batch.active])
    weights = batch.weights[batch.active, None] if batch.weights.size else 1.0
    moments = moments_of(batch, is_narrow, step * bends.mean(axis=1))
    return _Hessian(moments, step * (bends * weights).sum(axis=0))


@dataclass(frozen=True, kw_only=True)
class NeuronLearner(Learner):
    """It has no epochs of updates. Each of its steps looks at all rows, and ``max_iter`` caps the steps."""

    state_types = (NeuronState,)
    form = "weights"
    recipe = "neuron"
    counts_updates = False
    solves = True
    UNUSED: ClassVar[tuple[str, ...]] = (
        "shuffle",
        "early_stopping",
        "validation_fraction",
        "n_iter_no_change",
        "warm_start",
    )

    alpha: float | Literal["auto"] = "auto"
    tol: float | Literal["auto"] = "auto"
    max_iter: int = 1000

    def check(self) -> None:
        super().check()
        for name in ("alpha", "tol"):
            if getattr(self, name) != "auto":
                rule.check_number(name, getattr(self, name), zero=name == "alpha")

    @property
    def shuffles(self) -> bool:
        return False

    @property
    def mixes(self) -> bool:
        return True

    def start(self, outputs: int, width: int, dtype: object, order: Order) -> NeuronState:
        return NeuronState.zeros(outputs, width, float, order)

    def _goal(self, structure: Structure, is_quadratic: bool) -> Tolerance:
        """Plain weights are wanted to five digits. Of curves and pairs, only the sum matters."""
        if self.tol != "auto":
            return Tolerance(float(self.tol))
        if structure.grids:
            return Tolerance(1e-5)
        return (
            Tolerance(1e-7)
            if structure.curves
            else Tolerance(1e-10, _FINEST_EXACT_STEP if is_quadratic else _FINEST_STEP)
        )

    def _chosen_alpha(self, state: NeuronState, run: FitContext, threads: int) -> float:
        if self.alpha != "auto":
            return float(self.alpha)
        if state.passes:
            return state.alpha
        batch = run.source.first_batch()
        order = permutation(len(batch.active), seed_of(self.random_state), 0)
        rows = batch.active[order[: validation.SAMPLE_ROWS]]
        count = validation.folds_to_fit(len(rows))
        if not count:
            return USUAL_ALPHA
        fold_of = np.arange(len(rows)) % validation.FOLDS
        folds = [FoldRows(np.sort(rows[fold_of != n]), np.sort(rows[fold_of == n])) for n in range(count)]
        return (
            PenaltyTrials(batch, folds, run.structure, len(state.bias), self.fit_intercept, threads)
            .best()
            .alpha
        )

    def _problem(self, state: NeuronState, run: FitContext) -> Problem:
        (outputs, width) = state.shape
        memory = state.memory
        threads = threads_for(self.n_jobs, SPARE_THREADS)
        moments = run.source.total(moments_of, width <= NARROW and not run.structure.curves)
        if not state.search:
            state.alpha = self._chosen_alpha(state, run, threads)
        first = run.source.first_batch()
        if memory or state.passes:
            start = as_columns(state.prediction_weights())
        else:
            start = starting_weights(first, outputs, self.fit_intercept)
        if memory:
            moments += memory.moments
        elif run.is_stream:  # nothing is remembered yet, but the bias needs its penalty
            memory = Memory(moments.times(0), np.zeros(outputs))
        coordinates = Coordinates(run.structure, moments, self.fit_intercept)
        return Problem(run.source, coordinates, start, outputs, state.alpha, first.loss, threads, memory)

    def fit(self, state: NeuronState, run: FitContext) -> NeuronState:
        at = run.cursor
        if at.finished:
            return state
        problem = self._problem(state, run)
        search = state.search or problem.search_from()
        if search.point.size != problem.coordinates.count * problem.start.shape[1]:
            raise ValueError("The checkpoint does not fit these features.")
        for _ in islice(
            problem.steps(search, self._goal(run.structure, problem.is_quadratic)), self.max_iter - at.epoch
        ):
            at.epoch = at.epoch + 1
            at.seen = run.source.count
            at.loss = search.value
            state.search = search
            state.history.append(search.value)
            if run.watch:
                run.watch(state, at)
        plane = problem.plane_at(search.point)
        bending = run.source.total(_hessian_of, plane)
        if memory := state.memory:
            bending += _Hessian(memory.moments, memory.shares * memory.moments.mass)
        with state.lock:
            state.weights[:], state.bias[:] = plane
            state.mass = bending.moments.mass
            state.mean = bending.moments.mean
            state.scatter = bending.moments.scatter
            state.shares = bending.masses / (bending.moments.mass or 1)
            state.search = None
            state.steps, state.passes = state.steps + run.source.count, state.passes + max(at.epoch, 1)
            state.stop_reason = "solved" if at.epoch < self.max_iter else "unsolved"
            at.finished = True
            del state.history[: -self.max_iter]
        state.check_finite()
        return state

    def one_pass(self, state: NeuronState, batch: Batch, structure: Structure) -> None:
        run = FitContext(InMemory(batch, None), self.plan(), structure=structure, is_stream=True)
        state.__dict__ = {**self.fit(state.copy(), run).__dict__, "lock": state.lock}

    def advice(self, state: NeuronState, batch: Batch | None) -> Message | None:
        return Message("neuron_unfinished", steps=self.max_iter) if state.stop_reason == "unsolved" else None


@dataclass(frozen=True, kw_only=True)
class LogisticLearner(NeuronLearner):
    gives_log_odds = True


@dataclass(frozen=True, kw_only=True)
class LinearNeuronLearner(NeuronLearner):
    UNUSED = (*NeuronLearner.UNUSED, "class_weight")
