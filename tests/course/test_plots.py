import re
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager, pyplot
from PIL import Image
from samples import iris2, noisy
from sklearn.neighbors import KNeighborsClassifier

from rosenblatt import Perceptron, plots, textbook, trace
from rosenblatt.course.views.drawn_runs import DrawnNetwork, DrawnNeuron
from rosenblatt.course.views.regions import FeaturePlane
from rosenblatt.display import style
from rosenblatt.display.document import Grid
from rosenblatt.display.terminal import Screen


@pytest.mark.parametrize(
    ("kind", "name", "start"),
    [
        ("curve", "f.svg", b"<?xml"),
        ("margins", "f.pdf", b"%PDF"),
        ("boundaries", "f.png", b"\x89PNG"),
        ("rates", "f.png", b"\x89PNG"),
    ],
)
def test_the_command_draws_each_kind(cli, kind, name, start):
    cli(f"plot worksheet --kind {kind} -o {name}")
    assert Path(name).read_bytes().startswith(start)


def test_the_gif_has_a_frame_for_each_update(cli):
    cli("plot worksheet -o f.gif")
    assert Image.open("f.gif").n_frames == 4


def test_regions_of_any_classifier_name_their_slice():
    X, y = noisy(60, 3, 3)
    frame, labels, ax = (
        pd.DataFrame(X, columns=["a", "$b", "c"]),
        np.array(["_p", "q", "r"])[y],
        style.panel(),
    )
    assert (
        plots.decision_regions(
            KNeighborsClassifier().fit(frame, labels), frame, labels, features=("c", "a"), ax=ax
        )
        is ax
    )
    assert "$b = " in ax.get_xlabel() and ax.get_legend().get_texts()[0].get_text() == "_p"


def test_textbook_regions_are_padded_by_one():
    X, y = iris2()
    ax = textbook.plot_decision_regions(X, y, textbook.Perceptron().fit(X, y))
    assert ax.get_xlim() == pytest.approx((3.3, 8.0)) and set(np.ravel(ax.images[0].get_array())) == {0, 1}
    pyplot.close()


@pytest.mark.parametrize("installed", [True, False])
def test_hangul_renders_or_there_is_one_hint(installed, monkeypatch):
    if installed and not any("Nanum" in path for path in font_manager.findSystemFonts()):
        pytest.skip("NanumGothic is not installed")
    monkeypatch.setattr(style, "_KOREAN_FONTS", style._KOREAN_FONTS if installed else ())
    style._korean_font.cache_clear()
    X, y = iris2()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        plots.margins(Perceptron().fit(X, y), X, y, ax=style.panel(), lang="ko").figure.savefig("f.png")
    style._korean_font.cache_clear()
    hints = [str(w.message)[:14] for w in caught if w.category is UserWarning]
    assert hints == ["No Korean font"] * (not installed)


def test_a_wide_table_is_cut_to_fit_a_narrow_terminal():
    text = Screen(width=30).render([Grid(["key", *"abcdef"], [["row", *(str(n) * 8 for n in range(6))]])])
    assert max(map(len, text.splitlines())) <= 30 and all(str(n) * 8 in text for n in range(6))


def drawn(cli, line):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        cli(f"plot {line} -o f.svg")
    return Path("f.svg").read_text("utf-8")


def test_a_figure_says_which_run_it_is(cli):
    assert "--trace" in drawn(cli, "worksheet")
    assert "w = (0, 5), b = 0" in " ".join(re.findall(">([^<]+)</text>", drawn(cli, "worksheet --trace")))
    assert "(8, 6, 6, 5)" in " ".join(re.findall(">([^<]+)</text>", drawn(cli, "xor --kernel poly:2")))
    assert "The run of trace" in drawn(cli, "worksheet --order 4,3,2,1 --kind curve")
    cli("plot worksheet --visit 1,2 -o f.gif")
    assert "not of a trace" in cli.refusal("plot worksheet --trace --kind rates -o f.svg")


def test_a_drawn_run_predicts_as_its_trace():
    X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    assert DrawnNeuron(trace(X, list("abba"), kernel="poly:2")).predict(X).tolist() == list("abba")
    assert DrawnNeuron(trace(X, list("abcc"))).predict(X).tolist() == list("abcc")


def test_a_class_has_its_colour_however_it_is_spelled():
    for y in ([-1, 1], ["-1", "+1"], ["no", "yes"], ["9", "10"]):
        assert FeaturePlane.of([[0, 0], [1, 1]], y[::-1]).classes == y


def test_a_network_is_drawn_with_its_regions_and_its_loss(cli):
    X, layers = [[0, 0], [0, 1], [1, 0], [1, 1]], ["-2,-2;2,2|3,-1", "1,1|-1"]
    run = trace(X, list("abba"), layer=layers, activation="step", tie="negative")
    assert DrawnNetwork(run, list("abba")).predict(X).tolist() == list("abba")
    run = trace(X, [0, 0, 0, 1], algorithm="logistic", epochs=3)
    assert plots.learning_curve(run, ax=style.panel()).lines[0].get_xydata()[0] == pytest.approx(
        [0, 4 * np.log(2)]
    )
    assert "2-2-1 network" in drawn(cli, f"xor --layer {layers[0]} --layer {layers[1]}")
