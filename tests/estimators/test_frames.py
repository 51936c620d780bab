"""The table estimators on frames as programs really pass them."""

import warnings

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
    changed = TableClassifier().fit(X, y).set_params(estimator__half_life=50).partial_fit(X, 1 - y)
    assert changed.estimator_.half_life == 50
    assert changed.score(X, 1 - y) > 0.7 > TableClassifier().fit(X, y).partial_fit(X, 1 - y).score(X, 1 - y)
    assert changed.partial_fit(X, y).estimator_.half_life == 50


@pytest.mark.parametrize(("estimator", "is_spoiled"), [(AveragedPerceptron(), True), ("logistic", False)])
def test_a_perceptron_says_that_it_learned_a_far_value(estimator, is_spoiled):
    model = TableClassifier(estimator).fit(X, y)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.partial_fit(X[:1] * 1e6, y[:1])
    assert any("can spoil" in str(warning.message) for warning in caught) == is_spoiled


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
