"""The results of the tagger's commands as documents. Each function takes what ``--json`` prints."""

from rosenblatt.views.render.document import Document, Grid, Lines, percent
from rosenblatt.views.reports.class_results import class_table
from rosenblatt.wording.words import Words, counted


def learned(counts: dict, dev: str | None) -> Document:
    amounts = (counted(counts[f"{noun}s"], noun) for noun in ("tag", "token", "sentence", "epoch"))
    text = "Learned {} from {} in {}, in {}.".format(*amounts)
    if dev:
        scores = counts["dev"]
        merit = "" if scores["f1"] is None else f"entity F1 {scores['f1']:.2%}, "
        text += f" On {dev}, which chose the epoch: {merit}accuracy {scores['accuracy']:.2%}."
    return [text]


def scores(result: dict) -> Document:
    lines = [
        f"Accuracy {result['accuracy']:.2%} on {counted(result['tokens'], 'token')} "
        f"in {counted(result['sentences'], 'sentence')}."
    ]
    if result["unseen_tokens"]:
        lines.append(
            f"On the {counted(result['unseen_tokens'], 'token')} of unseen words: "
            f"{result['unseen_accuracy']:.2%}."
        )
    document: Document = [Lines(lines)]
    if result["f1"] is not None:
        counts = ", ".join(f"{count:,} {name}" for name, count in result["entities"].items())
        lines.append(
            f"Entities ({result['scoring']}): F1 {result['f1']:.2%}, "
            f"precision {percent(result['precision'])}, recall {percent(result['recall'])}; {counts}."
        )
        errors = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in result["errors"].items())
        lines.append(f"Errors: {errors}.")
        document += class_table(result["types"], Words("en"), "type", "entities")
    rows = [[pair["true"], pair["predicted"], f"{pair['tokens']:,}"] for pair in result["confusions"]]
    document += class_table(result["tags"], Words("en"), "tag", "tokens")
    if rows:
        document += ["The commonest confusions:", Grid(["true", "predicted", "tokens"], rows, (0, 1))]
    return document


def raw_scores(result: dict) -> Document:
    rows = [
        [
            name,
            *(f"{unit[measure] or 0:.2%}" for measure in ("precision", "recall", "f1")),
            f"{unit['gold']:,}",
        ]
        for name, unit in result.items()
        if isinstance(unit, dict)
    ]
    how = "as the model learned to" if result["splitting"] == "learned" else "by rules"
    return [f"From raw text, split {how}:", Grid(["", "precision", "recall", "F1", "true"], rows, (0,))]


def inspection(model: dict) -> Document:
    scheme = f", in {model['scheme']}" if model["scheme"] else ""
    lines = [
        f"{model['algorithm']} with {counted(len(model['labels']), 'tag')}{scheme} "
        f"and {counted(model['features'], 'feature')}.",
        "It can go on training." if model["can_go_on"] else "It has no training state.",
        f"It splits raw text {'as its corpus does' if model['splitting'] == 'learned' else 'by rules'}.",
    ]
    if model["lexicon_entries"]:
        lines.append(f"It keeps a lexicon of {counted(model['lexicon_entries'], 'phrase')}.")
    if model["templates"]:
        lines.append(f"Templates: {', '.join(model['templates'])}.")
    rows = [
        [tag["label"], e["feature"], f"{e['weight']:+.4g}"]
        for tag in model["weights"]
        for e in tag["weights"]
    ]
    return [Lines(lines), Grid(["tag", "feature", "weight"], rows, (0, 1))]
