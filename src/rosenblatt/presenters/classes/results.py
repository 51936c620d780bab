"""What the results say of a model of classes."""

from collections import Counter
from math import log10

from rosenblatt.display.document import Document, Grid, Lines, number, percent
from rosenblatt.wording.words import Words

_MATRIX_CLASSES = 20
_LISTED_CLASSES = 50
_CONFUSIONS = 10
_WORST_CLASSES = 10
_CHANGES = 10
_NOTABLE_PRICE = 0.001  # in accuracy
_LISTED_FOLDS = 10
_LONG_NAME = 18  # characters
_ALL_ROWS = 0.999
_FEWEST_FLAGGED = 10  # two rows that are both right would promise a precision of 100%
_NEARLY_PERFECT = 0.98  # in balanced accuracy, which a missed rare class pulls down


def _are_long(rows: list[list[str]]) -> bool:
    """True if names would have to be broken to fit a phone."""
    return any(len(word) > _LONG_NAME for row in rows for cell in row for word in cell.split())


def class_table(
    classes: list[dict], say: Words, what: str = "class", count: str = "rows", most: int = _LISTED_CLASSES
) -> Document:
    shown = classes
    if len(classes) > most:
        shown = sorted(classes, key=lambda entry: -entry[count])[:most]
    rows = [
        [c["label"], *(percent(c[key]) for key in ("precision", "recall", "f1")), f"{c[count]:,}"]
        for c in shown
    ]
    document: Document = [
        Grid(
            [say(f"head_{what}"), say("precision"), say("recall"), "F1", say(f"head_{count}")],
            rows,
            wide=_are_long(rows),
        )
    ]
    if len(shown) < len(classes):
        document.append(say("rarer_left_out", len(classes) - len(shown)))
    return document


def worst_classes(facts: dict) -> list[dict]:
    """Return the classes that have scored rows, by rising F1."""
    scored = (entry for entry in facts["classes"] if entry["rows"])
    return sorted(scored, key=lambda entry: (entry["f1"], -entry["rows"]))


def worst_table(facts: dict, say: Words) -> Document:
    worst = worst_classes(facts)[:_WORST_CLASSES]
    kind = "worst_classes" if len(worst) < len(facts["classes"]) else "worst_first"
    return [say(kind, len(worst), len(facts["classes"])), *class_table(worst, say)]


def confusion(facts: dict, say: Words, most: int = _MATRIX_CLASSES) -> Document:
    """A matrix for up to ``most`` classes."""
    names = [entry["label"] for entry in facts["classes"]]
    matrix = facts["confusion"]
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
    return [text, Grid(header, rows, (0, 1), wide=_are_long(rows))] if rows else []


def _probability(value: float) -> str:
    """Near 1, it takes more digits to tell one cutoff from the next."""
    nines = int(-log10(max(1 - value, 1e-12)))
    return f"{value:.{max(3, nines + 2)}g}"


def _probability_text(line: dict, name: str, facts: dict, say: Words) -> str:
    """A trial fit's cutoff may differ from the final model's, which does the same with its own scores."""
    text = _probability(line[name])
    if not line.get("in_use"):
        return text
    return say("in_use", text) if line[name] == facts[name] else say("as_in_use")


def flagging_table(lines: list[dict], facts: dict, say: Words) -> Grid:
    heads = "head_share", "head_cutoff", "head_right", "head_found", "head_lift"
    rows = [
        [
            percent(line["share"]),
            _probability_text(line, "cutoff", facts, say),
            percent(line["precision"]),
            percent(line["recall"]),
            number(line["lift"], ".1f"),
        ]
        for line in lines
    ]
    return Grid(
        list(map(say, heads)), rows, (), marked=[n for n, line in enumerate(lines) if line.get("in_use")]
    )


def cutoffs(facts: dict, say: Words) -> Document:
    """Without the cutoffs that flag hardly any rows, or no more than the one above."""
    shown = []
    before = 0.0
    for line in facts["cutoffs"]:
        if (before < line["share"] < _ALL_ROWS and line["flagged"] >= _FEWEST_FLAGGED) or line["in_use"]:
            shown.append(line)
            before = line["share"]
    if not shown:
        return []
    example = next((line for line in shown[len(shown) // 2 :] if not line["in_use"]), shown[0])
    advice = say("apply_cutoff", cutoff=_probability(example["cutoff"]), share=f"{example['share']:.2g}")
    return [say("cutoffs_for", facts["positive"]), flagging_table(shown, facts, say), advice]


def coverages(facts: dict, say: Words) -> Document:
    lines = facts["coverages"]
    if len(lines) < 2:
        return []
    rows = [
        [
            percent(line["share"]),
            percent(line["accuracy"]),
            percent(1 - line["share"]),
            _probability_text(line, "sure_from", facts, say),
        ]
        for line in lines
    ]
    header = list(map(say, ("head_answered", "accuracy", "head_handed_on", "head_sure_from")))
    marked = [n for n, line in enumerate(lines) if line["in_use"]]
    return [say("coverages_mean"), Grid(header, rows, (), marked=marked), say("apply_coverage")]


def cutoff_price(facts: dict, say: Words) -> list[str]:
    """Return a sentence if the cutoff lowers the accuracy, which is then no fault."""
    plain = facts["accuracy_without_cutoff"]
    return (
        []
        if plain is None or plain - facts["accuracy"] < _NOTABLE_PRICE
        else [say("cutoff_price", plain, facts["positive"])]
    )


def sure_rows(facts: dict, say: Words) -> list[str]:
    in_use = (line for line in facts["coverages"] if line["in_use"])
    return [say("sure_rows", **line) if line["share"] else say("none_sure") for line in in_use]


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
    return [*lines, *cutoff_price(facts, say), *sure_rows(facts, say)]


def tables(facts: dict, say: Words) -> Document:
    is_long = len(facts["classes"]) > _LISTED_CLASSES
    document = [
        *(worst_table(facts, say) if is_long else class_table(facts["classes"], say)),
        *confusion(facts, say),
    ]
    if facts["beats_guessing"] is False:  # then the lines of the other tables differ by chance
        return document
    is_asked_for = facts["sure_from"] is not None or len(facts["classes"]) > _MATRIX_CLASSES
    return [*document, *cutoffs(facts, say), *(coverages(facts, say) if is_asked_for else [])]


def learned_from(facts: dict, say: Words) -> str:
    positive = "" if facts["positive"] is None else say("positive_is", facts["positive"])
    return say("learned_from", len(facts["labels"]), positive, **facts)


def about_model(facts: dict, say: Words) -> list[str]:
    lines = [say("model_line", **facts), say("calibrated" if facts["probabilities"] else "not_calibrated")]
    return [
        *lines,
        *(say(f"{name}_line", **facts) for name in ("cutoff", "sure_from") if facts[name] is not None),
    ]


def is_nearly_perfect(facts: dict) -> bool:
    return facts["balanced_accuracy"] >= _NEARLY_PERFECT


def _with_interval(entry: dict, name: str, say: Words) -> str:
    if entry[name] is None:
        return "-"
    return say(
        "with_interval", *(f"{100 * share:.1f}" for share in (entry[name], *entry[f"{name}_interval"])), "%"
    )


def groups(shown: list[dict], facts: dict, say: Words) -> Document:
    measures = ["accuracy"]
    shares = {"baseline": say("majority_baseline")}
    if facts["positive"] is not None:
        measures += ["recall", "precision"]
        shares = {"positive_share": say("head_truly", facts["positive"]), "flagged_share": say("head_share")}
    rows = [
        [
            group["group"],
            f"{group['rows']:,}",
            *(percent(group[name]) for name in shares),
            *(_with_interval(group, name, say) for name in measures),
        ]
        for group in shown
    ]
    findings = []
    for name in measures:
        below = [g["group"] for g in shown if g[name] is not None and g[f"{name}_interval"][1] < facts[name]]
        findings += [say("groups_below", say(name), percent(facts[name]), below)] if below else []
    header = [say("head_group"), say("head_rows"), *shares.values(), *map(say, measures)]
    return [say("groups_mean"), Grid(header, rows, wide=True), Lines(findings or [say("no_group_below")])]


def versus(found: dict, rows: int, say: Words) -> Document:
    def judged(entry: dict) -> str:
        low, high = entry["interval"]
        return say("clearly_higher" if low > 0 else "clearly_lower" if high < 0 else "within_chance")

    points = [100 * share for share in (found["difference"], *found["interval"])]
    lines = [f"{say('versus_accuracy', *points, **found)} {judged(found)}"]
    if auc := found["auc"]:
        lines.append(f"{say('versus_auc', *auc['interval'], **auc)} {judged(auc)}")
    lines.append(say("decisions_changed", found["changed"], rows, found["changed"] / rows))
    changes = found["changes"][:_CHANGES]
    cells = [
        [
            f"{c['old']} → {c['new']}",
            *(f"{c[name]:,}" for name in ("rows", "now_right", "now_wrong")),
            ", ".join(map(str, c["lines"])),
        ]
        for c in changes
    ]
    heads = "head_old_new", "head_rows", "head_now_right", "head_now_wrong", "head_first_lines"
    document: Document = [Lines(lines)]
    if changes:
        document.append(Grid(list(map(say, heads)), cells, (0, 4), wide=True))
    if len(changes) < len(found["changes"]):
        document.append(say("more_in_json", len(found["changes"]) - len(changes)))
    return document


def scorecard_total(facts: dict, say: Words) -> list[str]:
    card = facts["scorecard"]
    has_probabilities = card["unit"] == "log-odds"
    if len(card["outputs"]) > 1:
        lines = [say("total_of_many")]
        if has_probabilities:
            lines.append(say("softmax_of_totals"))
        return lines
    lines = [say("total_probability", facts["positive"])] if has_probabilities else []
    if facts["cutoff"] is not None:
        return [*lines, say("cutoff_line", **facts)]
    return [*lines, say("total_decides", facts["positive"], card["threshold"])]
