"""The file that a sheet's page saves for handing in: reading it, and marking all of its problems.

It is JSON. ``answers`` maps each kind of problem to a list with an entry for each step, which maps the names
of cells to what the student typed. A short problem has one step. ``texts`` has the answers in free text.
"""

import json
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rosenblatt import limits
from rosenblatt.course.exercises.drawing import CONCEPTS
from rosenblatt.course.marking import tables
from rosenblatt.course.marking.answers import FilledTable, StepAnswer, read_typed
from rosenblatt.course.marking.marks import Marks
from rosenblatt.course.marking.problems import ExerciseSet, ProblemToMark
from rosenblatt.messages import Message, Place, Refusal

FORMAT = "rosenblatt-answers"
VERSION = 1
LONGEST_TEXT = 2_000  # in characters, of any one answer
_QUESTIONS = (*CONCEPTS, "reason")  # that are answered in free text
_MOST_STEPS = 100  # far more than any sheet's table has
_HEAD_BYTES = 200  # within which the file names its format


@dataclass
class Homework:
    """All that one student typed on one sheet's page."""

    sheet: int
    id: str  # of the sheet's outline
    name: str
    student_number: str
    answers: dict[str, list[dict[str, str]]]
    texts: dict[str, str]  # by question

    @property
    def student(self) -> str:
        """The student's name, and after it the student number if there is one."""
        words = f"{self.name} {self.student_number}".split()
        return unicodedata.normalize("NFC", " ".join(words))


class MarkedProblem(NamedTuple):
    """One problem of a student's homework, with its marks."""

    problem: ProblemToMark
    marks: Marks


def is_homework(source: object) -> bool:
    """Return whether ``source`` is the path of a file that a sheet's page saved, whatever its name is now."""
    if not isinstance(source, str | Path) or not os.path.isfile(source):
        return False
    with open(source, "rb") as file:
        head = file.read(_HEAD_BYTES)
    return FORMAT.encode() in head.replace(b"\0", b"")  # without the zero bytes, UTF-16 is found too


def _check_texts(texts: list) -> None:
    """Raise a ``ValueError`` unless each item is a text that a sheet's page can have saved."""
    for text in texts:
        if not isinstance(text, str) or len(text) > LONGEST_TEXT:
            raise ValueError("not an answer")
        text.encode()  # fails on half of a character


def _checked(stored: dict[str, Any]) -> Homework:
    """Return the homework in a file's JSON data. Raise a ``ValueError`` or the like if it is malformed."""
    homework = Homework(**{name: stored[name] for name in Homework.__annotations__})
    if type(homework.sheet) is not int or not set(homework.texts) <= set(_QUESTIONS):
        raise ValueError("not a sheet")
    _check_texts([homework.id, homework.name, homework.student_number, *homework.texts.values()])
    for steps in homework.answers.values():
        if not isinstance(steps, list) or len(steps) > _MOST_STEPS:
            raise ValueError("not a table")
        _check_texts([text for cells in steps for text in cells.values()])
    return homework


def read(path: Path) -> Homework:
    """Return the homework in a file. Refuse one that is damaged, or that a later release's page saved."""
    limits.check(path.stat().st_size, limits.HOMEWORK_BYTES, Message("large_homework", file=path.name))
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] == VERSION:
            return _checked(stored)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise Refusal("damaged_homework", file=path.name) from None
    raise Refusal("newer_homework", file=path.name)


def _table_answers(problem: ProblemToMark, steps: list[dict[str, str]]) -> list[StepAnswer]:
    """Return a student's answer for each step of a problem's table, up to the last that has any."""
    asked_names = problem.asked_names
    answers = [
        read_typed({name: text for name, text in cells.items() if name in asked_names}, problem.setup)
        for cells in steps
    ]
    while answers and not answers[-1].cells:
        answers.pop()
    return answers


def mark_answers(problem: ProblemToMark, answers: list[StepAnswer]) -> Marks:
    """Mark a student's answers to any problem, one for each step. With none, all its cells are blank."""
    if problem.short:
        return problem.short.mark(answers[0] if answers else StepAnswer(0, {}))
    filled = FilledTable(answers, problem.asked_names)
    return tables.mark(problem.setup, filled, lambda line: Place(), problem.asked_names)


def mark(homework: Homework, sheets: ExerciseSet) -> list[MarkedProblem]:
    """Mark each problem on a student's sheet, answered or not. Refuse the answers to another set's sheet."""
    problems = sheets.all_problems(homework.sheet)
    outline = sheets.outline(homework.sheet)
    if outline is None or outline.id != homework.id:
        raise Refusal("other_set", number=homework.sheet)
    marked = []
    # The last cells of the student's tables, from which a short answer may follow. Their names, such as
    # "trace: w1", have a colon, which the name of a typed cell may therefore not have.
    table_ends: dict[str, Any] = {}
    for problem in problems:
        steps = homework.answers.get(problem.kind, [])
        if problem.short:
            answers = [read_typed(steps[0] if steps else {}, problem.setup)]
            own_cells = {name: cell for name, cell in answers[0].cells.items() if ":" not in name}
            answers[0].cells = own_cells | table_ends
        else:
            answers = _table_answers(problem, steps)
        marks = mark_answers(problem, answers)
        if answers and not problem.short and marks.missing_steps == 0 and marks.unearned == 0:
            table_ends |= {f"{problem.kind}: {name}": cell for name, cell in answers[-1].cells.items()}
        for cell in marks.wrong:
            if isinstance(cell.given, bool):
                cell.typed = None  # it was a button, whose word depends on the reader's language
        marked.append(MarkedProblem(problem, marks))
    return marked
