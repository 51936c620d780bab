"""The flags that say which perceptron a course means. ``trace``, ``check`` and ``plot`` share them."""

from typing import Annotated, Any

from rosenblatt.cli import flags
from rosenblatt.cli.flags import Text, option

Update = Annotated[
    str, option(value="margin|error", help="Update when y*s <= 0, or when the prediction is wrong.")
]
Tie = Annotated[str, option(value="positive|negative", help="The prediction at a score of 0.")]


def _conventions(
    weights: Annotated[
        Text,
        option(
            value="W1,W2", help='The starting weights; for many classes, "2,-6;3,-5;0,1". Default: zeros.'
        ),
    ] = None,
    bias: Annotated[Text, option(value="B", help="The starting bias. Default: 0.")] = None,
    threshold: Annotated[Text, option(value="T", help="The same as a bias of -T.")] = None,
    eta: Annotated[str, option(value="RATE", help="The learning rate, such as 0.1 or 1/3.")] = "1",
    update: Update = "margin",
    tie: Tie = "positive",
    order: Annotated[Text, option(value="4,3,2,1", help="The order of the rows, counted from 1.")] = None,
    epochs: Annotated[int | None, option(value="N", min=0, help="Run exactly N epochs.")] = None,
    max_iter: Annotated[int, option(value="N", min=1, help="The cap on epochs.")] = 1000,
    no_bias: Annotated[bool, option("--no-bias", help="Hold the bias at 0, or at --bias.")] = False,
    zero_one: Annotated[
        bool, option("--zero-one", help="Labels t and outputs y are 0 and 1; add eta*(t - y)*x.")
    ] = False,
    min_margin: Annotated[str, option(value="M", help="Update while y*s is at most this.")] = "0",
    algorithm: Annotated[
        str, option(value="NAME", help="perceptron, adaline, adaline-batch or dual.")
    ] = "perceptron",
    kernel: Annotated[Text, option(value="poly:2", help="The dual form, with K = (x*z + 1)^2.")] = None,
    visit: Annotated[Text, option(value="1,3,3", help="Visit just these rows, once through.")] = None,
    label: flags.Label = None,
    positive: flags.Positive = None,
    ignore: flags.Ignore = None,
) -> dict[str, Any]:
    given = dict(locals())
    given["fit_intercept"] = not given.pop("no_bias")
    return given


takes_conventions = flags.group("given", _conventions)
