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


def _table(name: Any, options: Options, notes: Notes) -> Table:
    table = open_data(name, replace(options, header=True, missing=[""]), notes)
    if not isinstance(table, Table):
        raise Refusal("no_table", file=table.name)
    return table


def handed_out(data: Any) -> list[str]:
    """The header of the sheet's table, if DATA is where ``exercise`` wrote it."""
    if not isinstance(data, str) or not _DATA_NAME.fullmatch(Path(data).name):
        return []
    path = Path(data).absolute()
    stem = path.name.removesuffix("data.csv")
    for own in (path.parent.parent / "teacher" / f"{stem}key.csv", path.with_name(f"{stem}table.csv")):
        if own.is_file():
            return _table(str(own), Options(), Notes()).names
    return []


def _marked(table: Table, setup: Setup, header: list[str]) -> marking.Marks:
    asked = [name for held in answers.fields_under(header, setup) for name in held if answers.is_answer(name)]
    return marking.mark(setup, answers.read(table, setup), table.where, asked)


def mark_file(name: Any, setup: Setup, header: list[str], options: Options, notes: Notes) -> marking.Marks:
    return _marked(_table(name, options, notes), setup, header)


class Sheets:
    """A folder that ``exercise`` wrote, or either of the two within it."""

    def __init__(self, folder: Path, given: dict[str, Any]) -> None:
        """``given`` holds the keywords that are not at their defaults. They go before the folder's own."""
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
        return [
            Problem(
                kind,
                conventions.set_up(str(path), None, Options(), self._rules[kind], Notes()),
                handed_out(str(path)),
            )
            for kind, path in self._data[number].items()
        ]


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


def rule_beside(data: Any) -> dict[str, Any]:
    """The keywords that mark a sheet's table, if DATA is where ``exercise`` wrote it."""
    found = _DATA_NAME.fullmatch(Path(data).name) if isinstance(data, str) else None
    return (
        _rules(Path(data).absolute().parent.parent / RULES_FILE).get(found[2] or "trace", {}) if found else {}
    )


def _likeliest(problems: Sequence[Problem], names: list[str]) -> Problem:
    """The one that knows most of the table's columns, and lacks the fewest of its own."""

    def likeness(problem: Problem) -> tuple[int, bool, int]:
        own, asked = (answers.fields_under(header, problem.setup) for header in (names, problem.header))
        known = [cells for name, cells in zip(names, own) if cells and key(name) != "y"]
        # Adaline's table differs from the 0/1 one only in calling its label y.
        labelled_alike = ("t" in map(key, names)) == problem.setup.zero_one
        return len(known), labelled_alike, -len(set(chain(*asked)) - set(chain(*own)))

    return max(problems, key=likeness)


def _named(name: Path) -> Grade:
    """The student is the rest of the file's name, or else the folder that it is in."""
    stem = unicodedata.normalize("NFC", name.stem)
    found, folder = _SHEET_NAME.search(stem), name.parts[:-1]
    if not found:
        return Grade(name.as_posix(), stem, fault=Message("not_named_after_sheet"))
    rest = _HANDED_OUT.sub("", stem[: found.start()] + stem[found.end() :]).strip("-_ ")
    return Grade(name.as_posix(), "/".join(filter(None, [*folder, rest])) or stem, int(found[1]))


def _grades(path: Path, named: Grade, sheets: Sheets, options: Options) -> list[Grade]:
    """One for each tab of a workbook that has answers."""
    grades, tabs = [], [options.sheet]
    for tab in tabs:
        grade = replace(named)
        try:
            problems = sheets.problems(named.sheet or 0)
            table = _table(str(path), replace(options, sheet=tab), Notes())
            if tab is None:
                tabs += table.other_sheets[:_MOST_TABS]
            grade.problem = _likeliest(problems, table.names)
            grade.marks = _marked(table, grade.problem.setup, grade.problem.header)
        except Refusal as error:
            grade.fault = error.message
        except (ValueError, OSError) as error:
            grade.fault = str(error)
        grades.append(grade)
    return [own for own in grades if getattr(own.fault, "kind", None) not in _UNUSED_TAB] or grades[:1]


def answer_files(folder: Path, but: Path | None) -> list[Path]:
    """At any depth, since a course's site gives each student a folder. Hidden and lock files are left out."""
    paths = []
    for path in folder.rglob("*"):
        hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
        is_output = but is not None and path.resolve() == but.resolve() and not _SHEET_NAME.search(path.stem)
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
