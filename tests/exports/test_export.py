"""Exported SQL and ONNX give the same answers as the model, on SQLite, DuckDB and ONNX Runtime."""

import sqlite3
from pathlib import Path

import duckdb
import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from conftest import ROOT
from samples import costs, houses, odd_table, shops

import rosenblatt
from rosenblatt import (
    Adaline,
    AveragedPerceptron,
    KernelPerceptron,
    MultilayerPerceptron,
    MultilayerRegressor,
    Perceptron,
    TableClassifier,
    TableRegressor,
    export,
)

pytestmark = pytest.mark.filterwarnings("ignore")


def by_sql(X, query):
    """Yield the query's result on the table ``X``, first from SQLite and then from DuckDB."""
    with sqlite3.connect(":memory:") as database:
        X.to_sql("data", database, index=False)
        yield pd.read_sql(query, database)
    database = duckdb.connect()
    database.register("data", X)
    yield database.sql(query).df()


def by_onnx(X, kinds):
    """Return the outputs of m.onnx for the table ``X``. ``kinds`` has each input column's type."""
    onnx.checker.check_model("m.onnx", full_check=True)
    inputs = {}
    for name, kind in kinds.items():
        if kind == "category":
            inputs[name] = X[name].astype(object).fillna("").astype(str).to_numpy(object)
        elif kind == "date":
            inputs[name] = ((X[name] - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(float)
        else:
            inputs[name] = X[name].to_numpy(float)
    outputs = onnxruntime.InferenceSession("m.onnx").run(None, inputs)
    if "category" in kinds.values():
        assert outputs.pop().all(), "every row should be understood"
    return outputs


def check_everywhere(model, X):
    """Check that a classifier's ONNX and SQL exports predict the rows of ``X`` as the classifier does."""
    X = X.assign(number=np.arange(len(X)))
    labels = model.predict(X)
    scores = model.decision_function(X)
    probabilities = model.predict_proba(X)
    export(model, "m.onnx")
    onnx_labels, onnx_scores, onnx_probabilities = by_onnx(X, model.columns_)
    assert onnx_labels.tolist() == labels.tolist()
    assert np.allclose(onnx_scores, scores, atol=1e-7)
    assert np.allclose(onnx_probabilities, probabilities, rtol=0, atol=1e-9)
    export(model, "m.sql")
    positive = model._model.task.positive
    shown = probabilities.max(axis=1) if positive is None else probabilities[:, positive]
    for rows in by_sql(X, Path("m.sql").read_text("utf-8")):
        rows = rows.sort_values("number")
        assert list(rows)[-X.shape[1] :] == list(X)
        assert rows["prediction"].tolist() == labels.tolist()
        assert np.allclose(rows["probability"], shown, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("terms", "kind"), [("linear", "flipped"), ("linear", "many"), ("curves", "many"), ("pairs", "cutoff")]
)
def test_gaps_dates_unseen_categories_and_odd_names(terms, kind):
    X, signal = odd_table(1500, 0)
    X = X.rename(columns={"score": "share"})
    y = np.digitize(signal, [-1, 1]) if kind == "many" else np.where(signal > 0, "it's", "no")
    settings = {"cutoff": {"cutoff": 0.3}, "flipped": {"positive": "it's", "cutoff": "f1"}, "many": {}}[kind]
    model = TableClassifier(terms=terms, **settings).fit(X, y)
    assert model.terms_ == terms
    check_everywhere(model, odd_table(300, 1)[0].rename(columns={"score": "share"}))


def hourly():
    """Hours whose shape differs by weekday, and by a flag that is a number."""
    dice = np.random.default_rng(0)
    at = pd.date_range("2024-01-01", periods=1500, freq="h")
    flag = dice.integers(2, size=1500)
    load = np.sin(at.hour / 4) * (5 + 4 * (at.day_of_week > 4)) + 6 * flag * np.cos(at.hour / 4)
    return pd.DataFrame({"day": at, "flag": flag, "sales": load + dice.normal(size=1500)})


@pytest.mark.parametrize(
    ("rows", "seasons", "other"),
    [(shops(), ["year", "weekday"], ["east", "west", "new"]), (hourly(), ["day", "week"], [0, 1, 0.5])],
)
def test_sql_and_onnx_agree_with_predict_on_future_dates(rows, seasons, other):
    model = TableRegressor().fit(rows.iloc[:, :-1], rows.sales)
    facts = rosenblatt.inspect(model).scores
    assert facts["time"]["seasons"] == seasons and len(facts["pairs"]) == 1
    dates = [
        *pd.date_range("2023-12-20", periods=60, freq="811min"),
        "2031-12-25",
        "2090-03-01",
        "1965-12-25",
        None,
    ]
    X = pd.DataFrame([(date, value) for date in dates for value in other], columns=rows.columns[:2])
    X["day"] = pd.to_datetime(X.day, format="mixed")
    expected = np.column_stack([model.predict(X), model.predict_interval(X)])
    export(model, "m.onnx")
    assert np.allclose(np.column_stack(by_onnx(X, model.columns_)), expected, rtol=0, atol=1e-6)
    export(model, "m.sql")
    for answers in by_sql(X.assign(number=range(len(X))), Path("m.sql").read_text("utf-8")):
        answers = answers.sort_values("number")[["prediction", "low", "high"]]
        assert np.allclose(answers, expected, rtol=0, atol=1e-6)


def test_the_scorecard_of_a_future_holiday_adds_up_to_its_prediction():
    rows = shops()
    model = TableRegressor(link="identity").fit(rows[["day", "shop"]], rows.sales)
    card = rosenblatt.inspect(model, top=0).scores["scorecard"]
    day = pd.Timestamp("2024-12-25")
    total = card["base"][0]
    for table in card["tables"]:
        names = [line["value"] for line in table["lines"] if line["is"] != "missing"]
        points = np.array(table["points"])[: len(names), ..., 0]
        if table["kind"] == "pair":
            points = points[:, [line["value"] for line in table["across"]].index("west")]
        if table["kind"] == "cycle":
            year = 365.2425
            total += np.interp((day - pd.Timestamp(0)).days % year, np.linspace(0, year, len(points)), points)
        elif str(names[0]).startswith("2021"):
            total += np.interp(day.value, [pd.Timestamp(name).value for name in names], points)
        else:
            (line,) = [
                n
                for n, name in enumerate(names)
                if name in ("west", "December", "December 25", "Wednesday", 2)
            ]
            total += points[line]
    assert total == pytest.approx(model.predict(pd.DataFrame({"day": [day], "shop": ["west"]}))[0], abs=1e-3)
    export(model, "m.xlsx")


@pytest.mark.parametrize("positive", ["a", "b"])
def test_a_tie_goes_the_same_way(positive):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({name: rng.choice(list("pqr"), 300) for name in "uvw"})
    model = TableClassifier(Perceptron(max_iter=3), positive=positive).fit(X, rng.choice(list("ab"), 300))
    assert (model.decision_function(X) == 0).any()
    check_everywhere(model, X)


@pytest.mark.parametrize("terms", ["linear", "auto"])
@pytest.mark.parametrize(
    ("file", "label"),
    [
        ("tables/adult.csv.gz", "class"),
        ("tables/telco.csv.gz", "class"),
        ("penguins/penguins.csv", "species"),
    ],
)
def test_public_tables(data, file, label, terms):
    X = pd.read_csv(data / file, na_values=" ")
    y = X.pop(label)
    check_everywhere(TableClassifier(terms=terms).fit(X[::2], y[::2]), X[1::2][:2000])


@pytest.mark.parametrize(
    "kind", [Perceptron, AveragedPerceptron, Adaline, rosenblatt.PassiveAggressiveClassifier]
)
@pytest.mark.parametrize(("classes", "dtype"), [([False, True], np.float32), (["a", "b", "c"], np.float64)])
def test_estimators(kind, classes, dtype):
    X = np.random.default_rng(0).normal(size=(90, 4)).astype(dtype)
    model = kind(max_iter=3).fit(X, np.array(classes)[X[:, : len(classes)].argmax(axis=1)])
    export(model, "m.onnx")
    labels, scores = onnxruntime.InferenceSession("m.onnx").run(None, {"X": X.astype(model.coef_.dtype)})
    assert labels.tolist() == model.predict(X).tolist()
    assert np.allclose(scores, model.decision_function(X), atol=1e-4)


def test_the_command_names_its_table_and_keeps_the_users_columns(cli):
    X, signal = odd_table(200, 0)
    X.assign(y=signal > 0).to_csv("t.csv", index=False)
    cli("train t.csv -o m")
    cli('export m -o m.sql --table main.my"rows')
    with sqlite3.connect(":memory:") as database:
        # As a CSV comes into SQLite: all text, and nothing for a gap.
        pd.read_csv("t.csv", dtype=str, keep_default_na=False).to_sql('my"rows', database, index=False)
        rows = pd.read_sql(Path("m.sql").read_text("utf-8"), database)
    assert np.allclose(rows["model_probability"], rosenblatt.load("m").predict_proba(X)[:, 1])


def test_what_cannot_leave_is_refused_by_name(cli):
    X = {"note": ["good day", "bad day"] * 3, "n": range(6)}
    y = [0, 1] * 3
    for model, path, cause in (
        (TableClassifier(text="note").fit(X, y), "m.sql", "'note'"),
        (KernelPerceptron().fit([[0], [1]], [0, 1]), "m.onnx", "KernelPerceptron"),
        (Perceptron().fit([[0], [1]], [0, 1]), "m.sql", "named columns"),
        (Perceptron().fit([[0], [1]], [0, 1]), "m.txt", ".onnx"),
        (ROOT / "tests/saved/version-1/hashed.model", "m.onnx", "cannot be exported"),
        (ROOT / "tests/saved/version-1/tagger.model", "m.onnx", "tagger"),
    ):
        with pytest.raises(ValueError, match=cause):
            export(model, path)
        assert not Path(path).exists()


def test_a_stray_score_booleans_and_words_for_gaps():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"n": rng.normal(5, size=200), "flag": rng.random(200) < 0.5})
    model = TableClassifier().fit(X, np.where(X.n + X.flag > 5.5, "yes", "no"))
    export(model, "m.sql")
    new = X.assign(n=["Null", "-", *map(repr, X.n[2:].tolist())], score=700)
    for rows in by_sql(new, Path("m.sql").read_text("utf-8")):
        assert sorted(rows["probability"]) == pytest.approx(sorted(model.predict_proba(new)[:, 1]))
    export(Perceptron().fit(X[["n"]], X.flag), "m.sql")
    for rows in by_sql(pd.DataFrame({"n": [None, 1.0]}), Path("m.sql").read_text("utf-8")):
        assert rows["prediction"].isna().sum() == 1


@pytest.mark.parametrize("positive", ["it's", "no"])
def test_a_logistic_neuron(positive):
    X, signal = odd_table(600, 0)
    X = X.drop(columns="score")
    y = np.where(signal > 0, "it's", "no")
    model = TableClassifier("logistic", terms="pairs", positive=positive, increasing=["when"]).fit(X, y)
    check_everywhere(model, odd_table(100, 1)[0].drop(columns="score"))


def test_an_amount_with_its_range():
    X, prices = houses()
    new, _ = houses(100, 1)
    model = TableRegressor().fit(X, np.maximum(prices - 330, 0) * (1 + X.area / 100))
    new.loc[:5, "district"] = "unseen"
    new.loc[3:9, "age"] = np.nan
    expected = np.c_[model.predict(new), model.predict_interval(new)]
    assert model._model.task.ranges.weights.size, "the ranges should depend on the features"
    assert (expected[:, 1] == 0).any(), "some ranges should reach the floor"
    export(model, "m.onnx")
    assert np.allclose(np.column_stack(by_onnx(new, model.columns_)), expected)
    export(model, "m.sql")
    for rows in by_sql(new.assign(number=np.arange(100)), Path("m.sql").read_text("utf-8")):
        assert np.allclose(rows.sort_values("number")[["prediction", "low", "high"]], expected)


@pytest.mark.parametrize("link", ["identity", "log"])
def test_an_amount_keeps_its_link_and_its_bounds(link):
    model = TableRegressor(link=link, terms="linear").fit(*costs())
    new, _ = costs(50, 1)
    new.loc[:1, "size"] = [-9999, 9999]
    expected = np.c_[model.predict(new), model.predict_interval(new)]
    export(model, "m.onnx")
    assert np.allclose(np.column_stack(by_onnx(new, model.columns_)), expected)
    export(model, "m.sql")
    for rows in by_sql(new.assign(number=np.arange(50)), Path("m.sql").read_text("utf-8")):
        assert np.allclose(rows.sort_values("number")[["prediction", "low", "high"]], expected)


@pytest.mark.parametrize("network", [None, MultilayerRegressor((9,), n_networks=1, max_iter=3)])
def test_an_amount_keeps_its_exposure(network):
    X, amounts = costs()
    years = 1 + np.arange(len(X)) % 4
    model = TableRegressor(network, exposure="years").fit(X.assign(years=years), amounts * years)
    new = X[:5].assign(years=[0, np.nan, 0.001, 2, 5000], number=np.arange(5))
    expected = np.c_[model.predict(new), model.predict_interval(new)]
    export(model, "m.onnx")
    assert np.allclose(np.column_stack(by_onnx(new, model.columns_)), expected, rtol=1e-4)
    if network is None:
        export(model, "m.sql")
        for rows in by_sql(new, Path("m.sql").read_text("utf-8")):
            assert np.allclose(rows.sort_values("number")[["prediction", "low", "high"]], expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_network(classes):
    X, signal = odd_table(300, 0)
    new, _ = odd_table(100, 1)
    network = MultilayerPerceptron((9, 7), n_networks=2, max_iter=5, neuron_share=0.3)
    model = TableClassifier(network).fit(X, np.digitize(signal, [0, 1][: classes - 1]))
    export(model, "m.onnx")
    assert np.allclose(by_onnx(new, model.columns_)[2], model.predict_proba(new), rtol=0, atol=1e-5)
    with pytest.raises(ValueError, match="onnx only"):
        export(model, "m.sql")
    features = model.transform(X).toarray()
    regressor = MultilayerRegressor((9,), max_iter=5).fit(features, signal)
    export(regressor, "m.onnx")
    predicted = onnxruntime.InferenceSession("m.onnx").run(None, {"X": features})[0]
    assert np.allclose(predicted, regressor.predict(features), rtol=0, atol=1e-4)


@pytest.mark.parametrize("edges", [[0], [-1, 1]], ids=["two", "three"])
def test_exports_mark_the_same_rows_as_sure(edges):
    X, signal = odd_table(600, 0)
    X = X.rename(columns={"score": "share"}).assign(number=np.arange(600))
    model = TableClassifier(cutoff="accuracy=0.93", ignore=["number"]).fit(X, np.digitize(signal, edges))
    sure = rosenblatt.predict(model, X)["sure"].to_pylist()
    assert 0 < sum(sure) < len(sure)
    export(model, "m.onnx")
    assert by_onnx(X, model.columns_)[-1].ravel().tolist() == sure
    export(model, "m.sql")
    for rows in by_sql(X, Path("m.sql").read_text("utf-8")):
        assert rows.sort_values("number")["sure"].astype(bool).tolist() == sure
