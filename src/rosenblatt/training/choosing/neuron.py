"""Choosing terms for the linear and the logistic neuron, together with its penalty."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from rosenblatt.engine.learner import SPARE_THREADS, threads_for
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.neurons.learners import USUAL_ALPHA, NeuronLearner
from rosenblatt.engine.neurons.penalty import FoldRows, PenaltyTrials, scores_of
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.messages import Facts
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables import pairing
from rosenblatt.tables.curves import Spread
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.splines import Spline, Surface
from rosenblatt.tables.terms import Line
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.tasks.scoring import Residuals
from rosenblatt.tasks.task import Task
from rosenblatt.training import run
from rosenblatt.training.choosing.chooser import Choice, Chooser, PairGains
from rosenblatt.training.choosing.pair_fits import AxisPair, FoldPairs, best_pair_fits
from rosenblatt.training.choosing.smoothness import best_smoothing
from rosenblatt.training.data.dataset import MemoryRows
from rosenblatt.training.data.rows import OneBlock
from rosenblatt.training.data.splits import Split
from rosenblatt.training.data.table_examples import Sample
from rosenblatt.training.validation_folds import validation_folds

_GRID_CELLS = 4_000  # in the grids of all pairs together
_PAIR_WEIGHTS = 120_000  # of all pairs, for all classes together
_ROWS_FOR_PAIRS = 20  # of each class, on average. With fewer, "auto" does not try pairs
_MANY_COLUMNS = 300  # with more than this, and more than there are rows, "auto" keeps to lines
_FEWEST_INTERVALS = 7  # along each side of a pair's grid
_MOST_INTERVALS = 20
# An amount tells more about its row than a class does, so its most promising pairs get a finer grid.
_FINE_PAIRS = 3
_FINE_INTERVALS = 24  # enough for a knot at each hour
_ROWS_PER_FINE_CELL = 8
_FIRST_STRENGTH = 0.3  # the pairs' strength before it is tuned, as a multiple of the root of alpha
# A tiny table, such as a logic gate's, is there to be fitted. The usual penalty would outweigh its rows.
_TINY_ROWS = 16
_TINY_ALPHA = 0.1
_TEXT_ALPHA = 0.003  # a text's features are far smaller than standardised numbers, and need larger weights


class Candidate(NamedTuple):
    """A model with lines, curves or pairs, fitted on each validation fold at its best L2 penalty."""

    schema: Schema
    rows: MemoryRows  # the sample, encoded
    trials: PenaltyTrials
    alpha: float
    loss: float  # summed over the folds' tested rows
    weights: list[LinearWeights]  # one for each fold
    scores: Array  # of the folds' tested rows


class NeuronChooser(Chooser):
    """Chooses the terms and the L2 penalty, alpha, of a linear or logistic regression (a "neuron").

    It compares straight lines, splines and pairwise interactions on the validation folds.
    """

    @property
    def _learner(self) -> NeuronLearner:
        assert isinstance(self.wanted.learner, NeuronLearner)
        return self.wanted.learner

    @cached_property
    def _knot_sample(self) -> Sample:
        """The rows whose values place the knots. Held-out rows are among them, so no seed moves a knot."""
        usable = np.ones(self.examples.count, bool) if self.usable is None else self.usable
        return self._sample_of(usable, seed=0)

    @cached_property
    def sample(self) -> Sample:
        sample = self._knot_sample
        if self.usable is not None:
            return sample
        is_held = self.examples.held[sample.positions]
        return sample.take(np.flatnonzero(~is_held))

    @cached_property
    def _spreads(self) -> list[Spread]:
        return [Spread(values) for values in self._knot_sample.typed.values]

    @cached_property
    def _pairable_columns(self) -> list[int]:
        """The positions of the columns that may interact. A monotone one may not, or it could turn back."""
        directed = {
            n for n, term in enumerate(self.linear.terms) if isinstance(term, Line) and term.direction
        }
        return [n for n in super()._pairable_columns if n not in directed]

    @cached_property
    def _folds(self) -> list[Split]:
        return validation_folds(self.sample.splitter, self.sample.targets, costly=True)

    def _batch(self, rows: MemoryRows) -> Batch:
        """Return the encoded rows as the engine takes them, weighted as the final fit will weight them."""
        model = run.started(self._learner, rows.layout, self.task)
        subset = run.subset_of(model, OneBlock(rows.block, self.task.strata), trial=False)
        return subset.batch(rows.block)

    def _penalty_trials(self, schema: Schema, rows: MemoryRows, folds: list[Split]) -> PenaltyTrials:
        """Prepare to fit the neuron on each fold at any penalty. With no folds, all rows train."""
        batch = self._batch(rows)
        active = batch.active  # the rows whose weight is not zero
        fold_rows = [
            FoldRows(trained=active[fold.trained[active]], tested=active[fold.tested[active]])
            for fold in folds or [Split.all_trained(batch.rows.count)]
        ]
        learner = self._learner
        threads = threads_for(learner.n_jobs, SPARE_THREADS)
        return PenaltyTrials(
            batch, fold_rows, schema.structure, self.task.outputs, learner.fit_intercept, threads, self.alive
        )

    @property
    def _fixed_alpha(self) -> float | None:
        """The penalty if the user gave one or the rows are too few to tune it, and otherwise None."""
        if self._learner.alpha != "auto":
            return float(self._learner.alpha)
        if self._folds:
            return None
        if self.linear.has_only_text:
            return _TEXT_ALPHA
        return _TINY_ALPHA if self.examples.count <= _TINY_ROWS else USUAL_ALPHA

    def _fit_candidate(self, schema: Schema, first_alpha: float | None = None) -> Candidate:
        """Fit a schema's terms on the folds. Unless the penalty is fixed, tune it from ``first_alpha``."""
        rows = self._encode_sample(schema)
        trials = self._penalty_trials(schema, rows, self._folds)
        if self._fixed_alpha is None:
            fit = trials.best(first_alpha)
        else:
            fit = trials.fit(self._fixed_alpha)
        scores = np.concatenate(trials.tested_scores(fit))
        return Candidate(schema, rows, trials, fit.alpha, fit.loss, fit.weights, scores)

    @cached_property
    def _curved(self) -> Schema:
        """The linear schema with a curve of the default smoothing in place of each varied column's line."""
        terms = list(self.linear.terms)
        for n in self._varied_columns:
            term = terms[n]
            if isinstance(term, Line):
                terms[n] = Spline.over(term.column, self._spreads[n], term.direction)
        return replace(self.linear, terms=terms)

    def _with_best_smoothing(self, schema: Schema) -> Schema:
        """Fit the schema's curves once, and return the schema with the smoothing that suits each curve."""
        trials = self._penalty_trials(schema, self._encode_sample(schema), self._folds[-1:])
        (fitted,) = trials.fit(USUAL_ALPHA).weights
        batch = trials.batch
        scores = scores_of(batch, fitted, batch.active)
        errors, curvatures = self.task.residuals(scores, batch.labels[batch.active])
        variance = self.task.noise(curvatures) / USUAL_ALPHA
        row_weights = batch.weights[batch.active] if batch.weights.size else 1.0
        residuals = Residuals(errors.T.copy() * row_weights, curvatures.mean(axis=1) * row_weights)
        terms = list(schema.terms)
        for n, (term, start) in enumerate(zip(terms, schema.starts)):
            if isinstance(term, Spline) and len(term.knots) > 2:
                values = self.sample.typed.values[n, batch.active]
                weights = fitted.weights[:, start : start + len(term.knots)]
                smoothed = best_smoothing(term, values, residuals, weights, variance)
                terms[n] = smoothed.thinned(self._spreads[n])
                self.alive()
        return replace(schema, terms=terms)

    def _surfaces(self, pairs: list[AxisPair], intervals: int, strength: float) -> list[Surface]:
        """Return an interaction term for each pair of columns: a grid of up to ``intervals`` steps a side.

        The ``pairs`` come best first. For an amount, the first few may have more steps. The higher
        ``strength`` is, the less the penalty shrinks these terms.
        """
        fine_intervals = intervals
        if self.task.estimator_kind == "regressor":
            affordable = np.sqrt(len(self.sample.targets) / _ROWS_PER_FINE_CELL)
            fine_intervals = int(np.clip(affordable, intervals, _FINE_INTERVALS))
        surfaces = []
        for rank, pair in enumerate(pairs):
            steps = fine_intervals if rank < _FINE_PAIRS else intervals
            axes = [self._axes[n] for n in pair]
            columns = tuple(axis.column for axis in axes)
            grid = [axis.table(steps) for axis in axes]
            surfaces.append(Surface(columns, [grid], strength))
        return surfaces

    def _most_promising(self, gains: PairGains) -> list[AxisPair]:
        """Return the pairs with the highest gains, and fewer of them if each has weights for many classes."""
        weights_of_a_pair = (_FEWEST_INTERVALS + 1) ** 2 * self.task.outputs
        return pairing.most_promising(self._axes, gains)[: max(1, _PAIR_WEIGHTS // weights_of_a_pair)]

    def _search_pairs(self, curves: Candidate) -> tuple[list[list[AxisPair]], PairGains]:
        """Return each fold's most promising pairs, and every pair's promised gain summed over the folds.

        Each fold searches only its own training rows, so that its tested rows judge its pairs fairly.
        """
        fold_pairs = []
        total_gains: Counter[AxisPair] = Counter()
        for fold, fitted in zip(curves.trials.folds, curves.weights):
            scores = scores_of(curves.trials.batch, fitted, fold.trained)
            gains = self._pair_gains(curves.rows, fitted.weights, scores, fold.trained)
            total_gains.update(gains)
            positive_gains = {pair: gain for pair, gain in gains.items() if gain > 0}
            fold_pairs.append(self._most_promising(positive_gains))
        return fold_pairs, total_gains

    def _with_pairs(self, curves: Candidate) -> Candidate | None:
        """Return the candidate with pairs of columns added to its curves, or None if no pair helps.

        Only the result's schema and scores are new. Its other fields are still those of the curves.
        """
        fold_pairs, gains = self._search_pairs(curves)
        if not all(fold_pairs):
            return None
        cells = min(_GRID_CELLS, len(self.sample.targets), _PAIR_WEIGHTS / self.task.outputs)
        cells_per_pair = cells / len(fold_pairs[0])
        intervals = int(np.clip(np.sqrt(cells_per_pair), _FEWEST_INTERVALS, _MOST_INTERVALS))
        strength = _FIRST_STRENGTH * curves.alpha**0.5
        if not self._folds:
            surfaces = self._surfaces(fold_pairs[0], intervals, strength)
            return curves._replace(schema=curves.schema.with_pairs(surfaces))

        folds = []
        for pairs, fold in zip(fold_pairs, self._folds):
            surfaces = self._surfaces(pairs, intervals, strength)
            schema = curves.schema.with_pairs(surfaces)
            trials = self._penalty_trials(schema, self._encode_sample(schema), [fold])
            folds.append(FoldPairs(pairs, surfaces, trials))
        best = best_pair_fits(folds, curves.alpha, rival=curves.loss)
        if self.wanted.terms == "auto" and best.loss >= curves.loss:
            return None
        scores = best.tested_scores()
        helpful = best.worth_keeping(self.task, scores.std(axis=0).mean())
        if not helpful:
            return None

        kept = self._most_promising({pair: gains[pair] for pair in helpful})
        schema = curves.schema.with_pairs(self._surfaces(kept, intervals, strength * best.factor))
        return curves._replace(schema=schema, scores=scores)

    @property
    def _is_too_wide_for_curves(self) -> bool:
        """Whether very many columns outnumber the rows, which then cannot even settle a line for each."""
        return len(self._varied_columns) > max(len(self.sample.targets), _MANY_COLUMNS)

    @cached_property
    def _candidates_without_pairs(self) -> dict[str, Candidate]:
        """A fit with lines and one with curves, by name, as far as they are wanted."""
        terms = self.wanted.terms
        candidates = {}
        if terms in ("linear", "auto"):
            candidates["linear"] = self._fit_candidate(self.linear)
        if terms != "linear" and not (terms == "auto" and self._is_too_wide_for_curves):
            curved = self._curved
            if self._fixed_alpha is None:
                curved = self._with_best_smoothing(curved)
            candidates["curves"] = self._fit_candidate(curved, USUAL_ALPHA)
        return candidates

    @cached_property
    def _candidates(self) -> dict[str, Candidate]:
        """A fit of each kind of terms that is wanted, by name, the simplest first."""
        terms = self.wanted.terms
        candidates = dict(self._candidates_without_pairs)
        has_rows_for_pairs = len(self.sample.targets) >= _ROWS_FOR_PAIRS * self.task.outputs
        if terms == "pairs" or (terms == "auto" and has_rows_for_pairs and "curves" in candidates):
            with_pairs = self._with_pairs(candidates["curves"])
            if with_pairs:
                candidates["pairs"] = with_pairs
        return candidates

    def _pick(self, candidates: dict[str, Candidate], terms: str) -> tuple[Candidate, list[Facts]]:
        """Return the richest candidate or, for "auto", the simplest good one and the figures of all."""
        if terms != "auto":
            return list(candidates.values())[-1], []
        scores = {name: candidate.scores for name, candidate in candidates.items()}
        chosen, tried = self._simplest_supported(scores, self._folds)
        return candidates[chosen], tried

    @property
    def has_folds(self) -> bool:
        """Whether there are enough rows to compare candidates."""
        return bool(self._folds)

    def for_task(self, task: Task) -> Self:
        """Return a chooser that fits another task to the same sample. This one must not have fitted yet."""
        other = copy(self)
        other.task = task
        return other

    def fold_scores(self) -> ScoreSample:
        """Return the validation scores of the best model of lines or curves. Pairs would be slow to try."""
        picked, _ = self._pick(self._candidates_without_pairs, self.wanted.terms)
        return self._of_tested_rows(picked.scores)

    def _of_tested_rows(self, scores: Array) -> ScoreSample:
        """Return the ``scores`` of the folds' tested rows, with their targets, positions and weights."""
        tested = np.concatenate([np.flatnonzero(fold.tested) for fold in self._folds])
        sample = self.sample.take(tested)
        return ScoreSample.of(scores, sample.targets, sample.positions, sample.weights)

    def _to_calibrate_on(self, scores: Array) -> ScoreSample | None:
        """Return validation ``scores`` as a sample to calibrate the final model on, or None.

        It is None if the folds cover at most half of the rows, since such fits would overstate the final
        model's errors.
        """
        if not self._folds or 2 * len(self.sample.targets) <= self.examples.count:
            return None
        return self._of_tested_rows(scores)

    def _choice(self, schema: Schema, alpha: float) -> Choice:
        return Choice(TableLayout(schema), replace(self._learner, alpha=alpha), shape=None)

    def _choice_of(self, picked: Candidate, tried: Sequence[Facts] = ()) -> Choice:
        choice = self._choice(picked.schema, picked.alpha)
        return choice._replace(tried=tried, fold_scores=self._to_calibrate_on(picked.scores))

    def _choose_for(self, terms: str) -> Choice:
        """Return the schema and the penalty for a kind of terms: "linear", "curves", "pairs" or "auto"."""
        if terms == "auto" and not self._folds:
            terms = "linear"
        if terms in ("linear", "curves") and self._fixed_alpha is not None:  # then nothing needs a fit
            schema = self.linear if terms == "linear" else self._curved
            return self._choice(schema, self._fixed_alpha)
        picked, tried = self._pick(self._candidates, terms)
        return self._choice_of(picked, tried)

    def choose(self) -> Choice:
        return self._choose_for(self.wanted.terms)
