"""What the browser tests of ``rosenblatt app`` share: the command in a fresh process, and its page.

It is imported before it is loaded as a plugin, so: PYTEST_DONT_REWRITE
"""

import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from screens import SCREENS

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = SCREENS[0]
PATIENCE_MS = 120_000  # a first run compiles its kernels
DRAGGED_FILE = """([name, text]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], name));
    return transfer;
}"""
expect.set_options(timeout=PATIENCE_MS)


class App:
    def __init__(self, folder):
        self.folder = folder

    def start(self):
        command = [sys.executable, "-m", "rosenblatt", "app", "--no-browser", "--folder", self.folder]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:")

    def kill(self):
        """End it with no chance to save anything."""
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    app = App(tmp_path_factory.mktemp("work"))
    try:
        app.start()
        yield app
    finally:
        app.kill()


@pytest.fixture
def page(chromium, app):
    """The start page. A script error, or a request to anything but the app, fails the test."""
    context = chromium.new_context(locale="en-GB")
    page = context.new_page()
    faults = []

    def check(request):
        if not request.url.removeprefix("blob:").startswith((app.address.split("?")[0], "data:")):
            faults.append(request.url)

    page.set_default_timeout(PATIENCE_MS)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", check)
    page.goto(app.address)
    yield page
    context.close()
    assert not faults


def press(page, selector, key="Enter"):
    """Reach an element with Tab alone, and press a key on it."""
    page.wait_for_selector(selector)
    for _ in range(40):
        if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            page.keyboard.press(key)
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {selector}")


def downloaded(page, selector):
    with page.expect_download() as download:
        press(page, selector)
    download.value.save_as(name := download.value.suggested_filename)
    return Path(name)


def rows_of(workbook):
    names, *rows = openpyxl.load_workbook(workbook).active.values
    return [dict(zip(names, row)) for row in rows]


def write_workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)


def problem(page):
    return page.locator(".problem:not(:empty)")
