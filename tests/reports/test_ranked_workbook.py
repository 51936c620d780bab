"""The workbook of ``predict`` is for its reader, and keeps the look of the user's cells."""

import csv
import re
import shutil
import subprocess
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from samples import churn, costs, houses, read_csv, write

from rosenblatt import predict, train
from rosenblatt.formats.spelling.number_formats import format_showing
from rosenblatt.model.model import Model

FORMATS = Path(__file__).parent.parent / "cases" / "tables" / "formats.xlsx"
CHANCE = "Chance that Left is 'yes'"
PREDICTION = "Prediction ('yes' from 50%)"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "m"
    train(FORMATS, terms="linear", output=path)
    return path


def rows_of(path):
    header, *rows = openpyxl.load_workbook(path).worksheets[0].values
    return [dict(zip(header, row)) for row in rows]


def guide_of(path):
    return dict(list(openpyxl.load_workbook(path).worksheets[1].values)[1:])


def formats_of(path, name):
    sheet = openpyxl.load_workbook(path).worksheets[0]
    (column,) = (cells for cells in sheet.columns if cells[0].value == name)
    return [cell.number_format for cell in column[1:]]


def test_the_rank_the_id_the_chance_and_the_reasons_come_first(cli, model):
    plain = read_csv(cli("predict --sort --explain", model, FORMATS))
    cli("predict --sort --explain -o list.xlsx", model, FORMATS)
    rows = rows_of("list.xlsx")
    reasons = ["Reason 1", "Reason 2", "Reason 3"]
    assert list(rows[0])[:8] == ["Rank", "Customer no", CHANCE, PREDICTION, *reasons, "Zip"]
    assert [row["Rank"] for row in rows] == list(range(1, 21))
    assert [row[CHANCE] for row in rows] == pytest.approx([float(row["probability"]) for row in plain])
    assert [row[PREDICTION] for row in rows] == [row["prediction"] for row in plain]
    assert all(code.endswith("0.0%") for code in formats_of("list.xlsx", CHANCE))
    assert openpyxl.load_workbook("list.xlsx").active.row_dimensions[1].height == 30  # for two lines
    explained = {title for title in rows[0] if not re.search("Reason [23]", title)} - set(plain[0])
    assert explained == guide_of("list.xlsx").keys() - {"Warning"}


def test_a_reason_says_which_way_it_points_and_how_strongly(cli, model):
    cli("predict --sheet History --explain -o list.xlsx", model, FORMATS)
    seen = set()
    for row in rows_of("list.xlsx"):
        for n in (1, 2, 3):
            cause, effect = row[f"Reason {n}"].split(": ")
            size = row[f"Reason {n}: size"]
            assert cause.startswith(f"{row[f'Reason {n}: column']} = ")
            assert ("raises" in effect) == (size > 0) and ("lowers" in effect) == (size < 0)
            assert ("strongly" in effect) == (abs(size) >= 0.7)
            assert ("slightly" in effect) == (abs(size) < 0.2)
            seen |= {cause, effect}
    assert {"Discount = 0%", "strongly lowers the chance", "slightly raises the chance"} <= seen
    assert any(re.fullmatch(r"Zip = 0\d{4}", cause) for cause in seen)


def test_the_predictions_heading_gives_the_cutoff(cli, model):
    cli("predict --sort --cutoff 0.3 -o list.xlsx", model, FORMATS)
    title = "Prediction ('yes' from 30%)"
    assert all((row[title] == "yes") == (row[CHANCE] >= 0.3) for row in rows_of("list.xlsx"))
    assert "can still rank high" in guide_of("list.xlsx")[title]


def test_programs_get_english_names_in_any_language(cli, model):
    assert "probability" in read_csv(cli("predict --lang ko", model, FORMATS))[0]
    options = {"explain": True, "sheet": "This month", "lang": "ko"}
    names = predict(model, FORMATS, output="list.xlsx", **options).column_names
    assert names[5:11] == ["prediction", "score", "probability", "reason_1", "value_1", "contribution_1"]
    assert names[-1] == "contribution_3" and "Left가 'yes'일 확률" in rows_of("list.xlsx")[0]
    ours = " ".join(text for pair in guide_of("list.xlsx").items() for text in pair)
    assert set(re.findall("[A-Za-z]+", ours)) == {"Left", "yes"}


def test_the_users_columns_keep_their_names_and_ranks_go_on_between_pieces(cli, monkeypatch):
    monkeypatch.setattr("rosenblatt.model.output_rows._ROWS_AT_ONCE", 40)
    table = churn(100, path=None).rename(columns={"a": "rank"})
    predict(train(table, terms="linear").model, table, sort=True, output="list.xlsx")
    rows = rows_of("list.xlsx")
    assert [row["Rank (model)"] for row in rows] == list(range(1, 101))
    assert sorted(row["rank"] for row in rows) == pytest.approx(sorted(table["rank"]))


def test_amounts_have_a_range_and_reasons_in_their_unit():
    X, prices = houses(200)
    added = train(X.assign(price=1000 * prices), terms="linear", link="identity").model
    predict(added, X, sort=True, explain=True, coverage=0.8, output="list.xlsx")
    first = rows_of("list.xlsx")[0]
    assert list(first)[:4] == ["Rank", "Prediction", "80% range: from", "80% range: to"]
    assert first["Reason 1"].endswith(f": raises the prediction by {first['Reason 1: size']:,.0f}")
    assert set(formats_of("list.xlsx", "Prediction")) == {"#,##0"}

    X, cost = costs(200)
    predict(train(X.assign(cost=cost), terms="linear", link="log").model, X, explain=True, output="list.xlsx")
    for row in rows_of("list.xlsx"):
        verb, percent = re.search(r"(\w+) the prediction by ([\d.]+)%", row["Reason 1"]).groups()
        change = float(percent) / 100 * {"raises": 1, "lowers": -1}[verb]
        assert change == pytest.approx(row["Reason 1: size"] - 1, rel=0.01)


def test_many_classes_and_a_model_without_chances(cli):
    cli("train iris --terms linear --cutoff accuracy=0.99 -o m")
    cli("predict m iris --top 2 -o list.xlsx")
    rows = rows_of("list.xlsx")
    assert list(rows[0])[:5] == ["Prediction", "Chance", "Prediction 2", "Chance 2", "Sure"]
    assert {row["Sure"] for row in rows} == {"yes", "no"}
    churn(100)
    cli("train t --algorithm averaged --holdout 0 -o m")
    cli("predict m t --explain -o list.xlsx")
    first = rows_of("list.xlsx")[0]
    assert list(first)[:2] == ["Prediction", "Score"] and "the score by" in first["Reason 1"]


def test_each_cell_keeps_its_own_format_through_sorting(cli, model, monkeypatch):
    monkeypatch.setattr(Model, "rows_at_once", 7)
    book = openpyxl.load_workbook(FORMATS)
    del book["History"]
    sheet = book.active
    sheet["F1"] = "Joined"
    for n in range(2, 22):
        sheet[f"D{n}"].number_format = f'"€"0.00" #{sheet[f"A{n}"].value}"'
        sheet[f"F{n}"] = datetime(2024, 3, n)
        sheet[f"F{n}"].number_format = 'yyyy"년" m"월" d"일"'
    sheet.move_range("A1:F21", rows=2, cols=1)
    book.save("new.xlsx")
    cli("predict --sort --limit 12 -o list.xlsx", model, "new.xlsx")
    rows = rows_of("list.xlsx")
    assert formats_of("list.xlsx", "Fee") == [f'"€"0.00" #{row["Customer no"]}"' for row in rows]
    for name, code in (("Customer no", "0000000"), ("Discount", "0%"), ("Joined", 'yyyy"년" m"월" d"일"')):
        assert set(formats_of("list.xlsx", name)) == {code}
    assert rows[0]["Joined"].month == 3


@pytest.mark.parametrize(
    ("text", "value", "code"),
    [
        ("12.5%", 0.125, "0.0%"),
        ("1.250,50 €", 1250.5, '#,##0.00" €"'),
        ("1.250", 1250, "#,##0"),
        ("1.250", 1.25, "0.000"),
        ("12,000원", 12000, '#,##0"원"'),
        ("($5)", -5, '"$"0;"($"0")"'),
        ("-$5", -5, '"$"0;"-$"0'),
        ("500 g", 0.5, None),
        ("1.2k", 1200, None),
        ('5"', 5, None),
    ],
)
def test_a_written_number_has_a_format_only_if_that_gives_its_digits(text, value, code):
    assert format_showing(text, value) == code


def test_the_sheet_without_labels_is_predicted_and_the_other_is_named(cli, model):
    with pytest.warns(UserWarning, match="only the sheet 'This month' is read.* also in 'History'"):
        assert len(predict(model, FORMATS, output="list.xlsx")) == 20
    assert "'History'" in guide_of("list.xlsx")["Warning"]
    assert len(read_csv(cli("predict --sheet History", model, FORMATS))) == 200 and "Warning" not in cli.err

    book = openpyxl.load_workbook(FORMATS)
    book["This month"]["F1"] = "Left"  # its cells are still empty
    book.move_sheet("This month", -1)
    pivot = book.create_sheet("Pivot", 0)
    pivot.append(["Customer no", "Zip", "Discount", "Fee"])
    pivot.append([1, 2, 3, 4])
    book.save("t.xlsx")
    assert len(read_csv(cli("predict", model, "t.xlsx"))) == 20
    assert cli.json("evaluate", model, "t.xlsx")["rows"] == 200 and "only the sheet" not in cli.err


def test_hidden_rows_are_read_and_counted(cli, model):
    book = openpyxl.load_workbook(FORMATS)
    for line in (5, 6, 9, 400):  # the last has no values
        book["History"].row_dimensions[line].hidden = True
    book.save("t.xlsx")
    assert len(read_csv(cli("predict --sheet History", model, "t.xlsx"))) == 200
    assert re.search(r"hidden or filtered out .*\b3\b.* row 5", cli.err)
    cli("predict", model, "t.xlsx")
    assert "hidden" not in cli.err


def converted(target, *paths):
    """Have LibreOffice convert files into the folder "office"."""
    profile = f"-env:UserInstallation={Path('profile').absolute().as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", target, "--outdir", "office", *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=120)


def as_shown(name):
    with open(f"office/{name}.csv", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_shows_the_formats_and_computes_nothing(cli, model):
    book = openpyxl.load_workbook(FORMATS)
    sheet = book["This month"]
    sheet["F1"] = "=2+2"
    sheet["E2"] = sheet["F2"] = "=1+1"
    for address in ("F1", "E2", "F2"):
        sheet[address].data_type = "s"
    sheet.row_dimensions[4].hidden = True
    book.save("new.xlsx")
    converted("ods", "new.xlsx")
    write("new.csv", 'Zip,Discount,Fee,Contract\n02139,5%,"$1,097.50",=1+1\n02139,0%,($3.00),monthly\n')
    fees = pd.DataFrame(
        {"Fee": ["$1.00", "$2.50", "$7.00", "$9.25"] * 9, "Left": ["no", "no", "yes", "yes"] * 9}
    )
    fees.insert(0, "Discount", ["0%", "5%", "5%"] * 12)
    train(fees, terms="linear", output="fees")
    cli("predict fees new.csv -o csv.xlsx")
    cli("predict --explain -o ods.xlsx", model, "office/new.ods")
    assert "hidden" in cli.err
    cli("predict --explain -o xlsx.xlsx", model, "new.xlsx")
    shown_in_utf8 = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true"
    converted(shown_in_utf8, "xlsx.xlsx", "ods.xlsx", "csv.xlsx")

    for name in ("xlsx", "ods"):
        first = as_shown(name)[0]
        cells = [first[title] for title in ("Customer no", "Zip", "Discount", "Fee", "Contract", "=2+2")]
        assert cells == ["0025185", "02139", "0%", "$97.98", "=1+1", "=1+1"]
        assert re.fullmatch(r"\d\d?\.\d%", first[CHANCE])
        with zipfile.ZipFile(f"{name}.xlsx") as archive:
            assert not any(re.search(b"<f[ >]", archive.read(part)) for part in archive.namelist())
    cells = [[row[title] for title in (CHANCE, "Zip", "Discount", "Fee")] for row in as_shown("csv")]
    assert cells == [[">99.9%", "02139", "5%", "$1,097.50"], ["<0.1%", "02139", "0%", "($3.00)"]]
