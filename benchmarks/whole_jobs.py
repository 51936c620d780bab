"""``rosenblatt train`` as a whole process, beside a script that does the same job with LightGBM."""

import json
import sys
import tempfile
from pathlib import Path

import peers
import text_files
from harness import ROSENBLATT, process, race, table

HEADER = ["work", "ours", "the script", "ratio", "held-out accuracy", "peak memory, MB"]
AUTO = ("--algorithm", "auto")


def train(path, *flags, cache=None):
    env = {"NUMBA_CACHE_DIR": cache} if cache else None
    return process(*ROSENBLATT, "train", path, *flags, "-o", path.with_suffix(".model"), "--json", env=env)


def train_with_no_kernels(path, *flags):
    with tempfile.TemporaryDirectory() as cache:
        return train(path, *flags, cache=cache)


def beside_script(work, path, *flags, run=train, repeats=3):
    ours, theirs = race(
        lambda: run(path, *flags),
        lambda: process(sys.executable, peers.__file__, "boosting", path, path.with_suffix(".pickle")),
        repeats=repeats,
    )
    our_accuracy = json.loads(ours.result.out)["accuracy"]
    return [
        work,
        ours,
        theirs,
        f"{theirs.median / ours.median:.2f}×",
        f"{our_accuracy:.1%} / {float(theirs.result.out):.1%}",
        f"{ours.result.peak_mb:,.0f} / {theirs.result.peak_mb:,.0f}",
    ]


def long_texts(folder):
    path = text_files.long_texts(folder / "texts.csv", 1_000, seed=1)
    auto, logistic = race(
        lambda: train(path, *AUTO), lambda: train(path, "--algorithm", "logistic"), repeats=3, warm=True
    )
    return f"\nOn 1,000 texts of 300 words, `auto` takes {auto} and `logistic` {logistic}.\n"


def jobs(folder):
    small, medium, large = (
        text_files.adult_like(folder / f"{rows}.csv", rows, seed=rows) for rows in (10_000, 400_000, 10**6)
    )
    tangled = text_files.tangled(folder / "tangled.csv", 400_000, seed=1)
    train(small)  # these two compile the kernels
    train(text_files.tangled(folder / "few.csv", 5_000), *AUTO)
    return [
        beside_script("no flag, 10,000 rows", small, repeats=7),
        beside_script("no flag, 400,000 rows", medium),
        beside_script("no flag, 1,000,000 rows", large),
        beside_script("`auto`, 400,000 tangled rows", tangled, *AUTO),
        beside_script("`auto`, 1,000,000 rows", large, *AUTO),
        beside_script("no flag, 10,000 rows, no kernel compiled", small, run=train_with_no_kernels),
        beside_script("`auto`, 10,000 rows, no kernel compiled", small, *AUTO, run=train_with_no_kernels),
    ]


def run(data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        return {"whole-jobs": table(HEADER, jobs(folder)) + long_texts(folder)}
