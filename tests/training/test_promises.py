"""The statistical promises of training, each tested so that breaking it fails."""

import threading
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rosenblatt import inspect, predict, train
from rosenblatt.tasks.classes.tally import interval
from rosenblatt.tasks.sample import is_clear_gain
from rosenblatt.training.scoring import cross_validation


def straight(rows, seed=0, offset=0.0):
    """Two numbers, and labels whose log-odds are linear in the first."""
    dice = np.random.default_rng(seed)
    X = pd.DataFrame(dice.normal(size=(rows, 2)), columns=["a", "b"])
    return X.assign(y=np.where(2 * X.a + offset + dice.logistic(size=rows) > 0, "yes", "no"))


@pytest.mark.parametrize("algorithm", ["averaged", "logistic"])
def test_held_out_rows_take_no_part_in_choosing_the_terms(algorithm):
    table = straight(500).assign(day=np.arange(500) // 5 * 0.5)[["a", "b", "day", "y"]]
    other = table.copy()
    other.loc[400:, "y"] = np.where(table.a * table.b > 0, "yes", "no")[400:]
    first, second = (
        train(rows, algorithm=algorithm, terms="auto", time="day").scores for rows in (table, other)
    )
    assert first["terms_tried"] == second["terms_tried"] != [] and first["accuracy"] != second["accuracy"]


def test_each_fold_learns_its_own_encoding(monkeypatch):
    table = straight(60)
    folds = []
    prepare = cross_validation.prepare_fold
    monkeypatch.setattr(
        cross_validation, "prepare_fold", lambda *given: folds.append(prepare(*given)) or folds[-1]
    )
    assert train(table, cv=3).scores["rows"] == 60 and len(folds) == 3
    for fold in folds:
        assert fold.rows.layout.schema.columns[0].mean == pytest.approx(table.a[fold.split.trained].mean())


@pytest.mark.parametrize("positive", ["yes", "no"])
@pytest.mark.parametrize("rows", [1500, 9000])
def test_a_cutoff_reaches_its_recall_for_either_positive_class(positive, rows):
    result = train(
        straight(rows, offset=1), test=straight(4000, 1, offset=1), cutoff="recall=0.9", positive=positive
    )
    (recall,) = (entry["recall"] for entry in result.scores["classes"] if entry["label"] == positive)
    assert 0.86 < recall < 0.94


@pytest.mark.parametrize(("truth", "rows"), [(0.8, 200), (0.55, 1000), (0.95, 120)])
def test_the_interval_covers_the_truth_95_times_in_100(truth, rows):
    shares = np.random.default_rng(0).binomial(rows, truth, 3000) / rows
    assert (
        0.93
        < np.mean([low <= truth <= high for low, high in (interval(share, rows) for share in shares)])
        < 0.975
    )


def test_chance_alone_is_seldom_a_clear_gain():
    losses = np.random.default_rng(0).exponential(size=(1000, 2, 200))
    assert 0.1 < np.mean([is_clear_gain(old, new) for old, new in losses]) < 0.2
    assert np.mean([is_clear_gain(old, new - 0.3) for old, new in losses]) > 0.95


def test_auto_stays_linear_when_curves_are_barely_better():
    def bent(seed):
        table = straight(200, seed)
        return table.assign(a=np.sinh(table.a)).drop(columns="b")

    runs = [train(bent(seed), algorithm="averaged", terms="auto").scores for seed in range(30)]
    gains = [run["terms_tried"][0]["log_loss"] - run["terms_tried"][1]["log_loss"] for run in runs]
    barely = [run["terms"] for run, gain in zip(runs, gains) if 0 < gain < 0.005]
    assert barely and set(barely) == {"linear"}


def test_a_caller_receives_notes_and_progress_and_can_cancel():
    events = []
    cancel = threading.Event()
    result = train("iris", on_event=events.append)
    assert [event.text for event in events if event.kind != "progress"] == result.notes
    assert {event.stage for event in events if event.share == 1} >= {"encoding", "final fit"}
    with pytest.raises(CancelledError):
        train(
            "iris",
            output="m",
            cancel=cancel,
            on_event=lambda event: event.stage == "final fit" and cancel.set(),
        )
    assert not Path("m").exists()


def test_predict_and_inspect_give_what_the_command_gives(cli):
    model = train("iris", output="m").model
    table = predict(model, "iris", output="p.csv", top=2)
    assert Path("p.csv").read_text("utf-8-sig") == cli("predict m iris --top 2")
    assert table["prediction"].to_pylist() == pd.read_csv("p.csv").prediction.tolist()
    assert inspect(model, top=2).scores == cli.json("inspect m --top 2")
