"""The table of tasks, and the one rule for which of them a file's labels call for."""

from collections import Counter
from collections.abc import Sequence

from rosenblatt import rule
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.tasks.several_labels.task import SeveralLabels
from rosenblatt.tasks.task import Task

# An entry makes a task known to --task and to model files.
# The first is the task of labels that imply no other.
TASKS: dict[str, type[Task]] = {Classes.name: Classes, Amount.name: Amount, SeveralLabels.name: SeveralLabels}


def task_named(name: str) -> type[Task]:
    """Return the task class with a name such as "classes" or "amount". Refuse an unknown name."""
    rule.check_choice("--task", name, TASKS)
    return TASKS[name]


def task_for_labels(counts: Counter[str], possible: Sequence[type[Task]], heading: str = "") -> type[Task]:
    """Choose a file's task from its labels, where ``counts`` has the number of rows with each label.

    The first of the ``possible`` tasks is the default. A later one wins if the labels imply it, as
    numbers with fractions imply an amount. ``heading`` is the name of the labels' column, if it has one.
    """
    for task in possible[1:]:
        if task.is_implied_by(counts, heading):
            return task
    return possible[0]
