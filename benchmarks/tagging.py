"""The tagger beside NLTK's and CRFsuite, and its accuracy on the public corpora."""

import gc
import gzip
import json
import pickle
import random
import re
import sys
import tempfile
import time
import unicodedata
from pathlib import Path

import pycrfsuite
from harness import ROSENBLATT, Timing, process, race, ratio, table
from nltk.tag.perceptron import PerceptronTagger
from nltk.tokenize import TreebankWordTokenizer

from rosenblatt import Tagger, load, read_corpus, save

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
PROCESSES = 7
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
        far_left, left, form, right, far_right = lower[i : i + 5]
        before, shape, after = shapes[i : i + 3]
        item = [
            "bias",
            "w=" + word,
            "l=" + form,
            "-2=" + far_left,
            "-1=" + left,
            "+1=" + right,
            "+2=" + far_right,
        ]
        item += ["s=" + form[-n:] for n in range(1, min(7, len(form)) + 1)]
        item += ["p=" + form[:n] for n in range(1, min(5, len(form)) + 1)]
        item += ["h-=" + before, "h=" + shape, "h+=" + after, f"hhh={before} {shape} {after}"]
        item += ["-s2=" + left[-2:], "-s3=" + left[-3:], "+s2=" + right[-2:], "+s3=" + right[-3:]]
        items.append([*item, f"-b={left} {form}", f"+b={form} {right}"])
    return items


def written(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [line.removeprefix("# text = ").strip() for line in file if line.startswith("# text = ")]


def contender(name, folder):
    """Load one tagger, and return a function that tags the ``sentences`` or ``lines`` of a sample."""
    if name in ("nltk", "treebank"):
        nltk, tokenizer = pickle.loads((folder / "nltk").read_bytes()), TreebankWordTokenizer()
        if name == "treebank":
            return lambda sample: [nltk.tag(tokenizer.tokenize(line)) for line in sample["lines"]]
        return lambda sample: [[tag for _, tag in nltk.tag(words)] for words in sample["sentences"]]
    if name == "crf":
        crf = pycrfsuite.Tagger()
        crf.open(str(folder / "crf"))
        return lambda sample: [crf.tag(crf_features(words)) for words in sample["sentences"]]
    tagger = (
        Tagger.from_nltk(folder)
        if name == "imported"
        else load(folder / ("splits" if name == "learned" else "ours"))
    )
    if name == "single":
        return lambda sample: [tagger.tag(words) for words in sample["sentences"]]
    if name in ("learned", "rules"):
        return lambda sample: tagger.annotate(" ".join(sample["lines"]))
    return lambda sample: tagger.predict(sample["sentences"])


def time_once(name, folder):
    """Run in a process of its own. A few training sentences finish the loading; the test text comes once."""
    tag = contender(name, folder)
    first, test = json.loads((folder / "samples").read_text())
    tag(first)
    gc.collect()  # or a collection of all that was imported would fall into some contenders' times
    start = time.perf_counter()
    result = tag(test)
    print(json.dumps([time.perf_counter() - start, result]))


def in_fresh_processes(folder, *names):
    timings = [Timing([], None) for _ in names]
    for _ in range(PROCESSES):
        for name, timing in zip(names, timings):
            seconds, timing.result = json.loads(process(sys.executable, __file__, name, folder).out)
            timing.seconds.append(seconds)
    return timings


def speed(data, folder):
    train, test = data / EWT.format("train"), data / EWT.format("test")
    (words, tags), (text, truth) = read_corpus(train), read_corpus(test)

    def train_nltk():
        random.seed(0)
        tagger = PerceptronTagger(load=False)
        tagger.train([list(zip(*pair)) for pair in zip(words, tags)], nr_iter=5)
        return tagger

    def train_crf():
        trainer = pycrfsuite.Trainer("ap", {"max_iterations": 10}, verbose=False)
        for sentence, true in zip(words, tags):
            trainer.append(crf_features(sentence), true)
        trainer.train(str(folder / "crf"))

    Tagger().fit(words[:9], tags[:9]).tag(["compile"])
    trained = race(lambda: Tagger().fit(words, tags), train_nltk, train_crf, repeats=3)
    ours, nltk = trained[0].result, trained[1].result
    save(ours, folder / "ours", compact=True)
    (folder / "nltk").write_bytes(pickle.dumps(nltk))
    for part, content in (
        ("weights", nltk.model.weights),
        ("tagdict", nltk.tagdict),
        ("classes", list(nltk.classes)),
    ):
        (folder / f"averaged_perceptron_tagger_eng.{part}.json").write_text(json.dumps(content))
    process(*ROSENBLATT, "tagger", "train", train, "-o", folder / "splits")
    samples = [
        {"sentences": words[:5], "lines": written(train)[:5]},
        {"sentences": text, "lines": written(test)},
    ]
    (folder / "samples").write_text(json.dumps(samples))
    batch, by_nltk, by_crf, single, converted, learned, by_rules, treebank = in_fresh_processes(
        folder, "batch", "nltk", "crf", "single", "imported", "learned", "rules", "treebank"
    )
    assert converted.result == by_nltk.result

    def accuracy(timing):
        right = [a == b for pair in zip(truth, timing.result) for a, b in zip(*pair)]
        return f"{sum(right) / len(right):.1%}"

    def tag_and_learn():
        for sentence, true in next(parts):
            ours.tag(sentence)
            ours.partial_fit([sentence], [true])

    parts = (zip(text[start : start + 300], truth[start : start + 300]) for start in range(0, len(text), 300))
    (alternating,) = race(tag_and_learn, calls=300, warm=True)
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
            units = json.loads(
                process(*ROSENBLATT, "tagger", "evaluate", model, data / test, "--raw", "--json").out
            )
            parts = zip(("tokens", "sentences", "tags"), UDPIPE_RAW[name])
            raw.append([name, *(f"{100 * units[part]['f1']:.2f} / {peer}" for part, peer in parts)])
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


if __name__ == "__main__":
    time_once(sys.argv[1], Path(sys.argv[2]))
