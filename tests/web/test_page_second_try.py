"""The page after its first model: further tries, mended labels, new files and real rows, in a browser."""

# ruff: noqa: F811 (the fixtures are imported)

import re
import shutil
from pathlib import Path

import numpy as np
import openpyxl
from app_browser import PHONE, app, downloaded, expect, page, problem  # noqa: F401
from samples import read_csv, write_csv
from screens import chromium  # noqa: F401

TOPICS = {
    "요금": ["요금이 너무 많이 나왔어요", "청구서 금액이 이상합니다", "이번 달 요금 확인해 주세요"],
    "환불": ["환불 받고 싶습니다", "주문 취소하고 환불해 주세요", "환불이 아직 안 됐어요"],
    "배송": ["배송이 너무 늦어요", "택배가 아직 안 왔습니다", "배송 조회가 안 됩니다"],
}


def churn(rows, seed=0):
    """Customers with a column that tells much, one of codes, and one that gives the label away."""
    rng = np.random.default_rng(seed)
    table = [["account", "tenure", "branch", "fee", "closed", "left"]]
    for n in range(rows):
        tenure = rng.integers(1, 73)
        branch = rng.integers(1, 13)
        has_left = rng.logistic() < 1.5 - tenure / 12 + 2.5 * (branch in (2, 5, 7, 11))
        closed = "closed" if has_left else "open"
        table.append(
            [f"A{seed}{n:04}", tenure, branch, rng.integers(20, 99), closed, "yes" if has_left else "no"]
        )
    return table


def messages(rows):
    """Return Korean messages, and the topic of each."""
    rng = np.random.default_rng(0)
    topics = rng.choice(list(TOPICS), rows).tolist()
    openings = ["안녕하세요", "문의드립니다", "급합니다", "수고하십니다"]
    texts = [
        f"{rng.choice(openings)} {rng.choice(TOPICS[topic])} 주문 {n + 100}" for n, topic in enumerate(topics)
    ]
    return texts, topics


def open_table(page, name, rows):
    write_csv(name, rows)
    page.set_input_files("#choose-data-file", name)
    page.wait_for_selector(".columns")


def go_to(page, step):
    page.click(f"a#step-{step}")
    page.wait_for_selector(f"#step-{step}[aria-current]")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def train(page, **kinds):
    """Train, after choosing how some columns are read. Return the report."""
    for name, kind in kinds.items():
        go_to(page, "data")
        page.get_by_label(f"Read {name} as").select_option(label=kind)
    go_to(page, "train")
    page.click("#train")
    page.wait_for_selector("iframe")
    return page.frame_locator("iframe").locator("body")


def workbook_text(path):
    return [[str(cell) for cell in row] for row in openpyxl.load_workbook(path).active.values]


def shown_line(page):
    return int(page.get_attribute("#row-number", "data-line"))


def settled(page, act):
    """Do something to the labels, and wait until the page has drawn the outcome."""
    page.locator(".answers > .hint").evaluate("(line) => line.textContent = ''")
    act()
    expect(page.locator(".answers > .hint")).not_to_be_empty()


def type_class(page, name):
    page.fill("#other-class", name)
    settled(page, lambda: page.keyboard.press("Enter"))


def key(page, name):
    settled(page, lambda: page.keyboard.press(name))


def test_three_tries_lead_to_the_best_ones_list_and_to_its_rows(page):
    page.set_viewport_size(PHONE)
    open_table(page, "churn.csv", churn(700))
    expect(page.get_by_label("Read branch as").locator(":checked")).to_have_text("Category")
    expect(page.locator(".columns")).to_contain_text("These numbers act as codes")
    report = train(page)
    expect(report).to_contain_text("it is a leak")
    for step in ("try", "save", "list"):
        go_to(page, step)
        expect(page.locator(".warnings")).to_contain_text("'closed' alone gives the right label")
    page.click("#make-list")
    page.wait_for_selector("#ranked")

    report = train(page, closed="Leave out")
    expect(report).to_contain_text("Read as categories")
    assert not re.search(r"--\w|rosenblatt [a-z]|\binspect\b", report.text_content())
    train(page, tenure="Leave out")
    expect(page.locator("#model-1")).to_contain_text("Its score may be false")
    expect(page.locator("#model-2 .best")).to_be_visible()
    expect(page.locator("#model-3")).to_contain_text("tenure → Leave out")
    expect(page.locator("#model-3")).to_contain_text(
        re.compile(r"worse than model 2. On the same 14\d rows: AUC 0")
    )
    go_to(page, "list")
    expect(page.locator("#model-in-use")).to_contain_text("recommends model 2")
    page.get_by_role("link", name="Compare the models").click()
    page.click("#use-2")
    expect(page.locator("#model-2")).to_contain_text("In use")
    expect(report).to_contain_text("tenure")
    go_to(page, "list")
    expect(page.locator("#model-in-use")).to_contain_text("Model 2 of 3")
    expect(page.locator(".warnings, #outdated, #ranked")).to_have_count(0)
    expect(page.locator("#earlier-lists")).to_contain_text("Model 1")

    # The number of rows changes while a list is being made.
    held = []
    page.route("**/lists?*", lambda route: held.append((route, route.fetch())), times=1)
    page.fill("#limit", "50")
    page.click("#make-list")
    while not held:
        page.wait_for_timeout(20)
    page.fill("#limit", "300")
    expect(page.locator("#earlier-lists")).to_contain_text("The top 50 of")
    held[0][0].fulfill(response=held[0][1])
    expect(page.locator("#make-list:not([aria-disabled])")).to_be_visible()
    expect(page.locator("#ranked")).to_have_count(0)

    page.get_by_text("All rows of this file").click()
    go_to(page, "save")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(page.locator("#limit")).to_have_value("300")
        expect(page.get_by_label("All rows of this file")).to_be_checked()
    page.click("#make-list")
    expect(page.locator("#ranked")).to_have_text("The top 300 of 700 rows of churn.csv")
    assert len(workbook_text(downloaded(page, "#download-list"))) == 301

    listed = page.locator(".ranked tbody tr").nth(19)
    chance = listed.locator("strong").inner_text()
    account = listed.locator("[data-name=account]").inner_text()
    listed.get_by_role("link").click()
    expect(page.locator("#tried-row")).to_contain_text(account)
    expect(page.locator(".figure strong")).to_have_text(chance)
    tenure = page.get_by_label("tenure", exact=True)
    for value, remarks in (("-5", 1), ("1", 0), ("150", 1), ("72", 0)):
        tenure.fill(value)
        expect(page.locator(".reasons")).to_contain_text(f"tenure: {value}")
        expect(page.get_by_text("Training saw only 1 to 72")).to_have_count(remarks)
    page.reload()
    expect(page.locator("#before")).to_have_text(f"Before your changes: {chance}")
    expect(page.locator(".figure strong")).not_to_have_text(chance)
    page.click("#pick-row summary")
    page.fill("#find-row", "A00123")
    page.click("#pick-125")
    expect(tenure).to_have_value(str(churn(700)[124][1]))
    expect(page.locator("#before")).to_have_count(0)

    go_to(page, "save")
    model = downloaded(page, "#download-model")
    page.click("#all-files")
    page.set_input_files("#open-model-file", model)
    expect(report).to_contain_text(re.compile(r"It predicts the column 'left'.*\d+\.\d%", re.S))


def test_a_new_file_is_checked_in_view(page):
    open_table(page, "past.csv", [row[:4] + row[5:] for row in churn(300)])
    train(page)
    go_to(page, "list")
    new_rows = [row[:4] for row in churn(30, seed=1)]
    book = openpyxl.Workbook()
    book.active.title = "May"
    book.create_sheet("June")
    for sheet, rows in zip(book, (new_rows, new_rows[:21])):
        for row in rows:
            sheet.append(row)
    book.save("months.xlsx")
    page.set_input_files("#choose-new-file", "months.xlsx")
    page.get_by_label("The sheet to predict").select_option(label="June")
    expect(page.locator(".file-check")).to_contain_text("has 20 rows, and every column")
    page.click("#make-list")
    expect(page.locator("#ranked")).to_have_text("All 20 rows, from months.xlsx")
    june = downloaded(page, "#download-list").read_bytes()

    write_csv("renamed.csv", [["account", "tenure_months", "branch", "fee"], *new_rows[1:]])
    page.set_input_files("#choose-new-file", "renamed.csv")
    page.wait_for_selector("#use-near-0")
    page.click("#make-list")
    expect(problem(page)).to_contain_text("lacks the column")
    page.reload()
    expect(problem(page)).to_contain_text("lacks the column")
    expect(page.locator(".file-check")).to_contain_text("needs the column “tenure”")
    assert downloaded(page, "#earlier-lists button").read_bytes() == june
    page.get_by_role("button", name="Use “tenure_months” for it").click()
    expect(page.locator(".file-check")).to_contain_text("“tenure_months” is read as the column “tenure”")
    page.click("#make-list")
    expect(page.locator("#ranked")).to_have_text("All 30 rows, from renamed.csv")
    expect(page.locator(".ranked")).to_contain_text("tenure: ")

    write_csv("empty.csv", [new_rows[0], *([row[0], "", *row[2:]] for row in new_rows[1:])])
    page.set_input_files("#choose-new-file", "empty.csv")
    expect(page.locator(".file-check")).to_contain_text("“tenure” is empty in every row")
    page.check("#allow-missing")
    page.click("#make-list")
    expect(page.locator("#ranked")).to_have_text("All 30 rows, from empty.csv")


def test_labels_are_mended_and_a_key_keeps_its_meaning(page, app):
    open_table(page, "few.csv", [["message"], *([f"please look at case {n} soon"] for n in range(9))])
    go_to(page, "label")
    classes = page.locator(".classes button")
    saved = page.locator(".answers > .hint")
    type_class(page, "billing")
    key(page, "1")
    expect(saved).to_contain_text("“billing”")
    for name in ("refnud", "Billing", "biling", "other"):
        type_class(page, name)
    expect(classes).to_have_text(["1billing", "2refnud", "3biling", "4other"])
    page.click("#mend-classes summary")
    for old, new in (("refnud", "refund"), ("biling", "BILLING")):
        page.select_option("#old-name", label=old)
        page.fill("#new-name", new)
        key(page, "Enter")
    expect(classes).to_have_text(["1billing", "2refund", "4other"])
    key(page, "u")
    expect(classes).to_have_text(["1billing", "2refund", "3biling", "4other"])
    key(page, "r")

    skipped = shown_line(page)
    key(page, "s")
    mine = shown_line(page)
    key(page, "4")
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    theirs = shown_line(other_tab)
    expect(other_tab.locator("#undo")).to_be_disabled()
    settled(other_tab, lambda: other_tab.click("#class-1"))
    page.reload()
    settled(page, lambda: page.click("#undo"))
    assert shown_line(page) == mine
    key(page, "1")
    expect(page.locator("#row-number")).to_have_text(f"Row {skipped}: you skipped this one earlier")
    key(page, "2")
    expect(page.locator(".row-card")).to_have_text("Every row has a label.")

    page.click("#given-labels summary")
    page.click(f"#reopen-{mine}")
    expect(page.locator("#row-number")).to_contain_text("now “billing”")
    key(page, "4")
    labels = [row["label"] for row in read_csv(downloaded(page, "#download-filled").read_text("utf-8"))]
    assert [labels[line - 2] for line in (mine, theirs, skipped)] == ["other", "refund", "refund"]
    assert sorted(labels) == ["billing"] * 4 + ["other"] * 2 + ["refund"] * 3

    page.click("#all-files")
    open_table(page, "grades.csv", [["message"], *([f"please look at case {n} soon"] for n in range(9))])
    go_to(page, "label")
    for name in ("5", "1", "2.5"):
        type_class(page, name)
    page.reload()
    expect(classes).to_have_text(["15", "21", "32.5"])


def test_600_korean_messages_become_a_filled_file(page):
    texts, topics = messages(600)
    page.set_viewport_size(PHONE)
    page.click("#language[href]")
    page.wait_for_selector("html[lang=ko] #choose-data")
    open_table(page, "문의.csv", [["번호", "내용"], *enumerate(texts, 1)])
    go_to(page, "label")
    keyboard = page.context.new_cdp_session(page)
    known = []
    given = set()

    def compose(name):
        """Type as a Korean input method does, and leave the last syllable unfinished."""
        page.focus("#other-class")
        keyboard.send("Input.insertText", {"text": name[:-1]})
        keyboard.send("Input.imeSetComposition", {"text": name[-1], "selectionStart": 1, "selectionEnd": 1})
        keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Process", "code": "KeyS"})
        settled(page, lambda: page.evaluate("document.getElementById('give-typed').click()"))
        expect(page.locator("#other-class")).to_have_value("")

    for _ in range(24):
        line = shown_line(page)
        topic = topics[line - 2]
        given.add(line)
        if topic in known:
            press = {"type": "rawKeyDown", "key": "Process", "code": f"Digit{known.index(topic) + 1}"}
            settled(page, lambda press=press: keyboard.send("Input.dispatchKeyEvent", press))
        else:
            compose(topic)
            known.append(topic)
    expect(page.locator(".classes button")).to_have_text([f"{n}{name}" for n, name in enumerate(known, 1)])
    train(page)
    rows = read_csv(downloaded(page, "#download-filled").read_text("utf-8"))
    assert [row["내용"] for row in rows] == texts
    assert {line for line, row in enumerate(rows, 2) if row["정답 출처"] == "직접 입력"} == given
    guessed = [(row, topic) for row, topic in zip(rows, topics) if row["정답 출처"] == "모델"]
    assert len(guessed) == 576 and all(33 <= int(row["모델의 확신(%)"]) <= 99 for row, _ in guessed)
    assert np.mean([row["정답"] == topic for row, topic in guessed]) > 0.9

    go_to(page, "try")
    page.fill("#cell-0", "환불해 주세요 xylophone 쿼크")
    expect(page.locator(".remark").first).to_contain_text("'xylophone', '쿼크'")
    expect(page.locator(".reasons")).to_contain_text(re.compile(r'\("[^)]*환불[^)]*"\).*(오즈|점)'))
    page.fill("#cell-0", "요크셔 불가사리")
    expect(page.locator(".remark").first).to_contain_text("요크셔")
    expect(page.locator(".result")).not_to_contain_text('("')

    go_to(page, "label")
    settled(page, lambda: page.click("#undo"))
    settled(page, lambda: page.click(f"#class-{(known.index(topic) + 1) % 3}"))
    go_to(page, "list")
    expect(page.locator("#outdated")).to_be_visible()


def test_a_row_gets_several_labels(page):
    words = ["billing", "refund", "billing refund", "hello"]
    open_table(page, "tags.csv", [["message"], *([f"a note on {words[n % 4]} today {n}"] for n in range(60))])
    go_to(page, "label")
    page.check("#several")
    page.wait_for_selector("#save-labels")
    for _ in range(20):
        for name in {"billing", "refund"} & set(words[(shown_line(page) - 2) % 4].split()):
            button = page.locator(".classes button", has_text=name)
            if button.count():
                button.click()
            else:
                page.fill("#other-class", name)
                page.keyboard.press("Enter")
        settled(page, lambda: page.click("#save-labels"))
    rows = read_csv(downloaded(page, "#download-filled").read_text("utf-8"))
    expected = [{"billing", "refund"} & set(words[n % 4].split()) for n in range(60)]
    are_right = np.array([set(filter(None, row["label"].split(", "))) for row in rows]) == expected
    are_mine = np.array([row["labelled by"] == "you" for row in rows])
    assert are_mine.sum() == 20 and are_right[are_mine].all() and are_right[~are_mine].mean() > 0.7
    train(page)
    go_to(page, "try")
    page.fill("#cell-0", "a note on billing refund today")
    expect(page.locator(".figure strong")).to_have_text(
        re.compile(r"^(billing, refund|refund, billing) \(.*%, .*%\)$")
    )


def test_a_dated_model_lists_the_next_periods(page):
    rng = np.random.default_rng(0)
    sales = [
        [f"{2019 + n // 12}-{n % 12 + 1:02}", round(600 + 3 * n + rng.normal(0, 5), 1)] for n in range(72)
    ]
    open_table(page, "sales.csv", [["month", "sales"], *sales])
    report = train(page)
    expect(report).to_contain_text("Over time")
    assert not re.search(r"--\w|rosenblatt [a-z]", report.text_content())
    page.get_by_role("link", name="Next: predict the next periods").first.click()
    page.get_by_label("How many periods ahead?").fill("3")
    page.click("#make-list")
    expect(page.locator(".ranked [data-name=month]")).to_have_text(["2025-01", "2025-02", "2025-03"])
    assert abs(float(page.locator(".ranked strong").first.inner_text()) - 816) < 15
    assert len(workbook_text(downloaded(page, "#download-list"))) == 4


def test_remarks_accounts_names_and_a_pdf(page):
    Path("scan.pdf").write_bytes(b'%PDF-1.4\n%\xe2\xe3\xcf\xd3\n1 0 obj\n<< /A "b,c >>\nendobj\n')
    page.set_input_files("#choose-data-file", "scan.pdf")
    expect(problem(page)).to_contain_text("scan.pdf is not a table")
    page.reload()
    page.wait_for_selector("#choose-data")
    expect(page.get_by_role("link", name="scan.pdf")).to_have_count(0)

    rng = np.random.default_rng(0)
    first_names = ["Ann", "Bo", "Cy", "Di", "Ed"]
    last_names = ["Kim", "Lee", "Park", "Cho", "Han", "Oh"]
    rows = [["tenure", "customer name", "account number", "left", "remarks"]]
    for n, row in enumerate(churn(200)[1:]):
        name = f"{rng.choice(first_names)} {rng.choice(last_names)}"
        rows.append(
            [row[1], name, rng.integers(10**7, 10**8), row[-1], "" if n % 20 else f"call back on {n}"]
        )
    open_table(page, "people.csv", rows)
    kinds = page.locator(".columns select :checked, .columns .tag")
    expect(kinds).to_have_text(["Number", "Leave out", "Leave out", "To be predicted", re.compile(".")])


def test_a_restart_says_that_a_run_was_cut_off_and_opens_a_folder_of_1_0(page, app):
    rng = np.random.default_rng(0)  # so many rows and classes that it cannot end before the server does
    open_table(page, "endless.csv", [[*"abcdefg", "kind"], *rng.integers(20, size=(30_000, 8)).tolist()])
    go_to(page, "train")
    page.get_by_text("Try a network too").click()
    page.click("#train")
    page.wait_for_selector("progress")
    page.goto("about:blank")
    app.kill()
    shutil.copytree(
        Path(__file__).parent.parent / "saved" / "version-3" / "app", app.folder, dirs_exist_ok=True
    )
    app.start()
    page.goto(app.address)
    page.get_by_role("link", name="endless.csv").click()
    expect(page.locator(".notice")).to_contain_text("The last training was cut off")

    page.goto(f"{app.address}#/5e5f749d1705/list")
    expect(page.locator("#ranked")).to_have_text("The top 5 of 12 rows of june.csv")
    assert len(workbook_text(downloaded(page, "#download-list"))) == 6
    go_to(page, "label")
    expect(page.locator("#label-counts")).to_contain_text("Labelled by you: 3.")
