"""Marking files: one against a run, or a folder of them against the sheets that they are named after."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from rosenblatt import limits
from rosenblatt.course.exercises import NETWORKS, OTHER_RULES
from rosenblatt.course.marking import answers
from rosenblatt.course.marking import tables as marking
from rosenblatt.course.marking.answer_files import known_headings, open_table, tables_in
from rosenblatt.course.marking.answers import AnswerTable
from rosenblatt.course.marking.marks import Marks
from rosenblatt.course.rules.zero_one import ZeroOne
from rosenblatt.course.runs import from_data as conventions
from rosenblatt.course.runs.from_data import Conventions
from rosenblatt.course.runs.worktable import AnySetup
from rosenblatt.formats.data import check_exists
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Options
from rosenblatt.messages import Message, Place, Refusal
from rosenblatt.wording.words import sentences

RULES_FILE = "teacher/rules.json"  # for each kind of table, the keywords of ``check`` that mark it
RULE_ENDING = "rule.json"  # of one problem's keywords: the teacher's adds to those, the student's has all
_SHEET_NAME = re.compile(r"(?:sheet|문제지)[-_ ]?(\d{1,6})(?!\d)[-_ ]*", re.I)
_KINDS = (*OTHER_RULES, *NETWORKS, "order", "trace")
# What a file's name may have beside the student's: the problem's kind, its title or its number.
_TITLES = [title for kind in _KINDS for title in sentences("marks")[f"title_{kind.replace('-', '_')}"]]
_WORDS = [*_TITLES, *_KINDS, "table", "역전파", "로지스틱", "아달라인", "쌍대", "순서", "답안"]
_KIND = rf"(?:{'|'.join(word.replace(' ', '[-_ ]?') for word in _WORDS)}|(?:problem|문제) ?\d\d?)"
_HANDED_OUT = re.compile(rf"^(?:{_KIND}(?:[-_ ]+|$))+|(?:[-_ ]+{_KIND})+$", re.I)
_COPY = re.compile(r"(?: ?\(\d\d?\)| (?:- )?(?:copy|복사본))+$", re.I)  # as a second download is named
_UNUSED_TAB = ("no_answers", "nothing_to_mark", "no_rows")
# Refusals that the table which was handed out would have avoided.
_MISSHAPEN = ("nothing_to_mark", "no_table", "document_as_answers", "printed_layout", "stacked_tables")
_DATA_NAME = re.compile(r"sheet-(\d+)-(?:(.+)-)?data\.csv")


class Problem(NamedTuple):
    kind: str
    setup: AnySetup
    header: list[str]  # of the table that was handed out
    data: Path | None = None  # the sheet's data file. None for a problem of the user's own
    rule_folder: Path | None = None  # in which the sheet's rule was found


@dataclass
class Grade:
    file: str
    student: str
    sheet: int | None = None
    problem: Problem | None = None
    marks: Marks | None = None
    fault: Message | str | None = None  # why there are no marks


def _handed_out(data: Path) -> list[str]:
    """Return the headings of the table that was handed out with a sheet's data file."""
    stem = data.name.removesuffix("data.csv")
    for table in (data.parent.parent / "teacher" / f"{stem}key.csv", data.with_name(f"{stem}table.csv")):
        if table.is_file():
            return open_table(str(table), Options(), Notes()).headings
    return []


def _read_rules(path: Path, by_kind: bool) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        rules = json.loads(path.read_bytes())
        for rule in rules.values() if by_kind else [rules]:
            Conventions(**rule)
    except (ValueError, TypeError, AttributeError):
        raise Refusal("damaged_rules", file=str(path)) from None
    return rules


def _sheets_rule(data: Path, kind: str) -> tuple[Path | None, dict[str, Any]]:
    """Return the folder that has a problem's rule, and the rule. The teacher's copy comes first."""
    root = data.parent.parent
    name = data.name.replace("data.csv", RULE_ENDING)
    if (root / RULES_FILE).is_file():
        of_kind = _read_rules(root / RULES_FILE, by_kind=True).get(kind, {})
        return root / "teacher", of_kind | _read_rules(root / "teacher" / name, by_kind=False)
    if data.with_name(name).is_file():
        return data.parent, _read_rules(data.with_name(name), by_kind=False)
    return None, {}


def _problem(data: Path, given: dict[str, Any], options: Options, notes: Notes) -> Problem:
    """Return the problem of a data file that ``exercise`` wrote. ``given`` overrides the sheet's rule."""
    kind = _DATA_NAME.sub(r"\2", data.name) or "trace"
    folder, keywords = _sheets_rule(data, kind)
    if (
        not folder and not given and kind in (*OTHER_RULES, *NETWORKS)
    ):  # the default rule is surely not theirs
        check_exists(str(data))
        raise Refusal("no_sheet_rule", file=data.name.replace("data.csv", RULE_ENDING))
    rule = Conventions(**keywords | given)
    setup = conventions.set_up(conventions.read(str(data), None, options, rule, notes), rule)
    return Problem(kind, setup, _handed_out(data), data, folder)


def problems_of(data: object, given: dict[str, Any], options: Options, notes: Notes) -> list[Problem]:
    """Return the problems on DATA. A sheet's full run has the same rows as its changed-order problem."""
    if not isinstance(data, str) or not _DATA_NAME.fullmatch(Path(data).name):
        rule = Conventions(**given)
        return [
            Problem("trace", conventions.set_up(conventions.read(data, None, options, rule, notes), rule), [])
        ]
    path = Path(data).absolute()
    reordered = path.with_name(path.name.replace("data.csv", "order-data.csv"))
    return [_problem(one, given, options, notes) for one in [path, *filter(Path.is_file, [reordered])]]


def _likeliest(problems: Sequence[Problem], names: list[str]) -> Problem:
    """Return the problem that a table with these headings most likely answers."""

    def likeness(problem: Problem) -> tuple[int, bool, int]:
        present, asked = (answers.fields_under(line, problem.setup) for line in (names, problem.header))
        known = [cells for name, cells in zip(names, present) if cells and key(name) != "y"]
        # Adaline's table differs from the 0/1 one only in calling its label y.
        has_t = isinstance(problem.setup.rule, ZeroOne) or problem.kind in ("logistic", "backprop")
        return len(known), ("t" in map(key, names)) == has_t, -len(set(chain(*asked)) - set(chain(*present)))

    return max(problems, key=likeness)


def _asked(problem: Problem) -> list[str]:
    return list(filter(answers.is_answer, chain(*answers.fields_under(problem.header, problem.setup))))


def _mark(table: AnswerTable, problem: Problem) -> Marks:
    return marking.mark(problem.setup, answers.read(table, problem.setup), table.table.where, _asked(problem))


def mark_table(table: AnswerTable, problems: Sequence[Problem]) -> tuple[Problem, Marks]:
    """Find which of the problems a table answers, and mark it."""
    likeliest = _likeliest(problems, table.headings)
    # These two have the same columns, so the table answers the one under which it does better.
    twins = [problem for problem in problems if problem.kind in ("trace", "order")]
    marked = []
    refusals = []
    for problem in twins if likeliest in twins else [likeliest]:
        try:
            marked.append((problem, _mark(table, problem)))
        except Refusal as refusal:
            refusals.append(refusal)
    if not marked:
        raise refusals[0]
    return max(marked, key=lambda pair: (pair[1].points, pair[1].credit))


def _with_advice(fault: Message, problems: Sequence[Problem]) -> Message:
    """Add which file to fill in, if the fault is in the table's layout and the sheet is known."""
    data = problems[0].data
    if fault.kind not in _MISSHAPEN or not data:
        return fault
    if all(problem.kind in (problems[0].kind, "order") for problem in problems):
        return Message("fill_in_table", cause=fault, table=data.name.replace("data.csv", "table.csv"))
    return Message("fill_in_table", cause=fault, table=_DATA_NAME.sub(r"sheet-\1-*table.csv", data.name))


def _best_tab(name: object, tabs: list[Options], problems: Sequence[Problem]) -> Options:
    """Return the tab that can be marked, or else whose fault says most. Of several, the headings decide."""

    def fit(tab: Options) -> tuple[bool, bool, int]:
        known = 0
        try:
            table = open_table(name, tab, Notes())
            known = known_headings(table.headings, [problem.setup for problem in problems])
            mark_table(table, problems)
        except Refusal as refusal:
            return False, refusal.message.kind not in _UNUSED_TAB, known
        return True, True, known

    return max(tabs, key=fit) if len(tabs) > 1 else tabs[0]


def mark_file(
    name: object, problems: Sequence[Problem], options: Options, notes: Notes
) -> tuple[Problem, Marks]:
    """Mark the table in a file that answers one of the problems."""
    tab = _best_tab(name, tables_in(name, options, [problem.setup for problem in problems]), problems)
    try:
        return mark_table(open_table(name, tab, notes), problems)
    except Refusal as refusal:
        raise Refusal(_with_advice(refusal.message, problems)) from None


class Sheets:
    """The problems in a folder that ``exercise`` wrote. Its student or teacher folder may be named too."""

    def __init__(self, folder: Path, given: dict[str, Any]) -> None:
        """``given`` holds the keywords that the user changed. They override the folder's rules."""
        inner = folder.absolute().name in ("student", "teacher") and not (folder / "student").is_dir()
        root = folder.absolute().parent if inner else folder
        self._data: dict[int, dict[str, Path]] = {}  # each sheet's data files, by kind
        for path in sorted([*(root / "student").glob("sheet-*"), *folder.glob("sheet-*")]):
            if found := _DATA_NAME.fullmatch(path.name):
                self._data.setdefault(int(found[1]), {})[found[2] or "trace"] = path.absolute()
        if not self._data:
            raise Refusal("no_sheets", file=str(folder))
        self._given, self.problems = given, cache(self._problems)
        self.first = min(self._data)
        self.problems(self.first)  # so that a rule that cannot be followed is refused once, and at once

    def __contains__(self, number: object) -> bool:
        return number in self._data

    def _problems(self, number: int) -> list[Problem]:
        if number not in self._data:
            raise Refusal("no_such_sheet", number=number)
        return [_problem(path, self._given, Options(), Notes()) for path in self._data[number].values()]


def _named(name: Path) -> Grade:
    """Return an unmarked grade with the sheet and the student that a path such as sheet-07-kim.csv names."""
    stem = unicodedata.normalize("NFC", name.stem)
    found = _SHEET_NAME.search(stem)
    folder = name.parts[:-1]
    if not found:
        return Grade(name.as_posix(), stem, fault=Message("not_named_after_sheet"))
    rest = stem[: found.start()] + stem[found.end() :]
    student = _HANDED_OUT.sub("", _COPY.sub("", rest).strip("-_ "))
    # Without a name, a copy's number may be all that tells two students apart.
    rest = student if student or folder else _HANDED_OUT.sub("", rest.strip("-_ "))
    return Grade(
        name.as_posix(), "/".join(filter(None, [*folder, rest])) or found[0].strip("-_ "), int(found[1])
    )


def _cause(error: Exception) -> Message | str:
    return error.message if isinstance(error, Refusal) else str(error)


def _grades(path: Path, named: Grade, sheets: Sheets, options: Options) -> list[Grade]:
    """Return the grades of one file: one for each tab that has answers."""
    try:
        problems = sheets.problems(named.sheet or 0)
        tabs = tables_in(str(path), options, [problem.setup for problem in problems])
    except (ValueError, OSError) as error:
        return [replace(named, fault=_cause(error))]
    grades = [replace(named) for _ in tabs]
    for grade, tab in zip(grades, tabs):
        try:
            grade.problem, grade.marks = mark_table(open_table(str(path), tab, Notes()), problems)
        except (ValueError, OSError) as error:
            grade.fault = _cause(error)
    used = [grade for grade in grades if getattr(grade.fault, "kind", None) not in _UNUSED_TAB] or grades[:1]
    for grade in used:
        if isinstance(grade.fault, Message):
            grade.fault = _with_advice(grade.fault, problems)
    return used


def answer_files(folder: Path, output: Path | None) -> list[Path]:
    """List a folder's files at any depth, without hidden files, lock files and the grades' own file."""
    paths = []
    for path in folder.rglob("*"):
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
        is_output = output and path.resolve() == output.resolve() and not _SHEET_NAME.search(path.stem)
        if path.is_file() and not hidden and not is_output:
            paths.append(path)
            limits.check(len(paths), limits.ANSWER_FILES, Message("many_answer_files"))
    if not paths:
        raise Refusal("no_answer_files", file=str(folder))
    return sorted(paths)


def mark_folder(paths: list[Path], folder: Path, sheets: Sheets, options: Options) -> Iterator[Grade]:
    for path in paths:
        named = _named(path.relative_to(folder))
        yield from [named] if named.fault else _grades(path, named, sheets, options)


class Total(NamedTuple):
    student: str
    points: int
    total: int
    missing: list[str]  # the kinds of problem for which the student has no marked table


def totals(grades: Sequence[Grade], sheets: Sheets) -> list[Total]:
    """Add up each student's points, over the kinds of problem that anyone in the class handed in.

    If a student handed in a problem twice, the better table counts. One with no marked table has 0 points.
    """
    collected = {grade.problem.kind for grade in grades if grade.problem}
    best: dict[str, dict[tuple[int, str], Marks]] = {grade.student: {} for grade in grades if collected}
    named = {grade.student: grade.sheet for grade in grades if grade.sheet in sheets}
    for grade in sorted(grades, key=lambda grade: grade.marks.points if grade.marks else 0):
        if grade.marks and grade.problem and grade.sheet:
            best[grade.student][grade.sheet, grade.problem.kind] = grade.marks
    found = []
    for student, marked in sorted(best.items()):
        numbers = sorted({sheet for sheet, _ in marked}) or [named.get(student) or sheets.first]
        missing = [
            problem
            for sheet in numbers
            for problem in sheets.problems(sheet)
            if problem.kind in collected and (sheet, problem.kind) not in marked
        ]
        total = sum(marks.total for marks in marked.values()) + sum(map(_worth, missing))
        points = sum(marks.points for marks in marked.values())
        found.append(Total(student, points, total, [problem.kind for problem in missing]))
    return found


def _worth(problem: Problem) -> int:
    """Return the points that a problem is out of."""
    return marking.mark(problem.setup, answers.Filled([], []), lambda line: Place(), _asked(problem)).total
