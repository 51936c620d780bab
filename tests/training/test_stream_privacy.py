"""A stream's first rows stay out of its saved model, which goes on well without them."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from rosenblatt import TableClassifier, load, save


def people(count, seed=0):
    rng = np.random.default_rng(seed)
    incomes = rng.integers(1, 100, count) * 1000.0
    ages = rng.integers(20, 70, count)
    rows = [
        {"name": f"patient-{n}", "income": income, "age": age}
        for n, (income, age) in enumerate(zip(incomes.tolist(), ages.tolist()))
    ]
    return rows, ((incomes - 50_000) / 30_000 + (ages - 45) / 10 > 0).tolist()


ROWS, LABELS = people(400)


def streamed(model, start, stop):
    for row, label in zip(ROWS[start:stop], LABELS[start:stop]):
        model.partial_fit([row], [label], classes=[False, True])
    return model


def reloaded(model):
    save(model, "model")
    return load("model")


@pytest.mark.parametrize("count", [1, 3, 59, 60, 200])
def test_a_saved_stream_holds_no_rows_and_goes_on_well(count):
    model = streamed(TableClassifier(ignore="name"), 0, count)
    loaded = reloaded(model)
    assert b"patient" not in Path("model").read_bytes()
    assert b"patient" in pickle.dumps(model), "saving took the rows from the model in memory"
    assert list(loaded.decision_function(ROWS)) == list(model.decision_function(ROWS))
    assert streamed(loaded, count, 400).score(*people(500, 1)) > 0.95


@pytest.mark.parametrize(("count", "steps"), [(59, 118), (60, 180)])
def test_only_a_very_young_stream_starts_over_after_loading(count, steps):
    model = reloaded(streamed(TableClassifier(ignore="name"), 0, count))
    assert streamed(model, count, 3 * count)._model.state.steps == steps


def test_a_stream_that_is_saved_often_forgets_nothing():
    model = TableClassifier(ignore="name")
    for start in range(0, 200, 10):
        model = reloaded(streamed(model, start, start + 10))
    model = streamed(model, 200, 400)
    assert model._model.state.steps == 400 and model.score(*people(500, 1)) > 0.95
