"""Flags that no other test is about, each shown to change what it says it changes."""

import re
from pathlib import Path

import openpyxl
import pytest
from samples import customers, noisy, read_csv, write, write_csv, write_libsvm

from rosenblatt import __version__, load

TESTS = Path(__file__).parent.parent


def kinds(result):
    return {column["name"]: column["kind"] for column in result["columns"]}


def test_every_flag_is_used_by_a_test():
    flags = set(re.findall(r" (--?[a-z-]+)$", (TESTS / "public.txt").read_text("utf-8"), re.M))
    texts = " ".join(path.read_text("utf-8") for path in TESTS.rglob("test_*.py"))
    unused = flags - set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", texts))
    assert not unused


def test_version_and_long_output(cli):
    assert cli("--version") == f"rosenblatt {__version__}\n"
    cli("train and --output m")
    assert load("m").classes_.tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("text", "flags", "without", "rows", "columns"),
    [
        ("a:y\n1:p\n2:q\n", "--separator : --format csv", None, 2, ["a"]),
        ("1,2\n3,0\n4,1\n", "--header", 3, 2, ["1"]),
        ("a,y\nb,p\nc,q\n", "--no-header", 2, 3, ["column 1"]),
        ("x,z\na,y\n1,p\n2,q\n", "--skip-rows 1", None, 2, ["a"]),
        ("a,b,y\nE,1,0\nW,2,1\nE,3,0\nSubtotal,6,1\n", "--keep-all-rows", 3, 4, ["a", "b"]),
        ('a,y\n"1,p\n2,q\n', "--no-quotes", None, 2, ["a"]),
        ('a\ty\n"u\tp\nv"\tq\nw\tp\n', "--no-quotes", 2, 3, ["a"]),
        ("a,y\n1,NA\n2,EU\n3,x\n4,AS\n", "--missing x", 3, 3, ["a"]),
    ],
)
def test_reading(cli, text, flags, without, rows, columns):
    write("t", text)
    result = cli.json(f"train t {flags}")
    assert (result["training_rows"], list(kinds(result))) == (rows, columns)
    assert without is None or cli.json("train t")["training_rows"] == without


def test_quotes_enclose_cells_if_asked_to(cli):
    write("t.tsv", 'a\ty\n"u\tv"\tp\nw\tq\n')
    cli("train t.tsv --quotes --category a -o m")
    assert load("m").get_feature_names_out().tolist() == ["a = u\tv", "a = w"]
    assert "line 2" in cli.refusal("train t.tsv --no-quotes")


def test_encoding_decimal_and_date_order(cli):
    write("t", "größe;d;y\n1.500;03/04/2024;p\n2.250;05/06/2024;q\n", "cp850")
    cli("train t --encoding cp850 --decimal , --date-order mdy -o m")
    assert cli.json("inspect m")["columns"][0] | {"detail": ""} == {
        "name": "größe",
        "kind": "number",
        "features": 1,
        "detail": "",
    }
    assert "mean 1875" in cli.out and "d: Mar" in cli("inspect m --top 0") and "d: Apr" not in cli.out
    assert len(cli.json("inspect m --top 2")["weights"][0]["weights"]) == 2


def test_sheet(cli):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, 40), (book.create_sheet("other"), 30)):
        for row in customers(rows):
            sheet.append(row)
    book.save("t.xlsx")
    assert [cli.json(f"train t.xlsx {flag}")["training_rows"] for flag in ("", "--sheet other")] == [40, 30]


def test_roles(cli):
    write_csv("t", customers())
    result = cli.json("train t --numeric 고객번호 --category rate --text 지역 --ignore joined")
    assert kinds(result) == {
        "고객번호": "number",
        "요금": "number",
        "rate": "category",
        "지역": "text",
        "joined": "left out",
    }
    write("t", "a,y\nYes,p\nyes,q\nmaybe,p\n")
    assert [cli.json(f"train t {flag}")["features"] for flag in ("", "--match-case")] == [2, 3]


def test_settings_reach_the_learner(cli):
    write_libsvm("t", *noisy())
    result = cli.json("train t --eta 0.25 --min-margin 3 --hash-bits 4")
    assert (result["settings"]["eta0"], result["settings"]["min_margin"], result["features"]) == (0.25, 3, 16)
    assert "does not apply to Adaline" in cli.refusal("train t --algorithm adaline --min-margin 3")


def test_index_base_holds_for_train_and_trace(cli):
    write("t", "1 1:1\n-1 2:1\n")
    for flag, width in (("", 2), ("--index-base 0", 3)):
        assert cli.json(f"train t {flag}")["features"] == len(cli.json(f"trace t {flag}")["weights"]) == width


def test_a_plus_sign_is_the_positive_class(cli):
    write("t", "x,y\n1,+\n-1,-\n")
    assert cli.json("train t -o m")["positive"] == "+" and float(read_csv(cli("predict m t"))[0]["score"]) > 0
    assert cli.json("trace t")["weights"] == ["2"]


def test_a_taggers_flags(cli):
    write("c", "1\towls\tB-X\tN\n2\thunt\tI-X\tV\n\n1\tmice\tO\tN\n")
    cli("tagger train c --token-column 2 --column 4 --dev c --seed 5 -o m")
    assert "chose the epoch" in cli.out and load("m").tags_ == ["N", "V"]
    for seed in (0, 7):
        cli(f"tagger train c --from m --seed {seed} -o more")
        assert load("more").random_state == seed
    cli("tagger train c --from m --compact -o small")
    assert load("small").random_state == 5 and not cli.json("inspect small")["can_go_on"]
    write("s", "owls hunt\n")
    assert len(cli.json("tagger tag m s --confidence")["confidence"]) == 2
    assert cli.json("tagger score c c --strict")["scoring"] == "strict IOB2"


def test_the_taggers_commands_speak_korean(cli):
    write("가", "1\t서울\tB-곳\n2\t간다\tO\n")
    write("나", "# text = 서울 간다\n서울\tB-곳\n간다\tO\n")
    for part, content in {"weights": "{}", "tagdict": "{}", "classes": '["N"]'}.items():
        write(f"averaged_perceptron_tagger_eng.{part}.json", content)
    lines = [
        *("train 가 --dev 가 -o 모델", "train 가 --from 모델 --dev 가 -o 모델", "tag 모델 가", "score 가 가"),
        *("evaluate 모델 가 --errors 다", "evaluate 모델 나 --raw", "import-nltk . -o 라"),
    ]
    for line in lines:
        said = cli(f"tagger {line} --lang ko") + cli.err
        assert said and not re.findall("[a-z]{3,}", re.sub("--[a-z-]+|conlleval", "", said)), said
    assert "이어서" in cli.refusal("tagger train 가 --from 라 -o 모델 --lang ko")
    assert "tagger_rus" in cli.refusal("tagger import-nltk . --lang rus -o 마")
    write("averaged_perceptron_tagger_ko.weights.json", "{}")
    assert "tagger_ko.tagdict" in cli.refusal("tagger import-nltk . --lang ko -o 마")


def test_the_lessons_flags(cli):
    assert "13/3" in cli("trace worksheet --average") and "13/3" not in cli("trace worksheet")
    assert [
        cli.json(f"trace worksheet --tie {tie}")["steps"][0]["prediction"] for tie in ("positive", "negative")
    ] == [1, -1]
    cli("exercise -o sheets --kinds score,update")
    assert Path("sheets/student/sheet-01.md").read_text("utf-8").count("## ") == 2
    cli("plot iris --features 3,4 -o figure.svg")
    drawn = Path("figure.svg").read_text("utf-8")
    assert "petal width" in drawn and "sepal width (cm) -->" not in drawn
