import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit, softmax

import rosenblatt
from rosenblatt import MultilayerPerceptron, MultilayerRegressor, TableClassifier, TableRegressor
from rosenblatt.model import algorithms

pytestmark = pytest.mark.filterwarnings("ignore")
SMALL = {"hidden_layer_sizes": (8,), "max_iter": 3}
NETWORKS = {"classifier": MultilayerPerceptron(**SMALL), "regressor": MultilayerRegressor(**SMALL)}


def learners(kind):
    """Every learner that gives reasons, with a small network in place of the default one."""
    names = [each.name for each in algorithms.ALGORITHMS if kind in each.estimators]
    return [NETWORKS[kind] if name == "multilayer" else name for name in names if name != "kernel"]


def shop(rows=400):
    """A table, and an amount that depends on all of its columns but "luck"."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "luck": rng.normal(size=rows),
            "age": rng.uniform(-2, 2, rows),
            "plan": rng.choice(["basic", "pro", "family"], rows),
        }
    )
    return X, 2 * X.age + (X.plan == "pro") * (1 + X.age) + rng.normal(0, 0.7, rows)


def new_rows():
    X = shop(30)[0]
    X.loc[:4, "plan"] = "unseen"
    X.loc[3:8, "age"] = np.nan
    return X


@pytest.mark.parametrize("learner", learners("classifier"), ids=str)
@pytest.mark.parametrize("cuts, positive", [([1], None), ([1], 0), ([-1, 2], None)])
def test_reasons_add_up_to_the_log_odds_and_have_one_unit(learner, cuts, positive):
    X, amounts = shop()
    model = TableClassifier(learner, positive=positive, terms="linear").fit(X, np.digitize(amounts, cuts))
    new = new_rows()
    parts = model.contributions(new)
    totals = model.base_score_ + parts.sum(axis=1)
    probabilities = model.predict_proba(new)
    if len(cuts) == 1:
        assert expit(totals) == pytest.approx(probabilities[:, 0 if positive == 0 else 1], abs=1e-4)
    else:
        assert softmax(totals, axis=1) == pytest.approx(probabilities, abs=1e-4)
        parts = parts[np.arange(len(new)), :, model.predict(new)]

    printed = rosenblatt.predict(model, new, explain=True)["explanation"].to_pylist()
    for row, ((text, size), *_), line in zip(parts, model.explain(new), printed):
        strongest = np.abs(row).argmax()
        assert text.startswith(model.term_names_[strongest])
        assert size == pytest.approx(row[strongest], abs=1e-5)
        assert line.startswith(f"{text} ({size:+.3g})")
    assert rosenblatt.inspect(model).scores["base"] == pytest.approx(model.base_score_)


@pytest.mark.parametrize("learner", learners("regressor"), ids=str)
def test_reasons_add_up_to_the_amount(learner):
    model = TableRegressor(learner).fit(*shop())
    totals = model.base_score_ + model.contributions(new_rows()).sum(axis=1)
    assert totals == pytest.approx(model.predict(new_rows()), abs=1e-3)


def test_each_input_column_has_an_importance_and_a_pair_gives_half_to_each():
    X, y = shop()
    X.insert(1, "unused", 1.5)
    model = TableRegressor(terms="pairs", ignore=["unused"]).fit(X, y)
    sizes = {
        " & ".join(each["columns"]): each["mean_effect"]
        for each in rosenblatt.inspect(model).scores["effects"]
    }
    assert set(model.term_names_) == set(sizes) and "age & plan" in sizes
    luck, unused, age, plan = model.feature_importances_
    assert age > plan > luck > unused == 0 and luck + age + plan == pytest.approx(1)
    of_pairs = sum(size for name, size in sizes.items() if "&" in name and "plan" in name)
    assert plan == pytest.approx((sizes["plan"] + of_pairs / 2) / sum(sizes.values()))
    assert not hasattr(TableClassifier("kernel").fit(X, y > 0), "feature_importances_")


@pytest.mark.parametrize("classes", [(False, True), (2, 10), (0.0, 1.0), ("2", "10"), ("no", "yes")], ids=str)
@pytest.mark.parametrize("library", ["pandas", "lazy"])
def test_classes_keep_the_type_of_the_frame(classes, library, tmp_path):
    table = {"x": [0.5, 9.5] * 10, "y": list(classes) * 10}
    frame = pd.DataFrame(table) if library == "pandas" else pl.LazyFrame(table)
    model = rosenblatt.train(frame, label="y", output=tmp_path / "m").model
    answers = rosenblatt.predict(tmp_path / "m", frame)
    for labels in (
        model.predict(frame).tolist(),
        answers["prediction"].to_pylist(),
        answers["y"].to_pylist(),
    ):
        assert list(map(repr, labels)) == list(map(repr, table["y"]))
    assert rosenblatt.evaluate(model, frame).scores["accuracy"] == 1
    assert rosenblatt.train(frame, from_=model).model.classes_.tolist() == sorted(classes)


def test_an_estimator_learns_from_a_lazy_frame():
    X, y = shop()
    lazy = pl.from_pandas(X).lazy()
    assert TableRegressor().fit(lazy, y).predict(lazy) == pytest.approx(TableRegressor().fit(X, y).predict(X))
