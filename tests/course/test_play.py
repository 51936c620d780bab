"""``rosenblatt play`` and its page, in Chromium."""

import random
import re
import shlex
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from samples import write
from screens import CONTRAST, MARKUP, OUT_OF_VIEW, SCREENS, SIDEWAYS

from rosenblatt.course.api.separability import separability

pytest_plugins = ["screens"]
STEPS = """() => run.steps.slice(1).map((step) => [
    step.epoch, step.row + 1, step.updated, exactly(step.score, run.scale * run.unit),
    ...step.now.map((value) => exactly(value, run.scale)),
])"""
ON_SCREEN = """(place) => {
    const { x, y } = new DOMPoint(...plane.pixel(place)).matrixTransform(plane.svg.getScreenCTM());
    return { x, y };
}"""
PLACES_OF_NEXT = """() => controls.steps.map((_, n) =>
    (controls.go(n), JSON.stringify(byId("next").getBoundingClientRect())))"""
BOUNDS = """(sets) => sets.map((set) => {
    const found = widestMargin(set.map(([x1, x2, y]) => ({ x: [x1, x2, 1].map(BigInt), y })));
    return found && approximately(found.divisor ** 2n, dot(found.v, found.v)) ** 0.5;
})"""

# The steps at which a hidden unit is neither named nor said to be outside the picture, or names overlap.
UNCLEAR_STEPS = """() => [0, 1, 5, 20, controls.last].filter((step) => {
    controls.go(step);
    const names = [...document.querySelectorAll("#plane .of_unit")];
    const told = [...names, byId("said")].flatMap((node) => node.textContent.match(/h\\d/g) ?? []);
    const boxes = names.map((name) => name.getBBox());
    const covers = (a, b) => a !== b && Math.abs(a.x - b.x) < a.width && Math.abs(a.y - b.y) < 12;
    return new Set(told).size < 8 || boxes.some((a) => boxes.some((b) => covers(a, b)));
})"""


@pytest.fixture
def playground(cli, tab):
    def opened(arguments=""):
        cli(f"play {arguments} -o page.html")
        tab.goto(Path("page.html").resolve().as_uri())
        return tab

    return opened


def points(page):
    return page.evaluate("rows.map(({ x, y }) => [...x, signed(y)].join())")


def shown_boundary(page, kind):
    return [
        float(n) for n in re.findall(r"-?[\d.]+", " ".join(page.locator(f"#{kind}_row td").all_inner_texts()))
    ]


def check_against_trace(page, cli):
    """Runs the command that the page shows, on its points."""
    page.evaluate("controls.jump(controls.last)")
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
    for data in ("xor", "ties", "narrow"):
        page = playground(data)
        stops.add(check_against_trace(page, cli))
        for name, value in {"rate": "0.1", "rule": "error", "order": "reversed"}.items():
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
    page.keyboard.press("End")
    shown = re.match(r"Updates so far: 4, of at most R²/γ² = ([\d.]+)", page.inner_text("#bound"))
    assert float(shown[1]) == pytest.approx(bound, abs=0.005)
    rng = np.random.default_rng(0)
    sets = [np.c_[rng.integers(-3, 4, (n, 2)), np.resize([1, -1], n)] for n in [2, 3, 4, 5, 6, 7] * 15]
    expected = [separability(rows[:, :2], rows[:, 2]).gamma for rows in sets]
    assert 20 < expected.count(None) < 70
    assert page.evaluate(BOUNDS, [rows.tolist() for rows in sets]) == pytest.approx(expected)
    page.select_option("#preset", "xor")
    assert "no bound" in page.inner_text("#bound")


def finger_on(page):
    session = page.context.new_cdp_session(page)

    def finger(*path):
        for n, place in enumerate(path):
            kind, where = "touchMove" if n else "touchStart", page.evaluate(ON_SCREEN, place)
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [where]})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    return finger


def press(page, *ids):
    """Quicker than a click, which waits for the page to stand still."""
    page.evaluate("(ids) => ids.forEach((id) => document.querySelector(id).click())", ids)


def test_a_finger_and_a_mouse_add_drag_flip_and_erase(playground, cli):
    page = playground()
    page.set_viewport_size(SCREENS[0])

    def mouse(*path):
        for n, place in enumerate(path):
            page.mouse.move(**page.evaluate(ON_SCREEN, place))
            if not n:
                page.mouse.down()
        page.mouse.up()

    for pointer in (mouse, finger_on(page)):
        press(page, "#clear", "[name=tool][value='-1']")
        assert "add a point" in page.inner_text("#notice") and not page.is_visible("#save")
        for place in ([1.2, 1.7], [-2, -1], [3, 0], [3.45, 0.1], [3, 0]):  # the last two are at a point
            pointer(place)
        assert points(page) == ["1,2,-1", "-2,-1,-1", "3,0,-1", "3.4,0.1,-1"]
        assert "choose Flip" in page.inner_text("#message")
        pointer([1, 2], [1, 1], [0.5, -2])
        press(page, "[name=tool][value=flip]")
        pointer([-2, -1.2])
        press(page, "[name=tool][value=erase]")
        pointer([3, 0])
        assert points(page) == ["0.5,-2,-1", "-2,-1,+1", "3.4,0.1,-1"] and page.evaluate("scrollY") == 0
    press(page, "#undo", "#undo", "#undo")
    assert points(page)[:3] == ["1,2,-1", "-2,-1,-1", "3,0,-1"]  # a drag is one change
    with page.expect_download() as saving:
        page.click("#save")
    assert saving.value.suggested_filename == "points.csv"
    assert saving.value.path().read_text() == page.text_content("#csv")
    assert check_against_trace(page, cli) == "converged"


def test_xor_by_finger_fails_with_one_layer_succeeds_with_two_and_reopens(playground, cli):
    page, rng = playground(), random.Random(0)
    page.set_viewport_size(SCREENS[0])
    finger = finger_on(page)

    def near(x1, x2):  # up to 18 pixels off, and the finger slides a little
        place = [x1 + rng.uniform(-0.6, 0.6), x2 + rng.uniform(-0.6, 0.6)]
        return place, [place[0] + 0.25, place[1]]

    for _ in range(3):
        press(page, "#clear")
        for sign, corners in ((1, [(-2, 2), (2, -2)]), (-1, [(-2, -2), (2, 2)])):
            press(page, f"[name=tool][value='{sign}']")
            for corner in corners:
                finger(*near(*corner))
        assert len(points(page)) == 4 and "never converges" in page.inner_text("#notice")
        assert not page.evaluate(OUT_OF_VIEW, ["plane", "said", "notice", "add_layer"])
        one_layer = points(page)
        page.click("#add_layer")
        assert "gets all 4 points right" in page.inner_text("#notice")
        assert page.locator("#plane .unit").count() == 4 and page.get_attribute("#boundary", "d")
        address, command = page.url, page.inner_text("#command")
        page.go_back()
        assert page.input_value("#hidden") == "0" and "never converges" in page.inner_text("#notice")
    page.goto("about:blank")
    page.goto(address)
    assert page.input_value("#hidden") == "4" and page.inner_text("#command") == command
    assert "gets all 4 points right" in page.inner_text("#notice")
    write("scaled.csv", page.text_content("#csv"))
    traced, last = cli.json("", *shlex.split(command)[1:]), page.evaluate("run.steps.at(-1)")
    hidden, output = traced["layers"]
    assert np.c_[hidden["weights"], hidden["biases"]] == pytest.approx(np.array(last["hidden"]))
    assert [*output["weights"][0], *output["biases"]] == pytest.approx(last["output"])
    page.evaluate("run.show(plane, run.steps.length - 1)")
    shown = re.findall(r"-?\d+\.?\d*", " ".join(page.locator("#units tbody td").all_text_contents()))
    weights = np.c_[hidden["weights"], hidden["biases"], output["weights"][0]]
    assert list(map(float, shown)) == pytest.approx([*weights.flat, *output["biases"]], rel=0.006)
    assert traced["loss"] / 4 == pytest.approx(last["loss"])
    page.select_option("#hidden", "0")
    assert points(page) == one_layer


def test_presets_a_longer_run_and_a_damaged_address(playground):
    write("narrow", "a,b,y\n10,0,-1\n11,0,+1\n")
    page = playground("narrow")
    assert page.inner_text("#count").startswith("0 /") and "longer than 200 epochs" in page.inner_text(
        "#notice"
    )
    page.click("#go_on")
    page.reload()
    assert "converges: epoch 234" in page.inner_text("#notice")
    for preset, hidden, verdict in (
        ("and", "0", "converges: epoch 9"),
        ("noise", "0", "never converges"),
        ("xor", "2", "gets all 4"),
        ("ring", "2", "may need longer"),
        ("ring", "4", "gets all 24"),
    ):
        page.select_option("#preset", preset)
        page.select_option("#hidden", hidden)
        assert verdict in page.inner_text("#notice"), preset
    address = page.url
    for damage in (("hidden=4", "hidden=99999"), ("points=", "points=1e999_0_1*"), ("frame=", "frame=x")):
        page.goto(address.replace(*damage))
        assert "could not be read" in page.inner_text("#message") and points(page) == ["10,0,-1", "11,0,+1"]


def load(page, text, encoding="utf-8"):
    page.evaluate("tell('')")
    page.set_input_files("#file", {"name": "t.csv", "mimeType": "text/csv", "buffer": text.encode(encoding)})
    return page.wait_for_selector("#message:not(:empty)").inner_text()


def test_a_csv_file_is_loaded_or_its_fault_is_named(playground):
    page = playground()

    for text in (
        f'\ufeff"키, cm",{MARKUP},y\r\n1.5,2,yes\r\n\r\n-3,1/3,"no"\r\n,,\r\n',
        "1,5;2;+1\n-3;1/3;-1\n",
        "a\tb\tc\n1.5\t2\t10\n−3\t1/3\t9",
    ):
        assert "Loaded 2 points" in load(page, text) and points(page) == ["1.5,2,+1", "-3,1/3,-1"]
        assert (MARKUP in page.text_content("#plane")) == (MARKUP in text)
    for text, cause in (
        ("a,b,y\n1,2,p\n1,x,q\n", "Line 3"),
        ("1,x,p\n1,2,q\n", "Line 1"),
        ("1,2,p\n1,3,q\n2,2,r\n", "has 3: p, q, r"),
        ("1,2,p\n" * 501, "it has 501"),
    ):
        assert cause in load(page, text)
    assert "not a CSV file" in load(page, "PK\3\4\0\0") and points(page) == ["1.5,2,+1", "-3,1/3,-1"]


def test_a_file_from_excel_is_read_and_saved_with_its_names(playground, cli):
    page = playground()
    korean = "키,몸무게,합격\n1,2,예\n2,1,아니오\n"
    western = "Größe,été,Art\n1,2,apple\n2,1,Zebra\n"
    for text, encoding in ((western, "cp1252"), (korean, "utf-16"), (korean, "cp949")):
        assert "Loaded 2" in load(page, text, encoding) and page.text_content("#csv") == text
        check_against_trace(page, cli)
    page.reload()
    with page.expect_download() as saving:
        press(page, "#save")
    assert saving.value.path().read_bytes() == korean.encode("utf-8-sig")
    # Sorted order would give these classes the other signs, and a spreadsheet would run the heading.
    write("t", '=1+1,"b, c",kind\n1,2,no\n2,1,yes\n')
    page = playground("t --positive no")
    assert page.text_content("#csv") == '\'=1+1,"b, c",kind\n1,2,1: no\n2,1,0: yes\n'
    check_against_trace(page, cli)


def test_long_numbers_are_shown_rounded(playground):
    page = playground()
    assert "rounded" not in page.inner_text("#said")
    load(page, "0.123456789012345,2.718281828459045,a\n1.414213562373095,1/3,b\n")
    page.evaluate("controls.jump(2)")
    said = page.inner_text("#said")
    assert "+ (-1) = -2.08069\n" in said and "shown rounded" in said and not re.search(r"\d{7}", said)


def test_xor_is_said_to_cycle_with_the_period_that_trace_finds(playground, cli):
    page = playground("xor")
    for rule in ("margin", "error"):
        page.select_option("#rule", rule)
        period = cli.json(f"trace xor --update {rule}")["period"]
        assert re.search(rf"weights came back.*\(period in epochs: {period}\)", page.inner_text("#notice"))


def test_undo_and_redo_take_one_change_whatever_back_and_forward_did(playground):
    page = playground()
    press(page, "#clear")
    for place in ([-2, 0], [0, 0], [2, 0]):
        page.mouse.click(**page.evaluate(ON_SCREEN, place))
    moves = {
        "back": page.go_back,
        "forward": page.go_forward,
        "undo": lambda: press(page, "#undo"),
        "redo": lambda: press(page, "#redo"),
        "redo_key": lambda: page.keyboard.press("Control+Shift+z"),
    }
    counts = []
    for move in ["back", "forward", "undo", "undo", "redo", "back", "redo_key", "redo", "redo", "undo"]:
        moves[move]()
        counts.append(len(points(page)))
    assert counts == [2, 3, 2, 1, 2, 1, 2, 3, 3, 2]
    press(page, "#clear")
    assert page.get_attribute("#redo", "aria-disabled") == "true"


def test_the_arrows_move_through_the_closed_list_of_examples(playground):
    page = playground()
    press(page, "#clear")
    page.focus("#preset")
    seen = []
    for key in ("Down", "Down", "Down", "Down", "Up"):
        page.keyboard.press(f"Arrow{key}")
        seen.append((page.input_value("#preset"), len(points(page))))
    assert seen == [("first", 12), ("and", 4), ("xor", 4), ("ring", 24), ("xor", 4)]
    press(page, "#clear")
    assert page.input_value("#preset") == ""  # so that the same example can be chosen again


def test_a_second_tap_beside_a_grid_point_adds_nothing(playground):
    page = playground()
    for place in ([1.25, 1.1], [1.45, 1.4]):  # the first is under the point's marker, and the second is not
        press(page, "#clear")
        page.mouse.click(**page.evaluate(ON_SCREEN, place), click_count=2)
        assert points(page) == ["1,1,+1"] and "a point here already" in page.inner_text("#message")
    page.mouse.click(**page.evaluate(ON_SCREEN, [0.65, 1]))  # another tap, which would overlap the marker
    assert points(page) == ["1,1,+1"]


def test_a_link_opens_at_its_senders_step(playground):
    page = playground("xor")

    def reopened():
        address = page.url
        page.goto("about:blank")
        page.goto(address)
        return page.inner_text("#count")

    press(page, "#next")
    page.wait_for_url("**#step=1")
    assert reopened() == "1 / 4" and not page.inner_text("#message")
    press(page, "#add_layer")
    assert page.inner_text("#count") == reopened() and "4 of 4" in page.inner_text("#said")
    page.fill("#slider", "7")
    page.wait_for_url(re.compile("step=7$"))
    assert reopened().startswith("7 /")


def test_each_of_eight_units_is_accounted_for_and_advice_can_be_followed(playground):
    page = playground()
    page.select_option("#hidden", "8")
    for example in ("xor", "noise", "ring"):
        page.select_option("#preset", example)
        assert page.evaluate(UNCLEAR_STEPS) == [], example
    assert "outside the picture: h6" in page.inner_text("#said")
    load(page, "0,0,a\n0,0,b\n")
    assert "may need longer" in page.inner_text("#notice") and "more units" not in page.inner_text("#notice")
    press(page, "#go_on", "#go_on")
    assert "need longer" not in page.inner_text("#notice") and "no longer" in page.inner_text("#notice")
    assert page.is_hidden("#go_on")


def test_the_keyboard_does_the_same(playground):
    page = playground("worksheet")
    first = points(page)
    page.focus("#clear")
    for key in ("Tab", "Enter", "Shift+ArrowRight", "Shift+ArrowUp"):
        page.keyboard.press(key)
    assert points(page) == [*first, "1.5,0.5,+1"] and page.inner_text("#message").startswith("Row 5")
    assert page.is_visible("#cursor")
    for key in ("n", "n", "p", "Delete"):
        page.keyboard.press(key)
    assert points(page) == [*first[1:], "1.5,0.5,+1"]
    page.keyboard.press("Control+z")
    assert points(page) == [*first, "1.5,0.5,+1"]
    page.click("#first")
    page.keyboard.press("Space")
    assert page.inner_text("#play") == "Pause"


def test_it_fits_a_phone_in_korean_and_names_stay_text(playground):
    write("t", f"번호,{MARKUP},키,품종\n1,1,2,{MARKUP}\n2,2,-1,나\n3,0,0,다\n")
    page = playground("t --ignore 번호 --label 품종 --positive 나 --lang ko")
    assert points(page) == ["1,2,-1", "2,-1,+1", "0,0,-1"]
    assert MARKUP in page.text_content("#plane") and f"{MARKUP}, 다" in page.text_content("#tools")
    page = playground("--lang ko")
    for screen in (SIDEWAYS, *SCREENS):
        page.set_viewport_size(screen)
        assert not page.evaluate(
            OUT_OF_VIEW, ["models", "tools", "plane", "controls", "said", "notice", "bound"]
        )
        assert len(set(page.evaluate(PLACES_OF_NEXT))) == 1
        assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
    prose = page.inner_text("main").replace(page.inner_text("#command"), "")
    assert not re.findall(
        "[A-Za-z]{3,}", re.sub("Shift|Space|Home|End|Enter|Delete|points.csv|CSV|AND|XOR", "", prose)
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
