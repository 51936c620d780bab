"""Learning in small steps: a stream's scaling, its columns, and its probabilities."""

import pickle
import unicodedata

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

from rosenblatt import TableClassifier, train


def incomes(rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"income": rng.integers(1, 100, rows) * 1000.0, "age": rng.integers(20, 70, rows)})
    return frame, ((frame["income"] - 50_000) / 30_000 + (frame["age"] - 45) / 10 > 0).to_numpy()


def streamed(rows, labels, model=None):
    model = model or TableClassifier()
    for row, label in zip(rows, labels):
        model.partial_fit([row], [label])
    return model


def test_a_row_at_a_time_learns_as_a_batch_does():
    X, y = incomes(1100)
    X.loc[0, "income"] = 0
    rows = X.to_dict("records")
    model = streamed(rows[:300], y)
    assert model.score(*incomes(500, 1)) > 0.95
    model = streamed(rows[300:1024], y[300:], pickle.loads(pickle.dumps(model)))
    assert model.estimator_.coef_ == pytest.approx(
        TableClassifier().partial_fit(X[:1024], y[:1024]).estimator_.coef_
    )
    assert len(pickle.dumps(model)) < 10_000  # it has let go of the rows
    assert streamed(rows[1024:], y[1024:], model).score(*incomes(500, 1)) > 0.97


def test_a_column_that_has_not_varied_gets_its_scale_when_it_does():
    X, y = incomes(2000)
    model = TableClassifier().partial_fit(X[:100].assign(income=0), y[:100]).partial_fit(X[100:], y[100:])
    assert model.score(*incomes(500, 1)) > 0.93


def test_a_later_column_is_learned_or_named():
    rows = [{"a": n % 3, "kind": None} for n in range(5)] + [
        {"a": n % 3, "kind": "x", "late": "pq"[n % 2]} for n in range(5, 60)
    ]
    model = streamed(rows, [n % 2 for n in range(60)])
    assert model.columns_ == {"a": "number", "kind": "category", "late": "category"}
    assert model.predict([{"a": 0, "kind": "x", "late": late} for late in "pq"]).tolist() == [0, 1]
    assert len(model.predict({"a": 0, "kind": "x"})) == 1
    X, y = incomes(200)
    with pytest.warns(UserWarning, match="had no column 'town'"):
        TableClassifier().fit(X, y).partial_fit(X.assign(town="A"), y)


def test_a_few_rows_do_not_replace_a_good_calibration():
    X, y = incomes(5000)
    first = train(X.assign(y=y), algorithm="averaged")
    odds = lambda model: np.log(model.predict_proba(X[:50]) @ [0, 1] / model.predict_proba(X[:50])[:, 0])  # noqa: E731
    slope = lambda model: np.polyfit(model.decision_function(X[:50]), odds(model), 1)[0]  # noqa: E731
    before = slope(first.model)
    few, many = (train(X[:rows].assign(y=y[:rows]), from_=first.model, max_iter=1) for rows in (100, 5000))
    assert slope(few.model) == pytest.approx(before) and "keep their calibration" in few.notes[-1]
    assert slope(many.model) != pytest.approx(before)
    assert slope(first.model.partial_fit(X[:100], y[:100])) == pytest.approx(before)


def test_many_small_classes_get_probabilities_near_their_accuracy():
    rng = np.random.default_rng(0)
    y = np.arange(300).repeat(8)
    X = rng.normal(size=(300, 30))[y] + 0.5 * rng.normal(size=(len(y), 30))
    model = TableClassifier("averaged").fit(X, y)
    assert model.score(X, y) > 0.99 and model.predict_proba(X).max(axis=1).mean() > 0.93


def test_labels_come_back_as_y_spelled_them():
    X, y = incomes(200)
    labels = np.array([unicodedata.normalize("NFD", word) for word in ("아니오", "예 ")])[y.astype(int)]
    assert set(TableClassifier().fit(X, labels).predict(X)) == set(labels)
    assert cross_val_score(TableClassifier(), X, labels, scoring="accuracy").mean() > 0.9
    with pytest.warns(UserWarning, match="'yes' is read as 'Yes'"):
        assert TableClassifier().fit(X[:4], ["Yes", "Yes", "yes", "No"]).classes_.tolist() == ["No", "Yes"]
