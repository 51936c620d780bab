"""The marks of an answer table, or of a class, in words, as JSON and as a spreadsheet's columns."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from fractions import Fraction
from typing import Any

import pyarrow as pa

from rosenblatt.course.marking.classwork import Grade, Problem, Total
from rosenblatt.course.marking.marks import Marks, Wrong
from rosenblatt.course.runs import network_run
from rosenblatt.course.runs import neuron_run as tracing
from rosenblatt.course.runs.network_run import NetworkSetup
from rosenblatt.course.runs.worktable import AnySetup
from rosenblatt.course.views import networks
from rosenblatt.course.views.numbers import Numbers
from rosenblatt.course.views.traces import cell_name
from rosenblatt.course.views.variants import view_of
from rosenblatt.display.document import Document, Grid, Lines, percent
from rosenblatt.messages import Message
from rosenblatt.wording.words import Words

_LISTED = 20
_COUNTS = ("cells", "right", "following", "credit", "points", "total")
# The columns of a class's grades, by the names of their headings in marks.toml.
_COLUMNS = (
    "student sheet_number problem_kind points out_of credit first_wrong_cell slip_column remark file_name"
)


def _source(problem: Problem) -> str:
    """Say where the rule came from. If a sheet's rule is not found, the flags stand in for it."""
    if problem.rule_folder:
        return "sheet"
    return "not_found" if problem.data else "flags"


def as_json(problem: Problem, marks: Marks) -> dict[str, Any]:
    return {
        "correct": marks.is_perfect,
        **{name: getattr(marks, name) for name in _COUNTS},
        "first_wrong": asdict(marks.wrong[0]) if marks.wrong else None,
        "wrong": [asdict(wrong) for wrong in marks.wrong],
        "missing_steps": marks.missing_steps,
        "skipped_steps": marks.skipped_steps,
        "slips": marks.slips,
        "rule_from": _source(problem),
    }


def _name(column: str, say: Words, setup: AnySetup) -> str:
    return networks.heading(column, say) if isinstance(setup, NetworkSetup) else cell_name(column, say)


def _cells(wrong: Wrong, say: Words, setup: AnySetup) -> list[str]:
    """Describe a wrong cell: its line, epoch, row and column, what it says, and the right value."""
    show = Numbers.of(setup)

    def text(cell: object) -> str:
        if cell is None or isinstance(cell, bool):
            return say({None: "blank", True: "update", False: "keep"}[cell])
        return show(cell) if isinstance(cell, Fraction | int | float) else str(cell)

    written = wrong.typed if wrong.typed and wrong.typed != "-" else text(wrong.given)
    place = map(str, (wrong.line, wrong.epoch, wrong.row))
    return [*place, _name(wrong.column, say, setup), written, text(wrong.expected)]


def _remarks(marks: Marks, say: Words) -> list[str]:
    counts = {
        marks.unearned_because: marks.unearned,
        "skipped_steps": marks.skipped_steps,
        "unfinished": marks.missing_steps,
    }
    counts["too_few_decimals"] = marks.too_few_decimals or 0
    return [say(kind, count) for kind, count in counts.items() if count]


def _rule(problem: Problem, say: Words, has_flags: bool) -> Document:
    """Say which rule marked the table, and where it came from."""
    setup = problem.setup
    if isinstance(setup, NetworkSetup):
        lines = networks.NetworkView(network_run.train(setup), say).rule_lines()
    else:
        lines = view_of(tracing.train(replace(setup, epochs=0)), say).rule_lines()
    rate = [] if setup.epochs == 0 else [f"η = {Numbers.of(setup)(setup.rule.eta)}"]
    source = "sheet_and_flags" if problem.rule_folder and has_flags else _source(problem)
    return [say(f"marked_by_{source}"), Lines([*rate, *lines])]


def document(problem: Problem, marks: Marks, say: Words, has_flags: bool) -> Document:
    return [*_verdict(marks, say, problem.setup), *_rule(problem, say, has_flags)]


def _verdict(marks: Marks, say: Words, setup: AnySetup) -> Document:
    if marks.is_perfect:
        return [Lines([say("all_right", marks.cells)])]
    blank = marks.cells - marks.points - marks.mistaken - marks.unearned
    lines = [say("first_wrong", *_cells(marks.wrong[0], say, setup))] if marks.wrong else []
    lines.append(say("tally", marks.right, marks.following, marks.mistaken, blank))
    lines.append(say("points_of", marks.points, marks.total))
    if marks.absent:
        names = [_name(name, say, setup) for name in marks.absent]
        lines.append(say("columns_left_out", names, marks.points, marks.cells))
    lines += _remarks(marks, say)
    lines += [say("slip", say(f"slip_{name}")) for name in marks.slips if name != "decimals"]  # a remark
    fresh = [_cells(w, say, setup) for w in marks.wrong if not w.follows and w.given is not None]
    if len(fresh) < 2:
        return [Lines(lines)]
    header = list(map(say, ("line", "epoch", "row", "cell", "given", "expected")))
    return [Lines(lines), Grid(header, fresh[:_LISTED], (3,))]


def _fault(grade: Grade, say: Words) -> str | None:
    return say.message(grade.fault) if isinstance(grade.fault, Message) else grade.fault


def commonest(grades: Sequence[Grade]) -> list[tuple[str, int]]:
    return Counter(slip for grade in grades if grade.marks for slip in grade.marks.slips).most_common()


def _slip_counts(grades: Sequence[Grade], say: Words) -> list[str]:
    return [say("slip_count", say(f"brief_{name}"), count) for name, count in commonest(grades)]


def class_json(grades: Sequence[Grade], totals: Sequence[Total]) -> dict[str, Any]:
    students = [
        {
            "file": grade.file,
            "student": grade.student,
            "sheet": grade.sheet,
            "problem": grade.problem.kind if grade.problem else None,
            "error": _fault(grade, Words("en")),
            **(as_json(grade.problem, grade.marks) if grade.problem and grade.marks else {}),
        }
        for grade in grades
    ]
    return {"students": students, "totals": [t._asdict() for t in totals], "slips": dict(commonest(grades))}


def _title(kind: str, say: Words) -> str:
    return say(f"title_{kind.replace('-', '_')}")


def _total_line(total: Total, say: Words) -> dict[str, Any]:
    line: dict[str, Any] = dict.fromkeys(_COLUMNS.split())
    line.update(student=total.student, problem_kind=say("all_problems"), points=total.points)
    line.update(out_of=total.total, credit=round(total.points / (total.total or 1), 4))
    missing = [_title(kind, say) for kind in total.missing]
    return line | {"remark": say("not_handed_in", missing) if missing else None}


def _line(grade: Grade, say: Words) -> dict[str, Any]:
    """Return a grade's line in the spreadsheet, by the names in ``_COLUMNS``."""
    line: dict[str, Any] = dict.fromkeys(_COLUMNS.split())
    line.update(student=grade.student, sheet_number=grade.sheet, file_name=grade.file)
    if not (marks := grade.marks) or not grade.problem:
        return line | {"remark": _fault(grade, say)}
    line.update(points=marks.points, out_of=marks.total, credit=round(marks.credit, 4))
    line["problem_kind"] = _title(grade.problem.kind, say)
    if marks.wrong:
        cells = _cells(marks.wrong[0], say, grade.problem.setup)
        line["first_wrong_cell"] = say("wrong_cell", *cells)
    line["slip_column"] = "; ".join(say(f"brief_{name}") for name in marks.slips) or None
    return line | {"remark": " ".join(_remarks(marks, say)) or None}


def class_columns(
    grades: Sequence[Grade], totals: Sequence[Total], say: Words
) -> Iterator[dict[str, pa.Array]]:
    """Yield the spreadsheet of grades in three parts: the tables, the students' totals, and the slips."""
    names = _COLUMNS.split()

    def columns(lines: list[dict[str, Any]]) -> dict[str, pa.Array]:
        return {say(name): pa.array([line.get(name) for line in lines]) for name in names}

    yield columns([_line(grade, say) for grade in grades])
    if totals:
        yield columns([{}, {"student": say("totals_title")}, *(_total_line(total, say) for total in totals)])
    if slips := _slip_counts(grades, say):
        yield columns([{}, *({"student": text} for text in (say("commonest_slips"), *slips))])


def class_document(grades: Sequence[Grade], totals: Sequence[Total], say: Words) -> Document:
    rows = []
    for grade in grades:
        line = _line(grade, say)
        marks = grade.marks
        points = [f"{marks.points}/{marks.total}", percent(marks.credit)] if marks else ["-", "-"]
        cause = line["slip_column"] or line["first_wrong_cell"] or (marks and line["remark"]) or " "
        rows.append([grade.student, str(grade.sheet or "-"), line["problem_kind"] or "-", *points, cause])
    header = list(map(say, ("student", "sheet_number", "problem_kind", "points", "credit", "slip_column")))
    document: Document = [Grid(header, rows, (0, 2, 5))]
    if totals:
        rows = []
        for line in (_total_line(total, say) for total in totals):
            points = [f"{line['points']}/{line['out_of']}", percent(line["credit"])]
            rows.append([line["student"], *points, line["remark"] or " "])
        header = list(map(say, ("student", "points", "credit", "remark")))
        document += [say("totals_title"), Grid(header, rows, (0, 3))]
    if any(grade.problem and not grade.problem.rule_folder for grade in grades):
        document.append(say("rules_not_found"))
    if faults := [f"{grade.file}: {_fault(grade, say)}" for grade in grades if grade.fault]:
        document += [say("not_marked"), Lines(faults)]
    if slips := _slip_counts(grades, say):
        document += [say("commonest_slips"), Lines(slips)]
    return document
