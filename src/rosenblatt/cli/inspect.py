"""``rosenblatt inspect``."""

from typing import Annotated

from rosenblatt.cli import flags, output
from rosenblatt.cli.flags import option


def inspect(
    model: flags.ModelPath,
    top: Annotated[
        int, option(value="N", min=0, help="Weights to show for each class or tag; 0 for all.")
    ] = 15,
    json: flags.Json = False,
) -> None:
    """Show a model's settings, columns and strongest weights.

    \b
    Example:
      rosenblatt inspect churn.model --top 30
    """
    from rosenblatt import persistence

    saved = persistence.load(model)
    if hasattr(saved, "tag"):
        from rosenblatt.tagging import description
        from rosenblatt.views import tagging

        result, view = description.describe(saved, top), tagging.inspection
    else:
        from rosenblatt.cli import models
        from rosenblatt.tables.description import describe
        from rosenblatt.tables.weights import Weights
        from rosenblatt.views import results

        trained = models.unwrap(saved, model, hasattr(saved, "feature_names_in_"))
        weights = Weights(trained)
        result = {
            **describe(trained),
            "weights": [weights.strongest(k, top) for k in range(len(weights.bias))],
        }
        view = results.inspection
    output.show_json(result) if json else output.show(view(result))
