"""Each warning that a score is too good to be true, beside the innocent table that must not get it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import churn, houses

from rosenblatt import train

CASES = Path(__file__).parent.parent / "cases/decisions"


@pytest.fixture
def warnings_of(cli):
    def run(table, flags="--label y"):
        table.to_csv("t", index=False)
        cli(f"train t {flags}")
        return " ".join(line for line in cli.err.splitlines() if line.startswith("Warning"))

    return run


def even(rows=400, seed=0):
    """Two equally common classes that overlap, so that nothing else is warned of."""
    table = churn(rows, seed, path=None)
    return table.assign(
        y=np.where(table.a + np.random.default_rng(seed + 9).normal(size=rows) > 0, "yes", "no")
    )


def test_test_rows_that_are_training_rows(warnings_of):
    pd.concat([even()[:50], even(150, seed=1)]).to_csv("mixed", index=False)
    assert "25% of the test rows are also training rows" in warnings_of(even(), "--test mixed")
    even(seed=1).to_csv("fresh", index=False)
    assert not warnings_of(even(), "--test fresh")


def test_coarse_rows_that_repeat_by_chance_are_no_leak(warnings_of):
    even(seed=1).round().to_csv("fresh", index=False)
    assert not warnings_of(even().round(), "--test fresh") and not warnings_of(even().round())


def test_repeats_that_differ_only_in_a_date_or_an_id(warnings_of):
    days = pd.date_range("2020-01-01", periods=800)
    twice = pd.concat([even(), even()])
    assert "copies of others in all but 'day'" in str(train(twice.assign(day=days), label="y").notes)
    with_ids = twice.assign(id=[f"c{n}" for n in range(800)])
    assert "400 rows are copies of others" in str(train(with_ids, label="y").notes)
    assert not warnings_of(even(800).assign(day=days))


def test_a_word_that_gives_the_label_away(warnings_of):
    table = even()
    rng = np.random.default_rng(0)
    words = ["called", "about", "the", "bill", "again", "today", "price", "plan", "router", "slow"]
    notes = [" ".join(rng.choice(words, 6)) for _ in range(len(table))]
    leaking = [f"{note} cancelled" if y == "yes" else note for note, y in zip(notes, table.y)]
    hinting = [late if n % 2 else note for n, (note, late) in enumerate(zip(notes, leaking))]
    assert 'such as "cancelled"' in warnings_of(table.assign(note=leaking))
    assert not warnings_of(table.assign(note=hinting))


def test_columns_that_decide_the_label_together(cli, warnings_of):
    cli("train", CASES / "multi-columns.csv")
    assert "'billing', 'login', 'shipping' together decide the label" in cli.err
    table = even().rename(columns={"a": "delivered", "b": "due"})
    late = np.where(table.delivered > table.due, "yes", "no")
    assert "'delivered', 'due' together decide" in warnings_of(table.assign(y=late))
    flags = {f"has_{n}": np.random.default_rng(n).integers(2, size=400) for n in range(4)}
    assert not warnings_of(table.assign(**flags))


def test_columns_that_give_an_amount_away(warnings_of):
    X, prices = houses(300)
    table = X.assign(y=prices)
    flags = "--label y --terms linear"
    assert not warnings_of(table, flags)
    assert "'taxed' alone explains 100%" in warnings_of(table.assign(taxed=1.1 * prices), flags)
    bands = pd.qcut(prices, 3, labels=["cheap", "fair", "dear"])
    assert "a category for each range" in warnings_of(table.assign(band=bands), flags)
    total = X.assign(age=X.age + 1, y=X.area * (X.age + 1) + 0.5e-3)
    assert "'area', 'age' together decide" in warnings_of(total, flags)


def test_a_class_with_no_scored_row(cli, warnings_of):
    cli("train --holdout 0.15", CASES / "two-positives.csv")
    assert "No row of the positive class 'yes' was scored" in cli.err
    table = even()
    assert "No row of 'maybe' was scored" in warnings_of(table.assign(y=["maybe", *table.y[1:]]))
