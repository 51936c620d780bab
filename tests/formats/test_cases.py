"""Layouts that are easy to misread give the right model, or are refused with advice that works."""

import datetime
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from samples import customers, read_csv, write, write_csv

from rosenblatt import TableClassifier, limits, load, read_libsvm, read_table

CASES = Path(__file__).parent.parent / "cases" / "tables"


@pytest.fixture(autouse=True)
def _cases(_in_own_folder):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)


def kinds(result):
    return ", ".join(f"{column['name']}:{column['kind']}" for column in result["columns"])


@pytest.mark.parametrize(
    ("line", "rows", "labels", "columns", "least"),
    [
        ("plain.parquet", 60, "a b", "x:number", 0.9),
        ("named-index.parquet", 200, "a b", "grp:category, v:number", 0.9),
        (
            "cp949-train.csv --test cp949-test-utf8.csv",
            200,
            "no yes",
            "age:number, plan:category, sex:category",
            1,
        ),
        ("pivot-first.xlsx", 30, "no yes", "age:number, visits:number", 1),
        ("number-header.csv", 30, "0 1", "400:number, 450:number, 520:number", 1),
        ("zip.csv", 120, "bad good", "zip_code:category, visits:number", 1),
        ("two-words.csv", 72, "bad good", "price:number, title:text", 1),
        ("na-class.csv --missing ?", 45, "AS EU NA", "a:number, b:number", 1),
        ("single-quotes.csv --positive 1", 4, "'-1' '1'", "a:number, b:number", 1),
        ("rownames-subset.txt", 30, "bad good", "a:number, b:number, column 1:left out", 1),
        ("array.json", 40, "bad good", "text:text", 1),
        ("fasttext.txt", 40, "bad good", "text:text", 1),
        ("old.xls", 3, "아니오 예", "키:number", 1),
        (
            "two-header.xlsx --label item",
            30,
            "men women",
            "area:category, 2020 total:number, 2020 young:number, 2020 old:number",
            0,
        ),
    ],
)
def test_read_rightly(cli, line, rows, labels, columns, least):
    result = cli.json(f"train {line}")
    assert (result["training_rows"], " ".join(result["labels"]), kinds(result)) == (rows, labels, columns)
    assert result["accuracy"] >= least


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("values.vw", "Vowpal Wabbit's format, which is not read. Convert it to LIBSVM"),
        ("weighted.vw --label 1", "Vowpal Wabbit"),
        ("cost.svm", "SVMlight with cost:"),
        ("plants.arff", "ARFF format, which is not read. Convert it to CSV"),
        ("surrogate.jsonl", "surrogate.jsonl, line 6"),
        ("pivot-first.xlsx --label gone", "also has the sheets 'Summary'"),
    ],
)
def test_refused(cli, line, words):
    assert words in cli.refusal(f"train {line} -o m") and not Path("m").exists()


def test_a_table_with_bars_is_not_vowpal_wabbits(cli):
    write("t", "".join(f"{n % 7} | {n % 5} | {'pq'[n % 2]}\n" for n in range(20)))
    assert kinds(cli.json("train t")) == "column 1:number, column 2:number"


@pytest.mark.parametrize(
    ("name", "shown", "encoding", "column"),
    [("cp1252-degrees.csv", "temp 캜", "cp1252", "temp °C"), ("gbk.csv", "쾨쥑", "gbk", "城市")],
)
def test_a_doubtful_encoding_is_shown_with_the_way_out(cli, name, shown, encoding, column):
    note = cli.json(f"train {name}")["notes"][0]
    assert shown in note and "--encoding" in note and encoding in note
    assert column in kinds(cli.json(f"train {name} --encoding {encoding}"))


def test_a_class_that_is_taken_for_a_gap_is_shown(cli):
    cli("train na-class.csv")
    assert "'NA' was taken for a gap" in cli.err and "--missing" in cli.err


def test_times_and_durations_are_seconds(cli):
    table = read_table("durations.xlsx", ignore="err").to_pydict()
    assert (table["dur"][0], table["time"][0]) == (86_400 + 66_660, 20 * 3600 + 31 * 60)
    assert "dur:number, time:number" in kinds(cli.json("train durations.xlsx"))
    write(
        "t",
        "at,shift\n"
        + "".join(f"{n}:30 PM,{n % 2}9:00\n1 days 0{n % 10}:00:05,09:00\n" for n in range(1, 13)),
    )
    table = read_table("t").to_pydict()
    assert (table["at"][:2], table["shift"][0]) == ([13.5 * 3600, 90_005], "19:00")
    frame = {"at": [datetime.time(9), datetime.time(17)]}
    assert TableClassifier().fit(frame, [0, 1]).columns_ == {"at": "number"}


def test_a_model_reads_the_first_sheet_with_its_columns(cli):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, 3), (book.create_sheet("history"), 200)):
        for row in customers(rows):
            sheet.append(row)
    book.save("t.xlsx")
    assert cli.json("train t.xlsx -o m")["training_rows"] == 200
    assert len(read_csv(cli("predict m t.xlsx"))) == 3


def write_ods(rows):
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"'
        for n in ("office", "table", "text", "manifest")
    )
    with zipfile.ZipFile("t.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {spaces}/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )


def ods_row(*cells, rows=1, columns=1):
    cell = '<table:table-cell office:value-type="string" table:number-columns-repeated="{}">'
    cell += "<text:p>{}</text:p></table:table-cell>"
    own = "".join(cell.format(columns, text) for text in cells)
    return f'<table:table-row table:number-rows-repeated="{rows}">{own}</table:table-row>'


def test_ods_and_its_limit(cli):
    write_ods(ods_row("x", "y") + ods_row(1, "p", rows=2) + ods_row(5, "q"))
    assert read_table("t.ods").to_pydict() == {"x": [1, 1, 5], "y": ["p", "p", "q"]}
    write_ods(ods_row("x", rows=10**6, columns=10**4))
    assert "limit" in cli.refusal("train t.ods")


def test_typed_sources_keep_their_types(cli):
    codes = np.arange(200) % 6
    frame = pd.DataFrame(
        {
            "code": pd.Categorical(codes),
            "who": [{"age": n % 9, "home": {"town": "AB"[n % 4 // 2]}} for n in range(200)],
        }
    )
    expected = {"code": "category", "who.age": "number", "who.home.town": "category"}
    model = TableClassifier().fit(frame, codes % 2)
    assert model.columns_ == expected and model.score(frame, codes % 2) == 1
    frame.assign(y=codes % 2).to_parquet("t")
    assert cli.json("train t -o m")["accuracy"] == 1 and load("m").columns_ == expected
    assert TableClassifier(numeric="code").fit(frame, codes % 2).columns_["code"] == "number"


def test_a_folder_of_parquet_parts(cli):
    write_csv("t", customers())
    frame = pd.read_csv("t")
    frame.to_parquet("parts", partition_cols=["지역"])
    Path("parts/_SUCCESS").touch()
    result = cli.json("train parts")
    assert result["training_rows"] == 120 and kinds(result).startswith("지역:category")
    assert sorted(read_table("parts")["지역"].to_pylist()) == sorted(frame["지역"])
    frame.drop(columns="rate").to_parquet("parts/z.parquet")
    assert "differ in the columns 'rate'" in cli.refusal("train parts")


def test_a_folder_of_texts_for_each_class(cli, monkeypatch):
    for n, record in enumerate(json.loads(Path("array.json").read_text())[:12]):
        Path("texts", record["label"]).mkdir(parents=True, exist_ok=True)
        write(Path("texts", record["label"], f"{n}.txt"), record["text"] + "\n좋아요", "cp949")
    Path("texts/.DS_Store").write_bytes(b"\0")
    result = cli.json("train texts -o m")
    assert (result["training_rows"], kinds(result)) == (12, "text:text, file:left out")
    assert {row["prediction"] for row in read_csv(cli("predict m texts/good"))} == {"good"}
    shutil.copy("zip.csv", "texts")
    assert "*.csv" in cli.refusal("train texts")
    monkeypatch.setattr(limits, "JSON_BYTES", 100)
    assert "JSON Lines" in cli.refusal("train array.json")


def test_fasttext_takes_one_class_a_line(cli):
    write("t", "good soup __label__a\n__label__b __label__c stale bread\n")
    assert "line 2: the row has several labels, 'b', 'c'" in cli.refusal("train t --task classes")


def test_labels_that_never_repeat_are_refused_with_advice(cli):
    write("t", "a,y\n" + "".join(f"{n % 3},k{n}\n" for n in range(40)))
    assert "look like IDs" in cli.refusal("train t")
    assert cli.json("train t --label a")["training_rows"] == 40


def test_large_integer_labels_never_merge(cli):
    labels = [2**53, 2**53 + 1]
    write("t", f"{labels[0]} 1:1\n{labels[1]} 1:-1\n")
    assert (
        cli.json("train t -o m")["labels"] == list(map(str, labels))
        and read_libsvm("t")[1].tolist() == labels
    )
    write("other", f"{labels[0]} 1:1\n{2**53 + 3} 1:-1\n")
    assert cli.json("evaluate m other")["unseen_labels"] == 1
    for y in (labels, [-1, 2**63 + 1, 2**63 + 2]):
        frame = {"x": list("abc"[: len(y)])}
        assert TableClassifier().fit(frame, y).predict(frame).tolist() == y
    model = TableClassifier().fit({"x": ["a", "b"]}, [0, 2**53])
    assert model.score({"x": ["b"]}, [2**53 + 1]) == 0


def test_dates_that_lost_their_format_are_named(cli):
    write(
        "t", "joined,fee,y\n" + "".join(f"{45_000 + 7 * n},{30_000 + 900 * n},{n % 2}\n" for n in range(20))
    )
    assert [note.split()[1] for note in cli.json("train t")["notes"] if "Excel" in note] == ["'joined':"]
