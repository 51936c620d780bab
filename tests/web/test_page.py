"""``rosenblatt app`` in a browser, against the command in a fresh process.

.ci/try_install.py also runs this file on the installed wheel.
"""

# ruff: noqa: F811 (the fixtures are imported)

import re
from pathlib import Path

import numpy as np
import pytest
from app_browser import DRAGGED_FILE, PHONE, downloaded, expect, press, problem, rows_of, write_workbook
from app_browser import app as app
from app_browser import page as page  # noqa: F401
from samples import customers, read_csv, write_csv
from screens import CONTRAST, chromium  # noqa: F401


def test_from_a_korean_workbook_to_a_list_by_keyboard_on_a_dark_phone(page):
    table = customers()
    write_workbook("고객 명단.xlsx", [["2024년 고객 명단"], [], *table])
    write_csv("이번 달.csv", [row[:-1] for row in customers(40, seed=1)], "cp949")
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    press(page, "#language[href]")
    expect(page.locator("h1")).to_have_text("엑셀 표 하나로 예측까지")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != "rgb(255, 255, 255)"
    assert all(page.evaluate(CONTRAST, selector) > 4.5 for selector in ("h1", ".hint", ".primary"))
    with page.expect_file_chooser() as chooser:
        press(page, "#choose-data")
    chooser.value.set_files("고객 명단.xlsx")

    expect(page.locator("select[id^=kind] :checked")).to_have_text(["제외", "숫자", "숫자", "범주형", "날짜"])
    press(page, "a.primary")
    expect(page.get_by_label("예", exact=True)).to_be_checked()
    press(page, "#train")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("찍는 것보다 뚜렷이 낫습니다")
    press(page, "a.primary")
    press(page, "#limit", "Control+a")
    page.keyboard.type("10\n")
    listed = rows_of(path := downloaded(page, "#download-list"))
    assert path.name == "고객 명단-ranked.xlsx" and len(listed) == 10
    chances = [row["이탈이 '예'일 확률"] for row in listed]
    assert chances == sorted(chances, reverse=True) and all(row["이유 1"] for row in listed)
    for row in listed:  # it has not left yet, and is found again by its row, under the title and the header
        assert row["이탈"] == "아니오" and str(row["고객번호"]) == table[row["원본 행"] - 3][0]

    page.reload()
    expect(page.locator(".ranked tbody tr").first).to_contain_text(str(listed[0]["고객번호"]))
    page.set_input_files("#choose-new-file", "이번 달.csv")
    expect(page.locator("#ranked")).to_have_text("이번 달.csv의 40행 중 상위 10행")
    has_left = {row[0]: row[-1] == "예" for row in customers(40, seed=1)}
    assert all(has_left[str(row["고객번호"])] for row in rows_of(downloaded(page, "#download-list")))
    page.go_back()
    expect(page.locator("iframe")).to_be_visible()


def test_an_amount_is_predicted_and_its_model_opens_again(page):
    rng = np.random.default_rng(0)
    areas = rng.integers(30, 150, 120)
    homes = [[area, ["<img src=x>", "park"][area % 2], 3 * area + rng.normal()] for area in areas]
    write_csv("homes.csv", [["<b>area</b>", "view", "price"], *homes])

    def expect_price(area):
        page.get_by_label("<b>area</b>", exact=True).fill(str(area))
        expect(page.locator(".reasons")).to_contain_text(f"<b>area</b>: {area}")
        assert float(page.inner_text(".figure strong")) == pytest.approx(3 * area, abs=5)
        assert not page.locator("main b, main img").count()

    page.set_input_files("#choose-data-file", "homes.csv")
    expect(page.locator(".columns")).to_contain_text("<img src=x>")
    page.click("a.primary")
    expect(page.locator("#task-0")).to_be_checked()
    page.click("#train")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("<b>area</b>")
    page.click("#step-try[href]")
    expect_price(50)
    expect(page.locator(".result")).to_contain_text("Nine times in ten")
    page.reload()
    expect(page.locator("#cell-0")).to_have_value("50")
    page.click("#step-save")
    model = downloaded(page, "#download-model")
    page.click("#all-files")
    page.set_input_files("#open-model-file", model)
    page.click("#step-try[href]")
    expect_price(120)


def test_a_bad_file_is_refused_where_it_was_given_and_an_option_mends_another(page):
    write_workbook("cut.xlsx", customers())
    Path("cut.xlsx").write_bytes(Path("cut.xlsx").read_bytes()[:2_000])
    page.set_input_files("#choose-data-file", "cut.xlsx")
    expect(page.locator(".drop + .problem")).to_contain_text("cut.xlsx is not a sound workbook")

    dropped = page.evaluate_handle(DRAGGED_FILE, ["pipes.csv", 'size,kind\n1,a\n2,b\n3,"a\n4,b\n'])
    page.dispatch_event("h1", "drop", {"dataTransfer": dropped})  # beside the zone will do
    expect(problem(page)).to_have_text(re.compile(r"^pipes.csv, line 4: [^-]*“Reading options”\.$"))
    page.select_option("#option-quotes", label="Are ordinary characters")
    expect(page.locator("main")).to_contain_text("Rows: 4.")
    expect(problem(page)).to_have_count(0)


def test_a_run_outlasts_a_reload_and_can_be_cancelled(page):
    rng = np.random.default_rng(0)  # so many rows and classes that it cannot end before it is cancelled
    write_csv("long.csv", [[*"abcdefg", "kind"], *rng.integers(20, size=(50_000, 8)).tolist()])
    page.set_input_files("#choose-data-file", "long.csv")
    page.click("a.primary")
    page.get_by_text("Try a network too").click()
    page.click("#train")
    expect(page.locator("progress")).to_be_visible()
    page.reload()
    page.click("#cancel")
    expect(page.locator(".notice")).to_have_text("Training was cancelled. Nothing has changed.")
    expect(page.locator("#train")).to_be_focused()
    expect(page.locator("#kind-1")).to_be_checked()
    expect(page.locator("span#step-report")).to_be_visible()  # and not a link


def test_the_score_follows_a_label_given_by_tap(page):
    table = customers()
    write_csv("few.csv", [*table[:21], *([*row[:-1], ""] for row in table[21:])])
    page.set_input_files("#choose-data-file", "few.csv")
    page.click("#step-label")
    expect(page.locator("aside")).to_contain_text("Measured on 20 labelled rows")
    page.click("#class-0")
    expect(page.locator("aside")).to_contain_text("Measured on 21 labelled rows")
    expect(page.locator("#score")).to_have_text(re.compile(r"\d+%"))


def test_labels_outlast_a_killed_server(page, app):
    table, given = customers(), {}
    write_csv("calls.csv", [row[:-1] for row in table])

    def label_next_row():
        line = int(page.get_attribute("#row-number", "data-line"))
        name = table[line - 1][-1]
        if name in (known := list(dict.fromkeys(given.values()))):
            page.locator(".row-card").press(str(known.index(name) + 1))
        else:
            page.fill("#other-class", name)
            page.keyboard.press("Enter")
        given[line] = name
        page.wait_for_function(
            "(text) => document.querySelector('.answers > .hint').textContent === text",
            arg=f"Saved: row {line} is “{name}”.",
        )

    page.set_input_files("#choose-data-file", "calls.csv")
    page.click("a.primary")
    page.select_option("#label", label="A new column, which I will fill in…")
    page.fill("#new-column", "이탈")
    page.click(".notice a", delay=200)  # the name is saved while the button is down
    expect(page.locator("h1")).to_have_text("What is this row's “이탈”?")
    for _ in range(4):
        label_next_row()
    undone, _ = given.popitem()
    page.keyboard.press("u")
    expect(page.locator("#row-number")).to_have_attribute("data-line", str(undone))

    app.kill()
    page.click("#skip")
    expect(problem(page)).to_contain_text("The program behind this page has stopped.")
    page.goto("about:blank")
    app.start()
    page.goto(app.address)
    page.get_by_role("link", name="calls.csv").first.click()
    page.click("#step-train")
    page.select_option("#label", label="지역")  # a look at another column does not lose them either
    expect(page.locator("#step-label")).to_have_count(0)
    page.select_option("#label", label="이탈")
    page.click("#step-label")
    expect(page.locator("#label-counts")).to_contain_text("Labelled by you: 3.")
    label_next_row()
    while len(set(given.values())) < 2:
        label_next_row()
    rows = read_csv(downloaded(page, "#download-filled").read_text("utf-8"))
    assert {line: row["이탈"] for line, row in enumerate(rows, 2) if row["labelled by"] == "you"} == given
    assert [list(row.values())[:-3] for row in rows] == [row[:-1] for row in table[1:]]
