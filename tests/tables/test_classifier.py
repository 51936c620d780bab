import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from samples import customers, read_csv, write, write_csv
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from rosenblatt import Perceptron, PocketPerceptron, TableClassifier, load, save


@pytest.fixture
def table():
    write_csv("t.csv", customers(300))
    frame = pd.read_csv("t.csv")
    return frame.drop(columns="이탈"), frame["이탈"]


def test_python_and_the_command_make_the_same_model(cli, table):
    X, y = table
    model = TableClassifier().fit(X, y)
    assert model.columns_ == {"요금": "number", "rate": "number", "지역": "category", "joined": "date"}
    cli("train t.csv -o command")
    save(model, "python")
    assert cli("predict python t.csv") == cli("predict command t.csv")
    assert cli.json("evaluate python t.csv")["accuracy"] == model.score(X, y)
    shuffled = X[X.columns[::-1]].rename(columns={"rate": " Rate"})
    for form in (shuffled, pl.from_pandas(X), pa.Table.from_pandas(X), X.astype({"지역": "category"})):
        assert np.array_equal(load("command").predict_proba(form), model.predict_proba(X))
    with pytest.raises(ValueError, match="lacks the column '요금'"):
        model.predict(X.drop(columns="요금"))
    with pytest.warns(UserWarning, match="not seen in training.*300"):
        model.predict(X.assign(지역="Mars"))


def test_it_works_inside_scikit_learn(table):
    assert (
        cross_val_score(TableClassifier(PocketPerceptron(max_iter=5)), *table, scoring="roc_auc").mean() > 0.9
    )
    assert not hasattr(TableClassifier("averaged", holdout=0).fit(*table), "predict_proba")


def test_contributions_and_original_units_add_up_to_the_score(cli, table):
    X, y = table[0][["요금", "지역"]], table[1]
    model = TableClassifier("averaged", positive="아니오", holdout=0).fit(X, y)
    scores = -model.decision_function(X)
    assert [
        sum(t for _, t in terms) + model.base_score_ for terms in model.explain(X, None)
    ] == pytest.approx(scores)
    save(model, "m")
    (shown,) = cli.json("inspect m")["weights"]
    by_name = {entry["feature"]: entry for entry in shown["weights"]}
    by_hand = (
        shown["bias"]
        + by_name["요금"]["per_unit"] * X["요금"][0]
        + by_name[f"지역 = {X['지역'][0]}"]["weight"]
    )
    assert (shown["label"], by_hand) == ("아니오", pytest.approx(scores[0]))


def test_partial_fit_takes_new_categories_and_classes(table):
    X, y = table
    model = TableClassifier().fit(X, y)
    before = pickle.dumps(model)
    with pytest.raises(ValueError, match="lacks"):
        model.partial_fit(X[["요금"]], y)
    assert pickle.dumps(model) == before
    more, labels = pd.concat([X, X.assign(지역="Mars")]).sample(frac=1, random_state=0), None
    labels = np.where(more["지역"] == "Mars", "gone", y[more.index])
    for _ in range(10):
        model.partial_fit(more, labels)
    assert model.classes_.tolist() == ["gone", "아니오", "예"] and model.score(more, labels) > 0.9


def test_korean_text_needs_no_tokeniser():
    texts = [
        f"{who} 영화는 정말 {stem}{end}"
        for who in ("이", "그", "저")
        for stem in ("재미있", "지루했")
        for end in ("다", "어요", "네요", "음")
    ]
    model = TableClassifier().fit({"평": texts}, ["재미" in text for text in texts])
    assert model.predict({"평": ["재미있었습니다", "지루하네"]}).tolist() == [True, False]


def test_one_stray_word_is_named_and_the_column_stays_numeric(cli):
    rows = customers()
    rows[40][1] = "모름"
    write_csv("t", rows)
    assert cli.json("train t")["columns"][0]["kind"] == "number" and "line 41 ('모름')" in cli.err


def test_predict_keeps_the_input_and_formulas_stay_text(cli):
    write(
        "t",
        "score,note,y\n" + "".join(f"{n % 10 - 5},=1+1,{'@a' if n % 10 > 4 else 'b'}\n" for n in range(100)),
    )
    cli("train t --positive @a -o m")
    cli("predict m t -o out.csv --explain")
    text = Path("out.csv").read_text("utf-8")
    first = read_csv(text)[0]
    assert text[0] == "\ufeff" and list(first) == [
        "input_score",
        "note",
        "y",
        "prediction",
        "score",
        "probability",
        "explanation",
    ]
    assert (first["input_score"], first["note"], first["prediction"]) == ("-5", "'=1+1", "b")
    assert {row["prediction"] for row in read_csv(cli("predict m t --cutoff 0"))} == {"'@a"}


def test_test_rows_fit_nothing(cli):
    write_csv("a", customers())
    write_csv("b", customers(seed=1))
    cli("train a -o alone")
    cli("train a --test b -o tested")
    assert cli("predict alone b") == cli("predict tested b")
    cli("train a --algorithm averaged --holdout 0 --test b -o bare")
    assert "probability" not in cli("predict bare b") and "held out" in cli.refusal(
        "predict bare b --cutoff 0.3"
    )


def test_compare_shows_linear_models_failing_on_xor(cli):
    X = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    write_csv("t", [["a", "b", "y"], *([a, b, int(a * b > 0)] for a, b in X)])
    learners = cli.json("compare t --cv 3 --report page.html")["learners"]
    assert len(learners) == 17 and "<svg" in Path("page.html").read_text("utf-8")
    assert all(
        (entry["accuracy"] < 0.75) if entry["linear"] else (entry["accuracy"] > 0.85) for entry in learners
    )


def test_transform_gives_what_the_estimator_sees(table):
    X, y = table
    model = TableClassifier().fit(X, y)
    features, names = model.transform(X), model.get_feature_names_out().tolist()
    assert np.array_equal(model.estimator_.decision_function(features), model.decision_function(X))
    assert (
        features[:, [names.index("지역 = 부산")]].toarray().ravel().tolist() == (X["지역"] == "부산").tolist()
    )
    days = pd.to_datetime(X["joined"])
    for name, expected in (("Mar", days.dt.month == 3), ("Sun", days.dt.day_of_week == 6)):
        assert features[:, [names.index(f"joined: {name}")]].toarray().ravel().tolist() == expected.tolist()
    assert model.n_features_in_ == load_again(model).n_features_in_ == 5


def load_again(model):
    save(model, "m")
    return load("m")


def test_one_setting_of_the_default_estimator_can_be_searched(table):
    search = GridSearchCV(TableClassifier(random_state=3), {"estimator__max_iter": [2, 4]}, cv=2).fit(*table)
    fitted = load_again(search.best_estimator_).estimator_
    assert (fitted.max_iter, fitted.min_margin, fitted.random_state) == (*search.best_params_.values(), 8, 3)


@pytest.mark.parametrize("seed", [None, np.random.RandomState(0), np.uint8(3)])
def test_any_seed_will_do(table, seed):
    assert load_again(TableClassifier(random_state=seed).fit(*table)).score(*table) > 0.9


def test_predicting_changes_no_state(table):
    X, y = table[0].assign(text=lambda X: X["지역"] + " is where we all live"), table[1]
    model = load_again(TableClassifier(text="text").fit(X, y))
    before = pickle.dumps(model)
    model.predict(X), model.explain(X), model.transform(X)
    assert pickle.dumps(model) == before


def test_the_estimator_shows_progress_and_warns_once(table, capsys):
    with pytest.warns(ConvergenceWarning) as caught:
        TableClassifier(Perceptron(verbose=1, max_iter=2)).fit(*table)
    assert len(caught) == 1 and "epoch 2/2" in capsys.readouterr().err


def test_another_unit_is_converted_and_one_row_takes_a_bare_label():
    model = TableClassifier().fit({"fee": [f"{n},000원" for n in range(1, 41)]}, [n > 20 for n in range(40)])
    assert model.decision_function({"fee": "3만원"}) == model.decision_function({"fee": 30_000})
    assert model.partial_fit({"fee": 5000}, False).estimator_.n_iter_ > 1
    with pytest.raises(ValueError, match="single values, such as 'other'"):
        model.predict({"fee": [1, 2], "other": 1})


def test_it_is_a_transformer_with_named_inputs():
    X = pd.DataFrame({"plan": ["a", "b"] * 10, "calls": range(20)})
    model = TableClassifier().set_output(transform="pandas").fit(X, [0, 1] * 10)
    assert model.feature_names_in_.tolist() == ["plan", "calls"]
    assert list(model.transform(X)) == ["plan = a", "plan = b", "calls"]


def test_a_list_of_strings_is_one_column_of_text():
    model = TableClassifier().fit(["good soup", "bad bread", "good tea", "bad soup"], [1, 0, 1, 0])
    assert model.columns_ == {"column 1": "text"} and model.predict(["good", "bad"]).tolist() == [1, 0]


EXCUSES = {
    "check_n_features_in_after_fitting": "it refuses another width, but in words that name the columns",
    "check_estimators_empty_data_messages": "it refuses an empty table, but in its own words",
    "check_sample_weight_equivalence_on_dense_data": "one step of weight 2 is not two steps",
}


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    check_estimator(TableClassifier(), expected_failed_checks=EXCUSES)
