"""The logistic neuron and backpropagation. The known answers were worked out apart, in float64."""

import shlex
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from samples import WORKSHEET, XOR, write

from rosenblatt import trace
from rosenblatt.course.rules.backprop import Layer, loss_and_gradients

MAZUR = (
    "--row 0.05,0.1,0.01,0.99 --targets 2 --algorithm backprop --eta 0.5 "
    '--layer "0.15,0.2;0.25,0.3|0.35,0.35" --layer "0.4,0.45;0.5,0.55|0.6,0.6"'
)
XOR_LAYERS = '--algorithm backprop --layer "-2,-2;2,2|3,-1" --layer "1,1|-1"'


@pytest.fixture
def typed(cli):
    return lambda line: cli.json("trace", *shlex.split(line))


def near(values, decimals):
    return pytest.approx(np.array(values), abs=0.51 * 10**-decimals)


def test_mazurs_example_with_fixed_biases(typed):
    run = typed(f"{MAZUR} --fixed-biases")
    (step,), (hidden, output) = run["steps"], run["layers"]
    assert step["outputs"] == near([[0.593269992, 0.596884378], [0.751365070, 0.772928465]], 9)
    assert output["weights"] == near([[0.358916480, 0.408666186], [0.511301270, 0.561370121]], 9)
    assert hidden["weights"] == near([[0.149780716, 0.199561432], [0.249751144, 0.299502287]], 9)
    assert [step["loss"], run["loss"], step["loss_after"]] == near([0.298371109, *[0.291027774] * 2], 9)
    assert (hidden["biases"], output["biases"]) == ([0.35, 0.35], [0.6, 0.6])


def test_mazurs_example_with_learned_biases(typed):
    run = typed(MAZUR)
    biases = [layer["biases"] for layer in run["layers"]]
    assert biases == near([[0.345614323, 0.345022873], [0.530750719, 0.619049118]], 9)
    assert run["loss"] == near(0.280471447, 9)


def test_a_network_without_biases(typed):
    run = typed('--row 0.35,0.9,0.5 --algorithm backprop --layer "0.1,0.8;0.4,0.6" --layer "0.3,0.9"')
    assert run["steps"][0]["outputs"][1] == near([0.690283], 6)
    assert run["steps"][0]["deltas"][0] == near([0.002654, 0.008172], 6)
    assert run["layers"][1] == {"weights": near([[0.272326, 0.872998]], 6), "biases": []}


@pytest.mark.parametrize(("loss", "times"), [("--loss squared", 1), ("--loss log", 4), ("", 4)])
def test_one_neuron_from_zero(typed, loss, times):
    run = typed(f"--row 2.7810836,2.550537003,0 --algorithm logistic --eta 0.3 {loss}")
    assert np.array([run["bias"], *run["weights"]]) / times == near([-0.0375, -0.104290635, -0.095645138], 9)


def test_xor_forward(typed):
    assert typed(f"xor {XOR_LAYERS} --activation step --tie negative")["outputs"] == [[o] for o in "0110"]
    assert typed(f"xor {XOR_LAYERS} --activation step")["outputs"] == [["1"]] * 4
    assert typed(f"xor {XOR_LAYERS} --score-only")["outputs"] == near([[0.555], [0.614], [0.614], [0.555]], 3)
    assert typed(f"--row 0,1 {XOR_LAYERS} --score-only")["loss"] is None


def test_gradients_agree_with_finite_differences():
    """The loss is written again here, with NumPy, so that the rule is not its own judge."""
    functions = {
        "sigmoid": lambda s: 1 / (1 + np.exp(-s)),
        "tanh": np.tanh,
        "relu": lambda s: s.clip(0),
        "linear": lambda s: s,
    }
    softmax = {"softmax": lambda s: np.exp(s) / np.exp(s).sum()}

    def loss_of(matrices, x, t, names, loss):
        for matrix, name in zip(matrices, names):
            x = (functions | softmax)[name](matrix @ np.r_[x, 1])
        if names[-1] == "softmax":
            return -np.sum(t * np.log(x))
        return -np.sum(t * np.log(x) + (1 - t) * np.log(1 - x)) if loss == "log" else np.sum((t - x) ** 2) / 2

    rng = np.random.default_rng(0)
    for output, batch in list(product(["any", "sigmoid", "softmax"], [None, "mean", "sum"])) * 8:
        sizes = rng.integers(1, 4, rng.integers(2, 5))
        names = rng.choice(list(functions), len(sizes) - 1).tolist()
        loss = "squared"
        if output != "any":
            names[-1] = output
            loss = "log"
        sizes[-1] += output == "softmax"
        matrices = [rng.normal(size=(units, inputs + 1)) for inputs, units in zip(sizes, sizes[1:])]
        X = rng.normal(size=(3 if batch else 1, sizes[0]))
        T = rng.random((len(X), sizes[-1]))
        if output == "softmax":
            T /= T.sum(axis=1, keepdims=True)
        combine = np.mean if batch == "mean" else np.sum
        layers = [Layer(tuple(map(tuple, matrix[:, :-1])), tuple(matrix[:, -1])) for matrix in matrices]
        value, gradients = loss_and_gradients(layers, tuple(X[0]), tuple(T[0]), names, loss)
        assert value == pytest.approx(loss_of(matrices, X[0], T[0], names, loss))
        run = trace(X, T, layer=layers, activation=names, loss=loss, eta=0.25, batch=batch)
        if batch:
            gradients = run.steps[-1].batch_gradients
        for matrix, gradient, after in zip(matrices, gradients, run.layers, strict=True):
            slopes = np.zeros_like(matrix)
            for at in np.ndindex(matrix.shape):
                for side in (1, -1):
                    matrix[at] += side * 1e-6
                    losses = [loss_of(matrices, x, t, names, loss) for x, t in zip(X, T)]
                    slopes[at] += side * combine(losses) / 2e-6
                    matrix[at] -= side * 1e-6
            assert np.c_[gradient].astype(float) == pytest.approx(slopes, abs=1e-6)
            assert np.c_[after].astype(float) == pytest.approx(matrix - 0.25 * slopes, abs=1e-6)


def test_fractions_where_they_are_exact_and_decimals_where_not(cli, typed):
    line = '--row 1,2,1 --layer "1,1;-1,1/3|0,0" --layer "1/2,1|0" --activation relu,linear --eta 1/7'
    assert typed(line)["layers"][1] == {"weights": [["2/7", "1"]], "biases": ["-1/14"]}
    assert "2/7" in cli("trace", *shlex.split(line))
    rounded = cli("trace --decimals 3", *shlex.split(line))
    assert "0.286" in rounded and "2/7" not in rounded and "η = 1/7" in rounded
    assert typed(f"{line} --epochs 60")["loss"] == near(0, 9)  # the fractions have become floats
    eighths = cli("trace --row 1,-1,+1 --algorithm adaline --eta 1/4 --bias 1/2 --decimals 2")
    assert "w = (0.13, -0.13)" in eighths  # a half is rounded away from 0


def test_adaline_goes_on_with_decimals(cli):
    line = "trace worksheet --algorithm adaline --eta 1/77 --epochs 90"
    assert "--decimals" in cli.refusal(line)
    w = np.zeros(3)
    for x, y in list(zip(np.c_[WORKSHEET[0], np.ones(4)], WORKSHEET[1])) * 90:
        w += (y - w @ x) * x / 77
    assert cli.json(f"{line} --decimals 3")["weights"] == pytest.approx(w[:2])
    assert "diverges" in cli.refusal("trace worksheet --algorithm adaline --epochs 99 --decimals 3")


def test_explain_writes_out_the_chain_rule_in_every_form(cli):
    line = shlex.split(f"trace {MAZUR} --explain")
    text = cli("", *line)
    assert "δ(h1) = (0.138499·0.4 + (-0.038098)·0.5)·0.593270·(1 - 0.593270) = 0.008771" in text
    assert "w(h1→o1) ← 0.4 - 0.5·0.082167 = 0.358916" in text
    assert "| w(h1→o1) | 0.4 | 0.082167 | 0.358916 |" in cli("", *line, "--markdown")
    assert r"\partial" in cli("", *line, "--latex") and "U+" not in cli.out
    header, row = (line.split(",") for line in cli("", *line, "--csv").splitlines())
    assert dict(zip(header, row))["new w(x2→h2)"] == "0.299502"
    assert "순전파" in cli("", *line, "--lang", "ko") and "{" not in cli.out
    long = cli("trace xor --epochs 50 --explain", *shlex.split(XOR_LAYERS))
    assert "195 steps" in long and "Epoch 50, row 4" in long


def test_python_takes_layers_and_labels_in_their_usual_forms():
    forms = (
        ["-2,-2;2,2|3,-1", "1,1|-1"],
        [(np.array([[-2, -2], [2, 2]]), [3, -1]), ([[1, 1]], -1)],
        [{"weights": [[-2, -2], [2, 2]], "biases": [3, -1]}, {"weights": [[1, 1]], "biases": [-1]}],
    )
    labels = XOR[1], [0, 1, 1, 0], ["no", "yes", "yes", "no"]
    first, *others = (trace(XOR[0], y, algorithm="backprop", layer=form) for form, y in zip(forms, labels))
    assert [run.layers for run in others] == [first.layers] * 2 and first.loss < first.losses[0]
    assert trace(*XOR, layer=first.layers).loss == pytest.approx(trace(*XOR, layer=forms[0], epochs=2).loss)
    assert "<table" in first._repr_html_() and "δ" in repr(first) and "longtable" in first.to_latex()
    flipped = trace([1], "p", algorithm="logistic", positive="q", weights=[0], fit_intercept=False)
    assert (flipped.weights, flipped.bias) == ((Fraction(-1, 2),), 0)
    assert trace([1000], 0, algorithm="logistic", weights=[1]).losses[0] == 1000  # a saturated sigmoid


def test_a_matrix_may_be_typed_in_brackets(cli):
    plain = cli.json("trace xor --layer 1,8;4,6|1,2 --layer 3,9")
    assert cli.json("trace xor --layer", "[[1, 8], [4, 6]] | [1, 2]", "--layer", "[[3,9]]") == plain
    assert cli.json("trace xor --weights [[1,2],[3,4]]") == cli.json("trace xor --weights 1,2;3,4")


def test_adaline_points_to_the_neuron_that_fits_amounts(cli):
    rows = "trace --algorithm adaline --row 1,2,3 --row 2,1,5"
    assert "activation linear" in cli(rows) and "linear" not in cli("trace or --algorithm adaline")
    assert "--algorithm logistic --activation linear" in cli.refusal(f"{rows} --row 1,1,4")


def test_a_file_of_real_targets(cli, typed):
    write("two", "a;b;t1;t2\n0,05;0,1;0,01;0,99\n")
    assert typed("two " + MAZUR.split(" ", 2)[2]) == typed(MAZUR)
    write("one", "a;t\n1;0,25\n2;1,5\n")
    assert "never reach the target 1.5" in cli("trace one --algorithm logistic --loss squared")
    assert "from 0 to 1" in cli.refusal("trace one --algorithm logistic")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("xor --algorithm backprop", "needs starting weights"),
        ("xor --layer 1,2;3", "they have 2, 1"),
        ("xor --layer 1,2;3,4|1,2,3", "2 units but 3 biases"),
        ("xor --layer 1,2;3,4 --layer 1;2", "layer before it has 2 units"),
        ("xor --layer 1,2,3", "3 inputs and then 1 target"),
        ("--row 1,2 --layer 1,2", "--score-only"),
        ("xor --layer 1,2,3;4,5,6 --layer 1;2;3", "may be swapped"),
        ("xor --layer 1,2,3;4,5,6 --layer 1,2", "swap its rows and columns"),
        ("xor --layer ([[1,2]],[3])", "no rows of weights"),
        ("xor --layer 1,2 --bias 1", "after a |"),
        ("xor --layer 1,2 --eta 0,5", "--eta: '0,5'"),
        ("xor --layer |1", "no rows of weights"),
        ("xor --layer 1,2 --targets 2", "has 1 output"),
        ("xor --layer 1,2 --weights 1,2", "does not go with"),
        ("xor --layer 1,2 --activation step --epochs 1", "no slope"),
        ("xor --layer 1,2 --activation relu --loss log", "needs a sigmoid"),
        ("xor --layer 1,2 --activation relu,tanh", "2 activations for 1 layer"),
        ("xor --layer 1,2 --average", "for the perceptron"),
        ("xor --layer 1,2 --epochs 99999999", "limit"),
        ("xor --layer 1,2 --decimals 99999999", "limit"),
        ("xor --layer 9,9 --activation linear --eta 99 --epochs 99", "diverges"),
        ("--row 1 --algorithm logistic", "then the label"),
        ("--row 1,1 --row 1,2,0 --algorithm logistic", "these have 2, 3"),
        ("xor --loss log", "--algorithm logistic"),
        ("--row 1,1 --html p --layer " + ";".join("1" * 13) + " --layer " + ",".join("1" * 13), "is 12"),
    ],
)
def test_bad_input(cli, line, cause):
    assert cause in cli.refusal(f"trace {line}")
