"""Loading the problems that students answer: a user's own, or those in a folder that ``exercise`` wrote.

Throughout, ``overrides`` holds the keywords of ``check`` that the user changed. They win over a sheet's rule.
"""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from rosenblatt.course.conventions import Conventions
from rosenblatt.course.exercises import outlines
from rosenblatt.course.exercises.kinds import (
    NETWORK_KINDS,
    OUTLINE_ENDING,
    RULE_ENDING,
    RULES_FILE,
    VARIANT_KINDS,
)
from rosenblatt.course.exercises.outlines import Outline
from rosenblatt.course.marking.answer_files import open_table
from rosenblatt.course.marking.headings import cells_under, is_worked_out
from rosenblatt.course.marking.short_problems import ShortProblem, short_problem
from rosenblatt.course.runs import from_data
from rosenblatt.course.runs.worktable import AnySetup
from rosenblatt.formats.data import check_exists
from rosenblatt.formats.notes import Notes
from rosenblatt.formats.table import Options
from rosenblatt.messages import Refusal

# The name of a problem's data file. That of the full run has no kind in it.
DATA_FILE_NAME = re.compile(r"sheet-(?P<sheet>\d+)-(?:(?P<kind>.+)-)?data\.csv")
_OUTLINE_FILE_NAME = re.compile(rf"sheet-(?P<sheet>\d+)-{re.escape(OUTLINE_ENDING)}")


class ProblemToMark(NamedTuple):
    """A problem that a student's table may answer: its run and, if it is on a sheet, the sheet's files."""

    kind: str
    setup: AnySetup
    headings: list[str]  # of the blank table that was handed out. Empty if there is none
    data_file: Path | None = None  # None for a problem of the user's own
    rule_folder: Path | None = None  # in which the sheet's rule was found
    short: ShortProblem | None = None  # if the answer is a few values, and no table

    @property
    def asked_names(self) -> list[str]:
        """The names of the cells that the handed-out table asks the student to work out in each step."""
        names_by_heading = cells_under(self.headings, self.setup)
        return [name for names in names_by_heading for name in names if is_worked_out(name)]


def sibling_name(data_file: Path, ending: str) -> str:
    """Return the name of another file of a problem: its data file's, with ``ending`` for "data.csv"."""
    return data_file.name.removesuffix("data.csv") + ending


def _kind_of(data_file: Path) -> str:
    """Return the kind of problem that a sheet's data file is named after."""
    return DATA_FILE_NAME.sub(r"\g<kind>", data_file.name) or "trace"


def _handed_out_headings(data_file: Path) -> list[str]:
    """Return the headings of the table that was handed out with a sheet's data file, if it is there."""
    key_file = data_file.parent.parent / "teacher" / sibling_name(data_file, "key.csv")
    blank_file = data_file.with_name(sibling_name(data_file, "table.csv"))
    for path in (key_file, blank_file):
        if path.is_file():
            return open_table(str(path), Options(), Notes()).headings
    return []


def _read_rule_file(path: Path, by_kind: bool) -> dict[str, Any]:
    """Return the keywords in a JSON rule file, or none if it is missing. Refuse a damaged file.

    With ``by_kind``, the file maps each kind of problem to its keywords.
    """
    if not path.is_file():
        return {}
    try:
        content = json.loads(path.read_bytes())
        keyword_sets = content.values() if by_kind else [content]
        for keywords in keyword_sets:
            Conventions(**keywords)  # fails on an unknown keyword
    except (ValueError, TypeError, AttributeError):
        raise Refusal("damaged_rules", file=str(path)) from None
    return content


def _find_rule(data_file: Path, kind: str) -> tuple[Path | None, dict[str, Any]]:
    """Return the folder that holds a problem's rule, and the rule's keywords. The teacher's copy wins."""
    root = data_file.parent.parent
    name = sibling_name(data_file, RULE_ENDING)
    if (root / RULES_FILE).is_file():
        of_kind = _read_rule_file(root / RULES_FILE, by_kind=True).get(kind, {})
        of_sheet = _read_rule_file(root / "teacher" / name, by_kind=False)
        return root / "teacher", of_kind | of_sheet
    students_copy = data_file.with_name(name)
    if students_copy.is_file():
        return data_file.parent, _read_rule_file(students_copy, by_kind=False)
    return None, {}


def _set_up(data: object, keywords: dict[str, Any], options: Options, notes: Notes) -> AnySetup:
    """Read a problem's rows, and return the setup of its run under the given keywords of ``check``."""
    conventions = Conventions(**keywords)
    return from_data.set_up(from_data.read_rows(data, None, options, conventions, notes), conventions)


def _sheet_problem(
    data_file: Path, overrides: dict[str, Any], options: Options, notes: Notes
) -> ProblemToMark:
    """Return the problem of a data file that ``exercise`` wrote, under its sheet's rule and ``overrides``."""
    kind = _kind_of(data_file)
    rule_folder, keywords = _find_rule(data_file, kind)
    needs_own_rule = kind in VARIANT_KINDS or kind in NETWORK_KINDS  # the default rule is surely wrong
    if needs_own_rule and not rule_folder and not overrides:
        check_exists(str(data_file))
        raise Refusal("no_sheet_rule", file=sibling_name(data_file, RULE_ENDING))
    setup = _set_up(str(data_file), keywords | overrides, options, notes)
    return ProblemToMark(kind, setup, _handed_out_headings(data_file), data_file, rule_folder)


def problems_on(
    data: object, overrides: dict[str, Any], options: Options, notes: Notes
) -> list[ProblemToMark]:
    """Return the problems whose rows are in ``data``, under the user's keywords in ``overrides``.

    That is one problem, except that a sheet's full run shares its rows with the changed-order problem.
    """
    if not isinstance(data, str) or not DATA_FILE_NAME.fullmatch(Path(data).name):
        return [ProblemToMark("trace", _set_up(data, overrides, options, notes), headings=[])]
    data_file = Path(data).absolute()
    problems = [_sheet_problem(data_file, overrides, options, notes)]
    reordered_file = data_file.with_name(sibling_name(data_file, "order-data.csv"))
    if reordered_file.is_file():
        problems.append(_sheet_problem(reordered_file, overrides, options, notes))
    return problems


class ExerciseSet:
    """The sheets in a folder that ``exercise`` wrote. ``number in sheets`` tells whether a sheet exists."""

    def __init__(self, folder: Path, overrides: dict[str, Any]) -> None:
        """Open the set in ``folder``, which may also be the set's student or teacher folder."""
        is_inner = folder.absolute().name in ("student", "teacher") and not (folder / "student").is_dir()
        root = folder.absolute().parent if is_inner else folder
        self._data_files: dict[int, dict[str, Path]] = {}  # by sheet, and then by kind
        self._outline_files: dict[int, Path] = {}  # by sheet. The sets of release 1.0 have none
        for path in sorted([*(root / "student").glob("sheet-*"), *folder.glob("sheet-*")]):
            match = DATA_FILE_NAME.fullmatch(path.name)
            if match:
                self._data_files.setdefault(int(match["sheet"]), {})[_kind_of(path)] = path.absolute()
            match = _OUTLINE_FILE_NAME.fullmatch(path.name)
            if match:
                self._outline_files[int(match["sheet"])] = path
                self._data_files.setdefault(int(match["sheet"]), {})
        if not self._data_files:
            raise Refusal("no_sheets", file=str(folder))
        self._overrides = overrides
        self._problems: dict[int, list[ProblemToMark]] = {}  # of the sheets that have been loaded
        self.first_number = min(self._data_files)
        self.problems(self.first_number)  # so that a rule that cannot be followed is refused at once

    def __contains__(self, number: object) -> bool:
        return number in self._data_files

    def problems(self, number: int) -> list[ProblemToMark]:
        """Return the problems with a table to mark on the sheet of this number. Each sheet is loaded once."""
        if number not in self._data_files:
            raise Refusal("no_such_sheet", number=number)
        if number not in self._problems:
            paths = self._data_files[number].values()
            self._problems[number] = [_sheet_problem(p, self._overrides, Options(), Notes()) for p in paths]
        return self._problems[number]

    def outline(self, number: int) -> Outline | None:
        """Return the stored list of a sheet's problems and their given values, or None if none was saved."""
        if number not in self._outline_files:
            return None
        return outlines.read(self._outline_files[number])

    def all_problems(self, number: int) -> list[ProblemToMark]:
        """Return all markable problems of a sheet in order: tables of steps, and answers of a few values."""
        outline = self.outline(number)
        if outline is None:
            return self.problems(number)
        with_table = {problem.kind: problem for problem in self.problems(number)}
        setups = outline.setups | {kind: problem.setup for kind, problem in with_table.items()}
        folder = self._outline_files[number].parent
        problems = []
        for kind in outline.kinds:
            if kind not in setups and kind not in ("average", "concepts"):
                raise Refusal("sheet_lacks_files", number=number, kind_name=kind)
            if kind in with_table:
                problems.append(with_table[kind])
            short = short_problem(kind, setups)
            if short:
                problems.append(ProblemToMark(short.kind, short.setup, [], rule_folder=folder, short=short))
        return problems
