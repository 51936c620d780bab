"""Decisions that rest on a threshold, each with a case on either side of it."""

from types import SimpleNamespace

import numpy as np
import pytest

from rosenblatt.engine.network.learner import MultilayerLearner
from rosenblatt.engine.neurons.learners import LinearNeuronLearner
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training.choosing import auto
from rosenblatt.training.choosing.network import within_budget
from rosenblatt.training.data.splits import Split
from rosenblatt.training.scoring.guard import Guard

ROWS = 400
TRUTH = np.linspace(0, 10, ROWS)
TASK = Amount.from_array(TRUTH, "y").task
ALTERNATING = np.resize([1.0, -1.0], ROWS)


def scores_with_squared_errors(squares):
    return (TRUTH + np.sqrt(squares))[:, None]


def winner_of(monkeypatch, of_neuron, of_partner, of_network, entries=10):
    """Return the networks that ``auto`` takes, given everyone's scores on the validation rows."""
    monkeypatch.setattr(auto, "out_of_fold", lambda *given: SimpleNamespace(scores=of_network))
    block = SimpleNamespace(labels=TRUTH, rows=SimpleNamespace(mean_entries=entries, count=1000))
    every = np.ones(ROWS, bool)
    request = SimpleNamespace(seed=0, notes=Notes())
    contest = auto._Contest(
        SimpleNamespace(task=TASK, block=block), [Split(every, every)], ROWS, request, list
    )
    return contest.winner(LinearNeuronLearner(), of_neuron, of_partner)


@pytest.mark.parametrize(("gain", "is_taken"), [(0.02, False), (0.03, True)])
def test_auto_takes_a_network_only_for_a_gain_beyond_chance(monkeypatch, gain, is_taken):
    """The rows' gains have a deviation of 0.5, so one standard error is 0.025."""
    of_neuron = scores_with_squared_errors(np.ones(ROWS))
    of_network = scores_with_squared_errors(1 - gain + ALTERNATING / 2)
    assert (winner_of(monkeypatch, of_neuron, of_network, of_network) is not None) == is_taken


def test_auto_blends_in_a_network_that_is_worse_alone_if_a_little_of_it_clearly_helps(monkeypatch):
    """The best blend's gain is 0.75 standard errors, and that of a tenth of the network about 1.3."""
    of_neuron = scores_with_squared_errors(np.ones(ROWS))
    of_network = of_neuron + (0.4 * ALTERNATING - 0.03)[:, None] * 0.45
    assert winner_of(monkeypatch, of_neuron, of_neuron, of_network).learner.neuron_share == 0.6


@pytest.mark.parametrize(("entries", "is_tried"), [(1000, True), (1001, False)])
def test_auto_tries_no_network_on_rows_with_more_features_than_there_are_rows(monkeypatch, entries, is_tried):
    of_neuron = scores_with_squared_errors(np.ones(ROWS))
    assert (winner_of(monkeypatch, of_neuron, of_neuron, TRUTH[:, None], entries) is not None) == is_tried


@pytest.mark.parametrize(
    ("rows", "networks", "epochs", "batch"),
    [
        (25_000, 4, "auto", 64),
        (49_999, 4, 15, 64),
        (50_000, 2, "auto", 128),
        (400_000, 1, 7, 256),
        (10**7, 1, 2, 256),
    ],
)
def test_many_rows_get_fewer_networks_and_epochs(rows, networks, epochs, batch):
    sized = within_budget(MultilayerLearner(), rows)
    assert (sized.n_networks, sized.max_iter, sized.batch_size) == (networks, epochs, batch)


@pytest.mark.parametrize(
    ("new_squares", "is_refused"),
    [
        (np.full(ROWS, 1.2), True),
        (np.full(ROWS, 1.1), False),  # beyond chance, but slight
        (np.r_[201.0, np.ones(ROWS - 1)], False),  # large, but owed to one row
    ],
)
def test_the_guard_refuses_only_a_loss_that_is_both_large_and_beyond_chance(new_squares, is_refused):
    model = SimpleNamespace(task=TASK)
    guard = Guard(model, SimpleNamespace(task=TASK), Notes(), force=False, replaces_model=True)
    old, new = (
        ScoreSample.of(scores_with_squared_errors(squares), TRUTH, np.arange(ROWS))
        for squares in (np.ones(ROWS), new_squares)
    )
    if is_refused:
        with pytest.raises(Refusal, match="clearly worse"):
            guard.check_result(model, new, old)
    else:
        guard.check_result(model, new, old)
        assert not list(guard.notes)
