"""Slips, codes, dashes, units and empty columns neither spoil a model nor get a wrong answer."""

import sqlite3
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest

from rosenblatt import AveragedPerceptron, TableClassifier, TableRegressor, export, read_table
from rosenblatt.tables.strays import Ends

pytestmark = pytest.mark.filterwarnings("ignore")
RANDOM = np.random.default_rng(0)
BELL = RANDOM.normal(50, 10, 500).round(2)
TABLE = pd.DataFrame({"x": BELL, "plan": RANDOM.choice(["a", "b"], 500), "noise": RANDOM.normal(size=500)})
AMOUNTS = BELL + 20 * (TABLE["plan"] == "a").to_numpy()


def kept_range(values, chunks=1):
    ends = Ends()
    for chunk in np.array_split(np.array(values, float), chunks):
        ends.add(chunk, np.ones(len(chunk), int))
    kept = ends.without_strays()
    return (kept.low, kept.high) if kept else None


def fitted(X=TABLE, y=AMOUNTS, **options):
    return TableRegressor(terms="linear", **options).fit(X, y)


@pytest.mark.parametrize("chunks", [1, 40])
@pytest.mark.parametrize("strays", [[700], [5e7, 6e4], [-999] * 200, [888_888] * 50, [-5000, 999, 999]])
def test_strays_are_found(strays, chunks):
    assert kept_range([*BELL, *strays], chunks) == (BELL.min(), BELL.max())


@pytest.mark.parametrize(
    "values",
    [
        [*BELL, 300],
        [*BELL, 99, 99],
        [*BELL, *range(700, 708)],
        [*BELL[:15], 5e7],
        [0, 1, 2] * 50 + [500],
        [0] * 900 + [*RANDOM.lognormal(8, 1, 90).clip(max=40_000)] + [99_999] * 5,
        RANDOM.lognormal(10, 2, 2000),
    ],
)
def test_long_tails_and_small_columns_are_kept(values):
    assert kept_range(values) is None


def test_a_slip_is_named_and_numeric_keeps_it(cli):
    X = TABLE.assign(x=np.r_[5e7, BELL[1:]], y=BELL > 50)
    X.to_csv("t.csv", index=False)
    result = cli.json("train t.csv --algorithm averaged")
    assert result["accuracy"] > 0.9
    assert any("'50000000.0'" in note and "--numeric" in note for note in result["notes"])
    assert cli.json("train t.csv --algorithm averaged --numeric x")["accuracy"] < 0.75


def test_a_far_value_that_its_amount_bears_out_is_kept():
    x = np.r_[5000, BELL[1:]]
    assert fitted(pd.DataFrame({"x": x}), 2 * x).predict({"x": 5000})[0] > 1000


def test_a_code_is_a_gap_in_every_way_of_predicting():
    X = TABLE[["x"]].assign(x=np.where(np.arange(500) < 30, 999_999_999, BELL))
    model = fitted(X, np.where(np.arange(500) < 30, 70, BELL))
    expected = model.predict(X)
    assert expected[0] == pytest.approx(70, abs=1)
    assert model.predict({"x": 999_999_999})[0] == model.predict({"x": None})[0] == expected[0]
    export(model, "m.onnx")
    assert np.allclose(
        onnxruntime.InferenceSession("m.onnx").run(None, {"x": X["x"].to_numpy()})[0], expected
    )
    assert np.allclose(by_sql(model, X), expected)


def by_sql(model, X):
    export(model, "m.sql")
    with sqlite3.connect(":memory:") as database:
        X.to_sql("data", database, index=False)
        return pd.read_sql(Path("m.sql").read_text("utf-8"), database)["prediction"]


def test_a_slip_does_not_spoil_a_stream():
    model = TableClassifier(AveragedPerceptron()).fit(TABLE, BELL > 50)
    model.partial_fit({"x": 5e7, "plan": "a", "noise": 0.0}, [False])
    assert model.score(TABLE, BELL > 50) > 0.9


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([" $-   ", "$1,200.00", "$ -"], [0, 1200, 0]),
        (["-", "(40)", "15"], [0, -40, 15]),
        (["-", "(40)", "0"], [None, -40, 0]),
        (["-", "40", "15"], [None, 40, 15]),
    ],
)
def test_an_accounting_dash_is_zero(cells, values):
    assert read_table(pd.DataFrame({"debt": cells * 40}))["debt"].to_pylist() == values * 40


def test_sql_reads_an_accounting_dash():
    model = fitted(pd.DataFrame({"x": ["-", "(40)", "15"] * 9}), [0, -40, 15] * 9)
    assert np.allclose(by_sql(model, pd.DataFrame({"x": ["-", "15"]})), model.predict({"x": [0, 15]}))


@pytest.mark.parametrize(
    ("unit", "cell", "cause"), [("%", 5, "could be 5% or 500%"), ("kg", "$5", "has another unit")]
)
def test_an_unclear_unit_is_refused(unit, cell, cause):
    model = fitted(pd.DataFrame({"x": [f"{value}{unit}" for value in BELL]}), BELL)
    with pytest.raises(ValueError, match=cause):
        model.predict({"x": cell})


@pytest.mark.parametrize("name", ["x", "plan"])
def test_an_important_column_that_is_empty_throughout_is_refused(name):
    model = fitted()
    empty = TABLE.assign(**{name: None})
    with pytest.raises(ValueError, match=f"'{name}' has no usable value in any of its 10 rows"):
        model.predict(empty[:10])
    assert len(model.predict(empty[:9])) == 9
    assert len(model.predict(empty, allow_missing=True)) == 500


def test_a_column_that_is_unimportant_often_empty_or_all_new_is_answered():
    assert len(fitted().predict(TABLE.assign(noise=None, plan="c"))) == 500
    model = fitted(TABLE.assign(x=TABLE["x"].where(TABLE.index % 2 == 0)))
    assert len(model.predict(TABLE.assign(x=None)[:12])) == 12


def test_rows_with_a_dash_for_an_amount_are_skipped_and_counted(cli):
    TABLE.assign(rent=["-"] * 100 + [*BELL[100:]]).to_csv("t.csv", index=False)
    result = cli.json("train t.csv --terms linear -o m")
    assert result["training_rows"] == 400
    assert any("'-', and no amount, skipped" in note and "100" in note for note in result["notes"])
    assert cli.json("evaluate m t.csv")["mae"] < 1
    TABLE.assign(sign=np.where(BELL > 50, "+", "-")).to_csv("t.csv", index=False)
    assert cli.json("train t.csv --terms linear")["training_rows"] == 500
