"""The page that ``trace --html`` writes, in Chromium."""

from pathlib import Path

import pytest
from samples import write
from screens import CONTRAST, MARKUP, OUT_OF_VIEW, SCREENS, SIDEWAYS

from rosenblatt.display import style

pytest_plugins = ["screens"]
HEADINGS_IN_VIEW = """async () => {
    await new Promise(requestAnimationFrame);
    const edge = byId("steps").getBoundingClientRect().right + 1;
    return [...document.querySelectorAll("#steps th")]
        .filter((cell) => cell.offsetWidth && cell.getBoundingClientRect().right <= edge)
        .map((cell) => cell.textContent);
}"""
SHOWS_CURRENT_ROW = """() => {
    const row = document.querySelector("[aria-current]"), { left, top, bottom } = row.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => row.contains(document.elementFromPoint(left + 5, y)));
}"""
BOUNDARY_AT_UPDATES = """() => steps.flatMap((step, n) =>
    step.updated ? [(controls.go(n), Boolean(byId("boundary")) && !byId("mean"))] : [])"""
MAZUR = (
    "--row 0.05,0.1,0.01,0.99 --algorithm backprop --eta 0.5 "
    "--layer 0.15,0.2;0.25,0.3|0.35 --layer 0.4,0.45;0.5,0.55|0.6"
)


@pytest.fixture
def player(cli, tab):
    def opened(arguments):
        cli(f"trace {arguments} --html page.html")
        tab.goto(Path("page.html").resolve().as_uri())
        return tab

    return opened


def after(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return page.inner_text("#count")


def test_it_steps_by_rows_and_by_updates_and_names_stay_text(player):
    write("t", f"{MARKUP},키,y\n1,2,+1\n2,-1,-1\n3,1,+1\n-1,-2,-1\n")
    page = player("t")
    assert MARKUP in page.text_content("#plane") and MARKUP in page.inner_text("main > ul")
    assert "no decision boundary" in page.inner_text("#notice")
    assert after(page, "ArrowRight", "ArrowRight", "ArrowRight") == "3 / 12"
    third = page.get_attribute("#boundary", "d")
    assert after(page, "Shift+ArrowRight") == "6 / 12"
    assert page.get_attribute("#before", "d") == third != page.get_attribute("#boundary", "d")
    assert page.inner_text("#state") == "w = (0, 5), b = 0" and "(0, 5)" in page.inner_text("[aria-current]")
    assert after(page, "End") == "12 / 12" and not page.locator("#before").count()
    assert "Converged" in page.inner_text("#notice")
    page.click("#previous_update")
    assert after(page) == "6 / 12"
    page.wait_for_url("**#step=6")
    page.reload()
    assert after(page) == "6 / 12"


def test_space_plays_after_a_click_but_presses_a_button_reached_by_tab(player):
    page = player("worksheet")
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.click("#next")
    assert after(page, "Space") == "1 / 12" and page.inner_text("#play") == "Pause"
    page.clock.run_for(2100)
    assert after(page) == "3 / 12"
    page.select_option("#speed", "5")
    page.clock.run_for(1100)
    assert after(page, "Space") == "8 / 12" and page.inner_text("#play") == "Play"
    page.focus("#first")
    assert after(page, "Tab", "Space") == "7 / 12" and page.inner_text("#play") == "Play"


def test_picture_arithmetic_and_weights_are_in_view_together(player):
    runs = (
        "worksheet --average --pocket",
        "iris2 --eta 0.1 --visit 1,51,2,52 --lang ko",
        "xor",
        "--row 1,2,3,1 --row 0,1,-1,-1",
    )
    for arguments in runs:
        page = player(arguments)
        picture = ["plane"] if page.locator("#plane").count() else ["weights", "updates"]
        for screen in (*SCREENS, SIDEWAYS):
            page.set_viewport_size(screen)
            for button in ("first", "next_update", "last"):
                page.evaluate(f"byId('{button}').click()")
                assert not page.evaluate(OUT_OF_VIEW, ["controls", *picture, "said", "state"]), arguments
                assert button == "first" or page.evaluate(SHOWS_CURRENT_ROW), (arguments, screen)
            assert page.evaluate(HEADINGS_IN_VIEW).count("b") == 1, arguments
            assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]
    assert page.locator("#weights rect").count() == 4


def test_a_step_is_hidden_until_it_is_guessed(player):
    page = player("worksheet --average")
    page.set_viewport_size(SCREENS[0])
    page.check("#guess")
    assert after(page, "End", "Shift+ArrowRight") == "0 / ?"
    assert "x = (1, 2)" in page.inner_text("#said") and not page.evaluate(OUT_OF_VIEW, ["plane", "question"])
    assert not any(secret in page.inner_text("main") for secret in ("w = (1, 2)", "(0, 5)", "so update"))
    assert not page.locator("#boundary").count()
    page.click("#guess_update")
    assert page.inner_text("#verdict") == "Right. (1 of 1 so far)" and "w = (1, 2)" in page.inner_text(
        "#state"
    )
    assert after(page, "k", "ArrowRight", "k") == "2 / ?"  # the first has no question to answer
    assert page.inner_text("#verdict") == "Not this time. (1 of 2 so far)"
    assert page.locator("#steps tbody tr:visible").count() == 2
    page.uncheck("#guess")
    assert after(page, "End") == "12 / 12" and page.is_visible("#outcome")


def test_it_tells_of_a_cycle_a_boundary_out_of_frame_and_unequal_axes(player):
    page = player("xor --epochs 3")
    after(page, *["ArrowRight"] * 3)
    assert "cycled" not in page.inner_text("#notice") and not page.is_visible("#scales")
    after(page, "ArrowRight")
    assert "cycled" in page.inner_text("#notice") and "No line separates" in page.inner_text("#notice")
    assert "No line" not in player("and --max-iter 2").inner_text("main")
    page = player("--row 52000,0.3,1 --row 51000,0.1,-1 --epochs 1")
    after(page, "ArrowRight")
    assert "outside the picture" in page.inner_text("#notice") and page.is_visible("#scales")
    high, low = (point.bounding_box()["y"] for point in page.locator(".point").all())
    assert low - high > page.locator("#plane").bounding_box()["height"] / 2
    page = player("--row 1,1 --row 3,-1")
    after(page, "End")
    start, end = page.get_attribute("#boundary", "d")[1:].split("L")
    assert float(start.split(",")[0]) == pytest.approx(float(end.split(",")[0]))


def test_it_can_be_read_in_the_dark_and_prints_whole(player):
    page = player("worksheet --epochs 20 --average --pocket")
    after(page, "ArrowRight")
    for media, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
        page.emulate_media(media=media, color_scheme=scheme)
        for selector in ("#next", "#play", "#state", "[aria-current] td", ".key", "#boundary"):
            assert page.evaluate(CONTRAST, selector) >= 4.5, (media, scheme, selector)
        for marker, colour in zip(("circle", "rect"), style.COLOURS):
            fill = page.eval_on_selector(f"{marker}.point", "(node) => getComputedStyle(node).fill")
            assert fill == f"rgb{tuple(bytes.fromhex(colour[1:]))}"
    assert style.MARKERS.startswith("os")
    page.set_viewport_size({"width": 680, "height": 1000})  # A4 within its margins
    assert page.is_visible("#plane") and not page.is_visible("#controls")
    table, box = (page.locator(selector).bounding_box() for selector in ("#steps table", "#steps .grid"))
    assert table["height"] <= box["height"] + 1 and table["x"] + table["width"] <= 680


def test_the_picture_holds_the_boundary_at_every_update_of_iris(player):
    assert player("iris2 --epochs 5").evaluate(BOUNDARY_AT_UPDATES) == [True] * 10
    page = player("worksheet --average")
    after(page, "End")
    assert page.locator("#mean").count() and "average" in page.text_content("#plane")


def test_a_network_sends_values_forward_and_deltas_back(player):
    page = player(MAZUR)
    page.set_viewport_size(SCREENS[0])

    def drawn(selector):
        return page.locator(f"#network {selector}").all_text_contents()

    assert drawn(".value") == ["0.05", "0.1"]
    after(page, "ArrowRight", "ArrowRight")
    assert drawn(".value")[2:] == ["0.5933", "0.5969", "0.7514", "0.7729"] and not drawn(".delta")
    assert len(drawn(".node.forward")) == 2 and not drawn(".backward")
    after(page, *["ArrowRight"] * 3)
    assert "∂L/∂b: 0.1385" in drawn(".delta") and "b: 0.6" not in drawn(".tag")
    after(page, "ArrowRight")
    assert drawn(".delta") == ["δ: 0.0088", "δ: 0.0100", "δ: 0.1385", "δ: -0.0381"]
    assert drawn(".edge.backward") and "(0.138499·0.4 + (-0.038098)·0.5)" in page.inner_text("#said")
    for screen in (SIDEWAYS, SCREENS[0]):
        page.set_viewport_size(screen)
        assert not page.evaluate(OUT_OF_VIEW, ["controls", "network", "said"])
    assert after(page, "End") == "8 / 8" and {"0.3589", "0.1498", "b: 0.5308"} < set(drawn(".new"))
    assert page.evaluate("document.documentElement.scrollWidth") == SCREENS[0]["width"]
    write("t", f"{MARKUP},y\n1,0\n2,1\n")
    page = player("t --algorithm logistic --epochs 500 --lang ko")
    assert MARKUP in page.inner_text("main") and after(page, "End") == "25 / 25"
    assert "에포크 500" in page.inner_text("#row")
