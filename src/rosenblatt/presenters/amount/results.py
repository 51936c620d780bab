"""What the results say of a model of an amount. Errors are in the label's own unit."""

from collections.abc import Callable
from math import floor, log10

from rosenblatt.display.document import Document, Grid, Lines, amount, number, percent
from rosenblatt.wording.words import Words

_LISTED_FOLDS = 10
_TELLING_ROWS = 10  # a smaller group's interval is too rough to name the group for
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


def _like(error: float, sign: str = "") -> Callable[[float], str]:
    """Return a function that writes amounts to the third digit of this error."""
    if not 1e-6 < error < 1e15:
        return amount
    return lambda value: f"{value:{sign},.{max(2 - floor(log10(error)), 0)}f}"


def groups(shown: list[dict], facts: dict, say: Words) -> Document:
    def with_interval(group: dict, name: str) -> str:
        ends = group[f"{name}_interval"]
        text = _like(facts["mae"], "+" if name == "bias" else "")
        return say("with_interval", *map(text, (group[name], *ends)), "") if ends else text(group[name])

    rows = [
        [
            g["group"],
            f"{g['rows']:,}",
            amount(g["mean_amount"]),
            with_interval(g, "mae"),
            with_interval(g, "bias"),
            percent(g["coverage"]),
        ]
        for g in shown
    ]
    telling = [group for group in shown if group["rows"] >= _TELLING_ROWS]
    named = {
        "groups_further_off": [g["group"] for g in telling if g["mae_interval"][0] > facts["mae"]],
        "groups_too_high": [g["group"] for g in telling if g["bias_interval"][0] > 0],
        "groups_too_low": [g["group"] for g in telling if g["bias_interval"][1] < 0],
    }
    findings = [say(kind, names) for kind, names in named.items() if names]
    heads = "head_group", "head_rows", "head_mean_amount", "mean_error", "head_bias", "head_in_range"
    intro = f"{say('groups_mean')} {say('bias_means')}"
    return [intro, Grid(list(map(say, heads)), rows, wide=True), Lines(findings or [say("no_group_below")])]


def versus(found: dict, rows: int, say: Words) -> Document:
    low, high = found["interval"]
    verdict = say("clearly_higher" if high < 0 else "clearly_lower" if low > 0 else "within_chance")
    differences = map(_like(found["old"] / 10, "+"), (found["difference"], low, high))
    errors = amount(found["new"]), amount(found["old"]), *differences
    lines = [
        f"{say('versus_error', *errors)} {verdict}",
        say("amounts_changed", found["changed"], rows, amount(found["mean_change"]), found["closer"]),
    ]
    cells = [
        [str(c["line"]), *(amount(c[name]) for name in ("true", "old", "new"))] for c in found["changes"]
    ]
    header = list(map(say, ("head_line", "head_true", "head_old", "head_new")))
    return [Lines(lines), *([say("largest_changes"), Grid(header, cells, ())] if cells else [])]


def scorecard_total(facts: dict, say: Words) -> list[str]:
    return [say("total_amount", facts["label"])]
