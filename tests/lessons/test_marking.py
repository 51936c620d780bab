from fractions import Fraction
from itertools import islice
from pathlib import Path

from samples import write, write_csv

from rosenblatt.lessons import exercises, marking
from rosenblatt.lessons.answers import Answer
from rosenblatt.lessons.rule import Rule

HEADER = ["score", "y·s", "update", "w1", "w2", "b", "average w1", "average w2", "average b"]


def by_hand(setup, steps, slip=None):
    """A student's table, worked out apart from the lessons' own rule."""
    w, held, rows = [0, 0, 0], [], []
    for n in range(steps):
        x, y = (*setup.X[n % 4], 1), setup.y[n % 4]
        s, used = sum(a * b for a, b in zip(w, x)), max(y, 0) if slip == "zero_one" else y
        fires = {"strict": y * s < 0, "other_rule": (s >= 0) != (y > 0)}.get(slip, used * s <= 0)
        step = fires * used * {"other_rule": 2, "sign": -1}.get(slip, 1)
        w = [a + step * b for a, b in zip(w, (*x[:2], slip != "bias"))]
        held += [w] * (fires or slip != "average")
        rows.append([s, used * s, fires, *w, *(Fraction(sum(column), len(held)) for column in zip(*held))])
    return rows


def test_every_key_passes_and_every_planted_slip_is_found():
    fields = ["score", "margin", *HEADER[2:]]
    sheets = list(islice(exercises.sheets(0, Rule()), 200))
    assert len({frozenset(zip(s.main._setup.X, s.main._setup.y)) for s in sheets}) == 200
    for sheet in sheets:
        setup, steps = sheet.main._setup, len(sheet.main.steps)
        assert 2 <= len(sheet.main.updates) <= 4
        for slip in (None, "strict", "bias", "zero_one", "other_rule", "sign", "average"):
            rows = by_hand(setup, steps, slip)
            marks = marking.mark(setup, [Answer(0, dict(zip(fields, row)), {}) for row in rows], "")
            assert (
                (not marks.wrong and not marks.missing_steps)
                if rows == by_hand(setup, steps)
                else slip in marks.slips
            )


def test_written_sheets(cli):
    cli("exercise -o out --count 3 --lang ko --update error")
    assert cli.json("check out/student/sheet-03-data.csv out/teacher/sheet-03-key.csv --update error")[
        "correct"
    ]
    assert "no answers" in cli.refusal("check out/student/sheet-03-data.csv out/student/sheet-03-table.csv")
    for ending in ("html", "md"):
        teacher, student = (
            Path(f"out/{who}/sheet-01.{ending}").read_text("utf-8") for who in ("teacher", "student")
        )
        assert teacher.count("<details>") == 8 and "<details>" not in student and "해설" not in student
    assert "differs" in cli.refusal("exercise -o out --seed 1")


def test_later_steps_that_follow_a_mistake_get_credit(cli):
    rows = [[0, "(1, 2)", 1], [1, "(-1, 4)", 0], [1, "same", "same"], [-7, "same", "same"]]
    write_csv("a", [["점수", "가중치", "편향"], *rows], "cp949", delimiter=";")
    result = cli.json("check worksheet a --epochs 1")
    assert [result["first_wrong"][key] for key in ("line", "column", "given", "expected")] == [
        3,
        "w2",
        "4",
        "3",
    ]
    assert (result["cells"], result["credit"]) == (16, 15 / 16)


def test_averaging_over_updates_only(cli):
    table = cli("trace worksheet --csv").splitlines()
    write(
        "a",
        "\n".join(
            [
                table[0] + ",average w1,average w2,average b",
                *(row + ",,," for row in table[1:-1]),
                table[-1] + ",1/2,7/2,0.5",
            ]
        ),
    )
    assert cli.json("check worksheet a")["slips"] == ["average"]
    write("a", "\n".join(table[:5]))
    assert cli.json("check worksheet a")["missing_steps"] == 8


def test_stopping_early_earns_little_and_unmarked_columns_are_named(cli):
    write("a", "score,offset,b\n0,9,\n")
    assert cli.json("check worksheet a")["credit"] == 1 / 12
    assert "'offset' is not marked" in cli.err and "'b' is not marked" in cli.err
