"""Choosing terms for a learner that updates its weights at each mistake, such as the perceptron."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property

import numpy as np

from rosenblatt.engine.learner import TableShape
from rosenblatt.engine.rows import Array
from rosenblatt.model.model import Model
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables import pairing
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.curves import Curve
from rosenblatt.tables.schema import Schema
from rosenblatt.training.choosing.chooser import Choice, Chooser, PairGains, linear_choice
from rosenblatt.training.data.dataset import MemoryRows
from rosenblatt.training.data.splits import Split
from rosenblatt.training.folds import Tested, fit_and_score
from rosenblatt.training.validation_folds import validation_folds
from rosenblatt.training.watchers import calling

_LENGTH_ROWS = 300  # enough to measure the mean squared length of an encoded row


class PerceptronChooser(Chooser):
    """Compares lines, curves and pairs by training the wanted learner with each on the validation folds."""

    @cached_property
    def _curved(self) -> Schema:
        """The linear schema with a curve in place of the line of each varied number or date."""
        terms = list(self.linear.terms)
        for n in self._varied_columns:
            column = self.linear.columns[n]
            if isinstance(column, NumberColumn):
                terms[n] = Curve.over(column, self._spreads[n])
        return replace(self.linear, terms=terms)

    def _mean_squared_length(self, schema: Schema) -> float:
        """Return the mean squared length of a row of the schema's features. It sets the default margin."""
        rows = len(self.sample.targets)
        evenly_spaced = np.arange(0, rows, 1 + rows // _LENGTH_ROWS)
        X = schema.encode(self.sample.typed.take(evenly_spaced))
        return float((X.data**2).sum() / X.shape[0])

    def _choice(self, terms: str, gains: PairGains | None = None) -> Choice:
        """Return the choice of "linear", "curves" or "pairs". The pairs are those with the best ``gains``."""
        if terms == "linear":
            return linear_choice(TableLayout(self.linear), self.wanted)
        schema = self._curved
        if terms == "pairs":
            schema = schema.with_pairs(pairing.best_pairs(self._axes, gains or {}))
        shape = TableShape(terms, len(schema.columns), self._mean_squared_length(schema))
        return Choice(TableLayout(schema), self.wanted.learner, shape)

    def _rows_for(self, choice: Choice) -> MemoryRows:
        assert choice.layout.schema
        return self._encode_sample(choice.layout.schema)

    def _fit_fold(self, choice: Choice, rows: MemoryRows, fold: Split) -> Tested:
        """Train the choice's learner on a fold's training rows, and score the fold's tested rows."""
        learner = choice.learner_for(int(fold.trained.sum()), self.request.seed)
        learner = replace(learner, n_jobs=1, early_stopping=False)
        return fit_and_score(rows, learner, fold, [calling(self.alive)])

    def _fold_scores(self, choice: Choice, folds: list[Split]) -> Array:
        """Train the choice's learner on each fold, and return the scores of all the folds' tested rows."""
        rows = self._rows_for(choice)
        return np.concatenate([self._fit_fold(choice, rows, fold).scored.scores for fold in folds])

    def _gains_after(self, model: Model, rows: MemoryRows, trained: Array) -> PairGains:
        """Return how much each pair of columns promises to add to a model of the ``trained`` rows."""
        scores = model.score(rows.block.rows, np.flatnonzero(trained).astype(np.uint32)).scores
        weights = model.explanation.linear_weights.weights if model.explanation.has_weights else None
        return self._pair_gains(rows, weights, scores, trained)

    def _compare_terms(self, folds: list[Split]) -> Choice:
        """Try lines, curves and pairs on the folds, and return the simplest that is not clearly beaten."""
        curves = self._choice("curves")
        total_gains: Counter[tuple[int, int]] = Counter()
        curve_scores = []
        pair_scores = []
        with ThreadPoolExecutor(1) as pool:
            linear_scores = pool.submit(self._fold_scores, self._choice("linear"), folds)
            rows = self._rows_for(curves)
            for fold in folds:
                model, scored = self._fit_fold(curves, rows, fold)
                curve_scores.append(scored.scores)
                # Each fold finds its own pairs, so that its tested rows judge them fairly.
                gains = self._gains_after(model, rows, fold.trained)
                if gains:
                    pair_scores.append(self._fold_scores(self._choice("pairs", gains), [fold]))
                    total_gains.update(gains)
        scores = {"linear": linear_scores.result(), "curves": np.concatenate(curve_scores)}
        if pair_scores:
            scores["pairs"] = np.concatenate(pair_scores)
        chosen, tried = self._simplest_supported(scores, folds)
        return self._choice(chosen, total_gains)._replace(tried=tried)

    def _pairs_from_whole_sample(self) -> Choice:
        """Return the choice of the pairs that promise most after curves are fitted to all sampled rows."""
        curves = self._choice("curves")
        rows = self._rows_for(curves)
        split = Split.all_trained(len(self.sample.targets))
        model = self._fit_fold(curves, rows, split).model
        return self._choice("pairs", self._gains_after(model, rows, split.trained))

    def choose(self) -> Choice:
        """Return the wanted kind of terms. For "auto", compare the kinds, or keep lines if rows are few."""
        terms = self.wanted.terms
        if terms in ("linear", "curves"):
            return self._choice(terms)
        if terms == "pairs":
            return self._pairs_from_whole_sample()
        if not self._varied_columns:
            return self._choice("linear")
        folds = validation_folds(self.sample.splitter, self.sample.targets)
        if not folds:
            return self._choice("linear")
        return self._compare_terms(folds)
