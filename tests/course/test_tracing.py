from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from samples import AND, WORKSHEET, XOR, iris2, write

from rosenblatt import AveragedPerceptron, separability, trace


def test_worksheet():
    run = trace(*WORKSHEET)
    assert [step.score for step in run.steps] == [0, 1, 0, -9, 11, 1, 5, -10, 10, -5, 5, -10]
    assert [step.margin for step in run.steps] == [0, -1, 0, 9, 11, -1, 5, 10, 10, 5, 5, 10]
    assert [(*step.weights, step.bias) for step in run.steps] == [
        (1, 2, 1),
        (-1, 3, 0),
        *[(2, 4, 1)] * 3,
        *[(0, 5, 0)] * 7,
    ]
    assert (run.updates, run.average_weights, run.average_bias) == ([3, 1, 0], (F(1, 2), F(13, 3)), F(1, 3))
    assert "<table" in run._repr_html_()
    run = trace(*WORKSHEET, epochs=10)
    assert (run.average_weights, run.average_bias) == ((F(3, 20), F(24, 5)), F(1, 10))
    run = trace(*WORKSHEET, update="error", eta="1/2")
    assert (run.updates, run.weights, run.bias) == ([2, 2, 1, 0], (0, 5), -1)


def test_other_orders(cli):
    run = cli.json("trace worksheet --order 4,3,2,1 --all-orders")
    assert (run["updates"], run["weights"], run["bias"]) == ([1, 0], ["1", "2"], "-1")
    assert {(*end["weights"], end["bias"], end["orders"]) for end in run["endings"]} == {
        ("0", "5", "0", 9),
        ("0", "5", "-1", 9),
        ("1", "2", "-1", 6),
    }


def test_single_steps(cli):
    assert cli.json("trace --row 1,2,1 --row 2,0,1 --weights 2,-1,3 --bias -4 --score-only")["scores"] == [
        "-1",
        "3",
    ]
    text = cli("trace --row 2,3,+1 --weights 1,-1 --epochs 1 --explain")
    assert "w = (3, 2), b = 1, and the row scores 13" in text and "+ 1) = 14" in text
    text = cli("trace --row -1,2,-1 --epochs 1 --explain")
    assert "= (1, -2) to w" in text and "√5" in text and "at rate 1" in text
    assert "w = (-0.2, -0.3), b = -0.1" in cli("trace --row 2,3,-1 --eta 0.1")
    assert trace([2, 3], -1, eta=0.1, update="error").weights == (F(-2, 5), F(-3, 5))
    steps = cli.json("trace --row 4.5,0 --row 5,1 --weights 1 --threshold 5 --update error")["steps"]
    assert [(step["score"], step["prediction"], step["updated"]) for step in steps] == [
        ("-1/2", -1, False),
        ("0", 1, False),
    ]
    assert trace([[1], [1], [1], [1]], [1, 1, 1, 0], weights=[4], epochs=1).average_weights == (
        F(3 * 4 + 3, 4),
    )


def test_convergence_and_cycles():
    run = trace(*AND)
    assert (run.updates, run.weights, run.bias) == ([2, 3, 3, 2, 2, 3, 2, 1, 0], (3, 2), -4)
    run = trace(*XOR)
    assert (run.updates, run.stop_reason, run.period) == ([4], "cycle", 1)
    assert trace([[10], [11]], [-1, 1], max_iter=5).stop_reason == "max_iter"
    X = [[-0.8, -0.9], [0.8, 0.4], [-0.6, -0.1], [-0.7, -0.2]]
    for rows in (X, np.array(X), np.array(X, np.float32)):
        assert trace(rows, [1, -1, 1, -1], epochs=5).updates == [3, 2, 2, 2, 2]


@given(
    st.lists(st.tuples(*[st.integers(-4, 4)] * 3), min_size=2, max_size=7),
    st.sampled_from(["margin", "error"]),
    st.sampled_from(["positive", "negative"]),
)
def test_traces_equal_the_engine(X, update, tie):
    y = [n % 2 for n in range(len(X))]
    run = trace(X, y, update=update, tie=tie, epochs=6)
    model = AveragedPerceptron(update=update, tie=tie, max_iter=6, shuffle=False).fit(X, y)
    assert model.updates_ == run.updates[: model.n_iter_]
    assert [*model.coef_[0], *model.intercept_] == [
        float(v) for v in (*run.average_weights, run.average_bias)
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--row 1,2,1,1 --weights 1,2", "2 weights for 3 features"),
        ("worksheet --order 1,2,2,4", "exactly once"),
        ("iris --zero-one", "two classes"),
        ("worksheet --eta 1e999999999", "limit"),
        ("worksheet --epochs 99999999", "limit"),
        ("iris2 --all-orders", "limit of 8"),
    ],
)
def test_bad_input(cli, line, cause):
    assert cause in cli.refusal(f"trace {line}")


def test_korean_tables_line_up_and_markup_stays_text(cli):
    table = cli("trace worksheet --lang ko").split("\n\n")[1].splitlines()
    assert len(table) == 14 and len(set(map(cell_len, table))) == 1
    write("t", "<b>|*,y\n1/3,1\n")
    assert "&lt;b&gt;\\|\\*" in cli("trace t --markdown")


def test_separability():
    result = separability(*WORKSHEET)
    assert (result.radius**2, result.gamma**2, result.mistake_bound, result.updates) == pytest.approx(
        (11, 30 / 29, 319 / 30, 4)
    )
    result = separability(*iris2())
    assert (result.radius**2, result.gamma, result.mistake_bound) == pytest.approx(
        (72.62, 0.431685, 389.69), rel=2e-5
    )
    result = separability([[0], [1]], [-1, 1])
    assert 4 < result.updates == 5 <= result.mistake_bound
    assert separability(*XOR).witness.tolist() == [0.5, 0.5]
    assert separability([[0], [1], [1 + 2e-16]], [0, 0, 1]).separable is not False
    assert [one.separable for one in separability([[0], [1], [2]], list("abc")).classes.values()] == [
        True,
        False,
        True,
    ]


@given(st.integers(0, 999), st.integers(1, 5))
def test_every_verdict_comes_with_evidence(seed, width):
    X, y = np.random.default_rng(seed).integers(-3, 4, (8, width)), np.array([-1, 1] * 4)
    result = separability(X, y)
    if result.separable:
        assert (y * (X @ result.weights + result.bias)).min() == pytest.approx(
            result.gamma
        ) and result.maximal
    else:
        for sign in (-1, 1):
            shares = np.array(result.shares) * (y[result.rows] == sign)
            assert shares.sum() == pytest.approx(1) and shares @ X[result.rows] == pytest.approx(
                result.witness
            )
