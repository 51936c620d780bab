"""Choosing terms for a learner that makes mistakes and updates, such as the perceptron."""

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

_LENGTH_ROWS = 300


class PerceptronChooser(Chooser):
    @cached_property
    def _curved(self) -> Schema:
        terms = list(self.linear.terms)
        for n in self._varied:
            if isinstance(column := self.linear.columns[n], NumberColumn):
                terms[n] = Curve.over(column, self._spreads[n])
        return replace(self.linear, terms=terms)

    def _choice(self, name: str, gains: PairGains) -> Choice:
        if name == "linear":
            return linear_choice(TableLayout(self.linear), self.wanted)
        schema = self._curved
        rows = len(self.sample.targets)
        if name == "pairs":
            schema = schema.with_pairs(pairing.best_pairs(self._axes, gains))
        X = schema.encode(self.sample.typed.take(np.arange(0, rows, 1 + rows // _LENGTH_ROWS)))
        shape = TableShape(name, len(schema.columns), float((X.data**2).sum() / X.shape[0]))
        return Choice(TableLayout(schema), self.wanted.learner, shape)

    def _rows_for(self, choice: Choice) -> MemoryRows:
        assert choice.layout.schema
        return self._encoded(choice.layout.schema)

    def _test(self, choice: Choice, rows: MemoryRows, split: Split) -> Tested:
        learner = choice.learner_for(int(split.trained.sum()), self.request.seed)
        return fit_and_score(
            rows, replace(learner, n_jobs=1, early_stopping=False), split, [calling(self.alive)]
        )

    def _scores(self, choice: Choice, splits: list[Split]) -> Array:
        rows = self._rows_for(choice)
        return np.concatenate([self._test(choice, rows, split).scored.scores for split in splits])

    def _gains_after(self, model: Model, rows: MemoryRows, trained: Array) -> PairGains:
        scores = model.score(rows.block.rows, np.flatnonzero(trained).astype(np.uint32)).scores
        weights = model.explanation.linear_weights.weights if model.explanation.has_weights else None
        return self._pair_gains(rows, weights, scores, trained)

    def _best_of_three(self, splits: list[Split]) -> Choice:
        curves = self._choice("curves", {})
        gains = Counter[tuple[int, int]]()
        curve_scores = []
        pair_scores = []
        with ThreadPoolExecutor(1) as pool:
            linear_scores = pool.submit(self._scores, self._choice("linear", {}), splits)
            rows = self._rows_for(curves)
            for split in splits:
                model, scored = self._test(curves, rows, split)
                curve_scores.append(scored.scores)
                if fold_gains := self._gains_after(model, rows, split.trained):
                    pair_scores.append(self._scores(self._choice("pairs", fold_gains), [split]))
                    gains.update(fold_gains)
        scores = {"linear": linear_scores.result(), "curves": np.concatenate(curve_scores)}
        if pair_scores:
            scores["pairs"] = np.concatenate(pair_scores)
        name, tried = self._simplest_supported(scores, splits)
        return self._choice(name, gains)._replace(tried=tried)

    def choose(self) -> Choice:
        terms = self.wanted.terms
        if terms == "linear":
            return self._choice(terms, {})
        if terms == "auto":
            splits = validation_folds(self.sample.splitter, self.sample.targets) if self._varied else []
            return self._best_of_three(splits) if splits else self._choice("linear", {})
        curves = self._choice("curves", {})
        if terms == "curves":
            return curves
        rows = self._rows_for(curves)
        every = np.ones(len(self.sample.targets), bool)
        model = self._test(curves, rows, Split(every, ~every)).model
        return self._choice("pairs", self._gains_after(model, rows, every))
