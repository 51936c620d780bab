"""Sheets on sigmoid units, filled in as students do: with rounding, and with slips."""

import csv
import math
import re
import shutil
from itertools import cycle
from pathlib import Path

import pytest
import xlsxwriter
from samples import write, write_csv

SLIPS = {
    "backprop": ["updated_weights", "slope", "ascent", "bias", "delta_sign", "rate"],
    "logistic": ["extra_slope", "ascent", "bias"],
}


def to_four(value):
    return round(value, 4)


def unrounded(value):
    return value


# What a student rounds: the values that are written and used again, and the products on the way.
HABITS = [(unrounded, unrounded), (to_four, unrounded), (to_four, to_four)]


def by_hand(units, x, t, habit, slip=None, eta=0.5):
    """One step, worked out apart from the lessons' rule. ``units`` maps a name to its (w1, w2, b)."""
    (kept, product), cells, is_neuron = habit, {}, len(units) == 1

    def note(name, value):
        cells[name] = to_four(value)
        return kept(value)

    def output(unit, inputs):
        *weights, b = units[unit]
        s = note("s" if is_neuron else f"s({unit})", sum(product(w * v) for w, v in zip(weights, inputs)) + b)
        return note(unit, 1 / (1 + product(math.exp(-s))))

    def update(unit, delta, inputs, sources):
        names = ["w1", "w2", "b"] if is_neuron else [*(f"w({one}→{unit})" for one in sources), f"b({unit})"]
        rate = {"ascent": -eta, "delta_sign": -eta, "rate": 1}.get(slip, eta)
        for name, old, value in zip(names, units[unit], (*inputs, 1)):
            step = product(rate * note(f"∂L/∂{name}", delta * value))
            note(f"new {name}", old if slip == "bias" and name[0] == "b" else old - step)

    h = x if is_neuron else [output(unit, x) for unit in ("h1", "h2")]
    o = output("o", h)
    if t is None:
        return cells
    note("loss", -math.log(o if t else 1 - o) if is_neuron else product((t - o) ** 2) / 2)
    has_slope = slip == "extra_slope" if is_neuron else slip != "slope"
    error = t - o if slip == "delta_sign" else o - t
    delta = note("δ" if is_neuron else "δ(o)", error * (product(o * (1 - o)) if has_slope else 1))
    update("o", delta, h, ("h1", "h2"))
    for j, unit in enumerate([] if is_neuron else ["h1", "h2"]):
        w = cells[f"new w({unit}→o)"] if slip == "updated_weights" else units["o"][j]
        update(unit, note(f"δ({unit})", product(delta * w) * product(h[j] * (1 - h[j]))), x, ("x1", "x2"))
    return cells


def weights_on(text):
    """The units of a problem, read off the student's sheet."""
    found = re.findall(r"^- (?:(\w+): )?w = \((\S+), (\S+)\), b = (\S+)$", text, re.M)
    return {unit or "o": tuple(map(float, values)) for unit, *values in found}


def fill_in(path, units, habit, slip):
    header, *lines = csv.reader(path.read_text("utf-8-sig").splitlines())
    steps = []
    for column in range(1, len(header)):
        given = {line[0]: float(line[column]) for line in lines if line[column]}
        steps.append(given | by_hand(units, (given["x1"], given["x2"]), given.get("t"), habit, slip))
    return [header, *([line[0], *(step[line[0]] for step in steps)] for line in lines)]


def test_thirty_sheets_lose_nothing_to_rounding_and_each_slip_is_named(cli):
    cli("exercise -o week --count 30 --kinds forward,logistic,backprop")
    Path("in").mkdir()
    planted, waiting = {}, {kind: cycle(slips) for kind, slips in SLIPS.items()}
    for n in range(1, 31):
        problems = Path(f"week/student/sheet-{n:02}.md").read_text("utf-8").split("\n## ")[1:]
        for kind, text in zip(("forward", "logistic", "backprop"), problems):
            table = Path(f"week/student/sheet-{n:02}-{kind}-table.csv")
            slips = [None]
            if kind == ("logistic" if n % 5 == 0 else "backprop"):
                slips.append(next(waiting[kind]))
            for slip in slips:
                name = f"sheet-{n:02}-{'slipping' if slip else 'honest'}{n}-{kind}.csv"
                write_csv(f"in/{name}", fill_in(table, weights_on(text), HABITS[n // 7 % 3], slip))
                planted[name] = kind, slip
    result = cli.json("check week in")
    assert len(result["students"]) == 120
    for line in result["students"]:
        kind, slip = planted[line["file"]]
        assert (line["problem"], line["slips"], line["correct"]) == (kind, [slip] * bool(slip), not slip), (
            line
        )
        # A slip costs the cells in which it is made. Those that follow from them earn their points.
        lost = {
            "updated_weights": (1, 2),
            "bias": (1, 3),
            "ascent": (3, 9),
            "rate": (3, 9),
            "delta_sign": (1, 1),
        }
        fewest, most = lost.get(slip, (1, 1) if slip else (0, 0))
        assert fewest <= line["total"] - line["points"] <= most, line
    honest = [
        (one["points"], one["total"]) for one in result["totals"] if one["student"].startswith("honest")
    ]
    assert honest == [(50, 50)] * 30


NOTES = "rows a --layer 0.1,0.8;0.4,0.6 --layer 0.3,0.9"


@pytest.mark.parametrize(
    ("deltas", "slips"),
    [((0.002654, 0.008172), []), ((0.002410, 0.007926), ["updated_weights"])],
)
def test_the_notes_in_circulation_use_the_updated_weights(cli, deltas, slips):
    write_csv("rows", [["x1", "x2", "t"], [0.35, 0.9, 0.5]])
    write_csv(
        "a", [["o", "w(h1->o)", "w_h2_o", "delta h1", "Delta(H2)"], [0.690283, 0.272326, 0.872998, *deltas]]
    )
    result = cli.json(f"check {NOTES}")
    assert (result["slips"], result["points"]) == (slips, 5 - 2 * len(slips))
    assert ("updated weights" in cli(f"check {NOTES}")) == bool(slips)


def test_large_inputs_magnify_the_rounding_of_values_that_are_not_written(cli):
    write_csv("rows", [["x1", "x2", "t"], [27, -41, 1]])
    units, line = {"o": (0.03, 0.01, 0.1)}, "check rows a --algorithm logistic --weights 0.03,0.01 --bias 0.1"
    full, rounded = (by_hand(units, (27, -41), 1, habit, eta=1) for habit in HABITS[:2])
    assert abs(full["new w2"] - rounded["new w2"]) > 0.001
    for error, points in ((0, 2), (0.005, 1)):
        write_csv("a", [["w1", "w2"], [rounded["new w1"], to_four(rounded["new w2"] + error)]])
        assert cli.json(f"{line} --decimals 4")["points"] == points


def test_what_is_no_honest_rounding_loses_its_point(cli):
    cli("exercise -o week --kinds backprop --lang ko")
    header, *key = csv.reader(
        Path("week/teacher/sheet-01-backprop-key.csv").read_text("utf-8-sig").splitlines()
    )

    def marked(change, flags=""):
        write_csv("a", [header, *key[:3], *([name, change(name, float(value))] for name, value in key[3:])])
        return cli.json(f"check week/student/sheet-01-backprop-data.csv a {flags}")

    write_csv("a", [[value.replace(".", ","), name] for name, value in (header, *key)], delimiter=";")
    assert cli.json("check week/student/sheet-01-backprop-data.csv a")["correct"]
    off = marked(lambda name, value: round(value + 0.0003 * (name == "새 b(o)"), 4))
    line = 2 + [name for name, _ in key].index("새 b(o)")
    assert (off["points"], off["first_wrong"]["column"], off["first_wrong"]["line"]) == (27, "b(o)", line)
    assert marked(lambda name, value: 0)["points"] == [value for _, value in key[3:]].count("0")
    assert marked(lambda name, value: round(value, 2))["points"] < 14
    assert "--decimals 2" in cli("check week/student/sheet-01-backprop-data.csv a")
    assert marked(lambda name, value: round(value, 2), "--decimals 2")["correct"]
    assert marked(lambda name, value: "9e99")["points"] == 0


@pytest.mark.parametrize(
    "rule",
    [
        "and --algorithm logistic --epochs 2 --decimals 3",
        "xor --layer 1,2;3,-1|0.5 --layer 1,-1|0 --activation tanh --fixed-biases --decimals 5",
        "worksheet --algorithm adaline --eta 1/13 --epochs 2 --decimals 3",
    ],
)
def test_a_run_of_many_rounded_steps_is_marked_and_a_skipped_one_costs_its_cells(cli, rule):
    data, flags = rule.split(" ", 1)
    header, *rows = csv.reader(cli(f"trace {rule} --csv --lang ko").splitlines())
    write_csv("a", [header, *rows])
    whole = cli.json(f"check {data} a {flags}")
    assert whole["correct"] and whole["total"] == len(rows) * (len(header) - 5)
    write_csv("a", [header, rows[0], *rows[2:]])
    assert cli.json(f"check {data} a {flags}")["points"] == whole["total"] - (len(header) - 5)


CHECK = "check week/student/sheet-01-backprop-data.csv"


def key_of(kind):
    return list(csv.reader(Path(f"week/teacher/sheet-01-{kind}-key.csv").read_text("utf-8-sig").splitlines()))


@pytest.fixture
def key(cli):
    cli("exercise -o week --kinds forward,logistic,backprop --lang ko")
    return key_of("backprop")


@pytest.fixture
def units(key):
    return weights_on(Path("week/student/sheet-01.md").read_text("utf-8").split("\n## ")[3])


def test_a_table_without_work_earns_almost_nothing_and_shows_no_slip(cli, key, units):
    old = by_hand(units, (1, 1), 0, HABITS[0], eta=0)
    for value in (0.0001, -0.0002, 0.5):
        lazy = [[name, old.get(name.replace("새", "new")) if "새" in name else value] for name, _ in key[4:]]
        write_csv("a", key[:4] + (lazy if value < 0.5 else [[name, value] for name, _ in lazy]))
        result = cli.json(f"{CHECK} a")
        assert result["points"] <= 4 and not result["slips"]
        assert ("too little work" in cli(f"{CHECK} a")) == (value < 0.5)


def test_too_few_decimals_are_named_and_hide_no_slip(cli, key, units):
    x1, x2, t = (float(value) for _, value in key[1:4])
    Path("in").mkdir()
    for places, slip in ((2, None), (3, "ascent")):
        cells = by_hand(units, (x1, x2), t, HABITS[0], slip)
        write_csv(f"in/sheet-01-{places}.csv", key[:4] + [[n, round(v, places)] for n, v in cells.items()])
    assert [line["slips"] for line in cli.json("check week in")["students"]] == [
        ["decimals"],
        ["decimals", "ascent"],
    ]
    assert re.search("% +too few decimals\n", cli("check week in"))
    assert "새 w(h1→o)" in cli(f"{CHECK} in/sheet-01-3.csv --lang ko")


def test_a_name_above_the_table_and_working_in_a_cell_are_read(cli, key):
    key[6][1], key[7][1] = f"σ(s) = 1/(1+e^-s)={key[6][1]}", f"≈ {key[7][1]}"
    write_csv("a", [["이름", "김민수"], ["학번", "7"], [], *key])
    assert cli.json(f"{CHECK} a")["correct"]
    write_csv("a", [["w", "y·s"], ["w = (1, 2)", "1·0 = 0"], ["w1=-1, w2=3", "-3<=-1"]])
    assert cli.json("check worksheet a --visit 1,2")["points"] == 3


def test_the_matching_tab_is_marked_and_other_layouts_point_to_the_table(cli, key):
    with xlsxwriter.Workbook("tabs.xlsx") as book:
        for rows in (key_of("forward"), key_of("logistic"), [["이름", "김민수"], *key]):
            page = book.add_worksheet()
            for line, row in enumerate(rows):
                page.write_row(line, 0, row)
    assert cli.json(f"{CHECK} tabs.xlsx")["points"] == 28
    write_csv("paper", [["유닛", "가중합 s", "출력", "δ"], ["h1", 0.3, 0.5, 0.1], [], ["손실"], [0.14]])
    write_csv("stacked", [*key_of("logistic"), [], *key])
    write("a.pdf", "%PDF-1.4")
    table = "sheet-01-backprop-table.csv"
    for name, cause in (("paper", "printed sheet"), ("stacked", "one below another"), ("a.pdf", "document")):
        assert cause in cli.refusal(f"{CHECK} {name}") and table in cli.err
    assert table in Path("week/student/sheet-01.md").read_text("utf-8")


def test_each_student_has_one_total(cli, key):
    Path("in").mkdir()
    for name in ("한솔-역전파", "오민 (1)", "table", "table (1)"):
        write_csv(f"in/sheet-01-{name}.csv", key)
    for name in ("한솔-순전파", "오민"):
        write_csv(f"in/sheet-01-{name}.csv", key_of("forward"))
    write("in/sheet-01-윤서.pdf", "%PDF-1.4")
    totals = {one["student"]: (one["points"], one["total"]) for one in cli.json("check week in")["totals"]}
    assert totals == {
        "한솔": (40, 40),
        "오민": (40, 40),
        "윤서": (0, 40),
        "sheet-01": (28, 40),
        "(1)": (28, 40),
    }


def test_a_student_has_the_sheets_rule_or_is_told_that_it_is_missing(cli):
    cli("exercise -o week --update error --kinds trace,many-class,logistic")
    shutil.copytree("week/student", "home/student")
    lines = [
        f"check home/student/sheet-01-{kind}data.csv week/teacher/sheet-01-{kind}key.csv"
        for kind in ("", "many-class-", "logistic-")
    ]
    assert [(found["correct"], found["rule_from"]) for found in map(cli.json, lines)] == [(True, "sheet")] * 3
    assert "sheet's rule:" in cli(lines[0]) and "ŷ ≠ y" in cli.out
    for path in Path("home/student").glob("*rule.json"):
        path.unlink()
    assert "not found" in cli(lines[0]) and "y·s ≤ 0" in cli.out
    assert "sheet-01-many-class-rule.json" in cli.refusal(lines[1])


def test_a_worked_forward_pass_names_each_input(key):
    answer = Path("week/teacher/sheet-01.md").read_text("utf-8")
    assert re.findall(r"^관측 (\d): x = .*\n\n- s\(h1\)", answer, re.M) == ["1", "2"]
    assert not re.search("^- .*:$", answer, re.M)
