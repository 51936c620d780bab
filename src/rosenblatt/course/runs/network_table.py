"""The names of a network's units and weights, and so of the cells in its table of steps.

Inputs are x1, x2 and so on. Hidden units are h1, h2 and so on, counted on through the layers. Outputs are o1,
o2 and so on, or just o. A network of one unit has the short names of a single neuron: s, δ, w1 and b.
"""

from rosenblatt.course.runs.network_run import NetworkSetup


class NetworkNames:
    """The names of a network's values. ``units`` and ``inputs`` hold a list of names for each layer."""

    def __init__(self, setup: NetworkSetup) -> None:
        self._setup = setup
        self.features = [f"x{j}" for j in range(1, len(setup.X[0]) + 1)]
        self.units: list[list[str]] = []
        for layer in setup.layers[:-1]:
            first = sum(map(len, self.units)) + 1
            self.units.append([f"h{first + j}" for j in range(layer.unit_count)])
        output_count = setup.layers[-1].unit_count
        if output_count == 1:
            self.units.append(["o"])
        else:
            self.units.append([f"o{j}" for j in range(1, output_count + 1)])
        self.inputs = [self.features, *self.units[:-1]]
        self.targets = [unit.replace("o", "t") for unit in self.units[-1]]

    def of_unit(self, letter: str, unit: str) -> str:
        """Return the name of a unit's sum, δ or bias, such as "s(h1)" for the letter "s" and unit "h1"."""
        if self._setup.is_neuron:
            return letter
        return f"{letter}({unit})"

    def of_weight(self, source: str, unit: str) -> str:
        """Return the name of the weight from ``source`` to ``unit``: "w(x1→h1)", or "w1" in a lone neuron."""
        if self._setup.is_neuron:
            return source.replace("x", "w")
        return f"w({source}→{unit})"

    def learned(self, layer: int) -> list[str]:
        """Return the names of a layer's weights, unit by unit, and then of its biases if they are learned."""
        units = self.units[layer]
        names = [self.of_weight(source, unit) for unit in units for source in self.inputs[layer]]
        if self._setup.layers[layer].biases and self._setup.rule.learns_biases:
            names += [self.of_unit("b", unit) for unit in units]
        return names


def cell_groups(setup: NetworkSetup) -> dict[str, list[str]]:
    """Map the name of each vector in a network's step, such as "sums 0", to the names of its cells.

    The entries are in the order in which a student works them out.
    """
    names = NetworkNames(setup)
    layers = range(len(setup.layers))
    groups = {}
    for n in layers:
        groups[f"sums {n}"] = [names.of_unit("s", unit) for unit in names.units[n]]
        groups[f"outputs {n}"] = names.units[n]
    if setup.targets:
        groups["loss"] = ["loss"]
    if setup.epochs == 0:
        return groups
    for n in reversed(layers):
        groups[f"deltas {n}"] = [names.of_unit("δ", unit) for unit in names.units[n]]
    for n in reversed(layers):
        groups[f"gradients {n}"] = [f"∂L/∂{name}" for name in names.learned(n)]
    if setup.is_batch:
        for n in reversed(layers):
            groups[f"batch gradients {n}"] = [f"batch ∂L/∂{name}" for name in names.learned(n)]
    for n in reversed(layers):
        groups[f"layer {n}"] = names.learned(n)
    if not setup.is_batch:
        groups["loss after"] = ["loss after"]
    return groups
