"""The marks of one student's homework, in words and as JSON. ``grades`` shows a whole class's."""

from collections.abc import Sequence
from typing import Any

from rosenblatt.course.marking.classwork import Grade
from rosenblatt.course.views import grades as grades_view
from rosenblatt.display.document import Document, Grid, Lines
from rosenblatt.wording.words import Words


def as_json(grades: Sequence[Grade], say: Words) -> dict[str, Any]:
    """Return the grades of one homework file as the data that ``check --json`` prints."""
    all_marks = [grade.marks for grade in grades if grade.marks]
    return {
        "student": grades[0].student,
        "sheet": grades[0].sheet,
        "correct": all(marks.is_perfect for marks in all_marks),
        "points": sum(marks.points for marks in all_marks),
        "total": sum(marks.total for marks in all_marks),
        "slips": list(dict.fromkeys(slip for marks in all_marks for slip in marks.slips)),
        "problems": [grades_view.grade_json(grade) for grade in grades if grade.marks],
        "texts": grades_view.texts_json(grades, say),
    }


def document(grades: Sequence[Grade], say: Words) -> Document:
    """Return what ``check`` prints for homework: each problem's points, what was wrong, and the free text."""
    facts = as_json(grades, say)
    rows = []
    faults: Document = []
    for grade in grades:
        if not grade.marks:
            continue
        line = grades_view.table_line(grade, say)
        rows.append([str(line.problem_kind), f"{line.points}/{line.out_of}"])
        # The remark has already told of too few decimals.
        slips = [say("slip", say(f"slip_{slip}")) for slip in grade.marks.slips if slip != "decimals"]
        notes = [note for note in (line.first_wrong_cell, line.remark, *slips) if note]
        if notes:
            faults.append(Lines([f"{line.problem_kind}: {notes[0]}", *notes[1:]]))
    rows.append([say("all_problems"), f"{facts['points']}/{facts['total']}"])
    return [
        f"{facts['student']}, {say('sheet_short', facts['sheet'])}",
        Grid([say("problem_kind"), say("points")], rows),
        *faults,
        *grades_view.texts_section(grades, say),
    ]
