"""The log link, and the choice between it and the identity link."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import ROOT
from samples import costs, read_csv
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import TweedieRegressor
from threadpoolctl import threadpool_info, threadpool_limits

from rosenblatt import LinearNeuron, MultilayerRegressor, TableRegressor, load, save
from rosenblatt.engine.blas import one_blas_thread

CASES = ROOT / "tests" / "cases" / "amounts"
X, COSTS = costs()
NEW, NEW_COSTS = costs(1000, 1)
NUMBERS = X[["size", "wear"]].to_numpy()
ADDED = 35 + 8 * NUMBERS[:, 0] + np.random.default_rng(0).normal(size=len(X))
pytestmark = pytest.mark.filterwarnings("ignore:.*far outside")


@pytest.fixture(autouse=True)
def _files(_in_own_folder):
    X.assign(cost=COSTS).to_csv("t.csv", index=False)
    NEW.assign(cost=NEW_COSTS).to_csv("new.csv", index=False)


def error_of(model):
    return np.abs(model.predict(NEW) - NEW_COSTS).mean()


@pytest.mark.parametrize("alpha", [0, 2000])
def test_the_weights_are_those_of_scikit_learns_tweedie_regressor(alpha):
    amounts = np.where(np.arange(len(X)) % 3, COSTS, 0)
    ours = LinearNeuron(link="log", alpha=alpha).fit(NUMBERS, amounts)
    theirs = TweedieRegressor(power=1, alpha=alpha / len(X), tol=1e-10).fit(NUMBERS, amounts)
    assert np.allclose([*ours.coef_, ours.intercept_], [*theirs.coef_, theirs.intercept_], rtol=0, atol=1e-5)
    assert ours.predict(NUMBERS).sum() == pytest.approx(amounts.sum(), rel=1e-5)
    save(ours, "m")
    assert load("m").link == "log" and np.array_equal(load("m").predict(NUMBERS), ours.predict(NUMBERS))


def test_auto_takes_the_link_that_made_the_amounts(cli):
    multiplied = cli.json("train t.csv --test new.csv")
    assert multiplied["link"] == "log" and "--link identity" in cli.err
    added = cli.json("train t.csv --test new.csv --link identity")
    assert added["link"] == "identity" and multiplied["mae"] < 0.9 * added["mae"]
    assert TableRegressor().fit(X, ADDED).link_ == "identity"
    assert TableRegressor().fit(X, COSTS - 20).link_ == "identity", "some amounts are below 0"
    assert TableRegressor().partial_fit(X, COSTS).link_ == "identity", "later ones may be"
    assert TableRegressor(LinearNeuron(link="log")).fit(X, ADDED).link_ == "log"


def test_blas_gets_its_threads_back_when_the_last_fit_ends():
    def blas_threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    if not blas_threads():
        pytest.skip("this BLAS has no setting for its threads")
    with threadpool_limits(2, "blas"):
        with one_blas_thread():
            LinearNeuron(link="log").fit(NUMBERS, COSTS)
            assert 1 in blas_threads()
        assert blas_threads() == {2}
        LinearNeuron(link="log").fit(NUMBERS, COSTS)
        assert blas_threads() == {2}


@pytest.mark.parametrize(("slope", "link"), [(0.15, "identity"), (0.25, "log")])
def test_auto_leaves_amounts_that_vary_little_alone(slope, link):
    assert TableRegressor(terms="linear").fit(X, np.exp(slope * NUMBERS[:, 0])).link_ == link


def test_libsvm_files_get_a_link_too(cli):
    dump_svmlight_file(NUMBERS, COSTS, "t.svm", zero_based=False)
    result = cli.json("train t.svm --cv 2")
    assert result["link"] == "log" and result["r2"] > 0.5


def test_the_unit_of_the_amounts_changes_nothing():
    in_units = TableRegressor(link="log").fit(X, COSTS).predict(NEW)
    in_millionths = TableRegressor(link="log").fit(X, COSTS * 1e6).predict(NEW)
    assert np.allclose(in_millionths, in_units * 1e6, rtol=1e-3)


@pytest.mark.parametrize("link", ["identity", "log"])
def test_predictions_stay_within_what_training_saw(link):
    model = TableRegressor(link=link, terms="linear").fit(X, COSTS)
    far = NEW[:2].assign(size=[-50, 50])
    smallest, largest = model.predict(far)
    assert 0 <= smallest < 1e-9 and model.predict_interval(far).min() >= 0
    assert (largest == pytest.approx(2 * COSTS.max())) == (link == "log")


def test_predictions_may_be_negative_if_a_training_amount_was():
    assert TableRegressor(terms="linear").fit(X, COSTS - 20).predict(NEW).min() < -20


def test_what_the_log_link_cannot_do_is_refused(cli):
    X.assign(cost=COSTS - 20).to_csv("negative.csv", index=False)
    assert "no amount below 0" in cli.refusal("train negative.csv --link log")
    assert "applies to an amount" in cli.refusal("train iris --task classes --link log")
    assert "--link" in cli.refusal("train t.csv --link exp")
    cli("train t.csv -o m")
    assert "no amount below 0" in cli.refusal("train negative.csv --from m")
    assert "link is log" in cli.refusal("train new.csv --from m --link identity")
    with pytest.raises(ValueError, match="no amount below 0"):
        LinearNeuron(link="log").fit(NUMBERS, COSTS - 20)


def test_a_model_goes_on_under_its_link(cli):
    first = cli.json("train t.csv -o m --test new.csv")
    more, more_costs = costs(200, 2)
    more.assign(cost=more_costs).to_csv("more.csv", index=False)
    second = cli.json("train more.csv --from m -o m --test new.csv")
    assert second["link"] == "log" and second["mae"] < 1.05 * first["mae"]
    stream = TableRegressor(link="log", terms="linear")
    for start in range(0, len(X), 100):
        stream.partial_fit(X[start : start + 100], COSTS[start : start + 100])
    assert error_of(stream) < 1.1 * first["mae"]


def test_rows_on_disk_give_the_same_model(cli):
    in_memory = cli.json("train t.csv --test new.csv --terms linear")
    on_disk = cli.json("train t.csv --test new.csv --terms linear --memory 4KB")
    assert "streamed" in cli.err and on_disk["mae"] == pytest.approx(in_memory["mae"], rel=1e-4)


@pytest.mark.filterwarnings("ignore:.*has no effect")
def test_a_direction_holds():
    model = TableRegressor(link="log", increasing="wear").fit(X, COSTS)
    rising = NEW.iloc[[0] * 9].assign(wear=np.linspace(-2, 2, 9))
    assert (np.diff(model.predict(rising)) >= -1e-9).all()


def test_a_network_learns_under_the_log_link():
    network = TableRegressor(MultilayerRegressor((16,), n_networks=1), holdout=0).fit(X, COSTS * 1e6)
    assert network.link_ == "log"
    assert np.abs(network.predict(NEW) / 1e6 - NEW_COSTS).mean() < 1.3 * error_of(
        TableRegressor().fit(X, COSTS)
    )


def test_reasons_the_report_and_the_scorecard_speak_in_factors(cli):
    cli("train t.csv --terms linear -o m --report r.html")
    model = load("m")
    logarithms = model.base_score_ + model.contributions(X).sum(axis=1)
    assert np.allclose(np.exp(logarithms), model.predict(X))
    rows = read_csv(cli("predict m new.csv --explain --limit 20"))
    factors = dict(re.findall(r"kind = (\w) \(× ([\d.]+)\)", " ".join(row["explanation"] for row in rows)))
    assert float(factors["b"]) / float(factors["a"]) == pytest.approx(2, rel=0.1)
    assert f">× {factors['b']}<" in Path("r.html").read_text("utf-8")
    assert "The product is the predicted 'cost'" in cli("inspect m --top 0")
    cli("export m -o card.xlsx")
    card = {row[0]: row[1] for row in openpyxl.load_workbook("card.xlsx").worksheets[1].values}
    average_row = X[:1].assign(size=X["size"].mean(), wear=X.wear.mean(), kind="b")
    assert card["base"] * card["b"] == pytest.approx(model.predict(average_row)[0])
    cli("predict m new.csv --explain --limit 1 -o answers.xlsx")
    answer = dict(zip(*openpyxl.load_workbook("answers.xlsx").active.values))
    product = np.prod([answer[f"Reason {n}: size"] for n in (1, 2, 3)])
    assert np.exp(model.base_score_) * product == pytest.approx(answer["Prediction"])


def test_the_best_pair_can_follow_single_hours():
    generator = np.random.default_rng(0)
    rows = pd.DataFrame(generator.normal(size=(5000, 8)), columns=list("abcdefgh"))
    rows["hour"] = generator.integers(0, 24, len(rows))
    rows["working"] = generator.integers(0, 2, len(rows))
    is_rush = rows.working * rows.hour.isin([8, 17])
    amounts = generator.poisson(50 + 150 * is_rush)
    model = TableRegressor(link="log", numeric="hour", holdout=0).fit(rows, amounts)
    assert model.predict(rows[is_rush > 0]).mean() == pytest.approx(200, rel=0.05)


def predictions_for_case(cli, name):
    """Train on a made-up file with no flag, and return its new rows' amounts and their predictions."""
    new = CASES / f"{name}-new.csv"
    cli("train -o m", CASES / f"{name}.csv")
    answers = pd.DataFrame(read_csv(cli("predict m", new)))
    assert answers.low.astype(float).min() >= 0
    return pd.read_csv(new).iloc[:, -1], answers.prediction.astype(float)


def test_costs_are_predicted_closely_and_never_below_zero(cli):
    amounts, predicted = predictions_for_case(cli, "positive-cost")
    assert predicted.min() >= 0 and np.abs(predicted - amounts).mean() < 70


def test_amounts_that_are_mostly_zero_keep_their_total(cli):
    amounts, predicted = predictions_for_case(cli, "mostly-zero")
    assert predicted.min() >= 0 and predicted.sum() == pytest.approx(amounts.sum(), rel=0.15)


def test_a_network_learns_amounts_with_a_huge_offset(cli):
    assert cli.json("train --algorithm multilayer", CASES / "offset.csv")["mae"] < 1


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_a_huge_offset_in_the_features_changes_nothing_for_a_network(storage):
    def predictions(offset):
        rows = storage(NUMBERS + offset)
        return (
            MultilayerRegressor((8,), n_networks=1, max_iter=20, random_state=0)
            .fit(rows, ADDED)
            .predict(rows)
        )

    assert np.abs(predictions(1e12) - predictions(0)).mean() < 0.02 * ADDED.std()
