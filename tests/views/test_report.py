import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from samples import customers, noisy, write_csv, write_libsvm

from rosenblatt.views.reports import effect_charts

# What a reader would have to scroll sideways for, or could not see at all.
CLIPPED = """() => [
  ...[document.documentElement, ...document.querySelectorAll('.grid, .cards div')]
    .filter(box => box.scrollWidth > box.clientWidth),
  ...[...document.querySelectorAll('figure text')].filter(text => {
    const own = text.getBoundingClientRect(), frame = text.closest('svg').getBoundingClientRect();
    return own.left < frame.left - 1 || own.right > frame.right + 1;
  }),
].map(box => box.textContent.slice(0, 60))"""


def text_of(path):
    body = re.sub(r"<style.*?</style>|</?span[^>]*>", "", Path(path).read_text("utf-8"), flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", body)).split())


def figures_of(path):
    """The texts in each figure."""
    found = re.findall(r"<figure>.*?</figure>", Path(path).read_text("utf-8"), re.S)
    return [list(map(unescape, re.findall(r"<text[^>]*>([^<]*)", figure))) for figure in found]


def wide_table(rows, seed):
    """Twelve columns with long names, a long remark, and two classes that overlap."""
    X, y = noisy(rows, 12, seed=seed)
    header = [*(f"a_measurement_with_a_long_name_{j}" for j in range(12)), "remark", "outcome"]
    lines = zip((1e6 * X).round(2).tolist(), np.array(["stayed", "left"])[y].tolist())
    return [header, *([*cells, "many words " * 40, label] for cells, label in lines)]


@pytest.mark.parametrize("lang", ["en", "ko"])
def test_a_phone_shows_every_number_the_mistakes_and_an_unseen_class(lang, cli, browser):
    table = wide_table(400, 0)
    write_csv("train.csv", table[:301])
    write_csv("test.csv", [table[0], *table[301:396], *([*row[:-1], "moved"] for row in table[396:])])
    facts = cli.json(f"train train.csv --test test.csv --report page.html --lang {lang}")
    browser.set_viewport_size({"width": 390, "height": 700})
    browser.goto(Path("page.html").resolve().as_uri())
    assert browser.evaluate(CLIPPED) == []
    matrix = browser.locator("table", has_text="\\").locator(
        "tr", has=browser.locator("td", has_text="moved")
    )
    assert sum(map(int, matrix.locator("td").all_inner_texts()[1:])) == 5
    mistakes = browser.locator(".wide tbody tr").all()
    assert len(mistakes) == 10 and all(row.bounding_box()["height"] < 700 / 3 for row in mistakes)
    wrong = round((1 - facts["accuracy"]) * 100)
    assert (f"of {wrong} mistakes" if lang == "en" else f"틀린 {wrong}행 중") in browser.inner_text("main")


def test_long_names_fit_a_phone_and_the_page_is_dark_on_screen_only(cli, browser):
    X, y = noisy(300, 2, classes=5)
    plans = (f"a_plan_with_a_long_name_{n % 20}" for n in range(300))
    rows = ([*row, plan, f"card_payment_not_recognised_{k}"] for row, plan, k in zip(X.tolist(), plans, y))
    write_csv("t", [["a", "b", "the_plan_that_the_customer_has_chosen", "y"], *rows])
    cli("train t --report page.html")
    browser.set_viewport_size({"width": 390, "height": 700})
    browser.goto(Path("page.html").resolve().as_uri())
    assert browser.evaluate(CLIPPED) == []
    (bars,) = (texts for texts in figures_of("page.html") if any("(12 of 20)" in text for text in texts))
    assert len({text for text in bars if text.startswith("a_plan")}) == 12

    def brightness(media):
        browser.emulate_media(media=media, color_scheme="dark")
        paper = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        ink = browser.evaluate("getComputedStyle(document.querySelector('figure text')).fill")
        return [int(re.findall(r"\d+", colour)[0]) > 128 for colour in (paper, ink)]

    assert brightness("screen") == [False, True] and brightness("print") == [True, False]


def test_rows_of_an_unseen_class_are_mistakes(cli):
    write_csv("train.csv", [["x", "y"], *([n % 2 * 10 + n / 100, "ab"[n % 2]] for n in range(40))])
    write_csv("test.csv", [["x", "y"], [0.1, "a"], [10.1, "b"], [10.2, "c"]])
    cli("train train.csv --test test.csv --report page.html")
    page = text_of("page.html")
    assert "1 mistake in all" in page and re.search(r"line 4 c b x: 10.2 What was read", page)


def test_curves_categories_calendars_and_pairs_are_drawn(cli):
    rng = np.random.default_rng(0)
    a, b, side = rng.normal(size=900), rng.normal(size=900), rng.choice(["north", "south"], 900)
    days = np.datetime64("2023-01-02") + rng.integers(700, size=900)
    y = 2 * a * b + (side == "north") + 3 * ~np.is_busday(days) > 1
    write_csv("t", [["a", "b", "side", "day", "y"], *zip(a, b, side, days, y)])
    cli("train t --terms pairs --report page.html")
    figures = [set(texts) for texts in figures_of("page.html")]
    for texts in ({"a"}, {"day: trend"}, {"day: weekday", "Sat"}, {"side"}, {"the two together", "a", "b"}):
        assert any(texts | {"log-odds of True"} <= figure for figure in figures), texts
    assert f"north ({(side == 'north').mean():.0%})" in set.union(*figures)


def test_a_column_of_noise_is_drawn_on_a_scale_that_shows_it_weak(cli):
    rng = np.random.default_rng(0)
    cause, coin = rng.normal(size=2000), rng.choice(["heads", "tails"], 2000)
    write_csv("t", [["cause", "coin", "y"], *zip(cause, coin, cause + rng.normal(0, 0.3, 2000) > 0)])
    cli("train t --report page.html")
    (texts,) = (texts for texts in figures_of("page.html") if "coin" in texts)
    assert max(float(text) for text in texts if re.fullmatch(r"[\d.]+", text)) >= 2


def test_a_class_keeps_its_colour_and_shares_it_with_none_in_its_figure():
    assert effect_charts._colours([0, 2, 3])[3] == effect_charts._colours([3, 4])[3]
    assert len(set(effect_charts._colours([0, 6, 12, 13]).values())) == 4


def test_the_report_opens_with_scores_warnings_and_columns_and_names_no_folder(cli):
    Path("private").mkdir()
    header, *rows = customers(300)
    write_csv("private/t.csv", [["refund", *header], *([row[-1] == "예", *row] for row in rows)])
    write_csv("private/u.csv", [["refund", *header], *([row[-1] != "예", *row] for row in rows)])
    cli("train private/t.csv --test private/u.csv -o m --report page.html")
    cli("evaluate m private/u.csv --report other.html")
    opening = text_of("page.html").partition("What matters")[0]
    for words in ("A model of t.csv", "column '이탈'", "majority baseline", "leak", "matter most: refund"):
        assert words in opening
    assert "The model on u.csv" in text_of("other.html")
    assert all("private" not in Path(name).read_text("utf-8") for name in ("page.html", "other.html"))


def test_what_is_cut_short_is_said(cli):
    X, y = noisy(600, 20, classes=9)
    write_csv(
        "t", [[*(f"x{j}" for j in range(20)), "y"], *([*row, f"c{k}"] for row, k in zip(X.tolist(), y))]
    )
    facts = cli.json("train t --report page.html")
    wrong = round((1 - facts["accuracy"]) * facts["rows"])
    for words in (
        "the 15 strongest of 20",
        "Of 20 columns and pairs, 9 are drawn",
        "the 6 commonest of 9 classes",
        "The 10 commonest of",
        f"The 10 most confident of {wrong} mistakes",
        "up to 5 of its cells",
    ):
        assert words in text_of("page.html")


def test_every_class_has_its_weights(cli):
    write_libsvm("t.svm", *noisy(300, classes=11))
    cli("train t.svm --report page.html")
    assert re.findall(r"Weights for (\d+)", text_of("page.html")) == list(map(str, range(11)))


def test_an_evaluation_shows_which_columns_drifted(cli):
    header, *rows = customers(600, seed=1)
    write_csv("t", customers(600))
    write_csv("same", [header, *rows])
    write_csv("dearer", [header, *([row[0], float(row[1]) + 2000, *row[2:]] for row in rows)])
    cli("train t -o m")
    cli("evaluate m same --report page.html")
    assert "0 of 4 columns moved" in text_of("page.html") and "drifted" not in cli.err
    cli("evaluate m dearer --report page.html")
    page = text_of("page.html")
    assert "1 of 4 columns moved" in page and "drifted since training: '요금'." in page
    assert re.search(r"then → now 요금 4\d\.\d% median 2,[\d.]+ → 4,", page)


def test_curves_are_suggested_unless_the_line_is_nearly_perfect(cli):
    xs = np.random.default_rng(0).normal(size=300)
    write_csv("straight", [["x", "y"], *((x + np.sign(x), x > 0) for x in xs)])
    write_csv("bent", [["x", "y"], *((x, abs(x) > 0.7) for x in xs)])
    assert "--terms auto" in cli("train bent") and "--terms auto" not in cli("train straight")
