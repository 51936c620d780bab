"""The logistic and the linear neuron: linear models that are solved for the least penalised loss."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import ClassVar, Literal, Self

import numpy as np

from rosenblatt import rule
from rosenblatt.engine import validation
from rosenblatt.engine.learner import SPARE_THREADS, Learner, seed_of, threads_for
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.loop import FitContext, InMemory
from rosenblatt.engine.neurons.coordinates import Coordinates, wants_covariance
from rosenblatt.engine.neurons.moments import moments_of
from rosenblatt.engine.neurons.penalty import FoldRows, PenaltyTrials, starting_weights
from rosenblatt.engine.neurons.problem import PastRows, Problem, as_columns
from rosenblatt.engine.neurons.search import Tolerance
from rosenblatt.engine.neurons.state import NeuronState, hessian_of
from rosenblatt.engine.rows import Batch
from rosenblatt.engine.shuffle import permutation
from rosenblatt.engine.state import Order
from rosenblatt.engine.structure import Structure
from rosenblatt.messages import Message

USUAL_ALPHA = 1.0  # the penalty where there are too few rows to choose one
# The automatic tolerances. Plain weights are read one by one, and are wanted to five digits. Of the weights
# of a curve or a pair only the sum matters, which is right much sooner.
_PLAIN_TOLERANCE = Tolerance(fall=1e-10, step=1e-6)
_QUADRATIC_TOLERANCE = Tolerance(fall=1e-10, step=2e-6)
_CURVES_TOLERANCE = Tolerance(fall=1e-7)
_PAIRS_TOLERANCE = Tolerance(fall=1e-5)
_ROUGH_FALL = 3e-4  # for a fit that only estimates the error


@dataclass(frozen=True, kw_only=True)
class NeuronLearner(Learner):
    """A linear model that minimises the batch's loss plus an L2 penalty ``alpha``, by L-BFGS.

    It has no epochs of row-by-row updates. Each step looks at all rows, and ``max_iter`` caps the steps.
    """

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
        if self.alpha != "auto":
            rule.check_number("alpha", self.alpha, zero=True)
        if self.tol != "auto":
            rule.check_number("tol", self.tol)

    @property
    def shuffles(self) -> bool:
        return False

    @property
    def mixes(self) -> bool:
        return True

    def lighter(self) -> Self:
        return replace(self, tol=_ROUGH_FALL) if self.tol == "auto" else self

    def start(self, outputs: int, width: int, dtype: object, order: Order) -> NeuronState:
        return NeuronState.zeros(outputs, width, float, order)

    def _tolerance(self, structure: Structure, is_quadratic: bool) -> Tolerance:
        """Return the solver's tolerance: ``tol``, or for "auto" one that suits the kind of features."""
        if self.tol != "auto":
            return Tolerance(float(self.tol))
        if structure.grids:
            return _PAIRS_TOLERANCE
        if structure.curves:
            return _CURVES_TOLERANCE
        return _QUADRATIC_TOLERANCE if is_quadratic else _PLAIN_TOLERANCE

    def _chosen_alpha(self, state: NeuronState, context: FitContext, threads: int) -> float:
        """Return the penalty: ``alpha``, or for "auto" the earlier fit's, or the best on validation folds."""
        if self.alpha != "auto":
            return float(self.alpha)
        if state.passes:
            return state.alpha
        batch = context.source.first_batch()
        order = permutation(len(batch.active), seed_of(self.random_state), 0)
        rows = batch.active[order[: validation.SAMPLE_ROWS]]
        count = validation.folds_to_fit(len(rows))
        if not count:
            return USUAL_ALPHA
        fold_of = np.arange(len(rows)) % validation.FOLDS
        folds = [FoldRows(np.sort(rows[fold_of != n]), np.sort(rows[fold_of == n])) for n in range(count)]
        trials = PenaltyTrials(batch, folds, context.structure, len(state.bias), self.fit_intercept, threads)
        return trials.best().alpha

    def _problem(self, state: NeuronState, context: FitContext) -> Problem:
        """Return the function to minimise for these rows, and set the state's penalty if it is not set."""
        outputs, width = state.shape
        source = context.source
        past = state.past_rows
        threads = threads_for(self.n_jobs, SPARE_THREADS)
        moments = source.total(moments_of, wants_covariance(width, context.structure))
        if not state.search:  # a fit that resumes from a checkpoint has its penalty already
            state.alpha = self._chosen_alpha(state, context, threads)
        first_batch = source.first_batch()
        if past or state.passes:
            start = as_columns(state.prediction_weights())
        else:
            start = starting_weights(first_batch, context.structure, outputs, self.fit_intercept)
        if past:
            moments += past.moments
        elif context.is_stream:  # there are no past rows yet, but the bias needs the penalty that they bring
            past = PastRows(moments.times(0), np.zeros(outputs))
        coordinates = Coordinates(context.structure, moments, self.fit_intercept)
        return Problem(source, coordinates, start, outputs, state.alpha, first_batch.loss, threads, past)

    def fit(self, state: NeuronState, context: FitContext) -> NeuronState:
        """Solve for the weights, and return the state. The cursor counts each solver step as an epoch."""
        cursor = context.cursor
        if cursor.finished:
            return state
        problem = self._problem(state, context)
        search = state.search or problem.search_from()
        if search.point.size != problem.coordinates.count * problem.start.shape[1]:
            raise ValueError("The checkpoint does not fit these features.")
        tolerance = self._tolerance(context.structure, problem.is_quadratic)
        steps_left = self.max_iter - cursor.epoch
        for _ in islice(problem.steps(search, tolerance), steps_left):
            cursor.epoch += 1
            cursor.seen = context.source.count
            cursor.loss = search.value
            state.search = search
            state.history.append(search.value)
            if context.watch:
                context.watch(state, cursor)
        self._finish(state, context, problem.solution_at(search.point))
        return state

    def _finish(self, state: NeuronState, context: FitContext, solution: LinearWeights) -> None:
        """Put the solved weights and their Hessian into the state, and mark the fit as finished."""
        cursor = context.cursor
        hessian = context.source.total(hessian_of, solution)
        with state.lock:
            state.weights[:] = solution.weights
            state.bias[:] = solution.bias
            state.remember(hessian)
            state.search = None
            state.steps += context.source.count
            state.passes += max(cursor.epoch, 1)
            state.stop_reason = "solved" if cursor.epoch < self.max_iter else "unsolved"
            cursor.finished = True
            del state.history[: -self.max_iter]
        state.check_finite()

    def one_pass(self, state: NeuronState, batch: Batch, structure: Structure) -> None:
        """Solve for one batch of a stream. A copy is trained, so that a failure changes nothing."""
        context = FitContext(InMemory(batch, None), self.plan(), structure=structure, is_stream=True)
        trained = self.fit(state.copy(), context)
        state.__dict__ = {**trained.__dict__, "lock": state.lock}

    def advice(self, state: NeuronState, batch: Batch | None) -> Message | None:
        if state.stop_reason == "unsolved":
            return Message("neuron_unfinished", steps=self.max_iter)
        return None


@dataclass(frozen=True, kw_only=True)
class LogisticLearner(NeuronLearner):
    """The neuron for classes: logistic or softmax regression."""

    gives_log_odds = True


@dataclass(frozen=True, kw_only=True)
class LinearNeuronLearner(NeuronLearner):
    """The neuron for amounts: ridge regression."""

    UNUSED = (*NeuronLearner.UNUSED, "class_weight")
