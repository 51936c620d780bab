"""``trace`` and its result."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from rosenblatt import rule
from rosenblatt.course.exact import Number, Values
from rosenblatt.course.runs import network_run, network_setup
from rosenblatt.course.runs.network_run import NetworkRun
from rosenblatt.course.runs.neuron_run import MOST_EPOCHS, Run, train
from rosenblatt.course.runs.neuron_setup import Settings, Typed, set_up
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.traces import TraceView
from rosenblatt.course.views.variants import view_of
from rosenblatt.display import latex
from rosenblatt.display.terminal import Screen
from rosenblatt.wording.words import Words


class _Printable(ABC):
    @abstractmethod
    def _view(self) -> TraceView | NetworkView: ...

    def to_latex(self) -> str:
        """Return a whole LaTeX document with the run's tables."""
        return latex.render(self._view().document())

    def __repr__(self) -> str:
        return Screen().render(self._view().brief()).rstrip()

    def _repr_html_(self) -> str:
        from rosenblatt.display import pages

        return pages.fragment(self._view().brief())


@dataclass(repr=False)
class Trace(_Printable, Run):
    """What ``trace`` returns. ``stop_reason`` is converged, cycle or max_iter; more may be added."""

    _lang: str | None = field(default=None, compare=False)

    def _view(self) -> TraceView:
        return view_of(self, Words(self._lang))


@dataclass(repr=False)
class NetworkTrace(_Printable, NetworkRun):
    """What ``trace`` returns for the logistic neuron and for backpropagation."""

    _lang: str | None = field(default=None, compare=False)

    @property
    def weights(self) -> Values:
        """The last weights of the first output unit. The logistic neuron has no other."""
        return self.layers[-1].weights[0]

    @property
    def bias(self) -> Number:
        """The last bias of the first output unit, or 0 if it has none."""
        return (*self.layers[-1].biases, Fraction(0))[0]

    def _view(self) -> NetworkView:
        return NetworkView(self, Words(self._lang))


def trace(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    bias: Any = 0,
    eta: Typed = 1,
    update: rule.Update = "margin",
    tie: rule.Tie = "positive",
    positive: object = None,
    order: Sequence[int] | None = None,
    max_iter: int = MOST_EPOCHS,
    epochs: int | None = None,
    fit_intercept: bool = True,
    zero_one: bool = False,
    min_margin: Typed = 0,
    algorithm: str = "perceptron",
    kernel: str | None = None,
    visit: Sequence[int] | None = None,
    layer: Sequence | str | None = None,
    activation: Sequence[str] | str | None = None,
    loss: str | None = None,
    fixed_biases: bool = False,
    decimals: int | None = None,
    lang: str | None = None,
) -> Trace | Any:  # a union with NetworkTrace would fail the type checks of programs that use a Trace
    """Work a learning rule step by step, in exact fractions wherever they exist.

    The perceptron runs until it converges, provably cycles, or has run ``max_iter`` epochs. ``epochs=N`` runs
    exactly N. Numbers may be text such as "1/3". ``order`` and ``visit`` list row positions from 0. The
    result is a ``Trace``.

    >>> run = trace([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1])
    >>> run.updates, str(run.average_weights[1]), run.stop_reason
    ([3, 1, 0], '13/3', 'converged')

    With ``algorithm="logistic"`` or ``"backprop"`` the result is a ``NetworkTrace``. ``layer`` lists the
    layers, each as a pair (weights, biases) or as the command's text. docs/teaching.md has all the rules.

    >>> run = trace([0.35, 0.9], 0.5, algorithm="backprop", layer=["0.1,0.8;0.4,0.6", "0.3,0.9"])
    >>> [round(weight, 6) for weight in run.layers[1].weights[0]]
    [0.272326, 0.872998]
    """
    keywords = {name: value for name, value in locals().items() if name not in ("X", "y", "lang")}
    rule.check_choice("lang", lang or "en", rule.Language)
    settings = Settings(**keywords)
    if settings.is_network:
        return NetworkTrace(**vars(network_run.train(network_setup.set_up(X, y, settings))), _lang=lang)
    return Trace(**vars(train(set_up(X, y, settings))), _lang=lang)
