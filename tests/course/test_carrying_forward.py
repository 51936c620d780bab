"""Which of a student's cells later ones may follow from. A written 0 is not a blank.

An exact table carries every written number forward. A rounded table carries all but a wrong 0 or a huge one.
"""

import pytest
from samples import write, write_csv

BLANK = ""


def verdicts(cli, problem, *table):
    """Each cell that is not right, by its line and name: "follows", "blank" or "wrong"."""
    write_csv("answers", table)
    data, flags = problem.split(" ", 1)
    result = cli.json(f"check {data} answers {flags}")
    by_cell = {}
    for cell in result["wrong"]:
        verdict = "follows" if cell["follows"] else "wrong"
        by_cell[cell["line"], cell["column"]] = "blank" if cell["given"] is None else verdict
    assert result["following"] == list(by_cell.values()).count("follows")
    return by_cell


# The key has w = (1, 2), b = 1 after row 1. Row 2 then scores 1, and gives w = (-1, 3), b = 0.
TWO_STEPS = "worksheet --visit 1,2"


@pytest.mark.parametrize(
    ("w1", "next_score", "expected"),
    [
        (0, -1, {(2, "w1"): "wrong", (3, "score"): "follows"}),
        (BLANK, -1, {(2, "w1"): "blank", (3, "score"): "wrong"}),
        (BLANK, 1, {(2, "w1"): "blank"}),
        ("?", -1, {(2, "w1"): "wrong", (3, "score"): "wrong"}),
    ],
)
def test_an_exact_table_goes_on_from_a_wrong_zero_but_not_from_a_blank(cli, w1, next_score, expected):
    found = verdicts(cli, TWO_STEPS, ["score", "w1"], [0, w1], [next_score, BLANK])
    assert found == expected | {(3, "w1"): "blank"}


@pytest.mark.parametrize(("score", "first", "then"), [(0, "wrong", "follows"), (BLANK, "blank", "wrong")])
def test_a_zero_earns_its_point_by_following_from_a_written_zero(cli, score, first, then):
    found = verdicts(cli, TWO_STEPS, ["score", "y·s"], [0, 0], [score, 0])
    assert found == {(3, "score"): first, (3, "margin"): then}


@pytest.mark.parametrize(
    ("update", "first", "then"), [("keep", "wrong", "follows"), (BLANK, "blank", "wrong")]
)
def test_a_wrong_keep_is_carried_like_any_other_answer(cli, update, first, then):
    found = verdicts(cli, TWO_STEPS, ["update", "w1"], ["update", 1], [update, 1])
    assert found == {(3, "update"): first, (3, "w1"): then}


@pytest.mark.parametrize(("w1", "first", "then"), [(0, "wrong", "follows"), (BLANK, "blank", "wrong")])
def test_a_wrong_zero_is_averaged(cli, w1, first, then):
    found = verdicts(cli, "worksheet --visit 1", ["w1", "average w1"], [w1, 0])
    assert found == {(2, "w1"): first, (2, "average w1"): then}


@pytest.mark.parametrize(("weight", "points"), [(0, 1), (BLANK, 2)])
def test_weights_written_as_zeros_omit_an_update_but_blank_ones_do_not(cli, weight, points):
    write_csv("answers", [["score", "w1", "w2", "b"], [0, *[weight] * 3], [1, *[weight] * 3]])
    assert cli.json("check worksheet answers --visit 1,2")["points"] == points


@pytest.mark.parametrize(("update", "missing_steps"), [("keep", 0), (BLANK, 1)])
def test_a_run_may_end_early_on_a_wrong_keep_but_not_on_a_blank(cli, update, missing_steps):
    write("rows", "x,y\n1,+1\n")
    write_csv("answers", [["score", "update"], [0, update]])
    assert cli.json("check rows answers")["missing_steps"] == missing_steps


@pytest.mark.parametrize(("cell", "shown", "is_listed"), [(0, "0", True), (BLANK, "blank", False)])
def test_a_wrong_zero_is_reported_as_a_mistake_and_a_blank_as_a_blank(cli, cell, shown, is_listed):
    write_csv("answers", [["score", "w1", "w2"], [0, cell, cell]])
    printed = cli("check worksheet answers --visit 1")  # two mistakes are listed in a table
    assert shown in printed.splitlines()[0].split("says")[1]
    assert ("-----" in printed) == is_listed


@pytest.mark.parametrize(("cell", "expected"), [(0, "wrong"), (BLANK, "blank")])
def test_a_dash_repeats_a_zero_and_a_blank_alike(cli, cell, expected):
    found = verdicts(cli, "worksheet --visit 1,2,3", ["score", "b"], [0, 1], [1, cell], [0, "-"])
    assert found[4, "b"] == expected


def test_a_zero_that_a_dash_repeats_is_shown_as_zero(cli):
    write_csv("answers", [["score", "b"], [0, 1], [1, 0], [0, "-"]])
    assert "It says 0" in cli("check worksheet answers --visit 1,2,3")


@pytest.mark.parametrize(("cell", "missing_steps"), [(0, 0), ("-", 1)])
def test_a_last_line_of_zeros_is_an_answer_but_one_of_dashes_is_not(cli, cell, missing_steps):
    write_csv("answers", [["row", "score"], [1, 0], [2, cell]])
    assert cli.json("check worksheet answers --visit 1,2")["missing_steps"] == missing_steps


@pytest.mark.parametrize(
    ("s", "o", "expected"),
    [
        (0, 0.5, {"s": "wrong", "o": "wrong"}),
        (0.01, 0.5025, {"s": "wrong", "o": "follows"}),
        (-0.01, 0.4975, {"s": "wrong", "o": "follows"}),
        (0, 0.7109, {"s": "wrong"}),
        (BLANK, 0.5, {"s": "blank", "o": "wrong"}),
        (10**9 - 1, 1, {"s": "wrong", "o": "follows"}),
        (10**9, 1, {"s": "wrong", "o": "wrong"}),
    ],
)
def test_in_a_rounded_table_nothing_follows_from_a_wrong_zero_or_a_huge_number(cli, s, o, expected):
    write("rows", "x1,x2,t\n2,1,1\n")
    problem = "rows --algorithm logistic --weights 0.3,0.2 --bias 0.1 --decimals 4"  # s = 0.9, o = 0.7109
    found = verdicts(cli, problem, ["s", "o"], [s, o])
    assert found == {(2, name): verdict for name, verdict in expected.items()}


@pytest.mark.parametrize(("h1", "expected"), [(0, "follows"), (BLANK, "wrong")])
def test_in_a_rounded_table_a_right_zero_is_carried(cli, h1, expected):
    write("rows", "x1,t\n1,1\n")
    problem = "rows --layer -1;2 --layer 1,1 --activation relu --decimals 4"  # h1 = 0 and h2 = 2
    # From the wrong sum 3, h1 would be 3. The student writes the true 0 all the same, and goes on from that.
    found = verdicts(cli, problem, ["s(h1)", "h1", "h2", "s(o)"], [3, h1, 5, 5])
    assert found[2, "s(o)"] == expected


@pytest.mark.parametrize(("first_weight", "expected"), [(0, "wrong"), (BLANK, "follows")])
def test_in_a_rounded_table_a_weight_that_stays_at_a_written_zero_shows_no_work(cli, first_weight, expected):
    write("rows", "x1,t\n1,1\n")
    problem = "rows --algorithm logistic --activation linear --weights 0.5 --no-bias --epochs 2 --decimals 4"
    found = verdicts(cli, problem, ["∂L/∂w1", "new w1"], [-0.5, first_weight], [1, 0])  # w1 is 1 in the key
    assert found[3, "w1"] == expected
