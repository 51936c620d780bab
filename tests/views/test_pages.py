from pathlib import Path

from samples import customers, write, write_csv

MARKUP = "</script><b>"


def test_the_trace_page_steps_and_plays(cli, browser):
    write("t", f"{MARKUP},키,y\n1,2,+1\n2,-1,-1\n3,1,+1\n-1,-2,-1\n")
    cli("trace t --html page.html")
    browser.set_viewport_size({"width": 360, "height": 700})
    browser.goto(Path("page.html").resolve().as_uri())
    assert MARKUP in browser.text_content("#plane") and MARKUP in browser.inner_text("main > ul")
    assert browser.evaluate("document.documentElement.scrollWidth") == 360
    lines = []
    for key in ("ArrowRight", "ArrowRight", "End"):
        browser.keyboard.press(key)
        lines.append(browser.get_attribute("#boundary", "d"))
    assert len(set(lines)) == 3 and "(0, 5)" in browser.inner_text("tr[aria-current]")
    browser.keyboard.press("Space")
    browser.wait_for_function("document.getElementById('count').textContent == '2 / 12'")


def test_past_two_features_the_page_has_charts(cli, browser):
    cli("trace --row 1,2,3,1 --row 0,1,-1,-1 --html page.html")
    browser.goto(Path("page.html").resolve().as_uri())
    assert browser.locator("#weights rect").count() == 4 and not browser.locator("#plane").count()


def test_markup_in_a_report_stays_text(cli, browser):
    rows = [[f"<b>{cell}$x$" if j in (3, 5) else cell for j, cell in enumerate(row)] for row in customers()]
    write_csv("t", [[*row[:5], MARKUP] if n % 9 == 1 else row for n, row in enumerate(rows)])
    cli("train t --report page.html")
    browser.goto(Path("page.html").resolve().as_uri())
    assert not browser.locator("b, script").count()
    assert "<b>지역$x$: <b>" in browser.inner_text("main") and MARKUP in browser.inner_text("main")
    drawn = browser.locator("figure text").all_text_contents()
    assert (
        "<b>지역$x$" in drawn and MARKUP in drawn and any(text.startswith("<b>부산$x$ (") for text in drawn)
    )
