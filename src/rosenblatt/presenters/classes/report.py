"""The parts of a report that are for classes only."""

import re

from rich.cells import cell_len

from rosenblatt.display.document import Cards, Document, Figure, Figures, Foldout, Title, percent
from rosenblatt.presenters.classes import results
from rosenblatt.presenters.classes.charts import CURVE_CLASSES, calibration, precision_recall
from rosenblatt.reports import charts
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

_MATRIX_CLASSES, _MATRIX_CHARACTERS = 5, 26  # more would not fit on a phone
_FEW_CLASSES = 5
_LISTED_CLASSES = 1_000
_BUDGET = 0.1  # the share of rows that the opening speaks of
_EXAMPLE_ROWS = 1_000


def _of_positive(facts: dict) -> dict | None:
    entries = (entry for entry in facts["classes"] if entry["label"] == facts["positive"] and entry["rows"])
    return next(entries, None)


def _budget(facts: dict) -> dict | None:
    return min(facts["budgets"], key=lambda line: abs(line["share"] - _BUDGET), default=None)


def _is_many(facts: dict) -> bool:
    return len(facts["classes"]) > _FEW_CLASSES


def summary(facts: dict, say: Words) -> list[str]:
    """Return the verdict, and then the sentences that back it."""
    if facts["scored_on"].kind == "on_training":
        return [say("verdict_unknown"), say("on_training_means")]
    right = say("right_for", **facts)
    if not facts["beats_guessing"]:
        return [say("verdict_unknown" if facts["beats_guessing"] is None else "verdict_no_better"), right]
    sentences = [say("verdict_better" if facts["beats_baseline"] else "verdict_ranks"), right]
    sentences += results.cutoff_price(facts, say)
    if (positive := _of_positive(facts)) and positive["precision"] is not None:
        sentences.append(say("finds", **positive))
    if budget := _budget(facts):
        sentences.append(say("top_rows_are", facts["positive"], facts["positive_share"], **budget))
    sentences += results.sure_rows(facts, say)
    if facts["positive"] is None and (worst := results.worst_classes(facts)[0])["f1"] < 1:
        sentences.append(say("weakest_class", **worst))
    return sentences


def cards(facts: dict, say: Words) -> Cards:
    low, high = facts["accuracy_interval"]
    is_flattered = facts["scored_on"].kind == "on_training"
    meaning = say("accuracy_on_training") if is_flattered else say("accuracy_means", low, high)
    cards = [
        (say("accuracy"), percent(facts["accuracy"]), meaning),
        (say("majority_baseline"), percent(facts["baseline"]), say("always", facts["baseline_label"])),
    ]
    if positive := _of_positive(facts):
        name = positive["label"]
        cards.append(
            (say("recall"), percent(positive["recall"]), say("recall_means", name, positive["rows"]))
        )
        cards.append((say("precision"), percent(positive["precision"]), say("precision_means", name)))
    else:
        cards.append((say("balanced_accuracy"), percent(facts["balanced_accuracy"]), say("balanced_means")))
    return Cards(cards)


def colours(facts: dict) -> list[int]:
    """Return the number of each output's colour. The weakest classes are drawn most, and come first."""
    if facts["positive"] is not None:
        return [0]
    places = {entry["label"]: n for n, entry in enumerate(results.worst_classes(facts))}
    return [places.setdefault(entry["label"], len(places)) for entry in facts["classes"]]


def _confusion(facts: dict, say: Words) -> Document:
    heads = sum(max(map(cell_len, re.split("[ -]", entry["label"]))) for entry in facts["classes"])
    fits = heads <= _MATRIX_CHARACTERS and len(facts["classes"]) <= _MATRIX_CLASSES
    table = results.confusion(facts, say, _MATRIX_CLASSES if fits else 0)
    return [say("matrix_means"), *table] if fits and table else table


def decisions(facts: dict, say: Words) -> Document:
    """Return the sections that come before the columns: what a reader has to decide on."""
    document: Document = []
    if budget := _budget(facts):
        document += [
            Title(say("whom_to_pick")),
            say("budgets_mean", facts["positive"], facts["positive_share"]),
            results.flagging_table(facts["budgets"], facts, say),
            say(
                "budget_example",
                facts["positive"],
                *(
                    round(_EXAMPLE_ROWS * budget["share"] * part)
                    for part in (1, budget["precision"], facts["positive_share"])
                ),
                _EXAMPLE_ROWS,
            ),
            say("apply_budget", share=f"{budget['share']:.2g}"),
        ]
        if table := results.cutoffs(facts, say):
            document.append(Foldout(say("by_round_cutoffs"), table))
    if _is_many(facts):
        document += [Title(say("where_wrong")), say("class_scores_mean")]
        document += [*results.worst_table(facts, say), *_confusion(facts, say)]
    if table := results.coverages(facts, say):
        document += [Title(say("when_to_ask")), *table]
    return document


def scores(facts: dict, evaluation: Evaluation, say: Words) -> Document:
    table = results.class_table(facts["classes"], say, most=_LISTED_CLASSES)
    task = evaluation.task
    if _is_many(facts) and facts["beats_guessing"] is not False:
        tables: Document = [Foldout(say("all_classes", len(facts["classes"])), table)]
    else:
        tables = [say("class_scores_mean"), *table, *_confusion(facts, say)]
    known = facts["classes"][: task.strata]
    drawn = results.worst_classes({"classes": known})[:CURVE_CLASSES]
    if facts["positive"] is not None:
        drawn = [entry for entry in drawn if entry["label"] == facts["positive"]]
    figures = []
    if drawn:
        caption = say("curves_mean")
        if task.strata > CURVE_CLASSES:
            caption += " " + say("curves_cut", len(drawn), task.strata)
        picture = precision_recall(
            evaluation, {known.index(entry): entry for entry in drawn}, colours(facts), say
        )
        figures.append(Figure(say("precision_and_recall"), picture, caption))
    if task.is_calibrated:
        figures.append(Figure(say("calibration"), calibration(evaluation, say), say("calibration_means")))
    return [Title(say("by_class")), *tables, Figures(figures)]


def learning(losses: list[float], errors: list[float], counts_updates: bool, say: Words) -> Figure:
    series = {
        say("rows_updated" if counts_updates else "cost_per_row"): losses,
        say("held_out_error"): errors,
    }
    return charts.learning(series, counts_updates, say)


def glossary(facts: dict, say: Words) -> list[str]:
    meanings = {"auc": "auc_means", "log_loss": "log_loss_means"}
    return [say("interval_means"), *(say(text) for name, text in meanings.items() if facts[name] is not None)]


def mistakes_intro(count: int, say: Words) -> str:
    return say("class_mistakes", count)


def kind_title(mistake: Mistake, evaluation: Evaluation, say: Words) -> str:
    true, predicted = map(evaluation.tally.spelling, (mistake.truth, mistake.predicted))
    return say("mistaken_for", true, predicted, evaluation.kinds[mistake.kind])


def about_mistake(mistake: Mistake, evaluation: Evaluation, say: Words) -> dict[str, str]:
    """With two classes the probability is the positive one's, as in ``predict``."""
    if mistake.probability is None:
        return {}
    name = evaluation.tally.spelling(mistake.predicted)
    probability = mistake.probability
    task = evaluation.task
    if name not in task.output_names:
        name = task.output_names[0]
        probability = 1 - probability
    return {
        say("head_probability") if task.outputs > 1 else say("probability_of", name): percent(probability)
    }
