"""Draws the tutorial's figures: make figures."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_iris

from rosenblatt import Perceptron, plots
from rosenblatt.cli import run
from rosenblatt.display.style import panel

FOLDER = Path(__file__).parent / "figures"
iris, rng = load_iris(), np.random.default_rng(0)
X, species = iris.data[:100, [0, 2]], iris.target_names[iris.target[:100]]
signs = rng.choice([-1, 1], 150)
overlapping = rng.standard_normal((150, 2)) + 0.7 * signs[:, None]

figures = {
    "regions": plots.decision_regions(
        Perceptron().fit(X, species), X, species, names=iris.feature_names[::2], ax=panel(6, 4), lang="en"
    ),
    "boundaries": plots.boundaries(overlapping, signs, ax=panel(6, 4), lang="en"),
    "rates": plots.adaline_rates(X, species, ax=panel(6, 4), lang="en"),
}
for name, ax in figures.items():
    ax.figure.savefig(FOLDER / f"{name}.png", dpi=100)
plots.animation([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1], FOLDER / "training.gif", lang="en")
network = "--layer 0.5,0.4;0.9,0.7|0.1,-0.3 --layer -0.2,0.6|0 --activation tanh --loss log"
run([*f"plot xor {network} --eta 0.3 --epochs 500 --lang en -o".split(), str(FOLDER / "xor.png")])
