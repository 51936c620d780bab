"""The flags that say which perceptron a course means. ``trace`` and ``check`` share them."""

from typing import Annotated, Any

from rosenblatt.cli import flags
from rosenblatt.cli.flags import Text, option

Update = Annotated[
    str, option(value="margin|error", help="Update when y*s <= 0, or when the prediction is wrong.")
]
Tie = Annotated[str, option(value="positive|negative", help="The prediction at a score of 0.")]


def _conventions(
    weights: Annotated[Text, option(value="W1,W2", help="The starting weights. Default: zeros.")] = None,
    bias: Annotated[Text, option(value="B", help="The starting bias. Default: 0.")] = None,
    threshold: Annotated[Text, option(value="T", help="The same as a bias of -T.")] = None,
    eta: Annotated[str, option(value="RATE", help="The learning rate, such as 0.1 or 1/3.")] = "1",
    update: Update = "margin",
    tie: Tie = "positive",
    order: Annotated[Text, option(value="4,3,2,1", help="The order of the rows, counted from 1.")] = None,
    epochs: Annotated[int | None, option(value="N", min=0, help="Run exactly N epochs.")] = None,
    max_iter: Annotated[int, option(value="N", min=1, help="The cap on epochs.")] = 1000,
    label: flags.Label = None,
    positive: flags.Positive = None,
    ignore: flags.Ignore = None,
) -> Any:
    return dict(locals())


takes_conventions = flags.group("given", _conventions)
