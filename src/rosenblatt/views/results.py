"""What train, evaluate, inspect and compare say. Each takes the dict that ``--json`` prints."""

from collections import Counter
from typing import Any

from rosenblatt.views.document import Document, Grid, Lines, Title, percent
from rosenblatt.views.words import counted

_MATRIX_CLASSES = 20
_LISTED_CLASSES = 50
_STOPS = {
    "converged": "converged: epoch {epochs:,} made no update",
    "stalled": "stalled after {epochs:,} epochs: updates no longer fell, so the classes probably overlap",
    "max_iter": "epoch {epochs:,} was the last (--epochs)",
    "early_stopping": "the held-out score stopped rising, after {epochs:,} epochs",
}


def class_table(classes: list[dict], what: str = "class", count: str = "rows") -> Document:
    shown = (
        classes
        if len(classes) <= _LISTED_CLASSES
        else sorted(classes, key=lambda c: -c[count])[:_LISTED_CLASSES]
    )
    rows = [
        [c["label"], *(percent(c[key]) for key in ("precision", "recall", "f1")), f"{c[count]:,}"]
        for c in shown
    ]
    more = [f"{len(classes) - len(shown):,} rarer ones are left out; --json has all."] * (
        len(shown) < len(classes)
    )
    return [Grid([what, "precision", "recall", "F1", count], rows), *more]


def _confusion(scores: dict) -> Document:
    names, matrix = [entry["label"] for entry in scores["classes"]], scores["confusion"]
    if matrix is None:
        return []
    cells = {(a, b): n for a, row in enumerate(matrix) for b, n in enumerate(row) if n}
    if len(names) > _MATRIX_CLASSES:
        worst = Counter({pair: n for pair, n in cells.items() if pair[0] != pair[1]}).most_common(10)
        return [
            Grid(
                ["true", "predicted", "rows"], [[names[a], names[b], f"{n:,}"] for (a, b), n in worst], (0, 1)
            )
        ]
    shades = {(a, b + 1): (1 if a == b else -1) * n / sum(matrix[a]) for (a, b), n in cells.items()}
    rows = [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, matrix)]
    return [Grid(["true \\ predicted", *names], rows, shades=shades)]


def scores(result: dict) -> Document:
    lines = [
        f"Accuracy {result['accuracy']:.2%} on {result['scored_on']}, against a majority baseline of "
        f"{result['baseline']:.2%} (always {result['baseline_label']})."
    ]
    if cv := result.get("cv"):
        each = ", ".join(map(percent, cv["accuracies"][:10])) + ", ..." * (cv["folds"] > 10)
        lines.append(
            f"Cross-validation: {cv['accuracy']:.2%} ± {cv['spread']:.2%} over {cv['folds']} folds ({each})."
        )
    if result["log_loss"] is not None:
        lines.append(f"Log loss of the probabilities: {result['log_loss']:.3f}.")
    return [Lines(lines), *class_table(result["classes"]), *_confusion(result)]


def _columns(columns: list[dict]) -> list[str]:
    lines = []
    for kind in dict.fromkeys(column["kind"] for column in columns):
        names = [column["name"] for column in columns if column["kind"] == kind]
        more = f" and {len(names) - 12:,} more" * (len(names) > 12)
        lines.append(f"{kind.capitalize()}: {', '.join(names[:12])}{more}.")
    return lines


def _stop(model: dict) -> str:
    return f"Stopped: {_STOPS.get(model['stop_reason'], model['stop_reason']).format(**model)}."


def training(result: dict) -> list[str]:
    positive = f" (positive: {result['positive']})" if result["positive"] is not None else ""
    return [
        f"{result['algorithm']} learned from {counted(result['training_rows'], 'row')}: "
        f"{counted(result['features'], 'feature')}, {len(result['labels']):,} classes{positive}.",
        *_columns(result["columns"]),
        _stop(result),
    ]


def trained(result: dict) -> Document:
    return [Lines(training(result)), *scores(result)]


def weights(tables: list[dict]) -> Document:
    document: Document = []
    for table in tables:
        entries = table["weights"]
        units = any(entry["per_unit"] is not None for entry in entries)
        rows = [
            [
                e["feature"],
                f"{e['weight']:+.4g}",
                *[" " if e["per_unit"] is None else f"{e['per_unit']:+.4g}"] * units,
            ]
            for e in entries
        ]
        shades = {(n, 1): entry["weight"] / abs(entries[0]["weight"]) for n, entry in enumerate(entries)}
        document += [
            f"Weights for {table['label']}: the {len(entries):,} strongest of {table['nonzero']:,}. "
            f"Bias {table['bias']:+.4g}{', in original units' * units}.",
            Grid(["feature", "weight", *["per original unit"] * units], rows, shades=shades),
        ]
    return document


def settings(values: dict[str, Any]) -> str:
    return "Settings: " + ", ".join(f"{name}={value}" for name, value in values.items()) + "."


def inspection(model: dict) -> Document:
    labels = ", ".join(model["labels"][:20]) + ", ..." * (len(model["labels"]) > 20)
    lines = [
        f"{model['algorithm']} with {counted(model['features'], 'feature')}. Classes: {labels}.",
        settings(model["settings"]),
        _stop(model),
        "Probabilities: " + ("calibrated on held-out rows." if model["probabilities"] else "none."),
    ]
    if model["index_base"] is not None:
        lines.append(f"LIBSVM indices count from {model['index_base']}.")
    rows = [[c["name"], c["kind"], f"{c['features']:,}", c["detail"]] for c in model["columns"]]
    schema = [Grid(["column", "read as", "features", "detail"], rows[:100], (0, 1, 3))] * bool(rows)
    return [Lines(lines), *schema, *weights(model["weights"])]


def comparison(result: dict) -> Document:
    learners = result["learners"]
    ran = [learner for learner in learners if not learner["skipped"]]
    best = max(ran, key=lambda learner: learner["accuracy"])
    ours = max(
        (learner for learner in ran if "perceptron" in learner["name"]), key=lambda entry: entry["accuracy"]
    )
    gap = best["accuracy"] - ours["accuracy"]
    if gap <= max(0.01, min(best["spread"], ours["spread"])):
        verdict = (
            f"A perceptron is enough here: the {ours['name']} is within {100 * gap:.1f} points of the best."
        )
    else:
        linear = max(learner["accuracy"] for learner in ran if learner["linear"])
        cause = " No linear model comes close: the boundary is not straight." * (
            best["accuracy"] - linear > 0.05
        )
        winner = best["name"][0].upper() + best["name"][1:]
        verdict = f"{winner} beats the best perceptron by {100 * gap:.1f} points.{cause}"
    rows = [
        [e["name"], "skipped", "-", "-"]
        if e["skipped"]
        else [
            e["name"],
            percent(e["accuracy"]),
            f"± {100 * e['spread']:.1f}",
            f"{1000 * e['fit_seconds']:,.1f} ms",
        ]
        for e in learners
    ]
    ways = [
        [entry[key] for key in ("name", "training", "loss", "output", "not_separable")] for entry in learners
    ]
    return [
        f"{counted(result['rows'], 'row')}, scored on {result['scored_on']}. "
        f"Majority baseline: {percent(result['baseline'])}.",
        Grid(["learner", "accuracy", "spread", "fit time"], rows, marked=[learners.index(best)]),
        verdict,
        Title("How each learns"),
        Grid(["learner", "training", "loss", "output", "if not separable"], ways, range(5)),
    ]
