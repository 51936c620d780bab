"""Choosing a table's terms from a sample of its training rows. The held-out rows take no part."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rosenblatt.engine.learner import Learner
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.model.calibration import Calibration
from rosenblatt.model.labels import Labels
from rosenblatt.model.model import Model
from rosenblatt.model.settings import Shape
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables import pairing
from rosenblatt.tables.columns import NumberColumn
from rosenblatt.tables.curves import Curve, Spread
from rosenblatt.tables.schema import Schema, Typed
from rosenblatt.tables.terms import Ngrams, Term
from rosenblatt.training import run
from rosenblatt.training.data.rows import Block, OneBlock
from rosenblatt.training.data.splits import Split, Splitter
from rosenblatt.training.scoring.metrics import log_losses

FORMS = ("linear", "curves", "pairs")  # from the simplest
_SAMPLE_ROWS, _SAMPLE_CELLS, _SAMPLE_SCORES = 50_000, 4_000_000, 4_000_000
_FEWEST_ROWS = 20  # of fewer, no judgement is worth anything
_FOLDS = 4
_ONE_FOLD_ROWS = 1_500  # from here on, one of the folds is judge enough
_CLEAR_GAIN = 1.0  # standard errors, by which a less simple form must lower the log loss
_CALIBRATING_SCORES = 20_000
_LENGTH_ROWS = 300


def sample_size(columns: int, classes: int) -> int:
    return max(1_000, min(_SAMPLE_ROWS, _SAMPLE_CELLS // columns, _SAMPLE_SCORES // classes))


class Sample(NamedTuple):
    typed: Typed
    labels: Array
    weights: Array | None
    splitter: Splitter


class Tried(NamedTuple):
    terms: str
    accuracy: float
    log_loss: float


class Choice(NamedTuple):
    schema: Schema
    shape: Shape
    tried: list[Tried]


class _Form(NamedTuple):
    """The sample under some terms."""

    schema: Schema
    shape: Shape
    rows: Rows


class _Judged(NamedTuple):
    scores: dict[str, Array]  # of the judging rows, by form
    gains: dict[tuple[int, int], float]


def _calibrated(scores: Array, truth: Array) -> Array:
    some = slice(None, None, 1 + scores.size // _CALIBRATING_SCORES)
    return (Calibration.fit(scores[some], truth[some]) or Calibration(0.0)).probabilities(scores)


@dataclass
class Chooser:
    linear: Schema
    sample: Sample
    labels: Labels
    learner_for: Callable[[Shape, int], Learner]  # and so many rows

    @cached_property
    def _spreads(self) -> list[Spread]:
        return list(map(Spread, self.sample.typed.values))

    @cached_property
    def _paired(self) -> list[int]:
        return [n for n, spread in enumerate(self._spreads) if len(spread.distinct) > 1]

    @cached_property
    def _axes(self) -> list[pairing.Axis]:
        return [pairing.Axis(self.linear.columns[n], self._spreads[n]) for n in self._paired]

    @cached_property
    def _cells(self) -> Array:
        values = self.sample.typed.values
        return np.array([axis.cells(values[n]) for n, axis in zip(self._paired, self._axes)], np.int32)

    @cached_property
    def _curved(self) -> Schema:
        terms = list(self.linear.terms)
        for n in self._paired:
            if isinstance(column := self.linear.columns[n], NumberColumn):
                terms[n] = Curve.over(column, self._spreads[n])
        return replace(self.linear, terms=terms)

    def _with_pairs(self, gains: Any) -> Schema:
        terms: list[Term] = [*self._curved.terms, *pairing.best_pairs(self._axes, gains)]
        return replace(self._curved, terms=sorted(terms, key=lambda term: isinstance(term, Ngrams)))

    def _shape(self, name: str, schema: Schema) -> Shape:
        if name == "linear":
            return Shape(name, len(schema.columns))
        rows = len(self.sample.labels)
        X = schema.encode(self.sample.typed.take(np.arange(0, rows, 1 + rows // _LENGTH_ROWS)))
        return Shape(name, len(schema.columns), float((X.data**2).sum() / X.shape[0]))

    def _form(self, name: str, schema: Schema) -> _Form:
        return _Form(schema, self._shape(name, schema), Rows(schema.encode(self.sample.typed)))

    def _fit(self, form: _Form, trained: Array) -> Model:
        learner = self.learner_for(form.shape, int(trained.sum()))
        model = run.started(
            replace(learner, n_jobs=1, early_stopping=False), TableLayout(form.schema), self.labels
        )
        block = Block(form.rows, self.sample.labels, ~trained, self.sample.weights)
        run.fit(model, OneBlock(block, len(self.labels.names)), trial=True)
        return model

    def _strongest(self, curves: _Form, model: Model, count: int) -> Array:
        """The axes whose own terms have the largest weights.

        With hundreds of columns, only they are paired.
        """
        if len(self._axes) <= count or not hasattr(model.state, "answer"):
            return np.arange(min(count, len(self._axes)))
        squares = (model.state.answer().weights ** 2).sum(axis=0) * abs(curves.rows.matrix()).mean(axis=0)
        strength = np.add.reduceat(np.r_[squares, 0], curves.schema.starts)[self._paired]
        return np.argsort(-strength, kind="stable")[:count]

    def _gains(
        self, curves: _Form, model: Model, scores: Array, trained: Array
    ) -> dict[tuple[int, int], float]:
        if len(self._axes) < 2:
            return {}
        truth = self.sample.labels[trained]
        chances = _calibrated(scores[trained], truth)
        residuals = (np.arange(chances.shape[1]) == truth[:, None]) - chances
        own = slice(-scores.shape[1], None)  # of two classes, one tells all
        columns = self._strongest(curves, model, pairing.affordable_columns(len(truth), scores.shape[1]))
        return pairing.gains(
            self._cells[:, trained], columns, residuals[:, own], (chances * (1 - chances))[:, own]
        )

    def _judge(self, curves: _Form, trained: Array, judging: Array) -> _Judged:
        model = self._fit(curves, trained)
        scores = model.score(curves.rows).scores
        judged = _Judged({"curves": scores[judging]}, self._gains(curves, model, scores, trained))
        if judged.gains:
            judged.scores["pairs"] = self._scores(
                self._form("pairs", self._with_pairs(judged.gains)), trained, judging
            )
        return judged

    def _scores(self, form: _Form, trained: Array, judging: Array) -> Array:
        return self._fit(form, trained).score(form.rows, np.flatnonzero(judging).astype(np.uint32)).scores

    def _schema(self, name: str, gains: Any) -> Schema:
        if name == "linear":
            return self.linear
        return self._curved if name == "curves" else self._with_pairs(gains)

    def _automatic(self, folds: list[Split]) -> Choice:
        folds = folds[-1:] if len(self.sample.labels) >= _ONE_FOLD_ROWS else folds
        with ThreadPoolExecutor(1) as pool:
            straight = pool.submit(lambda: [self._scores(self._linear_form, *fold) for fold in folds])
            curves = self._form("curves", self._curved)
            judged = [self._judge(curves, *fold) for fold in folds]
            scores = {"linear": np.concatenate(straight.result())}
        scores |= {name: np.concatenate([own.scores[name] for own in judged]) for name in judged[0].scores}
        rows = np.concatenate([np.flatnonzero(judging) for _, judging in folds])
        name, tried = _simplest_supported(scores, self.sample.labels[rows])
        gains: Counter = Counter()
        for own in judged:
            gains.update(own.gains)
        schema = self._schema(name, gains)
        return Choice(schema, self._shape(name, schema), tried)

    @cached_property
    def _linear_form(self) -> _Form:
        return self._form("linear", self.linear)

    def choose(self, terms: str) -> Choice:
        rows = len(self.sample.labels)
        if terms == "auto" and rows >= _FEWEST_ROWS and self._paired:
            folds = self.sample.splitter.up_to(_FOLDS, self.sample.labels)
            if folds:
                return self._automatic(folds)
        name, gains = "linear" if terms == "auto" else terms, {}
        if name == "pairs":
            curves, every = self._form("curves", self._curved), np.ones(rows, bool)
            model = self._fit(curves, every)
            gains = self._gains(curves, model, model.score(curves.rows).scores, every)
        schema = self._schema(name, gains)
        return Choice(schema, self._shape(name, schema), [])


def _simplest_supported(scores: dict[str, Array], truth: Array) -> tuple[str, list[Tried]]:
    """Log loss decides: it is less noisy than accuracy, and it sees a rare class."""
    chosen, tried, losses = "linear", [], {}
    for name, own in scores.items():
        losses[name] = log_losses(_calibrated(own, truth), truth)
        predicted = own[:, 0] > 0 if own.shape[1] == 1 else own.argmax(axis=1)
        tried.append(Tried(name, float((predicted == truth).mean()), float(losses[name].mean())))
        gain = losses[chosen] - losses[name]
        if gain.mean() > _CLEAR_GAIN * gain.std() / np.sqrt(len(gain)):
            chosen = name
    return chosen, tried
