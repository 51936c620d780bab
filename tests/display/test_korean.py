"""An analyst's way from a Korean workbook to a report and a workbook of predictions."""

import re
from datetime import datetime
from html import unescape
from pathlib import Path

import openpyxl
import pytest
import typer
from samples import customers, read_csv, write

from rosenblatt.cli import app
from rosenblatt.display import style

REMARKS = "=1+1", "007", "@없음", "<r>문의</r> 함"
# Flags, files, settings, formulas, and names that Korean writes in Latin letters too.
NOT_PROSE = (
    r"--[a-z-]+|-o MODEL|\.(xlsx|html|model)|\w+=[\w.]+|max\(0|EXP|AUC|SVM|L-BFGS"
    r"|scikit-learn|MLP|(predict|train) 명령|rosenblatt train DATA.*"
)


def english_in(text):
    return re.findall(r"[A-Za-z]{3,}", re.sub(NOT_PROSE, "", text))


def page(path):
    html = Path(path).read_text("utf-8")
    assert '<html lang="ko">' in html
    return unescape(re.sub(r"<style.*?</style>|<[^>]+>", " ", html, flags=re.S))


def sheet(path):
    header, *rows = openpyxl.load_workbook(path).active
    return [{name.value: cell for name, cell in zip(header, row)} for row in rows]


def write_workbook(rows=200):
    book = openpyxl.Workbook()
    book.active.title = "고객"
    book.active.append(["고객번호", "요금", "할인율", "지역", "가입일", "메모", "이탈"])
    for n, (number, fee, rate, region, day, left) in enumerate(customers(rows)[1:]):
        numbers = int(number), float(fee), float(rate) if rate else None
        region = region.replace("Jeju", "제주")
        book.active.append([*numbers, region, datetime.fromisoformat(day), REMARKS[n % 4], left])
        book.active.cell(n + 2, 6).data_type = "s"
    book.save("고객.xlsx")


@pytest.fixture(params=["flag", "locale"])
def korean(request, cli, monkeypatch):
    """Runs a command in Korean, and gives all that it printed."""
    flags = ["--lang", "ko"] if request.param == "flag" else []
    if not flags:
        monkeypatch.delenv("LANGUAGE")
        monkeypatch.setenv("LC_ALL", "ko_KR.UTF-8")
    return lambda line, status=0: cli(line, *flags, status=status) + cli.err


def test_no_english_is_on_the_way(korean):
    write_workbook()
    said = korean(
        "train 고객.xlsx --algorithm averaged --terms auto --cutoff f1 -o 이탈.model --report 학습.html"
    )
    said += korean("evaluate 이탈.model 고객.xlsx --report 평가.html")
    said += korean("inspect 이탈.model --top 0")
    said += korean("predict 이탈.model 고객.xlsx -o 예측.xlsx --explain")
    assert not english_in(said + page("학습.html") + page("평가.html"))
    for words in (
        "'이탈' 열을 예측합니다(--label).",
        "정확도는",
        "할인율: (결측)",
        "가입일: 5월",
        "예측.xlsx",
    ):
        assert words in said
    assert "가장 크게 틀린 행" in page("학습.html") and "학습 때와 달라진 열" in page("평가.html")


def test_a_comparison_is_in_korean(cli):
    write_workbook(40)
    said = cli("compare 고객.xlsx --cv 2 --report 비교.html --lang ko") + cli.err + page("비교.html")
    assert "그래디언트 부스팅" in said and not english_in(said)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train 없음.xlsx", "그런 파일"),
        ("train 고객.xlsx --label 이탈함", "혹시 '이탈' 열인가요?"),
        ("train 고객.xlsx --sheet 매출", "'매출' 시트가 없습니다"),
        ("train 짧음", "3번째 줄"),
        ("inspect 고객.xlsx", "불러올 수 없습니다"),
    ],
)
def test_errors_about_a_file_are_in_korean(line, cause, korean):
    write_workbook(20)
    write("짧음", "가,나,다\n1,2,예\n3,4,예,5,6\n" + "5,6,아니오\n" * 9)
    error = korean(line, status=2).splitlines()[-1]
    assert error.startswith("오류: ") and cause in error
    assert not english_in(error.partition("내장 데이터는")[0])


def test_json_is_the_same_in_korean(cli):
    write_workbook()
    assert cli.json("train 고객.xlsx --lang ko") == cli.json("train 고객.xlsx --lang en")


def test_a_report_needs_no_korean_font_here(cli, monkeypatch):
    write_workbook(60)
    monkeypatch.setattr(style, "_KOREAN_FONTS", ())
    style._korean_font.cache_clear()
    cli("train 고객.xlsx --report 학습.html --lang ko")
    style._korean_font.cache_clear()
    assert not english_in(cli.err) and "가입일: 추세" in page("학습.html")


def test_a_workbook_of_predictions_has_numbers_dates_reasons_and_no_formula(cli):
    write_workbook()
    cli("train 고객.xlsx -o m --suspects 의심.xlsx")
    expected = read_csv(cli("predict m 고객.xlsx --explain"))
    cli("predict m 고객.xlsx -o 예측.xlsx --explain")
    rows = sheet("예측.xlsx")
    for row, given, plain in zip(rows, sheet("고객.xlsx"), expected, strict=True):
        assert all(row[name].value == cell.value for name, cell in given.items())
        assert row["메모"].data_type == "s" and row["Prediction ('예' from 50%)"].value == plain["prediction"]
        assert row["Chance that 이탈 is '예'"].value == pytest.approx(float(plain["probability"]), abs=1e-4)
        for n, reason in enumerate(plain["explanation"].split("; "), 1):
            name = row[f"Reason {n}: column"].value
            assert reason.startswith(name) and reason.endswith(f"({row[f'Reason {n}: size'].value:+.3g})")
            assert given[name].value in (None, row[f"Reason {n}: value"].value)
    suspects = sheet("의심.xlsx")
    assert {row["메모"].value for row in suspects} == set(REMARKS)
    assert all(row["가입일"].is_date for row in suspects)
    assert not [cell for row in rows + suspects for cell in row.values() if cell.data_type == "f"]


def commands(group, path=""):
    yield path
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, f"{path} {name}")


def test_every_commands_help_is_korean(cli):
    paths = list(commands(typer.main.get_command(app)))
    assert {" app", " serve", " tagger train"} <= set(paths)
    for path in paths:
        lines = cli(f"{path} --help --lang ko").splitlines()
        prose = " ".join(line for line in lines if "rosenblatt" not in line)
        assert lines[0].startswith("사용법: ")
        assert not re.findall(r"(?<![\w|-])[A-Z][a-z]+ [a-z]+\b|\b(?:the|this|of|is) ", prose), path
    assert cli("tagger --lang ko") == cli("tagger --help --lang ko")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("serve", "'MODEL' 인수가 빠졌습니다"),
        ("serve m --port 99999", "65535 이하여야"),
        ("app --prot 3", "--prot 옵션은 없습니다. 혹시"),
        ("app extra", "인수가 너무 많습니다"),
        ("trian", "'trian' 명령은 없습니다"),
        ("predict m t --limit x", "정수여야"),
        ("predict m t --cutoff share=0.1", "학습할 때 주면"),
        ("train iris --force=1", "값을 받지 않습니다"),
    ],
)
def test_usage_errors_are_korean(line, cause, korean):
    error = korean(line, status=2)
    assert error.startswith("오류: ") and cause in error
    assert not re.search("[A-Za-z]+ [a-z]+ [a-z]+", error)
