"""What training does with no flag: the learner, the task, codes and groups."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rosenblatt
from rosenblatt import TableClassifier
from rosenblatt.tasks.amount.recognition import are_amounts


def ring(rows=300):
    """A table that only curves can learn, with a text that says nothing."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows).round(2)
    words = np.array(["one", "more", "plain", "remark", "about", "this", "row", "today"])
    remarks = [" ".join(rng.choice(words, 6)) for _ in range(rows)]
    return pd.DataFrame({"x": x, "remark": remarks, "y": np.where(abs(x) > 0.7, "out", "in")})


@pytest.mark.parametrize(
    ("flags", "learner", "terms"),
    [
        ("", "LogisticNeuron", "curves"),
        ("--balanced", "LogisticNeuron", "curves"),
        ("--alpha 1", "LogisticNeuron", "curves"),
        ("--terms linear", "LogisticNeuron", "linear"),
        ("--algorithm logistic", "LogisticNeuron", "linear"),
        ("--algorithm averaged", "AveragedPerceptron", "linear"),
        ("--ignore x", "AveragedPerceptron", "linear"),
        ("--epochs 3", "AveragedPerceptron", "linear"),
        ("--eta 2", "AveragedPerceptron", "linear"),
        ("--min-margin 1", "AveragedPerceptron", "linear"),
        ("--half-life 100", "AveragedPerceptron", "linear"),
        ("--no-shuffle", "AveragedPerceptron", "linear"),
    ],
)
def test_the_learner_follows_the_data_and_the_flags(cli, flags, learner, terms):
    ring().to_csv("t.csv", index=False)
    cli(f"train t.csv -o m {flags}")
    model = rosenblatt.load("m")
    assert (type(model.estimator_).__name__, model.terms_) == (learner, terms)


def test_auto_keeps_the_terms_that_were_given():
    model = rosenblatt.train(ring().drop(columns="remark"), algorithm="auto", terms="linear").model
    assert model.terms_ == "linear"


def test_the_estimator_has_the_same_defaults():
    table = ring()
    y = table.pop("y")
    fitted = TableClassifier().fit(table, y)
    assert (type(fitted.estimator_).__name__, fitted.terms_) == ("LogisticNeuron", "curves")
    assert type(fitted.partial_fit(table, y).estimator_).__name__ == "LogisticNeuron"
    assert type(TableClassifier().partial_fit(table, y).estimator_).__name__ == "AveragedPerceptron"
    assert type(TableClassifier().set_params(estimator__eta0=2).estimator).__name__ == "AveragedPerceptron"
    assert type(TableClassifier().set_params(estimator__alpha=2).estimator).__name__ == "LogisticNeuron"


def test_libsvm_gets_the_perceptron(cli):
    Path("t.svm").write_text("1 1:1\n-1 2:1\n" * 20)
    assert cli("train t.svm").startswith("AveragedPerceptron")


def test_a_logic_gate_is_fitted(cli):
    assert cli.json("train and")["accuracy"] == 1


def shuffled_sizes(rng, classes):
    return np.repeat(np.arange(classes), rng.lognormal(3.5, 1, classes).astype(int) + 3)


AMOUNTS = {
    "prices": lambda rng: rng.lognormal(9, 0.5, 300).astype(int),
    "prices of a catalogue": lambda rng: rng.choice(rng.integers(10, 900, 30) * 100, 2000),
    "claims": lambda rng: rng.poisson(0.4, 2000),
    "visits": lambda rng: rng.negative_binomial(2, 0.3, 1000),
    "stays": lambda rng: 1 + rng.poisson(2, 800),
    "daily orders": lambda rng: rng.poisson(40, 400),
    "ages": lambda rng: rng.integers(18, 70, 2000),
    "test scores": lambda rng: np.clip(rng.normal(70, 18, 3000), 0, 100).astype(int),
    "differences": lambda rng: rng.normal(0, 6, 500).round().astype(int),
    "a few rents": lambda rng: rng.integers(400, 2000, 9),
    "dollars": lambda rng: [f"${value:,}" for value in rng.integers(1, 40, 500) * 250],
    "one stray word": lambda rng: [*rng.integers(400, 2000, 200), "ask"],
    "halves": lambda rng: rng.integers(0, 9, 100) / 2,
}
CLASSES = {
    "150 intents": lambda rng: np.arange(1500) % 150,
    "150 intents of five rows": lambda rng: 1 + np.arange(750) % 150,
    "drawn evenly": lambda rng: rng.integers(0, 40, 1000),
    "of uneven sizes": lambda rng: shuffled_sizes(rng, 60),
    "numbered by size": lambda rng: np.repeat(np.arange(40), 3 + 900 // np.arange(1, 41) ** 2),
    "from 101": lambda rng: rng.integers(101, 131, 900),
    "department codes": lambda rng: rng.choice(rng.integers(1000, 9999, 25), 900),
    "padded codes": lambda rng: [f"{value:03}" for value in rng.poisson(20, 900)],
    "digits": lambda rng: rng.integers(0, 10, 500),
    "stars": lambda rng: rng.choice([1, 2, 3, 4, 5], 900, p=[0.5, 0.3, 0.15, 0.045, 0.005]),
    "grades": lambda rng: np.clip(rng.normal(5.7, 0.9, 1500).round(), 3, 9).astype(int),
    "ratings": lambda rng: np.clip(rng.normal(7, 2, 1500).round(), 0, 10).astype(int),
    "stages": lambda rng: np.repeat(range(5), [164, 55, 36, 35, 13]),
    "numbers and a word": lambda rng: [*rng.integers(1, 4, 200), "other"],
}


@pytest.mark.parametrize("name", [*AMOUNTS, *CLASSES])
def test_which_numbers_are_amounts(name):
    for seed in range(5):
        labels = (AMOUNTS | CLASSES)[name](np.random.default_rng(seed))
        assert are_amounts(Counter(map(str, labels)), "y") == (name in AMOUNTS), seed


def test_the_heading_settles_what_the_histogram_cannot():
    flat = Counter(map(str, np.arange(700) % 7))
    assert are_amounts(flat, "NumVisits") and are_amounts(flat, "방문횟수")
    assert not are_amounts(flat, "weekday")
    decaying = Counter(map(str, np.random.default_rng(0).poisson(0.4, 2000)))
    assert not are_amounts(decaying, "CLASS")


def test_whole_prices_are_an_amount_unless_classes_are_asked_for(cli):
    area = np.random.default_rng(0).integers(20, 60, 200)
    pd.DataFrame({"area": area, "y": 107 * area}).to_csv("t.csv", index=False)
    assert cli.json("train t.csv")["r2"] > 0.99 and "--task classes" in cli.err
    assert "accuracy" in cli.json("train t.csv --task classes --epochs 1")


def branches(effect_of, amount=False, rows=900):
    rng = np.random.default_rng(1)
    branch = rng.integers(0, 30, rows)
    x = rng.normal(size=rows)
    y = effect_of[branch] + (10 * x if amount else 0) + rng.normal(0, 0.3, rows)
    return pd.DataFrame({"branch": 100 + branch, "x": x, "y": y if amount else y > 0})


@pytest.mark.parametrize("amount", [False, True])
def test_whole_numbers_are_categories_only_if_their_order_tells_nothing(amount):
    def kind(effect_of, **options):
        return rosenblatt.train(branches(effect_of, amount), **options).model.columns_["branch"]

    jumbled = np.random.default_rng(2).normal(size=30)
    assert kind(jumbled) == "category"
    assert kind(jumbled, numeric="branch") == "number"
    assert kind(np.sort(jumbled)) == "number"
    assert kind(np.sin(np.arange(30) / 2)) == "number"
    assert kind(np.zeros(30)) == "number"


def visits(name="customer_id", ids=lambda n: n, people=150, shared=True):
    """Six rows for each person. The labels are coin flips, one for each person or one for each row."""
    rng = np.random.default_rng(0)
    person = rng.permutation(np.repeat(np.arange(people), 6))
    traits = rng.normal(size=(people, 2))[person] + rng.normal(0, 0.01, (len(person), 2))
    flips = rng.random(people)[person] if shared else rng.random(len(person))
    return pd.DataFrame(
        {name: list(map(ids, person)), "a": traits[:, 0], "b": traits[:, 1], "y": flips > 0.5}
    )


@pytest.mark.parametrize(
    "table", [visits(), visits("환자"), visits("ticket", "T{}".format), visits("unit")], ids=range(4)
)
def test_an_id_whose_rows_share_their_label_is_kept_on_one_side(table):
    result = rosenblatt.train(table)
    assert result.scores["accuracy"] < 0.7
    assert any("group" in note for note in result.notes)


def test_groups_can_be_turned_off_and_need_shared_labels():
    table = visits(ids="C{}".format)
    assert rosenblatt.train(table, group="none").scores["accuracy"] > 0.95
    assert "customer_id" not in rosenblatt.train(table, group="auto").model.columns_
    assert not any("group" in note for note in rosenblatt.train(visits(shared=False)).notes)


def test_an_id_that_repeats_only_far_apart_is_found():
    table = visits(ids="C{}".format, people=10_000).sort_values("customer_id")
    rounds = table.groupby("customer_id").cumcount()
    table = table[rounds < 2].iloc[np.argsort(rounds[rounds < 2], kind="stable")]
    notes = rosenblatt.train(table, algorithm="averaged").notes
    assert any("looks like an ID" in note for note in notes)
    assert any("group" in note for note in notes)


def test_a_branch_that_tells_the_label_is_no_group():
    table = branches(np.random.default_rng(2).normal(size=30) * 3).rename(columns={"branch": "branch_id"})
    assert rosenblatt.train(table).scores["accuracy"] > 0.9
