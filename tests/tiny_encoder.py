"""A tiny encoder that needs no network. Words of one group have similar vectors; others are spelled out."""

import hashlib
import json
import string
from pathlib import Path

import numpy as np

WIDTH = 16
GROUPS = {
    "city": ["lyon", "oslo", "kiev", "rome", "bern", "riga", "doha", "baku"],
    "person": ["anna", "omar", "ivan", "mina", "hugo", "zara", "leif", "noor"],
    "praise": ["good", "great", "fine", "superb", "lovely", "splendid"],
    "blame": ["bad", "awful", "poor", "dreadful", "nasty", "lousy"],
}
_SIGNS = string.ascii_lowercase + string.digits + string.punctuation
PIECES = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    *_SIGNS,
    *(f"##{sign}" for sign in _SIGNS),
    *sum(GROUPS.values(), []),
]


def _noise(name):
    """The same numbers on every machine and in every version of NumPy, so the files' hash is too."""
    return np.frombuffer(hashlib.sha256(name.encode()).digest()[:WIDTH], np.int8) / 128


def embeddings(seed=0):
    group_of = {word: group for group, words in GROUPS.items() for word in words}
    rows = [_noise(f"{seed} {group_of.get(p, p)}") + _noise(f"{seed} own {p}") / 4 for p in PIECES]
    return np.array(rows, np.float32)


def piece_vectors(pieces, seed=0):
    """What the network gives for these pieces: each one's embedding, and a quarter of their mean."""
    rows = embeddings(seed)[[PIECES.index(piece) for piece in pieces]]
    return rows + rows.mean(axis=0) / 4


def _network(seed, outputs):
    from onnx import TensorProto, helper, numpy_helper

    steps = [
        ("Gather", ["table", "input_ids"], "rows", {}),
        ("Cast", ["attention_mask"], "flat_mask", {"to": TensorProto.FLOAT}),
        ("Unsqueeze", ["flat_mask", "two"], "mask", {}),
        ("Mul", ["rows", "mask"], "masked", {}),
        ("ReduceSum", ["masked", "one"], "sum", {}),
        ("ReduceSum", ["mask", "one"], "count", {}),
        ("Div", ["sum", "count"], "mean", {}),
        ("Mul", ["mean", "quarter"], "context", {}),
        ("Add", ["rows", "context"], "last_hidden_state", {}),
        ("Squeeze", ["mean", "one"], "logits", {}),
        ("Neg", ["logits"], "sentence_embedding", {}),
    ]
    constants = {
        "table": embeddings(seed),
        "one": np.int64([1]),
        "two": np.int64([2]),
        "quarter": np.float32([0.25]),
    }
    shapes = {
        name: ["text", "piece", WIDTH] if name == "last_hidden_state" else ["text", WIDTH] for name in outputs
    }
    graph = helper.make_graph(
        [helper.make_node(kind, inputs, [output], **more) for kind, inputs, output, more in steps],
        "tiny",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["text", "piece"])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(
        graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]
    ).SerializeToString()


def _tokenizer(length):
    cleaning = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": True}
    spelling = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return {
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": length, "strategy": "LongestFirst", "stride": 0},
        "padding": None,
        "added_tokens": [],
        "normalizer": {"type": "BertNormalizer", **cleaning},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
        "decoder": None,
        "model": {"type": "WordPiece", **spelling, "vocab": {piece: n for n, piece in enumerate(PIECES)}},
    }


def write_encoder(folder="encoder", *, seed=0, length=64, outputs=("last_hidden_state",), settings=None):
    """Write an encoder and return its folder. ``settings`` maps more JSON files to their content."""
    for name, content in {"tokenizer.json": _tokenizer(length), **(settings or {})}.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(json.dumps(content).encode())
    Path(folder, "model.onnx").write_bytes(_network(seed, outputs))
    return str(folder)


def forget_encoders():
    """Leave this process as a new one would be, with no encoder open."""
    from rosenblatt.vectors import opening

    opening._open.clear()
    opening._completed.clear()
    opening._downloaded.cache_clear()
