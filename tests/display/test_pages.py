from pathlib import Path

from samples import customers, write_csv

MARKUP = "</script><b>"


def test_markup_in_a_report_stays_text(cli, browser):
    rows = [[f"<b>{cell}$x$" if j in (3, 5) else cell for j, cell in enumerate(row)] for row in customers()]
    write_csv("t", [[*row[:5], MARKUP] if n % 9 == 1 else row for n, row in enumerate(rows)])
    cli("train t --algorithm averaged --report page.html")
    browser.goto(Path("page.html").resolve().as_uri())
    assert not browser.locator("b, script").count()
    assert "<b>Jeju$x$" in browser.locator("td[data-name='<b>지역$x$']").all_text_contents()
    assert MARKUP in browser.inner_text("main")
    drawn = browser.locator("figure text").all_text_contents()
    assert any("<b>지역$x$" in text for text in browser.locator("figcaption, h3").all_text_contents())
    assert MARKUP in drawn and "<b>부산$x$ (" in browser.inner_text("main")
