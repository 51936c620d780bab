"""Run the benchmarks, and write their results between the markers in docs/performance.md and the README."""

import argparse
import compileall
import json
import os
import platform
import re
import warnings
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from harness import table

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs/performance.md"
PARTS = {
    "accuracy": "accuracy",
    "readable": "readable",
    "stated": "stated_scores",
    "jobs": "whole_jobs",
    "amounts": "amounts",
    "forecasts": "forecasts",
    "neurons": "neurons",
    "networks": "networks",
    "vectors": "vectors",
    "labels": "several_labels",
    "unrelated": "unrelated",
    "fit": "fitting",
    "family": "family",
    "calls": "calls",
    "waiting": "waiting",
    "files": "processes",
    "dask": "mixing",
    "tagging": "tagging",
    "tenfold": "tenfold",
    "serving": "serving",
}
NEED_DATA = {
    "accuracy",
    "readable",
    "amounts",
    "forecasts",
    "neurons",
    "vectors",
    "labels",
    "unrelated",
    "family",
    "waiting",
    "tagging",
    "serving",
}


def section(name):
    return re.compile(f"(?<=<!-- bench: {name} -->\n).*?(?=<!-- end -->)", re.S)


def fill(path, name, text):
    path.write_text(section(name).sub(lambda _: f"\n{text}\n", path.read_text("utf-8"), count=1), "utf-8")


def machine():
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = [
        "numba",
        "scikit-learn",
        "lightgbm",
        "catboost",
        "interpret-core",
        "prophet",
        "torch",
        "onnxruntime",
        "pandas",
        "river",
        "fasttext-wheel",
        "vowpalwabbit",
        "nltk",
        "python-crfsuite",
    ]
    versions = ", ".join(f"{name} {version(name)}" for name in packages)
    cores = f"{os.cpu_count()} cores of {cpu[1] if cpu else platform.machine()}"
    return f"Measured on {cores}, with Python {platform.python_version()}, {versions}.\n"


def chart(ratios):
    from rosenblatt.display import style

    cases = list(ratios["averaged"])
    ax, legend = style.panel(7.5, 3.9), {}
    for n, (kind, name) in enumerate((("averaged", "AveragedPerceptron"), ("plain", "Perceptron"))):
        legend[name] = ax.barh(
            [k + 0.4 * n - 0.2 for k in range(len(cases))],
            list(ratios[kind].values()),
            0.38,
            color=style.colour(1 + 4 * n),
        )
        ax.bar_label(legend[name], fmt="%.1f×", fontsize=7, padding=2)
    ax.axvline(1, color="black", lw=1)
    ax.set_yticks(range(len(cases)), cases, fontsize=9)
    ax.invert_yaxis()
    style.finish(ax, "fit: times as fast as scikit-learn", legend=legend).figure.savefig(
        ROOT / "docs/figures/speed.svg", metadata={"Date": None}
    )


def headline():
    """The README repeats a few cells of the page."""
    page = PAGE.read_text("utf-8")

    def cell(name, start, column):
        lines = section(name).search(page)[0].splitlines()
        return next(
            (line.split("|")[column + 1].strip() for line in lines if line.startswith(f"| {start}")),
            "not measured",
        )

    means = re.findall(r"generated cases: \*\*(.*?)\*\*", page) or ["not measured"] * 2
    ours, nltk = (cell("tagger-speed", "accuracy", column) for column in (1, 2))
    rows = [
        [
            "accuracy on ten public tables, with no flag",
            f"{cell('accuracy', 'mean', 1)}%, against LightGBM's {cell('accuracy', 'mean', 5)}% "
            f"and CatBoost's {cell('accuracy', 'mean', 6)}%",
        ],
        [
            "R² on six public tables of amounts, with no flag",
            f"{cell('amounts', 'mean', 1)}%, against LightGBM's {cell('amounts', 'mean', 4)}% "
            f"and CatBoost's {cell('amounts', 'mean', 5)}%",
        ],
        [
            "the same two with `--algorithm auto`",
            f"{cell('accuracy', 'mean', 4)}% and {cell('amounts', 'mean', 3)}%",
        ],
        [
            "a million-row CSV to a scored and saved model",
            f"{cell('whole-jobs', 'no flag, 1,000,000', 3)} as fast as pandas with LightGBM",
        ],
        [
            "`fit` alone on those ten small tables",
            f"{cell('accuracy', 'time over LightGBM', 1)} times as long as LightGBM's",
        ],
        ["an epoch of a small network, on one thread", f"{cell('networks', '100-', 3)} as fast as PyTorch"],
        [
            "`fit` of the averaged and the plain perceptron, mean of nine cases",
            f"{means[0]} and {means[1]} as fast as scikit-learn",
        ],
        [
            "classifying short reviews, `fit`",
            f"{cell('waiting', '`TableClassifier.fit`', 4)} as fast as fastText",
        ],
        ["1 GB of LIBSVM, five epochs", f"{cell('peers', 'Vowpal', 2)} as fast as Vowpal Wabbit"],
        [
            "tagging new text, median of separate processes",
            f"{cell('tagger-speed', '`predict`', 4)} as fast as NLTK",
        ],
        [
            "English parts of speech",
            f"{ours} right, against NLTK's {nltk}",
        ],
    ]
    return table(["work", "result"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)}; default: all")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    compileall.compile_dir(ROOT / "src", quiet=1)  # as an install does, and did for the peers
    for part in given.parts or PARTS:
        if part in NEED_DATA and not given.data.is_dir():
            print(f"Skipping {part}: {given.data} is missing.")
            continue
        for name, text in import_module(PARTS[part]).run(given.data.resolve()).items():
            print(text, flush=True)
            chart(json.loads(text)) if name == "chart" else fill(PAGE, name, text)
    fill(PAGE, "machine", machine())
    fill(ROOT / "README.md", "headline", headline())
