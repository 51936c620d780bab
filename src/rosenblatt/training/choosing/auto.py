"""``--algorithm auto``: keep the readable neuron, unless networks are clearly more accurate."""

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
from rosenblatt.tasks.sample import is_clear_gain
from rosenblatt.training.choosing.chooser import Choice
from rosenblatt.training.choosing.network import within_budget
from rosenblatt.training.choosing.neuron import NeuronChooser
from rosenblatt.training.data.dataset import Dataset, MemoryRows
from rosenblatt.training.data.request import Request
from rosenblatt.training.data.rows import Block
from rosenblatt.training.data.splits import Split
from rosenblatt.training.folds import out_of_fold
from rosenblatt.training.validation_folds import validation_folds
from rosenblatt.training.watchers import calling

_NEURON_SHARES = (0.0, 0.2, 0.4, 0.6, 0.8)  # the shares of a blend's score that are tried for the neuron
_PROBING_SHARE = 0.9  # a little of the networks adds little noise, so few rows can show whether they help
_TRIAL_NETWORKS = 2  # in all folds together, but at least one in each
_TRIAL_BUDGET = 0.3  # the trial networks' share of the work that the final ones may do
_FEW_ENTRIES = 500  # rows with no more nonzero features than this are never too wide for networks


class _Winner(NamedTuple):
    """The networks that beat the neuron, alone or in a blend with it."""

    learner: MultilayerLearner
    scores: Array  # of the folds' tested rows


@dataclass
class _Contest:
    """Compares networks with a neuron, on the tested rows of the validation folds."""

    rows: MemoryRows
    folds: list[Split]
    all_rows: int  # in the data, of which ``rows`` is a sample
    request: Request
    alive: Callable[[], None]  # to be called now and then, so that the work can be cancelled

    def scores_of(self, learner: Learner) -> Array:
        """Train the learner on each fold, and return its scores of all the folds' tested rows."""
        return out_of_fold(self.rows, learner, self.folds, [calling(self.alive)]).scores

    def winner(self, neuron: NeuronLearner, readable_scores: Array, partner_scores: Array) -> _Winner | None:
        """Try networks, alone and blended with a linear model, and return the best if it clearly wins.

        None means that the linear model (the "neuron") stays, and a note gives the reason either way.
        ``readable_scores`` are the validation scores of the linear model to beat. ``partner_scores`` are
        those of ``neuron``, which shares the networks' features and so can be blended with them.
        """
        task = self.rows.task
        notes = self.request.notes
        tested = np.concatenate([np.flatnonzero(fold.tested) for fold in self.folds])
        truth = self.rows.block.labels[tested]
        sample = self.rows.block.rows
        if sample.mean_entries > max(sample.count, _FEW_ENTRIES):
            notes.add("auto_too_wide", None, None, entries=round(sample.mean_entries))
            return None
        network = MultilayerLearner(
            random_state=self.request.seed,
            class_weight=neuron.class_weight,
            n_jobs=neuron.n_jobs,
            reads_rare=False,
        )
        trial = replace(network, n_networks=max(1, _TRIAL_NETWORKS // len(self.folds)))
        trained_rows = int(self.folds[0].trained.sum())
        network_scores = self.scores_of(within_budget(trial, trained_rows, _TRIAL_BUDGET))
        blends = {
            share: share * partner_scores + (1 - share) * network_scores
            for share in (*_NEURON_SHARES, _PROBING_SHARE)
        }
        best_share = min(_NEURON_SHARES, key=lambda share: task.losses(blends[share], truth).mean())
        best_scores = blends[best_share]

        readable_losses = task.losses(readable_scores, truth)
        best_losses = task.losses(best_scores, truth)
        figures = {
            "readable": task.message("scores", **task.quick_scores(readable_scores, truth, readable_losses)),
            "best": task.message("scores", **task.quick_scores(best_scores, truth, best_losses)),
        }
        probing_losses = task.losses(blends[_PROBING_SHARE], truth)
        is_clear = any(is_clear_gain(readable_losses, losses) for losses in (best_losses, probing_losses))
        if not is_clear or best_losses.mean() >= readable_losses.mean():
            notes.add("auto_readable", None, None, **figures)
            return None
        kind = "auto_blend" if best_share else "auto_network"
        notes.add(kind, None, None, flag=task.message("neuron_flags"), **figures)
        network = replace(network, neuron_share=best_share, neuron_alpha=neuron.alpha)
        return _Winner(within_budget(network, self.all_rows), best_scores)


class AutoChooser(NeuronChooser):
    """Picks the best linear model for a table, and then takes networks instead if they clearly beat it."""

    def choose(self) -> Choice:
        """Return the neuron with its best terms, or networks if they clearly beat it on the folds."""
        terms = self.wanted.terms
        if not self._folds or self.request.settings.directions:  # no network keeps a direction
            return self._choose_for(terms)
        candidates = self._candidates
        curves = candidates.get("curves") or candidates["linear"]
        readable, _ = self._pick(candidates, terms)
        # The networks read curves if they may, and a neuron in a blend must share their features.
        partner = curves if readable is candidates.get("linear") else readable
        contest = _Contest(curves.rows, self._folds, self.examples.count, self.request, self.alive)
        winner = contest.winner(replace(self._learner, alpha=partner.alpha), readable.scores, partner.scores)
        if winner is None:
            return self._choice_of(readable)
        schema = partner.schema if winner.learner.neuron_share else curves.schema
        fold_scores = self._to_calibrate_on(winner.scores)
        return Choice(TableLayout(schema), winner.learner, shape=None, fold_scores=fold_scores)


def sampled_features(data: Dataset, neuron: Learner) -> tuple[MemoryRows, list[Split]]:
    """Return a sample of the encoded rows that are not held out, and its validation folds."""
    block = data.rows.load(0)
    assert block.held is not None
    usable = np.flatnonzero(~block.held)
    sampled = usable[:: 1 + len(usable) // validation.SAMPLE_ROWS]
    sample = Block(Rows(block.rows.matrix(sampled)), block.labels[sampled])
    rows = MemoryRows(data.layout, data.task.learned_by(neuron), sample)
    return rows, validation_folds(data.splitter, sample.labels, costly=True)


def auto_for_features(data: Dataset, neuron: Learner, request: Request, alive: Callable[[], None]) -> Choice:
    """Choose between the neuron and networks for rows that are features already, as a LIBSVM file's are."""
    assert isinstance(neuron, NeuronLearner)
    rows, folds = sampled_features(data, neuron)
    if not folds:
        return Choice(data.layout, neuron, shape=None)
    contest = _Contest(rows, folds, data.store.count, request, alive)
    neuron_scores = contest.scores_of(neuron)
    winner = contest.winner(neuron, neuron_scores, neuron_scores)
    learner = winner.learner if winner else neuron
    return Choice(data.layout, learner, shape=None)
