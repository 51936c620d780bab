"""Curves and pairs, and explanations that are true of any terms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import TABLES, bits, public_table, read_csv

from rosenblatt import TableClassifier, load, save, train

CASES = Path(__file__).parent.parent / "cases/tables"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def shaped(shape, rows=1600, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (rows, 3)).round(4), columns=list("abc"))
    X["kind"] = rng.choice(["red", "green", "blue"], rows)
    score = {"linear": X.a + X.b, "curves": X.a**2 - 0.3, "pairs": X.a * X.b}[shape]
    return X, np.where(score + rng.logistic(0, 0.15 if shape == "linear" else 0.01, rows) > 0, "yes", "no")


def mixed(rows=600):
    """Numbers with gaps, a category, a date, text, and three classes."""
    X, y = shaped("pairs", rows)
    X["day"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows) * 7 % 360, "D")).astype(str)
    X["note"] = [f"we heard {'nothing' if n % 4 else 'alarms'} on call number {n}" for n in range(rows)]
    X.loc[::9, "c"] = np.nan
    return X, np.where(np.arange(rows) % 4, y, "alarm")


@pytest.mark.parametrize("shape", ["linear", "curves", "pairs"])
def test_auto_takes_the_simplest_terms_that_fit(shape):
    model = TableClassifier(terms="auto").fit(*shaped(shape))
    assert model.terms_ == shape and model.score(*shaped(shape, seed=1)) > 0.87


@pytest.mark.parametrize(("columns", "tries_curves"), [(300, True), (301, False)])
def test_auto_keeps_to_lines_where_very_many_columns_outnumber_the_rows(columns, tries_curves):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, columns))).add_prefix("g")
    tried = train(X.assign(y=X.g0 > 0)).scores["terms_tried"]
    assert any(own["terms"] == "curves" for own in tried) == tries_curves


def test_the_choice_never_sees_the_held_out_rows():
    X, _ = shaped("linear", 300)
    scores = [
        train(X.assign(y=np.random.default_rng(seed).permutation(300) % 2), terms="auto").scores
        for seed in range(8)
    ]
    assert [own["terms"] for own in scores[0]["terms_tried"]][:2] == ["linear", "curves"]
    assert np.mean([own["accuracy"] for own in scores]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("terms", ["linear", "curves", "pairs"])
def test_contributions_and_the_base_add_up_to_the_score(terms):
    X, y = mixed()
    model = TableClassifier("averaged", terms=terms, holdout=0).fit(X, y)  # its unit is the raw score
    save(model, "m")
    scores, again = model.decision_function(X), load("m")
    assert np.array_equal(again.decision_function(X), scores)
    totals = [sum(amount for _, amount in row) for row in again.explain(X, None)]
    assert totals + again.base_score_[scores.argmax(axis=1)] == pytest.approx(scores.max(axis=1))
    assert again.base_score_ == pytest.approx(scores.mean(axis=0))
    assert terms != "pairs" or model.score(X, y) > 0.93


def test_a_curve_is_level_beyond_the_training_range():
    X, y = shaped("curves")
    far = pd.concat([X[:1]] * 4).assign(a=[X.a.max(), 1e9, X.a.min(), -50])
    top, above, bottom, below = TableClassifier(terms="pairs").fit(X, y).decision_function(far)
    assert (above, below) == (top, bottom)


@pytest.mark.parametrize("terms", ["linear", "pairs"])
def test_an_unseen_category_contributes_the_average(terms):
    X, _ = shaped("linear")
    y = (X.a + (X.kind == "red") > 0.8).to_numpy()
    model = TableClassifier(terms=terms).fit(X, y)
    unseen = model.decision_function(X.assign(kind="mauve"))
    assert unseen.mean() == pytest.approx(model.decision_function(X).mean(), abs=0.03 * unseen.std())


def test_the_real_cause_comes_first_and_a_coin_near_zero(cli):
    cli("train -o m", CASES / "coin.csv")
    first = read_csv(cli("predict m --explain", CASES / "coin-new.csv"))[0]["explanation"]
    assert first.startswith("contract = none")
    (cause, most), *others = load("m").explain(pd.read_csv(CASES / "coin-new.csv"), None)[0]
    assert most > 0 and all(abs(amount) < most / 10 for text, amount in others if "coin" in text)


def test_hundreds_of_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((900, 300))).add_prefix("x")
    y = X.x7.abs().to_numpy() > 0.67
    model = TableClassifier(terms="auto").fit(X[:700], y[:700])
    assert model.terms_ != "linear" and model.score(X[700:], y[700:]) > 0.85


def test_streaming_and_checkpoints_give_one_result_and_dask_takes_the_terms(cli):
    X, y = mixed()
    X.assign(y=y).to_csv("t", index=False)
    line = "train t --terms pairs --no-shuffle --epochs 8"
    ways = ["", "--memory 200KB", "--checkpoint c --checkpoint-every 0", "--dask local --shards 2"]
    results = []
    for way in ways:
        cli(f"{line} {way} -o m")
        assert ("blocks" in cli.err) == ("memory" in way)
        results.append(load("m").estimator_)
    assert bits(results[0]) == bits(results[1]) == bits(results[2])
    assert load("m").terms_ == "pairs" and load("m").score(X, y) > 0.9  # Dask deals the rows anew


def test_going_on_keeps_the_terms_and_takes_a_new_category(cli):
    X, y = shaped("pairs")
    X.assign(y=y).to_csv("old", index=False)
    X.assign(kind=X.kind.replace("red", "mauve"), y=y).to_csv("new", index=False)
    cli("train old --terms pairs -o m")
    assert cli.json("train new --from m -o m --test new")["accuracy"] > 0.9
    assert load("m").terms_ == "pairs" and "kind = mauve" in load("m").get_feature_names_out()


def test_a_linear_run_mentions_the_flag(cli):
    X, y = shaped("curves")
    X.assign(y=y).to_csv("t", index=False)
    assert "--terms auto" in cli("train t --algorithm averaged")
    assert "--terms auto" not in cli("train t --terms curves")


def test_adult(data):
    training, test = data / "adult/adult.data.gz", data / "adult/adult.test.gz"
    scores = train(training, test=test, terms="auto").scores
    assert scores["accuracy"] >= 0.867 and scores["auc"] >= 0.92


@pytest.mark.parametrize("name", TABLES)
def test_public_tables_raise_no_alarm_and_a_random_column_is_seldom_a_top_reason(data, name):
    table = public_table(data, name)
    table.insert(0, "dice", np.random.default_rng(0).standard_normal(len(table)))
    result = train(table, terms="auto")
    tops = [row[0][0] for row in result.model.explain(table[:: 1 + len(table) // 1000], 1)]
    assert np.mean(["dice" in text for text in tops]) < 0.05
    assert not [note for note in result.notes if "leak" in note or "--group" in note]
