"""The headings of a classifier's answers in a workbook. It follows ``parts.Workbook``."""

from rosenblatt.reports.ranked_workbook import CHANCE_FORMAT, SCORE_FORMAT, Heading
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.wording.words import Words


def order(task: Classes, say: Words) -> str:
    """Return the sentence that says which row comes first in a sorted workbook."""
    if task.outputs > 1:
        return say("book_order_sure")
    return say("book_order_likely", task.output_names[0])


def _of_two_classes(task: Classes, label: str, say: Words) -> dict[str, Heading]:
    """Return the workbook's column headings for two classes. The prediction's heading states the cutoff."""
    name = task.output_names[0]
    chance = say("book_chance_of", label, name)
    prediction = Heading(say("book_prediction"), say("book_prediction_by_score", name))
    if task.is_calibrated:
        cutoff = 100 * (0.5 if task.shown_cutoff is None else task.shown_cutoff)
        prediction = Heading(
            say("book_prediction_from", name, cutoff), say("book_cutoff_means", name, cutoff)
        )
    return {
        "probability": Heading(chance, say("book_chance_of_means", label, name), CHANCE_FORMAT),
        "prediction": prediction,
        "score": Heading(say("book_score"), say("book_score_of", name), SCORE_FORMAT, task.is_calibrated),
    }


def _of_many_classes(task: Classes, label: str, top: int, say: Words) -> dict[str, Heading]:
    """Return the headings for each row's ``top`` likeliest classes."""
    is_detail = task.is_calibrated
    titles = {
        "prediction": Heading(say("book_prediction"), say("book_likeliest_means", label)),
        "probability": Heading(say("book_chance"), say("book_chance_means"), CHANCE_FORMAT),
        "score": Heading(say("book_score"), say("book_score_means"), SCORE_FORMAT, is_detail),
    }
    headings = dict(titles)
    for place in range(2, min(top, task.outputs) + 1):
        for name, heading in titles.items():
            meaning = say("book_next_means") if (name, place) == ("prediction", 2) else ""
            headings[f"{name}_{place}"] = heading._replace(title=f"{heading.title} {place}", meaning=meaning)
    return headings


def headings(task: Classes, label: str, top: int, say: Words) -> dict[str, Heading]:
    if task.outputs > 1:
        found = _of_many_classes(task, label, top, say)
    else:
        found = _of_two_classes(task, label, say)
    if task.sure_from is not None:
        found["sure"] = Heading(say("book_sure"), say("book_sure_means", 100 * task.sure_from))
    if top == 1:  # else "probability_2" is the second likeliest class's
        found |= chance_of_each(task.labels.names, say)
    return found


def chance_of_each(names: list[str], say: Words) -> dict[str, Heading]:
    """Return the headings of the columns that ``--all-probabilities`` adds for these classes or labels."""
    found: dict[str, Heading] = {}
    for name in names:
        meaning = "" if found else say("book_each_chance_means")
        found[f"probability_{name}"] = Heading(say("book_each_chance", name), meaning, CHANCE_FORMAT)
    return found
