"""The parts of an HTML report that are particular to a classifier. It follows ``parts.Report``."""

import re

from rich.cells import cell_len

from rosenblatt.display.document import Cards, Document, Figure, Figures, Foldout, Title, percent
from rosenblatt.presenters.classes import by_class, cutoffs
from rosenblatt.presenters.classes.charts import CURVE_CLASSES, calibration, precision_recall
from rosenblatt.reports import charts
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

# A confusion matrix with more classes, or with wider headings, would not fit on a phone.
_MATRIX_CLASSES = 5
_MATRIX_CHARACTERS = 26
_FEW_CLASSES = 5  # with more, the worst classes get a section, and the full table is folded away
_LISTED_CLASSES = 1_000
_EXAMPLE_SHARE = 0.1  # the report's example picks this share of the rows, the likeliest positives


def _positive_entry(facts: dict) -> dict | None:
    """Return the positive class's entry in ``facts["classes"]``, or None if it has no scored rows."""
    for entry in facts["classes"]:
        if entry["label"] == facts["positive"] and entry["rows"]:
            return entry
    return None


def _example_budget(facts: dict) -> dict | None:
    """Return the line of ``facts["budgets"]`` that flags about a tenth of the rows, if there are budgets."""
    return min(facts["budgets"], key=lambda line: abs(line["share"] - _EXAMPLE_SHARE), default=None)


def _has_many_classes(facts: dict) -> bool:
    return len(facts["classes"]) > _FEW_CLASSES


def summary(facts: dict, say: Words) -> list[str]:
    """Return a verdict on the model, and then sentences on its accuracy and on what it finds and misses."""
    if facts["scored_on"].kind == "on_training":
        return [say("verdict_unknown"), say("on_training_means")]
    evidence = say("right_for", **facts)
    if facts["beats_guessing"] is None:
        return [say("verdict_unknown"), evidence]
    if not facts["beats_guessing"]:
        return [say("verdict_no_better"), evidence]
    verdict = "verdict_better" if facts["beats_baseline"] else "verdict_ranks"
    sentences = [say(verdict), evidence, *cutoffs.cutoff_price(facts, say)]
    positive = _positive_entry(facts)
    if positive and positive["precision"] is not None:
        sentences.append(say("finds", **positive))
    budget = _example_budget(facts)
    if budget:
        sentences.append(say("top_rows_are", facts["positive"], facts["positive_share"], **budget))
    sentences += cutoffs.sure_rows(facts, say)
    if facts["positive"] is None:
        weakest = by_class.worst_first(facts["classes"])[0]
        if weakest["f1"] < 1:
            sentences.append(say("weakest_class", **weakest))
    return sentences


def cards(facts: dict, say: Words) -> Cards:
    """Return the key figures: accuracy, its baseline, and recall and precision, or balanced accuracy."""
    if facts["scored_on"].kind == "on_training":
        about_accuracy = say("accuracy_on_training")
    else:
        about_accuracy = say("accuracy_means", *facts["accuracy_interval"])
    figures = [
        (say("accuracy"), percent(facts["accuracy"]), about_accuracy),
        (say("majority_baseline"), percent(facts["baseline"]), say("always", facts["baseline_label"])),
    ]
    positive = _positive_entry(facts)
    if positive:
        label = positive["label"]
        figures += [
            (say("recall"), percent(positive["recall"]), say("recall_means", label, positive["rows"])),
            (say("precision"), percent(positive["precision"]), say("precision_means", label)),
        ]
    else:
        figures.append((say("balanced_accuracy"), percent(facts["balanced_accuracy"]), say("balanced_means")))
    return Cards(figures)


def colours(facts: dict) -> list[int]:
    """Return the number of each output's colour. The weakest classes are drawn most, so they come first."""
    if facts["positive"] is not None:
        return [0]
    unscored = [entry for entry in facts["classes"] if not entry["rows"]]
    in_colour_order = by_class.worst_first(facts["classes"]) + unscored
    colour_of = {entry["label"]: colour for colour, entry in enumerate(in_colour_order)}
    return [colour_of[entry["label"]] for entry in facts["classes"]]


def _confusion(facts: dict, say: Words) -> Document:
    """Return the report's confusion matrix or, if it would not fit a phone, the commonest confusions.

    ``facts`` is the evaluation's summary, and ``say`` gives a named sentence in the reader's language.
    """
    header_width = 0  # the least that the class names need side by side, in character cells
    for entry in facts["classes"]:
        words = re.split("[ -]", entry["label"])  # a heading may be wrapped between words
        header_width += max(map(cell_len, words))
    if header_width > _MATRIX_CHARACTERS or len(facts["classes"]) > _MATRIX_CLASSES:
        return by_class.confusion(facts, say, most=0)  # a limit of 0 classes forces the list
    matrix = by_class.confusion(facts, say)
    if not matrix:
        return []
    return [say("matrix_means"), *matrix]


def _budget_section(facts: dict, budget: dict, say: Words) -> Document:
    """Return the section on picking the likeliest positive rows, with ``budget`` worked as an example."""
    total = cutoffs.file_rows(facts)
    picked = round(total * budget["share"])
    reached = round(picked * budget["precision"])
    reached_at_random = round(picked * facts["positive_share"])
    intro = say("budgets_mean", facts["positive"], total)
    if total != facts["rows"]:
        intro += " " + say("budgets_scaled", facts["rows"])
    document = [
        Title(say("whom_to_pick")),
        intro,
        *cutoffs.budgets(facts, say),
        say("budget_example", facts["positive"], picked, reached, reached_at_random),
        say("apply_budget", share=f"{budget['share']:.2g}"),
    ]
    by_round_cutoffs = cutoffs.round_cutoffs(facts, say)
    if by_round_cutoffs:
        document.append(Foldout(say("by_round_cutoffs"), by_round_cutoffs))
    return document


def decisions(facts: dict, say: Words) -> Document:
    """Return the sections on which rows to pick, which classes go wrong, and when to ask a person."""
    document: Document = []
    budget = _example_budget(facts)
    if budget:
        document += _budget_section(facts, budget, say)
    if _has_many_classes(facts):
        document += [Title(say("where_wrong")), say("class_scores_mean")]
        document += [*by_class.worst_table(facts, say), *_confusion(facts, say)]
    coverages = cutoffs.coverages(facts, say)
    if coverages:
        document += [Title(say("when_to_ask")), *coverages]
    return document


def _score_figures(facts: dict, evaluation: Evaluation, say: Words) -> Figures:
    """Return the precision-recall figure of the positive class or the weakest ones, and the calibration's."""
    task = evaluation.task
    known = facts["classes"][: task.strata]  # any later entries are labels that training never saw
    drawn = by_class.worst_first(known)[:CURVE_CLASSES]
    if facts["positive"] is not None:
        drawn = [entry for entry in drawn if entry["label"] == facts["positive"]]
    figures = []
    if drawn:
        caption = say("curves_mean")
        if task.strata > CURVE_CLASSES:
            caption += " " + say("curves_cut", len(drawn), task.strata)
        by_number = {known.index(entry): entry for entry in drawn}
        picture = precision_recall(evaluation, by_number, colours(facts), say)
        figures.append(Figure(say("precision_and_recall"), picture, caption))
    if task.is_calibrated:
        figures.append(Figure(say("calibration"), calibration(evaluation, say), say("calibration_means")))
    return Figures(figures)


def scores(facts: dict, evaluation: Evaluation, say: Words) -> Document:
    """Return the report's section on each class's scores, with figures of precision and calibration."""
    table = by_class.class_table(facts["classes"], say, most=_LISTED_CLASSES)
    document: Document = [Title(say("by_class"))]
    if _has_many_classes(facts) and facts["beats_guessing"] is not False:  # ``decisions`` has shown the worst
        document.append(Foldout(say("all_classes", len(facts["classes"])), table))
    else:
        document += [say("class_scores_mean"), *table, *_confusion(facts, say)]
    return [*document, _score_figures(facts, evaluation, say)]


def learning(losses: list[float], errors: list[float], counts_updates: bool, say: Words) -> Figure:
    """Return the curves of each epoch's held-out error, and of its loss or its share of rows updated."""
    loss_name = "rows_updated" if counts_updates else "cost_per_row"
    return charts.learning({say(loss_name): losses, say("held_out_error"): errors}, counts_updates, say)


def glossary(facts: dict, say: Words) -> list[str]:
    """Return the sentences that explain the accuracy's interval, and any AUC and log loss."""
    sentences = [say("interval_means")]
    if facts["auc"] is not None:
        sentences.append(say("auc_means"))
    if facts["log_loss"] is not None:
        sentences.append(say("log_loss_means"))
    return sentences


def mistakes_intro(count: int, say: Words) -> str:
    return say("class_mistakes", count)


def kind_title(mistake: Mistake, evaluation: Evaluation, say: Words) -> str:
    """Return the title for all mistakes with the same true and the same predicted class as ``mistake``."""
    true = evaluation.tally.spelling(mistake.truth)
    predicted = evaluation.tally.spelling(mistake.predicted)
    return say("mistaken_for", true, predicted, evaluation.kinds[mistake.kind])


def about_mistake(mistake: Mistake, evaluation: Evaluation, say: Words) -> dict[str, str]:
    """Return a mistake's probability by its heading: the positive class's, or of many the predicted one's."""
    probability = mistake.probability  # of the predicted class
    if probability is None:
        return {}
    task = evaluation.task
    if task.outputs > 1:
        return {say("head_probability"): percent(probability)}
    positive = task.output_names[0]
    if evaluation.tally.spelling(mistake.predicted) != positive:
        probability = 1 - probability
    return {say("probability_of", positive): percent(probability)}
