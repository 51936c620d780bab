"""Cutoffs, honest splits, weights and suspects."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import churn, public_table, read_csv
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold

from rosenblatt import TableClassifier, compare, evaluate, load, save, train
from rosenblatt.reports.comparison_results import verdict
from rosenblatt.wording.words import Words

PANEL = Path(__file__).parent.parent / "cases/tables/panel.csv"


def test_the_ranking_scores_equal_scikit_learns():
    model = train(churn()).model
    test = churn(seed=1)
    scores = evaluate(model, test).scores
    truth = test.y == "yes"
    chances = model.predict_proba(test[["a", "b"]])[:, 1]
    assert scores["auc"] == pytest.approx(metrics.roc_auc_score(truth, chances))
    assert scores["average_precision"] == pytest.approx(metrics.average_precision_score(truth, chances))
    for line in scores["cutoffs"]:
        flagged = chances >= line["cutoff"]
        assert (line["flagged"], line["recall"]) == (flagged.sum(), pytest.approx(flagged[truth].mean()))
        if flagged.any():
            assert line["lift"] == pytest.approx(truth[flagged].mean() / truth.mean())


@pytest.mark.parametrize(
    ("cutoff", "measure", "level"),
    [
        ("recall=0.8", metrics.recall_score, 0.8),
        ("precision=0.4", metrics.precision_score, 0.4),
        ("f1", metrics.f1_score, 0.4),
        ("0.3", None, 0.3),
    ],
)
def test_a_saved_cutoff_meets_its_goal_and_agrees_with_the_probability(cli, cutoff, measure, level):
    churn()
    truth = churn(seed=1, path="new").y == "yes"
    cli(f"train t --cutoff {cutoff} -o m")
    rows = read_csv(cli("predict m new"))
    chosen = load("m").cutoff_
    flagged = np.array([row["prediction"] == "yes" for row in rows])
    assert np.array_equal(flagged, load("m").predict_proba(pd.read_csv("new"))[:, 1] >= chosen)
    assert (measure(truth, flagged) if measure else chosen) == pytest.approx(level, abs=0.07)


def test_a_bad_cutoff_is_refused(cli):
    churn(200)
    for cutoff in ("1.5", "recall=2", "best", "nan"):
        assert "cutoff" in cli.refusal(f"train t --cutoff {cutoff}")
    assert "two" in cli.refusal("train iris --cutoff f1")


def test_a_missed_rare_class_and_a_common_positive_name_their_flags(cli):
    churn()
    cli("train t")
    assert "--cutoff" in cli.err
    churn().replace({"y": {"yes": "left", "no": "stayed"}}).to_csv("t", index=False)
    cli("train t")
    assert "--positive" in cli.err


def test_recall_on_mammography(data):
    X = public_table(data, "mammography")
    y = X.pop("class")
    recalls = []
    rare = y.value_counts().idxmin()
    for inside, outside in StratifiedKFold(4, shuffle=True, random_state=0).split(X, y):
        save(TableClassifier(cutoff="recall=0.8", positive=rare).fit(X.iloc[inside], y.iloc[inside]), "m")
        recalls.append(np.mean(load("m").predict(X.iloc[outside])[y.iloc[outside] == rare] == rare))
    assert np.mean(recalls) == pytest.approx(0.8, abs=0.07)


def test_compare_looks_past_accuracy(data):
    result = compare(data / "tables/mammography.csv.gz", cv=3)
    learners = result.scores["learners"]
    assert all(entry["auc"] > 0.8 for entry in learners)
    # The averaged perceptron is within a point of the best accuracy, but misses many of the rare rows.
    averaged = next(entry for entry in learners if entry["flags"] == "--algorithm averaged")
    assert averaged["accuracy"] > max(entry["accuracy"] for entry in learners) - 0.01
    assert "averaged perceptron is enough" not in str(result)
    assert "multilayer perceptron is enough" in str(result)


def test_compare_says_when_ours_miss_the_rare_class():
    def learner(name, ours, balanced):
        scores = {"accuracy": 0.98, "spread": 0.001, "auc": 0.95, "balanced_accuracy": balanced}
        standing = {"best": not ours, "tied_with_best": True, "beats_baseline": True, "skipped": False}
        return {"name": name, "ours": ours, "linear": ours, "flags": "", **scores, **standing}

    def said(balanced):
        learners = [learner("perceptron", True, balanced), learner("boosting", False, 0.8)]
        return " ".join(verdict({"task": "classes", "learners": learners}, Words("en")))

    assert "finds more of the rarer rows" in said(0.7) and "enough" not in said(0.7)
    assert "enough" in said(0.79)


def test_top_classes(cli):
    cli("train digits --algorithm averaged -o m")
    first = read_csv(cli("predict m digits --top 3"))[0]
    chances = [float(first[name]) for name in ("probability", "probability_2", "probability_3")]
    assert chances == sorted(chances, reverse=True) and first["prediction_2"] != first["prediction"]
    scores = cli.json("evaluate m digits")
    assert scores["top_k_accuracy"]["3"] > scores["accuracy"]


@pytest.mark.parametrize("flags", ["", "--cv 4", "--terms auto"])
def test_a_group_stays_on_one_side(cli, flags):
    assert cli.json(f"train --group none {flags}", PANEL)["accuracy"] > 0.95
    assert cli.json(f"train {flags}", PANEL)["accuracy"] < 0.7 and "--group none" in cli.err
    assert cli.json(f"train --group 고객번호 {flags}", PANEL)["accuracy"] < 0.7 and "--group" not in cli.err


def test_groups_in_python_calibrate_honestly():
    X = pd.read_csv(PANEL)
    y = X.pop(X.columns[-1])
    customer = X.pop("고객번호")
    X["who"] = "c" + customer.astype(str)
    sure, honest = (
        TableClassifier("averaged").fit(X, y, groups=own).predict_proba(X).max(axis=1).mean()
        for own in (np.arange(len(y)), customer)
    )
    assert sure > 0.9 > honest


def test_time_tests_the_latest_rows(cli):
    table = churn(1000).assign(day=pd.date_range("2020-01-01", periods=1000))
    table["y"] = (table.a > 0) == (table.index < 850)  # the rule turns round at the end
    table.sample(frac=1, random_state=0).to_csv("t", index=False)
    assert cli.json("train t --label y")["accuracy"] > 0.7
    late = cli.json("train t --label y --time day")
    assert 0.55 < late["accuracy"] < 0.7 and late["rows"] == 450  # the last of three periods is all wrong


def test_leaks_and_duplicates_are_named(cli):
    table = churn(600)
    table.assign(closed=table.y.map({"yes": "closed", "no": "open"})).to_csv("leak", index=False)
    cli("train leak --label y")
    assert "'closed'" in cli.err and "leak" in cli.err
    pd.concat([table, table]).to_csv("twice", index=False)
    cli("train twice")
    assert "600 rows are copies" in cli.err
    for quiet in ("t", "iris"):
        cli(f"train {quiet}")
        assert "leak" not in cli.err and "copies" not in cli.err


def test_weights(cli):
    table = churn()
    weights = np.where(table.y == "yes", 7, 1)
    table.assign(w=weights).to_csv("weighted", index=False)
    cli("train weighted --label y --weight w -o m")
    X = table[["a", "b"]]
    y = table.y
    assert np.array_equal(
        TableClassifier().fit(X, y, weights).decision_function(X), load("m").decision_function(X)
    )
    plain, weighted = (
        np.mean(own.predict(X)[y == "yes"] == "yes") for own in (train(table).model, load("m"))
    )
    assert plain < 0.3 and weighted > 0.6
    table.assign(w=-weights).to_csv("weighted", index=False)
    assert "weight" in cli.refusal("train weighted --label y --weight w")


def test_flipped_labels_lead_the_suspects(cli):
    table = churn(1000)
    truth = table.a + table.b + np.random.default_rng(2).normal(0, 0.1, 1000) > 0
    flipped = np.random.default_rng(1).permutation(1000) < 30
    table.assign(y=truth ^ flipped).to_csv("t", index=False)
    cli("train t --suspects s.csv")
    ranked = pd.read_csv("s.csv")
    assert len(ranked) == 1000 and ranked.a[:30].isin(table.a[flipped]).sum() >= 24


def test_an_absent_column_may_count_as_gaps(cli):
    table = churn()
    cli("train t -o m")
    table[["a"]].to_csv("lacking", index=False)
    table.assign(b=np.nan).to_csv("empty", index=False)
    assert "lacks the column" in cli.refusal("predict m lacking")
    assert "relies on it" in cli.refusal("predict m empty")
    lacking, empty = (read_csv(cli(f"predict m {name} --allow-missing")) for name in ("lacking", "empty"))
    assert [row["score"] for row in lacking] == [row["score"] for row in empty]
