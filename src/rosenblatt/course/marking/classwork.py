"""Marking a whole class: a folder of the files that sheets' pages saved, and of tables named after sheets."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from rosenblatt import limits
from rosenblatt.course.exercises.kinds import NETWORK_KINDS, VARIANT_KINDS, title_key
from rosenblatt.course.marking import homework, matching
from rosenblatt.course.marking.answer_files import open_table, options_for_tabs
from rosenblatt.course.marking.marks import Marks
from rosenblatt.course.marking.problems import ExerciseSet, ProblemToMark
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.messages import Message, Refusal
from rosenblatt.wording.words import sentences


def _problem_words_pattern() -> re.Pattern[str]:
    """Return a pattern for a problem's kind, title or number at either end of a file's name."""
    kinds = (*VARIANT_KINDS, *NETWORK_KINDS, "order", "trace")
    titles = [title for kind in kinds for title in sentences("marks")[title_key(kind)]]
    words = [*titles, *kinds, "table", "역전파", "로지스틱", "아달라인", "쌍대", "순서", "답안"]
    any_word = "|".join(word.replace(" ", "[-_ ]?") for word in words)
    problem = rf"(?:{any_word}|(?:problem|문제) ?\d\d?)"
    return re.compile(rf"^(?:{problem}(?:[-_ ]+|$))+|(?:[-_ ]+{problem})+$", re.I)


# The parts of a file's name that are not the student's name.
_SHEET_NUMBER = re.compile(r"(?:sheet|문제지)[-_ ]?(\d{1,6})(?!\d)[-_ ]*", re.I)
_PROBLEM_WORDS = _problem_words_pattern()
_COPY_SUFFIX = re.compile(r"(?: ?\(\d\d?\)| (?:- )?(?:copy|복사본))+$", re.I)  # as a second download has
_SEPARATORS = "-_ "
_HIDDEN_PREFIXES = (".", "~$", "__MACOSX")  # hidden files, Excel's lock files, and the extras in a Mac's zip


@dataclass
class Grade:
    """One problem that a student handed in, with its marks or the reason why it has none.

    A student's answers in free text are a grade of their own, which has ``texts`` and no marks.
    """

    file: str
    student: str
    sheet: int | None = None
    problem: ProblemToMark | None = None
    marks: Marks | None = None
    fault: Message | str | None = None  # why there are no marks
    texts: dict[str, str] = field(default_factory=dict)  # by question

    @property
    def is_free_text(self) -> bool:
        """True for the grade that holds a student's answers in free text."""
        return self.problem is None and self.fault is None


class StudentTotal(NamedTuple):
    """One student's points over all problems."""

    student: str
    points: int
    total: int
    missing: list[str]  # the kinds of problem for which the student has no marked table


def answer_files(folder: Path, output: Path | None) -> list[Path]:
    """Return the files in a folder at any depth, except hidden files and the grades' own ``output`` file."""
    paths = []
    for path in folder.rglob("*"):
        is_hidden = any(part.startswith(_HIDDEN_PREFIXES) for part in path.relative_to(folder).parts)
        is_output = output is not None and path.resolve() == output.resolve()
        # An output named after a sheet is a student's work. It stays listed, so that it is not overwritten.
        is_old_grades = is_output and not _SHEET_NUMBER.search(path.stem)
        if path.is_file() and not is_hidden and not is_old_grades:
            paths.append(path)
            limits.check(len(paths), limits.ANSWER_FILES, Message("many_answer_files"))
    if not paths:
        raise Refusal("no_answer_files", file=str(folder))
    return sorted(paths)


def _grade_from_name(path: Path) -> Grade:
    """Return an unmarked grade with the sheet and the student that a path such as sheet-07-kim.csv names.

    ``path`` is relative to the class's folder. Its subfolders are part of the student's name.
    """
    stem = unicodedata.normalize("NFC", path.stem)
    sheet = _SHEET_NUMBER.search(stem)
    if not sheet:
        return Grade(path.as_posix(), stem, fault=Message("not_named_after_sheet"))
    subfolders = path.parts[:-1]
    without_sheet = stem[: sheet.start()] + stem[sheet.end() :]
    name = _PROBLEM_WORDS.sub("", _COPY_SUFFIX.sub("", without_sheet).strip(_SEPARATORS))
    if not name and not subfolders:
        # Without a name, a copy's number may be all that tells two students apart.
        name = _PROBLEM_WORDS.sub("", without_sheet.strip(_SEPARATORS))
    student = "/".join(part for part in (*subfolders, name) if part)
    return Grade(path.as_posix(), student or sheet[0].strip(_SEPARATORS), int(sheet[1]))


def _fault_of(error: Exception) -> Message | str:
    """Return an error's message: a record that can be translated if it has one, and else its text."""
    if isinstance(error, Refusal):
        return error.message
    return str(error)


def _grade_tabs(path: Path, unmarked: Grade, sheets: ExerciseSet, options: Options) -> list[Grade]:
    """Mark a student's file, and return a copy of the ``unmarked`` grade for each tab that has answers."""
    try:
        problems = sheets.problems(unmarked.sheet or 0)
        if not problems:
            raise Refusal("sheet_without_table", number=unmarked.sheet)
        tabs = options_for_tabs(str(path), options, [problem.setup for problem in problems])
    except (ValueError, OSError) as error:
        return [replace(unmarked, fault=_fault_of(error))]
    used_tabs = []
    unused_tabs = []
    for tab in tabs:
        grade = replace(unmarked)
        try:
            grade.problem, grade.marks = matching.mark_table(open_table(str(path), tab, Notes()), problems)
        except (ValueError, OSError) as error:
            grade.fault = _fault_of(error)
        if isinstance(grade.fault, Message) and grade.fault.kind in matching.UNUSED_TAB_FAULTS:
            unused_tabs.append(grade)
        else:
            used_tabs.append(grade)
    grades = used_tabs or unused_tabs[:1]  # a file with no answers at all is reported once
    for grade in grades:
        if isinstance(grade.fault, Message):
            grade.fault = matching.with_advice(grade.fault, problems)
    return grades


def grade_homework(path: Path, file: str, sheets: ExerciseSet) -> list[Grade]:
    """Mark the file that a sheet's page saved, and return a grade for each problem. ``file`` names it."""
    handed_in = homework.read(path)
    unmarked = Grade(file, handed_in.student or path.stem, handed_in.sheet)
    grades = [
        replace(unmarked, problem=problem, marks=marks) for problem, marks in homework.mark(handed_in, sheets)
    ]
    texts = {question: text.strip() for question, text in handed_in.texts.items() if text.strip()}
    if texts or not grades:
        grades.append(replace(unmarked, texts=texts))
    return grades


def _grade_file(path: Path, unmarked: Grade, sheets: ExerciseSet, options: Options) -> list[Grade]:
    """Return the grades of any one file in a class's folder. A file that cannot be marked gets its cause."""
    try:
        if homework.is_homework(path):
            return grade_homework(path, unmarked.file, sheets)
    except (ValueError, OSError) as error:
        return [replace(unmarked, fault=_fault_of(error))]
    if unmarked.fault:
        return [unmarked]
    return _grade_tabs(path, unmarked, sheets, options)


def mark_folder(paths: list[Path], folder: Path, sheets: ExerciseSet, options: Options) -> Iterator[Grade]:
    """Yield a grade for each problem in the files ``paths``, which lie in the class's ``folder``."""
    for path in paths:
        yield from _grade_file(path, _grade_from_name(path.relative_to(folder)), sheets, options)


def _full_points(problem: ProblemToMark) -> int:
    """Return the points that a problem is out of, by marking an empty answer."""
    return homework.mark_answers(problem, []).total


def _best_marks(grades: Sequence[Grade]) -> dict[str, dict[tuple[int, str], Marks]]:
    """Map each student to the best marks that they earned for each (sheet number, kind of problem)."""
    best: dict[str, dict[tuple[int, str], Marks]] = {grade.student: {} for grade in grades}
    for grade in grades:
        if not (grade.marks and grade.problem and grade.sheet):
            continue
        problem_id = (grade.sheet, grade.problem.kind)
        earlier = best[grade.student].get(problem_id)
        if earlier is None or grade.marks.points >= earlier.points:
            best[grade.student][problem_id] = grade.marks
    return best


def totals(grades: Sequence[Grade], sheets: ExerciseSet) -> list[StudentTotal]:
    """Add up each student's points, over the kinds of problem that anyone in the class handed in.

    If a student handed in a problem twice, the better table counts. One with no marked table has 0 points.
    """
    collected_kinds = {grade.problem.kind for grade in grades if grade.problem}
    if not collected_kinds:
        return []
    named_sheets = {grade.student: grade.sheet for grade in grades if grade.sheet in sheets}
    has_short_problems = any(grade.problem and grade.problem.short for grade in grades)
    problems_of = sheets.all_problems if has_short_problems else sheets.problems
    student_totals = []
    for student, marks_by_problem in sorted(_best_marks(grades).items()):
        sheet_numbers = sorted({number for number, _ in marks_by_problem})
        if not sheet_numbers:
            sheet_numbers = [named_sheets.get(student) or sheets.first_number]
        missing = [
            problem
            for number in sheet_numbers
            for problem in problems_of(number)
            if problem.kind in collected_kinds and (number, problem.kind) not in marks_by_problem
        ]
        points = sum(marks.points for marks in marks_by_problem.values())
        total = sum(marks.total for marks in marks_by_problem.values()) + sum(map(_full_points, missing))
        student_totals.append(StudentTotal(student, points, total, [problem.kind for problem in missing]))
    return student_totals
