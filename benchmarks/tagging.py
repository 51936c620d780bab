"""The tagger beside NLTK's and CRFsuite, and its accuracy on the public corpora."""

import json
import random
import re
import tempfile
import unicodedata
from pathlib import Path

import pycrfsuite
from harness import ROSENBLATT, process, race, ratio, table
from nltk.tag.perceptron import PerceptronTagger

from rosenblatt import Tagger
from rosenblatt.formats.conll import Corpus

EWT = "ud_english_ewt/en_ewt-ud-{}.conllu.gz"
KOREAN = "ud_korean_gsd/ko_gsd-ud-train.conllu.gz", "ud_korean_gsd/ko_gsd-ud-test.conllu"
CORPORA = [
    ("English-EWT UPOS", EWT.format("train"), EWT.format("test"), "upos", "93.6 / 94.7 / 94.4"),
    ("English-EWT XPOS", EWT.format("train"), EWT.format("test"), "xpos", "93.1 / 94.4 / 93.9"),
    ("Korean-GSD UPOS", *KOREAN, "upos", "85.6 / 94.3 / 93.7"),
    ("Korean-GSD XPOS", *KOREAN, "xpos", "- / - / 81.9"),
    (
        "Danish-DDT entity F1",
        "uner_danish_ddt/da_ddt-ud-train.iob2.gz",
        "uner_danish_ddt/da_ddt-ud-test.iob2",
        3,
        "62.9 / 69.4 / -",
    ),
    ("WNUT-17 entity F1", "wnut17/wnut17train.conll", "wnut17/emerging.test.annotated", 2, "10.7 / 17.7 / -"),
]


def crf_features(words):
    """The same features as our default templates, as a user of CRFsuite would write them."""
    lower = ["<s>"] * 2 + [unicodedata.normalize("NFD", word).lower() for word in words] + ["</s>"] * 2
    shapes = [
        "<s>",
        *(re.sub(r"\d+", "d", re.sub("[A-Z]+", "X", re.sub("[a-z]+", "x", w))) for w in words),
        "</s>",
    ]
    items = []
    for i, word in enumerate(words):
        far_left, left, own, right, far_right = lower[i : i + 5]
        before, shape, after = shapes[i : i + 3]
        item = [
            "bias",
            "w=" + word,
            "l=" + own,
            "-2=" + far_left,
            "-1=" + left,
            "+1=" + right,
            "+2=" + far_right,
        ]
        item += ["s=" + own[-n:] for n in range(1, min(7, len(own)) + 1)]
        item += ["p=" + own[:n] for n in range(1, min(5, len(own)) + 1)]
        item += ["h-=" + before, "h=" + shape, "h+=" + after, f"hhh={before} {shape} {after}"]
        item += ["-s2=" + left[-2:], "-s3=" + left[-3:], "+s2=" + right[-2:], "+s3=" + right[-3:]]
        items.append([*item, f"-b={left} {own}", f"+b={own} {right}"])
    return items


def speed(data, folder):
    def read(part):
        return zip(*Corpus(data / EWT.format(part), None, None).tagged(1, 3))

    (words, tags), (text, truth) = read("train"), read("test")

    def train_nltk():
        random.seed(0)
        tagger = PerceptronTagger(load=False)
        tagger.train([list(zip(*pair)) for pair in zip(words, tags)], nr_iter=5)
        return tagger

    def train_crf():
        trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10}, verbose=False)
        for sentence, own in zip(words, tags):
            trainer.append(crf_features(sentence), own)
        trainer.train(str(folder / "crf"))

    Tagger().fit(words[:9], tags[:9]).tag(["compile"])
    trained = race(lambda: Tagger().fit(words, tags), train_nltk, train_crf, repeats=3)
    ours, nltk, crf = trained[0].result, trained[1].result, pycrfsuite.Tagger()
    crf.open(str(folder / "crf"))
    for part, content in (
        ("weights", nltk.model.weights),
        ("tagdict", nltk.tagdict),
        ("classes", list(nltk.classes)),
    ):
        (folder / f"averaged_perceptron_tagger_eng.{part}.json").write_text(json.dumps(content))
    imported = Tagger.from_nltk(folder)
    imported.tag(["compile"])
    # None of the taggers keeps anything between calls, so each repeat meets the text as new.
    batch, by_nltk, by_crf, single, converted = race(
        lambda: ours.predict(text),
        lambda: [[tag for _, tag in nltk.tag(sentence)] for sentence in text],
        lambda: [crf.tag(crf_features(sentence)) for sentence in text],
        lambda: [ours.tag(sentence) for sentence in text],
        lambda: imported.predict(text),
        repeats=7,
    )
    assert converted.result == by_nltk.result

    def accuracy(timing):
        right = [a == b for pair in zip(truth, timing.result) for a, b in zip(*pair)]
        return f"{sum(right) / len(right):.1%}"

    rows = [
        [
            "training: 15, 5 and 10 passes",
            *trained,
            ratio(trained[1], trained[0]),
            ratio(trained[2], trained[0]),
        ],
        ["`predict` on 25,096 tokens", batch, by_nltk, by_crf, ratio(by_nltk, batch), ratio(by_crf, batch)],
        ["`tag`, a sentence a call", single, by_nltk, by_crf, ratio(by_nltk, single), ratio(by_crf, single)],
        ["NLTK's own model, imported", converted, by_nltk, "", ratio(by_nltk, converted), ""],
        ["accuracy", accuracy(batch), accuracy(by_nltk), accuracy(by_crf), "", ""],
    ]
    return table(["English-EWT UPOS", "ours", "NLTK", "CRFsuite", "vs NLTK", "vs CRFsuite"], rows)


def accuracy_table(data, folder):
    rows, model = [], folder / "tagger.model"
    for name, train, test, column, peers in CORPORA:
        run = process(
            *ROSENBLATT, "tagger", "train", data / train, "--column", column, "--compact", "-o", model
        )
        scores = json.loads(process(*ROSENBLATT, "tagger", "evaluate", model, data / test, "--json").out)
        merit = scores["accuracy"] if scores["f1"] is None else scores["f1"]
        rows.append(
            [
                name,
                f"{100 * merit:.2f}",
                peers,
                f"{run.peak_mb:,.0f} MB",
                f"{model.stat().st_size / 1e6:.1f} MB",
            ]
        )
    return table(
        ["test file", "ours", "NLTK / CRFsuite / UDPipe 1", "peak in training", "compact file"], rows
    )


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        return {
            "tagger-speed": speed(data, Path(folder)),
            "tagger-accuracy": accuracy_table(data, Path(folder)),
        }
