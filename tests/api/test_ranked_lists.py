"""What ``predict`` gives to someone who must act: a short list, chosen columns, and reasons."""

import re

import numpy as np
import openpyxl
import pytest
from samples import churn, houses, read_csv

from rosenblatt import load, predict, train
from rosenblatt.model.model import Model


@pytest.fixture
def trained(cli):
    """The model m, and the file t, whose rows have an ID."""
    table = churn(400, path=None)
    table.insert(0, "id", [f"c{n:03}" for n in range(400)])
    table.to_csv("t", index=False)
    cli("train t -o m")
    return table


def sizes(row):
    return [float(size) for size in re.findall(r"\(([-+][\d.e-]+)\)", row["explanation"])]


@pytest.mark.parametrize("rows_at_once", [10_000, 64])
def test_sort_and_limit_give_the_head_of_the_whole_list(cli, trained, rows_at_once, monkeypatch):
    monkeypatch.setattr(Model, "rows_at_once", rows_at_once)
    rows = read_csv(cli("predict m t --explain"))
    ranked = sorted(rows, key=lambda row: -float(row["probability"]))
    assert ranked != rows
    for flags, expected in (
        ("--sort", ranked),
        ("--sort --limit 70", ranked[:70]),
        ("--limit 70", rows[:70]),
    ):
        assert read_csv(cli(f"predict m t --explain {flags}")) == expected
    assert len(read_csv(cli("predict m t --sort --limit 999"))) == 400


def test_the_list_begins_with_the_positive_class_whichever_it_is(cli, trained):
    cli("train t --positive no -o m")
    first, *_, last = read_csv(cli("predict m t --sort"))
    assert first["prediction"] == "no" and float(first["probability"]) > 0.9 > float(last["probability"])


def test_many_classes_sort_by_probability_and_amounts_by_size():
    chances = predict(train("iris").model, "iris", sort=True)["probability"].to_pylist()
    assert chances == sorted(chances, reverse=True)
    X, prices = houses(200)
    model = train(X.assign(price=prices), terms="linear").model
    dearest = predict(model, X, sort=True, limit=3)["prediction"].to_pylist()
    assert dearest == pytest.approx(sorted(model.predict(X), reverse=True)[:3])


@pytest.mark.parametrize(
    ("flags", "header"),
    [
        ("--keep id", "id,prediction,score,probability"),
        ("--keep b --keep 1", "b,id,prediction,score,probability"),
        ("--keep id,b", "id,b,prediction,score,probability"),
        ("--keep id --keep probability", "id,probability"),
        ("--keep id --keep probability_no --all-probabilities", "id,probability_no"),
    ],
)
def test_keep_chooses_the_columns(cli, trained, flags, header):
    whole = read_csv(cli("predict m t --all-probabilities"))
    assert cli(f"predict m t {flags}").splitlines()[0] == header
    assert read_csv(cli.out) == [{name: row[name] for name in header.split(",")} for row in whole]


def test_keeping_an_unknown_column_is_refused(cli, trained):
    assert "no column 'phone'" in cli.refusal("predict m t --keep phone")


def test_a_workbook_has_the_same_short_list(cli, trained):
    rows = read_csv(cli("predict m t --sort --limit 5 --keep id"))
    cli("predict m t --sort --limit 5 --keep id --against-only -o list.xlsx")
    header, *cells = openpyxl.load_workbook("list.xlsx").active.values
    assert header[:2] == ("Rank", "id") and header[4] == "Reason 1"
    assert [row[1] for row in cells] == [row["id"] for row in rows]


def test_all_probabilities_are_those_of_predict_proba(cli):
    cli("train iris -o m")
    rows = read_csv(cli("predict m iris --all-probabilities"))
    model = load("m")
    found = [[float(row[f"probability_{name}"]) for name in model.classes_] for row in rows]
    X = {name: [float(row[name]) for row in rows] for name in model.columns_}
    assert np.allclose(found, model.predict_proba(X))
    assert "--top" in cli.refusal("predict m iris --all-probabilities --top 2")
    cli("train iris --algorithm averaged --holdout 0 -o m")
    assert "probabilities" in cli.refusal("predict m iris --all-probabilities")


def test_against_only_keeps_the_reasons_that_pushed_toward_the_decision(cli, trained):
    plain, pushing = (
        read_csv(cli(f"predict m t --cutoff 0.2 {flag}")) for flag in ("--explain", "--against-only")
    )
    expected = [[size for size in sizes(row) if (size > 0) == (row["prediction"] == "yes")] for row in plain]
    assert list(map(sizes, pushing)) == expected != list(map(sizes, plain))


def test_reasons_are_in_log_odds_as_the_reports_effects_are(cli, trained):
    rows = read_csv(cli("predict m t --explain"))
    assert "log-odds" in cli.err
    chances = np.array([float(row["probability"]) for row in rows])
    bases = np.log(chances / (1 - chances)) - [sum(sizes(row)) for row in rows]
    assert np.ptp(bases) < 0.03  # each reason has three digits
    of_a = [abs(float(re.search(r"a = \S+ \((\S+)\)", row["explanation"])[1])) for row in rows]
    assert cli.json("inspect m")["effects"][0]["mean_effect"] == pytest.approx(np.mean(of_a), rel=0.05)


def test_a_large_amounts_reasons_are_written_in_full():
    X, prices = houses(200)
    model = train(X.assign(price=1000 * prices), terms="linear", link="identity").model
    (reasons,) = predict(model, X, sort=True, limit=1, against_only=True)["explanation"].to_pylist()
    assert re.match(r"area = [\d.]+ \(\+1\d\d,\d{3}\)", reasons)
