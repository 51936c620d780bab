"""What the tests of the players, the playground and the sheets share: a browser, and questions to a page.

It is imported before it is loaded as a plugin, so: PYTEST_DONT_REWRITE
"""

import shutil

import pytest

MARKUP = "</script><b>"
SCREENS = {"width": 390, "height": 720}, {"width": 1280, "height": 650}
SIDEWAYS = {"width": 667, "height": 330}
OUT_OF_VIEW = """(ids) => ids.filter((id) => {
    const box = document.getElementById(id).getBoundingClientRect();
    return !box.height || box.top < 0 || box.bottom > innerHeight || box.right > innerWidth;
})"""
CONTRAST = """(selector) => {
    const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).reduce(
        (sum, value, j) => sum + [0.2126, 0.7152, 0.0722][j] * (value / 255) ** 2.2, 0.05);
    let node = document.querySelector(selector);
    const ink = light(getComputedStyle(node)[node.ownerSVGElement ? "stroke" : "color"]);
    while (getComputedStyle(node).backgroundColor === "rgba(0, 0, 0, 0)") node = node.parentElement;
    const paper = light(getComputedStyle(node).backgroundColor);
    return Math.max(ink / paper, paper / ink);
}"""
_QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.fixture(scope="module")
def chromium():
    """One browser for a module, since starting it takes longer than most tests."""
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET.split())


@pytest.fixture
def tab(chromium):
    """A new page, offline. Any script error or request fails the test."""
    page, faults = chromium.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith("file:") or faults.append(request.url))
    yield page
    page.close()
    assert not faults
