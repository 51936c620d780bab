"""``trace`` and its results."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from rosenblatt import rule
from rosenblatt.course.conventions import RuleOptions
from rosenblatt.course.runs import network_run, network_setup, neuron_run, neuron_setup
from rosenblatt.course.runs.network_run import NetworkRun
from rosenblatt.course.runs.neuron_run import NeuronRun
from rosenblatt.course.views.networks import NetworkView
from rosenblatt.course.views.traces import TraceView
from rosenblatt.course.views.variants import view_of
from rosenblatt.display import latex
from rosenblatt.display.terminal import Screen
from rosenblatt.options.declaring import described, takes
from rosenblatt.options.groups import language_option
from rosenblatt.wording.words import Words


class _Printable(ABC):
    """Lets a run show itself as tables: at the prompt, in a notebook and in LaTeX."""

    @abstractmethod
    def _view(self) -> TraceView | NetworkView:
        """Return the object that puts the run into words and tables."""

    def to_latex(self) -> str:
        r"""Return the run's rule and tables as a whole LaTeX document.

        Returns
        -------
        str
            A document for pdflatex. Korean text needs the kotex package.

        Examples
        --------
        >>> r"\begin{document}" in trace([[1, 2], [2, -1]], [1, -1]).to_latex()
        True
        """
        return latex.render(self._view().document())

    def __repr__(self) -> str:
        return Screen().render(self._view().brief()).rstrip()

    def _repr_html_(self) -> str:
        from rosenblatt.display import pages

        return pages.fragment(self._view().brief())


@dataclass(repr=False)
class Trace(_Printable, NeuronRun):
    """Every step of a perceptron or of Adaline, as ``trace`` returns it. It prints as a table.

    Numbers are fractions, except that Adaline with ``decimals`` turns to floats once they grow long. With
    three or more classes, each weight vector, bias and score has an entry for each class.

    Attributes
    ----------
    steps : list of Step
        One for each visit to a row, with its ``epoch``, ``row``, ``score``, ``margin``, ``prediction``,
        whether it ``updated``, and the ``weights`` and ``bias`` after it.
    updates : list of int
        The number of updates in each epoch.
    weights : tuple of Fraction
        The last weights. Empty under a polynomial kernel.
    bias : Fraction
        The last bias.
    average_weights : tuple of Fraction
        The mean of the weights over all steps, which the averaged perceptron predicts with.
    average_bias : Fraction
        The mean of the bias over all steps.
    alpha : tuple of Fraction
        In the dual form, each row's last coefficient. Empty under any other rule.
    scores : list of Fraction
        Each row's score under the last weights.
    stop_reason : str
        "converged", "cycle" or "max_iter". A later release may add more.
    period : int or None
        The length of the cycle in epochs, if the run has entered one.

    Examples
    --------
    >>> run = trace([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0])
    >>> run.stop_reason, run.period, run.steps[0].updated
    ('cycle', 1, True)
    """

    _lang: str | None = field(default=None, compare=False)

    def _view(self) -> TraceView:
        return view_of(self, Words(self._lang))


@dataclass(repr=False)
class NetworkTrace(_Printable, NetworkRun):
    """Every step of the logistic neuron or of backpropagation, as ``trace`` returns it. It prints as tables.

    Numbers are fractions where they are exact, and floats after a sigmoid, a tanh or a logarithm.

    Attributes
    ----------
    steps : list of NetworkStep
        One for each visit to a row, with its ``epoch``, ``row``, ``loss`` and ``loss_after``, and for each
        layer its ``sums``, ``outputs``, ``deltas``, ``gradients`` and new ``layers``.
    layers : list of (weights, biases)
        The last layers, from the inputs to the outputs. ``weights`` has a row for each unit.
    outputs : list of tuple
        Each row's outputs under the last layers.
    losses : list
        The loss summed over the rows, at the start and after each epoch. Empty without targets.
    loss : float, Fraction or None
        The last of the ``losses``, or None without targets.
    weights : tuple
        The last weights of the first output unit, which is the logistic neuron's only unit.
    bias : float or Fraction
        The last bias of that unit, or 0 if it has none.

    Examples
    --------
    >>> run = trace([2, 1], 1, algorithm="logistic", eta=0.5)
    >>> run.weights, run.bias, [round(loss, 4) for loss in run.losses]
    ((0.5, 0.25), 0.25, [0.6931, 0.2014])
    """

    _lang: str | None = field(default=None, compare=False)

    def _view(self) -> NetworkView:
        return NetworkView(self, Words(self._lang))


@dataclass(eq=False, repr=False, kw_only=True)
class TraceOptions(RuleOptions):
    """The arguments of the function ``trace``."""

    X: Any = field(
        kw_only=False,
        metadata=described("The rows, as a list, an array or a frame of numbers. A flat list is one row."),
    )
    y: Any = field(
        kw_only=False,
        metadata=described(
            "Each row's class label. For a network, each row's target or list of targets, "
            "or None for a forward pass alone."
        ),
    )
    lang: str | None = language_option()


# The result is not typed as a union with NetworkTrace, which would fail programs that use a Trace's fields.
@takes(TraceOptions)
def trace(options: TraceOptions) -> Trace | Any:
    """Work a learning rule step by step, as it is done by hand, in exact fractions wherever they exist.

    The perceptron runs until it converges, provably cycles, or has run ``max_iter`` epochs. Any number may be
    given as text, such as "1/3", and 0.1 is exactly 1/10.

    Parameters
    ----------
    {parameters}

    Returns
    -------
    Trace or NetworkTrace
        The steps, and the weights at the end. It is a ``NetworkTrace`` for the logistic neuron and for
        backpropagation. Either prints as a table.

    Examples
    --------
    >>> run = trace([[1, 2], [2, -1], [3, 1], [-1, -2]], [1, -1, 1, -1])
    >>> run.updates, str(run.average_weights[1]), run.stop_reason
    ([3, 1, 0], '13/3', 'converged')

    One step of backpropagation, through two hidden units and one output:

    >>> run = trace([0.35, 0.9], 0.5, algorithm="backprop", layer=["0.1,0.8;0.4,0.6", "0.3,0.9"])
    >>> [round(weight, 6) for weight in run.layers[1].weights[0]]
    [0.272326, 0.872998]
    """
    rule.check_choice("lang", options.lang or "en", rule.Language)
    if options.is_network:
        network = network_run.train(network_setup.set_up(options.X, options.y, options))
        return NetworkTrace(**vars(network), _lang=options.lang)
    neuron = neuron_run.train(neuron_setup.set_up(options.X, options.y, options))
    return Trace(**vars(neuron), _lang=options.lang)
