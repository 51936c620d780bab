"""From a large file to a saved model, whole process."""

import json
import pickle
import sys
import tempfile
from pathlib import Path

import peers
import text_files
from harness import ROSENBLATT, process, race, ratio, table

PEER = [sys.executable, peers.__file__]
HEADER = ["", "time", "ratio", "peak memory", "held-out accuracy"]


def accuracy(model, test):
    return json.loads(process(*ROSENBLATT, "evaluate", model, test, "--json").out)["accuracy"]


def line(name, timing, ours, score):
    return [
        name,
        timing,
        "" if timing is ours else ratio(timing, ours),
        f"{timing.result.peak_mb:,.0f} MB",
        f"{score:.1%}",
    ]


def against_peers(folder):
    from vowpalwabbit import Workspace

    train = text_files.libsvm(folder / "train", 10**9, 0, folder / "train.vw")
    test = text_files.libsvm(folder / "test", 10**7, 1, folder / "test.vw")
    process(*ROSENBLATT, "train", test, "--memory", "4MB")
    command = *ROSENBLATT, "train", train, "--epochs", 5, "-o", folder / "ours"
    ours, default, vowpal, learn = race(
        lambda: process(*command, "--holdout", 0),
        lambda: process(*command),
        lambda: process(*PEER, "vowpal", folder / "train.vw", folder / "vowpal"),
        lambda: process(*PEER, "sparse", train, folder / "learn"),
        repeats=3,
    )
    model, lines = (
        Workspace(f"--quiet -t -i {folder / 'vowpal'}"),
        (folder / "test.vw").read_text().splitlines(),
    )
    right = sum((model.predict(text) > 0) == text.startswith("1") for text in lines)
    our_score = accuracy(folder / "ours", test)  # the trial does not change the weights
    their_score = pickle.loads((folder / "learn").read_bytes()).score(*peers.read_sparse(test))
    rows = [
        line(name, timing, ours, score) + ["" if timing in (ours, default) else ratio(timing, default)]
        for name, timing, score in (
            ("ours, `--holdout 0`", ours, our_score),
            ("ours, with the default trial fit", default, our_score),
            ("Vowpal Wabbit", vowpal, right / len(lines)),
            ("scikit-learn", learn, their_score),
        )
    ]
    return table(["1 GB", *HEADER[1:], "ratio to our default"], rows)


def streams(folder):
    rows = []
    for kind, write, size in (
        ("LIBSVM", text_files.libsvm, 4 * 10**9),
        ("CSV", text_files.adult_like, 19_000_000),
    ):
        for share in (10, 1):
            path = write(folder / "stream", size // share)
            command = *ROSENBLATT, "train", path, "--memory", "256MB", "-o", folder / "model", "--json"
            (timing,) = race(lambda command=command: process(*command), repeats=1)
            name, _, _, *rest = line(
                f"{kind}, {path.stat().st_size / 1e9:.1f} GB",
                timing,
                timing,
                json.loads(timing.result.out)["accuracy"],
            )
            rows.append([name, timing, *rest])
    return table(["file", "time", *HEADER[3:]], rows)


def run(data):
    results = {}
    for name, part in (("peers", against_peers), ("streams", streams)):
        with tempfile.TemporaryDirectory() as folder:
            results[name] = part(Path(folder))
    return results
