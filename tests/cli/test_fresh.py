"""Every command and every format, each in a process of its own, where a missing import cannot hide."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from samples import customers, noisy, write, write_csv, write_libsvm

import rosenblatt

# Pandas would import much of Arrow for us, and users need not have it.
PROGRAM = """
import sys
class WithoutPandas:
    def find_spec(self, name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, WithoutPandas())
from rosenblatt.cli import run
status = run(sys.argv[1:])
print("sklearn" in sys.modules, file=sys.stderr)
sys.exit(status)
"""


def fresh(line):
    """What it printed, and whether it imported scikit-learn."""
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, *line.split()],
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "PYTHONIOENCODING": "utf-8"},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, done.stderr.split()[-1] == "True"


FORMATS = {
    "csv": lambda frame: frame.to_csv("t", index=False),
    "tsv.gz": lambda frame: Path("t").write_bytes(
        gzip.compress(frame.to_csv(sep="\t", index=False).encode())
    ),
    "xlsx": lambda frame: frame.to_excel("t.xlsx", index=False) or os.rename("t.xlsx", "t"),
    "parquet": lambda frame: frame.to_parquet("t"),
    "jsonl": lambda frame: frame.to_json("t", orient="records", lines=True),
    "libsvm": lambda frame: write_libsvm("t", *noisy(len(frame))),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_trains_without_scikit_learn(kind):
    write_csv("plain", customers())
    FORMATS[kind](pd.read_csv("plain"))
    printed, heavy = fresh("train t --json")
    assert json.loads(printed)["training_rows"] == 120 and not heavy


def test_compiled_kernels_are_loaded_without_the_compiler():
    write_csv("t", customers())
    program = "import sys, rosenblatt; rosenblatt.train('t'); print(*sys.modules)"
    for _ in range(2):  # the first run may have to compile
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    modules = set(done.stdout.split())
    assert "numba" in modules and not modules & {"numba.np.linalg", "scipy.linalg"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("predict m t --explain", "explanation"),
        ("evaluate m t", "Accuracy"),
        ("inspect m", "요금"),
        ("inspect tagger", "Templates"),
        ("train t --report page.html", "Accuracy"),
        ("compare t --cv 2", "MLP"),
        ("trace worksheet --html page.html", "(0, 5)"),
        ("separable xor", "Not linearly"),
        ("plot worksheet -o figure.png", ""),
        ("play xor -o page.html", ""),
        ("exercise -o sheets", ""),
        ("check worksheet answers", "right"),
        ("check sheets sheets/teacher -o grades.xlsx", "120/120"),
        ("trace xor --kernel poly:2 --latex", "documentclass"),
        ("export plain -o m.sql", ""),
        ("export plain -o m.onnx", ""),
        ("export plain -o m.xlsx", ""),
        ("train t --label 요금 --algorithm auto --report page.html", "RMSE"),
        ("trace xor --algorithm backprop --layer 1,2;3,4 --layer 1,-1 --epochs 1 --html page.html", "δ"),
        ("predict m t -o rows.xlsx", ""),
        ("tagger tag tagger corpus --raw --json", "hunt"),
        ("tagger train corpus -o other", "2 tags"),
        ("tagger tag tagger corpus", "hunt\tV"),
        ("tagger evaluate tagger corpus", "100.00%"),
        ("tagger score corpus corpus", "100.00%"),
        ("tagger import-nltk . -o other", ""),
    ],
)
def test_each_command(cli, line, expected):
    write_csv("t", customers())
    rosenblatt.train("t", output="m")
    rosenblatt.train("iris2", output="plain")
    rosenblatt.exercise("sheets")
    write("corpus", "owls\tN\nhunt\tV\n")
    cli("tagger train corpus -o tagger")
    write("answers", cli("trace worksheet --csv"))
    for part, content in (("weights", {"bias": {"N": 1}}), ("tagdict", {}), ("classes", ["N"])):
        write(f"averaged_perceptron_tagger_eng.{part}.json", json.dumps(content))
    printed, heavy = fresh(line)
    assert expected in printed and heavy == line.startswith(("compare", "plot"))
