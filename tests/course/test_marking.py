import csv
import re
import shutil
from fractions import Fraction
from itertools import islice
from pathlib import Path

import pytest
import xlsxwriter
from conftest import ROOT
from python_calamine import CalamineWorkbook
from samples import write, write_csv

from rosenblatt.course.exercises import drawing
from rosenblatt.course.exercises.kinds import NETWORK_KINDS, VARIANT_KINDS
from rosenblatt.course.marking import tables
from rosenblatt.course.marking.answers import FilledTable, StepAnswer
from rosenblatt.course.rules.perceptron import PerceptronRule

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
    sheets = list(islice(drawing.sheets(0, PerceptronRule()), 8))
    assert len({frozenset(zip(s.full_run._setup.X, s.full_run._setup.y)) for s in sheets}) == 8
    for sheet in sheets:
        setup, steps = sheet.full_run._setup, len(sheet.full_run.steps)
        assert steps == len(sheet.reordered.steps) == 12 and sum(sheet.full_run.updates) in (4, 5)
        for slip in (None, "strict", "bias", "zero_one", "other_rule", "sign", "average"):
            rows = by_hand(setup, steps, slip)
            marks = tables.mark(
                setup, FilledTable([StepAnswer(0, dict(zip(fields, row)), {}) for row in rows], fields), ""
            )
            assert (
                (not marks.wrong and not marks.missing_steps)
                if rows == by_hand(setup, steps)
                else slip in marks.slips
            )


def test_a_slip_is_named_only_if_it_explains_the_table_to_its_end():
    fields = ["score", "margin", *HEADER[2:]]
    setup = next(drawing.sheets(0, PerceptronRule())).full_run._setup
    rows = by_hand(setup, 12, "sign")
    rows[-1][0] += 100
    answers = [StepAnswer(0, dict(zip(fields, row)), {}) for row in rows]
    assert tables.mark(setup, FilledTable(answers, fields), "").slips == []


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
    assert cli.json("check worksheet a")["credit"] == 1 / 24
    assert "'offset' is not marked" in cli.err


def marked(cli, name):
    return cli.json("check", ROOT / "tests/cases/answers/data.csv", ROOT / "tests/cases/answers" / name)


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("perfect", 80),
        ("fractions-as-dates", 80),
        ("other-words", 80),
        ("one-slip", 55),
        ("one-column", 8),
        ("first-epoch-only", 28),
    ],
)
def test_tables_as_students_hand_them_in(cli, name, points):
    result = marked(cli, f"{name}.xlsx")
    assert (result["points"], result["total"], result["correct"]) == (points, 80, points == 80)


def test_no_work_earns_little_and_another_sheet_is_named(cli):
    zeros, first = marked(cli, "all-zero.csv"), marked(cli, "first-epoch-only.xlsx")
    assert zeros["following"] == 0 and zeros["points"] < first["points"] and zeros["credit"] < first["credit"]
    folder = ROOT / "tests/cases/answers"
    assert "not this sheet's" in cli.refusal("check", folder / "data.csv", folder / "other-sheet.xlsx")
    # Made-up scores that would excuse every update.
    write_csv("a", [HEADER[:6], *([y, 1, "keep", 0, 0, 0] for y in (1, -1, 1, -1) * 3)])
    assert cli.json("check worksheet a")["following"] == 0


@pytest.mark.parametrize("typed", ["2026-04-03", "2026-03-04", "04월 03일", "3-Apr", "1.333333333"])
def test_a_fraction_that_a_spreadsheet_changed(cli, typed):
    write_csv("a", [["score", "w1"], [0, typed]])
    write("rows", "x,y\n4/3,+1\n")
    assert cli.json("check rows a --epochs 1")["correct"]


@pytest.mark.parametrize(
    "rule",
    [
        "or --zero-one --eta 1/2",
        "worksheet --no-bias --bias -2",
        "worksheet --min-margin 5",
        "worksheet --visit 1,3,3",
        "worksheet --algorithm adaline --eta 1/10",
        "worksheet --algorithm adaline-batch --eta 1/10 --epochs 2",
        "worksheet --algorithm dual",
        "xor --kernel poly:2 --no-bias",
        "three --epochs 2",
    ],
)
def test_every_rule_is_marked(cli, rule):
    lang = "ko"  # English headings are the cells' own names, and the sheets' keys try them
    write("three", "a,b,y\n1,2,cat\n-1,1,dog\n0,-2,eel\n")
    data, flags = rule.split(" ", 1)
    rows = list(csv.reader(cli(f"trace {rule} --csv --lang {lang}").splitlines()))
    write_csv("a", rows)
    whole = cli.json(f"check {data} a {flags}")
    assert whole["correct"] and whole["cells"] == sum(
        bool(cell.strip()) for row in rows[1:] for cell in row[5:]
    )
    rows[-1][-1] = "77"
    write_csv("a", rows)
    assert cli.json(f"check {data} a {flags}")["points"] == whole["points"] - 1
    assert "77" in cli(f"check {data} a {flags} --lang {lang}")


def test_a_class_is_marked_at_once(cli):
    cli("exercise -o week --count 5")
    Path("in/late").mkdir(parents=True)
    planted, sheets = {}, list(islice(drawing.sheets(0, PerceptronRule()), 5))
    for n in range(12):
        sheet, slip = sheets[n % 5], (None, "bias", "sign", "bias", "average", "zero_one")[n % 6]
        rows, planted[f"kim{n}"] = by_hand(sheet.full_run._setup, 12, slip), slip
        with xlsxwriter.Workbook(f"in/sheet-{sheet.number:02}-kim{n}.xlsx") as book:
            page = book.add_worksheet()
            for line, row in enumerate([HEADER, *rows]):
                page.write_row(line, 0, list(map(str, row)))
    Path("in/sheet-03-broken.xlsx").write_bytes(b"PK\x03\x04 no workbook")
    shutil.copy("week/teacher/sheet-01-key.csv", "in/late/=lee Sheet 1.csv")
    shutil.copy("week/teacher/sheet-01-key.csv", "in/sheet-02-copied.csv")
    for name in ("homework.csv", "sheet-99-x.csv", "~$sheet-01-kim0.xlsx"):
        write(f"in/{name}", "score\n0\n")
    result = cli.json("check week in -o in/grades.xlsx")
    lines = {line["student"]: line for line in result["students"]}
    for student, slip in planted.items():
        line = lines[student]
        assert line["total"] == 120 and (slip in line["slips"] if slip else line["points"] == 108)
    assert lines["late/=lee"]["correct"] and next(iter(result["slips"].items())) == ("bias", 4)
    assert {name for name in lines if lines[name]["error"]} == {"broken", "copied", "homework", "x"}
    grid = CalamineWorkbook.from_path("in/grades.xlsx").get_sheet_by_index(0).to_python()
    assert grid[2][:6] == ["late/=lee", 1, "A full run", 120, 120, 1]
    assert ["kim0", "", "all problems", 108, 120, 0.9] in [row[:6] for row in grid]
    assert "bias not updated (4 tables)" in [row[0] for row in grid]
    for path in Path("in").glob("*kim[02-9]*"):
        path.unlink()
    assert len(cli.json("check week/student in -o in/grades.xlsx")["students"]) == 8  # not the grades
    shutil.copy("week/teacher/sheet-01-key.csv", "in/sheet-01-=1+1.csv")
    assert "가장 흔한 실수" in cli("check week in -o grades.csv --lang ko")
    assert "'=1+1" in Path("grades.csv").read_text("utf-8")
    assert "two folders" in cli.refusal("check week in/homework.csv")
    cli.refusal("check week in -o in/sheet-02-copied.csv")


def test_a_folder_knows_its_rules_and_each_table_its_problem(cli):
    kinds = ["trace", "order", *VARIANT_KINDS, *NETWORK_KINDS]
    cli(f"exercise -o week --update error --tie negative --kinds {','.join(kinds)}")
    Path("in").mkdir()
    for n, kind in enumerate(kinds):
        shutil.copy(f"week/teacher/sheet-01-{kind}-key.csv".replace("trace-", ""), f"in/sheet-01-{n:02}.csv")
    assert [(line["problem"], line["correct"]) for line in cli.json("check week in")["students"]] == [
        (k, True) for k in kinds
    ]
    for key in Path("week/teacher").glob("sheet-01-*key.csv"):
        assert cli.json("check", f"week/student/{key.name.replace('key', 'data')}", key)["correct"]


def test_yes_and_no_are_both_answers_and_problems_name_each_other(cli):
    one, other = islice(drawing.sheets(5, PerceptronRule()), 2)
    assert (
        one.ends_alike != other.ends_alike and one.separability.stop_reason != other.separability.stop_reason
    )
    cli("exercise -o week")
    assert "For the run of problem 4" in Path("week/student/sheet-01.md").read_text("utf-8")
    cli("exercise -o week --count 2")  # more sheets leave the first as it is


def rows_of(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_students_folders_tabs_and_ways_of_writing(cli):
    cli("exercise -o week --kinds trace,average,many-class,zero-one --lang ko")
    header, *rows = rows_of(Path("week/teacher/sheet-01-key.csv"))
    spelled = {"갱신": "ㅇ", "유지": "갱신 X"}
    odd = [[row[0], n, *row[2:7], row[7][0], spelled[row[8]], *row[9:]] for n, row in enumerate(rows, 1)]
    for before, row in zip(rows, odd[1:]):
        row[9:12] = ["-"] * 3 if row[9:12] == before[9:12] else row[9:12]
    Path("in/김민수").mkdir(parents=True)
    write_csv("in/김민수/sheet-01-table.csv", [header, *odd, [4, 1, *rows[0][2:5], "수렴", *["-"] * 9]])
    write_csv("in/문제지1_정.csv", [row[:12] for row in [header, *rows]])
    zero_one = rows_of(Path("week/teacher/sheet-01-zero-one-key.csv"))
    with xlsxwriter.Workbook("in/sheet-01-tabs.xlsx") as book:
        for tab in (
            [header],
            [header, *rows],
            [zero_one[0], *(row[:5] + ["0"] * (len(row) - 5) for row in zero_one[1:])],
        ):
            page = book.add_worksheet()
            for line, row in enumerate(tab):
                page.write_row(line, 0, row)
    points = {
        (line["student"], line["problem"]): line["points"] for line in cli.json("check week in")["students"]
    }
    assert points.pop(("tabs", "zero-one")) < 20
    assert points == {("김민수", "trace"): 120, ("정", "trace"): 84, ("tabs", "trace"): 120}


def test_a_ditto_repeats_a_rounded_cell_and_a_mistake_is_quoted_as_typed(cli):
    write_csv("a", [["w1", "b"], ["0.333333", "0.25"], ["same", "same"]])
    printed = cli("check worksheet a --eta 1/3 --visit 1,3")
    assert "right: 2;" in printed and "It says 0.25" in printed


@pytest.mark.parametrize("first_column", [0, 1, 2])  # the step is told by epoch and row, by row, or by x
@pytest.mark.parametrize("overlooked", [False, True])
def test_a_skipped_row_costs_that_row(cli, first_column, overlooked):
    header, *rows = csv.reader(cli("trace worksheet --csv").splitlines())
    if overlooked:  # the student goes on as if row 2 of epoch 1 were not there
        _, *later = csv.reader(cli("trace worksheet --visit 1,3,4,1,2,3,4,1,2,3,4 --csv").splitlines())
        rows = [true[:2] + worked[2:] for true, worked in zip(rows[:1] + rows[2:], later)]
    else:
        del rows[1]
    write_csv("a", [row[first_column:] for row in (header, *rows)])
    result = cli.json("check worksheet a")
    assert (result["points"], result["cells"], result["skipped_steps"], result["slips"]) == (77, 84, 1, [])
    assert "skips 1 step" in cli("check worksheet a")


def test_a_misnumbered_line_is_marked_but_another_order_is_refused(cli):
    header, *rows = csv.reader(cli("trace worksheet --csv").splitlines())
    rows[1][1] = "3"
    write_csv("a", [header, *rows])
    assert cli.json("check worksheet a")["correct"]
    for order in ("4,3,2,1", "1,2,4,3", "2,1,3,4"):
        write("a", cli(f"trace worksheet --order {order} --csv"))
        assert "--order" in cli.refusal("check worksheet a")


def test_the_changed_order_is_marked_and_each_student_has_a_total(cli):
    cli("exercise -o week --count 2 --kinds order,logistic")
    order = re.search(r"in the order ([\d, ]+)", Path("week/student/sheet-01.md").read_text("utf-8"))[1]
    Path("in").mkdir()
    write("in/sheet-01-kim-order.csv", cli("trace week/student/sheet-01-data.csv --csv --order", order))
    assert cli.json("check week/student/sheet-01-data.csv in/sheet-01-kim-order.csv")["correct"]
    for key, name in (("01-key", "01-kim"), ("02-key", "02-lee"), ("02-key", "02-table-lee")):
        shutil.copy(f"week/teacher/sheet-{key}.csv", f"in/sheet-{name}.csv")
    assert cli.json("check week in")["totals"] == [
        {"student": "kim", "points": 168, "total": 168, "missing": []},
        {"student": "lee", "points": 84, "total": 168, "missing": ["order"]},
    ]
    assert re.search(r"lee +84/168 +50.0% +No marked table for: Another order", cli("check week in"))


def test_adaline_lowers_its_cost_on_every_sheet():
    for sheet in islice(drawing.sheets(0, PerceptronRule(), ["adaline"]), 30):
        run = sheet.runs["adaline"]
        assert sum((y - s) ** 2 for y, s in zip(run._setup.y, run.scores)) < 3
        assert max(abs(y - step.score) for y, step in zip(run._setup.y, run.steps)) < 3


def test_a_class_may_be_named_none(cli):
    write("rows", "x,kind\n1,None\n-1,Some\n")
    rule = "--positive None --missing ?"
    write("a", cli(f"trace rows {rule} --csv"))
    assert cli.json(f"check rows a {rule}")["correct"]
