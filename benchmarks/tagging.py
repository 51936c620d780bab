"""The tagger beside NLTK's and CRFsuite, and its accuracy on the public corpora."""

import gzip
import json
import random
import re
import tempfile
import unicodedata
from pathlib import Path

import pycrfsuite
from harness import ROSENBLATT, process, race, ratio, table
from nltk.tag.perceptron import PerceptronTagger
from nltk.tokenize import TreebankWordTokenizer

from rosenblatt import Tagger, load, read_corpus

EWT = "ud_english_ewt/en_ewt-ud-{}.conllu.gz"
KOREAN = "ud_korean_gsd/ko_gsd-ud-train.conllu.gz", "ud_korean_gsd/ko_gsd-ud-test.conllu"
CORPORA = [
    ("English-EWT UPOS", EWT.format("train"), EWT.format("test"), "upos", "94.4"),
    ("English-EWT XPOS", EWT.format("train"), EWT.format("test"), "xpos", "93.9"),
    ("Korean-GSD UPOS", *KOREAN, "upos", "93.7"),
    ("Korean-GSD XPOS", *KOREAN, "xpos", "81.9"),
    (
        "Danish-DDT entity F1",
        "uner_danish_ddt/da_ddt-ud-train.iob2.gz",
        "uner_danish_ddt/da_ddt-ud-test.iob2",
        3,
        "-",
    ),
    ("WNUT-17 entity F1", "wnut17/wnut17train.conll", "wnut17/emerging.test.annotated", 2, "-"),
    (
        "CoNLL-2000 chunk F1, `--feature-column 2`",
        "conll2000/train.txt.gz",
        "conll2000/test.txt.gz",
        3,
        "-",
    ),
]
UDPIPE_RAW = {"English-EWT UPOS": (98.9, 77.4, 93.3), "Korean-GSD UPOS": (99.9, 93.9, 93.6)}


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


def written(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [line.removeprefix("# text = ").strip() for line in file if line.startswith("# text = ")]


def speed(data, folder):
    def read(part):
        return read_corpus(data / EWT.format(part))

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
    process(*ROSENBLATT, "tagger", "train", data / EWT.format("train"), "-o", folder / "splits")
    splits, lines, tokenizer = (
        load(folder / "splits"),
        written(data / EWT.format("test")),
        TreebankWordTokenizer(),
    )
    raw = " ".join(lines)
    splits.annotate(raw), ours.annotate(raw)
    learned, by_rules, treebank = race(
        lambda: splits.annotate(raw),
        lambda: ours.annotate(raw),
        lambda: [nltk.tag(tokenizer.tokenize(line)) for line in lines],
        repeats=7,
    )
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

    pairs = list(zip(text, truth))[:500]
    (alternating,) = race(
        lambda: [(splits.tag(own), splits.partial_fit([own], [true])) for own, true in pairs],
        calls=len(pairs),
        warm=True,
    )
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
        ["`annotate`, learned splitting", learned, treebank, "", ratio(treebank, learned), ""],
        ["`annotate`, by rules", by_rules, treebank, "", ratio(treebank, by_rules), ""],
        ["`tag` and `partial_fit` in turn, a sentence", alternating, "", "", "", ""],
        ["accuracy", accuracy(batch), accuracy(by_nltk), accuracy(by_crf), "", ""],
    ]
    return table(["English-EWT UPOS", "ours", "NLTK", "CRFsuite", "vs NLTK", "vs CRFsuite"], rows)


def accuracy_table(data, folder):
    rows, raw, model = [], [], folder / "tagger.model"
    for name, train, test, column, peers in CORPORA:
        more = ["--feature-column", 2] if "--feature-column" in name else []
        run = process(
            *ROSENBLATT, "tagger", "train", data / train, *more, "--column", column, "--compact", "-o", model
        )
        scores = json.loads(process(*ROSENBLATT, "tagger", "evaluate", model, data / test, "--json").out)
        if name in UDPIPE_RAW:
            own = json.loads(
                process(*ROSENBLATT, "tagger", "evaluate", model, data / test, "--raw", "--json").out
            )
            parts = zip(("tokens", "sentences", "tags"), UDPIPE_RAW[name])
            raw.append([name, *(f"{100 * own[part]['f1']:.2f} / {peer}" for part, peer in parts)])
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
    header = ["test file", "ours", "UDPipe 1", "peak in training", "compact file"]
    return {
        "tagger-accuracy": table(header, rows),
        "tagger-raw": table(["test file", "tokens", "sentences", "tags"], raw),
    }


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        return {
            "tagger-speed": speed(data, Path(folder)),
            **accuracy_table(data, Path(folder)),
        }
