"""Other courses' rules. The values were worked out apart, with a plain loop in fractions."""

import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest
from samples import WORKSHEET, write

from rosenblatt import trace


@pytest.mark.parametrize(
    ("line", "updates", "end"),
    [
        ("--row -1,-1,+1 --row 1,0,-1 --row -1,3/2,+1 --no-bias", [2, 0], {"weights": "-2 1/2", "bias": "0"}),
        ("worksheet --no-bias --bias -2", [1, 0], {"weights": "1 2", "bias": "-2"}),
        ("worksheet --min-margin 5", [3, 2, 1, 2, 1, 0], {"weights": "0 10", "bias": "-1"}),
        ("or --zero-one --eta 1/2 --tie negative", [1, 2, 1, 0], {"weights": "1/2 1/2", "bias": "0"}),
        ("or --zero-one --eta 1/2 --tie negative --epochs 1", [1], {"weights": "0 1/2", "bias": "1/2"}),
        (
            "--row 3,3,+1 --row 4,3,+1 --row 1,1,-1 --algorithm dual",
            [2, 1, 1, 2, 1, 0],
            {"alpha": "2 0 5", "weights": "1 1", "bias": "-3"},
        ),
        ("worksheet --algorithm dual", [3, 1, 0], {"alpha": "1 2 1 0"}),
        (
            "xor --kernel poly:2 --no-bias",
            [4, 4, 4, 4, 3, 1, 1, 0],
            {"alpha": "7 5 5 4", "scores": "-1 2 2 -3"},
        ),
        ("xor --kernel poly:2", [4, 4, 4, 4, 4, 3, 1, 1, 0], {"alpha": "8 6 6 5"}),
        ("worksheet --algorithm adaline-batch --eta 1/10", [1], {"weights": "3/10 3/5", "bias": "0"}),
        ("worksheet --visit 1,2,2", [2], {"weights": "-1 3", "bias": "0"}),
    ],
)
def test_known_runs(cli, line, updates, end):
    result = cli.json(f"trace {line}")
    assert result["updates"] == updates
    for name, value in end.items():
        assert (result[name] if name == "bias" else " ".join(result[name])) == value
    for lang in ("en", "ko"):
        assert "{" not in cli(f"trace {line} --explain --lang {lang}")


def test_three_classes(cli):
    result = cli.json("trace --row -3,2,5,2 --weights 2,-6,9;3,-5,9;9,9,-3 --no-bias --epochs 1")
    assert result["steps"][0]["score"] == ["27", "26", "-24"]
    assert result["weights"] == [["5", "-8", "4"], ["0", "-3", "14"], ["9", "9", "-3"]]


def test_adaline_a_row_at_a_time(cli):
    result = cli.json("trace worksheet --algorithm adaline --eta 1/10")
    assert [step["error"] for step in result["steps"]] == ["1", "-11/10", "53/50", "-33/500"]
    run = trace(*WORKSHEET, algorithm="adaline", eta="1/10")
    assert (*run.weights, run.bias) == tuple(map(Fraction, ("0.2046", "0.4292", "0.0894")))


def test_nand_and_the_vote(cli):
    assert [Fraction(s) > 0 for s in cli.json("trace nand")["scores"]] == [True, True, True, False]
    result = cli.json("trace worksheet --voted")
    held = [[Fraction(own) for own in (*step["weights"], step["bias"])] for step in result["steps"]]
    assert result["votes"] == [
        sum(1 if a * x + b * z + c >= 0 else -1 for a, b, c in held) for x, z in WORKSHEET[0]
    ]
    assert "voted" in cli("trace worksheet --voted") and "정답:" not in cli("trace worksheet --lang ko")


@pytest.mark.parametrize(
    "line", ["--kernel rbf", "--visit 0", "--zero-one --min-margin 1", "--algorithm dual --voted"]
)
def test_what_has_no_meaning_is_refused(cli, line):
    assert line.split()[-2] in cli.refusal(f"trace worksheet {line}") or line.split()[-1] in cli.err


def test_latex_compiles_and_text_stays_text(cli, monkeypatch):
    write("t", "a_1 & 5%,\\input{x}#,y\n1,2,$p^\n2,-1,~q}\n")
    texts = [cli("trace t --latex --explain"), trace(*WORKSHEET, kernel="poly:2").to_latex()]
    texts.append(cli("trace or --algorithm logistic --eta 0.5 --explain --latex"))
    assert r"1)\ensuremath{{}^{2}}" in texts[1] and r"e\ensuremath{{}^{-s}})" in texts[2]
    assert "\\input{x}" not in texts[0] and r"a\_1 \& 5\%" in texts[0]
    if not shutil.which("pdflatex"):
        pytest.skip("LaTeX is not installed")
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")  # so that equal pages make equal files
    printed = []
    for name, text in zip("abcc", [*texts, texts[-1]]):
        Path(f"{name}.tex").write_text(text, "utf-8")
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", f"{name}.tex"], capture_output=True, stdin=subprocess.DEVNULL
        )
        assert done.returncode == 0, done.stdout[-800:]
        printed.append(Path(f"{name}.pdf").read_bytes())
    assert printed[-2] == printed[-1]  # a second run moves no heading
