"""The terms that a network reads, and ``--algorithm auto``: whether a network is worth what it hides."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rosenblatt.engine import validation
from rosenblatt.engine.learner import Learner
from rosenblatt.engine.network.learner import MultilayerLearner
from rosenblatt.engine.neurons.learners import NeuronLearner
from rosenblatt.engine.rows import Array, Rows
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.splines import Spline
from rosenblatt.tables.terms import Line
from rosenblatt.tasks.sample import ScoreSample, is_clear_gain
from rosenblatt.training.choosing.chooser import Choice, Chooser
from rosenblatt.training.choosing.neuron import NeuronChooser
from rosenblatt.training.data.dataset import Dataset, MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.rows import Block
from rosenblatt.training.data.splits import Split
from rosenblatt.training.folds import out_of_fold
from rosenblatt.training.validation_folds import validation_folds
from rosenblatt.training.watchers import calling

_INTERVALS = 16
_WIDE, _WIDE_LAYERS = 20_000, (32,)  # past so many features, the default networks would fill the memory
_SHARES = (0.0, 0.2, 0.4, 0.6)  # that the neuron may have in a blend
_TRIAL_NETWORKS = 2  # in all folds together, but at least one in each


class NetworkChooser(Chooser):
    """A network finds its own pairs, so it gets a curve for each number whatever terms were asked for."""

    def choose(self) -> Choice:
        curved = list(self.linear.terms)
        for n in self._varied:
            # A stream's first few rows do not show where its numbers will lie.
            if isinstance(line := curved[n], Line) and self._spreads[n].ordered.size > 2 * _INTERVALS:
                curved[n] = Spline(line.columns, self._spreads[n].knots(_INTERVALS))
        return Choice(TableLayout(replace(self.linear, terms=curved)), self.wanted.learner, None)


def narrowed(choice: Choice, request: Request) -> Choice:
    """Return the choice with one small network in place of the default ones, if it has very many features."""
    learner = choice.learner
    default = MultilayerLearner()
    if request.base or choice.layout.width <= _WIDE or not isinstance(learner, MultilayerLearner):
        return choice
    if learner.neuron_share or (learner.hidden, learner.n_networks) != (default.hidden, default.n_networks):
        return choice
    request.notes.add("small_network", option="--hidden", features=choice.layout.width, units=_WIDE_LAYERS[0])
    return choice._replace(learner=replace(learner, hidden_layer_sizes=_WIDE_LAYERS, n_networks=1))


class _Winner(NamedTuple):
    learner: MultilayerLearner
    unseen: ScoreSample  # of the folds' tested rows


@dataclass
class _Contest:
    """Networks against a neuron, on the tested rows of some folds."""

    rows: MemoryRows
    splits: list[Split]
    request: Request
    alive: Callable[[], None]

    def scores_of(self, learner: Learner) -> Array:
        return out_of_fold(self.rows, learner, self.splits, [calling(self.alive)]).scores

    def winner(self, neuron: NeuronLearner, readable: Array, partner: Array) -> _Winner | None:
        """Return the networks to train, or None for the readable neuron, and say why in a note.

        ``readable`` holds the scores of the neuron alone, and ``partner`` those of the one for a blend.
        """
        tested = np.concatenate([np.flatnonzero(split.tested) for split in self.splits])
        task = self.rows.task
        truth = self.rows.block.labels[tested]
        network = MultilayerLearner(
            random_state=self.request.seed, class_weight=neuron.class_weight, n_jobs=neuron.n_jobs
        )
        count = max(1, _TRIAL_NETWORKS // len(self.splits))
        alone = self.scores_of(replace(network, n_networks=count, reads_rare=False))
        blends = {share: share * partner + (1 - share) * alone for share in _SHARES}
        share = min(blends, key=lambda share: task.losses(blends[share], truth).mean())
        simple = task.losses(readable, truth)
        best = task.losses(blends[share], truth)
        figures = {
            name: task.message("scores", **task.quick_scores(scores, truth, losses))
            for name, scores, losses in (("readable", readable, simple), ("best", blends[share], best))
        }
        if not is_clear_gain(simple, best):
            self.request.notes.add("auto_readable", None, None, **figures)
            return None
        flag = task.message("neuron_flags")
        self.request.notes.add("auto_blend" if share else "auto_network", None, None, flag=flag, **figures)
        network = replace(network, neuron_share=share, neuron_alpha=neuron.alpha, reads_rare=False)
        return _Winner(network, ScoreSample.of(blends[share], truth, tested))


class AutoChooser(NeuronChooser):
    def choose(self) -> Choice:
        terms = "auto" if self.wanted.terms == "linear" else self.wanted.terms
        if not self._splits or self.request.settings.directions:  # no network keeps a direction
            return self._chosen(terms)
        found = self._candidates(terms)
        readable, _ = self._picked(found, terms)
        partner = found["curves"] if readable is found.get("linear") else readable
        contest = _Contest(found["curves"].rows, self._splits, self.request, self.alive)
        winner = contest.winner(replace(self._learner, alpha=partner.alpha), readable.scores, partner.scores)
        if winner is None:
            return self._choice(readable)
        schema = partner.schema if winner.learner.neuron_share else found["curves"].schema
        unseen = replace(winner.unseen, rows=self.sample.positions[winner.unseen.rows])
        # Networks that learned from a small part of the rows would overstate the final ones' errors.
        has_most_rows = 2 * len(self.sample.targets) > self.examples.count
        return Choice(TableLayout(schema), winner.learner, None, unseen=unseen if has_most_rows else None)


def auto_for_features(data: Dataset, neuron: Learner, request: Request, alive: Callable[[], None]) -> Choice:
    """Make the same choice for rows that are features already."""
    block = data.rows.load(0)
    assert block.held is not None and isinstance(neuron, NeuronLearner)
    usable = np.flatnonzero(~block.held)
    usable = usable[:: 1 + len(usable) // validation.SAMPLE_ROWS]
    sample = Block(Rows(block.rows.matrix()[usable]), block.labels[usable])
    rows = MemoryRows(data.layout, data.task.learned_by(neuron), sample)
    splits = validation_folds(data.splitter, sample.labels, costly=True)
    if not splits:
        return Choice(data.layout, neuron, None)
    contest = _Contest(rows, splits, request, alive)
    scores = contest.scores_of(neuron)
    winner = contest.winner(neuron, scores, scores)
    return Choice(data.layout, winner.learner if winner else neuron, None)
