"""The names of a network's units and weights, and so of the cells in its table.

Inputs are x1, x2 and so on. Hidden units are h1, h2 and so on, counted on through the layers. Outputs are o1,
o2 and so on, or just o. A network of one unit has the short names of a single neuron: s, δ, w1 and b.
"""

from collections.abc import Iterable

from rosenblatt.course.runs.network_run import NetworkSetup


class Names:
    """Each list has an entry for each layer, shaped like the values that it names."""

    def __init__(self, setup: NetworkSetup) -> None:
        self._setup = setup
        inputs = [f"x{j}" for j in range(1, len(setup.X[0]) + 1)]
        self.units: list[list[str]] = []
        for layer in setup.layers[:-1]:
            first = sum(map(len, self.units)) + 1
            self.units.append([f"h{first + j}" for j in range(len(layer.weights))])
        count = len(setup.layers[-1].weights)
        self.units.append([f"o{j}" for j in range(1, count + 1)] if count > 1 else ["o"])
        self.inputs = [inputs, *self.units[:-1]]
        self.targets = [unit.replace("o", "t") for unit in self.units[-1]]

    def of_unit(self, letter: str, unit: str) -> str:
        """Name a unit's sum, δ or bias, as in s(h1)."""
        return letter if self._setup.is_neuron else f"{letter}({unit})"

    def of_weight(self, source: str, unit: str) -> str:
        return source.replace("x", "w") if self._setup.is_neuron else f"w({source}→{unit})"

    def weights(self, n: int) -> list[str]:
        """Name layer n's weights, a unit at a time."""
        return [self.of_weight(source, unit) for unit in self.units[n] for source in self.inputs[n]]

    def biases(self, n: int) -> list[str]:
        return [self.of_unit("b", unit) for unit in self.units[n]] if self._setup.layers[n].biases else []

    def learned(self, n: int) -> list[str]:
        return self.weights(n) + (self.biases(n) if self._setup.rule.learns_biases else [])


def gradient_names(weights: Iterable[str]) -> list[str]:
    return [f"∂L/∂{name}" for name in weights]


def groups(setup: NetworkSetup) -> dict[str, list[str]]:
    """Map the name under which the rule writes each value to its cells, in the order of the working."""
    names = Names(setup)
    layers = range(len(setup.layers))
    cells = {}
    for n in layers:
        cells[f"sums {n}"] = [names.of_unit("s", unit) for unit in names.units[n]]
        cells[f"outputs {n}"] = names.units[n]
    if setup.targets:
        cells["loss"] = ["loss"]
    if setup.epochs:
        cells |= {f"deltas {n}": [names.of_unit("δ", unit) for unit in names.units[n]] for n in layers[::-1]}
        cells |= {f"gradients {n}": gradient_names(names.learned(n)) for n in layers[::-1]}
        cells |= {f"layer {n}": names.learned(n) for n in layers[::-1]}
        cells["loss after"] = ["loss after"]
    return cells
