"""A whole class's grades, in words, as JSON and as a spreadsheet's columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa

from rosenblatt.course.exercises.kinds import title_key
from rosenblatt.course.marking.classwork import Grade, StudentTotal
from rosenblatt.course.views import marks as marks_view
from rosenblatt.display.document import Document, Grid, Lines, percent
from rosenblatt.messages import Message
from rosenblatt.wording.words import Words


class _GradeLine(NamedTuple):
    """A line in the spreadsheet of grades. Each field is named after its heading in wording/marks.toml."""

    student: str | None = None
    sheet_number: int | None = None
    problem_kind: str | None = None
    points: int | None = None
    out_of: int | None = None
    credit: float | None = None
    first_wrong_cell: str | None = None
    slip_column: str | None = None
    remark: str | None = None
    file_name: str | None = None


def _fault_text(grade: Grade, say: Words) -> str | None:
    """Return why a student's table could not be marked, in words. None if it was marked."""
    if isinstance(grade.fault, Message):
        return say.message(grade.fault)
    return grade.fault


def _slip_counts(grades: Sequence[Grade]) -> dict[str, int]:
    """Return in how many of a class's tables each slip was found, commonest first."""
    counts = Counter(slip for grade in grades if grade.marks for slip in grade.marks.slips)
    return dict(counts.most_common())


def _slip_lines(grades: Sequence[Grade], say: Words) -> list[str]:
    """Return a line for each slip that a class made, with its number of tables, commonest first."""
    return [say("slip_count", say(f"brief_{slip}"), count) for slip, count in _slip_counts(grades).items()]


def grade_json(grade: Grade) -> dict[str, Any]:
    """Return one table's entry in a class's JSON: whose it is, and its marks or its error in English."""
    facts = {
        "file": grade.file,
        "student": grade.student,
        "sheet": grade.sheet,
        "problem": None,
        "error": _fault_text(grade, Words("en")),
    }
    if grade.problem and grade.marks:
        facts["problem"] = grade.problem.kind
        facts.update(marks_view.as_json(grade.problem, grade.marks))
    return facts


def texts_json(grades: Sequence[Grade], say: Words) -> list[dict[str, Any]]:
    """Return the answers in free text, question by question, each with its student and its question."""
    texts = [
        {"student": grade.student, "sheet": grade.sheet, "question": say(f"ask_{question}"), "answer": text}
        for grade in grades
        for question, text in grade.texts.items()
    ]
    return sorted(texts, key=lambda entry: (entry["question"], entry["student"]))


def texts_section(grades: Sequence[Grade], say: Words) -> Document:
    """Return the answers in free text for the teacher to read, with each question once."""
    document: Document = []
    for question, entries in groupby(texts_json(grades, say), key=lambda entry: entry["question"]):
        answers = [f"{entry['student']}: {' '.join(entry['answer'].split())}" for entry in entries]
        document += [question, Lines(answers)]
    if not document:
        return []
    return [say("texts_title"), *document]


def as_json(grades: Sequence[Grade], totals: Sequence[StudentTotal], say: Words) -> dict[str, Any]:
    """Return a class's grades as the data that ``check --json`` prints."""
    return {
        "students": [grade_json(grade) for grade in grades if not grade.is_free_text],
        "totals": [total._asdict() for total in totals],
        "slips": _slip_counts(grades),
        "texts": texts_json(grades, say),
    }


def table_line(grade: Grade, say: Words) -> _GradeLine:
    """Return the spreadsheet's line for one table that a student handed in."""
    line = _GradeLine(student=grade.student, sheet_number=grade.sheet, file_name=grade.file)
    marks = grade.marks
    if not marks or not grade.problem:
        return line._replace(remark=_fault_text(grade, say))
    first_wrong = None
    remark = " ".join(marks_view.remarks(marks, say)) or None
    if marks.is_blank:
        remark = say("not_answered")
    elif marks.wrong:
        first_wrong = marks_view.wrong_cell_text(marks.wrong[0], say, grade.problem)
    return line._replace(
        problem_kind=say(title_key(grade.problem.kind)),
        points=marks.points,
        out_of=marks.total,
        credit=round(marks.credit, 4),
        first_wrong_cell=first_wrong,
        slip_column="; ".join(say(f"brief_{slip}") for slip in marks.slips) or None,
        remark=remark,
    )


def _total_line(total: StudentTotal, say: Words) -> _GradeLine:
    """Return the spreadsheet's line for one student's total over all problems."""
    remark = None
    if total.missing:
        remark = say("not_handed_in", [say(title_key(kind)) for kind in total.missing])
    return _GradeLine(
        student=total.student,
        problem_kind=say("all_problems"),
        points=total.points,
        out_of=total.total,
        credit=round(total.points / max(total.total, 1), 4),
        remark=remark,
    )


def spreadsheet_parts(
    grades: Sequence[Grade], totals: Sequence[StudentTotal], say: Words
) -> Iterator[dict[str, pa.Array]]:
    """Yield the sections of the spreadsheet of grades, each as a dict of columns with the same headings.

    They are each problem's marks, each student's total, the class's common mistakes, and the answers in free
    text.
    """

    def as_columns(lines: list[_GradeLine]) -> dict[str, pa.Array]:
        return {say(name): pa.array([getattr(line, name) for line in lines]) for name in _GradeLine._fields}

    def section(title: str, lines: list[_GradeLine]) -> dict[str, pa.Array]:
        empty_line = _GradeLine()
        return as_columns([empty_line, _GradeLine(title), *lines])

    yield as_columns([table_line(grade, say) for grade in grades if not grade.is_free_text])
    if totals:
        yield section(say("totals_title"), [_total_line(total, say) for total in totals])
    slip_lines = _slip_lines(grades, say)
    if slip_lines:
        yield section(say("commonest_slips"), [_GradeLine(text) for text in slip_lines])
    text_lines = [
        _GradeLine(entry["student"], entry["sheet"], entry["question"], remark=entry["answer"])
        for entry in texts_json(grades, say)
    ]
    if text_lines:
        yield section(say("texts_title"), text_lines)


def _grade_table(grades: Sequence[Grade], say: Words) -> Grid:
    """Return a table with a line for each student's table: its points, and the main cause of lost ones."""
    rows = []
    for grade in grades:
        if grade.is_free_text:
            continue
        line = table_line(grade, say)
        if grade.marks:
            cause = line.slip_column or line.first_wrong_cell or line.remark or " "
            outcome = [f"{line.points}/{line.out_of}", percent(grade.marks.credit), cause]
        else:
            outcome = ["-", "-", " "]
        rows.append([grade.student, str(grade.sheet or "-"), line.problem_kind or "-", *outcome])
    header = list(map(say, ("student", "sheet_number", "problem_kind", "points", "credit", "slip_column")))
    return Grid(header, rows, left=(0, 2, 5))


def _total_table(totals: Sequence[StudentTotal], say: Words) -> Grid:
    """Return a table with a line for each student: the total points, and any problems not handed in."""
    rows = []
    for total in totals:
        line = _total_line(total, say)
        rows.append(
            [total.student, f"{total.points}/{total.total}", percent(line.credit), line.remark or " "]
        )
    return Grid(list(map(say, ("student", "points", "credit", "remark"))), rows, left=(0, 3))


def document(grades: Sequence[Grade], totals: Sequence[StudentTotal], say: Words) -> Document:
    """Return what ``check`` prints for a class: grades, totals, unmarked files, slips and free text."""
    blocks: Document = [_grade_table(grades, say)]
    if totals:
        blocks += [say("totals_title"), _total_table(totals, say)]
    if any(grade.problem and not grade.problem.rule_folder for grade in grades):
        blocks.append(say("rules_not_found"))
    faults = [f"{grade.file}: {_fault_text(grade, say)}" for grade in grades if grade.fault]
    if faults:
        blocks += [say("not_marked"), Lines(faults)]
    slip_lines = _slip_lines(grades, say)
    if slip_lines:
        blocks += [say("commonest_slips"), Lines(slip_lines)]
    return blocks + texts_section(grades, say)
