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
from rosenblatt.lessons.conventions import Conventions
from rosenblatt.lessons.exercises import OTHER_RULES
from rosenblatt.lessons.tracing import Setup
from rosenblatt.messages import Message, Refusal

RULES_FILE = "teacher/rules.json"  # for each kind of table, the keywords of ``check`` that mark it
_SHEET_NAME = re.compile(r"(?:sheet|문제지)[-_ ]?(\d{1,6})(?!\d)[-_ ]*", re.I)
_HANDED_OUT = re.compile(rf"^(({'|'.join(OTHER_RULES)})\b-?)?(table\b)?")
_UNUSED_TAB = ("no_answers", "nothing_to_mark", "no_rows")
_MOST_TABS = 20
_DATA_NAME = re.compile(r"sheet-(\d+)-(?:(.+)-)?data\.csv")


class Problem(NamedTuple):
    kind: str
    setup: Setup
    header: list[str]  # of the table that was handed out


@dataclass
class Grade:
    file: str
    student: str
    sheet: int | None = None
    problem: Problem | None = None
    marks: marking.Marks | None = None
    fault: Message | str | None = None  # why there are no marks


def open_table(name: object, options: Options, notes: Notes) -> Table:
    table = open_data(name, replace(options, header=True, missing=[""]), notes)
    if not isinstance(table, Table):
        raise Refusal("no_table", file=table.name)
    return table


def handed_out(data: object) -> list[str]:
    """Return the header of the table that was handed out with DATA, if ``exercise`` wrote DATA."""
    if not isinstance(data, str) or not _DATA_NAME.fullmatch(Path(data).name):
        return []
    path = Path(data).absolute()
    stem = path.name.removesuffix("data.csv")
    for table in (path.parent.parent / "teacher" / f"{stem}key.csv", path.with_name(f"{stem}table.csv")):
        if table.is_file():
            return open_table(str(table), Options(), Notes()).names
    return []


def mark_table(table: Table, setup: Setup, header: list[str]) -> marking.Marks:
    asked = [name for held in answers.fields_under(header, setup) for name in held if answers.is_answer(name)]
    return marking.mark(setup, answers.read(table, setup), table.where, asked)


class Sheets:
    """The problems in a folder that ``exercise`` wrote. Its student or teacher folder may be named too."""

    def __init__(self, folder: Path, given: dict[str, Any]) -> None:
        """``given`` holds the keywords that the user changed. They override the folder's rules."""
        inner = folder.absolute().name in ("student", "teacher") and not (folder / "student").is_dir()
        root = folder.absolute().parent if inner else folder
        self._data: dict[int, dict[str, Path]] = {}
        for path in sorted([*(root / "student").glob("sheet-*"), *folder.glob("sheet-*")]):
            if found := _DATA_NAME.fullmatch(path.name):
                self._data.setdefault(int(found[1]), {})[found[2] or "trace"] = path
        if not self._data:
            raise Refusal("no_sheets", file=str(folder))
        rules = _rules(root / RULES_FILE)
        kinds = {kind for paths in self._data.values() for kind in paths}
        self._rules = {kind: Conventions(**rules.get(kind, {}) | given) for kind in kinds}
        for rule in self._rules.values():
            rule.check()
        self.problems = cache(self._problems)

    def _problems(self, number: int) -> list[Problem]:
        if number not in self._data:
            raise Refusal("no_such_sheet", number=number)
        problems = []
        for kind, path in self._data[number].items():
            setup = conventions.set_up(str(path), None, Options(), self._rules[kind], Notes())
            problems.append(Problem(kind, setup, handed_out(str(path))))
        return problems


def _rules(path: Path) -> dict[str, dict]:
    if not path.is_file():
        return {}
    try:
        rules = json.loads(path.read_bytes())
        for rule in rules.values():
            Conventions(**rule)
    except (ValueError, TypeError, AttributeError):
        raise Refusal("damaged_rules", file=str(path)) from None
    return rules


def rule_beside(data: object) -> dict[str, Any]:
    """Return the keywords that mark a sheet's table, if ``exercise`` wrote DATA."""
    if not isinstance(data, str) or not (found := _DATA_NAME.fullmatch(Path(data).name)):
        return {}
    return _rules(Path(data).absolute().parent.parent / RULES_FILE).get(found[2] or "trace", {})


def _likeliest(problems: Sequence[Problem], names: list[str]) -> Problem:
    """Return the problem that a table with these headings most likely answers."""

    def likeness(problem: Problem) -> tuple[int, bool, int]:
        present, asked = (answers.fields_under(line, problem.setup) for line in (names, problem.header))
        known = [cells for name, cells in zip(names, present) if cells and key(name) != "y"]
        # Adaline's table differs from the 0/1 one only in calling its label y.
        labelled_alike = ("t" in map(key, names)) == problem.setup.zero_one
        return len(known), labelled_alike, -len(set(chain(*asked)) - set(chain(*present)))

    return max(problems, key=likeness)


def _named(name: Path) -> Grade:
    """Return an unmarked grade with the sheet and the student that a path such as sheet-07-kim.csv names."""
    stem = unicodedata.normalize("NFC", name.stem)
    found, folder = _SHEET_NAME.search(stem), name.parts[:-1]
    if not found:
        return Grade(name.as_posix(), stem, fault=Message("not_named_after_sheet"))
    rest = _HANDED_OUT.sub("", stem[: found.start()] + stem[found.end() :]).strip("-_ ")
    return Grade(name.as_posix(), "/".join(filter(None, [*folder, rest])) or stem, int(found[1]))


def _grades(path: Path, named: Grade, sheets: Sheets, options: Options) -> list[Grade]:
    """Return the grades of one file: one for each tab that has answers."""
    grades, tabs = [], [options.sheet]
    for tab in tabs:
        grade = replace(named)
        try:
            problems = sheets.problems(named.sheet or 0)
            table = open_table(str(path), replace(options, sheet=tab), Notes())
            if tab is None:
                tabs += table.other_sheets[:_MOST_TABS]
            grade.problem = _likeliest(problems, table.names)
            grade.marks = mark_table(table, grade.problem.setup, grade.problem.header)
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
