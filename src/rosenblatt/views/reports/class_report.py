"""The parts of a report that are for classes only."""

import re

from rich.cells import cell_len

from rosenblatt.training.scoring.evaluation import Evaluation
from rosenblatt.views.render.document import Cards, Document, Pictures, Title, percent
from rosenblatt.views.reports import charts, class_results
from rosenblatt.wording.words import Words

_MATRIX_CLASSES, _MATRIX_CHARACTERS = 5, 26  # more would not fit on a phone


def cards(facts: dict, say: Words) -> Cards:
    low, high = facts["accuracy_interval"]
    cards = [
        (say("accuracy"), percent(facts["accuracy"]), say("likely_between", low, high)),
        (say("majority_baseline"), percent(facts["baseline"]), say("always", facts["baseline_label"])),
    ]
    own = next((entry for entry in facts["classes"] if entry["label"] == facts["positive"]), None)
    if own and own["rows"]:
        cards.append((say("recall"), percent(own["recall"]), say("recall_means", own["label"], own["rows"])))
        cards.append((say("precision"), percent(own["precision"]), say("precision_means", own["label"])))
    else:
        cards.append((say("balanced_accuracy"), percent(facts["balanced_accuracy"]), say("balanced_means")))
    return Cards(cards)


def scores(facts: dict, evaluation: Evaluation, say: Words) -> Document:
    pictures = [charts.precision_recall(evaluation, say)]
    if evaluation.task.is_calibrated:
        pictures.append(charts.calibration(evaluation, say))
    heads = sum(max(map(cell_len, re.split("[ -]", entry["label"]))) for entry in facts["classes"])
    document = [
        Title(say("by_class")),
        *class_results.class_table(facts["classes"], say),
        *class_results.confusion(facts, say, _MATRIX_CLASSES if heads <= _MATRIX_CHARACTERS else 0),
        *class_results.cutoffs(facts, say),
        Pictures(pictures),
    ]
    if evaluation.task.strata > charts.CURVE_CLASSES:
        document.append(say("curves_cut", charts.CURVE_CLASSES, evaluation.task.strata))
    return document
