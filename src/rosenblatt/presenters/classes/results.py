"""What the commands print about a classifier. It follows ``parts.Results``."""

from rosenblatt.display.document import Document, Grid, Lines, percent
from rosenblatt.presenters.classes import by_class, cutoffs
from rosenblatt.wording.words import Words

_LISTED_CHANGES = 10
_LISTED_FOLDS = 10
_NEARLY_PERFECT = 0.98  # in balanced accuracy, which a missed rare class pulls down


def headline(facts: dict, say: Words) -> list[str]:
    """Return the lines with the accuracy, any cross-validation, the AUC, the log loss and the cutoff."""
    lines = [say("accuracy_line", *facts["accuracy_interval"], **facts)]
    if facts.get("from_trial"):
        lines.append(say("from_trial", facts["training_rows"] - facts["rows"], facts["training_rows"]))
    cv = facts.get("cv")
    if cv:
        by_fold = say.listed([percent(accuracy) for accuracy in cv["accuracies"]], _LISTED_FOLDS)
        lines.append(say("cv_line", each=by_fold, **cv))
    if facts["auc"] is not None:
        lines.append(say("auc_line", **facts))
    if facts["top_k_accuracy"]:
        items = [say("top_item", top, share) for top, share in facts["top_k_accuracy"].items()]
        lines.append(say("top_line", ", ".join(items)))
    if facts["log_loss"] is not None:
        lines.append(say("log_loss_line", facts["log_loss"]))
    if facts["cutoff"] is not None:
        lines.append(say("cutoff_line", **facts))
    return [*lines, *cutoffs.cutoff_price(facts, say), *cutoffs.sure_rows(facts, say)]


def tables(facts: dict, say: Words) -> Document:
    """Return the scores by class, the confusions, and the tables for choosing a cutoff."""
    class_count = len(facts["classes"])
    if class_count > by_class.LISTED_CLASSES:
        document = by_class.worst_table(facts, say)
    else:
        document = by_class.class_table(facts["classes"], say)
    document += by_class.confusion(facts, say)
    if facts["beats_guessing"] is False:  # then one cutoff differs from another only by chance
        return document
    document += cutoffs.round_cutoffs(facts, say)
    if facts["sure_from"] is not None or class_count > by_class.MATRIX_CLASSES:
        document += cutoffs.coverages(facts, say)
    return document


def learned_from(facts: dict, say: Words) -> str:
    """Return the first line of ``train``, with the number of classes and, of two, which is positive."""
    about_positive = ""
    if facts["positive"] is not None:
        about_positive = say("positive_is", facts["positive"])
    return say("learned_from", len(facts["labels"]), about_positive, **facts)


def about_model(facts: dict, say: Words) -> list[str]:
    """Return the first lines of ``inspect``: the classes, whether there are probabilities, and any cutoff."""
    about_probabilities = "calibrated" if facts["probabilities"] else "not_calibrated"
    lines = [say("model_line", **facts), say(about_probabilities)]
    if facts["cutoff"] is not None:
        lines.append(say("cutoff_line", **facts))
    if facts["sure_from"] is not None:
        lines.append(say("sure_from_line", **facts))
    return lines


def is_nearly_perfect(facts: dict) -> bool:
    return facts["balanced_accuracy"] >= _NEARLY_PERFECT


def with_interval(group: dict, measure: str, say: Words) -> str:
    """Return a group's measure in percent, followed by its confidence interval, or a dash if it has none."""
    if group[measure] is None:
        return "-"
    low, high = group[f"{measure}_interval"]
    percentages = [f"{100 * share:.1f}" for share in (group[measure], low, high)]
    return say("with_interval", *percentages, "%")


def _group_findings(groups: list[dict], measures: list[str], facts: dict, say: Words) -> list[str]:
    """Return, for each measure, a sentence that names the groups that score clearly below average."""
    findings = []
    for measure in measures:
        measured = [group for group in groups if group[measure] is not None]
        below = [group["group"] for group in measured if group[f"{measure}_interval"][1] < facts[measure]]
        if below:
            findings.append(say("groups_below", say(measure), percent(facts[measure]), below))
    return findings or [say("no_group_below")]


def groups(shown: list[dict], facts: dict, say: Words) -> Document:
    """Return a table of each group's accuracy, and of two classes its recall and precision, with findings."""
    if facts["positive"] is None:
        measures = ["accuracy"]
        share_headings = {"baseline": say("majority_baseline")}
    else:
        measures = ["accuracy", "recall", "precision"]
        share_headings = {
            "positive_share": say("head_truly", facts["positive"]),
            "flagged_share": say("head_share"),
        }
    header = [say("head_group"), say("head_rows"), *share_headings.values(), *map(say, measures)]
    rows = [
        [
            group["group"],
            f"{group['rows']:,}",
            *(percent(group[share]) for share in share_headings),
            *(with_interval(group, measure, say) for measure in measures),
        ]
        for group in shown
    ]
    findings = _group_findings(shown, measures, facts, say)
    return [say("groups_mean"), Grid(header, rows, wide=True), Lines(findings)]


def verdict_on_gain(interval: list[float], say: Words) -> str:
    """Return a sentence on whether a new model is better, given the confidence interval of its gain."""
    low, high = interval
    if low > 0:
        return say("clearly_higher")
    if high < 0:
        return say("clearly_lower")
    return say("within_chance")


def _changes_table(changes: list[dict], say: Words) -> Grid:
    """Return a table of changes from an old predicted class to a new one, with how many are now right."""
    headings = ("head_old_new", "head_rows", "head_now_right", "head_now_wrong", "head_first_lines")
    rows = [
        [
            f"{change['old']} → {change['new']}",
            f"{change['rows']:,}",
            f"{change['now_right']:,}",
            f"{change['now_wrong']:,}",
            ", ".join(map(str, change["lines"])),
        ]
        for change in changes
    ]
    return Grid([say(heading) for heading in headings], rows, left=(0, 4), wide=True)


def versus(against: dict, rows: int, say: Words) -> Document:
    """Return how a new model's accuracy and AUC differ from an old one's, and which predictions changed."""
    points = [100 * share for share in (against["difference"], *against["interval"])]
    lines = [f"{say('versus_accuracy', *points, **against)} {verdict_on_gain(against['interval'], say)}"]
    auc = against["auc"]
    if auc:
        lines.append(f"{say('versus_auc', *auc['interval'], **auc)} {verdict_on_gain(auc['interval'], say)}")
    lines.append(say("decisions_changed", against["changed"], rows, against["changed"] / rows))
    document: Document = [Lines(lines)]
    changes = against["changes"]
    if changes:
        document.append(_changes_table(changes[:_LISTED_CHANGES], say))
    if len(changes) > _LISTED_CHANGES:
        document.append(say("more_in_json", len(changes) - _LISTED_CHANGES))
    return document


def scorecard_total(facts: dict, say: Words) -> list[str]:
    """Return the sentences on how a row's total points give its class and, as log-odds, its probability."""
    card = facts["scorecard"]
    has_probabilities = card["unit"] == "log-odds"
    lines = []
    if len(card["outputs"]) > 1:
        lines.append(say("total_of_many"))
        if has_probabilities:
            lines.append(say("softmax_of_totals"))
        return lines
    if has_probabilities:
        lines.append(say("total_probability", facts["positive"]))
    if facts["cutoff"] is None:
        lines.append(say("total_decides", facts["positive"], card["threshold"]))
    else:
        lines.append(say("cutoff_line", **facts))
    return lines
