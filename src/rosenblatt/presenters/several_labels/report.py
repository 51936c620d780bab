"""The parts of an HTML report that are particular to several labels. It follows ``parts.Report``."""

from rosenblatt.display.document import Cards, Document, Figure, Figures, Foldout, Title, percent
from rosenblatt.presenters.classes.by_class import worst_first
from rosenblatt.presenters.several_labels import charts
from rosenblatt.presenters.several_labels.results import LISTED_LABELS, label_table
from rosenblatt.reports.charts import learning as learning_chart
from rosenblatt.training.scoring.evaluation import Evaluation, Mistake
from rosenblatt.wording.words import Words

_MOST_LABELS = 1_000  # in the table that is folded away


def summary(facts: dict, say: Words) -> list[str]:
    """Return a verdict on the model, and then sentences on the labels that it finds and on its weakest."""
    if facts["scored_on"].kind == "on_training":
        return [say("verdict_unknown"), say("on_training_means")]
    evidence = say("finds_labels", percent(facts["recall"]), percent(facts["precision"]), **facts)
    if facts["beats_guessing"] is None:
        return [say("verdict_unknown"), evidence]
    if not facts["beats_guessing"]:
        return [say("verdict_no_better"), evidence]
    sentences = [say("verdict_better"), evidence, say("whole_rows_line", **facts)]
    weakest = worst_first(facts["by_label"])[0]
    if weakest["f1"] < 1:
        sentences.append(say("weakest_label", **weakest))
    return sentences


def cards(facts: dict, say: Words) -> Cards:
    """Return the key figures: micro F1 with its baseline, and macro F1."""
    return Cards(
        [
            (say("f1_micro"), percent(facts["f1_micro"]), say("micro_card")),
            (say("f1_macro"), percent(facts["f1_macro"]), say("macro_card")),
            (say("same_labels"), percent(facts["baseline"]), say("always_labels", facts["baseline_labels"])),
        ]
    )


def colours(facts: dict) -> list[int]:
    return list(range(len(facts["by_label"])))


def decisions(facts: dict, say: Words) -> Document:
    """Return no section, since the table by label has the cutoffs."""
    return []


def scores(facts: dict, evaluation: Evaluation, say: Words) -> Document:
    """Return the report's section on each label's scores, with the figure of the calibration."""
    entries = facts["by_label"]
    document: Document = [Title(say("by_label")), say("label_scores_mean"), *label_table(entries, say)]
    if len(entries) > LISTED_LABELS:
        document.append(Foldout(say("all_labels", len(entries)), label_table(entries, say, _MOST_LABELS)))
    if evaluation.task.is_calibrated:
        picture = charts.calibration(evaluation, say)
        document.append(Figures([Figure(say("calibration"), picture, say("label_calibration_means"))]))
    return document


def learning(losses: list[float], errors: list[float], counts_updates: bool, say: Words) -> Figure:
    """Return the curve of each epoch's updates or loss. Errors depend on cutoffs, which come later."""
    loss_name = "updates_per_row" if counts_updates else "cost_per_row"
    return learning_chart({say(loss_name): losses}, False, say)


def glossary(facts: dict, say: Words) -> list[str]:
    return [say("f1_means")]


def mistakes_intro(count: int, say: Words) -> str:
    return say("label_mistakes", count)


def kind_title(mistake: Mistake, evaluation: Evaluation, say: Words) -> str:
    """Return the title for all rows whose worst mistake is to miss one label, or to give it wrongly."""
    label, was_given = divmod(mistake.kind, 2)
    sentence = "label_wrongly_given" if was_given else "label_missed"
    return say(sentence, evaluation.task.output_names[label], evaluation.kinds[mistake.kind])


def about_mistake(mistake: Mistake, evaluation: Evaluation, say: Words) -> dict[str, str]:
    """Return a mistaken row's true and predicted labels, and the probability of the label that is wrong."""
    label, was_given = divmod(mistake.kind, 2)
    names = evaluation.task.output_names
    predicted = [name for name, is_given in zip(names, mistake.predicted) if is_given]
    cells = {
        say("head_true"): evaluation.tally.spelling(mistake.truth) or "-",
        say("head_predicted"): say.listed(predicted) or "-",
    }
    if mistake.probability is not None:  # of the wrong answer
        probability = mistake.probability if was_given else 1 - mistake.probability
        cells[say("probability_of", names[label])] = percent(probability)
    return cells
