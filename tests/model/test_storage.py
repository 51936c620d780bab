"""Saved models come back whole, those of earlier releases still open, and damaged files are refused."""

import errno
import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import WORKSHEET, bits, noisy, write_libsvm
from scipy import sparse
from tiny_encoder import forget_encoders

from rosenblatt import (
    Adaline,
    AveragedPerceptron,
    Perceptron,
    PocketPerceptron,
    TableClassifier,
    Tagger,
    load,
    save,
    textbook,
)
from rosenblatt.formats import model_file

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
RELEASED = Path(__file__).parent.parent / "saved" / "version-1"
VERSIONS = sorted((Path(__file__).parent.parent / "saved").iterdir())


@pytest.mark.parametrize("kind", [Perceptron, AveragedPerceptron, PocketPerceptron, Adaline])
@pytest.mark.parametrize(
    "labels", [[7, 8, 9], ["가", "b", "c"], np.array(["x", "y", "z"], object), [False, True, True]]
)
def test_a_loaded_model_goes_on_exactly(kind, labels):
    X, y = noisy(classes=3)
    X = sparse.csr_array(X)
    y = np.asarray(labels)[y]
    model = kind(max_iter=2, warm_start=True, class_weight={y[0]: 2}).fit(X, y)
    save(model, "m")
    loaded = load("m")
    assert loaded.get_params() == model.get_params()
    assert np.array_equal(loaded.predict(X), model.predict(X))
    assert bits(loaded.fit(X, y)) == bits(model.fit(X, y))


def test_names_and_textbook_classes_come_back():
    save(Perceptron().fit(pd.DataFrame(WORKSHEET[0], columns=["키", "b"]), WORKSHEET[1]), "m")
    assert load("m").feature_names_in_.tolist() == ["키", "b"]
    model = textbook.AdalineSGD().fit(*WORKSHEET)
    save(model, "m")
    assert load("m").cost_ == model.cost_
    assert load("m").w_.tolist() == model.w_.tolist()


@pytest.mark.parametrize("seed", [np.int64(3), 2**64 + 3])
def test_any_whole_number_is_a_seed(seed):
    frame = pd.DataFrame({"x": np.arange(40) % 7 + 0.5})
    sentences = [["a", "b"], ["b", "c"], ["c", "a"]]
    tags = [["X", "Y"], ["X", "X"], ["Y", "X"]]
    for kind, data, method in (
        (TableClassifier, (frame, np.arange(40) % 2), "decision_function"),
        (Tagger, (sentences, tags), "confidence"),
    ):
        save(kind(random_state=seed).fit(*data), "m")
        loaded = load("m")
        plain = kind(random_state=3).fit(*data)
        assert np.array_equal(getattr(loaded, method)(data[0]), getattr(plain, method)(data[0]))


def test_a_history_that_is_no_list_is_refused():
    with model_file.reading(RELEASED / "averaged.model") as (kind, content, version):
        pass
    content["estimator"]["state"]["history"] = {}
    model_file.write("m", kind, content, version)
    with pytest.raises(ValueError, match="counters"):
        load("m")


def test_every_flipped_bit_and_every_cut_is_refused():
    save(AveragedPerceptron().fit(*WORKSHEET), "m")
    data = Path("m").read_bytes()
    for position in range(len(data)):
        flipped = bytearray(data)
        flipped[position] ^= 1 << (position % 8)
        for damaged, message in ((data[:position], "cut off"), (flipped, "Cannot load")):
            Path("bad").write_bytes(damaged)
            with pytest.raises(ValueError, match=message):
                load("bad")


def test_a_pickle_and_a_newer_version_are_named():
    model = Perceptron().fit(*WORKSHEET)
    Path("pickle").write_bytes(pickle.dumps(model))
    model_file.write("newer", "classifier", {}, model_file.VERSION + 1)
    for name in ("pickle", "newer"):
        with pytest.raises(ValueError, match=f": it .*{name}"):
            load(name)


def test_a_failed_save_leaves_the_old_file(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    save(Perceptron(max_iter=9).fit(*WORKSHEET), "m")
    old = Path("m").read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        save(Perceptron().fit(*WORKSHEET), "m")
    assert Path("m").read_bytes() == old
    assert os.listdir() == ["m"]


@pytest.mark.parametrize(
    ("path", "case"),
    [
        pytest.param(folder / name, case, id=f"{folder.name}/{name}")
        for folder in VERSIONS
        for name, case in json.loads((folder / "expected.json").read_text("utf-8")).items()
    ],
)
def test_released_files_still_open_and_answer_alike(path, case):
    encoder = path.parent / "tiny-encoder"
    if encoder.exists():  # models look for it in the working directory
        shutil.copytree(encoder, encoder.name)
        forget_encoders()
    model = load(path)
    answers = getattr(model, case["method"])(case["input"])
    assert type(model).__name__ == case["class"]
    tolerance = case.get("tolerance", 1e-8)  # sums of float32 differ between CPUs
    dtype = object if case["method"] == "predict" else None
    answers = np.asarray(answers, dtype).tolist()
    assert answers == case["output"] or np.allclose(answers, case["output"], rtol=1e-9, atol=tolerance)


def test_a_released_tagger_with_feature_columns():
    tagger = load(VERSIONS[1] / "columns.model")
    assert tagger.predict([["bats", "fly"]], features=[[["N"], ["V"]]]) == [["B-NP", "B-VP"]]


@pytest.mark.parametrize("folder", VERSIONS)
def test_a_released_checkpoint_still_resumes(cli, folder):
    Path("checkpoint").write_bytes((folder / "and.checkpoint").read_bytes())
    cli("train and --no-scale --no-shuffle --algorithm perceptron --checkpoint checkpoint --resume -o m")
    model = load("m").estimator_
    assert model.updates_ == [2, 3, 3, 2, 2, 3, 2, 1, 0]
    assert model.coef_.tolist() == [[3, 2]]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("logistic", "train and --algorithm logistic --alpha 0.1"),
        ("multilayer", "train xor --algorithm multilayer --hidden 8 --epochs 300"),
    ],
)
def test_a_released_checkpoint_of_a_neuron_or_a_network_still_resumes(cli, name, line):
    shutil.copy(VERSIONS[2] / f"{name}.checkpoint", "checkpoint")
    line += " --checkpoint checkpoint --resume"
    assert "--seed changed" in cli.refusal(f"{line} --seed 1")
    assert cli.json(line)["accuracy"] == 1


def rewrite(path, edit):
    """Change a model file in place, by calling ``edit`` on its content."""
    with model_file.reading(path) as (kind, content, version):
        pass
    edit(content)
    model_file.write(path, kind, content, version)


@pytest.mark.parametrize(
    "edit",
    [
        lambda content: content.update(novelty=1),
        lambda content: content["learner"].update(kind="novelty"),
        lambda content: content["learner"].update(novelty=1),
        lambda content: content["state"].update(novelty=1),
        lambda content: content["settings"].update(novelty=1),
        lambda content: content["layout"]["columns"][0].update(novelty=1),
        lambda content: content["layout"]["terms"][0].update(kind="novelty"),
    ],
)
def test_an_unknown_kind_or_field_says_to_upgrade(edit):
    save(TableClassifier().fit({"x": [1, 2]}, [0, 1]), "m")
    rewrite("m", edit)
    with pytest.raises(ValueError, match="'novelty', which this release does not know. Upgrade"):
        load("m")


@pytest.mark.parametrize("name", sorted(path.name for path in RELEASED.glob("*.model")))
def test_a_migrated_model_saves_and_opens_again(name):
    save(load(RELEASED / name), "once")
    save(load("once"), "twice")
    assert Path("once").read_bytes() == Path("twice").read_bytes()


def test_a_subclass_is_never_silently_its_parent():
    class Mine(Perceptron):
        pass

    for model in (Mine().fit(*WORKSHEET), TableClassifier(Mine()).fit(*WORKSHEET)):
        with pytest.warns(UserWarning, match="Mine is a subclass"):
            save(model, "m")
        with pytest.warns(UserWarning, match="saved from the subclass"):
            assert load("m").predict(WORKSHEET[0]).tolist() == WORKSHEET[1]


@pytest.mark.parametrize(
    "change",
    [
        lambda model, X, y: model.partial_fit(X, y),
        lambda model, X, y: model.partial_fit(X[:1], y[:1]),
        lambda model, X, y: model.set_params(warm_start=True).fit(X, y),
        lambda model, X, y: setattr(model, "coef_", -model.coef_),
    ],
)
def test_new_weights_drop_a_libsvm_models_calibration(cli, change):
    X, y = noisy()
    write_libsvm("t", X, y)
    cli("train t -o m")
    assert cli.json("inspect m")["probabilities"]
    model = load("m")
    change(model, X, y)
    save(model, "m")
    description = cli.json("inspect m")
    assert description["probabilities"] is False
    assert description["index_base"] == 1
