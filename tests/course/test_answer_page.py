"""A student's sheet in a browser, on a phone: as homework, and for practice."""

import csv
import json
import re
from pathlib import Path

import pytest

from rosenblatt import exercise
from rosenblatt.course.exercises.kinds import ALL_KINDS
from rosenblatt.course.marking.headings import cells_under
from rosenblatt.course.marking.problems import ExerciseSet

pytest_plugins = ["screens"]
# The short problems of sheet 1 of seed 0, as a student works them out from its page.
SHORT_ANSWERS = {
    "score": "7 1 -6 -1 -1 -1 -1/2 1",
    "labels": "-2 -1 0 1 1 1 0 1 -3 1",
    "update": "2 -1 0 3",
    "comparison": "0",
    "average": "41/12 2.83 11/12",
    "separable": "0 1 -1",
    "gram": "1 -2 0 3 8 -2 -10 1 2 13",
}
# Answers box after box, and turns each table's steps by its button. A box must be on show to be answered.
FILL = """([cells, lists]) => {
    for (const box of document.querySelectorAll(".box")) {
        if (box.closest("fieldset")?.hidden) continue;
        const text = cells[box.dataset.id] ?? lists[box.dataset.id.split("|")[0]]?.shift();
        if (text === undefined) continue;
        if (!box.checkVisibility()) box.closest(".steps").querySelector(".forward").click();
        if (!box.checkVisibility()) throw new Error(box.dataset.id);
        const input = box.querySelector(box.matches(".choice") ? `[value="${text}"]` : "input");
        if (input.type === "radio") input.checked = true;
        else input.value = text;
        input.dispatchEvent(new Event("input", { bubbles: true }));
    }
}"""


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    folder = tmp_path_factory.mktemp("week")
    exercise(folder, count=2, kinds=ALL_KINDS, lang="ko")
    return folder


@pytest.fixture
def phone(chromium):
    context = chromium.new_context(viewport={"width": 360, "height": 720}, has_touch=True, offline=True)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    yield context.new_page()
    context.close()
    assert not faults


def key_cells(week):
    """The teacher's key of each table on sheet 1, by the boxes' IDs."""
    words = {"갱신": "1", "유지": "0"}
    cells = {}
    for problem in ExerciseSet(week, {}).problems(1):
        key = Path(week, "teacher", problem.data_file.name.replace("data", "key"))
        lines = list(csv.reader(key.read_text("utf-8-sig").splitlines()))
        if lines[0][0] == "항목":
            lines = list(zip(*lines[1:]))
        for step, line in enumerate(lines[1:]):
            for names, text in zip(cells_under(lines[0], problem.setup), line):
                if names and text.strip():
                    cells[f"{problem.kind}|{step}|{names[0]}"] = words.get(text, text.lstrip("'+"))
    return cells


def fill(page, cells, **short_answers):
    page.evaluate(
        FILL, [cells, {kind: text.split() for kind, text in (SHORT_ANSWERS | short_answers).items()}]
    )


def tap_keys(page, box, keys):
    page.tap(f'[name="{box}"]')
    for key in keys.split():
        page.tap(f'#keypad [data-key="{key}"]')


def test_homework_of_every_kind_is_handed_in_and_both_slips_are_named(cli, week, phone):
    phone.goto((week / "student/sheet-01.html").as_uri())
    cells = key_cells(week)
    # The first slip: the batch's gradients are summed, and the update goes on from that.
    for name in ("w1", "w2", "b"):
        gradient = float(cells[f"batch|2|batch ∂L/∂{name}"])
        cells[f"batch|2|batch ∂L/∂{name}"] = f"{3 * gradient:.3f}"
        cells[f"batch|2|{name}"] = f"{float(cells[f'batch|2|{name}']) - 0.2 * gradient:.4f}"
    fill(phone, cells, update="2 -1 1 4", score="7 1 -6 -1 -1 -1")  # the second: the bias is kept
    phone.tap("#save")
    assert phone.inner_text("#handed") == "먼저 이름을 적으세요."
    assert phone.inner_text("#unanswered") == "빈칸이 남은 문제: 1, 8"
    tap_keys(phone, "score|0|boundary slope", "1 / 2 sign next 1")
    phone.fill("[name=cap]", "끝나지 않을 수 있다 </script>")
    phone.fill("#name", "김/민수")
    phone.reload()
    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    with phone.expect_download() as saved:
        phone.tap("#save")
    assert saved.value.suggested_filename == "sheet-01-김-민수.json"
    saved.value.save_as("in/answers.json")

    scores = cli.json("check", week, "in/answers.json")
    assert len(scores["problems"]) == len(ALL_KINDS) + 1  # less concepts, and with two parts of problems
    faults = {one["problem"]: one["slips"] for one in scores["problems"] if not one["correct"]}
    assert faults == {"update": ["bias"], "batch": ["mean_or_sum"]}
    assert (scores["student"], scores["total"] - scores["points"]) == ("김/민수", 4)
    assert [text["answer"] for text in scores["texts"]] == ["끝나지 않을 수 있다 </script>"]
    assert cli.json("check", week, "in")["slips"] == {"bias": 1, "mean_or_sum": 1}


def test_a_homework_page_holds_no_answer(week):
    first, second = ((week / f"student/sheet-0{n}.html").read_text("utf-8") for n in (1, 2))
    long_answers = {text.lstrip("-") for text in key_cells(week).values() if len(text.lstrip("-")) > 4}
    assert len(long_answers) > 50 and not [text for text in long_answers if text in first]
    given = json.loads(re.search(r'id="given" type="application/json">(.*?)</script>', first)[1])
    assert given.keys() == {"file", "words"} and "<details" not in first
    assert not re.search(r'<input name="[^>]* value=|<input[^>]* checked|<textarea[^>]*>[^<]', first)

    def outline(page):
        """Each problem's markup, which differs from sheet to sheet in nothing but its numbers and order."""
        body = page[page.index("<main>") : page.index('<script id="given"')]
        return sorted(re.sub(r"[-+]?\d[\d./]*|\([a-d]\)", "", body).splitlines())

    assert outline(first) == outline(second)  # though their yes-or-no questions have opposite answers


def test_boxes_have_labels_of_their_own_and_the_numbers_that_they_need(week):
    page = (week / "student/sheet-01.html").read_text("utf-8")
    groups = re.findall(r'<(?:fieldset|tbody) class="group".*?</(?:fieldset|tbody)>', page, re.S)
    for group in groups:
        labels = re.findall(r'data-id="[^"]*"><span>(.*?)</span>', group)
        assert labels and len(set(labels)) == len(labels), labels

    def notes(box):
        (group,) = [group for group in groups if f'data-id="{box}"' in group]
        return re.findall(r'class="note">(.*?)</p>', group)

    rows = (week / "student/sheet-01-dual-data.csv").read_text("utf-8-sig").split()[1:]
    assert [note.split("x = ")[1] for note in notes("gram|0|K(1, 2)")] == [
        "({}, {})".format(*row.split(",")) for row in rows
    ]
    assert notes("score|0|score 3") == ["w = (1, 2), b = -2"]
    assert notes("labels|0|score 1") == ["t = 0, w = (1, -1)"]  # the bias is one of the answers


def test_practice_gives_a_hint_and_then_accepts_the_right_answer(cli, week, phone):
    cli(f"exercise -o drill --practice --lang ko --kinds {','.join(ALL_KINDS)}")
    phone.goto(Path("drill/student/sheet-01.html").absolute().as_uri())
    hint = phone.locator("[data-kind=update] .hint")
    tap_keys(phone, "update|0|b", "1")
    assert hint.is_hidden()  # until the student has finished typing
    phone.tap("#keypad [data-key=next]")
    assert "편향을 갱신하지 않았습니다" in hint.inner_text()
    assert (
        hint.bounding_box()["y"] + hint.bounding_box()["height"]
        <= phone.locator("#keypad").bounding_box()["y"]
    )
    phone.tap('#keypad [data-key="0"]')
    assert hint.is_hidden() and phone.is_visible('.right[data-id="update|0|b"]')

    phone.tap('[name="trace|0|update"][value="0"]')
    assert "y·s < 0일 때만" in phone.inner_text("[data-kind=trace] .current .hint")
    cells = key_cells(week)
    phone.fill('[name="logistic|0|δ"]', cells["logistic|0|δ"][:-2])
    phone.keyboard.press("Enter")
    assert "소수 4자리까지" in phone.inner_text("[data-kind=logistic] .hint:visible")
    fill(phone, cells)
    assert phone.locator(".progress.right").count() == len(ALL_KINDS) - 1

    phone.tap("[data-kind=update] summary")
    assert "갱신 후 w = (2, -1)" in phone.inner_text("[data-kind=update] details")
    for kind in ("trace", "separable"):
        with phone.expect_popup() as opened:
            phone.tap(f"[data-kind={kind}] .run")
        opened.value.tap("#next")
        assert opened.value.inner_text("#count").startswith("1 /")
        opened.value.close()
    phone.emulate_media(media="print")
    assert phone.is_visible(".blank") and not phone.locator("input:visible, details:visible").count()


def test_a_wide_table_goes_a_step_at_a_time_and_a_keyboard_is_enough(week, phone):
    phone.goto((week / "student/sheet-01.html").as_uri())
    steps = phone.locator("[data-kind=order] tbody:visible")
    assert steps.count() == 1
    phone.focus('[name="order|0|score"]')
    phone.keyboard.type("0\n0\n \n \n2\n0\n-1\nx\n")
    assert "관측 3" in steps.inner_text() and "w1 = 2, w2 = 0, b = -1" in steps.inner_text().replace(
        "\xa0", " "
    )
    assert "수가 아닙니다" in steps.inner_text()
    steps.get_by_role("button").tap()
    assert phone.input_value('[name="order|1|b"]') == "-1"
    for is_checked in (True, False):  # a second tap takes a choice back
        phone.tap('[name="order|1|update"][value="0"]')
        assert phone.is_checked('[name="order|1|update"][value="0"]') == is_checked
    phone.set_viewport_size({"width": 1280, "height": 720})
    phone.wait_for_selector("[data-kind=order] .steps:not(.stepped)")
    assert steps.count() == 16
    phone.on("dialog", lambda dialog: dialog.accept())
    phone.tap("#clear")
    phone.reload()
    assert phone.input_value('[name="order|0|w1"]') == ""
