"""Choosing the terms that a multilayer perceptron reads, and its size if the data is very large."""

from dataclasses import replace

from rosenblatt.engine.network.learner import MultilayerLearner
from rosenblatt.model.table_layout import TableLayout
from rosenblatt.tables.splines import Spline
from rosenblatt.tables.terms import Line
from rosenblatt.training.choosing.chooser import Choice, Chooser
from rosenblatt.training.data.request import Request

_INTERVALS = 16  # between the knots of each curve
_WIDE = 20_000  # features, past which the default networks would fill the memory
_SMALL_LAYER = 32  # the hidden units of the one network that then takes their place
_BUDGET = 3_000_000  # rows that an ensemble learns from, over all its networks and epochs
_FEWEST_EPOCHS = 2
# From so many rows on: the most networks, and the rows of a batch. The largest comes first.
_SIZES = ((200_000, 1, 256), (50_000, 2, 128), (0, 4, 64))


class NetworkChooser(Chooser):
    """Gives each number a curve, whatever terms were asked for, since a network finds its own pairs."""

    def choose(self) -> Choice:
        """Return the wanted network, with a curve for each number or date that has enough values."""
        terms = list(self.linear.terms)
        for n in self._varied_columns:
            term = terms[n]
            spread = self._spreads[n]
            # A stream's first few rows do not show where its numbers will lie.
            has_enough_values = spread.ordered.size > 2 * _INTERVALS
            if isinstance(term, Line) and has_enough_values:
                terms[n] = Spline(term.columns, spread.knots(_INTERVALS))
        return Choice(TableLayout(replace(self.linear, terms=terms)), self.wanted.learner, shape=None)


def with_small_network_if_wide(choice: Choice, request: Request) -> Choice:
    """Return the choice with one small network in place of the default ones, if it has very many features."""
    learner = choice.learner
    if request.base or choice.layout.width <= _WIDE or not isinstance(learner, MultilayerLearner):
        return choice
    default = MultilayerLearner()
    has_default_size = learner.hidden == default.hidden and learner.n_networks == default.n_networks
    if learner.neuron_share or not has_default_size:
        return choice
    request.notes.add("small_network", option="--hidden", features=choice.layout.width, units=_SMALL_LAYER)
    return choice._replace(learner=replace(learner, hidden_layer_sizes=(_SMALL_LAYER,), n_networks=1))


def within_budget(learner: MultilayerLearner, rows: int, share: float = 1.0) -> MultilayerLearner:
    """Return the learner with no more networks and epochs than ``rows`` rows need, and batches to suit.

    Many rows teach in one epoch what few do in thirty, and leave an ensemble little noise to average out.
    ``share`` is the part of the usual budget that may be spent.
    """
    most_networks, batch_size = next(size for least_rows, *size in _SIZES if rows >= least_rows)
    sized = replace(learner, n_networks=min(learner.n_networks, most_networks), batch_size=batch_size)
    epochs = max(_FEWEST_EPOCHS, int(share * _BUDGET / (rows * sized.n_networks)))
    if epochs >= sized.plan_for(rows).max_iter:
        return sized
    return replace(sized, max_iter=epochs)
