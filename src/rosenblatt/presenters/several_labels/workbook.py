"""The headings of a row's several labels in a workbook. It follows ``parts.Workbook``."""

from rosenblatt.presenters.classes.workbook import chance_of_each
from rosenblatt.reports.ranked_workbook import Heading
from rosenblatt.tasks.several_labels.task import SeveralLabels
from rosenblatt.wording.words import Words


def order(task: SeveralLabels, say: Words) -> str:
    return say("book_order_label")


def headings(task: SeveralLabels, label: str, top: int, say: Words) -> dict[str, Heading]:
    return {
        "prediction": Heading(say("book_prediction"), say("book_labels_means")),
        "probabilities": Heading(say("book_chances"), say("book_chances_means")),
        **chance_of_each(task.labels.names, say),
    }
