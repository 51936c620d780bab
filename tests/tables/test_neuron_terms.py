"""A neuron's curves and pairs: smooth, held to a direction, and free of the seed."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import houses, odd_table, public_table

import rosenblatt
from rosenblatt import LinearNeuron, LogisticNeuron, TableClassifier, TableRegressor

pytestmark = pytest.mark.filterwarnings("ignore")


def reversals(scores):
    steps = np.diff(scores)
    return int((np.diff(np.sign(steps[np.abs(steps) > 1e-9])) != 0).sum())


def along(model, X, name, values):
    """The scores of each row of X, as (rows, values), with one column set to each value."""
    grid = X.loc[X.index.repeat(len(values))].assign(**{name: np.tile(values, len(X))})
    return getattr(model, "decision_function", model.predict)(grid).reshape(len(X), -1)


@settings(max_examples=16)
@given(
    seed=st.integers(0, 99),
    terms=st.sampled_from(["linear", "curves", "pairs", "auto"]),
    positive=st.sampled_from(["a", "b", None]),
    sign=st.sampled_from([1, -1]),
    goes_on=st.booleans(),
)
def test_a_direction_holds_whatever_the_rows_say(seed, terms, positive, sign, goes_on):
    (X, signal), new = odd_table(150, seed % 3), odd_table(12, 3)[0]
    signal = signal + np.random.default_rng(seed).normal(size=150)
    directions = (
        {"increasing": ["score"], "decreasing": ["when"]}
        if sign > 0
        else {"decreasing": "score", "increasing": [5]}
    )
    if positive:
        model, y = (
            TableClassifier("logistic", terms=terms, positive=positive, **directions),
            np.where(signal > 0, "a", "b"),
        )
    else:
        model, y = TableRegressor(terms=terms, holdout=0, **directions), signal
    model.fit(X, y)
    if goes_on:
        model.partial_fit(X, y[::-1])
    sign *= -1 if positive == "a" else 1
    assert (sign * np.diff(along(model, new, "score", np.linspace(-0.2, 1.2, 60))) > -1e-9).all()
    assert (sign * np.diff(along(model, new, "when", pd.date_range("1920", "2020", 90))) < 1e-9).all()


def test_a_held_curve_still_follows_the_rows():
    X, prices = houses()
    curve = along(TableRegressor(decreasing=["age"]).fit(X, prices), X[:1], "age", [0.0, 30, 59])[0]
    assert curve[0] - curve[1] > 50 and curve[1] - curve[2] < 3


def test_directions_that_cannot_hold_are_refused(cli):
    X, prices = houses(90)
    X.assign(dear=prices > 450).to_csv("t.csv", index=False)
    assert "--algorithm logistic" in cli.refusal("train t.csv --algorithm averaged --increasing area")
    line = "train t.csv --algorithm logistic"
    assert "'district' is not one" in cli.refusal(f"{line} --increasing district")
    assert "both" in cli.refusal(f"{line} --increasing area --decreasing area")
    assert "3 classes" in cli.refusal(f"{line} --label district --increasing area")
    assert "cannot hold" in cli.refusal("train t.csv --algorithm multilayer --decreasing age")
    cli(f"{line} --decreasing area -o m")
    assert not np.diff(along(rosenblatt.load("m"), X[:1], "area", [40.0, 140])).any()


def test_a_curve_is_smooth_unless_the_rows_show_a_step():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"slope": rng.uniform(-1, 1, 3000), "step": rng.integers(0, 60, 3000)})
    model = TableRegressor(terms="curves").fit(X, X.slope + 2 * (X.step == 20) + rng.normal(size=3000))
    assert reversals(along(model, X[:1], "slope", np.linspace(-1, 1, 200))[0]) == 0
    below, at, above = along(model, X[:1], "step", [18, 20, 22])[0]
    assert at - max(below, above) > 1


def test_only_pairs_that_help_stay():
    X, prices = houses(2000)
    pairs = rosenblatt.inspect(TableRegressor(holdout=0).fit(X, prices)).scores["pairs"]
    assert pairs[0] == ["area", "district"] and len(pairs) <= 3
    additive = X.area + (X.age - 30) ** 2 / 9 + np.random.default_rng(0).normal(size=2000)
    # A gain of one standard error comes by chance now and then.
    chosen = [TableRegressor(holdout=0, random_state=seed).fit(X, additive).terms_ for seed in range(6)]
    assert chosen.count("curves") >= 4


@pytest.mark.parametrize("terms", ["linear", "curves"])
def test_no_seed_changes_the_fit_for_a_given_penalty(terms):
    X, prices = houses()
    one, other = (
        TableClassifier(LogisticNeuron(alpha=2), terms=terms, random_state=seed).fit(X, prices > 450)
        for seed in (0, 1)
    )
    assert np.array_equal(one.predict_proba(X), other.predict_proba(X))
    assert np.array_equal(one.predict(X), one.predict_proba(X)[:, 1] > 0.5)
    one, other = (
        TableRegressor(LinearNeuron(alpha=2), terms=terms, random_state=seed).fit(X, prices)
        for seed in (0, 1)
    )
    assert np.array_equal(one.predict(X), other.predict(X))


@pytest.mark.parametrize("seed", range(3))
def test_the_credit_duration_curve(data, seed):
    X = public_table(data, "credit")
    y, name, months = X.pop("class"), "duration", np.arange(4.0, 73)
    free = TableClassifier("logistic", terms="curves", random_state=seed).fit(X, y)
    held = TableClassifier("logistic", terms="auto", random_state=seed, decreasing=[name]).fit(X, y)
    assert reversals(along(free, X[:1], name, months)[0]) <= 2
    assert not any(map(reversals, along(held, X[:50], name, months)))
