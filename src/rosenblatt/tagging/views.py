"""The results of the tagger's commands as documents. Each function takes what ``--json`` prints."""

from rosenblatt.display.document import Document, Grid, Lines, percent
from rosenblatt.presenters.classes.by_class import class_table
from rosenblatt.wording.words import Words

_TWO_TEXT_COLUMNS = (0, 1)  # the columns of a grid that are aligned left


def _precise_percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


def _before_and_after(before: dict, after: dict, say: Words) -> Grid:
    """Return a table of a tagger's scores on the dev corpus, before and after further training."""

    def row(heading: str, measure: str) -> list[str]:
        return [heading, _precise_percent(before[measure]), _precise_percent(after[measure])]

    rows = [row(say("tagger_accuracy"), "accuracy")]
    if before["f1"] is not None and after["f1"] is not None:
        for measure in ("f1", "precision", "recall"):
            rows.append(row(say(f"entity_{measure}"), measure))
        entity_counts = [f"{scores['entities']['predicted']:,}" for scores in (before, after)]
        rows.append([say("entities_predicted"), *entity_counts])
    return Grid(["", say("tagger_before"), say("tagger_after")], rows)


def training_summary(result: dict, dev_path: str | None, say: Words) -> Document:
    """Return what ``tagger train`` prints: how much was learned, and the scores on any dev corpus."""
    if "dev_before" in result:  # a saved model was trained further
        document: Document = [say("tagger_went_on", **result)]
        if dev_path:
            document.append(say("tagger_dev_table", file=dev_path))
            document.append(_before_and_after(result["dev_before"], result["dev"], say))
        return document
    document = [say("tagger_learned", **result)]
    if dev_path:
        sentence = "tagger_dev_accuracy" if result["dev"]["f1"] is None else "tagger_dev_f1"
        document.append(say(sentence, file=dev_path, **result["dev"]))
    return document


def _entity_lines(result: dict, say: Words) -> list[str]:
    """Return the sentences that give the entities' F1, their counts and the kinds of error."""
    precision = percent(result["precision"])
    recall = percent(result["recall"])
    return [
        say("entity_scores", f1=result["f1"], scoring=result["scoring"], precision=precision, recall=recall),
        say("entity_counts", **result["entities"]),
        say("entity_errors", **result["errors"]),
    ]


def scores(result: dict, say: Words) -> Document:
    """Return what ``tagger evaluate`` and ``tagger score`` print: overall scores, and tables by tag."""
    has_entities = result["f1"] is not None
    lines = [say("tagger_score", **result)]
    if result["unseen_tokens"]:
        lines.append(say("tagger_unseen", **result))
    if has_entities:
        lines += _entity_lines(result, say)

    document: Document = [Lines(lines)]
    if has_entities:
        document += class_table(result["types"], say, "type", "entities")
    document += class_table(result["tags"], say, "tag", "tokens")
    if result["confusions"]:
        header = [say("head_true"), say("head_predicted"), say("head_tokens")]
        rows = [[pair["true"], pair["predicted"], f"{pair['tokens']:,}"] for pair in result["confusions"]]
        document += [say("tagger_confusions"), Grid(header, rows, _TWO_TEXT_COLUMNS)]
    return document


def raw_scores(result: dict, say: Words) -> Document:
    """Return what ``tagger evaluate --raw`` prints: a row each for tokens, sentences, tags and entities."""
    rows = []
    for unit in ("tokens", "sentences", "tags", "entities"):
        if unit in result:
            shares = [f"{result[unit][measure] or 0:.2%}" for measure in ("precision", "recall", "f1")]
            rows.append([say(f"unit_{unit}"), *shares, f"{result[unit]['gold']:,}"])
    header = ["", say("precision"), say("recall"), "F1", say("head_true")]
    return [say(f"raw_split_{result['splitting']}"), Grid(header, rows)]


def inspection(description: dict, say: Words) -> Document:
    """Return what ``inspect`` prints for a tagger: its settings, and each tag's strongest features."""
    summary = "tagger_summary" if description["algorithm"] == "Tagger" else "tagger_summary_nltk"
    lines = [say(summary, tags=len(description["labels"]), features=description["features"])]
    if description["scheme"]:
        lines.append(say("tagger_scheme", scheme=description["scheme"]))
    if description["can_go_on"]:
        lines.append(say("tagger_can_go_on"))
    else:
        lines.append(say("tagger_cannot_go_on"))
    lines.append(say(f"tagger_splits_{description['splitting']}"))
    if description["lexicon_entries"]:
        lines.append(say("tagger_lexicon", phrases=description["lexicon_entries"]))
    if description["vectors"]:
        lines.append(say("tagger_vectors", **description["vectors"]))
    if description["templates"]:
        lines.append(say("tagger_templates", templates=", ".join(description["templates"])))

    rows = []
    for tag in description["weights"]:
        for feature in tag["weights"]:
            rows.append([tag["label"], feature["feature"], f"{feature['weight']:+.4g}"])
    header = [say("head_tag"), say("head_feature"), say("head_weight")]
    return [Lines(lines), Grid(header, rows, _TWO_TEXT_COLUMNS)]
