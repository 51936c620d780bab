"""The table estimators on frames as programs really pass them."""

import numpy as np
import pandas as pd
import pytest
from samples import noisy

from rosenblatt import AveragedPerceptron, TableClassifier, TableRegressor

X, y = noisy(400, 3)


@pytest.mark.parametrize(
    ("trained", "given"), [([0, 1, 2], [2, 0, 1]), ([2, 0, 1], [0, 1, 2]), ([0, 2], [0, 1, 2])]
)
def test_numbered_columns_are_matched_by_their_numbers(trained, given):
    frame = pd.DataFrame(X)
    model = TableClassifier().fit(frame[trained], y)
    assert np.array_equal(model.decision_function(frame[given]), model.decision_function(frame[trained]))


def test_an_array_is_still_matched_by_position():
    frame = pd.DataFrame(X)[[2, 0, 1]]
    model = TableClassifier().fit(frame, y)
    assert np.array_equal(model.decision_function(frame.to_numpy()), model.decision_function(frame))


def test_an_integer_that_is_no_position_names_a_column():
    frame = pd.DataFrame(X, columns=[2021, 2022, 1])
    assert list(TableClassifier(ignore=[2022]).fit(frame, y).columns_) == ["2021", "1"]
    assert list(TableClassifier(ignore=[1]).fit(frame, y).columns_) == ["2022", "1"]


def test_a_stream_follows_a_setting_that_was_changed():
    changed = TableClassifier("averaged").fit(X, y).set_params(estimator__half_life=50).partial_fit(X, 1 - y)
    unchanged = TableClassifier("averaged").fit(X, y).partial_fit(X, 1 - y)
    assert changed.estimator_.half_life == 50
    assert changed.score(X, 1 - y) > 0.7 > unchanged.score(X, 1 - y)
    assert changed.partial_fit(X, y).estimator_.half_life == 50


def test_a_setting_reaches_the_default_learner_of_a_fit_and_of_a_stream():
    neuron = TableClassifier(terms="linear").fit(X, y).set_params(estimator__alpha=7)
    assert neuron.partial_fit(X, y).estimator_.alpha == 7
    perceptron = TableClassifier().partial_fit(X, y).set_params(estimator__random_state=5)
    assert isinstance(perceptron.partial_fit(X, y).estimator_, AveragedPerceptron)
    assert perceptron.estimator_.random_state == 5


def test_a_stream_refuses_the_setting_of_another_learner():
    model = TableClassifier(terms="linear").fit(X, y).set_params(estimator__half_life=50)
    with pytest.raises(ValueError, match="is LogisticNeuron.*'averaged'.*call fit"):
        model.partial_fit(X, y)
    assert model.fit(X, y).estimator_.half_life == 50


@pytest.mark.parametrize("estimator", ["averaged", "logistic"])
def test_a_far_value_is_named_and_spoils_no_stream(estimator):
    model = TableClassifier(estimator).fit(X, y)
    before = model.score(X, y)
    with pytest.warns(UserWarning, match="far from all others"):
        model.partial_fit(X[:1] * 1e6, 1 - y[:1])
    assert model.partial_fit(X[1:50], y[1:50]).score(X, y) > before - 0.02


def test_true_is_1_only_in_a_column_of_flags():
    model = TableClassifier().fit({"flag": y * 1.0, "grams": 4000 + 500 * X[:, 0]}, y)
    as_number, as_truth = (model.decision_function({"flag": one, "grams": 4000}) for one in (1, True))
    assert as_number == as_truth
    with pytest.warns(UserWarning, match="'grams'.*number"):
        model.predict({"flag": 1, "grams": True})


def test_refusals_name_their_cause():
    with pytest.raises(ValueError, match="every row has the same value"):
        TableClassifier().fit(X * 0, y)
    with pytest.raises(ValueError, match="too small"):
        TableRegressor().fit(X, X[:, 0] * 1e-200)
