"""The table of tasks, and the one rule for which of them a file's labels call for."""

from collections import Counter
from collections.abc import Sequence

from rosenblatt import rule
from rosenblatt.tasks.amount.task import Amount
from rosenblatt.tasks.classes.task import Classes
from rosenblatt.tasks.task import Task

# An entry makes a task known to --task and to model files.
# The first is the task of labels that imply no other.
TASKS: dict[str, type[Task]] = {Classes.name: Classes, Amount.name: Amount}


def task_named(name: str) -> type[Task]:
    """Return the task that ``--task`` or a result calls by this name."""
    rule.check_choice("--task", name, TASKS)
    return TASKS[name]


def task_for_labels(counts: Counter[str], possible: Sequence[type[Task]]) -> type[Task]:
    """Return that of the ``possible`` tasks which labels with these counts imply, or else the first."""
    for task in possible[1:]:
        if task.is_implied_by(counts):
            return task
    return possible[0]
