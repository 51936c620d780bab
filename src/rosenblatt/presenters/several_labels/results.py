"""What the commands print about a model of several labels. It follows ``parts.Results``."""

from rosenblatt.display.document import Document, Grid, Lines, percent
from rosenblatt.presenters.classes.by_class import has_long_words
from rosenblatt.presenters.classes.results import verdict_on_gain, with_interval
from rosenblatt.wording.words import Words

LISTED_LABELS = 50
_LISTED_FOLDS = 10
_NEARLY_PERFECT = 0.98  # in macro F1, which a missed rare label pulls down


def headline(facts: dict, say: Words) -> list[str]:
    """Return the lines with micro and macro F1, any cross-validation, and how whole rows fare."""
    lines = [say("f1_line", *facts["f1_micro_interval"], **facts)]
    if facts.get("from_trial"):
        lines.append(say("from_trial", facts["training_rows"] - facts["rows"], facts["training_rows"]))
    cv = facts.get("cv")
    if cv:
        by_fold = say.listed([percent(f1) for f1 in cv["f1_micros"]], _LISTED_FOLDS)
        lines.append(say("cv_f1_line", each=by_fold, **cv))
    return [*lines, say("whole_rows_line", **facts)]


def label_table(entries: list[dict], say: Words, most: int = LISTED_LABELS) -> Document:
    """Return a table of each label's precision, recall, F1, size and cutoff, for the ``most`` commonest."""
    shown = entries
    if len(entries) > most:
        shown = sorted(entries, key=lambda entry: -entry["rows"])[:most]
    header = [say("head_label"), say("precision"), say("recall"), "F1", say("head_rows"), say("head_cutoff")]
    rows = [
        [
            entry["label"],
            *(percent(entry[measure]) for measure in ("precision", "recall", "f1")),
            f"{entry['rows']:,}",
            "-" if entry["cutoff"] is None else f"{entry['cutoff']:.2f}",
        ]
        for entry in shown
    ]
    document: Document = [Grid(header, rows, wide=has_long_words(rows))]
    if len(shown) < len(entries):
        document.append(say("rarer_left_out", len(entries) - len(shown)))
    return document


def tables(facts: dict, say: Words) -> Document:
    return label_table(facts["by_label"], say)


def learned_from(facts: dict, say: Words) -> str:
    return say("learned_labels", len(facts["labels"]), **facts)


def about_model(facts: dict, say: Words) -> list[str]:
    """Return the first lines of ``inspect``: the labels, whether there are probabilities, and the cutoffs."""
    lines = [
        say("labels_model_line", **facts),
        say("calibrated" if facts["probabilities"] else "not_calibrated"),
    ]
    return [*lines, *_cutoff_lines(facts, say)]


def _cutoff_lines(facts: dict, say: Words) -> list[str]:
    """Return the sentence that says when a row gets a label."""
    cutoffs = facts["label_cutoffs"]
    if cutoffs is None:
        return [say("label_above_zero")]
    items = [f"{label} {cutoff:.3g}" for label, cutoff in cutoffs.items()]
    return [say("label_cutoffs_line", say.listed(items, LISTED_LABELS))]


def is_nearly_perfect(facts: dict) -> bool:
    return facts["f1_macro"] >= _NEARLY_PERFECT


def groups(shown: list[dict], facts: dict, say: Words) -> Document:
    """Return a table of each group's micro F1, and name the groups that are clearly below the average."""
    header = [say("head_group"), say("head_rows"), say("f1_micro")]
    rows = [[group["group"], f"{group['rows']:,}", with_interval(group, "f1_micro", say)] for group in shown]
    below = [group["group"] for group in shown if group["f1_micro_interval"][1] < facts["f1_micro"]]
    finding = say("no_group_below")
    if below:
        finding = say("groups_below", say("f1_micro"), percent(facts["f1_micro"]), below)
    return [say("groups_mean"), Grid(header, rows, wide=True), Lines([finding])]


def versus(against: dict, rows: int, say: Words) -> Document:
    """Return how a new model's mean F1 of a row differs from an old one's, and how many rows changed."""
    points = [100 * share for share in (against["difference"], *against["interval"])]
    difference = f"{say('versus_f1', *points, **against)} {verdict_on_gain(against['interval'], say)}"
    return [
        Lines([difference, say("decisions_changed", against["changed"], rows, against["changed"] / rows)])
    ]


def scorecard_total(facts: dict, say: Words) -> list[str]:
    """Return the sentences on how a row's total points for a label decide whether it gets that label."""
    lines = [say("total_of_labels")]
    if facts["scorecard"]["unit"] == "log-odds":
        return [*lines, say("label_probability"), *_cutoff_lines(facts, say)]
    return lines
