"""The parts of scikit-learn's contract that its own checks do not try."""

import numpy as np
import pandas as pd
import pytest
from sklearn import clone, config_context
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate

from rosenblatt import MultilayerPerceptron, TableClassifier, TableRegressor


def numbers(rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "b"])
    return X, (X.a + rng.normal(size=rows) > 0).to_numpy(int)


@pytest.mark.parametrize("kind", [TableClassifier, TableRegressor])
def test_groups_are_routed_to_the_folds_and_to_fit(kind):
    X, y = numbers(90)
    groups = np.arange(90) // 3
    model = kind(terms="linear")
    with config_context(enable_metadata_routing=True):
        folds = cross_validate(model, X, y, cv=GroupKFold(2), params={"groups": groups})
        search = GridSearchCV(model, {"holdout": [0.2]}, cv=GroupKFold(2)).fit(X, y, groups=groups)
        assert model.get_metadata_routing().consumes("fit", ["groups"]) == {"groups"}
    assert folds["test_score"].mean() == pytest.approx(search.best_score_)


def test_the_loss_curve_is_a_mean_over_the_rows():
    X, y = numbers(300)
    model = MultilayerPerceptron(hidden_layer_sizes=(4,), max_iter=30, early_stopping=False).fit(X, y)
    expected = pytest.approx(log_loss(y, model.predict_proba(X)), rel=0.3)
    assert model.loss_curve_[-1] == expected
    assert model.partial_fit(X[:100], y[:100]).loss_curve_[-1] == expected


def test_the_kind_of_output_is_kept_without_the_private_record_of_scikit_learn():
    X, y = numbers(30)
    model = clone(TableClassifier(terms="linear").set_output(transform="pandas")).fit(X, y)
    assert list(model.transform(X).columns) == ["a", "b"]
    for name in [name for name in vars(model) if name.startswith("_sklearn")]:
        delattr(model, name)
    assert isinstance(model.transform(X), np.ndarray)  # dense, as a frame needs it
