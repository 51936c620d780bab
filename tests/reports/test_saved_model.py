from pathlib import Path

import pandas as pd
import pytest
import sklearn
from samples import customers, houses, write_csv

import rosenblatt

pytestmark = pytest.mark.filterwarnings("ignore")


def report_of(model, lang="en"):
    rosenblatt.inspect(model, lang=lang).save_report("saved.html")
    return Path("saved.html").read_text("utf-8")


def test_a_saved_model_says_what_it_predicts_and_how_well_it_scored(cli):
    write_csv("t.csv", customers(200))
    scores = cli.json("train t.csv -o m")
    kept = cli.json("inspect m")["score"]
    assert kept["accuracy"] == pytest.approx(scores["accuracy"]) and kept["rows"] == scores["rows"]
    for lang in ("en", "ko"):
        top = report_of("m", lang).partition('class="summary"')[2].partition("</div>")[0]
        assert "이탈" in top and f"{scores['accuracy']:.1%}" in top and f"{scores['baseline']:.1%}" in top


def test_the_score_is_dropped_when_the_model_learns_more(cli):
    X, prices = houses()
    result = rosenblatt.train(X.assign(price=prices), task="amount")
    assert rosenblatt.inspect(result.model).scores["score"]["mae"] == pytest.approx(
        result.scores["mae"], 1e-5
    )
    assert "on average on" in report_of(result.model)
    assert "No score is saved" in report_of(result.model.partial_fit(X[:20], prices[:20]))


def test_a_score_on_the_training_rows_is_called_too_good(cli):
    assert "too good" in report_of(rosenblatt.train("and").model)


def test_a_notebook_shows_a_fitted_models_columns_as_text():
    X = pd.DataFrame({"<b>size": range(40)})
    model = rosenblatt.TableClassifier("logistic")
    assert "mean effect" not in model._repr_html_()
    shown = model.fit(X, [False] * 20 + [True] * 20)._repr_mimebundle_()["text/html"]
    assert "mean effect" in shown and "&lt;b&gt;size" in shown and "<b>" not in shown
    with sklearn.config_context(display="text"):
        assert list(model._repr_mimebundle_()) == ["text/plain"]


def test_a_notebook_shows_a_results_warnings_first():
    labels = ["yes", "no", "no"] * 40
    shown = rosenblatt.train({"copy": labels, "x": [n % 7 for n in range(120)], "y": labels})._repr_html_()
    assert 0 < shown.index('class="warnings"') < shown.index("<table")
