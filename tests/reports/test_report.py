import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from samples import churn, customers, houses, noisy, write_csv, write_libsvm

from rosenblatt.display import style
from rosenblatt.messages import Message
from rosenblatt.presenters.classes import cutoffs
from rosenblatt.reports import charts
from rosenblatt.wording.words import Words

CASES = Path(__file__).parent.parent / "cases/decisions"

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
    """The texts in each figure, by its title."""
    found = re.findall(r"<figure>.*?</figure>", Path(path).read_text("utf-8"), re.S)
    parts = (re.findall(r">([^<]*[^<\s][^<]*)<", re.sub("<style.*?</style>", "", figure)) for figure in found)
    return {unescape(title): list(map(unescape, texts)) for title, *texts in parts}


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
    browser.evaluate("document.querySelectorAll('details').forEach(folded => folded.open = true)")
    assert browser.evaluate(CLIPPED) == []
    mistakes = browser.locator(".wide tbody tr:has(td[data-name^=a_measurement])").all_inner_texts()
    assert len(mistakes) >= 10 and all("%" in text for text in mistakes)
    wrong = round((1 - facts["accuracy"]) * 100)
    assert (f"{wrong} mistakes in all" if lang == "en" else f"모두 {wrong}행") in browser.inner_text("main")


def test_long_names_fit_a_phone_and_the_page_is_dark_on_screen_only(cli, browser):
    X, y = noisy(300, 2, classes=5)
    plans = (f"a_plan_with_a_long_name_{n % 20}" for n in range(300))
    rows = ([*row, plan, f"card_payment_not_recognised_{k}"] for row, plan, k in zip(X.tolist(), plans, y))
    write_csv("t", [["a", "b", "the_plan_that_the_customer_has_chosen", "y"], *rows])
    cli("train t --report page.html")
    browser.set_viewport_size({"width": 390, "height": 700})
    browser.goto(Path("page.html").resolve().as_uri())
    assert browser.evaluate(CLIPPED) == []
    bars = figures_of("page.html")["the_plan_that_the_customer_has_chosen (the 16 commonest of 20)"]
    assert len({text for text in bars if text.startswith("a_plan")}) == 16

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
    assert "1 mistake in all" in page and re.search(
        r"those of test.csv. Truly c, but predicted as b: .* x line 4 [\d.]+% 10.2 ", page
    )


def test_curves_categories_calendars_and_pairs_are_drawn(cli):
    rng = np.random.default_rng(0)
    a = rng.normal(size=900)
    b = rng.normal(size=900)
    side = rng.choice(["north", "south"], 900)
    days = np.datetime64("2023-01-02") + rng.integers(700, size=900)
    y = 2 * a * b + (side == "north") + 3 * ~np.is_busday(days) > 1
    write_csv("t", [["a", "b", "side", "day", "y"], *zip(a, b, side, days, y)])
    cli("train t --terms pairs --time none --report page.html")
    figures = figures_of("page.html")
    assert "log-odds of True" in figures["a"] and "log-odds of True" in figures["day: trend"]
    assert "Sat" in figures["day: weekday"]
    assert figures["a & b"][0].endswith("Down: a. Across: b. Unit: log-odds of True.")
    assert figures["side"][figures["side"].index("north") + 1] == f"{(side == 'north').mean():.0%}"


def test_a_column_of_noise_is_drawn_on_a_scale_that_shows_it_weak(cli):
    rng = np.random.default_rng(0)
    cause = rng.normal(size=2000)
    coin = rng.choice(["heads", "tails"], 2000)
    write_csv("t", [["cause", "coin", "y"], *zip(cause, coin, cause + rng.normal(0, 0.3, 2000) > 0)])
    cli("train t --report page.html")
    assert "hardly depends on this column" in figures_of("page.html")["coin"][0]
    bars = re.search("<h3>coin</h3>.*?</figure>", Path("page.html").read_text("utf-8"), re.S)[0]
    assert max(map(float, re.findall(r"--size:([\d.]+)", bars))) < 0.1


def test_a_class_has_one_colour_in_all_figures(cli):
    cli("train iris --report page.html")
    page = Path("page.html").read_text("utf-8")
    colours = {}
    for colour, name in re.findall(
        r"stroke: (#\w+)[^<]*</g>\s*<g id=\"text[^>]*>\s*<text[^>]*>([a-z]+)<", page
    ):
        colours.setdefault(name, []).append(colour)
    assert all(len(colours[name]) > 2 and len(set(colours[name])) == 1 for name in ("setosa", "virginica"))
    assert len({style.class_look(k)["color"] for k in range(80)}) == 80


def test_the_report_opens_with_scores_warnings_and_columns_and_names_no_folder(cli):
    Path("private").mkdir()
    header, *rows = customers(300)
    write_csv("private/t.csv", [["refund", *header], *([row[-1] == "예", *row] for row in rows)])
    write_csv(
        "private/u.csv", [["refund", *header], *([row[-1] == "예", *row] for row in customers(90, 1)[1:])]
    )
    cli("train private/t.csv --test private/u.csv -o m --report page.html")
    cli("evaluate m private/u.csv --report other.html")
    opening = text_of("page.html").partition("Which rows to act on")[0]
    for words in ("A model of t.csv", "column '이탈'", "majority baseline", "leak", "refund: The chance of"):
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
        "The 5 weaker ones",
        "Figures for 11 more",
        "the 6 weakest of 9 classes",
        "The 10 commonest of",
        f"{wrong} mistakes in all",
        "the 6 commonest of",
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
    assert "--terms auto" in cli("train bent --algorithm averaged")
    assert "--terms auto" not in cli("train straight --algorithm averaged") + cli("train bent")


def test_on_noise_no_column_is_said_to_matter(cli):
    cli("train --report page.html", CASES / "noise.csv")
    page = text_of("page.html")
    assert "not clearly better than guessing" in page and "No column can be said to matter" in page
    assert "What matters" not in page and "Which rows to act on" not in page


def test_gaps_long_labels_years_and_narrow_ranges_read_rightly(cli):
    cli("train --report page.html", CASES / "gaps.csv")
    figures = figures_of("page.html")
    assert re.match(r"The chance of 'yes' is 8\d% if the cell is blank, and near \d+%", figures["income"][0])
    assert "blank" in figures["income"] and {"2018", "2020"} <= set(figures["year"])
    assert {"100.2", "100.4"} <= set(figures["temp"])
    assert {f"Premium plan {n} months (auto-renew)" for n in (12, 24)} | {"Basic <b>&"} <= set(
        figures["plan"]
    )


def test_the_report_says_whom_to_pick_and_what_a_cutoff_costs(cli):
    churn()
    facts = cli.json("train t --cutoff recall=0.9 --report page.html")
    page = text_of("page.html")
    (tenth,) = (line for line in facts["budgets"] if line["share"] == 0.1)
    taken = facts["training_rows"] // 10
    assert f"a budget of {taken} rows you would reach about {taken * tenth['precision']:.0f} that are" in page
    assert f" {taken} (10.0%) " in page and "Its goal was to find 90% of the 'yes' rows." in page
    assert set(re.findall(r"(\S+) \(in use\)", page)) == {f"{facts['cutoff']:.6g}"}
    assert "--sort --limit 100" in page and "gives up accuracy on purpose" in page.partition("recall")[0]


def test_a_budget_is_not_called_all_right_or_all_wrong_if_its_counts_differ():
    lines = [(0.1, 1.0, 0.004), (0.2, 0.996, 0.5), (0.5, 0.004, 0.997)]
    budgets = [
        {"share": share, "precision": precision, "recall": recall, "cutoff": 1 - share}
        for share, precision, recall in lines
    ]
    facts = {"scored_on": Message("on_test"), "rows": 10_000, "positive": "yes", "cutoff": None}
    (table,) = cutoffs.budgets({**facts, "budgets": budgets, "cutoffs": []}, Words("en"))
    shown = [row[1:3] for row in table.rows]
    assert shown == [["1,000 (100%)", "<1%"], ["1,992 (>99%)", "50%"], ["20 (<1%)", ">99%"]]


def test_a_network_of_amounts_has_summaries_and_a_curve_in_the_amounts_unit(cli, monkeypatch):
    X, prices = houses(300)
    X.assign(price=prices).to_csv("t", index=False)
    drawn = {}
    draw = charts.learning
    monkeypatch.setattr(charts, "learning", lambda series, *rest: drawn.update(series) or draw(series, *rest))
    facts = cli.json("train t --algorithm multilayer --hidden 32 --report page.html")
    figures = figures_of("page.html")
    errors = drawn["average error on held-out rows"]
    assert "are summaries" in text_of("page.html") and {*X, "Predicted against true"} <= set(figures)
    assert "rises with the value" in figures["area"][0] and "hardly depends" in figures["luck"][0]
    assert errors[0] > errors[1] > errors[-1] == pytest.approx(facts["mae"], rel=0.2)
