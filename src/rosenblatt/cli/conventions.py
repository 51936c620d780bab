"""The flags that say which perceptron a course means. ``trace``, ``check`` and ``plot`` share them."""

from typing import Annotated, Any

from rosenblatt.cli import flags
from rosenblatt.cli.flags import Text, option

Update = Annotated[
    str,
    option(value="margin|error", help="When to update: whenever y*s <= 0, or only on a wrong prediction."),
]
Tie = Annotated[str, option(value="positive|negative", help="The class to predict at a score of exactly 0.")]


def _conventions(
    weights: Annotated[
        Text,
        option(
            value="W1,W2",
            help='The starting weights, which are zeros by default. For many classes: "2,-6;3,-5;0,1".',
        ),
    ] = None,
    bias: Annotated[Text, option(value="B", help="The starting bias, which is 0 by default.")] = None,
    threshold: Annotated[Text, option(value="T", help="The starting threshold. It is a bias of -T.")] = None,
    eta: Annotated[str, option(value="RATE", help="The learning rate, such as 0.1 or 1/3.")] = "1",
    update: Update = "margin",
    tie: Tie = "positive",
    order: Annotated[Text, option(value="4,3,2,1", help="The order of the rows, counted from 1.")] = None,
    epochs: Annotated[int | None, option(value="N", min=0, help="Run exactly N epochs.")] = None,
    max_iter: Annotated[int, option(value="N", min=1, help="Stop after N epochs at the latest.")] = 1000,
    algorithm: Annotated[
        str,
        option(
            value="NAME", help="The rule: perceptron, adaline, adaline-batch, dual, logistic or backprop."
        ),
    ] = "perceptron",
    no_bias: Annotated[
        bool, option("--no-bias", help="Do not learn the bias. It stays at 0, or at --bias.")
    ] = False,
    zero_one: Annotated[
        bool, option("--zero-one", help="Use labels t and outputs y of 0 and 1, and add eta*(t - y)*x.")
    ] = False,
    min_margin: Annotated[str, option(value="M", help="Update whenever y*s is M or less.")] = "0",
    kernel: Annotated[
        Text, option(value="poly:2", help="Use the dual form with the kernel K = (x*z + 1)^2.")
    ] = None,
    visit: Annotated[Text, option(value="1,3,3", help="Visit just these rows, in this order.")] = None,
    layer: Annotated[
        flags.Texts,
        option(
            value='"W,W;W,W|B,B"',
            help="A layer's starting weights: a row for each unit, and after | their biases, if any. "
            "Give it once for each layer, from the inputs to the outputs.",
        ),
    ] = None,
    activation: Annotated[
        Text,
        option(
            value="NAME",
            help="What each unit does to its sum: sigmoid (the default), tanh, relu, linear or step. "
            "To mix them, name one for each layer, as in relu,linear.",
        ),
    ] = None,
    loss: Annotated[
        Text,
        option(
            value="squared|log", help="The loss. By default it is log for logistic, and squared for backprop."
        ),
    ] = None,
    targets: Annotated[
        int | None,
        option(
            value="N", min=1, help="The last N columns are targets. By default, one for each output unit."
        ),
    ] = None,
    fixed_biases: Annotated[
        bool, option("--fixed-biases", help="Learn the weights, but leave the biases as they are.")
    ] = False,
    decimals: Annotated[
        int | None,
        option(
            value="N", min=0, help="Show N decimals instead of fractions. In check, accept that rounding."
        ),
    ] = None,
    label: flags.Label = None,
    positive: flags.Positive = None,
    ignore: flags.Ignore = None,
) -> dict[str, Any]:
    given = dict(locals())
    given["layer"] = layer or None
    given["fit_intercept"] = not given.pop("no_bias")
    return given


takes_conventions = flags.group("given", _conventions)
