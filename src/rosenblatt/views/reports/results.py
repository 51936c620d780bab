"""What train, evaluate, inspect and compare say. Each takes the facts that ``--json`` prints."""

from collections import Counter
from typing import Any

from rosenblatt.views.render.document import Document, Grid, Lines, Title, percent
from rosenblatt.wording.words import Words

_MATRIX_CLASSES = 20
_LISTED_CLASSES = 50
_LISTED_COLUMNS = 100
_CONFUSIONS = 10
_LISTED_FOLDS = 10
_ALL_ROWS = 0.999
_SMALL_EFFECT = 0.01  # three decimals would not tell smaller ones apart
# How far ours may lag and still be enough, and the sentence for a larger gap.
_TOLERANCES = {"accuracy": 0.01, "auc": 0.01, "balanced_accuracy": 0.025}
_FAR_BEHIND = 0.05
_NEARLY_PERFECT = 0.98  # in balanced accuracy, which a missed rare class pulls down


def _number(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)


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
            _number(e["lift"], ".1f"),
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


def scores(facts: dict, say: Words) -> Document:
    return [
        Lines(headline(facts, say)),
        *class_table(facts["classes"], say),
        *confusion(facts, say),
        *cutoffs(facts, say),
    ]


def _kind(kind: str, say: Words) -> str:
    return say(f"kind_{kind.replace(' ', '_')}")


def _stop(facts: dict, say: Words) -> str:
    known = facts["stop_reason"] in ("converged", "stalled", "max_iter", "early_stopping")
    return say(
        "stop_line", say(f"stop_{facts['stop_reason']}", facts["epochs"]) if known else facts["stop_reason"]
    )


def training(facts: dict, say: Words) -> list[str]:
    positive = "" if facts["positive"] is None else say("positive_is", facts["positive"])
    lines = [say("learned_from", len(facts["labels"]), positive, **facts)]
    for kind in dict.fromkeys(column["kind"] for column in facts["columns"]):
        names = [column["name"] for column in facts["columns"] if column["kind"] == kind]
        lines.append(say("columns_line", _kind(kind, say).capitalize(), names))
    if facts["terms"] != "linear":
        lines.append(say(f"terms_{facts['terms']}", len(facts["pairs"])))
    return [*lines, _stop(facts, say)]


def trained(facts: dict, say: Words) -> Document:
    document = [Lines(training(facts, say)), *scores(facts, say)]
    if facts["suggests_terms"] and facts["balanced_accuracy"] < _NEARLY_PERFECT:
        document.append(say("try_terms"))
    return document


def effects(facts: dict, top: int, say: Words) -> Document:
    entries = facts["effects"][: top or None]
    if not entries:
        return []
    form = ",.3f" if entries[0]["mean_effect"] >= _SMALL_EFFECT else ".2e"
    rows = [[" & ".join(entry["columns"]), format(entry["mean_effect"], form)] for entry in entries]
    shades = {
        (n, 1): entry["mean_effect"] / (entries[0]["mean_effect"] or 1) for n, entry in enumerate(entries)
    }
    unit = say("in_log_odds" if facts["effects_in"] == "log-odds" else "in_score")
    grid = Grid([say("head_column"), say("head_effect")], rows, shades=shades)
    text = say("effects_line", unit)
    if len(entries) < len(facts["effects"]):
        text += " " + say("strongest_of", len(entries), len(facts["effects"]))
    return [text, grid]


def weights(table: dict, say: Words) -> Document:
    entries = table["weights"]
    header, rows = (
        [say("head_feature"), say("head_weight")],
        [[say.feature(e["feature"], e["column"]), f"{e['weight']:+.4g}"] for e in entries],
    )
    units = any(entry["per_unit"] is not None for entry in entries)
    if units:
        header.append(say("head_per_unit"))
        for row, entry in zip(rows, entries):
            row.append(" " if entry["per_unit"] is None else f"{entry['per_unit']:+.4g}")
    # Orange raises the score, as in the figures.
    shades = {(n, 1): -entry["weight"] / abs(entries[0]["weight"]) for n, entry in enumerate(entries)}
    return [
        say("weights_in_units" if units else "weights_line", len(entries), **table),
        Grid(header, rows, shades=shades),
    ]


def inspection(facts: dict, top: int, say: Words) -> Document:
    settings = ", ".join(f"{name}={value}" for name, value in facts["settings"].items())
    lines = [
        say("model_line", **facts),
        say("settings_line", settings),
        _stop(facts, say),
        say("calibrated" if facts["probabilities"] else "not_calibrated"),
    ]
    if facts["cutoff"] is not None:
        lines.append(say("cutoff_line", **facts))
    if facts["index_base"] is not None:
        lines.append(say("index_base_line", facts["index_base"]))
    document: Document = [Lines(lines)]
    if columns := facts["columns"]:
        rows = [
            [c["name"], _kind(c["kind"], say), f"{c['features']:,}", say.message(c["detail"])]
            for c in columns
        ]
        header = list(map(say, ("head_column", "head_read_as", "head_features", "head_detail")))
        document.append(Grid(header, rows[:_LISTED_COLUMNS], (0, 1, 3)))
        if len(rows) > _LISTED_COLUMNS:
            document.append(say("more_in_json", len(rows) - _LISTED_COLUMNS))
    document += effects(facts, top, say)
    if facts["terms"] == "linear":  # the weight of one knot says nothing
        document += [block for table in facts["weights"] for block in weights(table, say)]
    return document


def verdict(ran: list[dict], say: Words) -> str:
    """Accuracy alone hides a rare class, so ours must also keep up in AUC and in balanced accuracy."""
    measures = [name for name in _TOLERANCES if all(learner[name] is not None for learner in ran)]
    best = {name: max(ran, key=lambda learner: learner[name]) for name in measures}

    def excess(learner: dict, name: str) -> float:
        allowed = _TOLERANCES[name]
        if name == "accuracy":
            allowed = max(allowed, min(best[name]["spread"], learner["spread"]))
        return (best[name][name] - learner[name]) / allowed

    ours = min(
        (learner for learner in ran if learner["ours"]),
        key=lambda learner: (max(1, *(excess(learner, name) for name in measures)), -learner["accuracy"]),
    )
    name = max(measures, key=lambda name: excess(ours, name))
    if excess(ours, name) <= 1:
        text = say("enough", ours["name"], 100 * (best["accuracy"]["accuracy"] - ours["accuracy"]))
    else:
        text = say(f"behind_in_{name}", best[name]["name"], ours["name"], best[name][name], ours[name])
    linear = max((learner["accuracy"] for learner in ran if learner["linear"]), default=1)
    return f"{text} {say('not_straight')}" if best["accuracy"]["accuracy"] - linear > _FAR_BEHIND else text


def _learner_row(learner: dict, say: Words) -> list[Any]:
    if learner["skipped"]:
        return [say.message(learner["name"]), say("skipped"), *["-"] * 5]
    return [
        say.message(learner["name"]),
        percent(learner["accuracy"]),
        f"± {100 * learner['spread']:.1f}",
        percent(learner["balanced_accuracy"]),
        _number(learner["auc"]),
        _number(learner["log_loss"]),
        f"{1000 * learner['fit_seconds']:,.1f} ms",
    ]


def comparison(facts: dict, say: Words) -> Document:
    learners = facts["learners"]
    ran = [learner for learner in learners if not learner["skipped"]]
    header = ["head_learner", "accuracy", "head_spread", "head_balanced", "auc", "log_loss", "head_time"]
    best = learners.index(max(ran, key=lambda learner: learner["accuracy"]))
    ways = ("name", "training", "loss", "output", "not_separable")
    return [
        say("compared_on", **facts),
        Grid(
            list(map(say, header)),
            [_learner_row(learner, say) for learner in learners],
            marked=[best],
            wide=True,
        ),
        verdict(ran, say),
        Title(say("how_each_learns")),
        Grid(
            [say(f"head_{name}") for name in ("learner", *ways[1:])],
            [[say.message(learner[name]) for name in ways] for learner in learners],
            range(len(ways)),
            wide=True,
        ),
    ]
