"""What the results say of a model of an amount. Errors are in the label's own unit."""

from rosenblatt.views.render.document import Document, Grid, amount, number
from rosenblatt.wording.words import Words

_LISTED_FOLDS = 10
_NEARLY_PERFECT = 0.99  # in R²


def headline(facts: dict, say: Words) -> list[str]:
    errors = (amount(facts[name]) for name in ("mae", "baseline_mae", "mean"))
    lines = [say("amount_line", *errors, scored_on=facts["scored_on"])]
    if facts["r2"] is not None:
        lines.append(say("r2_line" if facts["r2"] > 0 else "r2_none_line", facts["r2"]))
    if facts.get("from_trial"):
        lines.append(say("from_trial", facts["training_rows"] - facts["rows"], facts["training_rows"]))
    if cv := facts.get("cv"):
        each = say.listed(list(map(amount, cv["rmses"])), _LISTED_FOLDS)
        lines.append(say("cv_rmse_line", amount(cv["rmse"]), amount(cv["spread"]), cv["folds"], each))
    if facts["coverage"] is not None:
        lines.append(say("coverage_line", facts["coverage"], amount(facts["mean_range"])))
    return lines


def tables(facts: dict, say: Words) -> Document:
    rows = [
        [say("mae_means"), amount(facts["mae"]), amount(facts["baseline_mae"])],
        [say("rmse_means"), amount(facts["rmse"]), amount(facts["baseline_rmse"])],
        [say("r2_means"), number(facts["r2"]), "0"],
    ]
    return [Grid([say("head_measure"), say("head_model"), say("guessing_mean")], rows)]


def learned_from(facts: dict, say: Words) -> str:
    return say("learned_amount", **facts)


def about_model(facts: dict, say: Words) -> list[str]:
    return [
        say("amount_model_line", amount(facts["mean"]), **facts),
        say("has_ranges" if facts["ranges"] else "lacks_ranges"),
    ]


def is_nearly_perfect(facts: dict) -> bool:
    return (facts["r2"] or 0) >= _NEARLY_PERFECT
