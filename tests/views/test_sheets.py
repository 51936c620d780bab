import re
from pathlib import Path

from rosenblatt.lessons import exercises

PAGE_HEIGHT = 267 * 96 / 25.4  # of A4 within its margins, in CSS pixels
PROBLEMS = """() => [...document.querySelectorAll(".problem")].map((node) => ({
    height: node.offsetHeight, whole: getComputedStyle(node).breakInside === "avoid",
    room: node.querySelectorAll(".room, td:empty").length,
    right: (node.querySelector(".grid:last-of-type table") ?? node).getBoundingClientRect().right,
}))"""


def pages_of(browser, path):
    browser.goto(Path(path).absolute().as_uri())
    return len(re.findall(rb"/Type /Page\b", browser.pdf(prefer_css_page_size=True)))


def test_on_paper_a_problem_is_whole_and_has_room(cli, browser):
    cli(
        f"exercise -o week --count 2 --lang ko --kinds {','.join([*exercises.KINDS, *exercises.OTHER_RULES])}"
    )
    browser.set_viewport_size({"width": 680, "height": 1000})
    browser.emulate_media(media="print")
    for who in ("student", "teacher"):
        singly = sum(pages_of(browser, f"week/{who}/sheet-0{n}.html") for n in (1, 2))
        assert pages_of(browser, f"week/{who}/all-2-sheets.html") == singly
        problems = browser.evaluate(PROBLEMS)
        assert len(problems) == 24
        for problem in problems:
            assert problem["whole"] and problem["height"] < PAGE_HEIGHT and problem["right"] <= 681
            assert problem["room"] or who == "teacher"
        assert ("학번" in browser.inner_text("main")) == (who == "student")
    assert browser.is_visible("details table") and "퍼셉트론 연습 문제지 1" in browser.inner_text("main")
    browser.emulate_media(media="screen")
    browser.set_viewport_size({"width": 390, "height": 720})
    assert browser.evaluate("document.documentElement.scrollWidth") == 390
