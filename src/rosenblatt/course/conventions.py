"""The options on which courses differ, declared once for the commands and for the functions.

The field names of ``Conventions`` are also the keys of an exercise set's rule files. Every ``--help`` imports
this module, so it must stay quick to import.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any

from rosenblatt.options.declaring import option
from rosenblatt.options.groups import Column, Columns

NumberOrText = int | float | Fraction | str  # text such as "1/3"
ALGORITHMS = ("perceptron", "adaline", "adaline-batch", "dual", "logistic", "backprop")
DEFAULT_MAX_ITER = 1000

# The sections of ``--help``, in their order.
RULE = "The rule"
OTHER_RULES = "Other courses' rules"
NETWORKS = "Sigmoid neurons and networks"
COURSE_HEADINGS = (RULE, OTHER_RULES, NETWORKS)


@dataclass(eq=False, repr=False, kw_only=True)
class UpdateOptions:
    """When a course's perceptron updates, and what it predicts at a score of 0."""

    update: str = option(
        "margin",
        "When to update: whenever y*s <= 0, or only on a wrong prediction.",
        python='"margin" adds η·y·(x, 1) to (w, b) whenever y·s ≤ 0. "error" adds η·(y - ŷ)·(x, 1) whenever '
        "the prediction ŷ is wrong.",
        value="margin|error",
        heading=RULE,
    )
    tie: str = option(
        "positive",
        "The class to predict at a score of exactly 0.",
        python='The class to predict at a score of exactly 0: "positive" or "negative".',
        value="positive|negative",
        heading=RULE,
    )


@dataclass(eq=False, repr=False, kw_only=True)
class PositiveOptions:
    """Which of two classes is the positive one."""

    positive: object = option(None, "The class that counts as +1. Default: the later one.", value="LABEL")


@dataclass(eq=False, repr=False, kw_only=True)
class LabelOptions(PositiveOptions):
    """Which columns of a lesson's data file are the label and the features."""

    label: Column | None = option(
        None, "The column to predict, by name or number. Default: the last.", value="COL"
    )
    ignore: Columns | None = option((), "Leave this column out. May be repeated.", value="COL")


@dataclass(eq=False, repr=False, kw_only=True)
class RuleOptions(PositiveOptions, UpdateOptions):
    """The options that set up a run on given rows: its rule, its starting values and its length."""

    weights: object = option(
        None,
        'The starting weights, which are zeros by default. For many classes: "2,-6;3,-5;0,1".',
        python="The starting weights: a number for each feature, or with many classes a list of them for "
        "each class. Default: zeros.",
        value="W1,W2",
        heading=RULE,
    )
    bias: object = option(
        None,
        "The starting bias, which is 0 by default.",
        python="The starting bias. With many classes, one number for all or a list. Default: 0.",
        value="B",
        heading=RULE,
    )
    eta: NumberOrText = option(1, "The learning rate, such as 0.1 or 1/3.", value="RATE", heading=RULE)
    order: Sequence[int] | str | None = option(
        None,
        "The order of the rows, counted from 1.",
        python="The order of the rows, as a list of every row's position from 0. Default: as given.",
        value="4,3,2,1",
        heading=RULE,
    )
    epochs: int | None = option(
        None,
        "Run exactly N epochs.",
        python="Run exactly this number of epochs, even past convergence. 0 only scores the rows. By default "
        "Adaline and networks run 1, and a perceptron runs until it converges or cycles.",
        value="N",
        least=0,
        heading=RULE,
    )
    max_iter: int = option(
        DEFAULT_MAX_ITER,
        "Stop after N epochs at the latest.",
        python="Stop after this number of epochs at the latest.",
        flag="--max-iter",
        value="N",
        least=1,
        heading=RULE,
    )
    algorithm: str = option(
        "perceptron",
        "The rule: perceptron, adaline, adaline-batch, dual, logistic or backprop.",
        value="NAME",
        heading=RULE,
    )
    batch: str | None = option(
        None,
        "Make one update an epoch, by the mean or the sum over all rows.",
        python='Make one update an epoch, by the "mean" or the "sum" over all rows, and not one a row.',
        value="mean|sum",
        heading=RULE,
    )
    fit_intercept: bool = option(
        True,
        "Do not learn the bias. It stays at 0, or at --bias.",
        python="Whether to learn the bias. If False, it stays at its starting value.",
        flag="--no-bias",
        heading=OTHER_RULES,
    )
    zero_one: bool = option(
        False, "Use labels t and outputs y of 0 and 1, and add eta*(t - y)*x.", heading=OTHER_RULES
    )
    min_margin: NumberOrText = option(
        0,
        "Update whenever y*s is M or less.",
        python="Update whenever the margin y·s is this number or less.",
        value="M",
        heading=OTHER_RULES,
    )
    kernel: str | None = option(
        None,
        "Use the dual form with the kernel K = (x*z + 1)^2.",
        python='Use the dual form with a kernel: "linear", or as in "poly:2" for K = (x·z + 1)².',
        value="poly:2",
        heading=OTHER_RULES,
    )
    visit: Sequence[int] | str | None = option(
        None,
        "Visit just these rows, in this order.",
        python="Visit just the rows at these positions from 0, in this order, and by default once through.",
        value="1,3,3",
        heading=OTHER_RULES,
    )
    layer: Sequence[str] | Sequence[Any] | str | None = option(
        None,
        "A layer's starting weights: a row for each unit, and after | their biases, if any. "
        "Give it once for each layer, from the inputs to the outputs.",
        python="A network's starting layers, from the inputs to the outputs. Each is a matrix with a row of "
        'weights for each unit, a pair (matrix, biases), or text such as "1,2;3,4|0,0".',
        value='"W,W;W,W|B,B"',
        heading=NETWORKS,
    )
    activation: Collection[str] | str | None = option(
        None,
        "What each unit does to its sum: sigmoid (the default), tanh, relu, linear, step, or softmax for the "
        "outputs. To mix them, name one for each layer, as in relu,linear.",
        value="NAME",
        heading=NETWORKS,
    )
    loss: str | None = option(
        None,
        "The loss. By default it is log for logistic and for a softmax, and else squared.",
        python='A network\'s loss, "squared" or "log". Default: log for logistic and for a softmax, where '
        "it is the cross-entropy, and else squared.",
        value="squared|log",
        heading=NETWORKS,
    )
    fixed_biases: bool = option(
        False, "Learn the weights, but leave the biases as they are.", heading=NETWORKS
    )
    decimals: int | None = option(
        None,
        "Show N decimals instead of fractions. In check, accept that rounding.",
        python="Show this number of decimals instead of fractions. In ``check``, accept that rounding.",
        value="N",
        least=0,
    )

    @property
    def is_adaline(self) -> bool:
        """True if the rule is Adaline, whether it updates after each row or once an epoch."""
        return self.algorithm.startswith("adaline")

    @property
    def is_network(self) -> bool:
        """True for the logistic neuron and for backpropagation. Giving layers implies backpropagation."""
        return self.algorithm in ("logistic", "backprop") or bool(self.layer)

    @property
    def learns_biases(self) -> bool:
        """True unless ``fit_intercept=False`` or ``fixed_biases=True`` holds the biases at their start."""
        return bool(self.fit_intercept) and not self.fixed_biases


@dataclass(eq=False, repr=False, kw_only=True)
class Conventions(LabelOptions, RuleOptions):
    """The options that set up a run on a data file, as the user or an exercise's rule file gave them.

    Here a list may be the command line's text, such as "4,3,2,1". Text counts rows from 1, and a list from 0.
    """

    threshold: NumberOrText | None = option(
        None,
        "The starting threshold. It is a bias of -T.",
        python="The starting threshold, which is the bias with its sign changed.",
        value="T",
        heading=RULE,
    )
    targets: int | None = option(
        None,
        "The last N columns are targets. By default, one for each output unit.",
        python="How many of the last columns are a network's targets. Default: one for each output unit.",
        value="N",
        least=1,
        heading=NETWORKS,
    )

    def changed(self) -> dict[str, Any]:
        """Return the course's options that the user has changed from their defaults, as keywords."""
        keywords = {}
        for declared in fields(Conventions):
            value = getattr(self, declared.name)
            # A default is compared as text, since the command line gives --eta as "1".
            is_default = declared.default is not None and str(value) == str(declared.default)
            if value is not None and not is_default:
                keywords[declared.name] = value
        return keywords
