import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import bits, noisy, read_csv, write, write_libsvm

from rosenblatt import AveragedPerceptron, load, save
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options


def parsed(text):
    write("t", text)
    return next(open_data("t", Options(format="libsvm"), Notes()).chunks)


def test_qid_comments_and_unsorted_indices():
    chunk = parsed("# head\n\n1 qid:7 3:4 1:2 # note\r\n")
    assert (chunk.indices.tolist(), chunk.values.tolist(), chunk.lines.tolist()) == ([1, 3], [2, 4], [3])


@given(
    st.lists(st.floats(-1e308, 1e308), min_size=1), st.sampled_from(["{!r}", "{:.3f}", "{:+.15E}", "{:.25g}"])
)
def test_values_round_as_python_rounds_them(values, style):
    texts = [style.format(value) for value in values]
    assert parsed("1 " + " ".join(f"{j}:{text}" for j, text in enumerate(texts))).values.tolist() == list(
        map(float, texts)
    )


@pytest.mark.parametrize(
    "line",
    [
        "1 2:1 2:5",
        "1 2:",
        "1 2:x",
        "1 -2:1",
        "1 2:nan",
        "1 2:1e999",
        "x 2:1",
        "1,2 1:1",
        "1 2",
        "1 9999999999:1",
        "2:1",
    ],
)
def test_a_bad_line_is_named(cli, line):
    write("t", f"1 1:1\n-1 2:1\n{line}\n")
    assert "t, line 3" in cli.refusal("train t")


def test_the_model_remembers_base_and_width(cli):
    write("train", "+1 0:2 2:5\n-1 1:1\n")
    write("test", "1 2:5\n1 2:5 7:1\n")
    assert cli.json("train train -o m")["positive"] == "+1"
    rows = read_csv(cli("predict m test"))
    assert [float(row["score"]) for row in rows] == [load("m").decision_function([[0, 0, 5]])[0]] * 2
    assert rows[0]["prediction"] == "+1" and "ignored: 1 (at line 2)" in cli.err


def test_the_command_and_python_agree(cli):
    X, y = noisy(classes=3)
    write_libsvm("t", X, y)
    model = AveragedPerceptron().fit(X, y)
    cli("train t -o m")
    assert bits(load("m")) == bits(model)
    save(model, "python")
    np.savetxt("t.csv", np.c_[X, y], delimiter=",")
    assert (
        cli.json("evaluate python t")["accuracy"]
        == cli.json("evaluate python t.csv")["accuracy"]
        == model.score(X, y)
    )


def test_huge_indices_can_be_hashed(cli):
    write("t", "1 12345678901234:1\n0 98765432109876:1\n" * 10)
    assert cli.json("train t --hash-bits 10 --test t")["accuracy"] == 1
