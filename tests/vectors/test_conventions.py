"""An encoder is used as its makers say: with its prompt, its dense layers, and weights in any file."""

import os
import shutil
import sys
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from safetensors.numpy import save_file
from tiny_encoder import WIDTH, forget_encoders, piece_vectors, write_encoder

import rosenblatt
from rosenblatt import TableClassifier, Tagger
from rosenblatt.vectors.opening import open_encoder, reopen

PROMPTS = "config_sentence_transformers.json"
WEIGHTS = np.random.default_rng(0).normal(size=(5, WIDTH)).astype(np.float32)
BIAS = np.float32([1, -1, 0.5, 0, 2])


def unit(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-5)


def marked(*pieces):
    return piece_vectors(["[CLS]", *pieces, "[SEP]"])


def vector_of(text, folder="encoder"):
    return open_encoder(folder).text_vectors([text])[0]


def write_layers(*kinds, dense=None, pooling="mean", **more):
    """Write an encoder whose pooling is followed by modules of these kinds. "Dense" gets its files."""
    modules = [
        {"path": f"{n}_{kind}" if n else "", "type": f"sentence_transformers.models.{kind}"}
        for n, kind in enumerate(["Transformer", "Pooling", *kinds])
    ]
    settings = {"modules.json": modules, "1_Pooling/config.json": {"pooling_mode": pooling}}
    folders = [module["path"] for module in modules if module["path"].endswith("Dense")]
    write_encoder(settings=settings | {f"{folder}/config.json": dense or {} for folder in folders}, **more)
    for folder in folders:
        save_file({"linear.weight": WEIGHTS, "linear.bias": BIAS}, f"encoder/{folder}/model.safetensors")


def move_weights_to(name):
    network = onnx.load("encoder/model.onnx")
    onnx.save(network, "encoder/model.onnx", save_as_external_data=True, location=name)


@pytest.mark.parametrize(
    ("settings", "prompt"),
    [
        ({PROMPTS: {"prompts": {"query": "good "}, "default_prompt_name": "query"}}, ["good"]),
        (
            {PROMPTS: {"prompts": {"a": "good ", "Classification": "bad "}, "default_prompt_name": "a"}},
            ["bad"],
        ),
        ({PROMPTS: {"prompts": {"query": "good "}, "default_prompt_name": None}}, []),
        ({"config.json": {"_name_or_path": "intfloat/e5-small-v2"}}, ["q", "##u", "##e", "##r", "##y", ":"]),
    ],
)
def test_the_prompt_goes_before_a_text_but_not_before_words(settings, prompt):
    write_encoder(settings=settings)
    assert vector_of("lyon") == unit(marked(*prompt, "lyon").mean(0))
    assert open_encoder("encoder", for_words=True).word_vectors([["lyon"]])[0] == unit(marked("lyon")[1])


def test_a_prompt_is_left_out_of_the_pooling_if_the_encoder_says_so():
    pooling = {"pooling_mode": "mean", "include_prompt": False}
    write_encoder(
        settings={PROMPTS: {"prompts": {"classification": "good "}}, "1_Pooling/config.json": pooling}
    )
    assert vector_of("lyon") == unit(marked("good", "lyon")[2:].mean(0))


def test_dense_layers_are_applied_in_order():
    rows = marked("lyon", "a")
    write_layers("Dense", "Normalize")
    assert vector_of("lyon a") == unit(np.tanh(WEIGHTS @ rows.mean(0) + BIAS))
    write_layers("Dense", pooling="mean_sqrt_len_tokens", dense={"activation_function": "torch.nn.ReLU"})
    assert vector_of("lyon a") == unit(np.maximum(WEIGHTS @ rows.sum(0) / 2 + BIAS, 0))
    write_layers("Normalize", "Dense", dense={"activation_function": "torch.nn.Identity"})
    assert vector_of("lyon a") == unit(WEIGHTS @ rows.sum(0) / np.linalg.norm(rows.sum(0)) + BIAS)


def test_layers_that_the_network_holds_are_not_applied_twice():
    write_layers("Dense", "LayerNorm", outputs=["last_hidden_state", "sentence_embedding"])
    assert vector_of("lyon") == unit(-marked("lyon").mean(0))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda: write_layers("LSTM"), "with LSTM, which is not supported"),
        (lambda: write_layers("Dense", dense={"activation_function": "torch.nn.Mish"}), "Mish"),
        (lambda: write_layers("Dense", "Dense"), "3_Dense/model.safetensors cannot be read"),
        (lambda: os.remove("encoder/2_Dense/model.safetensors"), "needs 2_Dense/model.safetensors"),
        (lambda: Path("encoder/2_Dense/model.safetensors").write_text("x"), "cannot be read"),
        (lambda: Path("encoder/modules.json").write_text("[1]"), "modules.json cannot be read"),
        (
            lambda: Path("encoder/modules.json").write_text('[{"type": "Dense", "path": "../x"}]'),
            "needs ../x",
        ),
        (lambda: Path("encoder", PROMPTS).write_text('{"default_prompt_name": "x"}'), "cannot be read"),
        (lambda: (move_weights_to("w.bin"), os.remove("encoder/w.bin")), "needs w.bin"),
    ],
)
def test_what_cannot_be_followed_is_refused(damage, cause):
    write_layers("Dense")
    damage()
    with pytest.raises(ValueError, match=cause):
        open_encoder("encoder")


@pytest.mark.parametrize("changed", ["weights.bin", "w" * 200, "2_Dense/model.safetensors"])
def test_the_hash_covers_every_file_of_weights(changed):
    write_layers("Dense")
    move_weights_to(changed if "/" not in changed else "other")
    assert vector_of("lyon") == unit(np.tanh(WEIGHTS @ marked("lyon").mean(0) + BIAS))
    record = open_encoder("encoder").record
    forget_encoders()
    assert reopen(record).record == record
    forget_encoders()
    with open(Path("encoder", changed), "r+b") as file:
        file.seek(-4, os.SEEK_END)
        file.write(np.float32(7).tobytes())
    with pytest.raises(ValueError, match="differ"):
        reopen(record)


def test_a_download_brings_the_files_that_the_first_ones_name(monkeypatch):
    def snapshot_download(name, revision, allow_patterns, local_files_only):
        for path in Path("encoder").rglob("*.*"):
            within = path.relative_to("encoder")
            if any(fnmatch(within.as_posix(), pattern) for pattern in allow_patterns):
                Path("commit", within).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, "commit" / within)
        return "commit"

    write_layers("Dense")
    move_weights_to("part[1].bin")
    Path("encoder/model.safetensors").write_text("PyTorch's weights")
    client = SimpleNamespace(snapshot_download=snapshot_download, __spec__=object())
    errors = SimpleNamespace(RepositoryNotFoundError=KeyError, RevisionNotFoundError=KeyError)
    monkeypatch.setitem(sys.modules, "huggingface_hub", client)
    monkeypatch.setitem(sys.modules, "huggingface_hub.errors", errors)
    forget_encoders()
    assert np.array_equal(vector_of("lyon", "owner/tiny"), vector_of("lyon"))
    assert not Path("commit/model.safetensors").exists()
    forget_encoders()


def test_a_record_keeps_its_vectors_whatever_the_encoder_says_later():
    record = open_encoder(write_encoder()).record
    write_layers("Dense")
    Path("encoder", PROMPTS).write_text('{"prompts": {"classification": "good "}}')
    forget_encoders()
    encoder = reopen(replace(record, length=8))
    assert encoder.text_vectors(["lyon " * 9])[0] == unit(marked(*["lyon"] * 6).mean(0))


def test_a_table_and_a_tagger_train_and_load_with_a_dense_encoder():
    write_layers("Dense")
    texts = [{"text": f"it was really very {word} today"} for word in ("good", "bad", "great", "awful")]
    model = TableClassifier(vectors="encoder", text=["text"]).fit(texts * 5, ["+", "-"] * 10)
    rosenblatt.save(model, "table.model")
    rosenblatt.save(Tagger(vectors="encoder").fit([["lyon", "anna"]] * 3, [["C", "P"]] * 3), "tagger.model")
    forget_encoders()
    assert rosenblatt.load("table.model").predict(texts).tolist() == ["+", "-"] * 2
    assert rosenblatt.load("tagger.model").predict([["lyon", "anna"]]) == [["C", "P"]]
