"""Choosing a table's terms from a sample of its training rows. The held-out rows take no part."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner, TableShape
from rosenblatt.engine.rows import Array
from rosenblatt.messages import Facts, Message
from rosenblatt.model.layout import FileLayout
from rosenblatt.model.model import Model
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables import pairing
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.curves import Curve, Spread
from rosenblatt.tables.schema import Schema
from rosenblatt.tasks.task import Task
from rosenblatt.training.data.dataset import Examples, MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.splits import Split
from rosenblatt.training.data.table_examples import Sample, TableExamples
from rosenblatt.training.folds import Tested, fit_and_score
from rosenblatt.training.run import Watcher
from rosenblatt.training.watchers import keeping_alive

_SAMPLE_ROWS, _SAMPLE_CELLS, _SAMPLE_SCORES = 50_000, 4_000_000, 4_000_000
_FEWEST_ROWS = 20  # of fewer, no judgement is worth anything
_FOLDS = 4
_ONE_FOLD_ROWS = 1_500  # from here on, one of the folds is judge enough
_CLEAR_GAIN = 1.0  # standard errors, by which a less simple model must lower the loss
_LENGTH_ROWS = 300

PairGains = Mapping[tuple[int, int], float]


class Choice(NamedTuple):
    layout: FileLayout
    learner: Learner  # some of its settings may still be "auto"
    shape: TableShape | None  # decides those
    tried: Sequence[Facts] = ()  # the scores of the terms that were compared

    def learner_for(self, rows: int, seed: int) -> Learner:
        return self.learner.with_defaults(self.shape, rows, seed)


def is_clear_gain(old_losses: Array, new_losses: Array) -> bool:
    """True if the mean loss of the same rows fell by more than chance would explain."""
    gain = old_losses - new_losses
    return bool(gain.mean() > _CLEAR_GAIN * gain.std() / np.sqrt(len(gain)))


@dataclass
class Chooser:
    """Tries curves and pairs under a learner that makes mistakes and updates, such as the perceptron."""

    linear: Schema
    sample: Sample
    task: Task
    request: Request
    watchers: Sequence[Watcher]

    @cached_property
    def _spreads(self) -> list[Spread]:
        return list(map(Spread, self.sample.typed.values))

    @cached_property
    def _varied(self) -> list[int]:
        return [n for n, spread in enumerate(self._spreads) if len(spread.distinct) > 1]

    @cached_property
    def _axes(self) -> list[pairing.Axis]:
        return [pairing.Axis(self.linear.columns[n], self._spreads[n]) for n in self._varied]

    @cached_property
    def _cells(self) -> Array:
        values = self.sample.typed.values
        return np.array([axis.cells(values[n]) for n, axis in zip(self._varied, self._axes)], np.int32)

    @cached_property
    def _curved(self) -> Schema:
        terms = list(self.linear.terms)
        for n in self._varied:
            if isinstance(column := self.linear.columns[n], NumberColumn):
                terms[n] = Curve.over(column, self._spreads[n])
        return replace(self.linear, terms=terms)

    def _choice(self, name: str, gains: PairGains) -> Choice:
        if name == "linear":
            return linear_choice(TableLayout(self.linear), self.request)
        schema, rows = self._curved, len(self.sample.targets)
        if name == "pairs":
            schema = schema.with_pairs(pairing.best_pairs(self._axes, gains))
        X = schema.encode(self.sample.typed.take(np.arange(0, rows, 1 + rows // _LENGTH_ROWS)))
        shape = TableShape(name, len(schema.columns), float((X.data**2).sum() / X.shape[0]))
        return Choice(TableLayout(schema), self.request.learner, shape)

    def _encoded(self, layout: FileLayout) -> MemoryRows:
        assert layout.schema
        X = layout.schema.encode(self.sample.typed)
        return MemoryRows.of(layout, self.task, X, self.sample.targets, self.sample.weights)

    def _test(self, choice: Choice, rows: MemoryRows, split: Split) -> Tested:
        learner = choice.learner_for(int(split.trained.sum()), self.request.seed)
        return fit_and_score(rows, replace(learner, n_jobs=1, early_stopping=False), split, self.watchers)

    def _scores(self, choice: Choice, splits: list[Split]) -> Array:
        rows = self._encoded(choice.layout)
        return np.concatenate([self._test(choice, rows, split).scored.scores for split in splits])

    def _strongest_axes(self, rows: MemoryRows, model: Model, count: int) -> Array:
        """Return the axes whose terms have the largest weights.

        Of hundreds of columns, only they are paired.
        """
        for plane in model.explanation.planes() if len(self._axes) > count else ():
            squares = (plane.weights**2).sum(axis=0) * abs(rows.block.rows.matrix()).mean(axis=0)
            strength = np.add.reduceat(np.r_[squares, 0], model.schema.starts)[self._varied]
            return np.argsort(-strength, kind="stable")[:count]
        return np.arange(min(count, len(self._axes)))

    def _pair_gains(self, rows: MemoryRows, model: Model, trained: Array) -> PairGains:
        """Return how much each pair of axes promises, from a model's errors on its training rows."""
        if len(self._axes) < 2:
            return {}
        scores = model.score(rows.block.rows, np.flatnonzero(trained).astype(np.uint32)).scores
        axes = self._strongest_axes(rows, model, pairing.affordable_columns(*scores.shape))
        return pairing.gains(
            self._cells[:, trained], axes, *self.task.residuals(scores, self.sample.targets[trained])
        )

    def _best_of_three(self, splits: list[Split]) -> Choice:
        curves, gains = self._choice("curves", {}), Counter[tuple[int, int]]()
        curve_scores, pair_scores = [], []
        with ThreadPoolExecutor(1) as pool:
            linear_scores = pool.submit(self._scores, self._choice("linear", {}), splits)
            rows = self._encoded(curves.layout)
            for split in splits:
                model, scored = self._test(curves, rows, split)
                curve_scores.append(scored.scores)
                if fold_gains := self._pair_gains(rows, model, split.trained):
                    pair_scores.append(self._scores(self._choice("pairs", fold_gains), [split]))
                    gains.update(fold_gains)
        scores = {"linear": linear_scores.result(), "curves": np.concatenate(curve_scores)}
        if pair_scores:
            scores["pairs"] = np.concatenate(pair_scores)
        name, tried = self._simplest_supported(scores, splits)
        return self._choice(name, gains)._replace(tried=tried)

    def _simplest_supported(self, scores: dict[str, Array], splits: list[Split]) -> tuple[str, list[Facts]]:
        """The loss decides: it is less noisy than accuracy, and it sees a rare class."""
        truth = np.concatenate([self.sample.targets[split.tested] for split in splits])
        losses = {name: self.task.losses(found, truth) for name, found in scores.items()}
        chosen, tried = "linear", []
        for name in scores:
            tried.append({"terms": name, **self.task.quick_scores(scores[name], truth, losses[name])})
            if is_clear_gain(losses[chosen], losses[name]):
                chosen = name
        return chosen, tried

    def _judging_splits(self) -> list[Split]:
        targets = self.sample.targets
        splits = self.sample.splitter.up_to(_FOLDS, targets) if len(targets) >= _FEWEST_ROWS else []
        return splits[-1:] if len(targets) >= _ONE_FOLD_ROWS else splits

    def choose(self, terms: str) -> Choice:
        if terms == "auto":
            splits = self._judging_splits() if self._varied else []
            return self._best_of_three(splits) if splits else self._choice("linear", {})
        curves = self._choice("curves", {})
        if terms == "curves":
            return curves
        rows, every = self._encoded(curves.layout), np.ones(len(self.sample.targets), bool)
        model = self._test(curves, rows, Split(every, ~every)).model
        return self._choice("pairs", self._pair_gains(rows, model, every))


def linear_choice(layout: FileLayout, request: Request) -> Choice:
    is_scaled = layout.schema and request.settings.scale
    shape = TableShape("linear", len(layout.schema.columns)) if layout.schema and is_scaled else None
    return Choice(layout, request.learner, shape)


def choose_terms(
    examples: Examples, layout: FileLayout, usable: Array | None = None, terms: str | None = None
) -> Choice:
    """Return the terms asked for, as judged on the ``usable`` rows, or else on those not held out."""
    request, schema = examples.request, layout.schema
    terms = terms or request.settings.terms
    if request.base or terms == "linear" or not (schema and isinstance(examples, TableExamples)):
        return linear_choice(layout, request)
    most = max(
        1_000, min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(schema.columns), _SAMPLE_SCORES // examples.task.strata)
    )
    sample = examples.sample(schema, ~examples.held if usable is None else usable, most)
    with keeping_alive(request.progress, Message("choosing_terms")) as watcher:
        choice = Chooser(schema, sample, examples.task, request, [watcher]).choose(terms)
    if choice.tried and choice.layout.schema:
        tried = tuple(Message("tried_terms", **scores) for scores in choice.tried)
        request.notes.add("terms_chosen", option="--terms", chosen=choice.layout.schema.form, tried=tried)
    return choice
