"""Cutoffs for a budget, a cost and an accuracy, and the tables from which a user chooses one."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import churn, read_csv

from rosenblatt import load, predict, train


def flagged_share(model, rows):
    return np.mean(np.array(predict(model, rows)["prediction"]) == "yes")


def blobs(rows, seed):
    """Three classes that overlap, so that about four rows in five can be told apart."""
    rng = np.random.default_rng(seed)
    kinds = rng.integers(3, size=rows)
    table = pd.DataFrame((1.7 * np.eye(3)[kinds] + rng.normal(size=(rows, 3))).round(4), columns=[*"abc"])
    return table.assign(y=np.array(["p", "q", "r"])[kinds])


@pytest.mark.parametrize("flags", ["", "--algorithm logistic", "--balanced", "--terms curves"])
def test_a_share_of_a_twentieth_flags_that_many_new_rows(cli, flags):
    churn()
    cli(f"train t --cutoff share=0.05 -o m {flags}")
    assert 0.04 <= flagged_share("m", churn(10_000, seed=1, path=None)) <= 0.06


def test_a_share_is_of_the_positive_class_and_may_be_a_percentage():
    model = train(churn(), positive="no", cutoff="share=30%").model
    assert 1 - flagged_share(model, churn(10_000, seed=1)) == pytest.approx(0.3, abs=0.025)


@pytest.mark.parametrize("name", ["telco", "adult", "magic"])
def test_a_share_holds_on_public_tables(data, name):
    table = pd.read_csv(data / f"tables/{name}.csv.gz").sample(frac=1, random_state=0)
    half = len(table) // 2
    result = train(table[:half], cutoff="share=0.05")
    predicted = np.array(predict(result.model, table[half:])["prediction"])
    assert 0.04 <= np.mean(predicted == result.scores["positive"]) <= 0.06


def test_a_share_that_ties_put_out_of_reach_is_warned_of(cli):
    table = churn(600)
    table.assign(a=table.a > 0)[["a", "y"]].to_csv("coarse", index=False)
    cli("train coarse --cutoff share=0.05")
    assert re.search(r"Warning: .* (0|[45]\d)(\.\d)?%", cli.err)
    cli("train t --cutoff share=0.05")
    assert "Warning" not in cli.err


def test_a_cost_gives_the_cheapest_cutoff(cli):
    churn()
    cli("train t --cutoff cost=5 -o m")
    model = load("m")
    new = churn(10_000, seed=1, path=None)
    chances = model.predict_proba(new[["a", "b"]])[:, 1]
    truth = new.y == "yes"

    def cost(cutoff):
        return 5 * (truth & (chances < cutoff)).sum() + (~truth & (chances >= cutoff)).sum()

    assert model.cutoff_ == pytest.approx(1 / 6) and cost(model.cutoff_) < min(cost(0.08), cost(0.3))
    assert "gives up accuracy on purpose" in cli.out
    assert "on purpose" not in cli("train t")


@pytest.mark.parametrize("make", [blobs, lambda rows, seed: churn(rows, seed, None)], ids=["three", "two"])
def test_an_accuracy_marks_the_rows_that_reach_it(cli, make):
    make(4000, 0).to_csv("t", index=False)
    make(4000, 1).to_csv("new", index=False)
    assert "handed to a person" in cli("train t --cutoff accuracy=0.95 -o m")
    rows = read_csv(cli("predict m new"))
    sure, right = np.array([[row["sure"] == "true", row["prediction"] == row["y"]] for row in rows]).T
    assert right[sure].mean() == pytest.approx(0.95, abs=0.02) and sure.mean() > 0.35
    assert right[~sure].mean() < 0.85
    (line,) = (line for line in cli.json("evaluate m new")["coverages"] if line["in_use"])
    assert (line["share"], line["accuracy"]) == pytest.approx((sure.mean(), right[sure].mean()))


def test_an_accuracy_out_of_reach_is_warned_of(cli):
    cli("train --cutoff accuracy=0.99", Path(__file__).parent.parent / "cases/decisions/noise.csv")
    assert re.search("Warning: .*99.0%", cli.err)


def test_an_accuracy_holds_on_banking77(data):
    model = train(data / "banking77/train.csv.gz", cutoff="accuracy=0.95").model
    rows = predict(model, data / "banking77/test.csv.gz").to_pandas()
    assert rows.sure.mean() >= 0.85
    assert 0.94 <= (rows.prediction == rows.category)[rows.sure].mean() <= 0.97


def test_following_the_tables_advice_flags_the_share_that_it_shows(cli):
    churn(10_000, seed=1, path="new")
    churn(5000)
    cutoff, share = re.search(r"--cutoff ([\d.]+)\).*share=([\d.]+)\)", cli("train t -o m")).groups()
    flagged = [row["prediction"] == "yes" for row in read_csv(cli(f"predict m new --cutoff {cutoff}"))]
    assert np.mean(flagged) == pytest.approx(float(share), abs=0.03)


def test_the_table_has_no_line_that_rests_on_a_few_rows(cli):
    churn()
    lines = cli.json("train t")["cutoffs"]
    shown = re.findall(r"^ +[\d.]+% +([\d.]+) ", cli("train t"), re.M)
    assert any(0 < line["flagged"] < 10 for line in lines)
    assert shown == [f"{line['cutoff']:g}" for line in lines if line["flagged"] >= 10]


def test_a_goal_in_the_wrong_place_is_refused(cli):
    churn(200)
    for goal in ("share=0", "share=2", "cost=0", "cost=-1", "accuracy=95"):
        assert "share=0.05" in cli.refusal(f"train t --cutoff {goal}")
    assert "accuracy=" in cli.refusal("train iris --cutoff share=0.1")
    assert "--holdout" in cli.refusal("train t --cutoff share=0.1 --holdout 0")
    cli("train t -o m")
    for command in ("predict", "evaluate"):
        assert "is given to train" in cli.refusal(f"{command} m t --cutoff share=0.1")
        assert "from 0 to 1" in cli.refusal(f"{command} m t --cutoff 1.5")


def test_a_model_that_gets_no_row_right_is_still_scored(cli):
    table = churn()
    cli("train t --cutoff accuracy=0.95 -o m")
    table.assign(y=np.where(load("m").predict(table[["a", "b"]]) == "yes", "no", "yes")).to_csv(
        "t", index=False
    )
    facts = cli.json("evaluate m t")
    assert facts["accuracy"] == 0 and {line["accuracy"] for line in facts["coverages"]} == {0}
