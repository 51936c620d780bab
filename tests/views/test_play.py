"""``rosenblatt play`` and its page, in Chromium."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from samples import write
from screens import CONTRAST, MARKUP, OUT_OF_VIEW, SCREENS

from rosenblatt.api.separability import separability

STEPS = """() => run.steps.slice(1).map((step) => [
    step.epoch, step.row + 1, step.updated, exactly(step.score, run.scale * unit),
    ...step.now.map((value) => exactly(value, run.scale)),
])"""
ON_SCREEN = """(place) => {
    const { x, y } = new DOMPoint(...plane.pixel(place)).matrixTransform(plane.svg.getScreenCTM());
    return { x, y };
}"""
BOUNDS = """(sets) => sets.map((set) => {
    const found = widestMargin(set.map(([x1, x2, y]) => ({ x: [x1, x2, 1].map(BigInt), y })));
    return found && approximately(found.divisor ** 2n, dot(found.v, found.v)) ** 0.5;
})"""


@pytest.fixture
def playground(cli, browser):
    def opened(arguments=""):
        cli(f"play {arguments} -o page.html")
        browser.goto(Path("page.html").resolve().as_uri())
        return browser

    return opened


def points(page):
    return page.text_content("#csv").splitlines()[1:]


def shown_boundary(page, kind):
    return [
        float(n) for n in re.findall(r"-?[\d.]+", " ".join(page.locator(f"#{kind}_row td").all_inner_texts()))
    ]


def check_against_trace(page, cli):
    """Runs the command that the page shows, on its points."""
    write("points.csv", page.text_content("#csv"))
    traced = cli.json(page.inner_text("#command").removeprefix("rosenblatt "))
    assert [[*step[:3], *map(Fraction, step[3:])] for step in page.evaluate(STEPS)] == [
        [s["epoch"], s["row"], s["updated"], *map(Fraction, (s["score"], *s["weights"], s["bias"]))]
        for s in traced["steps"]
    ]
    assert page.evaluate("[run.stop, run.period ?? null]") == [traced["stop_reason"], traced["period"]]
    best = traced["pocket"][-1]
    pocket = traced["steps"][best["step"] - 1] if best["step"] else traced["settings"]
    for kind, vector in (
        ("boundary", (*traced["weights"], traced["bias"])),
        ("mean", (*traced["average_weights"], traced["average_bias"])),
        ("pocket", (*pocket["weights"], pocket["bias"])),
    ):
        assert shown_boundary(page, kind)[:3] == pytest.approx([float(Fraction(v)) for v in vector], rel=1e-3)
    assert shown_boundary(page, "pocket")[3] == best["right"]
    return traced["stop_reason"]


def test_its_steps_are_those_of_trace(playground, cli):
    # In floats, 0.1 + 0.2 - 0.3 is no tie.
    write("ties", "a,b,y\n0.1,0.2,1\n-2,-4,0\n1/3,0.7,0\n0.3,-0.1,1\n")
    write("narrow", "a,b,y\n100,0,1\n101,0,0\n100,1,1\n")
    stops = set()
    for data in ("", "xor", "ties", "narrow"):
        page = playground(data)
        stops.add(check_against_trace(page, cli))
        for name, value in {"rate": "1/10", "rule": "error", "order": "reversed"}.items():
            page.select_option(f"#{name}", value)
        stops.add(check_against_trace(page, cli))
    page = playground()
    clean = points(page)
    page.select_option("#start", "-5,2")
    page.select_option("#order", "shuffled")
    page.fill("#noise", "25")
    assert sum(a != b for a, b in zip(clean, points(page))) == 3 == page.locator("#plane .noisy").count()
    check_against_trace(page, cli)
    command = page.inner_text("#command")
    page.click("#redraw")
    assert page.inner_text("#command") != command and stops == {"converged", "cycle", "max_iter"}


def test_its_bound_is_that_of_separable(playground, cli):
    page, bound = playground("worksheet"), cli.json("separable worksheet")["mistake_bound"]
    shown = re.match(r"Mistakes so far: 4, of at most R²/γ² = ([\d.]+)", page.inner_text("#bound"))
    assert float(shown[1]) == pytest.approx(bound, abs=0.005)
    rng = np.random.default_rng(0)
    sets = [np.c_[rng.integers(-3, 4, (n, 2)), np.resize([1, -1], n)] for n in [2, 3, 4, 5, 6, 7] * 15]
    expected = [separability(rows[:, :2], rows[:, 2]).gamma for rows in sets]
    assert 20 < expected.count(None) < 70
    assert page.evaluate(BOUNDS, [rows.tolist() for rows in sets]) == pytest.approx(expected)
    assert "no bound" in playground("xor").inner_text("#bound")


def test_a_finger_and_a_mouse_add_drag_flip_and_erase(playground, cli):
    page = playground()
    page.set_viewport_size(SCREENS[0])
    session = page.context.new_cdp_session(page)

    def finger(*path):
        for n, place in enumerate(path):
            touch = {
                "type": "touchMove" if n else "touchStart",
                "touchPoints": [page.evaluate(ON_SCREEN, place)],
            }
            session.send("Input.dispatchTouchEvent", touch)
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def mouse(*path):
        for n, place in enumerate(path):
            page.mouse.move(**page.evaluate(ON_SCREEN, place))
            if not n:
                page.mouse.down()
        page.mouse.up()

    for pointer in (mouse, finger):
        page.click("#clear")
        assert "add a point" in page.inner_text("#notice") and not page.is_visible("#save")
        page.check("[name=tool][value='-1']")
        for place in ([1, 2], [-2, -1.5], [3, 0]):
            pointer(place)
        pointer([1, 2], [1, 1], [0.5, -2])
        pointer([-2, -1.5])
        page.check("[name=tool][value=erase]")
        pointer([3, 0])
        assert points(page) == ["0.5,-2,-1", "-2,-1.5,+1"] and page.evaluate("scrollY") == 0
    with page.expect_download() as saving:
        page.click("#save")
    assert saving.value.suggested_filename == "points.csv"
    assert saving.value.path().read_text() == page.text_content("#csv")
    assert check_against_trace(page, cli) == "converged"


def test_the_keyboard_does_the_same(playground, cli):
    page = playground("worksheet")
    first = points(page)
    page.focus("#reset")
    for key in ("Tab", "Enter", "Shift+ArrowRight", "Shift+ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert points(page) == [*first, "1.3,0.3,-1"] and page.inner_text("#where").startswith("Row 5")
    assert page.is_visible("#cursor")
    for key in ("n", "n", "p", "Delete"):
        page.keyboard.press(key)
    assert points(page) == [*first[1:], "1.3,0.3,-1"]
    check_against_trace(page, cli)
    page.click("#reset")
    page.keyboard.press("Space")
    assert points(page) == first and page.inner_text("#play") == "Pause"


def test_it_fits_a_phone_in_korean_and_names_stay_text(playground):
    write("t", f"번호,{MARKUP},키,품종\n1,1,2,{MARKUP}\n2,2,-1,나\n3,0,0,다\n")
    page = playground("t --ignore 번호 --label 품종 --positive 나 --lang ko")
    assert points(page) == ["1,2,-1", "2,-1,+1", "0,0,-1"]
    assert MARKUP in page.text_content("#plane") and f"{MARKUP}, 다" in page.text_content("#tools")
    page = playground("--lang ko")
    for screen in SCREENS:
        page.set_viewport_size(screen)
        assert not page.evaluate(OUT_OF_VIEW, ["tools", "plane", "controls", "settings", "boundaries"])
        assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
    prose = page.inner_text("main").replace(page.inner_text("#command"), "")
    assert not re.findall(
        "[A-Za-z]{3,}", re.sub("Shift|Space|Home|End|Enter|Delete|points.csv|CSV", "", prose)
    )
    page.emulate_media(color_scheme="dark")
    assert min(page.evaluate(CONTRAST, selector) for selector in ("#rate", "#bound", "#boundary")) >= 4.5
    page.emulate_media(media="print")
    assert page.is_visible("#plane") and page.is_visible("#settings") and not page.is_visible("#tools")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("iris", "needs two features, and the data has 4"),
        ("many", "at most 500 points, and the data has 501"),
        ("three", "positive"),
        ("--label y", "need DATA"),
    ],
)
def test_what_cannot_be_played_is_refused(cli, arguments, cause):
    write("many", "a,b,y\n" + "".join(f"{n},1,{n % 2}\n" for n in range(501)))
    write("three", "a,b,y\n1,1,p\n2,1,q\n3,1,r\n")
    assert cause in cli.refusal(f"play {arguments} -o page.html") and not Path("page.html").exists()
