"""What the commands print about a model of an amount, in the amount's unit. It follows ``parts.Results``."""

from math import floor, log10

from rosenblatt.display.document import Document, Grid, Lines, amount, number, percent
from rosenblatt.wording.words import Words

_LISTED_FOLDS = 10
_FEWEST_ROWS_TO_NAME = 10  # a smaller group's interval is too rough to single the group out
_NEARLY_PERFECT = 0.99  # in R²


def baseline_name(facts: dict, say: Words) -> str:
    """Return the name of the baseline in words: guessing the mean, or repeating, say, the last week."""
    rule = facts.get("baseline_rule")
    return say(f"baseline_{rule}" if rule else "guessing_mean")


def headline(facts: dict, say: Words) -> list[str]:
    """Return the lines with the mean error, R², any cross-validation, and how often the ranges held."""
    amounts = [amount(facts["mae"]), amount(facts["baseline_mae"]), amount(facts["mean"])]
    sentence = "amount_cycle_line" if "baseline_rule" in facts else "amount_line"
    lines = [say(sentence, *amounts, scored_on=facts["scored_on"], baseline=baseline_name(facts, say))]
    if facts["r2"] is not None:
        sentence = "r2_line" if facts["r2"] > 0 else "r2_none_line"
        lines.append(say(sentence, facts["r2"]))
    if facts.get("from_trial"):
        lines.append(say("from_trial", facts["training_rows"] - facts["rows"], facts["training_rows"]))
    cv = facts.get("cv")
    if cv:
        by_fold = say.listed([amount(rmse) for rmse in cv["rmses"]], _LISTED_FOLDS)
        lines.append(say("cv_rmse_line", amount(cv["rmse"]), amount(cv["spread"]), cv["folds"], by_fold))
    if facts["coverage"] is not None:
        lines.append(say("coverage_line", facts["coverage"], amount(facts["mean_range"])))
    return lines


def tables(facts: dict, say: Words) -> Document:
    """Return the table of the model's MAE, RMSE and R², beside those of the baseline."""
    rows = [
        [say("mae_means"), amount(facts["mae"]), amount(facts["baseline_mae"])],
        [say("rmse_means"), amount(facts["rmse"]), amount(facts["baseline_rmse"])],
        [say("r2_means"), number(facts["r2"]), "-" if "baseline_rule" in facts else "0"],
    ]
    return [Grid([say("head_measure"), say("head_model"), baseline_name(facts, say)], rows)]


def learned_from(facts: dict, say: Words) -> str:
    return say("learned_amount", **facts)


def about_model(facts: dict, say: Words) -> list[str]:
    """Return the first lines of ``inspect``: which amount the model predicts, and whether it gives ranges."""
    about_ranges = "has_ranges" if facts["ranges"] else "lacks_ranges"
    return [say("amount_model_line", amount(facts["mean"]), **facts), say(about_ranges)]


def is_nearly_perfect(facts: dict) -> bool:
    return facts["r2"] is not None and facts["r2"] >= _NEARLY_PERFECT


def _as_precise_as(error: float, value: float, signed: bool = False) -> str:
    """Return ``value`` as text, with the decimals that would show ``error`` to three digits."""
    if not 1e-6 < error < 1e15:
        return amount(value)
    decimals = max(2 - floor(log10(error)), 0)
    sign = "+" if signed else ""
    return f"{value:{sign},.{decimals}f}"


def _with_interval(group: dict, measure: str, overall_error: float, say: Words) -> str:
    """Return a group's "mae" or "bias" as text, followed by its confidence interval if it has one."""
    signed = measure == "bias"
    text = _as_precise_as(overall_error, group[measure], signed)
    interval = group[f"{measure}_interval"]
    if not interval:
        return text
    low, high = (_as_precise_as(overall_error, end, signed) for end in interval)
    return say("with_interval", text, low, high, "")


def _group_findings(groups: list[dict], overall_error: float, say: Words) -> list[str]:
    """Return sentences that name the groups where the model is clearly further off, too high or too low."""
    large = [group for group in groups if group["rows"] >= _FEWEST_ROWS_TO_NAME]
    names_by_sentence = {
        "groups_further_off": [group["group"] for group in large if group["mae_interval"][0] > overall_error],
        "groups_too_high": [group["group"] for group in large if group["bias_interval"][0] > 0],
        "groups_too_low": [group["group"] for group in large if group["bias_interval"][1] < 0],
    }
    findings = [say(sentence, names) for sentence, names in names_by_sentence.items() if names]
    return findings or [say("no_group_below")]


def groups(shown: list[dict], facts: dict, say: Words) -> Document:
    """Return the table of each group's mean error and bias, and then name the groups that stand out."""
    headings = ("head_group", "head_rows", "head_mean_amount", "mean_error", "head_bias", "head_in_range")
    rows = [
        [
            group["group"],
            f"{group['rows']:,}",
            amount(group["mean_amount"]),
            _with_interval(group, "mae", facts["mae"], say),
            _with_interval(group, "bias", facts["mae"], say),
            percent(group["coverage"]),
        ]
        for group in shown
    ]
    return [
        f"{say('groups_mean')} {say('bias_means')}",
        Grid([say(heading) for heading in headings], rows, wide=True),
        Lines(_group_findings(shown, facts["mae"], say)),
    ]


def versus(against: dict, rows: int, say: Words) -> Document:
    """Return how a new model's mean error differs from an old one's, and the rows that changed most."""
    low, high = against["interval"]  # of the new error less the old, so below 0 the new model is better
    if high < 0:
        verdict = say("clearly_higher")
    elif low > 0:
        verdict = say("clearly_lower")
    else:
        verdict = say("within_chance")
    differences = [
        _as_precise_as(against["old"] / 10, value, signed=True)
        for value in (against["difference"], low, high)
    ]
    errors = say("versus_error", amount(against["new"]), amount(against["old"]), *differences)
    changed = say(
        "amounts_changed", against["changed"], rows, amount(against["mean_change"]), against["closer"]
    )
    document: Document = [Lines([f"{errors} {verdict}", changed])]
    if against["changes"]:
        header = [say("head_line"), say("head_true"), say("head_old"), say("head_new")]
        cells = [
            [str(change["line"]), amount(change["true"]), amount(change["old"]), amount(change["new"])]
            for change in against["changes"]
        ]
        document += [say("largest_changes"), Grid(header, cells, left=())]
    return document


def scorecard_total(facts: dict, say: Words) -> list[str]:
    """Return the sentences on how a scorecard's total or product gives the prediction."""
    if facts["link"] == "log":
        sentences = [say("product_amount", facts["label"])]
    else:
        sentences = [say("total_amount", facts["label"])]
    if facts["floor"] is not None:
        sentences.append(say("total_floor"))
    if facts["ceiling"] is not None:
        sentences.append(say("product_ceiling", amount(facts["ceiling"])))
    return sentences
