"""Softmax outputs, and one update from a whole batch. The known answers were worked out apart."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from samples import WORKSHEET, XOR, write

from rosenblatt import trace

SOFTMAX = "--activation softmax --layer 0.3,0.1;-0.2,0.4|0.1 --layer 0.5,-0.3;0.2,0.6"
DESCENT = "--row 1,3 --row 2,6 --row 4,12 --algorithm logistic --activation linear --no-bias --eta 0.1"


def near(values):
    return pytest.approx(np.array(values), abs=0.51e-6)


def test_softmax_outputs_under_the_log_loss(cli):
    run = cli.json(f"trace --row 2,-1,1,0 {SOFTMAX}")
    (step,) = run["steps"]
    assert step["outputs"][1] == near([0.473791, 0.526209])
    assert step["loss"] == near(0.746990)
    assert step["deltas"][0] == near([-0.036117, 0.105001])
    assert run["layers"][1]["weights"] == near([[0.839750, -0.125397], [-0.139750, 0.425397]])
    assert run["settings"]["activations"] == ["sigmoid", "softmax"]


@pytest.mark.parametrize(("batch", "weight"), [("mean", "21/10"), ("sum", "63/10")])
def test_one_step_on_the_whole_batch(cli, batch, weight):
    run = cli.json(f"trace {DESCENT} --batch {batch}")
    assert run["weights"] == [weight]
    assert [step["layers"][0]["weights"] for step in run["steps"]] == [[["0"]], [["0"]], [[weight]]]


def test_a_softmax_takes_a_class_in_place_of_targets(cli):
    write("named", "a,b,kind\n2,-1,cat\n0,1,dog\n")
    by_targets = cli.json(f"trace --row 2,-1,1,0 --row 0,1,0,1 {SOFTMAX}")
    assert cli.json(f"trace named {SOFTMAX}")["layers"] == by_targets["layers"]
    assert "cat → (1, 0), dog → (0, 1)" in cli(f"trace named {SOFTMAX}")
    assert cli.json(f"trace --row 2,-1,1 {SOFTMAX}")["steps"] == by_targets["steps"][:1]


def test_softmax_regression_starts_from_zeros(cli):
    run = trace([[1], [2], [3]], list("abc"), algorithm="logistic", activation="softmax", batch="sum")
    assert np.ravel(run.layers[0].weights) == near([-1, 0, 1])
    cli("plot iris --features 3,4 --algorithm logistic --activation softmax --batch mean -o regions.svg")
    assert Path("regions.svg").stat().st_size


def test_a_saturated_softmax_keeps_its_loss(cli):
    line = "trace --row 1000,0,1 --layer 1;-1 --activation softmax"
    assert cli.json(line)["losses"][0] == 2000
    assert "o1 = e^(1000 - 1000)/Z" in cli(f"{line} --explain")


def test_adaline_and_the_perceptron_learn_from_batches():
    by_sum = trace(*WORKSHEET, algorithm="adaline", batch="sum", eta="1/10")
    assert by_sum.steps == trace(*WORKSHEET, algorithm="adaline-batch", eta="1/10").steps
    by_mean = trace(*WORKSHEET, algorithm="adaline", batch="mean", eta="1/10")
    assert by_mean.weights == (Fraction(3, 40), Fraction(3, 20))
    run = trace(*WORKSHEET, batch="sum")
    assert (run.updates, run.weights, run.bias) == ([4, 1, 0], (1, 7), -1)
    assert trace(*WORKSHEET, batch="mean").weights == (Fraction(1, 4), Fraction(7, 4))
    assert trace(*XOR, batch="sum").stop_reason == "cycle"  # its changes cancel, which is no convergence


def test_the_pocket_sees_a_batchs_update(cli):
    assert cli.json("trace worksheet --batch sum --pocket")["pocket"][-1] == {"step": 8, "right": 4}


@pytest.mark.parametrize(
    ("line", "english", "korean"),
    [
        (f"--row 2,-1,1,0 {SOFTMAX}", "1.250176/2.638669 = 0.473791", "교차 엔트로피"),
        (f"{DESCENT} --batch mean", "((-3) + (-12) + (-48))/3 = -21", "평균 ∂L/∂w1"),
        (f"xor {SOFTMAX} --batch sum --epochs 2", "The summed gradient of the batch", "합계 기울기"),
        ("worksheet --batch mean", "The mean of the 4 rows", "변화량 평균"),
    ],
)
def test_every_form_of_output(cli, line, english, korean):
    assert english in cli(f"trace {line} --explain --html page.html")
    assert english in Path("page.html").read_text("utf-8")
    assert english in cli(f"trace {line} --explain --markdown")
    assert "U+" not in cli(f"trace {line} --explain --latex")
    assert korean in cli(f"trace {line} --explain --lang ko")


@pytest.mark.parametrize("lang", ["en", "ko"])
@pytest.mark.parametrize(
    "rule", ["--algorithm logistic --epochs 2 --decimals 4", "--algorithm adaline --eta 1/10", "--epochs 2"]
)
def test_a_batchs_table_is_marked_and_its_slip_is_named(cli, rule, lang):
    Path("mean.csv").write_text(cli(f"trace worksheet {rule} --batch mean --csv --lang {lang}"), "utf-8")
    assert cli.json(f"check worksheet mean.csv {rule} --batch mean")["correct"]
    assert cli.json(f"check worksheet mean.csv {rule} --batch sum")["slips"] == ["mean_or_sum"]


def test_both_are_kinds_of_exercise(cli):
    cli("exercise -o week --count 2 --kinds logistic,softmax,batch,backprop --lang ko")
    Path("in").mkdir()
    for key in Path("week/teacher").glob("sheet-02-*key.csv"):
        Path("in", key.name.replace("key", "kim")).write_bytes(key.read_bytes())
    tables = cli.json("check week in")["students"]
    assert [(table["problem"], table["points"], table["correct"]) for table in tables] == [
        ("backprop", 28, True),
        ("batch", 27, True),
        ("logistic", 10, True),
        ("softmax", 28, True),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("xor --layer 1,2 --activation softmax", "two or more outputs"),
        ("xor --layer 1,2;3,4 --layer 1,2 --activation softmax,sigmoid", "output layer only"),
        ("xor --layer 1,2;3,4 --activation softmax --loss squared", "learns by the log loss"),
        ("--row 1,2,1,1 --layer 1,2;3,4 --activation softmax", "row 1 add up to 2"),
        ("--row 1,2,0.5,0.49999 --layer 1,2;3,4 --activation softmax", "add up to 0.99999"),
        ("--row 1,2,7 --layer 1,2;3,4 --activation softmax", "2 classes"),
        ("xor --algorithm logistic --activation softmax --weights 1,2", "--layer"),
        ("xor --batch all", "mean"),
        ("xor --batch sum --kernel poly:2", "does not go with"),
        ("xor --batch sum --zero-one", "does not go with"),
        ("iris --batch sum", "two classes"),
    ],
)
def test_bad_input(cli, line, cause):
    assert cause in cli.refusal(f"trace {line}")
