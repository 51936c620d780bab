"""Each rule has a file from which it drops something, and a near miss that it keeps whole."""

import warnings

import pytest
from samples import write

from rosenblatt import read_table, train
from rosenblatt.formats import files

HEADER = "g,a,b,y\n"
ROWS = [("EW"[n % 2], n * 7 % 11 + 1, n * 5 % 13 + 0.5, "pq"[n % 3 % 2]) for n in range(12)]
BODY = "".join(",".join(map(str, row)) + "\n" for row in ROWS)
# The sums of the columns a and b.
A, B = (sum(row[j] for row in ROWS) for j in (1, 2))
TABLE = HEADER + BODY
WORDS = "red,small\nblue,large\ngreen,tiny\n"

# A file that has 12 rows once the rule has applied, and a near miss that has 13.
CASES = {
    "a comment above": ("# 1,2,3,4,5\n" + TABLE, "#,1,2,p\n" + BODY),
    "a short title": ("2024\n" + BODY, "E,1,2,p\n" + BODY),
    "a padded title": ("Sales,,,\n" + BODY, "7,,,\n" + "3,1,2,0\n" * 12),
    "a header": (TABLE, "W,3,4,rare\n" + BODY),
    "figures as names": (
        "10,50,70,kind\n" + "2,1,3,0\n4,2,2,1\n" * 6,
        "1,5,7,0\n" + "2,1,3,0\n4,2,2,1\n" * 6,
    ),
    "words above words": ("colour,size\n" + WORDS * 4, "red,small\n" + WORDS * 4),
    "descriptions": (
        HEADER + "region,metres a second,kilograms each,kind\n" + BODY,
        HEADER + "E,not measured,not weighed,p\n" + BODY,
    ),
    "units": (HEADER + ",(kg),,\n" + BODY, HEADER + ",unknown,unknown,\n" + BODY),
    "a comment below": (TABLE + "# checked\n\n", TABLE + "#7,1,2,p\n"),
    "a short total": (TABLE + "Total,5\n", TABLE + "Total,5,1,p\n"),
    "a short remark": (TABLE + "Source: our books\n", TABLE + "Source: our books,1,2,p\n"),
    "a named total": (TABLE + f"Subtotal,{A},{B},\n", TABLE + "Subtotal,1,2,\n"),
    "an average": (TABLE + f"Average,{A / 12:.1f},{B / 12:.2f},\n", TABLE + "Average,1,2,\n"),
    "a total above": (HEADER + f"합계,{A},{B},\n" + BODY, HEADER + "합계,1,2,p\n" + BODY),
    "a stale total": (TABLE + f"Total,{A + 3},{B + 40},\n", TABLE + f"Total,{A // 2},9,\n"),
    "a total of formulas": (TABLE + "Total,,,\n", TABLE + "Total,4,,\n"),
    "named subtotals": (
        HEADER + "".join(f"E,{n},1,p\nE,7,2,q\nE,1,4,q\nNew York {n} Total,{n + 8},7,\n" for n in range(4)),
        TABLE + "New York Total,2,3,\n",
    ),
    "a pivot table's subtotals": (
        "g,shop,a,y\n" + "E,a,1,p\nE,b,2,q\nE,c,4,p\nE,Subtotal,7,\n" * 4,
        "g,shop,a,y\n" + "E,a,1,p\nE,b,2,q\nE,c,4,p\n" * 4 + "E,Subtotal,7,\n",
    ),
    "a sum that is no chance": (
        "g,a,y\n" + "E,0,0\n" * 9 + "W,1,1\nW,1,1\nE,1,0\nTotal,3,2\n",
        "g,a,y\nE,1,0\nW,1,1\nTotal,2,1\n" + "E,2,0\nW,3,1\n" * 5,
    ),
    "a lone sum in one column": (
        "g,a,y\n" + "E,1,0\nW,2,1\n" * 6 + "Total,18,\n",
        "g,a,y\nE,7,0\nW,3,1\nTotal,10,0\n" + "E,2,0\nW,3,1\n" * 5,
    ),
    "remarks after a blank line": (TABLE + "\nNotes\nprovisional\n", TABLE + "\nNotes,1,2,p\n"),
    "a row of checkboxes": (
        "uses,,age,y\nMail,Phone,Open answer,Response\n" + "Mail,,31,p\n,Phone,45,q\n" * 6,
        "mail,phone,age,y\nMail,Phone,refused,r\n" + "Mail,,31,p\n,Phone,45,q\n" * 6,
    ),
    "an unnamed total": (TABLE + f",{A},{B},\n", TABLE + ",1,2,p\n"),
    "a padded remark": (TABLE + "* figures are rounded,,,\n", TABLE + "N,,,\n"),
    "the header again": (TABLE + HEADER, "text\n" + "".join(f"word {n}\n" for n in range(12)) + "text\n"),
}
# A first column that is left out as an ID, and one that stays, each with its name first.
COLUMNS = {
    "by name": (["user_id", *range(900, 0, -30)], ["age", *range(900, 0, -30)]),
    "a long serial number": (["", *range(90_000, 60_000, -1000)], ["", *range(900, 600, -10)]),
    "a row counter": (["n", *range(1, 31)], ["n", *range(2, 62, 2)]),
    "unique words": (["ref", *(f"k{n}x" for n in range(30))], ["ref", *(f"k{n % 5}x" for n in range(30))]),
}


def rows_of(text):
    write("t.csv", text)
    with warnings.catch_warnings(action="ignore"):
        return len(read_table("t.csv"))


@pytest.mark.parametrize("rule", CASES)
def test_rules_for_rows(rule):
    assert list(map(rows_of, CASES[rule])) == [12, 13]


def test_the_total_of_a_file_of_several_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 2_000)
    monkeypatch.setattr(files, "_TAIL", 500)
    assert rows_of(HEADER + BODY * 50 + f"Total,{50 * A},{50 * B},\n") == 600
    assert rows_of(HEADER + BODY * 50 + "Total,7,3,\n") == 601


def test_a_named_label_finds_its_header():
    write("t", "7,y\n" + "1,y1\n2,y2\n3,y3\n")
    assert [train("t", label=label).scores["training_rows"] for label in ("2", "y")] == [4, 3]


@pytest.mark.parametrize("rule", COLUMNS)
def test_rules_for_ids(rule):
    def is_left_out(cells):
        rows = "".join(f"{cell},{n % 4},{'pq'[n % 2]}\n" for n, cell in enumerate(cells[1:]))
        write("t", f"{cells[0]},x,y\n" + rows)
        return len(train("t").model.columns_) == 1

    assert list(map(is_left_out, COLUMNS[rule])) == [True, False]
