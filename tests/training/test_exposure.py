"""``--exposure``: a column to which the amount is proportional."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import ROOT
from scipy.optimize import minimize
from sklearn.datasets import dump_svmlight_file

from rosenblatt import LinearNeuron, MultilayerRegressor, TableRegressor, compare, load

CASES = ROOT / "tests" / "cases" / "amounts"
ROWS = pd.read_csv(CASES / "counts.csv")
NEW = pd.read_csv(CASES / "counts-new.csv")
X = ROWS[["years", "risk"]]
pytestmark = pytest.mark.filterwarnings("ignore:.*(far outside|gaps filled)")


@pytest.fixture(autouse=True)
def _files(_in_own_folder):
    ROWS.to_csv("t.csv", index=False)
    NEW.to_csv("new.csv", index=False)


def check_proportion_and_total(model, tolerance=0.08):
    predicted = model.predict(NEW)
    assert np.allclose(model.predict(NEW.assign(years=1000 * NEW.years)), 1000 * predicted, rtol=1e-5)
    assert predicted.sum() == pytest.approx(NEW.claims.sum(), rel=tolerance)
    assert np.corrcoef(predicted / NEW.years, NEW.risk)[0, 1] > 0.8


def test_counts_become_an_amount_in_proportion_to_the_exposure(cli):
    result = cli.json("train t.csv --exposure years -o m --test new.csv")
    assert result["task"] == "amount" and result["link"] == "log" and result["coverage"] > 0.86
    model = load("m")
    assert model.exposure == "years"
    check_proportion_and_total(model)
    assert model.predict(X).sum() == pytest.approx(ROWS.claims.sum(), rel=1e-3)
    assert model.predict_interval(NEW).min() >= 0


def test_the_baseline_is_one_rate_for_every_row(cli):
    assert "By one rate for every row, they would be off by" in cli("train t.csv --exposure years -o m")
    at_one_rate = NEW.years * ROWS.claims.sum() / ROWS.years.sum()
    expected = (NEW.claims - at_one_rate).abs().mean()
    assert cli.json("evaluate m new.csv")["baseline_mae"] == pytest.approx(expected)
    assert "one rate for every row" in cli("inspect m")


def test_the_fit_is_a_poisson_regression_with_an_offset():
    def loss(weights):
        scores = weights[0] + weights[1] * ROWS.risk + np.log(ROWS.years)
        return (np.exp(scores) - ROWS.claims * scores).mean()

    bias, slope = minimize(loss, [0, 0], tol=1e-10).x
    model = TableRegressor(LinearNeuron(alpha=0), exposure="years", terms="linear").fit(X, ROWS.claims)
    assert np.allclose(model.predict(NEW), NEW.years * np.exp(bias + slope * NEW.risk), rtol=1e-4)


def test_no_pair_or_code_undoes_the_proportion():
    whole = X.assign(years=np.ceil(3 * X.years))
    amounts = np.where(whole.years % 2, np.exp(X.risk), np.exp(-X.risk))
    model = TableRegressor(exposure=1, terms="pairs").fit(whole.assign(other=X.risk**2), amounts)
    single, double = model.predict({"years": [1, 2], "risk": [1, 1], "other": [1, 1]})
    assert double == pytest.approx(2 * single)


@pytest.mark.parametrize("share", [0, 0.4])
def test_a_network_keeps_the_proportion(share):
    network = MultilayerRegressor((8,), n_networks=1, neuron_share=share)
    model = TableRegressor(network, exposure="years", holdout=0).fit(X, ROWS.claims)
    check_proportion_and_total(model, tolerance=0.12)
    logarithms = model.base_score_ + model.contributions(NEW).sum(axis=1)
    assert np.allclose(np.exp(logarithms), model.predict(NEW), rtol=1e-4)


def test_later_batches_streams_and_rows_on_disk_keep_the_proportion(cli):
    cli("train t.csv --exposure years --increasing risk --memory 4KB -o m")
    check_proportion_and_total(load("m"))
    cli("train new.csv --from m -o m")
    check_proportion_and_total(load("m"))
    stream = TableRegressor(exposure="years", terms="linear")
    for start in range(0, len(X), 500):
        stream.partial_fit(X[start : start + 500], ROWS.claims[start : start + 500])
    stream.partial_fit({"years": 1.0, "risk": 0.0}, 1)
    check_proportion_and_total(stream)


def test_no_exposure_predicts_nothing_and_a_gap_counts_as_the_mean():
    rows = X.assign(years=np.where(X.index < 20, 0, X.years))
    model = TableRegressor(exposure="years").fit(rows, ROWS.claims * (X.index >= 20))
    none, gap, mean = model.predict({"years": [0, None, rows.years.mean()], "risk": [0, 0, 0]})
    assert 0 <= none < 1e-8 and gap == pytest.approx(mean)


def test_the_scorecard_and_the_report_show_the_proportion(cli):
    ROWS.assign(claims=1000 * ROWS.years * np.exp(ROWS.risk / 50)).to_csv("t.csv", index=False)
    cli("train t.csv --exposure years --terms linear -o m --report r.html")
    assert "alone" not in cli.err and "together" not in cli.err, "an exposure is no leak"
    assert "the amount is proportional to it" in Path("r.html").read_text("utf-8")
    assert "years: in proportion" in cli("inspect m --top 0")
    cli("export m -o card.xlsx")
    card = {row[0]: row[1] for row in openpyxl.load_workbook("card.xlsx").worksheets[1].values}
    (predicted,) = load("m").predict({"years": [3], "risk": [ROWS.risk.mean()]})
    assert card["base"] * card[1] * 3 == pytest.approx(predicted)


def test_what_cannot_be_an_exposure_is_refused(cli):
    for flags in (
        "risk",
        "claims",
        "years --ignore years",
        "years --weight years",
        "years --increasing years",
    ):
        assert "--exposure needs a column of numbers" in cli.refusal(f"train t.csv --exposure {flags}")
    assert "no column to learn from" in cli.refusal("train t.csv --exposure years --ignore risk")
    assert "--link identity" in cli.refusal("train t.csv --exposure years --link identity")
    assert "applies to an amount" in cli.refusal("train t.csv --exposure years --task classes")
    assert "'age'" in cli.refusal("train t.csv --exposure age")
    dump_svmlight_file(X, ROWS.claims, "t.svm", zero_based=False)
    assert "LIBSVM" in cli.refusal("train t.svm --exposure 1")
    cli("train t.csv --exposure years -o m")
    assert "the model says how columns are read" in cli.refusal("train new.csv --from m --exposure risk")
    NEW.assign(years=NEW.years - 0.5).to_csv("negative.csv", index=False)
    assert "--exposure needs a column of numbers" in cli.refusal("train negative.csv --from m")


def test_compare_takes_an_exposure():
    years = np.random.default_rng(0).uniform(0.1, 3, 60)
    table = {"years": years, "kind": ["a", "b"] * 30, "claims": years * np.tile([2, 9], 30)}
    learners = compare(table, exposure="years", link="log", keep_outliers=True, cv=2).scores["learners"]
    assert learners[0]["flags"].startswith("--algorithm linear") and learners[0]["r2"] > 0.999
