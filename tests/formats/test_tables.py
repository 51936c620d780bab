"""A table saved again in any usual way is the same table, or gets a message with the line and the cause."""

import csv
import gzip
import json
import unicodedata
from datetime import date
from math import ceil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from samples import customers, read_csv, write, write_csv

from rosenblatt.formats import files
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options

ROWS = customers()
HEADER, *BODY = ROWS


def changed(**by_position):
    """Return the customers with some columns edited: ``c1=f`` applies f to the filled cells of column 1."""
    edits = {int(name[1:]): edit for name, edit in by_position.items()}
    body = [list(row) for row in BODY]
    for row in body:
        for position, edit in edits.items():
            if row[position]:
                row[position] = edit(row[position])
    return [HEADER, *body]


def german(cell):
    return f"{float(cell):,.2f}".translate(str.maketrans(",.", ".,"))


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("자료")
    typed = changed(c0=int, c1=float, c2=float, c4=date.fromisoformat)
    for row in [["이탈 보고서"], [], *typed, ["합계", sum(row[1] for row in typed[1:])]]:
        sheet.append([None, *(cell if cell != "" else None for cell in row)])
    book.save(path)


def frame():
    write_csv("frame.csv", ROWS)
    return pd.read_csv("frame.csv", parse_dates=["joined"])


FORMS = {
    **{name: lambda p, name=name: write_csv(p, ROWS, name) for name in ("utf-8-sig", "utf-16", "cp949")},
    **{f"separator {s!r}": lambda p, s=s: write_csv(p, ROWS, delimiter=s) for s in ";\t|"},
    "spaces": lambda p: write(
        p, "".join("  ".join(f"{cell or 'NA':>8}" for cell in row) + "\n" for row in ROWS)
    ),
    "all quoted": lambda p: write_csv(p, ROWS, quoting=csv.QUOTE_ALL),
    "old Mac": lambda p: write_csv(p, ROWS, lineterminator="\r"),
    "gzip": lambda p: Path(p).write_bytes(gzip.compress("\n".join(map(",".join, ROWS)).encode())),
    "sep line": lambda p: write(p, "sep=;\n" + "\n".join(map(";".join, ROWS))),
    "title": lambda p: write_csv(p, [["Churn, by customer"], ["Exported:", "2024-03-05"], [], *ROWS]),
    "padded title": lambda p: write_csv(p, [["보고서", *[""] * 5], [""] * 6, *ROWS]),
    "blank rows": lambda p: write_csv(p, [*ROWS[:9], [], [""] * 6, *ROWS[9:], [], []]),
    "trailing separators": lambda p: write_csv(p, [[*row, "", ""] for row in ROWS]),
    "trailing separators below the header": lambda p: write_csv(p, [HEADER, *([*row, ""] for row in BODY)]),
    "units": lambda p: write_csv(p, [HEADER, ["", "원", "%", "", "", ""], *BODY]),
    "totals and a remark": lambda p: write_csv(
        p, [*ROWS, ["Total", "9", "9", "", "", "37"], [], ["Source: our own books"]]
    ),
    "repeated header": lambda p: write_csv(p, [*ROWS[:50], HEADER, *ROWS[50:]]),
    "decimal commas": lambda p: write_csv(p, changed(c1=german, c2=german), delimiter=";"),
    "currency": lambda p: write_csv(p, changed(c1=lambda cell: f"₩{float(cell):,}")),
    "percent": lambda p: write_csv(p, changed(c2=lambda cell: f"{float(cell):.0%}")),
    "full width": lambda p: write_csv(
        p, changed(c1=lambda cell: "".join(chr(ord(c) + 0xFEE0) for c in cell))
    ),
    "gap markers": lambda p: write_csv(
        p, [[cell or ("NA", "?", "#N/A")[n % 3] for cell in row] for n, row in enumerate(ROWS)]
    ),
    "day first": lambda p: write_csv(p, changed(c4=lambda cell: "/".join(cell.split("-")[::-1]))),
    "Korean dates": lambda p: write_csv(
        p, changed(c4=lambda cell: "{}년 {}월 {}일".format(*cell.split("-")))
    ),
    "month names": lambda p: write_csv(p, changed(c4=lambda cell: f"{date.fromisoformat(cell):%b %d, %Y}")),
    "spelling": lambda p: write_csv(
        p, changed(c3=lambda cell: f" {unicodedata.normalize('NFD', cell.upper())}.")
    ),
    "xlsx": workbook,
    "parquet": lambda p: frame().to_parquet(p),
    "json lines": lambda p: write(
        p, "\n".join(json.dumps({k: v or None for k, v in zip(HEADER, row)}) for row in BODY)
    ),
}


def scores(cli, model, table):
    return [float(row["score"]) for row in read_csv(cli(f"predict {model} {table}"))]


@pytest.mark.parametrize("form", FORMS)
def test_a_table_saved_again_trains_and_predicts_alike(cli, form):
    write_csv("clean", ROWS)
    FORMS[form]("other")
    assert cli.json("train clean -o clean.model")["accuracy"] > 0.7
    assert cli.json("train other --label 이탈 -o other.model")["training_rows"] == len(BODY)
    expected = pytest.approx(scores(cli, "clean.model", "clean"))
    assert scores(cli, "clean.model", "other") == expected
    assert scores(cli, "other.model", "clean") == expected


def test_block_boundaries_change_nothing(cli, monkeypatch):
    rows = [
        [*row[:3], f'{row[3]}\n"{n % 2}", x', *row[4:]] if n else row for n, row in enumerate(customers(900))
    ]
    write_csv("t", rows)
    cli("train t -o m")
    whole = cli("predict m t")
    monkeypatch.setattr(files, "BLOCK", 20_000)
    monkeypatch.setattr(files, "_TAIL", 500)
    assert cli("predict m t") == whole


@pytest.mark.parametrize(("columns", "blocks_per_chunk"), [(999, 1), (1_500, 3)])
def test_a_wide_table_comes_in_larger_chunks_that_keep_their_lines(monkeypatch, columns, blocks_per_chunk):
    monkeypatch.setattr(files, "BLOCK", 40_000)
    monkeypatch.setattr(files, "_TAIL", 500)
    body = [[str(100 + n)] * columns for n in range(120)]
    write_csv("t", [[f"x{n}" for n in range(columns)], *body])
    with open("t") as stream:
        blocks = len(list(files.in_blocks(stream, "t")))
    chunks = list(open_data("t", Options(), Notes()).chunks)
    assert len(chunks) == ceil(blocks / blocks_per_chunk) > 1
    assert [cell for chunk in chunks for cell in chunk.columns[-1].to_pylist()] == [row[0] for row in body]
    assert [line for chunk in chunks for line in chunk.lines] == list(range(2, 122))


def first_number_read(cli, text):
    write("t", text)
    steps = cli.json("trace t --weights 1 --eta 1e-90 --epochs 1")["steps"]
    return steps[0]["score"]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("x;y\n3.750;a\n1.250,5;b\n", "3750"),
        ("x,y\n3.750,a\n1.5,b\n", "15/4"),
        ('x,y\n"3,750",a\n"1,250.5",b\n', "3750"),
        ("x,y\n(40),a\n$3,b\n", "-40"),
    ],
)
def test_number_style_is_decided_per_column(cli, text, first):
    assert first_number_read(cli, text) == first


def test_a_late_decimal_is_kept(cli):
    write("t", "x,y\n" + "1,a\n3,b\n" * 25_000 + "2.7,b\n")
    cli("train t --no-scale --terms linear -o m")
    rows = read_csv(cli("predict m t"))
    one, three, last = (float(rows[n]["score"]) for n in (0, 1, -1))
    assert 1 + 2 * (last - one) / (three - one) == pytest.approx(2.7)


@pytest.mark.parametrize("encoding", ["cp949", "utf-8", "utf-8-sig", "utf-16"])
def test_a_tiny_korean_table(cli, encoding):
    write("t", "키,합격\n170,예\n160,아니오", encoding)
    result = cli.json("train t --label 합격")
    assert (result["labels"], result["columns"][0]["name"]) == (["아니오", "예"], "키")


def test_cp1252_and_unquoted_tsv(cli):
    write("t", 'text\tlabel\n"Größe\tjá\nplain\tnein\nends"\tjá\n"a" b\tnein\n', "cp1252")
    cli("train t -o m")
    assert [row["text"] for row in read_csv(cli("predict m t"))] == ['"Größe', "plain", 'ends"', '"a" b']


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,y\n" + "1,2,p\n3,4,q\n" * 175 + "5,p\n" + "1,2,p\n" * 49, "t, line 352: the row has 2 cells"),
        ("a,b,y\n1,2,p\n1,2,3,q\n1,2,q\n", "line 3"),
        ('a,y\n1,p\n"2,q\n3,p\n', "line 3: a cell opens with"),
        ("a;y\n1.5;p\n2,5;q\n", "line 2 ('1.5') has a decimal point, but line 3"),
        ("a;y\n1.500;p\n2.250;q\n", "--decimal"),
        ("a,y\n12%,p\n15,q\n", "percentage"),
        ("d,y\n03/04/2024,p\n05/06/2024,q\n", "--date-order dmy or mdy"),
        ("a,y\n1,p\n2,p\n", "two classes"),
        ("a,y\n", "no labelled rows"),
        ("", "no rows"),
        ('{"a": 1, "y": 0}\n{"a": 2,\n', "line 2"),
        ('// exported\n{"a": 1, "y": 0}\n{"a": 2, "y": 1}\n', "line 1: this is not a JSON object"),
        ("a;b\n;y\n1;2,5;p;q\n", "line 3: the row has 4 cells where those above have 2"),
        ("a,b,y\n1,2,p\n3\n1,2,q\n", "line 3: the row has 1 cell where"),
    ],
)
def test_what_is_broken_or_ambiguous_is_named(cli, text, cause):
    write("t", text)
    assert cause in cli.refusal("train t -o m") and not Path("m").exists()


def test_no_row_is_dropped_without_a_word(cli):
    write_csv(
        "t",
        [
            ["Title"],
            HEADER,
            ["", "원", "%", "", "", ""],
            *BODY,
            [],
            [*BODY[0][:5], ""],
            ["합계", "1", "", "", "", ""],
        ],
    )
    notes = " ".join(cli.json("train t")["notes"])
    for words in (
        "title rows",
        "line 3: skipped as a row of units",
        "blank rows",
        "no label skipped",
        "line 126: skipped as a row of totals",
    ):
        assert words in notes


def test_a_summary_beside_the_table_is_named(cli):
    beside = [["", "요약", ""], ["", "평균", "2750.5"], *[["", "", ""]] * len(BODY)]
    write_csv("t", [row + more for row, more in zip([HEADER, *BODY], beside)])
    cli("train t --label 이탈")
    assert "'요약' has only a few cells, which stand apart from the table, and is left out" in cli.err


def test_a_far_cell_in_a_workbook_is_refused(cli):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save("t.xlsx")
    assert "limit" in cli.refusal("train t.xlsx")


@pytest.mark.parametrize(
    ("text", "rows", "labels", "columns"),
    [
        ("a,y\n1,Yes\n2,No\n3,yes\n4,no", 4, 2, "a:number"),
        ("a,y\n1,a\n2,A\n3,b", 3, 3, "a:number"),
        ("id,a,y\n17.0,1,p\n4.0,2,q\n95.0,3,p\n6.0,1,q", 4, 2, "a:number id:left out"),
        ('id,a,y\n999,1,p\n"1,000",2,q\n"1,001",3,p\n"1,002",1,q', 4, 2, "a:number id:left out"),
        ("mass index,y\n23.456,p\n19.125,q\n31.207,p\n27.333,q", 4, 2, "mass index:number"),
        ("a,b,y\n○,1,p\n×,2,q\n○,3,p\n△,1,q", 4, 2, "a:category b:number"),
        ("g,a,y\nE,1,0\nE,2,1\nSubtotal,3,1\nW,4,0\nW,5,1\nSubtotal,9,1", 4, 2, "g:category a:number"),
        ("g,a,y\nE,1,0\nE,2,1\nW,4,0\nTotal,7,1\nAverage,2.3,0.3\nMax,4,1", 3, 2, "g:category a:number"),
        ("g,a,y\ngood,1,0\naverage,2,1\ngood,4,0\naverage,5,1", 4, 2, "g:category a:number"),
        ("a,b,y\n60 kg,20세,p\n71.5 kg,31세,q", 2, 2, "a:number b:number"),
        (
            "g,Customer,,y\n,age,spend,\n" + "E,1,2,p\nW,3,5,q\n" * 6,
            12,
            2,
            "g:category age:number spend:number",
        ),
        ("Author,Kim,2024-01-01\na,b,y\n" + "1,2,p\n3,5,q\n" * 6, 12, 2, "a:number b:number"),
        ("0,1,2\n" + "7,2,0\n3,5,1\n" * 9, 18, 2, "0:number 1:number"),
        ("name,2019,2020,y\n" + "E,1,2,p\nW,3,5,q\n" * 6, 12, 2, "name:category 2019:number 2020:number"),
    ],
)
def test_awkward_tables(cli, text, rows, labels, columns):
    write("t", text)
    result = cli.json("train t")
    kinds = " ".join(f"{column['name']}:{column['kind']}" for column in result["columns"])
    assert (result["training_rows"], len(result["labels"]), kinds) == (rows, labels, columns)


@pytest.mark.parametrize("margin", [0, 2])
def test_merged_cells_hold_their_value(cli, margin):
    book = openpyxl.Workbook()
    for row in [[]] * margin + [["g", "y"], ["E", 1], [None, 1], ["W", 0]]:
        book.active.append([None] * margin + row)
    book.active.merge_cells("C4:C5" if margin else "A2:A3")
    book.save("t.xlsx")
    cli("train t.xlsx -o m")
    assert [row["g"] for row in read_csv(cli("predict m t.xlsx"))] == ["E", "E", "W"]
