"""Stated scores hold on new rows, probabilities are true, and predictions agree with them."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

from rosenblatt import evaluate, export, load, predict, train


def noisy(rows, seed, bias=0.0, strength=1.5):
    """Four numbers, of which two move the log-odds of "yes"."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 4)).round(4), columns=[*"abcd"])
    log_odds = strength * (table.a - table.b / 2) + bias
    return table.assign(y=np.where(rng.logistic(size=rows) < log_odds, "yes", "no"))


def three_uneven_classes(rows, seed):
    rng = np.random.default_rng(seed)
    kinds = rng.choice(3, rows, p=[0.8, 0.15, 0.05])
    table = pd.DataFrame((np.eye(3)[kinds] + rng.normal(size=(rows, 3))).round(4), columns=[*"abc"])
    return table.assign(y=np.array(["p", "q", "r"])[kinds])


@pytest.mark.parametrize("algorithm", ["logistic", "averaged"])
def test_balancing_moves_the_decision_and_leaves_the_probabilities_true(algorithm):
    result = train(noisy(3000, 0, bias=-3.5), algorithm=algorithm, class_weight="balanced")
    new = noisy(5000, 1, bias=-3.5)
    answers = predict(result.model, new).to_pandas()
    assert answers.probability.mean() == pytest.approx((new.y == "yes").mean(), abs=0.015)
    assert (answers.prediction[new.y == "yes"] == "yes").mean() > 0.7
    assert ((answers.prediction == "yes") == (answers.probability >= result.scores["cutoff"])).all()


def test_balanced_terms_are_judged_by_their_true_probabilities():
    scores = train(noisy(1000, 0, bias=-3.5), class_weight="balanced").scores
    assert scores["terms_tried"][0]["log_loss"] == pytest.approx(scores["log_loss"], abs=0.08)


@pytest.mark.parametrize("algorithm", ["logistic", "averaged"])
def test_many_balanced_classes_have_true_probabilities_also_when_saved_or_exported(algorithm, tmp_path):
    path = tmp_path / "m"
    train(three_uneven_classes(3000, 0), algorithm=algorithm, class_weight="balanced", output=path)
    model = load(path)
    new = three_uneven_classes(3000, 1)
    assert model.predict_proba(new).mean(axis=0) == pytest.approx([0.8, 0.15, 0.05], abs=0.025)
    assert (model.predict(new) == "r").mean() > 0.15
    export(model, tmp_path / "m.sql", table="rows")
    database = sqlite3.connect(":memory:")
    new[:50].to_sql("rows", database, index=False)
    exported = pd.read_sql((tmp_path / "m.sql").read_text(), database)
    database.close()
    assert exported.probability.tolist() == pytest.approx(predict(model, new[:50])["probability"].to_pylist())


@pytest.mark.parametrize("cutoff", [None, "f1", "share=0.2"])
@pytest.mark.parametrize(("rows", "bias", "strength"), [(60, 0, 1.5), (300, -1, 0), (2000, -2.5, 1.5)])
def test_a_prediction_agrees_with_its_probability_and_the_printed_cutoff(rows, bias, strength, cutoff):
    result = train(noisy(rows, 0, bias, strength), algorithm="averaged", cutoff=cutoff)
    shown = result.scores["cutoff"] or 0.5
    if result.scores["cutoff"]:
        assert f"from a probability of {shown} up" in str(result)
    answers = predict(result.model, noisy(5000, 1)).to_pandas()
    assert ((answers.prediction == "yes") == (answers.probability >= shown)).all()


def test_a_calibration_has_an_offset_only_where_that_clearly_helps():
    assert train(noisy(500, 0), algorithm="averaged").scores["cutoff"] is None
    assert (
        train(noisy(2000, 0, bias=-2.5), algorithm="averaged", class_weight="balanced").scores["cutoff"] < 0.3
    )


def test_a_cutoff_is_not_scored_on_the_rows_that_chose_it():
    """On labels that are coin flips, the threshold that looks precise on some rows is no better on others."""
    stated = []
    for seed in range(8):
        table = noisy(100, seed, strength=0)
        scores = train(table, terms="linear", cutoff="precision=0.9", cv=3).scores
        (line,) = [line for line in scores["cutoffs"] if line["in_use"]]
        assert line["precision"] == scores["precision"]
        stated.append(scores["precision"] or 0)
    assert np.mean(stated) < 0.65


def test_sure_rows_are_not_scored_on_the_rows_that_chose_them():
    stated = []
    for seed in range(8):
        scores = train(noisy(200, seed, strength=0), terms="linear", cutoff="accuracy=0.9", cv=2).scores
        stated += [line["accuracy"] for line in scores["coverages"] if line["in_use"] and line["share"]]
    assert 0.4 < np.mean(stated) < 0.56


def with_copies(rows, seed):
    """Noisy rows with a category that has a value for every two rows or so, each row listed three times."""
    table = noisy(rows, seed, strength=0.5)
    table.insert(0, "shop", np.random.default_rng(seed).integers(rows // 2, size=rows).astype(str))
    return table.assign(shop="s" + table.shop).loc[table.index.repeat(3)]


def with_customers(rows, seed):
    """Four rows for each customer, whose label is a coin flip."""
    table = noisy(rows, seed)
    flips = np.random.default_rng(seed).choice(["yes", "no"], rows // 4)
    table.insert(0, "customer", [f"c{seed}-{n // 4}" for n in range(rows)])
    return table.assign(y=flips.repeat(4))


@pytest.mark.filterwarnings("ignore:.*not seen in training")
@pytest.mark.parametrize(
    ("make", "rows", "algorithm", "runs"),
    [
        (noisy, 60, "averaged", 40),
        (noisy, 60, None, 12),
        (with_copies, 80, None, 10),
        (with_customers, 200, None, 8),
    ],
)
def test_stated_scores_are_within_their_noise_of_those_on_new_rows(make, rows, algorithm, runs):
    gaps = []
    for seed in range(runs):
        result = train(make(rows, seed), algorithm=algorithm)
        on_new = evaluate(result.model, make(600, 1000 + seed)).scores
        gaps.append([result.scores[name] - on_new[name] for name in ("accuracy", "log_loss")])
    standard_errors = np.std(gaps, axis=0, ddof=1) / np.sqrt(runs)
    assert (np.abs(np.mean(gaps, axis=0)) < 3 * standard_errors).all()
