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
from rosenblatt.formats.data import open_data
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.spelling.names import key
from rosenblatt.formats.table import Options, Table
from rosenblatt.lessons import answers, conventions, marking
from rosenblatt.lessons.answers import AnswerTable
from rosenblatt.lessons.conventions import Conventions
from rosenblatt.lessons.exercises import NETWORKS, OTHER_RULES
from rosenblatt.lessons.marks import Marks
from rosenblatt.lessons.worktable import AnySetup
from rosenblatt.lessons.zero_one import ZeroOne
from rosenblatt.messages import Message, Place, Refusal

RULES_FILE = "teacher/rules.json"  # for each kind of table, the keywords of ``check`` that mark it
RULE_ENDING = "rule.json"  # of a file beside it, with the keywords that belong to one sheet's problem
_SHEET_NAME = re.compile(r"(?:sheet|문제지)[-_ ]?(\d{1,6})(?!\d)[-_ ]*", re.I)
_KIND = rf"(?:{'|'.join((*OTHER_RULES, *NETWORKS, 'order', 'trace', 'table'))})"
_HANDED_OUT = re.compile(rf"^(?:{_KIND}(?:[-_ ]+|$))+|(?:[-_ ]+{_KIND})+$")  # in a name, beside the student's
_UNUSED_TAB = ("no_answers", "nothing_to_mark", "no_rows")
_MOST_TABS = 20
_DATA_NAME = re.compile(r"sheet-(\d+)-(?:(.+)-)?data\.csv")


class Problem(NamedTuple):
    kind: str
    setup: AnySetup
    header: list[str]  # of the table that was handed out


@dataclass
class Grade:
    file: str
    student: str
    sheet: int | None = None
    problem: Problem | None = None
    marks: Marks | None = None
    fault: Message | str | None = None  # why there are no marks


def open_table(name: object, options: Options, notes: Notes) -> AnswerTable:
    table = open_data(name, replace(options, header=True, missing=[""]), notes)
    if not isinstance(table, Table):
        raise Refusal("no_table", file=table.name)
    return AnswerTable(table)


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


def _problem(data: Path, given: dict[str, Any], options: Options, notes: Notes) -> Problem:
    """Return the problem of a data file that ``exercise`` wrote. ``given`` overrides the sheet's rule."""
    kind, root = _DATA_NAME.sub(r"\2", data.name) or "trace", data.parent.parent
    of_kind = _read_rules(root / RULES_FILE, by_kind=True).get(kind, {})
    of_sheet = _read_rules(root / "teacher" / data.name.replace("data.csv", RULE_ENDING), by_kind=False)
    rule = Conventions(**of_kind | of_sheet | given)
    setup = conventions.set_up(conventions.read(str(data), None, options, rule, notes), rule)
    return Problem(kind, setup, _handed_out(data))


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
    marked, refusals = [], []
    for problem in twins if likeliest in twins else [likeliest]:
        try:
            marked.append((problem, _mark(table, problem)))
        except Refusal as refusal:
            refusals.append(refusal)
    if not marked:
        raise refusals[0]
    return max(marked, key=lambda pair: (pair[1].points, pair[1].credit))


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
        self.problems(min(self._data))  # so that a rule that cannot be followed is refused once, and at once

    def _problems(self, number: int) -> list[Problem]:
        if number not in self._data:
            raise Refusal("no_such_sheet", number=number)
        return [_problem(path, self._given, Options(), Notes()) for path in self._data[number].values()]


def _named(name: Path) -> Grade:
    """Return an unmarked grade with the sheet and the student that a path such as sheet-07-kim.csv names."""
    stem = unicodedata.normalize("NFC", name.stem)
    found, folder = _SHEET_NAME.search(stem), name.parts[:-1]
    if not found:
        return Grade(name.as_posix(), stem, fault=Message("not_named_after_sheet"))
    rest = _HANDED_OUT.sub("", (stem[: found.start()] + stem[found.end() :]).strip("-_ "))
    return Grade(
        name.as_posix(), "/".join(filter(None, [*folder, rest])) or found[0].strip("-_ "), int(found[1])
    )


def _grades(path: Path, named: Grade, sheets: Sheets, options: Options) -> list[Grade]:
    """Return the grades of one file: one for each tab that has answers."""
    grades, tabs = [], [options.sheet]
    for tab in tabs:
        grade = replace(named)
        try:
            problems = sheets.problems(named.sheet or 0)
            table = open_table(str(path), replace(options, sheet=tab), Notes())
            if tab is None:
                tabs += table.table.other_sheets[:_MOST_TABS]
            grade.problem, grade.marks = mark_table(table, problems)
        except Refusal as error:
            grade.fault = error.message
        except (ValueError, OSError) as error:
            grade.fault = str(error)
        grades.append(grade)
    return [grade for grade in grades if getattr(grade.fault, "kind", None) not in _UNUSED_TAB] or grades[:1]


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

    If a student handed in a problem twice, the better table counts.
    """
    collected = {grade.problem.kind for grade in grades if grade.problem}
    best: dict[str, dict[tuple[int, str], Marks]] = {}
    for grade in sorted(grades, key=lambda grade: grade.marks.points if grade.marks else 0):
        if grade.marks and grade.problem and grade.sheet:
            best.setdefault(grade.student, {})[grade.sheet, grade.problem.kind] = grade.marks
    found = []
    for student, marked in sorted(best.items()):
        missing = [
            problem
            for sheet in sorted({sheet for sheet, _ in marked})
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
