"""Predicting an amount, from the command and from Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import houses, read_csv, write, write_csv, write_libsvm
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from rosenblatt import TableRegressor, load

X, PRICES = houses()
NEW, NEW_PRICES = houses(3000, 1)


@pytest.fixture(autouse=True)
def _files(_in_own_folder):
    X.assign(price=PRICES).to_csv("t.csv", index=False)
    NEW.assign(price=NEW_PRICES).to_csv("new.csv", index=False)


def test_scores_are_scikit_learns_and_python_gives_the_same_model(cli):
    result = cli.json("train t.csv --test new.csv -o m --report r.html")
    predicted = TableRegressor().fit(X, PRICES).predict(NEW)
    assert np.allclose(load("m").predict(NEW), predicted) and "--task classes" in cli.err
    for name, measure in (("rmse", root_mean_squared_error), ("mae", mean_absolute_error), ("r2", r2_score)):
        assert result[name] == pytest.approx(measure(NEW_PRICES, predicted))
    assert result["baseline_rmse"] == pytest.approx(np.sqrt(((NEW_PRICES - PRICES.mean()) ** 2).mean()))
    assert result["r2"] > 0.95 and cli.json("evaluate m new.csv")["rmse"] == result["rmse"]
    assert "Predicted against true" in Path("r.html").read_text("utf-8")
    assert "평균" in cli("evaluate m new.csv --lang ko")


def test_the_range_covers_nine_rows_in_ten_and_widens_with_the_errors(cli):
    assert cli.json("train t.csv -o m")["coverage"] is None  # it would be of the rows that set the range
    rows = pd.DataFrame(read_csv(cli("predict m new.csv")))
    low, predicted, high = (rows[name].astype(float) for name in ("low", "prediction", "high"))
    inside = (low <= NEW_PRICES) & (high >= NEW_PRICES)
    noisy = NEW.district == "north"
    assert 0.86 < inside.mean() < 0.95 and cli.json("evaluate m new.csv")["coverage"] == pytest.approx(
        inside.mean()
    )
    assert inside[noisy].mean() > 0.8 and (high - low)[noisy].mean() > 2.5 * (high - low)[~noisy].mean()
    assert ((low <= predicted) & (predicted <= high)).all()
    half = load("m").predict_interval(NEW, 0.5)
    assert 0.44 < ((half[:, 0] <= NEW_PRICES) & (half[:, 1] >= NEW_PRICES)).mean() < 0.6


@pytest.mark.parametrize("link", ["identity", "log"])
def test_the_range_covers_small_and_large_predictions_alike(link):
    rng = np.random.default_rng(0)
    risk = rng.normal(size=16_000)
    paid = rng.gamma(rng.poisson(0.6 * np.exp(risk)), 100.0)  # mostly 0 where the risk is low
    model = TableRegressor(link=link, terms="linear").fit({"risk": risk[:10_000]}, paid[:10_000])
    low, high = model.predict_interval({"risk": risk[10_000:]}).T
    inside = (low <= paid[10_000:]) & (paid[10_000:] <= high)
    for third in np.array_split(np.argsort(risk[10_000:]), 3):
        assert 0.86 < inside[third].mean() < 0.94
    assert (low[risk[10_000:] < 0] == 0).all()


def test_coverage_sets_the_share_in_the_range(cli):
    cli("train t.csv -o m --terms linear")
    rows = pd.DataFrame(read_csv(cli("predict m new.csv --coverage 0.5")))
    assert np.allclose(rows[["low", "high"]].astype(float), load("m").predict_interval(NEW, 0.5))
    assert "--coverage" in cli.refusal("predict m new.csv --coverage 80")
    cli("train t.csv -o bare --terms linear --holdout 0")
    assert "no ranges" in cli.refusal("predict bare new.csv --coverage 0.5")
    cli("train and -o classes")
    assert "applies to an amount" in cli.refusal("predict classes and --coverage 0.5")


def test_a_range_of_amounts_that_are_never_negative_stops_at_zero():
    rng = np.random.default_rng(0)
    table = {"x": rng.uniform(0, 1, 400)}
    model = TableRegressor().fit(table, np.maximum(0, 3 * table["x"] + rng.normal(size=400)))
    assert model.predict_interval(table).min() == 0
    with pytest.raises(ValueError, match="no ranges"):
        TableRegressor(holdout=0).fit(X, PRICES).predict_interval(X)


@pytest.mark.parametrize("spell", [lambda x: f"${x * 10:,.1f}", lambda x: f"{x * 10:.1f}".replace(".", ",")])
def test_labels_are_read_as_any_number_is(cli, spell):
    X.assign(price=PRICES.map(spell)).to_csv("spelled.csv", index=False, sep=";")
    X.assign(price=(PRICES * 10).round(1)).to_csv("plain.csv", index=False)
    rmse = cli.json("train spelled.csv -o m")["rmse"]
    assert rmse == pytest.approx(cli.json("train plain.csv")["rmse"])
    assert cli.json("evaluate m spelled.csv")["rmse"] == pytest.approx(
        cli.json("evaluate m plain.csv")["rmse"]
    )


def test_which_task_a_label_gets(cli):
    X.assign(price=PRICES.round().astype(int)).to_csv("whole.csv", index=False)
    for flags in ("", "--task amount", "--algorithm linear"):
        assert cli.json(f"train whole.csv {flags} --terms linear")["task"] == "amount"
    X.assign(grade=np.where(PRICES > 450, 1.5, 2.5)).to_csv("grades.csv", index=False)
    assert cli.json("train grades.csv --task classes")["labels"] == ["1.5", "2.5"]
    assert "--task amount" in cli.refusal("train t.csv --algorithm logistic")
    assert "predicts classes" in cli.refusal("train t.csv --task amount --algorithm pocket")
    for flag in ("--cutoff 0.5", "--positive 1"):
        assert "applies to classes" in cli.refusal(f"train t.csv {flag}")
    write("bad.csv", "x,y\n1,2.5\n2,call us\n3,4\n")
    assert "line 3" in cli.refusal("train bad.csv --task amount")
    write("flat.csv", "x,y\n1,2.5\n2,2.5\n")
    assert "nothing to learn" in cli.refusal("train flat.csv")


def test_more_distinct_amounts_than_there_may_be_classes(cli):
    write_csv("many.csv", [["x", "y"], *([n % 97, f"{n % 97 + n / 1e5}"] for n in range(12_000))])
    assert cli.json("train many.csv --terms linear")["r2"] > 0.999


def test_folds_groups_weights_and_suspects(cli):
    rows = X.assign(count=np.where(X.district == "north", 0.01, 1), price=PRICES)
    rows.loc[7, "price"] += 900
    rows.to_csv("w.csv", index=False)
    result = cli.json("train w.csv --cv 3 --group age --weight count --terms linear --suspects s.csv")
    assert len(result["cv"]["rmses"]) == 3 and read_csv(Path("s.csv").read_text("utf-8"))[0]["line"] == "9"


def test_going_on_keeps_the_task_and_learns_a_new_category(cli):
    cli("train t.csv -o m")
    NEW[:600].assign(district="west", price=(NEW_PRICES[:600] + 500).round()).to_csv("more.csv", index=False)
    cli("train more.csv --from m -o n")
    assert load("n").predict(NEW.assign(district="west")).mean() > NEW_PRICES.mean() + 450
    assert load("n").score(NEW, NEW_PRICES) > 0.9 and "cannot change" in cli.refusal(
        "train t.csv --from m --task classes"
    )


def test_a_stream_of_dicts():
    model = TableRegressor()
    for row, price in zip(X[:70].to_dict("records"), PRICES):
        model.partial_fit(row, price)
    assert model.score(NEW, NEW_PRICES) > 0.7


def test_libsvm(cli):
    write_libsvm("s", X[["area", "luck"]].values, X.area / 7 + 0.5)
    assert cli.json("train s -o m")["r2"] > 0.999 and cli.json("evaluate m s")["r2"] > 0.999


def test_compare(cli):
    X[:120].assign(price=PRICES).to_csv("few.csv", index=False)
    learners = {
        entry["name"]: entry
        for entry in cli.json("compare few.csv --task amount --cv 2 --report r.html")["learners"]
    }
    ours = learners["linear neuron with auto terms"]
    assert (
        ours["tied_with_best"]
        and ours["beats_baseline"]
        and ours["flags"] == "--algorithm linear --terms auto"
    )
    assert not learners["k-nearest neighbours"]["tied_with_best"] and ours["flags"] in Path(
        "r.html"
    ).read_text("utf-8").replace('<span class="flag">', "").replace("</span>", "")
