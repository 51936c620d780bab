"""Decisions that rest on a threshold, each with a case on either side of it."""

from types import SimpleNamespace

import numpy as np
import pytest

from rosenblatt.engine.neurons.learners import LinearNeuronLearner
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Refusal
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.tasks.sample import ScoreSample
from rosenblatt.training.choosing import auto
from rosenblatt.training.data.splits import Split
from rosenblatt.training.scoring.guard import Guard

ROWS = 400
TRUTH = np.linspace(0, 10, ROWS)
TASK = Amount.from_array(TRUTH, "y").task
ALTERNATING = np.resize([1.0, -1.0], ROWS)


def scores_with_squared_errors(squares):
    return (TRUTH + np.sqrt(squares))[:, None]


@pytest.mark.parametrize(("gain", "is_taken"), [(0.02, False), (0.03, True)])
def test_auto_takes_a_network_only_for_a_gain_beyond_chance(monkeypatch, gain, is_taken):
    """The rows' gains have a deviation of 0.5, so one standard error is 0.025."""
    of_neuron = scores_with_squared_errors(np.ones(ROWS))
    of_network = scores_with_squared_errors(1 - gain + ALTERNATING / 2)
    monkeypatch.setattr(auto, "out_of_fold", lambda *given: SimpleNamespace(scores=of_network))
    rows = SimpleNamespace(task=TASK, block=SimpleNamespace(labels=TRUTH))
    every = np.ones(ROWS, bool)
    contest = auto._Contest(rows, [Split(~every, every)], SimpleNamespace(seed=0, notes=Notes()), list)
    assert (contest.winner(LinearNeuronLearner(), of_neuron, of_network) is not None) == is_taken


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
