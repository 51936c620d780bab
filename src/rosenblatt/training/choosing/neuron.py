"""Choosing terms for the linear and the logistic neuron, together with its penalty."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import SPARE_THREADS, threads_for
from rosenblatt.engine.linear import LinearWeights
from rosenblatt.engine.neurons.learners import USUAL_ALPHA, NeuronLearner
from rosenblatt.engine.neurons.penalty import FoldRows, PenaltyFit, PenaltyTrials, scores_of, tune_penalty
from rosenblatt.engine.rows import Array, Batch
from rosenblatt.messages import Facts
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables import pairing
from rosenblatt.tables.curves import Spread
from rosenblatt.tables.schema import Schema
from rosenblatt.tables.splines import Spline, Surface
from rosenblatt.tables.terms import Line
from rosenblatt.tasks.scoring import Residuals
from rosenblatt.training import run
from rosenblatt.training.choosing.chooser import Choice, Chooser
from rosenblatt.training.choosing.smoothness import best_freedom
from rosenblatt.training.data.dataset import MemoryRows
from rosenblatt.training.data.rows import OneBlock
from rosenblatt.training.data.splits import Split
from rosenblatt.training.data.table_examples import Sample
from rosenblatt.training.validation_folds import validation_folds

_GRID_CELLS, _FEWEST_INTERVALS, _MOST_INTERVALS = 4_000, 7, 20  # the cells of all pairs, and one's intervals
_FIRST_STRENGTH = 0.7
_PAIR_STRIDE = 0.8  # a step of the walk multiplies the pairs' strength by its factor to this power


class Candidate(NamedTuple):
    """Terms with the penalty that suits them, and their fits on the folds."""

    schema: Schema
    rows: MemoryRows
    trials: PenaltyTrials
    alpha: float
    loss: float
    planes: list[LinearWeights]
    scores: Array  # of the folds' tested rows


class PairFits(NamedTuple):
    factor: float  # by which the pairs' strength was multiplied
    fits: list[PenaltyFit]  # one for each fold

    @property
    def loss(self) -> float:
        return sum(fit.loss for fit in self.fits)


class NeuronChooser(Chooser):
    @property
    def _learner(self) -> NeuronLearner:
        assert isinstance(self.wanted.learner, NeuronLearner)
        return self.wanted.learner

    @cached_property
    def _whole_sample(self) -> Sample:
        """With the held-out rows, whose values help to place the knots, so that no seed moves those."""
        return self._sample_of(np.ones(self.examples.count, bool) if self.usable is None else self.usable, 0)

    @cached_property
    def sample(self) -> Sample:
        whole = self._whole_sample
        return (
            whole.take(np.flatnonzero(~self.examples.held[whole.positions])) if self.usable is None else whole
        )

    @cached_property
    def _spreads(self) -> list[Spread]:
        return list(map(Spread, self._whole_sample.typed.values))

    @cached_property
    def _pairable(self) -> list[int]:
        """A pair could undo a column's direction."""
        terms = self.linear.terms
        return [n for n in self._varied if not (isinstance(term := terms[n], Line) and term.direction)]

    @cached_property
    def _splits(self) -> list[Split]:
        return validation_folds(self.sample.splitter, self.sample.targets, costly=True)

    def _batch(self, rows: MemoryRows) -> Batch:
        model = run.started(self._learner, rows.layout, self.task)
        return run.subset_of(model, OneBlock(rows.block, self.task.strata), False).batch(rows.block)

    def _trials(self, schema: Schema, rows: MemoryRows, splits: list[Split]) -> PenaltyTrials:
        batch = self._batch(rows)
        learner = self._learner
        every = np.ones(batch.rows.count, bool)
        folds = [
            FoldRows(*(batch.active[side[batch.active]] for side in split))
            for split in splits or [Split(every, ~every)]
        ]
        threads = threads_for(learner.n_jobs, SPARE_THREADS)
        return PenaltyTrials(
            batch, folds, schema.structure, self.task.outputs, learner.fit_intercept, threads, self.alive
        )

    @property
    def _given_alpha(self) -> float | None:
        if self._learner.alpha != "auto":
            return float(self._learner.alpha)
        return None if self._splits else USUAL_ALPHA

    def _candidate(self, schema: Schema, first_alpha: float | None = None) -> Candidate:
        rows = self._encoded(schema)
        trials = self._trials(schema, rows, self._splits)
        fit = trials.best(first_alpha) if self._given_alpha is None else trials.fit(self._given_alpha)
        return Candidate(
            schema, rows, trials, fit.alpha, fit.loss, fit.weights, np.concatenate(trials.tested_scores(fit))
        )

    @cached_property
    def _curved(self) -> Schema:
        terms = list(self.linear.terms)
        for n in self._varied:
            if isinstance(line := terms[n], Line):
                terms[n] = Spline.over(line.column, self._spreads[n], line.direction)
        return replace(self.linear, terms=terms)

    def _freed(self, schema: Schema) -> Schema:
        """Fit smooth curves, and return them each with as much freedom as the rows support."""
        trials = self._trials(schema, self._encoded(schema), self._splits[-1:])
        batch = trials.batch
        (plane,) = trials.fit(USUAL_ALPHA).weights
        terms = list(schema.terms)
        errors, bends = self.task.residuals(scores_of(batch, plane, batch.active), batch.labels[batch.active])
        variance = self.task.noise(bends) / USUAL_ALPHA
        row_weights = batch.weights[batch.active] if batch.weights.size else 1.0
        residuals = Residuals(errors.T.copy() * row_weights, bends.mean(axis=1) * row_weights)
        for n, (term, start) in enumerate(zip(terms, schema.starts)):
            if isinstance(term, Spline) and len(term.knots) > 2:
                values = self.sample.typed.values[n, batch.active]
                weights = plane.weights[:, start : start + len(term.knots)]
                terms[n] = best_freedom(term, values, residuals, weights, variance).thinned(self._spreads[n])
                self.alive()
        return replace(schema, terms=terms)

    def _surfaces(self, pairs: list[tuple[int, int]], intervals: int, strength: float) -> list[Surface]:
        sides = [[self._axes[n] for n in pair] for pair in pairs]
        return [
            Surface(tuple(axis.column for axis in axes), [[axis.table(intervals) for axis in axes]], strength)
            for axes in sides
        ]

    def _with_pairs(self, curves: Candidate) -> Candidate | None:
        """Each fold finds its own pairs, so that its tested rows judge them fairly."""
        alpha = curves.alpha
        gains = Counter[tuple[int, int]]()
        found = []
        for fold, plane in zip(curves.trials.folds, curves.planes):
            scores = scores_of(curves.trials.batch, plane, fold.trained)
            gains.update(of_fold := self._pair_gains(curves.rows, plane.weights, scores, fold.trained))
            found.append(
                pairing.most_promising(self._axes, {pair: gain for pair, gain in of_fold.items() if gain > 0})
            )
        if not all(found):
            return None
        cells = min(_GRID_CELLS, len(self.sample.targets)) / len(found[0])
        intervals = int(np.clip(np.sqrt(cells), _FEWEST_INTERVALS, _MOST_INTERVALS))
        strength = _FIRST_STRENGTH * alpha**0.5
        schemas = [curves.schema.with_pairs(self._surfaces(pairs, intervals, strength)) for pairs in found]
        trials = [
            self._trials(schema, self._encoded(schema), self._splits[n : n + 1])
            for n, schema in enumerate(schemas)
        ]

        def refit(near: PairFits, weakening: float) -> PairFits:
            factor = near.factor * weakening**_PAIR_STRIDE
            return PairFits(
                factor, [fitter.fit(alpha, fit, factor) for fitter, fit in zip(trials, near.fits)]
            )

        best = PairFits(1.0, [fitter.fit(alpha) for fitter in trials])
        if not self._splits:
            return curves._replace(schema=schemas[0])
        best = tune_penalty(best, refit, best.loss < curves.loss)
        helps: defaultdict[tuple[int, int], float] = defaultdict(float)
        for fitter, fit, pairs in zip(trials, best.fits, found):
            for pair, loss in zip(pairs, self._losses_without_each(fitter, fit)):
                helps[pair] += loss
        kept = {pair: gains[pair] for pair, total in helps.items() if total > 0}
        surfaces = self._surfaces(pairing.most_promising(self._axes, kept), intervals, strength * best.factor)
        scores = np.concatenate([fitter.tested_scores(fit)[0] for fitter, fit in zip(trials, best.fits)])
        return curves._replace(schema=curves.schema.with_pairs(surfaces), scores=scores) if kept else None

    def _losses_without_each(self, trials: PenaltyTrials, fit: PenaltyFit) -> Iterator[float]:
        """Yield, for each pair, about how much the tested rows' loss would rise without it."""
        (fold,) = trials.folds
        (plane,) = fit.weights
        batch = trials.batch
        errors, bends = self.task.residuals(trials.tested_scores(fit)[0], batch.labels[fold.tested])
        X = batch.rows.matrix()[fold.tested].tocsc()
        for grid in trials.structure.grids:
            added = X[:, grid.span] @ plane.weights[:, grid.span].T
            yield float((added * (errors + bends * added / 2)).sum())

    def _choice(self, candidate: Candidate) -> Choice:
        return Choice(TableLayout(candidate.schema), replace(self._learner, alpha=candidate.alpha), None)

    def _candidates(self, terms: str) -> dict[str, Candidate]:
        """Return the terms asked for and the simpler ones that lead to them, the simplest first."""
        found = {"linear": self._candidate(self.linear)} if terms in ("linear", "auto") else {}
        if terms != "linear":
            curved = self._freed(self._curved) if self._given_alpha is None else self._curved
            found["curves"] = self._candidate(curved, USUAL_ALPHA)
        if terms in ("pairs", "auto") and (pairs := self._with_pairs(found["curves"])):
            found["pairs"] = pairs
        return found

    def _picked(self, found: dict[str, Candidate], terms: str) -> tuple[Candidate, list[Facts]]:
        if terms != "auto":
            return list(found.values())[-1], []
        scores = {name: candidate.scores for name, candidate in found.items()}
        name, tried = self._simplest_supported(scores, self._splits)
        return found[name], tried

    def choose(self) -> Choice:
        return self._chosen(self.wanted.terms)

    def _chosen(self, terms: str) -> Choice:
        if terms == "auto" and not self._splits:
            terms = "linear"
        if terms in ("linear", "curves") and self._given_alpha is not None:
            schema = self.linear if terms == "linear" else self._curved
            return Choice(TableLayout(schema), replace(self._learner, alpha=self._given_alpha), None)
        picked, tried = self._picked(self._candidates(terms), terms)
        return self._choice(picked)._replace(tried=tried)
