"""A mistyped amount does not spoil a model, and a real long tail is kept."""

import warnings

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

from rosenblatt import TableRegressor, load

CASES = ROOT / "tests" / "cases" / "amounts"
RENTS = pd.read_csv(CASES / "label-typo-new.csv")
X = RENTS[["area", "zone"]]


def left_out(X, amounts, **options):
    """Return the number of rows that training takes for mistyped."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = TableRegressor(terms="linear", holdout=0, **options).fit(X, amounts)
    return sum("looks mistyped" in note for note in model.notes_)


def with_factors(*factors):
    amounts = RENTS.rent.to_numpy().copy()
    amounts[: len(factors)] *= factors
    return amounts


def test_the_row_is_named_and_the_model_is_that_of_the_other_rows(cli):
    rows = pd.read_csv(CASES / "label-typo.csv")
    typo = rows.rent.idxmax()
    result = cli.json("train -o m", CASES / "label-typo.csv", "--test", CASES / "label-typo-new.csv")
    assert f"line {typo + 2}: the amount {rows.rent[typo]:,.12g} looks mistyped" in cli.err
    assert result["mae"] < 26 and result["coverage"] > 0.85 and result["training_rows"] == len(rows) - 1
    rows.drop(typo).to_csv("clean.csv", index=False)
    cli("train clean.csv -o clean")
    assert np.array_equal(load("m").predict(X), load("clean").predict(X))
    kept = cli.json("train --keep-outliers", CASES / "label-typo.csv")
    assert kept["training_rows"] == len(rows) and "mistyped" not in cli.err


@pytest.mark.parametrize(
    ("factors", "found"),
    [([10], 1), ([3], 0), ([-100], 1), ([100, 1000, 10], 3), ([100] * 6, 0)],
)
def test_only_a_few_amounts_that_are_far_off_count(factors, found):
    assert left_out(X, with_factors(*factors)) == found


def test_weights_and_groups_follow_the_rows_that_are_kept():
    weights = np.linspace(0.5, 2, len(X))
    groups = np.arange(len(X)) // 5
    with pytest.warns(UserWarning, match="row 0: the amount"):
        model = TableRegressor().fit(X, with_factors(100), sample_weight=weights, groups=groups)
    clean = TableRegressor().fit(X[1:], RENTS.rent[1:], sample_weight=weights[1:], groups=groups[1:])
    assert np.allclose(model.predict(X), clean.predict(X))


def test_an_amount_that_its_row_may_explain_is_kept():
    is_first = X.index == 0
    assert not left_out(X.assign(area=np.where(is_first, 400, X.area)), with_factors(50))
    assert not left_out(X.assign(zone=np.where(is_first, "palace", X.zone)), with_factors(50))
    limit = np.where(X.index < 2, 1e6, RENTS.rent)
    assert not left_out(X, limit), "an amount that occurs twice is no slip"


def test_peaks_in_dated_rows_are_kept_if_there_are_several():
    dated = X.assign(day=pd.date_range("2024-01-01", periods=len(X)))
    assert left_out(dated, with_factors(20), time="none") == 1
    assert left_out(dated, with_factors(20, 21), time="none") == 0


@pytest.mark.parametrize("zeros", [0, 0.8])
def test_a_long_tail_is_kept_even_where_its_end_stands_alone(zeros):
    generator = np.random.default_rng(0)
    claims = 1000 * generator.pareto(1.2, len(X)) * (generator.random(len(X)) >= zeros)
    claims[claims.argmax()] *= 20
    assert not left_out(X, claims)


def test_a_typo_in_a_later_batch_leaves_the_model_good(cli):
    cli("train -o m", CASES / "from-old.csv")
    cli("train --from m -o m", CASES / "from-typo.csv")
    assert "line 2: the amount 827 looks mistyped" in cli.err
    assert cli.json("evaluate m", CASES / "from-check.csv")["r2"] > 0.9


@pytest.mark.parametrize("flags", ["", "--holdout 0", "--seed 1", "--seed 2"])
def test_the_guard_judges_the_model_that_would_be_saved(cli, flags):
    cli("train -o m", CASES / "from-old.csv")
    line = f"train --from m -o m --keep-outliers {flags}"
    assert "clearly worse" in cli.refusal(line, CASES / "from-typo.csv")
    cli(f"train --from m -o m {flags}", CASES / "from-check.csv")
    assert "worse" not in cli.err


def test_a_typo_in_a_tiny_batch_is_refused(cli):
    cli("train -o m", CASES / "from-old.csv")
    rows = pd.read_csv(CASES / "from-typo.csv")
    rows[:4].to_csv("tiny.csv", index=False)
    assert "label 827 is far beyond" in cli.refusal("train tiny.csv --from m -o m")
    rows[1:5].to_csv("tiny.csv", index=False)
    cli("train tiny.csv --from m -o m")
