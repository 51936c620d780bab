"""Encoding beside ONNX Runtime alone, and what a pretrained encoder adds to text and to the tagger."""

import csv
import gzip
import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import ROSENBLATT, process, race, table

from rosenblatt import TableClassifier
from rosenblatt.vectors import files
from rosenblatt.vectors.opening import open_encoder

ENCODER = os.environ.get("ROSENBLATT_ENCODER", "Xenova/all-MiniLM-L6-v2")
CORPORA = [
    ("WNUT-17 entity F1", "wnut17/wnut17train.conll", "wnut17/emerging.test.annotated"),
    ("English-EWT UPOS", *(f"ud_english_ewt/en_ewt-ud-{part}.conllu.gz" for part in ("train", "test"))),
]
REPEATS, MESSAGES = 5, 1_500


def speed(data):
    """Each repeat encodes messages that are new, and ONNX Runtime then runs the same batches alone."""
    with gzip.open(data / "banking77/train.csv.gz", "rt", encoding="utf-8", newline="") as file:
        texts = list(dict.fromkeys(row["text"] for row in csv.DictReader(file)))
    encoder, batches = open_encoder(ENCODER), []
    network, samples = encoder.network, (texts[n::REPEATS][:MESSAGES] for n in range(REPEATS))
    make_inputs = network.inputs

    def recorded(rows):
        inputs = make_inputs(rows)
        batches.append(inputs)
        return inputs

    import onnxruntime  # only now, when opening the encoder has turned its telemetry off

    found = files.on_hub(ENCODER, None, False) if files.is_hub_name(ENCODER) else files.in_folder(ENCODER)
    session = onnxruntime.InferenceSession(found.network)  # with its own threads

    def alone():
        while batches:
            session.run([network.piece_output], batches.pop())

    network.inputs = recorded
    ours, runtime = race(lambda: encoder.text_vectors(next(samples)), alone, repeats=REPEATS)
    row = [f"{MESSAGES:,} banking77 messages", ours, runtime, f"{ours.median / runtime.median:.2f}"]
    return table([ENCODER, "from text to vectors", "ONNX Runtime alone", "ratio"], [row])


def accuracy(data, model):
    rows = []
    for name, train, test in CORPORA:
        rows.append([name])
        for flags in ([], ["--vectors", ENCODER]):
            command = [*ROSENBLATT, "tagger", "train", data / train, *flags, "-o", model]
            (training,) = race(lambda command=command: process(*command), repeats=1)
            scores = json.loads(process(*ROSENBLATT, "tagger", "evaluate", model, data / test, "--json").out)
            merit = scores["accuracy"] if scores["f1"] is None else scores["f1"]
            rows[-1] += [f"{100 * merit:.2f}", f"{training}, {training.result.peak_mb:,.0f} MB"]
    return table(["test file", "without vectors", "training", "with vectors", "training"], rows)


def few_labels(data):
    """banking77's test accuracy from a few labelled messages of each class (three samples), and from all."""
    train, test = (pd.read_csv(data / f"banking77/{part}.csv.gz") for part in ("train", "test"))
    label, rows = train.columns[-1], []
    for count in (5, 10, None):
        samples = (
            [train.groupby(label).sample(count, random_state=seed) for seed in range(3)] if count else [train]
        )
        rows.append([count or "all"])
        for vectors in (None, ENCODER):
            models = (
                TableClassifier(vectors=vectors).fit(sample[["text"]], sample[label]) for sample in samples
            )
            rows[-1].append(f"{np.mean([model.score(test[['text']], test[label]) for model in models]):.2%}")
    header = ["labels for each class", "n-grams", "with `--vectors`"]
    return table(header, rows)


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        return {
            "vectors-speed": speed(data),
            "vectors-text": few_labels(data),
            "vectors-tagger": accuracy(data, Path(folder, "tagger.model")),
        }
