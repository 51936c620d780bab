"""The marks of the file that a sheet's page saves. ``test_answer_page`` saves one in a browser."""

import json
import shutil
from pathlib import Path

import pytest

from rosenblatt import check, exercise, limits
from rosenblatt.course.marking import expectations, homework
from rosenblatt.course.marking.answers import read_typed
from rosenblatt.course.marking.problems import ExerciseSet

# On sheet 1 of seed 0: the scored rows have w = (1, 2) and b = -2, the threshold is 2, and the one update
# takes w = (3, -2), b = 1 to (2, -1), 0. The rows are not separable. On sheet 2 they are.
SCORES = {"score 1": "7", "score 2": "-6", "score 3": "-1"}
AVERAGE = {"average w1": "41/12", "average w2": "2.83", "average b": "0,92"}


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    exercise(folder, count=2, kinds="score,labels,update,order,average,separable,concepts,dual,batch")
    return folder


def hand_in(week, path, answers, sheet=1, **changes):
    outline = json.loads(Path(week, f"student/sheet-{sheet:02}-problems.json").read_bytes())
    stored = {"format": "rosenblatt-answers", "version": 1, "sheet": sheet, "id": outline["id"]}
    stored |= {"name": "김민수", "student_number": "", "answers": answers, "texts": {}}
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(json.dumps(stored | changes), "utf-8")
    return path


def marks_of(week, kind, cells, sheet=1, **others):
    scores = check(week, hand_in(week, "kim.json", {kind: [cells], **others}, sheet)).scores
    return next(problem for problem in scores["problems"] if problem["problem"] == kind)


@pytest.mark.parametrize(
    ("kind", "cells", "points", "slips"),
    [
        ("score", SCORES | {"boundary slope": "−1 / 2", "boundary intercept": "2/2 = 1"}, 5, []),
        (
            "score",
            {"score 1": "9", "score 2": "-4", "score 3": "1", "prediction 3": "1"},
            1,
            ["bias_left_out"],
        ),
        ("score", {"score 1": "11", "score 2": "-2"}, 0, ["bias_subtracted"]),
        ("score", {"score 1": "9", "score 2": "-6"}, 1, []),  # one number that fits a slip by chance
        ("score", {"boundary slope": "0.5", "boundary intercept": "-1"}, 0, ["boundary_sign"]),
        ("labels", {"b": "2", "score 1": "4", "y 1": "-1", "misclassified 1": "1"}, 3, ["threshold"]),
        ("labels", {"b": "-2", "misclassified 1": "0", "misclassified 3": "1"}, 2, ["tie"]),
        ("update", {"w1": "2", "w2": "-1", "b": "1", "new score": "4"}, 3, ["bias"]),
        ("update", {"w1": "4", "w2": "-3", "b": "2", "new score": "9"}, 1, ["sign"]),
        ("update", {"w1": "2", "w2": "-1", "b": "0", "new score": "6"}, 3, ["old_score"]),
        ("update", {"w1": "two", "new score": "3"}, 1, []),
        ("average", AVERAGE, 3, []),
        ("average", {"average w1": "3.4"}, 0, []),
        ("average", {"average w1": "7/2", "average w2": "2", "average b": "1/2"}, 0, ["average"]),
        ("gram", {"K(1, 1)": "2", "K(1, 2)": "-1"}, 0, ["gram_bias"]),
        ("comparison", {"same boundary": "0"}, 1, []),
        ("comparison", {"same boundary": "1"}, 0, []),
        ("separable", {"separable": "0", "point x1": "1", "point x2": "-1"}, 2, []),
        ("separable", {"separable": "0", "point x1": "1", "point x2": "1"}, 1, []),
        ("separable", {"separable": "1", "line w1": "1", "line w2": "1", "line b": "0"}, 0, []),
    ],
)
def test_a_short_problem_gets_its_points_and_its_slip(week, kind, cells, points, slips):
    marks = marks_of(week, kind, cells)
    assert (marks["points"], marks["slips"]) == (points, slips)


def test_any_separating_line_is_right(week):
    (problem,) = [one for one in ExerciseSet(week, {}).all_problems(2) if one.kind == "separable"]
    for factor, points in ((3, 2), (0, 1), (-1, 1)):
        line = {name: str(factor * value) for name, value in problem.short.evidence.items()}
        assert marks_of(week, "separable", {"separable": "1"} | line, sheet=2)["points"] == points


def test_a_slip_in_a_table_is_named(cli, week):
    run = cli.json("trace --no-bias --epochs 2", week / "student/sheet-01-data.csv")
    table = [
        {"score": step["score"], "update": str(int(step["updated"])), "w1": step["weights"][0], "b": "0"}
        for step in run["steps"]
    ]
    assert check(week, hand_in(week, "kim.json", {"trace": table})).scores["slips"] == ["bias"]


def test_the_last_average_follows_from_the_students_table(week):
    table = [{"w1": "3", "w2": "0", "b": "-1"}, *[{"w1": "9"}] * 10, {"average w1": "5"}]
    assert marks_of(week, "average", {"average w1": "5"}, trace=table)["following"] == 1
    assert marks_of(week, "average", {"average w1": "5"})["points"] == 0


def test_a_class_of_files_and_tables_is_marked_and_its_free_text_is_gathered(cli, week):
    hand_in(week, "in/renamed.txt", {"score": [SCORES]}, student_number="7", texts={"cap": "=1+1\nends"})
    hand_in(week, "in/b.json", {}, sheet=2, name="Lee", texts={"cap": "<b>", "record": " "})
    hand_in(week, "in/other.json", {}, id="0")
    Path("in/cut.json").write_bytes(Path("in/b.json").read_bytes()[:-9])
    shutil.copy(week / "teacher/sheet-01-key.csv", "in/sheet-01-park.csv")
    scores = cli.json("check", week, "in", "-o", "grades.csv")
    totals = {line["student"]: (line["points"], line["total"]) for line in scores["totals"]}
    assert [totals[name] for name in ("김민수 7", "Lee", "park")] == [(3, 365), (0, 365), (120, 365)]
    assert [(text["student"], text["answer"]) for text in scores["texts"]] == [
        ("Lee", "<b>"),
        ("김민수 7", "=1+1\nends"),
    ]
    assert "'=1+1" in Path("grades.csv").read_text("utf-8")
    text = cli("check", week, "in")
    assert "cut.json is damaged" in text and "sheet 1 of another set" in text and "Lee: <b>" in text


def test_one_file_is_marked_in_words(cli, week):
    hand_in(
        week,
        "kim.json",
        {"labels": [{"b": "2"}], "trace": [{"score": "0", "margin": "0", "prediction": "1", "update": "0"}]},
    )
    Path("kim.json").write_text(Path("kim.json").read_text("utf-8"), "utf-16")
    text = cli("check --lang ko", week / "student/sheet-01.html", "kim.json")
    assert "b: 학생 답 2, 정답 -2" in text and "학생 답 유지, 정답 갱신" in text and "임계값을 그대로" in text
    assert "give the folder" in cli.refusal("check worksheet kim.json")


def test_a_sheet_of_free_text_alone(cli):
    cli("exercise -o words --kinds concepts")
    hand_in("words", "in/kim.json", {}, texts={"cap": "It may never end."})
    assert "It may never end." in cli("check words in -o grades.xlsx")
    assert cli.json("check words in/kim.json")["total"] == 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 2}, "later release"),
        ({"sheet": 9, "id": ""}, "no sheet 9"),
        ({"name": None}, "damaged"),
        ({"name": "\ud800"}, "damaged"),
        ({"answers": {"trace": [{"w1": 1}]}}, "damaged"),
        ({"answers": {"trace": [{}] * 101}}, "damaged"),
        ({"texts": {"unasked": "a"}}, "damaged"),
        ({"name": "a" * limits.HOMEWORK_BYTES}, "limit"),
    ],
)
def test_a_bad_file_is_refused(cli, week, changes, cause):
    stored = json.loads(Path(hand_in(week, "kim.json", {})).read_bytes())
    Path("kim.json").write_text(json.dumps(stored | changes))
    assert cause in cli.refusal("check", week, "kim.json")


def test_practice_accepts_what_marking_accepts(week):
    """At the ends of each cell's ranges an answer is right, and just beyond them it is not."""
    (problem,) = [one for one in ExerciseSet(week, {}).all_problems(1) if one.kind == "batch"]
    table = expectations.of_network(problem.setup, 4)
    for step, name in ((0, "loss"), (2, "batch ∂L/∂w1"), (2, "b")):
        ((_, highest),) = table[step][name].right
        for excess, points in ((-1e-7, 1), (1e-7, 0)):
            answers = [read_typed({}, problem.setup) for _ in table]
            answers[step] = read_typed({name: f"{highest + excess:.9f}"}, problem.setup)
            assert homework.mark_answers(problem, answers).points == points
