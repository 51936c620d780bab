from pathlib import Path

from rosenblatt.course.exercises.kinds import ALL_KINDS

pytest_plugins = ["screens"]
PAGE_HEIGHT = 267 * 96 / 25.4  # of A4 within its margins, in CSS pixels
PROBLEMS = """() => [...document.querySelectorAll(".problem")].map((node) => ({
    height: node.offsetHeight, whole: getComputedStyle(node).breakInside === "avoid",
    room: node.querySelectorAll(".room, td:empty").length,
    right: Math.max(...[...node.querySelectorAll("table"), node]
        .map((one) => one.getBoundingClientRect().right)),
    number: node.querySelector("h2").innerText.split("\\n").at(-1),
}))"""


WEIGHT_CELLS = """() => [...document.querySelectorAll(".blank th")]
    .filter((heading) => /^(w[12]|b)$/.test(heading.textContent)).map((heading) => heading.offsetWidth)"""


SMALLEST_HEADING = """() => Math.min(...[...document.querySelectorAll(".blank th")]
    .map((heading) => parseFloat(getComputedStyle(heading).fontSize) * 72 / 96))"""


def test_a_students_own_page_prints_as_the_paper_sheet_with_readable_headings(cli, tab):
    cli("exercise -o week --kinds average,zero-one,many-class,dual,batch")
    tab.set_viewport_size({"width": 680, "height": 1000})
    tab.emulate_media(media="print")
    texts = []
    for name in ("all-1-sheets", "sheet-01"):
        tab.goto(Path(f"week/student/{name}.html").absolute().as_uri())
        texts.append(tab.inner_text("article"))
        assert tab.evaluate(SMALLEST_HEADING) >= 8  # points
        assert max(problem["right"] for problem in tab.evaluate(PROBLEMS)) <= 681
    assert texts[0] == texts[1] and not tab.locator("input:visible, button:visible").count()


def test_on_paper_a_problem_is_whole_and_has_room(cli, tab):
    cli(f"exercise -o week --count 2 --lang ko --kinds {','.join(ALL_KINDS)}")
    tab.set_viewport_size({"width": 680, "height": 1000})
    tab.emulate_media(media="print")
    for who in ("student", "teacher"):
        tab.goto(Path(f"week/{who}/all-2-sheets.html").absolute().as_uri())
        assert (
            tab.evaluate("getComputedStyle(document.querySelector('.sheet + .sheet')).breakBefore") == "page"
        )
        tab.evaluate("dispatchEvent(new Event('beforeprint'))")
        problems = tab.evaluate(PROBLEMS)
        # No problem is cut across pages, so each page begins with one, and has the number beside its title.
        assert [problem["number"] for problem in problems] == ["문제지 1"] * 17 + ["문제지 2"] * 17
        assert who == "teacher" or min(tab.evaluate(WEIGHT_CELLS)) >= 15 * 96 / 25.4
        for problem in problems:
            assert problem["whole"] and problem["height"] < PAGE_HEIGHT and problem["right"] <= 681
            assert problem["room"] or who == "teacher"
        assert ("학번" in tab.inner_text("main")) == (who == "student")
    assert tab.is_visible("details table") and "퍼셉트론 연습 문제지 1" in tab.inner_text("main")
    tab.emulate_media(media="screen")
    for width in (360, 667):  # a phone, upright and sideways, shows every column of the answers
        tab.set_viewport_size({"width": width, "height": 720})
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        assert max(problem["right"] for problem in tab.evaluate(PROBLEMS)) <= width
