"""What is said of a model without any rows: in the report of ``inspect``, and in a notebook."""

from rosenblatt.display.document import Document, Lines, Summary, amount
from rosenblatt.model import description
from rosenblatt.model.model import Model
from rosenblatt.reports import results
from rosenblatt.wording.words import Words

_LEADING_TERMS = 3
_TERMS_IN_NOTEBOOK = 10


def facts_of(model: Model) -> dict:
    """Return a model's settings, columns and effects, with the column that it predicts and its score."""
    return {**description.describe(model), **description.effects(model), **description.origin(model)}


def _score_lines(score: dict | None, say: Words) -> list[str]:
    """Return the sentences on how well a model scored in training, given ``facts["score"]``."""
    if score is None:
        return [say("score_not_kept")]
    rows = say("on_training" if score["on_training_rows"] else "on_unseen_rows", rows=score["rows"])
    lines = []
    if {"mae", "baseline_mae"} <= score.keys():
        errors = (amount(score["mae"]), amount(score["baseline_mae"]))
        rule = score["baseline_rule"]
        if rule:
            lines.append(say("kept_mae_cycle", rows, *errors, baseline=say(f"baseline_{rule}")))
        else:
            lines.append(say("kept_mae", rows, *errors))
    elif {"f1_micro", "f1_macro"} <= score.keys():
        lines.append(say("kept_f1", rows, score["f1_micro"], score["f1_macro"]))
    elif {"accuracy", "baseline"} <= score.keys():
        lines.append(say("kept_accuracy", rows, score["accuracy"], score["baseline"]))
    if score["on_training_rows"]:
        lines.append(say("on_training_means"))
    if score["no_better_than_guessing"]:
        lines.append(say("verdict_no_better"))
    return lines


def opening(facts: dict, say: Words) -> list[str]:
    """Return the sentences that say what a model predicts, and how well it scored."""
    lines = _score_lines(facts["score"], say)
    if facts["predicts"]:
        lines.insert(0, say("predicts", facts["predicts"]))
    return lines


def summary(facts: dict, say: Words) -> Summary:
    """Return the top of a saved model's report: its ``opening``, and the columns that matter most."""
    blocks = opening(facts, say)
    leading = [" & ".join(entry["columns"]) for entry in facts["effects"][:_LEADING_TERMS]]
    is_chance = facts["score"] and facts["score"]["no_better_than_guessing"]
    if len(facts["effects"]) > _LEADING_TERMS and not is_chance:
        blocks.append(say("matter_most", leading))
    return Summary(blocks)


def overview(model: Model, say: Words) -> Document:
    """Return what a notebook shows of a fitted model: what it is, any score, and its strongest columns."""
    facts = facts_of(model)
    lines = results.about_model(facts, say)
    if facts["score"]:
        lines += _score_lines(facts["score"], say)
    return [Lines(lines), *results.effects(facts, _TERMS_IN_NOTEBOOK, say)]
