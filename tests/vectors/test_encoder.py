"""Opening a pretrained encoder, and the vectors that it gives for texts and words."""

import os
import shutil
import subprocess
import sys
import unicodedata
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from tiny_encoder import WIDTH, forget_encoders, piece_vectors, write_encoder

from rosenblatt import Tagger
from rosenblatt.formats import stored
from rosenblatt.formats.notes import Notes
from rosenblatt.messages import Place
from rosenblatt.vectors import cache, files, network
from rosenblatt.vectors.opening import open_encoder, reopen
from rosenblatt.vectors.record import EncoderRecord
from rosenblatt.wording.words import Words

COMMIT = "0123456789" * 4


def unit(vector):
    return vector / np.linalg.norm(vector)


def marked(*pieces):
    return piece_vectors(["[CLS]", *pieces, "[SEP]"])


@pytest.fixture
def batches(monkeypatch):
    """The lengths of the rows in each batch that a network is given."""
    seen = []
    run = network.OnnxNetwork.run

    def counted(self, rows, by_piece):
        seen.append(list(map(len, rows)))
        return run(self, rows, by_piece)

    monkeypatch.setattr(network.OnnxNetwork, "run", counted)
    return seen


@pytest.fixture
def hub(monkeypatch):
    """Stands in for the hub's client, and lists the revisions that were asked of the network."""

    def snapshot_download(name, revision, allow_patterns, local_files_only):
        assert all(pattern.endswith((".json", ".onnx", "data", ".safetensors")) for pattern in allow_patterns)
        if name != "owner/tiny" or (local_files_only and not os.path.isdir(COMMIT)):
            raise ConnectionError
        if not local_files_only and "tokenizer.json" in allow_patterns:
            asked.append(revision)
            write_encoder(COMMIT)
        return COMMIT

    asked = []
    client = SimpleNamespace(snapshot_download=snapshot_download, __spec__=object())
    errors = SimpleNamespace(RepositoryNotFoundError=KeyError, RevisionNotFoundError=KeyError)
    monkeypatch.setitem(sys.modules, "huggingface_hub", client)
    monkeypatch.setitem(sys.modules, "huggingface_hub.errors", errors)
    forget_encoders()
    return asked


@pytest.mark.parametrize(
    ("stated", "pool"),
    [
        ({}, lambda rows: rows.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda rows: rows[0]),
        ({"pooling_mode": "max"}, lambda rows: rows.max(0)),
        ({"pooling_mode_lasttoken": True}, lambda rows: rows[-1]),
        ({"pooling_mode": ["weightedmean"]}, lambda rows: np.average(rows, 0, np.arange(1, len(rows) + 1))),
    ],
)
def test_texts_are_pooled_as_the_model_says_and_padding_counts_for_nothing(stated, pool):
    encoder = open_encoder(write_encoder(settings={"1_Pooling/config.json": stated}))
    found = encoder.text_vectors(["Good ab", "", "lyon"])
    expected = [unit(pool(rows)) for rows in (marked("good", "a", "##b"), marked(), marked("lyon"))]
    assert found.dtype == np.float32
    assert found == pytest.approx(np.array(expected), abs=1e-6)
    assert encoder.text_vectors([]).shape == (0, WIDTH)


def test_a_network_that_pools_by_itself_is_followed():
    encoder = open_encoder(write_encoder(outputs=["sentence_embedding"]))
    assert encoder.text_vectors(["lyon"])[0] == pytest.approx(-unit(marked("lyon").mean(0)), abs=1e-6)
    with pytest.raises(ValueError, match="one for each word"):
        encoder.word_vectors([["lyon"]])


@pytest.mark.parametrize(
    ("settings", "length"),
    [
        ({}, 64),
        ({"tokenizer_config.json": {"model_max_length": 80}}, 80),
        ({"tokenizer_config.json": {"model_max_length": 10**30}}, 64),
        (
            {
                "config.json": {"_name_or_path": "sentence-transformers/all-MiniLM-L6-v2"},
                "tokenizer_config.json": {"model_max_length": 512},
            },
            256,
        ),
        ({"sentence_bert_config.json": {"max_seq_length": 10}}, 10),
        ({"config.json": {"max_position_embeddings": 12}}, 12),
    ],
)
def test_a_long_text_is_cut_at_the_models_length_with_a_note(settings, length):
    encoder = open_encoder(write_encoder(settings=settings))
    notes = Notes()
    fitting = encoder.text_vectors(["good " * (length - 3) + "lyon"], notes=notes)
    assert not list(notes)
    cut = encoder.text_vectors(["good " * (length - 3) + "lyon bad"], notes=notes, place=Place(column="memo"))
    assert cut == pytest.approx(fitting)
    assert f"the {length - 2} word pieces" in Words("en").notes(notes)[0]


def test_a_words_vector_is_the_mean_of_its_pieces_in_context():
    encoder = open_encoder(write_encoder())
    found = encoder.word_vectors([["Lyon", "\u200b", "ab"], [], ["bad"]])
    rows = marked("lyon", "a", "##b")
    expected = [unit(rows[1]), np.zeros(WIDTH), unit(rows[2] + rows[3]), unit(marked("bad")[1])]
    assert found == pytest.approx(np.array(expected), abs=1e-6)
    odd = encoder.word_vectors([["\ud800", "\0", "é" * 9_999, unicodedata.normalize("NFD", "é" * 9_999)]])
    assert np.array_equal(odd[2], odd[3])


def test_a_long_sentence_is_read_in_windows():
    encoder = open_encoder(write_encoder(length=8))
    notes = Notes()
    words = ["lyon"] * 5 + ["ab", "good"]
    found = encoder.word_vectors([words], notes=notes)
    assert found == pytest.approx(encoder.word_vectors([words[:5], words[5:]]))
    assert [note.kind for note in notes] == ["sentences_windowed"]


def test_each_text_is_encoded_once_in_batches_of_similar_length_with_progress(batches, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr("rosenblatt.vectors.encoder._PIECES_PER_ROUND", 1_024)

    @contextmanager
    def progress(title, total):
        yield lambda done, status: shares.append(done / total)

    folder = write_encoder()
    shares = []
    texts = [f"{'a ' * (n * 7 % 40)}{n}" for n in range(200)]
    open_encoder(folder)
    batches.clear()
    first = open_encoder(folder).text_vectors(texts * 2, progress)
    first[0] = 0  # a caller's array is its own
    again = open_encoder(folder).text_vectors(texts[::-1], progress)
    lengths = sum(batches, [])
    assert np.array_equal(again[::-1], first[200:])
    assert len(lengths) == 200
    assert lengths == sorted(lengths)
    assert len(batches) > len(shares) > 3
    assert shares[-1] == 1


def test_the_cache_is_bounded_and_keeps_what_was_used_last(batches, monkeypatch):
    encoder = open_encoder(write_encoder())
    monkeypatch.setattr(cache, "CACHE_BYTES", 800)  # room for two
    batches.clear()
    for text in ("a", "bb", "a", "ccc", "a", "bb"):
        encoder.text_vectors([text])
    assert batches == [[3], [4], [5], [4]]
    assert len(encoder.text_vectors(list("defghij"))) == 7


def test_a_record_reopens_its_encoder_and_refuses_another():
    record = open_encoder(write_encoder(settings={"1_Pooling/config.json": {"pooling_mode": "cls"}})).record
    assert stored.unpack(EncoderRecord, stored.pack(record), "encoder") == record
    shutil.move("encoder", "moved")
    shutil.rmtree("moved/1_Pooling")
    forget_encoders()
    with pytest.raises(ValueError, match="no longer there"):
        reopen(record)
    assert reopen(record, "moved").text_vectors(["a"])[0] == pytest.approx(unit(marked("a")[0]))
    for change in ({"seed": 1}, {"length": 63}):
        forget_encoders()
        write_encoder(**change)
        with pytest.raises(ValueError, match="differ"):
            reopen(record)
    for forged in ({"width": 0}, {"pooling": "x"}, {"revision": "../x"}, {"length": 2**40}):
        assert not replace(record, **forged).is_sound()


def test_only_a_name_that_the_user_gives_is_downloaded(hub):
    record = open_encoder("owner/tiny").record
    assert (record.name, record.revision, hub) == ("owner/tiny", COMMIT, [None])
    forget_encoders()
    assert reopen(record).record == record
    forget_encoders()
    shutil.rmtree(COMMIT)
    with pytest.raises(ValueError, match="give --vectors owner/tiny"):
        reopen(record)
    assert hub == [None]
    assert reopen(record, "owner/tiny").record == record
    assert hub == [None, COMMIT]
    with pytest.raises(ValueError, match="Check the name and the network"):
        open_encoder("owner/other")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda: shutil.rmtree("encoder"), "neither a folder"),
        (lambda: os.remove("encoder/tokenizer.json"), "has no tokenizer.json"),
        (lambda: os.remove("encoder/model.onnx"), "has no model.onnx"),
        (lambda: Path("encoder/model.onnx").write_text("version https"), "model.onnx cannot be read"),
        (lambda: Path("encoder/tokenizer.json").write_text("{}"), "tokenizer.json cannot be read"),
        (lambda: Path("encoder/config.json").write_text("["), "config.json cannot be read"),
        (lambda: write_encoder(outputs=["logits"]), "not a text encoder"),
        (
            lambda: write_encoder(settings={"1_Pooling/config.json": {"pooling_mode": ["cls", "max"]}}),
            "pools",
        ),
    ],
)
def test_a_faulty_folder_is_refused_with_its_cause(damage, cause):
    write_encoder()
    damage()
    with pytest.raises(ValueError, match=cause):
        open_encoder("encoder")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(files, "find_spec", lambda name: name != "tokenizers")
    with pytest.raises(ValueError, match="pip install huggingface_hub tokenizers onnxruntime"):
        open_encoder(write_encoder())


def test_importing_loads_no_package_of_the_extra():
    program = "import sys, rosenblatt.vectors.opening; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.split()
    assert "rosenblatt.vectors.record" in loaded
    assert not {"onnxruntime", "tokenizers", "huggingface_hub", "numba"} & set(loaded)


@pytest.mark.skipif(
    not os.environ.get("ROSENBLATT_ENCODER"), reason="set ROSENBLATT_ENCODER to a real encoder"
)
def test_a_real_encoder_knows_what_few_labels_cannot_teach():
    encoder = open_encoder(name := os.environ["ROSENBLATT_ENCODER"])
    asked, alike, other = encoder.text_vectors(["I lost my card", "My card is missing", "I lost weight"])
    assert asked @ alike > asked @ other + 0.2
    animals = "dog cat horse sheep rabbit tiger wolf"
    tools = "hammer knife drill wrench shovel chisel pliers"
    pairs = [pair for both in zip(animals.split(), tools.split()) for pair in zip(both, ("ANIMAL", "TOOL"))]
    sentences = [["the", word] for word, _ in pairs]
    tags = [["O", tag] for _, tag in pairs]
    tagger = Tagger(vectors=name).fit(sentences[:8], tags[:8])
    forget_encoders()
    assert (
        tagger.predict(sentences[8:])
        == tags[8:]
        != Tagger().fit(sentences[:8], tags[:8]).predict(sentences[8:])
    )
