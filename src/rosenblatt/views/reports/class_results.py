"""What the results say of a model of classes."""

from collections import Counter

from rosenblatt.views.render.document import Document, Grid, number, percent
from rosenblatt.wording.words import Words

_MATRIX_CLASSES = 20
_LISTED_CLASSES = 50
_CONFUSIONS = 10
_LISTED_FOLDS = 10
_ALL_ROWS = 0.999
_NEARLY_PERFECT = 0.98  # in balanced accuracy, which a missed rare class pulls down


def class_table(classes: list[dict], say: Words, what: str = "class", count: str = "rows") -> Document:
    shown = classes
    if len(classes) > _LISTED_CLASSES:
        shown = sorted(classes, key=lambda entry: -entry[count])[:_LISTED_CLASSES]
    rows = [
        [c["label"], *(percent(c[key]) for key in ("precision", "recall", "f1")), f"{c[count]:,}"]
        for c in shown
    ]
    document: Document = [
        Grid([say(f"head_{what}"), say("precision"), say("recall"), "F1", say(f"head_{count}")], rows)
    ]
    if len(shown) < len(classes):
        document.append(say("rarer_left_out", len(classes) - len(shown)))
    return document


def confusion(facts: dict, say: Words, most: int = _MATRIX_CLASSES) -> Document:
    """A matrix for up to ``most`` classes."""
    names, matrix = [entry["label"] for entry in facts["classes"]], facts["confusion"]
    if matrix is None:
        return []
    cells = {(a, b): n for a, row in enumerate(matrix) for b, n in enumerate(row) if n}
    if len(names) <= most:
        shades = {(a, b + 1): (1 if a == b else -1) * n / sum(matrix[a]) for (a, b), n in cells.items()}
        rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, matrix)]
        return [Grid([say("true_by_predicted"), *names], rows, shades=shades)]
    wrong = Counter({pair: n for pair, n in cells.items() if pair[0] != pair[1]})
    rows = [[names[a], names[b], f"{n:,}"] for (a, b), n in wrong.most_common(_CONFUSIONS)]
    header = [say("head_true"), say("head_predicted"), say("head_rows")]
    text = say("commonest_confusions" if len(rows) < len(wrong) else "all_confusions", len(rows), len(wrong))
    return [text, Grid(header, rows, (0, 1))] if rows else []


def cutoffs(facts: dict, say: Words) -> Document:
    """Without the cutoffs that flag no row, or no more than the one above."""
    shown, before = [], 0
    for entry in facts["cutoffs"]:
        if before < entry["flagged"] < _ALL_ROWS * facts["rows"] or entry["cutoff"] == facts["cutoff"]:
            shown.append(entry)
            before = entry["flagged"]
    rows = [
        [
            f"{e['cutoff']:.3g}",
            f"{e['flagged']:,}",
            percent(e["precision"]),
            percent(e["recall"]),
            number(e["lift"], ".1f"),
        ]
        for e in shown
    ]
    header = list(map(say, ("head_cutoff", "head_flagged", "precision", "recall", "head_lift")))
    marked = [n for n, entry in enumerate(shown) if entry["cutoff"] == facts["cutoff"]]
    return [say("cutoffs_for", facts["positive"]), Grid(header, rows, (), marked=marked)] if rows else []


def headline(facts: dict, say: Words) -> list[str]:
    lines = [say("accuracy_line", *facts["accuracy_interval"], **facts)]
    if facts.get("from_trial"):
        lines.append(say("from_trial", facts["training_rows"] - facts["rows"], facts["training_rows"]))
    if cv := facts.get("cv"):
        each = say.listed(list(map(percent, cv["accuracies"])), _LISTED_FOLDS)
        lines.append(say("cv_line", each=each, **cv))
    if facts["auc"] is not None:
        lines.append(say("auc_line", **facts))
    if tops := facts["top_k_accuracy"]:
        lines.append(say("top_line", ", ".join(say("top_item", top, share) for top, share in tops.items())))
    if facts["log_loss"] is not None:
        lines.append(say("log_loss_line", facts["log_loss"]))
    if facts["cutoff"] is not None:
        lines.append(say("cutoff_line", **facts))
    return lines


def tables(facts: dict, say: Words) -> Document:
    return [*class_table(facts["classes"], say), *confusion(facts, say), *cutoffs(facts, say)]


def learned_from(facts: dict, say: Words) -> str:
    positive = "" if facts["positive"] is None else say("positive_is", facts["positive"])
    return say("learned_from", len(facts["labels"]), positive, **facts)


def about_model(facts: dict, say: Words) -> list[str]:
    lines = [say("model_line", **facts), say("calibrated" if facts["probabilities"] else "not_calibrated")]
    return lines if facts["cutoff"] is None else [*lines, say("cutoff_line", **facts)]


def is_nearly_perfect(facts: dict) -> bool:
    return facts["balanced_accuracy"] >= _NEARLY_PERFECT
