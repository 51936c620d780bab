"""Scores by group, a new model against an old one, drift without labels, and what ``compare`` concludes."""

import re
from pathlib import Path

import numpy as np
import pytest
from samples import churn, houses
from scipy import stats

from rosenblatt import evaluate, load, train
from rosenblatt.api.comparing import contest

CASES = Path(__file__).parent.parent / "cases/decisions"


def test_each_group_has_the_scores_of_its_own_rows(cli):
    churn()
    cli("train t --cutoff f1 -o m")
    new = churn(900, seed=1, path=None).assign(town=np.resize(["Lyon", "Lyon", "Busan", ""], 900))
    new.loc[new.town == "Busan", "a"] *= -1  # the model is wrong there
    new.to_csv("new", index=False)
    groups = cli.json("evaluate m new --by town")["groups"]
    right = load("m").predict(new[["a", "b"]]) == new.y
    assert [group["group"] for group in groups] == ["Lyon", "Busan", "(missing)"]
    for group, town in zip(groups, ("Lyon", "Busan", "")):
        hits = right[new.town == town]
        interval = stats.binomtest(hits.sum(), len(hits)).proportion_ci(method="wilson")
        assert (group["rows"], group["accuracy"]) == (len(hits), pytest.approx(hits.mean()))
        assert group["accuracy_interval"] == pytest.approx(list(interval), abs=1e-4)
    assert re.search(r"recall is clearly below .* for 'Busan'\.", cli("evaluate m new --by town"))
    assert "no column 'city'" in cli.refusal("evaluate m new --by city")


def test_a_number_is_cut_into_bands_and_an_amount_has_groups_too():
    X, prices = houses(400)
    table = X.assign(price=prices)
    model = train(table, terms="linear").model
    bands = evaluate(model, table, by="area").scores["groups"]
    assert [band["rows"] for band in bands] == pytest.approx([80] * 5, abs=2)
    assert bands[0]["group"].startswith("under ") and bands[-1]["group"].endswith(" and up")
    errors = (prices - model.predict(X)).abs().groupby(X.district).mean()
    groups = evaluate(model, table, by="district").scores["groups"]
    assert {group["group"]: group["mae"] for group in groups} == pytest.approx(errors.to_dict())


def test_against_gives_a_paired_interval_and_the_changed_decisions(cli):
    new = churn(2000, seed=1, path="new")
    churn()
    cli("train t -o good")
    cli("train t --ignore a -o weak")
    before, after = (load(name).predict(new[["a", "b"]]) for name in ("weak", "good"))
    gains = (after == new.y).astype(int) - (before == new.y)
    found = cli.json("evaluate good new --against weak")["against"]
    reach = 1.96 * stats.sem(gains)
    assert found["interval"] == pytest.approx([gains.mean() - reach, gains.mean() + reach], abs=1e-5)
    assert found["changed"] == (before != after).sum() > 0
    (change,) = found["changes"]
    assert (change["now_right"], change["now_wrong"]) == ((gains > 0).sum(), (gains < 0).sum())
    assert change["lines"][0] == np.flatnonzero(before != after)[0] + 2
    assert re.search("AUC.*clearly better", cli("evaluate good new --against weak --report page.html"))
    assert "Against the old model" in Path("page.html").read_text("utf-8")
    assert re.search("AUC.*clearly worse", cli("evaluate weak new --against good"))
    assert "clearly" not in cli("evaluate good new --against good").partition("Against")[2]


def test_against_compares_amounts_but_not_an_amount_with_classes():
    X, prices = houses(400)
    table = X.assign(price=prices)
    old, new = (train(table, terms="linear", ignore=left_out).model for left_out in (["area"], []))
    found = evaluate(new, table, against=old).scores["against"]
    errors = [(prices - model.predict(X)).abs().mean() for model in (old, new)]
    assert [found["old"], found["new"]] == pytest.approx(errors) and found["interval"][1] < 0
    with pytest.raises(ValueError, match="amount"):
        evaluate(new, table, against=train("iris").model)


def test_rows_without_labels_get_their_drift_with_true_medians(cli):
    table = churn(1001).round(2)
    table.to_csv("t", index=False)
    cli("train t -o m")
    table[["a", "b"]].assign(a=(table.a + 1).round(2)).to_csv("moved", index=False)
    facts = cli.json("evaluate m moved --report page.html")
    assert "accuracy" not in facts and "no labels" in Path("page.html").read_text("utf-8")
    assert [(entry["column"], entry["drifted"]) for entry in facts["drift"]] == [("a", True), ("b", False)]
    assert facts["drift"][0]["change"] == f"median {table.a.median():g} → {table.a.median() + 1:g}"
    assert "lacks the label" in cli.refusal("evaluate m moved --by b")


def test_scores_count_rows_by_their_weight(cli):
    new = churn(600, seed=1).assign(w=lambda table: np.where(table.y == "yes", 9, 1))
    new.to_csv("new", index=False)
    churn().assign(w=1).to_csv("t", index=False)
    tested = cli.json("train t --label y --weight w --test new -o m")["accuracy"]
    right = load("m").predict(new[["a", "b"]]) == new.y
    assert tested == cli.json("evaluate m new --weight w")["accuracy"]
    assert tested == pytest.approx(np.average(right, weights=new.w)) and tested < right.mean() - 0.1
    new.drop(columns="w").to_csv("new", index=False)
    assert cli.json("train t --label y --weight w --test new")["accuracy"] == pytest.approx(right.mean())
    assert "counts once" in cli.err


@pytest.fixture
def quick_learners(monkeypatch):
    """``compare`` skips the learners that would take seconds."""
    monkeypatch.setattr(contest, "_MOST_WORK", 3e5)


def test_compare_recommends_nothing_on_noise(cli, quick_learners):
    said = cli("compare --cv 2", CASES / "noise.csv")
    assert "No learner beats the baseline" in said and "To train" not in said


def test_compare_names_the_ties_and_flags_that_train_the_winner(cli, quick_learners):
    table = churn(600)
    table.assign(y=table.a * table.b > 0).to_csv("t", index=False)
    said = " ".join(cli("compare t --cv 2").split())
    best, _, verdict = said.partition("The best score is that of ")[2].partition(".")
    assert best and "No learner beats" not in said
    assert "No other learner is tied" in verdict
    flags = re.search(rf"To train {best}: rosenblatt train DATA((?: --\w+ [a-z-]+)+)", said)[1]
    assert cli.json(f"train t {flags}")["accuracy"] > 0.8 > cli.json("train t --terms linear")["accuracy"]
    table.assign(y=table.a + table.b + np.random.default_rng(1).normal(size=600) > 0).to_csv("t", index=False)
    assert re.search("Tied with it.*logistic regression", cli("compare t --cv 2"))
