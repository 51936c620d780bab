"""What each split, weight and stream must keep apart or keep together."""

import numpy as np
import pandas as pd
import pytest
from samples import houses, noisy, write_libsvm

from rosenblatt import AveragedPerceptron, TableClassifier, TableRegressor, predict, train
from rosenblatt.training.data.splits import Splitter

LABELS = np.arange(60) % 2


def test_a_fold_by_time_learns_only_from_earlier_rows():
    times = np.random.default_rng(0).permutation(60)
    folds = Splitter(0, times=times).folds(LABELS, 3)
    assert len(folds) == 3 and all(times[fold.trained].max() < times[fold.tested].min() for fold in folds)


def test_a_group_is_as_late_as_its_first_row():
    groups = np.r_[np.arange(30), np.arange(30)[::-1]]  # the group that begins last ends first
    held = Splitter(0, groups, np.arange(60.0)).held(LABELS, 0.2)
    assert set(groups[held]) == set(range(24, 30))


def test_no_group_is_on_both_sides_of_a_fold():
    groups = np.arange(60) // 4
    folds = Splitter(0, groups).folds(LABELS, 5)
    assert len(folds) == 5 and not any(set(groups[fold.trained]) & set(groups[fold.tested]) for fold in folds)


def two_kinds(rows, positives):
    """Light rows whose label follows x, and heavy rows whose label is noise."""
    dice = np.random.default_rng(0)
    x = dice.normal(size=rows)
    heavy = np.arange(rows) % 2 == 1
    is_positive = np.where(heavy, dice.random(rows) < positives, x > np.quantile(x, 1 - positives))
    return pd.DataFrame({"x": x, "w": np.where(heavy, 50, 1), "y": np.where(is_positive, "yes", "no")})


def test_cross_validation_counts_rows_by_their_weights():
    scores = train(two_kinds(600, 0.5), weight="w", cv=3).scores
    assert scores["weighted"] and scores["accuracy"] < 0.6 and scores["cv"]["accuracy"] < 0.6


def test_a_cutoff_that_is_chosen_on_folds_counts_rows_by_their_weights():
    table = two_kinds(1000, 0.1)
    heavy = table.w > 1
    table.loc[heavy & (table.y == "yes"), "x"] = np.linspace(0, 1, (heavy & (table.y == "yes")).sum())
    model = train(table, weight="w", algorithm="logistic", cutoff="recall=0.5").model
    positives = table[table.y == "yes"]
    assert 0.35 < np.average(model.predict(positives[["x"]]) == "yes", weights=positives.w) < 0.65


def test_a_cutoff_from_a_small_batch_flags_the_positive_class_that_was_asked_for():
    dice = np.random.default_rng(0)
    x = dice.normal(size=6400)
    table = pd.DataFrame({"x": x, "y": np.where(2 * x + 1 + dice.logistic(size=6400) > 0, "yes", "no")})
    old = train(table[:6000], positive="no").model
    model = train(table[6000:], from_=old, cutoff="recall=0.9").model
    assert 0.75 < np.mean(model.predict(table[table.y == "no"][["x"]]) == "no") < 0.99


def test_balanced_weights_count_earlier_batches_but_not_a_refused_one():
    model = AveragedPerceptron(class_weight="balanced").partial_fit([[1], [2], [3], [-1]], [1, 1, 1, 0])
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit([[1], [np.nan]], [0, 0])
    assert model.partial_fit([[-2], [4]], [0, 1])._model.state.class_totals == [2, 4]


def test_the_average_row_counts_every_batch():
    X, prices = houses()
    X = X[["area", "district"]]
    y = prices > 450
    model = TableClassifier("averaged", holdout=0).fit(X[:500], y[:500]).partial_fit(X[500:], y[500:])
    assert model.base_score_ == pytest.approx(model.decision_function(X).mean())


def test_sparse_reasons_turn_with_the_positive_class():
    write_libsvm("t", *noisy())
    signs = []
    for positive in train("t").scores["labels"]:
        reason = predict(train("t", positive=positive).model, "t", explain=True)["explanation"][0].as_py()
        signs.append(reason.partition("(")[2][0])
    assert sorted(signs) == ["+", "-"]


def test_a_networks_range_widens_on_the_right_rows_and_needs_held_out_ones():
    dice = np.random.default_rng(0)
    X = pd.DataFrame(dice.uniform(-1, 1, (1500, 3)), columns=["a", "b", "c"]).assign(
        noisy=np.arange(1500) % 2
    )
    y = 30 * X.a * X.b * X.c + dice.normal(size=1500) * (0.1 + 2 * X.noisy)
    model = TableRegressor("auto").fit(X, y)
    widths = np.diff(model.predict_interval(X))[:, 0]
    assert type(model.estimator_).__name__ == "MultilayerRegressor"
    assert widths[X.noisy == 1].mean() > 1.5 * widths[X.noisy == 0].mean()
    with pytest.raises(ValueError, match="range"):
        TableRegressor("auto", holdout=0).fit(X, y).predict_interval(X)
