"""What a report says must be true of the figures beside it."""

import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rosenblatt
from rosenblatt.reports.curve_shape import shape_of

pytestmark = pytest.mark.filterwarnings("ignore")
SHAPES = {
    "rises with": lambda x: x,
    "falls with": lambda x: -(x**3),
    "first rises": lambda x: -((x - 0.2) ** 2),
    "first falls": lambda x: np.abs(x + 0.4),
    "goes up and down": lambda x: x + np.sin(9 * x),
}


def report(table, **options):
    result = rosenblatt.train(pd.DataFrame(table), lang="en", **options)
    result.save_report("page.html")
    return result, unescape(Path("page.html").read_text("utf-8"))


def caption(page, title):
    return re.search(f"<h3>{title}</h3><p>(.*?)</p>", page)[1]


def test_each_columns_sentence_has_the_shape_and_the_values_of_its_curve(cli):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-1, 1, (450, len(SHAPES))).round(2), columns=list("abcde"))
    y = 10 + sum(shape(X[name]) for name, shape in zip(X, SHAPES.values())) + rng.normal(0, 0.02, len(X))
    result, page = report(X.assign(y=y), terms="curves")
    for name, words in zip(X, SHAPES):
        sentence = caption(page, name)
        assert words in sentence
        points = re.findall(r"([\d.]+) at (-?\d+(?:\.\d+)?)", sentence)
        assert len(points) >= 2
        for said, value in points:
            predicted = result.model.predict(X.assign(**{name: float(value)})).mean()
            assert float(said) == pytest.approx(predicted, abs=0.03)


def test_the_shape_of_a_random_curve_is_true_of_it():
    rng = np.random.default_rng(0)
    seen = set()
    for _ in range(500):
        ys = np.cumsum(rng.normal(rng.normal(), 1, rng.integers(2, 12)))
        name, points = shape_of(ys)
        seen.add(name)
        if name == "zigzags":
            assert ys[points].tolist() == [ys.max(), ys.min()]
            assert np.count_nonzero(np.diff(np.sign(np.diff(ys)))) >= 2
            continue
        direction = 1 if name.endswith(("rises", "peaks")) else -1
        allowed = (0.02 if name in ("rises", "falls") else 0.15) * np.ptp(ys)
        assert points[0] == 0 and points[-1] == len(ys) - 1
        for start, end in zip(points, points[1:]):
            leg = direction * ys[start : end + 1]
            assert leg[-1] > leg[0]
            assert all(earlier - later <= allowed for n, earlier in enumerate(leg) for later in leg[n:])
            direction = -direction
    assert len(seen) == 7


@pytest.mark.parametrize(
    "dip, name", [(1, "rises"), (3, "mostly_rises"), (14, "mostly_rises"), (16, "zigzags")]
)
def test_a_dip_is_named_by_its_size(dip, name):
    assert shape_of(np.array([0, 50, 50 - dip, 100])).name == name


def test_a_class_in_the_middle_is_named_and_a_seasonal_date_is_not_said_to_be_idle(cli):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 3, 400)
    _, page = report({"x": x, "y": np.array(["low", "mid", "top"])[x.astype(int)]}, terms="curves")
    assert re.match(
        r"It points to 'low' near 0\S*, to 'mid' near 1\S*, to 'top' near [23]", caption(page, "x")
    )
    days = np.datetime64("2023-01-02") + rng.integers(700, size=400)
    _, page = report({"day": days.astype(str), "y": 5.5 + np.is_busday(days) + x / 100}, terms="linear")
    assert "hardly any trend" in caption(page, "day: trend")


def test_a_pair_has_a_sentence_on_its_highest_and_lowest_cell(cli):
    rng = np.random.default_rng(0)
    plan = rng.choice(["basic", "pro", "team"], 600)
    town = rng.choice(["east", "west", "north"], 600)
    y = pd.Series(plan).map({"basic": -1, "pro": 3, "team": -2})
    y *= pd.Series(town).map({"east": -2.5, "west": 3, "north": -0.5})
    _, page = report({"plan": plan, "town": town, "y": y + rng.normal(0, 0.1, 600)}, terms="pairs")
    most, least = caption(page, "plan & town").split("least")
    assert "plan is 'pro' and town is 'west' (+" in most and "plan is 'pro' and town is 'east' (−" in least
    assert "<li>plan & town: Together they add most" in page


def test_a_phone_breaks_no_heading_of_a_pair_inside_a_word(browser):
    rng = np.random.default_rng(0)
    contract = rng.choice(["Quarterly", "Permanent", "Temporary"], 400)
    payment = rng.choice(["Electronic check", "Automatic transfer", "Mailed check", "Credit card"], 400)
    y = (contract == "Quarterly") * (payment == "Credit card") * 4.0 + rng.normal(0, 0.1, 400)
    report({"contract": contract, "payment": payment, "y": y}, terms="pairs")
    browser.set_viewport_size({"width": 390, "height": 700})
    browser.goto(Path("page.html").resolve().as_uri())
    breaks = browser.evaluate("""() => [...document.querySelectorAll('figure :is(th, .words)')].flatMap(
      cell => [...cell.textContent.matchAll(/\\w+/g)].map(word => {
        const range = new Range();
        range.setStart(cell.firstChild, word.index);
        range.setEnd(cell.firstChild, word.index + word[0].length);
        return [word[0], range.getClientRects().length];
      }))""")
    assert {"Electronic", "Quarterly"} <= dict(breaks).keys()
    assert {lines for _, lines in breaks} == {1}


@pytest.mark.parametrize(
    "classes, rows, wrong, verdict",
    [
        (4, 8, 1, "is clearly better"),
        (2, 4, 0, "too small to rule out luck"),
        (2, 4, 2, "not clearly better"),
    ],
)
def test_the_verdict_on_few_rows_agrees_with_its_figures(cli, classes, rows, wrong, verdict):
    names = list("abcd"[:classes])
    model = rosenblatt.train({"x": names * 10, "y": [name.upper() for name in names] * 10}).model
    truth = (names * rows)[:rows]
    cells = [*truth[1 : wrong + 1], *truth[wrong:]]
    result = rosenblatt.evaluate(model, {"x": cells, "y": truth}, report="page.html", lang="en")
    assert result.scores["accuracy"] == 1 - wrong / rows
    assert (
        verdict in Path("page.html").read_text("utf-8").partition('class="summary"')[2].partition("</p>")[0]
    )


@pytest.mark.parametrize("is_predictable", [True, False])
def test_the_verdict_on_a_few_large_amounts_agrees_with_its_figures(is_predictable):
    rng = np.random.default_rng(0)
    kinds = np.where(np.arange(400) % 25 == 0, "rare", "usual")
    is_large = kinds == "rare" if is_predictable else rng.permutation(kinds) == "rare"
    y = 4.0 * is_large + rng.normal(0, 0.03, 400)
    result, page = report({"kind": kinds, "noise": rng.normal(size=400), "y": y}, terms="linear")
    assert (result.scores["r2"] > 0.9) == is_predictable == ("is clearly better" in page)


def test_compare_puts_the_best_first_and_marks_its_ties():
    from rosenblatt.messages import Message
    from rosenblatt.reports.comparison_results import best_first, marked_name
    from rosenblatt.wording.words import Words

    def learner(title, rmse, best=False, tied=False):
        marks = {"best": best, "tied_with_best": tied, "beats_baseline": True, "skipped": rmse is None}
        return {"name": Message(title), "rmse": rmse, **marks}

    learners = [
        learner("kernel_perceptron", None),
        learner("adaline", 9.0),
        learner("logistic_neuron", 2.1, tied=True),
        learner("linear_neuron", 2.0, best=True, tied=True),
    ]
    facts = {"task": "amount", "learners": learners}
    names = [marked_name(each, facts, Words("en")) for each in best_first(facts)]
    assert names == ["linear neuron *", "logistic neuron =", "Adaline", "kernel perceptron"]
