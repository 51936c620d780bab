"""Pretrained vectors beside a text column's n-grams."""

import shutil

import numpy as np
import pandas as pd
import pytest
from samples import read_csv, write_csv
from tiny_encoder import GROUPS, forget_encoders, write_encoder

from rosenblatt import TableClassifier, load, save
from rosenblatt.vectors.network import OnnxNetwork


def reviews(words):
    return [
        [f"the {place} trip was {word}", mood]
        for mood in ("praise", "blame")
        for word in GROUPS[mood][words]
        for place in GROUPS["city"]
    ]


@pytest.fixture(autouse=True)
def _files(_in_own_folder):
    forget_encoders()
    write_encoder()
    write_csv("t.csv", [["text", "mood"], *reviews(slice(3))])
    write_csv("new.csv", [["text", "mood"], *reviews(slice(3, 6))])


def test_unseen_words_are_understood_and_each_text_is_encoded_once(cli, monkeypatch):
    encoded, run = [], OnnxNetwork.run
    monkeypatch.setattr(
        OnnxNetwork, "run", lambda self, rows, by_piece: encoded.extend(rows) or run(self, rows, by_piece)
    )
    line = "train t.csv --text text --test new.csv"
    assert cli.json(f"{line} --cv 3 --vectors encoder --algorithm logistic -o m")["accuracy"] > 0.95
    assert len(encoded) <= 96 + 2  # and two probes
    assert cli.json(f"{line} --algorithm logistic")["accuracy"] < 0.9
    assert '"good"' in cli("predict m t.csv --explain").replace('""', '"') and "vector 1" not in cli(
        "inspect m"
    )


def test_a_moved_encoder_must_be_named_and_be_the_same(cli):
    cli("train t.csv --text text --vectors encoder -o m")
    before, row = read_csv(cli("predict m new.csv")), {"text": "the oslo trip was fine"}
    scores = load("m").decision_function(row)
    shutil.move("encoder", "moved")
    forget_encoders()
    assert "--vectors" in cli.refusal("predict m new.csv")
    assert cli.refusal("evaluate m new.csv --vectors", write_encoder("other", seed=1))
    assert [row["prediction"] for row in read_csv(cli("predict m new.csv --vectors moved"))] == [
        row["prediction"] for row in before
    ]
    assert np.allclose(load("m").set_params(vectors="moved").decision_function([row, row]), scores)
    cli("train new.csv --from m --vectors moved -o n")
    forget_encoders()
    assert cli.json("evaluate n new.csv")["accuracy"] == 1


def test_vectors_need_text_and_cannot_come_later(cli):
    with pytest.raises(ValueError, match="no column of text"):
        TableClassifier(vectors="encoder").fit({"x": [1, 2]}, ["a", "b"])
    cli("train t.csv --text text -o m")
    assert "without vectors" in cli.refusal("train t.csv --from m --vectors encoder")


@pytest.mark.parametrize(("rows", "learner"), [(1_499, "LogisticNeuron"), (1_500, "AveragedPerceptron")])
def test_few_rows_with_vectors_are_learned_by_the_neuron(rows, learner):
    words = [("good", "bad")[n % 2] for n in range(rows)]
    X = pd.DataFrame({"text": [f"it was {word} on day {n}" for n, word in enumerate(words)]})
    model = TableClassifier(vectors=write_encoder()).fit(X, words)
    assert type(model.estimator_).__name__ == learner


@pytest.mark.parametrize(("keywords", "weight"), [(list(GROUPS.values()), 2.0), (list("éèêë"), 0.5)])
def test_vectors_weigh_less_if_they_miss_what_decides(keywords, weight):
    """The encoder knows which words are alike, but strips accents."""
    rng = np.random.default_rng(0)
    labels = rng.integers(4, size=60)
    texts = [" ".join([rng.choice(list(keywords[n])), *rng.choice(list("abcdfghijk"), 3)]) for n in labels]
    model = TableClassifier("averaged", vectors=write_encoder(), text=["text"])
    save(model.fit(pd.DataFrame({"text": texts}), labels), "m")
    assert load("m")._fitted().schema.terms[0].vector_weight == weight
