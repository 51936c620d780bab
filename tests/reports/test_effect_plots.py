import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from rosenblatt import MultilayerRegressor, Perceptron, TableClassifier, TableRegressor, plots

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.uniform(20, 60, 400), "plan": rng.choice(["$basic$", "pro"], 400)})
    y = X.age / 10 + (X.plan == "pro") * (1 + X.age / 20) + rng.normal(0, 0.2, 400)
    X.loc[:19, "age"] = np.nan
    return X, y


def test_the_figures_show_the_models_own_reasons():
    X, y = table()
    model = TableRegressor(terms="pairs", link="identity").fit(X, y)
    by_title = {ax.get_title(): ax for ax in plots.effects(model, lang="en")}
    assert set(by_title) == set(model.term_names_) == {"age", "plan", "age & plan"}
    ages, drawn = by_title["age"].lines[0].get_data()
    assert drawn == pytest.approx(model.contributions({"age": ages, "plan": ["pro"] * len(ages)})[:, 0])
    of_pro = model.contributions({"age": [30], "plan": ["pro"]})[0, 1]
    assert by_title["plan"].get_yticklabels()[0].get_text() == "pro"
    assert by_title["plan"].texts[0].get_text() == f"{of_pro:+.2f}"
    by_title["plan"].figure.canvas.draw()

    ax = plots.importances(model, top=2, lang="en")
    sizes = np.sort(np.abs(model.contributions(X)).mean(axis=0))[::-1]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(sizes[:2], rel=0.1)
    assert "2 strongest of 3" in ax.get_title()


def test_many_classes_and_networks_are_drawn_on_given_axes():
    X, y = table()
    _, axes = pyplot.subplots(1, 3)
    many = TableClassifier("logistic", terms="linear").fit(X, np.digitize(y, [5, 7]))
    assert len(plots.effects(many, ax=axes[:2])) == 2
    network = TableRegressor(MultilayerRegressor(hidden_layer_sizes=(8,), max_iter=30)).fit(X, y)
    assert plots.effects(network, "age", ax=axes[2]) is axes[2]
    assert np.ptp(axes[2].lines[0].get_ydata()) > 0


def test_what_cannot_be_drawn_is_refused():
    model = TableRegressor().fit(*table())
    with pytest.raises(ValueError, match="age"):
        plots.effects(model, "height")
    with pytest.raises(ValueError, match="as many axes"):
        plots.effects(model, ["age", "plan"], ax=pyplot.gca())
    with pytest.raises(ValueError, match="table"):
        plots.importances(Perceptron().fit([[0], [1]], [0, 1]))
