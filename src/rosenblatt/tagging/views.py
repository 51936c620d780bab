"""The results of the tagger's commands as documents. Each function takes what ``--json`` prints."""

from rosenblatt.display.document import Document, Grid, Lines, percent
from rosenblatt.presenters.classes.results import class_table
from rosenblatt.wording.words import Words


def _precise(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def _before_and_after(before: dict, after: dict, say: Words) -> Grid:
    rows = [[say("tagger_accuracy"), _precise(before["accuracy"]), _precise(after["accuracy"])]]
    if before["f1"] is not None and after["f1"] is not None:
        for measure in ("f1", "precision", "recall"):
            rows.append([say(f"entity_{measure}"), _precise(before[measure]), _precise(after[measure])])
        rows.append(
            [say("entities_predicted"), *(f"{side['entities']['predicted']:,}" for side in (before, after))]
        )
    return Grid(["", say("tagger_before"), say("tagger_after")], rows)


def learned(result: dict, dev: str | None, say: Words) -> Document:
    went_on = "dev_before" in result
    document: Document = [say("tagger_went_on" if went_on else "tagger_learned", **result)]
    if dev and went_on:
        document += [
            say("tagger_dev_table", file=dev),
            _before_and_after(result["dev_before"], result["dev"], say),
        ]
    elif dev:
        kind = "tagger_dev_accuracy" if result["dev"]["f1"] is None else "tagger_dev_f1"
        document.append(say(kind, file=dev, **result["dev"]))
    return document


def scores(result: dict, say: Words) -> Document:
    lines = [say("tagger_score", **result)]
    if result["unseen_tokens"]:
        lines.append(say("tagger_unseen", **result))
    document: Document = [Lines(lines)]
    if result["f1"] is not None:
        shares = {name: percent(result[name]) for name in ("precision", "recall")}
        lines.append(say("entity_scores", f1=result["f1"], scoring=result["scoring"], **shares))
        lines += [say("entity_counts", **result["entities"]), say("entity_errors", **result["errors"])]
        document += class_table(result["types"], say, "type", "entities")
    document += class_table(result["tags"], say, "tag", "tokens")
    if rows := [[pair["true"], pair["predicted"], f"{pair['tokens']:,}"] for pair in result["confusions"]]:
        header = [say("head_true"), say("head_predicted"), say("head_tokens")]
        document += [say("tagger_confusions"), Grid(header, rows, (0, 1))]
    return document


def raw_scores(result: dict, say: Words) -> Document:
    rows = [
        [
            say(f"unit_{name}"),
            *(f"{unit[key] or 0:.2%}" for key in ("precision", "recall", "f1")),
            f"{unit['gold']:,}",
        ]
        for name, unit in result.items()
        if isinstance(unit, dict)
    ]
    header = ["", say("precision"), say("recall"), "F1", say("head_true")]
    return [say(f"raw_split_{result['splitting']}"), Grid(header, rows)]


def inspection(model: dict, say: Words | None = None) -> Document:
    say = say or Words(None)
    kind = "tagger_summary" if model["algorithm"] == "Tagger" else "tagger_summary_nltk"
    lines = [say(kind, tags=len(model["labels"]), features=model["features"])]
    if model["scheme"]:
        lines.append(say("tagger_scheme", scheme=model["scheme"]))
    lines.append(say("tagger_can_go_on" if model["can_go_on"] else "tagger_cannot_go_on"))
    lines.append(say(f"tagger_splits_{model['splitting']}"))
    if model["lexicon_entries"]:
        lines.append(say("tagger_lexicon", phrases=model["lexicon_entries"]))
    if model["vectors"]:
        lines.append(say("tagger_vectors", **model["vectors"]))
    if model["templates"]:
        lines.append(say("tagger_templates", templates=", ".join(model["templates"])))
    rows = [
        [tag["label"], e["feature"], f"{e['weight']:+.4g}"]
        for tag in model["weights"]
        for e in tag["weights"]
    ]
    return [Lines(lines), Grid([say("head_tag"), say("head_feature"), say("head_weight")], rows, (0, 1))]
