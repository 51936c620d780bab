"""Damaged input gives a result or a clear error.

Kernels run with bounds checks. Set FUZZ_ROUNDS for a longer run.
"""

import os
import random
import warnings
from pathlib import Path

import numpy as np
import pytest
from samples import customers, write_csv

from rosenblatt import TableClassifier, TableRegressor, load
from rosenblatt.cli import run
from rosenblatt.formats import model_file

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))
SAVED = Path(__file__).parent / "saved"
PIECES = [
    *' \t\n\r,;|":#-+.eE%$0179\0',
    "\n\n",
    "1e999",
    "qid:",
    "합계",
    "NA",
    "1,5",
    "9" * 25,
    "\ufeff",
    "{",
    "1/0",
    "2024-13-01",
]
SEEDS = {
    "libsvm": (
        "+1 qid:1 1:0.5 3:1e-3 # c\n-1 2:12345678901234567890 4:-2\n" * 3,
        ["train t -o m", "predict m t"],
    ),
    "table": (
        "Title\n" + "\n".join(map(",".join, customers(12))) + "\nTotal,1,2,,,\n",
        ["train t -o m", "predict m t --explain", "evaluate m t"],
    ),
    "lesson": (
        "x1;x2;y\n1;2,5;+1\n1/3;-1;-1\n",
        ["trace t --max-iter 9 --explain --pocket", "check worksheet t"],
    ),
    "answers": (
        'epoch,row,score,update,w,b\n1,1,0,update,"(1, 2)",1\n1,2,1,update,same,0\n',
        ["check worksheet t"],
    ),
    "json": (
        '{"a": 1.5, "b": {"c": "x"}, "y": 0}\n{"a": null, "b": {"c": [1]}, "y": 1}\n',
        ["train t -o m", "predict m t --json"],
    ),
    "array": (
        '[{"a": 1, "b": "x", "y": 0},\n {"a": 2.5, "b": null, "y": 1}]',
        ["train t -o m", "export m -o m.sql"],
    ),
    "fasttext": ("__label__a good 좋아 day\n__label__b bad day\n" * 2, ["train t -o m", "predict m t"]),
    "dual": (
        "epoch,row,x1,x2,y,score,y·s,update,α1,α2,α3,α4,b\n1,1,1,2,+1,0,0,update,1,0,0,0,2026-01-01\n",
        [
            "check worksheet t --algorithm dual",
            "check worksheet t --zero-one",
            "check worksheet t --algorithm adaline-batch",
        ],
    ),
    "lexicon": (
        "New York\tcity\nowls\tbird\n# c\n",
        ["tagger train corpus --lexicon t -o m --epochs 1", "tagger tag m t --raw"],
    ),
    "slashes": (
        "The/DET owl/N hunts/V ./P\nMice/N hide/V 1/2/NUM\n",
        ["tagger train t -o m --epochs 1", "tagger evaluate m t"],
    ),
    "plus": (
        "# global.columns = ID FORM UPOS NE\n# text = a b.\n1\ta\tX\tPER-B\n2\tb\tY\tPER-I\n3\t.\t_\tO\n\n",
        ["tagger train t -o m --epochs 1", "tagger evaluate m t --raw", "tagger score t t"],
    ),
    "scored": ("a X B-P B-P\nb X E-P O\n\nc X S-L S-L\n", ["tagger score t"]),
    "columns": (
        "# c\n1\ta\tB-X\n2\t#\tI-X\n\n1\tb\tO\n",
        ["tagger train t -o m --epochs 1", "tagger tag m t", "tagger evaluate m t"],
    ),
    "conllu": (
        "# c\n1-2\tab" + "\t_" * 8 + "\n1\ta" + "\tX" * 8 + "\n2\tb" + "\tY" * 8 + "\n\n",
        ["tagger train t -o m --epochs 1", "tagger tag m t"],
    ),
}


@pytest.mark.parametrize("kind", SEEDS)
def test_damaged_files(kind, capfdbinary):
    text, lines = SEEDS[kind]
    statuses = set()
    Path("corpus").write_text("owls\tN\nhunt\tV\n")
    for seed in range(ROUNDS):
        dice, data = random.Random(seed), bytearray(text.encode())
        for _ in range(dice.randint(0, 4)):
            at = dice.randrange(len(data) + 1)
            data[at : at + dice.choice([0, 0, 1, 3, 40])] = dice.choice(PIECES).encode() * dice.randint(0, 2)
        Path("t").write_bytes(data)
        for line in lines:
            statuses.add(status := run(line.split()))
            message = capfdbinary.readouterr().err.decode().strip()
            # Our messages are sentences; one that leaks from a library seldom is.
            assert status == 0 or message.endswith((".", "?", ",")), (bytes(data), line, message)
    assert statuses == {0, 2}


def leaves(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(value, dict | list):
            yield from leaves(value)


FORGED = {
    1: ["averaged", "table", "libsvm", "tagger", "compact", "nltk"],
    2: ["kernel", "kernel-sparse", "elasticnet", "half-life", "curves", "pairs", "text", "early", "tagger",
        "splitter"],
    3: ["logistic", "logistic-pairs", "amount", "multilayer", "blend", "recent"],
}  # fmt: skip


@pytest.mark.parametrize("name", [f"version-{n}/{name}" for n, names in FORGED.items() for name in names])
def test_forged_metadata_with_a_right_checksum(name):
    write_csv(
        "t",
        [
            [*row, "note", "a", "b"] if n == 0 else [*row, "good", "1", "p"]
            for n, row in enumerate(customers(5))
        ],
    )
    refused = 0
    for seed in range(ROUNDS):
        dice = random.Random(seed)
        with model_file.reading(SAVED / f"{name}.model") as (kind, content, version):
            pass
        parent, key = dice.choice(list(leaves(content)))
        forged = [None, -1, 2**70, 1e308, "x", [], {}, True, np.zeros(3)]
        if isinstance(old := parent[key], np.ndarray):
            forged += [
                old[:-1],
                old[::-1],
                old[None],
                old + 99,
                old * 0,
                old.astype(np.int64),
                old.astype(np.float16),
            ] * 3
        parent[key] = dice.choice(forged)
        model_file.write("m", kind, content, version)
        with warnings.catch_warnings(action="ignore"):
            try:
                model = load("m")
                if kind == "tagger":
                    model.confidence([["the", "mars"]])
                    model.annotate("Ann left Lyon, alas.")
                    model.partial_fit([["the", "new"]], [["DET", "X"]])
                elif not isinstance(model, TableClassifier | TableRegressor):
                    model.partial_fit(
                        np.ones((2, model.n_features_in_)), model.predict(np.ones((2, model.n_features_in_)))
                    )
            except ValueError:
                refused += 1
            lines = "inspect m", "predict m t --explain", "export m -o m.sql"
            assert {run(line.split()) for line in lines} <= {0, 2}
    assert refused
