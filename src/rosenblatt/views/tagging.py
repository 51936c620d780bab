"""What the tagger's commands say. Each takes the dict that ``--json`` prints."""

from rosenblatt.views.document import Document, Grid, Lines, percent
from rosenblatt.views.results import class_table
from rosenblatt.views.words import Words, counted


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
        document += class_table(result["types"], Words("en"), "type", "entities")
    rows = [[pair["true"], pair["predicted"], f"{pair['tokens']:,}"] for pair in result["confusions"]]
    confusions = ["The commonest confusions:", Grid(["true", "predicted", "tokens"], rows, (0, 1))] * bool(
        rows
    )
    return [*document, *class_table(result["tags"], Words("en"), "tag", "tokens"), *confusions]


def inspection(model: dict) -> Document:
    scheme = f", in {model['scheme']}" if model["scheme"] else ""
    lines = [
        f"{model['algorithm']} with {counted(len(model['labels']), 'tag')}{scheme} "
        f"and {counted(model['features'], 'feature')}.",
        "It can go on training." if model["can_go_on"] else "It has no training state.",
        *[f"Templates: {', '.join(model['templates'])}."] * bool(model["templates"]),
    ]
    rows = [
        [tag["label"], e["feature"], f"{e['weight']:+.4g}"]
        for tag in model["weights"]
        for e in tag["weights"]
    ]
    return [Lines(lines), Grid(["tag", "feature", "weight"], rows, (0, 1))]
