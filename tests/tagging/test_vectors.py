"""A tagger with a pretrained encoder's word vectors."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from samples import write
from sklearn.model_selection import GridSearchCV
from tiny_encoder import GROUPS, forget_encoders, write_encoder

from rosenblatt import Tagger, load, read_corpus, save
from rosenblatt.formats import model_file
from rosenblatt.vectors import network


def names(part):
    """Only an encoder can tell which of these names are cities, since their sentences are all alike."""
    pairs = [
        (word, tag) for group, tag in (("city", "B-LOC"), ("person", "B-PER")) for word in GROUPS[group][part]
    ]
    return [["see", word.title()] for word, _ in pairs], [["O", tag] for _, tag in pairs]


SEEN = names(slice(4))
UNSEEN = names(slice(4, None))


def write_corpus(path, sentences, tags):
    write(path, "".join(json.dumps({"tokens": x, "tags": y}) + "\n" for x, y in zip(sentences, tags)))


def write_saved_taggers(folder):
    """Save each new kind of tagger in ``folder``, and return the entries for its expected.json.

    The encoder goes into folder/tiny-encoder, and the models look for it in the working directory.
    """
    with_vectors = Tagger(vectors=write_encoder(Path(folder, "tiny-encoder"))).fit(*SEEN)
    corrected = Tagger().fit(*SEEN).partial_fit([["see", "Acme"]], [["O", "B-ORG"]])
    taggers = {
        "vectors.model": with_vectors,
        "vectors-compact.model": with_vectors,
        "corrected.model": corrected,
    }
    sentences = [*UNSEEN[0][3:5], ["see", "Acme"]]
    expected = {
        name: {
            "class": "Tagger",
            "method": "predict",
            "input": sentences,
            "output": tagger.predict(sentences),
        }
        for name, tagger in taggers.items()
    }
    vectors = with_vectors._model.vectors
    with_vectors._model.vectors = replace(vectors, encoder=replace(vectors.encoder, name="tiny-encoder"))
    for name, tagger in taggers.items():
        save(tagger, Path(folder, name), compact="compact" in name)
    return expected


def test_the_saved_files_answer_as_expected():
    expected = write_saved_taggers(".")
    forget_encoders()
    assert all(load(name).predict(case["input"]) == case["output"] for name, case in expected.items())
    assert expected["vectors.model"]["output"][:2] == UNSEEN[1][3:5]


def test_vectors_tag_words_that_training_never_saw():
    tagger = Tagger(vectors=Path(write_encoder())).fit(*SEEN, dev=SEEN)
    assert tagger.predict(UNSEEN[0]) == UNSEEN[1] != Tagger().fit(*SEEN).predict(UNSEEN[0])
    assert tagger.tag(["see", "Doha"])[1] == ("Doha", "B-LOC")
    assert tagger.tag([]) == []
    assert [entity.label for entity in tagger.entities("see Noor")] == ["PER"]
    assert pickle.loads(pickle.dumps(tagger)).confidence(UNSEEN[0]) == tagger.confidence(UNSEEN[0])
    assert tagger.partial_fit([["see", "Acme"]], [["O", "B-ORG"]]).tag(["see", "Acme"])[1][1] == "B-ORG"
    assert tagger.predict(UNSEEN[0]) == UNSEEN[1]
    for bad, cause in (([[1, 2]], "must be a string"), ([[{"a": 1}, {}]], "trained on words")):
        with pytest.raises(ValueError, match=cause):
            tagger.predict(bad)


def test_the_training_words_vectors_are_centred_and_scaled():
    sentences = SEEN[0] * 200
    tags = SEEN[1] * 200
    model = Tagger(vectors=write_encoder(), max_iter=1).fit(sentences, tags)._model
    ((batch, _, _),) = model.tag_in_batches(sentences)
    assert np.abs(batch.extras.vectors.mean(axis=0)).max() < 0.05
    assert (batch.extras.vectors**2).sum(axis=1).mean() == pytest.approx(4**2, rel=0.02)


def test_vectors_in_a_stream_and_beside_features_of_ones_own():
    stream = Tagger(vectors=write_encoder())
    for _ in range(9):
        stream.partial_fit(*SEEN)
    assert stream.predict(UNSEEN[0]) == UNSEEN[1]
    features = [[{"size": 0.5}, {}]] * 8
    both = Tagger(vectors="encoder").fit(*SEEN, features=features)
    assert both.predict(UNSEEN[0], features=features) == UNSEEN[1]


def test_a_search_encodes_each_sentence_once(monkeypatch):
    encoded_rows = []
    run = network.OnnxNetwork.run

    def counted(self, rows, by_piece):
        encoded_rows.extend(rows)
        return run(self, rows, by_piece)

    monkeypatch.setattr(network.OnnxNetwork, "run", counted)
    GridSearchCV(Tagger(vectors=write_encoder()), {"max_iter": [1, 2]}, cv=2).fit(*SEEN)
    assert len(encoded_rows) == len(SEEN[0]) + 1  # and one trial, on opening


def test_the_command_records_the_encoder_and_refuses_another(cli):
    write_corpus("seen", *SEEN)
    write_corpus("unseen", *UNSEEN)
    cli(f"tagger train seen --vectors {write_encoder()} -o m")
    shutil.move("encoder", "moved")
    forget_encoders()
    described = cli.json("inspect m --top 0")
    assert described["vectors"]["width"] == 16
    assert "?" not in str(described["weights"])
    assert "no longer there" in cli.refusal("tagger tag m unseen")
    assert "differ" in cli.refusal(f"tagger evaluate m unseen --vectors {write_encoder('other', seed=1)}")
    assert cli.json("tagger evaluate m unseen --vectors moved")["f1"] == 1
    cli("tagger train seen --from m --vectors moved --compact -o more")
    forget_encoders()
    cli("tagger tag more unseen -o out")
    assert read_corpus("out") == UNSEEN
    assert load("m").set_params(vectors="moved").predict(UNSEEN[0]) == UNSEEN[1]
    cli("tagger train seen -o plain")
    assert "without vectors" in cli.refusal("tagger train seen --from plain --vectors moved -o m")


@pytest.mark.parametrize(
    "forged", [{"centre": np.zeros(3)}, {"centre": np.full(16, np.nan)}, {"scale": 0.0}, {"encoder": {}}]
)
def test_forged_vectors_are_refused(forged):
    save(Tagger(vectors=write_encoder(), max_iter=1).fit(*SEEN), "m")
    with model_file.reading("m") as (kind, content, _):
        content["vectors"] |= forged
    model_file.write("m", kind, content)
    with pytest.raises(ValueError, match="Cannot load"):
        load("m")
