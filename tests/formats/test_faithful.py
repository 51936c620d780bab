"""Valid data is never changed, dropped or refused: in reading, in predicting, and in what is written."""

import datetime
import json
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from conftest import ROOT
from samples import read_csv, write

from rosenblatt import limits, load, read_table, save
from rosenblatt.formats.spelling import dates, numbers


@pytest.fixture(autouse=True)
def _cases(_in_own_folder):
    shutil.copytree(ROOT / "tests/cases/tables", ".", dirs_exist_ok=True)


@pytest.mark.parametrize(
    ("line", "rows", "classes", "column", "least"),
    [
        ("total-category.csv", 300, 2, "product:category", 0),
        ("total-label-first.csv --label outcome", 300, 3, "age:number", 0),
        ("units-first.csv", 61, 2, "age:number", 0),
        ("nohead-rising.csv", 61, 3, "column 1:number", 0),
        ("email.csv", 60, 2, "text:", 0),
        ("cost.csv", 5, 2, "text:text", 0),
        ("time-first.csv", 100, 2, "time:number", 0),
        ("ua.csv", 100, 2, "agent:", 0),
        ("header-value.csv", 200, 2, "text:text", 0),
        ("padded-labels.csv", 100, 3, "x:number", 0),
        ("two-row-header.csv --label 노선", 80, 2, "06시 하차:number", 0),
        ("surveymonkey.csv", 100, 2, "Where do you live?:category", 0),
        ("qualtrics.csv --label Q3", 100, 2, "Q1:number", 0),
        ("multiselect.csv", 200, 2, "channels:category", 0.95),
        *((f"amt-{kind}.csv", 200, 2, "amount:number", 0.9) for kind in ("drcr", "trailing", "europaren")),
        *((f"d-{kind}.csv", 200, 2, "when:date", 0.9) for kind in ("gforms-ko", "jira", "odk")),
        ("sentinel-float.csv --missing 999999999", 400, 2, "ratio:number", 0.95),
    ],
)
def test_trains_and_predicts_every_row(cli, line, rows, classes, column, least):
    result = cli.json(f"train {line} -o m")
    assert (result["training_rows"], len(result["labels"])) == (rows, classes)
    assert column in " ".join(f"{entry['name']}:{entry['kind']}" for entry in result["columns"])
    assert result["accuracy"] >= least
    assert len(read_csv(cli(f"predict m {line.split()[0]}"))) == rows


@pytest.mark.parametrize(
    ("name", "rows", "warning"),
    [
        ("long-docs.csv", 16, "cells in quotes run over many lines"),
        ("few-labelled.csv", 15, "rows have a label"),
        ("rare-class-target.csv", 102, "'Target' occurs once"),
        ("short-rows.csv", 40, "lack their last cells"),
    ],
)
def test_a_suspicion_is_a_warning(cli, name, rows, warning):
    assert cli.json(f"train {name}")["training_rows"] == rows
    assert any(line.startswith("Warning") and warning in line for line in cli.err.splitlines())


@pytest.mark.parametrize(
    ("trained", "new", "rows"),
    [
        ("remark-train.csv", Path(ROOT, "tests/cases/tables/remark-new.csv").read_text(), 5),
        ("remark-train.csv", "text,a,b\nbad card,1,3\n,,\n\ngood card,2,3\n,,\n", 4),
        ("units-first.csv", "age,income,score\nrefused,none given,?\n30,1,2\n", 2),
        ("header-value.csv", "text\nbuy now\n\ntext\nTotal\n", 4),
        (
            "surveymonkey.csv",
            "".join(Path(ROOT, "tests/cases/tables/surveymonkey.csv").read_text().splitlines(True)[:3]),
            1,
        ),
    ],
    ids=range(5),
)
def test_each_row_in_gets_a_row_out(cli, trained, new, rows):
    write("new.csv", new)
    cli(f"train {trained} -o m")
    assert len(read_csv(cli("predict m new.csv"))) == rows


def test_blank_lines_of_text_are_predicted(cli):
    cli("train ft.txt -o m")
    assert len(read_csv(cli("predict m ft-new.txt --format fasttext"))) == 8


def test_any_row_of_a_header_names_the_label(cli):
    assert cli.json("train qualtrics.csv --label", "Will you come back?")["training_rows"] == 100
    write("t", "Sales,,Result\nnorth,south,Response\n" + "1,2,p\n3,5,q\n" * 6)
    assert cli.json("train t --label Result")["training_rows"] == 12


def test_spellings_stay_apart_if_merging_would_lose_something(cli):
    assert cli.json("train codes.csv")["columns"][0]["features"] == 7
    write("t", "code,y\n" + "Basic,p\nBASIC,q\nPro,p\nPro,q\n" * 20 + "pro,p\nPro.,q\n")
    assert cli.json("train t")["columns"][0]["features"] == 3
    write("t", "x,y\n" + "1,Yes\n2,No\n3,yes.\n4,no.\n" * 20)
    assert len(cli.json("train t")["labels"]) == 2


def test_the_decimal_mark_is_trainings_in_every_form(cli):
    cli("train euro-train.csv -o m")
    book = openpyxl.Workbook()
    for row in (["v", "x"], ["8.250", 1]):
        book.active.append(row)
    book.save("text.xlsx")
    for name in ("euro-comma.csv", "euro.json", "text.xlsx"):
        assert read_csv(cli(f"predict m {name}"))[0]["prediction"] == "yes"
    model = load("m")
    assert (
        model.predict({"v": "8.250", "x": 1})
        == model.predict(pd.DataFrame({"v": ["8.250"], "x": 1}))
        == "yes"
    )
    book.active["A2"] = 8.251
    book.save("number.xlsx")
    write("number.json", '[{"v": 8.250, "x": 1}]')
    for name in ("number.xlsx", "number.json"):
        assert read_csv(cli(f"predict m {name}"))[0]["prediction"] == "no"


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        ("900%", "far outside"),
        ("0.4", None),
        ("40%", None),
    ],
)
def test_another_unit_draws_a_warning(cli, cells, warning):
    cli("train pct-train.csv -o m")
    write("new.csv", f"v,x\n30%,1\n{cells},1\n20%,2\n")
    assert len(read_csv(cli("predict m new.csv"))) == 3
    assert warning in cli.err if warning else "Warning" not in cli.err
    if warning:
        with pytest.warns(UserWarning):
            load("m").predict({"v": cells, "x": 1})


@pytest.mark.parametrize(("trained", "new"), [("bool.csv", "bool01.csv"), ("bool01.csv", "bool.csv")])
def test_true_is_one(cli, trained, new):
    cli(f"train {trained} -o m")
    assert cli.json(f"evaluate m {new}")["accuracy"] == 1


def test_a_code_is_a_gap_in_a_frame_too(cli):
    cli("train sentinel-float.csv --missing 999999999 -o m")
    model = load("m")
    scores = [model.decision_function({"ratio": cell, "region": "a"})[0] for cell in (999999999.0, None)]
    assert scores[0] == scores[1]


def test_several_labels_are_refused_as_classes(cli):
    assert "line 1: the row has several labels" in cli.refusal("train multi-list.jsonl --task classes")
    pd.read_json("multi-list.jsonl", lines=True).to_parquet("t")
    write("t.svm", "1,2 1:1 2:1\n2,3 1:0 2:1\n")
    assert all("several labels" in cli.refusal(f"train {name} --task classes") for name in ("t", "t.svm"))


def test_system_files_in_a_folder_are_passed_over(cli):
    for n, label in enumerate("pqpq"):
        Path("texts", label).mkdir(parents=True, exist_ok=True)
        write(f"texts/{label}/{n}.txt", f"text {label}")
    write("texts/desktop.ini", "[.ShellClassInfo]", "utf-16")
    Path("texts/p/Thumbs.db").write_bytes(b"\0\1")
    assert cli.json("train texts")["training_rows"] == 4


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("5-", -5),
        ("1,200.50 Dr", -1200.5),
        ("3CR", 3),
        ("€(7.5)", -7.5),
        ("△300", -300),
        ("5,00- €", -5),
        ("-5-", None),
        ("DR 12.50", -12.5),
        ("12.50(Cr)", 12.5),
        ("12.50(Dr)", -12.5),
        ("12,50+", 12.5),
        ("65+", None),
        ("CR 12", None),
    ],
)
def test_signs_as_accountants_write_them(cell, value):
    assert numbers.value_of(cell) == value


@pytest.mark.parametrize(
    "cell",
    [
        "2024/03/05 2:07:10 오후 GMT+9", "05/Mar/24 2:07 PM", "2024-03-05 14:07:14.123+09",
        "3/5/2024 2:07 p.m. EST",
        "Tue Mar 05 2024 14:07:00 GMT+0900 (Korean Standard Time)", "2024년 3월 5일 화요일 오후 2시 7분",
        "05/Mar/2024:14:07:59 +0000", "Tue Mar  5 14:07:00 KST 2024",
        "05MAR2024:14:07:09", "20240305T140709Z", "2024年3月5日 14:07", "24년 3월 5일 14.07.09",
        "Tue 3/5/2024 14:07 Europe/Berlin", "2024-03-05 14:07:09 +0900 KST",
    ],
)  # fmt: skip
def test_dates_as_exports_write_them(cell):
    assert dates.readings(cell)["mdy"] * 1440 == pytest.approx(19_787 * 1440 + 14 * 60 + 7, abs=0.01)


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("20240305 140709", 9),
        ("2024-03-05", 0),
        ("2024-03-05 14:07:09.5", None),
        ("5 Mar 24 14:07 CET", None),
    ],
)
def test_the_seconds_that_a_workbook_can_hold(cell, seconds):
    assert dates.whole_seconds(cell) == seconds


@pytest.mark.parametrize(
    ("cells", "first"),
    [("2DR 4DR 2DR", "2DR"), ("1,3 1,7 2,3 2,7 3,7 1 2 3 4 5", 1.3)],
)
def test_cells_that_only_look_like_something_else(cells, first):
    write("t.csv", "\n".join(["x", *cells.split()]) + "\n")
    assert read_table("t.csv", separator="none")["x"][0].as_py() == first


def test_a_code_is_found_among_few_values(cli):
    write("t", "x,y\n" + "1,p\n2,q\n99,p\n" * 7)
    cli("train t")
    assert "far from all others" in cli.err


def test_a_workbook_keeps_the_cells(cli):
    cli("train exact-cells.csv -o m")
    cli("predict m exact-cells.csv -o x.xlsx")
    sheet = openpyxl.load_workbook("x.xlsx").active
    start = [cell.value for cell in sheet[1]].index("when")
    written = [row[start:] for row in sheet.values][1:]
    assert written[1][:3] == (datetime.datetime(2024, 3, 2, 8, 15, 46), "2400000000000001", "3.10")
    assert {cell.value for cell in sheet["A"][1:]} <= {"3.1", "3.10", "3.2a"} and written[0][
        1
    ] == "9007199254740993"
    write("t", "when,n,other\n2024-03-01 08:15:47.25,007,1.50\n2024-03-01 08:15+09:00,7.5,2\n")
    cli("predict m t -o x.xlsx")
    written = [row[start : start + 3] for row in openpyxl.load_workbook("x.xlsx").active.values]
    assert written[1:] == [("2024-03-01 08:15:47.25", "007", "1.50"), ("2024-03-01 08:15+09:00", 7.5, 2)]


def test_too_long_a_workbook_is_refused_before_any_row_is_written(cli, monkeypatch):
    cli("train bool.csv -o m")
    monkeypatch.setattr(limits, "SHEET_ROWS", 100)
    monkeypatch.setattr("rosenblatt.engine.scoring.score", None)
    for line in ("predict m bool.csv -o x.xlsx", "train bool.csv --suspects x.xlsx"):
        assert "100" in cli.refusal(line) and not Path("x.xlsx").exists()


def test_a_model_replaces_only_a_model(cli):
    before = Path("bool01.csv").read_bytes()
    assert "is not a model" in cli.refusal("train bool.csv -o bool01.csv")
    Path("m").touch()
    for _ in range(2):
        cli("train bool.csv -o m")
    with pytest.raises(ValueError, match="is not a model"):
        save(load("m"), "bool01.csv")
    assert Path("bool01.csv").read_bytes() == before


def test_decimal_commas_do_not_make_a_file_comma_separated():
    write("t.csv", "1,5;2,5;p\n3,5;4,5;q\n")
    assert read_table("t.csv")["column 2"].to_pylist() == [2.5, 4.5]
    write("t.jsonl", json.dumps({"a": 1, "y": 2}))
    assert read_table("t.jsonl").column_names == ["a", "y"]
